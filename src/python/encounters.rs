//! Encounters, and passes along a line.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::convert::{flag, number, to_indices};
use super::find::{HitColumns, to_columns};
use super::job::Job;
use super::named::{Named, named, option};
use super::paths::Paths;
use crate::encounters::{Encounter, EncounterOptions};

#[pyfunction]
pub(super) fn encounters<'py>(log: &Paths, given: &Named<'py>, job: &Job) -> PyResult<Named<'py>> {
    let py = given.py();
    let options = EncounterOptions {
        radius: option!(given.radius, number),
        min_duration: option!(given.min_duration, number),
        max_gap: option!(given.max_gap?, number),
    };
    let all = job.run(py, |runtime| crate::encounters(&log.0, &options, runtime))?;
    let movers = |of: fn(&Encounter) -> usize| to_indices(py, all.found.iter().map(of).collect());
    let numbers = |of: fn(&Encounter) -> f64| PyArray1::from_iter(py, all.found.iter().map(of));
    named!(py,
        a: movers(|each| each.a),
        b: movers(|each| each.b),
        start: numbers(|each| each.start),
        end: numbers(|each| each.end),
        closest: numbers(|each| each.closest),
        at: numbers(|each| each.at),
        max_gap: all.max_gap,
    )
}

/// The part of each mover's path from a start to an end, which is one point if they are equal.
#[pyfunction]
pub(super) fn during(
    log: &Paths,
    movers: Vec<usize>,
    starts: PyReadonlyArray1<'_, f64>,
    ends: PyReadonlyArray1<'_, f64>,
) -> PyResult<Paths> {
    let times = starts.as_slice()?.iter().zip(ends.as_slice()?);
    let times = times.map(|(&start, &end)| [start, end]);
    Ok(Paths(log.0.during(movers.into_iter().zip(times))?))
}

#[pyfunction]
pub(super) fn passing<'py>(
    line: &Paths,
    paths: &Paths,
    given: &Named<'py>,
    job: &Job,
) -> PyResult<(HitColumns<'py>, Paths)> {
    let py = given.py();
    let (within, directed) = (option!(given.within, number), option!(given.directed, flag));
    let found = job.run(py, |runtime| {
        crate::passing((&line.0, 0), &paths.0, within, directed, runtime)
    })?;
    Ok((to_columns(py, &found.hits), Paths(found.stretches)))
}
