//! Comparing queries with everything, in large tiles and on all threads, for when little can be
//! ruled out. No matrix is kept.

use std::ops::Range;

use rayon::prelude::*;

use super::batch::Batch;
use super::found::Found;
use crate::pairwise::{BLOCK, MAX_TILE_ROWS, sorted_in_blocks};
use crate::{Collection, Result, Tile, Workspace};

const TASKS_A_THREAD: usize = 4;

impl<C: Collection> Batch<'_, C> {
    /// The neighbours of each of `rows`.
    pub fn scan(&self, rows: &[usize]) -> Result<Vec<Found>> {
        let columns = sorted_in_blocks(self.within.items);
        let bands = rows.len().div_ceil(MAX_TILE_ROWS);
        let parts = (rayon::current_num_threads() * TASKS_A_THREAD).div_ceil(bands);
        let part_len = columns.len().div_ceil(parts).next_multiple_of(8).max(8);
        let band = |rows: &[usize]| {
            let parts = (0..columns.len().max(1)).into_par_iter().step_by(part_len);
            let found = parts
                .map(|start| {
                    self.scan_part(rows, &columns, start..columns.len().min(start + part_len))
                })
                .try_reduce_with(|mut all, part| {
                    all.iter_mut()
                        .zip(part)
                        .for_each(|(all, part)| all.merge(part));
                    Ok(all)
                })
                .unwrap_or(Ok(Vec::new()))?;
            found.iter().try_for_each(|found| self.account(found))?;
            Ok(found)
        };
        let bands: Vec<_> = rows
            .par_chunks(MAX_TILE_ROWS)
            .map(band)
            .collect::<Result<_>>()?;
        Ok(bands.into_iter().flatten().collect())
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
            for (found, distances) in found.iter_mut().zip(distances.chunks_exact(columns.len())) {
                found.offer(columns, distances);
            }
        }
        Ok(found)
    }
}
