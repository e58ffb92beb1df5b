//! Distances and matrices.

use std::hash::Hash;
use std::path::PathBuf;

use numpy::ndarray::Array2;
use numpy::{Element, IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::prelude::*;

use super::convert::choice;
use super::job::Job;
use super::measure::{Items, Measure, each_kind};
use crate::{Collection, Float, Pairs, Precision, Step};

/// The distance between the first items of two collections.
#[pyfunction]
pub(super) fn distance(
    py: Python<'_>,
    x: Items<'_>,
    y: Items<'_>,
    measure: &Measure,
    job: &Job,
) -> PyResult<f64> {
    let operands = measure.operands(&x, &y)?;
    job.run_sized(py, operands.cells(), |runtime| {
        each_kind!(operands, |x, y, measure| crate::distance(
            (x, 0),
            (y, 0),
            measure,
            runtime
        ))
    })
}

/// Their distance, and their pairs: rows of two positions, with -1 for a gap.
#[pyfunction]
pub(super) fn align<'py>(
    py: Python<'py>,
    x: Items<'_>,
    y: Items<'_>,
    measure: &Measure,
    job: &Job,
) -> PyResult<(f64, Bound<'py, PyArray2<isize>>)> {
    let operands = measure.operands(&x, &y)?;
    let found = job.run_sized(py, operands.cells(), |runtime| {
        each_kind!(operands, |x, y, measure| crate::align(
            (x, 0),
            (y, 0),
            measure,
            runtime
        ))
    })?;
    let rows = found.steps.iter().map(|&step| match step {
        Step::Both(i, j) => [i as isize, j as isize],
        Step::OnlyA(i) => [i as isize, -1],
        Step::OnlyB(j) => [-1, j as isize],
    });
    let pairs = Array2::from(rows.collect::<Vec<_>>()).into_pyarray(py);
    Ok((found.distance, pairs))
}

#[derive(strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
enum Arithmetic {
    Double,
    Single,
}

/// The matrix of `x` against `y`, or the condensed one of `x`. With `out`, a file and the
/// name of the measure, it gives `None`.
#[pyfunction]
pub(super) fn matrix<'py>(
    x: Items<'py>,
    y: Option<Items<'py>>,
    measure: &Measure,
    dtype: &Bound<'py, PyAny>,
    out: Option<(PathBuf, String)>,
    job: &Job,
    precision: &Bound<'py, PyAny>,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let (py, out) = (dtype.py(), out.as_ref());
    let dtype = choice("dtype", dtype)?;
    let single = matches!(choice("precision", precision)?, Arithmetic::Single);
    let operands = measure.operands(&x, y.as_ref().unwrap_or(&x))?;
    let cells = operands.cells();
    each_kind!(operands, |x, targets, measure| {
        let pairs = match y {
            Some(_) => Pairs::between(x, targets, measure)?,
            None => Pairs::within(x, measure)?,
        };
        let pairs = pairs.single_precision(single);
        match dtype {
            Precision::F64 => compute::<f64, _>(py, &pairs, cells, out, job),
            Precision::F32 => compute::<f32, _>(py, &pairs, cells, out, job),
        }
    })
}

fn compute<'py, T: Float + Element, C: Collection + Hash>(
    py: Python<'py>,
    pairs: &Pairs<'_, C>,
    cells: usize,
    out: Option<&(PathBuf, String)>,
    job: &Job,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    if let Some((path, measure)) = out {
        return job
            .run(py, |runtime| {
                pairs.to_npy_resumable::<T>(path, measure, runtime)
            })
            .map(|()| None);
    }
    let values = job.run_sized(py, cells, |runtime| pairs.to_vec::<T>(runtime))?;
    Ok(Some(
        values.into_pyarray(py).reshape(pairs.shape())?.into_any(),
    ))
}
