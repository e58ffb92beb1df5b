//! The levels above the finest. Each reads the one below as a stream, so memory stays bounded.

use super::level::Centers;
use super::points::Points;
use super::store::{CenterFiles, ColumnFile, Folder, level_file};
use super::summary::{Members, Summarizer, Summary};
use super::{Embedding, StreamOptions};
use crate::{Result, Runtime};

/// As [`stack_levels`], for points.
pub(super) fn build_levels(
    options: &StreamOptions,
    (dimension, embedding): (usize, &Embedding),
    finest_len: usize,
    folder: &Folder,
    runtime: &Runtime,
) -> Result<Vec<usize>> {
    // With its weight, row and radius, a centre takes twice the room of a point.
    let batch_len = (options.batch_len(dimension) / 2).next_multiple_of(options.buffer_len());
    let summarize = |level, first, batch: Centers| {
        let summarizer = Summarizer {
            options,
            embedding,
            level,
            runtime,
        };
        summarizer.buffers(Members {
            points: Points::new(&batch.coordinates, dimension)?,
            first,
            indices: Some(&batch.indices),
            extents: Some((&batch.weights, &batch.radii)),
        })
    };
    stack_levels(folder, dimension, finest_len, batch_len, &summarize)
}

/// Writes levels above `finest_len` centres until one has a single centre, and returns the size of
/// every level. `summarize` gets the level to make, and a batch of the one below after its position.
pub(crate) fn stack_levels(
    folder: &Folder,
    dimension: usize,
    finest_len: usize,
    batch_len: usize,
    summarize: &dyn Fn(usize, usize, Centers) -> Result<Vec<Summary>>,
) -> Result<Vec<usize>> {
    let mut sizes = vec![finest_len];
    loop {
        let level = sizes.len();
        let below_len = sizes[level - 1];
        let parents = folder.file(&level_file(level - 1, "parents"));
        let parents = ColumnFile::<i32>::open(parents, None)?;
        if below_len == 1 {
            parents.fill(&[-1])?;
            return Ok(sizes);
        }
        let below = CenterFiles::open(folder, level - 1, dimension)?;
        let above = CenterFiles::open(folder, level, dimension)?;
        let (mut done, mut len) = (0, 0);
        while done < below_len {
            let batch = below.read(done, batch_len.min(below_len - done))?;
            for mut summary in summarize(level, done, batch)? {
                above.write(len, &summary.centers)?;
                for label in &mut summary.labels {
                    *label += len as i32;
                }
                parents.write(done, &summary.labels)?;
                done += summary.labels.len();
                len += summary.centers.len();
            }
        }
        parents.seal(below_len)?;
        above.seal(len)?;
        sizes.push(len);
    }
}
