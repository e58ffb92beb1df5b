//! The size of a block, which sets its facility cost.

use crate::stream::points::{Bounds, Points};

/// The share of the weight that lies outside the core, at each end of each axis.
const TAIL: f64 = 0.05;
/// Points farther from the core than this many of its diagonals are outliers.
const MARGIN: f64 = 3.0;
const SAMPLES: usize = 256;

/// The diagonal of the box around the points, without far outliers.
pub(in crate::stream) fn robust_diagonal(points: Points<'_>, weights: &[f64]) -> f64 {
    let whole = Bounds::of(points);
    let fence = fence(points, weights);
    if fence.contains(&whole.low) && fence.contains(&whole.high) {
        return whole.diagonal();
    }
    let (inside, outside): (Vec<_>, Vec<_>) =
        (0..points.len()).partition(|&row| fence.contains(points.row(row)));
    let inliers = points.gather(inside.iter().copied());
    let diagonal = Bounds::of(points.with(&inliers)).diagonal();
    if diagonal > 0.0 && diagonal.is_finite() {
        return diagonal;
    }
    if inside.len() < 2 {
        return whole.diagonal();
    }
    // Nearly all the weight is at one place, as where a scanner writes 0 for a miss. That place
    // then counts as one point among the rest.
    let rest = [&outside[..], &inside[..1]].concat();
    let values = points.gather(rest.iter().copied());
    robust_diagonal(points.with(&values), &vec![1.0; rest.len()])
}

/// The weighted 5-95% box, widened by [`MARGIN`].
fn fence(points: Points<'_>, weights: &[f64]) -> Bounds {
    let rows = evenly_by_weight(weights);
    let tail = (rows.len() as f64 * TAIL) as usize;
    let mut values = Vec::with_capacity(rows.len());
    let (low, high) = (0..points.dimension)
        .map(|axis| {
            values.clear();
            values.extend(rows.iter().map(|&row| points.row(row)[axis]));
            let mut ranked = |rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1;
            (ranked(tail), ranked(rows.len() - 1 - tail))
        })
        .unzip();
    let mut fence = Bounds { low, high };
    let margin = MARGIN * fence.diagonal();
    for (low, high) in fence.low.iter_mut().zip(&mut fence.high) {
        (*low, *high) = (*low - margin, *high + margin);
    }
    fence
}

/// Rows at equal steps of the running weight, whose quantiles stand in for the weighted ones.
fn evenly_by_weight(weights: &[f64]) -> Vec<usize> {
    let step = weights.iter().sum::<f64>() / SAMPLES as f64;
    let mut rows = Vec::with_capacity(SAMPLES);
    let (mut passed, mut next) = (0.0, step / 2.0);
    for (row, weight) in weights.iter().enumerate() {
        passed += weight;
        while passed > next && rows.len() < SAMPLES {
            rows.push(row);
            next += step;
        }
    }
    rows
}
