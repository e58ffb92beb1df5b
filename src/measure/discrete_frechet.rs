use crate::bound::{Landmarks, Norms, Sketch, Toll};
use crate::engine::ground::{Squared, SquaredChord, arc};
use crate::engine::table::{self, Rounded, Table};
use crate::engine::{Cell, Recurrence};
use crate::runtime::{Lanes, Width};
use crate::{
    Alignment, LowerBound, Measure, Metric, Runtime, Scanner, Space, Tile, Trajectories, Workspace,
};

/// The discrete Fréchet distance: the shortest leash with which both paths can be walked, point
/// by point, from start to end. A metric. Time O(n m).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DiscreteFrechet;

/// Squares are ordered as distances are, so only the last one needs its root.
#[derive(Clone, Copy)]
struct SquaredLeash(Space);

impl Recurrence for SquaredLeash {
    const WAITS: bool = true;

    #[inline(always)]
    fn cell<W: Width>(self, cell: Cell<W>) -> Lanes<W> {
        cell.cost.max(cell.diag.min(cell.left).min(cell.up))
    }

    #[inline(always)]
    fn finish<W: Width>(self, corner: Lanes<W>, _: Lanes<W>, _: Lanes<W>) -> Lanes<W> {
        match self.0 {
            Space::Planar => corner.sqrt(),
            Space::Geographic => arc(corner),
        }
    }
}

impl Rounded for SquaredLeash {
    #[inline(always)]
    fn after<W: Width>(_: Lanes<W>, cost: Lanes<W>) -> Lanes<W> {
        cost
    }
}

fn table_for(paths: &Trajectories) -> Box<dyn Table<Trajectories>> {
    let leash = SquaredLeash(paths.space());
    match paths.space() {
        Space::Planar => table::in_either_precision::<Squared, _>(leash),
        Space::Geographic => table::in_either_precision::<SquaredChord, _>(leash),
    }
}

impl Measure<Trajectories> for DiscreteFrechet {
    fn as_metric(&self) -> Option<&dyn Metric<Trajectories>> {
        Some(self)
    }

    fn lower_bound(&self, paths: &Trajectories) -> Option<Box<dyn LowerBound<Trajectories>>> {
        let landmarks = Landmarks {
            ends: true,
            sides: true,
        };
        Some(Box::new(Norms::new(Sketch::Landmarks(landmarks), paths)))
    }

    fn align(
        &self,
        pair: Tile<'_, Trajectories>,
        workspace: &mut Workspace<'_>,
    ) -> Option<Alignment> {
        Some(table_for(pair.queries).align(pair, workspace))
    }

    fn scanner<'a>(
        &'a self,
        part: (&Trajectories, usize),
        paths: &'a Trajectories,
        _: &Runtime,
    ) -> Option<Scanner<'a, Trajectories>> {
        Some(Scanner::on_paths(
            table_for(paths),
            Toll::Greatest,
            part,
            paths,
        ))
    }

    fn single_error(&self, n: usize, m: usize) -> f64 {
        table::single_error(n, m)
    }

    fn fill(&self, tile: Tile<'_, Trajectories>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        table_for(tile.queries).fill(tile, out, workspace);
    }
}

impl Metric<Trajectories> for DiscreteFrechet {
    fn name(&self) -> String {
        "discrete_frechet".into()
    }
}
