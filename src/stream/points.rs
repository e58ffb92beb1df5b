//! Borrowed points, and the geometry that every stage shares.

use std::borrow::Cow;
use std::slice::ChunksExact;

use super::Embedding;
use crate::extremes::{greater, lesser};
use crate::{Error, PointFault, Result, check};

/// Squared distances between coordinates up to this size cannot overflow.
const LARGEST_COORDINATE: f64 = 1e100;

/// Points in memory, one after another.
#[derive(Clone, Copy, Debug)]
pub struct Points<'a> {
    pub(super) values: &'a [f64],
    pub(super) dimension: usize,
}

impl<'a> Points<'a> {
    /// Views `values` as points of `dimension` coordinates each.
    ///
    /// # Errors
    /// If `dimension` is 0, or does not divide the number of values.
    pub fn new(values: &'a [f64], dimension: usize) -> Result<Self> {
        check::at_least("the number of coordinates", dimension, 1)?;
        let whole = values.len().next_multiple_of(dimension);
        Error::check_count("coordinates", values.len(), whole)?;
        Ok(Self { values, dimension })
    }

    /// The number of points.
    pub fn len(self) -> usize {
        self.values.len() / self.dimension
    }

    /// Whether there are no points.
    pub fn is_empty(self) -> bool {
        self.values.is_empty()
    }

    #[inline(always)]
    pub(super) fn row(self, row: usize) -> &'a [f64] {
        &self.values[row * self.dimension..][..self.dimension]
    }

    pub(super) fn rows(self) -> ChunksExact<'a, f64> {
        self.values.chunks_exact(self.dimension)
    }

    /// The points that are not left out, with their rows.
    #[inline(always)]
    pub(super) fn kept(self) -> impl Iterator<Item = (usize, &'a [f64])> {
        self.rows()
            .enumerate()
            .filter(|(_, point)| !point[0].is_nan())
    }

    /// The points in the space where their distances are taken.
    pub(super) fn measured(self, embedding: &Embedding) -> Measured<'a> {
        let mut values = Cow::Borrowed(self.values);
        if !embedding.is_identity() {
            values = Cow::Owned(Vec::new());
            embedding.apply(self.values, self.dimension, values.to_mut());
        }
        let dimension = embedding.dimension(self.dimension);
        Measured { values, dimension }
    }

    /// Other values, as points of this dimension.
    pub(super) fn with(self, values: &[f64]) -> Points<'_> {
        let dimension = self.dimension;
        Points { values, dimension }
    }

    /// A copy of the given rows.
    pub(super) fn gather(self, rows: impl ExactSizeIterator<Item = usize>) -> Vec<f64> {
        let mut values = vec![0.0; rows.len() * self.dimension];
        with_dimension!(self.dimension, dimension => {
            for (point, row) in values.chunks_exact_mut(dimension).zip(rows) {
                point.copy_from_slice(&self.values[row * dimension..][..dimension]);
            }
        });
        values
    }

    /// Fails at the first unusable coordinate. The first of these points is row `first_row`.
    pub(super) fn check(self, first_row: u64) -> Result<()> {
        let usable = |value: &f64| value.abs() <= LARGEST_COORDINATE;
        // Without an early exit, the common case is vectorised.
        if self.values.iter().fold(true, |all, x| all & usable(x)) {
            return Ok(());
        }
        let position = self.values.iter().take_while(|x| usable(x)).count();
        let fault = match self.values[position] {
            value if value.is_finite() => PointFault::TooLarge(value),
            value => PointFault::NotFinite(value),
        };
        let row = first_row + (position / self.dimension) as u64;
        Err(Error::Row { row, fault })
    }

    /// As [`Self::check`], for a source that may leave rows out.
    pub(super) fn check_kept(self, first_row: u64, leaves_out: bool) -> Result<()> {
        let checked = self.check(first_row);
        if checked.is_ok() || !leaves_out {
            return checked;
        }
        let kept = (first_row..).zip(self.rows());
        let mut kept = kept.filter(|(_, point)| !point.iter().all(|x| x.is_nan()));
        kept.try_for_each(|(row, point)| self.with(point).check(row))
    }

    /// Fails if all the points are so near 0 that they would seem to be one.
    pub(super) fn check_scale(self) -> Result<()> {
        let largest = self.values.iter().fold(0.0, |most, x| x.abs().max(most));
        if largest > 0.0 && largest < 1.0 / LARGEST_COORDINATE {
            return Err(Error::TinyCoordinates { largest });
        }
        Ok(())
    }

    pub(super) fn check_dimension(self, expected: usize) -> Result<()> {
        Error::check_count("coordinates in a point", self.dimension, expected)
    }
}

/// Points under an [`Embedding`].
pub(super) struct Measured<'a> {
    pub values: Cow<'a, [f64]>,
    dimension: usize,
}

impl Measured<'_> {
    pub fn points(&self) -> Points<'_> {
        let (values, dimension) = (&*self.values, self.dimension);
        Points { values, dimension }
    }
}

/// Compiles `$body` twice: for three coordinates, where its loops unroll, and for any number.
macro_rules! with_dimension {
    ($value:expr, $dimension:ident => $body:expr) => {
        if $value == 3 {
            let $dimension = 3;
            $body
        } else {
            #[allow(
                clippy::redundant_locals,
                reason = "callers may reuse the value's name"
            )]
            let $dimension = $value;
            $body
        }
    };
}
pub(super) use with_dimension;

#[inline(always)]
pub(super) fn distance(a: &[f64], b: &[f64]) -> f64 {
    with_dimension!(a.len(), dimension => {
        let pairs = a[..dimension].iter().zip(&b[..dimension]);
        pairs.map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
    })
}

/// The squared distance from `point` to the nearest point of a box.
#[inline(always)]
pub(super) fn squared_gap(point: &[f64], low: &[f64], high: &[f64]) -> f64 {
    let mut sum = 0.0;
    for ((&x, &low), &high) in point.iter().zip(low).zip(high) {
        let gap = x - lesser(greater(x, low), high);
        sum += gap * gap;
    }
    sum
}

/// A box with sides along the axes.
#[derive(Clone, Debug)]
pub(super) struct Bounds {
    pub low: Vec<f64>,
    pub high: Vec<f64>,
}

impl Bounds {
    /// The least box around `points`.
    pub fn of(points: Points<'_>) -> Self {
        // Several points a step give the compiler independent chains to vectorise.
        let dimension = points.dimension;
        let width = dimension * (48 / dimension).max(1);
        let mut low = vec![f64::INFINITY; width];
        let mut high = vec![f64::NEG_INFINITY; width];
        for values in points.values.chunks(width) {
            for ((low, high), &value) in low.iter_mut().zip(&mut high).zip(values) {
                (*low, *high) = (lesser(*low, value), greater(*high, value));
            }
        }
        for place in (dimension..width).rev() {
            low[place - dimension] = lesser(low[place - dimension], low[place]);
            high[place - dimension] = greater(high[place - dimension], high[place]);
        }
        low.truncate(dimension);
        high.truncate(dimension);
        Self { low, high }
    }

    /// All of space.
    pub fn everything(dimension: usize) -> Self {
        let [low, high] = [f64::NEG_INFINITY, f64::INFINITY].map(|side| vec![side; dimension]);
        Self { low, high }
    }

    /// Grows to hold `other` too.
    pub fn include(&mut self, other: &Self) {
        for axis in 0..self.low.len() {
            self.low[axis] = lesser(self.low[axis], other.low[axis]);
            self.high[axis] = greater(self.high[axis], other.high[axis]);
        }
    }

    pub fn diagonal(&self) -> f64 {
        distance(&self.low, &self.high)
    }

    pub fn middle(&self) -> Vec<f64> {
        let sides = self.low.iter().zip(&self.high);
        sides.map(|(&low, &high)| low.midpoint(high)).collect()
    }

    pub fn longest_axis(&self) -> usize {
        let side = |axis: usize| self.high[axis] - self.low[axis];
        let longest = (0..self.low.len()).max_by(|&a, &b| side(a).total_cmp(&side(b)));
        longest.unwrap_or(0)
    }

    pub fn contains(&self, point: &[f64]) -> bool {
        squared_gap(point, &self.low, &self.high) == 0.0
    }
}
