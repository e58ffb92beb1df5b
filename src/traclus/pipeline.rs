//! The whole method, from paths to corridors.

use super::scale::moves;
use super::segments::keep_clusters;
use super::tuning::choose;
use super::{
    EntropyCurve, Options, Partitioning, SegmentIndex, Segments, Sweep, partition, reaches,
    representatives,
};
use crate::runtime::Footprint;
use crate::{Collection, Result, Runtime, Trajectories, check};

/// What [`traclus`] found, and the parameters that it used.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Corridors {
    /// The pieces that the paths were cut into.
    pub segments: Segments,
    /// The cluster of each segment, or [`NOISE`](crate::Clustering::NOISE).
    pub labels: Vec<usize>,
    /// For each cluster, the coordinates of a path of two points or more.
    pub representatives: Vec<Vec<f64>>,
    /// How the paths were cut.
    pub partitioning: Partitioning,
    /// The radius of a neighbourhood.
    pub eps: f64,
    /// How the representatives were traced. Its `min_lines` is that of the grouping too.
    pub sweep: Sweep,
    /// The entropy curve, if `eps` or `min_lines` was left open.
    pub entropy: Option<EntropyCurve>,
    /// Why there is no cluster, if there is none.
    pub shortfall: Option<Shortfall>,
}

/// Why [`traclus`] found no cluster.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum Shortfall {
    #[error("there are no segments, since no path moves")]
    NoMovement,
    #[error(
        "no segment is as long as min_length; lower it, or lower precision and cost_advantage if \
         the paths turn back on themselves"
    )]
    NoSegments,
    #[error(
        "the paths with segments count as {paths}, but a cluster needs min_lines = {min_lines}"
    )]
    TooFewPaths { paths: f64, min_lines: f64 },
    #[error(
        "nowhere do {min_lines} paths run within eps of each other; raise eps or lower min_lines"
    )]
    NothingDense { min_lines: f64 },
    #[error(
        "{min_lines} segments never run side by side for as far as smoothing; lower smoothing or \
         min_lines"
    )]
    NoRepresentatives { min_lines: f64 },
}

/// Finds the stretches that paths share.
///
/// Memory is linear in the number of points. So is time, nearly, at a given density.
///
/// # Errors
/// If the paths are not 2-D or 3-D, or an option is out of range. Finding nothing is no error:
/// see [`Corridors::shortfall`].
pub fn traclus(paths: &Trajectories, options: &Options, runtime: &Runtime) -> Result<Corridors> {
    check::divisor("eps", options.eps)?;
    check::divisor("min_lines", options.min_lines)?;
    check::length("smoothing", options.smoothing)?;
    Footprint::SEGMENTS.check(paths)?;
    let extent = options.extent(paths, runtime)?;
    let partitioning = options.partitioning_at(paths, extent, runtime)?;
    let mut segments = partition(paths, partitioning, runtime)?;
    if let Some(weights) = &options.sample_weight {
        segments = segments.with_weights(weights)?;
    }

    let index = SegmentIndex::new(&segments, options.distance, runtime)?;
    let (eps, min_lines, entropy) = if let Some((eps, lines)) = options.eps.zip(options.min_lines) {
        (eps, lines, None)
    } else {
        let (eps, min_lines, curve) = choose(&index, options, extent, runtime)?;
        (eps, min_lines, Some(curve))
    };
    let mut labels = index.group(eps, min_lines, runtime)?;
    drop(index);

    let sweep = options.sweep(extent, min_lines);
    let mut representatives = representatives(&segments, &labels, sweep, runtime)?;
    let is_path = |coordinates: &Vec<f64>| coordinates.len() >= 2 * paths.dimension();
    let kept: Vec<_> = representatives.iter().map(is_path).collect();
    keep_clusters(&mut labels, &kept);
    representatives.retain(is_path);
    let shortfall =
        (representatives.is_empty()).then(|| explain(paths, &segments, kept.len(), min_lines));
    Ok(Corridors {
        segments,
        labels,
        representatives,
        partitioning,
        eps,
        sweep,
        entropy,
        shortfall,
    })
}

/// The first stage that left nothing, given the number of `groups` before the sweep.
fn explain(paths: &Trajectories, segments: &Segments, groups: usize, min_lines: f64) -> Shortfall {
    let support = segments.support(&segments.weighty()).abs();
    if !(0..paths.len()).any(|path| moves(paths, path)) {
        Shortfall::NoMovement
    } else if segments.is_empty() {
        Shortfall::NoSegments
    } else if !reaches(support, min_lines) {
        Shortfall::TooFewPaths {
            paths: support,
            min_lines,
        }
    } else if groups == 0 {
        Shortfall::NothingDense { min_lines }
    } else {
        Shortfall::NoRepresentatives { min_lines }
    }
}
