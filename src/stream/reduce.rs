//! Exactly k centres: weighted k-median on a level of the hierarchy.

use rayon::prelude::*;

use super::facility::Solution;
use super::groups::Groups;
use super::level::Centers;
use super::options::{CHOICE, LARGE_BUDGET};
use super::points::distance;
use super::seeding::seed_centers;
use super::store::LABELS;
use super::summary::Members;
use super::tree::Tree;
use super::{Focus, Hierarchy, Level, Points, generator};
use crate::{Error, Result, Runtime, check};

const MEDOID_ROUNDS: usize = 5;
/// A coarser level is used if it still has this many centres for each one wanted, and in all.
const AMPLE_RATIO: usize = 32;
const AMPLE_LEN: usize = 16_384;
/// With many axes no tree spares any distance, so the sample gives only this many coordinates, or
/// else just enough points to choose among.
const SAMPLE_VALUES: usize = 1 << 19;

impl Hierarchy {
    /// Exactly `k` input points, chosen to make the mean distance to the nearest of them low.
    ///
    /// Every input point counts towards one centre, within whose radius it lies. A centre takes
    /// whole clusters of the hierarchy or, if the finest level has under `16 k` of them, even shares.
    ///
    /// # Errors
    /// If `k` is 0, or more than the finest level and the sample hold.
    pub fn reduce(&self, k: usize, seed: u64, runtime: &Runtime) -> Result<Level> {
        check::some_of("k", k, "points", self.clustered_count())?;
        if k >= LARGE_BUDGET && k == self.levels()[0].len() {
            // The pass has chosen these from all the points, which the sample could not improve on.
            return self.select(k, &Focus::default(), runtime);
        }
        let candidates = self.candidates(k)?;
        if k > candidates.len() {
            let most = candidates.len();
            let expected = format!("at most {most} here (cluster the points with a budget of {k})");
            return Err(Error::option("k", expected, k));
        }
        let measured = candidates.points().measured(self.embedding());
        let (points, weights) = (measured.points(), candidates.weights());
        runtime.plan(2 * k as u64);
        let solution = runtime.install(|| {
            let open = seed_centers(points, weights, k, &mut generator(seed, &[]), runtime)?;
            let mut solution = attach(points, open, runtime)?;
            for round in 0..MEDOID_ROUNDS {
                let clusters = Groups::new(&solution.labels, k);
                let moved = solution
                    .open
                    .par_iter()
                    .enumerate()
                    .map(|(label, &current)| {
                        runtime.check()?;
                        Ok(medoid(points, weights, clusters.members(label), current))
                    });
                solution = attach(points, moved.collect::<Result<_>>()?, runtime)?;
                runtime.advance(((k + round) / MEDOID_ROUNDS) as u64)?;
            }
            Ok(solution)
        })?;
        let members = Members {
            points: candidates.points(),
            first: 0,
            indices: Some(candidates.indices()),
            extents: Some((weights, candidates.radii())),
        };
        let centers = members.merge(points, &solution, |row| row);
        Ok(self.level_of(centers))
    }

    /// The weighted points that `k` centres are chosen from.
    fn candidates(&self, k: usize) -> Result<Level> {
        let levels = self.levels();
        let ample = |level: &Level| level.len() >= AMPLE_LEN.max(k * AMPLE_RATIO);
        let number = levels.iter().rposition(ample).unwrap_or(0);
        let level = self.stack.checked_level(number)?;
        // With too little choice on the finest level, the sample joins it.
        let whole_input = self.sample_len() == self.clustered_count();
        if whole_input || level.len() < k * CHOICE {
            return self.finest_with_sample((SAMPLE_VALUES / self.dimension()).max(k * CHOICE));
        }
        Ok(level.clone())
    }

    /// Each finest cluster, shared evenly among its centre and its members among up to `most` points
    /// of the sample.
    fn finest_with_sample(&self, most: usize) -> Result<Level> {
        let (finest, (sample, rows)) = (self.stack.checked_level(0)?, self.checked_sample()?);
        let most = most.min(rows.len());
        let slot = |member: usize| member * rows.len() / most;
        let label = |member| self.finest_labels()[rows[slot(member)] as usize] as u32;
        let labels: Vec<u32> = (0..most).map(label).collect();
        if labels.iter().any(|&label| label as usize >= finest.len()) {
            return Err(self.stack.damaged(LABELS));
        }
        let sampled = Groups::new(&labels, finest.len());
        let measure = |point| sample.with(point).measured(self.embedding()).values;
        let mut centers = Centers::default();
        for (at, center) in finest.points().rows().enumerate() {
            let (index, weight) = (finest.indices()[at], finest.weights()[at]);
            let members = sampled
                .members(at)
                .iter()
                .map(|&member| slot(member as usize));
            let others = members
                .map(|member| (sample.row(member), rows[member]))
                .filter(|&(_, row)| row != index);
            let shares = 1 + others.clone().count() as i64;
            if shares > weight {
                return Err(self.stack.damaged(LABELS));
            }
            for (share, (point, row)) in (0..).zip([(center, index)].into_iter().chain(others)) {
                let weight = weight / shares + i64::from(share < weight % shares);
                let radius = match weight {
                    1 => 0.0,
                    _ => finest.radii()[at] + distance(&measure(point), &measure(center)),
                };
                centers.push(point, weight, row, radius);
            }
        }
        Ok(self.level_of(centers))
    }
}

/// Attaches every point to the nearest of `open`, and each of those to itself.
fn attach(points: Points<'_>, open: Vec<usize>, runtime: &Runtime) -> Result<Solution> {
    let sites = points.gather(open.iter().copied());
    let mut labels = Tree::new(points.with(&sites), runtime)?.nearest(points, runtime)?;
    for (label, &row) in (0..).zip(&open) {
        labels[row] = label;
    }
    Ok(Solution { open, labels })
}

/// A member that serves the cluster at least as well as `current`. The best lies near the geometric
/// median, so only the few members nearest to that are tried, and the time stays linear.
fn medoid(points: Points<'_>, weights: &[i64], members: &[u32], current: usize) -> usize {
    const WEISZFELD_STEPS: usize = 3;
    const TRIED: usize = 6;
    let values = points.gather(members.iter().map(|&member| member as usize));
    let weight = |&member: &u32| weights[member as usize] as f64;
    let weights: Vec<f64> = members.iter().map(weight).collect();
    let weighted = || points.with(&values).rows().zip(&weights);

    let origin = points.row(current);
    let mut median = origin.to_vec();
    for step in 0..=WEISZFELD_STEPS {
        let (mut shift, mut total) = (vec![0.0; origin.len()], 0.0);
        for (point, &weight) in weighted() {
            // The first step is the mean, since a start on a member would never leave it.
            let away = if step == 0 {
                1.0
            } else {
                distance(point, &median)
            };
            let pull = weight / away.max(1e-150);
            total += pull;
            for ((shift, x), origin) in shift.iter_mut().zip(point).zip(origin) {
                *shift += pull * (x - origin);
            }
        }
        for ((median, shift), origin) in median.iter_mut().zip(shift).zip(origin) {
            *median = origin + shift / total;
        }
    }

    let ranked = weighted().zip(members);
    let mut ranked: Vec<(u64, u32)> = ranked
        .map(|((point, _), &member)| (distance(point, &median).to_bits(), member))
        .collect();
    if ranked.len() > TRIED {
        ranked.select_nth_unstable(TRIED);
        ranked.truncate(TRIED);
    }
    let tried = ranked.into_iter().map(|(_, member)| member as usize);
    let costs = [current].into_iter().chain(tried).map(|row| {
        let costs = weighted().map(|(point, weight)| weight * distance(point, points.row(row)));
        (costs.sum::<f64>(), row)
    });
    let best = costs.min_by(|a, b| a.0.total_cmp(&b.0));
    best.map_or(current, |(_, row)| row)
}
