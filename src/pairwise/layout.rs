//! Where in a flat matrix each distance goes, and as what type.

use bytemuck::Pod;
use ndarray_npy::WritableElement;

/// The types that a matrix can hold: `f64`, or `f32` at half the memory. That does not change
/// how distances are computed, as [`Pairs::single_precision`](crate::Pairs::single_precision) does.
pub trait Float: Pod + Into<f64> + PartialOrd + WritableElement + Send + Sync {
    /// The largest finite value.
    const LARGEST: f64;

    /// The nearest value to `value`.
    fn nearest(value: f64) -> Self;
}

impl Float for f64 {
    const LARGEST: f64 = f64::MAX;

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }
}

impl Float for f32 {
    const LARGEST: f64 = f32::MAX as f64;

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

/// The number of pairs among `n` items.
pub(crate) fn pair_count(n: usize) -> usize {
    n * n.saturating_sub(1) / 2
}

/// The index of the pair (i, i + 1) in the condensed matrix of `n` items.
#[inline(always)]
pub(crate) fn condensed_row_start(n: usize, i: usize) -> usize {
    i * (2 * n - i - 1) / 2
}

#[derive(Clone, Copy)]
pub(super) enum Layout {
    /// The upper triangle for this many items.
    Condensed(usize),
    /// One row a query, for this many targets.
    Rows(usize),
    /// One row a target, for this many queries.
    Transposed(usize),
}

impl Layout {
    #[inline(always)]
    pub fn index(self, query: usize, target: usize) -> usize {
        match self {
            Self::Condensed(n) => {
                let (i, j) = (query.min(target), query.max(target));
                condensed_row_start(n, i) + (j - i - 1)
            }
            Self::Rows(targets) => query * targets + target,
            Self::Transposed(queries) => target * queries + query,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indices_pass_32_bits() {
        let n = 100_000;
        assert_eq!(pair_count(n), 4_999_950_000);
        assert_eq!(Layout::Condensed(n).index(n - 1, n - 2), 4_999_949_999);
        assert_eq!(Layout::Condensed(n).index(50_000, 50_001), 3_749_975_000);
    }
}
