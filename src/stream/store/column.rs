//! One `.npy` array: written piece by piece, and mapped for reading.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};

use bytemuck::Pod;
use ndarray_npy::WritableElement;
use ndarray_npy::npy::header::{Header, Layout};

use crate::runtime::Mapping;
use crate::{Error, Result};

/// NumPy pads a header to a multiple of 64 bytes, and any shape of one or two axes comes to this.
const HEADER_BYTES: usize = 128;

/// The header of a C-ordered array.
pub(in crate::stream) fn npy_header<T: WritableElement>(shape: Vec<usize>) -> io::Result<Vec<u8>> {
    let header = Header {
        type_descriptor: T::type_descriptor(),
        layout: Layout::Standard,
        shape,
    };
    header.to_bytes().map_err(io::Error::other)
}

/// Takes the header off the front of a `.npy` file.
pub(in crate::stream) fn take_npy_header(path: &Path, file: &mut &[u8]) -> Result<Header> {
    // The parser allocates whatever length is claimed, and its time is exponential in the nesting.
    const MOST_BYTES: usize = 10_000;
    const MOST_DEPTH: i32 = 5;
    let len = match **file {
        [_, _, _, _, _, _, 1, _, a, b, ..] => 10 + usize::from(u16::from_le_bytes([a, b])),
        [_, _, _, _, _, _, _, _, a, b, 0, 0, ..] => 12 + usize::from(u16::from_le_bytes([a, b])),
        _ => usize::MAX,
    };
    let mut depth = 0;
    let shallow = |byte: &u8| {
        depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte) && depth > 0);
        depth <= MOST_DEPTH
    };
    let text = file.get(10..len).filter(|text| text.len() <= MOST_BYTES);
    let plausible = text.is_some_and(|text| text.iter().all(shallow));
    let header = plausible.then(|| Header::from_reader(file).ok()).flatten();
    header.ok_or_else(|| Error::malformed(path)("it has no valid .npy header"))
}

/// An array on disk whose length is known only at the end. Every access names its row, so a write
/// that failed can simply be repeated.
pub(in crate::stream) struct ColumnFile<T> {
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

/// A read-only array, in memory or mapped.
#[derive(Debug)]
pub(in crate::stream) enum Column<T> {
    Owned(Vec<T>),
    Mapped { mapping: Mapping, start: usize },
}

impl<T: Pod + WritableElement> Column<T> {
    /// Maps a `.npy` file, which must have this type and shape.
    pub fn load(path: &Path, shape: &[usize]) -> Result<Self> {
        let mapping = Mapping::open(path)?;
        let mut data = &mapping[..];
        let header = take_npy_header(path, &mut data)?;
        let len = (shape.iter()).try_fold(1_usize, |len, &side| len.checked_mul(side));
        let fits = header.type_descriptor == T::type_descriptor()
            && !header.layout.is_fortran()
            && header.shape == shape
            && bytemuck::try_cast_slice::<u8, T>(data).is_ok_and(|all| Some(all.len()) == len);
        if !fits {
            return Err(Error::malformed(path)(format_args!(
                "it is damaged: the manifest calls for an array of {} with shape {shape:?}",
                T::type_descriptor()
            )));
        }
        let start = mapping.len() - data.len();
        Ok(Self::Mapped { mapping, start })
    }

    /// Takes these values out of resident memory, if they are mapped.
    pub fn release(&self, values: Range<usize>) {
        if let Self::Mapped { mapping, start } = self {
            let byte = |value| start + value * size_of::<T>();
            mapping.release(byte(values.start)..byte(values.end));
        }
    }
}

impl<T: Pod> Deref for Column<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Owned(values) => values,
            Self::Mapped { mapping, start } => bytemuck::cast_slice(&mapping[*start..]),
        }
    }
}
