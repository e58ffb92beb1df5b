//! Output files that appear whole or not at all.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// The name to rename a finished output to, and the file that is there now.
pub(crate) fn replaceable(path: &Path) -> Result<(PathBuf, Option<Metadata>)> {
    // Renaming over a link would replace the link, and leave the file that it names stale.
    let target = fs::canonicalize(path)
        .or_else(|_| std::path::absolute(path))
        .map_err(Error::io(path))?;
    let existing = fs::metadata(&target).ok();
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        return Err(Error::io(path)(io::Error::other("not a regular file")));
    }
    // Renaming would get past the protection.
    if existing
        .as_ref()
        .is_some_and(|found| found.permissions().readonly())
    {
        return Err(Error::io(path)(io::ErrorKind::PermissionDenied.into()));
    }
    Ok((target, existing))
}

/// Lets `write` fill a temporary file beside `path`, which replaces `path` only on success.
pub(crate) fn write_atomically(path: &Path, write: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let (target, existing) = replaceable(path)?;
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
