//! Numbers and times as XML Schema spells them, and as receivers do.

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveTime};

use super::xml::Fault;

const SECONDS_A_DAY: f64 = 86_400.0;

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
    let zoned = DateTime::parse_from_rfc3339(text).or_else(|_| text.parse());
    let zoned = zoned.map(|time: DateTime<FixedOffset>| (time.to_utc(), true));
    let parsed = zoned
        .or_else(|_| format!("{text}Z").parse().map(|time| (time, false)))
        .or_else(|_| {
            let day: NaiveDate = text.parse()?;
            chrono::ParseResult::Ok((day.and_time(NaiveTime::MIN).and_utc(), false))
        });
    match parsed {
        // In chrono, 24 is the year 24.
        Ok((time, zoned)) if text.find('-') == Some(4) => {
            Ok((time.timestamp_micros() as f64 / 1e6, zoned))
        }
        _ if is_missing(text) => Ok((f64::NAN, false)),
        _ if text.contains("T24:00:00") => time(&text.replace("T24:", "T00:"))
            .map(|(seconds, zoned)| (seconds + SECONDS_A_DAY, zoned)),
        _ => Err(unreadable(text, "a time such as 2024-01-31T12:00:00Z")),
    }
}
