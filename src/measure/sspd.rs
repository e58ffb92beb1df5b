use fearless_simd::Simd;

use crate::bound::MeanReach;
use crate::engine::polyline::{self, Batch, Geometry, Kernel, Layout, Shape};
use crate::{LowerBound, Measure, Tile, Trajectories, Workspace};

/// The symmetric segment-path distance: the mean distance from one path's points to the other
/// path's line, averaged with the reverse. It ignores direction. Not a metric. Time O(n m).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sspd;

impl Shape for Sspd {
    const LAYOUT: Layout = Layout::Packed;

    #[inline(always)]
    fn fill<S: Simd, G: Geometry>(kernel: Kernel<'_, S, G>, batch: Batch<'_>, out: &mut [f64]) {
        let (tile, scratch) = (batch.tile, batch.scratch);
        let (height, width) = (tile.rows.len(), tile.columns.len());
        for row in 0..height {
            let columns = (&batch.columns, 0..width.min(tile.lead + row));
            kernel.mean_distances(columns, batch.rows.path(row), scratch, |column, mean| {
                out[row * width + column] = mean / 2.0;
            });
        }
        for column in 0..width {
            let rows = tile.first_row(column)..height;
            if rows
                .clone()
                .all(|row| out[row * width + column] > tile.cutoff)
            {
                rows.for_each(|row| out[row * width + column] = f64::INFINITY);
                continue;
            }
            let line = batch.columns.path(column);
            kernel.mean_distances((&batch.rows, rows), line, scratch, |row, mean| {
                out[row * width + column] += mean / 2.0;
            });
        }
    }
}

impl Measure<Trajectories> for Sspd {
    fn lower_bound(&self, paths: &Trajectories) -> Option<Box<dyn LowerBound<Trajectories>>> {
        Some(Box::new(MeanReach::new(paths)))
    }

    fn fill(&self, tile: Tile<'_, Trajectories>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        polyline::fill::<Self>(tile, out, workspace);
    }
}
