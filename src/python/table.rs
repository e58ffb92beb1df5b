//! Tables of paths: their columns' roles, their text, and the checks on their rows.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{IntoPyDict, PyDict};

use super::convert::{Indices, to_indices};
use super::job::Job;
use crate::Error;
use crate::table::{self, Fault, Fixes, Geometry, Numbers, Remedy, Role, Roles, TimeColumn, Times};

type Floats<'py> = Bound<'py, PyArray1<f64>>;
/// The values, whether they are plain numbers, whether they are dates, and their zone.
type TimeParts<'py> = (Floats<'py>, bool, bool, Option<String>);
/// The group of each run, the lengths of the runs unless all are 1, and each column's values.
type LabelParts<'py> = (Indices<'py>, Option<Indices<'py>>, Bound<'py, PyDict>);

/// A fault's message, with the option that settles it as Python and the command line spell it.
pub(super) fn worded(fault: &Fault) -> String {
    let advice = match fault.remedy {
        None => "",
        Some(Remedy::Column(role)) => &format!(": choose with {role}=COLUMN (--{role} COLUMN)"),
        Some(Remedy::Coordinates) => {
            ": name them with x= and y= (--x, --y), lon= and lat= (--lon, --lat), or a column of \
             lines with geometry= (--geometry)"
        }
        Some(Remedy::Space) => {
            ": choose with geographic=True (--geographic) or geographic=False (--planar)"
        }
        Some(Remedy::Axes) => {
            ": name the columns the other way round with lon= and lat= (--lon, --lat), or pass \
             geographic=False (--planar) if they are no degrees"
        }
        Some(Remedy::Names) => {
            ": name the columns, as in names=['id', 't', 'lat', 'lon'] (--names id,t,lat,lon)"
        }
        Some(Remedy::Skip) => {
            ": move the header to the top, or pass over them with skip=LINES (--skip LINES)"
        }
        Some(Remedy::DecimalComma) => {
            ": pass decimal_comma=True (--decimal-comma), or save the numbers without thousands \
             separators"
        }
        Some(Remedy::DecimalPoint) => {
            ": pass decimal_comma=False (--decimal-point), or save the numbers without thousands \
             separators"
        }
        Some(Remedy::TimeFormat) => {
            ": give the format, as in time_format='%d/%m/%Y %H:%M' (--time-format), or another \
             column with t=COLUMN (--t COLUMN)"
        }
        Some(Remedy::DateColumn) => {
            ": add the date with t=[DATE, TIME] (--t DATE --t TIME), keep the rows' order with \
             t=False (--no-t), or take them as one day with time_format='%H:%M:%S' (--time-format)"
        }
    };
    format!("{fault}{advice}{}", listing(fault.columns.clone()))
}

/// The end of a message that asks for a column.
#[pyfunction]
pub(super) fn listing(names: Vec<String>) -> String {
    let shown: Vec<_> = names
        .iter()
        .take(60)
        .map(|name| format!("'{name:.40}'"))
        .collect();
    match names.len() {
        0 => String::new(),
        1..=60 => format!(". The columns are {}", shown.join(", ")),
        _ => format!(". The columns are {} and more", shown.join(", ")),
    }
}

#[derive(FromPyObject)]
pub(super) struct Options {
    columns: HashMap<String, Vec<String>>,
    geographic: Option<bool>,
    time_format: Option<String>,
    decimal_comma: Option<bool>,
    names: Option<Vec<String>>,
    skip: Option<usize>,
}

impl From<Options> for table::Options {
    fn from(given: Options) -> Self {
        let columns = given.columns.into_iter();
        Self {
            columns: columns
                .filter_map(|(role, names)| Some((role.parse().ok()?, names)))
                .collect(),
            geographic: given.geographic,
            time_format: given.time_format,
            decimal_comma: given.decimal_comma,
            names: given.names,
            skip: given.skip.unwrap_or(0),
        }
    }
}

/// The fields of the facade's `Columns`, in their order.
fn role_fields(py: Python<'_>, roles: Roles) -> PyResult<Bound<'_, PyAny>> {
    let fields = (
        roles.id,
        roles.t,
        roles.axes,
        roles.geographic,
        roles.altitude,
        roles.geometry,
        roles.position,
        roles.sequence,
        roles.flags,
        roles.rivals,
        roles.unused_time,
    );
    Ok(fields.into_pyobject(py)?.into_any())
}

/// `holds` is "points" or "lines" once the cells of the `geometry` column have been seen.
#[pyfunction]
pub(super) fn find_roles<'py>(
    names: Vec<String>,
    sample: &Bound<'py, PyAny>,
    options: Options,
    geometry: Option<usize>,
    holds: Option<&str>,
) -> PyResult<Bound<'py, PyAny>> {
    let geometry = match (geometry, holds) {
        (Some(column), Some("lines")) => Geometry::Lines(column),
        (Some(column), Some(_)) => Geometry::Points {
            column,
            geographic: options.geographic == Some(true),
        },
        (own, _) => Geometry::Unseen(own),
    };
    let failure = std::cell::OnceCell::new();
    let cells = |column: usize| {
        let cells = sample.call1((column,)).and_then(|cells| cells.extract());
        cells
            .map_err(|error| failure.set(error))
            .unwrap_or_default()
    };
    let roles = Roles::find(&names, &cells, geometry, &options.into());
    failure.into_inner().map_or(Ok(()), Err)?;
    role_fields(sample.py(), roles.map_err(Error::from)?)
}

/// Whether a name is a usual one for a role.
#[pyfunction]
pub(super) fn is_usual_name(name: &str, role: &str) -> bool {
    role.parse().is_ok_and(|role: Role| role.is_usual(name))
}

#[derive(IntoPyObject)]
pub(super) struct TextTable<'py> {
    names: Vec<String>,
    roles: Bound<'py, PyAny>,
    files: Vec<(usize, usize)>,
    rows_before: usize,
    numbers: Vec<(usize, Floats<'py>)>,
    times: Option<TimeParts<'py>>,
    labels: Vec<LabelParts<'py>>,
}

#[pyclass(frozen, module = "pathkin._core")]
pub(super) struct TextReader(Mutex<table::TextReader>);

#[pymethods]
impl TextReader {
    #[new]
    fn new(files: Vec<PathBuf>, options: Options, job: &Job) -> PyResult<Self> {
        let reader = table::TextReader::new(&files, &options.into(), job.runtime())?;
        Ok(Self(Mutex::new(reader)))
    }

    fn next<'py>(
        &self,
        py: Python<'py>,
        portion: Option<usize>,
        job: &Job,
    ) -> PyResult<Option<TextTable<'py>>> {
        let read = |runtime: &_| {
            let mut reader = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            reader.next(portion, runtime).map_err(|error| match error {
                Error::Table(fault) => {
                    Error::malformed(&reader.files()[fault.file])(worded(&fault))
                }
                other => other,
            })
        };
        let convert = |table: table::TextTable| {
            let labels = |mut labels: table::Labels| {
                let lengths = (!labels.lengths.is_empty()).then(|| {
                    labels.lengths.resize(labels.groups.len(), 1);
                    to_indices(py, labels.lengths)
                });
                let columns = labels
                    .columns
                    .iter()
                    .map(|(at, texts)| (at, texts.iter().collect::<Vec<_>>()));
                Ok((
                    to_indices(py, labels.groups),
                    lengths,
                    columns.into_py_dict(py)?,
                ))
            };
            let numbers = table.numbers.into_iter();
            Ok(TextTable {
                names: table.names,
                roles: role_fields(py, table.roles)?,
                files: table.files,
                rows_before: table.rows_before,
                numbers: numbers
                    .map(|(at, values)| (at, values.into_pyarray(py)))
                    .collect(),
                times: table.times.map(|times| time_parts(py, times)),
                labels: table
                    .labels
                    .into_iter()
                    .map(labels)
                    .collect::<PyResult<_>>()?,
            })
        };
        job.run(py, read)?.map(convert).transpose()
    }
}

fn time_parts(py: Python<'_>, times: TimeColumn) -> TimeParts<'_> {
    (
        times.values.into_pyarray(py),
        times.numeric,
        times.dated,
        times.zone,
    )
}

#[pyfunction]
pub(super) fn parse_numbers<'py>(
    py: Python<'py>,
    name: &str,
    cells: Vec<PyBackedStr>,
    decimal_comma: Option<bool>,
) -> PyResult<Floats<'py>> {
    let mut numbers = Numbers::new(name);
    let read = cells.iter().try_for_each(|cell| numbers.push(cell.trim()));
    read.and_then(|()| Numbers::check_marks(&[&numbers], decimal_comma))
        .map_err(Error::from)?;
    Ok(numbers.values.into_pyarray(py))
}

#[pyfunction]
pub(super) fn parse_times<'py>(
    py: Python<'py>,
    name: &str,
    cells: Vec<PyBackedStr>,
    format: Option<&str>,
) -> PyResult<TimeParts<'py>> {
    let mut times = Times::new(name, format);
    let read = cells.iter().try_for_each(|cell| times.push(cell.trim()));
    Ok(time_parts(
        py,
        read.and_then(|()| times.take()).map_err(Error::from)?,
    ))
}

#[pyfunction]
pub(super) fn parse_polylines<'py>(
    py: Python<'py>,
    cells: Vec<PyBackedStr>,
    job: &Job,
) -> PyResult<(Indices<'py>, Vec<Floats<'py>>)> {
    let cells: Vec<&str> = cells.iter().map(AsRef::as_ref).collect();
    let lines = job.run(py, |runtime| {
        runtime.install(|| Ok(table::parse_polylines(&cells)?))
    })?;
    let axes = lines.axes.into_iter().map(|axis| axis.into_pyarray(py));
    Ok((to_indices(py, lines.lengths), axes.collect()))
}

/// The facade's `Labels`.
#[derive(FromPyObject)]
pub(super) struct Ids<'py> {
    values: Bound<'py, PyAny>,
    heads: PyReadonlyArray1<'py, isize>,
    lengths: Option<PyReadonlyArray1<'py, isize>>,
}

fn with_fixes<T>(
    ids: &Ids<'_>,
    axes: &[PyReadonlyArray1<'_, f64>],
    geographic: bool,
    work: impl FnOnce(Fixes<'_>) -> PyResult<T>,
) -> PyResult<T> {
    let lengths = ids
        .lengths
        .as_ref()
        .map(PyReadonlyArray1::as_slice)
        .transpose()?;
    let axes = axes.iter().map(PyReadonlyArray1::as_slice);
    work(Fixes {
        paths: bytemuck::cast_slice(ids.heads.as_slice()?),
        lengths: lengths.map(bytemuck::cast_slice),
        path_count: ids.values.len()?,
        axes: &axes.collect::<Result<Vec<_>, _>>()?,
        geographic,
    })
}

#[pyfunction]
pub(super) fn rows_without_position<'py>(
    ids: Ids<'py>,
    axes: Vec<PyReadonlyArray1<'py, f64>>,
    geographic: bool,
) -> PyResult<Indices<'py>> {
    let rows = with_fixes(&ids, &axes, geographic, |fixes| {
        Ok(table::rows_without_position(fixes).map_err(Error::from)?)
    })?;
    Ok(to_indices(ids.values.py(), rows))
}

/// The rows whose times were mended, their new times, the paths that zigzag, and whether times repeat.
type Review = (Vec<usize>, Vec<f64>, Vec<(usize, bool)>, bool);

#[pyfunction]
pub(super) fn review_order<'py>(
    ids: Ids<'py>,
    axes: Vec<PyReadonlyArray1<'py, f64>>,
    geographic: bool,
    times: PyReadonlyArray1<'py, f64>,
    job: &Job,
) -> PyResult<Review> {
    let times = times.as_slice()?;
    let found = with_fixes(&ids, &axes, geographic, |fixes| {
        job.run_sized(ids.values.py(), times.len(), |runtime| {
            table::review_order(fixes, times, runtime)
        })
    })?;
    Ok((
        found.mended_rows,
        found.mended_times,
        found.zigzags,
        found.repeats,
    ))
}
