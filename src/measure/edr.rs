use super::matching::Tolerance;
use crate::bound::{Matches, Toll};
use crate::engine::bits::{Levenshtein, Matching};
use crate::engine::table::Table;
use crate::engine::{Cell, Counting, Recurrence};
use crate::runtime::{Lanes, Width};
use crate::{
    Alignment, LowerBound, Match, Measure, Result, Runtime, Scanner, Tile, Trajectories, Workspace,
};

/// Edit distance on real sequences (Chen, Özsu and Oria, 2005): how many points must be added,
/// dropped or moved to make the paths match. Not a metric. Time O(n m).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edr {
    tolerance: Tolerance,
    normalize: bool,
}

impl Edr {
    /// Points within `eps` of each other match.
    ///
    /// # Errors
    /// If `eps` is negative or not finite.
    pub fn new(eps: f64) -> Result<Self> {
        Ok(Self {
            tolerance: Tolerance::new(eps)?,
            normalize: false,
        })
    }

    /// Sets the shape that `eps` is the radius of.
    pub fn matching(mut self, shape: Match) -> Self {
        self.tolerance.shape = shape;
        self
    }

    /// Sets whether to divide by the length of the longer path.
    pub fn normalize(self, normalize: bool) -> Self {
        Self { normalize, ..self }
    }

    fn table(self, paths: &Trajectories, runtime: &Runtime) -> Box<dyn Table<Trajectories>> {
        let normalize = self.normalize;
        let edits = |limit| Edits { limit, normalize };
        self.tolerance.table(edits, paths.space(), runtime.simd())
    }
}

#[derive(Clone, Copy)]
struct Edits {
    limit: f64,
    normalize: bool,
}

impl Recurrence for Edits {
    #[inline(always)]
    fn border<W: Width>(self, previous: Lanes<W>, _: Lanes<W>) -> Lanes<W> {
        previous + 1.0
    }

    #[inline(always)]
    fn cell<W: Width>(self, cell: Cell<W>) -> Lanes<W> {
        // Neither neighbour is below diag - 1, so a match needs no comparison with them.
        let limit = cell.cost.constant(self.limit);
        let edited = cell.diag.min(cell.left).min(cell.up) + 1.0;
        cell.cost.if_at_most(limit, cell.diag, edited)
    }

    #[inline(always)]
    fn finish<W: Width>(self, edits: Lanes<W>, n: Lanes<W>, m: Lanes<W>) -> Lanes<W> {
        scaled(edits, n, m, self.normalize)
    }
}

impl Matching for Edits {
    type Rule = Levenshtein;

    fn limit(self) -> f64 {
        self.limit
    }

    #[inline(always)]
    fn corner<W: Width>(edits: Lanes<W>, _: Lanes<W>, _: Lanes<W>) -> Lanes<W> {
        edits
    }
}

impl Counting for Edr {
    #[inline(always)]
    fn at_best<W: Width>(self, matches: Lanes<W>, n: Lanes<W>, m: Lanes<W>) -> Lanes<W> {
        scaled(n.max(m) - matches, n, m, self.normalize)
    }
}

#[inline(always)]
fn scaled<W: Width>(edits: Lanes<W>, n: Lanes<W>, m: Lanes<W>, normalize: bool) -> Lanes<W> {
    if normalize { edits / n.max(m) } else { edits }
}

impl Measure<Trajectories> for Edr {
    fn lower_bound(&self, paths: &Trajectories) -> Option<Box<dyn LowerBound<Trajectories>>> {
        let (eps, reach) = (self.tolerance.eps, self.tolerance.reach(paths.dimension()));
        Some(Box::new(Matches::new(*self, eps, reach, paths)))
    }

    fn check(&self, tile: Tile<'_, Trajectories>) -> Result<()> {
        self.tolerance.check(tile.queries.space())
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

    fn scanner<'a>(
        &'a self,
        part: (&Trajectories, usize),
        paths: &'a Trajectories,
        runtime: &Runtime,
    ) -> Option<Scanner<'a, Trajectories>> {
        let toll = Toll::Misses(self.tolerance.reach(paths.dimension()));
        (!self.normalize).then(|| Scanner::on_paths(self.table(paths, runtime), toll, part, paths))
    }

    fn fill(&self, tile: Tile<'_, Trajectories>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        self.table(tile.queries, workspace.runtime)
            .fill(tile, out, workspace);
    }
}

impl super::ReadsWindow for Edr {}
