//! Routes, and what is told of any groups of paths.

use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::cluster::{Clusters, to_arrays};
use super::convert::{Indices, count, flag, number, to_indices};
use super::job::Job;
use super::paths::Paths;
use crate::Clustering;
use crate::routes::{self as core, RouteOptions};

/// Labels, medoids and distances on their way back in.
#[derive(FromPyObject)]
pub(super) struct Groups<'py>(
    PyReadonlyArray1<'py, isize>,
    PyReadonlyArray1<'py, isize>,
    PyReadonlyArray1<'py, f64>,
);

impl Groups<'_> {
    fn clustering(&self) -> PyResult<Clustering> {
        Ok(Clustering {
            labels: bytemuck::cast_vec(self.0.to_vec()?),
            medoids: bytemuck::cast_vec(self.1.to_vec()?),
            distances: self.2.to_vec()?,
            sample_size: None,
        })
    }
}

/// The routes, the radius, the fewest trips and the suggested radius.
#[pyfunction]
pub(super) fn routes<'py>(
    paths: &Paths,
    radius: Option<&Bound<'py, PyAny>>,
    min_trips: Option<&Bound<'py, PyAny>>,
    directed: &Bound<'py, PyAny>,
    job: &Job,
) -> PyResult<(Clusters<'py>, f64, usize, Option<f64>)> {
    let py = directed.py();
    let options = RouteOptions {
        radius: radius.map(|radius| number("radius", radius)).transpose()?,
        min_trips: min_trips
            .map(|least| count("min_trips", least))
            .transpose()?,
        directed: flag("directed", directed)?,
    };
    let found = job.run(py, |runtime| core::routes(&paths.0, &options, runtime))?;
    Ok((
        to_arrays(py, found.clustering),
        found.radius,
        found.min_trips,
        found.suggested_radius,
    ))
}

#[pyfunction]
pub(super) fn assign_routes<'py>(
    py: Python<'py>,
    paths: &Paths,
    medoids: &Paths,
    radius: f64,
    directed: bool,
    job: &Job,
) -> PyResult<Indices<'py>> {
    let labels = job.run(py, |runtime| {
        core::assign(&paths.0, &medoids.0, radius, directed, runtime)
    })?;
    Ok(to_indices(py, labels))
}

#[pyfunction]
pub(super) fn outlier_scores<'py>(
    py: Python<'py>,
    paths: &Paths,
    directed: bool,
    job: &Job,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let scores = job.run(py, |runtime| {
        core::outlier_scores(&paths.0, directed, runtime)
    })?;
    Ok(scores.into_pyarray(py))
}

#[pyfunction]
pub(super) fn average(
    paths: &Paths,
    points: &Bound<'_, PyAny>,
    directed: &Bound<'_, PyAny>,
    job: &Job,
) -> PyResult<Paths> {
    let py = points.py();
    let (points, directed) = (count("points", points)?, flag("directed", directed)?);
    job.run(py, |runtime| {
        core::average(&paths.0, points, directed, runtime)
    })
    .map(Paths)
}

#[pyfunction]
pub(super) fn averages(
    py: Python<'_>,
    paths: &Paths,
    groups: Groups<'_>,
    directed: bool,
    job: &Job,
) -> PyResult<Paths> {
    let clustering = groups.clustering()?;
    job.run(py, |runtime| {
        core::averages(&paths.0, &clustering, directed, runtime)
    })
    .map(Paths)
}

/// For each group: its trips, share, owners, length, duration (NaN without times) and spread.
#[pyfunction]
pub(super) fn summarize(
    lengths: PyReadonlyArray1<'_, f64>,
    durations: Option<PyReadonlyArray1<'_, f64>>,
    groups: Groups<'_>,
    owners: PyReadonlyArray1<'_, isize>,
) -> PyResult<Vec<[f64; 6]>> {
    let (py, clustering) = (owners.py(), groups.clustering()?);
    let owners = bytemuck::cast_slice(owners.as_slice()?);
    let durations = durations.as_ref().map(PyReadonlyArray1::as_slice);
    let (lengths, durations) = (lengths.as_slice()?, durations.transpose()?);
    let rows =
        py.detach(|| core::summary::summarize_measured(lengths, durations, &clustering, owners))?;
    let numbers = |row: core::Summary| {
        let duration = row.duration.unwrap_or(f64::NAN);
        [
            row.trips as f64,
            row.share,
            row.owners as f64,
            row.length,
            duration,
            row.spread,
        ]
    };
    Ok(rows.into_iter().map(numbers).collect())
}
