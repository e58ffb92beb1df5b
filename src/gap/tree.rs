//! A tree of boxes over outlines, which rules out most pairs without measuring their gap.
//!
//! The window lets a point pair only with the few near its own rank, so each stretch of one outline
//! must reach the box around those points of the other: its envelope. The cost of reaching a box is
//! convex, so a stretch pays at least as much as if all its points lay at their mean. A node has the
//! boxes around all the means and envelopes below it, and its children lie side by side in lanes.

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::{POINTS, WINDOW};
use crate::extremes::{greater, lesser};
use crate::runtime::{Allocation, with_simd};
use crate::{Result, SimdLevel, Trajectories};

/// The children of a node.
pub(super) const FANOUT: usize = 8;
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
/// In a node's unit, every side of a child that is not there. Its square is finite.
const ABSENT: f32 = 1e18;
/// In that unit, a cost that has overflowed was more than this.
const FARTHEST: f32 = 1e15;
/// More than single precision can add to a bound: a share of it, and a share of the unit.
const RELATIVE_ERROR: f64 = 1e-5;
const ABSOLUTE_ERROR: f64 = 1e-6;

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

/// The boxes of a node's children, one child a lane. They are in single precision, and measured
/// from a point inside the node, so neither the offset nor the scale of the data costs any digits.
#[repr(C, align(32))]
struct Children {
    boxes: Boxes<[f32; FANOUT]>,
    /// That point, as the sides of a box.
    origin: [[f64; 4]; AXES],
    /// No side is further than this from the origin.
    unit: f64,
}

impl Children {
    /// The node of one to `FANOUT` sketches, and the sketch around them.
    fn new(sketches: &[Sketch], least_unit: f64) -> (Self, Sketch) {
        let origin = sketches[0].0[0].map(|[mean, ..]| [mean, -mean, mean, -mean]);
        let (mut around, mut unit) = (sketches[0].0, least_unit);
        for sketch in sketches {
            for (outer, sides) in around.iter_mut().zip(&sketch.0) {
                let sides = sides.as_flattened().iter().zip(origin.as_flattened());
                for (outer, (&side, origin)) in outer.as_flattened_mut().iter_mut().zip(sides) {
                    *outer = lesser(side, *outer);
                    unit = greater((side - origin).abs(), unit);
                }
            }
        }
        let mut node = Self {
            boxes: [[[[ABSENT; FANOUT]; 4]; AXES]; STRETCHES.len()],
            origin,
            unit,
        };
        for (lane, sketch) in sketches.iter().enumerate() {
            for (stretch, sides) in sketch.0.iter().enumerate() {
                let sides = node.local(sides, unit.recip());
                let all = node.boxes[stretch].as_flattened_mut();
                for (lanes, &side) in all.iter_mut().zip(sides.as_flattened()) {
                    lanes[lane] = side;
                }
            }
        }
        (node, Sketch(around))
    }

    /// The sides of one stretch in this node's terms. `scale` is one over its unit.
    #[inline(always)]
    fn local(&self, sides: &[[f64; 4]; AXES], scale: f64) -> [[f32; 4]; AXES] {
        let mut local = [[0.0; 4]; AXES];
        let sides = sides.as_flattened().iter().zip(self.origin.as_flattened());
        for (local, (side, origin)) in local.as_flattened_mut().iter_mut().zip(sides) {
            *local = ((side - origin) * scale) as f32;
        }
        local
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
        let (zero, scale) = (f32x8::splat(simd, 0.0), self.unit.recip());
        let limit = (radius * scale + 2.0 * ABSOLUTE_ERROR) * (1.0 + 2.0 * RELATIVE_ERROR);
        let mut costs = [zero; 3];
        for (stretch, ranks) in STRETCHES.iter().enumerate() {
            let share = ranks.len() as f32 / POINTS as f32;
            let ours = self.local(&query.0[stretch], scale);
            for (cost, [a, b, c, d]) in costs[..COSTS].iter_mut().zip(SIDES) {
                let mut square = zero;
                for (ours, theirs) in ours.iter().zip(&self.boxes[stretch]) {
                    let above = f32x8::from_slice(simd, &theirs[a]) + ours[b];
                    let below = f32x8::from_slice(simd, &theirs[c]) + ours[d];
                    let apart = above.max(below).max(zero);
                    square = apart.mul_add(apart, square);
                }
                *cost = square.sqrt().mul_add(share, *cost);
            }
            if stretch == 1 && !costs[0].max(costs[1]).simd_le(limit as f32).any_true() {
                break;
            }
        }
        let (mut bounds, mut guesses) = ([0.0; FANOUT], [0.0; FANOUT]);
        (costs[0].max(costs[1]).min(FARTHEST)).store_slice(&mut bounds);
        costs[2].store_slice(&mut guesses);
        let mut near = Nearness {
            bounds: [0.0; FANOUT],
            guesses: [0.0; FANOUT],
        };
        for lane in 0..FANOUT {
            let bound = f64::from(bounds[lane]) * (1.0 - RELATIVE_ERROR) - ABSOLUTE_ERROR;
            near.bounds[lane] = greater(bound, 0.0) * self.unit;
            near.guesses[lane] = f64::from(guesses[lane]) * self.unit;
        }
        near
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
        let rounding = 1e-13 * outlines.largest_magnitude();
        let node = |sketches: &[Sketch]| Children::new(sketches, rounding.max(1e-150));
        let mut leaves = (Vec::new(), Vec::new());
        allocation.reserve(&mut leaves.0, order.len().div_ceil(FANOUT) as u128)?;
        allocation.reserve(&mut leaves.1, order.len().div_ceil(FANOUT) as u128)?;
        leaves.par_extend(order.par_chunks(FANOUT).map(|items| {
            node(&Vec::from_iter(
                items.iter().map(|&item| Sketch::of(outlines, item)),
            ))
        }));
        if order.is_empty() {
            // A root whose one child is never visited.
            leaves.0.push(node(&[Sketch(Boxes::default())]).0);
        }
        let (mut levels, mut below) = (vec![leaves.0], leaves.1);
        while below.len() > 1 {
            let (level, around) = below.par_chunks(FANOUT).map(node).unzip();
            levels.push(level);
            below = around;
        }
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
