//! Checking that a matrix holds distances.

use fearless_simd::Simd;
use rayon::prelude::*;

use super::matrix::{Matrix, STRIPE, Shape, Values, each_precision, transpose_block, widen};
use crate::pairwise::Float;
use crate::runtime::{prefetch, with_simd};
use crate::{Error, Result, Runtime};

/// Ward's, centroid and median linkage square the distances.
const MAX_DISTANCE: f64 = 1e150;
/// The side of the blocks in which a square is compared with its mirror image.
const SIDE: usize = STRIPE;

impl Matrix<'_> {
    /// Reports the first fault, if any, and otherwise notes whether the matrix is mirrored exactly.
    pub(super) fn validated(mut self, runtime: &Runtime) -> Result<Self> {
        let check = |first| {
            runtime.check()?;
            let (right, exact) = with_simd!(runtime.simd(), simd => {
                each_precision!(self.values, values => self.check_quickly(simd, values, first))
            });
            if !right {
                self.check_closely(first)?;
            }
            Ok(right && exact)
        };
        let exact: Vec<Result<bool>> = self.stripes().with_max_len(1).map(check).collect();
        let exact = exact.into_iter().collect::<Result<Vec<_>>>()?;
        if self.shape == Shape::Square && !exact.contains(&false) {
            self.shape = Shape::Mirrored;
        }
        Ok(self)
    }

    /// The share of a distance by which its mirror image may differ, as matrix products leave it.
    fn rounding(&self) -> f64 {
        match self.values {
            Values::F32(_) => 1e-4,
            Values::F64(_) => 1e-8,
        }
    }

    /// Whether the rows from `first` are plainly right, and whether they are mirrored exactly. It
    /// has no branches.
    #[inline(always)]
    fn check_quickly<S: Simd, T: Float>(
        &self,
        simd: S,
        values: &[T],
        first: usize,
    ) -> (bool, bool) {
        let n = self.len;
        let rows = first..n.min(first + SIDE);
        let largest = T::nearest(MAX_DISTANCE.min(T::LARGEST));
        let in_range = |value: T| (value >= T::zeroed()) & (value <= largest);
        let (mut right, mut exact, rounding) = (true, true, self.rounding());
        if self.shape == Shape::Condensed {
            for &value in &values[self.row_start(first)..self.row_start(rows.end)] {
                right &= in_range(value);
            }
            return (right, exact);
        }
        let mut mirror = [[0.0; SIDE]; SIDE];
        for start in (first..n).step_by(SIDE) {
            let columns = start..n.min(start + SIDE);
            if columns.len() == SIDE {
                transpose_block(
                    simd,
                    values,
                    |c| (start + c) * n + first,
                    16 * n,
                    &mut mirror,
                );
            } else {
                for (mirrored, row) in mirror.iter_mut().zip(rows.clone()) {
                    for (mirrored, column) in mirrored.iter_mut().zip(columns.clone()) {
                        *mirrored = values[column * n + row].into();
                    }
                }
            }
            for (row, mirrored) in rows.clone().zip(&mirror) {
                for offset in (0..SIDE).step_by(8) {
                    prefetch(values, row * n + start + SIDE + offset);
                }
                for (&value, &mirrored) in values[row * n..][columns.clone()].iter().zip(mirrored) {
                    let wide = widen(value);
                    right &= in_range(value) & ((wide - mirrored).abs() <= rounding * wide);
                    exact &= wide == mirrored;
                }
            }
        }
        let hollow = rows
            .into_iter()
            .all(|row| values[row * n + row] == T::zeroed());
        (right && hollow, exact)
    }

    /// Finds the fault in the rows from `first`. Rounding is judged by a row's largest distance.
    fn check_closely(&self, first: usize) -> Result<()> {
        let n = self.len;
        let at = |index: usize| each_precision!(self.values, values => widen(values[index]));
        for row in first..n.min(first + SIDE) {
            let mut largest = 0.0_f64;
            for column in 0..n {
                let value = self.get(row, column);
                if !(0.0..=MAX_DISTANCE).contains(&value) {
                    return Err(Error::BadDistance { row, column, value });
                }
                largest = largest.max(value);
            }
            if self.shape == Shape::Condensed {
                continue;
            }
            let close = |a: f64, b: f64| (a - b).abs() <= self.rounding() * largest;
            let value = at(row * n + row);
            if !close(value, 0.0) {
                return Err(Error::NonZeroDiagonal { row, value });
            }
            for column in row + 1..n {
                let (value, mirrored) = (at(row * n + column), at(column * n + row));
                if !close(value, mirrored) {
                    return Err(Error::Asymmetric {
                        row,
                        column,
                        value,
                        mirrored,
                    });
                }
            }
        }
        Ok(())
    }
}
