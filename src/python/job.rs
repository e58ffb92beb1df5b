//! Running Rust without the GIL, while Python still gets signals and progress.

use std::env;
use std::ops::ControlFlow;

use pyo3::intern;
use pyo3::prelude::*;

use super::convert::count;
use crate::{Progress, Result, Runtime, SimdLevel};

/// A table this small is filled long before Ctrl-C or a progress bar could matter.
pub(super) const FEW_CELLS: usize = 1 << 22;

/// The threads and the progress callback of one Python call.
#[pyclass(frozen, module = "pathkin._core")]
pub(super) struct Job {
    runtime: Box<Runtime>,
    report: Option<Py<PyAny>>,
    /// Whether `report` is a bar, which must be closed and has nothing to show of a short call.
    is_bar: bool,
}

#[pymethods]
impl Job {
    #[new]
    fn new(
        threads: Option<&Bound<'_, PyAny>>,
        report: Option<Py<PyAny>>,
        is_bar: bool,
    ) -> PyResult<Self> {
        let mut runtime = Runtime::new().with_simd(simd_level()?);
        if let Some(threads) = threads {
            runtime = runtime.with_threads(count("threads", threads)?)?;
        }
        let runtime = Box::new(runtime);
        Ok(Self {
            runtime,
            report,
            is_bar,
        })
    }

    /// Counts work that other processes do: `done` more units are finished, and `left` remain.
    fn advance(&self, py: Python<'_>, done: u64, left: u64) -> PyResult<()> {
        self.runtime.plan(done + left);
        self.runtime.advance(done)?;
        self.tick(py, self.runtime.progress())
    }

    fn __enter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    /// A call that ends well reports its whole total, even if it needed less than it planned.
    fn __exit__(
        &self,
        py: Python<'_>,
        failure: Option<&Bound<'_, PyAny>>,
        _error: &Bound<'_, PyAny>,
        _traceback: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let Progress { done, total } = self.runtime.progress();
        let total = total.max(1);
        match &self.report {
            Some(bar) if self.is_bar => bar.call_method0(py, intern!(py, "close")).map(drop),
            Some(_) if failure.is_none() && done < total => {
                self.tick(py, Progress { done: total, total })
            }
            _ => Ok(()),
        }
    }
}

impl Job {
    /// Runs `work` on the pool. Ctrl-C, or an exception from the callback, cancels it and is raised.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Runtime) -> Result<T> + Send,
    ) -> PyResult<T> {
        let mut interruption = None;
        let watcher = |progress| {
            interruption = Python::try_attach(|py| self.tick(py, progress).err()).flatten();
            match interruption {
                Some(_) => ControlFlow::Break(()),
                None => ControlFlow::Continue(()),
            }
        };
        let result = py.detach(|| self.runtime.watch(|| work(&self.runtime), watcher));
        interruption.map_or_else(|| Ok(result?), Err)
    }

    /// As [`Job::run`] for work of at most `cells` table cells. Little work is not watched, so
    /// it wakes no thread unless it needs one.
    pub fn run_sized<T: Send>(
        &self,
        py: Python<'_>,
        cells: usize,
        work: impl FnOnce(&Runtime) -> Result<T> + Send,
    ) -> PyResult<T> {
        if cells > FEW_CELLS || (self.report.is_some() && !self.is_bar) {
            return self.run(py, work);
        }
        Ok(py.detach(|| work(&self.runtime))?)
    }

    /// For work too short to need watching.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    fn tick(&self, py: Python<'_>, Progress { done, total }: Progress) -> PyResult<()> {
        py.check_signals()?;
        if let Some(report) = self.report.as_ref().filter(|_| total > 0) {
            report.call1(py, (done, total))?;
        }
        Ok(())
    }
}

/// The level that `PATHKIN_SIMD` names, or else the widest.
fn simd_level() -> Result<SimdLevel> {
    env::var("PATHKIN_SIMD").map_or_else(|_| Ok(SimdLevel::default()), |name| name.parse())
}

/// The names of the SIMD levels that this CPU can run, the widest first.
#[pyfunction]
pub(super) fn simd_levels() -> Vec<&'static str> {
    let levels = SimdLevel::available();
    levels.into_iter().map(SimdLevel::name).collect()
}

/// The bytes that this process may still take, within the limits of its container and of `ulimit`.
#[pyfunction]
pub(super) fn free_memory() -> u128 {
    crate::runtime::memory::free_memory().0
}

/// Keeps threads from using up the address space that `ulimit` leaves.
#[pyfunction]
pub(super) fn share_heaps() {
    crate::runtime::ulimit::share_heaps();
}
