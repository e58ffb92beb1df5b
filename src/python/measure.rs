//! Measures, and the two kinds of collection that they compare.

use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::convert::{choice, count, flag, number};
use super::paths::Paths;
use super::tokens::Tokens;
use crate::{
    DiscreteFrechet, Dtw, Edit, Edr, Erp, Euclidean, Frechet, Hausdorff, Lcss, Sequences, Sspd,
    Trajectories, Warping,
};

type OnPaths = Arc<dyn crate::Measure<Trajectories>>;
type OnTokens = Arc<dyn crate::Measure<Sequences>>;
type Any<'a, 'py> = &'a Bound<'py, PyAny>;

/// A measure whose options have been checked.
#[pyclass(frozen, module = "pathkin._core")]
pub(super) struct Measure {
    pub on_paths: Option<OnPaths>,
    pub on_tokens: Option<OnTokens>,
}

#[pymethods]
impl Measure {
    #[staticmethod]
    fn euclidean() -> Self {
        Self::of_paths(Arc::new(Euclidean))
    }

    #[staticmethod]
    fn edit() -> Self {
        Self {
            on_paths: None,
            on_tokens: Some(Arc::new(Edit)),
        }
    }

    #[staticmethod]
    fn discrete_frechet() -> Self {
        Self::of_paths(Arc::new(DiscreteFrechet))
    }

    #[staticmethod]
    fn frechet() -> Self {
        Self::of_paths(Arc::new(Frechet))
    }

    #[staticmethod]
    fn hausdorff() -> Self {
        Self::of_paths(Arc::new(Hausdorff))
    }

    #[staticmethod]
    fn sspd() -> Self {
        Self::of_paths(Arc::new(Sspd))
    }

    #[staticmethod]
    fn dtw(window: Option<Any>, cost: Any, normalize: Any) -> PyResult<Self> {
        let (cost, normalize) = (choice("cost", cost)?, flag("normalize", normalize)?);
        within(window, Dtw { cost, normalize }).map(Self::of_paths)
    }

    #[staticmethod]
    fn lcss(eps: Any, window: Option<Any>, shape: Any) -> PyResult<Self> {
        let eps = number("eps", eps)?;
        let measure = Lcss::new(eps)?.matching(choice("match", shape)?);
        Ok(Self {
            on_paths: Some(within(window, measure)?),
            on_tokens: (eps == 0.0).then(|| within(window, measure)).transpose()?,
        })
    }

    #[staticmethod]
    fn edr(eps: Any, window: Option<Any>, shape: Any, normalize: Any) -> PyResult<Self> {
        let measure = Edr::new(number("eps", eps)?)?.matching(choice("match", shape)?);
        within(window, measure.normalize(flag("normalize", normalize)?)).map(Self::of_paths)
    }

    #[staticmethod]
    fn erp(gap: Vec<f64>, window: Option<Any>) -> PyResult<Self> {
        within(window, Erp::new(gap)?).map(Self::of_paths)
    }

    #[getter]
    fn is_metric(&self) -> bool {
        self.metric_name().is_some()
    }

    #[getter]
    fn takes_paths(&self) -> bool {
        self.on_paths.is_some()
    }

    #[getter]
    fn takes_tokens(&self) -> bool {
        self.on_tokens.is_some()
    }
}

impl Measure {
    fn of_paths(measure: OnPaths) -> Self {
        Self {
            on_paths: Some(measure),
            on_tokens: None,
        }
    }

    /// Two collections of one kind, with this measure's form for that kind.
    pub fn operands<'a>(&'a self, x: &'a Items<'_>, y: &'a Items<'_>) -> PyResult<Operands<'a>> {
        match (x, y, &self.on_paths, &self.on_tokens) {
            (Items::Paths(x), Items::Paths(y), Some(measure), _) => {
                Ok(Operands::Paths(&x.get().0, &y.get().0, measure.as_ref()))
            }
            (Items::Tokens(x), Items::Tokens(y), _, Some(measure)) => {
                Ok(Operands::Tokens(&x.get().0, &y.get().0, measure.as_ref()))
            }
            _ => Err(Self::wrong_items()),
        }
    }

    pub fn metric_name(&self) -> Option<String> {
        match (&self.on_paths, &self.on_tokens) {
            (Some(measure), _) => Some(measure.as_metric()?.name()),
            (_, measure) => Some(measure.as_ref()?.as_metric()?.name()),
        }
    }

    pub fn wrong_items() -> PyErr {
        PyTypeError::new_err("this measure cannot compare such items")
    }
}

fn within<C: crate::Collection>(
    window: Option<Any>,
    measure: impl crate::Measure<C> + Warping + 'static,
) -> PyResult<Arc<dyn crate::Measure<C>>> {
    Ok(match window {
        Some(window) => Arc::new(measure.windowed(count("window", window)?)),
        None => Arc::new(measure),
    })
}

#[derive(FromPyObject)]
pub(super) enum Items<'py> {
    Paths(Bound<'py, Paths>),
    Tokens(Bound<'py, Tokens>),
}

#[derive(Clone, Copy)]
pub(super) enum Operands<'a> {
    Paths(
        &'a Trajectories,
        &'a Trajectories,
        &'a dyn crate::Measure<Trajectories>,
    ),
    Tokens(
        &'a Sequences,
        &'a Sequences,
        &'a dyn crate::Measure<Sequences>,
    ),
}

/// Evaluates `$body` for whichever kind of collection `$operands` holds.
macro_rules! each_kind {
    ($operands:expr, |$x:pat_param, $y:pat_param, $measure:ident| $body:expr) => {
        match $operands {
            $crate::python::measure::Operands::Paths($x, $y, $measure) => $body,
            $crate::python::measure::Operands::Tokens($x, $y, $measure) => $body,
        }
    };
}
pub(super) use each_kind;
