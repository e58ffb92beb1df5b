//! Finding the segments near a segment, by way of their ends.

use std::ops::ControlFlow;

use super::bounds::{Bounds, Probe};
use super::distance::{BLOCK, Block};
use super::vector::Line;
use super::{SegmentDistance, Segments, map_range};
use crate::runtime::Footprint;
use crate::{Error, Result, Runtime, SimdLevel};

/// Smaller subtrees are built on one thread.
const PARALLEL_SEGMENTS: usize = 4096;

/// A k-d tree on the ends of segments, with a block of them in each leaf.
///
/// Near segments have two ends near each other, so it finds every neighbour. With a perpendicular
/// or parallel weight of 0 that says nothing, and only their directions narrow a search.
#[derive(Debug)]
pub struct SegmentIndex<'a> {
    pub(super) segments: &'a Segments,
    pub(super) distance: SegmentDistance,
    /// The segment in each slot. Slots are the tree's order, in which neighbours stand close.
    pub(super) order: Vec<u32>,
    /// The weight in each slot.
    pub(super) weights: Vec<f64>,
    blocks: Vec<Block>,
    /// A node, then its left subtree, then its right one.
    nodes: Vec<Bounds>,
    simd: SimdLevel,
    /// For each segment, the distances and slots of its neighbours, nearest first. Only the small
    /// sample on which parameters are tried has these.
    remembered: Vec<Vec<(f64, usize)>>,
}

/// What a search does with each neighbour's slot and distance.
pub(super) trait Visitor {
    /// Whether nothing under a node is of interest.
    fn skips(&self, _node: usize) -> bool {
        false
    }

    fn visit(&mut self, slot: usize, distance: f64) -> ControlFlow<()>;
}

impl<F: FnMut(usize, f64) -> ControlFlow<()>> Visitor for F {
    #[inline]
    fn visit(&mut self, slot: usize, distance: f64) -> ControlFlow<()> {
        self(slot, distance)
    }
}

impl<'a> SegmentIndex<'a> {
    /// Indexes `segments`, in O(n log n) time and linear memory.
    ///
    /// # Errors
    /// If there are 2³² segments or more, or the runtime is cancelled.
    pub fn new(
        segments: &'a Segments,
        distance: SegmentDistance,
        runtime: &Runtime,
    ) -> Result<Self> {
        if segments.len() >= u32::MAX as usize {
            let name = "the number of segments";
            return Err(Error::option(name, "below 2^32", segments.len()));
        }
        Footprint::SEGMENTS.check_counts(|| (segments.len(), 0))?;
        let mut items: Vec<_> = segments.lines.iter().copied().zip(0..).collect();
        let leaves = items.len().div_ceil(BLOCK);
        let mut nodes = vec![Bounds::default(); (2 * leaves).saturating_sub(1)];
        if leaves > 0 {
            runtime.install(|| build(&mut items, &mut nodes, distance.is_directed(), runtime))?;
        }
        let mut lines = items.iter().map(|item| item.0);
        let weight = |item: &(Line, u32)| segments.weight(item.1 as usize);
        Ok(Self {
            segments,
            distance,
            order: items.iter().map(|item| item.1).collect(),
            weights: items.iter().map(weight).collect(),
            blocks: (0..leaves).map(|_| Block::new(&mut lines)).collect(),
            nodes,
            simd: runtime.simd(),
            remembered: Vec::new(),
        })
    }

    /// The segments within `eps` of one, itself included, and their distances, in order of index.
    /// Like a slice, it panics out of range.
    pub fn neighbors(&self, segment: usize, eps: f64) -> Vec<(usize, f64)> {
        let mut found = Vec::new();
        self.search(segment, eps, &mut |slot: usize, distance| {
            found.push((self.order[slot] as usize, distance));
            ControlFlow::Continue(())
        });
        found.sort_unstable_by_key(|neighbor| neighbor.0);
        found
    }

    /// Stores every neighbourhood. Later searches are quick, and see no farther than `eps`.
    pub(super) fn remember(&mut self, eps: f64, runtime: &Runtime) -> Result<()> {
        self.remembered = map_range(runtime, self.order.len(), &|segment| {
            let mut found = Vec::new();
            self.search(segment, eps, &mut |slot, distance: f64| {
                found.push((distance, slot));
                ControlFlow::Continue(())
            });
            found.sort_unstable_by_key(|neighbor| neighbor.0.to_bits());
            Ok(found)
        })?;
        Ok(())
    }

    /// Shows `visitor` the segments within `eps` of one, always in the same order.
    pub(super) fn search(&self, segment: usize, eps: f64, visitor: &mut impl Visitor) {
        if let Some(known) = self.remembered.get(segment) {
            let mut near = known.iter().take_while(|neighbor| neighbor.0 <= eps);
            let _ = near.try_for_each(|&(distance, slot)| visitor.visit(slot, distance));
            return;
        }
        let probe = Probe::new(self.segments.lines[segment], self.distance, eps);
        let mut pending = [Subtree::default(); u32::BITS as usize];
        pending[0] = self.root();
        let mut depth = 1;
        while depth > 0 {
            depth -= 1;
            let subtree = pending[depth];
            if visitor.skips(subtree.node) || self.nodes[subtree.node].excludes(&probe) {
                continue;
            }
            if let Some([left, right]) = subtree.children() {
                (pending[depth], pending[depth + 1]) = (right, left);
                depth += 2;
                continue;
            }
            let (block, first) = (&self.blocks[subtree.first], subtree.first * BLOCK);
            let distances = self
                .distance
                .to_block(self.simd, probe.line, block, probe.reach);
            // A mask spares the branch predictor a coin toss for every segment.
            let mut near = 0_u32;
            for (lane, &distance) in distances.iter().enumerate() {
                near |= u32::from(distance <= eps) << lane;
            }
            near &= u32::MAX >> (first + BLOCK).saturating_sub(self.order.len());
            while near != 0 {
                let lane = near.trailing_zeros() as usize;
                if visitor.visit(first + lane, distances[lane]).is_break() {
                    return;
                }
                near &= near - 1;
            }
        }
    }

    /// For each node, the least and the greatest of its slots' values, if any has one.
    pub(super) fn ranges(&self, values: &[Option<u32>]) -> Vec<Option<[u32; 2]>> {
        let mut ranges = vec![None; self.nodes.len()];
        if !ranges.is_empty() {
            self.root().fill_ranges(values, &mut ranges);
        }
        ranges
    }

    fn root(&self) -> Subtree {
        Subtree {
            node: 0,
            first: 0,
            leaves: self.blocks.len(),
        }
    }
}

/// A node, and the blocks under it.
#[derive(Clone, Copy, Default)]
struct Subtree {
    node: usize,
    first: usize,
    leaves: usize,
}

impl Subtree {
    #[inline]
    fn children(self) -> Option<[Self; 2]> {
        let half = self.leaves / 2;
        let left = Self {
            node: self.node + 1,
            first: self.first,
            leaves: half,
        };
        let right = Self {
            node: self.node + 2 * half,
            first: self.first + half,
            leaves: self.leaves - half,
        };
        (half > 0).then_some([left, right])
    }

    fn fill_ranges(self, values: &[Option<u32>], ranges: &mut [Option<[u32; 2]>]) {
        let merge = |a: [u32; 2], b: [u32; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        ranges[self.node] = if let Some(children) = self.children() {
            for child in children {
                child.fill_ranges(values, ranges);
            }
            (children.iter().filter_map(|child| ranges[child.node])).reduce(merge)
        } else {
            let values = values[self.first * BLOCK..].iter().take(BLOCK).flatten();
            values.map(|&value| [value; 2]).reduce(merge)
        };
    }
}

fn build(
    items: &mut [(Line, u32)],
    nodes: &mut [Bounds],
    directed: bool,
    runtime: &Runtime,
) -> Result<()> {
    runtime.check()?;
    let (bounds, below) = nodes.split_at_mut(1);
    bounds[0] = Bounds::new(&items.iter().map(|item| item.0), directed);
    let half = items.len().div_ceil(BLOCK) / 2;
    if half == 0 {
        return Ok(());
    }
    let key = bounds[0].widest_coordinate();
    items.select_nth_unstable_by(half * BLOCK, |a, b| key(&a.0).total_cmp(&key(&b.0)));

    let parallel = items.len() >= PARALLEL_SEGMENTS;
    let (left, right) = items.split_at_mut(half * BLOCK);
    let (left_nodes, right_nodes) = below.split_at_mut(2 * half - 1);
    let mut build_left = || build(left, left_nodes, directed, runtime);
    let mut build_right = || build(right, right_nodes, directed, runtime);
    if parallel {
        let (left, right) = rayon::join(build_left, build_right);
        left.and(right)
    } else {
        build_left().and_then(|()| build_right())
    }
}
