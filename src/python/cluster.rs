//! Clustering, choosing k, and silhouettes.

use numpy::ndarray::Array2;
use numpy::prelude::*;
use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use strum::VariantNames;

use super::convert::{Array, Indices, choice, count, flag, number, to_indices};
use super::job::Job;
use super::measure::{Items, Measure, Operands, each_kind};
use super::named::{Named, named, option, value};
use super::paths::Paths;
use crate::cluster::clustering::nearest;
use crate::{
    ChooseK, Clustering, Comparison, Cut, Dbscan, Dendrogram, Distances, Error, Exemplars, Hdbscan,
    KChoice, Linkage, Method, Recipe, Runtime, Trajectories, Values,
};

/// Labels, medoids, distances and the size of the sample.
pub(super) type Clusters<'py> = (Indices<'py>, Indices<'py>, Array<'py, f64>, Option<usize>);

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

/// The clusters by a recipe, with the method that ran and whatever else that found.
#[pyfunction]
pub(super) fn cluster<'py>(
    source: Source<'py>,
    options: &Named<'py>,
    job: &Job,
) -> PyResult<Named<'py>> {
    let (py, recipe) = (options.py(), recipe(options)?);
    let found = if let Source::Measured(items, measure, dtype) = &source
        && let Operands::Paths(paths, _, measure) = measure.get().operands(items, items)?
    {
        let (comparison, precision) =
            (comparison(options, Some(measure))?, choice("dtype", dtype)?);
        job.run(py, |runtime| {
            recipe.on_paths(paths, &comparison, precision, runtime)
        })?
    } else {
        let distances = source.distances()?;
        job.run(py, |runtime| recipe.on_distances(&distances, runtime))?
    };
    let exemplars = found
        .exemplars
        .map(|Exemplars { items, reaches }| (to_indices(py, items), reaches.into_pyarray(py)));
    named!(py,
        clusters: to_arrays(py, found.clustering),
        method: name_of(found.method),
        headings: found.heeds_headings,
        exemplars: exemplars,
        linkage: found.dendrogram.map(|merges| to_matrix(py, &merges)),
        choice: found.choice.map(|choice| to_chosen(py, choice)).transpose()?,
    )
}

/// Each method with its default options, and its name.
fn methods() -> impl Iterator<Item = (&'static str, Method)> {
    let linkage = |&name: &&'static str| Some((name, Method::Linkage(name.parse().ok()?)));
    let others = [
        ("kmedoids", Method::KMedoids),
        ("spectral", Method::Spectral),
        ("hdbscan", Method::Hdbscan(Hdbscan::default())),
    ];
    others
        .into_iter()
        .chain(Linkage::VARIANTS.iter().filter_map(linkage))
}

fn name_of(method: Method) -> Option<&'static str> {
    let usual = match method {
        Method::Hdbscan(_) => Method::Hdbscan(Hdbscan::default()),
        other => other,
    };
    methods().find_map(|(name, known)| (known == usual).then_some(name))
}

fn method(options: &Named<'_>) -> PyResult<Option<Method>> {
    let given = value(options, "method")?;
    let name = given.extract::<&str>().ok();
    Ok(match methods().find(|known| Some(known.0) == name) {
        Some((_, Method::Hdbscan(usual))) => Some(Method::Hdbscan(Hdbscan {
            min_cluster_size: self::given(options, "min_cluster_size", count)?
                .unwrap_or(usual.min_cluster_size),
            min_samples: option!(options.min_samples?, count),
        })),
        None if !given.is_none() => {
            let names: Vec<_> = methods().map(|known| known.0).collect();
            return Err(Error::option("method", format!("one of {names:?}"), given).into());
        }
        known => known.map(|known| known.1),
    })
}

fn recipe(options: &Named<'_>) -> PyResult<Recipe> {
    let ks: Option<Vec<_>> = value(options, "ks")?.extract()?;
    let threshold = given(options, "threshold", number)?.map(Cut::Threshold);
    Ok(Recipe {
        method: method(options)?,
        cut: given(options, "k", count)?.map(Cut::Count).or(threshold),
        choice: ChooseK {
            ks: ks.as_deref().map(candidates).transpose()?,
            criterion: given(options, "criterion", choice)?.unwrap_or_default(),
            p: option!(options.p?, count),
            seed: given(options, "seed", count)?.unwrap_or_default() as u64,
            sample_size: option!(options.sample_size?, count),
        },
        restarts: given(options, "restarts", count)?.unwrap_or(Recipe::default().restarts),
    })
}

fn comparison<'a>(
    options: &Named<'_>,
    measure: Option<&'a dyn crate::Measure<Trajectories>>,
) -> PyResult<Comparison<'a>> {
    let is_default = given(options, "default_measure", flag)?.unwrap_or(false);
    Ok(Comparison {
        measure: measure.filter(|_| !is_default),
        points: option!(options.points?, count),
        by: given(options, "by", choice)?.unwrap_or_default(),
        directed: given(options, "directed", flag)?.unwrap_or(true),
    })
}

/// Paths as the recipe compares them.
#[pyfunction]
pub(super) fn prepare(paths: &Paths, options: &Named<'_>, job: &Job) -> PyResult<Paths> {
    let comparison = comparison(options, None)?;
    let prepare = |runtime: &Runtime| Ok(comparison.prepare(&paths.0, runtime)?.into_owned());
    job.run(options.py(), prepare).map(Paths)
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
    let distances = source.distances()?;
    let found = job.run(py, |runtime| crate::dbscan(&distances, options, runtime))?;
    Ok((
        to_arrays(py, found.clustering),
        found.is_core.into_pyarray(py),
    ))
}

/// For each item, the position of the nearest of `known` and the distance, under a result's options.
#[pyfunction]
pub(super) fn nearest_known<'py>(
    items: Items<'py>,
    known: Items<'py>,
    measure: &Measure,
    options: &Named<'py>,
    job: &Job,
) -> PyResult<(Indices<'py>, Array<'py, f64>)> {
    let (py, operands) = (options.py(), measure.operands(&items, &known)?);
    let (positions, distances) = match operands {
        Operands::Paths(paths, known, measure) => {
            let comparison = comparison(options, Some(measure))?;
            let headings = given(options, "headings", flag)?.unwrap_or(false);
            job.run_sized(py, operands.cells(), |runtime| {
                comparison.nearest(paths, known, headings, runtime)
            })
        }
        Operands::Tokens(items, known, measure) => job.run_sized(py, operands.cells(), |runtime| {
            nearest(items, known, measure, runtime)
        }),
    }?;
    Ok((to_indices(py, positions), distances.into_pyarray(py)))
}

pub(super) fn to_arrays(py: Python<'_>, found: Clustering) -> Clusters<'_> {
    let (labels, medoids) = (to_indices(py, found.labels), to_indices(py, found.medoids));
    let distances = found.distances.into_pyarray(py);
    (labels, medoids, distances, found.sample_size)
}

pub(super) fn to_chosen(py: Python<'_>, choice: KChoice) -> PyResult<Named<'_>> {
    let others = choice
        .others
        .into_iter()
        .map(|(criterion, ranked)| (<&str>::from(criterion), ranked));
    named!(py,
        ranked: choice.ranked,
        support: <&str>::from(choice.support),
        scree: choice.scree,
        others: others.collect::<Vec<_>>(),
        clusters: to_arrays(py, choice.clustering),
    )
}
