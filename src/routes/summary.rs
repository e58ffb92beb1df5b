//! A few figures for each route or cluster.

use crate::statistics::median;
use crate::{Clustering, Error, Result, Runtime, Trajectories};

/// What the trips of one route have in common.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// How many there are.
    pub trips: usize,
    /// Their share of all the trips, one-offs included.
    pub share: f64,
    /// How many different movers made them.
    pub owners: usize,
    /// Their median length.
    pub length: f64,
    /// Their median duration, if they have times.
    pub duration: Option<f64>,
    /// Their mean distance from the medoid.
    pub spread: f64,
}

/// Sums up each route or cluster. `owners` has a number for the mover of each path.
///
/// # Errors
/// Unless the clustering and the owners are of these paths.
pub fn summarize(
    paths: &Trajectories,
    clustering: &Clustering,
    owners: &[usize],
    runtime: &Runtime,
) -> Result<Vec<Summary>> {
    let (lengths, durations) = (paths.travelled(runtime)?, paths.durations());
    summarize_measured(&lengths, durations.as_deref(), clustering, owners)
}

/// As [`summarize`], for paths of which only the lengths and durations are at hand.
pub(crate) fn summarize_measured(
    lengths: &[f64],
    durations: Option<&[f64]>,
    clustering: &Clustering,
    owners: &[usize],
) -> Result<Vec<Summary>> {
    Error::check_count("owners", owners.len(), lengths.len())?;
    let summary = |members: Vec<usize>| {
        let usual = |values: &[f64]| median(members.iter().map(|&path| values[path]));
        let mut movers: Vec<_> = members.iter().map(|&path| owners[path]).collect();
        movers.sort_unstable();
        movers.dedup();
        let distances = members.iter().map(|&path| clustering.distances[path]);
        Summary {
            trips: members.len(),
            share: members.len() as f64 / lengths.len() as f64,
            owners: movers.len(),
            length: usual(lengths).unwrap_or(0.0),
            duration: durations.and_then(usual),
            spread: distances.sum::<f64>() / members.len() as f64,
        }
    };
    Ok(clustering
        .members_among(lengths.len())?
        .into_iter()
        .map(summary)
        .collect())
}
