//! A folder that one run writes to: claiming it, checkpoints, and the step that finishes it.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::Arc;

use serde_json::{Value, json};

use super::manifest::{MANIFEST, read_json, write_json};
use super::{GAPS, KEPT_TRIPS, Manifest, MappedFolder, REACHES, Recording, Temporary};
use super::{LABELS, LEVEL_FIELDS, RECORD_INDICES, RECORDS, SAMPLE_INDICES, SAMPLE_POINTS};
use crate::runtime::Mapping;
use crate::{Error, Result, Runtime};

/// Made first and removed last. The run holds a lock on it.
pub(super) const UNFINISHED: &str = "unfinished.lock";
const CHECKPOINT: &str = "unfinished-checkpoint.json";
pub(crate) const JOURNAL: &str = "unfinished-journal.bin";
pub(crate) const ROUTED_LABELS: &str = "unfinished-labels.bin";

pub(crate) struct Folder {
    path: PathBuf,
    /// Removes a temporary folder once its last user is gone.
    temporary: Option<Arc<Temporary>>,
    /// What the run has kept of its source.
    pub(in crate::stream) recording: Recording,
    /// Held on a user's folder until the run ends.
    lock: Option<File>,
    /// What a later run must share with this one to continue it.
    identity: String,
    /// The process that runs. A forked child shares its open files, and must leave them alone.
    owner: u32,
}

impl Folder {
    pub fn temporary() -> Result<Self> {
        let folder = Temporary::new()?;
        Ok(Self {
            path: folder.path.clone(),
            temporary: Some(Arc::new(folder)),
            recording: Recording::default(),
            lock: None,
            identity: String::new(),
            owner: process::id(),
        })
    }

    /// A temporary folder with these names and contents.
    pub fn holding(files: &[(&str, &[u8])]) -> Result<Self> {
        let folder = Self::temporary()?;
        for (name, contents) in files {
            let path = folder.file(name);
            fs::write(&path, contents).map_err(Error::io(path))?;
        }
        Ok(folder)
    }

    /// For reading what a run has just finished. A temporary folder lasts as long as the result.
    pub fn mapped(&self) -> Result<MappedFolder> {
        let is_own = self.temporary.is_some();
        let map = if is_own {
            Mapping::open
        } else {
            Mapping::of_copy
        };
        let mut mapped = MappedFolder::new(&self.path, map)?;
        mapped.temporary.clone_from(&self.temporary);
        Ok(mapped)
    }

    /// Takes a folder that is new or empty, or holds only an unfinished run with these settings.
    /// Also returns the number of batches that its checkpoint covers.
    pub fn claim(path: &Path, settings: &Value) -> Result<(Self, usize)> {
        let path = std::path::absolute(path).map_err(Error::io(path))?;
        fs::create_dir_all(&path).map_err(Error::io(&path))?;
        check_vacant(&path)?;
        let marker = path.join(UNFINISHED);
        let lock = File::create(&marker).map_err(Error::io(&marker))?;
        // Some network file systems have no locks; only a lock that is held is a reason to stop.
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(occupied(&path, "another run is writing to it"));
        }
        // A run may have finished between the first look and the lock.
        check_vacant(&path)?;
        let folder = Self {
            path,
            temporary: None,
            recording: Recording::default(),
            lock: Some(lock),
            identity: format!("pathkin {} {settings}", env!("CARGO_PKG_VERSION")),
            owner: process::id(),
        };
        if !folder.file(CHECKPOINT).exists() {
            folder.remove(is_run_file)?;
            return Ok((folder, 0));
        }
        let checkpoint = read_json(&folder.file(CHECKPOINT))?;
        match checkpoint["batches"].as_u64() {
            Some(batches) if checkpoint["run"] == *folder.identity => {
                Ok((folder, batches as usize))
            }
            _ => Err(folder.other_run("other settings, or by another version")),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// Fails in a child that was forked during the run.
    pub fn check_owner(&self) -> Result<()> {
        if self.owner == process::id() {
            return Ok(());
        }
        let cause = "a stream belongs to the process that started it; start one after the fork";
        Err(Error::io(&self.path)(io::Error::other(cause)))
    }

    /// The refusal to continue a run that was made with `difference`.
    pub fn other_run(&self, difference: &str) -> Error {
        let found = format!("it holds an unfinished run with {difference}");
        occupied(&self.path, &found)
    }

    /// Records that the first `batches` batches are safely on disk.
    pub fn checkpoint(&self, batches: usize) -> Result<()> {
        if self.lock.is_none() {
            return Ok(());
        }
        self.check_owner()?;
        self.sync()?;
        let checkpoint = json!({"run": self.identity, "batches": batches});
        write_json(&self.file(CHECKPOINT), &checkpoint)
    }

    /// Adds the records of the centres, and finishes the folder.
    pub(in crate::stream) fn finish(
        &mut self,
        manifest: &Manifest,
        runtime: &Runtime,
    ) -> Result<()> {
        let input = std::mem::take(&mut self.recording).save(self, manifest, runtime)?;
        self.finish_with(&manifest.to_json(&input))
    }

    /// Turns the folder into a finished hierarchy, in the one step of writing its manifest.
    pub fn finish_with(&mut self, manifest: &Value) -> Result<()> {
        let path = self.file(MANIFEST);
        if self.lock.is_some() {
            self.sync()?;
            write_json(&path, manifest)?;
        } else {
            // A temporary folder need not survive a crash, so it does not wait for the disk.
            fs::write(&path, format!("{manifest:#}\n")).map_err(Error::io(path))?;
        }
        self.lock = None;
        // What is left over does no harm beside a manifest.
        let _ = self.remove(|name| name == UNFINISHED || is_working_file(name));
        Ok(())
    }

    fn sync(&self) -> Result<()> {
        for name in names(&self.path)?.iter().filter(|name| is_run_file(name)) {
            let path = self.file(name);
            let file = File::options().write(true).open(&path);
            file.and_then(|file| file.sync_data())
                .map_err(Error::io(path))?;
        }
        Ok(())
    }

    fn remove(&self, unwanted: impl Fn(&str) -> bool) -> Result<()> {
        for name in names(&self.path)?.iter().filter(|name| unwanted(name)) {
            fs::remove_file(self.file(name)).map_err(Error::io(self.file(name)))?;
        }
        Ok(())
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let (Some(lock), Ok(())) = (&self.lock, self.check_owner()) else {
            return;
        };
        // A run that stopped before its first checkpoint has nothing to continue from.
        if !self.file(CHECKPOINT).exists() {
            let _ = self
                .remove(is_run_file)
                .and_then(|()| self.remove(|name| name == UNFINISHED));
        }
        // Closing would not do, while a forked child has the file open.
        let _ = lock.unlock();
    }
}

fn names(folder: &Path) -> Result<Vec<String>> {
    let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into());
    let names = fs::read_dir(folder).and_then(|entries| entries.map(name).collect());
    names.map_err(Error::io(folder))
}

fn check_vacant(folder: &Path) -> Result<()> {
    let names = names(folder)?;
    let holds = |wanted| names.iter().any(|name| name == wanted);
    if holds(MANIFEST) && holds(LABELS) {
        return Err(occupied(folder, "it holds a finished hierarchy"));
    }
    let ours = |name: &str| holds(UNFINISHED) && (name == UNFINISHED || is_run_file(name));
    match names.iter().find(|name| !ours(name)) {
        Some(name) => Err(occupied(folder, &format!("it holds {name:?}"))),
        None => Ok(()),
    }
}

/// Whether only an unfinished run has such a file.
fn is_working_file(name: &str) -> bool {
    let draft = name.starts_with(".pathkin-") && name.strip_suffix(".partial").is_some();
    draft || [CHECKPOINT, JOURNAL, ROUTED_LABELS].contains(&name)
}

fn is_run_file(name: &str) -> bool {
    let level = || {
        let (number, field) = name.strip_prefix("level-")?.split_once('-')?;
        number.parse::<usize>().ok()?;
        field.strip_suffix(".npy")
    };
    is_working_file(name)
        || [
            LABELS,
            SAMPLE_POINTS,
            SAMPLE_INDICES,
            RECORDS,
            RECORD_INDICES,
            GAPS,
            REACHES,
        ]
        .contains(&name)
        || KEPT_TRIPS.contains(&name)
        || level().is_some_and(|field| LEVEL_FIELDS.contains(&field))
}

fn occupied(folder: &Path, reason: &str) -> Error {
    let message = format!("will not write to this folder: {reason}; choose a new or empty one");
    Error::io(folder)(io::Error::new(ErrorKind::AlreadyExists, message))
}
