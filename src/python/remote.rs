//! The progress of work that other processes do.

use pyo3::prelude::*;

use super::job::Job;

/// Tells a job that `done` more units are finished, and that `left` remain.
#[pyfunction]
pub(super) fn advance(py: Python<'_>, job: &Job, done: u64, left: u64) -> PyResult<()> {
    job.run(py, |runtime| {
        runtime.plan(done + left);
        runtime.advance(done)
    })
}
