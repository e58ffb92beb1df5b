//! Output files that appear whole or not at all.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::{Error, Result};

/// As many links as Linux follows.
const MOST_LINKS: usize = 40;
const LONGEST_EXTENSION: usize = 16;

/// The name to rename a finished output to, and the file that is there now.
pub(crate) fn replaceable(path: &Path) -> Result<(PathBuf, Option<Metadata>)> {
    let refuse = |kind, cause: &str| Err(Error::io(path)(io::Error::new(kind, cause)));
    // Renaming over a link would replace the link, and leave the file that it names stale.
    let mut target = std::path::absolute(path).map_err(Error::io(path))?;
    for _ in 0..MOST_LINKS {
        let Ok(linked) = fs::read_link(&target) else {
            break;
        };
        target = folder_of(&target).join(linked);
    }
    let folder = folder_of(&target);
    if !folder.is_dir() {
        let cause = format!("there is no folder {}", folder.display());
        return refuse(ErrorKind::NotFound, &cause);
    }
    match fs::metadata(path) {
        Ok(found) if !found.is_file() => refuse(
            ErrorKind::Other,
            "it is a folder or a device, not a regular file",
        ),
        // Renaming would get past the protection.
        Ok(found) if found.permissions().readonly() => {
            refuse(ErrorKind::PermissionDenied, "permission denied")
        }
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io(path)(error)),
        found => Ok((target, found.ok())),
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// A hidden draft beside a file, which takes that file's place when it is committed and is
/// removed otherwise. It goes by its name, so that another library can write it.
pub(crate) struct Replacement {
    draft: TempPath,
    target: PathBuf,
    /// The name that the caller gave, for errors.
    name: PathBuf,
    permissions: Option<Permissions>,
}

impl Replacement {
    /// Creates an empty draft with the extension of `path`. A symbolic link is followed, and a
    /// file that is replaced keeps its permissions.
    pub fn begin(path: &Path) -> Result<Self> {
        let (target, existing) = replaceable(path)?;
        let extension = path.extension().and_then(|text| text.to_str());
        let extension = extension.filter(|text| text.len() <= LONGEST_EXTENSION);
        let draft = tempfile::Builder::new()
            .prefix(".pathkin-")
            .suffix(&format!(".{}", extension.unwrap_or("partial")))
            .make_in(folder_of(&target), |name| File::create_new(name))
            .map_err(Error::io(path))?;
        let replacement = Self {
            draft: draft.into_temp_path(),
            target,
            name: path.to_owned(),
            permissions: existing.map(|found| found.permissions()),
        };
        // What replaces a private file is private from the start.
        replacement.open()?;
        Ok(replacement)
    }

    pub fn draft(&self) -> &Path {
        &self.draft
    }

    fn open(&self) -> Result<File> {
        let open = || {
            let file = File::options().read(true).write(true).open(self.draft())?;
            if let Some(permissions) = &self.permissions {
                file.set_permissions(permissions.clone())?;
            }
            Ok(file)
        };
        open().map_err(Error::io(&self.name))
    }

    /// Puts each draft in its target's place. None is moved until all are safely on disk.
    pub fn commit(replacements: Vec<Self>) -> Result<()> {
        for each in &replacements {
            each.open()?.sync_all().map_err(Error::io(&each.name))?;
        }
        for each in replacements {
            let moved = each.draft.persist(&each.target);
            moved.map_err(|failure| Error::io(each.name)(failure.error))?;
            // Not every system can sync a folder, and the file is whole either way.
            let _ = File::open(folder_of(&each.target)).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }
}

/// Lets `write` fill a draft beside `path`, which replaces `path` only on success.
pub(crate) fn write_atomically(path: &Path, write: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let replacement = Replacement::begin(path)?;
    write(&replacement.open()?)?;
    Replacement::commit(vec![replacement])
}
