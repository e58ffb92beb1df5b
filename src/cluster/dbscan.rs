//! DBSCAN (Ester, Kriegel, Sander and Xu, 1996): clusters as regions where items lie densely.

use std::sync::Mutex;

use rayon::prelude::*;

use super::distances::MATRIX_ADVICE;
use super::medoid::{MedoidSearch, find_medoids};
use super::{Clustering, Distances};
use crate::pairwise::pair_count;
use crate::runtime::DisjointSets;
use crate::search::{Index, Searchable, fold_columns, for_each_within};
use crate::{Collection, Error, Measure, Result, Runtime, Wanted, check};

/// Queries go in batches whose neighbours, at worst, are about this many.
const BATCH_ENTRIES: usize = 1 << 20;
/// Going pair by pair keeps up to `min_samples` neighbours an item, so it needs that to be small.
const MOST_WAITING: usize = 256;
const NO_ANCHOR: (f64, usize) = (f64::INFINITY, Clustering::NOISE);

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
/// is [noise](Clustering::NOISE). For measured items, memory is linear: it holds no matrix and
/// no graph.
///
/// Where samples cannot tell over [`FULL_MATRIX_ITEMS`](super::FULL_MATRIX_ITEMS) members of a cluster from its medoid, as
/// around a ring, that is the best of as many of them. From a matrix, every medoid is exact.
///
/// # Errors
/// If an option is out of range, or the matrix is not one of distances.
pub fn dbscan(
    distances: &Distances<'_>,
    options: Dbscan,
    runtime: &Runtime,
) -> Result<DenseClusters> {
    match distances.measured_past(0) {
        Some(items) => items.dbscan(options, runtime),
        None => on_matrix(distances, options, runtime),
    }
}

pub(super) fn on_items<C: Collection>(
    items: &C,
    measure: &dyn Measure<C>,
    options: Dbscan,
    runtime: &Runtime,
) -> Result<DenseClusters> {
    let len = items.len();
    let cores = DisjointSets::new(len);
    let mut regions = Regions::new(&cores, len, options)?;
    let index = Index::for_itself(items, measure, runtime)?;
    let searchable = index.over(items, measure);
    runtime.plan(2 * len as u64);
    let mut rows = 0..0;
    while rows.end < len {
        // The first batches are small, so that little is lost if searching does not pay.
        let batch = (BATCH_ENTRIES / len).max(64).min(rows.end + 8);
        rows = rows.end..len.min(rows.end + batch);
        let found = searchable.join(rows.clone(), Wanted::Within(options.radius), runtime)?;
        let pairs_left = found.evaluated as f64 * (len - rows.end) as f64 / rows.len() as f64;
        // A search also bounds many pairs for each that it measures, and sorts what it finds.
        if 4.0 * measure.batch_gain() * pairs_left > pair_count(len) as f64
            && options.min_samples <= MOST_WAITING
        {
            runtime.plan(2 * len as u64);
            // What has been settled stays true, and spares some pairs.
            let waiting;
            (regions, waiting) = link_all_pairs(&searchable, regions, options.radius, runtime)?;
            regions.anchor_all(&waiting, (items, measure), runtime)?;
            break;
        }
        for item in rows.clone() {
            let (others, distances) = found.row(item - rows.start);
            regions.count(item, others.len());
            // A pair is settled at its later item, so no neighbourhood need be kept.
            for (&other, &distance) in others.iter().zip(distances) {
                if other < item {
                    regions.link(item, other, distance);
                }
            }
        }
    }
    let (labels, is_core) = regions.finish();
    Ok(DenseClusters {
        clustering: find_medoids(items, measure, labels, MedoidSearch::BOUNDED, runtime)?,
        is_core,
    })
}

/// Measures each pair once, unless its items are already known to be connected. It only asks which
/// pairs are neighbours, so the items that are not core are left waiting, with their neighbours.
fn link_all_pairs<'a, C: Collection>(
    items: &Searchable<'_, C>,
    regions: Regions<'a>,
    radius: f64,
    runtime: &Runtime,
) -> Result<(Regions<'a>, Vec<Vec<usize>>)> {
    let (cores, waiting) = (regions.cores, vec![Vec::new(); regions.is_core.len()]);
    let shared = Mutex::new((regions, waiting));
    let thin = |rows: &[usize], columns: &mut Vec<usize>| {
        let root = cores.root(rows[0]);
        if rows.iter().all(|&row| cores.root(row) == root) {
            columns.retain(|&column| cores.root(column) != root);
        }
    };
    let take = |rows: &[usize], columns: &[usize], distances: &[f64]| {
        let mut pairs = Vec::new();
        for (&row, distances) in rows.iter().zip(distances.chunks_exact(columns.len())) {
            let root = cores.root(row);
            for_each_within(distances, radius, |at| {
                if cores.root(columns[at]) != root {
                    pairs.push((row, columns[at]));
                }
            });
            if !pairs.is_empty() {
                let (regions, waiting) = &mut *shared.lock().expect("no holder panics");
                pairs.drain(..).for_each(|pair| regions.meet(pair, waiting));
            }
        }
        Ok(())
    };
    items.for_each_tile((radius, true), runtime, thin, take)?;
    Ok(shared.into_inner().expect("no holder panics"))
}

fn on_matrix(
    distances: &Distances<'_>,
    options: Dbscan,
    runtime: &Runtime,
) -> Result<DenseClusters> {
    let len = distances.len();
    let cores = DisjointSets::new(len);
    let mut regions = Regions::new(&cores, len, options)?;
    distances.with_matrix(2 * len as u64, MATRIX_ADVICE, runtime, |matrix| {
        // Two passes along the rows of the upper triangle are quicker than one down its columns.
        let (mut row, mut earlier) = (vec![0.0; len], vec![0; len]);
        for item in 0..len {
            matrix.read_later(item, &mut row);
            let mut neighbours = earlier[item];
            for (count, &distance) in earlier.iter_mut().zip(&row).skip(item + 1) {
                *count += usize::from(distance <= options.radius);
                neighbours += usize::from(distance <= options.radius);
            }
            regions.count(item, neighbours);
            runtime.advance(1)?;
        }
        for item in 0..len {
            matrix.read_later(item, &mut row);
            let later = &row[item + 1..];
            for_each_within(later, options.radius, |offset| {
                regions.link(item, item + 1 + offset, later[offset]);
            });
            runtime.advance(1)?;
        }
        let (labels, is_core) = regions.finish();
        Ok(DenseClusters {
            clustering: Clustering::from_labels(matrix, labels, runtime)?,
            is_core,
        })
    })
}

/// The clusters so far. Pairs of neighbours can come in any order.
struct Regions<'a> {
    min_samples: usize,
    is_core: Vec<bool>,
    /// The core items that are connected.
    cores: &'a DisjointSets,
    /// For the others, the distance to the nearest core neighbour, and that neighbour.
    anchors: Vec<(f64, usize)>,
}

impl<'a> Regions<'a> {
    fn new(cores: &'a DisjointSets, len: usize, options: Dbscan) -> Result<Self> {
        Wanted::Within(options.radius).check(len)?;
        check::at_least("min_samples", options.min_samples, 1)?;
        if len == 0 {
            return Err(Error::NoPaths);
        }
        Ok(Self {
            min_samples: options.min_samples,
            is_core: vec![options.min_samples == 1; len],
            cores,
            anchors: vec![NO_ANCHOR; len],
        })
    }

    /// Notes how many `others` are neighbours of `item`.
    fn count(&mut self, item: usize, others: usize) {
        self.is_core[item] = others + 1 >= self.min_samples;
    }

    /// Takes in two neighbours that may not have been counted. Until an item proves to be a core
    /// item, its neighbours so far are in `waiting`.
    fn meet(&mut self, (a, b): (usize, usize), waiting: &mut [Vec<usize>]) {
        for (item, other) in [(a, b), (b, a)] {
            if self.is_core[item] {
                continue;
            }
            waiting[item].push(other);
            self.count(item, waiting[item].len());
            if self.is_core[item] {
                for other in std::mem::take(&mut waiting[item]) {
                    self.join_if_core(item, other);
                }
            }
        }
        self.join_if_core(a, b);
    }

    fn join_if_core(&self, a: usize, b: usize) {
        if self.is_core[a] && self.is_core[b] {
            self.cores.join(a, b);
        }
    }

    /// Finds the nearest core neighbour of each item that is still waiting.
    fn anchor_all<C: Collection>(
        &mut self,
        waiting: &[Vec<usize>],
        (items, measure): (&C, &dyn Measure<C>),
        runtime: &Runtime,
    ) -> Result<()> {
        let nearest = |(item, others): (usize, &Vec<usize>)| {
            let mut cores = others.clone();
            cores.retain(|&other| self.is_core[other]);
            let (tile, keep) = ((&[item][..], &cores[..]), |kept: &mut f64, _, d| *kept = d);
            let distances = fold_columns(items, (measure, false), tile, runtime, keep)?;
            let anchors = distances.into_iter().zip(cores);
            Ok(anchors.fold(NO_ANCHOR, |best, to| if to < best { to } else { best }))
        };
        self.anchors = runtime.install(|| waiting.par_iter().enumerate().map(nearest).collect())?;
        Ok(())
    }

    /// Takes in two neighbours, both of which have been counted.
    fn link(&mut self, item: usize, other: usize, distance: f64) {
        match (self.is_core[item], self.is_core[other]) {
            (true, true) => self.cores.join(item, other),
            (true, false) => self.anchor(other, (distance, item)),
            (false, true) => self.anchor(item, (distance, other)),
            (false, false) => {}
        }
    }

    fn anchor(&mut self, item: usize, to: (f64, usize)) {
        if to < self.anchors[item] {
            self.anchors[item] = to;
        }
    }

    fn finish(self) -> (Vec<usize>, Vec<bool>) {
        let mut labels = vec![Clustering::NOISE; self.is_core.len()];
        let mut clusters = 0..;
        for item in 0..labels.len() {
            let root = self.cores.root(item);
            if root < item {
                labels[item] = labels[root];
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
