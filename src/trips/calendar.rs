//! Days, months and years on the local clock.

pub(crate) const DAY: f64 = 86_400.0;

/// A period of the calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it")]
pub enum Period {
    Day,
    Month,
    Year,
}

impl Period {
    /// The number of the period that holds a local time, in seconds since 1970.
    pub(super) fn number(self, time: f64) -> f64 {
        let day = (time / DAY).floor();
        // Counted from March of the year 0, leap days come last in each year, century and era.
        let since = day + 719_468.0;
        let centuries = ((4.0 * since + 3.0) / 146_097.0).floor();
        let in_century = since - (146_097.0 * centuries / 4.0).floor();
        let years = ((4.0 * in_century + 3.0) / 1461.0).floor();
        let in_year = in_century - (1461.0 * years / 4.0).floor();
        let from_march = ((5.0 * in_year + 2.0) / 153.0).floor();
        let month = 12.0 * (100.0 * centuries + years) + from_march + 2.0;
        match self {
            Self::Day => day,
            Self::Month => month,
            Self::Year => (month / 12.0).floor(),
        }
    }
}

/// A time on the local clock. `offsets` say from when on it is how many seconds ahead of the log's.
pub(crate) fn local_time(offsets: &[[f64; 2]], time: f64) -> f64 {
    let changes = offsets.partition_point(|&[from, _]| from <= time);
    time + changes.checked_sub(1).map_or(0.0, |last| offsets[last][1])
}
