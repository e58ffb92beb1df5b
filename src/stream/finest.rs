//! The pass over the input, which writes the finest level and can be taken up again.
//!
//! A journal holds a digest of each batch. A run that continues an earlier one reads its input from
//! the start, and skips the clustering of every batch that the checkpoint covers and whose digest
//! matches. So any source can be resumed, and a changed input is never mixed with old results.

use std::fs;
use std::hash::BuildHasher;
use std::time::{Duration, Instant};

use foldhash::quality::FixedState;

use super::StreamOptions;
use super::router::Router;
use super::store::{
    CenterFiles, ColumnFile, Folder, JOURNAL, LABELS, ROUTED_LABELS, check_label, level_file,
};
use super::summary::{Members, Summarizer, Summary};
use crate::{Error, Result, Runtime};

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(1);

/// How much has been written.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mark {
    batches: usize,
    pub rows: usize,
    pub centers: usize,
}

pub(super) struct Finest {
    pub options: StreamOptions,
    pub dimension: usize,
    pub mark: Mark,
    pub centers: CenterFiles,
    labels: ColumnFile<i32>,
    /// For each batch, its digest and the number of centres up to its end.
    journal: ColumnFile<u64>,
    /// With `presort`, where labels wait to be put in input order.
    router: Option<Router>,
    /// The batches that are on disk, from this run or an earlier one.
    written: usize,
    checkpointed: (usize, Instant),
}

impl Finest {
    /// Opens the files in `folder`, whose first `written` batches are there already.
    pub fn open(
        folder: &Folder,
        options: StreamOptions,
        dimension: usize,
        written: usize,
    ) -> Result<Self> {
        let router = || Router::open(folder.file(ROUTED_LABELS));
        Ok(Self {
            options,
            dimension,
            mark: Mark::default(),
            centers: CenterFiles::open(folder, 0, dimension)?,
            labels: ColumnFile::open(folder.file(LABELS), None)?,
            journal: ColumnFile::open(folder.file(JOURNAL), Some(2))?,
            router: options.presort.then(router).transpose()?,
            written,
            checkpointed: (written, Instant::now()),
        })
    }

    /// A copy in another folder, which can go on without touching this one.
    pub fn fork(&self, from: &Folder, to: &Folder) -> Result<Self> {
        let fields = ["centers", "weights", "indices", "radii"].map(|field| level_file(0, field));
        for name in fields.iter().map(String::as_str).chain([LABELS]) {
            fs::copy(from.file(name), to.file(name)).map_err(Error::io(to.file(name)))?;
        }
        let mut fork = Self::open(to, self.options, self.dimension, 0)?;
        fork.mark = self.mark;
        Ok(fork)
    }

    /// Goes back to the first batch. Those that were written will be skipped.
    pub fn rewind(&mut self) {
        self.mark = Mark::default();
        self.router.iter_mut().for_each(Router::rewind);
    }

    /// Clusters the next batch. After a failure the same batch can be given again.
    pub fn absorb(&mut self, batch: Members<'_>, folder: &Folder, runtime: &Runtime) -> Result<()> {
        let values: &[u64] = bytemuck::cast_slice(batch.points.values);
        let digest = || FixedState::default().hash_one((values, batch.indices, batch.points.len()));
        if self.mark.batches < self.written {
            let entry = self.journal.read(self.mark.batches, 1)?;
            if entry[0] != digest() {
                return Err(folder.other_run("other points"));
            }
            runtime.advance(batch.points.len() as u64)?;
            if let (Some(router), Some(rows)) = (&mut self.router, batch.indices) {
                router.route(rows, None)?;
            }
            self.mark.centers = entry[1] as usize;
        } else {
            if self.checkpointed.1.elapsed() >= CHECKPOINT_INTERVAL {
                self.checkpoint(folder)?;
            }
            let summarizer = Summarizer {
                options: &self.options,
                level: 0,
                runtime,
            };
            let summarize = || match batch.indices {
                Some(_) => summarizer.buffer(batch).map(|summary| vec![summary]),
                None => summarizer.buffers(batch),
            };
            let (summaries, digest) = rayon::join(summarize, digest);
            let centers = self.write(summaries?, batch.indices)?;
            self.journal
                .write(self.mark.batches, &[digest, centers as u64])?;
            self.mark.centers = centers;
            self.written = self.mark.batches + 1;
        }
        self.mark.batches += 1;
        self.mark.rows += batch.points.len();
        Ok(())
    }

    /// Writes past the mark, and returns the new number of centres.
    fn write(&mut self, summaries: Vec<Summary>, rows: Option<&[i64]>) -> Result<usize> {
        let mut mark = self.mark;
        for mut summary in summaries {
            self.weigh_sole_center(mark)?;
            // A stream of one repeated point has one centre, however many buffers it fills.
            let repeats = mark.centers == 1
                && summary.centers.radii == [0.0]
                && summary.centers.coordinates == self.centers.coordinates.read(0, 1)?;
            if !repeats {
                self.centers.write(mark.centers, &summary.centers)?;
                let first_label = check_label(mark.centers)?;
                for label in &mut summary.labels {
                    *label += first_label;
                }
                mark.centers += summary.centers.len();
            }
            match (&mut self.router, rows) {
                (Some(router), Some(rows)) => router.route(rows, Some(&summary.labels))?,
                _ => self.labels.write(mark.rows, &summary.labels)?,
            }
            mark.rows += summary.labels.len();
        }
        Ok(mark.centers)
    }

    fn weigh_sole_center(&self, mark: Mark) -> Result<()> {
        match mark.centers {
            1 => self.centers.weights.write(0, &[mark.rows as i64]),
            _ => Ok(()),
        }
    }

    pub fn checkpoint(&mut self, folder: &Folder) -> Result<()> {
        if self.written > self.checkpointed.0 {
            folder.checkpoint(self.written)?;
        }
        self.checkpointed = (self.written, Instant::now());
        Ok(())
    }

    /// Completes the files, once the input has ended.
    pub fn seal(&self, folder: &Folder, runtime: &Runtime) -> Result<()> {
        if self.mark.batches < self.written {
            return Err(folder.other_run("more points"));
        }
        if let Some(router) = &self.router {
            router.deliver(self.mark.rows, &self.labels, runtime)?;
        }
        self.weigh_sole_center(self.mark)?;
        self.labels.seal(self.mark.rows)?;
        self.centers.seal(self.mark.centers)
    }
}
