//! A vector that reads like a number, so that formulas carry no SIMD plumbing.

use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::prelude::*;

use super::Width;

/// The most lanes that any level has in double precision, and in single.
pub(crate) const MAX_WIDTH: usize = 8;
pub(crate) const MAX_SINGLE_WIDTH: usize = 2 * MAX_WIDTH;

/// As many numbers as one register holds, each from a table or a cell of its own.
///
/// Every operation acts on each lane alone. `+`, `-`, `*` and `/` take other lanes, or an `f64` on
/// the right. In place of `if` there is [`Lanes::if_at_most`].
#[derive(Clone, Copy)]
pub struct Lanes<W: Width>(pub(crate) W::Vector);

impl<W: Width> Lanes<W> {
    /// `value` in lanes of this width.
    #[inline(always)]
    pub fn constant(self, value: f64) -> Self {
        Self::splat(W::on(self.0.token()), value)
    }

    /// The lesser of the two.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    /// The greater of the two.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    /// The absolute value.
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

    /// The correctly rounded square root.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }
}

impl<W: Width> Lanes<W> {
    pub(crate) const WIDTH: usize = W::Vector::LEN;

    #[inline(always)]
    pub(crate) fn splat(width: W, value: f64) -> Self {
        Self(W::Vector::splat(width.simd(), W::nearest(value)))
    }

    /// `WIDTH`, where the token's type has no name.
    #[inline(always)]
    pub(crate) fn width(_: W) -> usize {
        Self::WIDTH
    }

    /// The first `WIDTH` of `values`.
    #[inline(always)]
    pub(crate) fn load(width: W, values: &[W::Float]) -> Self {
        Self(W::Vector::from_slice(width.simd(), &values[..Self::WIDTH]))
    }

    /// Transposes the square of `WIDTH` vectors that `row` gives. Left to itself, the compiler
    /// scatters single values, which is several times slower.
    #[inline(always)]
    pub(crate) fn transpose(row: impl Fn(usize) -> Self) -> [Self; MAX_SINGLE_WIDTH] {
        let mut rows = [row(0); MAX_SINGLE_WIDTH];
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

    /// Overwrites the first `WIDTH` of `values`.
    #[inline(always)]
    pub(crate) fn store(self, values: &mut [W::Float]) {
        self.0.store_slice(&mut values[..Self::WIDTH]);
    }

    /// Overwrites all of `values`, of which there are at most `WIDTH`.
    #[inline(always)]
    pub(crate) fn store_partly(self, values: &mut [f64]) {
        // A loop of fixed length becomes a store.
        if values.len() == Self::WIDTH {
            self.widen_into(&mut values[..Self::WIDTH]);
        } else {
            self.widen_into(values);
        }
    }

    #[inline(always)]
    fn widen_into(self, values: &mut [f64]) {
        for (value, &lane) in values.iter_mut().zip(self.0.as_slice()) {
            *value = lane.into();
        }
    }

    #[inline(always)]
    pub(crate) fn all_at_most(self, limit: Self) -> bool {
        self.0.simd_le(limit.0).all_true()
    }

    #[inline(always)]
    pub(crate) fn any_at_most(self, limit: Self) -> bool {
        self.0.simd_le(limit.0).any_true()
    }

    /// `self * factor - term`, rounded once where the CPU can fuse the two.
    #[inline(always)]
    pub(crate) fn mul_sub(self, factor: Self, term: Self) -> Self {
        Self(self.0.mul_sub(factor.0, term.0))
    }

    /// A square root of finite lanes that is faster on AVX-512. It is exact for perfect squares
    /// and otherwise within one rounding of [`Lanes::sqrt`], so one quantity must never be
    /// computed by both.
    #[inline(always)]
    pub(crate) fn fast_sqrt(self) -> Self {
        Self(W::fast_sqrt(self.0))
    }
}

/// What only double precision needs.
impl<S: Simd> Lanes<S> {
    /// 0, 1, 2 and so on.
    #[inline(always)]
    pub(crate) fn counting(simd: S) -> Self {
        Self::load(simd, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])
    }

    /// As many of `values` as fit, and then 0.
    #[inline(always)]
    pub(crate) fn load_partly(simd: S, values: &[f64]) -> Self {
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
    pub(crate) fn widen(simd: S, values: &[impl Into<f64> + Copy]) -> Self {
        let mut wide = [0.0; MAX_WIDTH];
        for (wide, &value) in wide.iter_mut().zip(&values[..Self::WIDTH]) {
            *wide = value.into();
        }
        Self::load(simd, &wide)
    }

    /// The sum of each of the first `WIDTH` vectors, one a lane, all added in the same order.
    #[inline(always)]
    pub(crate) fn sums(mut vectors: [Self; MAX_WIDTH]) -> Self {
        for round in 1..=Self::WIDTH.ilog2() {
            for i in 0..Self::WIDTH >> round {
                let (even, odd) = vectors[2 * i].0.deinterleave(vectors[2 * i + 1].0);
                vectors[i] = Self(even + odd);
            }
        }
        vectors[0]
    }

    /// Lane 0.
    #[inline(always)]
    pub(crate) fn first(self) -> f64 {
        self.0[0]
    }

    /// The lanes from the second on, and then the first of `next`.
    #[inline(always)]
    pub(crate) fn slide(self, next: Self) -> Self {
        Self(self.0.slide::<1>(next.0))
    }

    /// The least of the lanes.
    #[inline(always)]
    pub(crate) fn least(self) -> f64 {
        self.0.reduce_min()
    }

    /// The greatest of the lanes.
    #[inline(always)]
    pub(crate) fn greatest(self) -> f64 {
        self.0.reduce_max()
    }

    /// How many lanes come before the first that is over `limit`.
    #[inline(always)]
    pub(crate) fn count_at_most(self, limit: Self) -> usize {
        self.0.simd_le(limit.0).to_bitmask().trailing_ones() as usize
    }

    /// The first lane that holds `value`, which one must.
    #[inline(always)]
    pub(crate) fn position(self, value: f64) -> usize {
        self.0.simd_eq(value).to_bitmask().trailing_zeros() as usize
    }

    #[inline(always)]
    pub(crate) fn reverse(self) -> Self {
        Self(self.0.reverse())
    }

    /// Drops the first lane, moves the rest down, and puts `last` in the last.
    #[inline(always)]
    pub(crate) fn shift_in(self, last: f64) -> Self {
        self.slide(self.constant(last))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl<W: Width> $name for Lanes<W> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }

        impl<W: Width> $name<f64> for Lanes<W> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                Self(self.0.$method(W::nearest(other)))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);
