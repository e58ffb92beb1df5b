use fearless_simd::Simd;

use crate::bound::{Norms, Sketch};
use crate::engine::ground::{Arc, Straight};
use crate::engine::{Cell, Recurrence, table};
use crate::runtime::Lanes;
use crate::trajectory::sphere;
use crate::{
    Error, LowerBound, Measure, Metric, Result, Space, Tile, Trajectories, Warping, Workspace,
};

/// Edit distance with real penalty (Chen and Ng, 2004): a pair of points costs their distance,
/// and a skipped point its distance from a fixed gap point. A metric. Time O(n m).
#[derive(Clone, Debug, PartialEq)]
pub struct Erp {
    gap: Vec<f64>,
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
        check_gap(&gap, Space::Planar).map(|()| Self { gap })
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
    fn border<S: Simd>(self, previous: Lanes<S>, skip: Lanes<S>) -> Lanes<S> {
        previous + skip
    }

    #[inline(always)]
    fn cell<S: Simd>(self, cell: Cell<S>) -> Lanes<S> {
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
        let gap = match paths.space() {
            Space::Planar => self.gap.clone(),
            Space::Geographic => sphere::to_vector(&self.gap).to_vec(),
        };
        Some(Box::new(Norms::new(Sketch::GapSums(gap), paths)))
    }

    fn check(&self, tile: Tile<'_, Trajectories>) -> Result<()> {
        let paths = tile.queries;
        Error::check_count("coordinates in the gap", self.gap.len(), paths.dimension())?;
        check_gap(&self.gap, paths.space())
    }

    fn aligns(&self) -> bool {
        true
    }

    fn fill(&self, tile: Tile<'_, Trajectories>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        match tile.queries.space() {
            Space::Planar => {
                let gap = &self.gap;
                table::fill::<Straight, _, _>(Penalties { gap }, tile, out, workspace);
            }
            Space::Geographic => {
                let gap = &sphere::to_vector(&self.gap);
                table::fill::<Arc, _, _>(Penalties { gap }, tile, out, workspace);
            }
        }
    }
}

impl Warping for Erp {}

impl Metric<Trajectories> for Erp {
    fn name(&self) -> String {
        let as_json = |&number: &f64| serde_json::Value::from(number).to_string();
        let gap: Vec<_> = self.gap.iter().map(as_json).collect();
        format!("erp [{}]", gap.join(", "))
    }
}
