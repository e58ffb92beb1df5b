//! Clusterings for 1, 2, 3... medoids, each search starting where the last one ended.

use super::assignment::Assignment;
use super::swaps::{NEGLIGIBLE, descend};
use crate::cluster::Clustering;
use crate::cluster::matrix::Matrix;
use crate::{Result, Runtime};

/// How many items are tried as the next medoid. The swaps mend a poor choice.
const TRIALS: usize = 32;

/// Shows `visit` a clustering for every k up to `largest`. Nothing in it is random.
pub(in crate::cluster) fn sweep(
    matrix: &Matrix<'_>,
    largest: usize,
    runtime: &Runtime,
    mut visit: impl FnMut(Clustering) -> Result<()>,
) -> Result<()> {
    let items: Vec<_> = (0..matrix.len).collect();
    let mut row = vec![0.0; matrix.len];
    let mut assignment = Assignment::without_medoids(vec![1.0; matrix.len]);
    for _ in 0..largest {
        let mut best = (f64::INFINITY, 0);
        for item in trials(&assignment) {
            runtime.check()?;
            matrix.read_row(item, &items, &mut row);
            let links = assignment.nearest.iter().zip(&row);
            let cost: f64 = links.map(|(old, new)| old.first.distance.min(*new)).sum();
            if cost < best.0 {
                best = (cost, item);
            }
        }
        matrix.read_row(best.1, &items, &mut row);
        assignment.add(best.1, &row);
        descend(matrix, &mut assignment, NEGLIGIBLE, runtime)?;
        visit(assignment.to_clustering(matrix, runtime)?)?;
    }
    Ok(())
}

/// Items at even steps of the running cost, so that those far from any medoid are favoured. If
/// there is no cost to go by, it is the first item that is not a medoid.
fn trials(assignment: &Assignment) -> Vec<usize> {
    let others = || (0..assignment.nearest.len()).filter(|&item| !assignment.is_medoid[item]);
    let step = assignment.cost() / TRIALS as f64;
    if !step.is_normal() {
        return others().take(1).collect();
    }
    let mut steps = 0.5_f64;
    let crosses_a_step = |&item: &usize| {
        let before = steps.floor();
        steps += assignment.nearest[item].first.distance / step;
        steps.floor() > before
    };
    others().filter(crosses_a_step).collect()
}
