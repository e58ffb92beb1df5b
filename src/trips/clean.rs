//! Removing repeats, spikes and glitches.

use std::ops::Range;

use rayon::prelude::*;

use super::fixes::{Fixes, stretches};
use super::removal::{Loss, total};
use super::spikes::SpeedLimit;
use super::survey::Survey;
use super::{Removal, Removals, Rule, blocks, check_timed};
use crate::runtime::Footprint;
use crate::{Collection, Result, Runtime, Trajectories, check};

/// The result of [`clean`].
#[derive(Clone, Debug)]
pub struct Cleaned {
    /// What is left of each path, which is at least one fix. The paths keep their ids and order.
    pub paths: Trajectories,
    /// What each rule removed.
    pub removed: Removals,
    /// The speed limit that was used, if there are times.
    pub max_speed: Option<f64>,
}

/// Removes repeated fixes, and those that jump away from their track.
///
/// With a `max_speed`, no faster step is left. With `None` the limit is four times the highest
/// speed that the log keeps up, and since that is a guess, a track that moves on from where it
/// jumped to is believed.
///
/// # Errors
/// If `max_speed` is not above 0, or is given for paths with no times.
pub fn clean(log: &Trajectories, max_speed: Option<f64>, runtime: &Runtime) -> Result<Cleaned> {
    Footprint::PASS.check(log)?;
    let fixes = Fixes::new(log);
    let cleaner = Cleaner::new(fixes, max_speed, &Survey::of(fixes, None, runtime)?)?;
    let clean_path = |path| {
        let (sound, losses) = cleaner.sound(log.points(path), runtime)?;
        runtime.advance(log.item_len(path) as u64)?;
        Ok((stretches(&sound), losses))
    };
    runtime.plan(log.total_len() as u64);
    let (kept, losses): (Vec<_>, Vec<_>) =
        runtime.install(|| (0..log.len()).into_par_iter().map(clean_path).collect())?;
    let mut paths = log.gather(&kept, runtime)?;
    if let Some(ids) = log.ids() {
        paths = paths.with_ids(ids)?;
    }
    Ok(Cleaned {
        paths,
        removed: total(losses.concat(), |fixes, paths| Removal { fixes, paths }),
        max_speed: max_speed.or(cleaner.max_speed()),
    })
}

pub(super) struct Cleaner<'a> {
    pub limit: SpeedLimit<'a>,
    /// The lower limit for fixes that jump away and come back, if the limit is not given.
    detour_speed: Option<f64>,
    /// How many units of the log's times make a second, or 1 if that is not evident.
    pub second: f64,
}

impl<'a> Cleaner<'a> {
    pub fn new(fixes: Fixes<'a>, max_speed: Option<f64>, survey: &Survey) -> Result<Self> {
        check::limit("max_speed", max_speed)?;
        check_timed(fixes, "max_speed", max_speed)?;
        let mut limit = SpeedLimit::guessed(fixes, survey);
        let second = survey.second.unwrap_or(1.0);
        if let Some(speed) = max_speed.map(|speed| speed / second) {
            (limit.speed, limit.ceiling, limit.tick) = (speed, speed, 0.0);
        }
        let detour_speed = max_speed.is_none().then_some(survey.detour_limit);
        Ok(Self {
            limit,
            detour_speed,
            second,
        })
    }

    /// The limit as a user would give it, if the log has times.
    pub fn max_speed(&self) -> Option<f64> {
        self.limit
            .fixes
            .are_timed()
            .then_some(self.limit.speed * self.second)
    }

    /// Those of one path's fixes that are sound, and the account of the others.
    pub fn sound(
        &self,
        all: Range<usize>,
        runtime: &Runtime,
    ) -> Result<(Vec<usize>, [Loss<Rule>; 2])> {
        let limit = &self.limit;
        let mut run = distinct(limit.fixes, all.clone());
        let distinct = run.len();
        // Spikes can hide a glitch, and the start of a glitch can pass for a spike.
        run = limit.without_glitches(run, runtime)?;
        let spiked = run.len();
        run = limit.without_spikes(run, runtime)?;
        if run.len() < spiked {
            run = limit.without_glitches(run, runtime)?;
        }
        run = match self.detour_speed {
            None => limit.enforce(run, runtime)?,
            Some(speed) if speed < limit.speed => {
                SpeedLimit { speed, ..*limit }.without_detours(run, runtime)?
            }
            Some(_) => run,
        };
        let losses = [
            (Rule::Repeated, all.len() - distinct, 0),
            (Rule::TooFast, distinct - run.len(), 0),
        ];
        Ok((run, losses))
    }
}

/// Those of one path's fixes that do not repeat the one before.
pub(crate) fn distinct(fixes: Fixes<'_>, all: Range<usize>) -> Vec<usize> {
    let repeats = blocks::filter(all.start + 1..all.end, |fix| fixes.repeats(fix));
    let (mut kept, mut next) = (Vec::with_capacity(all.len() - repeats.len()), all.start);
    for repeat in repeats.into_iter().chain([all.end]) {
        kept.extend(next..repeat);
        next = repeat + 1;
    }
    kept
}
