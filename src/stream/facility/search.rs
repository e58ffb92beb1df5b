//! The local search of Charikar and Guha.
//!
//! With `e = w (d(i, f(i)) - d(i, x))` for each point `i`, moving to a candidate `x` gains
//!
//! ```text
//! -fc [x is not open] + sum of max(e, 0) + sum over f != x of max(0, fc + sum over f's members of min(e, 0))
//! ```

use fearless_simd::{f32x16, prelude::*};

use super::problem::{Assignment, Problem};
use super::tiles::{DISTANCE, LANES, Tiles, WEIGHT, squares, with_kernel};
use crate::stream::points::with_dimension;

/// Keeps rounding from hiding a cluster that lies exactly at its reach.
const REACH_MARGIN: f32 = 1.001;

/// A solution under improvement.
pub(super) struct Search<'a> {
    problem: &'a Problem,
    /// The open facilities. The distance field holds the square of each one's reach.
    facilities: Tiles,
    /// The members of each facility, with their distances to it.
    clusters: Vec<Tiles>,
    /// Closed clusters, whose memory serves new ones.
    spare: Vec<Tiles>,
    /// Clusters within reach of the last candidate, in order.
    near: Vec<usize>,
    /// Those that the last candidate would change, in order, and whether each would close.
    changes: Vec<(usize, bool)>,
}

impl<'a> Search<'a> {
    pub fn new(problem: &'a Problem, start: &Assignment) -> Self {
        let count = start.open.len();
        let mut sizes = vec![0; count];
        for &label in &start.labels {
            sizes[label as usize] += 1;
        }
        let ample = 2 * problem.len() / count;
        let room = |size| Tiles::with_capacity(problem.axes, size);
        let mut search = Self {
            problem,
            facilities: room(count),
            clusters: sizes
                .into_iter()
                .map(|size| room(ample.max(size)))
                .collect(),
            spare: Vec::new(),
            near: Vec::new(),
            changes: Vec::new(),
        };
        with_dimension!(problem.axes, axes => {
            for (id, (&label, &distance)) in start.labels.iter().zip(&start.distances).enumerate() {
                let (point, weight) = (problem.point(id, axes), problem.weights[id]);
                search.clusters[label as usize].push(id, point, weight, distance);
            }
        });
        for (slot, &id) in start.open.iter().enumerate() {
            search.open(slot, id);
        }
        search
    }

    pub fn open_facilities(&self) -> Vec<usize> {
        let slots = 0..self.facilities.len();
        slots.map(|slot| self.facilities.id(slot)).collect()
    }

    /// Moves to `candidate` if that lowers the cost.
    pub fn try_candidate(&mut self, candidate: usize) {
        self.find_near(candidate);
        if self.gain(candidate) > 0.0 {
            self.apply(candidate);
        }
    }

    #[inline(never)]
    fn find_near(&mut self, candidate: usize) {
        self.near.clear();
        with_kernel!(self.problem, simd, axes => {
            let point = self.problem.point(candidate, axes);
            for index in 0..self.facilities.tile_count() {
                let tile = self.facilities.tile(index, axes);
                let within = squares(simd, tile, point).simd_lt(tile[DISTANCE].load(simd));
                let mut lanes = within.to_bitmask();
                while lanes != 0 {
                    self.near.push(index * LANES + lanes.trailing_zeros() as usize);
                    lanes &= lanes - 1;
                }
            }
        });
    }

    /// The drop in cost that [`Self::apply`] would bring.
    #[inline(never)]
    fn gain(&mut self, candidate: usize) -> f64 {
        let facility_cost = self.problem.facility_cost;
        let mut gain = -facility_cost;
        self.changes.clear();
        with_kernel!(self.problem, simd, axes => {
            let point = self.problem.point(candidate, axes);
            let zero = f32x16::splat(simd, 0.0);
            // An open candidate needs no case of its own: it closes at no loss, which repays its opening.
            for &slot in &self.near {
                let cluster = &self.clusters[slot];
                let (mut saved, mut lost) = (zero, zero);
                for index in 0..cluster.tile_count() {
                    let tile = cluster.tile(index, axes);
                    let nearer = tile[DISTANCE].load(simd) - squares(simd, tile, point).sqrt();
                    let change = tile[WEIGHT].load(simd) * nearer;
                    saved += change.max(zero);
                    lost += change.min(zero);
                }
                let saved = f64::from(saved.reduce_sum());
                let closing = facility_cost + f64::from(lost.reduce_sum());
                gain += saved + closing.max(0.0);
                if saved > 0.0 || closing > 0.0 {
                    self.changes.push((slot, closing > 0.0));
                }
            }
        });
        gain
    }

    /// Makes the changes that the last call of [`Self::gain`] found.
    fn apply(&mut self, candidate: usize) {
        let axes = self.problem.axes;
        let usual_size = self.problem.len() / self.clusters.len();
        let spare = self.spare.pop().map(Tiles::cleared);
        let mut members = spare.unwrap_or_else(|| Tiles::with_capacity(axes, 2 * usual_size));
        // From the last, so that closing one moves none of those to come.
        while let Some((slot, closes)) = self.changes.pop() {
            self.take_members(slot, closes, candidate, &mut members);
            if closes {
                self.spare.push(self.clusters.swap_remove(slot));
                self.facilities.swap_remove(slot, axes);
            } else {
                self.update_reach(slot);
            }
        }
        self.clusters.push(members);
        self.open(self.clusters.len() - 1, candidate);
    }

    /// Moves into `taken` the members that are nearer to `candidate`, or all of them.
    #[inline(never)]
    fn take_members(&mut self, slot: usize, all: bool, candidate: usize, taken: &mut Tiles) {
        let (problem, cluster) = (self.problem, &mut self.clusters[slot]);
        with_kernel!(problem, simd, axes => {
            let point = problem.point(candidate, axes);
            for index in (0..cluster.tile_count()).rev() {
                let tile = cluster.tile(index, axes);
                let distances = squares(simd, tile, point).sqrt();
                let mut lanes = if all {
                    (1 << (cluster.len() - index * LANES).min(LANES)) - 1
                } else {
                    distances.simd_lt(tile[DISTANCE].load(simd)).to_bitmask()
                };
                let distances = distances.to_array();
                while lanes != 0 {
                    let lane = lanes.ilog2() as usize;
                    lanes ^= 1 << lane;
                    let id = cluster.id(index * LANES + lane);
                    taken.push(id, problem.point(id, axes), problem.weights[id], distances[lane]);
                    if !all {
                        cluster.swap_remove(index * LANES + lane, axes);
                    }
                }
            }
        });
    }

    fn open(&mut self, slot: usize, id: usize) {
        let point = self.problem.point(id, self.problem.axes);
        self.facilities.push(id, point, 0.0, 0.0);
        self.update_reach(slot);
    }

    /// A cluster of radius R, weight W and service cost S adds nothing to the gain of a candidate
    /// at `max(2R, (fc + 2S) / W)` or farther. There `d(i, x) - d(i, f) >= d(x, f) - 2 d(i, f)`, so
    /// no member is nearer to the candidate, and moving them all costs at least fc.
    #[inline(never)]
    fn update_reach(&mut self, slot: usize) {
        let cluster = &self.clusters[slot];
        let (radius, weight, service) = crate::runtime::with_simd!(self.problem.simd, simd => {
            let zero = f32x16::splat(simd, 0.0);
            let (mut radius, mut weight, mut service) = (zero, zero, zero);
            for index in 0..cluster.tile_count() {
                let tile = cluster.tile(index, self.problem.axes);
                let (weights, distances) = (tile[WEIGHT].load(simd), tile[DISTANCE].load(simd));
                radius = radius.max(distances);
                weight += weights;
                service += weights * distances;
            }
            (radius.reduce_max(), weight.reduce_sum(), service.reduce_sum())
        });
        let closing = (self.problem.facility_cost as f32 + 2.0 * service) / weight;
        let reach = closing.max(2.0 * radius) * REACH_MARGIN;
        self.facilities.set_distance(slot, reach * reach);
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::stream::generator;
    use crate::stream::points::{Bounds, Points};
    use crate::{Runtime, SimdLevel};

    /// Random problems with weights over four orders of magnitude, half of them full of ties.
    fn for_each_search(check: impl Fn(&mut Search<'_>, usize)) {
        for (seed, simd) in (0..60).zip(SimdLevel::available().into_iter().cycle()) {
            let mut random = generator(seed, &[]);
            let (len, dimension) = (random.random_range(20..200), random.random_range(1..7));
            let steps = if seed % 2 == 0 { 6 } else { 1 << 20 };
            let values: Vec<f64> = (0..len * dimension)
                .map(|_| f64::from(random.random_range(0..steps)) / f64::from(steps))
                .collect();
            let mut power = |low: f64, high| 10_f64.powf(random.random_range(low..high));
            let weights: Vec<f64> = (0..len).map(|_| power(-2.0, 2.0)).collect();
            let points = Points::new(&values, dimension).unwrap();
            let rows: Vec<u32> = (0..len as u32).collect();
            let cost = power(-1.0, 2.0);
            let problem = Problem::new(points, &weights, &rows, &Bounds::of(points), cost, simd);
            let start = problem.start(&mut random, &Runtime::new()).unwrap();
            let mut search = Search::new(&problem, &start);
            for _ in 0..100 {
                check(&mut search, random.random_range(0..len));
            }
        }
    }

    /// The cost by its definition, from the coordinates.
    fn cost(search: &Search<'_>) -> f64 {
        let problem = search.problem;
        let point = |id| {
            problem
                .point(id, problem.axes)
                .iter()
                .map(|&x| f64::from(x))
        };
        let mut served = Vec::new();
        let mut cost = problem.facility_cost * search.clusters.len() as f64;
        for (cluster, facility) in search.clusters.iter().zip(search.open_facilities()) {
            for id in (0..cluster.len()).map(|place| cluster.id(place)) {
                let squares = point(id).zip(point(facility)).map(|(a, b)| (a - b).powi(2));
                cost += f64::from(problem.weights[id]) * squares.sum::<f64>().sqrt();
                served.push(id);
            }
        }
        served.sort_unstable();
        assert!(served.into_iter().eq(0..problem.len()));
        cost
    }

    #[test]
    fn the_gain_is_the_drop_in_cost() {
        for_each_search(|search, candidate| {
            let before = cost(search);
            search.find_near(candidate);
            let gain = search.gain(candidate);
            search.apply(candidate);
            assert!((before - cost(search) - gain).abs() <= 1e-5 * before);
        });
    }

    #[test]
    fn the_limited_search_decides_as_the_unlimited_one() {
        let skipped = std::cell::Cell::new(0);
        for_each_search(|search, candidate| {
            search.near = (0..search.clusters.len()).collect();
            let unlimited = (search.gain(candidate), search.changes.clone());
            search.find_near(candidate);
            skipped.set(skipped.get() + search.clusters.len() - search.near.len());
            assert_eq!((search.gain(candidate), search.changes.clone()), unlimited);
            search.try_candidate(candidate);
        });
        assert!(skipped.get() > 10_000);
    }
}
