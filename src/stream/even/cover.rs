//! Points that are being covered by centres. Each knows the nearest centre that has reached it.
//!
//! The points lie along a curve in leaves of sixteen, under a tree with eight boxes a node, so that
//! a new centre finds the points around it in a few SIMD steps. A point's position is its *place*.

use fearless_simd::{f64x8, prelude::*, u64x8};

use super::curve::curve_order;
use crate::extremes::{greater, lesser};
use crate::runtime::with_simd;
use crate::stream::facility::Solution;
use crate::stream::points::{Points, with_dimension};
use crate::{Result, Runtime, SimdLevel};

const LANES: usize = 8;
const LEAF: usize = 2 * LANES;
/// A scattered order stays within runs of this many places, which fit in the cache.
const RUN: usize = 1 << 15;
/// In place of a square: a centre, or a slot past the last point. No centre can take it.
pub(super) const TAKEN: f64 = -1.0;

/// The order in which points get the chance to become centres.
#[derive(Clone, Copy)]
pub(in crate::stream) enum Order {
    /// Along the curve. Each centre opens right beside others, which packs them most regularly.
    Curve,
    /// Scattered by a seed, which takes about a quarter fewer centres for the same spacing.
    Scattered(u64),
}

pub(in crate::stream) struct Cover {
    pub(super) dimension: usize,
    simd: SimdLevel,
    /// The row at each place.
    pub(super) rows: Vec<u32>,
    /// For each leaf, one array an axis.
    coordinates: Vec<[f64; LEAF]>,
    /// From the tier above the leaves up to the root: for each node and axis, the low and the high
    /// sides of its children.
    tiers: Vec<Vec<[[f64; LANES]; 2]>>,
    /// At each place, the squared distance to the centre, and that centre's label.
    pub(super) squares: Vec<f64>,
    pub(super) labels: Vec<u64>,
    /// The coordinates of the centre with each label.
    pub(super) sites: Vec<f64>,
    /// So many of the first labels are of centres that are not among these points.
    pub(super) earlier: usize,
    /// The places of the other centres.
    pub(super) open: Vec<u32>,
    /// Nodes that a search has yet to visit.
    waiting: [Vec<u32>; 2],
}

impl Cover {
    /// Indexes one point or more, with no centres yet.
    pub fn new(points: Points<'_>, simd: SimdLevel) -> Self {
        let (dimension, rows) = (points.dimension, curve_order(points, LEAF));
        let leaves = rows.len().div_ceil(LEAF);
        let mut coordinates = vec![[0.0; LEAF]; leaves * dimension];
        with_dimension!(dimension, dimension => {
            for (axes, rows) in coordinates.chunks_exact_mut(dimension).zip(rows.chunks(LEAF)) {
                for slot in 0..LEAF {
                    let row = *rows.get(slot).unwrap_or(&rows[0]) as usize;
                    for (axis, &value) in axes.iter_mut().zip(&points.values[row * dimension..]) {
                        axis[slot] = value;
                    }
                }
            }
        });
        let mut tiers = vec![tier_over(
            coordinates.iter().map(|axis| [axis, axis]),
            dimension,
        )];
        while let Some(below) = tiers.last().filter(|tier| tier.len() > dimension) {
            tiers.push(tier_over(below.iter().map(<[_; 2]>::each_ref), dimension));
        }
        Self {
            dimension,
            simd,
            rows,
            coordinates,
            tiers,
            squares: vec![TAKEN; leaves * LEAF],
            labels: vec![0; leaves * LEAF],
            sites: Vec::new(),
            earlier: 0,
            open: Vec::new(),
            waiting: Default::default(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    /// Callers pass `dimension` again so that it can be a constant.
    #[inline(always)]
    pub(super) fn point(&self, place: usize, dimension: usize) -> impl Iterator<Item = f64> {
        let axes = &self.coordinates[place / LEAF * dimension..][..dimension];
        axes.iter().map(move |axis| axis[place % LEAF])
    }

    #[inline(always)]
    pub(super) fn coordinate(&self, place: usize, axis: usize) -> f64 {
        self.coordinates[place / LEAF * self.dimension + axis][place % LEAF]
    }

    #[inline(always)]
    pub(super) fn square_to(&self, place: usize, point: &[f64]) -> f64 {
        let pairs = self.point(place, point.len()).zip(point);
        pairs.map(|(a, b)| (a - b) * (a - b)).sum()
    }

    pub(super) fn label_count(&self) -> usize {
        self.earlier + self.open.len()
    }

    /// Adds centres that lie outside, before any other is opened.
    pub fn start_from(&mut self, earlier: &[f64]) {
        (self.sites, self.earlier) = (earlier.to_vec(), earlier.len() / self.dimension);
    }

    /// Starts anew, and opens centres until no place is farther from one than `spacing` times its
    /// `scale`. So no new centre is that near to another.
    pub fn spread(
        &mut self,
        spacing: f64,
        scale: impl Fn(usize) -> f64,
        order: Order,
        runtime: &Runtime,
    ) -> Result<()> {
        let len = self.len();
        self.squares[..len].fill(f64::INFINITY);
        self.sites.truncate(self.earlier * self.dimension);
        self.open.clear();
        for label in 0..self.earlier {
            runtime.check()?;
            self.claim(label, spacing);
        }
        for start in (0..len).step_by(RUN) {
            let mask = RUN.min(len - start).next_power_of_two() - 1;
            for step in 0..=mask {
                let place = start + order.shuffle(step, mask);
                if place < len && self.squares[place] > squared(spacing * scale(place)) {
                    runtime.check()?;
                    self.open_at(place, spacing * scale(place));
                }
            }
        }
        Ok(())
    }

    /// Makes a place a centre, which takes the points within `reach` that it is nearest to.
    pub(super) fn open_at(&mut self, place: usize, reach: f64) {
        let label = self.label_count();
        self.open.push(place as u32);
        (self.squares[place], self.labels[place]) = (TAKEN, label as u64);
        for axis in 0..self.dimension {
            self.sites.push(self.coordinate(place, axis));
        }
        self.claim(label, reach);
    }

    /// Gives `label` to every place within `reach` of that centre that is nearer to it than to its
    /// own, and to some beyond.
    pub(super) fn claim(&mut self, label: usize, reach: f64) {
        // With no reach there is nothing to gain, and many repeats would each visit all the others.
        if reach == 0.0 {
            return;
        }
        let [nodes, children] = &mut self.waiting;
        with_simd!(self.simd, simd => with_dimension!(self.dimension, dimension => {
            let (point, zero) = (&self.sites[label * dimension..][..dimension], f64x8::splat(simd, 0.0));
            let label = u64x8::splat(simd, label as u64);
            let limit = f64x8::splat(simd, squared(reach));
            nodes.clear();
            nodes.push(0);
            for tier in self.tiers.iter().rev() {
                children.clear();
                for &node in &*nodes {
                    let mut sum = zero;
                    for ([low, high], &x) in tier[node as usize * dimension..].iter().zip(point) {
                        let below = f64x8::from_slice(simd, low) - x;
                        let gap = below.max(f64x8::splat(simd, x) - f64x8::from_slice(simd, high)).max(zero);
                        sum += gap * gap;
                    }
                    let mut lanes = sum.simd_le(limit).to_bitmask();
                    while lanes != 0 {
                        children.push(node * LANES as u32 + lanes.trailing_zeros());
                        lanes &= lanes - 1;
                    }
                }
                std::mem::swap(nodes, children);
            }
            for &leaf in &*nodes {
                let axes = &self.coordinates[leaf as usize * dimension..][..dimension];
                let squares = &mut self.squares[leaf as usize * LEAF..][..LEAF];
                let labels = &mut self.labels[leaf as usize * LEAF..][..LEAF];
                for lanes in [0..LANES, LANES..LEAF] {
                    let mut sum = zero;
                    for (axis, &x) in axes.iter().zip(point) {
                        let difference = f64x8::from_slice(simd, &axis[lanes.clone()]) - x;
                        sum += difference * difference;
                    }
                    let (squares, labels) = (&mut squares[lanes.clone()], &mut labels[lanes]);
                    let before = f64x8::from_slice(simd, squares);
                    let nearer = sum.simd_lt(before);
                    nearer.select(label, u64x8::from_slice(simd, labels)).store_slice(labels);
                    before.min(sum).store_slice(squares);
                }
            }
        }));
    }

    pub(super) fn open_rows(&self) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.open
            .iter()
            .map(|&place| self.rows[place as usize] as usize)
    }

    /// The centres' rows, and the label of each row. There must be no earlier centres.
    pub fn solution(&self) -> Solution {
        let mut labels = vec![0; self.len()];
        for (&row, &label) in self.rows.iter().zip(&self.labels) {
            labels[row as usize] = label as u32;
        }
        let open = self.open_rows().collect();
        Solution { open, labels }
    }
}

impl Order {
    /// A permutation of the numbers up to `mask`, which is one less than a power of two.
    #[inline(always)]
    fn shuffle(self, step: usize, mask: usize) -> usize {
        let Self::Scattered(seed) = self else {
            return step;
        };
        // Multiplying by an odd number and folding high bits into low ones can both be undone.
        let mixed = (step ^ seed as usize).wrapping_mul(0x9E37_79B9) & mask;
        (mixed ^ mixed >> 7).wrapping_mul(0x85EB_CA6B) & mask
    }
}

/// Finite, so that it never reaches an empty box and never covers a point that has no centre.
#[inline(always)]
fn squared(length: f64) -> f64 {
    lesser(length * length, f64::MAX)
}

/// The nodes above children that are given, axis by axis, as their parts' low and high sides.
fn tier_over<'a, const PARTS: usize>(
    sides: impl ExactSizeIterator<Item = [&'a [f64; PARTS]; 2]>,
    dimension: usize,
) -> Vec<[[f64; LANES]; 2]> {
    let empty = [[f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]];
    let mut tier = vec![empty; (sides.len() / dimension).div_ceil(LANES) * dimension];
    let (mut child, mut axis) = (0, 0);
    for [low, high] in sides {
        let node = &mut tier[child / LANES * dimension + axis];
        node[0][child % LANES] = low.iter().copied().fold(f64::INFINITY, lesser);
        node[1][child % LANES] = high.iter().copied().fold(f64::NEG_INFINITY, greater);
        (child, axis) = if axis + 1 == dimension {
            (child + 1, 0)
        } else {
            (child, axis + 1)
        };
    }
    tier
}
