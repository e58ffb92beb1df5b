//! Greedy k-median++: each new centre is the best of a few points drawn by their service cost.

use fearless_simd::{f64x8, prelude::*};
use rand::RngExt;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::points::{Points, with_dimension};
use super::tree::{LANES, LEAF, STACK, Tree};
use crate::runtime::with_simd;
use crate::{Result, Runtime, SimdLevel};

const TRIALS: usize = 5;
/// Threads share the tree, in so many parts, while a cluster has this many coordinates.
const PARALLEL_VALUES: usize = 4096;
const PARTS: usize = 16;

/// For each trial, the drop in cost if it became a centre, and the leaves that would change.
type Savings = [(f64, Vec<usize>); TRIALS];

/// Chooses `k` different rows. There are at least `k` points, with weights above 0.
pub(super) fn seed_centers(
    points: Points<'_>,
    weights: &[i64],
    k: usize,
    random: &mut Pcg64Mcg,
    runtime: &Runtime,
) -> Result<Vec<usize>> {
    let mut service = Service::new(Tree::new(points, runtime)?, weights, runtime.simd());
    let mut chosen = Vec::with_capacity(k);
    while chosen.len() < k && service.costs[1] > 0.0 {
        let trials: [usize; TRIALS] = std::array::from_fn(|_| service.draw(random));
        let places = trials.map(|row| points.row(row));
        let savings = if points.values.len() > PARALLEL_VALUES * chosen.len() {
            service.savings_in_parallel(places)
        } else {
            service.savings(1, places)
        };
        let best = (0..TRIALS).max_by(|&a, &b| savings[a].0.total_cmp(&savings[b].0));
        let best = best.unwrap_or(0);
        service.open(points.row(trials[best]), &savings[best].1);
        chosen.push(trials[best]);
        runtime.advance(1)?;
    }
    // With fewer than k distinct places, the other centres are repeats.
    let mut taken = vec![false; points.len()];
    for &row in &chosen {
        taken[row] = true;
    }
    let missing = k - chosen.len();
    chosen.extend((0..points.len()).filter(|&row| !taken[row]).take(missing));
    Ok(chosen)
}

/// Each point's distance to its nearest centre, summed up a tree. A draw is then one descent, and a
/// trial visits only the leaves that it could serve better.
struct Service {
    tree: Tree,
    simd: SimdLevel,
    weights: Vec<[f64; LEAF]>,
    distances: Vec<[f64; LEAF]>,
    /// For each node, the sum of its weighted distances.
    costs: Vec<f64>,
    /// For each node, its greatest distance.
    farthest: Vec<f64>,
}

impl Service {
    fn new(tree: Tree, weights: &[i64], simd: SimdLevel) -> Self {
        let leaf_weights = |rows: &[u32; LEAF]| {
            std::array::from_fn(|slot| {
                let repeat = slot > 0 && rows[slot] == rows[0];
                if repeat {
                    0.0
                } else {
                    weights[rows[slot] as usize] as f64
                }
            })
        };
        // With every point equally far from a centre that is nowhere, the first draw goes by weight.
        let mut service = Self {
            simd,
            weights: tree.rows.iter().map(leaf_weights).collect(),
            distances: vec![[1e150; LEAF]; tree.leaves],
            costs: vec![0.0; 2 * tree.leaves],
            farthest: vec![0.0; 2 * tree.leaves],
            tree,
        };
        for leaf in 0..service.tree.leaves {
            service.sum_up(leaf);
        }
        service
    }

    /// A row, with a chance in proportion to its weighted distance.
    fn draw(&self, random: &mut Pcg64Mcg) -> usize {
        let mut target = random.random::<f64>() * self.costs[1];
        let mut node = 1;
        while node < self.tree.leaves {
            node *= 2;
            if target >= self.costs[node] && self.costs[node + 1] > 0.0 {
                target -= self.costs[node];
                node += 1;
            }
        }
        let leaf = node - self.tree.leaves;
        let mut drawn = 0;
        for slot in 0..LEAF {
            let cost = self.weights[leaf][slot] * self.distances[leaf][slot];
            if cost > 0.0 && target >= 0.0 {
                drawn = slot;
            }
            target -= cost;
        }
        self.tree.rows[leaf][drawn] as usize
    }

    fn savings_in_parallel(&self, trials: [&[f64]; TRIALS]) -> Savings {
        let parts = PARTS.min(self.tree.leaves);
        let roots = (parts..2 * parts).into_par_iter();
        let parts: Vec<_> = roots.map(|root| self.savings(root, trials)).collect();
        let mut all = Savings::default();
        for part in parts {
            for (all, (saving, leaves)) in all.iter_mut().zip(part) {
                all.0 += saving;
                all.1.extend(leaves);
            }
        }
        all
    }

    /// The savings under `root`. The trials go down together, so that each leaf is fetched once.
    fn savings(&self, root: usize, trials: [&[f64]; TRIALS]) -> Savings {
        let mut savings = Savings::default();
        // Each node comes with a bit for each trial that can reach it.
        let (mut stack, mut height) = ([(root, (1_u32 << TRIALS) - 1); STACK], 1);
        with_simd!(self.simd, simd => with_dimension!(trials[0].len(), dimension => {
            let zero = f64x8::splat(simd, 0.0);
            while height > 0 {
                height -= 1;
                let ((node, mut left), mut near) = (stack[height], 0);
                while left != 0 {
                    let trial = left.trailing_zeros() as usize;
                    left &= left - 1;
                    let point = &trials[trial][..dimension];
                    if self.tree.gap(node, point) > self.farthest[node] * self.farthest[node] {
                        continue;
                    }
                    let Some(leaf) = node.checked_sub(self.tree.leaves) else {
                        near |= 1 << trial;
                        continue;
                    };
                    let mut saved = zero;
                    for (vector, squares) in self.tree.squares(simd, leaf, point).iter().enumerate() {
                        let lanes = vector * LANES..(vector + 1) * LANES;
                        let before = f64x8::from_slice(simd, &self.distances[leaf][lanes.clone()]);
                        let weights = f64x8::from_slice(simd, &self.weights[leaf][lanes]);
                        saved += weights * (before - squares.sqrt()).max(zero);
                    }
                    if saved.simd_gt(zero).any_true() {
                        savings[trial].0 += saved.reduce_sum();
                        savings[trial].1.push(leaf);
                    }
                }
                if near != 0 {
                    (stack[height], stack[height + 1]) = ((2 * node, near), (2 * node + 1, near));
                    height += 2;
                }
            }
        }));
        savings
    }

    fn open(&mut self, point: &[f64], leaves: &[usize]) {
        for &leaf in leaves {
            with_simd!(self.simd, simd => {
                let vectors = self.distances[leaf].as_chunks_mut::<LANES>().0.iter_mut();
                for (distances, squares) in vectors.zip(self.tree.squares(simd, leaf, point)) {
                    f64x8::from_slice(simd, distances).min(squares.sqrt()).store_slice(distances);
                }
            });
            self.sum_up(leaf);
        }
    }

    /// Brings the sums over a leaf, and over the nodes above it, up to date.
    fn sum_up(&mut self, leaf: usize) {
        let mut node = self.tree.leaves + leaf;
        let pairs = self.weights[leaf].iter().zip(&self.distances[leaf]);
        self.costs[node] = pairs.map(|(weight, distance)| weight * distance).sum();
        self.farthest[node] = self.distances[leaf].into_iter().fold(0.0, f64::max);
        while node > 1 {
            self.costs[node / 2] = self.costs[node] + self.costs[node ^ 1];
            self.farthest[node / 2] = self.farthest[node].max(self.farthest[node ^ 1]);
            node /= 2;
        }
    }
}
