//! Giving every path the same number of evenly spaced points.

use rayon::prelude::*;

use super::builder::largest_magnitude;
use super::odometer::Odometer;
use super::standing::without_stands;
use super::{Collection, Trajectories};
use crate::runtime::{Allocation, Footprint};
use crate::{Error, Result, Runtime, check};

/// About how many points a thread takes at a time.
const BATCH_POINTS: usize = 4096;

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
    respace(paths, points, spacing, runtime, |odometer, places| {
        even_places(&odometer.readings, places);
    })
}

/// As [`resample`] by length, but jitter while standing adds no length.
pub(crate) fn resample_steadily(
    paths: &Trajectories,
    points: usize,
    runtime: &Runtime,
) -> Result<Trajectories> {
    respace(paths, points, Spacing::Length, runtime, steady_places)
}

/// Places at even lengths along what is left of a path without its stands.
pub(super) fn steady_places(odometer: &Odometer<'_>, places: &mut [Place]) {
    let (kept, readings) = without_stands(odometer);
    even_places(&readings, places);
    for (from, to, _) in places {
        (*from, *to) = (kept[*from], kept[*to]);
    }
}

/// A place on a path: two of its points, and a fraction of the way between them.
pub(super) type Place = (usize, usize, f64);

/// Replaces each path by `points` of its places, which `choose` picks from each point's reading:
/// how far along the path it is.
pub(super) fn respace(
    paths: &Trajectories,
    points: usize,
    spacing: Spacing,
    runtime: &Runtime,
    choose: fn(&Odometer<'_>, &mut [Place]),
) -> Result<Trajectories> {
    check::at_least("points", points, 2)?;
    if spacing == Spacing::Time && paths.times().is_none() && !paths.is_empty() {
        return Err(Error::NoTimes);
    }
    Footprint::PASS.check(paths)?;
    let dimension = paths.dimension();
    let allocation = Allocation {
        what: format_args!("{} paths of {points} points", paths.len()),
        advice: "use fewer points",
    };
    let total = paths.len() as u128 * points as u128;
    // The times, and the places of the paths in hand, come beside the coordinates.
    let places = 3 * points as u128 * runtime.thread_count().min(paths.len()) as u128;
    allocation.check(
        total
            .saturating_mul(dimension as u128 + 1)
            .saturating_add(places)
            .saturating_mul(8),
    )?;
    let mut respaced = paths.builder_like().build();
    if paths.is_empty() {
        return Ok(respaced);
    }
    let mut coordinates = allocation.zeros(total * dimension as u128)?;
    let mut times = allocation.zeros(paths.times().map_or(0, |_| total))?;

    runtime.plan(paths.len() as u64);
    let batch = BATCH_POINTS.div_ceil(points.max(paths.total_len() / paths.len()));
    let mut free_times = times.chunks_mut(batch * points);
    let batches = coordinates.chunks_mut(batch * points * dimension);
    let batches: Vec<_> = batches
        .map(|part| (part, free_times.next().unwrap_or_default()))
        .collect();
    let fill = |(number, (coordinates, times)): (usize, (&mut [f64], &mut [f64]))| {
        let (mut odometer, mut places) = (Odometer::new(paths), vec![(0, 0, 0.0); points]);
        let mut times = times.chunks_mut(points);
        for (index, out) in (number * batch..).zip(coordinates.chunks_mut(points * dimension)) {
            odometer.read(index, spacing, runtime);
            runtime.check()?;
            choose(&odometer, &mut places);
            interpolate(paths, index, &places, out, times.next().unwrap_or_default());
        }
        runtime.advance((coordinates.len() / (points * dimension)) as u64)?;
        Ok(largest_magnitude(coordinates))
    };
    respaced.largest = if batches.len() == 1 {
        // That is done before another thread could wake.
        batches.into_iter().enumerate().map(fill).sum()
    } else {
        runtime.install(|| {
            let batches = batches.into_par_iter().enumerate();
            batches.map(fill).try_reduce(|| 0.0, |a, b| Ok(a.max(b)))
        })
    }?;
    respaced.offsets = (0..=paths.len()).map(|path| path * points).collect();
    respaced.coordinates = coordinates;
    respaced.times = paths.times().map(|_| times);
    match paths.ids() {
        Some(ids) => respaced.with_ids(ids),
        None => Ok(respaced),
    }
}

/// Writes the coordinates of places on one path, and their times if it has any.
fn interpolate(
    paths: &Trajectories,
    index: usize,
    places: &[Place],
    coordinates: &mut [f64],
    times: &mut [f64],
) {
    let (path, dimension) = (paths.path(index), paths.dimension());
    let point = |at: usize| &path[at * dimension..][..dimension];
    for (out, &(from, to, fraction)) in coordinates.chunks_exact_mut(dimension).zip(places) {
        paths
            .space()
            .interpolate(point(from), point(to), fraction, out);
    }
    let known = paths.path_times(index).unwrap_or_default();
    for (time, &(from, to, fraction)) in times.iter_mut().zip(places) {
        *time = (known[from] + fraction * (known[to] - known[from])).min(known[to]);
    }
}

/// Places at even readings.
fn even_places(readings: &[f64], places: &mut [Place]) {
    let (last, count) = (readings.len() - 1, places.len());
    if readings[last] == 0.0 && last > 0 {
        // With nothing to measure by, the recorded points count as evenly spaced.
        let ranks: Vec<_> = (0..=last).map(|rank| rank as f64).collect();
        return even_places(&ranks, places);
    }
    places.fill((0, 0, 0.0));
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
}
