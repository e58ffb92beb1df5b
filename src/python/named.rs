//! Options and results that go by name, in a dict.

use pyo3::prelude::*;
use pyo3::types::PyDict;

pub(super) type Named<'py> = Bound<'py, PyDict>;

/// An option that is absent counts as `None`.
pub(super) fn value<'py>(options: &Named<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    let (py, value) = (options.py(), options.get_item(name)?);
    Ok(value.unwrap_or_else(|| py.None().into_bound(py)))
}

macro_rules! named {
    ($py:expr, $($name:ident: $value:expr),* $(,)?) => {{
        let named = pyo3::types::PyDict::new($py);
        $(named.set_item(stringify!($name), $value)?;)*
        Ok(named)
    }};
}

/// Reads one option with a converter, which names it if it is wrong.
macro_rules! option {
    ($options:ident.$name:ident, $convert:expr) => {
        $convert(
            stringify!($name),
            &$crate::python::named::value(&$options, stringify!($name))?,
        )?
    };
    ($options:ident.$name:ident?, $convert:expr) => {{
        let value = $crate::python::named::value(&$options, stringify!($name))?;
        (!value.is_none())
            .then(|| $convert(stringify!($name), &value))
            .transpose()?
    }};
}

pub(super) use {named, option};
