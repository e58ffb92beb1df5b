//! Threads, cancellation, progress, SIMD dispatch, memory and files.

mod cgroup;
mod disjoint_sets;
pub(crate) mod file;
mod footprint;
mod lanes;
mod mapping;
pub(crate) mod memory;
mod pool;
mod simd;
mod stored;
pub(crate) mod ulimit;
mod width;

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc;
use std::time::Duration;

pub(crate) use disjoint_sets::DisjointSets;
pub(crate) use file::{replaceable, write_atomically};
pub(crate) use footprint::Footprint;
pub use lanes::Lanes;
pub(crate) use lanes::{MAX_SINGLE_WIDTH, MAX_WIDTH};
pub(crate) use mapping::Mapping;
pub(crate) use memory::{AlignedBuffer, Allocation, SharedSlice, prefer_huge_pages, prefetch};
pub use simd::SimdLevel;
pub(crate) use simd::with_simd;
pub(crate) use stored::Stored;
pub(crate) use width::Single;
pub use width::Width;

use crate::{Error, Result, check};

/// About as many table cells as one thread fills while another wakes.
pub(crate) const WAKING_CELLS: usize = 1 << 18;
const MAX_THREADS: usize = 1024;
const WATCH_INTERVAL: Duration = Duration::from_millis(50);

/// How a computation runs, and the handle through which to follow or cancel it.
///
/// Results never depend on the number of threads.
#[derive(Debug, Default)]
pub struct Runtime {
    threads: Option<NonZeroUsize>,
    simd: SimdLevel,
    cancelled: AtomicBool,
    counters: Counters,
}

/// On a cache line of their own, since workers write these while kernels poll `cancelled`.
#[derive(Debug, Default)]
#[repr(align(128))]
struct Counters {
    done: AtomicU64,
    total: AtomicU64,
}

/// How far a computation has come, in units of its own choosing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The work finished so far. It never falls.
    pub done: u64,
    /// All the work that is known of.
    pub total: u64,
}

impl Runtime {
    /// All cores, and the widest SIMD lanes that this CPU has.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses exactly this many threads.
    ///
    /// # Errors
    /// Unless `threads` is from 1 to 1,024.
    pub fn with_threads(mut self, threads: usize) -> Result<Self> {
        check::within("threads", threads, 1..=MAX_THREADS)?;
        self.threads = NonZeroUsize::new(threads);
        Ok(self)
    }

    /// Uses this instruction set instead of the best one.
    pub fn with_simd(mut self, simd: SimdLevel) -> Self {
        self.simd = simd;
        self
    }

    /// The instruction set in use.
    pub fn simd(&self) -> SimdLevel {
        self.simd
    }

    /// Makes every call on this runtime, running or to come, end with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Whether [`Runtime::cancel`] was called.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// The work done on this runtime so far.
    pub fn progress(&self) -> Progress {
        let done = self.counters.done.load(Relaxed);
        let total = self.counters.total.load(Relaxed).max(done);
        Progress { done, total }
    }

    /// Runs `work` on the pool, while this thread calls `watcher` twenty times a second and once
    /// more after success. A `Break` cancels the work.
    ///
    /// # Errors
    /// Those of `work`, or [`Error::Cancelled`].
    pub fn watch<T: Send>(
        &self,
        work: impl FnOnce() -> Result<T> + Send,
        mut watcher: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<T> {
        let mut report = || {
            if !self.is_cancelled() && watcher(self.progress()).is_break() {
                self.cancel();
            }
        };
        let pool = pool::get(self.threads)?;
        // A worker that waited here could be the only one able to do the work.
        let result = if pool.current_thread_index().is_some() {
            work()
        } else {
            let mut result = Err(Error::Cancelled);
            pool.in_place_scope(|scope| {
                let (running, finished) = mpsc::channel::<()>();
                scope.spawn(|_| {
                    result = work();
                    drop(running);
                });
                while finished.recv_timeout(WATCH_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout)
                {
                    report();
                }
            });
            result
        }?;
        report();
        self.check().map(|()| result)
    }

    /// Runs `work` where rayon's parallel iterators use this runtime's threads.
    pub(crate) fn install<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        self.check()?;
        pool::get(self.threads)?.install(work)
    }

    /// How many threads [`Runtime::install`] has.
    pub(crate) fn thread_count(&self) -> usize {
        pool::size(self.threads)
    }

    /// Announces work to come. A call with several stages announces their sum first, which
    /// absorbs what each stage then announces for itself.
    pub(crate) fn plan(&self, units: u64) {
        let total = self.counters.done.load(Relaxed).saturating_add(units);
        self.counters.total.fetch_max(total, Relaxed);
    }

    /// Records finished work, and fails if the rest is no longer wanted.
    pub(crate) fn advance(&self, units: u64) -> Result<()> {
        self.counters.done.fetch_add(units, Relaxed);
        self.check()
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_cancelled() {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }
}
