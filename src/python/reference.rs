//! What a collection's numbers refer to, to and from the facade's `Reference`.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::{Reference, Space};

impl<'py> FromPyObject<'_, 'py> for Reference {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let py = value.py();
        let text = |name| -> PyResult<_> {
            let text = value.getattr(name)?;
            Ok(text.extract::<Option<&str>>()?.map(Into::into))
        };
        let geographic = value.getattr(intern!(py, "geographic"))?.extract()?;
        Ok(Self {
            space: if geographic {
                Space::Geographic
            } else {
                Space::Planar
            },
            crs: text(intern!(py, "crs"))?,
            altitude_scale: value.getattr(intern!(py, "altitude_scale"))?.extract()?,
            dated: value.getattr(intern!(py, "dated"))?.extract()?,
            zone: text(intern!(py, "zone"))?,
        })
    }
}

/// As a tuple of the facade's fields, in their order.
impl<'py> IntoPyObject<'py> for Reference {
    type Target = PyTuple;
    type Output = Bound<'py, PyTuple>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let geographic = self.space == Space::Geographic;
        let (crs, zone) = (self.crs.as_deref(), self.zone.as_deref());
        (geographic, crs, self.altitude_scale, self.dated, zone).into_pyobject(py)
    }
}

#[pyfunction]
pub(super) fn join_references(first: Reference, second: Reference) -> PyResult<Reference> {
    Ok(first.join(&second)?)
}
