//! Columns of times: plain numbers, dates, or times of day.

use jiff::tz::TimeZone;

use super::cells::is_same;
use super::dates::{self, DAY, Format, SECOND};
use super::numbers::{Numbers, is_missing, is_number};
use super::{Fault, Remedy, quoted};

/// A column's times. A missing one is NaN.
pub struct TimeColumn {
    /// Seconds, unless they are `numeric`.
    pub values: Vec<f64>,
    /// Whether they were plain numbers, whose unit is not known.
    pub numeric: bool,
    /// Whether they count from 1970.
    pub dated: bool,
    /// The name of the first time's zone. For an offset, that is UTC.
    pub zone: Option<String>,
}

/// Reads cells in the way that the first is written.
#[derive(Default)]
pub struct Times {
    /// Also holds the seconds of dates, as if the day came first where it could.
    pub(super) numbers: Numbers,
    name: String,
    format: Option<Format>,
    numeric: Option<bool>,
    dated: Option<bool>,
    zone: Option<String>,
    /// The rows that read otherwise if the month comes first, and the first such cell.
    month_first: Vec<(usize, f64)>,
    ambiguous: String,
    /// The first cell that rules out the day first, and the month first.
    faults: [Option<Fault>; 2],
    /// The file's latest time so far, and whether a time has ever gone back by half a day.
    latest: Option<f64>,
    falls: bool,
    /// Most rows have the date and the zone of the row before.
    last_date: (String, [Option<i64>; 2]),
    last_zone: (String, Option<TimeZone>),
}

impl Times {
    pub fn new(name: &str, format: Option<&str>) -> Self {
        Self {
            numbers: Numbers::new(name),
            name: name.into(),
            format: format.map(Format::new),
            numeric: format.map(|_| false),
            ..Self::default()
        }
    }

    pub(super) fn start_file(&mut self) {
        self.latest = None;
    }

    pub fn push(&mut self, cell: &str) -> Result<(), Fault> {
        if is_missing(cell) || *self.numeric.get_or_insert_with(|| is_number(cell)) {
            return self.numbers.push(cell);
        }
        let (row, at) = (self.numbers.next_row(), self.numbers.values.len());
        let readings = self.parse(cell).unwrap_or_default();
        let [day_first, month_first] =
            readings.map(|micros| micros.map_or(f64::NAN, |micros| micros as f64 / 1e6));
        self.numbers.values.push(day_first);
        let before = self.latest.replace(day_first);
        self.falls |= before.is_some_and(|before| before - day_first > 12.0 * 3600.0);
        if readings[0] != readings[1] {
            if self.month_first.is_empty() {
                self.ambiguous = cell.into();
            }
            self.month_first.push((at, month_first));
        }
        for order in (0..2).filter(|&order| readings[order].is_none()) {
            let fault = || Fault {
                remedy: Some(Remedy::TimeFormat),
                ..Fault::in_cell(
                    row,
                    cell,
                    &self.name,
                    "does not fit the column's spelling of times",
                )
            };
            if self.faults[1 - order].is_some() {
                return Err(fault());
            }
            self.faults[order].get_or_insert_with(fault);
        }
        Ok(())
    }

    /// Microseconds, if the day comes first and if the month does.
    fn parse(&mut self, cell: &str) -> Option<[Option<i64>; 2]> {
        let (dated, starts, clock, zone) = if let Some(format) = &self.format {
            let (start, clock, zone) = format.parse(cell)?;
            (start.is_some(), [start.or(Some(0)); 2], clock, zone)
        } else {
            if let Some(cell) = dates::with_colons(cell) {
                return self.parse(&cell);
            }
            let (date, time) = dates::split_date(cell);
            let (clock, zone) = if time.is_empty() {
                (0, "")
            } else {
                dates::clock(time)?
            };
            if !is_same(&self.last_date.0, date) {
                self.last_date = (date.into(), dates::date(date));
            }
            match self.last_date.1 {
                // Alone, 12:30 could be hours or minutes.
                _ if date.is_empty() && time.len() <= 5 => return None,
                _ if date.is_empty() => (false, [Some(0); 2], clock, zone),
                // A count of days, such as `3 10:00`.
                [None, None] if !time.is_empty() => {
                    let days: u16 = date
                        .trim_end_matches([' ', 'd', 'a', 'y', 's'])
                        .parse()
                        .ok()?;
                    (false, [Some(i64::from(days) * DAY); 2], clock, zone)
                }
                starts => (clock <= DAY + SECOND).then_some((true, starts, clock, zone))?,
            }
        };
        if *self.dated.get_or_insert(dated) != dated {
            return None;
        }
        if zone.is_empty() {
            return Some(starts.map(|start| Some(start? + clock)));
        }
        if self.last_zone.0 != zone {
            self.last_zone = (zone.into(), dates::zone(zone));
        }
        let zone = self.last_zone.1.as_ref()?;
        self.zone
            .get_or_insert_with(|| zone.iana_name().unwrap_or("UTC").into());
        Some(starts.map(|start| dates::to_utc(start? + clock, zone)))
    }

    /// Whether some dates could be read in two ways, and none has yet ruled either out.
    pub(super) fn is_ambiguous(&self) -> bool {
        !self.month_first.is_empty() && self.faults.iter().all(Option::is_none)
    }

    /// Takes the order of day and month from a reader of the same column that has gone further,
    /// and says whether that knew it.
    pub(super) fn settle_as(&mut self, scout: &mut Self) -> bool {
        self.faults = std::mem::take(&mut scout.faults);
        !self.is_ambiguous()
    }

    /// Drops the times so far.
    pub(super) fn discard(&mut self) {
        self.numbers.take();
        self.month_first.clear();
    }

    /// The times since the last call, if just one order of day and month fits them all.
    pub fn take(&mut self) -> Result<TimeColumn, Fault> {
        let mut values = self.numbers.take();
        match self.faults {
            [Some(_), _] => self
                .month_first
                .iter()
                .for_each(|&(row, time)| values[row] = time),
            [None, None] if !self.month_first.is_empty() => {
                let (cell, name) = (quoted(&self.ambiguous), quoted(&self.name));
                let problem = format!(
                    "dates such as {cell} in column {name} could have the day or the month first"
                );
                return Err(Fault::new(problem, Some(Remedy::TimeFormat)));
            }
            _ => {}
        }
        self.month_first.clear();
        let is_time_of_day =
            self.dated == Some(false) && self.format.is_none() && self.last_date.0.is_empty();
        if is_time_of_day && self.falls {
            let name = quoted(&self.name);
            let problem =
                format!("the times in column {name} have no date and seem to pass midnight");
            return Err(Fault::new(problem, Some(Remedy::DateColumn)));
        }
        Ok(TimeColumn {
            values,
            numeric: self.numeric != Some(false),
            dated: self.dated == Some(true),
            zone: self.zone.clone(),
        })
    }
}
