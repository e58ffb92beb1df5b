//! The vantage-point tree itself: a complete binary tree over positions in one array.
//!
//! Node 1 is the root, and node `v` has the children `2v` and `2v + 1`: the half of its items
//! that is nearer to its vantage point, and the rest. Halving by rank keeps it balanced whatever
//! the ties. Every item, vantage points too, lies in a leaf and keeps its distance to the vantage
//! point of each node above it.

use std::ops::Range;

use rayon::prelude::*;

use super::columns::fold_columns;
use super::effort::is_cheap;
use super::found::Key;
use crate::bound::VANISHING;
use crate::pairwise::sort_by_len;
use crate::runtime::Footprint;
use crate::{Collection, Measure, Result, Runtime};

/// Bounding an item is so much cheaper than measuring a vantage point that leaves are large.
const LEAF_LEN: usize = 512;
/// Small collections get smaller leaves, so as to have this many levels: down to one register, or
/// under a cheap measure to as many items as a step down the tree costs.
const USUAL_DEPTH: u32 = 8;
/// Covers the rounding of the distances on which the triangle inequality is used.
const SLACK: f64 = 1e-7;

#[derive(Debug)]
pub(crate) struct Tree {
    pub depth: usize,
    /// The item at each position.
    pub order: Vec<usize>,
    /// The item of each inner node, from node 0, which is not used.
    pub vantages: Vec<usize>,
    /// For each position, its `depth` distances to the vantage points above it, from the root.
    pub ancestors: Vec<f64>,
    /// For each node and each level above it, the least and greatest of those distances.
    spans: Vec<[f64; 2]>,
}

impl Tree {
    /// The depth for `len` items. No leaf is empty.
    pub fn depth_for<C: Collection>(len: usize, measure: &dyn Measure<C>) -> usize {
        let least_leaf = if is_cheap(measure) { 64 } else { 8 };
        let small = (len / least_leaf).max(1).ilog2().min(USUAL_DEPTH);
        small.max(len.div_ceil(LEAF_LEN).next_power_of_two().ilog2()) as usize
    }

    /// With a `depth` of 0 it is a plain list, which suits any measure.
    pub fn build<C: Collection>(
        items: &C,
        members: Range<usize>,
        measure: &dyn Measure<C>,
        depth: usize,
        runtime: &Runtime,
    ) -> Result<Self> {
        let (first, len) = (members.start, members.len());
        Footprint::SEARCH.check_counts(|| {
            let points: usize = members.clone().map(|item| items.item_len(item)).sum();
            (points * items.point_cost(), len)
        })?;
        let mut order: Vec<usize> = members.collect();
        let mut vantages = vec![0; 1 << depth];
        if depth == 0 {
            return Ok(Self::from_parts(0, order, vantages, Vec::new()));
        }
        runtime.plan((len * depth) as u64);
        // The splits keep this order, in which neighbours fill a register evenly.
        sort_by_len(&mut order, items);
        let mut by_item = vec![0.0; len * depth];
        let row = |item: usize| (item - first) * depth;
        for level in 0..depth {
            let nodes = 1 << level..2 << level;
            for node in nodes.clone() {
                let members = &order[positions(node, len)];
                vantages[node] = vantage(items, members, |item| &by_item[row(item)..][..level]);
            }
            let split = |node: usize| {
                let members = &order[positions(node, len)];
                let tile = (&vantages[node..=node], members);
                let keep = |kept: &mut f64, _, distance| *kept = distance;
                let distances = fold_columns(items, (measure, false), tile, runtime, keep)?;
                runtime.advance(members.len() as u64)?;
                let keys = distances.into_iter().zip(members);
                let keys = keys
                    .map(|(distance, &item)| Key::new(distance, item))
                    .collect();
                Ok(nearer_first(keys, positions(2 * node, len).len()))
            };
            let splits: Vec<Vec<Key>> =
                runtime.install(|| nodes.into_par_iter().map(split).collect())?;
            for (slot, key) in order.iter_mut().zip(splits.into_iter().flatten()) {
                *slot = key.index;
                by_item[row(key.index) + level] = key.distance();
            }
        }
        let rows = order.iter().map(|&item| &by_item[row(item)..][..depth]);
        let ancestors = rows.collect::<Vec<_>>().concat();
        Ok(Self::from_parts(depth, order, vantages, ancestors))
    }

    pub fn from_parts(
        depth: usize,
        order: Vec<usize>,
        vantages: Vec<usize>,
        ancestors: Vec<f64>,
    ) -> Self {
        let mut spans = vec![[f64::INFINITY, 0.0]; depth * (2 << depth)];
        let widen = |span: &mut [f64; 2], [low, high]: [f64; 2]| {
            *span = [span[0].min(low), span[1].max(high)];
        };
        for node in (1..2 << depth).rev().filter(|_| depth > 0) {
            let (own, later) = spans[node * depth..].split_at_mut(depth);
            if node >> depth == 1 {
                let Range { start, end } = positions(node, order.len());
                for row in ancestors[start * depth..end * depth].chunks_exact(depth) {
                    own.iter_mut()
                        .zip(row)
                        .for_each(|(span, &d)| widen(span, [d, d]));
                }
            } else {
                for child in later[(node - 1) * depth..].chunks_exact(depth).take(2) {
                    own.iter_mut()
                        .zip(child)
                        .for_each(|(span, &part)| widen(span, part));
                }
            }
        }
        Self {
            depth,
            order,
            vantages,
            ancestors,
            spans,
        }
    }

    pub fn positions(&self, node: usize) -> Range<usize> {
        positions(node, self.order.len())
    }

    /// How near anything under `node` can be to a query whose distances to the vantage points
    /// are in `to_vantage`, by node.
    pub fn node_bound(&self, node: usize, to_vantage: &[f64]) -> f64 {
        let spans = self.spans[node * self.depth..].iter();
        let bound = |(&[low, high], above): (&[f64; 2], usize)| {
            let distance = to_vantage[above];
            triangle(distance, distance.max(low).min(high))
        };
        spans.zip(path_to(node)).map(bound).fold(0.0, f64::max)
    }

    /// The same for the item at `position`, from the query's distances along the path to its leaf.
    #[inline]
    pub fn item_bound(&self, position: usize, along_path: &[f64]) -> f64 {
        let row = self.ancestors[position * self.depth..].iter();
        let bounds = row.zip(along_path).map(|(&a, &b)| triangle(a, b));
        bounds.fold(0.0, |most, bound| if bound > most { bound } else { most })
    }
}

/// The nodes above `node`, from the root down.
pub(super) fn path_to(node: usize) -> impl Iterator<Item = usize> {
    (1..=node.ilog2()).rev().map(move |up| node >> up)
}

/// How near two items can be that lie at `a` and `b` from a third.
#[inline]
fn triangle(a: f64, b: f64) -> f64 {
    (a - b).abs() - (SLACK * (a + b) + VANISHING)
}

fn positions(node: usize, len: usize) -> Range<usize> {
    let level = node.ilog2();
    let start = |node: usize| (((node - (1 << level)) as u128 * len as u128) >> level) as usize;
    start(node)..start(node + 1)
}

/// A member that is far from the earlier vantage points, and so tells items apart in a new way.
/// The best of a sample is seldom a stray, from which everything would look alike. `members` are in
/// order of length, and one that is far longer than most is too dear to measure against the rest.
fn vantage<'a>(
    items: &impl Collection,
    members: &[usize],
    to_earlier: impl Fn(usize) -> &'a [f64],
) -> usize {
    const SAMPLE: usize = 16;
    const MOST_TIMES_LONGER: usize = 8;
    let longest = MOST_TIMES_LONGER * (1 + items.item_len(members[(members.len() - 1) / 2]));
    let members = &members[..members.partition_point(|&item| items.item_len(item) <= longest)];
    let sample = (0..SAMPLE).map(|i| members[members.len() * (2 * i + 1) / (2 * SAMPLE)]);
    let nearest = |item| to_earlier(item).iter().copied().fold(f64::MAX, f64::min);
    let keys = sample.map(|item| Key::new(nearest(item), item));
    keys.max().map_or(members[0], |key| key.index)
}

/// Moves the `count` least keys to the front, and otherwise keeps their order.
fn nearer_first(keys: Vec<Key>, count: usize) -> Vec<Key> {
    let median = *keys.clone().select_nth_unstable(count).1;
    let (mut near, far): (Vec<_>, Vec<_>) = keys.into_iter().partition(|&key| key < median);
    near.extend(far);
    near
}
