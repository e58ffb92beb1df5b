//! The distance of one short pair, with as little around it as possible.

use std::cell::Cell;

use numpy::PyArrayDyn;
use numpy::prelude::*;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString, PyType};

use super::convert::space;
use super::job::{FEW_CELLS, simd_level};
use super::measure::Measure;
use crate::pairwise::distance_in;
use crate::runtime::AlignedBuffer;
use crate::{Collection, Runtime, Sequences, Trajectories, Workspace};

/// Longer items take the general way, so that each thread keeps little scratch space.
const LONGEST: usize = 1 << 14;
/// With fewer cells, letting go of the GIL would take longer than the work.
const GIL_CELLS: usize = 1 << 12;

thread_local! {
    static PATHS: Cell<Option<Box<Trajectories>>> = const { Cell::new(None) };
    static BUFFER: Cell<AlignedBuffer> = Cell::default();
}

/// The distance between two strings or two C-ordered float64 arrays. For anything else, and for
/// any fault, it gives `None`: the general way then converts, or words the error.
#[pyfunction]
pub(super) fn quick_distance<'py>(
    a: &Bound<'py, PyAny>,
    b: &Bound<'py, PyAny>,
    measure: &Bound<'_, PyAny>,
    geographic: &Bound<'_, PyAny>,
) -> Option<f64> {
    let py = a.py();
    let measure = native(measure)?;
    let measure = measure.get();
    let geographic: Option<bool> = geographic.extract().ok()?;
    if let (Ok(a), Ok(b)) = (a.cast::<PyString>(), b.cast::<PyString>()) {
        let texts = [a.to_str().ok()?, b.to_str().ok()?];
        let is_short = texts.iter().all(|text| text.len() <= LONGEST) && geographic.is_none();
        let measure = measure.on_tokens.as_deref().filter(|_| is_short)?;
        return between(py, &Sequences::from_text(texts), measure);
    }

    let ((a, a_space), (b, b_space)) = (as_array(a)?, as_array(b)?);
    let crs = |path: &Bound<'py, PyAny>| path.getattr(intern!(py, "crs")).ok();
    if a_space.and(b_space).is_some() && crs(a)?.ne(crs(b)?).ok()? {
        return None;
    }
    let mut spaces = [geographic, a_space, b_space].into_iter().flatten();
    let geographic = spaces.next().unwrap_or(false);
    let dimension = |array: &Bound<'_, PyArrayDyn<f64>>| array.shape().get(1).copied().unwrap_or(1);
    // A measure that also takes tokens would read a flat array as those.
    let as_tokens = measure.on_tokens.is_some() && a.ndim() == 1;
    if spaces.any(|other| other != geographic) || dimension(a) != dimension(b) || as_tokens {
        return None;
    }
    let mut paths = match PATHS.take() {
        Some(paths) => paths,
        None => Box::new(Trajectories::builder(1, space(false)).ok()?.build()),
    };
    #[allow(unsafe_code)]
    // SAFETY: the GIL is held while they are copied, as NumPy's own readers require.
    let arrays = unsafe { [a.as_slice().ok()?, b.as_slice().ok()?] };
    paths.refill(dimension(a), space(geographic), arrays).ok()?;
    let distance = between(py, &*paths, measure.on_paths.as_deref()?);
    PATHS.set(Some(paths));
    distance
}

fn between<C: Collection>(
    py: Python<'_>,
    pair: &C,
    measure: &dyn crate::Measure<C>,
) -> Option<f64> {
    let runtime = Runtime::new().with_simd(simd_level().ok()?);
    let mut workspace = Workspace::new(&runtime);
    workspace.buffer = BUFFER.take();
    let mut run = || distance_in((pair, 0), (pair, 1), measure, &mut workspace).ok();
    let distance = match pair.item_len(0) * pair.item_len(1) * measure.worst_cell_cost() {
        ..GIL_CELLS => run(),
        GIL_CELLS..FEW_CELLS => py.detach(run),
        _ => None,
    };
    BUFFER.set(workspace.buffer);
    distance
}

fn native<'py>(measure: &Bound<'py, PyAny>) -> Option<Bound<'py, Measure>> {
    static NAMED: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
    let py = measure.py();
    let native = if measure.is_exact_instance_of::<PyString>() {
        let named = NAMED
            .import(py, "pathkin._measures", "NATIVE_BY_NAME")
            .ok()?;
        named.get_item(measure).ok()??
    } else {
        measure.getattr(intern!(py, "_native")).ok()?
    };
    native.cast_into().ok()
}

/// A short plain array, or a `Trajectory` with whether it is geographic.
fn as_array<'a, 'py>(
    path: &'a Bound<'py, PyAny>,
) -> Option<(&'a Bound<'py, PyArrayDyn<f64>>, Option<bool>)> {
    static TRAJECTORY: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let py = path.py();
    let (array, geographic) = if let Ok(array) = path.cast_exact::<PyArrayDyn<f64>>() {
        (array, None)
    } else {
        let kind = TRAJECTORY
            .import(py, "pathkin._trajectory", "Trajectory")
            .ok()?;
        let array = path.cast().ok().filter(|_| path.is_exact_instance(kind))?;
        (
            array,
            Some(
                path.getattr(intern!(py, "geographic"))
                    .ok()?
                    .extract()
                    .ok()?,
            ),
        )
    };
    let fits = (1..=2).contains(&array.ndim()) && array.len() <= LONGEST;
    (fits && array.is_c_contiguous() && array.is_aligned()).then_some((array, geographic))
}
