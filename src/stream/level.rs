//! A set of centres that together stand for every input point.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::source::for_each_piece;
use super::store::{MappedFolder, RecordTable, Records, level_file, suits};
use super::tree::Tree;
use super::{Embedding, PointSource, Points, Schema};
use crate::runtime::{Allocation, Stored};
use crate::{Error, Result, Runtime};

/// Centres in memory, while they are gathered.
#[derive(Debug, Default)]
pub(crate) struct Centers {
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

    pub fn with_parents(self, cloud: Arc<Cloud>, parents: Vec<i32>) -> Level {
        Level(Arc::new(Columns {
            cloud,
            parents: parents.into(),
            centers: self.coordinates.into(),
            weights: self.weights.into(),
            indices: self.indices.into(),
            radii: self.radii.into(),
        }))
    }
}

/// What all the levels of one hierarchy share.
#[derive(Debug)]
pub(crate) struct Cloud {
    pub dimension: usize,
    pub embedding: Embedding,
    pub records: Records,
}

impl Cloud {
    pub fn schema(&self) -> Cow<'_, Schema> {
        self.records.schema(self.dimension)
    }

    /// For `centers` alone, from what [`Level::cloud_parts`] gave.
    #[allow(dead_code, reason = "the bindings use it")]
    pub fn from_parts(
        json: &str,
        records: &[u8],
        dimension: usize,
        centers: &Centers,
    ) -> Option<Self> {
        let (embedding, schema, lost): (Embedding, Option<Schema>, Option<String>) =
            serde_json::from_str(json).ok()?;
        let records = match schema {
            None => lost.map_or(Records::None, Records::Lost),
            Some(schema)
                if suits(&schema, dimension) && records.len() == centers.len() * schema.stride =>
            {
                Records::Kept(RecordTable::of(schema, &centers.indices, records).into())
            }
            Some(_) => return None,
        };
        embedding.suits(dimension).then_some(Self {
            dimension,
            embedding,
            records,
        })
    }
}

/// Centres that together stand for every input point exactly once. Clones share their data.
#[derive(Clone, Debug)]
pub struct Level(Arc<Columns>);

#[derive(Debug)]
struct Columns {
    cloud: Arc<Cloud>,
    centers: Stored<f64>,
    weights: Stored<i64>,
    indices: Stored<i64>,
    radii: Stored<f64>,
    parents: Stored<i32>,
}

impl Level {
    pub(super) fn load(
        folder: &mut MappedFolder,
        level: usize,
        len: usize,
        cloud: &Arc<Cloud>,
    ) -> Result<Self> {
        let name = |field| level_file(level, field);
        Ok(Self(Arc::new(Columns {
            cloud: Arc::clone(cloud),
            centers: folder.array(&name("centers"), &[len, cloud.dimension])?,
            weights: folder.array(&name("weights"), &[len])?,
            indices: folder.array(&name("indices"), &[len])?,
            radii: folder.array(&name("radii"), &[len])?,
            parents: folder.array(&name("parents"), &[len])?,
        })))
    }

    /// The number of centres, which is at least 1.
    #[allow(clippy::len_without_is_empty, reason = "a level is never empty")]
    pub fn len(&self) -> usize {
        self.0.weights.len()
    }

    /// The number of coordinates in a point.
    pub fn dimension(&self) -> usize {
        self.0.cloud.dimension
    }

    /// How distances between the points, and so the radii, are measured.
    pub fn embedding(&self) -> &Embedding {
        &self.0.cloud.embedding
    }

    pub(crate) fn cloud(&self) -> &Arc<Cloud> {
        &self.0.cloud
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

    /// The records of the centres at `positions`, as [`Cloud::schema`] describes them.
    pub(crate) fn records(&self, positions: Range<usize>) -> Result<Vec<u8>> {
        if let Some(table) = self.cloud().records.table() {
            return table.gather(&self.indices()[positions]);
        }
        let values = positions.start * self.dimension()..positions.end * self.dimension();
        Ok(bytemuck::cast_slice(&self.centers()[values]).to_vec())
    }

    /// What a copy needs besides the arrays: a description as JSON, and the centres' records.
    #[allow(dead_code, reason = "the bindings use it")]
    pub(crate) fn cloud_parts(&self) -> Result<(String, Vec<u8>)> {
        let (schema, lost, records) = match &self.cloud().records {
            Records::None => (None, None, Vec::new()),
            Records::Kept(table) => (Some(&table.schema), None, table.gather(self.indices())?),
            Records::Lost(cause) => (None, Some(cause), Vec::new()),
        };
        let json = serde_json::json!([self.embedding(), schema, lost]);
        Ok((json.to_string(), records))
    }

    pub(super) fn stored_indices(&self) -> &Stored<i64> {
        &self.0.indices
    }

    /// Takes the centres at `positions` out of resident memory, if they are mapped.
    pub(crate) fn release(&self, positions: Range<usize>) {
        let dimension = self.dimension();
        (self.0.centers).release(positions.start * dimension..positions.end * dimension);
        self.0.weights.release(positions.clone());
        self.0.indices.release(positions.clone());
        self.0.radii.release(positions);
    }

    pub(super) fn points(&self) -> Points<'_> {
        Points {
            values: self.centers(),
            dimension: self.dimension(),
        }
    }

    /// The position of the centre nearest to each point of `source`; of several, the first. It
    /// is -1 for a row that the source leaves out.
    ///
    /// # Errors
    /// Those of the source, or if its dimension or its order of longitude and latitude differs, or
    /// a coordinate is unusable.
    pub fn assign(&self, source: &mut dyn PointSource, runtime: &Runtime) -> Result<Vec<i32>> {
        if let Some((own, other)) = self.embedding().degrees.zip(source.embedding().degrees)
            && own.latitude_first != other.latitude_first
        {
            let order = |is_swapped| ["longitude first", "latitude first"][usize::from(is_swapped)];
            let expected = format!("in the order of the run, {}", order(own.latitude_first));
            let found = order(other.latitude_first);
            return Err(Error::option("columns", expected, found));
        }
        let mut assigner = Assigner::new(self, source.len_hint(), runtime)?;
        assigner.leaves_out = source.leaves_out();
        for_each_piece(source, runtime, |points| assigner.push(points, runtime))?;
        Ok(assigner.labels)
    }
}

/// Collects the nearest centres of points that come in pieces.
pub(crate) struct Assigner {
    tree: Tree,
    cloud: Arc<Cloud>,
    /// As [`PointSource::leaves_out`].
    pub leaves_out: bool,
    pub labels: Vec<i32>,
}

impl Assigner {
    pub fn new(level: &Level, expected: Option<usize>, runtime: &Runtime) -> Result<Self> {
        let need = Allocation {
            what: "the labels",
            advice: "assign the points in pieces",
        };
        let mut labels = Vec::new();
        need.reserve(&mut labels, expected.unwrap_or(0) as u128)?;
        let centers = level.points().measured(level.embedding());
        Ok(Self {
            tree: runtime.install(|| Tree::new(centers.points(), runtime))?,
            cloud: Arc::clone(level.cloud()),
            leaves_out: false,
            labels,
        })
    }

    pub fn push(&mut self, points: Points<'_>, runtime: &Runtime) -> Result<()> {
        points.check_dimension(self.cloud.dimension)?;
        points.check_kept(self.labels.len() as u64, self.leaves_out)?;
        let measured = points.measured(&self.cloud.embedding);
        let nearest = self.tree.nearest(measured.points(), runtime)?;
        self.labels.extend(nearest.iter().map(|&row| row as i32));
        Ok(())
    }
}
