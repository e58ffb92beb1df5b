//! Comparing queries with everything, in large tiles and on all threads, for when little can be
//! ruled out. No matrix is kept.

use std::ops::Range;
use std::sync::Mutex;

use rayon::prelude::*;

use super::batch::Batch;
use super::found::{Found, Key};
use crate::pairwise::{BLOCK, MAX_TILE_ROWS, sorted_in_blocks};
use crate::runtime::with_simd;
use crate::{Collection, Result, Tile, Workspace};

const TASKS_A_THREAD: usize = 4;

impl<C: Collection> Batch<'_, C> {
    /// The neighbours of each of `rows`.
    pub fn scan(&self, rows: &[usize]) -> Result<Vec<Vec<Key>>> {
        let columns = sorted_in_blocks(self.within.items);
        let finish = |found: Vec<_>| -> Result<Vec<_>> {
            found.into_iter().map(|found| self.finish(found)).collect()
        };
        let (tasks, bands) = (
            self.effort.tasks(rows.len()),
            rows.len().div_ceil(MAX_TILE_ROWS),
        );
        if tasks.max(bands) == 1 {
            return finish(self.scan_part(rows, &columns, 0..columns.len())?);
        }
        let tasks = tasks.clamp(1, self.runtime.thread_count() * TASKS_A_THREAD);
        let parts = tasks.div_ceil(bands);
        let part_len = columns.len().div_ceil(parts).next_multiple_of(8).max(8);
        let band = |rows: &[usize]| {
            let parts = (0..columns.len().max(1)).into_par_iter().step_by(part_len);
            let found = parts
                .map(|start| {
                    self.scan_part(rows, &columns, start..columns.len().min(start + part_len))
                })
                .try_reduce_with(|mut all, part| {
                    for (all, part) in all.iter_mut().zip(part) {
                        self.runtime.check()?;
                        all.merge(part);
                    }
                    Ok(all)
                })
                .unwrap_or(Ok(Vec::new()))?;
            finish(found)
        };
        let bands = rows.par_chunks(MAX_TILE_ROWS).map(band);
        let bands: Vec<_> = self.runtime.install(|| bands.collect())?;
        Ok(bands.into_iter().flatten().collect())
    }

    /// Each item's neighbours among the others, from measuring each pair once.
    pub fn scan_graph(&self) -> Result<Vec<Vec<Key>>> {
        let len = self.within.items.len();
        let found: Vec<_> = (0..len)
            .map(|row| Mutex::new(self.nothing_found(row)))
            .collect();
        let offer = |item: usize, others: &[usize], distances: &[f64]| {
            let mut found = found[item].lock().expect("no holder panics");
            let before = found.len();
            found.offer(others, distances);
            found.len() - before
        };
        let take = |rows: &[usize], columns: &[usize], distances: &[f64]| {
            let (mut downward, mut entries) = (Vec::new(), 0);
            for (&row, distances) in rows.iter().zip(distances.chunks_exact(columns.len())) {
                entries += offer(row, columns, distances);
            }
            for (position, &column) in columns.iter().enumerate() {
                downward.clear();
                downward.extend(distances[position..].iter().step_by(columns.len()));
                entries += offer(column, rows, &downward);
            }
            self.count(entries)
        };
        let cutoff = self.nothing_found(0).radius();
        self.runtime.plan(len as u64);
        (self.within).for_each_tile((cutoff, false), self.runtime, |_, _| (), take)?;
        let sorted =
            |found: Mutex<Found>| found.into_inner().expect("no holder panics").into_sorted();
        (self.runtime).install(|| Ok(found.into_par_iter().map(sorted).collect()))
    }

    fn scan_part(
        &self,
        rows: &[usize],
        columns: &[usize],
        part: Range<usize>,
    ) -> Result<Vec<Found>> {
        let mut found: Vec<_> = rows.iter().map(|&row| self.nothing_found(row)).collect();
        let mut workspace = Workspace::new(self.runtime);
        let mut distances = vec![0.0; rows.len() * part.len().min(BLOCK)];
        for columns in columns[part].chunks(BLOCK) {
            let distances = &mut distances[..rows.len() * columns.len()];
            let tile = Tile::new(self.queries, rows, self.within.items, columns);
            self.within.measure.fill(tile, distances, &mut workspace);
            self.runtime.check()?;
            with_simd!(self.runtime.simd(), _simd => {
                for (found, row) in found.iter_mut().zip(distances.chunks_exact(columns.len())) {
                    found.offer(columns, row);
                }
            });
        }
        Ok(found)
    }
}
