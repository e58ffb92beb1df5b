//! A bound for strings and tokens, from which tokens they hold, whatever their order.

use fearless_simd::Simd;

use super::{LowerBound, Sketches};
use crate::engine::Counting;
use crate::runtime::{Lanes, with_simd};
use crate::{Sequences, SimdLevel};

/// Tokens fall into this many classes, which keeps the letters of one alphabet apart.
const CLASSES: u32 = 32;

/// A token that one side lacks can never be matched. A sketch is the length and 64 bits: for each
/// class, whether it occurs once, and whether twice.
pub(crate) struct Letters<R>(pub R);

impl<R: Counting> LowerBound<Sequences> for Letters<R> {
    fn sketch(&self, sequences: &Sequences, index: usize, out: &mut Vec<f64>) {
        let symbols = sequences.symbols(index);
        let bits = symbols.iter().fold(0_u64, |bits, symbol| {
            let once = 1 << (symbol % CLASSES);
            bits | once | (bits & once) << CLASSES
        });
        out.extend([symbols.len() as f64, f64::from_bits(bits)]);
    }

    fn fill(&self, query: &[f64], targets: Sketches<'_>, out: &mut [f64], simd: SimdLevel) {
        with_simd!(simd, simd => self.fill_on(simd, query, targets, out));
    }
}

impl<R: Counting> Letters<R> {
    #[inline(always)]
    fn fill_on<S: Simd>(&self, simd: S, query: &[f64], targets: Sketches<'_>, out: &mut [f64]) {
        let (n, ours) = (query[0], query[1].to_bits());
        let (lengths, bits) = (targets.numbers(0), targets.numbers(1));
        for ((common, m), theirs) in out.iter_mut().zip(lengths).zip(bits) {
            let theirs = theirs.to_bits();
            let in_query = n - f64::from((ours & !theirs).count_ones());
            let in_target = m - f64::from((theirs & !ours).count_ones());
            *common = if in_query < in_target {
                in_query
            } else {
                in_target
            };
        }
        let width = Lanes::<S>::WIDTH;
        for (out, m) in out.chunks_exact_mut(width).zip(lengths.chunks_exact(width)) {
            let (common, m) = (Lanes::load(simd, out), Lanes::load(simd, m));
            self.0.at_best(common, m.constant(n), m).store(out);
        }
    }
}
