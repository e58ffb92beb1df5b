//! One step up the hierarchy: from a buffer of weighted points to the centres that stand for them.

use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::facility::{Iterations, Solution, Solver, robust_diagonal};
use super::level::Centers;
use super::points::{Points, distance};
use super::split::{Entry, split};
use super::{Embedding, StreamOptions, generator};
use crate::extremes::greater;
use crate::{Result, Runtime};

/// Every block keeps at most one point in this many, so that the levels come to an end.
const LEAST_SHRINKAGE: usize = 3;
/// Centres of this mean weight are so few that a longer search adds little to the time.
const HEAVY: f64 = 16.0;

/// Points to be summarised: input points, or the centres of the level below.
#[derive(Clone, Copy)]
pub(super) struct Members<'a> {
    pub points: Points<'a>,
    /// How many members of this level come before these.
    pub first: usize,
    /// Their input rows. Without them, rows count up from `first`.
    pub indices: Option<&'a [i64]>,
    /// Their weights and radii. Without them, each stands for itself alone.
    pub extents: Option<(&'a [i64], &'a [f64])>,
}

impl Members<'_> {
    fn slice(self, start: usize, len: usize) -> Self {
        let rows = start..self.points.len().min(start + len);
        let dimension = self.points.dimension;
        let values = &self.points.values[rows.start * dimension..rows.end * dimension];
        Self {
            points: self.points.with(values),
            first: self.first + start,
            indices: self.indices.map(|indices| &indices[rows.clone()]),
            extents: (self.extents).map(|(w, r)| (&w[rows.clone()], &r[rows.clone()])),
        }
    }

    #[inline(always)]
    fn extent(&self, row: usize) -> (i64, f64) {
        self.extents.map_or((1, 0.0), |(w, r)| (w[row], r[row]))
    }

    /// Some of the members as centres, which stand for nothing yet.
    pub fn centers_at(&self, rows: impl ExactSizeIterator<Item = usize> + Clone) -> Centers {
        let index = |row: usize| match self.indices {
            Some(indices) => indices[row],
            None => (self.first + row) as i64,
        };
        Centers {
            weights: vec![0; rows.len()],
            radii: vec![0.0; rows.len()],
            coordinates: self.points.gather(rows.clone()),
            indices: rows.map(index).collect(),
        }
    }

    /// Merges members into the ones that `solution` opens. Point `i` of the solution is member
    /// `row(i)`, and is measured as row `i` of `points`.
    pub fn merge(
        &self,
        points: Points<'_>,
        solution: &Solution,
        row: impl Fn(usize) -> usize,
    ) -> Centers {
        let mut centers = self.centers_at(solution.open.iter().map(|&open| row(open)));
        let sites = points.gather(solution.open.iter().copied());
        let sites = points.with(&sites);
        for (place, (point, &label)) in points.rows().zip(&solution.labels).enumerate() {
            let (label, (weight, radius)) = (label as usize, self.extent(row(place)));
            let reach = distance(point, sites.row(label)) + radius;
            centers.weights[label] += weight;
            centers.radii[label] = greater(centers.radii[label], reach);
        }
        centers
    }
}

/// The centres of one buffer, and the position among them of each member's centre.
pub(crate) struct Summary {
    pub centers: Centers,
    pub labels: Vec<i32>,
}

/// Makes the centres of one level.
#[derive(Clone, Copy)]
pub(super) struct Summarizer<'a> {
    pub options: &'a StreamOptions,
    pub embedding: &'a Embedding,
    pub level: usize,
    pub runtime: &'a Runtime,
}

impl Summarizer<'_> {
    /// Cuts `members` into buffers, and summarises each.
    pub fn buffers(self, members: Members<'_>) -> Result<Vec<Summary>> {
        let len = self.options.buffer_len();
        (0..members.points.len().div_ceil(len))
            .into_par_iter()
            .map(|buffer| self.buffer(members.slice(buffer * len, len)))
            .collect()
    }

    /// Splits `members` into compact blocks, and clusters each.
    pub fn buffer(self, members: Members<'_>) -> Result<Summary> {
        let len = members.points.len();
        let mut entries = Entry::all(len);
        let first = members.points.row(0);
        let blocks = if members.points.rows().all(|point| point == first) {
            1
        } else {
            len.div_ceil(self.options.block_size)
        };
        let measured = members.points.measured(self.embedding);
        let blocks = split(measured.points(), &mut entries, blocks);
        let clustered = blocks.par_iter().enumerate().with_max_len(1);
        let clustered: Vec<_> = clustered
            .map(|(number, block)| {
                let place = [self.level, members.first, number].map(|step| step as u64);
                let random = &mut generator(self.options.seed, &place);
                self.block(members, measured.points(), block, random)
            })
            .collect::<Result<_>>()?;
        let mut summary = Summary {
            centers: Centers::default(),
            labels: vec![0; len],
        };
        for (block, (centers, labels)) in blocks.iter().zip(clustered) {
            let first_label = summary.centers.len() as i32;
            for (entry, label) in block.iter().zip(labels) {
                summary.labels[entry.row()] = first_label + label as i32;
            }
            summary.centers.append(centers);
        }
        Ok(summary)
    }

    fn block(
        self,
        members: Members<'_>,
        measured: Points<'_>,
        block: &[Entry],
        random: &mut Pcg64Mcg,
    ) -> Result<(Centers, Vec<u32>)> {
        let values = measured.gather(block.iter().map(|entry| entry.row()));
        let points = measured.with(&values);
        let weight = |entry: &Entry| members.extent(entry.row()).0 as f64;
        let mut weights: Vec<f64> = block.iter().map(weight).collect();
        let mean_weight = weights.iter().sum::<f64>() / block.len() as f64;
        if self.options.thins_evenly() {
            // True weights would bring back the input's density, such as the bands where strips overlap.
            weights.fill(mean_weight);
        }
        let heavy = mean_weight >= HEAVY;
        let solver = Solver {
            iterations: match self.options.iterations {
                // Upper levels keep one point in five, so a tenth would leave the random start's clumps.
                Iterations::Tenth if heavy => Iterations::Count(block.len()),
                chosen => chosen,
            },
            reports_progress: false,
            runtime: self.runtime,
        };
        let mut cost = self.facility_cost(points, &weights);
        loop {
            let solution = solver.solve(points, &weights, cost, random)?;
            if solution.open.len() <= block.len().div_ceil(LEAST_SHRINKAGE) {
                let centers = members.merge(points, &solution, |place| block[place].row());
                return Ok((centers, solution.labels));
            }
            cost = (2.0 * cost).max(merging_cost(points, &weights, &solution.open));
        }
    }

    fn facility_cost(self, points: Points<'_>, weights: &[f64]) -> f64 {
        let options = self.options;
        let relative = || options.cost_factor * robust_diagonal(points, weights);
        let mut cost = options.facility_cost.unwrap_or_else(relative);
        if self.level > 0 {
            cost *= options.upper_factor;
            if options.normalize_weights {
                cost *= weights.iter().sum::<f64>() / weights.len() as f64;
            }
        }
        cost.max(f64::MIN_POSITIVE)
    }
}

/// A facility cost below which nearly all of `open` stay open. Starting there spares a cost that is
/// far too low hundreds of doublings.
fn merging_cost(points: Points<'_>, weights: &[f64], open: &[usize]) -> f64 {
    const PROBES: usize = 8;
    let probes = open.iter().step_by(open.len().div_ceil(PROBES));
    let costs = probes.flat_map(|&probe| {
        let others = open.iter().filter(move |&&other| other != probe);
        others.map(move |&other| weights[probe] * distance(points.row(probe), points.row(other)))
    });
    costs.fold(f64::INFINITY, f64::min)
}
