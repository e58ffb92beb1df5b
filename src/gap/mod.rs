//! The gap between two paths, and an index that finds the paths with a small one.

mod growing;
mod nearest;
mod neighbors;
mod outlined;
mod tree;

pub(crate) use growing::GrowingIndex;
pub(crate) use nearest::Limits;
pub(crate) use neighbors::{Neighbor, Neighborhoods};

use crate::runtime::Footprint;
use crate::trajectory::outlines;
use crate::{
    Alignment, Collection, Dtw, DtwCost, Measure, Result, Runtime, Space, Tile, Trajectories,
    Warping, Windowed, Workspace,
};

/// The number of points by which a path is compared.
pub(crate) const POINTS: usize = 32;
/// How far one path may run ahead of the other, in points.
pub(crate) const WINDOW: usize = POINTS / 8;

/// Paths as the gap sees them: resampled by length, and backwards too if direction is to be ignored.
pub(crate) struct Outlines {
    /// The paths as they run, and then perhaps reversed. On the sphere, their points are vectors.
    ways: Vec<Trajectories>,
    points: usize,
    pub space: Space,
}

impl Outlines {
    pub fn new(
        paths: &Trajectories,
        points: usize,
        directed: bool,
        runtime: &Runtime,
    ) -> Result<Self> {
        paths.check_comparable(paths)?;
        Footprint::OUTLINES.check(paths)?;
        let mut ways = vec![outlines(paths, points, runtime)?];
        if !directed {
            ways.push(ways[0].reversed()?);
        }
        Ok(Self {
            ways,
            points,
            space: paths.space(),
        })
    }

    pub fn len(&self) -> usize {
        self.forward().len()
    }

    pub fn forward(&self) -> &Trajectories {
        &self.ways[0]
    }

    pub fn ways(&self) -> &[Trajectories] {
        &self.ways
    }

    /// Windowed DTW between outlines like these.
    pub fn warping(&self, cost: DtwCost) -> Windowed<Warp> {
        let (dtw, space) = (
            Dtw {
                cost,
                normalize: false,
            },
            self.space,
        );
        Warp { dtw, space }.windowed((self.points * WINDOW).div_ceil(POINTS))
    }

    /// The gaps from a query to some of these. One that is over `cutoff` may be given as infinity.
    pub fn gaps(
        &self,
        (queries, query): (&Trajectories, usize),
        columns: &[usize],
        cutoff: f64,
        workspace: &mut Workspace<'_>,
    ) -> Vec<f64> {
        let mut sums = vec![0.0; columns.len()];
        if !columns.is_empty() {
            let rows = [query];
            let mut tile = Tile::new(queries, &rows, self.forward(), columns);
            tile.cutoff = cutoff * self.points as f64;
            self.warping(DtwCost::Distance)
                .fill(tile, &mut sums, workspace);
        }
        sums.into_iter()
            .map(|sum| sum / self.points as f64)
            .collect()
    }
}

/// [`Dtw`] on points that are vectors already, if their space is the sphere.
pub(crate) struct Warp {
    dtw: Dtw,
    space: Space,
}

impl Measure<Trajectories> for Warp {
    fn align(
        &self,
        pair: Tile<'_, Trajectories>,
        workspace: &mut Workspace<'_>,
    ) -> Option<Alignment> {
        Some(self.dtw.table(self.space).align(pair, workspace))
    }

    fn fill(&self, tile: Tile<'_, Trajectories>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        self.dtw.fill_in(self.space, tile, out, workspace);
    }
}

impl crate::measure::ReadsWindow for Warp {}
