use std::cell::LazyCell;

use crate::bound::{Apart, Landmarks, Norms, Sketch};
use crate::engine::ground::{Arc, Straight};
use crate::engine::{Cell, Recurrence, TimedPaths, table};
use crate::runtime::{Lanes, Width};
use crate::{LowerBound, Measure, Metric, Result, Space, Tile, Trajectories, Workspace, check};

/// Time warp edit distance (Marteau, 2009). Pairing two points costs how far apart they are in
/// space and time, and the same for the two before them. Skipping a point costs how far it is from
/// the one before, and a penalty. A metric. Time O(n m).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Twed {
    stiffness: f64,
    penalty: f64,
    from_start: bool,
}

impl Twed {
    /// `stiffness` is the distance that a unit of time is worth.
    ///
    /// # Errors
    /// Unless both are from 0 to 1e100.
    pub fn new(stiffness: f64, penalty: f64) -> Result<Self> {
        check::within("stiffness", stiffness, 0.0..=1e100)?;
        check::within("penalty", penalty, 0.0..=1e100)?;
        Ok(Self {
            stiffness,
            penalty,
            from_start: false,
        })
    }

    /// Sets whether each path's times count from its first point, so that trips on different days
    /// can be alike.
    pub fn counting_from_start(self, from_start: bool) -> Self {
        Self { from_start, ..self }
    }
}

impl Recurrence for Twed {
    const TIMED: bool = true;

    #[inline(always)]
    fn with_lag<W: Width>(self, ground: Lanes<W>, lag: Lanes<W>) -> Lanes<W> {
        lag.mul_add(lag.constant(self.stiffness), ground)
    }

    #[inline(always)]
    fn skip<W: Width>(self, step: Lanes<W>) -> Lanes<W> {
        step + self.penalty
    }

    #[inline(always)]
    fn cell<W: Width>(self, cell: Cell<W>) -> Lanes<W> {
        (cell.diag + (cell.cost + cell.cost_before))
            .min(cell.left + cell.skip_b)
            .min(cell.up + cell.skip_a)
    }
}

impl Measure<Trajectories> for Twed {
    fn as_metric(&self) -> Option<&dyn Metric<Trajectories>> {
        Some(self)
    }

    /// Each move costs at least what it adds to the leash, so discrete Fréchet is never more.
    fn lower_bound(&self, paths: &Trajectories) -> Option<Box<dyn LowerBound<Trajectories>>> {
        let landmarks = Landmarks {
            ends: true,
            sides: true,
        };
        Some(Box::new(Norms::new(Sketch::Landmarks(landmarks), paths)))
    }

    fn reads_times(&self) -> bool {
        true
    }

    fn check(&self, tile: Tile<'_, Trajectories>) -> Result<()> {
        super::check_times(tile, "TWED")
    }

    fn fill(&self, tile: Tile<'_, Trajectories>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        let space = tile.queries.space();
        let fill = match space {
            Space::Planar => table::fill_from::<Straight, _, _>,
            Space::Geographic => table::fill_from::<Arc, _, _>,
        };
        let sides = [(tile.queries, tile.rows), (tile.targets, tile.columns)];
        let copy = |(paths, indices)| TimedPaths::new(paths, indices, self.from_start);
        let timed = LazyCell::new(|| sides.map(copy));
        let apart = Apart {
            space,
            stiffness: self.stiffness,
            penalty: self.penalty,
            from_start: self.from_start,
        };
        let [queries, targets] = sides.map(|(paths, indices)| apart.skip_all(paths, indices));
        tile.fill_unknown(
            |row, column| apart.distance(&queries[row], &targets[column]),
            out,
            |rest, out| {
                let points = timed.each_ref().map(TimedPaths::points);
                fill(*self, rest, points, out, workspace);
            },
        );
    }
}

impl Metric<Trajectories> for Twed {
    fn name(&self) -> String {
        let from_start = f64::from(u8::from(self.from_start));
        super::name_with("twed", &[self.stiffness, self.penalty, from_start])
    }
}
