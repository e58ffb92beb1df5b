//! How far along its path each point is.

use rayon::prelude::*;

use super::{Collection, Space, Spacing, Trajectories, sphere};
use crate::runtime::with_simd;
use crate::{Result, Runtime};

/// Points read between two looks at whether the work is still wanted.
const BATCH: usize = 1 << 16;

impl Trajectories {
    /// The length of each path, in metres if it is geographic.
    ///
    /// # Errors
    /// If the runtime is cancelled.
    pub fn travelled(&self, runtime: &Runtime) -> Result<Vec<f64>> {
        let length = |odometer: &mut Odometer<'_>, index| {
            odometer.read(index, Spacing::Length, runtime);
            runtime
                .check()
                .map(|()| odometer.readings[odometer.readings.len() - 1])
        };
        let paths = (0..self.len()).into_par_iter();
        runtime.install(|| paths.map_init(|| Odometer::new(self), length).collect())
    }

    /// The time from each path's first point to its last, if the paths have times.
    pub fn durations(&self) -> Option<Vec<f64>> {
        let (times, paths) = (self.times()?, self.offsets.windows(2));
        Some(
            paths
                .map(|path| times[path[1] - 1] - times[path[0]])
                .collect(),
        )
    }
}

/// The readings along one path at a time, in memory that lasts from path to path.
pub(super) struct Odometer<'a> {
    paths: &'a Trajectories,
    index: usize,
    /// On the sphere, the path's points as vectors.
    vectors: Vec<f64>,
    /// The length or the time since the first point.
    pub readings: Vec<f64>,
}

impl<'a> Odometer<'a> {
    pub fn new(paths: &'a Trajectories) -> Self {
        Self {
            paths,
            index: 0,
            vectors: Vec::new(),
            readings: Vec::new(),
        }
    }

    /// Reads one path. Once the runtime is cancelled, it may stop short.
    pub fn read(&mut self, index: usize, spacing: Spacing, runtime: &Runtime) {
        self.index = index;
        self.readings.clear();
        self.vectors.clear();
        if let (Spacing::Time, Some(times)) = (spacing, self.paths.path_times(index)) {
            return self
                .readings
                .extend(times.iter().map(|time| time - times[0]));
        }
        let (path, dimension) = (self.paths.path(index), self.paths.dimension());
        self.readings.push(0.0);
        for batch in path
            .chunks(BATCH * dimension)
            .take_while(|_| !runtime.is_cancelled())
        {
            let readings = &mut self.readings;
            with_simd!(runtime.simd(), _simd => match (self.paths.space(), dimension) {
                (Space::Planar, 2) => advance(readings, path, 2, |chord| chord),
                (Space::Planar, _) => advance(readings, path, dimension, |chord| chord),
                (Space::Geographic, _) => {
                    sphere::extend_with_vectors(&mut self.vectors, batch);
                    advance(readings, &self.vectors, 3, sphere::arc);
                }
            });
        }
    }

    /// The points of the path that was read by length, on straight axes, and how many those are.
    pub fn points(&self) -> (&[f64], usize) {
        match self.paths.space() {
            Space::Planar => (self.paths.path(self.index), self.paths.dimension()),
            Space::Geographic => (&self.vectors, 3),
        }
    }
}

/// Adds the readings of a batch of points. It is inlined so that a known dimension unrolls.
#[inline(always)]
fn advance(readings: &mut Vec<f64>, points: &[f64], dimension: usize, length: impl Fn(f64) -> f64) {
    let first = readings.len() - 1;
    let mut travelled = readings[first];
    readings.resize((points.len() / dimension).min(first + 1 + BATCH), 0.0);
    for (point, reading) in readings.iter_mut().enumerate().skip(first + 1) {
        let (from, to) = points[(point - 1) * dimension..][..2 * dimension].split_at(dimension);
        travelled += length(Space::Planar.distance(from, to));
        *reading = travelled;
    }
}
