//! The medoids of given clusters, without a matrix.
//!
//! Measuring every member against every other takes quadratic time, so in a large cluster the
//! members race: on ever larger samples each is compared with the leader, and drops out once it is
//! behind beyond doubt. Those that remain are measured against all. Single precision sorts out the
//! candidates, and double precision decides among those that it cannot tell apart.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;
use rayon::prelude::*;

use super::{Clustering, FULL_MATRIX_ITEMS};
use crate::pairwise::sort_by_len;
use crate::search::{fold_columns, rough_error};
use crate::{Collection, Measure, Result, Runtime};

/// Up to this size, every member is measured against every other.
const EXACT_MEMBERS: usize = 1024;
/// So many of them are measured against the later ones at once.
const BAND: usize = 32;
/// More than the relative rounding of a sum of distances, in whatever order it is taken.
const SUM_ROUNDING: f64 = 1e-9;
/// The first leader is the medoid of this many members.
const PILOT: usize = 256;
/// Each later sample is four times the last.
const FIRST_SAMPLE: usize = 64;
/// The members farthest from the first leader, which can weigh most, count in every round.
const STRAYS: usize = 32;
/// In standard errors. Chance puts the medoid this far behind about once in a million rounds.
const BEYOND_DOUBT: f64 = 5.0;
/// With the first leader, these fill the widest register, so fewer would be no quicker.
const FINALISTS: usize = 7;
/// A medoid that is good already is challenged by this many of the members nearest to it.
const CHALLENGERS: usize = 1024;

/// How far the search for a medoid goes.
#[derive(Clone, Copy)]
pub(super) struct MedoidSearch<'a> {
    /// The only items that are compared, in ascending order. Every cluster has one.
    pub sample: Option<&'a [usize]>,
    /// If more members of a cluster than this stay in its race, those in front go on.
    pub most_tied: usize,
}

impl MedoidSearch<'_> {
    pub const EXACT: Self = Self {
        sample: None,
        most_tied: usize::MAX,
    };
    pub const BOUNDED: Self = Self {
        sample: None,
        most_tied: FULL_MATRIX_ITEMS,
    };
}

/// `labels` number the clusters from 0 without gaps, or are noise.
pub(super) fn find_medoids<C: Collection>(
    items: &C,
    measure: &dyn Measure<C>,
    labels: Vec<usize>,
    search: MedoidSearch<'_>,
    runtime: &Runtime,
) -> Result<Clustering> {
    let MedoidSearch { sample, most_tied } = search;
    runtime.plan(labels.len() as u64);
    let clusters = Clustering::members(&labels);
    let solve = |members: &Vec<usize>| {
        let mut candidates = members.clone();
        candidates.retain(|item| sample.is_none_or(|sample| sample.binary_search(item).is_ok()));
        let cluster = Cluster {
            items,
            measure,
            members: &candidates,
            runtime,
        };
        let medoid = cluster.medoid(most_tied)?;
        let distances = cluster.sums(members, &[medoid])?;
        runtime.advance(members.len() as u64)?;
        Ok((medoid, distances))
    };
    let solved: Vec<_> = runtime.install(|| clusters.par_iter().map(solve).collect())?;
    runtime.advance((labels.len() - clusters.iter().map(Vec::len).sum::<usize>()) as u64)?;
    let mut distances = vec![f64::NAN; labels.len()];
    for (members, (_, own)) in clusters.iter().zip(&solved) {
        for (&item, &distance) in members.iter().zip(own) {
            distances[item] = distance;
        }
    }
    Ok(Clustering {
        labels,
        medoids: solved.into_iter().map(|(medoid, _)| medoid).collect(),
        distances,
        sample_size: sample.map(<[_]>::len),
    })
}

/// For each cluster, its medoid or a member with a lower summed distance to the rest.
pub(super) fn improve_medoids<C: Collection>(
    items: &C,
    measure: &dyn Measure<C>,
    clustering: &Clustering,
    runtime: &Runtime,
) -> Result<Vec<usize>> {
    let improve = |(mut members, &medoid): (Vec<usize>, &usize)| {
        members.sort_by(|&a, &b| clustering.distances[a].total_cmp(&clustering.distances[b]));
        let cluster = Cluster {
            items,
            measure,
            members: &members,
            runtime,
        };
        let nearest = members[..members.len().min(CHALLENGERS)].to_vec();
        cluster.race(medoid, nearest, CHALLENGERS * FIRST_SAMPLE)
    };
    let clusters = Clustering::members(&clustering.labels).into_par_iter();
    runtime.install(|| clusters.zip(&clustering.medoids).map(improve).collect())
}

fn shuffled(items: &[usize]) -> Vec<usize> {
    let mut items = items.to_vec();
    items.shuffle(&mut Pcg64::seed_from_u64(0));
    items
}

struct Cluster<'a, C> {
    items: &'a C,
    measure: &'a dyn Measure<C>,
    members: &'a [usize],
    runtime: &'a Runtime,
}

/// How much farther than the leader a candidate is from the members, by a sample of them.
struct Lag {
    candidate: usize,
    mean: f64,
    error: f64,
    /// A hash of its distances to the sample.
    fingerprint: u64,
}

/// A candidate's summed lag over the strays, that and its square over the sample, and its fingerprint.
type Totals = ([f64; 3], u64);

impl<C: Collection> Cluster<'_, C> {
    fn medoid(&self, most_tied: usize) -> Result<usize> {
        let members = self.members;
        if members.len() <= EXACT_MEMBERS {
            return self.best_among(members);
        }
        let pilot = &shuffled(members)[..PILOT];
        let leader = self.best_among(pilot)?;
        let mut outward: Vec<_> = self
            .sums(members, &[leader])?
            .into_iter()
            .zip(members)
            .collect();
        outward.sort_by(|a, b| a.0.total_cmp(&b.0));
        let outward: Vec<_> = outward.into_iter().map(|(_, &item)| item).collect();
        let cluster = Cluster {
            members: &outward,
            ..*self
        };
        cluster.race(
            leader,
            members.to_vec(),
            most_tied.saturating_mul(members.len()),
        )
    }

    /// The best of `favourite` and `candidates`, in rounds of about `most_pairs` distances at most.
    /// The members are in order of their distance from `favourite`.
    fn race(
        &self,
        favourite: usize,
        mut candidates: Vec<usize>,
        most_pairs: usize,
    ) -> Result<usize> {
        let (usual, strays) = self
            .members
            .split_at(self.members.len().saturating_sub(STRAYS));
        let shuffled = shuffled(usual);
        let (mut unseen, mut size, mut leader) = (&shuffled[..], FIRST_SAMPLE, favourite);
        // A fresh sample each round, since the last one flatters the leader that it chose.
        while let Some(sample) = unseen.split_off(..size)
            && candidates.len() > FINALISTS
        {
            let mut lags = self.lags(leader, candidates, strays, sample)?;
            // No sample can tell copies apart, so where many are left the first stands for the rest.
            if size > FIRST_SAMPLE && lags.len() > EXACT_MEMBERS {
                lags.sort_unstable_by_key(|lag| (lag.fingerprint, lag.candidate));
                lags.dedup_by_key(|lag| lag.fingerprint);
            }
            lags.sort_by(|a, b| a.mean.total_cmp(&b.mean));
            leader = lags[0].candidate;
            lags.retain(|lag| lag.mean <= BEYOND_DOUBT * lag.error);
            size *= 4;
            let next_rows = if size <= unseen.len() {
                size
            } else {
                self.members.len()
            };
            lags.truncate((most_pairs / next_rows).max(FINALISTS));
            candidates = lags.into_iter().map(|lag| lag.candidate).collect();
        }
        candidates.push(favourite);
        if candidates.len() > BAND && self.error(self.members) > 0.0 {
            sort_by_len(&mut candidates, self.items);
            let add = |sum: &mut f64, _, distance| *sum += distance;
            let tile = (self.members, &candidates[..]);
            let sums = fold_columns(self.items, (self.measure, true), tile, self.runtime, add)?;
            return self.best_by(&sums, candidates, self.members);
        }
        self.best(candidates, self.members)
    }

    /// `sample` stands for all the members that are not `strays`.
    fn lags(
        &self,
        leader: usize,
        mut candidates: Vec<usize>,
        strays: &[usize],
        sample: &[usize],
    ) -> Result<Vec<Lag>> {
        sort_by_len(&mut candidates, self.items);
        let rows = [strays, sample].concat();
        let to_leader = self.sums(&rows, &[leader])?;
        // In this unit, squares neither overflow nor vanish.
        let scale = to_leader
            .iter()
            .copied()
            .fold(f64::MIN_POSITIVE, f64::max)
            .recip();
        let add = |([exact, sum, squares], hash): &mut Totals, row: usize, distance: f64| {
            *hash = FixedState::default().hash_one((*hash, distance.to_bits()));
            let lag = (distance - to_leader[row]) * scale;
            if row < strays.len() {
                *exact += lag;
            } else {
                *sum += lag;
                *squares += lag * lag;
            }
        };
        let totals = fold_columns(
            self.items,
            (self.measure, true),
            (&rows, &candidates),
            self.runtime,
            add,
        )?;
        let (drawn, usual) = (
            sample.len() as f64,
            (self.members.len() - strays.len()) as f64,
        );
        // No candidate is to drop out because single precision has lengthened its distances.
        let (far, near) = to_leader.split_at(strays.len());
        let typical = near.iter().sum::<f64>() / drawn + far.iter().sum::<f64>() / usual;
        let error = self.error(self.members);
        let lag = |(candidate, ([exact, sum, squares], fingerprint)): (usize, Totals)| Lag {
            fingerprint,
            candidate,
            mean: (sum / drawn + exact / usual) * (1.0 - error) - error * typical * scale,
            error: ((squares - sum * sum / drawn).max(0.0) / (drawn * (drawn - 1.0))).sqrt(),
        };
        Ok(candidates.into_iter().zip(totals).map(lag).collect())
    }

    fn error(&self, members: &[usize]) -> f64 {
        rough_error(self.items, members, self.measure)
    }

    /// The medoid of `members`, from measuring most pairs only once.
    fn best_among(&self, members: &[usize]) -> Result<usize> {
        let mut candidates = members.to_vec();
        if members.len() <= 2 * BAND {
            return self.best(candidates, members);
        }
        sort_by_len(&mut candidates, self.items);
        let (mut sums, measure) = (vec![0.0; members.len()], (self.measure, true));
        let keep = |kept: &mut [f64; BAND], row: usize, distance| kept[row] = distance;
        for (top, rows) in (0..).step_by(BAND).zip(candidates.chunks(BAND)) {
            let tile = (rows, &candidates[top..]);
            let columns = fold_columns(self.items, measure, tile, self.runtime, keep)?;
            for (column, distances) in (top..).zip(columns) {
                sums[column] += distances.iter().sum::<f64>();
                if column >= top + BAND {
                    let both = sums[top..].iter_mut().zip(distances);
                    both.for_each(|(sum, distance)| *sum += distance);
                }
            }
        }
        self.best_by(&sums, candidates, members)
    }

    /// As [`Self::best`], among the candidates whose rough `sums` leave them a chance.
    fn best_by(&self, sums: &[f64], mut candidates: Vec<usize>, others: &[usize]) -> Result<usize> {
        let least = sums.iter().copied().fold(f64::INFINITY, f64::min);
        let limit = least * (1.0 + 2.0 * self.error(others) + SUM_ROUNDING);
        let mut is_out = sums.iter().map(|&sum| sum > limit);
        candidates.retain(|_| is_out.next() == Some(false));
        self.best(candidates, others)
    }

    /// The first of the `candidates` whose summed distance to `others` is least.
    fn best(&self, mut candidates: Vec<usize>, others: &[usize]) -> Result<usize> {
        sort_by_len(&mut candidates, self.items);
        let sums = self.sums(&candidates, others)?.into_iter().zip(candidates);
        let least = sums.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        Ok(least.expect("a cluster has a member").1)
    }

    /// For each of `columns`, its summed distance to `rows`.
    fn sums(&self, columns: &[usize], rows: &[usize]) -> Result<Vec<f64>> {
        let add = |sum: &mut f64, _, distance| *sum += distance;
        fold_columns(
            self.items,
            (self.measure, false),
            (rows, columns),
            self.runtime,
            add,
        )
    }
}
