//! The gap between two paths.

use crate::trajectory::{Cartesian, resample_travel};
use crate::{Collection, Dtw, Measure, Result, Runtime, Tile, Trajectories, Warping, Workspace};

/// The number of points by which a path is compared.
pub(super) const POINTS: usize = 32;
/// How far one path may run ahead of the other, in points.
pub(super) const WINDOW: usize = POINTS / 8;

/// Paths as the gap sees them: resampled by length, and backwards too if direction is to be ignored.
pub(super) struct Outlines {
    /// The paths as they run, and then perhaps reversed.
    ways: Vec<Trajectories>,
}

impl Outlines {
    pub fn new(paths: &Trajectories, directed: bool, runtime: &Runtime) -> Result<Self> {
        Self::with_points(paths, POINTS, directed, runtime)
    }

    pub fn with_points(
        paths: &Trajectories,
        points: usize,
        directed: bool,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut ways = vec![resample_travel(paths, points, runtime)?];
        ways[0].check_comparable(&ways[0])?;
        if !directed {
            ways.push(reversed(&ways[0])?);
        }
        // Each collection makes its vectors on first use, which would hold up the other threads.
        for way in &ways {
            way.cartesian();
        }
        Ok(Self { ways })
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
}

fn reversed(paths: &Trajectories) -> Result<Trajectories> {
    let mut builder = paths.builder_like();
    builder.reserve(paths.coordinates().len() as u128)?;
    for index in 0..paths.len() {
        let points = paths.path(index).rchunks_exact(paths.dimension());
        builder.push(&points.flatten().copied().collect::<Vec<_>>(), None)?;
    }
    Ok(builder.build())
}

/// The gaps from one outline to some others. One that is over `cutoff` may be given as infinity.
pub(super) fn gaps(
    (queries, query): (&Trajectories, usize),
    (targets, columns): (&Trajectories, &[usize]),
    cutoff: f64,
    workspace: &mut Workspace<'_>,
) -> Vec<f64> {
    let mut gaps = vec![0.0; columns.len()];
    if !columns.is_empty() {
        let rows = [query];
        let mut tile = Tile::new(queries, &rows, targets, columns);
        tile.cutoff = cutoff * POINTS as f64;
        let measure = Dtw::default().windowed(WINDOW);
        measure.fill(tile, &mut gaps, workspace);
    }
    gaps.into_iter().map(|sum| sum / POINTS as f64).collect()
}
