//! All eigenpairs of a small symmetric matrix, by Jacobi's rotations.

use crate::{Result, Runtime};

const MOST_SWEEPS: usize = 40;
/// Beside the diagonal entries in its row and column, a smaller entry changes nothing.
const NEGLIGIBLE: f64 = 1e-13;

/// A small dense matrix, as its rows.
pub(super) type Rows = Vec<Vec<f64>>;

/// Each eigenvalue with its unit vector, the largest first.
pub(super) fn eigenpairs(mut a: Rows, runtime: &Runtime) -> Result<Vec<(f64, Vec<f64>)>> {
    let n = a.len();
    let unit = |i| (0..n).map(|j| f64::from(i == j)).collect();
    let mut vectors: Rows = (0..n).map(unit).collect();
    for _ in 0..MOST_SWEEPS {
        runtime.check()?;
        let mut settled = true;
        for (p, q) in (0..n).flat_map(|p| (p + 1..n).map(move |q| (p, q))) {
            let (pp, qq, pq) = (a[p][p], a[q][q], a[p][q]);
            if pq.abs() <= NEGLIGIBLE * (pp.abs() + qq.abs()) {
                continue;
            }
            settled = false;
            let theta = (qq - pp) / (2.0 * pq);
            let tangent = theta.signum() / (theta.abs() + theta.hypot(1.0));
            rotate(&mut a, p, q, tangent);
            rotate(&mut vectors, p, q, tangent);
            (a[p][p], a[q][q]) = (pp - tangent * pq, qq + tangent * pq);
            (a[p][q], a[q][p]) = (0.0, 0.0);
            // By symmetry the columns turn as the rows did.
            (0..n).for_each(|i| (a[i][p], a[i][q]) = (a[p][i], a[q][i]));
        }
        if settled {
            break;
        }
    }
    let mut pairs: Vec<_> = (0..n).map(|i| a[i][i]).zip(vectors).collect();
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(pairs)
}

/// Turns the rows `p < q` in their plane.
fn rotate(rows: &mut Rows, p: usize, q: usize, tangent: f64) {
    let cosine = tangent.hypot(1.0).recip();
    let sine = tangent * cosine;
    let (before, after) = rows.split_at_mut(q);
    for (x, y) in before[p].iter_mut().zip(&mut after[0]) {
        (*x, *y) = (cosine * *x - sine * *y, sine * *x + cosine * *y);
    }
}
