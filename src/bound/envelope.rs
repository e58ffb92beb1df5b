//! A bound for dynamic time warping.
//!
//! Every warping pairs the first points and the last. It also pairs each point between them with
//! something in the other path's bounding box. The cost of reaching a box is convex, so a stretch
//! of points pays at least as much as if all of them lay at their mean.

use fearless_simd::Simd;

use super::{LowerBound, Outline, Sketches, axes, relaxed, summing_error};
use crate::runtime::{Lanes, with_simd};
use crate::trajectory::Cartesian;
use crate::{SimdLevel, Trajectories};

/// Twice as many ruled out only a few more real paths.
const STRETCHES: usize = 4;

/// A sketch is the length, the means' rounding error, the ends, the box, and then each stretch's
/// length and mean.
pub(crate) struct Envelope {
    axes: usize,
    /// Whether a pair of points costs the square of its distance.
    pub squared: bool,
    /// Whether the total is divided by the sum of the lengths.
    pub normalize: bool,
}

pub(super) const LEN: usize = 0;
pub(super) const ERROR: usize = 1;
const ENDS: usize = 2;

impl Envelope {
    pub fn new(paths: &Trajectories) -> Self {
        Self {
            axes: axes(paths),
            squared: false,
            normalize: false,
        }
    }

    #[inline(always)]
    fn cost<S: Simd>(&self, squared: Lanes<S>, error: Lanes<S>) -> Lanes<S> {
        let distance = relaxed(squared.fast_sqrt() - error);
        if self.squared {
            distance * distance
        } else {
            distance
        }
    }

    #[inline(always)]
    fn ends<S: Simd>(
        &self,
        a: impl Fn(usize) -> Lanes<S>,
        b: impl Fn(usize) -> Lanes<S>,
    ) -> Lanes<S> {
        let lengths = a(LEN) + b(LEN);
        let zero = lengths.constant(0.0);
        let mut costs = [zero; 2];
        for (end, cost) in costs.iter_mut().enumerate() {
            for position in (ENDS + end * self.axes..).take(self.axes) {
                let difference = a(position) - b(position);
                *cost = difference.mul_add(difference, *cost);
            }
            *cost = self.cost(*cost, zero);
        }
        // Between two lone points, the first pair is also the last.
        costs[0] + lengths.if_at_most(zero.constant(2.0), zero, costs[1])
    }

    /// What the inner points of `a` pay to reach the box of `b`.
    #[inline(always)]
    pub(super) fn inner<S: Simd>(
        &self,
        a: impl Fn(usize) -> Lanes<S>,
        b: impl Fn(usize) -> Lanes<S>,
    ) -> Lanes<S> {
        let (sides, stretches) = (ENDS + 2 * self.axes, ENDS + 4 * self.axes);
        let zero = a(LEN).constant(0.0);
        let mut squares = [zero; STRETCHES];
        for axis in 0..self.axes {
            let (low, high) = (b(sides + 2 * axis), b(sides + 2 * axis + 1));
            for (stretch, squared) in squares.iter_mut().enumerate() {
                let mean = a(stretches + stretch * (1 + self.axes) + 1 + axis);
                let gap = (low - mean).max(mean - high).max(zero);
                *squared = gap.mul_add(gap, *squared);
            }
        }
        let mut total = zero;
        for (stretch, squared) in squares.into_iter().enumerate() {
            let len = a(stretches + stretch * (1 + self.axes));
            total = len.mul_add(self.cost(squared, a(ERROR)), total);
        }
        total
    }
}

impl LowerBound<Trajectories> for Envelope {
    fn sketch(&self, paths: &Trajectories, index: usize, out: &mut Vec<f64>) {
        let path = Outline::new(paths.cartesian(), index);
        let start = out.len();
        out.extend([path.len() as f64, 0.0]);
        path.push_ends(out);
        path.push_box(out);
        let size = out[start + ENDS..].iter().map(|x| x.abs()).sum();
        out[start + ERROR] = summing_error(path.len(), size);
        let inner = path.len().saturating_sub(2);
        for stretch in 0..STRETCHES {
            let points = 1 + inner * stretch / STRETCHES..1 + inner * (stretch + 1) / STRETCHES;
            out.push(points.len() as f64);
            out.extend((0..self.axes).map(|axis| {
                let sum: f64 = points.clone().map(|point| path.point(point)[axis]).sum();
                sum / points.len().max(1) as f64
            }));
        }
    }

    fn fill(&self, query: &[f64], targets: Sketches<'_>, out: &mut [f64], simd: SimdLevel) {
        with_simd!(simd, simd => targets.map(simd, out, #[inline(always)] |target| {
            let (a, b) = (
                #[inline(always)] |position: usize| Lanes::splat(simd, query[position]),
                #[inline(always)] |position: usize| target.get(position),
            );
            let total = self.ends(a, b) + self.inner(a, b).max(self.inner(b, a));
            relaxed(if self.normalize { total / (a(LEN) + b(LEN)) } else { total })
        }));
    }
}
