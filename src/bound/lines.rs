//! Bounds for the measures that take a path as a line, which may stray from its points' box.

use std::ops::Range;

use super::coarse::{Coarse, Rule};
use super::envelope::{ERROR, LEN};
use super::{Envelope, Landmarks, LowerBound, Norms, Sketch, Sketches, Span, relaxed};
use crate::runtime::with_simd;
use crate::trajectory::Cartesian;
use crate::{EARTH_RADIUS, SimdLevel, Space, Tile, Trajectories, Workspace};

/// How far outside its points' box a path's line can be measured: by rounding, or as arcs bow.
pub(super) fn stray(paths: &Trajectories, index: usize) -> f64 {
    let points = paths.cartesian();
    let starts = points.path(index).chunks_exact(points.dimension);
    let segments = starts.clone().zip(starts.skip(1));
    let lengths = segments.map(|(from, to)| Space::Planar.distance(from, to));
    stray_after(lengths.fold(0.0, f64::max), paths)
}

/// The same for a path whose `longest` step is known.
pub(super) fn stray_after(longest: f64, paths: &Trajectories) -> f64 {
    let rounding = 4.0 * (paths.cartesian().dimension + 2) as f64 * f64::EPSILON;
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
            let (a, b) = (
                #[inline(always)] |position: usize| Span::at(simd, query[position]),
                #[inline(always)] |position: usize| target.span(position),
            );
            let error = a(ERROR).high + b(ERROR).high;
            let [a1, a2] = self.0.inner::<_, false>(self.0.axes, a, b, error);
            let [b1, b2] = self.0.inner::<_, false>(self.0.axes, b, a, error);
            relaxed(((a1 + a2) / a(LEN).high + (b1 + b2) / b(LEN).high) * 0.5)
        }));
    }

    fn grouped_by(&self) -> Range<usize> {
        self.0.grouped_by()
    }

    fn refine(
        &self,
        tile: Tile<'_, Trajectories>,
        bounds: &mut [f64],
        workspace: &mut Workspace<'_>,
    ) {
        let finish = |[ours, theirs]: [f64; 2], [n, m]: [f64; 2]| (ours / n).midpoint(theirs / m);
        Coarse::new(Rule::Nearest).refine(tile, bounds, &finish, workspace);
    }
}
