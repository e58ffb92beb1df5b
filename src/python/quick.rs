//! Little work on plain input, with as little around it as possible.
//!
//! For any other input, and for any fault in a path, these give `None`. The general way then converts, or
//! words the error.

use numpy::ndarray::ArrayD;
use numpy::{IntoPyArray, PyArray2, PyArrayDyn};
use pyo3::prelude::*;

use super::desk::{Any, CopiedPath, at_desk};
use super::measure::each_kind;
use super::pairwise::to_pairs;
use crate::Pairs;

#[pyfunction]
pub(super) fn quick_distance<'py>(
    a: &Any<'py>,
    b: &Any<'py>,
    measure: &Any<'py>,
    geographic: Option<&Any<'py>>,
) -> PyResult<Option<f64>> {
    at_desk(measure, |desk, measure| {
        desk.set_pair([a, b], measure, geographic)?;
        desk.run(a.py(), measure, |operands, workspace| {
            operands.distance(workspace)
        })
    })
}

/// The distance, the pairs, and the two paths unless they are tokens.
type Aligned<'py> = (
    f64,
    Bound<'py, PyArray2<isize>>,
    Option<[CopiedPath<'py>; 2]>,
);

#[pyfunction]
pub(super) fn quick_align<'py>(
    a: &Any<'py>,
    b: &Any<'py>,
    measure: &Any<'py>,
    geographic: Option<&Any<'py>>,
) -> PyResult<Option<Aligned<'py>>> {
    at_desk(measure, |desk, measure| {
        desk.set_pair([a, b], measure, geographic)?;
        let found = desk.run(a.py(), measure, |operands, workspace| {
            operands.align(workspace)
        })?;
        let pairs = to_pairs(a.py(), &found.steps);
        let paths = measure.on_tokens.is_none().then(|| desk.copy_paths(a.py()));
        Some((found.distance, pairs, paths))
    })
}

/// The float64 matrix of `x` against `y`, or if there is no `y` the condensed one of `x`.
#[pyfunction]
#[pyo3(signature = (measure, x, y=None))]
pub(super) fn quick_matrix<'py>(
    measure: &Any<'py>,
    x: &Any<'py>,
    #[pyo3(from_py_with = given)] y: Option<Any<'py>>,
) -> PyResult<Option<Bound<'py, PyArrayDyn<f64>>>> {
    let condensed = y.is_none();
    at_desk(measure, |desk, measure| {
        desk.set_collections(
            &[x, y.as_ref().unwrap_or(x)][..=usize::from(!condensed)],
            measure,
        )?;
        let (shape, values) = desk.run(x.py(), measure, |operands, workspace| {
            each_kind!(operands, |x, y, measure| {
                let pairs = if condensed {
                    Pairs::within(x, measure)?
                } else {
                    Pairs::between(x, y, measure)?
                };
                Ok((pairs.shape(), pairs.to_vec(workspace.runtime)?))
            })
        })?;
        Some(
            ArrayD::from_shape_vec(shape, values)
                .ok()?
                .into_pyarray(x.py()),
        )
    })
}

/// Tells a `None` that was passed, which is a mistake, from one that was left out.
#[allow(clippy::unnecessary_wraps, reason = "PyO3 asks for this type")]
fn given<'py>(value: &Any<'py>) -> PyResult<Option<Any<'py>>> {
    Ok(Some(value.clone()))
}
