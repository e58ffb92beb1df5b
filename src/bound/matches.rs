//! A bound for the measures that count matching points.

use super::{LowerBound, MAX_AXES, Outline, ROUNDING, Sketches, VANISHING, axes};
use crate::engine::Counting;
use crate::runtime::{Lanes, with_simd};
use crate::trajectory::Cartesian;
use crate::{SimdLevel, Trajectories};

/// Only a query's points within `eps` of a target's bounding box can match. A sketch is the
/// length and the box; a query's is its points.
pub(crate) struct Matches<R> {
    recurrence: R,
    reach: f64,
    axes: usize,
}

impl<R> Matches<R> {
    pub fn new(recurrence: R, eps: f64, paths: &Trajectories) -> Self {
        Self {
            recurrence,
            reach: eps * (1.0 + ROUNDING) + VANISHING,
            axes: axes(paths),
        }
    }
}

impl<R: Counting> LowerBound<Trajectories> for Matches<R> {
    fn sketch(&self, paths: &Trajectories, index: usize, out: &mut Vec<f64>) {
        let path = Outline::new(paths.cartesian(), index);
        out.push(path.len() as f64);
        path.push_box(out);
    }

    fn sketch_query(&self, paths: &Trajectories, index: usize, out: &mut Vec<f64>) {
        let path = Outline::new(paths.cartesian(), index);
        out.extend((0..path.len()).flat_map(|point| path.point(point)));
    }

    fn fill(&self, query: &[f64], targets: Sketches<'_>, out: &mut [f64], simd: SimdLevel) {
        with_simd!(simd, simd => targets.map(simd, out, #[inline(always)] |target| {
            let zero = Lanes::splat(simd, 0.0);
            let mut sides = [(zero, zero); MAX_AXES];
            for (axis, side) in sides[..self.axes].iter_mut().enumerate() {
                *side = (target.get(1 + 2 * axis), target.get(2 + 2 * axis));
            }
            let mut near = zero;
            for point in query.chunks_exact(self.axes) {
                let mut gap = zero;
                for (&(low, high), &x) in sides.iter().zip(point) {
                    gap = gap.max(low - x).max(zero.constant(x) - high);
                }
                near = gap.if_at_most(zero.constant(self.reach), near + 1.0, near);
            }
            let (n, m) = (zero.constant((query.len() / self.axes) as f64), target.get(0));
            self.recurrence.at_best(near.min(m), n, m)
        }));
    }
}
