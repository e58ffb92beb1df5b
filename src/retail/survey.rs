//! The scales of a log, from which limits in its own unit of length follow.

use std::ops::Range;

use super::Point;
use super::area::{between, distance};
use super::floor::Floor;
use crate::{Collection, Space, Trajectories};

const SAMPLES: usize = 50_000;
/// Fixes looked at together: enough that a burst of three wild ones leaves a sound step.
const WINDOW: usize = 6;
/// A log is nearly all stops if fewer than one window in this many is at a new place...
const MOSTLY_PARKED: usize = 32;
/// ...and has moves to go by if there are this many places.
const LEAST_PLACES: usize = 8;
/// In metres. GPS tracks can span a continent, but no receiver wanders by a share of that.
const MOST_GPS_WANDER: f64 = 50.0;
/// In metres a second. A walker who takes a train has not made an error.
const LEAST_GPS_SPEED_LIMIT: f64 = 90.0;

pub(super) struct Survey {
    /// The usual time between two fixes of a moving tag, or 0 if time never passes.
    pub tick: f64,
    /// Well above any speed that is kept up for several fixes.
    pub speed_limit: f64,
    /// How far noise alone rarely throws a fix, but at most 5% of the shop's diagonal.
    pub jitter: f64,
    /// A move that shows that a tag has gone somewhere: the jitter, and at least 2% of the diagonal.
    pub tolerance: f64,
}

impl Survey {
    pub fn of(floor: &Floor<'_>) -> Self {
        let windows = windows(floor.paths);
        let noise = 3.0 * swerve(floor, &windows);
        let windows = without_long_stops(floor, windows, noise);
        let (tick, speed) = pace(floor, &windows);
        let outline = &floor.store.outline;
        let diagonal = if outline.is_empty() {
            ground(floor, &windows)
        } else {
            outline.bounds().diagonal()
        };
        let (least_limit, most_wander) = match floor.paths.space() {
            Space::Planar => (0.0, f64::INFINITY),
            Space::Geographic => (LEAST_GPS_SPEED_LIMIT, MOST_GPS_WANDER),
        };
        let share = |share: f64| (share * diagonal).min(most_wander);
        let jitter = noise.min(share(0.05));
        Self {
            tick,
            speed_limit: (4.0 * speed).max(least_limit),
            jitter,
            tolerance: jitter.max(share(0.02)),
        }
    }
}

/// Short runs of fixes from all over the log.
fn windows(paths: &Trajectories) -> Vec<Range<usize>> {
    let (offsets, total) = (paths.offsets(), paths.offsets()[paths.len()]);
    let window = |fix| {
        let path = paths.points(offsets.partition_point(|&first| first <= fix) - 1);
        let first = fix.min(path.end.saturating_sub(WINDOW)).max(path.start);
        first..path.end.min(first + WINDOW)
    };
    (0..total)
        .step_by((total / SAMPLES) | 1)
        .map(window)
        .collect()
}

/// Where tags are parked nearly always, all their moves would pass for wild. Each stop then
/// counts once.
fn without_long_stops(
    floor: &Floor<'_>,
    windows: Vec<Range<usize>>,
    noise: f64,
) -> Vec<Range<usize>> {
    let mut places: Vec<_> = windows
        .iter()
        .map(|window| (middle(floor, window), window))
        .collect();
    places.dedup_by(|a, b| distance(a.0, b.0) <= noise);
    if (LEAST_PLACES..windows.len() / MOSTLY_PARKED).contains(&places.len()) {
        places
            .into_iter()
            .map(|(_, window)| window.clone())
            .collect()
    } else {
        windows
    }
}

/// The tick, and nearly the highest speed that lasts for a window.
fn pace(floor: &Floor<'_>, windows: &[Range<usize>]) -> (f64, f64) {
    let elapsed = |to: usize| {
        floor
            .paths
            .times()
            .map_or(0.0, |times| times[to] - times[to - 1])
    };
    let kept_up = |window: &Range<usize>, tick: f64| {
        let speed = |to: usize| floor.distance(to - 1, to) / elapsed(to).max(tick);
        window
            .clone()
            .skip(1)
            .map(speed)
            .reduce(f64::min)
            .filter(|speed| speed.is_finite())
    };
    let speeds = |tick| {
        windows
            .iter()
            .filter_map(move |window| kept_up(window, tick))
    };
    // Parked tags can fill most of a log, and often report at a slower rate.
    let brisk = quantile(speeds(0.0), 0.95);
    let moving = windows
        .iter()
        .filter(|window| kept_up(window, 0.0) >= brisk);
    let ticks = moving.flat_map(|window| window.clone().skip(1).map(elapsed));
    let tick = quantile(ticks.filter(|&tick| tick > 0.0), 0.5).unwrap_or(0.0);
    let speed = quantile(speeds(tick).filter(|&speed| speed > 0.0), 0.99);
    (tick, speed.unwrap_or(f64::INFINITY))
}

/// The usual distance of a fix from the middle of its neighbours, which steady movement leaves at 0.
fn swerve(floor: &Floor<'_>, windows: &[Range<usize>]) -> f64 {
    let swerve = |window: &Range<usize>| {
        let [before, own, after] = [0, 1, 2].map(|fix| floor.point(window.start + fix));
        distance(own, between(before, after, 0.5))
    };
    quantile(
        windows
            .iter()
            .filter(|window| window.len() >= 3)
            .map(swerve),
        0.5,
    )
    .unwrap_or(0.0)
}

/// The diagonal of the ground that the log covers, wild fixes aside.
fn ground(floor: &Floor<'_>, windows: &[Range<usize>]) -> f64 {
    let middles: Vec<_> = windows.iter().map(|window| middle(floor, window)).collect();
    distance(corner(&middles, 0.001), corner(&middles, 0.999))
}

fn middle(floor: &Floor<'_>, window: &Range<usize>) -> Point {
    [0, 1].map(|axis| {
        let mut values = [0.0; WINDOW];
        for (value, fix) in values.iter_mut().zip(window.clone()) {
            *value = floor.point(fix)[axis];
        }
        let len = window.len();
        values[..len].sort_unstable_by(f64::total_cmp);
        values[(len - 1) / 2].midpoint(values[len / 2])
    })
}

fn corner(points: &[Point], share: f64) -> Point {
    [0, 1].map(|axis| quantile(points.iter().map(|point| point[axis]), share).unwrap_or(0.0))
}

/// The value that `share` of the others are below, or the mean of the two nearest to that.
pub(crate) fn quantile(values: impl Iterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    let rank = values.len().checked_sub(1)? as f64 * share;
    let mut at = |rank: f64| {
        *values
            .select_nth_unstable_by(rank as usize, f64::total_cmp)
            .1
    };
    Some(at(rank.floor()).midpoint(at(rank.ceil())))
}
