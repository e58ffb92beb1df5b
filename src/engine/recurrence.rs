//! What a table-filling measure says about itself.

use fearless_simd::Simd;

use crate::runtime::Lanes;

/// A table over `0..=n` by `0..=m` for paths `a` and `b`, whose cell (0, 0) is 0.
///
/// Swapping `a` and `b` must leave the bits of the result unchanged.
pub(crate) trait Recurrence: Copy + Sync {
    /// The value of cells outside a window.
    const OUTSIDE: f64 = f64::INFINITY;
    /// A value that no cell would take from a neighbour.
    const WORST: f64 = f64::INFINITY;
    /// Whether a move along one path alone pairs its point with the other's, which waits, rather
    /// than skipping it.
    const WAITS: bool = false;

    /// Whether a diagonal move at this ground cost pairs its points, rather than skipping both.
    #[inline(always)]
    fn pairs(self, _cost: f64) -> bool {
        true
    }

    /// A point to compare every point with once, which gives its cost of being skipped.
    #[inline(always)]
    fn gap(&self) -> Option<&[f64]> {
        None
    }

    /// A cell of row 0 or column 0, from the one before it and its point's cost of being skipped.
    #[inline(always)]
    fn border<S: Simd>(self, previous: Lanes<S>, _skip: Lanes<S>) -> Lanes<S> {
        previous.constant(Self::OUTSIDE)
    }

    /// Cell (i, j). It should use `up` last, since that is the last to be ready.
    fn cell<S: Simd>(self, cell: Cell<S>) -> Lanes<S>;

    /// The distance, from cell (n, m).
    #[inline(always)]
    fn finish<S: Simd>(self, corner: Lanes<S>, _n: Lanes<S>, _m: Lanes<S>) -> Lanes<S> {
        corner
    }

    /// Which of two cells could lead to the smaller distance.
    #[inline(always)]
    fn better<S: Simd>(a: Lanes<S>, b: Lanes<S>) -> Lanes<S> {
        a.min(b)
    }

    /// The best that cell (n, m) can be, given the best cell of a row.
    #[inline(always)]
    fn best_corner<S: Simd>(cell: Lanes<S>, _rows_left: f64) -> Lanes<S> {
        cell
    }
}

/// A measure that counts matches.
pub(crate) trait Counting: Copy + Send + Sync {
    /// The least distance between items of `n` and `m` elements with at most `matches` matches.
    fn at_best<S: Simd>(self, matches: Lanes<S>, n: Lanes<S>, m: Lanes<S>) -> Lanes<S>;
}

/// What cell (i, j) is computed from.
///
/// ```text
///           j - 1     j
///   i - 1   diag      up
///   i       left      (i, j)
/// ```
#[derive(Clone, Copy)]
pub(crate) struct Cell<S: Simd> {
    /// The ground cost of pairing `a[i]` with `b[j]`.
    pub cost: Lanes<S>,
    pub diag: Lanes<S>,
    pub up: Lanes<S>,
    pub left: Lanes<S>,
    /// The ground cost between `a[i]` and the gap.
    pub skip_a: Lanes<S>,
    /// The ground cost between `b[j]` and the gap.
    pub skip_b: Lanes<S>,
}
