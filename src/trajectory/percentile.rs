//! Giving every path the same number of points, all of them recorded ones.

use super::resample::{Respaced, odometer, respace};
use super::{Spacing, Trajectories};
use crate::{Result, Runtime};

/// Picks from each path the recorded points nearest to `points` evenly spaced shares of its length
/// or duration: with 101 points, to 0%, 1%, ... 100%. A tie goes to the earlier point, and the
/// first and last points are always the path's own.
///
/// Unlike [`resample`](super::resample) it makes up no position, so none falls inside a shelf.
///
/// # Errors
/// As [`resample`](super::resample).
pub fn percentile_paths(
    paths: &Trajectories,
    points: usize,
    spacing: Spacing,
    runtime: &Runtime,
) -> Result<Trajectories> {
    respace(paths, points, spacing, runtime, percentile_path)
}

fn percentile_path(
    paths: &Trajectories,
    index: usize,
    points: usize,
    spacing: Spacing,
) -> Respaced {
    let readings = odometer(paths, index, spacing);
    let last = readings.len() - 1;
    let nearest = |rank: usize| {
        // Scaling the readings, where dividing the target would round, keeps exact ties.
        let target = readings[last] * rank as f64;
        let scaled = |reading: f64| reading * (points - 1) as f64;
        let after = readings.partition_point(|&reading| scaled(reading) < target);
        match after.checked_sub(1).map(|before| readings[before]) {
            Some(before) if target - scaled(before) <= scaled(readings[after]) - target => {
                readings.partition_point(|&reading| reading < before)
            }
            _ => after,
        }
    };
    let picks: Vec<_> = (0..points - 1).map(nearest).chain([last]).collect();
    let dimension = paths.dimension();
    let point = |&pick: &usize| &paths.path(index)[pick * dimension..][..dimension];
    let times = |times: &[f64]| picks.iter().map(|&pick| times[pick]).collect();
    (
        picks.iter().flat_map(point).copied().collect(),
        paths.path_times(index).map(times),
    )
}
