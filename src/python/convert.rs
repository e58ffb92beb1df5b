//! Errors on their way to Python, and options and arrays on their way in.

use std::io;
use std::str::FromStr;

use numpy::ndarray::{ArrayView, Dimension};
use numpy::{Element, IntoPyArray, PyArray, PyArray1, PyArrayMethods};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyOSError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBool;
use strum::VariantNames;

use crate::{Error, Space};

pub(super) type Indices<'py> = Bound<'py, PyArray1<isize>>;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match &error {
            Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
            Error::Io { source, .. } => io::Error::new(source.kind(), message).into(),
            Error::Threads(_) => PyOSError::new_err(message),
            Error::Table(fault) => PyValueError::new_err(super::table::worded(fault)),
            Error::Cancelled => PyKeyboardInterrupt::new_err(message),
            _ => Python::attach(|py| {
                let raised = PyValueError::new_err(message);
                // The facade holds the ids, and adds this path's to the message.
                let marked = raised.value(py).setattr("path_index", error.path());
                marked.err().unwrap_or(raised)
            }),
        }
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

pub(super) fn space(geographic: bool) -> Space {
    if geographic {
        Space::Geographic
    } else {
        Space::Planar
    }
}

/// A read-only NumPy array over `view`, which keeps `owner` alive.
///
/// # Safety
/// `view` must stay valid and unchanged for as long as `owner` lives.
#[allow(unsafe_code)]
pub(super) unsafe fn lend<'py, T: Element, D: Dimension>(
    view: ArrayView<'_, T, D>,
    owner: &Bound<'py, PyAny>,
) -> Bound<'py, PyArray<T, D>> {
    // SAFETY: the caller's promise is the one that `borrow_from_array` asks for.
    let array = unsafe { PyArray::borrow_from_array(&view, owner.clone()) };
    array.readwrite().make_nonwriteable();
    array
}
