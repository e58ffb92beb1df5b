//! Read-only files in memory.
#![allow(unsafe_code)]

use std::fs::File;
use std::ops::{Deref, Range};
use std::path::Path;

use memmap2::Mmap;

use crate::{Error, Result};

/// The bytes of a file, loaded page by page as they are read.
#[derive(Debug)]
pub(crate) struct Mapping(Mmap);

impl Mapping {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::io(path))?;
        // SAFETY: as with every mapping, the file must not change while it is in use. The
        // documentation of each caller says so.
        unsafe { Mmap::map(&file) }
            .map(Self)
            .map_err(Error::io(path))
    }

    /// Takes the pages of `range` out of this process's resident memory. They stay readable.
    pub fn release(&self, range: Range<usize>) {
        // The system maps whole runs of pages around a fault, some of them before `range`.
        const LONGEST_RUN: usize = 2 << 20;
        let end = range.end.min(self.len());
        let start = range.start.saturating_sub(LONGEST_RUN).min(end);
        #[cfg(unix)]
        // SAFETY: the mapping is shared and never written, so a dropped page reads back unchanged.
        let _ = unsafe {
            self.0
                .unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, start, end - start)
        };
        #[cfg(not(unix))]
        let _ = start;
    }
}

impl Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}
