//! Cutting one clean track into trips and stops.

use std::ops::Range;

use super::blocks;
use super::calendar::{Period, local_time};
use super::defaults::Limits;
use super::fixes::squared_chord;
use super::halts::Halt;
use super::spikes::SpeedLimit;
use super::stays::shift;
use crate::{Result, Runtime};

/// So few fixes that end where they began are more likely errors of a mover at rest than a trip.
const WILD_TRIP: usize = 5;

pub(super) struct Splitter<'a> {
    pub speed_limit: SpeedLimit<'a>,
    pub limits: Limits,
    pub calendar: Option<Calendar<'a>>,
    pub runtime: &'a Runtime,
}

#[derive(Clone, Copy)]
pub(super) struct Calendar<'a> {
    pub every: Period,
    pub clock_offsets: &'a [[f64; 2]],
    /// The length of a second in the log's times.
    pub second: f64,
}

/// Trips and stops as positions in the track. A trip shares at most its two ends with stops.
#[derive(Default)]
pub(super) struct Split {
    pub trips: Vec<Range<usize>>,
    pub stops: Vec<Halt>,
}

impl Splitter<'_> {
    pub fn split(&self, run: &[usize]) -> Result<Split> {
        let mut found = Split::default();
        let (mut cuts, mut halts) = (Vec::new(), Vec::new());
        if self.speed_limit.fixes.are_timed() {
            cuts = blocks::filter(1..run.len(), |to| self.is_cut(run, to));
            if self.limits.min_stop.is_finite() {
                halts = self.halts(run, &cuts)?;
            }
        }
        let (mut start, mut halts) = (0, halts.into_iter());
        for end in cuts.into_iter().chain([run.len()]) {
            self.runtime.check()?;
            while halts
                .as_slice()
                .first()
                .is_some_and(|halt| halt.fixes.start < end)
                && let Some(halt) = halts.next()
            {
                let is_long = halt.duration() >= self.limits.min_stop;
                if is_long || self.is_terminal(run, start..end, &halt, halts.as_slice()) {
                    self.add_trips(run, start..halt.fixes.start + 1, &mut found.trips);
                    let last = halt.fixes.end - 1;
                    let fell_silent = halt.end > self.speed_limit.fixes.time(run[last]);
                    start = last + usize::from(fell_silent || halt.fixes.len() == 1);
                    self.add_stop(run, halt, &mut found);
                }
            }
            self.add_trips(run, start..end, &mut found.trips);
            start = end;
        }
        Ok(found)
    }

    /// Adds a stretch of travel, in one piece for each period of the calendar.
    fn add_trips(&self, run: &[usize], mut rest: Range<usize>, trips: &mut Vec<Range<usize>>) {
        while !rest.is_empty() {
            let len = self.calendar.map_or(rest.len(), |calendar| {
                let period = |&fix: &usize| {
                    let seconds = self.speed_limit.fixes.time(fix) / calendar.second;
                    let local = local_time(calendar.clock_offsets, seconds);
                    calendar.every.number(local)
                };
                let first = period(&run[rest.start]);
                1 + run[rest.start + 1..rest.end].partition_point(|fix| period(fix) <= first)
            });
            let trip = rest.start..rest.start + len;
            rest.start = trip.end;
            if self.goes_somewhere(&run[trip.clone()]) {
                trips.push(trip);
            }
        }
    }

    /// Jitter adds up to any length, so a trip must also get clear of where it began.
    fn goes_somewhere(&self, trip: &[usize]) -> bool {
        let (fixes, limits) = (self.speed_limit.fixes, &self.limits);
        let clear = limits.min_length.min(3.0 * limits.stop_radius);
        let is_clear = |&fix: &usize| fixes.distance(trip[0], fix) >= clear.max(f64::MIN_POSITIVE);
        // A stray fix and a silence are no journey, so half of the way must have been seen.
        let is_seen = |to: usize| {
            limits.is_length_given
                || !(self.is_silent(trip, to) || self.speed_limit.is_jump(trip, to))
        };
        let may_be_wild = fixes.are_timed() && !limits.is_length_given && trip.len() <= WILD_TRIP;
        let (mut length, mut seen) = (0.0, 0.0);
        trip[if may_be_wild { trip.len() - 1 } else { 0 }..]
            .iter()
            .rev()
            .any(is_clear)
            && (1..trip.len()).any(|to| {
                let step = fixes.distance(trip[to - 1], trip[to]);
                length += step;
                seen += if is_seen(to) { step } else { 0.0 };
                length.min(2.0 * seen) >= limits.min_length
            })
    }

    /// A boat that swings at anchor makes one stop, not one for each turn of the tide.
    fn add_stop(&self, run: &[usize], halt: Halt, found: &mut Split) {
        let limits = &self.limits;
        let travelled_until = found.trips.last().map_or(0, |trip| trip.end);
        let goes_on = |last: &&mut Halt| {
            let is_unbroken =
                || (last.fixes.end..=halt.fixes.start).all(|to| !self.is_cut(run, to));
            !limits.is_radius_given
                && travelled_until <= last.fixes.start + 1
                && squared_chord(&last.centre, &halt.centre).sqrt() <= limits.min_length
                && (!limits.is_gap_given || is_unbroken())
        };
        match found.stops.last_mut().filter(goes_on) {
            Some(last) => {
                let share = halt.fixes.len() as f64 / (last.fixes.len() + halt.fixes.len()) as f64;
                shift(&mut last.centre, &halt.centre, share);
                (last.fixes.end, last.end) = (halt.fixes.end, halt.end);
            }
            None => found.stops.push(halt),
        }
    }
}

impl Split {
    /// How many fixes are in a stop and in no trip.
    pub fn stopped(&self) -> usize {
        let is_stopped = |position: &usize| {
            let next = self
                .stops
                .partition_point(|stop| stop.fixes.end <= *position);
            self.stops
                .get(next)
                .is_some_and(|stop| stop.fixes.contains(position))
        };
        let ends = self
            .trips
            .iter()
            .flat_map(|trip| [trip.start, trip.end - 1]);
        let all: usize = self.stops.iter().map(|stop| stop.fixes.len()).sum();
        all - ends.filter(is_stopped).count()
    }
}
