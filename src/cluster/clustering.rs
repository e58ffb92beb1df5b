//! The result of clustering, and assigning new items to it.

use rayon::prelude::*;

use super::matrix::{Matrix, STRIPE};
use crate::runtime::with_simd;
use crate::{Collection, Error, Measure, Result, Runtime, cdist};

/// A partition of some items, with a typical member for each cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Clustering {
    /// Each item's cluster, from 0, or [`Clustering::NOISE`].
    pub labels: Vec<usize>,
    /// For each cluster, the member with the least summed distance to the others.
    pub medoids: Vec<usize>,
    /// Each item's distance to the medoid of its cluster; NaN for noise.
    pub distances: Vec<f64>,
}

impl Clustering {
    /// The label of an item that is in no cluster.
    pub const NOISE: usize = usize::MAX;

    /// The sum of the distances to the medoids.
    pub fn cost(&self) -> f64 {
        self.distances
            .iter()
            .filter(|distance| !distance.is_nan())
            .sum()
    }

    /// The number of clusters that `labels` name.
    pub(super) fn count(labels: &[usize]) -> usize {
        let clusters = labels.iter().filter(|&&label| label != Self::NOISE);
        clusters.max().map_or(0, |last| last + 1)
    }

    /// Finds the medoids of clusters numbered from 0 without gaps. A tie goes to the first item.
    pub(super) fn from_labels(
        matrix: &Matrix<'_>,
        labels: Vec<usize>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut sums = vec![[0.0; STRIPE]; labels.len().div_ceil(STRIPE)];
        sums.par_iter_mut().enumerate().try_for_each(|(stripe, out)| {
            let first = stripe * STRIPE;
            let own: [usize; STRIPE] = std::array::from_fn(|lane| labels[(first + lane).min(labels.len() - 1)]);
            let mut sums = [0.0; STRIPE];
            with_simd!(runtime.simd(), simd => matrix.for_each_in_stripe(simd, first, #[inline(always)] |item, distances| {
                let label = labels[item];
                for lane in 0..STRIPE {
                    sums[lane] += if own[lane] == label { distances[lane] } else { 0.0 };
                }
            }));
            *out = sums;
            runtime.check()
        })?;

        let sums = sums.as_flattened();
        let mut medoids = vec![usize::MAX; Self::count(&labels)];
        for (item, &label) in labels.iter().enumerate() {
            if let Some(medoid) = medoids.get_mut(label)
                && (*medoid == usize::MAX || sums[item] < sums[*medoid])
            {
                *medoid = item;
            }
        }
        let distance = |(item, &label): (usize, &usize)| {
            medoids
                .get(label)
                .map_or(f64::NAN, |&medoid| matrix.get(item, medoid))
        };
        Ok(Self {
            distances: labels.iter().enumerate().map(distance).collect(),
            labels,
            medoids,
        })
    }
}

/// For each item, the index of the nearest of `medoids`; the first, in a tie.
///
/// # Errors
/// If there are no medoids, and as [`cdist`].
pub fn assign<C: Collection>(
    items: &C,
    medoids: &C,
    measure: &dyn Measure<C>,
    runtime: &Runtime,
) -> Result<Vec<usize>> {
    if medoids.is_empty() {
        return Err(Error::NoPaths);
    }
    let distances: Vec<f64> = cdist(items, medoids, measure, runtime)?;
    let nearest =
        |row: &[f64]| (1..row.len()).fold(0, |best, j| if row[j] < row[best] { j } else { best });
    Ok(distances.chunks_exact(medoids.len()).map(nearest).collect())
}
