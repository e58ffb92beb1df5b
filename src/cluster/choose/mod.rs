//! Choosing the number of clusters.

mod ranking;
mod sweeping;

use rand::SeedableRng;
use rand_pcg::Pcg64;

pub(super) use ranking::Ranking;
pub use ranking::{KChoice, Support};

use super::kmedoids::{search_units, uniform};
use super::lookup::InMatrix;
use super::matrix::Matrix;
use super::measured::SAMPLE_ADVICE;
use super::spectral::Structure;
use super::{Distances, FULL_MATRIX_ITEMS, KMedoids, kmedoids};
use crate::pairwise::pair_count;
use crate::{Error, Result, Runtime, check};

/// The last candidate of the criteria that cluster for each one.
const USUAL_LARGEST_K: usize = 30;
const LARGEST_K: usize = 200;

/// What makes one number of clusters better than another.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[strum(serialize_all = "snake_case")]
pub enum Criterion {
    /// The rise from the k-th eigenvalue of the neighbour graph to the next, weighted by the
    /// silhouette. It can find one cluster, or hundreds.
    #[default]
    Eigengap,
    /// The mean [`silhouette`](super::silhouette) of the k-medoids clustering.
    Silhouette,
    /// Krzanowski and Lai's (1988) ratio of the gain from the k-th cluster to that from the next.
    #[strum(serialize = "kl")]
    KrzanowskiLai,
    /// The elbow of the scree curve: how far it sags below the line between its ends.
    Scree,
    /// The mean silhouette, plus the share of the scree curve's height that k clusters remove, less
    /// a price for each. It favours a few clusters, and changes little from sample to sample.
    Parsimony,
}

/// The options of [`choose_k`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChooseK {
    /// The candidates. By default the eigengap finds its own, parsimony tries 1 to 30, and the
    /// others 2 to 30. Those not below the number of items are left out.
    pub ks: Option<Vec<usize>>,
    /// How to score them.
    pub criterion: Criterion,
    /// The number of coordinates in an item, which only [`Criterion::KrzanowskiLai`] needs.
    pub p: Option<usize>,
    /// For the final clustering. The scores do not depend on it.
    pub seed: u64,
    /// Of more measured items than this, by default [`FULL_MATRIX_ITEMS`], a uniform sample is
    /// scored. The final clustering is of all items, as with [`field@KMedoids::sample_size`].
    pub sample_size: Option<usize>,
}

/// Scores candidates for the number of clusters, all on one matrix.
///
/// Unless candidates are given, fewer than three items, or items that are all alike, get k = 1.
///
/// ```
/// use pathkin::cluster::ChooseK;
/// use pathkin::{Distances, Euclidean, Precision, Runtime, Space, Trajectories, choose_k};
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
    // A step is one k of a sweep, or one final search.
    let step = search_units(len);
    let scoring = match options.criterion {
        Criterion::Eigengap => len as u64,
        _ => step * ks.last().map_or(0, |&last| last as u64 + 1),
    };
    let units = scoring + step * KMedoids::new(1).restarts as u64;
    let rank = |matrix: &Matrix<'_>| {
        let are_alike = options.ks.is_none() && all_alike(matrix);
        if options.ks.is_none() && (len < 3 || are_alike) {
            runtime.advance(scoring)?;
            let support = Support::of(are_alike || distances.is_one_bundle);
            Ok(Ranking {
                support,
                ..Ranking::of_one()
            })
        } else if options.criterion == Criterion::Eigengap {
            let given = options.ks.as_ref().map(|_| &ks[..]);
            let largest = given.map_or(1, |ks| ks[ks.len() - 1]);
            let structure = Structure::new(&InMatrix { matrix, runtime }, largest, runtime)?;
            Ok(structure.rank(given, distances.is_one_bundle))
        } else {
            sweeping::rank(options, matrix, &ks, distances.is_one_bundle, runtime)
        }
    };
    let conclude = |ranking: Ranking, distances: &Distances<'_>| {
        let best = KMedoids {
            seed: options.seed,
            sample_size: options.sample_size,
            ..KMedoids::new(ranking.best())
        };
        let choice = ranking.with(kmedoids(distances, best, runtime)?);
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

impl ChooseK {
    /// Checks the options, and gives the candidates for `len` items in ascending order.
    fn candidates(&self, len: usize) -> Result<Vec<usize>> {
        check::at_least("p", self.p, 1)?;
        if (self.criterion, self.p) == (Criterion::KrzanowskiLai, None) {
            return Err(Error::NoCoordinateCount);
        }
        let least = match self.criterion {
            Criterion::Eigengap | Criterion::Parsimony => 1,
            _ => 2,
        };
        let Some(given) = &self.ks else {
            return Ok((least..=USUAL_LARGEST_K).filter(|&k| k < len).collect());
        };
        let mut ks: Vec<_> = given.iter().copied().filter(|&k| k < len).collect();
        ks.sort_unstable();
        ks.dedup();
        for &k in &ks {
            check::within("each of ks", k, least..=LARGEST_K)?;
        }
        if ks.is_empty() {
            let expected = format!("below the number of items, {len}");
            return Err(Error::option("one of ks", expected, given));
        }
        Ok(ks)
    }
}
