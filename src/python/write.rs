//! What the writers need of the crate: drafts, JSON arrays and simplified lines.

use std::fmt::Write;
use std::mem;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::Offset;
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::convert::{Indices, to_indices};
use super::job::Job;
use crate::Space;
use crate::runtime::file::Replacement;

/// Files that appear together or not at all.
#[pyclass(module = "pathkin._core")]
pub(super) struct Replacements(Vec<Replacement>);

#[pymethods]
impl Replacements {
    #[new]
    fn new() -> Self {
        Self(Vec::new())
    }

    fn begin(&mut self, path: PathBuf) -> PyResult<&Path> {
        self.0.push(Replacement::begin(&path)?);
        Ok(self.0[self.0.len() - 1].draft())
    }

    fn commit(&mut self, py: Python<'_>) -> PyResult<()> {
        let replacements = mem::take(&mut self.0);
        Ok(py.detach(|| Replacement::commit(replacements))?)
    }

    fn discard(&mut self) {
        self.0.clear();
    }
}

#[pyfunction]
pub(super) fn points_as_json(points: PyReadonlyArray2<'_, f64>) -> PyResult<String> {
    let rows: Vec<_> = points.as_slice()?.chunks(points.shape()[1]).collect();
    serde_json::to_string(&rows).map_err(unwritable)
}

/// Plain numbers, or with a `suffix` for their zone, dates in ISO 8601 to the microsecond.
#[pyfunction]
pub(super) fn times_as_json(
    seconds: PyReadonlyArray1<'_, f64>,
    suffix: Option<&str>,
) -> PyResult<String> {
    let seconds = seconds.as_slice()?;
    let Some(suffix) = suffix else {
        return serde_json::to_string(seconds).map_err(unwritable);
    };
    let mut text = String::from("[");
    for (at, time) in seconds.iter().enumerate() {
        let micros = (time * 1e6).round() as i64;
        let date = Timestamp::from_microsecond(micros).map_err(unwritable)?;
        let date = Offset::UTC.to_datetime(date);
        let digits = 3 * (usize::from(micros % 1_000_000 != 0) + usize::from(micros % 1_000 != 0));
        let comma = if at == 0 { "" } else { "," };
        write!(text, "{comma}\"{date:.digits$}{suffix}\"").map_err(unwritable)?;
    }
    Ok(text + "]")
}

fn unwritable(cause: impl ToString) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

#[pyfunction]
pub(super) fn simplify<'py>(
    points: PyReadonlyArray2<'py, f64>,
    lengths: Vec<usize>,
    geographic: bool,
    budget: usize,
    job: &Job,
) -> PyResult<Indices<'py>> {
    let (py, dimension, points) = (points.py(), points.shape()[1], points.as_slice()?);
    let kept = job.run(py, |runtime| {
        let space = if geographic {
            Space::Geographic
        } else {
            Space::Planar
        };
        crate::simplify(points, dimension, &lengths, space, budget, runtime)
    })?;
    Ok(to_indices(py, kept))
}
