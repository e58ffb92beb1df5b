//! Measuring every pair of one collection once, in large tiles and with no matrix.

use rayon::prelude::*;

use super::columns::rough_error;
use super::index::Searchable;
use crate::pairwise::{BLOCK, MAX_TILE_ROWS, sort_by_len};
use crate::{Collection, Result, Runtime, Tile, Workspace};

impl<C: Collection> Searchable<'_, C> {
    /// Gives `take` the rows, the columns and the distances of each tile. A distance is NaN if
    /// another place has its pair, and one over `cutoff` may be infinite. Beforehand, `thin` may drop
    /// columns that the rows do not need. There is a unit of progress for each item.
    ///
    /// With `single`, a distance may be rounded, but never to the other side of `cutoff`.
    pub fn for_each_tile(
        &self,
        (cutoff, single): (f64, bool),
        runtime: &Runtime,
        thin: impl Fn(&[usize], &mut Vec<usize>) + Sync,
        take: impl Fn(&[usize], &[usize], &[f64]) -> Result<()> + Sync,
    ) -> Result<()> {
        // In the index's order, the rows of a tile are alike.
        let parts = self.index.parts.iter();
        let mut order: Vec<_> = parts.flat_map(|part| &part.tree.order).copied().collect();
        for block in order.chunks_mut(BLOCK) {
            sort_by_len(block, self.items);
        }
        let error = single.then(|| rough_error(self.items, &order, self.measure));
        let error = error.unwrap_or(0.0);
        let (sure, beyond) = (cutoff * (1.0 - error), cutoff * (1.0 + error));
        let band = |workspace: &mut Workspace<'_>, (band, rows): (usize, &[usize])| {
            let mut distances = vec![0.0; rows.len() * BLOCK];
            let earlier = order[..band * MAX_TILE_ROWS].rchunks(BLOCK);
            for (position, columns) in std::iter::once(rows).chain(earlier).enumerate() {
                let (mut columns, is_diagonal) = (columns.to_vec(), position == 0);
                if !is_diagonal {
                    thin(rows, &mut columns);
                }
                if columns.is_empty() {
                    continue;
                }
                let distances = &mut distances[..rows.len() * columns.len()];
                let mut tile = Tile::new(self.items, rows, self.items, &columns);
                (tile.cutoff, tile.lead) = (cutoff, if is_diagonal { 1 } else { tile.lead });
                (self.measure).fill(Tile { single, ..tile }, distances, workspace);
                if error > 0.0 {
                    let doubtful = distances.iter_mut().filter(|d| sure < **d && **d <= beyond);
                    doubtful.for_each(|distance| *distance = f64::NAN);
                    tile.fill_missing(distances, |rest, out| {
                        self.measure.fill(rest, out, workspace);
                    });
                }
                runtime.check()?;
                for row in (0..rows.len()).filter(|_| is_diagonal) {
                    distances[row * rows.len()..][row..rows.len()].fill(f64::NAN);
                }
                take(rows, &columns, distances)?;
            }
            runtime.advance(rows.len() as u64)
        };
        // Bands start in order, so that `thin` knows of the earlier items.
        let bands = order.chunks(MAX_TILE_ROWS).enumerate().par_bridge();
        runtime.install(|| bands.try_for_each_init(|| Workspace::new(runtime), band))
    }
}
