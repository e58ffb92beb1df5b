//! The segments that paths are cut into.

use std::ops::RangeInclusive;

use super::vector::{Line, Point};
use crate::trajectory::{Cartesian, sphere};
use crate::{Clustering, Collection, Error, Result, Space, Trajectories, check};

/// Sums of weights times squared distances stay finite.
const MAX_WEIGHT: f64 = 1e30;

/// Straight pieces of paths, path after path. None has length 0.
#[derive(Clone, Debug)]
pub struct Segments {
    space: Space,
    dimension: usize,
    /// Whether longitudes run from 0 to 360.
    eastward: bool,
    coordinates: Vec<f64>,
    owners: Vec<usize>,
    ranges: Vec<[usize; 2]>,
    path_weights: Vec<f64>,
    /// The same segments on straight axes: on the sphere, chords in metres.
    pub(super) lines: Vec<Line>,
}

impl Segments {
    /// Joins each path's consecutive `cuts`, where they are at least `min_length` apart.
    pub(super) fn between(paths: &Trajectories, cuts: &[Vec<usize>], min_length: f64) -> Self {
        let (space, dimension) = (paths.space(), paths.dimension());
        let mut longitudes = paths.coordinates().iter().step_by(2);
        let mut segments = Self {
            space,
            dimension,
            eastward: space == Space::Geographic && longitudes.any(|&lon| lon > 180.0),
            coordinates: Vec::new(),
            owners: Vec::new(),
            ranges: Vec::new(),
            path_weights: vec![1.0; paths.len()],
            lines: Vec::new(),
        };
        let points = paths.cartesian();
        for (owner, cuts) in cuts.iter().enumerate() {
            for pair in cuts.windows(2) {
                let range = [pair[0], pair[1]];
                let line = Line::between(points, owner, range);
                if line.length() > 0.0 && line.length() >= min_length {
                    segments.lines.push(line);
                    segments.owners.push(owner);
                    segments.ranges.push(range);
                    for point in range {
                        let given = &paths.path(owner)[point * dimension..][..dimension];
                        segments.coordinates.extend_from_slice(given);
                    }
                }
            }
        }
        segments
    }

    /// Makes each path count as so many paths, instead of as one.
    ///
    /// # Errors
    /// Unless there is one weight a path, each from 0 to 1e30.
    pub fn with_weights(mut self, weights: &[f64]) -> Result<Self> {
        check_weights(weights, self.path_weights.len())?;
        // Shares of a subnormal weight vanish, and their logarithms with them.
        let usable = |&weight: &f64| if weight.is_normal() { weight } else { 0.0 };
        self.path_weights = weights.iter().map(usable).collect();
        Ok(self)
    }

    /// The number of segments.
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Whether there are no segments.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The number of coordinates in a point.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The start and then the end of every segment, exactly as its path has them.
    pub fn coordinates(&self) -> &[f64] {
        &self.coordinates
    }

    /// The index of the path that each segment comes from. It never falls.
    pub fn owners(&self) -> &[usize] {
        &self.owners
    }

    /// The points of its path that a segment stands for. Like a slice, it panics out of range.
    pub fn points(&self, segment: usize) -> RangeInclusive<usize> {
        self.ranges[segment][0]..=self.ranges[segment][1]
    }

    #[inline]
    pub(super) fn weight(&self, segment: usize) -> f64 {
        self.path_weights[self.owners[segment]]
    }

    /// The segments whose weight is not 0.
    pub(super) fn weighty(&self) -> Vec<usize> {
        (0..self.len()).filter(|&i| self.weight(i) > 0.0).collect()
    }

    /// The total weight of the paths that `members`, in rising order, come from.
    pub(super) fn support(&self, members: &[usize]) -> f64 {
        let paths = members.chunk_by(|&a, &b| self.owners[a] == self.owners[b]);
        paths.map(|path| self.weight(path[0])).sum()
    }

    /// The segments at the given rising indices.
    pub(super) fn select(&self, indices: &[usize]) -> Self {
        let width = 2 * self.dimension;
        let ends = |&index: &usize| &self.coordinates[index * width..][..width];
        Self {
            coordinates: indices.iter().flat_map(ends).copied().collect(),
            owners: indices.iter().map(|&index| self.owners[index]).collect(),
            ranges: indices.iter().map(|&index| self.ranges[index]).collect(),
            lines: indices.iter().map(|&index| self.lines[index]).collect(),
            path_weights: self.path_weights.clone(),
            ..*self
        }
    }

    /// Points on straight axes, written as the paths' own are.
    pub(super) fn to_coordinates(&self, points: &[Point]) -> Vec<f64> {
        let mut coordinates = Vec::with_capacity(points.len() * self.dimension);
        for point in points {
            match self.space {
                Space::Planar => coordinates.extend(&point.0[..self.dimension]),
                Space::Geographic => {
                    let [lon, lat] = sphere::to_lon_lat(point.0);
                    let turn = if self.eastward && lon < 0.0 {
                        360.0
                    } else {
                        0.0
                    };
                    coordinates.extend([lon + turn, lat]);
                }
            }
        }
        coordinates
    }

    /// The members of each cluster, in rising order, and then the noise.
    pub(super) fn members(&self, labels: &[usize]) -> Result<(Vec<Vec<usize>>, Vec<usize>)> {
        Error::check_count("labels", labels.len(), self.len())?;
        let clustered = labels.iter().filter(|&&label| label != Clustering::NOISE);
        let clusters = clustered.max().map_or(0, |&last| last + 1);
        if clusters > self.len() {
            let expected = format!("below the number of segments, {}", self.len());
            return Err(Error::option("a label", expected, clusters - 1));
        }
        let (mut members, mut noise) = (vec![Vec::new(); clusters], Vec::new());
        for (segment, label) in labels.iter().enumerate() {
            members.get_mut(*label).unwrap_or(&mut noise).push(segment);
        }
        Ok((members, noise))
    }
}

pub(super) fn check_weights(weights: &[f64], paths: usize) -> Result<()> {
    Error::check_count("sample weights", weights.len(), paths)?;
    let in_range = |&weight| check::within("a sample weight", weight, 0.0..=MAX_WEIGHT);
    weights.iter().try_for_each(in_range)
}

/// Turns the clusters that are not `kept` into noise, and numbers the rest in the same order.
pub(super) fn keep_clusters(labels: &mut [usize], kept: &[bool]) {
    let mut numbers = 0..;
    let renumber = |&kept: &bool| if kept { numbers.next() } else { None };
    let renumbered: Vec<_> = kept.iter().map(renumber).collect();
    for label in labels
        .iter_mut()
        .filter(|label| **label != Clustering::NOISE)
    {
        *label = renumbered[*label].unwrap_or(Clustering::NOISE);
    }
}
