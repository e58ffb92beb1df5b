//! One time as people write it: a date, then a time of day, then a zone.

use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

pub(super) const SECOND: i64 = 1_000_000;
pub(super) const DAY: i64 = 86_400 * SECOND;
const EPOCH: Date = Date::constant(1970, 1, 1);
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Splits a time where its time of day starts.
pub(super) fn split_date(text: &str) -> (&str, &str) {
    let Some(colon) = text.bytes().position(|byte| byte == b':') else {
        return (text, "");
    };
    let hours = text
        .bytes()
        .take(colon)
        .rev()
        .take_while(u8::is_ascii_digit);
    text.split_at(colon - hours.count())
}

pub(super) fn is_date(text: &str) -> bool {
    date(split_date(text).0) != [None; 2]
}

pub(super) fn is_clock(text: &str) -> bool {
    clock(text).is_some_and(|(_, zone)| zone.len() < 7)
}

/// The start of a date in microseconds since 1970, if its day comes first and if its month does.
/// The year must have four digits, since a shorter one could be the day.
pub(super) fn date(text: &str) -> [Option<i64>; 2] {
    let text = text.trim_end_matches(['T', ' ']);
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let month = |word: &str| {
        let is_it = |name: &&str| word.len() >= 3 && name.starts_with(&word.to_lowercase());
        word.parse()
            .ok()
            .or_else(|| Some(MONTHS.iter().position(is_it)? as i8 + 1))
    };
    let start = |year: &str, name: &str, day: &str| {
        let date = Date::new(year.parse().ok()?, month(name)?, day.parse().ok()?).ok()?;
        (year.len() == 4).then(|| date.duration_since(EPOCH).as_secs() * SECOND)
    };
    match words[..] {
        [all] if all.len() == 8 => [start(&all[..4], &all[4..6], &all[6..]); 2],
        [year, month, day] if year.len() == 4 && year.parse::<u16>().is_ok() => {
            [start(year, month, day); 2]
        }
        [a, b, year] | [_, a, b, year] => [start(year, b, a), start(year, a, b)],
        _ => [None; 2],
    }
}

/// A time of day in microseconds, and the text after it. Hours may run on, as a duration's do.
pub(super) fn clock(text: &str) -> Option<(i64, &str)> {
    let mut rest = Some(text).filter(|text| text.len() < 100)?;
    let mut digits_after = |marks: &[char]| {
        let text = if marks.is_empty() {
            rest
        } else {
            rest.strip_prefix(marks)?
        };
        let digits;
        (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        Some(digits)
    };
    let mut hours: i64 = digits_after(&[])?.parse::<u16>().ok()?.into();
    let sixtieths = |digits: &str| digits.parse::<i64>().ok().filter(|&value| value <= 60);
    let mut micros = sixtieths(digits_after(&[':'])?)? * 60 * SECOND;
    if let Some(seconds) = digits_after(&[':']) {
        let fraction = digits_after(&['.', ',']).unwrap_or_default();
        let places = fraction.bytes().zip([100_000, 10_000, 1000, 100, 10, 1]);
        micros += sixtieths(seconds)? * SECOND;
        micros += places
            .map(|(digit, place)| i64::from(digit - b'0') * place)
            .sum::<i64>();
    }
    rest = rest.trim_start();
    for (half, offset) in [("am", 0), ("pm", 12)] {
        let word = rest
            .split(' ')
            .next()
            .filter(|_| rest.len() > 1)
            .unwrap_or_default();
        if word.eq_ignore_ascii_case(half) && hours <= 12 {
            (hours, rest) = (hours % 12 + offset, rest[2..].trim_start());
        }
    }
    // A spreadsheet's date comes with midnight, which the time from another column then follows.
    let later = (hours == 0 && micros == 0).then(|| clock(rest)).flatten();
    later.or(Some((hours * 3600 * SECOND + micros, rest)))
}

/// A zone that has one meaning. Abbreviations such as BST have several.
pub(super) fn zone(text: &str) -> Option<TimeZone> {
    let offset = ["UTC", "GMT", "Z"]
        .iter()
        .find_map(|name| text.strip_prefix(name));
    match offset.unwrap_or(text) {
        "" => Some(TimeZone::UTC),
        offset if offset.starts_with(['+', '-']) => {
            let digits = offset[1..].replace(':', "");
            let value: i32 = digits.parse().ok().filter(|_| digits.len() <= 4)?;
            let minutes = if digits.len() > 2 {
                value / 100 * 60 + value % 100
            } else {
                value * 60
            };
            let seconds = if offset.starts_with('-') { -60 } else { 60 } * minutes;
            Some(TimeZone::fixed(Offset::from_seconds(seconds).ok()?))
        }
        name => TimeZone::get(name).ok().filter(|_| name.contains('/')),
    }
}

/// The instant at which clocks in `zone` show `local`; in a repeated hour, the first.
pub(super) fn to_utc(local: i64, zone: &TimeZone) -> Option<i64> {
    if let Ok(offset) = zone.to_fixed_offset() {
        return Some(local - i64::from(offset.seconds()) * SECOND);
    }
    let shown = EPOCH
        .to_datetime(Time::midnight())
        .checked_add(SignedDuration::from_micros(local));
    zone.to_timestamp(shown.ok()?)
        .ok()
        .map(Timestamp::as_microsecond)
}

/// A time that has no marks in its date and clock, such as `20240131T101500Z`, with colons.
pub(super) fn with_colons(text: &str) -> Option<String> {
    let are_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let (date, clock, rest) = (text.get(..8)?, text.get(9..15)?, text.get(15..)?);
    let is_whole = !rest.starts_with(|next: char| next.is_ascii_digit());
    (are_digits(date) && ["T", " "].contains(&&text[8..9]) && are_digits(clock) && is_whole).then(
        || {
            format!(
                "{date} {}:{}:{}{rest}",
                &clock[..2],
                &clock[2..4],
                &clock[4..]
            )
        },
    )
}

/// A `strptime` format, in jiff's dialect. Its zone is cut out, and read by [`zone`].
pub(super) struct Format {
    pattern: String,
    /// Where in the pattern the zone was.
    zone_at: Option<usize>,
}

impl Format {
    pub fn new(format: &str) -> Self {
        let mut pattern = format.replace("%Z", "%z");
        for (given, known) in [
            ("%g", "%f"),
            ("%n", "%f"),
            ("%c", "%F %T"),
            ("%x", "%F"),
            ("%X", "%T"),
        ] {
            pattern = pattern.replace(given, known);
        }
        let zone_at = pattern.find("%z");
        let pattern = pattern.replacen("%z", "", 1);
        Self { pattern, zone_at }
    }

    /// The date if there is one, the time of day, and the text of the zone.
    pub fn parse<'a>(&self, text: &'a str) -> Option<(Option<i64>, i64, &'a str)> {
        let (parts, zone) = if let Some(at) = self.zone_at {
            let (_, len) = BrokenDownTime::parse_prefix(&self.pattern[..at], text).ok()?;
            let rest = text.get(len..)?.trim_start();
            let in_zone = |letter: char| letter.is_alphanumeric() || "+-:/_".contains(letter);
            let after = rest.trim_start_matches(in_zone);
            let zone = Some(&rest[..rest.len() - after.len()]).filter(|zone| !zone.is_empty())?;
            let parts = BrokenDownTime::parse(&self.pattern, [&text[..len], after].concat());
            (parts.ok()?, zone)
        } else {
            (BrokenDownTime::parse(&self.pattern, text).ok()?, "")
        };
        let (day, month) = (parts.day().unwrap_or(1), parts.month().unwrap_or(1));
        let date = parts
            .to_date()
            .or(Date::new(parts.year().unwrap_or(1970), month, day))
            .ok()?;
        let start = date.duration_since(EPOCH).as_secs() * SECOND;
        let part = |value: Option<i8>| i64::from(value.unwrap_or(0)) * SECOND;
        let fraction = i64::from(parts.subsec_nanosecond().unwrap_or(0) / 1000);
        let hour = parts
            .to_time()
            .map_or(parts.hour(), |time| Some(time.hour()));
        let clock = 3600 * part(hour) + 60 * part(parts.minute()) + part(parts.second()) + fraction;
        let offset = parts.offset().map_or(0, Offset::seconds);
        let clock = clock - i64::from(offset) * SECOND;
        Some(match parts.year() {
            Some(_) => (Some(start), clock, zone),
            None => (None, start + clock, zone),
        })
    }
}
