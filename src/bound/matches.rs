//! A bound for the measures that count matching points.
//!
//! Only the points within `eps` of the other path's bounding box can match. If the box of a stretch
//! lies wholly beyond that, all its points are misses, and if it lies partly beyond, one at least.

use std::ops::Range;

use fearless_simd::Simd;

use super::coarse::{Coarse, Rule};
use super::{LowerBound, MAX_AXES, Outline, ROUNDING, Sketches, Span, VANISHING, axes, with_axes};
use crate::engine::Counting;
use crate::runtime::{Lanes, with_simd};
use crate::trajectory::Cartesian;
use crate::{SimdLevel, Tile, Trajectories, Workspace};

/// The stretches of an item. A query has twice as many, since they take no memory.
const STRETCHES: usize = 4;

/// A sketch is the length, the box, each stretch's length, and each stretch's box.
pub(crate) struct Matches<R> {
    recurrence: R,
    /// How far apart two points that match can be on any axis.
    reach: f64,
    coarse: Coarse,
    axes: usize,
}

const LEN: usize = 0;
const SIDES: usize = 1;

impl<R> Matches<R> {
    /// Points that match differ by up to `eps` on an axis, and are up to `farthest` apart.
    pub fn new(recurrence: R, eps: f64, farthest: f64, paths: &Trajectories) -> Self {
        Self {
            recurrence,
            reach: eps * (1.0 + ROUNDING) + VANISHING,
            coarse: Coarse::new(Rule::Misses(farthest)),
            axes: axes(paths),
        }
    }

    /// The fewest points of `a`, which has `stretches`, that are out of reach of the box of `b`.
    #[inline(always)]
    fn misses<S: Simd>(
        &self,
        axes: usize,
        (a, stretches): (impl Fn(usize) -> Span<S>, usize),
        b: impl Fn(usize) -> Span<S>,
    ) -> Lanes<S> {
        let zero = b(LEN).low.constant(0.0);
        let (one, reach) = (zero.constant(1.0), zero.constant(self.reach));
        let mut sides = [b(LEN); MAX_AXES];
        for (axis, side) in sides[..axes].iter_mut().enumerate() {
            *side = b(SIDES + 2 * axis).up_to(b(SIDES + 2 * axis + 1));
        }
        let (counts, mut misses) = (SIDES + 2 * axes, zero);
        for stretch in 0..stretches {
            let first = counts + stretches + 2 * axes * stretch;
            let (mut nearest, mut farthest) = (zero, zero);
            for (axis, side) in sides[..axes].iter().enumerate() {
                let (low, high) = (a(first + 2 * axis), a(first + 2 * axis + 1));
                nearest = nearest.max((side.low - high.high).max(low.low - side.high));
                farthest = farthest.max((side.low - low.high).max(high.low - side.high));
            }
            let count = a(counts + stretch).low;
            let some = farthest.if_at_most(reach, zero, count.min(one));
            misses = misses + nearest.if_at_most(reach, some, count);
        }
        misses
    }
}

fn push_sketch(path: Outline<'_>, stretches: usize, out: &mut Vec<f64>) {
    let n = path.len();
    let runs = (0..stretches).map(|run| n * run / stretches..n * (run + 1) / stretches);
    out.push(n as f64);
    path.push_box(out);
    out.extend(runs.clone().map(|points| points.len() as f64));
    runs.for_each(|points| path.stretch(points).push_box(out));
}

impl<R: Counting> LowerBound<Trajectories> for Matches<R> {
    fn sketch(&self, paths: &Trajectories, index: usize, out: &mut Vec<f64>) {
        push_sketch(Outline::new(paths.cartesian(), index), STRETCHES, out);
    }

    fn sketch_query(&self, paths: &Trajectories, index: usize, out: &mut Vec<f64>) {
        let path = Outline::new(paths.cartesian(), index);
        push_sketch(path, path.len().min(2 * STRETCHES), out);
    }

    fn fill(&self, query: &[f64], targets: Sketches<'_>, out: &mut [f64], simd: SimdLevel) {
        let stretches = query.len() / (1 + 2 * self.axes) - 1;
        with_simd!(simd, simd => with_axes!(self.axes, axes => targets.map(simd, out, #[inline(always)] |target| {
            let (a, b) = (
                #[inline(always)] |position: usize| Span::at(simd, query[position]),
                #[inline(always)] |position: usize| target.span(position),
            );
            let n = a(LEN).low;
            let (near, missing) = (n - self.misses(axes, (a, stretches), b), self.misses(axes, (b, STRETCHES), a));
            // The best of a group's lengths has just enough points to match the near ones.
            let m = (near + missing).max(b(LEN).low).min(b(LEN).high);
            self.recurrence.at_best(near.min(m - missing), n, m)
        })));
    }

    fn grouped_by(&self) -> Range<usize> {
        let first = SIDES + 2 * self.axes + STRETCHES;
        first..first + 2 * self.axes * STRETCHES
    }

    fn set_window(&mut self, window: usize) {
        self.coarse.window = Some(window);
    }

    fn can_refine(&self, query_len: usize) -> bool {
        self.coarse.can_pay(query_len)
    }

    fn refine(
        &self,
        tile: Tile<'_, Trajectories>,
        bounds: &mut [f64],
        workspace: &mut Workspace<'_>,
    ) {
        let level = workspace.runtime.simd();
        let finish = |[ours, theirs]: [f64; 2], [n, m]: [f64; 2]| {
            with_simd!(level, simd => {
                let matches = Lanes::splat(simd, (n - ours).min(m - theirs));
                self.recurrence.at_best(matches, matches.constant(n), matches.constant(m)).first()
            })
        };
        self.coarse.refine(tile, bounds, &finish, workspace);
    }
}
