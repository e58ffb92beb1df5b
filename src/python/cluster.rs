//! Clustering.

use numpy::ndarray::Array2;
use numpy::prelude::*;
use numpy::{PyArray1, PyArray2, PyArrayDyn, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::convert::{Indices, choice, count, number, to_indices};
use super::job::Job;
use super::measure::{Items, Measure, each_kind};
use crate::{Clustering, Collection, Cut, Dbscan, Dendrogram, Distances, KMedoids, Values};

/// Labels, medoids, distances and the size of the sample.
pub(super) type Clusters<'py> = (
    Indices<'py>,
    Indices<'py>,
    Bound<'py, PyArray1<f64>>,
    Option<usize>,
);

/// What the facade clusters: items with a measure and a dtype, or a C-ordered matrix.
pub(super) enum Source<'py> {
    Measured(Items<'py>, Bound<'py, Measure>, Bound<'py, PyAny>),
    F64(PyReadonlyArrayDyn<'py, f64>),
    F32(PyReadonlyArrayDyn<'py, f32>),
}

/// The derived form would word an error for each variant that it passes over.
impl<'py> FromPyObject<'_, 'py> for Source<'py> {
    type Error = PyErr;

    fn extract(source: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if source.is_instance_of::<PyTuple>() {
            let (items, measure, dtype) = source.extract()?;
            Ok(Self::Measured(items, measure, dtype))
        } else if source.is_instance_of::<PyArrayDyn<f64>>() {
            Ok(Self::F64(source.extract()?))
        } else {
            Ok(Self::F32(source.extract()?))
        }
    }
}

impl Source<'_> {
    /// How many table cells it is worth to get the distances and read them `passes` times.
    pub fn cells(&self, passes: usize) -> PyResult<usize> {
        let (measuring, pairs) = match self {
            Self::Measured(items, measure, _) => {
                let operands = measure.get().operands(items, items)?;
                let len = each_kind!(operands, |items, _, _measure| items.len());
                (operands.cells(), len.saturating_mul(len))
            }
            Self::F64(array) => (0, array.len()),
            Self::F32(array) => (0, array.len()),
        };
        Ok(pairs.saturating_mul(passes).saturating_add(measuring))
    }

    pub fn distances(&self) -> PyResult<Distances<'_>> {
        let (values, sides): (Values<'_>, _) = match self {
            Self::Measured(items, measure, dtype) => {
                let precision = choice("dtype", dtype)?;
                let operands = measure.get().operands(items, items)?;
                return Ok(each_kind!(operands, |items, _, measure| {
                    Distances::measured(items, measure, precision)
                })?);
            }
            Self::F64(array) => (array.as_slice()?.into(), array.ndim()),
            Self::F32(array) => (array.as_slice()?.into(), array.ndim()),
        };
        Ok(if sides == 1 {
            Distances::condensed(values)
        } else {
            Distances::square(values)
        }?)
    }
}

#[pyfunction]
pub(super) fn linkage<'py>(
    source: Source<'py>,
    method: &Bound<'py, PyAny>,
    job: &Job,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let py = method.py();
    let (distances, method) = (source.distances()?, choice("method", method)?);
    let dendrogram = job.run_sized(py, source.cells(1)?, |runtime| {
        crate::linkage(&distances, method, runtime)
    })?;
    Ok(to_matrix(py, &dendrogram))
}

/// `SciPy`'s linkage matrix.
fn to_matrix<'py>(py: Python<'py>, dendrogram: &Dendrogram) -> Bound<'py, PyArray2<f64>> {
    let rows = dendrogram.merges().iter().map(|merge| {
        [
            merge.left as f64,
            merge.right as f64,
            merge.height,
            merge.size as f64,
        ]
    });
    Array2::from(rows.collect::<Vec<_>>()).into_pyarray(py)
}

/// Cuts by `k`, or by `threshold` if `k` is `None`.
#[pyfunction]
pub(super) fn agglomerative<'py>(
    source: Source<'py>,
    method: &Bound<'py, PyAny>,
    k: Option<&Bound<'py, PyAny>>,
    threshold: &Bound<'py, PyAny>,
    job: &Job,
) -> PyResult<Hierarchy<'py>> {
    let py = method.py();
    let (distances, method) = (source.distances()?, choice("method", method)?);
    let cut = match k {
        Some(k) => Cut::Count(count("k", k)?),
        None => Cut::Threshold(number("threshold", threshold)?),
    };
    let cut = job.run_sized(py, source.cells(2)?, |runtime| {
        crate::agglomerative_with_dendrogram(&distances, method, cut, runtime)
    })?;
    Ok(to_hierarchy(py, cut))
}

/// The clusters of a cut, and the linkage matrix.
pub(super) type Hierarchy<'py> = (Clusters<'py>, Bound<'py, PyArray2<f64>>);

pub(super) fn to_hierarchy(
    py: Python<'_>,
    (clustering, dendrogram): (Clustering, Dendrogram),
) -> Hierarchy<'_> {
    (to_arrays(py, clustering), to_matrix(py, &dendrogram))
}

#[pyfunction]
pub(super) fn kmedoids<'py>(
    source: Source<'py>,
    k: &Bound<'py, PyAny>,
    restarts: &Bound<'py, PyAny>,
    seed: &Bound<'py, PyAny>,
    sample_size: Option<&Bound<'py, PyAny>>,
    job: &Job,
) -> PyResult<Clusters<'py>> {
    let options = KMedoids {
        k: count("k", k)?,
        restarts: count("restarts", restarts)?,
        seed: count("seed", seed)? as u64,
        sample_size: sample_size
            .map(|size| count("sample_size", size))
            .transpose()?,
    };
    let distances = source.distances()?;
    let cells = source.cells(options.restarts.saturating_mul(4))?;
    let clustering = job.run_sized(k.py(), cells, |runtime| {
        crate::kmedoids(&distances, options, runtime)
    })?;
    Ok(to_arrays(k.py(), clustering))
}

/// The clusters, and which items are core items.
#[pyfunction]
pub(super) fn dbscan<'py>(
    source: Source<'py>,
    radius: &Bound<'py, PyAny>,
    min_samples: &Bound<'py, PyAny>,
    job: &Job,
) -> PyResult<(Clusters<'py>, Bound<'py, PyArray1<bool>>)> {
    let py = radius.py();
    let options = Dbscan {
        radius: number("radius", radius)?,
        min_samples: count("min_samples", min_samples)?,
    };
    let cells = source.cells(2)?;
    let found = if let Source::Measured(items, measure, _) = &source {
        each_kind!(
            measure.get().operands(items, items)?,
            |items, _, measure| {
                job.run_sized(py, cells, |runtime| {
                    crate::dbscan(items, measure, options, runtime)
                })
            }
        )
    } else {
        let distances = source.distances()?;
        job.run_sized(py, cells, |runtime| {
            crate::dbscan_matrix(&distances, options, runtime)
        })
    }?;
    Ok((
        to_arrays(py, found.clustering),
        found.is_core.into_pyarray(py),
    ))
}

#[pyfunction]
pub(super) fn assign<'py>(
    py: Python<'py>,
    items: Items<'py>,
    medoids: Items<'py>,
    measure: &Measure,
    job: &Job,
) -> PyResult<Indices<'py>> {
    let operands = measure.operands(&items, &medoids)?;
    let labels = job.run_sized(py, operands.cells(), |runtime| {
        each_kind!(operands, |items, medoids, measure| crate::assign(
            items, medoids, measure, runtime
        ))
    })?;
    Ok(to_indices(py, labels))
}

pub(super) fn to_arrays(py: Python<'_>, clustering: Clustering) -> Clusters<'_> {
    let Clustering {
        labels,
        medoids,
        distances,
        sample_size,
    } = clustering;
    (
        to_indices(py, labels),
        to_indices(py, medoids),
        distances.into_pyarray(py),
        sample_size,
    )
}
