//! Where a search starts.

use rand::{Rng, RngExt};

use super::assignment::Assignment;
use crate::cluster::matrix::Matrix;
use crate::{Result, Runtime};

/// Draws each medoid with odds in proportion to its distance from those drawn before.
pub(super) fn spread_out(
    matrix: &Matrix<'_>,
    weights: &[f64],
    k: usize,
    random: &mut impl Rng,
    runtime: &Runtime,
) -> Result<Assignment> {
    let items: Vec<_> = (0..matrix.len).collect();
    let mut assignment = Assignment::without_medoids(weights.to_vec());
    let mut row = vec![0.0; matrix.len];
    for drawn in 0..k {
        runtime.check()?;
        let cost = assignment.cost();
        // At first, and when only copies of medoids are left, all odds are equal.
        let by_distance = drawn > 0 && cost > 0.0;
        let total = if by_distance {
            cost
        } else {
            (matrix.len - drawn) as f64
        };
        let mut ticket = random.random::<f64>() * total;
        let mut chosen = 0;
        for item in (0..matrix.len).filter(|&item| !assignment.is_medoid[item]) {
            chosen = item;
            ticket -= if by_distance {
                assignment.cost_of(item)
            } else {
                1.0
            };
            if ticket < 0.0 {
                break;
            }
        }
        matrix.read_row(chosen, &items, &mut row);
        assignment.add(chosen, &row);
    }
    Ok(assignment)
}
