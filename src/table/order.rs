//! Whether sorting a path's rows by their times would put it in order, or scramble it.
//!
//! Rows that are out of order make a shorter path once they are sorted. If sorting makes it longer,
//! either the clock went back or the rows are those of several movers.

use std::cmp::Ordering;

use jiff::Timestamp;
use jiff::civil::Weekday;
use jiff::tz::Offset;

use super::Fixes;
use crate::{Result, Runtime};

const HOUR: f64 = 3600.0;
const DAY: f64 = 24.0 * HOUR;
/// Times below this, in 1973, are counts from some start and not a clock's.
const EARLIEST_DATE: f64 = 1e8;
/// A step or an interval of up to this many usual ones is ordinary.
const ORDINARY: f64 = 3.0;
/// Fewer rows than this, out of order, may be one mover that goes back and forth.
const FEWEST_ROWS: usize = 6;
/// About 100 m. Two receivers may report one mover at one time, but not this far apart.
const SAME_PLACE_DEGREES: f64 = 0.001;

#[derive(Default)]
pub struct OrderFindings {
    /// Rows whose clock was faulty, and the times that keep them in their order.
    pub mended_rows: Vec<usize>,
    pub mended_times: Vec<f64>,
    /// Paths that would zigzag between several movers.
    /// Each is true if it is beyond doubt, as the movers report at the same times.
    pub zigzags: Vec<(usize, bool)>,
    /// Whether some path's times start again or mostly repeat.
    pub repeats: bool,
}

/// Looks into every path whose times go back, or repeat in a quarter of its rows.
pub fn review_order(fixes: Fixes<'_>, times: &[f64], runtime: &Runtime) -> Result<OrderFindings> {
    // For each path: its latest time, and a sum that stays low unless times go back or often repeat.
    let mut paths = vec![(f64::NEG_INFINITY, 0.0); fixes.path_count];
    for (path, rows) in fixes.runs() {
        let (latest, doubt) = &mut paths[path];
        let run = &times[rows];
        // Most runs only rise, which a loop with no early exit shows soonest.
        if let [first, .., last] = *run
            && (run.iter().zip(&run[1..])).fold(*latest < first, |rises, (a, b)| rises & (a < b))
        {
            (*latest, *doubt) = (last, *doubt - run.len() as f64);
            continue;
        }
        for &time in run {
            *doubt += match time.partial_cmp(&std::mem::replace(latest, time)) {
                Some(Ordering::Greater) => -1.0,
                Some(Ordering::Equal) => 3.0,
                _ => f64::INFINITY,
            };
        }
    }
    let mut irregular: Vec<_> = paths
        .iter()
        .map(|&(_, doubt)| (doubt > 0.0).then(Vec::new))
        .collect();
    let mut findings = OrderFindings::default();
    if irregular.iter().any(Option::is_some) {
        for (path, rows) in fixes.runs() {
            irregular[path]
                .iter_mut()
                .for_each(|all| all.extend(rows.clone()));
        }
    }
    for (path, rows) in irregular.into_iter().enumerate() {
        if let Some(rows) = rows {
            runtime.check()?;
            review(fixes, times, path, &rows, &mut findings);
        }
    }
    Ok(findings)
}

fn review(
    fixes: Fixes<'_>,
    times: &[f64],
    path: usize,
    rows: &[usize],
    findings: &mut OrderFindings,
) {
    let shown: Vec<f64> = rows.iter().map(|&row| times[row]).collect();
    let count = rows.len();
    let backs: Vec<usize> = (1..count).filter(|&at| shown[at] < shown[at - 1]).collect();
    let mut sorted = rows.to_vec();
    sorted.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
    let length = |rows: &[usize], stride: usize| -> f64 {
        rows.iter()
            .zip(&rows[stride..])
            .map(|(&a, &b)| fixes.step(a, b))
            .sum()
    };

    let instants = sorted.chunk_by(|&a, &b| times[a] == times[b]).count();
    let mut overlaps = false;
    let restarts = backs.iter().any(|&at| shown[at] == shown[0]);

    // Where times go back often, the rows have no order worth keeping.
    if !backs.is_empty() && 3 * backs.len() <= count {
        let (as_given, as_sorted) = (length(rows, 1), length(&sorted, 1));
        let ordinary = ORDINARY * as_given / (count - 1) as f64;
        let is_unset = |at: usize| shown[at].abs() < DAY && shown[at - 1] > EARLIEST_DATE;
        let is_known_fault = as_sorted > as_given * (1.0 + 1e-9)
            && (backs.iter()).all(|&at| is_unset(at) || is_end_of_summer(&shown, at));
        let is_clock = shown.iter().any(|&time| time > EARLIEST_DATE);
        // Days in the wrong order are likelier than a clock that is wrong by days, unless it is
        // wrong for one fix only.
        let goes_on = |&at: &usize| {
            let by_days = (DAY..365.0 * DAY).contains(&(shown[at - 1] - shown[at]));
            let is_lone = shown.get(at + 1).is_some_and(|&next| next >= shown[at - 1])
                || (at > 1 && shown[at] >= shown[at - 2]);
            (is_lone || !(by_days && is_clock)) && fixes.step(rows[at - 1], rows[at]) <= ordinary
        };
        // Counts that start again may be another path's, so they need more proof than a clock.
        let is_reset = 10 * backs.len() <= count && instants == count;
        let detour = if is_clock { ordinary } else { 2.0 * ordinary };
        let is_rare = 4 * backs.len() <= count;
        let is_faulty = is_rare
            && (is_clock || is_reset)
            && as_sorted >= as_given + detour.max(f64::MIN_POSITIVE)
            && backs.iter().all(goes_on);
        if is_known_fault || is_faulty {
            for ((&row, mended), shown) in rows.iter().zip(mend(&shown)).zip(shown) {
                if mended != shown {
                    findings.mended_rows.push(row);
                    findings.mended_times.push(mended);
                }
            }
            return;
        }
        overlaps = is_rare
            && ((restarts && as_sorted > 1.5 * as_given)
                || (count >= FEWEST_ROWS && as_sorted > 2.0 * as_given));
    }

    findings.repeats |= 3 * instants < 2 * count || restarts;
    // Movers that take turns: each fix is far from the next, and near the next of its own.
    let movers = (count + instants / 2) / instants;
    let take_turns = movers > 1 && instants > 1 && {
        let (zigzag, own) = (length(&sorted, 1), length(&sorted, movers));
        let is_far = !fixes.geographic || zigzag > SAME_PLACE_DEGREES * count as f64;
        // Two instants may also be one mover that goes back and forth, on a coarse clock.
        let is_sure = instants > 2 || (own > 0.0 && zigzag > 100.0 * own);
        is_far && is_sure && zigzag > 10.0 * own
    };
    if overlaps || take_turns {
        findings.zigzags.push((path, take_turns));
    }
}

/// The interval before, or else after, the step back in time at `at`.
fn usual_interval(times: &[f64], at: usize) -> f64 {
    let before = times[..at].windows(2).rev();
    let intervals = before
        .chain(times[at..].windows(2))
        .map(|pair| pair[1] - pair[0]);
    intervals
        .take(100)
        .find(|&interval| interval > 0.0)
        .unwrap_or(0.0)
}

/// Whether the step back at `at` is the hour by which clocks go back when summer time ends.
fn is_end_of_summer(times: &[f64], at: usize) -> bool {
    let interval = times[at] + HOUR - times[at - 1];
    // Times that came with a zone are in UTC by now, so only their date tells.
    let is_that_weekend = Timestamp::from_second(times[at] as i64).is_ok_and(|time| {
        let date = Offset::UTC.to_datetime(time);
        matches!(
            (date.month(), date.weekday()),
            (3 | 4 | 10 | 11, Weekday::Saturday | Weekday::Sunday)
        )
    });
    let is_night = (times[at] + HOUR).rem_euclid(DAY) < 5.0 * HOUR;
    (is_night || is_that_weekend)
        && (0.0..=ORDINARY * usual_interval(times, at)).contains(&interval)
}

/// Times that never go back. After a step back, they run ahead until the clock has caught up.
fn mend(shown: &[f64]) -> Vec<f64> {
    let (mut times, mut ahead) = (shown.to_vec(), 0.0);
    for at in 1..times.len() {
        let (previous, usual) = (times[at - 1], || usual_interval(shown, at));
        if shown[at] >= previous {
            ahead = 0.0;
        } else if shown[at] + ahead < previous {
            let back = previous - shown[at];
            let hours = (back / HOUR).ceil() * HOUR;
            let next = shown.get(at + 1).copied().filter(|&next| next >= previous);
            if hours - back <= ORDINARY * usual() && is_end_of_summer(shown, at) {
                ahead = hours;
            } else if let Some(next) = next {
                // One time is too early.
                times[at] = previous.midpoint(next);
                continue;
            } else if at == 1 || shown[at] >= times[at - 2] {
                // One time is too late.
                times[at - 1] = if at == 1 {
                    shown[1] - usual()
                } else {
                    shown[at].midpoint(times[at - 2])
                };
            } else {
                ahead = back + usual();
            }
        }
        times[at] += ahead;
    }
    times
}
