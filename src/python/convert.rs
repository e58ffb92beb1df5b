//! Errors on their way to Python, and options and arrays on their way in.

use std::io;
use std::str::FromStr;

use numpy::ndarray::aview1;
use numpy::{Element, IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::PyClass;
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyOSError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pyclass::boolean_struct::True;
use pyo3::types::PyBool;
use strum::VariantNames;

use crate::Error;

pub(super) type Array<'py, T> = Bound<'py, PyArray1<T>>;
pub(super) type Indices<'py> = Array<'py, isize>;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match &error {
            Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
            Error::Io { source, .. } => io::Error::new(source.kind(), message).into(),
            Error::NotSeconds { .. } => {
                PyValueError::new_err(message + ", or pass --time-unit ms to the command")
            }
            Error::Threads(_) => PyOSError::new_err(message),
            Error::Table(fault) => PyValueError::new_err(super::table::worded(fault)),
            Error::Cancelled => PyKeyboardInterrupt::new_err(message),
            _ => Python::attach(|py| {
                let raised = PyValueError::new_err(message);
                note_culprit(raised.value(py), &error)
                    .err()
                    .unwrap_or(raised)
            }),
        }
    }
}

/// Tells the facade which path or file is at fault, since it has the ids and other files.
fn note_culprit(raised: &Bound<'_, PyAny>, error: &Error) -> PyResult<()> {
    match (error, error.path()) {
        (Error::Malformed { path, .. }, _) => raised.setattr("filename", path),
        (_, Some(index)) => raised.setattr("path_fault", (index, error.path_fault())),
        _ => Ok(()),
    }
}

/// An enum's variant, from its name.
pub(super) fn choice<T: FromStr + VariantNames>(
    name: &'static str,
    value: &Bound<'_, PyAny>,
) -> PyResult<T> {
    let expected = || format!("one of {:?}", T::VARIANTS);
    let text: &str = value
        .extract()
        .map_err(|_| wrong_type(name, &expected(), value))?;
    Ok(T::from_str(text).map_err(|_| Error::option(name, expected(), text))?)
}

/// A whole number that is not negative. PyO3 alone would raise an `OverflowError` with no name.
pub(super) fn count(name: &'static str, value: &Bound<'_, PyAny>) -> PyResult<usize> {
    if value.is_instance_of::<PyBool>() || !value.hasattr("__index__")? {
        return Err(wrong_type(name, "an integer", value));
    }
    value.extract().or_else(|_| {
        let expected = if value.lt(0)? { "0 or more" } else { "smaller" };
        Err(Error::option(name, expected, value).into())
    })
}

pub(super) fn flag(name: &'static str, value: &Bound<'_, PyAny>) -> PyResult<bool> {
    value
        .extract()
        .map_err(|_| wrong_type(name, "True or False", value))
}

/// A real number.
pub(super) fn number(name: &'static str, value: &Bound<'_, PyAny>) -> PyResult<f64> {
    value
        .extract()
        .map_err(|_| wrong_type(name, "a number", value))
}

pub(super) fn wrong_type(name: &str, expected: &str, value: &Bound<'_, PyAny>) -> PyErr {
    match value.get_type().name() {
        Ok(found) => PyTypeError::new_err(format!("{name} must be {expected}, not {found}")),
        Err(error) => error,
    }
}

/// Noise, the largest `usize`, becomes -1.
pub(super) fn to_indices(py: Python<'_>, indices: Vec<usize>) -> Indices<'_> {
    bytemuck::cast_vec(indices).into_pyarray(py)
}

/// The values of an array that may be absent.
pub(super) fn values_of<'a, T: Element>(
    array: Option<&'a PyReadonlyArray1<'_, T>>,
) -> PyResult<Option<&'a [T]>> {
    Ok(array.map(PyReadonlyArray1::as_slice).transpose()?)
}

/// A read-only NumPy array over part of `owner`, which it keeps alive.
#[allow(unsafe_code)]
pub(super) fn lend<'py, Owner: PyClass<Frozen = True> + Sync, T: Element>(
    owner: &Bound<'py, Owner>,
    part: impl FnOnce(&Owner) -> &[T],
) -> Array<'py, T> {
    let view = aview1(part(owner.get()));
    // SAFETY: the owner is frozen, so what it lends stays in place and unchanged until it is dropped.
    let array = unsafe { PyArray1::borrow_from_array(&view, owner.as_any().clone()) };
    array.readwrite().make_nonwriteable();
    array
}
