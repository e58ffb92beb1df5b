//! The stored result of clustering a stream.

use std::path::Path;
use std::sync::Arc;

use super::level::{Centers, Cloud};
use super::stack::Stack;
use super::store::{
    Folder, Manifest, MappedFolder, Part, RecordTable, Records, SAMPLE_INDICES, SAMPLE_POINTS,
    Spool,
};
use super::{Embedding, Level, Points};
use crate::runtime::{Mapping, Stored};
use crate::{Result, Runtime};

/// Levels of centres, from the finest up to a single root, mapped from a folder of `.npy` files.
/// The files may be removed or overwritten while it is in use, except that one of over 1 GiB must
/// not be rewritten in place.
#[derive(Debug)]
pub struct Hierarchy {
    sample_points: Stored<f64>,
    sample_indices: Stored<i64>,
    settings: String,
    pub(super) parts: Vec<Part>,
    /// The records of all the rows, if the run was asked to keep them.
    pub(super) spool: Option<Arc<Spool>>,
    /// Last, so that the files are unmapped before a temporary folder is removed.
    pub(super) stack: Stack,
}

impl Hierarchy {
    /// Maps the hierarchy in `folder`. No array takes up memory until it is used.
    ///
    /// # Errors
    /// If the run did not finish, a file is missing or damaged, or the format is a later one.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open(MappedFolder::new(folder.as_ref(), Mapping::of_copy)?)
    }

    pub(super) fn open(mut folder: MappedFolder) -> Result<Self> {
        let (manifest, input) = Manifest::load(&mut folder)?;
        let records = match (input.schema, input.lost) {
            (Some(schema), _) => {
                Records::Kept(RecordTable::load(&mut folder, schema, input.records)?.into())
            }
            (None, lost) => lost.map_or(Records::None, Records::Lost),
        };
        let (dimension, sample) = (manifest.dimension, manifest.sample);
        let cloud = Arc::new(Cloud {
            dimension,
            embedding: manifest.embedding,
            records,
        });
        Ok(Self {
            sample_points: folder.array(SAMPLE_POINTS, &[sample, dimension])?,
            sample_indices: folder.array(SAMPLE_INDICES, &[sample])?,
            settings: manifest.settings.to_string(),
            parts: input.parts,
            spool: None,
            stack: Stack::load(folder, &manifest.levels, manifest.points, &cloud)?,
        })
    }

    /// The name and the contents of each of its files.
    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.stack.folder.files()
    }

    /// A hierarchy in a temporary folder, from what [`Self::files`] gave.
    ///
    /// # Errors
    /// As [`Hierarchy::load`], or if writing fails.
    pub fn from_files(files: &[(&str, &[u8])]) -> Result<Self> {
        Self::open(Folder::holding(files)?.mapped()?)
    }

    /// The levels, finest first. The last has one centre.
    pub fn levels(&self) -> &[Level] {
        &self.stack.levels
    }

    /// The number of rows in the input, with those that were left out.
    pub fn point_count(&self) -> usize {
        self.stack.labels.len()
    }

    /// The number of input points that were not left out.
    pub fn clustered_count(&self) -> usize {
        self.stack.clustered_count()
    }

    /// How distances between the points, and so the radii, are measured.
    pub fn embedding(&self) -> &Embedding {
        self.levels()[0].embedding()
    }

    /// Centres that were chosen from this hierarchy, as a level with no parents.
    pub(super) fn level_of(&self, centers: Centers) -> Level {
        let parents = vec![-1; centers.len()];
        centers.with_parents(Arc::clone(self.levels()[0].cloud()), parents)
    }

    /// The number of coordinates in a point.
    pub fn dimension(&self) -> usize {
        self.levels()[0].dimension()
    }

    /// Where the files are.
    pub fn folder(&self) -> &Path {
        &self.stack.folder.path
    }

    /// The options that it was made with, as a JSON object.
    pub fn settings(&self) -> &str {
        &self.settings
    }

    /// For each input point, its centre's position on the finest level, or -1 if it was left out.
    /// This copies nothing.
    pub fn finest_labels(&self) -> &[i32] {
        &self.stack.labels
    }

    /// For each input point, the position on `level` of the centre above it, or -1.
    ///
    /// # Errors
    /// If there is no such level, or the labels do not fit in memory.
    pub fn labels(&self, level: usize, runtime: &Runtime) -> Result<Vec<i32>> {
        self.stack.labels(level, runtime)
    }

    /// The number of input points that are kept as a sample.
    pub(super) fn sample_len(&self) -> usize {
        self.sample_indices.len()
    }

    /// The sample and its input rows, all of them in range.
    pub(super) fn checked_sample(&self) -> Result<(Points<'_>, &[i64])> {
        let (points, rows) = (
            self.levels()[0].points().with(&self.sample_points),
            &*self.sample_indices,
        );
        points
            .check(0)
            .map_err(|_| self.stack.damaged(SAMPLE_POINTS))?;
        if rows.is_sorted_by(|a, b| a < b)
            && rows[0] >= 0
            && rows[rows.len() - 1] < self.point_count() as i64
        {
            return Ok((points, rows));
        }
        Err(self.stack.damaged(SAMPLE_INDICES))
    }
}
