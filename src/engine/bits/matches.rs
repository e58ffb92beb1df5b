//! Which points of a pack's targets match a query's, as bits.
//!
//! In single precision, a cost less a limit that is a little too low has its sign bit set only for
//! a sure match. A small positive value is a near-tie, whose word is redone in double precision.

use fearless_simd::prelude::*;

use crate::SimdLevel;
use crate::engine::ANY;
use crate::engine::batch::Batch;
use crate::engine::ground::Ground;
use crate::engine::local::{DISPLACEMENT, LocalPaths, MOST_REACH, ROUNDING};
use crate::runtime::{Lanes, Single, with_simd};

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

    /// Whether a least excess is a near-tie in any lane.
    #[inline(always)]
    pub fn has_tie(self, least: S::u32s) -> bool {
        least.simd_le(self.span).any_true()
    }
}

/// A pack's points in double precision. Each has a vector an axis for the lower lanes, and then
/// the same for the higher.
pub(super) fn exact_targets(pack: &Batch<'_, &LocalPaths<'_>>, level: SimdLevel) -> Vec<f64> {
    let (dimension, longest) = (pack.targets.dimension(), pack.lengths().max().unwrap_or(0));
    with_simd!(level, simd => {
        let lanes = Lanes::width(simd);
        let record_len = 2 * dimension * lanes;
        let (mut records, mut half) = (vec![0.0; longest * record_len], *pack);
        for (index, columns) in pack.columns.chunks(lanes).enumerate() {
            half.columns = columns;
            let path = |target| pack.targets.original_path(target);
            half.interleave((simd, dimension), path, (&mut records, record_len), index * dimension);
        }
        records
    })
}

/// The matches of point `a` among up to a word of [`exact_targets`], just as a table finds them.
#[inline(never)]
pub(super) fn exact_matches<S: Simd, G: Ground, const D: usize>(
    simd: S,
    limit: f64,
    a: &[f64],
    b: &[f64],
) -> S::u32s {
    simd.vectorize(
        #[inline(always)]
        move || {
            let (lanes, dimension) = (Lanes::width(simd), if D == ANY { a.len() } else { D });
            let (a, mut word) = (&a[..dimension], S::i32s::splat(simd, 0));
            for b in b.rchunks_exact(2 * dimension * lanes) {
                let [low, high] = G::of(
                    dimension,
                    #[inline(always)]
                    |axis| {
                        let low = Lanes::load(simd, &b[axis * lanes..]);
                        let high = Lanes::load(simd, &b[(dimension + axis) * lanes..]);
                        [low - a[axis], high - a[axis]]
                    },
                );
                let matches = low.0.simd_le(limit).narrow(high.0.simd_le(limit));
                // A mask is -1 where it is set.
                word = (word << 1) - matches.to_vector();
            }
            word.cast_unsigned()
        },
    )
}
