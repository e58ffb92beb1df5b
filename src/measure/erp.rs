use crate::bound::{Norms, Sketch, Toll};
use crate::engine::ground::{Arc, Straight};
use crate::engine::table::{self, Table};
use crate::engine::{Cell, Recurrence};
use crate::runtime::{Lanes, Width};
use crate::trajectory::sphere;
use crate::{
    Alignment, Error, LowerBound, Measure, Metric, Result, Runtime, Scanner, Space, Tile,
    Trajectories, Workspace,
};

/// Edit distance with real penalty (Chen and Ng, 2004): a pair of points costs their distance,
/// and a skipped point its distance from a fixed gap point. A metric. Time O(n m).
#[derive(Clone, Debug, PartialEq)]
pub struct Erp {
    gap: Vec<f64>,
    /// The gap as a vector, if it can be (lon, lat).
    on_sphere: Option<[f64; 3]>,
}

impl Erp {
    /// `gap` is a point in the paths' space, usually their [centroid](Trajectories::centroid).
    ///
    /// # Errors
    /// If it has no coordinates, or one that is not finite.
    pub fn new(gap: impl Into<Vec<f64>>) -> Result<Self> {
        let gap = gap.into();
        if gap.is_empty() {
            return Err(Error::option("gap", "a point", gap));
        }
        check_gap(&gap, Space::Planar)?;
        let on_sphere = (gap.len() == 2).then(|| sphere::to_vector(&gap));
        Ok(Self { gap, on_sphere })
    }

    /// The gap as kernels see it.
    fn gap_in(&self, space: Space) -> &[f64] {
        match (space, &self.on_sphere) {
            (Space::Geographic, Some(vector)) => vector,
            _ => &self.gap,
        }
    }

    fn table(&self, space: Space) -> Box<dyn Table<Trajectories> + '_> {
        let gap = self.gap_in(space);
        match space {
            Space::Planar => table::on::<Straight, _>(Penalties { gap }),
            Space::Geographic => table::on::<Arc, _>(Penalties { gap }),
        }
    }
}

fn check_gap(gap: &[f64], space: Space) -> Result<()> {
    space
        .fault(gap)
        .map_or(Ok(()), |fault| Err(Error::Gap(fault)))
}

#[derive(Clone, Copy)]
struct Penalties<'a> {
    gap: &'a [f64],
}

impl Recurrence for Penalties<'_> {
    #[inline(always)]
    fn gap(&self) -> Option<&[f64]> {
        Some(self.gap)
    }

    #[inline(always)]
    fn border<W: Width>(self, previous: Lanes<W>, skip: Lanes<W>) -> Lanes<W> {
        previous + skip
    }

    #[inline(always)]
    fn cell<W: Width>(self, cell: Cell<W>) -> Lanes<W> {
        (cell.diag + cell.cost)
            .min(cell.left + cell.skip_b)
            .min(cell.up + cell.skip_a)
    }
}

impl Measure<Trajectories> for Erp {
    fn as_metric(&self) -> Option<&dyn Metric<Trajectories>> {
        Some(self)
    }

    fn lower_bound(&self, paths: &Trajectories) -> Option<Box<dyn LowerBound<Trajectories>>> {
        let gap = self.gap_in(paths.space()).to_vec();
        Some(Box::new(Norms::new(Sketch::GapSums(gap), paths)))
    }

    fn check(&self, tile: Tile<'_, Trajectories>) -> Result<()> {
        let paths = tile.queries;
        Error::check_count("coordinates in the gap", self.gap.len(), paths.dimension())?;
        check_gap(&self.gap, paths.space())
    }

    fn align(
        &self,
        pair: Tile<'_, Trajectories>,
        workspace: &mut Workspace<'_>,
    ) -> Option<Alignment> {
        Some(self.table(pair.queries.space()).align(pair, workspace))
    }

    fn scanner<'a>(
        &'a self,
        part: (&Trajectories, usize),
        paths: &'a Trajectories,
        _: &Runtime,
    ) -> Option<Scanner<'a, Trajectories>> {
        let toll = Toll::SumWithGap(self.gap_in(paths.space()));
        Some(Scanner::on_paths(
            self.table(paths.space()),
            toll,
            part,
            paths,
        ))
    }

    fn fill(&self, tile: Tile<'_, Trajectories>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        self.table(tile.queries.space()).fill(tile, out, workspace);
    }
}

impl super::ReadsWindow for Erp {}

impl Metric<Trajectories> for Erp {
    fn name(&self) -> String {
        super::name_with("erp", &self.gap)
    }
}
