//! Cutting paths at their characteristic points, by minimum description length.

use fearless_simd::Simd;

use super::distance::Shadow;
use super::vector::{Line, Point, Vector};
use super::{ROUNDING, Segments, check_dimension, map_range};
use crate::runtime::{Footprint, Lanes, with_simd};
use crate::trajectory::Cartesian;
use crate::{Collection, Result, Runtime, Trajectories, check};

/// A run is tested at every point until it has this many steps. A test reads the whole run, so
/// going on like that would make a straight track cost quadratic time.
const CLOSELY_TESTED: usize = 512;
/// A longer run is tested whenever it has grown by one part in this many...
const GROWTH_BETWEEN_TESTS: usize = 32;
/// ...and whenever a point strays from the last chord this much farther than any before it.
const STRAY_FACTOR: f64 = 1.25;
/// The widest lanes.
const PADDING: usize = 8;

/// Where paths are cut. [`Options::partitioning`](super::Options::partitioning) suggests values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Partitioning {
    /// Lengths up to this cost no bits, so smaller wiggles are ignored.
    pub precision: f64,
    /// The bits by which one chord may cost more than the steps it replaces. More gives longer
    /// segments.
    pub cost_advantage: f64,
    /// Shorter segments are dropped.
    pub min_length: f64,
    /// Whether a step against the chord costs its whole length.
    pub directed: bool,
}

impl Partitioning {
    /// The bits that it takes to write a length down: ⌈log2(length / precision)⌉, or 0.
    #[inline(always)]
    fn bits(&self, length: f64) -> u64 {
        // The factor keeps exact powers of two from depending on rounding.
        let units = (length * ((1.0 - ROUNDING) / self.precision)).max(1.0);
        ((units.to_bits() - 1) >> 52) - 1022
    }
}

/// Cuts every path where one straight segment stops being a cheap description of it.
///
/// # Errors
/// If the paths are not 2-D or 3-D, `precision` is not positive, or another value is negative.
pub fn partition(paths: &Trajectories, rule: Partitioning, runtime: &Runtime) -> Result<Segments> {
    check_dimension(paths)?;
    check::divisor("precision", rule.precision)?;
    check::length("cost_advantage", rule.cost_advantage)?;
    check::length("min_length", rule.min_length)?;
    Footprint::SEGMENTS.check(paths)?;
    let points = paths.cartesian();
    let cuts = map_range(runtime, paths.len(), &|path| {
        Track::new(points.path(path), points.dimension, rule, runtime).characteristic_points()
    })?;
    Ok(Segments::between(paths, &cuts, rule.min_length))
}

/// One path, stored one column an axis.
struct Track<'a> {
    columns: [Vec<f64>; 3],
    step_lengths: Vec<f64>,
    /// The bits of all steps before each point.
    step_bits: Vec<u64>,
    rule: Partitioning,
    runtime: &'a Runtime,
}

impl<'a> Track<'a> {
    fn new(coordinates: &[f64], axes: usize, rule: Partitioning, runtime: &'a Runtime) -> Self {
        let len = coordinates.len() / axes;
        let mut track = Self {
            columns: [(); 3].map(|()| vec![0.0; len + PADDING]),
            step_lengths: vec![0.0; len + PADDING],
            step_bits: vec![0; len],
            rule,
            runtime,
        };
        for (point, values) in coordinates.chunks_exact(axes).enumerate() {
            for (column, &value) in track.columns.iter_mut().zip(values) {
                column[point] = value;
            }
        }
        for point in 1..len {
            let length = track.chord(point - 1, point).length();
            track.step_lengths[point - 1] = length;
            track.step_bits[point] = track.step_bits[point - 1] + rule.bits(length);
        }
        track
    }

    #[inline(always)]
    fn point(&self, index: usize) -> Point {
        let [x, y, z] = &self.columns;
        Vector([x[index], y[index], z[index]])
    }

    #[inline(always)]
    fn chord(&self, first: usize, last: usize) -> Line {
        let (start, end) = (self.point(first), self.point(last));
        Line { start, end }
    }

    fn characteristic_points(&self) -> Result<Vec<usize>> {
        let (mut cuts, mut first) = (vec![0], 0);
        while first + 1 < self.step_bits.len() {
            first = self.end_of_run(first)?;
            cuts.push(first);
        }
        Ok(cuts)
    }

    /// The last point that one chord from `first` can stand for.
    fn end_of_run(&self, first: usize) -> Result<usize> {
        let last = self.step_bits.len() - 1;
        let mut accepted = first + 1;
        let mut tolerance = self.rule.precision;
        for point in first + 2..=last {
            let steps = point - first;
            if steps > CLOSELY_TESTED {
                let (chord, here) = (self.chord(first, accepted), self.point(point));
                let stray = (here - chord.at(chord.project(here).max(1.0))).norm();
                if stray > tolerance {
                    tolerance = stray * STRAY_FACTOR;
                } else if point < last && (point - accepted) * GROWTH_BETWEEN_TESTS < steps {
                    continue;
                }
            }
            self.runtime.check()?;
            if !self.accepts(first, point) {
                return self.bisect(first, accepted, point);
            }
            accepted = point;
        }
        Ok(last)
    }

    /// A point that is accepted while the next one is not.
    fn bisect(&self, first: usize, mut accepted: usize, mut refused: usize) -> Result<usize> {
        while accepted + 1 < refused {
            self.runtime.check()?;
            let middle = accepted.midpoint(refused);
            if self.accepts(first, middle) {
                accepted = middle;
            } else {
                refused = middle;
            }
        }
        Ok(accepted)
    }

    /// Whether the chord, with each step's departure from it, is as cheap as the steps themselves.
    #[inline(never)]
    fn accepts(&self, first: usize, last: usize) -> bool {
        let with_chord = with_simd!(self.runtime.simd(), simd => self.cost(simd, first, last));
        let without = self.step_bits[last] - self.step_bits[first];
        with_chord as f64 <= without as f64 + self.rule.cost_advantage
    }

    #[inline(always)]
    fn cost<S: Simd>(&self, simd: S, first: usize, last: usize) -> u64 {
        let (rule, chord) = (self.rule, self.chord(first, last));
        let (origin, base) = (chord.start.splat(simd), chord.vector().splat(simd));
        let mut bits = rule.bits(chord.length());
        let (mut perpendicular, mut angular) = ([0.0; PADDING], [0.0; PADDING]);
        for step in (first..last).step_by(Lanes::<S>::WIDTH) {
            let start = Vector::load(simd, &self.columns, step) - origin;
            let end = Vector::load(simd, &self.columns, step + 1) - origin;
            let length = Lanes::load(simd, &self.step_lengths[step..]);
            let shadow = Shadow::new(base, start, end);
            shadow.perpendicular().store(&mut perpendicular);
            shadow.angular(rule.directed, length).store(&mut angular);
            for lane in 0..Lanes::<S>::WIDTH {
                let cost = rule.bits(perpendicular[lane]) + rule.bits(angular[lane]);
                bits += if step + lane < last { cost } else { 0 };
            }
        }
        bits
    }
}
