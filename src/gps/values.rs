//! Numbers and times as XML Schema spells them, and as receivers do.

use std::ops::Range;

use jiff::Timestamp;

use super::xml::Fault;
use crate::table::Times;

/// From 1973 to 2286. Other numbers are in some other unit, or are a year alone.
const UNIX_SECONDS: Range<f64> = 1e8..1e10;

fn is_missing(text: &str) -> bool {
    let words = ["", "na", "n/a", "nan", "null", "none"];
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn unreadable(text: &str, expected: &str) -> Fault {
    format!("'{text:.60}' is not {expected}")
}

/// Some programs write the decimal comma of their user's language.
pub(super) fn number(text: &str) -> Result<f64, Fault> {
    let text = text.trim();
    match text.parse().or_else(|_| text.replace(',', ".").parse()) {
        Ok(number) => Ok(number),
        Err(_) if is_missing(text) => Ok(f64::NAN),
        Err(_) => Err(unreadable(text, "a number")),
    }
}

/// Seconds since 1970, to the microsecond, and whether the text named a zone.
pub(super) fn time(text: &str) -> Result<(f64, bool), Fault> {
    // Nearly all are spelled as the standards require, which is quicker to parse.
    if let Ok(time) = text.parse::<Timestamp>() {
        return Ok((time.as_microsecond() as f64 / 1e6, true));
    }
    let mut times = Times::default();
    match times.push(text).and_then(|()| times.take()) {
        Ok(time) if time.dated || UNIX_SECONDS.contains(&time.values[0]) => {
            Ok((time.values[0], time.zone.is_some()))
        }
        _ if is_missing(text) => Ok((f64::NAN, false)),
        _ => Err(unreadable(text, "a time such as 2024-01-31T12:00:00Z")),
    }
}
