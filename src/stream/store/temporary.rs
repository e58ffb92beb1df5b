//! Temporary folders that outlast a forked child.

use std::path::PathBuf;
use std::{env, fs, process};

use tempfile::TempDir;

use crate::{Error, Result};

/// A folder that is removed when the process that made it drops this.
#[derive(Debug)]
pub(in crate::stream) struct Temporary {
    pub path: PathBuf,
    owner: u32,
}

impl Temporary {
    pub fn new() -> Result<Self> {
        let folder = TempDir::with_prefix("pathkin-").map_err(Error::io(env::temp_dir()))?;
        Ok(Self {
            path: folder.keep(),
            owner: process::id(),
        })
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        if self.owner == process::id() {
            let _ = fs::remove_dir_all(&self.path);
        }
    }
}
