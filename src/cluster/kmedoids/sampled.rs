//! k-medoids without the whole matrix.
//!
//! A uniform sample misses small groups that lie far out, which can hold most of the cost. So one
//! serves only as a pilot, which shows how much each item matters. The search proper runs on a
//! sample drawn by that, with weights that undo the bias.

use rand::{Rng, RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::{KMedoids, best_of, search_units};
use crate::cluster::Clustering;
use crate::cluster::measured::Measured;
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
    let mut random = Pcg64::seed_from_u64(options.seed);
    let mut search = |importance: &[f64], size, restarts| {
        let (sample, weights) = draw(importance, size, &mut random);
        let matrix = items.sample_matrix(&sample, runtime)?;
        let matrix = matrix.view().validated(runtime)?;
        let best = best_of(&matrix, &weights, options.k, restarts, &mut random, runtime)?;
        Ok::<_, crate::Error>(best.medoids.iter().map(|&medoid| sample[medoid]).collect())
    };
    let around = |mut medoids: Vec<usize>| {
        medoids.sort_unstable();
        items.around(medoids, runtime)
    };
    runtime.plan(sampled_units(items.len(), options, size));
    let pilot = around(search(
        &vec![1.0; items.len()],
        pilot_size(options, size),
        1,
    )?)?;
    let mut best = around(search(&importance(&pilot), size, options.restarts)?)?;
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

/// Priority sampling (Duffield, Lund and Thorup, 2007): `size` distinct items in ascending order,
/// and how many items each stands for.
pub(in crate::cluster) fn draw(
    importance: &[f64],
    size: usize,
    random: &mut impl Rng,
) -> (Vec<usize>, Vec<f64>) {
    let priority = |&importance: &f64| importance / (1.0 - random.random::<f64>());
    let mut ranked: Vec<(f64, usize)> = importance.iter().map(priority).zip(0..).collect();
    let (drawn, &mut (bar, _), _) =
        ranked.select_nth_unstable_by(size, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    drawn.sort_unstable_by_key(|&(_, item)| item);
    let weighted = |&(_, item): &(f64, usize)| (item, (bar / importance[item]).max(1.0));
    drawn.iter().map(weighted).unzip()
}
