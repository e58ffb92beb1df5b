//! Measuring many items against some others, with one running result for each and no matrix.

use rayon::prelude::*;

use crate::pairwise::MAX_TILE_ROWS;
use crate::{Collection, Measure, Result, Runtime, Tile, Workspace};

/// The share of a distance among `members` that single precision can change, with room to spare.
pub(crate) fn rough_error<C: Collection>(
    items: &C,
    members: &[usize],
    measure: &dyn Measure<C>,
) -> f64 {
    let lengths = members.iter().map(|&item| items.item_len(item));
    let longest = lengths.max().unwrap_or(0);
    1.01 * measure.single_error(longest, longest)
}

/// For each of `columns`, what `fold` makes of its distances to `rows`. Those come in order, each
/// with its position in `rows`. `single` is as in a [`Tile`].
pub(crate) fn fold_columns<C: Collection, T: Clone + Default + Send>(
    items: &C,
    (measure, single): (&dyn Measure<C>, bool),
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
            let tile = Tile::new(items, rows, items, columns);
            measure.fill(Tile { single, ..tile }, distances, workspace);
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
