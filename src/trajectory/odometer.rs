//! How far along its path each point is.

use rayon::prelude::*;

use super::{Collection, Space, Spacing, Trajectories, sphere};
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
        let (path, mut travelled) = (self.paths.path(index), 0.0);
        let mut advance = |step: f64| {
            travelled += step;
            travelled
        };
        self.readings.push(0.0);
        let batches = path.chunks(BATCH * self.paths.dimension());
        for batch in batches.take_while(|_| !runtime.is_cancelled()) {
            let (points, dimension, to_length): (_, _, fn(f64) -> f64) = match self.paths.space() {
                Space::Planar => (path, self.paths.dimension(), |chord| chord),
                Space::Geographic => {
                    sphere::extend_with_vectors(&mut self.vectors, batch);
                    (&self.vectors, 3, sphere::arc)
                }
            };
            let points = points[(self.readings.len() - 1) * dimension..].chunks_exact(dimension);
            let steps = points.clone().zip(points.skip(1)).take(BATCH);
            let chords = steps.map(|(from, to)| Space::Planar.distance(from, to));
            self.readings
                .extend(chords.map(to_length).map(&mut advance));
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
