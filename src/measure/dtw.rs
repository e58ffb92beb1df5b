use crate::bound::{Envelope, Toll};
use crate::engine::ground::{Arc, Squared, SquaredArc, Straight};
use crate::engine::table::{self, Rounded, Table};
use crate::engine::{Cell, Recurrence};
use crate::runtime::{Lanes, Width};
use crate::{
    Alignment, LowerBound, Measure, Runtime, Scanner, Space, Tile, Trajectories, Workspace,
};

/// Dynamic time warping: the least total cost of walking both paths from start to end, where
/// either may wait for the other. Not a metric. Time O(n m).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dtw {
    /// What each pair of points costs.
    pub cost: DtwCost,
    /// Whether to divide by `n + m`.
    pub normalize: bool,
}

/// What [`Dtw`] pays for a pair of points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum DtwCost {
    /// Their distance.
    #[default]
    Distance,
    /// Their squared distance. No root is taken of the sum.
    Squared,
}

impl Recurrence for Dtw {
    const WAITS: bool = true;

    #[inline(always)]
    fn cell<W: Width>(self, cell: Cell<W>) -> Lanes<W> {
        cell.cost + cell.diag.min(cell.left).min(cell.up)
    }

    #[inline(always)]
    fn finish<W: Width>(self, corner: Lanes<W>, n: Lanes<W>, m: Lanes<W>) -> Lanes<W> {
        if self.normalize {
            corner / (n + m)
        } else {
            corner
        }
    }
}

impl Rounded for Dtw {
    #[inline(always)]
    fn after<W: Width>(steps: Lanes<W>, cost: Lanes<W>) -> Lanes<W> {
        steps * cost
    }
}

impl Measure<Trajectories> for Dtw {
    fn lower_bound(&self, paths: &Trajectories) -> Option<Box<dyn LowerBound<Trajectories>>> {
        let mut bound = Envelope::new(paths);
        (bound.squared, bound.normalize) = (self.cost == DtwCost::Squared, self.normalize);
        Some(Box::new(bound))
    }

    fn align(
        &self,
        pair: Tile<'_, Trajectories>,
        workspace: &mut Workspace<'_>,
    ) -> Option<Alignment> {
        Some(self.table(pair.queries.space()).align(pair, workspace))
    }

    fn scanner<'a>(
        &'a self,
        part: (&Trajectories, usize),
        paths: &'a Trajectories,
        _: &Runtime,
    ) -> Option<Scanner<'a, Trajectories>> {
        let toll = match self.cost {
            DtwCost::Distance => Toll::Sum,
            DtwCost::Squared => Toll::Squares,
        };
        (!self.normalize).then(|| Scanner::on_paths(self.table(paths.space()), toll, part, paths))
    }

    fn single_error(&self, n: usize, m: usize) -> f64 {
        table::single_error(n, m)
    }

    fn fill(&self, tile: Tile<'_, Trajectories>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        self.fill_in(tile.queries.space(), tile, out, workspace);
    }
}

impl Dtw {
    /// Fills a tile whose points, as kernels see them, lie in `space`.
    pub(crate) fn fill_in(
        self,
        space: Space,
        tile: Tile<'_, Trajectories>,
        out: &mut [f64],
        workspace: &mut Workspace<'_>,
    ) {
        self.table(space).fill(tile, out, workspace);
    }

    /// The table for points that, as kernels see them, lie in `space`.
    pub(crate) fn table(self, space: Space) -> Box<dyn Table<Trajectories>> {
        match (space, self.cost) {
            (Space::Planar, DtwCost::Distance) => table::in_either_precision::<Straight, _>(self),
            (Space::Planar, DtwCost::Squared) => table::in_either_precision::<Squared, _>(self),
            (Space::Geographic, DtwCost::Distance) => table::in_either_precision::<Arc, _>(self),
            (Space::Geographic, DtwCost::Squared) => {
                table::in_either_precision::<SquaredArc, _>(self)
            }
        }
    }
}

impl super::ReadsWindow for Dtw {}
