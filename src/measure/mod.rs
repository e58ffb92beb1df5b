//! The ways of comparing two paths or sequences, one file each.

mod discrete_frechet;
mod dtw;
mod edit;
mod edr;
pub(crate) mod elastic;
mod erp;
mod euclidean;
mod frechet;
mod hausdorff;
mod lcss;
mod matching;
mod sspd;
mod synchronous;
mod twed;
mod weighted_edit;
mod windowed;

pub use discrete_frechet::DiscreteFrechet;
pub use dtw::{Dtw, DtwCost};
pub use edit::Edit;
pub use edr::Edr;
pub use erp::Erp;
pub use euclidean::Euclidean;
pub use frechet::Frechet;
pub use hausdorff::Hausdorff;
pub use lcss::Lcss;
pub use matching::Match;
pub use sspd::Sspd;
pub use synchronous::Synchronous;
pub use twed::Twed;
pub use weighted_edit::WeightedEdit;
pub(crate) use windowed::ReadsWindow;
pub use windowed::{Warping, Windowed};

pub use crate::engine::{Tile, Workspace};

use crate::bound::{Sieve, Toll};
use crate::engine::Sweep;
use crate::{Alignment, Collection, Error, LowerBound, Result, Runtime, Trajectories};

/// The [`Measure::batch_gain`] of a measure that fetches a target more slowly than it compares it.
pub(crate) const CHEAP_GAIN: f64 = 8.0;

/// A distance between the items of collections of type `C`.
///
/// A pair's distance must have the same bits in either order, and in whichever tile it falls.
pub trait Measure<C: Collection>: Send + Sync {
    /// `Some(self)` for a [`Metric`], which lets code that holds only a measure build a tree.
    fn as_metric(&self) -> Option<&dyn Metric<C>> {
        None
    }

    /// A way to rule out pairs of items like these without measuring them.
    fn lower_bound(&self, _items: &C) -> Option<Box<dyn LowerBound<C>>> {
        None
    }

    /// About how many times cheaper a pair is in a tile of many rows than in a tile of one.
    /// A search that can rule out too little to make up for this compares everything instead.
    #[doc(hidden)]
    fn batch_gain(&self) -> f64 {
        1.5
    }

    /// The greatest relative error of a distance between items of up to `n` and `m` points, in a
    /// tile that asks for [single precision](Tile::single): `|single - double| <= error * double`.
    ///
    /// It is a bound, whatever the offset and scale of the data. For [`Dtw`] and
    /// [`DiscreteFrechet`] it is `1e-4 + 6e-8 (n + m)`, and never over 6e-4. It is 0 for a measure
    /// that takes no notice of the request, and so gains nothing from it.
    fn single_error(&self, _n: usize, _m: usize) -> f64 {
        0.0
    }

    /// The most by which a distance to one of `items` can be off, beside a tiny share of itself.
    /// A search by the triangle inequality leaves that much room.
    fn noise(&self, _items: &C) -> f64 {
        0.0
    }

    /// Whether distances depend on the times of the points, which must then be kept as they are.
    fn reads_times(&self) -> bool {
        false
    }

    /// The alignment of the one pair of a checked tile, if this measure has alignments.
    fn align(&self, _pair: Tile<'_, C>, _workspace: &mut Workspace<'_>) -> Option<Alignment> {
        None
    }

    /// How [`find`](crate::find()) looks for a part among items that are comparable, if it can.
    #[doc(hidden)]
    fn scanner<'a>(
        &'a self,
        _part: (&C, usize),
        _items: &'a C,
        _runtime: &Runtime,
    ) -> Option<Scanner<'a, C>> {
        None
    }

    /// About how many cells of a plain table a pair of these lengths is worth, at most. Calls
    /// that are worth few stay on one thread, so a measure that is far dearer than its table says so.
    #[doc(hidden)]
    fn worst_cells(&self, n: usize, m: usize) -> usize {
        n.saturating_mul(m)
    }

    /// Refuses, before any work, items or options that this measure cannot take.
    ///
    /// # Errors
    /// With the reason for the refusal.
    fn check(&self, _tile: Tile<'_, C>) -> Result<()> {
        Ok(())
    }

    /// Writes the distances of a checked tile that is not empty to `out`, row after row. Once
    /// the workspace's runtime is cancelled, it may leave them unfinished.
    fn fill(&self, tile: Tile<'_, C>, out: &mut [f64], workspace: &mut Workspace<'_>);
}

/// A measure for which the triangle inequality holds.
pub trait Metric<C: Collection>: Measure<C> {
    /// Tells this metric, with its options, from every other. A saved tree records it.
    fn name(&self) -> String;
}

/// What a search inside items needs of a measure.
#[doc(hidden)]
pub struct Scanner<'a, C> {
    pub(crate) table: Box<dyn Sweep<C> + 'a>,
    pub(crate) sieve: Option<Sieve<'a>>,
}

impl<'a> Scanner<'a, Trajectories> {
    fn on_paths(
        table: Box<dyn Sweep<Trajectories> + 'a>,
        toll: Toll<'a>,
        part: (&Trajectories, usize),
        paths: &'a Trajectories,
    ) -> Self {
        let sieve = Some(Sieve::new(toll, part, paths));
        Self { table, sieve }
    }
}

/// Refuses paths that have no times, in the name of the measure that needs them.
fn check_times(tile: Tile<'_, Trajectories>, measure: &'static str) -> Result<()> {
    let timed = |paths: &Trajectories| paths.times().is_some() || paths.is_empty();
    let are_timed = timed(tile.queries) && timed(tile.targets);
    are_timed.then_some(()).ok_or(Error::NeedsTimes(measure))
}

/// The [`Metric::name`] of a metric that was given some numbers.
fn name_with(kind: &str, numbers: &[f64]) -> String {
    let as_json = |&number: &f64| serde_json::Value::from(number).to_string();
    let numbers: Vec<_> = numbers.iter().map(as_json).collect();
    format!("{kind} [{}]", numbers.join(", "))
}

/// The same as [`Measure::worst_cells`] for every pair between two collections.
pub(crate) fn worst_cells_between<C: Collection>(
    measure: &dyn Measure<C>,
    sides: [&C; 2],
) -> usize {
    worst_cells_of(
        measure,
        sides[0],
        sides.map(|side| (side.len(), side.total_len())),
    )
}

/// The same for two groups of items like `items`, each given as its number of items and of points.
pub(crate) fn worst_cells_of<C: Collection>(
    measure: &dyn Measure<C>,
    items: &C,
    groups: [(usize, usize); 2],
) -> usize {
    let [n, m] = groups.map(|(count, points)| 1 + points / count.max(1));
    let factors = [groups[0].0, groups[1].0, items.point_cost()];
    factors
        .into_iter()
        .fold(measure.worst_cells(n, m), usize::saturating_mul)
}
