//! Adding paths to a collection, and the checks that each must pass.

use super::space::MAX_MAGNITUDE;
use super::{Collection, Space, Trajectories};
use crate::runtime::{Allocation, SimdLevel, with_simd};
use crate::{Error, PointFault, Result, check};

/// Builds [`Trajectories`] one path at a time.
#[derive(Debug)]
pub struct TrajectoriesBuilder(pub(super) Trajectories);

impl TrajectoriesBuilder {
    /// Adds a path, given point after point. If it has `times`, its points are put in time order,
    /// ties as they came. Either every path has times or none has.
    ///
    /// # Errors
    /// If the path is empty, a number is not finite or is out of range, or a count is wrong. The
    /// builder is then unchanged.
    pub fn push(&mut self, coordinates: &[f64], times: Option<&[f64]>) -> Result<()> {
        self.0.push(coordinates, times)
    }

    /// The finished collection.
    pub fn build(self) -> Trajectories {
        self.0
    }

    /// Makes room for this many more coordinates.
    pub(crate) fn reserve(&mut self, numbers: u128) -> Result<()> {
        let allocation = Allocation {
            what: format_args!("paths of {numbers} coordinates in all"),
            advice: "take fewer paths at a time",
        };
        allocation.reserve(&mut self.0.coordinates, numbers)
    }

    /// As [`TrajectoriesBuilder::push`], for paths whose dimension is known only once the first has
    /// come: that one sets it.
    ///
    /// # Errors
    /// Also if a later path has another dimension.
    pub fn push_points(
        &mut self,
        coordinates: &[f64],
        dimension: usize,
        times: Option<&[f64]>,
    ) -> Result<()> {
        let path = self.0.len();
        if coordinates.is_empty() {
            return Err(Error::EmptyPath { path });
        } else if path == 0 {
            Trajectories::check_dimension(dimension, self.0.space())?;
            self.0.dimension = dimension;
        }
        check_count(path, "coordinates a point", dimension, self.0.dimension)?;
        self.push(coordinates, times)
    }
}

impl Trajectories {
    pub(super) fn check_dimension(dimension: usize, space: Space) -> Result<()> {
        check::at_least("the dimension", dimension, 1)?;
        if space == Space::Geographic && dimension != 2 {
            return Err(Error::GeographicDimension { dimension });
        }
        Ok(())
    }

    fn push(&mut self, coordinates: &[f64], times: Option<&[f64]>) -> Result<()> {
        let path = self.len();
        self.check_counts(coordinates, times)?;
        let largest = check_points(
            self.space(),
            self.dimension,
            path,
            coordinates,
            times.unwrap_or_default(),
        )?;
        self.largest = self.largest.max(largest);
        let stored = append(&mut self.coordinates, coordinates);
        if let Some(times) = times {
            let times = append(self.times.get_or_insert_default(), times);
            sort_by_time(stored, times);
        }
        self.offsets.push(self.coordinates.len() / self.dimension);
        Ok(())
    }

    fn check_counts(&self, coordinates: &[f64], times: Option<&[f64]>) -> Result<()> {
        let path = self.len();
        let points = coordinates.len().div_ceil(self.dimension);
        if points == 0 {
            return Err(Error::EmptyPath { path });
        }
        check_count(
            path,
            "coordinates",
            coordinates.len(),
            points * self.dimension,
        )?;
        let expects_times = self.times.is_some() || (path == 0 && times.is_some());
        let times = times.unwrap_or_default();
        check_count(
            path,
            "times",
            times.len(),
            if expects_times { points } else { 0 },
        )
    }
}

fn check_count(path: usize, what: &'static str, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(Error::PathCount {
        path,
        what,
        found,
        expected,
    })
}

fn append<'a>(values: &'a mut Vec<f64>, more: &[f64]) -> &'a mut [f64] {
    let start = values.len();
    values.extend_from_slice(more);
    &mut values[start..]
}

/// The largest magnitude among one path's coordinates, or its first fault. `times` may be empty.
pub(super) fn check_points(
    space: Space,
    dimension: usize,
    path: usize,
    coordinates: &[f64],
    times: &[f64],
) -> Result<f64> {
    let largest = largest_magnitude(coordinates);
    if largest <= space.safe_magnitude() && largest_magnitude(times) <= MAX_MAGNITUDE {
        return Ok(largest);
    }
    for (point, values) in coordinates.chunks_exact(dimension).enumerate() {
        let bad_time = times
            .get(point)
            .filter(|time| time.is_nan() || time.abs() > MAX_MAGNITUDE)
            .map(|&time| PointFault::Time(time));
        if let Some(fault) = space.fault(values).or(bad_time) {
            return Err(Error::Point { path, point, fault });
        }
    }
    Ok(largest)
}

/// NaN if any value is. Magnitudes are ordered as their bits are, which needs no branch.
pub(super) fn largest_magnitude(values: &[f64]) -> f64 {
    if values.is_empty() {
        return 0.0;
    }
    // Signed, since AVX2 compares no other way.
    let bits = values.iter().map(|value| value.abs().to_bits() as i64);
    f64::from_bits(with_simd!(SimdLevel::default(), _simd => bits.fold(0, i64::max)) as u64)
}

/// Puts one path's points in time order, ties as they came.
pub(super) fn sort_by_time(coordinates: &mut [f64], times: &mut [f64]) {
    if times.is_sorted() {
        return;
    }
    let dimension = coordinates.len() / times.len();
    let unsorted = coordinates.to_vec();
    let mut order: Vec<_> = times
        .iter()
        .copied()
        .zip(unsorted.chunks_exact(dimension))
        .collect();
    // Adding 0 makes -0 and 0 tie.
    order.sort_by(|a, b| (a.0 + 0.0).total_cmp(&(b.0 + 0.0)));
    for (point, (time, values)) in order.into_iter().enumerate() {
        times[point] = time;
        coordinates[point * dimension..][..dimension].copy_from_slice(values);
    }
}
