//! One hierarchy from several that were made apart.

use std::path::Path;

use serde_json::json;

use super::level::Centers;
use super::sample::Reservoir;
use super::store::{CenterFiles, ColumnFile, Folder, LABELS, MANIFEST, Manifest, check_label};
use super::upper::build_levels;
use super::{Hierarchy, StreamOptions};
use crate::{Error, Result, Runtime};

/// Values that are copied at a time.
const CHUNK: usize = 1 << 18;

impl Hierarchy {
    /// The hierarchy of the inputs of `parts`, joined end to end in that order.
    ///
    /// Rows count through the joined input: row `i` of a part becomes `i` plus the points of the
    /// parts before it, in both indices and labels. The finest level is the parts' finest levels,
    /// one after another. The levels above it are made anew, with the settings of the first part.
    /// The result is written to the folder `out` or a temporary one, and no longer needs the parts.
    ///
    /// # Errors
    /// If there are no parts, their dimensions differ, one is damaged, `out` is not new or empty,
    /// or writing fails.
    pub fn merge(parts: &[&Self], out: Option<&Path>, runtime: &Runtime) -> Result<Self> {
        let first = parts.first().ok_or(Error::NoPoints)?;
        let dimension = first.dimension();
        for part in parts {
            part.levels()[0].points().check_dimension(dimension)?;
        }
        let options =
            StreamOptions::from_json(first.settings()).ok_or_else(|| first.damaged(MANIFEST))?;
        options.check_memory(dimension)?;
        let mut folder = match out {
            Some(path) => Folder::claim(path, &json!("merge"))?.0,
            None => Folder::temporary()?,
        };
        let points = parts.iter().map(|part| part.point_count()).sum();
        runtime.plan(points as u64);
        runtime.install(|| {
            let finest = join_finest(parts, &folder, runtime)?;
            folder.finish(&Manifest {
                points,
                dimension,
                sample: Reservoir::merged(parts, options.seed)?.save(&folder, dimension)?,
                levels: build_levels(&options, dimension, finest, &folder, runtime)?,
                settings: options.to_json(),
            })
        })?;
        Self::open(folder.path(), folder.temporary.clone())
    }
}

/// Writes the finest level and the labels, and returns the number of centres.
fn join_finest(parts: &[&Hierarchy], folder: &Folder, runtime: &Runtime) -> Result<usize> {
    let dimension = parts[0].dimension();
    let files = CenterFiles::open(folder, 0, dimension)?;
    let labels = ColumnFile::<i32>::open(folder.file(LABELS), None)?;
    let (mut rows, mut len) = (0, 0);
    for part in parts {
        let level = part.checked_level(0)?;
        let step = CHUNK.div_ceil(dimension);
        for start in (0..level.len()).step_by(step) {
            runtime.check()?;
            let mut centers = Centers::default();
            for at in start..level.len().min(start + step) {
                let (weight, index) = (level.weights()[at], level.indices()[at] + rows as i64);
                centers.push(level.points().row(at), weight, index, level.radii()[at]);
            }
            files.write(len + start, &centers)?;
        }
        let first_label = check_label(len)?;
        for (number, chunk) in part.labels.chunks(CHUNK).enumerate() {
            if chunk.iter().any(|&label| label as usize >= level.len()) {
                return Err(part.damaged(LABELS));
            }
            let shifted: Vec<i32> = chunk.iter().map(|label| label + first_label).collect();
            labels.write(rows, &shifted)?;
            part.labels.release(number * CHUNK..(number + 1) * CHUNK);
            rows += chunk.len();
            runtime.advance(chunk.len() as u64)?;
        }
        len += level.len();
    }
    labels.seal(rows)?;
    files.seal(len)?;
    Ok(len)
}
