//! Deals the tiles of a matrix to the threads, and stores their distances.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::cutter::Cutter;
use super::layout::{Float, Layout, pair_count};
use super::order::run_sorted_in_blocks;
use crate::measure::worst_cells_of;
use crate::runtime::{AlignedBuffer, SharedSlice, WAKING_CELLS};
use crate::{Collection, Error, Measure, Result, Runtime, Tile, Workspace};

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

pub(super) fn fill<T: Float, C: Collection>(
    (queries, rows): (&C, &Range<usize>),
    (targets, columns): (&C, &Range<usize>),
    (measure, single): (&dyn Measure<C>, bool),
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
    let alone = worst_cells_of(measure, queries, cutter.groups()) <= WAKING_CELLS;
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
            tile.single = single;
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
