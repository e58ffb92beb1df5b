//! The result of clustering, and assigning new items to it.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::matrix::{Matrix, Values, each_precision, widen};
use crate::search::Index;
use crate::{Collection, Error, Measure, Pairs, Result, Runtime, Wanted};

/// A partition of some items, with a typical member for each cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Clustering {
    /// Each item's cluster, from 0, or [`Clustering::NOISE`].
    pub labels: Vec<usize>,
    /// For each cluster, the member with the least summed distance to the others.
    pub medoids: Vec<usize>,
    /// Each item's distance to the medoid of its cluster; NaN for noise.
    pub distances: Vec<f64>,
    /// If the medoids were searched for on a sample, its size. Every item is still with its
    /// nearest medoid, but a medoid need not be the very best member of its cluster.
    pub sample_size: Option<usize>,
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

    /// The members of each cluster, if this is a clustering of `count` items with its medoids in place.
    pub(crate) fn members_among(&self, count: usize) -> Result<Vec<Vec<usize>>> {
        Error::check_count("labels", self.labels.len(), count)?;
        Error::check_count("distances", self.distances.len(), count)?;
        let mut labels = self.labels.iter().filter(|&&label| label != Self::NOISE);
        labels.try_for_each(|&label| Error::check_index(label, self.medoids.len()))?;
        for (label, &medoid) in self.medoids.iter().enumerate() {
            if self.labels.get(medoid) != Some(&label) {
                return Err(Error::option("a medoid", "a member of its cluster", medoid));
            }
        }
        Ok(Self::members(&self.labels))
    }

    /// The items of each cluster that `labels` name, in order.
    pub(super) fn members(labels: &[usize]) -> Vec<Vec<usize>> {
        let mut clusters = Vec::new();
        for (item, &label) in labels.iter().enumerate() {
            if label != Self::NOISE {
                clusters.resize(clusters.len().max(label + 1), Vec::new());
                clusters[label].push(item);
            }
        }
        clusters
    }

    /// Numbers the clusters of `labels` from the largest down, with no gaps. Of two that are as
    /// large, the one with the earlier member is first.
    pub(super) fn renumber(labels: &mut [usize]) {
        let mut clusters = Self::members(labels);
        clusters.retain(|members| !members.is_empty());
        clusters.sort_by_key(|members| (Reverse(members.len()), members[0]));
        for (label, members) in clusters.into_iter().enumerate() {
            for item in members {
                labels[item] = label;
            }
        }
    }

    /// Finds the medoids of clusters numbered from 0 without gaps. A tie goes to the first item.
    pub(super) fn from_labels(
        matrix: &Matrix<'_>,
        labels: Vec<usize>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let medoid = |members: Vec<usize>| {
            // Each pair is read once, along its row, and counts for both of its items.
            let (mut sums, mut best) = (vec![0.0; members.len()], (f64::INFINITY, 0));
            for (position, &item) in members.iter().enumerate() {
                runtime.check()?;
                let (mut sum, later) = (sums[position], position + 1..);
                each_precision!(matrix.values, values => {
                    let row = &values[matrix.row_start(item)..];
                    for (&other, theirs) in members[later.clone()].iter().zip(&mut sums[later]) {
                        let distance = widen(row[other - item - 1]);
                        sum += distance;
                        *theirs += distance;
                    }
                });
                if sum < best.0 {
                    best = (sum, item);
                }
            }
            Ok(best.1)
        };
        let clusters = Self::members(&labels);
        let least = (clusters.len() * matrix.rows_a_task()).div_ceil(matrix.len);
        let clusters = clusters.into_par_iter().with_min_len(least);
        let medoids: Vec<_> = clusters.map(medoid).collect::<Result<_>>()?;
        let distance = |(item, &label): (usize, &usize)| {
            medoids
                .get(label)
                .map_or(f64::NAN, |&medoid| matrix.get(item, medoid))
        };
        Ok(Self {
            distances: labels.iter().enumerate().map(distance).collect(),
            labels,
            medoids,
            sample_size: None,
        })
    }
}

/// For each item, the index of the nearest of `medoids`; the first, in a tie.
///
/// # Errors
/// If there are no medoids, and as [`search`](crate::search()).
pub fn assign<C: Collection>(
    items: &C,
    medoids: &C,
    measure: &dyn Measure<C>,
    runtime: &Runtime,
) -> Result<Vec<usize>> {
    Ok(nearest(items, medoids, measure, runtime)?.0)
}

/// Each item's nearest medoid and its distance, with a unit of progress for each item and medoid.
pub(crate) fn nearest<C: Collection>(
    items: &C,
    medoids: &C,
    measure: &dyn Measure<C>,
    runtime: &Runtime,
) -> Result<(Vec<usize>, Vec<f64>)> {
    /// A search takes far more memory for a query than its answer does.
    const BATCH: usize = 1 << 14;
    if medoids.is_empty() {
        return Err(Error::NoPaths);
    }
    Pairs::between(items, medoids, measure)?;
    runtime.plan((items.len() * medoids.len()) as u64);
    let (mut labels, mut distances) = (Vec::new(), Vec::new());
    let index = Index::for_queries(items, medoids, measure, runtime)?;
    let medoid_index = index.over(medoids, measure);
    for first in (0..items.len()).step_by(BATCH) {
        let batch = first..items.len().min(first + BATCH);
        let found = medoid_index.query(items, batch.clone(), Wanted::Nearest(1), runtime)?;
        labels.extend(found.indices);
        distances.extend(found.distances);
        runtime.advance((batch.len() * (medoids.len() - 1)) as u64)?;
    }
    Ok((labels, distances))
}
