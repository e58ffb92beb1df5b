//! The recommended way to cluster paths.

use super::{ChooseK, Clustering, Distances, KMedoids, Precision, choose_k, kmedoids};
use crate::{Dtw, Result, Runtime, Spacing, Trajectories, resample};

/// The number of points that [`cluster`] gives each path.
pub const RECIPE_POINTS: usize = 32;

/// Clusters paths by route: [`resample`] by length, which removes the effect of speed and
/// sampling rate, then [`kmedoids`] under [`Dtw`]. Distances are between the resampled paths.
///
/// With `None` for `k`, it takes the best candidate of [`choose_k`], which also ranks the others.
///
/// # Errors
/// As [`kmedoids`].
pub fn cluster(
    paths: &Trajectories,
    k: impl Into<Option<usize>>,
    runtime: &Runtime,
) -> Result<Clustering> {
    let resampled = resample(paths, RECIPE_POINTS, Spacing::Length, runtime)?;
    let measure = Dtw::default();
    let distances = Distances::measured(&resampled, &measure, Precision::F64)?;
    match k.into() {
        Some(k) => kmedoids(&distances, KMedoids::new(k), runtime),
        None => Ok(choose_k(&distances, &ChooseK::default(), runtime)?.clustering),
    }
}
