//! Choosing the limits from the log.
//!
//! A stop is small and long compared with a trip, and a trip is what lies between stops. So a
//! sample of the log is split several times, each time with limits that suit the last trips found.

use std::ops::Range;

use rayon::prelude::*;

use super::TripOptions;
use super::clean::Cleaner;
use super::halts::GAP_TICKS;
use super::split::Splitter;
use super::survey::Survey;
use crate::{Result, Runtime};

const ROUNDS: usize = 6;
/// A winding trip, such as a round of a shop, takes this many times as long as a dash across.
const WINDING: f64 = 10.0;
/// In seconds: longer than a wait at a light or a bus stop, and the usual choice in travel surveys.
const USUAL_STOP: f64 = 300.0;
/// In metres a second. A walker is well above this, and so is never taken to have stopped.
const SLOWER_THAN_WALKING: f64 = 1.0 / 3.0;
/// In metres: how far a satellite receiver at rest can wander indoors, or a boat at its mooring.
const WANDER: f64 = 100.0;
/// Ground that reaches this many radii of a stop is more than one place.
const LEAST_GROUND: f64 = 12.0;

/// What a track is split by.
#[derive(Clone, Copy)]
#[allow(clippy::struct_excessive_bools, reason = "one for each option")]
pub(super) struct Limits {
    pub max_gap: f64,
    pub min_stop: f64,
    pub stop_radius: f64,
    pub min_length: f64,
    /// A longer jump cuts the track.
    pub max_jump: f64,
    /// A step that takes no longer than this is no silence, even between bursts of fixes.
    pub usual_wait: f64,
    /// The usual speed of a trip.
    pub pace: f64,
    pub is_gap_given: bool,
    pub is_stop_given: bool,
    pub is_radius_given: bool,
    pub is_length_given: bool,
}

/// The typical trip.
#[derive(Clone, Copy, Default)]
struct Typical {
    /// How far it gets from its start.
    reach: f64,
    duration: f64,
    pace: f64,
    /// Whether it is all of its path.
    is_whole: bool,
}

impl Limits {
    pub fn choose(
        cleaner: &Cleaner<'_>,
        slices: &[Range<usize>],
        survey: &Survey,
        options: &TripOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        let scales = Scales { cleaner, survey };
        let given = [options.max_gap, options.min_stop, options.stop_radius];
        let (typical, min_stop) = if given.iter().all(Option::is_some) {
            (Typical::default(), f64::INFINITY)
        } else {
            scales.settle(slices, runtime)?
        };
        let usual = scales.limits(typical, min_stop);
        // A traveller must be able to cross the circle of a stop well within its time.
        let crossing = options
            .stop_radius
            .map_or(0.0, |radius| radius / typical.pace);
        let min_stop = options.min_stop.unwrap_or(min_stop.max(4.0 * crossing));
        let stop_radius = scales.limits(typical, min_stop).stop_radius;
        let least_gap = options.min_stop.filter(|stop| stop.is_finite());
        let min_length = options
            .stop_radius
            .map_or(usual.min_length, |radius| 4.0 * radius);
        Ok(Self {
            max_gap: options
                .max_gap
                .unwrap_or(usual.max_gap.max(least_gap.unwrap_or(0.0))),
            min_stop,
            stop_radius: options
                .stop_radius
                .unwrap_or(stop_radius.min(usual.stop_radius)),
            min_length: options.min_length.unwrap_or(min_length),
            max_jump: usual.max_jump.max(min_length),
            usual_wait: usual.usual_wait,
            pace: typical.pace,
            is_gap_given: options.max_gap.is_some(),
            is_stop_given: options.min_stop.is_some(),
            is_radius_given: options.stop_radius.is_some(),
            is_length_given: options.min_length.is_some(),
        })
    }
}

struct Scales<'a> {
    cleaner: &'a Cleaner<'a>,
    survey: &'a Survey,
}

impl Scales<'_> {
    /// The typical trip, and the shortest stop.
    fn settle(&self, slices: &[Range<usize>], runtime: &Runtime) -> Result<(Typical, f64)> {
        let (fixes, survey) = (self.cleaner.limit.fixes, self.survey);
        let clean = |slice| Ok(self.cleaner.sound(slice, runtime)?.0);
        let sample: Vec<_> = slices
            .par_iter()
            .cloned()
            .map(clean)
            .collect::<Result<_>>()?;
        let unsplit = Limits {
            max_gap: GAP_TICKS * GAP_TICKS * survey.slow_tick,
            min_length: 0.0,
            ..self.limits(Typical::default(), f64::INFINITY)
        };
        let whole = self.typical(&sample, unsplit, runtime)?.unwrap_or_default();
        if !fixes.are_timed() {
            return Ok((whole, f64::INFINITY));
        }
        let crossing = whole.reach / survey.top_speed.max(whole.pace);
        // Five minutes mean nothing in another unit of time, or to a log that cannot see them.
        let usual = survey.second.map(|second| USUAL_STOP * second);
        let Some(usual) = usual.filter(|&usual| survey.slow_tick <= usual) else {
            return self.by_own_scale(&sample, whole, crossing, runtime);
        };
        // A floor that is crossed in a minute or so has no traffic lights, and far briefer stops.
        // Several fixes a second are the mark of indoor tags, so their floor may be larger.
        let is_tagged = survey
            .second
            .is_some_and(|second| survey.tick <= second / 2.0);
        if !fixes.are_on_earth() && crossing < if is_tagged { usual } else { usual / 3.0 } {
            let (typical, min_stop) = self.by_own_scale(&sample, whole, crossing, runtime)?;
            return Ok((typical, min_stop.min(usual)));
        }
        let (typical, _) = self.refine(&sample, whole, usual, |_| usual, runtime)?;
        // Grazing cattle get far, but too slowly to leave the circle of a stop in five minutes.
        let radius = self.limits(typical, usual).stop_radius;
        let is_slow = survey.top_speed.max(typical.pace) * usual < 3.0 * radius;
        if is_slow && whole.reach > LEAST_GROUND * radius {
            let (typical, min_stop) = self.by_own_scale(&sample, whole, crossing, runtime)?;
            return Ok((typical, min_stop.max(usual)));
        }
        Ok((typical, usual))
    }

    /// As `settle`, with stops that are measured by the trips between them. `whole` is the typical
    /// track, and `crossing` is how long a dash across its ground takes.
    fn by_own_scale(
        &self,
        sample: &[Vec<usize>],
        whole: Typical,
        crossing: f64,
        runtime: &Runtime,
    ) -> Result<(Typical, f64)> {
        if !crossing.is_normal() {
            return Ok((whole, f64::INFINITY));
        }
        let suitable = |trip: f64| (trip / 3.0).max(4.0 * self.survey.slow_tick);
        let from = |trip: f64| self.refine(sample, whole, suitable(trip), suitable, runtime);
        // A trip may cross the ground once, as a ferry's does, or wind all over it. The shorter
        // stops are right if they only part repeats, and wrong if they shred each trip.
        let (direct, winding) = (from(crossing)?, from(WINDING * crossing)?);
        let is_shredded = 2.0 * direct.0.reach < winding.0.reach;
        let (typical, min_stop) = if is_shredded { winding } else { direct };
        // Paths that are trips already stay whole, unless they halt for as long as several trips.
        let patience = if typical.is_whole {
            3.0 * typical.duration
        } else {
            0.0
        };
        Ok((typical, min_stop.max(patience)))
    }

    /// Splits the sample until the limits suit the trips that they give.
    fn refine(
        &self,
        sample: &[Vec<usize>],
        mut typical: Typical,
        mut min_stop: f64,
        stop_for: impl Fn(f64) -> f64,
        runtime: &Runtime,
    ) -> Result<(Typical, f64)> {
        for _ in 0..ROUNDS {
            let before = self.limits(typical, min_stop);
            let Some(found) = self.typical(sample, before, runtime)? else {
                break;
            };
            (typical, min_stop) = (found, stop_for(found.duration));
            let radius = self.limits(typical, min_stop).stop_radius;
            let is_near = |a: f64, b: f64| (a - b).abs() <= 0.05 * a;
            if is_near(before.min_stop, min_stop) && is_near(before.stop_radius, radius) {
                break;
            }
        }
        Ok((typical, min_stop))
    }

    /// The limits that suit a typical trip.
    fn limits(&self, typical: Typical, min_stop: f64) -> Limits {
        let (fixes, survey) = (self.cleaner.limit.fixes, self.survey);
        let mut radius = (typical.reach / 30.0).min(typical.pace * min_stop / 4.0);
        if fixes.are_on_earth() {
            let seconds = survey.second.map(|second| min_stop / second);
            let seconds = seconds.or((!fixes.are_timed()).then_some(USUAL_STOP));
            radius = radius.min(seconds.map_or(f64::INFINITY, |time| SLOWER_THAN_WALKING * time));
        }
        if fixes.are_timed() {
            radius = radius.max(3.0 * survey.jitter);
        }
        if fixes.are_timed() && fixes.are_on_earth() {
            // Brisk movers on a small ground, such as a pitch, are more than a receiver's wander.
            let is_brisk = |second: f64| typical.pace * second > SLOWER_THAN_WALKING;
            let is_brisk = survey.second.is_some_and(is_brisk);
            radius = radius.max(if is_brisk {
                WANDER.min(typical.reach / LEAST_GROUND)
            } else {
                WANDER
            });
        }
        Limits {
            max_gap: min_stop.max(survey.usual_gap()),
            min_stop,
            stop_radius: radius,
            min_length: 4.0 * radius,
            max_jump: (4.0 * radius).max(typical.reach / 2.0),
            usual_wait: (GAP_TICKS * survey.tick).max(2.0 * survey.slow_tick),
            pace: typical.pace,
            is_gap_given: false,
            is_stop_given: false,
            is_radius_given: false,
            is_length_given: false,
        }
    }

    fn typical(
        &self,
        sample: &[Vec<usize>],
        limits: Limits,
        runtime: &Runtime,
    ) -> Result<Option<Typical>> {
        let fixes = self.cleaner.limit.fixes;
        let splitter = Splitter {
            speed_limit: self.cleaner.limit,
            limits,
            calendar: None,
            runtime,
        };
        let measure = |run: &Vec<usize>| {
            let trips = splitter.split(run)?.trips.into_iter().map(|trip| {
                let (is_whole, trip) = (trip.len() == run.len(), &run[trip]);
                let duration = fixes.elapsed(trip[0], trip[trip.len() - 1]);
                Typical {
                    reach: fixes.reach(trip),
                    duration,
                    pace: fixes.length(trip) / duration,
                    is_whole,
                }
            });
            Ok(trips.collect::<Vec<_>>())
        };
        let mut trips = sample
            .par_iter()
            .map(measure)
            .collect::<Result<Vec<_>>>()?
            .concat();
        // With these weights neither many moored boats nor one long flight decides the median.
        let weight = |trip: &Typical| trip.reach.sqrt();
        let half = trips.iter().map(weight).sum::<f64>() / 2.0;
        let mut median = |of: fn(&Typical) -> f64| {
            trips.sort_by(|a, b| of(a).total_cmp(&of(b)));
            let mut sum = 0.0;
            let reaches_half = |trip: &&Typical| {
                sum += weight(trip);
                sum >= half
            };
            trips.iter().find(reaches_half).map(of)
        };
        let mut typical = || {
            Some(Typical {
                reach: median(|trip| trip.reach)?,
                duration: median(|trip| trip.duration)?,
                pace: median(|trip| trip.pace)?,
                is_whole: median(|trip| f64::from(trip.is_whole))? > 0.0,
            })
        };
        Ok(typical())
    }
}
