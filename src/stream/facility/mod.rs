//! Facility location: open some of the points, so that the cost of opening them plus the weighted
//! distance from every point to its facility is low.

mod diagonal;
mod problem;
mod search;
mod tiles;

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

pub(super) use diagonal::robust_diagonal;

use super::generator;
use super::points::{Bounds, Points, distance};
use super::tree::Tree;
use crate::runtime::Footprint;
use crate::{Error, Result, Runtime, check};
use problem::Problem;
use search::Search;

/// The most diagonals, at the mean weight, that one facility cost may be divided into while single
/// precision still resolves a thousandth of it.
const WIDEST_SPAN: f64 = 16_384.0;

/// How many candidates the local search tries on `m` points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Iterations {
    /// `0.1 m`.
    #[default]
    Tenth,
    /// `m log2 m`, the order that the approximation guarantee needs.
    Full,
    /// This many.
    Count(usize),
}

impl Iterations {
    fn on(self, points: usize) -> f64 {
        let points = points as f64;
        match self {
            Self::Tenth => points / 10.0,
            Self::Full => points * points.log2(),
            Self::Count(count) => count as f64,
        }
    }
}

/// The settings of [`facility_location`].
#[derive(Clone, Copy, Debug, Default)]
pub struct FacilityOptions<'a> {
    /// A weight of 0 or more for each point. The default is 1.
    pub weights: Option<&'a [f64]>,
    /// The cost of opening a facility. The default is the diagonal of the points' bounding box,
    /// without far outliers, times their mean weight.
    pub facility_cost: Option<f64>,
    /// The length of the local search.
    pub iterations: Iterations,
    /// Fixes every random choice.
    pub seed: u64,
}

/// The result of [`facility_location`].
#[derive(Clone, Debug, PartialEq)]
pub struct Facilities {
    /// The rows of the open facilities, in increasing order.
    pub indices: Vec<usize>,
    /// Each point's nearest facility, as a position in `indices`.
    pub labels: Vec<usize>,
    /// The cost of opening plus the cost of service.
    pub cost: f64,
    /// The cost of opening one facility.
    pub facility_cost: f64,
}

/// Clusters points in memory by the local search of Charikar and Guha (1999), on one thread.
/// The time grows as the number of points times the number of facilities.
///
/// # Errors
/// If there are no points, or a coordinate, weight or option is out of range.
pub fn facility_location(
    points: Points<'_>,
    options: &FacilityOptions<'_>,
    runtime: &Runtime,
) -> Result<Facilities> {
    if points.is_empty() {
        return Err(Error::NoPoints);
    }
    Footprint::FACILITIES.check_counts(|| (points.len() * points.dimension.div_ceil(2), 0))?;
    super::store::check_label(points.len())?;
    points.check(0)?;
    points.check_scale()?;
    let ones = vec![1.0; points.len()];
    let weights = options.weights.unwrap_or(&ones);
    Error::check_count("weights", weights.len(), points.len())?;
    if let Some(row) = weights.iter().position(|w| !(0.0..=1e100).contains(w)) {
        let value = format_args!("{:?} (row {row})", weights[row]);
        return Err(Error::option("a weight", "from 0 to 1e100", value));
    }
    let mean = weights.iter().sum::<f64>() / points.len() as f64;
    check::positive("the mean weight", mean)?;
    check::positive("facility_cost", options.facility_cost)?;
    let by_default = || robust_diagonal(points, weights) * mean;
    let facility_cost = options.facility_cost.unwrap_or_else(by_default);
    let solver = Solver {
        iterations: options.iterations,
        reports_progress: true,
        runtime,
    };
    runtime.install(|| {
        runtime.plan(options.iterations.on(points.len()).ceil() as u64);
        let random = &mut generator(options.seed, &[]);
        let mut indices = solver.solve(points, weights, facility_cost, random)?.open;
        indices.sort_unstable();
        let sites = points.gather(indices.iter().copied());
        let nearest = Tree::new(points.with(&sites), runtime)?.nearest(points, runtime)?;
        let labels: Vec<usize> = nearest.into_iter().map(|label| label as usize).collect();
        let served = points.rows().zip(&labels).zip(weights);
        let service: f64 = served
            .map(|((point, &label), weight)| weight * distance(point, points.row(indices[label])))
            .sum();
        Ok(Facilities {
            cost: facility_cost * indices.len() as f64 + service,
            indices,
            labels,
            facility_cost,
        })
    })
}

/// The rows that are open, and for each point a position among them.
pub(super) struct Solution {
    pub open: Vec<usize>,
    pub labels: Vec<u32>,
}

pub(super) struct Solver<'a> {
    pub iterations: Iterations,
    pub reports_progress: bool,
    pub runtime: &'a Runtime,
}

impl Solver<'_> {
    /// Solves checked points. Where they span more than single precision can resolve, as with far
    /// outliers, their box is halved until each part fits, and the parts are solved apart.
    pub fn solve(
        &self,
        points: Points<'_>,
        weights: &[f64],
        facility_cost: f64,
        random: &mut Pcg64Mcg,
    ) -> Result<Solution> {
        let mut rows: Vec<u32> = (0..points.len() as u32).collect();
        rows.shuffle(random);
        let mut open = Vec::new();
        let mut labels = vec![0; points.len()];
        let mut parts = vec![(rows, Bounds::of(points))];
        while let Some((rows, bounds)) = parts.pop() {
            self.runtime.check()?;
            let first_label = open.len() as u32;
            if bounds.diagonal() == 0.0 {
                open.push(rows[0] as usize);
                for row in rows {
                    labels[row as usize] = first_label;
                }
            } else if bounds.diagonal() * mean_weight(weights, &rows) > WIDEST_SPAN * facility_cost
            {
                parts.extend(halves(points, &rows, &bounds));
            } else {
                let simd = self.runtime.simd();
                let problem = Problem::new(points, weights, &rows, &bounds, facility_cost, simd);
                let share = rows.len() as f64 / points.len() as f64;
                let candidates = (self.iterations.on(points.len()) * share).ceil() as u64;
                let found = self.improve(&problem, candidates, random)?;
                open.extend(found.open.iter().map(|&id| rows[id] as usize));
                for (&row, label) in rows.iter().zip(found.labels) {
                    labels[row as usize] = first_label + label;
                }
            }
        }
        for (label, &row) in (0..).zip(&open) {
            labels[row] = label;
        }
        Ok(Solution { open, labels })
    }

    fn improve(
        &self,
        problem: &Problem,
        candidates: u64,
        random: &mut Pcg64Mcg,
    ) -> Result<problem::Assignment> {
        let mut search = Search::new(problem, &problem.start(random, self.runtime)?);
        for _ in 0..candidates {
            search.try_candidate(random.random_range(0..problem.len() as u32) as usize);
            if self.reports_progress {
                self.runtime.advance(1)?;
            }
            self.runtime.check()?;
        }
        problem.attach(search.open_facilities(), None, self.runtime)
    }
}

fn mean_weight(weights: &[f64], rows: &[u32]) -> f64 {
    rows.iter().map(|&row| weights[row as usize]).sum::<f64>() / rows.len() as f64
}

/// The rows on each side of the middle of the box's longest axis. Neither side is empty.
fn halves(points: Points<'_>, rows: &[u32], bounds: &Bounds) -> [(Vec<u32>, Bounds); 2] {
    let axis = bounds.longest_axis();
    let middle = bounds.middle()[axis].min(bounds.high[axis].next_down());
    let sides: (Vec<u32>, Vec<u32>) = rows
        .iter()
        .partition(|&&row| points.row(row as usize)[axis] <= middle);
    <[_; 2]>::from(sides).map(|rows| {
        let values = points.gather(rows.iter().map(|&row| row as usize));
        (rows, Bounds::of(points.with(&values)))
    })
}
