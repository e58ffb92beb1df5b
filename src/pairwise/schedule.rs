//! Cuts a matrix into tiles and deals them to the threads.
//!
//! Targets are sorted by length within blocks of neighbours: wide enough that a register's lanes
//! have about one length, and narrow enough that a tile's output stays together.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::layout::{Float, Layout, pair_count};
use crate::measure::worst_cells_between;
use crate::runtime::{AlignedBuffer, SharedSlice, WAKING_CELLS};
use crate::{Collection, Error, Measure, Result, Runtime, Tile, Workspace};

pub(crate) const BLOCK: usize = 512;
/// Enough to repay packing the columns, and few enough to stay in the second cache.
pub(crate) const MAX_TILE_ROWS: usize = 128;
const MAX_TILE_PAIRS: usize = MAX_TILE_ROWS * BLOCK;
/// Between a few microseconds of work and a fraction of a second.
const TILE_CELLS: Range<f64> = 1e5..1e9;
const TILES_A_THREAD: f64 = 16.0;
/// A multiple of every lane count.
const MIN_COLUMNS: usize = 8;

/// Some of a matrix's pairs.
pub(crate) enum Part {
    /// Those among a run of queries.
    Within(Range<usize>),
    /// A run of queries against a run of targets.
    Between(Range<usize>, Range<usize>),
}

impl Part {
    /// The number of pairs.
    pub fn len(&self) -> usize {
        match self {
            Self::Within(rows) => pair_count(rows.len()),
            Self::Between(rows, columns) => rows.len() * columns.len(),
        }
    }
}

/// A tile. `columns` are positions in the sorted order, and so are `rows` on the diagonal.
struct Task {
    rows: Range<usize>,
    columns: Range<usize>,
    on_diagonal: bool,
}

pub(super) fn fill<T: Float, C: Collection>(
    (queries, rows): (&C, &Range<usize>),
    (targets, columns): (&C, &Range<usize>),
    measure: &dyn Measure<C>,
    layout: Layout,
    out: &mut [T],
    runtime: &Runtime,
) -> Result<()> {
    runtime.plan(out.len() as u64);
    if out.is_empty() {
        return Ok(());
    }
    let identity: Vec<_> = rows.clone().collect();
    let sorted = run_sorted_in_blocks(targets, columns.clone());
    let place = |query, target| layout.index(query - rows.start, target - columns.start);
    let out = SharedSlice::new(out);

    let mut cutter = Cutter::new(queries, &identity, targets, &sorted);
    let alone = worst_cells_between(measure, cutter.groups()) <= WAKING_CELLS;
    let threads = if alone { 1 } else { runtime.thread_count() };
    cutter.share(threads);
    let tasks = Mutex::new(cutter.tasks(matches!(layout, Layout::Condensed(_))));
    let next = || tasks.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = |_| {
        let mut workspace = Workspace::new(runtime);
        let mut buffer = AlignedBuffer::default();
        while let Some(task) = next() {
            let rows = if task.on_diagonal { &sorted } else { &identity };
            let columns = &sorted[task.columns.clone()];
            let mut tile = Tile::new(queries, &rows[task.rows.clone()], targets, columns);
            if task.on_diagonal {
                tile.lead = task.rows.start - task.columns.start;
            }
            let distances = buffer.take(tile.rows.len() * columns.len());
            measure.fill(tile, distances, &mut workspace);
            runtime.check()?;
            runtime.advance(store(tile, distances, layout, place, &out)?)?;
        }
        Ok(())
    };
    if alone {
        return work(0);
    }
    runtime.install(|| (0..threads).into_par_iter().try_for_each(work))
}

/// The indices of `items`, by length within each block.
pub(crate) fn sorted_in_blocks(items: &impl Collection) -> Vec<usize> {
    run_sorted_in_blocks(items, 0..items.len())
}

fn run_sorted_in_blocks(items: &impl Collection, run: Range<usize>) -> Vec<usize> {
    let mut sorted: Vec<_> = run.collect();
    for block in sorted.chunks_mut(BLOCK) {
        sort_by_len(block, items);
    }
    sorted
}

/// Sorts by length. Lengths are few and small, and comparing them would cost more than an edit
/// distance, so it counts them where it can.
pub(crate) fn sort_by_len(indices: &mut [usize], items: &impl Collection) {
    const COUNTED: usize = 255;
    if indices.is_sorted_by_key(|&index| items.item_len(index)) {
        return;
    } else if indices.len() <= 16 {
        return indices.sort_by_key(|&index| items.item_len(index));
    }
    let keyed: Vec<_> = indices
        .iter()
        .map(|&i| (items.item_len(i).min(COUNTED), i))
        .collect();
    let mut starts = [0; COUNTED + 2];
    for &(len, _) in &keyed {
        starts[len + 1] += 1;
    }
    for len in 1..starts.len() {
        starts[len] += starts[len - 1];
    }
    let long = starts[COUNTED];
    for (len, index) in keyed {
        indices[starts[len]] = index;
        starts[len] += 1;
    }
    indices[long..].sort_by_key(|&index| items.item_len(index));
}

/// Copies a tile's distances to their places, and counts them.
#[allow(unsafe_code)]
fn store<T: Float, C>(
    tile: Tile<'_, C>,
    distances: &[f64],
    layout: Layout,
    index: impl Fn(usize, usize) -> usize,
    out: &SharedSlice<'_, T>,
) -> Result<u64> {
    let first = tile.columns[0];
    let in_order = tile.columns.iter().zip(first..).all(|(&a, b)| a == b);
    let least = tile.columns.iter().copied().min().unwrap_or(first);
    let mut stored = 0;
    let rows = tile
        .rows
        .iter()
        .zip(distances.chunks_exact(tile.columns.len()));
    for (needed, (&query, distances)) in (tile.lead..).zip(rows) {
        let distances = &distances[..needed.min(distances.len())];
        if T::LARGEST < f64::MAX
            && distances
                .iter()
                .fold(false, |any, &d| any | (d > T::LARGEST))
        {
            return Err(Error::Float32Overflow);
        }
        let in_one_row = match layout {
            Layout::Condensed(_) => query < least,
            Layout::Rows(_) => true,
            Layout::Transposed(_) => false,
        };
        if in_one_row && in_order {
            // SAFETY: each pair belongs to one tile, and has a place of its own.
            let row = unsafe { out.part(index(query, first), distances.len()) };
            for (place, &distance) in row.iter_mut().zip(distances) {
                *place = T::nearest(distance);
            }
        } else if in_one_row {
            let start = index(query, least);
            for (&target, &distance) in tile.columns.iter().zip(distances) {
                // SAFETY: as above.
                unsafe { out.part(start + (target - least), 1)[0] = T::nearest(distance) };
            }
        } else {
            for (&target, &distance) in tile.columns.iter().zip(distances) {
                // SAFETY: as above.
                unsafe { out.part(index(query, target), 1)[0] = T::nearest(distance) };
            }
        }
        stored += distances.len() as u64;
    }
    Ok(stored)
}

/// Sizes tiles by their number of table cells, so that threads finish together.
struct Cutter {
    /// Running totals of the points in the queries, and in the sorted targets.
    query_points: Vec<f64>,
    target_points: Vec<f64>,
    /// The most in a tile.
    cells: f64,
}

impl Cutter {
    fn new(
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
    fn groups(&self) -> [(usize, usize); 2] {
        let sides = [&self.query_points, &self.target_points];
        sides.map(|totals| (totals.len() - 1, totals[totals.len() - 1] as usize))
    }

    /// Cuts the one tile down, so that each thread gets several.
    fn share(&mut self, threads: usize) {
        let tiles = if threads == 1 {
            1.0
        } else {
            threads as f64 * TILES_A_THREAD
        };
        self.cells = (self.cells / tiles).clamp(TILE_CELLS.start, TILE_CELLS.end);
    }

    fn tasks(&self, symmetric: bool) -> impl Iterator<Item = Task> + Send {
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
