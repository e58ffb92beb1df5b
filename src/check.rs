//! The checks of options. Each names the option and its value, and lets an absent value pass.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use crate::{Error, Result};

/// A finite number above 0, such as a cost or a factor.
pub(crate) fn positive(name: &'static str, value: impl Into<Option<f64>>) -> Result<()> {
    let holds = |value: f64| value > 0.0 && value.is_finite();
    number(name, value.into(), "a finite number above 0", holds)
}

/// A positive number whose inverse is finite too.
pub(crate) fn divisor(name: &'static str, value: impl Into<Option<f64>>) -> Result<()> {
    let holds = |value: f64| value > 0.0 && value.is_normal();
    number(name, value.into(), "a finite number above 0", holds)
}

/// A number above 0, where infinity turns the limit off.
pub(crate) fn limit(name: &'static str, value: impl Into<Option<f64>>) -> Result<()> {
    number(name, value.into(), "above 0", |value| value > 0.0)
}

/// A finite number that may be 0, such as a length or a duration.
pub(crate) fn length(name: &'static str, value: impl Into<Option<f64>>) -> Result<()> {
    let holds = |value: f64| value >= 0.0 && value.is_finite();
    number(name, value.into(), "a finite number, 0 or more", holds)
}

/// A number that may be 0 or infinite.
pub(crate) fn not_negative(name: &'static str, value: impl Into<Option<f64>>) -> Result<()> {
    number(name, value.into(), "0 or more", |value| value >= 0.0)
}

/// A count of `least` or more.
pub(crate) fn at_least(
    name: &'static str,
    value: impl Into<Option<usize>>,
    least: usize,
) -> Result<()> {
    match value.into() {
        Some(value) if value < least => {
            Err(Error::option(name, format!("at least {least}"), value))
        }
        _ => Ok(()),
    }
}

/// A count or a number in `range`.
pub(crate) fn within<T: PartialOrd + Debug>(
    name: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    let expected = format!("from {:?} to {:?}", range.start(), range.end());
    Err(Error::option(name, expected, value))
}

/// How many of the `available` things, called `what`, to take: from 1 to all of them.
pub(crate) fn some_of(
    name: &'static str,
    value: usize,
    what: &str,
    available: usize,
) -> Result<()> {
    if (1..=available).contains(&value) {
        return Ok(());
    }
    let expected = format!("from 1 to the number of {what}, {available}");
    Err(Error::option(name, expected, value))
}

fn number(
    name: &'static str,
    value: Option<f64>,
    expected: &str,
    holds: fn(f64) -> bool,
) -> Result<()> {
    match value {
        Some(value) if !holds(value) => Err(Error::option(name, expected, value)),
        _ => Ok(()),
    }
}
