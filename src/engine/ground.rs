//! Ground costs: how far apart two points are, folded from their differences along each axis.

use std::f64::consts::FRAC_PI_2;

use crate::EARTH_RADIUS;
use crate::runtime::{Lanes, Width};

pub(crate) trait Ground {
    /// Whether points are always 3-D vectors, so that no other dimension need be compiled.
    const ON_SPHERE: bool = false;
    /// Whether the cost is a plain sum of squares.
    const IS_SQUARE: bool = false;

    #[inline(always)]
    fn first<W: Width>(difference: Lanes<W>) -> Lanes<W> {
        difference * difference
    }

    #[inline(always)]
    fn next<W: Width>(total: Lanes<W>, difference: Lanes<W>) -> Lanes<W> {
        difference.mul_add(difference, total)
    }

    #[inline(always)]
    fn finish<W: Width>(total: Lanes<W>) -> Lanes<W> {
        total
    }

    /// The cost in one dimension.
    #[inline(always)]
    fn only<W: Width>(difference: Lanes<W>) -> Lanes<W> {
        Self::finish(Self::first(difference))
    }

    /// `N` costs, from their points' differences along each axis in turn.
    #[inline(always)]
    fn of<W: Width, const N: usize>(
        dimension: usize,
        differences: impl Fn(usize) -> [Lanes<W>; N],
    ) -> [Lanes<W>; N] {
        let mut totals = differences(0);
        if dimension == 1 {
            for total in &mut totals {
                *total = Self::only(*total);
            }
            return totals;
        }
        for total in &mut totals {
            *total = Self::first(*total);
        }
        for axis in 1..dimension {
            let differences = differences(axis);
            for n in 0..N {
                totals[n] = Self::next(totals[n], differences[n]);
            }
        }
        for total in &mut totals {
            *total = Self::finish(*total);
        }
        totals
    }
}

/// The square of the straight distance.
pub(crate) struct Squared;

impl Ground for Squared {
    const IS_SQUARE: bool = true;
}

/// The same, rounded after every step as plain arithmetic does. A point on the very edge of a
/// threshold then falls on the same side on every CPU, and as it does in the user's own code.
pub(crate) struct UnfusedSquared;

impl Ground for UnfusedSquared {
    const IS_SQUARE: bool = true;

    #[inline(always)]
    fn next<W: Width>(total: Lanes<W>, difference: Lanes<W>) -> Lanes<W> {
        total + difference * difference
    }
}

/// The straight distance.
pub(crate) struct Straight;

impl Ground for Straight {
    #[inline(always)]
    fn finish<W: Width>(total: Lanes<W>) -> Lanes<W> {
        total.fast_sqrt()
    }

    #[inline(always)]
    fn only<W: Width>(difference: Lanes<W>) -> Lanes<W> {
        difference.abs()
    }
}

/// The greatest difference along any one axis.
pub(crate) struct WidestAxis;

impl Ground for WidestAxis {
    #[inline(always)]
    fn first<W: Width>(difference: Lanes<W>) -> Lanes<W> {
        difference.abs()
    }

    #[inline(always)]
    fn next<W: Width>(total: Lanes<W>, difference: Lanes<W>) -> Lanes<W> {
        total.max(difference.abs())
    }
}

/// The square of the straight distance through the sphere.
pub(crate) struct SquaredChord;

impl Ground for SquaredChord {
    const IS_SQUARE: bool = true;
    const ON_SPHERE: bool = true;
}

/// The great-circle distance.
pub(crate) struct Arc;

impl Ground for Arc {
    const ON_SPHERE: bool = true;

    #[inline(always)]
    fn finish<W: Width>(total: Lanes<W>) -> Lanes<W> {
        arc(total)
    }
}

/// The square of the great-circle distance.
pub(crate) struct SquaredArc;

impl Ground for SquaredArc {
    const ON_SPHERE: bool = true;

    #[inline(always)]
    fn finish<W: Width>(total: Lanes<W>) -> Lanes<W> {
        let arc = arc(total);
        arc * arc
    }
}

const DIAMETER: f64 = 2.0 * EARTH_RADIUS;
/// Turns a squared chord into z, the squared sine of half its angle.
const TO_Z: f64 = 1.0 / (DIAMETER * DIAMETER);
/// Up to here, about 200 km, the series below is exact to rounding.
const SHORT_SQUARED_CHORD: f64 = 2.4e-4 / TO_Z;
/// asin(√z) / √z = 1 + z/6 + 3z²/40 + 5z³/112 + ..., in powers of the squared chord.
const SHORT_SERIES: [f64; 4] = [
    5.0 / 112.0 * TO_Z * TO_Z * TO_Z,
    3.0 / 40.0 * TO_Z * TO_Z,
    TO_Z / 6.0,
    1.0,
];
/// A Chebyshev fit of asin(√z) / √z on 0 to 1/4, within 6e-17.
#[allow(clippy::unreadable_literal)]
const LONG_SERIES: [f64; 13] = [
    0.028169218060881414,
    -0.010749050339697808,
    0.01603551434914882,
    0.0078029494773533175,
    0.011875494382636922,
    0.013929652902326633,
    0.017355259955786323,
    0.02237204763174451,
    0.03038194736709848,
    0.044642857103423646,
    0.07500000000020764,
    0.1666666666666665,
    1.0,
];

/// The great-circle distance over a chord. Each lane's own value picks its formula, so that a
/// result never depends on what shares its register.
#[inline(always)]
pub(crate) fn arc<W: Width>(squared_chord: Lanes<W>) -> Lanes<W> {
    let chord = squared_chord.fast_sqrt();
    // In single precision the higher powers are below rounding, and their coefficients underflow.
    let series = &SHORT_SERIES[if W::IS_SINGLE { 2 } else { 0 }..];
    let short = chord * polynomial(squared_chord, series);
    let limit = chord.constant(SHORT_SQUARED_CHORD);
    if squared_chord.all_at_most(limit) {
        return short;
    }
    // Past 1/2, asin(x) = π/2 - 2 asin(√((1 - x) / 2)) brings x back into the fitted range.
    let (one, half) = (chord.constant(1.0), chord.constant(0.5));
    let sine = (chord * (1.0 / DIAMETER)).min(one);
    let reflected = (one - sine) * half;
    let z = sine.if_at_most(half, squared_chord * TO_Z, reflected);
    let angle = sine.if_at_most(half, sine, reflected.fast_sqrt()) * polynomial(z, &LONG_SERIES);
    let angle = sine.if_at_most(half, angle, one * FRAC_PI_2 - angle * 2.0);
    squared_chord.if_at_most(limit, short, angle * DIAMETER)
}

/// Horner's rule, with the highest power first.
#[inline(always)]
fn polynomial<W: Width>(x: Lanes<W>, coefficients: &[f64]) -> Lanes<W> {
    let mut value = x.constant(coefficients[0]);
    for &coefficient in &coefficients[1..] {
        value = value.mul_add(x, x.constant(coefficient));
    }
    value
}
