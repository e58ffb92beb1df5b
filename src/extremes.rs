//! The lesser and the greater of two numbers, for inner loops. Each is one instruction, where
//! `f64::min` and `f64::max` take several to handle NaN. If either number is NaN, they give `b`.

#[inline(always)]
pub(crate) fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
pub(crate) fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
