//! Removing erroneous fixes, and visits of which too little is left.

use rayon::prelude::*;

use super::floor::Floor;
use super::removal::total;
use super::scales::Scales;
use super::{Removals, Rule, Store};
use crate::trips::clean::distinct;
use crate::trips::fixes::stretches;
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
    let (times, scales) = (floor.times()?, Scales::of(&floor, runtime)?);
    let margin = options.margin.unwrap_or(scales.jitter);
    let mut limit = scales.speed_limit;
    if let Some(speed) = options.max_speed {
        (limit.speed, limit.tick) = (speed, scales.tick);
    }
    let outline = &floor.store.outline;
    let clean_path = |path: usize| {
        let all = paths.points(path);
        let mut fixes = distinct(floor.fixes, all.clone());
        let distinct = fixes.len();
        let mut removed = vec![(Rule::Repeated, all.len() - distinct, 0)];
        if !outline.is_empty() {
            fixes.retain(|&fix| {
                !runtime.is_cancelled() && outline.is_near(floor.point(fix), margin)
            });
            removed.push((Rule::Outside, distinct - fixes.len(), 0));
        }
        let inside = fixes.len();
        let sound = match options.max_speed {
            // Where time never passes there are no speeds.
            Some(_) if limit.tick > 0.0 => limit.enforce(fixes, runtime)?,
            Some(_) => fixes,
            None => limit.without_spikes(fixes, runtime)?,
        };
        let too_few = usize::from(sound.len() < options.min_fixes);
        removed.push((Rule::TooFast, inside - sound.len(), 0));
        removed.push((Rule::TooFewFixes, too_few * sound.len(), too_few));
        runtime.advance(all.len() as u64)?;
        Ok(((too_few == 0).then(|| stretches(&sound)), removed))
    };
    runtime.plan(times.len() as u64);
    let (parts, losses): (Vec<_>, Vec<_>) =
        runtime.install(|| (0..paths.len()).into_par_iter().map(clean_path).collect())?;

    let sources: Vec<_> = (0..paths.len())
        .filter(|&path| parts[path].is_some())
        .collect();
    let mut kept = paths.gather(&parts.into_iter().flatten().collect::<Vec<_>>(), runtime)?;
    if let Some(ids) = paths.ids() {
        kept = kept.with_ids(sources.iter().map(|&path| &ids[path]))?;
    }
    Ok(Cleaned {
        paths: kept,
        sources,
        removed: total(losses.concat()),
        max_speed: limit.speed,
        margin,
    })
}
