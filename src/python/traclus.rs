//! TRACLUS and its stages.

use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::convert::{Array, Indices, flag, number, to_indices, wrong_type};
use super::job::Job;
use super::named::{Named, option, value};
use super::paths::Paths;
use crate::Error;
use crate::traclus::{
    self as core, EntropyCurve, Options, Partitioning, SegmentDistance, SegmentIndex, Sweep,
};

type Floats<'py> = Array<'py, f64>;

/// The pieces that paths were cut into.
#[pyclass(frozen, module = "pathkin._core")]
pub(super) struct Segments(core::Segments);

#[pymethods]
impl Segments {
    /// Cuts `paths`, and writes the values that it chose into `keywords`.
    #[new]
    fn new(paths: &Paths, keywords: &Named<'_>, job: &Job) -> PyResult<Self> {
        let options = options(keywords)?;
        let (rule, segments) = job.run(keywords.py(), |runtime| {
            let rule = options.partitioning(&paths.0, runtime)?;
            let segments = core::partition(&paths.0, rule, runtime)?;
            match &options.sample_weight {
                Some(weights) => Ok((rule, segments.with_weights(weights)?)),
                None => Ok((rule, segments)),
            }
        })?;
        record(rule, keywords)?;
        Ok(Self(segments))
    }

    /// The coordinates, the owners, and each segment's first and last point.
    fn arrays<'py>(&self, py: Python<'py>) -> (Floats<'py>, Indices<'py>, Indices<'py>) {
        let points = (0..self.0.len()).map(|segment| self.0.points(segment).into_inner());
        let ranges = points.flat_map(|(first, last)| [first as isize, last as isize]);
        (
            self.0.coordinates().to_pyarray(py),
            bytemuck::cast_slice(self.0.owners()).to_pyarray(py),
            PyArray1::from_iter(py, ranges),
        )
    }

    fn group<'py>(&self, keywords: &Named<'py>, job: &Job) -> PyResult<Indices<'py>> {
        let (eps, min_lines) = (
            option!(keywords.eps, number),
            option!(keywords.min_lines, number),
        );
        let distance = distance(keywords)?;
        let labels = job.run(keywords.py(), |runtime| {
            SegmentIndex::new(&self.0, distance, runtime)?.group(eps, min_lines, runtime)
        })?;
        Ok(to_indices(keywords.py(), labels))
    }

    fn entropy<'py>(
        &self,
        eps: Vec<f64>,
        keywords: &Named<'py>,
        job: &Job,
    ) -> PyResult<[Floats<'py>; 3]> {
        let distance = distance(keywords)?;
        let curve = job.run(keywords.py(), |runtime| {
            SegmentIndex::new(&self.0, distance, runtime)?.entropy(&eps, runtime)
        })?;
        Ok(from_curve(keywords.py(), curve))
    }

    fn representatives<'py>(
        &self,
        labels: PyReadonlyArray1<'py, isize>,
        keywords: &Named<'py>,
        job: &Job,
    ) -> PyResult<Vec<Floats<'py>>> {
        let sweep = Sweep {
            min_lines: option!(keywords.min_lines, number),
            smoothing: option!(keywords.smoothing, number),
            directed: distance(keywords)?.is_directed(),
        };
        let (py, labels) = (keywords.py(), to_labels(labels.as_slice()?)?);
        let paths = job.run(py, |runtime| {
            core::representatives(&self.0, labels, sweep, runtime)
        })?;
        Ok(from_paths(py, paths))
    }

    fn quality(
        &self,
        labels: PyReadonlyArray1<'_, isize>,
        keywords: &Named<'_>,
        job: &Job,
    ) -> PyResult<f64> {
        let (labels, distance) = (to_labels(labels.as_slice()?)?, distance(keywords)?);
        job.run(keywords.py(), |runtime| {
            core::quality(&self.0, labels, distance, runtime)
        })
    }
}

/// The segments, labels, representatives, entropy curve, and the reason for an empty result.
type Found<'py> = (
    Segments,
    Indices<'py>,
    Vec<Floats<'py>>,
    Option<[Floats<'py>; 3]>,
    Option<String>,
);

/// Runs the whole method, and writes the values that it chose into `keywords`.
#[pyfunction]
pub(super) fn traclus<'py>(
    paths: &Paths,
    keywords: &Named<'py>,
    job: &Job,
) -> PyResult<Found<'py>> {
    let (py, options) = (keywords.py(), options(keywords)?);
    let found = job.run(py, |runtime| core::traclus(&paths.0, &options, runtime))?;
    record(found.partitioning, keywords)?;
    keywords.set_item("eps", found.eps)?;
    keywords.set_item("min_lines", found.sweep.min_lines)?;
    keywords.set_item("smoothing", found.sweep.smoothing)?;
    Ok((
        Segments(found.segments),
        to_indices(py, found.labels),
        from_paths(py, found.representatives),
        found.entropy.map(|curve| from_curve(py, curve)),
        found.shortfall.map(|shortfall| shortfall.to_string()),
    ))
}

#[pyfunction]
pub(super) fn segment_distance(pair: &Paths, keywords: &Named<'_>) -> PyResult<[f64; 3]> {
    Ok(distance(keywords)?.parts(&pair.0)?)
}

fn distance(keywords: &Named<'_>) -> PyResult<SegmentDistance> {
    let directed = option!(keywords.directed, flag);
    let weights = value(keywords, "distance_weights")?;
    if weights.is_none() {
        return Ok(SegmentDistance::new([1.0; 3], directed)?);
    }
    let weights: Vec<f64> = (weights.extract())
        .map_err(|_| wrong_type("distance_weights", "three numbers", &weights))?;
    Error::check_count("distance_weights", weights.len(), 3)?;
    Ok(SegmentDistance::new(
        [0, 1, 2].map(|part| weights[part]),
        directed,
    )?)
}

fn options(keywords: &Named<'_>) -> PyResult<Options> {
    let weights: Option<PyReadonlyArray1<'_, f64>> = value(keywords, "sample_weight")?.extract()?;
    Ok(Options {
        eps: option!(keywords.eps?, number),
        min_lines: option!(keywords.min_lines?, number),
        distance: distance(keywords)?,
        precision: option!(keywords.precision?, number),
        cost_advantage: option!(keywords.cost_advantage?, number),
        min_length: option!(keywords.min_length?, number),
        smoothing: option!(keywords.smoothing?, number),
        sample_weight: weights.map(|weights| weights.as_array().to_vec()),
    })
}

fn record(rule: Partitioning, keywords: &Named<'_>) -> PyResult<()> {
    keywords.set_item("precision", rule.precision)?;
    keywords.set_item("cost_advantage", rule.cost_advantage)?;
    keywords.set_item("min_length", rule.min_length)
}

fn to_labels(labels: &[isize]) -> crate::Result<&[usize]> {
    match labels.iter().find(|&&label| label < -1) {
        Some(label) => Err(Error::option("a label", "-1 or a cluster's number", label)),
        None => Ok(bytemuck::cast_slice(labels)),
    }
}

fn from_paths(py: Python<'_>, paths: Vec<Vec<f64>>) -> Vec<Floats<'_>> {
    paths
        .into_iter()
        .map(|path| path.into_pyarray(py))
        .collect()
}

fn from_curve(py: Python<'_>, curve: EntropyCurve) -> [Floats<'_>; 3] {
    [curve.eps, curve.entropy, curve.mean_neighbors].map(|values| values.into_pyarray(py))
}
