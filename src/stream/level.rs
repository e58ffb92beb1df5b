//! A set of centres that together stand for every input point.

use std::path::Path;
use std::sync::Arc;

use super::source::{finish_progress, plan_progress};
use super::store::{Column, level_file};
use super::tree::Tree;
use super::{PointSource, Points};
use crate::runtime::Allocation;
use crate::{Result, Runtime};

/// Coordinates that [`Level::assign`] reads at a time.
const CHUNK_VALUES: usize = 1 << 20;

/// Centres in memory, while they are gathered.
#[derive(Debug, Default)]
pub(super) struct Centers {
    pub coordinates: Vec<f64>,
    pub weights: Vec<i64>,
    pub indices: Vec<i64>,
    pub radii: Vec<f64>,
}

impl Centers {
    pub fn len(&self) -> usize {
        self.weights.len()
    }

    pub fn push(&mut self, point: &[f64], weight: i64, index: i64, radius: f64) {
        self.coordinates.extend(point);
        self.weights.push(weight);
        self.indices.push(index);
        self.radii.push(radius);
    }

    pub fn append(&mut self, other: Self) {
        self.coordinates.extend(other.coordinates);
        self.weights.extend(other.weights);
        self.indices.extend(other.indices);
        self.radii.extend(other.radii);
    }

    pub fn into_level(self, dimension: usize) -> Level {
        Level(Arc::new(Columns {
            dimension,
            parents: Column::Owned(vec![-1; self.len()]),
            centers: Column::Owned(self.coordinates),
            weights: Column::Owned(self.weights),
            indices: Column::Owned(self.indices),
            radii: Column::Owned(self.radii),
        }))
    }
}

/// Centres that together stand for every input point exactly once. Clones share their data.
#[derive(Clone, Debug)]
pub struct Level(Arc<Columns>);

#[derive(Debug)]
struct Columns {
    dimension: usize,
    centers: Column<f64>,
    weights: Column<i64>,
    indices: Column<i64>,
    radii: Column<f64>,
    parents: Column<i32>,
}

impl Level {
    pub(super) fn load(folder: &Path, level: usize, len: usize, dimension: usize) -> Result<Self> {
        let path = |field| folder.join(level_file(level, field));
        Ok(Self(Arc::new(Columns {
            dimension,
            centers: Column::load(&path("centers"), &[len, dimension])?,
            weights: Column::load(&path("weights"), &[len])?,
            indices: Column::load(&path("indices"), &[len])?,
            radii: Column::load(&path("radii"), &[len])?,
            parents: Column::load(&path("parents"), &[len])?,
        })))
    }

    /// The number of centres, which is at least 1.
    #[allow(clippy::len_without_is_empty, reason = "a level is never empty")]
    pub fn len(&self) -> usize {
        self.0.weights.len()
    }

    /// The number of coordinates in a point.
    pub fn dimension(&self) -> usize {
        self.0.dimension
    }

    /// The centres' coordinates, one centre after another. Each is an input point, bit for bit.
    pub fn centers(&self) -> &[f64] {
        &self.0.centers
    }

    /// How many input points each centre stands for.
    pub fn weights(&self) -> &[i64] {
        &self.0.weights
    }

    /// Each centre's row in the input.
    pub fn indices(&self) -> &[i64] {
        &self.0.indices
    }

    /// For each centre, a distance that none of its input points exceeds. It is the least such
    /// distance on the finest level.
    pub fn radii(&self) -> &[f64] {
        &self.0.radii
    }

    /// Each centre's position in the next coarser level, or -1 where there is none.
    pub fn parents(&self) -> &[i32] {
        &self.0.parents
    }

    pub(super) fn points(&self) -> Points<'_> {
        Points {
            values: self.centers(),
            dimension: self.dimension(),
        }
    }

    /// The position of the centre nearest to each point of `source`; of several, the first.
    ///
    /// # Errors
    /// Those of the source, or if its dimension differs or a coordinate is unusable.
    pub fn assign(&self, source: &mut dyn PointSource, runtime: &Runtime) -> Result<Vec<i32>> {
        let mut assigner = Assigner::new(self, source.len_hint(), runtime)?;
        plan_progress(source, 1, runtime);
        let (dimension, mut values) = (source.dimension(), Vec::new());
        runtime.install(|| {
            loop {
                values.clear();
                source.read(CHUNK_VALUES.div_ceil(dimension), &mut values, runtime)?;
                if values.is_empty() {
                    return finish_progress(runtime);
                }
                assigner.push(Points::new(&values, dimension)?, runtime)?;
            }
        })?;
        Ok(assigner.labels)
    }
}

/// Collects the nearest centres of points that come in pieces.
pub(crate) struct Assigner {
    tree: Tree,
    pub labels: Vec<i32>,
}

impl Assigner {
    pub fn new(level: &Level, expected: Option<usize>, runtime: &Runtime) -> Result<Self> {
        let need = Allocation {
            what: "the labels".into(),
            advice: "assign the points in pieces",
        };
        need.check(4 * expected.unwrap_or(0) as u128)?;
        Ok(Self {
            tree: runtime.install(|| Tree::new(level.points(), runtime))?,
            labels: Vec::new(),
        })
    }

    pub fn push(&mut self, points: Points<'_>, runtime: &Runtime) -> Result<()> {
        points.check_dimension(self.tree.dimension)?;
        points.check(self.labels.len() as u64)?;
        let nearest = self.tree.nearest(points, runtime)?;
        self.labels.extend(nearest.iter().map(|&row| row as i32));
        runtime.advance(points.len() as u64)
    }
}
