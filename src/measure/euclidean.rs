use crate::bound::{Norms, Sketch};
use crate::engine::lock_step;
use crate::{
    Collection, Error, LowerBound, Measure, Metric, Result, Tile, Trajectories, Workspace,
};

/// The lock-step distance between paths of one length: the root of the summed squared distances
/// between their first points, their second points, and so on. A metric. Time O(n).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Euclidean;

impl Measure<Trajectories> for Euclidean {
    fn as_metric(&self) -> Option<&dyn Metric<Trajectories>> {
        Some(self)
    }

    fn lower_bound(&self, paths: &Trajectories) -> Option<Box<dyn LowerBound<Trajectories>>> {
        Some(Box::new(Norms::new(Sketch::Means, paths)))
    }

    fn batch_gain(&self) -> f64 {
        super::CHEAP_GAIN
    }

    fn worst_cells(&self, n: usize, _: usize) -> usize {
        n.saturating_add(32)
    }

    fn check(&self, tile: Tile<'_, Trajectories>) -> Result<()> {
        let rows = tile
            .rows
            .iter()
            .map(|&path| (path, tile.queries.item_len(path)));
        let columns = tile
            .columns
            .iter()
            .map(|&path| (path, tile.targets.item_len(path)));
        let mut lengths = rows.chain(columns);
        let expected = lengths.next().map_or(0, |(_, points)| points);
        match lengths.find(|&(_, points)| points != expected) {
            Some((path, points)) => Err(Error::UnequalLengths {
                path,
                points,
                expected,
            }),
            None => Ok(()),
        }
    }

    fn fill(&self, tile: Tile<'_, Trajectories>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        lock_step::fill(tile, out, workspace);
    }
}

impl Metric<Trajectories> for Euclidean {
    fn name(&self) -> String {
        "euclidean".into()
    }
}
