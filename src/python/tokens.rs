//! Strings, bytes and sequences of hashable tokens.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString, PyTuple};

use crate::{Collection, Sequences};

const TOKENS_BETWEEN_LOOKS: usize = 1 << 16;

/// Sequences whose tokens have been numbered.
#[pyclass(frozen, module = "pathkin._core")]
pub(super) struct Tokens(pub Sequences);

/// Numbers the tokens of several collections alike. Tokens are equal when Python says so.
/// Unless all are strings or all bytes, they are numbered as they first appear.
#[pyfunction]
pub(super) fn encode<'py>(collections: Vec<Vec<Bound<'py, PyAny>>>) -> PyResult<Vec<Tokens>> {
    let all = || collections.iter().flatten();
    let (is_text, is_bytes) = (
        PyAnyMethods::is_instance_of::<PyString>,
        PyAnyMethods::is_instance_of::<PyBytes>,
    );
    let plain = all().all(is_text) || all().all(is_bytes);
    if !plain && all().any(is_text) && all().any(is_bytes) {
        return Err(PyTypeError::new_err(
            "cannot compare str with bytes: decode the bytes first",
        ));
    }
    let mut numbers = None;
    let encode = |items: &Vec<Bound<'py, PyAny>>| {
        let mut sequences = Sequences::default();
        let lengths = items.iter().map(|item| item.len().unwrap_or(0) as u128);
        sequences.reserve(lengths.sum())?;
        let mut next_look = TOKENS_BETWEEN_LOOKS;
        for (index, item) in items.iter().enumerate() {
            // Looking for Ctrl-C takes a tenth as long as reading a word.
            if sequences.total_len() + index >= next_look {
                item.py().check_signals()?;
                next_look = sequences.total_len() + index + TOKENS_BETWEEN_LOOKS;
            }
            if plain {
                push_plain(item, &mut sequences)?;
            } else {
                let numbers = numbers.get_or_insert_with(|| PyDict::new(item.py()));
                sequences.push(number_tokens(item, index, numbers)?);
            }
        }
        Ok(Tokens(sequences))
    };
    collections.iter().map(encode).collect()
}

/// Code points and bytes stand for themselves.
fn push_plain(item: &Bound<'_, PyAny>, sequences: &mut Sequences) -> PyResult<()> {
    if let Ok(Ok(text)) = item.cast().map(PyStringMethods::to_str) {
        sequences.push_text(text);
    } else if let Ok(bytes) = item.cast::<PyBytes>() {
        sequences.push(bytes.as_bytes().iter().copied().map(u32::from));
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
        if !cause.is_instance_of::<PyTypeError>(item.py()) {
            return cause;
        }
        PyTypeError::new_err(format!(
            "item {index} is not a string or a sequence of hashable tokens ({}); \
             to turn paths into tokens, use symbolize",
            cause.value(item.py())
        ))
    };
    let mut symbols = Vec::new();
    for token in item.try_iter().map_err(not_tokens)? {
        let token = token?;
        item.py().check_signals()?;
        if let Some(known) = numbers.get_item(&token).map_err(not_tokens)? {
            symbols.push(known.extract()?);
        } else if is_nan(&token) {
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

fn is_nan(token: &Bound<'_, PyAny>) -> bool {
    // The usual tokens are ruled out first, since a failed conversion is slow.
    let is_usual = token.is_instance_of::<PyTuple>() || token.is_instance_of::<PyString>();
    !is_usual && token.extract::<f64>().is_ok_and(f64::is_nan)
}
