//! One hierarchy from several that were made apart.

use std::path::Path;

use serde_json::json;

use super::level::Centers;
use super::merged_input::{join_inputs, join_records};
use super::sample::Reservoir;
use super::store::{
    CenterFiles, ColumnFile, Folder, LABELS, MANIFEST, Manifest, MappedFolder, check_label,
};
use super::upper::build_levels;
use super::{Embedding, Hierarchy, StreamOptions};
use crate::runtime::Mapping;
use crate::{Error, Result, Runtime};

/// Values that are copied at a time.
const CHUNK: usize = 1 << 18;

/// A hierarchy to merge. A process can map only so many files, so a folder is opened for each use.
#[derive(Clone, Copy, Debug)]
pub enum MergePart<'a> {
    /// One that is open already.
    Open(&'a Hierarchy),
    /// The folder that holds one.
    Folder(&'a Path),
}

impl MergePart<'_> {
    pub(super) fn with<T>(&self, work: impl FnOnce(&Hierarchy) -> Result<T>) -> Result<T> {
        match self {
            Self::Open(hierarchy) => work(hierarchy),
            Self::Folder(path) => work(&Hierarchy::open(MappedFolder::new(path, Mapping::open)?)?),
        }
    }
}

impl Hierarchy {
    /// The hierarchy of the inputs of `parts`, joined end to end in that order.
    ///
    /// Rows count through the joined input: row `i` of a part becomes `i` plus the points of the
    /// parts before it, in both indices and labels. The finest level is the parts' finest levels,
    /// one after another. The levels above it are made anew, with the settings of the first part.
    /// The result is written to the folder `out` or a temporary one, and no longer needs the parts.
    ///
    /// # Errors
    /// If there are no parts, their dimensions or reference systems differ, one is damaged, `out` is not new or empty,
    /// or writing fails.
    pub fn merge(parts: &[&Self], out: Option<&Path>, runtime: &Runtime) -> Result<Self> {
        let parts: Vec<_> = parts.iter().copied().map(MergePart::Open).collect();
        Self::merge_parts(&parts, out, runtime)
    }

    /// As [`Hierarchy::merge`], for more parts than could be open at once.
    ///
    /// # Errors
    /// As [`Hierarchy::merge`].
    pub fn merge_parts(
        parts: &[MergePart<'_>],
        out: Option<&Path>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let (dimension, embedding, options) =
            parts.first().ok_or(Error::NoPoints)?.with(|first| {
                let options = StreamOptions::from_json(first.settings());
                Ok((
                    first.dimension(),
                    first.embedding().clone(),
                    options.ok_or_else(|| first.stack.damaged(MANIFEST))?,
                ))
            })?;
        let count = |part: &Self| {
            part.levels()[0].points().check_dimension(dimension)?;
            check_measured_alike(&embedding, part.embedding())?;
            runtime.check().map(|()| part.clustered_count())
        };
        let counts: Vec<_> = parts
            .iter()
            .map(|part| part.with(count))
            .collect::<Result<_>>()?;
        let mut input = join_inputs(parts)?;
        let mut folder = match out {
            Some(path) => Folder::claim(path, &json!("merge"))?.0,
            None => Folder::temporary()?,
        };
        runtime.plan(counts.iter().sum::<usize>() as u64);
        runtime.install(|| {
            let (mut sample, shares) = Reservoir::shared(&counts, options.seed);
            let mut finest = Joined::open(&folder, dimension)?;
            for (part, share) in parts.iter().zip(shares) {
                part.with(|part| {
                    finest.append(part, runtime)?;
                    sample.draw_from(part, share)
                })?;
            }
            finest.labels.seal(finest.rows)?;
            finest.centers.seal(finest.len)?;
            options.check_memory(finest.len, dimension)?;
            let manifest = Manifest {
                points: finest.rows,
                dimension,
                sample: sample.save(&folder, dimension)?,
                levels: build_levels(
                    &options,
                    (dimension, &embedding),
                    finest.len,
                    &folder,
                    runtime,
                )?,
                settings: options.to_json(),
                embedding,
            };
            if let Some(schema) = &input.schema {
                input.records = join_records(parts, schema, (&folder, &manifest), runtime)?;
            }
            folder.finish_with(&manifest.to_json(&input))
        })?;
        Self::open(folder.mapped()?)
    }
}

/// Where degrees have their origin makes no difference to a distance.
fn check_measured_alike(first: &Embedding, other: &Embedding) -> Result<()> {
    let units = |each: &Embedding| each.degrees.map(|it| (it.height_unit, it.latitude_first));
    let weighs_alike = first.weights == other.weights && first.attributes == other.attributes;
    if units(first) == units(other) && weighs_alike {
        return Ok(());
    }
    let expected = "measured like the first, with its units, order of columns and column weights";
    Err(Error::option("every part", expected, other))
}

/// The finest levels and the labels of the parts so far.
struct Joined {
    centers: CenterFiles,
    len: usize,
    labels: ColumnFile<i32>,
    rows: usize,
}

impl Joined {
    fn open(folder: &Folder, dimension: usize) -> Result<Self> {
        Ok(Self {
            centers: CenterFiles::open(folder, 0, dimension)?,
            len: 0,
            labels: ColumnFile::open(folder.file(LABELS), None)?,
            rows: 0,
        })
    }

    fn append(&mut self, part: &Hierarchy, runtime: &Runtime) -> Result<()> {
        let level = part.stack.checked_level(0)?;
        let step = CHUNK.div_ceil(level.dimension());
        for start in (0..level.len()).step_by(step) {
            runtime.check()?;
            let mut centers = Centers::default();
            for at in start..level.len().min(start + step) {
                let (weight, index) = (level.weights()[at], level.indices()[at] + self.rows as i64);
                centers.push(level.points().row(at), weight, index, level.radii()[at]);
            }
            self.centers.write(self.len + start, &centers)?;
        }
        let first_label = check_label(self.len)?;
        for (number, chunk) in part.stack.labels.chunks(CHUNK).enumerate() {
            let known = -1..level.len() as i64;
            if !chunk.iter().all(|&label| known.contains(&label.into())) {
                return Err(part.stack.damaged(LABELS));
            }
            let shift = |&label: &i32| if label < 0 { -1 } else { label + first_label };
            let shifted: Vec<i32> = chunk.iter().map(shift).collect();
            self.labels.write(self.rows, &shifted)?;
            part.stack
                .labels
                .release(number * CHUNK..(number + 1) * CHUNK);
            self.rows += chunk.len();
            runtime.advance(chunk.iter().filter(|&&label| label >= 0).count() as u64)?;
        }
        self.len += level.len();
        Ok(())
    }
}
