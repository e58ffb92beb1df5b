use super::matching::Tolerance;
use crate::bound::{Letters, Matches};
use crate::engine::bits::{self, Indels, Matching};
use crate::engine::ground::WidestAxis;
use crate::engine::table::{self, Table};
use crate::engine::{Cell, Counting, Recurrence};
use crate::runtime::{Lanes, Width};
use crate::{
    Alignment, Error, LowerBound, Match, Measure, Result, Runtime, Sequences, Tile, Trajectories,
    Workspace,
};

/// One minus the share of the shorter path that lies in the longest common subsequence: from 0
/// to 1. Not a metric. Time O(n m).
///
/// With an `eps` of 0 it also compares [`Sequences`], 64 cells at a time if there is no window. An empty one is at distance 0 from another
/// empty one, and 1 from any other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lcss(Tolerance);

impl Lcss {
    /// Points within `eps` of each other match.
    ///
    /// # Errors
    /// If `eps` is negative or not finite.
    pub fn new(eps: f64) -> Result<Self> {
        Tolerance::new(eps).map(Self)
    }

    /// Sets the shape that `eps` is the radius of.
    pub fn matching(self, shape: Match) -> Self {
        Self(Tolerance { shape, ..self.0 })
    }

    fn table(self, paths: &Trajectories, runtime: &Runtime) -> Box<dyn Table<Trajectories>> {
        (self.0).table(|limit| Common { limit }, paths.space(), runtime.simd())
    }
}

#[derive(Clone, Copy)]
struct Common {
    limit: f64,
}

impl Recurrence for Common {
    const OUTSIDE: f64 = 0.0;
    const WORST: f64 = f64::NEG_INFINITY;

    #[inline(always)]
    fn pairs(self, cost: f64) -> bool {
        cost <= self.limit
    }

    #[inline(always)]
    fn cell<W: Width>(self, cell: Cell<W>) -> Lanes<W> {
        let limit = cell.cost.constant(self.limit);
        let paired = cell.cost.if_at_most(limit, cell.diag + 1.0, cell.diag);
        paired.max(cell.left).max(cell.up)
    }

    #[inline(always)]
    fn finish<W: Width>(self, common: Lanes<W>, n: Lanes<W>, m: Lanes<W>) -> Lanes<W> {
        unshared(common, n, m)
    }

    #[inline(always)]
    fn better<W: Width>(a: Lanes<W>, b: Lanes<W>) -> Lanes<W> {
        a.max(b)
    }

    #[inline(always)]
    fn best_corner<W: Width>(cell: Lanes<W>, rows_left: f64) -> Lanes<W> {
        cell + rows_left
    }
}

impl Matching for Common {
    type Rule = Indels;

    fn limit(self) -> f64 {
        self.limit
    }

    #[inline(always)]
    fn corner<W: Width>(edits: Lanes<W>, n: Lanes<W>, m: Lanes<W>) -> Lanes<W> {
        Indels::common(edits, n, m)
    }
}

impl Counting for Lcss {
    #[inline(always)]
    fn at_best<W: Width>(self, matches: Lanes<W>, n: Lanes<W>, m: Lanes<W>) -> Lanes<W> {
        unshared(matches, n, m)
    }
}

#[inline(always)]
fn unshared<W: Width>(common: Lanes<W>, n: Lanes<W>, m: Lanes<W>) -> Lanes<W> {
    let (zero, one) = (n.constant(0.0), n.constant(1.0));
    (n + m).if_at_most(zero, zero, one - common / n.min(m).max(one))
}

impl Measure<Trajectories> for Lcss {
    fn lower_bound(&self, paths: &Trajectories) -> Option<Box<dyn LowerBound<Trajectories>>> {
        let reach = self.0.reach(paths.dimension());
        Some(Box::new(Matches::new(*self, self.0.eps, reach, paths)))
    }

    fn check(&self, tile: Tile<'_, Trajectories>) -> Result<()> {
        self.0.check(tile.queries.space())
    }

    fn align(
        &self,
        pair: Tile<'_, Trajectories>,
        workspace: &mut Workspace<'_>,
    ) -> Option<Alignment> {
        Some(
            self.table(pair.queries, workspace.runtime)
                .align(pair, workspace),
        )
    }

    fn fill(&self, tile: Tile<'_, Trajectories>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        self.table(tile.queries, workspace.runtime)
            .fill(tile, out, workspace);
    }
}

fn token_table() -> Box<dyn Table<Sequences>> {
    table::on::<WidestAxis, _>(Common { limit: 0.0 })
}

impl Measure<Sequences> for Lcss {
    fn lower_bound(&self, _: &Sequences) -> Option<Box<dyn LowerBound<Sequences>>> {
        Some(Box::new(Letters(*self)))
    }

    fn batch_gain(&self) -> f64 {
        super::CHEAP_GAIN
    }

    fn worst_cells(&self, n: usize, m: usize) -> usize {
        bits::worst_cells(n, m)
    }

    fn check(&self, _: Tile<'_, Sequences>) -> Result<()> {
        if self.0.eps > 0.0 {
            return Err(Error::option("eps", "0 for strings and tokens", self.0.eps));
        }
        Ok(())
    }

    fn align(&self, pair: Tile<'_, Sequences>, workspace: &mut Workspace<'_>) -> Option<Alignment> {
        Some(match pair.window {
            None => bits::align_common(*self, pair, workspace),
            Some(_) => token_table().align(pair, workspace),
        })
    }

    fn fill(&self, tile: Tile<'_, Sequences>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        match tile.window {
            None => bits::fill_common(*self, tile, out, workspace),
            Some(_) => token_table().fill(tile, out, workspace),
        }
    }
}

impl super::ReadsWindow for Lcss {}
