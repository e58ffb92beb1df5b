//! A k-d tree for any dimension, whose leaves are searched on SIMD lanes in double precision.

use fearless_simd::{f64x8, prelude::*};
use rayon::prelude::*;

use super::points::{Bounds, Points, squared_gap, with_dimension};
use super::split::{Entry, split};
use crate::extremes::{greater, lesser};
use crate::runtime::with_simd;
use crate::{Result, Runtime};

pub(super) const LANES: usize = 8;
pub(super) const VECTORS: usize = 4;
pub(super) const LEAF: usize = LANES * VECTORS;
/// More than the height of any tree.
pub(super) const STACK: usize = 40;

/// A complete binary tree. Node 1 is the root, node `i` has children `2i` and `2i + 1`, and leaf `j`
/// is node `leaves + j`.
pub(super) struct Tree {
    pub dimension: usize,
    pub leaves: usize,
    /// The rows in each leaf. A leaf that is not full repeats its first row.
    pub rows: Vec<[u32; LEAF]>,
    /// For each leaf, one array an axis.
    coordinates: Vec<[f64; LEAF]>,
    /// For each node, its low corner and then its high one.
    boxes: Vec<f64>,
}

impl Tree {
    /// Indexes one point or more.
    pub fn new(points: Points<'_>, runtime: &Runtime) -> Result<Self> {
        let dimension = points.dimension;
        let leaves = points.len().div_ceil(LEAF).next_power_of_two();
        let mut tree = Self {
            dimension,
            leaves,
            rows: Vec::with_capacity(leaves),
            coordinates: Vec::with_capacity(leaves * dimension),
            boxes: vec![0.0; 4 * leaves * dimension],
        };
        let mut entries = Entry::all(points.len());
        for (node, leaf) in (leaves..).zip(split(points, &mut entries, leaves)) {
            runtime.check()?;
            let rows = std::array::from_fn(|slot| leaf.get(slot).unwrap_or(&leaf[0]).row() as u32);
            tree.rows.push(rows);
            let axes = (0..dimension).map(|axis| rows.map(|row| points.row(row as usize)[axis]));
            tree.coordinates.extend(axes);
            let values = points.gather(leaf.iter().map(|entry| entry.row()));
            let Bounds { low, high } = Bounds::of(points.with(&values));
            let corners = &mut tree.boxes[2 * node * dimension..][..2 * dimension];
            corners.copy_from_slice(&[low, high].concat());
        }
        let width = 2 * dimension;
        for node in (1..leaves).rev() {
            for place in 0..width {
                let [a, b] = [0, 1].map(|side| tree.boxes[(2 * node + side) * width + place]);
                let outer = if place < dimension { lesser } else { greater };
                tree.boxes[node * width + place] = outer(a, b);
            }
        }
        Ok(tree)
    }

    /// The squared distance from `point` to a node's box, or with many axes a bound on it.
    #[inline(always)]
    pub fn gap(&self, node: usize, point: &[f64]) -> f64 {
        let corners = &self.boxes[2 * node * point.len()..][..2 * point.len()];
        let (low, high) = corners.split_at(point.len());
        if point.len() < 2 * LANES {
            return squared_gap(point, low, high);
        }
        // One sum would wait on itself. These round otherwise than those of `squares` do.
        let [low, high, point] = [low, high, point].map(|axes| axes.as_chunks::<LANES>().0);
        let mut sums = [0.0; LANES];
        for ((low, high), point) in low.iter().zip(high).zip(point) {
            for lane in 0..LANES {
                sums[lane] +=
                    (point[lane] - lesser(greater(point[lane], low[lane]), high[lane])).powi(2);
            }
        }
        sums.iter().sum::<f64>() * (1.0 - 1e-9)
    }

    /// The squared distances from `point` to the points of a leaf.
    #[inline(always)]
    pub fn squares<S: Simd>(&self, simd: S, leaf: usize, point: &[f64]) -> [f64x8<S>; VECTORS] {
        let mut sums = [f64x8::splat(simd, 0.0); VECTORS];
        let axes = &self.coordinates[leaf * point.len()..][..point.len()];
        for (axis, &coordinate) in axes.iter().zip(point) {
            for (sum, values) in sums.iter_mut().zip(axis.as_chunks::<LANES>().0) {
                let difference = f64x8::from_slice(simd, values) - coordinate;
                *sum += difference * difference;
            }
        }
        sums
    }

    /// The row of the point nearest to each query; of several, the lowest. A query that is left
    /// out gets `u32::MAX`, which is -1 as a label.
    pub fn nearest(&self, queries: Points<'_>, runtime: &Runtime) -> Result<Vec<u32>> {
        const CHUNK: usize = 512;
        let mut rows = vec![0; queries.len()];
        let chunks = queries.values.par_chunks(CHUNK * self.dimension);
        (rows.par_chunks_mut(CHUNK).zip(chunks)).try_for_each(|(rows, queries)| {
            with_simd!(runtime.simd(), simd => with_dimension!(self.dimension, dimension => {
                for (row, query) in rows.iter_mut().zip(queries.chunks_exact(dimension)) {
                    runtime.check()?;
                    *row = if query[0].is_nan() { u32::MAX } else { self.nearest_to(simd, query) };
                }
                Ok(())
            })) as Result<()>
        })?;
        Ok(rows)
    }

    #[inline(always)]
    fn nearest_to<S: Simd>(&self, simd: S, query: &[f64]) -> u32 {
        let mut best = (f64::INFINITY, 0);
        let mut stack = [(1, 0.0); STACK];
        let mut height = 1;
        while height > 0 {
            height -= 1;
            let (mut node, mut gap) = stack[height];
            while gap <= best.0 && node < self.leaves {
                let gaps = [self.gap(2 * node, query), self.gap(2 * node + 1, query)];
                let nearer = usize::from(gaps[1] < gaps[0]);
                stack[height] = (2 * node + 1 - nearer, gaps[1 - nearer]);
                height += 1;
                (node, gap) = (2 * node + nearer, gaps[nearer]);
            }
            if gap <= best.0 {
                let leaf = node - self.leaves;
                let squares = self.squares(simd, leaf, query);
                let [a, b, c, d] = squares;
                let least = a.min(b).min(c.min(d)).reduce_min();
                let mut slots = 0;
                for (vector, squares) in squares.into_iter().enumerate() {
                    slots |= squares.simd_eq(least).to_bitmask() << (vector * LANES);
                }
                while slots != 0 {
                    let found = (least, self.rows[leaf][slots.trailing_zeros() as usize]);
                    best = if found < best { found } else { best };
                    slots &= slots - 1;
                }
            }
        }
        best.1
    }
}
