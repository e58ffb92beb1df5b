//! The unit of work that matrices hand to measures.

use std::ops::Range;

use crate::trajectory::Collection;

/// A block of distances to compute: each row's query against each column's target.
#[derive(Debug)]
pub struct Tile<'a, C> {
    /// The collection that `rows` indexes.
    pub queries: &'a C,
    /// The queries of this tile.
    pub rows: &'a [usize],
    /// The collection that `columns` indexes.
    pub targets: &'a C,
    /// The targets of this tile. Neighbours share a register, so similar lengths are fastest.
    pub columns: &'a [usize],
    /// A distance above this may be given as infinity, which lets a measure give up early.
    pub cutoff: f64,
    /// Whether single precision will do, which is two to three times quicker where a measure has it.
    ///
    /// Each distance is then within [`Measure::single_error`](crate::Measure::single_error) of the
    /// one in double precision. The cutoff still speaks of that one: infinity is given only where
    /// the distance in double precision is above it. So a search stays exact if it drops the pairs
    /// for which `distance > cutoff * (1 + error)`, and measures the others again without this.
    pub single: bool,
    /// How many columns the first row needs. Each later row needs one more, which lets a tile on
    /// the diagonal of a symmetric matrix skip its mirrored half.
    pub(crate) lead: usize,
    pub(crate) window: Option<usize>,
}

impl<C> Clone for Tile<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for Tile<'_, C> {}

impl<'a, C: Collection> Tile<'a, C> {
    /// Every one of `rows` against every one of `columns`.
    pub fn new(queries: &'a C, rows: &'a [usize], targets: &'a C, columns: &'a [usize]) -> Self {
        Self {
            queries,
            rows,
            targets,
            columns,
            cutoff: f64::INFINITY,
            single: false,
            lead: columns.len(),
            window: None,
        }
    }

    /// Fills `out` a pair at a time, from the indices of its query and its target.
    pub fn fill_with(&self, out: &mut [f64], distance: impl FnMut(usize, usize) -> f64) {
        self.fill_columns(0..self.columns.len(), out, distance);
    }

    /// The same for the columns at `positions` alone.
    pub(crate) fn fill_columns(
        &self,
        positions: Range<usize>,
        out: &mut [f64],
        mut distance: impl FnMut(usize, usize) -> f64,
    ) {
        let width = self.columns.len();
        for position in positions {
            let target = self.columns[position];
            for (row, &query) in self.rows.iter().enumerate().skip(self.first_row(position)) {
                out[row * width + position] = distance(query, target);
            }
        }
    }

    /// Runs `work` on this tile with its rows and columns numbered from 0, as copies of them are.
    pub(crate) fn by_position(&self, work: impl FnOnce(Tile<'_, C>)) {
        let (height, width) = (self.rows.len(), self.columns.len());
        let positions: Vec<_> = (0..height.max(width)).collect();
        work(Tile {
            rows: &positions[..height],
            columns: &positions[..width],
            ..*self
        });
    }

    /// Fills `out` with the distances that are `known`, and has `fill` work out the rest. Both
    /// take a query or a target by its position in this tile.
    pub(crate) fn fill_unknown(
        &self,
        known: impl Fn(usize, usize) -> Option<f64>,
        out: &mut [f64],
        mut fill: impl FnMut(Tile<'_, C>, &mut [f64]),
    ) {
        let (height, width) = (self.rows.len(), self.columns.len());
        let needed = |row: usize| 0..width.min(self.lead + row);
        let pairs = || (0..height).flat_map(|row| needed(row).map(move |column| (row, column)));
        let count = pairs()
            .filter(|&(row, column)| known(row, column).is_some())
            .count();
        // A row of its own has to pack its targets anew, which skipping a few does not repay.
        let is_whole = 4 * count < pairs().count();
        self.by_position(|tile| {
            if is_whole {
                fill(tile, out);
            }
            for (row, out) in out.chunks_exact_mut(width).enumerate() {
                for column in needed(row) {
                    let unknown = if is_whole { out[column] } else { f64::NAN };
                    out[column] = known(row, column).unwrap_or(unknown);
                }
            }
            tile.fill_missing(out, fill);
        });
    }

    /// Has `fill` work out the distances that are NaN in `out`, a row at a time.
    pub(crate) fn fill_missing(
        &self,
        out: &mut [f64],
        mut fill: impl FnMut(Tile<'_, C>, &mut [f64]),
    ) {
        let (width, mut columns, mut found) = (self.columns.len(), Vec::new(), Vec::new());
        for (row, out) in out.chunks_exact_mut(width).enumerate() {
            let out = &mut out[..width.min(self.lead + row)];
            if !out.iter().fold(false, |any, d| any | d.is_nan()) {
                continue;
            }
            let missing = out.iter().zip(self.columns).filter(|(d, _)| d.is_nan());
            columns.clear();
            columns.extend(missing.map(|(_, &column)| column));
            found.resize(columns.len(), 0.0);
            let rest = Tile {
                rows: &self.rows[row..=row],
                columns: &columns,
                lead: columns.len(),
                ..*self
            };
            fill(rest, &mut found);
            for (out, &distance) in out.iter_mut().filter(|d| d.is_nan()).zip(&found) {
                *out = distance;
            }
        }
    }

    pub(crate) fn mean_query_len(&self) -> usize {
        let lengths = self.rows.iter().map(|&row| self.queries.item_len(row));
        lengths.sum::<usize>() / self.rows.len().max(1)
    }

    /// The position of the first row whose distance to the column at `position` is needed.
    #[inline]
    pub fn first_row(&self, position: usize) -> usize {
        (position + 1).saturating_sub(self.lead)
    }
}
