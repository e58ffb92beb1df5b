//! The recommended way to cluster paths.

use super::{Clustering, Distances, KMedoids, Precision, kmedoids};
use crate::{Dtw, Result, Runtime, Spacing, Trajectories, resample};

/// The number of points that [`cluster`] gives each path.
pub const RECIPE_POINTS: usize = 32;

/// Clusters paths by route: [`resample`] by length, which removes the effect of speed and
/// sampling rate, then [`kmedoids`] under [`Dtw`]. Distances are between the resampled paths.
///
/// # Errors
/// As [`kmedoids`].
pub fn cluster(paths: &Trajectories, k: usize, runtime: &Runtime) -> Result<Clustering> {
    let resampled = resample(paths, RECIPE_POINTS, Spacing::Length, runtime)?;
    let measure = Dtw::default();
    let distances = Distances::measured(&resampled, &measure, Precision::F64)?;
    kmedoids(&distances, KMedoids::new(k), runtime)
}
