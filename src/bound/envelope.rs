//! A bound for dynamic time warping.
//!
//! Every warping pairs the first points and the last. It also pairs each point between them with
//! something in the other path's bounding box. The cost of reaching a box is convex, so a stretch
//! of points pays at least as much as if all of them lay at their mean.
//!
//! A warping cannot pair both one path's first half with the other's second and the reverse. So one
//! path's first half stays within the box of the other's, and the other's second half within its own.

use std::ops::Range;

use fearless_simd::Simd;

use super::coarse::{Coarse, Rule};
use super::{LowerBound, Outline, Sketches, Span, axes, relaxed, summing_error, with_axes};
use crate::runtime::{Lanes, with_simd};
use crate::trajectory::Cartesian;
use crate::{SimdLevel, Tile, Trajectories, Workspace};

/// Twice as many ruled out only a few more real paths.
const STRETCHES: usize = 4;

/// A sketch is the length, the means' rounding error, each stretch's length, the ends, the box of
/// each half, and each stretch's mean.
pub(crate) struct Envelope {
    pub(super) axes: usize,
    /// Whether a pair of points costs the square of its distance.
    pub squared: bool,
    /// Whether the total is divided by the sum of the lengths.
    pub normalize: bool,
    window: Option<usize>,
}

pub(super) const LEN: usize = 0;
pub(super) const ERROR: usize = 1;
const COUNTS: usize = 2;
const ENDS: usize = COUNTS + STRETCHES;

impl Envelope {
    pub fn new(paths: &Trajectories) -> Self {
        Self {
            axes: axes(paths),
            squared: false,
            normalize: false,
            window: None,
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
        axes: usize,
        a: impl Fn(usize) -> Span<S>,
        b: impl Fn(usize) -> Span<S>,
    ) -> Lanes<S> {
        let lengths = a(LEN).low + b(LEN).low;
        let zero = lengths.constant(0.0);
        let mut costs = [zero; 2];
        for (end, cost) in costs.iter_mut().enumerate() {
            for position in (ENDS + end * axes..).take(axes) {
                let gap = a(position).gap(b(position));
                *cost = gap.mul_add(gap, *cost);
            }
            *cost = self.cost(*cost, zero);
        }
        // Between two lone points, the first pair is also the last.
        costs[0] + lengths.if_at_most(zero.constant(2.0), zero, costs[1])
    }

    /// What the inner points in each half of `a` pay to reach the whole box of `b`, or if `BY_HALF`
    /// the box of the same half. The means of `a` are off by up to `error`.
    #[inline(always)]
    pub(super) fn inner<S: Simd, const BY_HALF: bool>(
        &self,
        axes: usize,
        a: impl Fn(usize) -> Span<S>,
        b: impl Fn(usize) -> Span<S>,
        error: Lanes<S>,
    ) -> [Lanes<S>; 2] {
        let (zero, means) = (error.constant(0.0), ENDS + 6 * axes);
        let mut squares = [zero; STRETCHES];
        for axis in 0..axes {
            let (early, late) = (ENDS + 2 * (axes + axis), ENDS + 2 * (2 * axes + axis));
            let (early, late) = (b(early).up_to(b(early + 1)), b(late).up_to(b(late + 1)));
            let sides = if BY_HALF {
                [early, late]
            } else {
                [early.with(late); 2]
            };
            for (stretch, squared) in squares.iter_mut().enumerate() {
                let gap = sides[2 * stretch / STRETCHES].gap(a(means + stretch * axes + axis));
                *squared = gap.mul_add(gap, *squared);
            }
        }
        let mut totals = [zero; 2];
        for (stretch, squared) in squares.into_iter().enumerate() {
            let total = &mut totals[2 * stretch / STRETCHES];
            *total = (a(COUNTS + stretch).low).mul_add(self.cost(squared, error), *total);
        }
        totals
    }
}

/// What the inner points pay if the path `side` is the first to end its first half. For each path
/// and half, `free` is the cost of reaching the other's box, and `kept` that of its same half.
#[inline(always)]
fn when_ahead<S: Simd>(
    free: [[Lanes<S>; 2]; 2],
    kept: [[Lanes<S>; 2]; 2],
    side: usize,
) -> Lanes<S> {
    let (early, late) = (kept[side][0], kept[1 - side][1]);
    // Each sum is over points that share no pair.
    (early + late.max(free[side][1])).max(free[1 - side][0] + late)
}

impl LowerBound<Trajectories> for Envelope {
    fn sketch(&self, paths: &Trajectories, index: usize, out: &mut Vec<f64>) {
        let path = Outline::new(paths.cartesian(), index);
        let (start, inner) = (out.len(), path.len().saturating_sub(2));
        let stretches = (0..STRETCHES)
            .map(|stretch| 1 + inner * stretch / STRETCHES..1 + inner * (stretch + 1) / STRETCHES);
        out.extend([path.len() as f64, 0.0]);
        out.extend(stretches.clone().map(|points| points.len() as f64));
        path.push_ends(out);
        let middle = 1 + inner / 2;
        path.stretch(0..middle).push_box(out);
        path.stretch(middle..path.len()).push_box(out);
        let size = out[start + ENDS..].iter().map(|x| x.abs()).sum();
        out[start + ERROR] = summing_error(path.len(), size);
        for points in stretches {
            let stretch = path.stretch(points);
            let mean = |axis| stretch.along(axis).sum::<f64>() / stretch.len() as f64;
            out.extend((0..self.axes).map(mean));
        }
    }

    fn fill(&self, query: &[f64], targets: Sketches<'_>, out: &mut [f64], simd: SimdLevel) {
        with_simd!(simd, simd => with_axes!(self.axes, axes => targets.map(simd, out, #[inline(always)] |target| {
            let (a, b) = (
                #[inline(always)] |position: usize| Span::at(simd, query[position]),
                #[inline(always)] |position: usize| target.span(position),
            );
            let (ours, theirs) = (a(ERROR).high, b(ERROR).high);
            let free = [self.inner::<_, false>(axes, a, b, ours), self.inner::<_, false>(axes, b, a, theirs)];
            let kept = [self.inner::<_, true>(axes, a, b, ours), self.inner::<_, true>(axes, b, a, theirs)];
            let inner = when_ahead(free, kept, 0).min(when_ahead(free, kept, 1));
            let total = self.ends(axes, a, b) + inner;
            relaxed(if self.normalize { total / (a(LEN).high + b(LEN).high) } else { total })
        })));
    }

    fn grouped_by(&self) -> Range<usize> {
        ENDS + 6 * self.axes..ENDS + (6 + STRETCHES) * self.axes
    }

    fn set_window(&mut self, window: usize) {
        self.window = Some(window);
    }

    fn refine(
        &self,
        tile: Tile<'_, Trajectories>,
        bounds: &mut [f64],
        workspace: &mut Workspace<'_>,
    ) {
        let rule = if self.squared {
            Rule::SquaredWarping
        } else {
            Rule::Warping
        };
        let finish = |[ours, theirs]: [f64; 2], [n, m]: [f64; 2]| {
            ours.max(theirs) / if self.normalize { n + m } else { 1.0 }
        };
        let window = self.window;
        Coarse { rule, window }.refine(tile, bounds, &finish, workspace);
    }
}
