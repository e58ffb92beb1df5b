//! Trips and cleaning. Options and results go by name.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::convert::{choice, number, to_indices};
use super::job::Job;
use super::named::{Named, named, option};
use super::paths::Paths;
use crate::trips::{self as core, LogSample, Removals, Stop, TripOptions, Trips};

#[pyfunction]
pub(super) fn trips<'py>(
    log: &Paths,
    given: &Named<'py>,
    clock_offsets: Vec<[f64; 2]>,
    job: &Job,
) -> PyResult<Named<'py>> {
    let (py, options) = (given.py(), options(given, clock_offsets)?);
    to_named(
        py,
        job.run(py, |runtime| core::trips(&log.0, &options, runtime))?,
    )
}

/// Cuts a log that comes in parts.
#[pyclass(frozen, module = "pathkin._core")]
pub(super) struct Cutter(core::Cutter);

#[pymethods]
impl Cutter {
    /// It goes through the `parts`, which have `fix_count` fixes in all, to choose its limits.
    #[new]
    fn new(
        parts: &Bound<'_, PyAny>,
        fix_count: usize,
        given: &Named<'_>,
        clock_offsets: Vec<[f64; 2]>,
        job: &Job,
    ) -> PyResult<Self> {
        let (options, mut sample) = (options(given, clock_offsets)?, LogSample::new(fix_count));
        for part in parts.try_iter()? {
            sample.add(&part?.cast::<Paths>()?.get().0)?;
        }
        let cutter = job.run(given.py(), |runtime| sample.cutter(&options, runtime));
        cutter.map(Self)
    }

    fn cut<'py>(&self, py: Python<'py>, part: &Paths, job: &Job) -> PyResult<Named<'py>> {
        to_named(py, job.run(py, |runtime| self.0.cut(&part.0, runtime))?)
    }
}

fn options(given: &Named<'_>, clock_offsets: Vec<[f64; 2]>) -> PyResult<TripOptions> {
    Ok(TripOptions {
        max_gap: option!(given.max_gap?, number),
        min_stop: option!(given.min_stop?, number),
        stop_radius: option!(given.stop_radius?, number),
        max_speed: option!(given.max_speed?, number),
        min_length: option!(given.min_length?, number),
        every: option!(given.every?, choice),
        clock_offsets,
    })
}

fn to_named(py: Python<'_>, found: Trips) -> PyResult<Named<'_>> {
    let stops = || found.stops.iter();
    let times = |of: fn(&Stop) -> f64| stops().map(of).collect::<Vec<_>>().into_pyarray(py);
    let positions: Vec<_> = stops().flat_map(|stop| &stop.position).copied().collect();
    named!(py,
        paths: Paths(found.paths),
        owners: to_indices(py, found.owners),
        stop_owners: to_indices(py, stops().map(|stop| stop.owner).collect()),
        stop_starts: times(|stop| stop.start),
        stop_ends: times(|stop| stop.end),
        stop_positions: positions.into_pyarray(py),
        removed: rows(&found.removed),
        max_gap: found.params.max_gap,
        min_stop: found.params.min_stop,
        stop_radius: found.params.stop_radius,
        max_speed: found.params.max_speed,
        min_length: found.params.min_length,
    )
}

#[pyfunction]
pub(super) fn clean_log<'py>(log: &Paths, given: &Named<'py>, job: &Job) -> PyResult<Named<'py>> {
    let py = given.py();
    let max_speed = option!(given.max_speed?, number);
    let cleaned = job.run(py, |runtime| core::clean(&log.0, max_speed, runtime))?;
    named!(py,
        paths: Paths(cleaned.paths),
        removed: rows(&cleaned.removed),
        max_speed: cleaned.max_speed,
    )
}

/// Each rule's name, with the fixes and the paths that it removed.
fn rows(removed: &Removals) -> Vec<(&'static str, usize, usize)> {
    let rows = removed.iter();
    rows.map(|(rule, removal)| (rule.into(), removal.fixes, removal.paths))
        .collect()
}
