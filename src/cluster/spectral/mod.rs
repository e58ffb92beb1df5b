//! Spectral clustering: cutting the graph of nearest neighbours where it is thin.

mod eigen;
mod graph;
mod kmeans;
mod landmarks;
mod merging;
mod scores;
mod spectrum;
mod structure;

use rand::SeedableRng;
use rand_pcg::Pcg64;

pub(super) use graph::least_cluster;
pub(super) use structure::Structure;

use super::choose::Ranking;
use super::kmedoids::uniform;
use super::lookup::Lookup;
use super::measured::Measured;
use super::medoid::MedoidSearch;
use super::{Clustering, Distances, Exemplars, KMedoids, Outcome};
use crate::{Error, Result, Runtime, check};

/// The options of [`spectral`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spectral {
    /// The number of clusters. Without one, it is chosen by [`Eigengap`](super::Criterion::Eigengap).
    pub k: Option<usize>,
    /// Fixes the starts of k-means, and so the result. The choice of k does not depend on it.
    pub seed: u64,
    /// The most measured items in the graph, by default as for [`field@KMedoids::sample_size`].
    pub sample_size: Option<usize>,
}

/// Finds clusters of any form, as groups whose items have their nearest neighbours among
/// themselves. They are numbered from the largest, and none is empty. It holds no matrix.
///
/// The items of the graph are the exemplars. Past [`Spectral::sample_size`] they are a uniform
/// sample, and every other item goes with the nearest of them.
///
/// ```
/// use pathkin::cluster::{Spectral, spectral};
/// use pathkin::{Distances, Euclidean, Precision, Runtime, Space, Trajectories};
///
/// let on_ring = |i: i32, radius: f64| [[radius * f64::from(i).cos(), radius * f64::from(i).sin()]];
/// let points = (0..400).map(|i| on_ring(i, if i < 100 { 1.0 } else { 3.0 }));
/// let points = Trajectories::from_paths(points, Space::Planar)?;
/// let distances = Distances::measured(&points, &Euclidean, Precision::F64)?;
/// let options = Spectral { k: Some(2), ..Spectral::default() };
/// let labels = spectral(&distances, options, &Runtime::new())?.clustering.labels;
/// assert_eq!(labels, [&[1; 100][..], &[0; 300]].concat());
/// # Ok::<(), pathkin::Error>(())
/// ```
///
/// # Errors
/// If an option is out of range, a matrix is not one of distances, or the eigenvalues do not converge.
pub fn spectral(
    distances: &Distances<'_>,
    options: Spectral,
    runtime: &Runtime,
) -> Result<Outcome> {
    if let Some(items) = distances.measured_past(0) {
        return on_items(distances, &Exactly(items), options, runtime);
    }
    distances.check_k(options.k.unwrap_or(1))?;
    let divide = |lookup: &dyn Lookup| divide(lookup, options, distances.is_one_bundle, runtime);
    let (clustering, ranking) = distances.labelled(runtime, divide)?;
    Ok(outcome(clustering, ranking, (0..distances.len()).collect()))
}

/// A way to find the neighbours of measured items.
pub(super) trait Finder: Sync {
    fn lookup<'s>(&'s self, sample: &[usize], runtime: &'s Runtime)
    -> Result<Box<dyn Lookup + 's>>;

    /// For every item, the position in `sample` of the nearest; for a member, its own.
    fn nearest(&self, sample: &[usize], runtime: &Runtime) -> Result<Vec<usize>>;
}

struct Exactly<'a>(&'a dyn Measured);

impl Finder for Exactly<'_> {
    fn lookup<'s>(
        &'s self,
        sample: &[usize],
        runtime: &'s Runtime,
    ) -> Result<Box<dyn Lookup + 's>> {
        self.0.lookup(sample, runtime)
    }

    fn nearest(&self, sample: &[usize], runtime: &Runtime) -> Result<Vec<usize>> {
        Ok(self.0.around(sample.to_vec(), runtime)?.labels)
    }
}

/// [`spectral`] on the neighbours that `finder` gives. Medoids go by `distances`, which are measured.
pub(super) fn on_items(
    distances: &Distances<'_>,
    finder: &dyn Finder,
    options: Spectral,
    runtime: &Runtime,
) -> Result<Outcome> {
    let items = distances.measured_past(0).ok_or(Error::NoPaths)?;
    distances.check_k(options.k.unwrap_or(1))?;
    let (len, sample_size) = (items.len(), options.sample_size);
    // A smaller sample could only ever give k = 1.
    let too_few = sample_size.filter(|&size| options.k.is_none() && size < len);
    check::at_least("sample_size", too_few, 3)?;
    let size = KMedoids {
        sample_size,
        ..KMedoids::new(options.k.unwrap_or(1))
    }
    .sample_size()?;
    let sample = uniform(len, size.min(len), &mut Pcg64::seed_from_u64(0));
    runtime.plan((sample.len() + len) as u64);
    runtime.install(|| {
        let lookup = finder.lookup(&sample, runtime)?;
        let (mut labels, ranking) = divide(&*lookup, options, distances.is_one_bundle, runtime)?;
        drop(lookup);
        let mut search = MedoidSearch::BOUNDED;
        if size < len {
            let nearest = finder.nearest(&sample, runtime)?.into_iter();
            let mut all: Vec<_> = nearest.map(|position| labels[position]).collect();
            sample
                .iter()
                .zip(labels)
                .for_each(|(&item, label)| all[item] = label);
            Clustering::renumber(&mut all);
            (labels, search.sample) = (all, Some(&sample[..]));
        }
        let clustering = items.with_medoids(labels, search, runtime)?;
        Ok(outcome(clustering, ranking, sample.clone()))
    })
}

fn divide(
    lookup: &dyn Lookup,
    options: Spectral,
    is_one_bundle: bool,
    runtime: &Runtime,
) -> Result<(Vec<usize>, Option<Ranking>)> {
    if lookup.len() == 1 || options.k == Some(1) {
        runtime.advance(lookup.len() as u64)?;
        return Ok((
            vec![0; lookup.len()],
            options.k.is_none().then(Ranking::of_one),
        ));
    }
    let structure = Structure::new(lookup, options.k.unwrap_or(1), runtime)?;
    let ranking = structure.rank(None, is_one_bundle);
    let labels = structure.labels(options.k.unwrap_or(ranking.best()), options.seed)?;
    Ok((labels, options.k.is_none().then_some(ranking)))
}

fn outcome(clustering: Clustering, ranking: Option<Ranking>, items: Vec<usize>) -> Outcome {
    let reaches = vec![f64::INFINITY; items.len()];
    Outcome {
        choice: ranking.map(|ranking| ranking.with(clustering.clone())),
        exemplars: Some(Exemplars { items, reaches }),
        ..Outcome::new(super::Method::Spectral, clustering)
    }
}
