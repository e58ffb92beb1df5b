//! Giving every path the same number of evenly spaced points.

use rayon::prelude::*;

use super::{Collection, Trajectories};
use crate::runtime::Allocation;
use crate::{Error, Result, Runtime};

/// What points along a path are evenly spaced in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Spacing {
    /// The distance travelled, which ignores speed and pauses.
    #[default]
    Length,
    /// The time elapsed.
    Time,
}

/// Interpolates each path at `points` evenly spaced places, along great circles if it is
/// geographic. The first and last points stay as they are, and times are interpolated too.
///
/// # Errors
/// If `points` is below 2, times are needed but absent, or the result does not fit in memory.
pub fn resample(
    paths: &Trajectories,
    points: usize,
    spacing: Spacing,
    runtime: &Runtime,
) -> Result<Trajectories> {
    respace(paths, points, spacing, runtime, resample_path)
}

/// One path's new coordinates and times.
pub(super) type Respaced = (Vec<f64>, Option<Vec<f64>>);

/// Replaces each path by the `points` points that `respace_path` gives for its index.
pub(super) fn respace(
    paths: &Trajectories,
    points: usize,
    spacing: Spacing,
    runtime: &Runtime,
    respace_path: fn(&Trajectories, usize, usize, Spacing) -> Respaced,
) -> Result<Trajectories> {
    if points < 2 {
        return Err(Error::option("points", "at least 2", points));
    }
    if spacing == Spacing::Time && paths.times().is_none() && !paths.is_empty() {
        return Err(Error::NoTimes);
    }
    let dimension = paths.dimension();
    let allocation = Allocation {
        what: format!("{} paths of {points} points", paths.len()),
        advice: "use fewer points",
    };
    let numbers = paths.len() as u128 * (dimension as u128 + 1);
    allocation.check(numbers.saturating_mul(points as u128 * 8))?;

    let mut builder = Trajectories::builder(dimension, paths.space())?;
    runtime.plan(paths.len() as u64);
    // Batches keep the pieces that wait to be joined small.
    let batch = (1 << 20) / points + 1;
    for first in (0..paths.len()).step_by(batch) {
        let resampled: Vec<_> = runtime.install(|| {
            (first..paths.len().min(first + batch))
                .into_par_iter()
                .map(|index| {
                    runtime.advance(1)?;
                    Ok(respace_path(paths, index, points, spacing))
                })
                .collect()
        })?;
        for (coordinates, times) in resampled {
            builder.push(&coordinates, times.as_deref())?;
        }
    }
    match paths.ids() {
        Some(ids) => builder.build().with_ids(ids),
        None => Ok(builder.build()),
    }
}

fn resample_path(paths: &Trajectories, index: usize, points: usize, spacing: Spacing) -> Respaced {
    let dimension = paths.dimension();
    let point = |at: usize| &paths.path(index)[at * dimension..][..dimension];
    let places = even_places(&odometer(paths, index, spacing), points);
    let mut coordinates = vec![0.0; points * dimension];
    for (out, &(from, to, fraction)) in coordinates.chunks_exact_mut(dimension).zip(&places) {
        paths
            .space()
            .interpolate(point(from), point(to), fraction, out);
    }
    let times = paths.path_times(index).map(|times| {
        let at = |&(from, to, fraction): &(usize, usize, f64)| {
            (times[from] + fraction * (times[to] - times[from])).min(times[to])
        };
        places.iter().map(at).collect()
    });
    (coordinates, times)
}

/// How far along the path each point is, in length or time since the first.
pub(super) fn odometer(paths: &Trajectories, index: usize, spacing: Spacing) -> Vec<f64> {
    if let (Spacing::Time, Some(times)) = (spacing, paths.path_times(index)) {
        return times.iter().map(|time| time - times[0]).collect();
    }
    let points = paths.path(index).chunks_exact(paths.dimension());
    let steps = points.clone().zip(points.skip(1));
    let mut travelled = 0.0;
    let rest = steps.map(|(from, to)| {
        travelled += paths.space().distance(from, to);
        travelled
    });
    std::iter::once(0.0).chain(rest).collect()
}

/// `count` places at even readings, each as two neighbouring points and a fraction between them.
fn even_places(readings: &[f64], count: usize) -> Vec<(usize, usize, f64)> {
    let last = readings.len() - 1;
    if readings[last] == 0.0 && last > 0 {
        // With nothing to measure by, the recorded points count as evenly spaced.
        let ranks: Vec<_> = (0..=last).map(|rank| rank as f64).collect();
        return even_places(&ranks, count);
    }
    let mut places = vec![(0, 0, 0.0); count];
    let mut to = last.min(1);
    for (place, rank) in places[1..].iter_mut().zip(1_usize..) {
        let reading = readings[last] * rank as f64 / (count - 1) as f64;
        while to < last && readings[to] < reading {
            to += 1;
        }
        if to > 0 && readings[to] > readings[to - 1] {
            let fraction = (reading - readings[to - 1]) / (readings[to] - readings[to - 1]);
            *place = (to - 1, to, fraction);
        }
    }
    places[count - 1] = (last, last, 0.0);
    places
}
