//! The search for swaps that lower the cost.
//!
//! When a candidate at distance `d` from an item replaces a medoid, the item's cost changes by
//!
//! ```text
//! min(d - first, 0)                                      whichever medoid leaves, plus
//! clamp(d, first, second) - first                        if it is the item's own.
//! ```
//!
//! So one pass over the items prices a candidate against all k medoids. A round prices many
//! candidates side by side, in lanes and on all threads, and then tries the best for each medoid.

use std::ops::Range;

use fearless_simd::Simd;
use rayon::prelude::*;

use super::assignment::{Assignment, Nearest};
use crate::cluster::Clustering;
use crate::cluster::matrix::{Matrix, STRIPE};
use crate::runtime::{AlignedBuffer, Lanes, with_simd};
use crate::{Result, Runtime};

/// A pass is cut by the data alone, so that the thread count cannot change the result.
const ROUNDS_A_PASS: usize = 16;
/// A smaller share of the cost could be rounding, and chasing it might never end.
const LEAST_GAIN: f64 = 1e-13;
/// A swap that gains this share of the cost is worth making, but not worth another long pass.
pub(super) const NEGLIGIBLE: f64 = 5e-4;

#[derive(Clone, Copy)]
struct Swap {
    candidate: usize,
    position: usize,
    change: f64,
}

/// Swaps until a whole pass finds no gain of more than `negligible`, as a share of the cost.
pub(super) fn descend(
    matrix: &Matrix<'_>,
    assignment: &mut Assignment,
    negligible: f64,
    runtime: &Runtime,
) -> Result<()> {
    let stripes = matrix.len.div_ceil(STRIPE);
    let round_len = stripes.div_ceil(ROUNDS_A_PASS).next_multiple_of(2);
    let rounds = (0..stripes)
        .step_by(round_len)
        .map(|first| first..stripes.min(first + round_len));
    let items: Vec<_> = (0..matrix.len).collect();
    let mut row = vec![0.0; matrix.len];
    let mut idle_stripes = 0;
    for round in rounds.cycle() {
        idle_stripes += round.len();
        let cost = assignment.cost();
        let threshold = -LEAST_GAIN * cost;
        for Swap {
            candidate,
            position,
            ..
        } in promising(matrix, assignment, round, threshold, runtime)?
        {
            runtime.check()?;
            // The swaps before it have changed its price.
            matrix.read_row(candidate, &items, &mut row);
            let change = change(assignment, position, &row);
            if change < threshold {
                assignment.swap(position, candidate, &row, matrix);
            }
            if change < threshold.min(-negligible * cost) {
                idle_stripes = 0;
            }
        }
        if idle_stripes >= stripes {
            break;
        }
    }
    Ok(())
}

/// Moves each medoid to the best member of its cluster, until all are there. A search that ignores
/// negligible gains can end just short of that.
pub(super) fn center(
    matrix: &Matrix<'_>,
    mut assignment: Assignment,
    runtime: &Runtime,
) -> Result<Clustering> {
    let items: Vec<_> = (0..matrix.len).collect();
    let mut row = vec![0.0; matrix.len];
    loop {
        let found = assignment.to_clustering(matrix, runtime)?;
        let centered = Clustering::from_labels(matrix, found.labels.clone(), runtime)?;
        if centered.cost() >= found.cost() * (1.0 - LEAST_GAIN) {
            return Ok(found);
        }
        for position in 0..assignment.medoids.len() {
            let medoid = assignment.medoids[position];
            let better = centered.medoids[found.labels[medoid]];
            if better != medoid {
                runtime.check()?;
                matrix.read_row(better, &items, &mut row);
                assignment.swap(position, better, &row, matrix);
            }
        }
    }
}

/// For each medoid the best swap that is priced below `threshold`, best first.
fn promising(
    matrix: &Matrix<'_>,
    assignment: &Assignment,
    stripes: Range<usize>,
    threshold: f64,
    runtime: &Runtime,
) -> Result<Vec<Swap>> {
    let price = |buffer: &mut AlignedBuffer, stripe: usize| {
        runtime.check()?;
        let first = stripe * STRIPE;
        let prices = buffer.take(assignment.medoids.len() + 1);
        let least = with_simd!(runtime.simd(), simd => price_stripe(simd, matrix, assignment, first, prices));
        let (shared, own) = (&prices[0], &prices[1..]);
        let best = |(lane, candidate): (usize, usize)| {
            let change = shared[lane] + least[lane];
            if change >= threshold || assignment.is_medoid[candidate] {
                return None;
            }
            let position = own.iter().position(|own| own[lane] == least[lane])?;
            Some(Swap {
                candidate,
                position,
                change,
            })
        };
        let candidates = (first..matrix.len.min(first + STRIPE)).enumerate();
        Ok(candidates.filter_map(best).collect())
    };
    let swaps: Vec<Vec<Swap>> = stripes
        .into_par_iter()
        .with_min_len(matrix.rows_a_task().div_ceil(2 * STRIPE))
        .map_init(AlignedBuffer::default, price)
        .collect::<Result<_>>()?;
    let mut swaps = swaps.concat();
    swaps.sort_by(|a, b| a.change.total_cmp(&b.change));
    let mut taken = vec![false; assignment.medoids.len()];
    swaps.retain(|swap| !std::mem::replace(&mut taken[swap.position], true));
    Ok(swaps)
}

/// Fills `prices` with the part that all medoids share, and then with each medoid's own part.
/// It gives the least of those.
#[inline(always)]
fn price_stripe<S: Simd>(
    simd: S,
    matrix: &Matrix<'_>,
    assignment: &Assignment,
    first: usize,
    prices: &mut [[f64; STRIPE]],
) -> [f64; STRIPE] {
    let width = Lanes::<S>::WIDTH;
    let zero = Lanes::splat(simd, 0.0);
    let mut shared = [zero; STRIPE];
    prices.fill([0.0; STRIPE]);
    matrix.for_each_in_stripe(
        simd,
        first,
        #[inline(always)]
        |item, distances| {
            let Nearest { first, second, .. } = assignment.nearest[item];
            let weight = assignment.weights[item];
            let own = &mut prices[1 + first.medoid];
            let most = zero.constant((second.distance - first.distance) * weight);
            for v in 0..STRIPE / width {
                let farther =
                    (Lanes::load(simd, &distances[v * width..]) - first.distance) * weight;
                shared[v] = shared[v] + farther.min(zero);
                let own = &mut own[v * width..];
                (Lanes::load(simd, own) + farther.max(zero).min(most)).store(own);
            }
        },
    );
    for (out, shared) in prices[0].chunks_exact_mut(width).zip(shared) {
        shared.store(out);
    }
    let mut least = prices[1];
    for own in &prices[2..] {
        for (least, own) in least.chunks_exact_mut(width).zip(own.chunks_exact(width)) {
            Lanes::load(simd, least)
                .min(Lanes::load(simd, own))
                .store(least);
        }
    }
    least
}

/// The change in cost when the item whose distances are `row` replaces the medoid at `position`.
fn change(assignment: &Assignment, position: usize, row: &[f64]) -> f64 {
    let change = |(Nearest { first, second, .. }, &distance): (&Nearest, &f64)| {
        let kept = if first.medoid == position {
            second.distance
        } else {
            first.distance
        };
        (if distance < kept { distance } else { kept }) - first.distance
    };
    let changes = assignment.nearest.iter().zip(row).map(change);
    changes
        .zip(&assignment.weights)
        .map(|(change, weight)| change * weight)
        .sum()
}
