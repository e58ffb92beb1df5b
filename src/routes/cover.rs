//! Opening routes: take the path with the most uncovered paths within the radius, and repeat.
//!
//! Counting every path's neighbours would take quadratic time and memory on a busy road. But a road
//! with `size` uncovered trips is all but sure to hold several of any `trials * n / size` paths
//! drawn at random. So each round halves `size`, draws twice as many candidates, and opens the
//! routes that are at least that busy. In the last rounds every uncovered path is a candidate.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;
use rayon::prelude::*;

use crate::gap::Outlines;
use crate::gap::{Neighbor, Neighborhoods};
use crate::{Result, Runtime};

/// Each route is the best of about this many of its trips at the least.
const LEAST_TRIALS: usize = 4;
/// Small collections get more trials, as long as about this many pairs are held. Up to its square
/// root, every path is a candidate from the start.
const PAIRS: usize = 1 << 17;

/// A path that could open a route. Candidates are ordered by the paths that they would cover, then
/// by how near they are to those, and then by their position.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank(usize, Reverse<u64>, Reverse<usize>);

impl Rank {
    fn of(path: usize, neighbors: &[Neighbor]) -> Self {
        let sum: f64 = neighbors.iter().map(|neighbor| neighbor.gap).sum();
        Self(neighbors.len(), Reverse(sum.to_bits()), Reverse(path))
    }
}

/// A medoid, and the paths that it was the first to cover.
pub(super) type Opened = (usize, Vec<Neighbor>);

/// The routes, in the order in which they were opened. Each newly covered `min_trips` paths or more.
pub(super) fn cover(
    outlines: &Outlines,
    everywhere: &Neighborhoods<'_>,
    radius: f64,
    min_trips: usize,
    runtime: &Runtime,
) -> Result<Vec<Opened>> {
    let count = outlines.len();
    let trials = LEAST_TRIALS.max(PAIRS / count.max(1));
    // Each path is drawn in the round that reaches its ticket.
    let mut tickets: Vec<_> = (0..count).collect();
    tickets.shuffle(&mut Pcg64::seed_from_u64(0));
    let mut cover = Cover {
        covered: vec![false; count],
        uncovered: count,
        neighbors: vec![Vec::new(); count],
        ranks: BinaryHeap::new(),
        opened: Vec::new(),
    };
    let (mut drawn, mut rest) = (0, None);
    while drawn < count {
        if 2 * cover.uncovered < rest.as_ref().unwrap_or(everywhere).len() {
            let items = (0..count).filter(|&path| !cover.covered[path]).collect();
            rest = Some(Neighborhoods::new(outlines, items, runtime)?);
        }
        let among = rest.as_ref().unwrap_or(everywhere);
        let draw = drawn..count.min(trials.max(2 * drawn));
        drawn = draw.end;
        let is_uncovered = |path: usize| !cover.covered[path];
        let mut candidates = among.order().to_vec();
        candidates.retain(|&path| draw.contains(&tickets[path]) && is_uncovered(path));
        runtime.advance((draw.len() - candidates.len()) as u64)?;
        let search = |&path: &usize| {
            let neighbors = among.within((outlines, path), radius, is_uncovered)?;
            runtime.advance(1).map(|()| neighbors)
        };
        let found: Vec<_> = candidates.par_iter().map(search).collect::<Result<_>>()?;
        for (path, neighbors) in candidates.into_iter().zip(found) {
            cover.offer(path, neighbors, min_trips);
        }
        let size = if drawn < count {
            trials * count / drawn
        } else {
            0
        };
        cover.open_down_to(size, min_trips);
    }
    Ok(cover.opened)
}

struct Cover {
    covered: Vec<bool>,
    uncovered: usize,
    /// For each candidate, the paths within the radius that were uncovered when it was last ranked.
    neighbors: Vec<Vec<Neighbor>>,
    ranks: BinaryHeap<Rank>,
    opened: Vec<Opened>,
}

impl Cover {
    fn offer(&mut self, path: usize, neighbors: Vec<Neighbor>, min_trips: usize) {
        if neighbors.len() >= min_trips {
            self.ranks.push(Rank::of(path, &neighbors));
            self.neighbors[path] = neighbors;
        }
    }

    /// Opens the best candidates while they cover `size` paths or more. Ranks only ever fall, so one
    /// that is still true when it comes to the top is the best.
    fn open_down_to(&mut self, size: usize, min_trips: usize) {
        while self.ranks.peek().is_some_and(|best| best.0 >= size)
            && let Some(Rank(ranked, _, Reverse(path))) = self.ranks.pop()
        {
            let mut neighbors = std::mem::take(&mut self.neighbors[path]);
            if self.covered[path] {
                continue;
            }
            neighbors.retain(|neighbor| !self.covered[neighbor.index]);
            if neighbors.len() < ranked {
                self.offer(path, neighbors, min_trips);
                continue;
            }
            self.uncovered -= neighbors.len();
            for neighbor in &neighbors {
                self.covered[neighbor.index] = true;
            }
            self.opened.push((path, neighbors));
        }
    }
}
