//! From a raw log, with one long track a mover, to its trips and stops.
//!
//! Lengths are in the log's own unit, or in metres on the globe, and durations are in the unit of
//! its times. Limits that are left open follow the log's own rate, noise and speed.
//!
//! ```
//! use pathkin::trips::{TripOptions, trips};
//! use pathkin::{Collection, Runtime, Space, Trajectories};
//!
//! // Ten minutes east, an hour at rest, and ten minutes more, with a fix a minute.
//! let east = |minute: i32| 500 * (minute.min(10) + (minute - 70).max(0));
//! let points: Vec<_> = (0..=80).flat_map(|minute| [f64::from(east(minute)), 0.0]).collect();
//! let times: Vec<_> = (0..=80).map(|minute| f64::from(60 * minute)).collect();
//! let mut log = Trajectories::builder(2, Space::Planar)?;
//! log.push(&points, Some(&times))?;
//!
//! let found = trips(&log.build(), &TripOptions::default(), &Runtime::new())?;
//! assert_eq!(found.paths.len(), 2);
//! assert_eq!((found.stops[0].start, found.stops[0].end), (600.0, 4200.0));
//! # Ok::<(), pathkin::Error>(())
//! ```

mod blocks;
pub(crate) mod calendar;
pub(crate) mod clean;
mod defaults;
pub(crate) mod fixes;
mod glitches;
pub(crate) mod halts;
pub(crate) mod removal;
mod sample;
pub(crate) mod spikes;
mod split;
pub(crate) mod stays;
pub(crate) mod survey;

use std::fmt::Debug;
use std::ops::Range;

use rayon::prelude::*;

pub use calendar::Period;
pub use clean::{Cleaned, clean};
pub use removal::{Removal, Removals, Rule};
pub use sample::LogSample;

use self::clean::Cleaner;
use self::defaults::Limits;
use self::fixes::{Fixes, stretches};
use self::halts::Halt;
use self::split::{Calendar, Splitter};
use self::survey::Survey;
use crate::runtime::Footprint;
use crate::{Collection, Error, Result, Runtime, Trajectories, check};

/// The options of [`trips`]. `None` is chosen from the log, and infinity turns a limit off.
///
/// Durations and speeds go by seconds, also if the times count milliseconds or less from 1970. If the
/// unit of the times is not evident, they go by that unit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TripOptions {
    /// A longer silence ends a trip.
    pub max_gap: Option<f64>,
    /// A mover that stays in one place for this long has stopped.
    pub min_stop: Option<f64>,
    /// The fixes of a stop are within this of its first.
    pub stop_radius: Option<f64>,
    /// No faster step is left.
    pub max_speed: Option<f64>,
    /// A trip travels at least this far.
    pub min_length: Option<f64>,
    /// Also ends a trip with each of these periods. Times must count from 1970.
    pub every: Option<Period>,
    /// For `every`, in time order: from when on the local clock is how many seconds ahead of the
    /// log's.
    pub clock_offsets: Vec<[f64; 2]>,
}

/// The result of [`trips`].
#[derive(Clone, Debug)]
pub struct Trips {
    /// One path a trip, by owner and then by time. If the log has ids, those of `a` are `a/1`, `a/2`...
    pub paths: Trajectories,
    /// Each trip's path in the log.
    pub owners: Vec<usize>,
    /// By owner and then by time.
    pub stops: Vec<Stop>,
    /// The fixes that are in no trip.
    pub removed: Removals,
    /// The options, with the values that were chosen. Those that need times are `None` without.
    pub params: TripOptions,
}

/// A time that a mover spent in one place.
#[derive(Clone, Debug, PartialEq)]
pub struct Stop {
    /// Its path in the log.
    pub owner: usize,
    /// When it arrived.
    pub start: f64,
    /// When it left.
    pub end: f64,
    /// The mean of its fixes.
    pub position: Vec<f64>,
}

/// Cleans a log, cuts it at stops, gaps and periods of the calendar, and leaves out what goes
/// nowhere. Paths with no times are not cut. Time and memory are linear in the number of fixes.
///
/// # Errors
/// If an option is out of range, or needs times that the log lacks.
pub fn trips(log: &Trajectories, options: &TripOptions, runtime: &Runtime) -> Result<Trips> {
    Footprint::PASS.check(log)?;
    let survey = Survey::of(Fixes::new(log), None, runtime)?;
    let slices = sample::slices(log, 0, log.total_len());
    Cutter::new(log, &slices, survey, options, runtime)?.cut(log, runtime)
}

/// The limits of [`trips`] for one log, with which its paths can be cut a few at a time.
/// [`LogSample`] makes one.
pub struct Cutter {
    survey: Survey,
    limits: Limits,
    options: TripOptions,
}

impl Cutter {
    /// Chooses the limits that `options` leaves open, by trial cuts in these `slices` of `log`.
    fn new(
        log: &Trajectories,
        slices: &[Range<usize>],
        survey: Survey,
        options: &TripOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        let fixes = Fixes::new(log);
        options.check(fixes)?;
        let cleaner = Cleaner::new(fixes, options.max_speed, &survey)?;
        let in_log_time = TripOptions {
            max_gap: options.max_gap.map(|gap| gap * cleaner.second),
            min_stop: options.min_stop.map(|stop| stop * cleaner.second),
            ..options.clone()
        };
        let choose = || Limits::choose(&cleaner, slices, &survey, &in_log_time, runtime);
        Ok(Self {
            limits: runtime.install(choose)?,
            survey,
            options: options.clone(),
        })
    }

    /// The trips and stops of some whole paths of the log. Owners are positions among those.
    ///
    /// # Errors
    /// If the runtime is cancelled, or memory runs out.
    pub fn cut(&self, log: &Trajectories, runtime: &Runtime) -> Result<Trips> {
        Footprint::PASS.check(log)?;
        let (fixes, limits, options) = (Fixes::new(log), self.limits, &self.options);
        let cleaner = Cleaner::new(fixes, options.max_speed, &self.survey)?;
        let second = cleaner.second;
        runtime.plan(log.total_len() as u64);
        let splitter = Splitter {
            speed_limit: cleaner.limit,
            limits,
            calendar: options.every.map(|every| Calendar {
                every,
                clock_offsets: &options.clock_offsets,
                second,
            }),
            runtime,
        };
        let split = |owner: usize| {
            let (run, [repeated, too_fast]) = cleaner.sound(log.points(owner), runtime)?;
            let found = splitter.split(&run)?;
            let (stopped, is_lost) = (found.stopped(), found.trips.is_empty());
            let travelled: usize = found.trips.iter().map(ExactSizeIterator::len).sum();
            let losses = [
                repeated,
                too_fast,
                (Rule::Stopped, stopped, usize::from(is_lost && stopped > 0)),
                (
                    Rule::WentNowhere,
                    run.len() - travelled - stopped,
                    usize::from(is_lost && stopped == 0),
                ),
            ];
            // The sliding method knows a stop only once it has seen the mover leave.
            let is_sliding = limits.is_gap_given && limits.is_stop_given && limits.is_radius_given;
            let is_known = |stop: &Halt| {
                !(is_sliding && stop.fixes.end < run.len() && splitter.is_cut(&run, stop.fixes.end))
            };
            let stops = found.stops.into_iter().filter(is_known).map(|stop| Stop {
                owner,
                start: stop.start,
                end: stop.end,
                position: fixes.position(stop.centre),
            });
            let trips = found
                .trips
                .into_iter()
                .map(|trip| (owner, stretches(&run[trip])));
            runtime.advance(log.item_len(owner) as u64)?;
            Ok((trips.collect(), (stops.collect(), losses)))
        };
        let (trips, (stops, losses)): (Vec<Vec<_>>, (Vec<Vec<_>>, Vec<_>)) =
            runtime.install(|| (0..log.len()).into_par_iter().map(split).collect())?;

        let (owners, kept): (Vec<_>, Vec<_>) = trips.into_iter().flatten().unzip();
        let timed = |limit: f64| fixes.are_timed().then_some(limit / second);
        Ok(Trips {
            paths: numbered(log.gather(&kept, runtime)?, log, &owners)?,
            owners,
            stops: stops.into_iter().flatten().collect(),
            removed: removal::total(losses.concat(), |fixes, paths| Removal { fixes, paths }),
            params: TripOptions {
                max_gap: options.max_gap.or(timed(limits.max_gap)),
                min_stop: options.min_stop.or(timed(limits.min_stop)),
                stop_radius: Some(limits.stop_radius),
                max_speed: options.max_speed.or(cleaner.max_speed()),
                min_length: Some(limits.min_length),
                ..options.clone()
            },
        })
    }
}

impl TripOptions {
    fn check(&self, fixes: Fixes<'_>) -> Result<()> {
        check::limit("max_gap", self.max_gap)?;
        check::limit("min_stop", self.min_stop)?;
        check::length("stop_radius", self.stop_radius)?;
        check::length("min_length", self.min_length)?;
        check_timed(fixes, "max_gap", self.max_gap)?;
        check_timed(fixes, "min_stop", self.min_stop)?;
        check_timed(fixes, "every", self.every)
    }
}

fn check_timed(fixes: Fixes<'_>, name: &'static str, value: Option<impl Debug>) -> Result<()> {
    match value.filter(|_| !fixes.are_timed() && !fixes.log.is_empty()) {
        Some(value) => Err(Error::option(
            name,
            "left out for paths with no times",
            value,
        )),
        None => Ok(()),
    }
}

/// Names the parts of the log's path `a` as `a/1`, `a/2` and so on, if the log has ids.
pub(crate) fn numbered(
    parts: Trajectories,
    log: &Trajectories,
    owners: &[usize],
) -> Result<Trajectories> {
    let Some(ids) = log.ids() else {
        return Ok(parts);
    };
    let groups = owners.chunk_by(|a, b| a == b);
    let named = groups.flat_map(|group| (1..).zip(group));
    parts.with_ids(named.map(|(number, &owner)| format!("{}/{number}", ids[owner])))
}
