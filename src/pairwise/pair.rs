//! One pair: its distance, and its alignment.

use std::borrow::Borrow;

use super::{Item, check};
use crate::{Alignment, Collection, Error, Measure, Result, Runtime, Tile, Workspace};

/// The distance between two [`Item`]s. A long pair uses all lanes and threads.
///
/// ```
/// use pathkin::{DiscreteFrechet, Runtime, distance};
///
/// let (a, b) = ([[0.0, 0.0], [10.0, 0.0]], [[0.0, 3.0], [10.0, 2.0]]);
/// assert_eq!(distance(&a, &b, &DiscreteFrechet, &Runtime::new())?, 3.0);
/// # Ok::<(), pathkin::Error>(())
/// ```
///
/// # Errors
/// If an index is out of range, or the measure cannot compare the items.
pub fn distance<C: Collection>(
    a: impl Item<C>,
    b: impl Item<C>,
    measure: &dyn Measure<C>,
    runtime: &Runtime,
) -> Result<f64> {
    on_pair(a, b, measure, runtime, |pair, workspace| {
        // The target is the one that is copied into lanes.
        let is_shorter =
            pair.queries.item_len(pair.rows[0]) < pair.targets.item_len(pair.columns[0]);
        let swapped = Tile::new(pair.targets, pair.columns, pair.queries, pair.rows);
        let mut out = [0.0];
        measure.fill(if is_shorter { swapped } else { pair }, &mut out, workspace);
        out[0]
    })
}

/// Runs `work` on the checked tile of one pair.
fn on_pair<C: Collection, T>(
    a: impl Item<C>,
    b: impl Item<C>,
    measure: &dyn Measure<C>,
    runtime: &Runtime,
    work: impl FnOnce(Tile<'_, C>, &mut Workspace<'_>) -> T,
) -> Result<T> {
    let (a, b) = (a.locate()?, b.locate()?);
    let (a, b): ((&C, _), (&C, _)) = ((a.0.borrow(), a.1), (b.0.borrow(), b.1));
    for (items, index) in [a, b] {
        Error::check_index(index, items.len())?;
    }
    let (rows, columns) = ([a.1], [b.1]);
    let pair = Tile::new(a.0, &rows, b.0, &columns);
    check(pair, measure)?;
    let mut workspace = Workspace::new(runtime);
    workspace.reports_cells = true;
    let result = work(pair, &mut workspace);
    runtime.check().map(|()| result)
}

/// The pairs and gaps that give two items their [`distance`], in little more time and in memory
/// linear in their lengths.
///
/// ```
/// use pathkin::pairwise::Step::{Both, OnlyA};
/// use pathkin::{Edit, Runtime, align};
///
/// let alignment = align("cart", "cat", &Edit, &Runtime::new())?;
/// assert_eq!(alignment.steps, [Both(0, 0), Both(1, 1), OnlyA(2), Both(3, 2)]);
/// # Ok::<(), pathkin::Error>(())
/// ```
///
/// # Errors
/// As [`distance`], and unless the measure is DTW, discrete Fréchet, LCSS, EDR, ERP or edit distance.
pub fn align<C: Collection>(
    a: impl Item<C>,
    b: impl Item<C>,
    measure: &dyn Measure<C>,
    runtime: &Runtime,
) -> Result<Alignment> {
    let align = |pair: Tile<'_, C>, workspace: &mut Workspace<'_>| measure.align(pair, workspace);
    on_pair(a, b, measure, runtime, align)?.ok_or(Error::NoAlignment)
}
