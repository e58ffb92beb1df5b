//! Which points of a pack's targets match a query's, as bits.
//!
//! In single precision, a cost less a limit that is a little too low has its sign bit set only for
//! a sure match. A small positive value is a near-tie, whose word is redone in double precision.

use fearless_simd::prelude::*;

use crate::SimdLevel;
use crate::engine::ANY;
use crate::engine::ground::Ground;
use crate::engine::local::{DISPLACEMENT, MOST_REACH, ROUNDING};
use crate::runtime::{Lanes, MAX_WIDTH, Single, with_simd};

/// How many points of a target share a word.
pub(super) const WORD: usize = u32::BITS as usize;
/// Its square is well above underflow.
const LEAST_SLACK: f64 = 1e-17;
/// Up to this reach, squared distances between whole coordinates are exact, with a half to spare.
const MOST_EXACT_REACH: f64 = 2000.0;

/// The costs between which a match is in doubt, in each lane.
#[derive(Clone, Copy)]
pub(super) struct Doubt<S: Simd> {
    low: Lanes<Single<S>>,
    /// The bits of the greatest doubtful excess over `low`.
    span: S::u32s,
}

impl<S: Simd> Doubt<S> {
    /// For pairs of this `reach`, whose points match up to the cost `limit`.
    #[inline(always)]
    pub fn new<G: Ground>(
        limit: f64,
        reach: Lanes<Single<S>>,
        dimension: usize,
        are_whole: bool,
    ) -> Self {
        let (simd, zero) = (reach.0.token(), reach.constant(0.0));
        // On a grid many pairs lie on the very edge, but nothing is rounded.
        if are_whole && reach.all_at_most(reach.constant(MOST_EXACT_REACH)) {
            let low = reach.constant(limit.min(MOST_REACH).floor() + 0.5);
            let span = zero.0.to_bits();
            return Self { low, span };
        }
        let radius = if G::IS_SQUARE { limit.sqrt() } else { limit }.min(2.0 * MOST_REACH);
        let slack = radius * (dimension + 8) as f64 * ROUNDING + LEAST_SLACK;
        let slack = reach * DISPLACEMENT + slack;
        let low = G::first((reach.constant(radius) - slack).max(zero));
        let span = (G::first(slack + radius) - low).0.to_bits();
        let in_range = reach.0.simd_le(MOST_REACH as f32);
        let span = in_range.select(span, S::u32s::splat(simd, u32::MAX));
        Self { low, span }
    }

    /// The matches of each of the points `a` among up to a word of points `b`, the first in the
    /// lowest bit. Every coordinate is a vector. Each word comes with its least excess.
    #[inline(always)]
    pub fn matches<G: Ground, const ROWS: usize>(
        self,
        dimension: usize,
        a: &[f32],
        b: &[f32],
    ) -> [[S::u32s; ROWS]; 2] {
        let (simd, lanes) = (self.span.token(), S::u32s::LEN);
        let (a, below) = (&a[..ROWS * dimension * lanes], self.low * -1.0);
        let mut words = [S::u32s::splat(simd, 0); ROWS];
        let mut least = [S::u32s::splat(simd, u32::MAX); ROWS];
        for b in b.rchunks_exact(dimension * lanes) {
            let mut totals = [below; ROWS];
            for axis in 0..dimension {
                let b = Lanes::load(Single(simd), &b[axis * lanes..]);
                for (r, total) in totals.iter_mut().enumerate() {
                    let gap = b - Lanes::load(Single(simd), &a[(r * dimension + axis) * lanes..]);
                    *total = match axis {
                        _ if G::IS_SQUARE => gap.mul_add(gap, *total),
                        0 => G::first(gap),
                        _ => G::next(*total, gap),
                    };
                }
            }
            for (r, total) in totals.into_iter().enumerate() {
                let excess = if G::IS_SQUARE { total } else { total + below }.0.to_bits();
                words[r] = (words[r] << 1) | (excess >> 31);
                // Without a sign, the negative numbers are the greatest.
                least[r] = least[r].min(excess);
            }
        }
        [words, least]
    }

    /// The lanes in which a least excess is a near-tie, as bits.
    #[inline(always)]
    pub fn ties(self, least: S::u32s) -> u64 {
        least.simd_le(self.span).to_bitmask()
    }
}

/// The matches of point `a` among up to a word of points `b`, exactly as a table finds them.
#[inline(never)]
pub(super) fn exact_matches<G: Ground, const D: usize>(
    level: SimdLevel,
    limit: f64,
    a: &[f64],
    b: &[f64],
) -> u32 {
    with_simd!(level, simd => {
        let (lanes, dimension) = (Lanes::width(simd), if D == ANY { a.len() } else { D });
        let mut word = 0;
        for (first, b) in (0..).step_by(lanes).zip(b.chunks(lanes * dimension)) {
            let [costs] = G::of(
                dimension,
                #[inline(always)]
                |axis| {
                    let mut values = [0.0; MAX_WIDTH];
                    for (lane, value) in values[..lanes].iter_mut().enumerate() {
                        *value = b[(lane * dimension + axis).min(b.len() - 1)];
                    }
                    [Lanes::load(simd, &values) - a[axis]]
                },
            );
            word |= (costs.0.simd_le(limit).to_bitmask() as u32) << first;
        }
        // Bits past a target's end, or past a window's, are never read.
        word
    })
}
