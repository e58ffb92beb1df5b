//! Adding paths to a collection, and the checks that each must pass.

use super::space::MAX_MAGNITUDE;
use super::{Collection, Space, Trajectories};
use crate::runtime::{Allocation, Stored};
use crate::{Error, PointFault, Result};

/// Builds [`Trajectories`] one path at a time.
#[derive(Debug)]
pub struct TrajectoriesBuilder(pub(super) Trajectories);

impl TrajectoriesBuilder {
    /// Makes room in a new builder. Growing page by page takes longer than filling it.
    pub(super) fn reserve(&mut self, points: usize, timed: bool) -> Result<()> {
        let allocation = Allocation {
            what: format!("a collection of {points} points"),
            advice: "read fewer rows at a time",
        };
        let room = |width: usize| {
            let mut values = allocation.zeros(points as u128 * width as u128)?;
            values.clear();
            Ok::<Stored<f64>, Error>(values.into())
        };
        self.0.coordinates = room(self.0.dimension)?;
        self.0.times = (timed && points > 0).then(|| room(1)).transpose()?;
        Ok(())
    }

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
}

impl Trajectories {
    pub(super) fn check_dimension(dimension: usize, space: Space) -> Result<()> {
        if dimension == 0 {
            return Err(Error::option("the dimension", "at least 1", dimension));
        }
        if space == Space::Geographic && dimension != 2 {
            return Err(Error::GeographicDimension { dimension });
        }
        Ok(())
    }

    /// Replaces paths that have no times or ids, and keeps their memory.
    #[cfg(feature = "python")]
    pub(crate) fn refill(
        &mut self,
        dimension: usize,
        space: Space,
        paths: [&[f64]; 2],
    ) -> Result<()> {
        Self::check_dimension(dimension, space)?;
        (self.dimension, self.space, self.largest) = (dimension, space, 0.0);
        self.coordinates.to_mut().clear();
        self.offsets.truncate(1);
        self.vectors.take();
        paths.into_iter().try_for_each(|path| self.push(path, None))
    }

    fn push(&mut self, coordinates: &[f64], times: Option<&[f64]>) -> Result<()> {
        // Magnitudes are ordered as their bits are, with NaN last.
        let largest = f64::from_bits(
            coordinates
                .iter()
                .fold(0, |most, x| x.abs().to_bits().max(most)),
        );
        self.check(coordinates, largest, times)?;
        let dimension = self.dimension;
        match times {
            Some(times) if !times.is_sorted() => {
                let mut order: Vec<usize> = (0..times.len()).collect();
                // Adding 0 makes -0 and 0 tie.
                order.sort_by(|&a, &b| (times[a] + 0.0).total_cmp(&(times[b] + 0.0)));
                for point in order {
                    let values = &coordinates[point * dimension..][..dimension];
                    self.coordinates.to_mut().extend_from_slice(values);
                    self.times
                        .get_or_insert_default()
                        .to_mut()
                        .push(times[point]);
                }
            }
            _ => {
                self.coordinates.to_mut().extend_from_slice(coordinates);
                if let Some(times) = times {
                    self.times
                        .get_or_insert_default()
                        .to_mut()
                        .extend_from_slice(times);
                }
            }
        }
        self.offsets.push(self.coordinates.len() / dimension);
        self.largest = self.largest.max(largest);
        Ok(())
    }

    fn check(&self, coordinates: &[f64], largest: f64, times: Option<&[f64]>) -> Result<()> {
        let path = self.len();
        let points = coordinates.len().div_ceil(self.dimension);
        if points == 0 {
            return Err(Error::EmptyPath { path });
        }
        let count = |what, found, expected| {
            (found == expected).then_some(()).ok_or(Error::PathCount {
                path,
                what,
                found,
                expected,
            })
        };
        count("coordinates", coordinates.len(), points * self.dimension)?;
        let expects_times = self.times.is_some() || (path == 0 && times.is_some());
        let times = times.unwrap_or_default();
        count("times", times.len(), if expects_times { points } else { 0 })?;
        if times.is_empty() && self.space == Space::Planar && largest <= MAX_MAGNITUDE {
            return Ok(());
        }

        for (point, values) in coordinates.chunks_exact(self.dimension).enumerate() {
            let bad_time = times
                .get(point)
                .filter(|time| time.is_nan() || time.abs() > MAX_MAGNITUDE)
                .map(|&time| PointFault::Time(time));
            if let Some(fault) = self.space.fault(values).or(bad_time) {
                return Err(Error::Point { path, point, fault });
            }
        }
        Ok(())
    }
}
