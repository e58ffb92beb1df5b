//! Finding whole stretches of a track that are in the wrong place.

use std::ops::Range;

use super::blocks;
use super::spikes::SpeedLimit;
use crate::{Result, Runtime};

/// Fixes with no jump among them, as positions in the track.
struct Stretch {
    parts: Vec<Range<usize>>,
    first: usize,
    last: usize,
    len: usize,
    reach: f64,
}

impl SpeedLimit<'_> {
    /// Whether the step to a position is too fast, and not part of a fast ride.
    #[inline]
    pub(super) fn is_jump(&self, run: &[usize], to: usize) -> bool {
        if self.allows(run[to - 1], run[to]) {
            return false;
        }
        let speed = |to: usize| self.speed_of(run[to - 1], run[to]);
        let is_kept_up = |next| (1..run.len()).contains(&next) && 4.0 * speed(next) > speed(to);
        speed(to) > self.ceiling || !(is_kept_up(to - 1) || is_kept_up(to + 1))
    }

    /// Drops the stretches that are reached and left by jumps longer than they are themselves,
    /// such as a receiver's stale start, and the fixes that have a jump on both sides.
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
        let mut kept: Vec<Stretch> = Vec::new();
        for edge in edges.windows(2).filter(|edge| edge[1] - edge[0] > 1) {
            runtime.check()?;
            let part = edge[0]..edge[1];
            let next = Stretch {
                first: run[part.start],
                last: run[part.end - 1],
                len: part.len(),
                reach: self.fixes.reach(&run[part.clone()]),
                parts: Vec::from([part]),
            };
            self.drop_misplaced(&mut kept, Some(&next));
            match kept.last_mut() {
                Some(last) if self.goes_on(last, &next) => {
                    let farthest = self.fixes.distance(last.first, next.last);
                    last.reach = last.reach.max(next.reach).max(farthest);
                    (last.last, last.len) = (next.last, last.len + next.len);
                    last.parts.extend(next.parts);
                }
                _ => kept.push(next),
            }
        }
        self.drop_misplaced(&mut kept, None);
        if kept.is_empty() {
            return Ok(run);
        }
        let parts = kept.into_iter().flat_map(|stretch| stretch.parts);
        Ok(parts.map(|part| &run[part]).collect::<Vec<_>>().concat())
    }

    fn goes_on(&self, before: &Stretch, after: &Stretch) -> bool {
        self.allows(before.last, after.first)
            && self.fixes.distance(before.last, after.first) <= before.reach.min(after.reach)
    }

    /// Drops the last stretches for as long as they are out of place between their neighbours.
    fn drop_misplaced(&self, kept: &mut Vec<Stretch>, after: Option<&Stretch>) {
        while let Some((own, earlier)) = kept.split_last() {
            let sides = [
                earlier
                    .last()
                    .map(|before| (before, before.last, own.first)),
                after.map(|after| (after, own.last, after.first)),
            ];
            let sides = || sides.iter().flatten();
            let is_cut_off =
                sides().all(|&(_, from, to)| self.fixes.distance(from, to) > own.reach);
            let is_briefer = sides().all(|(other, ..)| own.len < other.len);
            let is_smaller = sides().all(|(other, ..)| own.reach < other.reach);
            let is_lesser = match sides().count() {
                0 => false,
                // At an end there is only one witness against it.
                1 => is_briefer && is_smaller,
                _ => is_briefer || is_smaller,
            };
            if !(is_cut_off && is_lesser) {
                return;
            }
            kept.pop();
        }
    }
}
