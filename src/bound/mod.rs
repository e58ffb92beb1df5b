//! Lower bounds on distances, from a few numbers an item. Searches use them to skip most items.

mod apart;
mod coarse;
mod coarse_table;
mod envelope;
mod letters;
mod lines;
mod matches;
mod norms;
mod shadow;
mod sieve;

use std::ops::Range;

use fearless_simd::Simd;

pub(crate) use apart::Apart;
pub(crate) use envelope::Envelope;
pub(crate) use letters::Letters;
pub(crate) use lines::{Extremes, MeanReach};
pub(crate) use matches::Matches;
pub(crate) use norms::{Landmarks, Norms, Sketch};
pub(crate) use sieve::{Sieve, Toll, Window};

use crate::runtime::Lanes;
use crate::trajectory::{Cartesian, Points, Trajectories};
use crate::{SimdLevel, Tile, Workspace};

/// Bounds on points look at this many axes at most. Leaving one out only shortens distances.
const MAX_AXES: usize = 8;
/// A smaller difference underflows when it is squared, so a distance may not show it.
pub(crate) const VANISHING: f64 = 1e-150;
/// More than the relative rounding of any distance.
pub(crate) const ROUNDING: f64 = 1e-8;

/// A quick bound that never exceeds the distance as its measure computes it, rounding included.
pub trait LowerBound<C>: Send + Sync {
    /// Appends the numbers that sum up an item: as many for every item.
    fn sketch(&self, items: &C, index: usize, out: &mut Vec<f64>);

    /// The same for a query, which may have more numbers.
    fn sketch_query(&self, queries: &C, index: usize, out: &mut Vec<f64>) {
        self.sketch(queries, index, out);
    }

    /// Writes a bound, not negative, for each of the first `out.len()` targets. That count is a
    /// multiple of [`Sketches::STEP`].
    fn fill(&self, query: &[f64], targets: Sketches<'_>, out: &mut [f64], simd: SimdLevel);

    /// The numbers of a sketch that say where its item lies, for a measure that is not a metric. If
    /// there are any, `fill` is also given whole groups of sketches.
    #[doc(hidden)]
    fn grouped_by(&self) -> Range<usize> {
        0..0
    }

    /// Whether `refine` is worth calling for a query of this length.
    #[doc(hidden)]
    fn can_refine(&self, _query_len: usize) -> bool {
        !self.grouped_by().is_empty()
    }

    /// Raises the `bounds` of a tile of one row by looking at the items themselves, at a small part
    /// of the cost of measuring them. A bound need not be raised past the tile's cutoff.
    #[doc(hidden)]
    fn refine(&self, _tile: Tile<'_, C>, _bounds: &mut [f64], _workspace: &mut Workspace<'_>) {}

    /// Says that the measure has a window, which makes it cheaper and refining less worthwhile.
    #[doc(hidden)]
    fn set_window(&mut self, _window: usize) {}
}

/// The sketches of consecutive items, stored number by number.
#[derive(Clone, Copy, Debug)]
pub struct Sketches<'a> {
    /// For groups of items, the least value of each number among their members.
    values: &'a [f64],
    /// The greatest, which for single items is the same.
    highs: &'a [f64],
    stride: usize,
}

impl<'a> Sketches<'a> {
    /// A multiple of every lane count.
    pub const STEP: usize = 8;

    /// `values` holds every item's first number, then from `stride` on their second, and so on.
    pub fn new(values: &'a [f64], stride: usize) -> Self {
        Self::of_groups(values, values, stride)
    }

    pub(crate) fn of_groups(values: &'a [f64], highs: &'a [f64], stride: usize) -> Self {
        Self {
            values,
            highs,
            stride,
        }
    }

    /// The number at `position` of the first item's sketch, then of the second's, and so on.
    #[inline(always)]
    pub fn numbers(self, position: usize) -> &'a [f64] {
        &self.values[position * self.stride..]
    }

    /// Fills `out` with what `bound` makes of each register's worth of sketches.
    #[inline(always)]
    fn map<S: Simd>(self, simd: S, out: &mut [f64], bound: impl Fn(Targets<'a, S>) -> Lanes<S>) {
        let width = Lanes::<S>::WIDTH;
        for (first, out) in (0..).step_by(width).zip(out.chunks_exact_mut(width)) {
            let sketches =
                Self::of_groups(&self.values[first..], &self.highs[first..], self.stride);
            bound(Targets { simd, sketches }).store(out);
        }
    }
}

/// One sketch a lane.
#[derive(Clone, Copy)]
struct Targets<'a, S> {
    simd: S,
    sketches: Sketches<'a>,
}

impl<S: Simd> Targets<'_, S> {
    #[inline(always)]
    fn get(self, position: usize) -> Lanes<S> {
        Lanes::load(self.simd, self.sketches.numbers(position))
    }

    #[inline(always)]
    fn span(self, position: usize) -> Span<S> {
        let Sketches { highs, stride, .. } = self.sketches;
        Span {
            low: self.get(position),
            high: Lanes::load(self.simd, &highs[position * stride..]),
        }
    }
}

/// The values that one number takes in a group of sketches.
#[derive(Clone, Copy)]
struct Span<S: Simd> {
    low: Lanes<S>,
    high: Lanes<S>,
}

impl<S: Simd> Span<S> {
    #[inline(always)]
    fn at(simd: S, value: f64) -> Self {
        let low = Lanes::splat(simd, value);
        Self { low, high: low }
    }

    #[inline(always)]
    fn up_to(self, Self { high, .. }: Self) -> Self {
        Self { high, ..self }
    }

    #[inline(always)]
    fn with(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    #[inline(always)]
    fn gap(self, other: Self) -> Lanes<S> {
        let apart = (self.low - other.high).max(other.low - self.high);
        apart.max(apart.constant(0.0))
    }
}

/// A bound that holds for exact numbers, lowered so that it holds for computed ones.
#[inline(always)]
fn relaxed<S: Simd>(bound: Lanes<S>) -> Lanes<S> {
    (bound * (1.0 - ROUNDING) - VANISHING).max(bound.constant(0.0))
}

/// Compiles `$body` apart for the usual numbers of axes, so that its loops over them unroll.
macro_rules! with_axes {
    ($count:expr, $axes:ident => $body:expr) => {
        match $count {
            2 => {
                let $axes = 2;
                $body
            }
            3 => {
                let $axes = 3;
                $body
            }
            $axes => $body,
        }
    };
}
use with_axes;

/// How many axes bounds look at.
fn axes(paths: &Trajectories) -> usize {
    paths.cartesian().dimension.min(MAX_AXES)
}

/// One path, on the axes that bounds look at.
#[derive(Clone, Copy)]
pub(crate) struct Outline<'a> {
    coordinates: &'a [f64],
    dimension: usize,
}

impl<'a> Outline<'a> {
    fn new(points: Points<'a>, index: usize) -> Self {
        Self {
            coordinates: points.path(index),
            dimension: points.dimension,
        }
    }

    fn axes(self) -> usize {
        self.dimension.min(MAX_AXES)
    }

    fn len(self) -> usize {
        self.coordinates.len() / self.dimension
    }

    fn point(self, index: usize) -> &'a [f64] {
        &self.coordinates[index * self.dimension..][..self.axes()]
    }

    /// Some of its points. If there are none, one nearby stands in for them.
    fn stretch(self, points: Range<usize>) -> Self {
        let start = points.start.min(self.len() - 1);
        let numbers = start * self.dimension..points.end.max(start + 1) * self.dimension;
        Self {
            coordinates: &self.coordinates[numbers],
            ..self
        }
    }

    fn along(self, axis: usize) -> impl Iterator<Item = f64> {
        let points = self.coordinates.chunks_exact(self.dimension);
        points.map(move |point| point[axis])
    }

    /// Appends the first point and the last.
    fn push_ends(self, out: &mut Vec<f64>) {
        out.extend(self.point(0).iter().chain(self.point(self.len() - 1)));
    }

    /// Appends the least and the greatest value on each axis in turn.
    fn push_box(self, out: &mut Vec<f64>) {
        for axis in 0..self.axes() {
            out.extend(extent(self.along(axis)));
        }
    }
}

/// The least and the greatest of some values.
#[inline(always)]
fn extent(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::MAX, f64::MIN], |[low, high], x| {
        [
            if x < low { x } else { low },
            if x > high { x } else { high },
        ]
    })
}

/// The most by which rounding can move a sum of `terms` numbers whose sizes add up to `size`.
fn summing_error(terms: usize, size: f64) -> f64 {
    2.0 * (terms + 2) as f64 * f64::EPSILON * size
}
