//! How far the points of one path are from the line of another.

use std::ops::Range;

use fearless_simd::Simd;

use super::layout::Pick;
use super::{Geometry, Kernel, Polyline, Polylines};

/// Vectors of points that share each segment's loads.
const VECTORS: usize = 4;
/// Segments between two looks at whether a near enough one has been found.
const STRETCH: usize = 64;

impl<S: Simd, G: Geometry> Kernel<'_, S, G> {
    /// Gives `found` each of `members`, which are packed, and its points' mean distance from `line`.
    #[inline(always)]
    pub fn mean_distances(
        self,
        (paths, members): (&Polylines<'_>, Range<usize>),
        line: Polyline<'_>,
        scratch: &mut [f64],
        mut found: impl FnMut(usize, f64),
    ) {
        if members.is_empty() {
            return;
        }
        let (all, mut slots) = (paths.path(0), paths.slots(members.clone()));
        while !slots.is_empty() {
            if self.runtime.is_cancelled() {
                return;
            }
            slots.start += if slots.len() > (VECTORS - 1) * Self::WIDTH {
                self.distances::<VECTORS>(all, slots.start, line, scratch)
            } else {
                self.distances::<1>(all, slots.start, line, scratch)
            };
        }
        for member in members {
            let distances = &scratch[paths.slots(member..member + 1)];
            found(
                member,
                distances.iter().sum::<f64>() / distances.len() as f64,
            );
        }
    }

    /// Writes the distances of `N` vectors of points to their slots of `out`, and counts them.
    #[inline(always)]
    fn distances<const N: usize>(
        self,
        path: Polyline<'_>,
        first: usize,
        line: Polyline<'_>,
        out: &mut [f64],
    ) -> usize {
        let mut points = [self.points(path, Pick::From(first)); N];
        for (v, points) in points.iter_mut().enumerate().skip(1) {
            *points = self.points(path, Pick::From(first + v * Self::WIDTH));
        }
        let mut least = [self.splat(f64::INFINITY); N];
        for slot in 0..line.len {
            let segment = self.segments(line, Pick::One(slot));
            let squares = self.geometry.each_towards(&points, &segment);
            for v in 0..N {
                least[v] = least[v].min(squares[v]);
            }
        }
        for (v, &least) in least.iter().enumerate() {
            G::distance(least).store(&mut out[first + v * Self::WIDTH..]);
        }
        N * Self::WIDTH
    }

    /// The greatest square from a point of either padded path to the other's line, or `floor` if
    /// that is more. It is infinite if it is over `limit`.
    ///
    /// A point cannot be the farthest once any segment is nearer than the farthest so far, and the
    /// segment that showed this for one point mostly shows it for the next ones too.
    #[inline(always)]
    pub fn farthest(self, a: Polyline<'_>, b: Polyline<'_>, floor: f64, limit: f64) -> f64 {
        let mut farthest = floor;
        let mut sides = [(a, b, 0), (b, a, 0)];
        // An end is often the farthest.
        for (path, line, near) in &mut sides {
            for end in [path.len - 1, 0] {
                *near = self.raise(&mut farthest, (*path, end), *line, *near);
            }
        }
        for (path, line, mut near) in sides {
            for first in (1..path.len - 1).step_by(Self::WIDTH) {
                let points = self.points(path, Pick::From(first));
                let mut least = self.splat(f64::INFINITY);
                loop {
                    let segment = self.segments(line, Pick::One(near));
                    least = least.min(self.geometry.towards(&points, &segment));
                    if least.all_at_most(self.splat(farthest)) {
                        break;
                    }
                    if farthest > limit || self.runtime.is_cancelled() {
                        return f64::INFINITY;
                    }
                    let worst = first + least.position(least.greatest());
                    near = self.raise(&mut farthest, (path, worst), line, near);
                }
            }
        }
        if farthest > limit {
            f64::INFINITY
        } else {
            farthest
        }
    }

    /// Raises `farthest` to a point's square from `line`, and returns a segment that is within it.
    /// The search starts around the segment `hint`.
    #[inline(always)]
    fn raise(
        self,
        farthest: &mut f64,
        (path, slot): (Polyline<'_>, usize),
        line: Polyline<'_>,
        hint: usize,
    ) -> usize {
        let point = self.points(path, Pick::One(slot));
        let (mut least, mut firsts) = (self.splat(f64::INFINITY), self.splat(0.0));
        let stretches = line.len.div_ceil(STRETCH);
        let mut start = hint / STRETCH * STRETCH;
        for _ in 0..stretches {
            if start >= line.len {
                start = 0;
            }
            let mut index = self.splat(start as f64);
            for first in (start..line.len.min(start + STRETCH)).step_by(Self::WIDTH) {
                let segments = self.segments(line, Pick::From(first));
                let squares = self.geometry.towards(&point, &segments);
                firsts = least.if_at_most(squares, firsts, index);
                least = least.min(squares);
                index = index + Self::WIDTH as f64;
            }
            if least.any_at_most(self.splat(*farthest)) {
                break;
            }
            start += STRETCH;
        }
        let square = least.least();
        *farthest = farthest.max(square);
        let offset = least.position(square);
        (firsts.0[offset] as usize + offset).min(line.len - 1)
    }
}
