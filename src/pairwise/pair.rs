//! One pair: its distance, and its alignment.

use super::check;
use crate::{Collection, Error, Measure, Result, Runtime, Step, Tile, Workspace};

/// How a distance comes about.
#[derive(Clone, Debug, PartialEq)]
pub struct Alignment {
    /// The same as [`distance`] gives.
    pub distance: f64,
    /// From the items' starts to their ends. Under DTW and discrete Fréchet all are pairs, and a
    /// point may be in several. Under the others each element is in one step; a pair is a match
    /// under LCSS, and a match or a substitution under EDR and edit distance.
    pub steps: Vec<Step>,
}

/// The distance between two items, each given as a collection and an index into it. A long pair
/// uses all lanes and threads.
///
/// # Errors
/// If an index is out of range, or the measure cannot compare the items.
pub fn distance<C: Collection>(
    a: (&C, usize),
    b: (&C, usize),
    measure: &dyn Measure<C>,
    runtime: &Runtime,
) -> Result<f64> {
    measure_pair(a, b, measure, &mut Workspace::new(runtime))
}

fn measure_pair<C: Collection>(
    a: (&C, usize),
    b: (&C, usize),
    measure: &dyn Measure<C>,
    workspace: &mut Workspace<'_>,
) -> Result<f64> {
    for (items, index) in [a, b] {
        Error::check_index(index, items.len())?;
    }
    // The target is the one that is copied into lanes.
    let swapped = workspace.steps.is_none() && a.0.item_len(a.1) < b.0.item_len(b.1);
    let (a, b) = if swapped { (b, a) } else { (a, b) };
    let (rows, columns) = ([a.1], [b.1]);
    let tile = Tile::new(a.0, &rows, b.0, &columns);
    check(tile, measure)?;
    let mut out = [0.0];
    workspace.reports_cells = true;
    measure.fill(tile, &mut out, workspace);
    workspace.runtime.check().map(|()| out[0])
}

/// The pairs and gaps that give two items their [`distance`], in little more time and in memory
/// linear in their lengths.
///
/// ```
/// use pathkin::Step::{Both, OnlyA};
/// use pathkin::{Edit, Runtime, Sequences, align};
///
/// let words = Sequences::from_text(["cart", "cat"]);
/// let alignment = align((&words, 0), (&words, 1), &Edit, &Runtime::new())?;
/// assert_eq!(alignment.steps, [Both(0, 0), Both(1, 1), OnlyA(2), Both(3, 2)]);
/// # Ok::<(), pathkin::Error>(())
/// ```
///
/// # Errors
/// As [`distance`], and unless the measure is DTW, discrete Fréchet, LCSS, EDR, ERP or edit distance.
pub fn align<C: Collection>(
    a: (&C, usize),
    b: (&C, usize),
    measure: &dyn Measure<C>,
    runtime: &Runtime,
) -> Result<Alignment> {
    if !measure.aligns() {
        return Err(Error::NoAlignment);
    }
    let mut workspace = Workspace::new(runtime);
    workspace.steps = Some(Vec::new());
    let distance = measure_pair(a, b, measure, &mut workspace)?;
    let steps = workspace.steps.unwrap_or_default();
    Ok(Alignment { distance, steps })
}
