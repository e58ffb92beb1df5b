//! Choosing `eps` and `min_lines`.
//!
//! The entropy rule proposes a pair. It knows nothing of how clusters chain together, so other
//! pairs are tried on a sample, and one that fits better replaces it.

use super::fit::Judge;
use super::sample::{MAX_PAIRS, districts, sample};
use super::{EntropyCurve, Options, SegmentIndex, Segments, map_range};
use crate::statistics::quantile;
use crate::{Clustering, Result, Runtime};

/// `eps` runs from 2⁻⁸ to 2⁻¹ of a typical path's extent, in quarter octaves.
const EPS_STEPS: usize = 29;
/// Past this step, an eighth of the extent, `eps` is tried only while neighbourhoods are sparse.
const WIDE_STEP: usize = 20;
const SPARSE_NEIGHBORS: f64 = 48.0;
/// Multiples of the entropy rule's `min_lines` that are tried at every other `eps`.
const FACTORS: [f64; 7] = [0.0625, 0.125, 0.25, 0.5, 1.0, 1.5, 2.0];
/// The best few are then tried with the next `eps` and these multiples of their `min_lines`.
const FINALISTS: usize = 3;
const FINE_FACTORS: [f64; 5] = [0.7, 0.85, 1.0, 1.2, 1.4];
/// The fraction by which a pair must outscore the entropy rule's.
const MARGIN: f64 = 0.01;
/// Counting a neighbourhood up to `min_lines` takes as many steps. No larger value is chosen, nor
/// an `eps` with more than twice as many neighbours, so that very dense data takes linear time.
const MAX_LINES: f64 = 1024.0;

/// Paths are thinned out no further than to neighbourhoods of this size, to this many paths, and
/// to this `min_lines`.
const SAMPLE_NEIGHBORS: f64 = 192.0;
const SAMPLE_PATHS: f64 = 256.0;
const SAMPLE_MIN_LINES: f64 = 8.0;
/// Thinning can break a chain that joins two clusters. So data that is not thinned must reach this
/// share of the sample's score...
const CONFIRMING_SHARE: f64 = 0.9;
/// ...or else `eps` is tried so many steps lower, with `min_lines` multiplied by so much.
const RETREATS: [(usize, f64); 6] = [(0, 1.5), (0, 2.25), (1, 0.7), (1, 1.0), (2, 0.7), (4, 0.35)];

/// A step of `eps`, and `min_lines` for the whole data.
type Pair = (usize, f64);

/// `eps` and `min_lines`, where `options` leaves them open, and the entropy curve.
pub(super) fn choose(
    index: &SegmentIndex<'_>,
    options: &Options,
    extent: f64,
    runtime: &Runtime,
) -> Result<(f64, f64, EntropyCurve)> {
    let mean_weight = index.distance.weights().iter().sum::<f64>() / 3.0;
    let at_step = |step: usize| extent * mean_weight * (step as f64 / 4.0 - 8.0).exp2();
    let ladder: Vec<_> = (0..EPS_STEPS).map(at_step).collect();
    let curve = index.entropy(&ladder, runtime)?;
    let open = match options.eps {
        Some(eps) => index.entropy(&[eps], runtime)?,
        None => curve.clone(),
    };
    let Some(least_entropy) = open.minimum() else {
        let eps = options.eps.unwrap_or(ladder[WIDE_STEP]);
        return Ok((eps, options.min_lines.unwrap_or(3.0), curve));
    };

    let segments = index.segments;
    let mut firsts = segments.weighty();
    firsts.dedup_by_key(|segment| segments.owners()[*segment]);
    let weights = firsts.iter().map(|&first| segments.weight(first));
    let search = Search {
        index,
        options,
        extent,
        runtime,
        curve: &open,
        paths: firsts
            .iter()
            .map(|&first| segments.owners()[first])
            .collect(),
        unit: quantile(weights, 0.5).unwrap_or(1.0),
    };
    let (step, min_lines) = search.improve(least_entropy)?;
    Ok((open.eps[step], min_lines, curve))
}

struct Search<'a> {
    index: &'a SegmentIndex<'a>,
    options: &'a Options,
    extent: f64,
    runtime: &'a Runtime,
    /// At the values of `eps` that may be chosen.
    curve: &'a EntropyCurve,
    /// The paths that have segments and weight, and the weight of a typical one.
    paths: Vec<usize>,
    unit: f64,
}

impl Search<'_> {
    fn improve(&self, least_entropy: usize) -> Result<Pair> {
        let proposed = self.pair(least_entropy, self.lines(least_entropy), 1.0);
        let (widest, share) = self.bounds(least_entropy);
        let neighbors = self.neighbors(widest) * share;
        let sample = sample(self.index.segments, &self.paths, share, neighbors);
        let mut index = SegmentIndex::new(&sample, self.index.distance, self.runtime)?;
        index.remember(self.curve.eps[widest], self.runtime)?;
        let judge = self.judge(&sample);

        let mut tried: Vec<(Pair, f64)> = Vec::new();
        let mut try_all = |pairs: &mut dyn Iterator<Item = Pair>| -> Result<Vec<(Pair, f64)>> {
            let mut new = Vec::new();
            for pair in pairs.filter(|pair| pair.0 <= widest) {
                if !new.contains(&pair) && tried.iter().all(|known| known.0 != pair) {
                    new.push(pair);
                }
            }
            let scores = map_range(self.runtime, new.len(), &|turn| {
                let (step, min_lines) = new[turn];
                let (score, _) = self.attempt(&judge, &index, (step, min_lines * share))?;
                let margin = if new[turn] == proposed { MARGIN } else { 0.0 };
                Ok(score + margin * score.abs())
            })?;
            tried.extend(new.into_iter().zip(scores));
            Ok(best(&tried))
        };
        let coarse = (0..=widest).step_by(2).flat_map(|step| {
            FACTORS.map(|factor| self.pair(step, factor * self.lines(step), share))
        });
        let finalists = try_all(&mut [proposed].into_iter().chain(coarse))?;
        let mut fine = finalists.iter().flat_map(|&((step, min_lines), _)| {
            (step.saturating_sub(1)..=step + 1).flat_map(move |step| {
                FINE_FACTORS.map(|factor| self.pair(step, factor * min_lines / self.unit, share))
            })
        });
        match try_all(&mut fine)?.first() {
            Some(&(pair, score)) if share < 1.0 => self.confirm(pair, score),
            Some(&(pair, _)) => Ok(pair),
            None => Ok(proposed),
        }
    }

    /// `winner`, or a stricter pair if it falls short of the `promised` score at full density.
    fn confirm(&self, winner: Pair, promised: f64) -> Result<Pair> {
        let districts = districts(self.index.segments, self.extent);
        let index = SegmentIndex::new(&districts, self.index.distance, self.runtime)?;
        let judge = self.judge(&districts);
        let (score, labels) = self.attempt(&judge, &index, winner)?;
        if score >= CONFIRMING_SHARE * promised {
            return Ok(winner);
        }
        // Most of the time goes on noise, and next to none of it joins a cluster in a retreat.
        let clustered: Vec<_> = (0..labels.len())
            .filter(|&i| labels[i] != Clustering::NOISE)
            .collect();
        let clustered = districts.select(&clustered);
        let index = SegmentIndex::new(&clustered, self.index.distance, self.runtime)?;
        let mut tried = vec![(winner, score)];
        for (steps, factor) in RETREATS {
            let step = winner.0.saturating_sub(steps);
            let pair = self.pair(step, factor * winner.1 / self.unit, 1.0);
            if tried.iter().all(|known| known.0 != pair) {
                tried.push((pair, self.attempt(&judge, &index, pair)?.0));
            }
        }
        Ok(best(&tried).first().map_or(winner, |best| best.0))
    }

    fn judge(&self, segments: &Segments) -> Judge {
        Judge::new(segments, self.extent, self.unit, self.paths.len())
    }

    /// The score of a pair, and the labels that it gives.
    fn attempt(
        &self,
        judge: &Judge,
        index: &SegmentIndex<'_>,
        (step, min_lines): Pair,
    ) -> Result<(f64, Vec<usize>)> {
        let labels = index.group(self.curve.eps[step], min_lines, self.runtime)?;
        let sweep = self.options.sweep(self.extent, min_lines);
        Ok((
            judge.score(index.segments, &labels, sweep, self.runtime)?,
            labels,
        ))
    }

    /// The mean size of a neighbourhood, in typical paths.
    fn neighbors(&self, step: usize) -> f64 {
        self.curve.mean_neighbors[step] / self.unit
    }

    /// The entropy rule's `min_lines`, in typical paths.
    fn lines(&self, step: usize) -> f64 {
        (self.neighbors(step) + 2.0)
            .min(self.paths.len() as f64)
            .min(MAX_LINES)
    }

    /// The given `min_lines`, or else about `lines` typical paths: a whole number, and at least
    /// three even in a sample that holds `share` of the paths.
    fn pair(&self, step: usize, lines: f64, share: f64) -> Pair {
        let least = (self.paths.len() as f64).clamp(2.0, 3.0) / share;
        // Means are simple fractions, which must not fall on the point of rounding.
        let chosen = (lines.min(MAX_LINES).max(least) + 1e-6).round() * self.unit;
        (step, self.options.min_lines.unwrap_or(chosen))
    }

    /// The last step of `eps` to try, and the share of the paths to try it on.
    fn bounds(&self, least_entropy: usize) -> (usize, f64) {
        let last_where = |steps: usize, holds: &dyn Fn(usize) -> bool| {
            (0..steps).rev().find(|&step| holds(step)).unwrap_or(0)
        };
        let wanted = last_where(self.curve.eps.len(), &|step| {
            let is_narrow = step <= WIDE_STEP.max(least_entropy);
            self.neighbors(step)
                <= if is_narrow {
                    2.0 * MAX_LINES
                } else {
                    SPARSE_NEIGHBORS
                }
        });
        let (paths, segments) = (self.paths.len() as f64, self.index.segments.len() as f64);
        let affordable =
            SAMPLE_NEIGHBORS.max((MAX_PAIRS * self.neighbors(wanted) / segments).sqrt());
        let given = self
            .options
            .min_lines
            .map_or(MAX_LINES, |given| given / self.unit);
        let share = (affordable / self.neighbors(wanted))
            .max(SAMPLE_PATHS / paths)
            .max(SAMPLE_MIN_LINES / given);
        let share = (share.min(1.0) * paths).ceil() / paths;
        let fits = |step| self.neighbors(step) * share <= 2.0 * affordable;
        (last_where(wanted + 1, &fits), share)
    }
}

/// Of the pairs that give a cluster, the few with the highest scores, best first. Of those that
/// tie, as all that give one grouping do, the earliest comes first.
fn best(tried: &[(Pair, f64)]) -> Vec<(Pair, f64)> {
    let mut left: Vec<_> = tried
        .iter()
        .copied()
        .filter(|&(_, score)| score != 0.0)
        .collect();
    let mut take_best = || {
        let top = left.iter().map(|&(_, score)| score).reduce(f64::max)?;
        let first = left
            .iter()
            .position(|&(_, score)| score >= top - 1e-6 * top.abs())?;
        Some(left.remove(first))
    };
    (0..FINALISTS).map_while(|_| take_best()).collect()
}
