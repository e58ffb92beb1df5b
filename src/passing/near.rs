//! The segments of a collection that may come near a point, from its boxes.

use std::ops::Range;

use crate::extremes::lesser;
use crate::{EARTH_RADIUS, Space, Trajectories};

/// Ascending runs of segments. Each is numbered as its first point is, through all the paths.
pub(super) struct Near(Vec<Range<usize>>);

impl Near {
    /// Every segment of some `runs` that is within the straight length `reach` of `target`, and some
    /// others.
    pub fn new(paths: &Trajectories, runs: Vec<Range<usize>>, target: &[f64], reach: f64) -> Self {
        // The usual numbers of axes get loops of a known length.
        match paths.boxes().axes {
            2 => Self::on_axes(paths, runs, &target[..2], reach),
            3 => Self::on_axes(paths, runs, &target[..3], reach),
            axes => Self::on_axes(paths, runs, &target[..axes], reach),
        }
    }

    #[inline(always)]
    fn on_axes(
        paths: &Trajectories,
        mut runs: Vec<Range<usize>>,
        target: &[f64],
        reach: f64,
    ) -> Self {
        // An arc strays from its chord by at most this, times the square of the chord.
        let sag = match paths.space() {
            Space::Planar => 0.0,
            Space::Geographic => 0.25 / EARTH_RADIUS,
        };
        for (len, sides) in paths.boxes().levels() {
            let room = Vec::with_capacity(2 * runs.len());
            for run in std::mem::replace(&mut runs, room) {
                for block in run.start / len..run.end.div_ceil(len) {
                    let sides = &sides[block * target.len()..][..target.len()];
                    let (mut gap, mut diagonal) = (0.0, 0.0);
                    for (&[low, high], &target) in sides.iter().zip(target) {
                        gap += lesser(lesser(target - low, high - target), 0.0).powi(2);
                        diagonal += (high - low).powi(2);
                    }
                    if gap > (reach + sag * diagonal).powi(2) {
                        continue;
                    }
                    let (start, end) = (run.start.max(block * len), run.end.min((block + 1) * len));
                    match runs.last_mut() {
                        Some(last) if last.end == start => last.end = end,
                        _ => runs.push(start..end),
                    }
                }
            }
        }
        Self(runs)
    }

    /// Those among `segments`, counted from the first of them.
    pub fn among(&self, segments: Range<usize>) -> impl Iterator<Item = usize> {
        let Range { start, end } = segments;
        let from = self.0.partition_point(|run| run.end <= start);
        let runs = self.0[from..].iter().take_while(move |run| run.start < end);
        runs.flat_map(move |run| run.start.max(start) - start..run.end.min(end) - start)
    }

    /// The paths that have any, in order. None is before `first`.
    pub fn paths(&self, paths: &Trajectories, mut first: usize) -> Vec<usize> {
        let (offsets, mut owners) = (paths.offsets(), Vec::new());
        for run in &self.0 {
            while offsets[first] < run.end {
                if offsets[first + 1] > run.start {
                    owners.push(first);
                }
                first += 1;
            }
        }
        owners
    }
}
