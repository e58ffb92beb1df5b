//! An array that is read piece by piece, since it can be too large for a limit on address space.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use super::header::check_array;
use crate::runtime::Allocation;
use crate::{Error, Result};

/// More than any header that is accepted.
const HEADER_BYTES: u64 = 1 << 14;

/// A `.npy` file of `f64`, which threads and forked children can share.
#[derive(Debug)]
pub(crate) struct Unmapped {
    file: File,
    path: PathBuf,
    /// Where the values start, and where the file ends.
    bytes: (u64, u64),
}

impl Unmapped {
    pub fn open(path: PathBuf, shape: &[usize]) -> Result<Self> {
        let (file, mut head) = (File::open(&path).map_err(Error::io(&path))?, Vec::new());
        let read = (&file).take(HEADER_BYTES).read_to_end(&mut head);
        let len = read
            .and_then(|_| file.metadata())
            .map_err(Error::io(&path))?
            .len();
        let bytes = (check_array::<f64>(&path, &head, len, shape)? as u64, len);
        Ok(Self { file, path, bytes })
    }

    /// Fills `out` with the values from `first` on.
    pub fn read(&self, first: usize, out: &mut [f64]) -> Result<()> {
        let offset = self.bytes.0 + (first * size_of::<f64>()) as u64;
        read_at(&self.file, bytemuck::cast_slice_mut(out), offset).map_err(Error::io(&self.path))
    }

    pub fn whole_file(&self) -> Result<Vec<u8>> {
        let need = Allocation {
            what: format_args!("a copy of {}", self.path.display()),
            advice: "pass on the folder instead",
        };
        let mut bytes = need.zeros(self.bytes.1.into())?;
        read_at(&self.file, &mut bytes, 0).map_err(Error::io(&self.path))?;
        Ok(bytes)
    }
}

#[cfg(unix)]
fn read_at(file: &File, out: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, out, offset)
}

#[cfg(windows)]
fn read_at(file: &File, mut out: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !out.is_empty() {
        match std::os::windows::fs::FileExt::seek_read(file, out, offset)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            len => (out, offset) = (&mut out[len..], offset + len as u64),
        }
    }
    Ok(())
}
