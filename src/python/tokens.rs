//! Strings, bytes and sequences of hashable tokens.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString};

use crate::Sequences;

/// Sequences whose tokens have been numbered.
#[pyclass(frozen, module = "pathkin._core")]
pub(super) struct Tokens(pub Sequences);

/// Numbers the tokens of several collections alike. Tokens are equal when Python says so.
/// Unless all are strings or all bytes, they are numbered as they first appear.
#[pyfunction]
pub(super) fn encode(
    py: Python<'_>,
    collections: Vec<Vec<Bound<'_, PyAny>>>,
) -> PyResult<Vec<Tokens>> {
    let all = || collections.iter().flatten();
    if all().any(PyAnyMethods::is_instance_of::<PyString>)
        && all().any(PyAnyMethods::is_instance_of::<PyBytes>)
    {
        return Err(PyTypeError::new_err(
            "cannot compare str with bytes: decode the bytes first",
        ));
    }
    let plain = all().all(PyAnyMethods::is_instance_of::<PyString>)
        || all().all(PyAnyMethods::is_instance_of::<PyBytes>);
    let numbers = PyDict::new(py);
    let encode = |items: &Vec<Bound<'_, PyAny>>| {
        let mut sequences = Sequences::default();
        for (index, item) in items.iter().enumerate() {
            py.check_signals()?;
            if plain {
                push_plain(item, &mut sequences)?;
            } else {
                sequences.push(number_tokens(item, index, &numbers)?);
            }
        }
        Ok(Tokens(sequences))
    };
    collections.iter().map(encode).collect()
}

/// Code points and bytes stand for themselves.
fn push_plain(item: &Bound<'_, PyAny>, sequences: &mut Sequences) -> PyResult<()> {
    if let Ok(bytes) = item.cast::<PyBytes>() {
        sequences.push(bytes.as_bytes().iter().copied().map(u32::from));
    } else if let Ok(text) = item.extract::<&str>() {
        sequences.push(text.chars().map(u32::from));
    } else {
        // Text with a lone surrogate has no UTF-8 form.
        let wide = item.call_method1("encode", ("utf-32-le", "surrogatepass"))?;
        let (units, _) = wide.extract::<&[u8]>()?.as_chunks();
        sequences.push(units.iter().copied().map(u32::from_le_bytes));
    }
    Ok(())
}

fn number_tokens(
    item: &Bound<'_, PyAny>,
    index: usize,
    numbers: &Bound<'_, PyDict>,
) -> PyResult<Vec<u32>> {
    let not_tokens = |cause: PyErr| {
        PyTypeError::new_err(format!(
            "item {index} is not a string or a sequence of hashable tokens ({}); \
             to turn paths into tokens, use symbolize",
            cause.value(item.py())
        ))
    };
    let mut symbols = Vec::new();
    for token in item.try_iter().map_err(not_tokens)? {
        let token = token?;
        if let Some(known) = numbers.get_item(&token).map_err(not_tokens)? {
            symbols.push(known.extract()?);
        } else if token.extract::<f64>().is_ok_and(f64::is_nan) {
            let position = symbols.len();
            return Err(PyValueError::new_err(format!(
                "item {index}, token {position}: NaN equals nothing"
            )));
        } else {
            symbols.push(numbers.len() as u32);
            numbers.set_item(token, numbers.len())?;
        }
    }
    Ok(symbols)
}
