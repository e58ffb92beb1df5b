//! Runs a recurrence over a tile: side by side in packs, or pair by pair on the wavefront.

mod packs;

use std::ops::Range;

use self::packs::{STRIP_ROWS, run};
use super::ground::Ground;
use super::{ANY, Recurrence, Tile, Workspace, wavefront};
use crate::trajectory::{Cartesian, Points};

/// Writes the tile's distances to `out`, row after row.
pub(crate) fn fill<G: Ground, R: Recurrence, C: Cartesian>(
    recurrence: R,
    tile: Tile<'_, C>,
    out: &mut [f64],
    workspace: &mut Workspace<'_>,
) {
    let (queries, targets) = (tile.queries.cartesian(), tile.targets.cartesian());
    let one_by_one = |positions: Range<usize>, out: &mut [f64], workspace: &mut Workspace<'_>| {
        tile.fill_columns(positions, out, |query, target| {
            let pair = [queries.path(query), targets.path(target)];
            wavefront::distance::<G, R>(recurrence, pair, queries.dimension, tile.window, workspace)
        });
    };
    if workspace.steps.is_some() {
        return one_by_one(0..1, out, workspace);
    }
    let batch = Batch {
        queries,
        targets,
        one_by_one: &one_by_one,
        mean_query_len: tile.mean_query_len(),
        rows: tile.rows,
        columns: tile.columns,
        first_row: &|position| tile.first_row(position),
        window: tile.window,
        cutoff: tile.cutoff,
    };
    let run = match batch.queries.dimension {
        _ if G::ON_SPHERE => run::<G, R, 3>,
        1 => run::<G, R, 1>,
        2 => run::<G, R, 2>,
        3 => run::<G, R, 3>,
        _ => run::<G, R, ANY>,
    };
    run(recurrence, &batch, out, workspace);
}

/// A tile without its collection's type, so that each kernel is compiled once.
struct Batch<'a> {
    queries: Points<'a>,
    targets: Points<'a>,
    rows: &'a [usize],
    columns: &'a [usize],
    first_row: &'a dyn Fn(usize) -> usize,
    window: Option<usize>,
    cutoff: f64,
    mean_query_len: usize,
    /// Fills the columns at some positions by the wavefront.
    one_by_one: &'a OneByOne<'a>,
}

type OneByOne<'a> = dyn Fn(Range<usize>, &mut [f64], &mut Workspace<'_>) + 'a;

impl Batch<'_> {
    /// Whether `members` would leave so much of a register idle that the wavefront is quicker.
    /// Both count the vectors that they would fill.
    fn is_sparse(&self, members: &[usize], width: usize) -> bool {
        /// What starting a strip costs the wavefront, in columns.
        const RAMP: usize = 100;
        let n = self.mean_query_len;
        let lengths = members.iter().map(|&member| self.targets.len(member));
        let columns = |m: usize| match self.window {
            Some(window) => m.min(
                window
                    .saturating_mul(2)
                    .saturating_add(m.abs_diff(n) + STRIP_ROWS),
            ),
            None => m,
        };
        let side_by_side = n * lengths.clone().map(columns).max().unwrap_or(0);
        let rows = n.next_multiple_of(wavefront::STRIP_ROWS) / width;
        // Under a cutoff most tables end early, which only the lanes can make use of.
        let handicap = if self.cutoff < f64::INFINITY { 2 } else { 1 };
        handicap * rows * lengths.map(|m| columns(m) + RAMP).sum::<usize>() < side_by_side * 3 / 4
    }
}
