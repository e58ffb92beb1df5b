use fearless_simd::Simd;

use crate::bound::Envelope;
use crate::engine::ground::{Arc, Squared, SquaredArc, Straight};
use crate::engine::{Cell, Recurrence, table};
use crate::runtime::Lanes;
use crate::{LowerBound, Measure, Space, Tile, Trajectories, Warping, Workspace};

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
    fn cell<S: Simd>(self, cell: Cell<S>) -> Lanes<S> {
        cell.cost + cell.diag.min(cell.left).min(cell.up)
    }

    #[inline(always)]
    fn finish<S: Simd>(self, corner: Lanes<S>, n: Lanes<S>, m: Lanes<S>) -> Lanes<S> {
        if self.normalize {
            corner / (n + m)
        } else {
            corner
        }
    }
}

impl Measure<Trajectories> for Dtw {
    fn lower_bound(&self, paths: &Trajectories) -> Option<Box<dyn LowerBound<Trajectories>>> {
        let mut bound = Envelope::new(paths);
        (bound.squared, bound.normalize) = (self.cost == DtwCost::Squared, self.normalize);
        Some(Box::new(bound))
    }

    fn aligns(&self) -> bool {
        true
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
        let fill = match (space, self.cost) {
            (Space::Planar, DtwCost::Distance) => table::fill::<Straight, _, _>,
            (Space::Planar, DtwCost::Squared) => table::fill::<Squared, _, _>,
            (Space::Geographic, DtwCost::Distance) => table::fill::<Arc, _, _>,
            (Space::Geographic, DtwCost::Squared) => table::fill::<SquaredArc, _, _>,
        };
        fill(self, tile, out, workspace);
    }
}

impl Warping for Dtw {}
