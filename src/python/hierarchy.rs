//! Hierarchies and their levels. Their arrays are lent to NumPy, not copied.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::convert::{Array, count, lend};
use super::job::Job;
use super::stream::{OpenFile, exclusive, points};
use crate::stream::level::{self, Centers, Cloud};
use crate::{Error, Focus, MergePart, PointSource};

#[pyclass(frozen, module = "pathkin._core")]
pub(super) struct Hierarchy(pub crate::Hierarchy);

#[derive(FromPyObject)]
enum Part {
    #[pyo3(annotation = "Hierarchy")]
    Open(Py<Hierarchy>),
    #[pyo3(annotation = "path")]
    Folder(PathBuf),
}

#[derive(FromPyObject)]
enum Source<'py> {
    Array(PyReadonlyArray2<'py, f64>),
    Files(Vec<PathBuf>),
}

#[pymethods]
impl Hierarchy {
    #[new]
    fn load(folder: PathBuf) -> PyResult<Self> {
        Ok(Self(crate::Hierarchy::load(folder)?))
    }

    #[staticmethod]
    fn merge(py: Python<'_>, parts: Vec<Part>, out: Option<PathBuf>, job: &Job) -> PyResult<Self> {
        let parts = parts.iter().map(|part| match part {
            Part::Open(hierarchy) => MergePart::Open(&hierarchy.get().0),
            Part::Folder(path) => MergePart::Folder(path),
        });
        let parts: Vec<_> = parts.collect();
        job.run(py, |runtime| {
            crate::Hierarchy::merge_parts(&parts, out.as_deref(), runtime).map(Self)
        })
    }

    fn files(&self) -> Vec<(&str, &[u8])> {
        self.0.files().collect()
    }

    #[staticmethod]
    fn from_files(py: Python<'_>, files: Vec<(String, PyBackedBytes)>) -> PyResult<Self> {
        let files = files.iter().map(|(name, bytes)| (&name[..], &bytes[..]));
        let files: Vec<_> = files.collect();
        Ok(Self(py.detach(|| crate::Hierarchy::from_files(&files))?))
    }

    #[getter]
    fn levels(&self) -> Vec<Level> {
        self.0.levels().iter().cloned().map(Level).collect()
    }

    #[getter]
    fn folder(&self) -> &Path {
        self.0.folder()
    }

    #[getter]
    fn settings(&self) -> &str {
        self.0.settings()
    }

    #[getter]
    fn point_count(&self) -> usize {
        self.0.point_count()
    }

    #[getter]
    fn clustered_count(&self) -> usize {
        self.0.clustered_count()
    }

    #[getter]
    fn source_files(&self) -> Vec<&Path> {
        self.0.source_files().collect()
    }

    fn save(
        &self,
        path: PathBuf,
        source: Option<Source<'_>>,
        job: &Bound<'_, Job>,
    ) -> PyResult<()> {
        let (mut file, mut array);
        let source: Option<&mut dyn PointSource> = match &source {
            None => None,
            Some(Source::Files(files)) => {
                file = job.py().detach(|| self.0.open_source(files))?;
                Some(&mut file)
            }
            Some(Source::Array(values)) => {
                array = points(values)?;
                Some(&mut array)
            }
        };
        (job.get()).run(job.py(), |runtime| {
            self.0.save(path, source.map(|it| it as _), runtime)
        })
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

    fn reduce(&self, k: &Bound<'_, PyAny>, seed: &Bound<'_, PyAny>, job: &Job) -> PyResult<Level> {
        let (py, k, seed) = (k.py(), count("k", k)?, count("seed", seed)? as u64);
        job.run(py, |runtime| self.0.reduce(k, seed, runtime).map(Level))
    }

    fn select(
        &self,
        budget: &Bound<'_, PyAny>,
        viewpoint: Option<Vec<f64>>,
        corners: Option<[Vec<f64>; 2]>,
        job: &Job,
    ) -> PyResult<Level> {
        let (py, budget) = (budget.py(), count("budget", budget)?);
        let focus = Focus {
            viewpoint: viewpoint.as_deref(),
            region: corners.as_ref().map(|[low, high]| (&low[..], &high[..])),
        };
        job.run(py, |runtime| {
            self.0.select(budget, &focus, runtime).map(Level)
        })
    }
}

#[pyclass(frozen, module = "pathkin._core")]
pub(super) struct Level(pub crate::Level);

#[pymethods]
impl Level {
    #[new]
    #[pyo3(signature = (centers, weights, indices, radii, parents, cloud = "[{}, null, null]", records = None))]
    fn new(
        centers: PyReadonlyArray2<'_, f64>,
        weights: PyReadonlyArray1<'_, i64>,
        indices: PyReadonlyArray1<'_, i64>,
        radii: PyReadonlyArray1<'_, f64>,
        parents: PyReadonlyArray1<'_, i32>,
        cloud: &str,
        records: Option<&[u8]>,
    ) -> PyResult<Self> {
        let (len, dimension) = centers.as_array().dim();
        if len == 0 || dimension == 0 {
            return Err(Error::NoPoints.into());
        }
        for found in [weights.len()?, indices.len()?, radii.len()?, parents.len()?] {
            Error::check_count("values", found, len)?;
        }
        let centers = Centers {
            coordinates: centers.as_slice()?.into(),
            weights: weights.as_slice()?.into(),
            indices: indices.as_slice()?.into(),
            radii: radii.as_slice()?.into(),
        };
        let cloud = Cloud::from_parts(cloud, records.unwrap_or_default(), dimension, &centers)
            .ok_or_else(|| Error::option("cloud", "that of a level", cloud))?;
        let cloud = Arc::new(cloud);
        Ok(Self(
            centers.with_parents(cloud, parents.as_slice()?.into()),
        ))
    }

    /// The last two arguments of the constructor.
    fn cloud_parts(&self) -> PyResult<(String, Vec<u8>)> {
        Ok(self.0.cloud_parts()?)
    }

    #[getter]
    fn dimension(&self) -> usize {
        self.0.dimension()
    }

    #[getter]
    fn weighted_attributes(&self) -> &[String] {
        &self.0.embedding().attributes
    }

    /// The arguments of the constructor, but with the centres in one row.
    fn arrays<'py>(this: &Bound<'py, Self>) -> [Bound<'py, PyAny>; 5] {
        [
            lend(this, |level| level.0.centers()).into_any(),
            lend(this, |level| level.0.weights()).into_any(),
            lend(this, |level| level.0.indices()).into_any(),
            lend(this, |level| level.0.radii()).into_any(),
            lend(this, |level| level.0.parents()).into_any(),
        ]
    }

    #[staticmethod]
    fn check_format(path: PathBuf, file: &OpenFile) -> PyResult<()> {
        Ok(crate::Level::check_format(&path, &*exclusive(&file.0)?)?)
    }

    fn save(&self, py: Python<'_>, path: PathBuf, job: &Job) -> PyResult<()> {
        job.run(py, |runtime| self.0.save(path, runtime))
    }

    fn assign<'py>(
        &self,
        py: Python<'py>,
        file: &OpenFile,
        job: &Job,
    ) -> PyResult<Array<'py, i32>> {
        let file = &mut *exclusive(&file.0)?;
        let labels = job.run(py, |runtime| self.0.assign(file, runtime))?;
        Ok(PyArray1::from_vec(py, labels))
    }

    fn assigner(
        &self,
        py: Python<'_>,
        expected: usize,
        leaves_out: bool,
        job: &Job,
    ) -> PyResult<Assigner> {
        let mut assigner = job.run(py, |runtime| {
            runtime.plan(expected as u64);
            level::Assigner::new(&self.0, Some(expected), runtime)
        })?;
        assigner.leaves_out = leaves_out;
        Ok(Assigner(Mutex::new(assigner)))
    }
}

/// Collects the nearest centres of arrays that come one by one.
#[pyclass(frozen, module = "pathkin._core")]
pub(super) struct Assigner(Mutex<level::Assigner>);

#[pymethods]
impl Assigner {
    fn push(&self, array: PyReadonlyArray2<'_, f64>, job: &Job) -> PyResult<()> {
        let (assigner, points) = (&mut *exclusive(&self.0)?, points(&array)?);
        job.run(array.py(), |runtime| {
            assigner.push(points, runtime)?;
            runtime.advance(points.len() as u64)
        })
    }

    fn take_labels<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, i32>> {
        let labels = std::mem::take(&mut exclusive(&self.0)?.labels);
        Ok(PyArray1::from_vec(py, labels))
    }
}
