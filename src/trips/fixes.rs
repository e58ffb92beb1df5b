//! A log's fixes, numbered through all its paths: where they are, and how far apart.

use std::ops::Range;

use crate::trajectory::sphere;
use crate::{EARTH_RADIUS, Space, Trajectories};

/// Points on the globe are taken as vectors from its centre, so no pole or meridian is special.
#[derive(Clone, Copy)]
pub(crate) struct Fixes<'a> {
    pub log: &'a Trajectories,
    coordinates: &'a [f64],
    times: &'a [f64],
    dimension: usize,
    /// How many of the coordinates count.
    axes: usize,
    is_geographic: bool,
}

impl<'a> Fixes<'a> {
    pub fn new(log: &'a Trajectories) -> Self {
        Self::with_axes(log, log.dimension())
    }

    pub fn with_axes(log: &'a Trajectories, axes: usize) -> Self {
        Self {
            log,
            coordinates: log.coordinates(),
            times: log.times().unwrap_or_default(),
            dimension: log.dimension(),
            axes,
            is_geographic: log.space() == Space::Geographic,
        }
    }

    pub fn are_timed(&self) -> bool {
        self.log.times().is_some()
    }

    /// Whether lengths are metres on the Earth.
    pub fn are_on_earth(&self) -> bool {
        self.is_geographic || self.log.reference().altitude_scale.is_some()
    }

    /// In a log with no times, each step takes one unit.
    #[inline]
    pub fn time(&self, fix: usize) -> f64 {
        self.times.get(fix).copied().unwrap_or(fix as f64)
    }

    #[inline]
    pub fn elapsed(&self, from: usize, to: usize) -> f64 {
        self.time(to) - self.time(from)
    }

    #[inline]
    fn coordinates(&self, fix: usize) -> &'a [f64] {
        &self.coordinates[fix * self.dimension..][..self.axes]
    }

    /// Whether a fix has the place of the one before, and its time if there are times.
    #[inline(always)]
    pub fn repeats(&self, fix: usize) -> bool {
        self.times.get(fix) == self.times.get(fix - 1) && self.coincide(fix, fix - 1)
    }

    #[inline(always)]
    pub fn coincide(&self, a: usize, b: usize) -> bool {
        self.coordinates(a) == self.coordinates(b)
    }

    /// Calls `with` on a fix's place on straight axes.
    #[inline(always)]
    pub fn with_vector<T>(&self, fix: usize, with: impl FnOnce(&[f64]) -> T) -> T {
        let point = self.coordinates(fix);
        if self.is_geographic {
            with(&sphere::to_vector_quickly(point))
        } else {
            with(point)
        }
    }

    pub fn vector(&self, fix: usize) -> Vec<f64> {
        self.with_vector(fix, <[f64]>::to_vec)
    }

    /// A vector in the log's own coordinates.
    pub fn position(&self, vector: Vec<f64>) -> Vec<f64> {
        match (self.is_geographic, &vector[..]) {
            (true, &[x, y, z]) => sphere::to_lon_lat([x, y, z]).to_vec(),
            _ => vector,
        }
    }

    #[inline(never)]
    pub fn distance(&self, from: usize, to: usize) -> f64 {
        self.with_vector(from, |from| self.distance_from(from, to))
    }

    #[inline]
    pub fn distance_from(&self, vector: &[f64], fix: usize) -> f64 {
        let chord = self.with_vector(fix, |to| squared_chord(vector, to)).sqrt();
        if self.is_geographic {
            sphere::arc(chord)
        } else {
            chord
        }
    }

    /// Whether two fixes are more than `length` apart.
    #[inline(always)]
    pub fn are_beyond(&self, from: usize, to: usize, length: f64) -> bool {
        // No degree is longer than one of latitude, which settles most pairs at little cost.
        let unit = if self.is_geographic {
            EARTH_RADIUS.to_radians()
        } else {
            1.0
        };
        let at_most = squared_chord(self.coordinates(from), self.coordinates(to)) * unit * unit;
        at_most > length * length && self.distance(from, to) > length
    }

    /// The length of the line through some fixes.
    pub fn length(&self, run: &[usize]) -> f64 {
        let steps = run.windows(2);
        steps.fold(0.0, |sum, step| sum + self.distance(step[0], step[1]))
    }

    /// How far some fixes get from the first of them, going by a sample of a long run.
    pub fn reach(&self, run: &[usize]) -> f64 {
        let sample = run.iter().rev().step_by(run.len().div_ceil(256));
        self.with_vector(run[0], |first| {
            let distances = sample.map(|&fix| self.distance_from(first, fix));
            distances.fold(0.0, f64::max)
        })
    }
}

#[inline(always)]
pub(super) fn squared_chord(a: &[f64], b: &[f64]) -> f64 {
    let square = |(a, b): (&f64, &f64)| (a - b) * (a - b);
    // A loop of unknown length costs more than the sum itself.
    match (a, b) {
        ([a, b], [x, y]) => square((a, x)) + square((b, y)),
        ([a, b, c], [x, y, z]) => square((a, x)) + square((b, y)) + square((c, z)),
        _ => a.iter().zip(b).map(square).sum(),
    }
}

/// Ascending fixes as stretches of consecutive ones.
pub(crate) fn stretches(mut fixes: &[usize]) -> Vec<Range<usize>> {
    let mut stretches = Vec::new();
    while let Some(&first) = fixes.first() {
        // Most stretches are long, so whole blocks are skipped first.
        let blocks = (64..fixes.len()).step_by(64);
        let skipped = blocks.take_while(|&at| fixes[at] == first + at).last();
        let end = (skipped.unwrap_or(1)..fixes.len()).find(|&at| fixes[at] != first + at);
        let len = end.unwrap_or(fixes.len());
        stretches.push(first..first + len);
        fixes = &fixes[len..];
    }
    stretches
}
