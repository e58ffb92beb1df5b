//! Reading paths that are plain arrays or nested lists, with no call back into Python.

use numpy::prelude::*;
use numpy::{PyArrayDyn, PyUntypedArray};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyList, PyString, PyTuple};

/// Whether `collection` is a 3-D array, or a list of arrays, lists or strings: one that can say
/// nothing of ids, times or a space.
#[pyfunction]
pub(super) fn is_plain(collection: &Bound<'_, PyAny>) -> bool {
    if let Ok(array) = collection.cast_exact::<PyUntypedArray>() {
        return array.ndim() == 3;
    }
    let is_plain = |item: &Bound<'_, PyAny>| {
        item.is_exact_instance_of::<PyUntypedArray>()
            || is_listed(item)
            || item.is_exact_instance_of::<PyString>()
            || item.is_exact_instance_of::<PyBytes>()
    };
    for_each_listed(collection, |item| is_plain(item).then_some(())).is_some()
}

fn is_listed(value: &Bound<'_, PyAny>) -> bool {
    value.is_exact_instance_of::<PyList>() || value.is_exact_instance_of::<PyTuple>()
}

/// Visits the items of a list or a tuple. `None` if it is neither, or `visit` gives that.
fn for_each_listed<'py>(
    value: &Bound<'py, PyAny>,
    mut visit: impl FnMut(&Bound<'py, PyAny>) -> Option<()>,
) -> Option<()> {
    match value.cast_exact::<PyList>() {
        Ok(list) => list.iter().try_for_each(|item| visit(&item)),
        Err(_) => {
            (value.cast_exact::<PyTuple>().ok()?.iter_borrowed()).try_for_each(|item| visit(&item))
        }
    }
}

/// The values and the shape of a C-ordered float64 array, which must be copied before any Python
/// code runs.
pub(super) fn floats<'a>(
    array: &'a Bound<'_, PyArrayDyn<f64>>,
) -> Option<(&'a [f64], &'a [usize])> {
    #[allow(unsafe_code)]
    // SAFETY: the GIL is held while they are copied, as NumPy's own readers require.
    let values = unsafe { array.as_slice() }.ok()?;
    // `as_slice` accepts Fortran order too.
    (array.is_c_contiguous() && array.is_aligned()).then(|| (values, array.shape()))
}

/// The coordinates and the dimension of an `(n, d)` or `(n,)` array.
pub(super) fn array_points<'a>(
    array: &'a Bound<'_, PyArrayDyn<f64>>,
) -> Option<(&'a [f64], usize)> {
    match floats(array)? {
        (values, &[_]) => Some((values, 1)),
        (values, &[_, dimension]) => Some((values, dimension)),
        _ => None,
    }
}

/// The same for a plain array, or for a list of numbers or of lists of them, which go to `copy`.
pub(super) fn path_points<'a>(
    path: &'a Bound<'_, PyAny>,
    copy: &'a mut Vec<f64>,
) -> Option<(&'a [f64], usize)> {
    // A subclass, such as a masked array, may mean more than its buffer says.
    if let Ok(array) = path.cast_exact() {
        return array_points(array);
    }
    copy.clear();
    let mut form = None;
    for_each_listed(path, |point| {
        let before = copy.len();
        let nested = is_listed(point);
        if nested {
            for_each_listed(point, |value| push_number(value, copy))?;
        } else {
            push_number(point, copy)?;
        }
        let found = (nested, copy.len() - before);
        (*form.get_or_insert(found) == found).then_some(())
    })?;
    Some((copy, form?.1))
}

fn push_number(value: &Bound<'_, PyAny>, out: &mut Vec<f64>) -> Option<()> {
    out.push(match value.cast::<PyFloat>() {
        Ok(float) => float.value(),
        Err(_) => value.cast_exact::<PyInt>().ok()?.extract().ok()?,
    });
    Some(())
}
