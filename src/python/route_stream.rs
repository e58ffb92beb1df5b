//! Streams of trips, and their hierarchies, whose arrays are lent to NumPy.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::cluster::{Clusters, to_arrays};
use super::convert::{Array, Indices, count, flag, lend, number, to_indices};
use super::job::Job;
use super::paths::Paths;
use super::stream::exclusive;
use crate::routes::{self as core, RouteStreamOptions};
use crate::{Collection, Error, Reference};

/// About the table cells that a point of a trip costs, so that a few trips wake no watcher.
const CELLS_A_POINT: usize = 1 << 10;

/// A run that trips are pushed into, until it is closed.
#[pyclass(frozen, module = "pathkin._core")]
pub(super) struct RouteClusterer(Mutex<Run>);

struct Run {
    open: Option<core::RouteClusterer>,
    /// Held here if Ctrl-C came as it was finished.
    result: Option<RouteHierarchy>,
    /// The trips and the routes that a closed run had.
    counts: (usize, usize),
}

impl Run {
    fn counts(&self) -> (usize, usize) {
        (self.open.as_ref()).map_or(self.counts, |open| (open.trip_count(), open.route_count()))
    }
}

#[pymethods]
impl RouteClusterer {
    #[new]
    fn new(
        out: Option<PathBuf>,
        radius: &Bound<'_, PyAny>,
        directed: &Bound<'_, PyAny>,
        block_size: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let options = RouteStreamOptions {
            radius: number("radius", radius)?,
            directed: flag("directed", directed)?,
            block_size: count("block_size", block_size)?,
        };
        Ok(Self(Mutex::new(Run {
            open: Some(core::RouteClusterer::new(out.as_deref(), &options)?),
            result: None,
            counts: (0, 0),
        })))
    }

    /// The trips taken and the routes opened.
    fn counts(&self) -> PyResult<(usize, usize)> {
        Ok(exclusive(&self.0)?.counts())
    }

    fn push<'py>(&self, py: Python<'py>, trips: &Paths, job: &Job) -> PyResult<Indices<'py>> {
        let run = &mut *exclusive(&self.0)?;
        let open = run.open.as_mut().ok_or(Error::StreamEnded)?;
        let cells = trips.0.total_len().saturating_mul(CELLS_A_POINT);
        let routes = job.run_sized(py, cells, |runtime| open.push(&trips.0, runtime))?;
        Ok(to_indices(py, routes))
    }

    fn snapshot(&self, py: Python<'_>, job: &Job) -> PyResult<RouteHierarchy> {
        let run = &mut *exclusive(&self.0)?;
        let open = run.open.as_mut().ok_or(Error::StreamEnded)?;
        job.run(py, |runtime| open.snapshot(runtime).map(Into::into))
    }

    fn finish(&self, py: Python<'_>, job: &Job) -> PyResult<RouteHierarchy> {
        let Run { open, result, .. } = &mut *exclusive(&self.0)?;
        let open = open.as_mut().ok_or(Error::StreamEnded)?;
        if result.is_none() {
            job.run(py, |runtime| {
                open.finish(runtime).map(|it| *result = Some(it.into()))
            })?;
        }
        Ok(result.take().expect("it has finished"))
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        let run = &mut *exclusive(&self.0)?;
        run.counts = run.counts();
        py.detach(|| run.open = None);
        Ok(())
    }
}

#[pyclass(frozen, module = "pathkin._core")]
pub(super) struct RouteHierarchy(Arc<core::RouteHierarchy>);

impl From<core::RouteHierarchy> for RouteHierarchy {
    fn from(hierarchy: core::RouteHierarchy) -> Self {
        Self(Arc::new(hierarchy))
    }
}

#[derive(FromPyObject)]
enum Part {
    #[pyo3(annotation = "RouteHierarchy")]
    Open(Py<RouteHierarchy>),
    #[pyo3(annotation = "path")]
    Folder(PathBuf),
}

#[pymethods]
impl RouteHierarchy {
    #[new]
    fn load(py: Python<'_>, folder: PathBuf) -> PyResult<Self> {
        Ok(py.detach(|| core::RouteHierarchy::load(folder))?.into())
    }

    #[staticmethod]
    fn is_in(folder: PathBuf) -> bool {
        core::RouteHierarchy::is_in(&folder)
    }

    #[staticmethod]
    fn merge(
        py: Python<'_>,
        parts: Vec<Part>,
        primers: Vec<usize>,
        out: Option<PathBuf>,
        job: &Job,
    ) -> PyResult<Self> {
        let parts = parts.iter().map(|part| match part {
            Part::Open(hierarchy) => Ok(Arc::clone(&hierarchy.get().0)),
            Part::Folder(path) => core::RouteHierarchy::load(path).map(Arc::new),
        });
        job.run(py, |runtime| {
            core::RouteHierarchy::merge_primed(parts, &primers, out.as_deref(), runtime)
                .map(Into::into)
        })
    }

    fn files<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.0.files()?.into_pyobject(py)
    }

    #[staticmethod]
    fn from_files(py: Python<'_>, files: Vec<(String, PyBackedBytes)>) -> PyResult<Self> {
        let files = files.iter().map(|(name, bytes)| (&name[..], &bytes[..]));
        let files: Vec<_> = files.collect();
        Ok(py
            .detach(|| core::RouteHierarchy::from_files(&files))?
            .into())
    }

    #[getter]
    fn folder(&self) -> &Path {
        self.0.folder()
    }

    /// The radius, whether direction counts, and the block size.
    #[getter]
    fn options(&self) -> (f64, bool, usize) {
        let options = self.0.options();
        (options.radius, options.directed, options.block_size)
    }

    #[getter]
    fn reference(&self) -> Reference {
        self.0.reference().clone()
    }

    #[getter]
    fn trip_count(&self) -> usize {
        self.0.trip_count()
    }

    /// The weights, indices, radii and parents of each level.
    fn levels<'py>(this: &Bound<'py, Self>) -> Vec<[Bound<'py, PyAny>; 4]> {
        let arrays = |level: usize| {
            [
                lend(this, |this| this.0.levels()[level].weights()).into_any(),
                lend(this, |this| this.0.levels()[level].indices()).into_any(),
                lend(this, |this| this.0.levels()[level].radii()).into_any(),
                lend(this, |this| this.0.levels()[level].parents()).into_any(),
            ]
        };
        (0..this.get().0.levels().len()).map(arrays).collect()
    }

    fn paths(&self, py: Python<'_>, medoids: Vec<usize>) -> PyResult<Paths> {
        Ok(Paths(py.detach(|| self.0.paths(&medoids))?))
    }

    fn labels<'py>(
        this: &Bound<'py, Self>,
        level: &Bound<'py, PyAny>,
        job: &Job,
    ) -> PyResult<Array<'py, i32>> {
        let (py, hierarchy) = (this.py(), &this.get().0);
        Ok(match count("level", level)? {
            0 => lend(this, |this| this.0.finest_labels()),
            level => {
                PyArray1::from_vec(py, job.run(py, |runtime| hierarchy.labels(level, runtime))?)
            }
        })
    }

    /// The routes, and the fewest trips that one needed.
    fn routes<'py>(
        &self,
        py: Python<'py>,
        min_trips: Option<&Bound<'py, PyAny>>,
        job: &Job,
    ) -> PyResult<(Clusters<'py>, usize)> {
        let min_trips = min_trips
            .map(|least| count("min_trips", least))
            .transpose()?;
        let found = job.run(py, |runtime| self.0.routes(min_trips, runtime))?;
        Ok((to_arrays(py, found.clustering), found.min_trips))
    }
}
