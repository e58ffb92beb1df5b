//! DBSCAN (Ester, Kriegel, Sander and Xu, 1996): clusters as regions where items lie densely.

use super::distances::MATRIX_ADVICE;
use super::medoid::find_medoids;
use super::{Clustering, Distances};
use crate::search::Index;
use crate::{Collection, Error, Measure, Result, Runtime, Wanted};

/// Queries go in batches whose neighbours, at worst, are about this many.
const BATCH_ENTRIES: usize = 1 << 20;

/// The options of [`dbscan`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dbscan {
    /// Items this far apart, or nearer, are neighbours.
    pub radius: f64,
    /// An item with this many neighbours, itself included, is a core item.
    pub min_samples: usize,
}

/// The result of [`dbscan`].
#[derive(Clone, Debug, PartialEq)]
pub struct DenseClusters {
    /// The clusters, numbered in the order of their first core items.
    pub clustering: Clustering,
    /// Whether each item is a core item.
    pub is_core: Vec<bool>,
}

/// Joins core items that are neighbours. Any other item goes with its nearest core neighbour, or
/// is [noise](Clustering::NOISE). Memory is linear: it holds no matrix and no graph.
///
/// The medoid of a cluster of over 1,024 items is the best of a shortlist drawn up on samples.
///
/// # Errors
/// If an option is out of range, or the measure cannot compare the items.
pub fn dbscan<C: Collection>(
    items: &C,
    measure: &dyn Measure<C>,
    options: Dbscan,
    runtime: &Runtime,
) -> Result<DenseClusters> {
    let len = items.len();
    let mut regions = Regions::new(len, options)?;
    let index = Index::for_itself(items, measure, runtime)?;
    runtime.plan(2 * len as u64);
    let batch = (BATCH_ENTRIES / len).max(64);
    for first in (0..len).step_by(batch) {
        let rows = first..len.min(first + batch);
        let within = Wanted::Within(options.radius);
        let found = index
            .over(items, measure)
            .join(rows.clone(), within, runtime)?;
        for item in rows {
            let (others, distances) = found.row(item - first);
            regions.visit(item, others.iter().copied().zip(distances.iter().copied()));
        }
    }
    let (labels, is_core) = regions.finish();
    Ok(DenseClusters {
        clustering: find_medoids(items, measure, labels, runtime)?,
        is_core,
    })
}

/// [`dbscan`] on a matrix. Every medoid is exact.
///
/// # Errors
/// If an option is out of range, or the matrix is not one of distances.
pub fn dbscan_matrix(
    distances: &Distances<'_>,
    options: Dbscan,
    runtime: &Runtime,
) -> Result<DenseClusters> {
    let len = distances.len();
    let mut regions = Regions::new(len, options)?;
    distances.with_matrix(len as u64, MATRIX_ADVICE, runtime, |matrix| {
        let items: Vec<_> = (0..len).collect();
        let mut row = vec![0.0; len];
        for item in 0..len {
            matrix.read_row(item, &items, &mut row);
            let others = row.iter().copied().enumerate();
            regions.visit(
                item,
                others.filter(|&(other, d)| d <= options.radius && other != item),
            );
            runtime.advance(1)?;
        }
        let (labels, is_core) = regions.finish();
        Ok(DenseClusters {
            clustering: Clustering::from_labels(matrix, labels, runtime)?,
            is_core,
        })
    })
}

/// Takes the items in order. A pair is settled at its later item, when both are known to be core
/// or not, so no neighbourhood need be kept.
struct Regions {
    min_samples: usize,
    is_core: Vec<bool>,
    /// A forest over the core items, in which a parent precedes its children.
    parents: Vec<usize>,
    /// For the others, the distance to the nearest core neighbour, and that neighbour.
    anchors: Vec<(f64, usize)>,
}

impl Regions {
    fn new(len: usize, options: Dbscan) -> Result<Self> {
        Wanted::Within(options.radius).check(len)?;
        if options.min_samples == 0 {
            return Err(Error::option("min_samples", "at least 1", 0));
        }
        if len == 0 {
            return Err(Error::NoPaths);
        }
        Ok(Self {
            min_samples: options.min_samples,
            is_core: vec![false; len],
            parents: (0..len).collect(),
            anchors: vec![(f64::INFINITY, Clustering::NOISE); len],
        })
    }

    fn visit(&mut self, item: usize, others: impl Iterator<Item = (usize, f64)> + Clone) {
        self.is_core[item] = others.clone().count() + 1 >= self.min_samples;
        for (other, distance) in others.filter(|&(other, _)| other < item) {
            match (self.is_core[item], self.is_core[other]) {
                (true, true) => {
                    let (a, b) = (self.root(item), self.root(other));
                    self.parents[a.max(b)] = a.min(b);
                }
                (true, false) => self.anchor(other, (distance, item)),
                (false, true) => self.anchor(item, (distance, other)),
                (false, false) => {}
            }
        }
    }

    fn anchor(&mut self, item: usize, to: (f64, usize)) {
        if to < self.anchors[item] {
            self.anchors[item] = to;
        }
    }

    fn root(&mut self, mut item: usize) -> usize {
        while self.parents[item] != item {
            self.parents[item] = self.parents[self.parents[item]];
            item = self.parents[item];
        }
        item
    }

    fn finish(self) -> (Vec<usize>, Vec<bool>) {
        let mut labels = vec![Clustering::NOISE; self.is_core.len()];
        let mut clusters = 0..;
        for (item, &parent) in self.parents.iter().enumerate() {
            if parent < item {
                labels[item] = labels[parent];
            } else if self.is_core[item] {
                labels[item] = clusters.next().unwrap_or_default();
            }
        }
        for (item, &(_, anchor)) in self.anchors.iter().enumerate() {
            if anchor != Clustering::NOISE {
                labels[item] = labels[anchor];
            }
        }
        (labels, self.is_core)
    }
}
