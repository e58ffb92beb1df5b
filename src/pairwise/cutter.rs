//! Cuts a matrix into tiles.

use std::ops::Range;

use super::order::BLOCK;
use crate::Collection;
use crate::runtime::MAX_SINGLE_WIDTH;

/// Enough to repay packing the columns, and few enough to stay in the second cache.
pub(crate) const MAX_TILE_ROWS: usize = 128;
const MAX_TILE_PAIRS: usize = MAX_TILE_ROWS * BLOCK;
/// Between a few microseconds of work and a fraction of a second.
const TILE_CELLS: Range<f64> = 1e5..1e9;
const TILES_A_THREAD: f64 = 16.0;
/// A multiple of every lane count.
const MIN_COLUMNS: usize = MAX_SINGLE_WIDTH;

/// A tile. `columns` are positions in the sorted order, and so are `rows` on the diagonal.
pub(super) struct Task {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub on_diagonal: bool,
}

/// Sizes tiles by their number of table cells, so that threads finish together.
pub(super) struct Cutter {
    /// Running totals of the points in the queries, and in the sorted targets.
    query_points: Vec<f64>,
    target_points: Vec<f64>,
    /// The most in a tile.
    cells: f64,
}

impl Cutter {
    pub fn new(
        queries: &impl Collection,
        rows: &[usize],
        targets: &impl Collection,
        sorted: &[usize],
    ) -> Self {
        let query_points = running_totals(rows.iter().map(|&i| queries.item_len(i)));
        let target_points = running_totals(sorted.iter().map(|&i| targets.item_len(i)));
        let cells = query_points[rows.len()] * target_points[sorted.len()];
        Self {
            query_points,
            target_points,
            cells,
        }
    }

    /// The number of items and of points on each side.
    pub fn groups(&self) -> [(usize, usize); 2] {
        let sides = [&self.query_points, &self.target_points];
        sides.map(|totals| (totals.len() - 1, totals[totals.len() - 1] as usize))
    }

    /// Cuts the one tile down, so that each thread gets several.
    pub fn share(&mut self, threads: usize) {
        let tiles = if threads == 1 {
            1.0
        } else {
            threads as f64 * TILES_A_THREAD
        };
        self.cells = (self.cells / tiles).clamp(TILE_CELLS.start, TILE_CELLS.end);
    }

    pub fn tasks(&self, symmetric: bool) -> impl Iterator<Item = Task> + Send {
        let (queries, targets) = (self.query_points.len() - 1, self.target_points.len() - 1);
        blocks(0..queries).flat_map(move |band| {
            let diagonal = symmetric.then(|| self.diagonal(band.clone()));
            let columns = if symmetric {
                band.end..targets
            } else {
                0..targets
            };
            let rest = blocks(columns).flat_map(move |block| self.rectangle(band.clone(), block));
            diagonal.into_iter().flatten().chain(rest)
        })
    }

    /// Each item of a block against the shorter ones, so that the longest never pad a register.
    fn diagonal(&self, block: Range<usize>) -> Vec<Task> {
        let mut tasks = Vec::new();
        let mut end = block.end;
        while end > block.start + 1 {
            let columns = block.start..end - 1;
            let budget = self.cells / points(&self.target_points, &columns);
            let rows = (block.start + 1..end - 1)
                .rev()
                .take(MAX_TILE_ROWS - 1)
                .take_while(|&start| points(&self.target_points, &(start..end)) <= budget / 2.0)
                .last()
                .unwrap_or(end - 1)..end;
            end = rows.start;
            tasks.push(Task {
                rows,
                columns,
                on_diagonal: true,
            });
        }
        tasks
    }

    fn rectangle(&self, band: Range<usize>, block: Range<usize>) -> Vec<Task> {
        let row_budget = self.cells / points(&self.target_points, &block);
        let most_rows = MAX_TILE_PAIRS / block.len();
        let mut tasks = Vec::new();
        for rows in split(&self.query_points, band, row_budget, 1, most_rows) {
            // This splits the columns only where one row alone is over the budget.
            let budget = self.cells / points(&self.query_points, &rows);
            let parts = split(
                &self.target_points,
                block.clone(),
                budget,
                MIN_COLUMNS,
                BLOCK,
            );
            tasks.extend(parts.map(|columns| Task {
                rows: rows.clone(),
                columns,
                on_diagonal: false,
            }));
        }
        tasks
    }
}

/// Counts each item as one point longer, so that empty ones are work too.
fn running_totals(lengths: impl Iterator<Item = usize>) -> Vec<f64> {
    let (mut totals, mut total) = (vec![0.0], 0);
    totals.extend(lengths.map(|length| {
        total += length as i64 + 1;
        total as f64
    }));
    totals
}

fn points(totals: &[f64], items: &Range<usize>) -> f64 {
    totals[items.end] - totals[items.start]
}

fn blocks(items: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let end = items.end;
    items
        .step_by(BLOCK)
        .map(move |start| start..end.min(start + BLOCK))
}

/// Runs of `items` of up to `budget` points and `most` items, in whole `step`s but for the last.
fn split(
    totals: &[f64],
    mut items: Range<usize>,
    budget: f64,
    step: usize,
    most: usize,
) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = items.start;
        let ends = totals
            .get(start + 1..=items.end)
            .filter(|ends| !ends.is_empty())?;
        let fitting = ends.partition_point(|&total| total - totals[start] <= budget);
        items.start = items
            .end
            .min(start + fitting.clamp(1, most).next_multiple_of(step));
        Some(start..items.start)
    })
}
