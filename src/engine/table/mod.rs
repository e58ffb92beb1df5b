//! Runs a recurrence over a tile: side by side in packs, or pair by pair on the wavefront.

mod packs;
mod single;

use std::marker::PhantomData;

use self::packs::run;
pub(crate) use self::single::{Rounded, single_error};
use super::batch::{Batch, Loops, double_lanes};
use super::ground::Ground;
use super::wavefront::{Path, Wavefront};
use super::{ANY, Alignment, Recurrence, Start, Stretch, Sweep, Tile, Workspace};
use crate::trajectory::{Cartesian, Collection, Points};

/// A recurrence on a ground cost. A measure picks the two once, for all that can be asked of it.
pub(crate) trait Table<C>: Sweep<C> {
    /// As [`fill`].
    fn fill(&self, tile: Tile<'_, C>, out: &mut [f64], workspace: &mut Workspace<'_>);

    /// The alignment of the tile's one pair.
    fn align(&self, pair: Tile<'_, C>, workspace: &mut Workspace<'_>) -> Alignment;
}

/// The table of a recurrence that is not timed.
pub(crate) fn on<'a, G: Ground + 'a, C: Cartesian + 'a>(
    recurrence: impl Recurrence + 'a,
) -> Box<dyn Table<C> + 'a> {
    filled_by::<G, _, C>(recurrence, fill::<G, _, C>)
}

/// The same with loops for single precision too, which are compiled only for those who ask.
pub(crate) fn in_either_precision<'a, G: Ground + 'a, C: Cartesian + 'a>(
    recurrence: impl Rounded + 'a,
) -> Box<dyn Table<C> + 'a> {
    filled_by::<G, _, C>(recurrence, single::fill::<G, _, C>)
}

pub(super) fn filled_by<'a, G: Ground + 'a, R: Recurrence + 'a, C: Cartesian + 'a>(
    recurrence: R,
    fill: Fill<R, C>,
) -> Box<dyn Table<C> + 'a> {
    Box::new(Grounded::<G, R, C> {
        recurrence,
        fill,
        ground: PhantomData,
    })
}

type Fill<R, C> = fn(R, Tile<'_, C>, &mut [f64], &mut Workspace<'_>);

struct Grounded<G, R, C> {
    recurrence: R,
    fill: Fill<R, C>,
    ground: PhantomData<fn(G)>,
}

impl<G: Ground, R: Recurrence, C: Cartesian> Table<C> for Grounded<G, R, C> {
    fn fill(&self, tile: Tile<'_, C>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        (self.fill)(self.recurrence, tile, out, workspace);
    }

    fn align(&self, pair: Tile<'_, C>, workspace: &mut Workspace<'_>) -> Alignment {
        let a = Path::whole(pair.queries.cartesian(), pair.rows[0]);
        let b = Path::whole(pair.targets.cartesian(), pair.columns[0]);
        Wavefront::<G, R>::new(self.recurrence, [a, b], pair.window, workspace).align()
    }
}

impl<G: Ground, R: Recurrence, C: Cartesian> Sweep<C> for Grounded<G, R, C> {
    fn sweep(
        &self,
        part: Stretch<'_, C>,
        long: Stretch<'_, C>,
        start: Start,
        out: &mut [f64],
        workspace: &mut Workspace<'_>,
    ) -> f64 {
        let pair = [long, part].map(Path::of);
        Wavefront::<G, R>::new(self.recurrence, pair, None, workspace).last_column(start, out)
    }
}

/// Writes the tile's distances to `out`, row after row.
pub(crate) fn fill<G: Ground, R: Recurrence, C: Cartesian>(
    recurrence: R,
    tile: Tile<'_, C>,
    out: &mut [f64],
    workspace: &mut Workspace<'_>,
) {
    let points = [tile.queries.cartesian(), tile.targets.cartesian()];
    fill_from::<G, R, C>(recurrence, tile, points, out, workspace);
}

/// The same where the tile's rows and columns index `queries` and `targets`, and not its own
/// collections. A timed recurrence takes [`TimedPaths`](super::TimedPaths) in this way.
pub(crate) fn fill_from<G: Ground, R: Recurrence, C: Collection>(
    recurrence: R,
    tile: Tile<'_, C>,
    [queries, targets]: [Points<'_>; 2],
    out: &mut [f64],
    workspace: &mut Workspace<'_>,
) {
    let run = match queries.dimension {
        _ if const { G::ON_SPHERE && R::TIMED } => run::<G, R, 4>,
        _ if G::ON_SPHERE => run::<G, R, 3>,
        1 if const { !R::TIMED } => run::<G, R, 1>,
        2 => run::<G, R, 2>,
        3 => run::<G, R, 3>,
        _ => run::<G, R, ANY>,
    };
    let loops = Loops {
        lanes: double_lanes(workspace),
        side_by_side: &|pack, out, workspace| run(recurrence, pack, out, workspace),
        alone: Some(&|pair, workspace| alone::<G, R>(recurrence, pair, tile.window, workspace)),
    };
    Batch::new(tile, [queries, targets]).fill(&loops, out, workspace);
}

/// The distance of one pair, with all lanes and threads.
pub(super) fn alone<G: Ground, R: Recurrence>(
    recurrence: R,
    pair: [(Points<'_>, usize); 2],
    window: Option<usize>,
    workspace: &mut Workspace<'_>,
) -> f64 {
    let pair = pair.map(|(points, index)| Path::whole(points, index));
    Wavefront::<G, R>::new(recurrence, pair, window, workspace).distance()
}
