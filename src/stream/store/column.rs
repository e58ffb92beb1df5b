//! One `.npy` array: written piece by piece.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use bytemuck::Pod;
use ndarray_npy::WritableElement;

use super::npy_header;
use crate::{Error, Result};

/// NumPy pads a header to a multiple of 64 bytes, and any shape of one or two axes comes to this.
const HEADER_BYTES: usize = 128;

/// An array on disk whose length is known only at the end. Every access names its row, so a write
/// that failed can simply be repeated.
pub(crate) struct ColumnFile<T> {
    file: File,
    path: PathBuf,
    /// The second axis, if there is one.
    width: Option<usize>,
    element: PhantomData<T>,
}

impl<T: Pod + WritableElement> ColumnFile<T> {
    /// Opens or creates the file, and keeps what it holds.
    pub fn open(path: PathBuf, width: Option<usize>) -> Result<Self> {
        let mut options = File::options();
        let file = options.read(true).write(true).create(true).open(&path);
        Self::new(file, path, width)
    }

    /// A file in `folder` with no name, which vanishes however the process ends.
    pub fn scratch(folder: &Path, width: usize) -> Result<Self> {
        Self::new(tempfile::tempfile_in(folder), folder.into(), Some(width))
    }

    fn new(file: io::Result<File>, path: PathBuf, width: Option<usize>) -> Result<Self> {
        Ok(Self {
            file: file.map_err(Error::io(&path))?,
            path,
            width,
            element: PhantomData,
        })
    }

    pub fn write(&self, first_row: usize, values: &[T]) -> Result<()> {
        self.at(self.offset(first_row), |mut file| {
            file.write_all(bytemuck::cast_slice(values))
        })
    }

    pub fn read(&self, first_row: usize, rows: usize) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); rows * self.width.unwrap_or(1)];
        self.at(self.offset(first_row), |mut file| {
            file.read_exact(bytemuck::cast_slice_mut(&mut values))
        })?;
        Ok(values)
    }

    /// Makes the file a valid `.npy` of its first `rows` rows.
    pub fn seal(&self, rows: usize) -> Result<()> {
        self.at(0, |mut file| {
            let header = npy_header::<T>([rows].into_iter().chain(self.width).collect())?;
            assert_eq!(header.len(), HEADER_BYTES);
            file.write_all(&header)?;
            file.set_len(self.offset(rows))
        })
    }

    /// Writes a whole array.
    pub fn fill(&self, values: &[T]) -> Result<()> {
        self.write(0, values)?;
        self.seal(values.len() / self.width.unwrap_or(1))
    }

    fn offset(&self, row: usize) -> u64 {
        HEADER_BYTES as u64 + row as u64 * (self.width.unwrap_or(1) * size_of::<T>()) as u64
    }

    fn at(&self, offset: u64, access: impl FnOnce(&File) -> io::Result<()>) -> Result<()> {
        let done = (&self.file).seek(SeekFrom::Start(offset));
        done.and_then(|_| access(&self.file))
            .map_err(Error::io(&self.path))
    }
}
