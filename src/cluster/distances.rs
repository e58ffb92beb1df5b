//! What a clustering is computed from.

use super::matrix::{Matrix, Shape, Values, each_precision};
use super::measured::{Measured, UnderMeasure};
use crate::pairwise::pair_count;
use crate::{Collection, Error, Measure, Result, Runtime, check};

/// Past this many measured items, k-medoids and the choice of k search on a sample, single linkage
/// holds no matrix, and the other linkages work inside theirs.
pub const FULL_MATRIX_ITEMS: usize = 10_000;

/// The way out for the methods that need every distance at once.
pub(super) const MATRIX_ADVICE: &str =
    "use float32 or fewer items; k-medoids, single linkage and DBSCAN need no such matrix";

/// The type in which a matrix of distances is held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
pub enum Precision {
    /// Eight bytes a pair.
    #[default]
    #[strum(serialize = "float64")]
    F64,
    /// Four bytes a pair, and seven digits.
    #[strum(serialize = "float32")]
    F32,
}

/// The distances among some items: a matrix that the caller has, which is never copied or
/// changed, or a measure that gives one once the other options have been checked.
pub struct Distances<'a> {
    len: usize,
    source: Source<'a>,
}

enum Source<'a> {
    Given(Matrix<'a>),
    /// A matrix that has been validated.
    Held(Matrix<'a>),
    Measured(Box<dyn Measured + 'a>),
}

impl<'a> Distances<'a> {
    /// The distances that `measure` gives among `items`.
    ///
    /// # Errors
    /// If the measure cannot compare the items.
    pub fn measured<C: Collection>(
        items: &'a C,
        measure: &'a dyn Measure<C>,
        precision: Precision,
    ) -> Result<Self> {
        Ok(Self {
            len: items.len(),
            source: Source::Measured(Box::new(UnderMeasure::new(items, measure, precision)?)),
        })
    }

    /// A matrix in the order of [`pdist`](crate::pdist).
    ///
    /// # Errors
    /// If no number of items has that many pairs.
    pub fn condensed(values: impl Into<Values<'a>>) -> Result<Self> {
        let values = values.into();
        let pairs = each_precision!(values, values => values.len());
        let len = (2 * pairs).isqrt() + 1;
        if pair_count(len) != pairs {
            return Err(Error::NotCondensed { len: pairs });
        }
        Ok(Self::given(values, len, Shape::Condensed))
    }

    /// A symmetric matrix with a diagonal of 0, row after row.
    ///
    /// # Errors
    /// If the number of values is not a square.
    pub fn square(values: impl Into<Values<'a>>) -> Result<Self> {
        let values = values.into();
        let count = each_precision!(values, values => values.len());
        let len = count.isqrt();
        Error::check_count("values in a square matrix", count, len * len)?;
        Ok(Self::given(values, len, Shape::Square))
    }

    /// A valid matrix that is at hand already, for one more computation.
    pub(super) fn held(matrix: &Matrix<'a>) -> Self {
        let (len, source) = (matrix.len, Source::Held(*matrix));
        Self { len, source }
    }

    fn given(values: Values<'a>, len: usize, shape: Shape) -> Self {
        let source = Source::Given(Matrix { values, len, shape });
        Self { len, source }
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The items and their measure, unless there is a matrix or they number at most `limit`.
    pub(super) fn measured_past(&self, limit: usize) -> Option<&dyn Measured> {
        match &self.source {
            Source::Measured(items) if self.len > limit => Some(&**items),
            _ => None,
        }
    }

    /// Fails unless the items can form `k` clusters.
    pub(super) fn check_k(&self, k: usize) -> Result<()> {
        if self.is_empty() {
            return Err(Error::NoPaths);
        }
        check::some_of("k", k, "items", self.len)
    }

    /// Runs `work`, which will report `units` of progress, on the pool with a valid matrix.
    /// `advice` is the way out if that does not fit.
    pub(super) fn with_matrix<T: Send>(
        &self,
        units: u64,
        advice: &'static str,
        runtime: &Runtime,
        work: impl FnOnce(&Matrix<'_>) -> Result<T> + Send,
    ) -> Result<T> {
        runtime.install(|| {
            let computed;
            let matrix = match &self.source {
                Source::Held(matrix) => *matrix,
                Source::Given(matrix) => matrix.validated(runtime)?,
                Source::Measured(items) => {
                    runtime.plan(pair_count(self.len) as u64 + units);
                    computed = items.matrix(advice, runtime)?;
                    computed.view().validated(runtime)?
                }
            };
            runtime.plan(units);
            work(&matrix)
        })
    }
}
