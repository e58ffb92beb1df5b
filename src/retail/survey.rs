//! The scales of a log, from which limits in its own unit of length follow.

use super::Point;
use super::area::{Bounds, between, distance};
use super::floor::Floor;
use crate::{Collection, Space};

const SAMPLES: usize = 50_000;
/// Fixes looked at together: enough that a burst of three wild ones leaves a sound step.
const WINDOW: usize = 6;
/// In metres. GPS tracks can span a continent, but no receiver wanders by a share of that.
const MOST_GPS_WANDER: f64 = 50.0;
/// In metres a second. A walker who takes a train has not made an error.
const LEAST_GPS_SPEED_LIMIT: f64 = 90.0;

pub(super) struct Survey {
    /// The usual time between two fixes, or 0 if time never passes.
    pub tick: f64,
    /// Well above any speed that is kept up for several fixes.
    pub speed_limit: f64,
    /// The size of the shop, or else of the ground that the log covers.
    pub diagonal: f64,
    /// How far apart noise alone rarely puts two fixes.
    noise: f64,
    most_wander: f64,
}

impl Survey {
    pub fn of(floor: &Floor<'_>) -> Self {
        let paths = floor.paths;
        let offsets = paths.offsets();
        let total = offsets[paths.len()];
        let windows = (0..total).step_by((total / SAMPLES) | 1).map(|fix| {
            let path = paths.points(offsets.partition_point(|&first| first <= fix) - 1);
            let first = fix.min(path.end.saturating_sub(WINDOW)).max(path.start);
            first..path.end.min(first + WINDOW)
        });
        let windows: Vec<_> = windows.collect();

        let elapsed = |to: usize| paths.times().map_or(0.0, |times| times[to] - times[to - 1]);
        let ticks = windows
            .iter()
            .flat_map(|window| window.clone().skip(1).map(elapsed));
        let tick = quantile(ticks.filter(|&tick| tick > 0.0), 0.5).unwrap_or(0.0);
        let kept_up = windows.iter().filter_map(|window| {
            let speed = |to: usize| floor.distance(to - 1, to) / elapsed(to).max(tick);
            window.clone().skip(1).map(speed).reduce(f64::min)
        });
        let speed = quantile(kept_up.filter(|&speed| speed > 0.0), 0.99).unwrap_or(f64::INFINITY);

        // Steady movement leaves a fix midway between its neighbours, and noise does not.
        let swerves = windows
            .iter()
            .filter(|window| window.len() >= 3)
            .map(|window| {
                let [before, own, after] = [0, 1, 2].map(|fix| floor.point(window.start + fix));
                distance(own, between(before, after, 0.5))
            });
        let bounds = if floor.store.outline.is_empty() {
            let middle = |window: &std::ops::Range<usize>| {
                [0, 1].map(|axis| {
                    quantile(window.clone().map(|fix| floor.point(fix)[axis]), 0.5).unwrap_or(0.0)
                })
            };
            let middles: Vec<Point> = windows.iter().map(middle).collect();
            let corner = |share| {
                [0, 1].map(|axis| {
                    quantile(middles.iter().map(|point| point[axis]), share).unwrap_or(0.0)
                })
            };
            Bounds {
                low: corner(0.001),
                high: corner(0.999),
            }
        } else {
            floor.store.outline.bounds()
        };
        let geographic = paths.space() == Space::Geographic;
        Self {
            tick,
            speed_limit: (4.0 * speed).max(if geographic {
                LEAST_GPS_SPEED_LIMIT
            } else {
                0.0
            }),
            diagonal: bounds.diagonal(),
            noise: 3.0 * quantile(swerves, 0.5).unwrap_or(0.0),
            most_wander: if geographic {
                MOST_GPS_WANDER
            } else {
                f64::INFINITY
            },
        }
    }

    /// A move that is surely more than noise: for deciding that a tag has gone somewhere.
    pub fn tolerance(&self) -> f64 {
        let tolerance = self.noise.clamp(0.02 * self.diagonal, 0.05 * self.diagonal);
        tolerance.min(self.most_wander)
    }

    /// A move that is likely to be noise, and too small to matter if it is not.
    pub fn jitter(&self) -> f64 {
        self.noise.min(0.02 * self.diagonal).min(self.most_wander)
    }
}

/// The value that `share` of the others are below, or the mean of the two nearest to that.
pub(super) fn quantile(values: impl Iterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    let rank = values.len().checked_sub(1)? as f64 * share;
    let mut at = |rank: f64| {
        *values
            .select_nth_unstable_by(rank as usize, f64::total_cmp)
            .1
    };
    Some(at(rank.floor()).midpoint(at(rank.ceil())))
}
