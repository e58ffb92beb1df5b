//! When two movers were near each other.
//!
//! Each track is cut into short runs of fixes, whose boxes in space and time go into a tree. A mover
//! then goes through its runs in time order, and follows only the runs whose boxes come near.

mod boxes;
mod runs;
mod watch;

use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;

use self::runs::{Log, Runs};
use self::watch::Watch;
use crate::engine::ANY;
use crate::runtime::{Allocation, Footprint};
use crate::trips::fixes::Fixes;
use crate::trips::survey::Survey;
use crate::{Collection, Error, Result, Runtime, Trajectories, check};

/// A long track is shared out in parts, of which there are about this many more than movers.
const MOST_PARTS: usize = 64;
const LEAST_PART: usize = 256;

/// The options of [`encounters`].
///
/// Durations are in seconds, also if the times count milliseconds or less from 1970. If the unit of
/// the times is not evident, they go by that unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EncounterOptions {
    /// Movers at this distance or nearer are together. In metres on the globe.
    pub radius: f64,
    /// Briefer encounters are left out.
    pub min_duration: f64,
    /// A mover's place is unknown during a longer silence. `None` follows the rate of the log, or
    /// that of the mover if it reports more slowly.
    pub max_gap: Option<f64>,
}

impl EncounterOptions {
    /// Every encounter within `radius`, however brief.
    pub fn new(radius: f64) -> Self {
        Self {
            radius,
            min_duration: 0.0,
            max_gap: None,
        }
    }
}

/// An unbroken time during which two movers were within the radius.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encounter {
    /// The position of one mover's path in the log.
    pub a: usize,
    /// That of the other, which is greater.
    pub b: usize,
    /// When they came within the radius.
    pub start: f64,
    /// When they left it, or when the place of one became unknown.
    pub end: f64,
    /// Their least distance.
    pub closest: f64,
    /// When they were first that near.
    pub at: f64,
}

/// The result of [`encounters`].
#[derive(Clone, Debug, PartialEq)]
pub struct Encounters {
    /// In order of `a`, `b` and `start`.
    pub found: Vec<Encounter>,
    /// The `max_gap` that was given, or that the rate of the whole log led to.
    pub max_gap: f64,
}

/// Finds when each two paths of `log` were within a radius of each other at the same time. Movers
/// go straight and at a steady speed between fixes, on the globe along great circles.
///
/// ```
/// use pathkin::encounters::EncounterOptions;
/// use pathkin::{Runtime, Space, Trajectories, encounters};
///
/// let mut log = Trajectories::builder(2, Space::Planar)?;
/// log.push(&[0.0, 0.0, 16.0, 0.0], Some(&[0.0, 16.0]))?;
/// log.push(&[16.0, 3.0, 0.0, 3.0], Some(&[0.0, 16.0]))?;
///
/// let met = encounters(&log.build(), &EncounterOptions::new(5.0), &Runtime::new())?.found[0];
/// assert_eq!((met.start, met.end, met.closest, met.at), (6.0, 10.0, 3.0, 8.0));
/// # Ok::<(), pathkin::Error>(())
/// ```
///
/// # Errors
/// If the paths have no times, an option is out of range, or the result does not fit in memory.
pub fn encounters(
    log: &Trajectories,
    options: &EncounterOptions,
    runtime: &Runtime,
) -> Result<Encounters> {
    check::length("radius", options.radius)?;
    check::length("min_duration", options.min_duration)?;
    check::not_negative("max_gap", options.max_gap)?;
    Footprint::PASS.check(log)?;
    log.check_comparable(log)?;
    if log.times().is_none() && !log.is_empty() {
        return Err(Error::NeedsTimes("finding encounters"));
    }
    runtime.install(|| {
        let survey = Survey::of(Fixes::new(log), None, runtime)?;
        let second = survey.second.unwrap_or(1.0);
        let gaps = match options.max_gap {
            Some(gap) => vec![gap * second; log.len()],
            None => runs::usual_gaps(log, &survey),
        };
        let log = Log::new(log, options.radius);
        let runs = Runs::new(&log, &gaps, runtime)?;
        let follow = match log.points.dimension {
            2 => follow::<2>,
            3 => follow::<3>,
            _ => follow::<ANY>,
        };

        runtime.plan(runs.all.len() as u64);
        let part_len = (runs.all.len() / MOST_PARTS).max(LEAST_PART);
        let of_mover = |own: &Range<usize>| {
            let starts = own.clone().into_par_iter().step_by(part_len);
            let part = |first| follow(&log, &runs, first..own.end.min(first + part_len), runtime);
            let mut found = gathered(starts.map(part).collect::<Result<_>>()?)?;
            found.sort_by_key(|encounter| encounter.b);
            found.dedup_by(|later, earlier| log.join(earlier, later));
            found.retain(|each| each.end - each.start >= options.min_duration * second);
            for encounter in &mut found {
                encounter.closest = log.distance(encounter.closest);
            }
            found.shrink_to_fit();
            Ok(found)
        };
        let found = runs.of_movers.par_iter().with_max_len(16).map(of_mover);
        Ok(Encounters {
            found: gathered(found.collect::<Result<_>>()?)?,
            max_gap: options.max_gap.unwrap_or(survey.usual_gap() / second),
        })
    })
}

/// The encounters of some runs of one mover with all later movers. Those with each are in time order.
fn follow<const D: usize>(
    log: &Log<'_>,
    runs: &Runs,
    own: Range<usize>,
    runtime: &Runtime,
) -> Result<Vec<Encounter>> {
    let (mut latest, mut found, mut near) = (HashMap::default(), Vec::new(), Vec::new());
    for run in &runs.all[own.clone()] {
        runs.near(run, log, &mut near);
        near.sort_unstable();
        for others in near.chunk_by(|&x, &y| runs.all[x].mover == runs.all[y].mover) {
            let pair = [run.mover, runs.all[others[0]].mover];
            let latest = latest.entry(pair[1]).or_insert(None);
            for &other in others {
                Watch::new(log, pair, latest, &mut found).runs::<D>(run, &runs.all[other]);
            }
            runtime.check()?;
        }
        if found.capacity() - found.len() < found.len() / 4 {
            let more = found.len() as u128;
            ROOM.reserve(&mut found, more)?;
        }
    }
    found.extend(latest.into_values().flatten());
    runtime.advance(own.len() as u64).map(|()| found)
}

const ROOM: Allocation<&str> = Allocation {
    what: "the encounters",
    advice: "use a smaller radius, or fewer movers at a time",
};

fn gathered(mut parts: Vec<Vec<Encounter>>) -> Result<Vec<Encounter>> {
    if parts.len() == 1 {
        return Ok(parts.swap_remove(0));
    }
    let mut all = Vec::new();
    ROOM.reserve(&mut all, parts.iter().map(|part| part.len() as u128).sum())?;
    for part in parts {
        all.extend(part);
    }
    Ok(all)
}
