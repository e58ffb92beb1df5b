//! k-medoids: the k items to which the summed distance from all items is least.

mod assignment;
mod seeding;
mod swaps;
mod sweep;

use rand::SeedableRng;
use rand_pcg::Pcg64;

pub(super) use sweep::sweep;

use super::{Clustering, Distances};
use crate::{Error, Result, Runtime};

const MAX_RESTARTS: usize = 1_000_000;

/// The options of [`kmedoids`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KMedoids {
    /// The number of clusters.
    pub k: usize,
    /// How many searches to run from different starts. The best result is kept.
    pub restarts: usize,
    /// Fixes the starts, and so the result.
    pub seed: u64,
}

impl KMedoids {
    /// `k` clusters, with 5 restarts and a seed of 0.
    pub fn new(k: usize) -> Self {
        Self {
            k,
            restarts: 5,
            seed: 0,
        }
    }
}

/// Swaps medoids for other items until no single swap lowers the cost, which is the optimum that
/// PAM and FasterPAM (Schubert and Rousseeuw, 2021) also reach. A pass takes O(n²) time.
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
    let KMedoids { k, restarts, seed } = options;
    distances.check_k(k)?;
    if !(1..=MAX_RESTARTS).contains(&restarts) {
        return Err(Error::option(
            "restarts",
            format!("from 1 to {MAX_RESTARTS}"),
            restarts,
        ));
    }
    // A search costs about as much as measuring this many pairs.
    let units = (distances.len() as u64).pow(2) / 64 + 1;
    distances.with_matrix(units.saturating_mul(restarts as u64), runtime, |matrix| {
        let mut random = Pcg64::seed_from_u64(seed);
        let mut search = || {
            let mut assignment = seeding::spread_out(matrix, k, &mut random, runtime)?;
            swaps::descend(matrix, &mut assignment, 0.0, runtime)?;
            runtime.advance(units)?;
            Ok::<_, Error>(assignment)
        };
        let mut best = search()?;
        for _ in 1..restarts {
            let other = search()?;
            if other.cost() < best.cost() {
                best = other;
            }
        }
        best.into_clustering(matrix, runtime)
    })
}
