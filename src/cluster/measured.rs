//! Items under a measure, for the methods that do without the whole matrix.

use std::ops::Range;

use super::clustering::nearest;
use super::lookup::{Lookup, Searched};
use super::matrix::OwnedMatrix;
use super::medoid::MedoidSearch;
use super::{Clustering, Dbscan, DenseClusters, Precision, medoid};
use crate::pairwise::{Part, pair_count};
use crate::runtime::Allocation;
use crate::{Collection, Measure, Pairs, Result, Runtime};

/// Hides the kind of collection, so that the methods are compiled once.
pub(super) trait Measured: Sync {
    fn len(&self) -> usize;

    /// The matrix of all items. `advice` is the way out if it does not fit.
    fn matrix(&self, advice: &'static str, runtime: &Runtime) -> Result<OwnedMatrix>;

    /// Fails unless the matrix of `count` items fits, for work that would find out late.
    fn check_room(&self, count: usize, advice: &'static str) -> Result<()>;

    /// The matrix of some items.
    fn sample_matrix(&self, sample: &[usize], runtime: &Runtime) -> Result<OwnedMatrix>;

    /// Fills `out` with the distances from each of `rows` to the items before `rows.end`.
    fn fill_band(&self, rows: Range<usize>, out: &mut [f64], runtime: &Runtime) -> Result<()>;

    /// Puts every item with the nearest of `medoids`, and each of those with itself. It reports
    /// a unit of progress for each item and medoid.
    fn around(&self, medoids: Vec<usize>, runtime: &Runtime) -> Result<Clustering>;

    /// Some items, made ready for searching.
    fn lookup<'s>(&'s self, sample: &[usize], runtime: &'s Runtime)
    -> Result<Box<dyn Lookup + 's>>;

    fn dbscan(&self, options: Dbscan, runtime: &Runtime) -> Result<DenseClusters>;

    /// See [`medoid::find_medoids`].
    fn with_medoids(
        &self,
        labels: Vec<usize>,
        search: MedoidSearch<'_>,
        runtime: &Runtime,
    ) -> Result<Clustering>;

    /// See [`medoid::improve_medoids`].
    fn better_medoids(&self, clustering: &Clustering, runtime: &Runtime) -> Result<Vec<usize>>;
}

pub(super) struct UnderMeasure<'a, C> {
    items: &'a C,
    measure: &'a dyn Measure<C>,
    pairs: Pairs<'a, C>,
    precision: Precision,
}

impl<'a, C: Collection> UnderMeasure<'a, C> {
    pub fn new(items: &'a C, measure: &'a dyn Measure<C>, precision: Precision) -> Result<Self> {
        Ok(Self {
            items,
            measure,
            pairs: Pairs::within(items, measure)?,
            precision,
        })
    }
}

impl<C: Collection> Measured for UnderMeasure<'_, C> {
    fn len(&self) -> usize {
        self.items.len()
    }

    fn matrix(&self, advice: &'static str, runtime: &Runtime) -> Result<OwnedMatrix> {
        Ok(match self.precision {
            Precision::F64 => OwnedMatrix::F64(self.pairs.in_memory(advice, runtime)?, self.len()),
            Precision::F32 => OwnedMatrix::F32(self.pairs.in_memory(advice, runtime)?, self.len()),
        })
    }

    fn check_room(&self, count: usize, advice: &'static str) -> Result<()> {
        let bytes = match self.precision {
            Precision::F64 => size_of::<f64>(),
            Precision::F32 => size_of::<f32>(),
        };
        let what = format!("the distances among {count} items");
        Allocation { what, advice }.check(pair_count(count) as u128 * bytes as u128)
    }

    fn sample_matrix(&self, sample: &[usize], runtime: &Runtime) -> Result<OwnedMatrix> {
        let sample = self.items.select(sample)?;
        UnderMeasure::new(&sample, self.measure, self.precision)?.matrix(SAMPLE_ADVICE, runtime)
    }

    fn fill_band(&self, rows: Range<usize>, out: &mut [f64], runtime: &Runtime) -> Result<()> {
        let columns = 0..rows.end;
        self.pairs
            .fill_part(&Part::Between(rows, columns), out, runtime)
    }

    fn around(&self, medoids: Vec<usize>, runtime: &Runtime) -> Result<Clustering> {
        let centers = self.items.select(&medoids)?;
        let (mut labels, mut distances) = nearest(self.items, &centers, self.measure, runtime)?;
        for (label, &medoid) in medoids.iter().enumerate() {
            (labels[medoid], distances[medoid]) = (label, 0.0);
        }
        Ok(Clustering {
            labels,
            medoids,
            distances,
            sample_size: None,
        })
    }

    fn lookup<'s>(
        &'s self,
        sample: &[usize],
        runtime: &'s Runtime,
    ) -> Result<Box<dyn Lookup + 's>> {
        let items = self.items.select(sample)?;
        Ok(Box::new(Searched::new(items, self.measure, runtime)?))
    }

    fn with_medoids(
        &self,
        labels: Vec<usize>,
        search: MedoidSearch<'_>,
        runtime: &Runtime,
    ) -> Result<Clustering> {
        medoid::find_medoids(self.items, self.measure, labels, search, runtime)
    }

    fn dbscan(&self, options: Dbscan, runtime: &Runtime) -> Result<DenseClusters> {
        super::dbscan::on_items(self.items, self.measure, options, runtime)
    }

    fn better_medoids(&self, clustering: &Clustering, runtime: &Runtime) -> Result<Vec<usize>> {
        medoid::improve_medoids(self.items, self.measure, clustering, runtime)
    }
}

/// The way out for the methods that can search on a sample.
pub(super) const SAMPLE_ADVICE: &str = "use float32, or a lower sample_size";
