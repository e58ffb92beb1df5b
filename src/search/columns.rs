//! Measuring many items against some others, with one running result for each and no matrix.

use rayon::prelude::*;

use crate::pairwise::MAX_TILE_ROWS;
use crate::{Collection, Measure, Result, Runtime, Tile, Workspace};

/// For each of `columns`, what `fold` makes of its distances to `rows`. Those come in order, each
/// with its position in `rows`.
pub(crate) fn fold_columns<C: Collection, T: Clone + Default + Send>(
    items: &C,
    measure: &dyn Measure<C>,
    (rows, columns): (&[usize], &[usize]),
    runtime: &Runtime,
    fold: impl Fn(&mut T, usize, f64) + Sync,
) -> Result<Vec<T>> {
    // Against many rows, a few columns are a task already.
    let width = if rows.len() == 1 { 128 } else { 32 };
    let mut results = vec![T::default(); columns.len()];
    let tiles = columns.par_chunks(width).zip(results.par_chunks_mut(width));
    let scratch = || (Workspace::new(runtime), Vec::new());
    tiles.try_for_each_init(scratch, |(workspace, distances), (columns, results)| {
        let mut bands = (0..).step_by(MAX_TILE_ROWS).zip(rows.chunks(MAX_TILE_ROWS));
        bands.try_for_each(|(top, rows)| {
            distances.resize(rows.len() * columns.len(), 0.0);
            measure.fill(Tile::new(items, rows, items, columns), distances, workspace);
            for (position, row) in (top..).zip(distances.chunks_exact(columns.len())) {
                for (result, &distance) in results.iter_mut().zip(row) {
                    fold(result, position, distance);
                }
            }
            runtime.check()
        })
    })?;
    Ok(results)
}
