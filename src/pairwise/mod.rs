//! One distance, or a matrix of them, in memory or on disk.

mod cutter;
mod draft;
mod item;
mod layout;
mod on_disk;
mod order;
mod pair;
mod schedule;

use std::fmt;

pub(crate) use cutter::MAX_TILE_ROWS;
pub use item::Item;
pub use layout::Float;
pub(crate) use layout::{condensed_row_start, pair_count};
pub(crate) use order::{BLOCK, sort_by_len, sorted_in_blocks};
pub use pair::{align, distance};

pub use crate::engine::{Alignment, Step};
pub(crate) use schedule::Part;

use self::layout::Layout;
use crate::runtime::{Allocation, Footprint};
use crate::{Collection, Measure, Result, Runtime, Tile};

/// The distance of every pair `i < j`, in SciPy's condensed order: (0, 1), (0, 2), ..., (1, 2), ...
///
/// ```
/// use pathkin::{Edit, Runtime, Sequences, pdist};
///
/// let words = Sequences::from_text(["snore", "bored", "shore"]);
/// let distances: Vec<f64> = pdist(&words, &Edit, &Runtime::new())?;
/// assert_eq!(distances, [3.0, 1.0, 3.0]);
/// # Ok::<(), pathkin::Error>(())
/// ```
///
/// # Errors
/// If the measure cannot compare the items, or the result does not fit in memory.
pub fn pdist<T: Float, C: Collection>(
    items: &C,
    measure: &dyn Measure<C>,
    runtime: &Runtime,
) -> Result<Vec<T>> {
    Pairs::within(items, measure)?.to_vec(runtime)
}

/// The distance from every query to every target, one row a query.
///
/// # Errors
/// As [`pdist`].
pub fn cdist<T: Float, C: Collection>(
    queries: &C,
    targets: &C,
    measure: &dyn Measure<C>,
    runtime: &Runtime,
) -> Result<Vec<T>> {
    Pairs::between(queries, targets, measure)?.to_vec(runtime)
}

/// A checked matrix of distances that is yet to be computed.
pub struct Pairs<'a, C> {
    queries: &'a C,
    /// `None` for the pairs within `queries`.
    targets: Option<&'a C>,
    measure: &'a dyn Measure<C>,
    single: bool,
}

impl<'a, C: Collection> Pairs<'a, C> {
    /// The matrix of [`pdist`].
    ///
    /// # Errors
    /// If the measure cannot compare the items.
    pub fn within(items: &'a C, measure: &'a dyn Measure<C>) -> Result<Self> {
        let pairs = Self::between(items, items, measure)?;
        Ok(Self {
            targets: None,
            ..pairs
        })
    }

    /// The matrix of [`cdist`].
    ///
    /// # Errors
    /// If the measure cannot compare the items.
    pub fn between(queries: &'a C, targets: &'a C, measure: &'a dyn Measure<C>) -> Result<Self> {
        if !queries.is_empty() && !targets.is_empty() {
            Footprint::SEARCH.check_counts(|| (0, queries.len() + targets.len()))?;
            let indices: Vec<_> = (0..queries.len().max(targets.len())).collect();
            let (rows, columns) = (&indices[..queries.len()], &indices[..targets.len()]);
            check(Tile::new(queries, rows, targets, columns), measure)?;
        }
        Ok(Self {
            queries,
            targets: Some(targets),
            measure,
            single: false,
        })
    }

    /// Sets whether to compute in single precision, which is two to three times quicker for
    /// [`Dtw`](crate::Dtw) and [`DiscreteFrechet`](crate::DiscreteFrechet). Each distance is then
    /// within [`Measure::single_error`] of the default one, and depends only on its pair.
    ///
    /// ```
    /// use pathkin::pairwise::Pairs;
    /// use pathkin::{Dtw, Runtime, Space, Trajectories};
    ///
    /// let paths = [5e6, 5e6 + 0.1].map(|y| [[0.0, y], [10.0, y]]);
    /// let (paths, dtw) = (Trajectories::from_paths(paths, Space::Planar)?, Dtw::default());
    /// let pairs = Pairs::within(&paths, &dtw)?.single_precision(true);
    /// let distances: Vec<f64> = pairs.to_vec(&Runtime::new())?;
    /// assert!((distances[0] - 0.2).abs() < 1e-7);
    /// # Ok::<(), pathkin::Error>(())
    /// ```
    pub fn single_precision(self, single: bool) -> Self {
        Self { single, ..self }
    }

    /// The matrix's shape: one side if it is condensed, and otherwise two.
    pub fn shape(&self) -> Vec<usize> {
        match self.targets {
            None => vec![pair_count(self.queries.len())],
            Some(targets) => vec![self.queries.len(), targets.len()],
        }
    }

    /// Computes the matrix in memory.
    ///
    /// # Errors
    /// If it does not fit, or a distance overflows `T`.
    pub fn to_vec<T: Float>(&self, runtime: &Runtime) -> Result<Vec<T>> {
        self.in_memory(
            "use float32, write it to a .npy file with out, or compare fewer items at a time",
            runtime,
        )
    }

    pub(crate) fn in_memory<T: Float>(
        &self,
        advice: &'static str,
        runtime: &Runtime,
    ) -> Result<Vec<T>> {
        let len = self.shape().into_iter().map(|side| side as u128).product();
        let mut out = Allocation { what: self, advice }.zeros(len)?;
        self.fill_part(&self.whole(), &mut out, runtime)?;
        Ok(out)
    }

    fn whole(&self) -> Part {
        let rows = 0..self.queries.len();
        match self.targets {
            None => Part::Within(rows),
            Some(targets) => Part::Between(rows, 0..targets.len()),
        }
    }

    /// Fills `out` with `part`, laid out as a matrix of its own.
    pub(crate) fn fill_part<T: Float>(
        &self,
        part: &Part,
        out: &mut [T],
        runtime: &Runtime,
    ) -> Result<()> {
        /// Fewer targets than this would leave lanes empty, so they trade places with the queries.
        const FEW_TARGETS: usize = 64;
        let (queries, targets) = (self.queries, self.targets.unwrap_or(self.queries));
        let (rows, columns, layout) = match part {
            Part::Within(rows) => (
                (queries, rows),
                (queries, rows),
                Layout::Condensed(rows.len()),
            ),
            Part::Between(rows, columns) if columns.len() < FEW_TARGETS.min(rows.len()) => (
                (targets, columns),
                (queries, rows),
                Layout::Transposed(columns.len()),
            ),
            Part::Between(rows, columns) => (
                (queries, rows),
                (targets, columns),
                Layout::Rows(columns.len()),
            ),
        };
        let measure = (self.measure, self.single);
        schedule::fill(rows, columns, measure, layout, out, runtime)
    }
}

/// As the subject of a sentence.
impl<C: Collection> fmt::Display for Pairs<'_, C> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let n = self.queries.len();
        match self.targets {
            None => write!(formatter, "the {} distances among {n} items", pair_count(n)),
            Some(targets) => write!(formatter, "{n} by {} distances", targets.len()),
        }
    }
}

/// Checks `queries` against `targets` that have been checked among themselves.
pub(crate) fn check_against_first<C: Collection>(
    queries: &C,
    targets: &C,
    measure: &dyn Measure<C>,
) -> Result<()> {
    if queries.is_empty() {
        return Ok(());
    }
    let columns: Vec<_> = (0..queries.len()).collect();
    check(Tile::new(targets, &[0], queries, &columns), measure)
}

fn check<C: Collection>(tile: Tile<'_, C>, measure: &dyn Measure<C>) -> Result<()> {
    /// A full register of targets on each of many threads.
    const MOST_IN_LANES: usize = 256;
    tile.queries.check_comparable(tile.targets)?;
    Footprint::LANES.check_counts(|| {
        let sides = [(tile.queries, tile.rows), (tile.targets, tile.columns)];
        let in_lanes = |(items, indices): (&C, &[usize])| {
            let lengths = indices.iter().map(|&index| items.item_len(index));
            let longest = lengths.clone().max().unwrap_or(0);
            lengths.sum::<usize>().min(longest * MOST_IN_LANES) * items.point_cost()
        };
        (sides.map(in_lanes).into_iter().max().unwrap_or(0), 0)
    })?;
    measure.check(tile)
}
