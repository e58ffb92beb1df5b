//! Trajectories, to and from NumPy.

use numpy::ndarray::{ArrayView1, aview1};
use numpy::prelude::*;
use numpy::{PyArray1, PyArrayDyn, PyReadonlyArray1, PyUntypedArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PySequence, PySlice, PyTuple};

use super::bare;
use super::convert::{choice, count, lend, number};
use super::job::Job;
use crate::{
    Collection, Error, Reference, Space, Trajectories, Vocabulary, percentile_paths, resample,
    symbolize,
};

const SLAB_NUMBERS: usize = 1 << 20;

/// A validated, immutable collection of paths.
#[pyclass(frozen, module = "pathkin._core")]
pub(super) struct Paths(pub Trajectories);

#[pymethods]
impl Paths {
    #[new]
    fn new(
        paths: &Bound<'_, PyAny>,
        times: Option<Vec<PyReadonlyArray1<'_, f64>>>,
        reference: Reference,
    ) -> PyResult<Self> {
        let paths = collect(paths, times.as_deref(), reference.space)?;
        Ok(Self(paths.with_reference(reference)?))
    }

    #[staticmethod]
    fn from_rows(
        py: Python<'_>,
        codes: PyReadonlyArray1<'_, i64>,
        lengths: Option<PyReadonlyArray1<'_, usize>>,
        columns: Vec<PyReadonlyArray1<'_, f64>>,
        times: Option<PyReadonlyArray1<'_, f64>>,
        reference: Reference,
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
            Trajectories::from_runs(codes, lengths, &columns, times, reference.space, runtime)?
                .with_reference(reference)
        };
        let rows = columns.first().map_or(0, |column| column.len());
        job.run_sized(py, rows, group).map(Self)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    #[getter]
    fn reference(&self) -> Reference {
        self.0.reference().clone()
    }

    fn with_reference(&self, reference: Reference) -> PyResult<Self> {
        Ok(Self(self.0.clone().with_reference(reference)?))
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
        let cells = self.cells(self.0.len().saturating_mul(points));
        job.run_sized(py, cells, |runtime| {
            respace(&self.0, points, spacing, runtime)
        })
        .map(Self)
    }

    fn symbolize<'py>(
        &self,
        cell: &Bound<'py, PyAny>,
        job: &Job,
    ) -> PyResult<Vec<Bound<'py, PyList>>> {
        let py = cell.py();
        let cell = number("cell", cell)?;
        let mut vocabulary = Vocabulary::default();
        let sequences = job.run_sized(py, self.cells(0), |runtime| {
            symbolize(&self.0, cell, &mut vocabulary, runtime)
        })?;
        let cells = vocabulary.tokens().into_iter();
        let cells = cells.map(|cell| py.check_signals().and_then(|()| PyTuple::new(py, cell)));
        let cells = cells.collect::<PyResult<Vec<_>>>()?;
        let to_list = |index| {
            py.check_signals()?;
            let symbols = sequences.symbols(index).iter();
            PyList::new(py, symbols.map(|&symbol| &cells[symbol as usize]))
        };
        (0..sequences.len()).map(to_list).collect()
    }
}

impl Paths {
    /// How many table cells it is worth to read every point and write `written` more.
    fn cells(&self, written: usize) -> usize {
        const CELLS_A_NUMBER: usize = 32;
        let points = self.0.total_len().saturating_add(written);
        points.saturating_mul(CELLS_A_NUMBER * self.0.dimension())
    }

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

/// Copies a 3-D array, or a list of `(n, d)` or `(n,)` array-likes, into a collection.
fn collect(
    paths: &Bound<'_, PyAny>,
    times: Option<&[PyReadonlyArray1<'_, f64>]>,
    space: Space,
) -> PyResult<Trajectories> {
    let (py, len) = (paths.py(), paths.len()?);
    if let Some(times) = times {
        Error::check_count("arrays of times", times.len(), len)?;
    }
    let times = |path: usize| times.map(|times| times[path].as_slice()).transpose();
    let mut builder = Trajectories::builder(2, space)?;

    if let Ok(array) = paths.cast::<PyUntypedArray>() {
        builder.reserve(array.len() as u128)?;
        // An array of another type or order is converted a slab at a time.
        let size = array.len() / len.max(1);
        let slab = SLAB_NUMBERS.div_ceil(size.max(1));
        for first in (0..len).step_by(slab) {
            py.check_signals()?;
            let part =
                paths.get_item(PySlice::new(py, first as isize, (first + slab) as isize, 1))?;
            let part = as_floats(&part, || "the array of paths".into())?;
            let (values, shape) = bare::floats(&part).expect("it was just converted");
            for path in 0..shape[0] {
                let points = &values[path * size..][..size];
                builder.push_points(points, shape[2], times(first + path)?)?;
            }
        }
        return Ok(builder.build());
    }

    let paths: Vec<_> = paths.cast::<PySequence>()?.to_list()?.iter().collect();
    let arrays = paths
        .iter()
        .filter_map(|path| path.cast::<PyUntypedArray>().ok());
    builder.reserve(arrays.map(|array| array.len() as u128).sum())?;
    let mut copy = Vec::new();
    for (path, item) in paths.iter().enumerate() {
        py.check_signals()?;
        let converted;
        let (values, dimension) = if let Some(points) = bare::points(item, &mut copy) {
            points
        } else {
            converted = as_floats(item, || format!("path {path}"))?;
            bare::array_points(&converted).ok_or_else(|| misshapen(&converted, path))?
        };
        builder.push_points(values, dimension, times(path)?)?;
    }
    Ok(builder.build())
}

/// A plain C-ordered float64 array, by the facade's rules.
fn as_floats<'py>(
    values: &Bound<'py, PyAny>,
    name: impl FnOnce() -> String,
) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
    static AS_PATH: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    match values.cast_exact() {
        Ok(array) if bare::floats(array).is_some() => Ok(array.clone()),
        _ => {
            let convert = AS_PATH.import(values.py(), "pathkin._arrays", "as_path")?;
            Ok(convert.call1((values, name()))?.cast_into()?)
        }
    }
}

fn misshapen(array: &Bound<'_, PyAny>, path: usize) -> PyErr {
    array.getattr("shape").map_or_else(
        |error| error,
        |shape| {
            PyValueError::new_err(format!(
                "path {path} has the shape {shape}, not (n, d) or (n,)"
            ))
        },
    )
}
