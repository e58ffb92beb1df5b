//! Finding the least of a row.

use fearless_simd::Simd;

use crate::SimdLevel;
use crate::runtime::{Lanes, with_simd};

/// Rows are padded to a multiple of this, which is two of the widest vectors.
pub(super) const PADDING: usize = 16;
/// Minima are kept by the chunk, so that only one chunk is searched again for the position.
const CHUNK: usize = 16 * PADDING;

/// The position and value of the first least `values[j]` among those with `keys[j] <= limit`.
/// The value is infinite if there is none.
pub(super) fn least(level: SimdLevel, values: &[f64], keys: &[f64], limit: f64) -> (usize, f64) {
    with_simd!(level, simd => {
        let (start, value) = least_chunk(simd, values, keys, limit);
        (start + position(simd, &values[start..], &keys[start..], limit, value), value)
    })
}

#[inline(always)]
fn position<S: Simd>(simd: S, values: &[f64], keys: &[f64], limit: f64, least: f64) -> usize {
    let width = Lanes::<S>::WIDTH;
    let (limit, infinity) = (Lanes::splat(simd, limit), Lanes::splat(simd, f64::INFINITY));
    for (index, (values, keys)) in values
        .chunks_exact(width)
        .zip(keys.chunks_exact(width))
        .enumerate()
    {
        let values = Lanes::load(simd, keys).if_at_most(limit, Lanes::load(simd, values), infinity);
        if values.any_at_most(values.constant(least)) {
            return index * width + values.position(least);
        }
    }
    0
}

#[inline(always)]
fn least_chunk<S: Simd>(simd: S, values: &[f64], keys: &[f64], limit: f64) -> (usize, f64) {
    let width = Lanes::<S>::WIDTH;
    let (limit, infinity) = (Lanes::splat(simd, limit), Lanes::splat(simd, f64::INFINITY));
    let mut best = (0, f64::INFINITY);
    for (index, (values, keys)) in values.chunks(CHUNK).zip(keys.chunks(CHUNK)).enumerate() {
        let mut minima = [infinity; 2];
        for (values, keys) in values
            .chunks_exact(2 * width)
            .zip(keys.chunks_exact(2 * width))
        {
            for (half, minimum) in minima.iter_mut().enumerate() {
                let values = Lanes::load(simd, &values[half * width..]);
                let keys = Lanes::load(simd, &keys[half * width..]);
                *minimum = keys.if_at_most(limit, minimum.min(values), *minimum);
            }
        }
        let minimum = minima[0].min(minima[1]);
        if !minimum.constant(best.1).all_at_most(minimum) {
            best = (index * CHUNK, minimum.least());
        }
    }
    best
}
