//! A tree of boxes over outlines, which rules out most pairs without measuring their gap.
//!
//! The window lets a point pair only with the few near its own rank, so each stretch of one outline
//! must reach the box around those points of the other: its envelope. The cost of reaching a box is
//! convex, so a stretch pays at least as much as if all its points lay at their mean. A node has the
//! boxes around all the means and envelopes below it, and its children lie side by side in lanes.

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::Simd;
use rayon::prelude::*;

use super::{POINTS, WINDOW};
use crate::extremes::lesser;
use crate::runtime::{Allocation, Lanes, MAX_WIDTH, with_simd};
use crate::{Result, SimdLevel, Trajectories};

/// The children of a node.
pub(super) const FANOUT: usize = MAX_WIDTH;
/// The ranks of the points in each stretch. The first two alone rule out most that can be.
const STRETCHES: [Range<usize>; 6] = [3..9, 23..29, 9..16, 16..23, 0..3, 29..POINTS];
/// Leaving out further axes only shortens distances.
const AXES: usize = 3;

/// The sides of the boxes of one stretch, along one axis. A high side is negated, so that a node
/// takes the least of all four.
const MEAN_LOW: usize = 0;
const MEAN_HIGH: usize = 1;
const ENVELOPE_LOW: usize = 2;
const ENVELOPE_HIGH: usize = 3;
/// Every side of a child that is not there. It is past every coordinate, yet its square is finite.
const ABSENT: f64 = 1e120;

type Boxes<T> = [[[T; 4]; AXES]; STRETCHES.len()];

/// The boxes of one outline, or around those of many.
pub(super) struct Sketch(Boxes<f64>);

impl Sketch {
    pub fn of(outlines: &Trajectories, index: usize) -> Self {
        let (path, dimension) = (outlines.path(index), outlines.dimension());
        let mut boxes = [[[0.0; 4]; AXES]; STRETCHES.len()];
        for axis in 0..AXES.min(dimension) {
            let along: [f64; POINTS] = from_fn(|rank| path[rank * dimension + axis]);
            for (sides, ranks) in boxes.iter_mut().zip(STRETCHES) {
                let mean = along[ranks.clone()].iter().sum::<f64>() / ranks.len() as f64;
                let partners = ranks.start.saturating_sub(WINDOW)..POINTS.min(ranks.end + WINDOW);
                let widen = |[low, high]: [f64; 2], &x: &f64| [lesser(x, low), lesser(-x, high)];
                let [low, high] = along[partners].iter().fold([mean, -mean], widen);
                sides[axis] = [mean, -mean, low, high];
            }
        }
        Self(boxes)
    }
}

/// The items, with those whose outlines are alike at four ranks side by side.
fn arranged(outlines: &Trajectories, items: Vec<usize>) -> Vec<usize> {
    const RANKS: [usize; 4] = [2, 11, 20, 29];
    crate::search::arranged(items, FANOUT, |item| {
        let (path, dimension) = (outlines.path(item), outlines.dimension());
        let point = |key: usize| &path[RANKS[key / AXES] * dimension..][..dimension];
        from_fn(|key| point(key).get(key % AXES).copied().unwrap_or(0.0))
    })
}

/// The boxes of a node's children, one child a lane.
#[derive(Clone)]
#[repr(align(64))]
struct Children(Boxes<[f64; FANOUT]>);

impl Children {
    fn new(sketches: impl Iterator<Item = Sketch>) -> Self {
        let mut boxes = [[[[ABSENT; FANOUT]; 4]; AXES]; STRETCHES.len()];
        for (lane, sketch) in sketches.enumerate() {
            let all = boxes.as_flattened_mut().as_flattened_mut();
            for (sides, &side) in all.iter_mut().zip(sketch.0.as_flattened().as_flattened()) {
                sides[lane] = side;
            }
        }
        Self(boxes)
    }

    fn around(&self) -> Sketch {
        let outermost = |sides: [f64; FANOUT]| sides.into_iter().fold(ABSENT, |a, b| lesser(b, a));
        Sketch(self.0.map(|axes| axes.map(|sides| sides.map(outermost))))
    }

    /// It works out the first `COSTS` of: what the query pays to reach each child, what the child
    /// pays, and what both would pay in lock step. It stops early if every child is past `radius`.
    #[inline(always)]
    fn nearness<S: Simd, const COSTS: usize>(
        &self,
        simd: S,
        query: &Sketch,
        radius: f64,
    ) -> Nearness {
        const SIDES: [[usize; 4]; 3] = [
            [ENVELOPE_LOW, MEAN_HIGH, ENVELOPE_HIGH, MEAN_LOW],
            [MEAN_LOW, ENVELOPE_HIGH, MEAN_HIGH, ENVELOPE_LOW],
            [MEAN_LOW, MEAN_HIGH, MEAN_HIGH, MEAN_LOW],
        ];
        let zero = Lanes::splat(simd, 0.0);
        let (mut bounds, mut guesses) = ([0.0; FANOUT], [0.0; FANOUT]);
        for lane in (0..FANOUT).step_by(Lanes::<S>::WIDTH) {
            let mut costs = [zero; 3];
            for (stretch, ranks) in STRETCHES.iter().enumerate() {
                let share = zero + ranks.len() as f64 / POINTS as f64;
                for (cost, [a, b, c, d]) in costs[..COSTS].iter_mut().zip(SIDES) {
                    let mut square = zero;
                    for (ours, theirs) in query.0[stretch].iter().zip(&self.0[stretch]) {
                        let above = Lanes::load(simd, &theirs[a][lane..]) + ours[b];
                        let below = Lanes::load(simd, &theirs[c][lane..]) + ours[d];
                        let apart = above.max(below).max(zero);
                        square = apart.mul_add(apart, square);
                    }
                    *cost = square.sqrt().mul_add(share, *cost);
                }
                if stretch == 1 && !costs[0].max(costs[1]).any_at_most(zero + radius) {
                    break;
                }
            }
            costs[0].max(costs[1]).store(&mut bounds[lane..]);
            costs[2].store(&mut guesses[lane..]);
        }
        Nearness { bounds, guesses }
    }
}

/// How near each child of a node is to a query.
pub(super) struct Nearness {
    /// No gap to an outline below the child is less, but for rounding.
    pub bounds: [f64; FANOUT],
    /// The same if no point could wait for another. It is no bound, but a better guide.
    pub guesses: [f64; FANOUT],
}

/// The parent of the items `FANOUT * index..` of the level below, or of those outlines at level 0.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Node {
    pub level: usize,
    pub index: usize,
}

pub(super) struct Tree {
    /// The outlines, with those that are alike together. Searching for them in this order finds
    /// most of what each search needs in the cache.
    pub order: Vec<usize>,
    levels: Vec<Vec<Children>>,
    /// More than the rounding of any mean.
    rounding: f64,
}

impl Tree {
    pub fn new(outlines: &Trajectories, items: Vec<usize>) -> Result<Self> {
        let order = arranged(outlines, items);
        let allocation = Allocation {
            what: format_args!("an index of {} paths", order.len()),
            advice: "take fewer paths at a time",
        };
        let mut leaves = Vec::new();
        allocation.reserve(&mut leaves, order.len().div_ceil(FANOUT) as u128)?;
        let leaf =
            |items: &[usize]| Children::new(items.iter().map(|&item| Sketch::of(outlines, item)));
        leaves.par_extend(order.par_chunks(FANOUT).map(leaf));
        if leaves.is_empty() {
            leaves.push(leaf(&[]));
        }
        let mut levels = vec![leaves];
        while let Some(below) = levels.last().filter(|level| level.len() > 1) {
            let parent = |nodes: &[Children]| Children::new(nodes.iter().map(Children::around));
            levels.push(below.par_chunks(FANOUT).map(parent).collect());
        }
        let rounding = 1e-13 * outlines.largest_magnitude();
        Ok(Self {
            order,
            levels,
            rounding,
        })
    }

    pub fn root(&self) -> Node {
        let level = self.levels.len() - 1;
        Node { level, index: 0 }
    }

    /// The positions of a node's children in the level below it, or in `order` at level 0.
    pub fn children(&self, node: Node) -> Range<usize> {
        let count = node
            .level
            .checked_sub(1)
            .map_or(self.order.len(), |below| self.levels[below].len());
        node.index * FANOUT..count.min((node.index + 1) * FANOUT)
    }

    /// No outline within `radius` has a greater bound than this.
    pub fn most_bound(&self, radius: f64) -> f64 {
        radius * (1.0 + 1e-9) + self.rounding
    }

    /// How near each child of `node` is to the query. Past `most_bound`, it may tell less than it could.
    pub fn nearness(
        &self,
        query: &Sketch,
        node: Node,
        most_bound: f64,
        simd: SimdLevel,
    ) -> Nearness {
        let children = &self.levels[node.level][node.index];
        with_simd!(simd, simd => children.nearness::<_, 3>(simd, query, most_bound))
    }

    /// Every `wanted` outline that may be within `radius` of the query.
    pub fn candidates(
        &self,
        query: &Sketch,
        radius: f64,
        wanted: &dyn Fn(usize) -> bool,
        simd: SimdLevel,
    ) -> Vec<usize> {
        let (mut found, mut nodes, most) = (Vec::new(), vec![self.root()], self.most_bound(radius));
        with_simd!(simd, simd => while let Some(node) = nodes.pop() {
            let children = &self.levels[node.level][node.index];
            let bounds = children.nearness::<_, 2>(simd, query, most).bounds;
            let near = self.children(node).zip(bounds).filter(|&(_, bound)| bound <= most);
            match node.level.checked_sub(1) {
                Some(level) => nodes.extend(near.map(|(index, _)| Node { level, index })),
                None => found.extend(near.map(|(position, _)| self.order[position])),
            }
        });
        found.retain(|&index| wanted(index));
        found
    }
}
