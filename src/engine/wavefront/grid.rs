//! A table as a grid of blocks. Those on one anti-diagonal run on different threads.

use rayon::prelude::*;

use super::{Band, Block, Edges, Table};
use crate::Runtime;

/// Wide enough to repay starting a strip, and small enough to keep a 10,000-point pair parallel.
const BLOCK_SIZE: (usize, usize) = (256, 1024);
/// An anti-diagonal of fewer cells ends sooner than another thread could join in.
const PARALLEL_CELLS: usize = 1 << 18;
/// The same for a whole table, which must also wake the pool.
const POOL_CELLS: usize = 1 << 22;

#[derive(Clone, Copy)]
pub(super) struct Grid<'a> {
    pub table: &'a dyn Table,
    pub band: Band,
    pub runtime: &'a Runtime,
    /// Whether this table is all of the runtime's work, so that its rows are the progress.
    pub reports: bool,
}

struct Task<'a> {
    block: Block,
    corner: &'a mut f64,
    edges: Edges<'a>,
}

impl Grid<'_> {
    /// As [`Table::fill`].
    pub fn sweep(self, whole: &Block, corner: f64, edges: &mut Edges<'_>) {
        if whole.rows.len() * whole.columns.len() <= BLOCK_SIZE.0 * BLOCK_SIZE.1 * 4 {
            return self.table.fill(whole, corner, edges);
        }
        self.sweep_blocks(whole, BLOCK_SIZE, corner, edges, &mut |_, _, _| {});
    }

    /// The same in blocks of `size`. `before` sees what each block that meets the band starts from.
    pub fn sweep_blocks(
        self,
        whole: &Block,
        size: (usize, usize),
        corner: f64,
        edges: &mut Edges<'_>,
        before: &mut (dyn FnMut(&Block, f64, &Edges<'_>) + Send),
    ) {
        let band_width = (self.band.high - self.band.low + 1) as usize;
        let pooled = whole.rows.len() * whole.columns.len().min(band_width) >= POOL_CELLS;
        let mut sweep =
            |parallel| self.anti_diagonals(whole, size, corner, edges, before, parallel);
        // Installing fails only before it starts the work.
        if !pooled
            || self
                .runtime
                .install(|| {
                    sweep(true);
                    Ok(())
                })
                .is_err()
        {
            sweep(false);
        }
    }

    fn anti_diagonals(
        self,
        whole: &Block,
        (height, width): (usize, usize),
        corner: f64,
        edges: &mut Edges<'_>,
        before: &mut dyn FnMut(&Block, f64, &Edges<'_>),
        parallel: bool,
    ) {
        let (down, across) = (
            edges.left.len().div_ceil(height),
            edges.top.len().div_ceil(width),
        );
        let block = |i: usize, j: usize| {
            let (row, column) = (
                whole.rows.start + i * height,
                whole.columns.start + j * width,
            );
            Block {
                rows: row..whole.rows.end.min(row + height),
                columns: column..whole.columns.end.min(column + width),
            }
        };
        // Each diagonal of blocks hands its corner on. That of block (i, j) is at i - j + across - 1.
        let from_top = (1..across).rev().map(|j| edges.top[j * width - 1]);
        let from_left = (1..down).map(|i| edges.left[i * height - 1]);
        let mut corners: Vec<_> = from_top.chain([corner]).chain(from_left).collect();
        if self.reports {
            self.runtime.plan((down + across - 1) as u64);
        }

        let mut first = 0;
        for sum in 0..down + across - 1 {
            let offset = |j: usize, i: usize| j as isize - i as isize;
            let is_above = |b: Block| offset(b.columns.start, b.rows.end - 1) > self.band.high;
            let is_below = |b: Block| offset(b.columns.end - 1, b.rows.start) < self.band.low;
            let end = down.min(sum + 1);
            first = first.max((sum + 1).saturating_sub(across));
            while first < end && is_above(block(first, sum - first)) {
                first += 1;
            }
            let rows = (first..end).take_while(|&i| !is_below(block(i, sum - i)));

            let mut tasks = Vec::new();
            if first < end {
                let tops = edges.top.chunks_mut(width).take(sum - first + 1).rev();
                let lefts = edges.left[first * height..].chunks_mut(height);
                let corners = corners[2 * first + across - 1 - sum..]
                    .iter_mut()
                    .step_by(2);
                for (i, (corner, (top, left))) in rows.zip(corners.zip(tops.zip(lefts))) {
                    let (block, edges) = (block(i, sum - i), Edges { top, left });
                    before(&block, *corner, &edges);
                    tasks.push(Task {
                        block,
                        corner,
                        edges,
                    });
                }
            }
            let run = |mut task: Task<'_>| {
                self.table.fill(&task.block, *task.corner, &mut task.edges);
                *task.corner = task.edges.left[task.edges.left.len() - 1];
            };
            if parallel && tasks.len() * height * width >= PARALLEL_CELLS {
                tasks.into_par_iter().with_max_len(1).for_each(run);
            } else {
                tasks.into_iter().for_each(run);
            }
            if self.runtime.advance(self.reports.into()).is_err() {
                return;
            }
        }
    }
}
