//! Running Rust without the GIL, while Python still gets signals and progress.

use std::env;
use std::ops::ControlFlow;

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
}

#[pymethods]
impl Job {
    #[new]
    fn new(threads: Option<&Bound<'_, PyAny>>, report: Option<Py<PyAny>>) -> PyResult<Self> {
        let mut runtime = Runtime::new().with_simd(simd_level()?);
        if let Some(threads) = threads {
            runtime = runtime.with_threads(count("threads", threads)?)?;
        }
        let runtime = Box::new(runtime);
        Ok(Self { runtime, report })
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

    /// As [`Job::run`], but work of few table cells stays on this thread: it ends sooner than
    /// another could wake.
    pub fn run_sized<T: Send>(
        &self,
        py: Python<'_>,
        cells: usize,
        work: impl FnOnce(&Runtime) -> Result<T> + Send,
    ) -> PyResult<T> {
        if cells > FEW_CELLS || self.report.is_some() {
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
pub(super) fn simd_level() -> Result<SimdLevel> {
    env::var("PATHKIN_SIMD").map_or_else(|_| Ok(SimdLevel::default()), |name| name.parse())
}

/// The names of the SIMD levels that this CPU can run, the widest first.
#[pyfunction]
pub(super) fn simd_levels() -> Vec<&'static str> {
    let levels = SimdLevel::available();
    levels.into_iter().map(SimdLevel::name).collect()
}
