//! Output files that appear whole or not at all.
#![allow(unsafe_code)]

use std::fs::{self, File};
use std::io;
use std::path::Path;

use bytemuck::Pod;
use memmap2::MmapMut;
use ndarray_npy::{WritableElement, WriteNpyError};

use crate::{Bytes, Error, Result};

/// Lets `write` fill a temporary file beside `path`, which replaces `path` only on success.
pub(crate) fn write_atomically(path: &Path, write: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    // Renaming over a link would replace the link, and leave the file that it names stale.
    let target = fs::canonicalize(path)
        .or_else(|_| std::path::absolute(path))
        .map_err(Error::io(path))?;
    let existing = fs::metadata(&target).ok();
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        return Err(Error::io(path)(io::Error::other("not a regular file")));
    }
    let draft = tempfile::Builder::new()
        .prefix(".pathkin-")
        .suffix(".partial")
        .make_in(target.parent().unwrap_or(&target), |name| {
            File::create_new(name)
        })
        .map_err(Error::io(path))?;
    let file = draft.as_file();
    if let Some(existing) = existing {
        file.set_permissions(existing.permissions())
            .map_err(Error::io(path))?;
    }
    write(file)?;
    file.sync_all().map_err(Error::io(path))?;
    draft
        .persist(&target)
        .map_err(|failure| Error::io(path)(failure.error))?;
    Ok(())
}

/// Writes a C-ordered `.npy` file whose values `fill` stores through a mapping.
pub(crate) fn write_npy<T: Pod + WritableElement>(
    path: &Path,
    shape: &[usize],
    fill: impl FnOnce(&mut [T]) -> Result<()>,
) -> Result<()> {
    let bytes = shape.iter().map(|&side| side as u128).product::<u128>() * size_of::<T>() as u128;
    write_atomically(path, |file| {
        let mut mapping = map_new_npy::<T>(file, shape, bytes)
            .map_err(|error| {
                let cause = format!("no room for an array of {}: {error}", Bytes(bytes));
                io::Error::new(error.kind(), cause)
            })
            .map_err(Error::io(path))?;
        let header = mapping.len() - bytes as usize;
        fill(bytemuck::cast_slice_mut(&mut mapping[header..]))?;
        mapping.flush().map_err(Error::io(path))
    })
}

fn map_new_npy<T: WritableElement>(
    file: &File,
    shape: &[usize],
    bytes: u128,
) -> io::Result<MmapMut> {
    if bytes > isize::MAX as u128 / 2 {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    ndarray_npy::write_zeroed_npy::<T, _>(file, shape).map_err(|error| match error {
        WriteNpyError::Io(error) => error,
        other => io::Error::other(other),
    })?;
    // A write to a sparse mapping on a full disk would kill the process, so claim the blocks now.
    fs4::FileExt::allocate(file, file.metadata()?.len())?;
    // SAFETY: the file was just created under a random name, so nothing else resizes or writes it.
    unsafe { MmapMut::map_mut(file) }
}
