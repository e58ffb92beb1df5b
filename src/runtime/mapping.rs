//! Read-only files in memory.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::{Deref, Range};
use std::path::Path;

use memmap2::Mmap;

use crate::{Error, Result};

/// A file of this many bytes is copied in about a second.
const LARGEST_COPY: u64 = 1 << 30;

/// The bytes of a file, loaded page by page as they are read.
#[derive(Debug)]
pub(crate) struct Mapping(Mmap);

impl Mapping {
    /// Maps the file itself, which suits reading it within one call.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::io(path))?;
        Self::of(&file).map_err(Error::io(path))
    }

    /// Maps a nameless copy, for results that outlast a call: reading a mapped file that has since
    /// been overwritten kills the process. A huge file, or one with no room for a copy, is mapped
    /// itself.
    pub fn of_copy(path: &Path) -> Result<Self> {
        let mut file = File::open(path).map_err(Error::io(path))?;
        let len = file.metadata().map_err(Error::io(path))?.len();
        let copy = || {
            // On the same file system, a copy can often share the blocks of the original.
            let beside = tempfile::tempfile_in(path.parent().unwrap_or(path));
            let mut copy = beside.or_else(|_| tempfile::tempfile())?;
            io::copy(&mut file, &mut copy).map(|_| copy)
        };
        let copy = (len <= LARGEST_COPY).then(copy).and_then(io::Result::ok);
        Self::of(&copy.unwrap_or(file)).map_err(Error::io(path))
    }

    fn of(file: &File) -> io::Result<Self> {
        // SAFETY: as with every mapping, the file must not change while it is in use. The
        // documentation says where that is asked of the user.
        unsafe { Mmap::map(file) }.map(Self)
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
