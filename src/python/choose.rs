//! Choosing k, and silhouettes.

use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::cluster::{Clusters, Hierarchy, Source, to_arrays, to_hierarchy};
use super::convert::{choice, count};
use super::job::Job;
use crate::cluster::cut_at_chosen_k;
use crate::{ChooseK, Clustering, KChoice};

/// The ranked candidates with their scores, the scree curve, and the clustering.
pub(super) type Chosen<'py> = (Vec<(usize, f64)>, Vec<f64>, Clusters<'py>);

/// With a linkage as `method`, its hierarchy is cut at the best k, from the same matrix.
#[pyfunction]
#[allow(clippy::too_many_arguments, reason = "they are the facade's keywords")]
pub(super) fn choose_k<'py>(
    source: Source<'py>,
    ks: Option<Vec<Bound<'py, PyAny>>>,
    criterion: &Bound<'py, PyAny>,
    p: Option<&Bound<'py, PyAny>>,
    seed: &Bound<'py, PyAny>,
    sample_size: Option<&Bound<'py, PyAny>>,
    method: Option<&Bound<'py, PyAny>>,
    job: &Job,
) -> PyResult<(Chosen<'py>, Option<Hierarchy<'py>>)> {
    let py = seed.py();
    let options = ChooseK {
        ks: ks.as_deref().map(candidates).transpose()?,
        criterion: choice("criterion", criterion)?,
        p: p.map(|p| count("p", p)).transpose()?,
        seed: count("seed", seed)? as u64,
        sample_size: sample_size
            .map(|size| count("sample_size", size))
            .transpose()?,
    };
    let method = method.map(|method| choice("method", method)).transpose()?;
    let distances = source.distances()?;
    let (choice, cut) = job.run(py, |runtime| match method {
        Some(method) => cut_at_chosen_k(&distances, &options, method, runtime)
            .map(|(choice, cut)| (choice, Some(cut))),
        None => Ok((crate::choose_k(&distances, &options, runtime)?, None)),
    })?;
    let hierarchy = cut.map(|cut| to_hierarchy(py, cut));
    Ok((to_chosen(py, choice), hierarchy))
}

/// A negative label is noise.
#[pyfunction]
pub(super) fn silhouette<'py>(
    source: Source<'py>,
    labels: PyReadonlyArray1<'py, isize>,
    job: &Job,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (py, distances) = (labels.py(), source.distances()?);
    let labels = labels.as_slice()?.iter();
    let labels: Vec<_> = labels
        .map(|&label| usize::try_from(label).unwrap_or(Clustering::NOISE))
        .collect();
    let widths = job.run_sized(py, source.cells(2)?, |runtime| {
        crate::silhouette(&distances, &labels, runtime)
    })?;
    Ok(widths.into_pyarray(py))
}

pub(super) fn candidates(ks: &[Bound<'_, PyAny>]) -> PyResult<Vec<usize>> {
    ks.iter().map(|k| count("each of ks", k)).collect()
}

pub(super) fn to_chosen(py: Python<'_>, choice: KChoice) -> Chosen<'_> {
    (
        choice.ranked,
        choice.scree,
        to_arrays(py, choice.clustering),
    )
}
