//! Search, and the tree.

use std::borrow::Borrow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use numpy::IntoPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::convert::{Array, Indices, count, number, to_indices};
use super::job::{FEW_CELLS, Job};
use super::measure::{Items, Measure, each_kind};
use super::paths::Paths;
use super::tokens::Tokens;
use crate::runtime::Mapping;
use crate::search::file::{Saved, name_parts, save_bytes};
use crate::search::{Plan, Shared};
use crate::{Collection, Neighbors, Searcher, Sequences, Trajectories, Wanted};

/// Offsets, indices, distances, and how many distances were computed.
type Rows<'py> = (Indices<'py>, Indices<'py>, Array<'py, f64>, u64);
type Any<'a, 'py> = &'a Bound<'py, PyAny>;

/// The neighbours of `queries` among `items`, or with `None` those of the items themselves.
#[pyfunction]
pub(super) fn search<'py>(
    queries: Option<Items<'py>>,
    items: Items<'py>,
    measure: &Measure,
    k: Option<Any<'_, 'py>>,
    radius: Any<'_, 'py>,
    job: &Job,
) -> PyResult<Rows<'py>> {
    let (py, wanted, joined) = (radius.py(), wanted(k, radius)?, queries.is_none());
    let operands = measure.operands(queries.as_ref().unwrap_or(&items), &items)?;
    let found = each_kind!(operands, |queries, items, measure| {
        job.run_sized(py, operands.cells(), |runtime| {
            if joined {
                crate::neighbor_graph(items, measure, wanted, runtime)
            } else {
                crate::search(queries, items, measure, wanted, runtime)
            }
        })
    })?;
    Ok(to_rows(py, found))
}

/// A searcher, and the name of its metric if it has one.
#[pyclass(module = "pathkin._core")]
pub(super) struct Index(Kind, String);

enum Kind {
    Paths(Searcher<Trajectories>),
    Tokens(Searcher<Sequences>),
}

/// Lets a tree share the collection that Python holds.
struct Held<T>(Py<T>);

impl Borrow<Trajectories> for Held<Paths> {
    fn borrow(&self) -> &Trajectories {
        &self.0.get().0
    }
}

impl Borrow<Sequences> for Held<Tokens> {
    fn borrow(&self) -> &Sequences {
        &self.0.get().0
    }
}

#[derive(FromPyObject)]
enum Origin<'py> {
    Bytes(Bound<'py, PyBytes>),
    File(PathBuf),
}

#[pymethods]
impl Index {
    /// With `as_tree`, the measure must be a metric.
    #[new]
    fn new(
        py: Python<'_>,
        items: Items<'_>,
        measure: &Measure,
        as_tree: bool,
        job: &Job,
    ) -> PyResult<Self> {
        let metric = measure.metric_name();
        if as_tree && metric.is_none() {
            return Err(PyValueError::new_err(
                "a tree needs a metric, and this measure is not one (a window spoils any metric); \
                 pk.knn is exact for every measure",
            ));
        }
        let plan = if as_tree { Plan::Build } else { Plan::None };
        let kind = match (items, measure.on_paths.clone(), measure.on_tokens.clone()) {
            (Items::Paths(x), Some(measure), _) => {
                Kind::Paths(build(py, Box::new(Held(x.unbind())), measure, plan, job)?)
            }
            (Items::Tokens(x), _, Some(measure)) => {
                Kind::Tokens(build(py, Box::new(Held(x.unbind())), measure, plan, job)?)
            }
            _ => return Err(Measure::wrong_items()),
        };
        Ok(Self(kind, metric.unwrap_or_default()))
    }

    /// A saved tree, its paths if it holds paths, and its description. `named` makes the
    /// metric from its kind and its numbers.
    #[staticmethod]
    fn load(
        origin: Origin<'_>,
        named: Any,
        job: &Job,
    ) -> PyResult<(Self, Option<Py<Paths>>, String)> {
        let py = named.py();
        let mapping;
        let (bytes, path) = match &origin {
            Origin::Bytes(bytes) => (bytes.as_bytes(), Path::new("the pickle")),
            Origin::File(path) => {
                mapping = Mapping::open(path)?;
                (&mapping[..], path.as_path())
            }
        };
        let saved = py.detach(|| Saved::new(bytes, path))?;
        let about = serde_json::to_string(&saved.about).expect("its keys are text");
        let measure = named.call1(name_parts(&saved.metric))?;
        let Measure {
            on_paths,
            on_tokens,
        } = measure.cast::<Measure>()?.get();
        let (kind, paths) = if let Some(metric) = on_paths.clone() {
            let paths = Py::new(py, Paths(py.detach(|| saved.items())?))?;
            let held = Box::new(Held(paths.clone_ref(py)));
            let searcher = job.run(py, |runtime| saved.searcher(held, metric, runtime))?;
            (Kind::Paths(searcher), Some(paths))
        } else {
            let metric = on_tokens.clone().ok_or_else(Measure::wrong_items)?;
            let tokens = Box::new(py.detach(|| saved.items::<Sequences>())?);
            let searcher = job.run(py, |runtime| saved.searcher(tokens, metric, runtime))?;
            (Kind::Tokens(searcher), None)
        };
        Ok((Self(kind, saved.metric), paths, about))
    }

    fn __len__(&self) -> usize {
        match &self.0 {
            Kind::Paths(searcher) => searcher.items().len(),
            Kind::Tokens(searcher) => searcher.items().len(),
        }
    }

    fn add(&mut self, py: Python<'_>, more: Items<'_>, job: &Job) -> PyResult<()> {
        match (&mut self.0, &more) {
            (Kind::Paths(searcher), Items::Paths(more)) => {
                let more = &more.get().0;
                job.run(py, |runtime| searcher.add(more, runtime))
            }
            (Kind::Tokens(searcher), Items::Tokens(more)) => {
                let more = &more.get().0;
                job.run(py, |runtime| searcher.add(more, runtime))
            }
            _ => Err(Measure::wrong_items()),
        }
    }

    /// A copy of the paths that it holds.
    fn paths(&self) -> PyResult<Paths> {
        match &self.0 {
            Kind::Paths(searcher) => Ok(Paths(searcher.items().clone())),
            Kind::Tokens(_) => Err(Measure::wrong_items()),
        }
    }

    fn query<'py>(
        &self,
        queries: Items<'py>,
        k: Option<Any<'_, 'py>>,
        radius: Any<'_, 'py>,
        job: &Job,
    ) -> PyResult<Rows<'py>> {
        let (py, wanted) = (radius.py(), wanted(k, radius)?);
        let found = match (&self.0, &queries) {
            (Kind::Paths(searcher), Items::Paths(queries)) => {
                query(py, searcher, &queries.get().0, wanted, job)
            }
            (Kind::Tokens(searcher), Items::Tokens(queries)) => {
                query(py, searcher, &queries.get().0, wanted, job)
            }
            _ => Err(Measure::wrong_items()),
        }?;
        Ok(to_rows(py, found))
    }

    /// `labels` is a JSON object of what the facade knows of the items.
    fn to_bytes(&self, py: Python<'_>, labels: &str) -> PyResult<Vec<u8>> {
        let labels = serde_json::from_str(labels).map_err(|cause| {
            PyValueError::new_err(format!("the ids or tokens cannot be saved: {cause}"))
        })?;
        Ok(py.detach(|| match &self.0 {
            Kind::Paths(searcher) => searcher.to_bytes(&self.1, labels),
            Kind::Tokens(searcher) => searcher.to_bytes(&self.1, labels),
        }))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, labels: &str) -> PyResult<()> {
        let bytes = self.to_bytes(py, labels)?;
        Ok(py.detach(|| save_bytes(&bytes, &path))?)
    }
}

fn build<C: Collection + Send>(
    py: Python<'_>,
    items: Shared<C>,
    measure: Arc<dyn crate::Measure<C>>,
    plan: Plan,
    job: &Job,
) -> PyResult<Searcher<C>> {
    job.run(py, |runtime| {
        Searcher::assemble(items, measure, plan, runtime)
    })
}

fn query<C: Collection>(
    py: Python<'_>,
    searcher: &Searcher<C>,
    queries: &C,
    wanted: Wanted,
    job: &Job,
) -> PyResult<Neighbors> {
    // One query is not watched if even a scan of everything would end before Ctrl-C felt slow.
    const LONGEST_UNWATCHED: usize = 128 * FEW_CELLS;
    let cells = match searcher.worst_cells(queries) {
        FEW_CELLS..LONGEST_UNWATCHED if queries.len() == 1 => FEW_CELLS,
        cells => cells,
    };
    job.run_sized(py, cells, |runtime| {
        searcher.query(queries, wanted, runtime)
    })
}

/// The nearest `k`, or if that is `None` all within `radius`.
fn wanted(k: Option<Any>, radius: Any) -> PyResult<Wanted> {
    Ok(match k {
        Some(k) => Wanted::Nearest(count("k", k)?),
        None => Wanted::Within(number("radius", radius)?),
    })
}

fn to_rows(py: Python<'_>, found: Neighbors) -> Rows<'_> {
    (
        to_indices(py, found.offsets),
        to_indices(py, found.indices),
        found.distances.into_pyarray(py),
        found.evaluated,
    )
}
