//! Trajectories, to and from NumPy.

use numpy::ndarray::{ArrayView1, aview1};
use numpy::prelude::*;
use numpy::{PyArray1, PyArrayDyn, PyReadonlyArray1, PyReadonlyArrayDyn};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple};

use super::convert::{choice, count, lend, number, space};
use super::job::Job;
use crate::{
    Collection, Error, Space, Trajectories, Vocabulary, percentile_paths, resample, symbolize,
};

/// A validated, immutable collection of paths.
#[pyclass(frozen, module = "pathkin._core")]
pub(super) struct Paths(pub Trajectories);

#[pymethods]
impl Paths {
    #[new]
    fn new(
        paths: Vec<Bound<'_, PyAny>>,
        times: Option<Vec<PyReadonlyArray1<'_, f64>>>,
        geographic: bool,
    ) -> PyResult<Self> {
        collect(&paths, times.as_deref(), space(geographic)).map(Self)
    }

    #[staticmethod]
    fn from_rows(
        py: Python<'_>,
        codes: PyReadonlyArray1<'_, i64>,
        lengths: Option<PyReadonlyArray1<'_, usize>>,
        columns: Vec<PyReadonlyArray1<'_, f64>>,
        times: Option<PyReadonlyArray1<'_, f64>>,
        geographic: bool,
        job: &Job,
    ) -> PyResult<Self> {
        let codes = codes.as_slice()?;
        let lengths = lengths
            .as_ref()
            .map(PyReadonlyArray1::as_slice)
            .transpose()?;
        let columns = columns.iter().map(PyReadonlyArray1::as_slice);
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        let times = times.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
        let group = |runtime: &_| {
            Trajectories::from_runs(codes, lengths, &columns, times, space(geographic), runtime)
        };
        let rows = columns.first().map_or(0, |column| column.len());
        job.run_sized(py, rows, group).map(Self)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    #[getter]
    fn geographic(&self) -> bool {
        self.0.space() == Space::Geographic
    }

    #[getter]
    fn dimension(&self) -> usize {
        self.0.dimension()
    }

    #[getter]
    fn coordinates<'py>(this: &Bound<'py, Self>) -> Bound<'py, PyArray1<f64>> {
        Self::view(this, |paths| paths.coordinates())
    }

    #[getter]
    fn offsets<'py>(this: &Bound<'py, Self>) -> Bound<'py, PyArray1<isize>> {
        Self::view(this, |paths| bytemuck::cast_slice(paths.offsets()))
    }

    #[getter]
    fn times<'py>(this: &Bound<'py, Self>) -> Option<Bound<'py, PyArray1<f64>>> {
        let timed = this.get().0.times().is_some();
        timed.then(|| Self::view(this, |paths| paths.times().unwrap_or_default()))
    }

    fn centroid<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(self.0.centroid()?.into_pyarray(py))
    }

    fn select(&self, indices: Vec<usize>) -> PyResult<Self> {
        Ok(Self(self.0.select(&indices)?))
    }

    /// With `recorded`, it picks points and interpolates none.
    fn resample(
        &self,
        points: &Bound<'_, PyAny>,
        by: &Bound<'_, PyAny>,
        recorded: bool,
        job: &Job,
    ) -> PyResult<Self> {
        let py = points.py();
        let (points, spacing) = (count("points", points)?, choice("by", by)?);
        let respace = if recorded { percentile_paths } else { resample };
        job.run(py, |runtime| respace(&self.0, points, spacing, runtime))
            .map(Self)
    }

    fn symbolize<'py>(&self, cell: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyList>>> {
        let py = cell.py();
        let cell = number("cell", cell)?;
        let mut vocabulary = Vocabulary::default();
        let sequences = py.detach(|| symbolize(&self.0, cell, &mut vocabulary))?;
        let cells = vocabulary.tokens().into_iter();
        let cells = cells.map(|cell| PyTuple::new(py, cell));
        let cells = cells.collect::<PyResult<Vec<_>>>()?;
        let to_list = |index| {
            let symbols = sequences.symbols(index).iter();
            PyList::new(py, symbols.map(|&symbol| &cells[symbol as usize]))
        };
        (0..sequences.len()).map(to_list).collect()
    }
}

impl Paths {
    #[allow(unsafe_code)]
    fn view<'py, T: numpy::Element>(
        this: &Bound<'py, Self>,
        part: impl FnOnce(&Trajectories) -> &[T],
    ) -> Bound<'py, PyArray1<T>> {
        let view: ArrayView1<'_, T> = aview1(part(&this.get().0));
        // SAFETY: the class is frozen, so its vectors never change or move.
        unsafe { lend(view, this.as_any()) }
    }
}

/// Copies `(n, d)` or `(n,)` array-likes into a collection.
pub(super) fn collect(
    paths: &[Bound<'_, PyAny>],
    times: Option<&[PyReadonlyArray1<'_, f64>]>,
    space: Space,
) -> PyResult<Trajectories> {
    if let Some(times) = times {
        Error::check_count("arrays of times", times.len(), paths.len())?;
    }
    let mut builder = Trajectories::builder(2, space)?;
    let mut expected = None;
    for (path, item) in paths.iter().enumerate() {
        item.py().check_signals()?;
        let array = as_points(item, path)?;
        let dimension = array.shape().get(1).copied().unwrap_or(1);
        if array.is_empty() {
            return Err(Error::EmptyPath { path }.into());
        }
        if expected.is_none() {
            builder = Trajectories::builder(dimension, space)?;
        }
        let expected = *expected.get_or_insert(dimension);
        if dimension != expected {
            return Err(Error::PathCount {
                path,
                what: "coordinates a point",
                found: dimension,
                expected,
            }
            .into());
        }
        let times = times.map(|times| times[path].as_slice()).transpose()?;
        builder.push(array.as_slice()?, times)?;
    }
    Ok(builder.build())
}

fn as_points<'py>(item: &Bound<'py, PyAny>, path: usize) -> PyResult<PyReadonlyArrayDyn<'py, f64>> {
    static AS_PATH: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    // `as_slice` accepts Fortran order too, so the order is checked here. A subclass, such as a
    // masked array, may mean more than its buffer says.
    let array = match item.cast_exact::<PyArrayDyn<f64>>() {
        Ok(array) if array.is_c_contiguous() && array.is_aligned() => array.clone(),
        _ => AS_PATH
            .import(item.py(), "pathkin._arrays", "as_path")?
            .call1((item, format!("path {path}")))?
            .cast_into()?,
    };
    if !(1..=2).contains(&array.ndim()) {
        let shape = array.getattr("shape")?;
        let message = format!("path {path} has the shape {shape}, not (n, d) or (n,)");
        return Err(PyValueError::new_err(message));
    }
    Ok(array.try_readonly()?)
}
