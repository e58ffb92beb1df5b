//! Fills the table of one pair with all lanes and threads, and traces its alignment.

mod block;
mod grid;
mod leaf;
mod trace;

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::Simd;

use self::grid::Grid;
use super::ground::Ground;
use super::{Recurrence, Workspace};
use crate::runtime::{Lanes, with_simd};
use crate::{Runtime, Step};

/// Rows that advance together at the widest level. Blocks are a whole number of them high.
pub(super) const STRIP_ROWS: usize = 32;
/// Repeated points on each side of a path, for the lanes that are off the table.
const PAD: usize = STRIP_ROWS;

/// The distance between two paths, given point after point. Their alignment goes to the
/// workspace if it asks for one.
pub(super) fn distance<G: Ground, R: Recurrence>(
    recurrence: R,
    [a, b]: [&[f64]; 2],
    dimension: usize,
    window: Option<usize>,
    workspace: &mut Workspace<'_>,
) -> f64 {
    let runtime = workspace.runtime;
    let (n, m) = (a.len() / dimension, b.len() / dimension);
    let series = dimension + usize::from(recurrence.gap().is_some());
    let [a_len, b_len] = [n, m].map(|len| series * (len + 2 * PAD));
    let buffer = workspace.buffer.take(a_len + b_len + n + m);
    let (a_axes, buffer) = buffer.split_at_mut(a_len);
    let (b_axes, edges) = buffer.split_at_mut(b_len);
    let (left, top) = edges.split_at_mut(n);
    spread(a.chunks_exact(dimension).rev(), a_axes);
    spread(b.chunks_exact(dimension), b_axes);
    with_simd!(runtime.simd(), simd => {
        for (axes, border, reversed) in [(&mut *a_axes, &mut *left, true), (&mut *b_axes, &mut *top, false)] {
            prepare::<_, G, R>(simd, recurrence, dimension, axes, border, reversed);
        }
    });

    let table = Pair::<G, R> {
        recurrence,
        a: Axes::new(a_axes, n),
        b: Axes::new(b_axes, m),
        dimension,
        band: Band::new(n, m, window),
        runtime,
        ground: PhantomData,
    };
    let whole = Block {
        rows: 0..n,
        columns: 0..m,
    };
    let grid = Grid {
        table: &table,
        band: table.band,
        runtime,
        reports: workspace.reports_cells,
    };
    let (corner, mut edges) = (0.0, Edges { top, left });
    match &mut workspace.steps {
        Some(steps) => *steps = trace::align(grid, &whole, &mut edges),
        None => grid.sweep(&whole, corner, &mut edges),
    }
    let last = edges
        .left
        .last()
        .or(edges.top.last())
        .copied()
        .unwrap_or(corner);
    with_simd!(runtime.simd(), simd => {
        let [last, n, m] = [last, n as f64, m as f64];
        let last = Lanes::splat(simd, last);
        recurrence.finish(last, last.constant(n), last.constant(m)).least()
    })
}

/// A pair's table, without its types, so that what schedules the blocks is compiled once.
trait Table: Sync {
    /// Turns the cells above and to the left of `block` into those of its last row and column.
    /// The last row is right only if the block is a whole number of strips high.
    fn fill(&self, block: &Block, corner: f64, edges: &mut Edges<'_>);

    /// Walks back from the last cell of a block of at most one strip each way until it leaves
    /// the block, and gives the cell that it reaches.
    fn walk(
        &self,
        block: &Block,
        corner: f64,
        edges: &Edges<'_>,
        steps: &mut Vec<Step>,
    ) -> (usize, usize);
}

/// The cells that pair these points of `a` with these of `b`.
#[derive(Clone)]
struct Block {
    rows: Range<usize>,
    columns: Range<usize>,
}

/// A row and a column of cells along a block. Those outside the band may hold anything.
struct Edges<'a> {
    top: &'a mut [f64],
    left: &'a mut [f64],
}

/// The least and greatest `j - i` that the window admits.
#[derive(Clone, Copy)]
struct Band {
    low: isize,
    high: isize,
}

impl Band {
    fn new(n: usize, m: usize, window: Option<usize>) -> Self {
        let window = window.unwrap_or(usize::MAX).min(n + m) as isize;
        let surplus = m as isize - n as isize;
        Self {
            low: surplus.min(0) - window,
            high: surplus.max(0) + window,
        }
    }

    #[inline(always)]
    fn admits(self, i: usize, j: usize) -> bool {
        (self.low..=self.high).contains(&(j as isize - i as isize))
    }
}

struct Pair<'a, G, R> {
    recurrence: R,
    /// Last point first, so that lanes along an anti-diagonal read both paths forwards.
    a: Axes<'a>,
    b: Axes<'a>,
    dimension: usize,
    band: Band,
    runtime: &'a Runtime,
    ground: PhantomData<fn(G)>,
}

impl<G: Ground, R: Recurrence> Table for Pair<'_, G, R> {
    fn fill(&self, block: &Block, corner: f64, edges: &mut Edges<'_>) {
        let fill = match self.dimension {
            _ if G::ON_SPHERE => Self::fill_in::<3>,
            2 => Self::fill_in::<2>,
            _ => Self::fill_in::<{ super::ANY }>,
        };
        fill(self, block, corner, edges);
    }

    fn walk(
        &self,
        block: &Block,
        corner: f64,
        edges: &Edges<'_>,
        steps: &mut Vec<Step>,
    ) -> (usize, usize) {
        with_simd!(self.runtime.simd(), simd => self.walk_leaf(simd, block, corner, edges, steps))
    }
}

/// A path, padded, one axis after another, and then each point's cost of being skipped.
#[derive(Clone, Copy)]
struct Axes<'a> {
    values: &'a [f64],
    stride: usize,
}

impl<'a> Axes<'a> {
    fn new(values: &'a [f64], len: usize) -> Self {
        let stride = len + 2 * PAD;
        Self { values, stride }
    }

    /// `len` values of one axis, from the padded position `first`.
    #[inline(always)]
    fn run(self, axis: usize, first: usize, len: usize) -> &'a [f64] {
        &self.values[axis * self.stride + first..][..len]
    }

    /// The padded position of point `index` in a path that is stored backwards.
    #[inline(always)]
    fn mirrored(self, index: usize) -> usize {
        self.stride - PAD - 1 - index
    }
}

/// Lays out `points` as [`Axes`] reads them, with 0 for the costs of skipping.
fn spread<'a>(points: impl ExactSizeIterator<Item = &'a [f64]>, axes: &mut [f64]) {
    let len = points.len();
    axes.fill(0.0);
    for (index, point) in points.enumerate() {
        for (axis, &value) in point.iter().enumerate() {
            axes[axis * (len + 2 * PAD) + PAD + index] = value;
        }
    }
    for values in axes.chunks_exact_mut(len + 2 * PAD) {
        let (first, last) = (values[PAD], values[PAD + len - 1]);
        values[..PAD].fill(first);
        values[PAD + len..].fill(last);
    }
}

/// Works out the costs of skipping, and the path's side of the table.
#[inline(always)]
fn prepare<S: Simd, G: Ground, R: Recurrence>(
    simd: S,
    recurrence: R,
    dimension: usize,
    axes: &mut [f64],
    border: &mut [f64],
    reversed: bool,
) {
    let (len, stride) = (border.len(), border.len() + 2 * PAD);
    if let Some(gap) = recurrence.gap() {
        for first in (PAD..PAD + len).step_by(Lanes::<S>::WIDTH) {
            let [skips] = G::of(
                dimension,
                #[inline(always)]
                |axis| [Lanes::load(simd, &axes[axis * stride + first..]) - gap[axis]],
            );
            skips.store(&mut axes[dimension * stride + first..]);
        }
    }
    let skips = &axes[axes.len() - stride + PAD..][..len];
    let mut cell = Lanes::splat(simd, 0.0);
    for (index, out) in border.iter_mut().enumerate() {
        let skip = skips[if reversed { len - 1 - index } else { index }];
        cell = recurrence.border(cell, cell.constant(skip));
        *out = cell.first();
    }
}
