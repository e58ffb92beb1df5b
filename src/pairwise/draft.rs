//! A `.npy` file in the making, which a later run can take up.
//!
//! Until it is whole it has another name and a spoilt signature, so nothing loads it. After the
//! values come two numbers: how many of its pieces are safely on disk, and a seal that ties that
//! count to the job, the header and the length. A draft whose seal is wrong is begun anew.

use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ndarray_npy::WriteNpyError;

use super::Float;
use crate::Bytes;

const SUFFIX: &str = ".pathkin-partial";
const WHOLE: [u8; 6] = *b"\x93NUMPY";
const PARTIAL: [u8; 6] = *b"PARTLY";
const RECORD_LEN: u64 = size_of::<[u64; 2]>() as u64;
/// No header of one or two sides is longer.
const LONGEST_HEADER: u64 = 256;
const RECORD_EVERY: Duration = Duration::from_secs(1);

pub(super) struct Draft {
    file: File,
    path: PathBuf,
    target: PathBuf,
    /// A digest of the job, the header and the length.
    identity: u64,
    /// Where the values start and end in the file.
    start: u64,
    end: u64,
    /// How many pieces have been written.
    pub done: u64,
    recorded: Instant,
}

impl Draft {
    /// Continues the draft of `target` if it is for the same `job`, and otherwise starts anew.
    pub fn open<T: Float>(target: &Path, shape: &[usize], job: Option<u64>) -> io::Result<Self> {
        let mut path = target.to_owned();
        path.as_mut_os_string().push(SUFFIX);
        if fs::symlink_metadata(&path).is_ok_and(|found| !found.is_file()) {
            let cause = format!("{} is in the way, and is no draft", path.display());
            return Err(io::Error::other(cause));
        }
        let mut options = File::options();
        let file = options.read(true).write(true).create(true).open(&path)?;
        // Some network file systems have no locks. If the name is gone, a run has just finished.
        if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) || !path.exists() {
            let cause = "another run is writing this file";
            return Err(io::Error::new(io::ErrorKind::ResourceBusy, cause));
        }
        let mut draft = Self {
            file,
            path,
            target: target.to_owned(),
            identity: 0,
            start: 0,
            end: 0,
            done: 0,
            recorded: Instant::now(),
        };
        let bytes =
            shape.iter().map(|&side| side as u128).product::<u128>() * size_of::<T>() as u128;
        if job.is_some() && draft.resume(job, bytes).is_ok() {
            return Ok(draft);
        }
        let begun = draft.begin::<T>(shape, bytes);
        if let Err(error) = begun.and_then(|()| draft.identify(job, bytes)) {
            draft.discard();
            let cause = format!("no room for an array of {}: {error}", Bytes(bytes));
            return Err(io::Error::new(error.kind(), cause));
        }
        Ok(draft)
    }

    /// Finds where `bytes` of values lie in the file, and what a seal must vouch for.
    fn identify(&mut self, job: Option<u64>, bytes: u128) -> io::Result<()> {
        self.end = self.file.metadata()?.len().saturating_sub(RECORD_LEN);
        let start = u128::from(self.end).checked_sub(bytes);
        let start = start.filter(|&start| start <= LONGEST_HEADER.into());
        self.start = start.ok_or(io::ErrorKind::InvalidData)? as u64;
        let mut header = vec![0; self.start as usize];
        self.file.rewind()?;
        self.file.read_exact(&mut header)?;
        self.identity = digest((job, header, self.end));
        Ok(())
    }

    fn resume(&mut self, job: Option<u64>, bytes: u128) -> io::Result<()> {
        self.identify(job, bytes)?;
        let mut record = [0_u64; 2];
        self.file.seek(SeekFrom::Start(self.end))?;
        self.file.read_exact(bytemuck::bytes_of_mut(&mut record))?;
        let [done, seal] = record;
        if seal != digest((self.identity, done)) {
            return Err(io::ErrorKind::InvalidData.into());
        }
        self.done = done;
        Ok(())
    }

    fn begin<T: Float>(&mut self, shape: &[usize], bytes: u128) -> io::Result<()> {
        self.file.set_len(0)?;
        self.file.rewind()?;
        if let Ok(existing) = fs::metadata(&self.target) {
            self.file.set_permissions(existing.permissions())?;
        }
        // Asking first spares other programs a disk that is full for a moment.
        if fs4::available_space(&self.path).is_ok_and(|free| bytes > free.into())
            || bytes > isize::MAX as u128 / 2
        {
            return Err(io::ErrorKind::StorageFull.into());
        }
        ndarray_npy::write_zeroed_npy::<T, _>(&self.file, shape).map_err(|error| match error {
            WriteNpyError::Io(error) => error,
            other => io::Error::other(other),
        })?;
        self.write_at(0, &PARTIAL)?;
        let len = self.file.metadata()?.len() + RECORD_LEN;
        self.file.set_len(len)?;
        fs4::FileExt::allocate(&self.file, len)
    }

    /// Stores `values` from the matrix's value number `index` on.
    pub fn write<T: Float>(&mut self, index: usize, values: &[T]) -> io::Result<()> {
        let position = self.start + (index * size_of::<T>()) as u64;
        self.write_at(position, bytemuck::cast_slice(values))
    }

    fn write_at(&mut self, position: u64, bytes: &[u8]) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(position))?;
        self.file.write_all(bytes)
    }

    pub fn end_piece(&mut self) -> io::Result<()> {
        self.done += 1;
        if self.recorded.elapsed() >= RECORD_EVERY {
            self.record()?;
        }
        Ok(())
    }

    /// The values reach the disk before the record that vouches for them.
    pub fn record(&mut self) -> io::Result<()> {
        self.file.sync_data()?;
        self.recorded = Instant::now();
        let record = [self.done, digest((self.identity, self.done))];
        self.write_at(self.end, bytemuck::bytes_of(&record))
    }

    /// Makes it a true `.npy` file, in the target's place.
    pub fn finish(mut self) -> io::Result<()> {
        self.record()?;
        self.write_at(0, &WHOLE)?;
        self.file.set_len(self.end)?;
        self.file.sync_all()?;
        fs::rename(&self.path, &self.target)
    }

    /// The failure that leads here matters more than one to clean up.
    pub fn discard(self) {
        let _ = fs::remove_file(&self.path);
    }
}

pub(super) fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
