use fearless_simd::Simd;

use crate::bound::Extremes;
use crate::engine::polyline::{self, Batch, Geometry, Kernel, Layout, Shape};
use crate::{LowerBound, Measure, Tile, Trajectories, Workspace};

/// The Hausdorff distance: the farthest that a point of either path is from the other path's line.
/// It ignores direction. Not a metric, since only the paths' own points are measured from.
/// Time O(n m) at worst, and often near O(n + m).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hausdorff;

impl Shape for Hausdorff {
    const LAYOUT: Layout = Layout::Padded;

    #[inline(always)]
    fn fill<S: Simd, G: Geometry>(kernel: Kernel<'_, S, G>, batch: Batch<'_>, out: &mut [f64]) {
        let limit = G::square_above(batch.tile.cutoff);
        batch.each_pair(
            out,
            #[inline(always)]
            |a, b, _| kernel.distance(kernel.farthest(a, b, 0.0, limit)),
        );
    }
}

impl Measure<Trajectories> for Hausdorff {
    fn lower_bound(&self, paths: &Trajectories) -> Option<Box<dyn LowerBound<Trajectories>>> {
        Some(Box::new(Extremes::new(paths, false)))
    }

    fn fill(&self, tile: Tile<'_, Trajectories>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        polyline::fill::<Self>(tile, out, workspace);
    }
}
