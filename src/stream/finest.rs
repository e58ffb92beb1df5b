//! Writing the finest level and the labels, in steps that a later run can take up again.
//!
//! Each batch of the input is a step. With `presort` it is only spilled, and once the input has ended
//! each region of the sorted points is a step too, unless they are thinned evenly.

use std::fs;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::journal::Journal;
use super::presort::{Numbered, Spill};
use super::router::Router;
use super::store::{
    CenterFiles, ColumnFile, Folder, LABELS, ROUTED_LABELS, check_label, level_file,
};
use super::summary::{Members, Summarizer, Summary};
use super::{Embedding, Points, StreamOptions};
use crate::{Error, Result, Runtime};

/// How much has been done.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mark {
    pub steps: usize,
    /// The rows of the input, with those that were left out.
    pub rows: usize,
    /// The points that have a centre.
    points: usize,
    pub centers: usize,
}

pub(super) struct Finest {
    pub options: StreamOptions,
    pub dimension: usize,
    pub embedding: Embedding,
    pub mark: Mark,
    /// With `presort`, where the mark stood when the input ended.
    pub input_end: Option<Mark>,
    pub centers: CenterFiles,
    pub journal: Journal,
    /// With `presort`, the input so far.
    pub spill: Option<Spill>,
    labels: ColumnFile<i32>,
    /// With `presort`, where labels wait to be put in input order.
    pub router: Option<Router>,
}

impl Finest {
    /// Opens the files in `folder`, whose first `written` steps are there already.
    pub fn open(
        folder: &Folder,
        options: StreamOptions,
        (dimension, embedding): (usize, &Embedding),
        written: usize,
    ) -> Result<Self> {
        let spill = || Spill::new(folder.path(), dimension, embedding.clone());
        let router = || Router::open(folder.file(ROUTED_LABELS));
        Ok(Self {
            options,
            dimension,
            embedding: embedding.clone(),
            mark: Mark::default(),
            input_end: None,
            centers: CenterFiles::open(folder, 0, dimension)?,
            journal: Journal::open(folder, written)?,
            spill: options.presort.then(spill).transpose()?,
            labels: ColumnFile::open(folder.file(LABELS), None)?,
            router: options.presort.then(router).transpose()?,
        })
    }

    /// A copy in another folder, which can go on without touching this one.
    pub fn fork(&self, from: &Folder, to: &Folder) -> Result<Self> {
        let fields = ["centers", "weights", "indices", "radii"].map(|field| level_file(0, field));
        for name in fields.iter().map(String::as_str).chain([LABELS]) {
            fs::copy(from.file(name), to.file(name)).map_err(Error::io(to.file(name)))?;
        }
        let mut fork = Self::open(to, self.options, (self.dimension, &self.embedding), 0)?;
        (fork.mark, fork.spill) = (self.mark, self.spill.clone());
        Ok(fork)
    }

    /// Clusters or spills the next rows of the input, if there are any. After a failure the same
    /// ones can be given again. Returns the progress that they stand for.
    pub fn absorb(&mut self, values: &[f64], folder: &Folder, runtime: &Runtime) -> Result<u64> {
        let points = Points::new(values, self.dimension)?;
        if points.is_empty() {
            return Ok(0);
        }
        let measure = serde_json::json!(self.embedding).to_string();
        let digest =
            || FixedState::default().hash_one((bytemuck::cast_slice::<_, u64>(values), measure));
        let (before, mut spill) = (self.mark, self.spill.clone());
        let recalled = before.steps < self.journal.written;
        self.journal.checkpoint_if_due(folder)?;
        let work = || match &mut spill {
            Some(spill) => spill.push(points, before.rows).map(|()| before),
            None if recalled => Ok(Mark {
                points: before.points + points.kept().count(),
                ..before
            }),
            None => self.cluster_batch(points, runtime),
        };
        let (mark, digest) = rayon::join(work, digest);
        self.step_to(mark?, digest, folder)?;
        self.mark.rows += points.len();
        self.spill = spill;
        Ok(match self.spill {
            // The other half is for clustering them.
            Some(_) => self.mark.rows / 2 - before.rows / 2,
            None => points.len(),
        } as u64)
    }

    /// Ends a step, whose work this run has done up to `mark` unless an earlier run had.
    pub fn step_to(&mut self, mut mark: Mark, digest: u64, folder: &Folder) -> Result<()> {
        if mark.steps < self.journal.written {
            let recalled = self.journal.recall(mark.steps, &[digest])?;
            mark.centers = recalled.ok_or_else(|| folder.other_run("other points"))?[0];
        } else {
            self.journal
                .record(mark.steps, &[[digest, mark.centers as u64]])?;
        }
        self.mark = Mark {
            steps: mark.steps + 1,
            ..mark
        };
        Ok(())
    }

    /// Clusters a batch as it is, and writes it past the mark.
    fn cluster_batch(&self, batch: Points<'_>, runtime: &Runtime) -> Result<Mark> {
        let mut mark = self.mark;
        let kept = (batch.kept().count() < batch.len()).then(|| Numbered::kept(batch, mark.rows));
        let members = Members {
            points: kept.as_ref().map_or(batch, |kept| batch.with(&kept.values)),
            first: mark.rows,
            indices: kept.as_ref().map(|kept| &kept.rows[..]),
            extents: None,
        };
        let summarizer = Summarizer {
            options: &self.options,
            embedding: &self.embedding,
            level: 0,
            runtime,
        };
        let mut labels = vec![-1; batch.len()];
        let mut rows = batch.kept().map(|(row, _)| row);
        for summary in summarizer.buffers(members)? {
            for (label, row) in self
                .write_centers(summary, &mut mark)?
                .into_iter()
                .zip(&mut rows)
            {
                labels[row] = label;
            }
        }
        self.labels.write(mark.rows, &labels)?;
        Ok(mark)
    }

    /// Writes the centres of a region and the labels of its rows past the mark, and returns the new
    /// one. Without a summary, steps over what an earlier run wrote.
    pub fn write_region(&mut self, rows: &[i64], summary: Option<Summary>) -> Result<Mark> {
        let mut mark = self.mark;
        let labels = summary
            .map(|summary| self.write_centers(summary, &mut mark))
            .transpose()?;
        if let Some(router) = &mut self.router {
            router.route(rows, labels.as_deref())?;
        }
        Ok(Mark {
            points: self.mark.points + rows.len(),
            ..mark
        })
    }

    /// Writes centres past a mark and moves it on. Returns their members' labels on the level.
    fn write_centers(&self, mut summary: Summary, mark: &mut Mark) -> Result<Vec<i32>> {
        self.weigh_sole_center(*mark)?;
        // A stream of one repeated point has one centre, however many buffers it fills.
        let repeats = mark.centers == 1
            && !self.options.thins_evenly()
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
        mark.points += summary.labels.len();
        Ok(summary.labels)
    }

    fn weigh_sole_center(&self, mark: Mark) -> Result<()> {
        // Even thinning keeps the weights up to date itself.
        if mark.centers == 1 && !self.options.thins_evenly() {
            self.centers.weights.write(0, &[mark.points as i64])?;
        }
        Ok(())
    }

    /// Completes the files, once every point has a centre.
    pub fn seal(&self, folder: &Folder, runtime: &Runtime) -> Result<()> {
        if self.mark.steps < self.journal.written {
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
