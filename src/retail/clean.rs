//! Removing erroneous fixes, and visits of which too little is left.

use rayon::prelude::*;

use super::floor::{Floor, gather, stretches};
use super::removal::{record, total};
use super::spikes::SpeedLimit;
use super::survey::Survey;
use super::{Removals, Rule, Store};
use crate::{Collection, Result, Runtime, Trajectories, check};

/// The options of [`clean`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CleanOptions {
    /// No faster step is left. With `None` the limit is four times the highest speed that the log
    /// keeps up, and since that is a guess, only fixes that jump away and come back are removed.
    pub max_speed: Option<f64>,
    /// How far outside the outline a fix may be. `None` allows for the log's noise.
    pub margin: Option<f64>,
    /// A path that is left with fewer fixes is removed. The default is 5.
    pub min_fixes: usize,
}

impl Default for CleanOptions {
    fn default() -> Self {
        Self {
            max_speed: None,
            margin: None,
            min_fixes: 5,
        }
    }
}

/// The result of [`clean`].
#[derive(Clone, Debug)]
pub struct Cleaned {
    /// What is left. The paths keep their ids and their order.
    pub paths: Trajectories,
    /// Each path's index in the input.
    pub sources: Vec<usize>,
    /// What each rule removed.
    pub removed: Removals,
    /// The speed limit that was used.
    pub max_speed: f64,
    /// The margin that was used.
    pub margin: f64,
}

/// Removes fixes that are repeated, outside the shop or too fast, and then paths with too few.
/// For GPS tracks, pass `Store::default()`.
///
/// # Errors
/// If an option is out of range, or the paths have no times in seconds.
pub fn clean(
    paths: &Trajectories,
    store: &Store,
    options: &CleanOptions,
    runtime: &Runtime,
) -> Result<Cleaned> {
    check::limit("max_speed", options.max_speed)?;
    check::length("margin", options.margin)?;
    check::at_least("min_fixes", options.min_fixes, 1)?;
    let floor = Floor::new(paths, store)?;
    let (times, survey) = (floor.times()?, Survey::of(&floor));
    let margin = options.margin.unwrap_or(survey.jitter);
    let limit = SpeedLimit {
        floor: &floor,
        times,
        speed: options.max_speed.unwrap_or(survey.speed_limit),
        tick: survey.tick,
        strict: options.max_speed.is_some(),
    };
    let outline = &floor.store.outline;
    let clean_path = |path: usize| {
        let (all, mut removed) = (paths.points(path), Removals::new());
        let repeats = |fix: usize| {
            fix > all.start
                && times[fix] == times[fix - 1]
                && floor.point(fix) == floor.point(fix - 1)
        };
        let mut fixes: Vec<_> = all.clone().filter(|&fix| !repeats(fix)).collect();
        let distinct = fixes.len();
        record(&mut removed, Rule::Repeated, all.len() - distinct, 0);
        if !outline.is_empty() {
            fixes.retain(|&fix| {
                !runtime.is_cancelled() && outline.is_near(floor.point(fix), margin)
            });
            record(&mut removed, Rule::Outside, distinct - fixes.len(), 0);
        }
        let sound = limit.sound(&fixes, runtime)?;
        record(&mut removed, Rule::TooFast, fixes.len() - sound.len(), 0);
        let too_few = usize::from(sound.len() < options.min_fixes);
        record(
            &mut removed,
            Rule::TooFewFixes,
            too_few * sound.len(),
            too_few,
        );
        runtime.advance(all.len() as u64)?;
        Ok(((too_few == 0).then(|| stretches(&sound)), removed))
    };
    runtime.plan(times.len() as u64);
    let parts: Vec<_> =
        runtime.install(|| (0..paths.len()).into_par_iter().map(clean_path).collect())?;

    let sources: Vec<_> = (0..paths.len())
        .filter(|&path| parts[path].0.is_some())
        .collect();
    let mut kept = gather(paths, parts.iter().filter_map(|(kept, _)| kept.clone()))?;
    if let Some(ids) = paths.ids() {
        kept = kept.with_ids(sources.iter().map(|&path| &ids[path]))?;
    }
    Ok(Cleaned {
        paths: kept,
        sources,
        removed: total(parts.iter().map(|(_, removed)| removed)),
        max_speed: limit.speed,
        margin,
    })
}
