//! What a run has done, so that a later one can continue it.
//!
//! The journal holds a digest of each step. A run that continues an earlier one reads its input from
//! the start, and skips the clustering of every step that the checkpoint covers and whose digest
//! matches. So any source can be resumed, and a changed input is never mixed with old results.

use std::time::{Duration, Instant};

use super::store::{ColumnFile, Folder, JOURNAL};
use crate::Result;

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct Journal {
    /// For each step, its digest and one number that it came to.
    file: ColumnFile<u64>,
    /// The steps that are on disk, from this run or an earlier one.
    pub written: usize,
    checkpointed: (usize, Instant),
}

impl Journal {
    pub fn open(folder: &Folder, written: usize) -> Result<Self> {
        Ok(Self {
            file: ColumnFile::open(folder.file(JOURNAL), Some(2))?,
            written,
            checkpointed: (written, Instant::now()),
        })
    }

    /// What the steps from `first` on came to, unless they had other digests than these.
    pub fn recall(&self, first: usize, digests: &[u64]) -> Result<Option<Vec<usize>>> {
        let entries = self.file.read(first, digests.len())?;
        let steps = entries.as_chunks().0.iter().zip(digests);
        Ok(steps
            .map(|(&[known, outcome], &digest)| (known == digest).then_some(outcome as usize))
            .collect())
    }

    /// Writes down the digest and the outcome of each step from `first` on.
    pub fn record(&mut self, first: usize, steps: &[[u64; 2]]) -> Result<()> {
        self.file.write(first, steps.as_flattened())?;
        self.written = first + steps.len();
        Ok(())
    }

    pub fn checkpoint_if_due(&mut self, folder: &Folder) -> Result<()> {
        if self.checkpointed.1.elapsed() >= CHECKPOINT_INTERVAL {
            self.checkpoint(folder)?;
        }
        Ok(())
    }

    pub fn checkpoint(&mut self, folder: &Folder) -> Result<()> {
        if self.written > self.checkpointed.0 {
            folder.checkpoint(self.written)?;
        }
        self.checkpointed = (self.written, Instant::now());
        Ok(())
    }
}
