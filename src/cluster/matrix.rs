//! Reading a symmetric matrix, whatever its layout and precision.

use std::ops::Range;

use fearless_simd::Simd;
use rayon::prelude::*;

use crate::pairwise::{Float, condensed_row_start};
use crate::runtime::{Lanes, prefetch};

/// Columns read together: enough to use every byte of the cache lines that they touch.
pub(super) const STRIPE: usize = 64;
/// Rows of a stripe read together, which stay in the first cache.
const CHUNK: usize = 32;
/// How many scattered reads to keep in flight.
const READ_AHEAD: usize = 32;
/// Below this many scattered reads, waking another thread costs more than it saves.
const PARALLEL_READS: usize = 2048;
/// The same for reads in order.
const PARALLEL_VALUES: usize = 1 << 16;

/// The numbers of a precomputed matrix.
#[derive(Clone, Copy, Debug)]
pub enum Values<'a> {
    /// Double precision.
    F64(&'a [f64]),
    /// Single precision.
    F32(&'a [f32]),
}

impl<'a> From<&'a [f64]> for Values<'a> {
    fn from(values: &'a [f64]) -> Self {
        Self::F64(values)
    }
}

impl<'a> From<&'a [f32]> for Values<'a> {
    fn from(values: &'a [f32]) -> Self {
        Self::F32(values)
    }
}

macro_rules! each_precision {
    ($values:expr, $slice:ident => $body:expr) => {
        match $values {
            Values::F64($slice) => $body,
            Values::F32($slice) => $body,
        }
    };
}
pub(super) use each_precision;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Condensed,
    /// Only the upper triangle is read, since the rest may differ from it in rounding.
    Square,
    /// Square, and known to be exactly symmetric with a diagonal of 0.
    Mirrored,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Matrix<'a> {
    pub values: Values<'a>,
    pub len: usize,
    pub shape: Shape,
}

/// A condensed matrix that was computed here, and its number of items.
pub(super) enum OwnedMatrix {
    F64(Vec<f64>, usize),
    F32(Vec<f32>, usize),
}

impl OwnedMatrix {
    pub fn view(&self) -> Matrix<'_> {
        let (values, len) = match self {
            Self::F64(values, len) => (Values::F64(values), *len),
            Self::F32(values, len) => (Values::F32(values), *len),
        };
        let shape = Shape::Condensed;
        Matrix { values, len, shape }
    }
}

impl Matrix<'_> {
    /// The first item of each stripe, for as many threads as are worth waking.
    pub fn stripes(&self) -> impl IndexedParallelIterator<Item = usize> + use<> {
        let firsts = (0..self.len).into_par_iter().step_by(STRIPE);
        firsts.with_min_len(self.rows_a_task().div_ceil(STRIPE))
    }

    /// The fewest rows that are worth a thread.
    pub fn rows_a_task(&self) -> usize {
        PARALLEL_VALUES.div_ceil(self.len.max(1))
    }

    /// Where the distances from `i` to the later items start.
    #[inline(always)]
    pub fn row_start(&self, i: usize) -> usize {
        match self.shape {
            Shape::Condensed => condensed_row_start(self.len, i),
            Shape::Square | Shape::Mirrored => i * self.len + i + 1,
        }
    }

    /// Where the distance of a pair `i < j` is.
    #[inline(always)]
    fn index(&self, i: usize, j: usize) -> usize {
        self.row_start(i) + (j - i - 1)
    }

    #[inline(always)]
    pub fn get(&self, i: usize, j: usize) -> f64 {
        if i == j {
            return 0.0;
        }
        each_precision!(self.values, values => widen(values[self.index(i.min(j), i.max(j))]))
    }

    /// Sets `row[j]` to the distance from `i`, for every `j > i`.
    #[inline(always)]
    pub fn read_later(&self, i: usize, row: &mut [f64]) {
        self.copy(self.row_start(i), &mut row[i + 1..self.len]);
    }

    /// Sets `row[j]` to the distance from `i`, for at least the ascending indices in `wanted`.
    pub fn read_row(&self, i: usize, wanted: &[usize], row: &mut [f64]) {
        if self.shape == Shape::Mirrored {
            return self.copy(i * self.len, &mut row[..self.len]);
        }
        self.read_later(i, row);
        row[i] = 0.0;
        let earlier = &wanted[..wanted.partition_point(|&j| j < i)];
        self.read_column(i, earlier, 0, row);
    }

    /// Each of these reads misses the cache, so they go ahead of need and on several threads.
    fn read_column(&self, column: usize, rows: &[usize], first: usize, out: &mut [f64]) {
        if rows.len() >= PARALLEL_READS && rayon::current_num_threads() > 1 {
            let (upper, lower) = rows.split_at(rows.len() / 2);
            let (upper_out, lower_out) = out.split_at_mut(lower[0] - first);
            rayon::join(
                || self.read_column(column, upper, first, upper_out),
                || self.read_column(column, lower, lower[0], lower_out),
            );
            return;
        }
        each_precision!(self.values, values => {
            for (position, &row) in rows.iter().enumerate() {
                if let Some(&ahead) = rows.get(position + READ_AHEAD) {
                    prefetch(values, self.index(ahead, column));
                }
                out[row - first] = widen(values[self.index(row, column)]);
            }
        });
    }

    /// Shows `visit` every item with its distances to the `STRIPE` items from `first` on.
    /// Lanes past the last item hold leftovers.
    #[inline(always)]
    pub fn for_each_in_stripe<S: Simd>(
        &self,
        simd: S,
        first: usize,
        mut visit: impl FnMut(usize, &[f64; STRIPE]),
    ) {
        let columns = first..self.len.min(first + STRIPE);
        let mut chunk = [[0.0; STRIPE]; CHUNK];
        for start in (0..self.len).step_by(CHUNK) {
            let items = start..self.len.min(start + CHUNK);
            self.read_block(simd, items.clone(), columns.clone(), &mut chunk);
            for (item, distances) in items.zip(&chunk) {
                visit(item, distances);
            }
        }
    }

    #[inline(always)]
    fn read_block<S: Simd>(
        &self,
        simd: S,
        items: Range<usize>,
        columns: Range<usize>,
        out: &mut [[f64; STRIPE]; CHUNK],
    ) {
        let whole_rows = self.shape == Shape::Mirrored;
        if whole_rows || items.end <= columns.start {
            let start = |item| {
                if whole_rows {
                    item * self.len + columns.start
                } else {
                    self.index(item, columns.start)
                }
            };
            let last = if whole_rows { self.len } else { columns.start } - 1;
            for (item, out) in items.zip(out) {
                self.prefetch(start(last.min(item + READ_AHEAD / 4)), STRIPE);
                if columns.len() == STRIPE {
                    self.copy(start(item), out);
                } else {
                    self.copy(start(item), &mut out[..columns.len()]);
                }
            }
        } else if items.start >= columns.end && items.len() == CHUNK {
            let start = |lane| self.index(columns.start + lane, items.start);
            each_precision!(self.values, values => transpose_block(simd, values, start, CHUNK, out));
        } else {
            for (item, out) in items.zip(out) {
                for (out, column) in out.iter_mut().zip(columns.clone()) {
                    *out = self.get(item, column);
                }
            }
        }
    }

    #[inline(always)]
    fn copy(&self, start: usize, out: &mut [f64]) {
        each_precision!(self.values, values => {
            let values = &values[start..][..out.len()];
            for (out, &value) in out.iter_mut().zip(values) {
                *out = widen(value);
            }
        });
    }

    #[inline(always)]
    fn prefetch(&self, start: usize, len: usize) {
        each_precision!(self.values, values => {
            for offset in (0..=len).step_by(8) {
                prefetch(values, start + offset);
            }
        });
    }
}

/// Sets `out[i][j]` to `values[start(j) + i]`, and prefetches the values that lie `ahead` of those.
#[inline(always)]
pub(super) fn transpose_block<S: Simd, const ROWS: usize, const COLUMNS: usize>(
    simd: S,
    values: &[impl Float],
    start: impl Fn(usize) -> usize,
    ahead: usize,
    out: &mut [[f64; COLUMNS]; ROWS],
) {
    let width = Lanes::<S>::WIDTH;
    for j in (0..COLUMNS).step_by(width) {
        for i in (0..ROWS).step_by(width) {
            let square = Lanes::transpose(
                #[inline(always)]
                |lane| {
                    let from = start(j + lane) + i;
                    prefetch(values, from + ahead);
                    Lanes::widen(simd, &values[from..])
                },
            );
            for lane in 0..width {
                square[lane].store(&mut out[i + lane][j..]);
            }
        }
    }
}

#[inline(always)]
pub(super) fn widen(value: impl Float) -> f64 {
    value.into()
}
