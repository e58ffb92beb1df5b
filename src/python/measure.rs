//! Measures, and the two kinds of collection that they compare.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::convert::{choice, count, number};
use super::paths::Paths;
use super::tokens::Tokens;
use crate::{
    DiscreteFrechet, Dtw, Edit, Edr, Erp, Euclidean, Lcss, Sequences, Trajectories, Warping,
};

type OnPaths = Box<dyn crate::Measure<Trajectories>>;
type OnTokens = Box<dyn crate::Measure<Sequences>>;
type Any<'a, 'py> = &'a Bound<'py, PyAny>;

/// A measure whose options have been checked.
#[pyclass(frozen, module = "pathkin._core")]
pub(super) struct Measure {
    on_paths: Option<OnPaths>,
    on_tokens: Option<OnTokens>,
}

#[pymethods]
impl Measure {
    #[staticmethod]
    fn euclidean() -> Self {
        Self::of_paths(Box::new(Euclidean))
    }

    #[staticmethod]
    fn edit() -> Self {
        Self {
            on_paths: None,
            on_tokens: Some(Box::new(Edit)),
        }
    }

    #[staticmethod]
    fn discrete_frechet() -> Self {
        Self::of_paths(Box::new(DiscreteFrechet))
    }

    #[staticmethod]
    fn dtw(window: Option<Any>, cost: Any, normalize: bool) -> PyResult<Self> {
        let cost = choice("cost", cost)?;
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
    fn edr(eps: Any, window: Option<Any>, shape: Any, normalize: bool) -> PyResult<Self> {
        let measure = Edr::new(number("eps", eps)?)?.matching(choice("match", shape)?);
        within(window, measure.normalize(normalize)).map(Self::of_paths)
    }

    #[staticmethod]
    fn erp(gap: Vec<f64>, window: Option<Any>) -> PyResult<Self> {
        within(window, Erp::new(gap)?).map(Self::of_paths)
    }

    #[getter]
    fn is_metric(&self) -> bool {
        self.on_paths
            .as_ref()
            .is_some_and(|measure| measure.as_metric().is_some())
            || self
                .on_tokens
                .as_ref()
                .is_some_and(|measure| measure.as_metric().is_some())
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
            _ => Err(PyTypeError::new_err(
                "this measure cannot compare such items",
            )),
        }
    }
}

fn within<C: crate::Collection>(
    window: Option<Any>,
    measure: impl crate::Measure<C> + Warping + 'static,
) -> PyResult<Box<dyn crate::Measure<C>>> {
    Ok(match window {
        Some(window) => Box::new(measure.windowed(count("window", window)?)),
        None => Box::new(measure),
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
