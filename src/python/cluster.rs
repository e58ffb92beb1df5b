//! Clustering, choosing k, and silhouettes.

use numpy::ndarray::Array2;
use numpy::prelude::*;
use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArrayDyn};
use pyo3::prelude::*;

use super::convert::{Array, Indices, choice, count, number, to_indices};
use super::job::Job;
use super::measure::{Items, Measure, Operands, each_kind};
use super::named::{Named, option, value};
use crate::{ChooseK, Clustering, Cut, Dbscan, Dendrogram, Distances, KChoice, Recipe, Values};

/// Labels, medoids, distances and the size of the sample.
pub(super) type Clusters<'py> = (Indices<'py>, Indices<'py>, Array<'py, f64>, Option<usize>);

/// The ranked candidates with their scores, the scree curve, and the clustering.
pub(super) type Chosen<'py> = (Vec<(usize, f64)>, Vec<f64>, Clusters<'py>);
type Merges<'py> = Bound<'py, PyArray2<f64>>;

/// What the facade clusters: items with a measure and a dtype, or a C-ordered matrix.
#[derive(FromPyObject)]
pub(super) enum Source<'py> {
    Measured(Items<'py>, Bound<'py, Measure>, Bound<'py, PyAny>),
    F64(PyReadonlyArrayDyn<'py, f64>),
    F32(PyReadonlyArrayDyn<'py, f32>),
}

impl Source<'_> {
    pub fn distances(&self) -> PyResult<Distances<'_>> {
        let (values, sides): (Values<'_>, _) = match self {
            Self::Measured(items, measure, dtype) => {
                let precision = choice("dtype", dtype)?;
                let operands = measure.get().operands(items, items)?;
                return Ok(each_kind!(operands, |items, _, measure| {
                    Distances::measured(items, measure, precision)
                })?);
            }
            Self::F64(array) => (array.as_slice()?.into(), array.ndim()),
            Self::F32(array) => (array.as_slice()?.into(), array.ndim()),
        };
        Ok(if sides == 1 {
            Distances::condensed(values)
        } else {
            Distances::square(values)
        }?)
    }
}

#[pyfunction]
pub(super) fn linkage<'py>(
    source: Source<'py>,
    method: &Bound<'py, PyAny>,
    job: &Job,
) -> PyResult<Merges<'py>> {
    let py = method.py();
    let (distances, method) = (source.distances()?, choice("method", method)?);
    let dendrogram = job.run(py, |runtime| crate::linkage(&distances, method, runtime))?;
    Ok(to_matrix(py, &dendrogram))
}

/// `SciPy`'s linkage matrix.
fn to_matrix<'py>(py: Python<'py>, dendrogram: &Dendrogram) -> Merges<'py> {
    let rows = dendrogram.merges().iter().map(|merge| {
        [
            merge.left as f64,
            merge.right as f64,
            merge.height,
            merge.size as f64,
        ]
    });
    Array2::from(rows.collect::<Vec<_>>()).into_pyarray(py)
}

/// The clusters by a recipe, with the hierarchy if one was cut and the candidates if k was chosen.
#[pyfunction]
pub(super) fn cluster<'py>(
    source: Source<'py>,
    options: &Named<'py>,
    job: &Job,
) -> PyResult<(Clusters<'py>, Option<Merges<'py>>, Option<Chosen<'py>>)> {
    let (py, recipe) = (options.py(), recipe(options)?);
    let found = if let Source::Measured(items, measure, dtype) = &source
        && let Operands::Paths(paths, _, measure) = measure.get().operands(items, items)?
    {
        let precision = choice("dtype", dtype)?;
        job.run(py, |runtime| {
            recipe.on_paths(paths, measure, precision, runtime)
        })?
    } else {
        let distances = source.distances()?;
        job.run(py, |runtime| recipe.on_distances(&distances, runtime))?
    };
    Ok((
        to_arrays(py, found.clustering),
        found.dendrogram.map(|merges| to_matrix(py, &merges)),
        found.choice.map(|choice| to_chosen(py, choice)),
    ))
}

fn recipe(options: &Named<'_>) -> PyResult<Recipe> {
    let usual = Recipe::default();
    let ks: Option<Vec<_>> = value(options, "ks")?.extract()?;
    let threshold = given(options, "threshold", number)?.map(Cut::Threshold);
    Ok(Recipe {
        points: option!(options.points?, count),
        linkage: given(options, "method", choice)?,
        cut: given(options, "k", count)?.map(Cut::Count).or(threshold),
        choice: ChooseK {
            ks: ks.as_deref().map(candidates).transpose()?,
            criterion: given(options, "criterion", choice)?.unwrap_or_default(),
            p: option!(options.p?, count),
            seed: given(options, "seed", count)?.unwrap_or_default() as u64,
            sample_size: option!(options.sample_size?, count),
        },
        restarts: given(options, "restarts", count)?.unwrap_or(usual.restarts),
    })
}

/// An option that may be left out, but is not allowed to be `None`.
fn given<T>(
    options: &Named<'_>,
    name: &'static str,
    convert: fn(&'static str, &Bound<'_, PyAny>) -> PyResult<T>,
) -> PyResult<Option<T>> {
    let value = options.get_item(name)?;
    value.map(|value| convert(name, &value)).transpose()
}

pub(super) fn candidates(ks: &[Bound<'_, PyAny>]) -> PyResult<Vec<usize>> {
    ks.iter().map(|k| count("each of ks", k)).collect()
}

/// A negative label is noise.
#[pyfunction]
pub(super) fn silhouette<'py>(
    source: Source<'py>,
    labels: PyReadonlyArray1<'py, isize>,
    job: &Job,
) -> PyResult<Array<'py, f64>> {
    let (py, distances) = (labels.py(), source.distances()?);
    let labels = labels.as_slice()?.iter();
    let labels: Vec<_> = labels
        .map(|&label| usize::try_from(label).unwrap_or(Clustering::NOISE))
        .collect();
    let widths = job.run(py, |runtime| {
        crate::silhouette(&distances, &labels, runtime)
    })?;
    Ok(widths.into_pyarray(py))
}

/// The clusters, and which items are core items.
#[pyfunction]
pub(super) fn dbscan<'py>(
    source: Source<'py>,
    radius: &Bound<'py, PyAny>,
    min_samples: &Bound<'py, PyAny>,
    job: &Job,
) -> PyResult<(Clusters<'py>, Array<'py, bool>)> {
    let py = radius.py();
    let options = Dbscan {
        radius: number("radius", radius)?,
        min_samples: count("min_samples", min_samples)?,
    };
    let found = if let Source::Measured(items, measure, _) = &source {
        let operands = measure.get().operands(items, items)?;
        each_kind!(operands, |items, _, measure| {
            job.run(py, |runtime| {
                crate::dbscan(items, measure, options, runtime)
            })
        })
    } else {
        let distances = source.distances()?;
        job.run(py, |runtime| {
            crate::dbscan_matrix(&distances, options, runtime)
        })
    }?;
    Ok((
        to_arrays(py, found.clustering),
        found.is_core.into_pyarray(py),
    ))
}

#[pyfunction]
pub(super) fn assign<'py>(
    py: Python<'py>,
    items: Items<'py>,
    medoids: Items<'py>,
    measure: &Measure,
    job: &Job,
) -> PyResult<Indices<'py>> {
    let operands = measure.operands(&items, &medoids)?;
    let labels = job.run_sized(py, operands.cells(), |runtime| {
        each_kind!(operands, |items, medoids, measure| crate::assign(
            items, medoids, measure, runtime
        ))
    })?;
    Ok(to_indices(py, labels))
}

pub(super) fn to_arrays(py: Python<'_>, found: Clustering) -> Clusters<'_> {
    let (labels, medoids) = (to_indices(py, found.labels), to_indices(py, found.medoids));
    let distances = found.distances.into_pyarray(py);
    (labels, medoids, distances, found.sample_size)
}

pub(super) fn to_chosen(py: Python<'_>, choice: KChoice) -> Chosen<'_> {
    let clusters = to_arrays(py, choice.clustering);
    (choice.ranked, choice.scree, clusters)
}
