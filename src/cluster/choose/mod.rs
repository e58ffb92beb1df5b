//! Choosing the number of clusters.

mod affinity;
mod curves;
mod jacobi;
mod spectrum;

use std::ops::RangeInclusive;

use rand::SeedableRng;
use rand_pcg::Pcg64;

use super::kmedoids::{search_units, sweep, uniform};
use super::matrix::Matrix;
use super::measured::SAMPLE_ADVICE;
use super::silhouette::widths;
use super::{Clustering, Distances, FULL_MATRIX_ITEMS, KMedoids, kmedoids};
use crate::pairwise::pair_count;
use crate::{Error, Result, Runtime, check};

const USUAL_KS: RangeInclusive<usize> = 2..=30;
/// The eigengap's time grows with the cube of the largest candidate.
const LARGEST_K: usize = 200;

/// What makes one number of clusters better than another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Criterion {
    /// The fall from the k-th eigenvalue to the next, in the normalised matrix of locally scaled
    /// affinities (Zelnik-Manor and Perona, 2004).
    #[default]
    Eigengap,
    /// The mean [`silhouette`](super::silhouette) of the k-medoids clustering.
    Silhouette,
    /// Krzanowski and Lai's (1988) ratio of the gain from the k-th cluster to that from the next.
    #[strum(serialize = "kl")]
    KrzanowskiLai,
    /// The elbow of the scree curve: how far it sags below the line between its ends.
    Scree,
}

/// The options of [`choose_k`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChooseK {
    /// The candidates, by default 2 to 30. Those not below the number of items are left out.
    pub ks: Option<Vec<usize>>,
    /// How to score them.
    pub criterion: Criterion,
    /// The number of coordinates in an item, which only [`Criterion::KrzanowskiLai`] needs.
    pub p: Option<usize>,
    /// For the final clustering. The scores do not depend on it.
    pub seed: u64,
    /// Of more measured items than this, by default [`FULL_MATRIX_ITEMS`], a uniform sample is
    /// scored. The final clustering is of all items, as with [`KMedoids::sample_size`].
    pub sample_size: Option<usize>,
}

/// The candidates for k with their scores, and the clustering that the best one gives.
#[derive(Clone, Debug, PartialEq)]
pub struct KChoice {
    /// Each candidate with its score, best first. A tie goes to the smaller.
    pub ranked: Vec<(usize, f64)>,
    /// The scree curve: the summed squared distances to 1, 2, 3... medoids, up to one more than
    /// the largest candidate. The eigengap leaves it empty.
    pub scree: Vec<f64>,
    /// What [`kmedoids`] gives for the best candidate.
    pub clustering: Clustering,
}

impl KChoice {
    /// The best candidate.
    pub fn k(&self) -> usize {
        self.clustering.medoids.len()
    }
}

/// Scores candidates for the number of clusters, all on one matrix.
///
/// Unless candidates are given, fewer than three items, or items that are all alike, get k = 1.
///
/// ```
/// use pathkin::{ChooseK, Distances, Euclidean, Precision, Runtime, Space, Trajectories, choose_k};
///
/// let points = (0..60).map(|i| [[f64::from(i % 3) * 100.0 + f64::from(i).sin()]]);
/// let points = Trajectories::from_paths(points, Space::Planar)?;
/// let distances = Distances::measured(&points, &Euclidean, Precision::F64)?;
/// let options = ChooseK { ks: Some(vec![2, 3, 4]), ..ChooseK::default() };
/// assert_eq!(choose_k(&distances, &options, &Runtime::new())?.k(), 3);
/// # Ok::<(), pathkin::Error>(())
/// ```
///
/// # Errors
/// If no candidate suits the items, `p` is needed but absent, and as [`kmedoids`].
pub fn choose_k(
    distances: &Distances<'_>,
    options: &ChooseK,
    runtime: &Runtime,
) -> Result<KChoice> {
    Ok(choose_k_then(distances, options, runtime, |_, _| Ok(()))?.0)
}

/// As [`choose_k`], and then `follow` gets the distances and the best k while the matrix is held.
pub(super) fn choose_k_then<T: Send>(
    distances: &Distances<'_>,
    options: &ChooseK,
    runtime: &Runtime,
    follow: impl Fn(&Distances<'_>, usize) -> Result<T> + Sync,
) -> Result<(KChoice, T)> {
    distances.check_k(1)?;
    let size = options.sample_size.unwrap_or(FULL_MATRIX_ITEMS);
    let sampled = distances.measured_past(size);
    // A smaller sample could only ever give k = 1.
    check::at_least("sample_size", sampled.map(|_| size), 3)?;
    let len = sampled.map_or(distances.len(), |_| size);
    let ks = options.candidates(len)?;
    // A step is one k of a sweep, or one round of the eigenvalues, or one final search.
    let step = search_units(len);
    let scoring = step * ks.last().map_or(0, |&last| last as u64 + 1);
    let units = scoring + step * KMedoids::new(1).restarts as u64;
    let rank = |matrix: &Matrix<'_>| {
        let (mut ranked, scree) = if options.ks.is_none() && (ks.is_empty() || all_alike(matrix)) {
            runtime.advance(scoring)?;
            (vec![(1, 0.0)], Vec::new())
        } else {
            options.score(matrix, &ks, step, runtime)?
        };
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok((ranked, scree))
    };
    let conclude = |(ranked, scree): (Scores, _), distances: &Distances<'_>| {
        let best = KMedoids {
            seed: options.seed,
            sample_size: options.sample_size,
            ..KMedoids::new(ranked[0].0)
        };
        let choice = KChoice {
            clustering: kmedoids(distances, best, runtime)?,
            ranked,
            scree,
        };
        Ok((choice, follow(distances, best.k)?))
    };
    let Some(items) = sampled else {
        return distances.with_matrix(units, SAMPLE_ADVICE, runtime, |matrix| {
            conclude(rank(matrix)?, &Distances::held(matrix))
        });
    };
    // The final clustering measures a sample of its own, and announces the rest once k is known.
    runtime.plan(2 * pair_count(size) as u64 + units);
    let sample = uniform(items.len(), size, &mut Pcg64::seed_from_u64(0));
    let scores = runtime.install(|| {
        let matrix = items.sample_matrix(&sample, runtime)?;
        rank(&matrix.view().validated(runtime)?)
    })?;
    conclude(scores, distances)
}

fn all_alike(matrix: &Matrix<'_>) -> bool {
    (0..matrix.len).all(|i| (i + 1..matrix.len).all(|j| matrix.get(i, j) == 0.0))
}

type Scores = Vec<(usize, f64)>;

impl ChooseK {
    /// Checks the options, and gives the candidates for `len` items in ascending order.
    fn candidates(&self, len: usize) -> Result<Vec<usize>> {
        check::at_least("p", self.p, 1)?;
        if (self.criterion, self.p) == (Criterion::KrzanowskiLai, None) {
            return Err(Error::NoCoordinateCount);
        }
        let Some(given) = &self.ks else {
            return Ok(USUAL_KS.filter(|&k| k < len).collect());
        };
        let mut ks: Vec<_> = given.iter().copied().filter(|&k| k < len).collect();
        ks.sort_unstable();
        ks.dedup();
        let least = if self.criterion == Criterion::Eigengap {
            1
        } else {
            2
        };
        for &k in &ks {
            check::within("each of ks", k, least..=LARGEST_K)?;
        }
        if ks.is_empty() {
            let expected = format!("below the number of items, {len}");
            return Err(Error::option("one of ks", expected, given));
        }
        Ok(ks)
    }

    /// The score of each of `ks`, and the scree curve.
    fn score(
        &self,
        matrix: &Matrix<'_>,
        ks: &[usize],
        step: u64,
        runtime: &Runtime,
    ) -> Result<(Scores, Vec<f64>)> {
        let count = ks[ks.len() - 1] + 1;
        let each = |score: &dyn Fn(usize) -> f64| ks.iter().map(|&k| (k, score(k))).collect();
        if self.criterion == Criterion::Eigengap {
            let affinity = affinity::Affinity::new(matrix, runtime)?;
            let values = spectrum::leading_eigenvalues(&affinity, count, step, runtime)?;
            return Ok((each(&|k| values[k - 1] - values[k]), Vec::new()));
        }
        let (mut scree, mut silhouettes) = (Vec::new(), vec![0.0; count + 1]);
        sweep(matrix, count, runtime, |clustering| {
            scree.push(clustering.distances.iter().map(|d| d * d).sum());
            let k = clustering.medoids.len();
            if self.criterion == Criterion::Silhouette && ks.contains(&k) {
                let sum: f64 = widths(matrix, &clustering.labels, k, runtime)?.iter().sum();
                silhouettes[k] = sum / matrix.len as f64;
            }
            runtime.advance(step)
        })?;
        let scores = each(&|k| match (self.criterion, self.p) {
            (Criterion::KrzanowskiLai, Some(p)) => curves::krzanowski_lai(&scree, k, p),
            (Criterion::Scree, _) => curves::sag(&scree, k),
            _ => silhouettes[k],
        });
        Ok((scores, scree))
    }
}
