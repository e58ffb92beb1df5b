//! k-medoids: the k items to which the summed distance from all items is least.

mod assignment;
mod sampled;
mod seeding;
mod swaps;
mod sweep;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

pub(super) use sampled::uniform;
pub(super) use sweep::sweep;

use self::assignment::Assignment;
use super::matrix::Matrix;
use super::measured::SAMPLE_ADVICE;
use super::{Clustering, Distances, FULL_MATRIX_ITEMS};
use crate::{Error, Result, Runtime, check};

const MAX_RESTARTS: usize = 1_000_000;
/// Up to this many items a pass is so quick that the search goes on while anything gains.
const THOROUGH_ITEMS: usize = 2000;
/// The default sample has at least this many items for each cluster.
const LEAST_SAMPLE_A_CLUSTER: usize = 5;

/// The options of [`kmedoids`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KMedoids {
    /// The number of clusters.
    pub k: usize,
    /// How many searches to run from different starts. The best result is kept.
    pub restarts: usize,
    /// Fixes the starts, and so the result.
    pub seed: u64,
    /// The most measured items whose matrix is held: by default [`FULL_MATRIX_ITEMS`], or 5 `k` if
    /// that is more. A matrix that the caller has is always searched whole.
    pub sample_size: Option<usize>,
}

impl KMedoids {
    /// `k` clusters, with 5 restarts and a seed of 0.
    pub fn new(k: usize) -> Self {
        Self {
            k,
            restarts: 5,
            seed: 0,
            sample_size: None,
        }
    }

    pub(super) fn sample_size(self) -> Result<usize> {
        match self.sample_size {
            None => Ok(FULL_MATRIX_ITEMS.max(LEAST_SAMPLE_A_CLUSTER * self.k)),
            Some(size) if size >= self.k => Ok(size),
            Some(size) => Err(Error::option(
                "sample_size",
                format!("at least k, {}", self.k),
                size,
            )),
        }
    }
}

/// Swaps medoids for other items until no single swap lowers the cost, which is the optimum that
/// PAM and FasterPAM (Schubert and Rousseeuw, 2021) also reach. A pass takes O(n²) time, so
/// past 2,000 items it ends after a pass in which no swap gained 0.05% of the cost. Each medoid is
/// still the best member of its cluster.
///
/// Past [`field@KMedoids::sample_size`] items, the search runs on a weighted sample, the medoids are
/// refined on their members, and time and memory are linear in n.
///
/// Clusters are numbered in the order of their medoids, and none is empty.
///
/// # Errors
/// If an option is out of range, the matrix is not one of distances, or it does not fit in memory.
pub fn kmedoids(
    distances: &Distances<'_>,
    options: KMedoids,
    runtime: &Runtime,
) -> Result<Clustering> {
    let KMedoids {
        k, restarts, seed, ..
    } = options;
    distances.check_k(k)?;
    check::within("restarts", restarts, 1..=MAX_RESTARTS)?;
    let size = options.sample_size()?;
    if let Some(items) = distances.measured_past(size) {
        return runtime.install(|| sampled::on_sample(items, options, size, runtime));
    }
    let units = search_units(distances.len()).saturating_mul(restarts as u64);
    distances.with_matrix(units, SAMPLE_ADVICE, runtime, |matrix| {
        let (weights, mut random) = (vec![1.0; matrix.len], Pcg64::seed_from_u64(seed));
        let best = best_of(matrix, &weights, k, restarts, &mut random, runtime)?;
        if matrix.len > THOROUGH_ITEMS {
            return swaps::center(matrix, best, runtime);
        }
        best.to_clustering(matrix, runtime)
    })
}

/// A search among `len` items costs about as much as measuring this many pairs.
pub(super) fn search_units(len: usize) -> u64 {
    (len as u64).pow(2) / 64 + 1
}

fn best_of(
    matrix: &Matrix<'_>,
    weights: &[f64],
    k: usize,
    restarts: usize,
    random: &mut impl Rng,
    runtime: &Runtime,
) -> Result<Assignment> {
    let negligible = if matrix.len > THOROUGH_ITEMS {
        swaps::NEGLIGIBLE
    } else {
        0.0
    };
    let mut search = || {
        let mut assignment = seeding::spread_out(matrix, weights, k, random, runtime)?;
        swaps::descend(matrix, &mut assignment, negligible, runtime)?;
        runtime.advance(search_units(matrix.len))?;
        Ok::<_, Error>(assignment)
    };
    let mut best = search()?;
    for _ in 1..restarts {
        let other = search()?;
        if other.cost() < best.cost() {
            best = other;
        }
    }
    Ok(best)
}
