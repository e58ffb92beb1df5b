//! A log's rate, noise and speed, from short runs of fixes all over it.

use std::iter::successors;
use std::ops::Range;

use rayon::prelude::*;

use super::fixes::{Fixes, squared_chord};
use super::halts::GAP_TICKS;
use crate::statistics::{median, quantile};
use crate::{Collection, Result, Runtime};

const SAMPLES: usize = 20_000;
/// Fixes looked at together: enough that a burst of three wild ones leaves a sound step.
const WINDOW: usize = 6;
/// A position that is repeated this often is that of a mover at rest.
const ECHOES: usize = 12;
/// A log is nearly all stops if fewer than one window in this many is at a new place...
const MOSTLY_PARKED: usize = 32;
/// ...and has moves to go by if there are this many places.
const LEAST_PLACES: usize = 8;
/// In metres a second. A walker who takes a train has not made an error.
const LEAST_EARTHLY_LIMIT: f64 = 90.0;
/// In metres a second. Nothing turns back within a few fixes at the speed of a motorway.
const LEAST_EARTHLY_DETOUR: f64 = 30.0;
/// In metres a second. No airliner is this fast, even with the wind behind it.
const EARTHLY_CEILING: f64 = 400.0;
/// In seconds: longer than most tunnels, and most rides underground.
const USUAL_GAP: f64 = 1200.0;

pub(crate) struct Survey {
    /// The usual time between two positions of a mover, or 0 if time never passes.
    pub tick: f64,
    /// As `tick`, but a fix counts even if it only repeats the last position.
    pub clock_tick: f64,
    /// Nine in ten of a traveller's fixes come within this of the one before.
    pub slow_tick: f64,
    /// Nearly the highest speed that is kept up for several fixes, or 0 if nothing moves.
    pub top_speed: f64,
    /// A lone step that is faster than this is an error.
    pub speed_limit: f64,
    /// Fixes that go away faster than this, and come back at once, are errors.
    pub detour_limit: f64,
    /// Any steps that are faster than this are errors.
    pub ceiling: f64,
    /// The usual distance of a fix from the middle of its neighbours.
    pub swerve: f64,
    /// The usual step of a mover that gets nowhere, or 0 if that is rare.
    pub jitter: f64,
    /// Sound fixes from all the ground that the log covers.
    pub places: Vec<usize>,
    /// How many units of the log's times make a second, if that is evident.
    pub second: Option<f64>,
}

impl Survey {
    /// `second` is the length of a second in the log's times, if the caller knows it.
    pub fn of(fixes: Fixes<'_>, second: Option<f64>, runtime: &Runtime) -> Result<Self> {
        let total = fixes.log.total_len();
        let starts: Vec<_> = (0..total).step_by(window_step(total)).collect();
        Self::of_windows(fixes, &starts, second, runtime)
    }

    /// As `of`, from the windows at these fixes.
    pub fn of_windows(
        fixes: Fixes<'_>,
        starts: &[usize],
        second: Option<f64>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let windows = starts.par_iter().map(|&fix| Window::at(fixes, fix));
        let all: Vec<_> = runtime.install(|| Ok(windows.collect()))?;
        let swerve = median(all.iter().filter_map(|window| window.swerve)).unwrap_or(0.0);
        let windows = without_long_stops(fixes, &all, 3.0 * swerve);
        let brisk = briskest(&windows);
        let tick = usual_time(brisk.iter().flat_map(|each| &each.steps).map(|step| step.1));
        let speeds = windows.iter().filter_map(|window| window.kept_up(tick));
        let mut speeds: Vec<_> = speeds.filter(|&speed| speed > 0.0).collect();
        let top = |speeds: &[f64]| quantile(speeds.iter().copied(), 0.99);

        let second = second.or(fixes.log.reference().dated.then_some(1.0));
        let second = second.or_else(|| evident_second(fixes, top(&speeds)?));
        let earthly = second.filter(|_| fixes.are_on_earth());
        let ceiling = earthly.map_or(f64::INFINITY, |second| EARTHLY_CEILING / second);
        // Long glitches must not set the limit, though a log of satellites may.
        if median(speeds.iter().copied()) < Some(ceiling) {
            speeds.retain(|&speed| speed < ceiling);
        }
        // Where moves are too brief to fill a window, no speed is kept up, yet they are no errors.
        let steps = windows.iter().flat_map(|window| &window.steps);
        let all_speeds = steps.map(|(length, time)| length / time.max(tick));
        let common = quantile(all_speeds.filter(|speed| speed.is_finite()), 0.75);
        let dashes = windows.iter().filter_map(|window| window.dash(tick));
        let brief = [common, quantile(dashes, 0.95)].into_iter().flatten();
        let top_speed = top(&speeds).map(|top| brief.fold(top, |top, speed| top.max(speed / 2.0)));
        let times_top = |factor: f64| top_speed.map_or(f64::INFINITY, |top| factor * top);
        let (speed_limit, detour_limit) = match earthly {
            Some(second) => (
                times_top(4.0).max(LEAST_EARTHLY_LIMIT / second),
                times_top(2.0).max(LEAST_EARTHLY_DETOUR / second),
            ),
            None if fixes.are_timed() => (times_top(4.0), times_top(4.0)),
            // With no times, a long step may be a long wait or a straight road.
            None => {
                let steps = all.iter().flat_map(|window| &window.steps);
                let long = quantile(steps.map(|step| step.0), 0.9).unwrap_or(0.0);
                let detour_limit = times_top(4.0).max(8.0 * long);
                (10.0 * detour_limit, detour_limit)
            }
        };
        let spanned = brisk.iter().flat_map(|window| window.span.clone());
        let intervals = all.iter().flat_map(Window::intervals_of_travel);
        Ok(Self {
            tick,
            clock_tick: usual_time(spanned.map(|fix| fixes.elapsed(fix, fix + 1))),
            slow_tick: quantile(intervals, 0.9).unwrap_or(tick),
            top_speed: top_speed.unwrap_or(0.0),
            speed_limit,
            detour_limit,
            ceiling: ceiling.max(speed_limit),
            swerve,
            jitter: jitter(&all),
            places: windows.iter().map(|window| window.middle).collect(),
            second,
        })
    }

    /// The longest silence that is no gap in the log.
    pub fn usual_gap(&self) -> f64 {
        (USUAL_GAP * self.second.unwrap_or(0.0)).max(GAP_TICKS * self.slow_tick)
    }
}

/// How many fixes apart the windows are, in a log of `total`.
pub(super) fn window_step(total: usize) -> usize {
    (total / SAMPLES) | 1
}

/// The fixes of the window at `fix`. As a path of their own, they give the same window.
pub(super) fn window_at(fixes: Fixes<'_>, fix: usize) -> Range<usize> {
    let span = Window::at(fixes, fix).span;
    span.start..span.end + 1
}

/// Plain numbers show their unit if they count from 1970, or if they give earthly speeds.
fn evident_second(fixes: Fixes<'_>, top_speed: f64) -> Option<f64> {
    let times = fixes.log.times()?;
    // From 1973 to 2286.
    let is_a_date = |second: &f64| {
        let mut ends = [times[0], times[times.len() - 1]].into_iter();
        ends.all(|time| (1e8..1e10).contains(&(time / second)))
    };
    let is_earthly = fixes.are_on_earth() && (0.5..EARTHLY_CEILING).contains(&top_speed);
    let units = [1.0, 1e3, 1e6, 1e9];
    is_earthly
        .then_some(1.0)
        .or_else(|| units.into_iter().find(is_a_date))
}

struct Window {
    /// The length and the duration of each step.
    steps: Vec<(f64, f64)>,
    /// From the first fix up to the last, with those that the steps pass over.
    span: Range<usize>,
    /// The distance from the first fix to the last.
    progress: f64,
    /// The distance from the first fix to the third.
    early_progress: Option<f64>,
    swerve: Option<f64>,
    /// The fix that is nearest to the others.
    middle: usize,
}

impl Window {
    fn at(fixes: Fixes<'_>, fix: usize) -> Self {
        let path = fixes.log.offsets().partition_point(|&first| first <= fix) - 1;
        let path = fixes.log.points(path);
        let first = fix.min(path.end.saturating_sub(WINDOW)).max(path.start);
        let run: Vec<_> = successors(Some(first), |&fix| update(fixes, fix..path.end))
            .take(WINDOW)
            .collect();
        let mut vectors = Vec::with_capacity(3 * WINDOW);
        for &fix in &run {
            fixes.with_vector(fix, |vector| vectors.extend_from_slice(vector));
        }
        let axes = vectors.len() / run.len();
        let at = |position: usize| &vectors[position * axes..][..axes];
        let chord = |from, to| squared_chord(at(from), at(to)).sqrt();
        let swerve = || {
            let bend = |axis: usize| vectors[axis].midpoint(vectors[2 * axes + axis]);
            let squares = (0..axes).map(|axis| (vectors[axes + axis] - bend(axis)).powi(2));
            squares.sum::<f64>().sqrt()
        };
        let all = 0..run.len();
        let spread = |from| (all.clone().map(|to| chord(from, to)).sum::<f64>(), from);
        let middle = all.clone().map(spread).min_by(|a, b| a.0.total_cmp(&b.0));
        let step = |to| (chord(to - 1, to), fixes.elapsed(run[to - 1], run[to]));
        Self {
            span: first..run[run.len() - 1],
            steps: all.skip(1).map(step).collect(),
            progress: chord(0, run.len() - 1),
            early_progress: (run.len() >= 3).then(|| chord(0, 2)),
            swerve: (run.len() >= 3).then(swerve),
            middle: middle.map_or(first, |(_, position)| run[position]),
        }
    }

    /// The speed of the slowest step.
    fn kept_up(&self, tick: f64) -> Option<f64> {
        let speeds = self
            .steps
            .iter()
            .map(|(length, time)| length / time.max(tick));
        speeds.reduce(f64::min).filter(|speed| speed.is_finite())
    }

    /// The speed that the first two steps both have, and that gets somewhere as no spike does.
    fn dash(&self, tick: f64) -> Option<f64> {
        let (progress, &[first, second]) = (self.early_progress?, self.steps.first_chunk()?);
        let ways = [first, second, (progress, first.1 + second.1)];
        let speeds = ways.map(|(length, time)| length / time.max(tick));
        speeds
            .into_iter()
            .reduce(f64::min)
            .filter(|speed| speed.is_finite())
    }

    fn gets_nowhere(&self) -> bool {
        2.0 * self.progress <= self.steps.iter().map(|step| step.0).sum()
    }

    /// The durations of the steps of a journey, less those that were spent mostly at rest.
    fn intervals_of_travel(&self) -> impl Iterator<Item = f64> {
        let speeds = self.steps.iter().map(|(length, time)| length / time);
        let usual = (!self.gets_nowhere()).then(|| median(speeds.filter(|s| s.is_finite())));
        let least = usual.flatten().map_or(f64::INFINITY, |speed| speed / 10.0);
        let travelled = move |step: &&(f64, f64)| step.1 > 0.0 && step.0 > least * step.1;
        self.steps.iter().filter(travelled).map(|step| step.1)
    }
}

/// The fix that follows the first of the `rest` of a path. Several receivers may report one moment,
/// and a feed may repeat a position until it has a new one, so a few such echoes are passed over.
fn update(fixes: Fixes<'_>, mut rest: Range<usize>) -> Option<usize> {
    let last = rest.next()?;
    let is_new = |&fix: &usize| fixes.elapsed(last, fix) > 0.0 && !fixes.coincide(last, fix);
    rest.clone().take(ECHOES).find(is_new).or(rest.next())
}

/// Where movers are parked nearly always, all their moves would pass for wild. Each stop then
/// counts once.
fn without_long_stops<'a>(fixes: Fixes<'_>, all: &'a [Window], noise: f64) -> Vec<&'a Window> {
    let mut places: Vec<_> = all.iter().collect();
    places.dedup_by(|a, b| !fixes.are_beyond(a.middle, b.middle, noise));
    if (LEAST_PLACES..all.len() / MOSTLY_PARKED).contains(&places.len()) {
        places
    } else {
        all.iter().collect()
    }
}

/// Parked movers can fill most of a log and often report at a slower rate, so the brisk ones count.
fn briskest<'a>(windows: &[&'a Window]) -> Vec<&'a Window> {
    let brisk = quantile(windows.iter().filter_map(|each| each.kept_up(0.0)), 0.95);
    let moving = windows.iter().filter(|each| each.kept_up(0.0) >= brisk);
    moving.copied().collect()
}

fn usual_time(intervals: impl Iterator<Item = f64>) -> f64 {
    median(intervals.filter(|&time| time > 0.0)).unwrap_or(0.0)
}

fn jitter(all: &[Window]) -> f64 {
    let is_still = |window: &&Window| window.steps.len() + 1 == WINDOW && window.gets_nowhere();
    let still: Vec<_> = all.iter().filter(is_still).collect();
    // A few are only sharp turns.
    let common = 10 * still.len() >= all.len();
    let steps = still.iter().flat_map(|window| &window.steps);
    median(steps.filter(|_| common).map(|step| step.0)).unwrap_or(0.0)
}
