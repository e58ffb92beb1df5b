//! A matrix that goes to a file piece by piece, so that it can be larger than memory.

use std::hash::Hash;
use std::io;
use std::path::Path;

use super::draft::{Draft, digest};
use super::schedule::Part;
use super::{BLOCK, Float, Pairs, condensed_row_start};
use crate::runtime::replaceable;
use crate::{Collection, Error, Result, Runtime};

/// A piece is about a second's work, which is what an interruption loses, within these sizes.
const PIECE_CELLS: f64 = 1e10;
const LEAST_PAIRS: usize = 1 << 10;
const MOST_PAIRS: usize = 1 << 22;

impl<C: Collection> Pairs<'_, C> {
    /// Computes the matrix into a `.npy` file, which replaces `path` once it is whole. It holds
    /// 8.4 million distances in memory at most.
    ///
    /// # Errors
    /// If the file cannot be written, or a distance overflows `T`.
    pub fn to_npy<T: Float>(&self, path: impl AsRef<Path>, runtime: &Runtime) -> Result<()> {
        self.write::<T>(path.as_ref(), None, runtime)
    }

    /// As [`Pairs::to_npy`], but a run that is cancelled or killed leaves its work beside `path`,
    /// and the same call continues it. Work on other items is never taken up, nor work under
    /// another `measure_name`, which must therefore spell out the measure's options.
    ///
    /// # Errors
    /// As [`Pairs::to_npy`].
    pub fn to_npy_resumable<T: Float>(
        &self,
        path: impl AsRef<Path>,
        measure_name: &str,
        runtime: &Runtime,
    ) -> Result<()>
    where
        C: Hash,
    {
        // The last bit of a distance can differ between versions and instruction sets.
        let build = (env!("CARGO_PKG_VERSION"), runtime.simd().name());
        let job = digest((
            build,
            measure_name,
            size_of::<T>(),
            self.single,
            self.queries,
            self.targets,
        ));
        self.write::<T>(path.as_ref(), Some(job), runtime)
    }

    fn write<T: Float>(&self, path: &Path, job: Option<u64>, runtime: &Runtime) -> Result<()> {
        let (target, _) = replaceable(path)?;
        let mut draft = Draft::open::<T>(&target, &self.shape(), job).map_err(Error::io(path))?;
        match runtime.install(|| self.write_pieces::<T>(&mut draft, path, runtime)) {
            Ok(()) => draft.finish().map_err(Error::io(path)),
            Err(Error::Cancelled) if job.is_some() && draft.done > 0 => {
                draft.record().map_err(Error::io(path))?;
                Err(Error::Cancelled)
            }
            // What was recorded before the disk failed is still good.
            Err(error @ Error::Io { .. }) if job.is_some() && draft.done > 0 => Err(error),
            Err(error) => {
                draft.discard();
                Err(error)
            }
        }
    }

    /// Each piece is written while the next is computed.
    fn write_pieces<T: Float>(
        &self,
        draft: &mut Draft,
        path: &Path,
        runtime: &Runtime,
    ) -> Result<()> {
        runtime.plan(self.whole().len() as u64);
        let mut pieces = self.pieces();
        let done = pieces.by_ref().take(draft.done as usize);
        runtime.advance(done.map(|piece| piece.len() as u64).sum())?;
        let (mut values, mut earlier_values) = (Vec::new(), Vec::new());
        let mut earlier = None;
        for piece in pieces.map(Some).chain([None]) {
            let compute = |piece: &Part| {
                values.resize(piece.len(), T::zeroed());
                self.fill_part(piece, &mut values, runtime)
            };
            let (stored, computed) = rayon::join(
                || earlier.map(|piece| self.store(&piece, &earlier_values, draft)),
                || piece.as_ref().map(compute),
            );
            stored.transpose().map_err(Error::io(path))?;
            computed.transpose()?;
            earlier = piece;
            std::mem::swap(&mut values, &mut earlier_values);
        }
        Ok(())
    }

    /// The cut depends on the data alone, so a run can be continued with other threads.
    fn pieces(&self) -> impl Iterator<Item = Part> {
        let mean_len = |items: &C| {
            let total: usize = (0..items.len()).map(|item| items.item_len(item)).sum();
            total as f64 / items.len().max(1) as f64 + 1.0
        };
        let targets = self.targets.unwrap_or(self.queries);
        let cells = mean_len(self.queries) * mean_len(targets);
        let pairs = ((PIECE_CELLS / cells) as usize).clamp(LEAST_PAIRS, MOST_PAIRS);
        let (rows, columns) = (self.queries.len(), targets.len());
        let height = BLOCK
            .min(pairs.isqrt())
            .max(pairs / columns.max(1))
            .min(rows.max(1));
        let width = pairs / height;
        let condensed = self.targets.is_none();
        (0..rows).step_by(height).flat_map(move |top| {
            let band = top..rows.min(top + height);
            let diagonal = condensed.then(|| Part::Within(band.clone()));
            let lefts = (if condensed { band.end } else { 0 }..columns).step_by(width);
            let rest =
                lefts.map(move |left| Part::Between(band.clone(), left..columns.min(left + width)));
            diagonal.into_iter().chain(rest)
        })
    }

    fn store<T: Float>(&self, piece: &Part, mut values: &[T], draft: &mut Draft) -> io::Result<()> {
        let index = |row: usize, column: usize| match self.targets {
            None => condensed_row_start(self.queries.len(), row) + (column - row - 1),
            Some(targets) => row * targets.len() + column,
        };
        match piece {
            Part::Between(rows, columns) if Some(columns.len()) == self.targets.map(C::len) => {
                draft.write(index(rows.start, 0), values)?;
            }
            Part::Between(rows, columns) => {
                for (row, values) in rows.clone().zip(values.chunks(columns.len())) {
                    draft.write(index(row, columns.start), values)?;
                }
            }
            Part::Within(rows) => {
                for row in rows.clone() {
                    let (own, later) = values.split_at(rows.end - row - 1);
                    draft.write(index(row, row + 1), own)?;
                    values = later;
                }
            }
        }
        draft.end_piece()
    }
}
