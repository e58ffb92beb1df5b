//! A vector of `f64` that reads like a number, so that formulas carry no SIMD plumbing.

use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::prelude::*;

/// The most lanes that any level has.
pub(crate) const MAX_WIDTH: usize = 8;

/// As many `f64` as one register holds. Every operation acts on each lane alone.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<S: Simd>(pub S::f64s);

impl<S: Simd> Lanes<S> {
    pub const WIDTH: usize = S::f64s::LEN;

    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        Self(S::f64s::splat(simd, value))
    }

    /// `WIDTH`, where the token's type has no name.
    #[inline(always)]
    pub fn width(_: S) -> usize {
        Self::WIDTH
    }

    /// 0, 1, 2 and so on.
    #[inline(always)]
    pub fn counting(simd: S) -> Self {
        Self::load(simd, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])
    }

    /// The first `WIDTH` of `values`.
    #[inline(always)]
    pub fn load(simd: S, values: &[f64]) -> Self {
        Self(S::f64s::from_slice(simd, &values[..Self::WIDTH]))
    }

    /// As many of `values` as fit, and then 0.
    #[inline(always)]
    pub fn load_partly(simd: S, values: &[f64]) -> Self {
        if values.len() >= Self::WIDTH {
            return Self::load(simd, values);
        }
        let mut padded = [0.0; MAX_WIDTH];
        // A loop of fixed length becomes a masked load, where a copy would be a call.
        for (lane, padded) in padded[..Self::WIDTH].iter_mut().enumerate() {
            *padded = values.get(lane).copied().unwrap_or(0.0);
        }
        Self::load(simd, &padded)
    }

    /// The first `WIDTH` of `values`, which may be narrower than `f64`.
    #[inline(always)]
    pub fn widen(simd: S, values: &[impl Into<f64> + Copy]) -> Self {
        let mut wide = [0.0; MAX_WIDTH];
        for (wide, &value) in wide.iter_mut().zip(&values[..Self::WIDTH]) {
            *wide = value.into();
        }
        Self::load(simd, &wide)
    }

    /// Transposes the square of `WIDTH` vectors that `row` gives. Left to itself, the compiler
    /// scatters single values, which is several times slower.
    #[inline(always)]
    pub fn transpose(row: impl Fn(usize) -> Self) -> [Self; MAX_WIDTH] {
        let mut rows = [row(0); MAX_WIDTH];
        for (index, slot) in rows[..Self::WIDTH].iter_mut().enumerate().skip(1) {
            *slot = row(index);
        }
        for _ in 0..Self::WIDTH.ilog2() {
            let before = rows;
            for i in 0..Self::WIDTH / 2 {
                let (low, high) = before[i].0.interleave(before[i + Self::WIDTH / 2].0);
                (rows[2 * i], rows[2 * i + 1]) = (Self(low), Self(high));
            }
        }
        rows
    }

    /// The sum of each of the first `WIDTH` vectors, one a lane, all added in the same order.
    #[inline(always)]
    pub fn sums(mut vectors: [Self; MAX_WIDTH]) -> Self {
        for round in 1..=Self::WIDTH.ilog2() {
            for i in 0..Self::WIDTH >> round {
                let (even, odd) = vectors[2 * i].0.deinterleave(vectors[2 * i + 1].0);
                vectors[i] = Self(even + odd);
            }
        }
        vectors[0]
    }

    /// Overwrites the first `WIDTH` of `values`.
    #[inline(always)]
    pub fn store(self, values: &mut [f64]) {
        self.0.store_slice(&mut values[..Self::WIDTH]);
    }

    /// Overwrites all of `values`, of which there are at most `WIDTH`.
    #[inline(always)]
    pub fn store_partly(self, values: &mut [f64]) {
        if values.len() == Self::WIDTH {
            self.store(values);
        } else {
            values.copy_from_slice(&self.0.as_slice()[..values.len()]);
        }
    }

    /// `value` in lanes of this width.
    #[inline(always)]
    pub fn constant(self, value: f64) -> Self {
        Self::splat(self.0.token(), value)
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self(self.0.abs())
    }

    /// `self * factor + term`, rounded once where the CPU can fuse the two.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(self.0.mul_add(factor.0, term.0))
    }

    /// `then` in the lanes that are at most `limit`, and `otherwise` in the rest.
    #[inline(always)]
    pub fn if_at_most(self, limit: Self, then: Self, otherwise: Self) -> Self {
        Self(self.0.simd_le(limit.0).select(then.0, otherwise.0))
    }

    /// `then` in the lanes that are from `low` to `high`, and `otherwise` in the rest.
    #[inline(always)]
    pub fn if_between(self, low: Self, high: Self, then: Self, otherwise: Self) -> Self {
        Self((self.0.simd_ge(low.0) & self.0.simd_le(high.0)).select(then.0, otherwise.0))
    }

    /// Lane 0.
    #[inline(always)]
    pub fn first(self) -> f64 {
        self.0[0]
    }

    /// The lanes from the second on, and then the first of `next`.
    #[inline(always)]
    pub fn slide(self, next: Self) -> Self {
        Self(self.0.slide::<1>(next.0))
    }

    #[inline(always)]
    pub fn all_at_most(self, limit: Self) -> bool {
        self.0.simd_le(limit.0).all_true()
    }

    /// The least of the lanes.
    #[inline(always)]
    pub fn least(self) -> f64 {
        self.0.reduce_min()
    }

    /// The greatest of the lanes.
    #[inline(always)]
    pub fn greatest(self) -> f64 {
        self.0.reduce_max()
    }

    #[inline(always)]
    pub fn any_at_most(self, limit: Self) -> bool {
        self.0.simd_le(limit.0).any_true()
    }

    /// How many lanes come before the first that is over `limit`.
    #[inline(always)]
    pub fn count_at_most(self, limit: Self) -> usize {
        self.0.simd_le(limit.0).to_bitmask().trailing_ones() as usize
    }

    /// The first lane that holds `value`, which one must.
    #[inline(always)]
    pub fn position(self, value: f64) -> usize {
        self.0.simd_eq(value).to_bitmask().trailing_zeros() as usize
    }

    #[inline(always)]
    pub fn reverse(self) -> Self {
        Self(self.0.reverse())
    }

    /// Drops the first lane, moves the rest down, and puts `last` in the last.
    #[inline(always)]
    pub fn shift_in(self, last: f64) -> Self {
        self.slide(self.constant(last))
    }

    /// `self * factor - term`, rounded once where the CPU can fuse the two.
    #[inline(always)]
    pub fn mul_sub(self, factor: Self, term: Self) -> Self {
        Self(self.0.mul_sub(factor.0, term.0))
    }

    /// The correctly rounded square root.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }

    /// A square root of finite lanes that is faster on AVX-512. It is exact for perfect squares
    /// and otherwise within one rounding of [`Lanes::sqrt`], so one quantity must never be
    /// computed by both.
    #[inline(always)]
    pub fn fast_sqrt(self) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = self.0.token().level().as_avx512() {
            let squares = fearless_simd::f64x8::from_slice(avx512, self.0.as_slice());
            return Self::load(self.0.token(), refined_root(avx512, squares).as_slice());
        }
        self.sqrt()
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// A 14-bit reciprocal root and two refinements, which keep off the slow square-root unit.
    #[inline(always)]
    fn refined_root(
        avx512: Avx512,
        squares: fearless_simd::f64x8<fearless_simd::Avx512>,
    ) -> fearless_simd::f64x8<fearless_simd::Avx512> {
        use std::arch::x86_64::{
            _mm512_add_pd, _mm512_fmadd_pd, _mm512_fnmadd_pd, _mm512_mul_pd, _mm512_rsqrt14_pd,
            _mm512_set1_pd,
        };
        let squares = squares.into();
        let half = _mm512_set1_pd(0.5);
        // The least normal double keeps the reciprocal of 0 finite, so that its root comes out as 0.
        let guarded = _mm512_add_pd(squares, _mm512_set1_pd(f64::MIN_POSITIVE));
        let reciprocal = _mm512_rsqrt14_pd(guarded);
        let root = _mm512_mul_pd(squares, reciprocal);
        let slope = _mm512_mul_pd(reciprocal, half);
        let error = _mm512_fnmadd_pd(root, slope, half);
        let root = _mm512_fmadd_pd(root, error, root);
        let slope = _mm512_fmadd_pd(slope, error, slope);
        let residual = _mm512_fnmadd_pd(root, root, squares);
        _mm512_fmadd_pd(residual, slope, root).simd_into(avx512)
    }
);

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl<S: Simd> $name for Lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }

        impl<S: Simd> $name<f64> for Lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                Self(self.0.$method(other))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);
