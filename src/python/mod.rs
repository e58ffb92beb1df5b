//! The `pathkin._core` extension module. It converts and calls; the facade documents.
#![allow(clippy::needless_pass_by_value, reason = "PyO3 passes arguments so")]

mod convert;
mod job;
mod paths;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::job::{Job, simd_levels};
    #[pymodule_export]
    use super::paths::Paths;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
