//! k-medoids without the whole matrix.
//!
//! A uniform sample misses small groups that lie far out, which can hold most of the cost. So one
//! serves only as a pilot, which shows how much each item matters. The search proper runs on a
//! sample drawn by that, with weights that undo the bias.

use rand::{Rng, RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rayon::prelude::*;

use super::{KMedoids, best_of, search_units};
use crate::cluster::Clustering;
use crate::cluster::measured::{Measured, SAMPLE_ADVICE};
use crate::pairwise::pair_count;
use crate::{Result, Runtime};

/// The pilot is this many times smaller than the sample.
const PILOT_SHRINK: usize = 5;
/// The most times that medoids move within their clusters, and all items are assigned again.
const REFINEMENTS: usize = 4;
/// A refinement that gains a smaller share of the cost is the last.
const LEAST_GAIN: f64 = 2e-3;

/// `size` is below the number of items, and at least `options.k`.
pub(super) fn on_sample(
    items: &dyn Measured,
    options: KMedoids,
    size: usize,
    runtime: &Runtime,
) -> Result<Clustering> {
    items.check_room(size, SAMPLE_ADVICE)?;
    let mut random = Pcg64::seed_from_u64(options.seed);
    let search = |(sample, weights): (Vec<usize>, Vec<f64>), restarts, random: &mut Pcg64| {
        let matrix = items.sample_matrix(&sample, runtime)?;
        let matrix = matrix.view().validated(runtime)?;
        let best = best_of(&matrix, &weights, options.k, restarts, random, runtime)?;
        Ok::<_, crate::Error>(best.medoids.iter().map(|&medoid| sample[medoid]).collect())
    };
    let around = |mut medoids: Vec<usize>| {
        medoids.sort_unstable();
        items.around(medoids, runtime)
    };
    runtime.plan(sampled_units(items.len(), options, size));
    let few = pilot_size(options, size);
    let sample = (uniform(items.len(), few, &mut random), vec![1.0; few]);
    let pilot = around(search(sample, 1, &mut random)?)?;
    let sample = draw(&pilot, size, &mut random);
    let mut best = around(search(sample, options.restarts, &mut random)?)?;
    let mut settled = false;
    for _ in 0..REFINEMENTS {
        if !settled {
            let medoids = items.better_medoids(&best, runtime)?;
            if medoids != best.medoids {
                let before = best.cost();
                best = around(medoids)?;
                settled = best.cost() >= before * (1.0 - LEAST_GAIN);
                continue;
            }
            settled = true;
        }
        runtime.advance((items.len() * options.k) as u64)?;
    }
    best.sample_size = Some(size);
    Ok(best)
}

fn pilot_size(options: KMedoids, size: usize) -> usize {
    (size / PILOT_SHRINK).max(options.k)
}

/// The progress that [`on_sample`] reports.
fn sampled_units(len: usize, options: KMedoids, size: usize) -> u64 {
    let search = |size, restarts: usize| {
        (search_units(size).saturating_mul(restarts as u64)).saturating_add(pair_count(size) as u64)
    };
    let assignments = ((2 + REFINEMENTS) * len * options.k) as u64;
    (search(pilot_size(options, size), 1) + assignments)
        .saturating_add(search(size, options.restarts))
}

/// Each item's share of the cost, plus an even share, plus its share of its cluster's even share.
fn importance(pilot: &Clustering) -> Vec<f64> {
    let (len, k) = (pilot.labels.len() as f64, pilot.medoids.len());
    let cost = pilot.cost().max(f64::MIN_POSITIVE);
    let mut sizes = vec![0.0; k];
    for &label in &pilot.labels {
        sizes[label] += 1.0;
    }
    let share = |(&label, distance): (&usize, &f64)| {
        distance / cost + 0.5 / len + 0.5 / (k as f64 * sizes[label])
    };
    pilot
        .labels
        .iter()
        .zip(&pilot.distances)
        .map(share)
        .collect()
}

/// `size` distinct items in ascending order, and how many items each stands for. They are drawn at
/// even steps of importance along the pilot's clusters, so chance cannot slight a cluster.
fn draw(pilot: &Clustering, size: usize, random: &mut impl Rng) -> (Vec<usize>, Vec<f64>) {
    let importance = importance(pilot);
    let step = step(importance.clone(), size);
    let mut order: Vec<_> = (0..importance.len()).collect();
    // The bits of numbers that are not negative are ordered as the numbers are.
    order.par_sort_by_key(|&item| (pilot.labels[item], pilot.distances[item].to_bits()));
    // Away from the ends, so that rounding cannot change the count.
    let mut steps: f64 = random.random_range(0.01..0.99);
    let odds = |item: usize| (importance[item] / step).min(1.0);
    order.retain(|&item| {
        let before = steps.floor();
        steps += odds(item);
        steps.floor() > before
    });
    order.sort_unstable();
    order
        .into_iter()
        .map(|item| (item, odds(item).recip()))
        .unzip()
}

/// The step at which `size` items are drawn, if an item that spans several is drawn once.
fn step(mut importance: Vec<f64>, size: usize) -> f64 {
    importance.par_sort_unstable_by(|a, b| b.total_cmp(a));
    let (mut rest, mut draws): (f64, _) = (importance.iter().sum(), size as f64);
    for &largest in &importance[..size - 1] {
        if largest < rest / draws {
            break;
        }
        (rest, draws) = (rest - largest, draws - 1.0);
    }
    rest / draws
}

/// `size` of `len` items, in ascending order.
pub(in crate::cluster) fn uniform(len: usize, size: usize, random: &mut impl Rng) -> Vec<usize> {
    let mut sample = rand::seq::index::sample(random, len, size).into_vec();
    sample.sort_unstable();
    sample
}
