//! A `.npy` file in the making, which a later run can take up.
//!
//! Until it is whole it has another name and a spoilt signature, so nothing loads it. After the
//! values come two numbers: which job it is for, and how many of its pieces are safely on disk.

use std::fs::{self, File, TryLockError};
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
const RECORD_EVERY: Duration = Duration::from_secs(1);

pub(super) struct Draft {
    file: File,
    path: PathBuf,
    target: PathBuf,
    job: u64,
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
            job: job.unwrap_or_default(),
            start: 0,
            end: 0,
            done: 0,
            recorded: Instant::now(),
        };
        let bytes =
            shape.iter().map(|&side| side as u128).product::<u128>() * size_of::<T>() as u128;
        match draft.read_record() {
            Ok((PARTIAL, [found, done])) if Some(found) == job => draft.done = done,
            _ => {
                if let Err(error) = draft.begin::<T>(shape, bytes) {
                    draft.discard();
                    let cause = format!("no room for an array of {}: {error}", Bytes(bytes));
                    return Err(io::Error::new(error.kind(), cause));
                }
            }
        }
        draft.end = draft.file.metadata()?.len() - RECORD_LEN;
        draft.start = draft.end - bytes as u64;
        Ok(draft)
    }

    fn read_record(&mut self) -> io::Result<([u8; 6], [u64; 2])> {
        let (mut signature, mut record) = ([0; 6], [0; 2]);
        self.file.read_exact(&mut signature)?;
        self.file.seek(SeekFrom::End(-(RECORD_LEN as i64)))?;
        self.file.read_exact(bytemuck::bytes_of_mut(&mut record))?;
        Ok((signature, record))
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
        self.write_at(self.end, bytemuck::bytes_of(&[self.job, self.done]))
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
