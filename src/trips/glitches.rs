//! Finding whole stretches of a track that are in the wrong place.

use std::ops::Range;

use super::blocks;
use super::spikes::SpeedLimit;
use crate::{Result, Runtime};

/// Two stretches are one if they are themselves, or the jumps between them are, this many times as
/// long as the way from one to the other.
const NEGLIGIBLE: f64 = 8.0;
/// A small jump says little about a long time. A glitch lasts at most this many times as long as
/// its jumps would have taken at the limit.
const PATIENCE: f64 = 50.0;

/// A part of a track that hangs together. `first` and `last` are fixes.
struct Stretch {
    positions: Range<usize>,
    first: usize,
    last: usize,
    len: usize,
    reach: f64,
    /// The length of the jumps that led to it, by way of any stretches that were dropped.
    way_in: f64,
    /// The most fixes and the longest reach of any earlier stretch, if there is one.
    earlier: Option<(usize, f64)>,
}

impl SpeedLimit<'_> {
    /// Whether the step to a position is too fast, and not part of a fast ride.
    #[inline(always)]
    pub(super) fn is_jump(&self, run: &[usize], to: usize) -> bool {
        !self.allows(run[to - 1], run[to]) && !self.is_ride(run, to)
    }

    #[cold]
    fn is_ride(&self, run: &[usize], to: usize) -> bool {
        let speed = |to: usize| self.speed_of(run[to - 1], run[to]);
        let is_kept_up = |next| (1..run.len()).contains(&next) && 4.0 * speed(next) > speed(to);
        speed(to) <= self.ceiling && (is_kept_up(to - 1) || is_kept_up(to + 1))
    }

    /// Drops the stretches that are reached and left by jumps longer than they are themselves,
    /// such as a receiver's stale start, and one or two fixes between jumps.
    pub(super) fn without_glitches(
        &self,
        run: Vec<usize>,
        runtime: &Runtime,
    ) -> Result<Vec<usize>> {
        let jumps = blocks::filter(1..run.len(), |to| self.is_jump(&run, to));
        if jumps.is_empty() {
            return Ok(run);
        }
        let edges = [&[0], &jumps[..], &[run.len()]].concat();
        let mut parts: Vec<_> = edges.windows(2).map(|edge| edge[0]..edge[1]).collect();
        parts.retain(|part| part.len() > 2);
        let (mut kept, mut dropped, mut reached) = (Vec::new(), Vec::new(), 0);
        for part in &parts {
            runtime.check()?;
            let jumped_from = std::mem::replace(&mut reached, part.end - 1);
            let next = Stretch {
                positions: part.clone(),
                first: run[part.start],
                last: run[part.end - 1],
                len: part.len(),
                reach: self.fixes.reach(&run[part.clone()]),
                way_in: self.fixes.length(&run[jumped_from..=part.start]),
                earlier: None,
            };
            self.add(&mut kept, next, &mut dropped);
        }
        while self.is_last_misplaced(&kept, None) {
            dropped.extend(kept.pop().map(|last| last.positions));
        }
        if kept.is_empty() {
            return Ok(run);
        }
        dropped.sort_unstable_by_key(|positions| positions.start);
        let (mut dropped, mut until) = (dropped.into_iter().peekable(), 0);
        parts.retain(|part| {
            while let Some(positions) = dropped.next_if(|next| next.start <= part.start) {
                until = positions.end.max(until);
            }
            part.start >= until
        });
        let parts: Vec<_> = parts.into_iter().map(|part| &run[part]).collect();
        Ok(parts.concat())
    }

    fn add(&self, kept: &mut Vec<Stretch>, mut next: Stretch, dropped: &mut Vec<Range<usize>>) {
        while let Some(last) = kept.last() {
            let bridge = NEGLIGIBLE * self.fixes.distance(last.last, next.first);
            let has_come_back = bridge <= next.way_in && self.allows(last.last, next.first);
            if has_come_back || bridge <= last.reach.min(next.reach) {
                let farthest = self.fixes.distance(last.first, next.last);
                next = Stretch {
                    positions: last.positions.start..next.positions.end,
                    last: next.last,
                    len: last.len + next.len,
                    reach: last.reach.max(next.reach).max(farthest),
                    ..*last
                };
            } else if self.is_last_misplaced(kept, Some(&next)) {
                next.way_in += last.way_in;
                dropped.push(last.positions.clone());
            } else {
                break;
            }
            kept.pop();
        }
        next.earlier = kept.last().map(|last| {
            let (len, reach) = last.earlier.unwrap_or_default();
            (len.max(last.len), reach.max(last.reach))
        });
        kept.push(next);
    }

    fn is_last_misplaced(&self, kept: &[Stretch], after: Option<&Stretch>) -> bool {
        let Some(own) = kept.last() else {
            return false;
        };
        let sides = [
            own.earlier.map(|size| (size, own.way_in)),
            after.map(|after| ((after.len, after.reach), after.way_in)),
        ];
        let sides = || sides.iter().flatten();
        let is_briefer = sides().all(|&((len, _), _)| own.len < len);
        let is_smaller = sides().all(|&((_, reach), _)| own.reach < reach);
        let lasts = self.fixes.elapsed(own.first, own.last);
        let least_jump = self.speed * lasts / PATIENCE;
        let is_beyond = |length: f64| sides().all(|&(_, jumps)| jumps > length.max(least_jump));
        let is_out_of_place = match sides().count() {
            0 => false,
            // At an end there is only one witness against it.
            1 => is_briefer && is_smaller && is_beyond(2.0 * own.reach),
            _ => (is_briefer || is_smaller) && is_beyond(own.reach),
        };
        is_out_of_place && lasts <= self.longest_glitch
    }
}
