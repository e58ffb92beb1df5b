//! The hierarchy folder. `docs/point-output.md` and `docs/route-streams.md` specify it, and every
//! release must go on opening each version that an earlier one wrote.

mod column;
mod folder;
mod header;
mod manifest;
mod mapped;
mod ranks;
mod recorder;
mod records;
mod scratch;
mod temporary;
mod unmapped;

pub(crate) use column::ColumnFile;
pub(crate) use folder::{Folder, JOURNAL, ROUTED_LABELS};
pub(super) use header::{npy_header, take_npy_header};
pub(super) use manifest::{Input, Manifest, Part};
pub(crate) use manifest::{MANIFEST, load_manifest};
pub(crate) use mapped::MappedFolder;
pub(super) use ranks::Ranks;
pub(super) use recorder::{Recorder, Recording, Spool};
pub(super) use records::{RECORD_INDICES, RECORDS, RecordFiles};
pub(crate) use records::{RecordTable, Records, suits};
pub(super) use scratch::{Scratch, piece_len};
use temporary::Temporary;
pub(crate) use unmapped::Unmapped;

use super::level::Centers;
use crate::{Error, Result};

pub(crate) const LABELS: &str = "labels.npy";
pub(super) const SAMPLE_POINTS: &str = "sample-points.npy";
pub(super) const SAMPLE_INDICES: &str = "sample-indices.npy";
/// The files that only a hierarchy of routes has.
pub(crate) const GAPS: &str = "gaps.npy";
pub(crate) const REACHES: &str = "reaches.npy";
pub(crate) const KEPT_TRIPS: [&str; 4] = [
    "kept-indices.npy",
    "kept-ends.npy",
    "kept-points.npy",
    "kept-times.npy",
];
const LEVEL_FIELDS: [&str; 5] = ["centers", "weights", "indices", "radii", "parents"];

pub(crate) fn level_file(level: usize, field: &str) -> String {
    format!("level-{level}-{field}.npy")
}

/// A position in a level, as the 32 bits that labels and parents are stored in.
pub(crate) fn check_label(label: usize) -> Result<i32> {
    i32::try_from(label).map_err(|_| Error::option("the number of centres", "below 2^31", label))
}

/// The files of one level's centres, while they are written.
pub(crate) struct CenterFiles {
    pub coordinates: ColumnFile<f64>,
    pub weights: ColumnFile<i64>,
    indices: ColumnFile<i64>,
    pub radii: ColumnFile<f64>,
}

impl CenterFiles {
    pub fn open(folder: &Folder, level: usize, dimension: usize) -> Result<Self> {
        let path = |field| folder.file(&level_file(level, field));
        Ok(Self {
            coordinates: ColumnFile::open(path("centers"), Some(dimension))?,
            weights: ColumnFile::open(path("weights"), None)?,
            indices: ColumnFile::open(path("indices"), None)?,
            radii: ColumnFile::open(path("radii"), None)?,
        })
    }

    pub fn write(&self, first: usize, centers: &Centers) -> Result<()> {
        check_label(first + centers.len())?;
        self.coordinates.write(first, &centers.coordinates)?;
        self.weights.write(first, &centers.weights)?;
        self.indices.write(first, &centers.indices)?;
        self.radii.write(first, &centers.radii)
    }

    pub fn read(&self, first: usize, len: usize) -> Result<Centers> {
        Ok(Centers {
            coordinates: self.coordinates.read(first, len)?,
            weights: self.weights.read(first, len)?,
            indices: self.indices.read(first, len)?,
            radii: self.radii.read(first, len)?,
        })
    }

    pub fn seal(&self, len: usize) -> Result<()> {
        self.coordinates.seal(len)?;
        self.weights.seal(len)?;
        self.indices.seal(len)?;
        self.radii.seal(len)
    }
}

/// Whether a run has written to `folder`, whether or not it has finished.
pub(crate) fn is_hierarchy(folder: &std::path::Path) -> bool {
    folder.join(level_file(0, "centers")).exists() || folder.join(folder::UNFINISHED).exists()
}
