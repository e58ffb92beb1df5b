//! What a register is divided into: numbers of double precision, or twice as many of single.

use bytemuck::Pod;
use fearless_simd::prelude::*;

/// An instruction set and a precision, which together decide how many [`Lanes`](super::Lanes) a
/// register has. A formula that is generic over it is compiled once for each.
pub trait Width: Copy {
    #[doc(hidden)]
    type Simd: Simd;
    #[doc(hidden)]
    type Float: Pod + Into<f64> + SimdFloatElement;
    #[doc(hidden)]
    type Vector: SimdFloat<Self::Simd, Element = Self::Float>;

    #[doc(hidden)]
    const IS_SINGLE: bool = size_of::<Self::Float>() == size_of::<f32>();

    #[doc(hidden)]
    fn on(simd: Self::Simd) -> Self;

    #[doc(hidden)]
    fn simd(self) -> Self::Simd;

    #[doc(hidden)]
    fn nearest(value: f64) -> Self::Float;

    #[doc(hidden)]
    #[inline(always)]
    fn fast_sqrt(squares: Self::Vector) -> Self::Vector {
        squares.sqrt()
    }
}

/// An instruction set by itself stands for double precision.
#[doc(hidden)]
impl<S: Simd> Width for S {
    type Simd = S;
    type Float = f64;
    type Vector = S::f64s;

    #[inline(always)]
    fn on(simd: S) -> Self {
        simd
    }

    #[inline(always)]
    fn simd(self) -> S {
        self
    }

    #[inline(always)]
    fn nearest(value: f64) -> f64 {
        value
    }

    #[inline(always)]
    fn fast_sqrt(squares: S::f64s) -> S::f64s {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = squares.token().level().as_avx512() {
            let wide = fearless_simd::f64x8::from_slice(avx512, squares.as_slice());
            return S::f64s::from_slice(squares.token(), refined_root(avx512, wide).as_slice());
        }
        squares.sqrt()
    }
}

/// Single precision on an instruction set.
#[derive(Clone, Copy)]
pub(crate) struct Single<S>(pub S);

impl<S: Simd> Width for Single<S> {
    type Simd = S;
    type Float = f32;
    type Vector = S::f32s;

    #[inline(always)]
    fn on(simd: S) -> Self {
        Self(simd)
    }

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn nearest(value: f64) -> f32 {
        value as f32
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
