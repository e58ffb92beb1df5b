use super::ReadsWindow;
use crate::engine::ground::{Arc, Ground, Straight};
use crate::engine::{Recurrence, TimedPaths, table};
use crate::trajectory::Cartesian;
use crate::{Alignment, Error, Measure, Result, Space, Tile, Trajectories, Workspace};

/// The measure of paths that a [`Recurrence`] defines. A cell's cost is the distance between its
/// two points: straight in the plane, and along a great circle, in metres, on the globe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Elastic<R>(pub R);

impl<R: Recurrence> Elastic<R> {
    fn fill_on<G: Ground>(
        self,
        tile: Tile<'_, Trajectories>,
        out: &mut [f64],
        workspace: &mut Workspace<'_>,
    ) {
        if !R::TIMED {
            return table::fill::<G, R, _>(self.0, tile, out, workspace);
        }
        let sides = [(tile.queries, tile.rows), (tile.targets, tile.columns)];
        let timed = sides.map(|(paths, indices)| TimedPaths::new(paths, indices, false));
        let points = timed.each_ref().map(TimedPaths::points);
        tile.by_position(|tile| table::fill_from::<G, R, _>(self.0, tile, points, out, workspace));
    }
}

impl<R: Recurrence> Measure<Trajectories> for Elastic<R> {
    fn reads_times(&self) -> bool {
        R::TIMED
    }

    fn check(&self, tile: Tile<'_, Trajectories>) -> Result<()> {
        if let Some(gap) = self.0.gap() {
            let dimension = tile.queries.cartesian().dimension + usize::from(R::TIMED);
            Error::check_count("coordinates in the gap", gap.len(), dimension)?;
        }
        if R::TIMED {
            super::check_times(tile, "this measure")?;
        }
        Ok(())
    }

    fn align(
        &self,
        pair: Tile<'_, Trajectories>,
        workspace: &mut Workspace<'_>,
    ) -> Option<Alignment> {
        let table = match pair.queries.space() {
            _ if R::TIMED => return None,
            Space::Planar => table::on::<Straight, _>(self.0),
            Space::Geographic => table::on::<Arc, _>(self.0),
        };
        Some(table.align(pair, workspace))
    }

    fn fill(&self, tile: Tile<'_, Trajectories>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        match tile.queries.space() {
            Space::Planar => self.fill_on::<Straight>(tile, out, workspace),
            Space::Geographic => self.fill_on::<Arc>(tile, out, workspace),
        }
    }
}

impl<R: Recurrence> ReadsWindow for Elastic<R> {}
