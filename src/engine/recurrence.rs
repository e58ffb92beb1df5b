//! What a table-filling measure says about itself.

use super::ground::Ground;
use crate::runtime::{Lanes, Width};

/// A table over `0..=n` by `0..=m` for paths `a` and `b`, whose cell (0, 0) is 0.
///
/// Only [`cell`](Self::cell) is required. The defaults suit a distance like dynamic time warping,
/// which pairs the first points and then takes the cheapest way to the last.
///
/// An implementation must keep three rules:
///
/// - Swapping `a` and `b` leaves the bits of the result unchanged, since either may be in the lanes.
/// - No way on from a row ends better than [`best_corner`](Self::best_corner) says, and a better
///   corner never gives a greater distance. A search relies on that to give up early. With the
///   defaults, it holds if no step has a negative cost.
/// - Each method is `#[inline(always)]`. Otherwise it may be compiled without the wide
///   instructions, and run ten times slower.
pub trait Recurrence: Copy + Send + Sync {
    /// The value of cells outside a window.
    const OUTSIDE: f64 = f64::INFINITY;
    /// A value that no cell would take from a neighbour.
    const WORST: f64 = f64::INFINITY;
    /// Whether a move along one path alone pairs its point with the other's, which waits, rather
    /// than skipping it.
    const WAITS: bool = false;
    /// Whether it sees each point's time, and the point before it. Before every path stands the
    /// origin, at time 0. The first points must always be paired, as the default border has it.
    /// A timed recurrence has no alignment.
    const TIMED: bool = false;

    /// If timed, the cost between two points, from their ground cost and the time between them.
    #[inline(always)]
    fn with_lag<W: Width>(self, ground: Lanes<W>, _lag: Lanes<W>) -> Lanes<W> {
        ground
    }

    /// A point's cost of being skipped, from the cost between it and the gap or, if timed, the
    /// point before it.
    #[inline(always)]
    fn skip<W: Width>(self, cost: Lanes<W>) -> Lanes<W> {
        cost
    }

    /// Whether a diagonal move at this ground cost pairs its points, rather than skipping both.
    #[inline(always)]
    fn pairs(self, _cost: f64) -> bool {
        true
    }

    /// A point to compare every point with once, which gives its cost of being skipped. On the
    /// globe it is a 3-D vector, in metres from the Earth's centre. If timed, it ends with a time.
    #[inline(always)]
    fn gap(&self) -> Option<&[f64]> {
        None
    }

    /// A cell of row 0 or column 0, from the one before it and its point's cost of being skipped.
    #[inline(always)]
    fn border<W: Width>(self, previous: Lanes<W>, _skip: Lanes<W>) -> Lanes<W> {
        previous.constant(Self::OUTSIDE)
    }

    /// Cell (i, j). It should use `up` last, since that is the last to be ready.
    fn cell<W: Width>(self, cell: Cell<W>) -> Lanes<W>;

    /// The distance, from cell (n, m).
    #[inline(always)]
    fn finish<W: Width>(self, corner: Lanes<W>, _n: Lanes<W>, _m: Lanes<W>) -> Lanes<W> {
        corner
    }

    /// Which of two cells could lead to the smaller distance.
    #[inline(always)]
    fn better<W: Width>(a: Lanes<W>, b: Lanes<W>) -> Lanes<W> {
        a.min(b)
    }

    /// The best that cell (n, m) can be, given the best cell of a row.
    #[inline(always)]
    fn best_corner<W: Width>(cell: Lanes<W>, _rows_left: f64) -> Lanes<W> {
        cell
    }
}

/// Whether points have a cost of being skipped.
#[inline(always)]
pub(super) fn has_skips<R: Recurrence>(recurrence: R) -> bool {
    R::TIMED || recurrence.gap().is_some()
}

/// As [`Ground::of`], where the last axis is time if the recurrence is timed.
#[inline(always)]
pub(super) fn costs<G: Ground, R: Recurrence, W: Width, const N: usize>(
    recurrence: R,
    dimension: usize,
    differences: impl Fn(usize) -> [Lanes<W>; N] + Copy,
) -> [Lanes<W>; N] {
    let mut costs = G::of(dimension - usize::from(R::TIMED), differences);
    if R::TIMED {
        let lags = differences(dimension - 1);
        for n in 0..N {
            costs[n] = recurrence.with_lag(costs[n], lags[n].abs());
        }
    }
    costs
}

/// The cost of skipping a point, given its coordinates and those of the point before.
#[inline(always)]
pub(super) fn skip<G: Ground, R: Recurrence, W: Width>(
    recurrence: R,
    dimension: usize,
    point: impl Fn(usize) -> Lanes<W> + Copy,
    before: impl Fn(usize) -> Lanes<W> + Copy,
) -> Lanes<W> {
    let gap = recurrence.gap();
    let [cost] = costs::<G, R, W, 1>(
        recurrence,
        dimension,
        #[inline(always)]
        move |axis| match gap {
            Some(gap) => [point(axis) - gap[axis]],
            None => [point(axis) - before(axis)],
        },
    );
    recurrence.skip(cost)
}

/// A measure that counts matches.
pub(crate) trait Counting: Copy + Send + Sync {
    /// The least distance between items of `n` and `m` elements with at most `matches` matches.
    fn at_best<W: Width>(self, matches: Lanes<W>, n: Lanes<W>, m: Lanes<W>) -> Lanes<W>;
}

/// What cell (i, j) is computed from.
///
/// ```text
///           j - 1     j
///   i - 1   diag      up
///   i       left      (i, j)
/// ```
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Cell<W: Width> {
    /// The ground cost of pairing `a[i]` with `b[j]`.
    pub cost: Lanes<W>,
    /// If timed, the same for `a[i - 1]` and `b[j - 1]`.
    pub cost_before: Lanes<W>,
    /// Cell (i - 1, j - 1).
    pub diag: Lanes<W>,
    /// Cell (i - 1, j).
    pub up: Lanes<W>,
    /// Cell (i, j - 1).
    pub left: Lanes<W>,
    /// The cost of skipping `a[i]`, if the recurrence has a gap or is timed. Otherwise it means nothing.
    pub skip_a: Lanes<W>,
    /// The same for `b[j]`.
    pub skip_b: Lanes<W>,
}
