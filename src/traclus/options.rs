//! The parameters, and the default lengths.

use super::scale::typical_extent;
use super::segments::check_weights;
use super::{Partitioning, SegmentDistance, Sweep, check_dimension, partition, spread_evenly};
use crate::{Collection, Result, Runtime, Trajectories};

// Defaults, as fractions of a typical path's extent.
const PRECISION: f64 = 1.0 / 128.0;
const MIN_LENGTH: f64 = 1.0 / 12.0;
const SMOOTHING: f64 = 1.0 / 20.0;
/// Pays for a chord half way across a typical path, even where its steps cost no bits.
const COST_ADVANTAGE: f64 = 6.0;
/// Jitter shatters paths into pieces below `min_length`. The precision is doubled, this many times
/// at most, until the segments that are left hold this share of the length.
const MAX_DOUBLINGS: usize = 3;
const KEPT_SHARE: f64 = 0.75;
const TRIAL_PATHS: usize = 128;
const TRIAL_POINTS: usize = 512;

/// The parameters of [`traclus`](super::traclus). Each `None` is chosen from the data. Lengths are in the paths'
/// unit, or in metres for geographic paths.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// Segments within this distance are neighbours.
    pub eps: Option<f64>,
    /// The segments that make a neighbourhood dense, and the paths that make a cluster.
    pub min_lines: Option<f64>,
    /// The distance between segments.
    pub distance: SegmentDistance,
    /// See [`Partitioning::precision`].
    pub precision: Option<f64>,
    /// See [`Partitioning::cost_advantage`].
    pub cost_advantage: Option<f64>,
    /// See [`Partitioning::min_length`].
    pub min_length: Option<f64>,
    /// See [`Sweep::smoothing`].
    pub smoothing: Option<f64>,
    /// How many paths each path counts as.
    pub sample_weight: Option<Vec<f64>>,
}

impl Options {
    /// The rule by which [`traclus`](super::traclus) would cut `paths`.
    ///
    /// # Errors
    /// If the paths are not 2-D or 3-D, or the sample weights do not suit them.
    pub fn partitioning(&self, paths: &Trajectories, runtime: &Runtime) -> Result<Partitioning> {
        self.partitioning_at(paths, self.extent(paths)?, runtime)
    }

    pub(super) fn extent(&self, paths: &Trajectories) -> Result<f64> {
        check_dimension(paths)?;
        let weights = self.sample_weight.as_deref();
        weights.map_or(Ok(()), |weights| check_weights(weights, paths.len()))?;
        Ok(typical_extent(paths, weights))
    }

    pub(super) fn sweep(&self, extent: f64, min_lines: f64) -> Sweep {
        Sweep {
            min_lines,
            smoothing: self.smoothing.unwrap_or(SMOOTHING * extent),
            directed: self.distance.is_directed(),
        }
    }

    pub(super) fn partitioning_at(
        &self,
        paths: &Trajectories,
        extent: f64,
        runtime: &Runtime,
    ) -> Result<Partitioning> {
        let mut rule = Partitioning {
            precision: PRECISION * extent,
            cost_advantage: self.cost_advantage.unwrap_or(COST_ADVANTAGE),
            min_length: self.min_length.unwrap_or(MIN_LENGTH * extent),
            directed: self.distance.is_directed(),
        };
        if let Some(precision) = self.precision {
            return Ok(Partitioning { precision, ..rule });
        }
        let mut trial = Trajectories::builder(paths.dimension(), paths.space())?;
        for path in spread_evenly(paths.len(), TRIAL_PATHS).map(|path| paths.path(path)) {
            trial.push(
                &path[..path.len().min(TRIAL_POINTS * paths.dimension())],
                None,
            )?;
        }
        let trial = trial.build();
        for _ in 0..MAX_DOUBLINGS {
            let pieces = partition(
                &trial,
                Partitioning {
                    min_length: 0.0,
                    ..rule
                },
                runtime,
            )?;
            // The cap keeps the leap to a stray point from outweighing the rest.
            let lengths = || pieces.lines.iter().map(|line| line.length().min(extent));
            let kept: f64 = lengths()
                .filter(|&length| length >= MIN_LENGTH * extent)
                .sum();
            if kept >= KEPT_SHARE * lengths().sum::<f64>() {
                break;
            }
            rule.precision *= 2.0;
        }
        Ok(rule)
    }
}
