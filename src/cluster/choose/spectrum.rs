//! The leading eigenvalues, by subspace iteration with Chebyshev filters (Zhou and Saad, 2007).
//!
//! Well separated clusters give equal eigenvalues, which a method with one vector would count
//! once. A block of vectors finds them all, and fills the SIMD lanes too.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rayon::prelude::*;

use super::affinity::{Affinity, Entries, GROUP};
use super::jacobi::{Rows, eigenpairs};
use crate::runtime::with_simd;
use crate::{Result, Runtime};

const MOST_ROUNDS: usize = 40;
const MOST_DEGREE: f64 = 60.0;
/// A filter that favoured one direction by more would drown the others in rounding.
const MOST_GAIN: f64 = 1e4;
/// The search ends when no value moves by this share of the largest gap in a round.
const TOLERANCE: f64 = 1e-3;
const ROUNDING: f64 = 1e-6;

/// Groups of vectors.
type Block = Vec<Vec<Entries>>;

/// The `count` largest eigenvalues, in descending order. It reports `count` steps of progress.
pub(super) fn leading_eigenvalues(
    affinity: &Affinity,
    count: usize,
    step: u64,
    runtime: &Runtime,
) -> Result<Vec<f64>> {
    let mut random = Pcg64::seed_from_u64(0);
    let mut entries = |_| Entries(std::array::from_fn(|_| random.random::<f32>() - 0.5));
    // The last vectors of a block converge slowly, so there are more than are wanted.
    let groups = (count + count / 2).div_ceil(GROUP);
    let group = |_| (0..affinity.len()).map(&mut entries).collect();
    let mut block: Block = (0..groups).map(group).collect();
    let mut values = rayleigh_ritz(affinity, &mut block, runtime)?;
    let mut steps_left = count as u64;
    for _ in 0..MOST_ROUNDS {
        let cut = values[values.len() - 1].clamp(-0.5, 1.0 - ROUNDING);
        for group in &mut block {
            *group = filter(affinity, std::mem::take(group), cut, runtime)?;
        }
        let before = std::mem::replace(&mut values, rayleigh_ritz(affinity, &mut block, runtime)?);
        runtime.advance(step * steps_left.min(1))?;
        steps_left = steps_left.saturating_sub(1);
        let moves = values
            .iter()
            .zip(before)
            .map(|(now, before)| (now - before).abs());
        let gaps = values
            .windows(2)
            .take(count - 1)
            .map(|pair| pair[0] - pair[1]);
        // The first gap says only whether there are clusters, and can dwarf the rest.
        let gap = gaps.skip(1).fold(0.0, f64::max);
        if moves
            .take(count)
            .all(|moved| moved <= TOLERANCE * gap + ROUNDING)
        {
            break;
        }
    }
    runtime.advance(step * steps_left)?;
    values.resize(count, values[values.len() - 1]);
    Ok(values)
}

/// Applies the polynomial that stays within ±1 from -1 to `cut`, and grows fastest above it.
fn filter(
    affinity: &Affinity,
    mut current: Vec<Entries>,
    cut: f64,
    runtime: &Runtime,
) -> Result<Vec<Entries>> {
    let (centre, radius) = (cut.midpoint(-1.0), cut.midpoint(1.0));
    let degree = (MOST_GAIN.acosh() / ((1.0 - centre) / radius).acosh()).min(MOST_DEGREE);
    let mut previous = vec![Entries::ZERO; current.len()];
    for power in 0..degree as usize {
        // T(1) = x, and T(m + 1) = 2 x T(m) - T(m - 1).
        let factor = (if power == 0 { 1.0 } else { 2.0 } / radius) as f32;
        let product = affinity.times(&current, runtime)?;
        for ((previous, current), product) in previous.iter_mut().zip(&current).zip(&product) {
            for ((previous, current), product) in
                previous.0.iter_mut().zip(&current.0).zip(&product.0)
            {
                *previous = factor * (product - centre as f32 * current) - *previous;
            }
        }
        std::mem::swap(&mut previous, &mut current);
    }
    Ok(current)
}

/// Replaces the block by the best approximations to eigenvectors in its span, and gives their
/// values in descending order. If it spans fewer directions than it has vectors, the rest are 0.
fn rayleigh_ritz(affinity: &Affinity, block: &mut Block, runtime: &Runtime) -> Result<Vec<f64>> {
    let directions = eigenpairs(inner_products(block, block, runtime)?, runtime)?;
    let least = directions[0].0 * ROUNDING * ROUNDING;
    let kept = directions.into_iter().filter(|&(square, _)| square > least);
    let to_unit =
        |(square, vector): (f64, Vec<f64>)| vector.iter().map(|x| x / square.sqrt()).collect();
    let basis: Rows = kept.take(affinity.len()).map(to_unit).collect();
    let rank = basis.len();
    *block = combine(block, &basis, runtime)?;

    let images = block.iter().map(|group| affinity.times(group, runtime));
    let projected = inner_products(block, &images.collect::<Result<_>>()?, runtime)?;
    let symmetric = |i: usize| {
        (0..rank)
            .map(|j| projected[i][j].midpoint(projected[j][i]))
            .collect()
    };
    let pairs = eigenpairs((0..rank).map(symmetric).collect(), runtime)?;
    let (values, vectors) = pairs.into_iter().unzip();
    *block = combine(block, &vectors, runtime)?;
    Ok(values)
}

/// The inner product of each vector on the left with each on the right.
fn inner_products(left: &Block, right: &Block, runtime: &Runtime) -> Result<Rows> {
    let row = |vector: usize| {
        runtime.check()?;
        let factors = || {
            left[vector / GROUP]
                .iter()
                .map(|entries| f64::from(entries.0[vector % GROUP]))
        };
        let products = right.iter().flat_map(|group| {
            with_simd!(runtime.simd(), _simd => {
                let mut sums = [0.0; GROUP];
                for (factor, entries) in factors().zip(group) {
                    for (sum, &entry) in sums.iter_mut().zip(&entries.0) {
                        *sum += factor * f64::from(entry);
                    }
                }
                sums
            })
        });
        Ok(products.collect())
    };
    (0..left.len() * GROUP).into_par_iter().map(row).collect()
}

/// For each row of `weights`, that weighted sum of the block's vectors.
fn combine(block: &Block, weights: &Rows, runtime: &Runtime) -> Result<Block> {
    let weight = |new: usize, old: usize| weights.get(new).and_then(|row| row.get(old));
    let group = |first: usize| {
        let shares = |old| std::array::from_fn(|new| weight(first + new, old).map_or(0.0, |&w| w));
        let shares: Vec<[f64; GROUP]> = (0..block.len() * GROUP).map(shares).collect();
        let entries = |item: usize| {
            with_simd!(runtime.simd(), _simd => {
                let mut sums = [0.0; GROUP];
                for (group, shares) in block.iter().zip(shares.chunks(GROUP)) {
                    for (&entry, shares) in group[item].0.iter().zip(shares) {
                        for (sum, share) in sums.iter_mut().zip(shares) {
                            *sum += share * f64::from(entry);
                        }
                    }
                }
                Entries(sums.map(|sum| sum as f32))
            })
        };
        runtime.check()?;
        Ok((0..block[0].len()).into_par_iter().map(entries).collect())
    };
    (0..block.len() * GROUP).step_by(GROUP).map(group).collect()
}
