//! GPX, TCX and KML files as columns.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use super::convert::{Indices, choice, to_indices};
use super::job::Job;
use crate::gps::{self, Fix, Track};

/// The tracks of all files, one after another.
#[derive(IntoPyObject)]
pub(super) struct Tracks<'py> {
    /// The number of tracks in each file.
    counts: Indices<'py>,
    lengths: Indices<'py>,
    is_point: Bound<'py, PyArray1<bool>>,
    properties: Vec<Bound<'py, PyDict>>,
    axes: [Bound<'py, PyArray1<f64>>; 3],
    times: Bound<'py, PyArray1<f64>>,
    skipped: usize,
    zoned: bool,
}

#[pyfunction]
pub(super) fn read_tracks<'py>(
    files: Vec<PathBuf>,
    format: &Bound<'py, PyAny>,
    job: &Job,
) -> PyResult<Tracks<'py>> {
    let (py, format) = (format.py(), choice("format", format)?);
    let logs = job.run(py, |runtime| gps::read(&files, format, runtime))?;
    let tracks = || logs.iter().flat_map(|log| &log.tracks);
    let column = |value: fn(&Fix) -> f64| {
        let values = tracks().flat_map(|track| &track.fixes).map(value);
        values.collect::<Vec<_>>().into_pyarray(py)
    };
    let properties = |track: &Track| track.properties.iter().into_py_dict(py);
    Ok(Tracks {
        counts: to_indices(py, logs.iter().map(|log| log.tracks.len()).collect()),
        lengths: to_indices(py, tracks().map(|track| track.fixes.len()).collect()),
        is_point: PyArray1::from_iter(py, tracks().map(|track| track.is_point)),
        properties: tracks().map(properties).collect::<PyResult<_>>()?,
        axes: [
            column(|fix| fix.lon),
            column(|fix| fix.lat),
            column(|fix| fix.altitude),
        ],
        times: column(|fix| fix.time),
        skipped: logs.iter().map(|log| log.skipped).sum(),
        zoned: logs.iter().any(|log| log.zoned),
    })
}
