//! Bounds for the measures that take a path as a line, which may stray from its points' box.

use super::envelope::{ERROR, LEN};
use super::{Envelope, Landmarks, LowerBound, Norms, Sketch, Sketches, relaxed};
use crate::runtime::{Lanes, with_simd};
use crate::trajectory::Cartesian;
use crate::{EARTH_RADIUS, SimdLevel, Space, Trajectories};

/// How far outside its points' box a path's line can be measured: by rounding, or as arcs bow.
fn stray(paths: &Trajectories, index: usize) -> f64 {
    let points = paths.cartesian();
    let starts = points.path(index).chunks_exact(points.dimension);
    let segments = starts.clone().zip(starts.skip(1));
    let lengths = segments.map(|(from, to)| Space::Planar.distance(from, to));
    let longest = lengths.fold(0.0, f64::max);
    let rounding = 4.0 * (points.dimension + 2) as f64 * f64::EPSILON;
    match paths.space() {
        Space::Planar => rounding * longest,
        Space::Geographic => rounding * EARTH_RADIUS + longest * longest / (4.0 * EARTH_RADIUS),
    }
}

/// For the greatest distance to a line: the sides of the boxes, and perhaps the ends.
pub(crate) struct Extremes(Norms);

impl Extremes {
    pub fn new(paths: &Trajectories, ends: bool) -> Self {
        let landmarks = Landmarks { ends, sides: true };
        Self(Norms::new(Sketch::Landmarks(landmarks), paths))
    }
}

impl LowerBound<Trajectories> for Extremes {
    fn sketch(&self, paths: &Trajectories, index: usize, out: &mut Vec<f64>) {
        let error = out.len();
        self.0.sketch(paths, index, out);
        out[error] += stray(paths, index);
    }

    fn fill(&self, query: &[f64], targets: Sketches<'_>, out: &mut [f64], simd: SimdLevel) {
        self.0.fill(query, targets, out, simd);
    }
}

/// For the mean distance to a line: what the inner points pay to reach its box.
pub(crate) struct MeanReach(Envelope);

impl MeanReach {
    pub fn new(paths: &Trajectories) -> Self {
        Self(Envelope::new(paths))
    }
}

impl LowerBound<Trajectories> for MeanReach {
    fn sketch(&self, paths: &Trajectories, index: usize, out: &mut Vec<f64>) {
        let error = out.len() + ERROR;
        self.0.sketch(paths, index, out);
        out[error] += stray(paths, index);
    }

    fn fill(&self, query: &[f64], targets: Sketches<'_>, out: &mut [f64], simd: SimdLevel) {
        with_simd!(simd, simd => targets.map(simd, out, #[inline(always)] |target| {
            let error = target.get(ERROR) + query[ERROR];
            let (a, b) = (
                #[inline(always)] |at: usize| if at == ERROR { error } else { Lanes::splat(simd, query[at]) },
                #[inline(always)] |at: usize| if at == ERROR { error } else { target.get(at) },
            );
            relaxed((self.0.inner(a, b) / a(LEN) + self.0.inner(b, a) / b(LEN)) * 0.5)
        }));
    }
}
