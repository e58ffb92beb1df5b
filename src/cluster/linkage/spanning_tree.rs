//! Single linkage, which is a minimum spanning tree with its edges sorted.

use super::scan::{PADDING, least};
use super::{Join, units_per_merge};
use crate::cluster::matrix::Matrix;
use crate::runtime::with_simd;
use crate::{Result, Runtime};

/// Prim's algorithm. Each item is joined to the one added before it: once the joins are sorted,
/// that one is in the same cluster as its true neighbour.
pub(super) fn joins(matrix: &Matrix<'_>, runtime: &Runtime) -> Result<Vec<Join>> {
    let n = matrix.len;
    let padded = n.next_multiple_of(PADDING);
    let mut outside: Vec<_> = (1..n).collect();
    let mut in_tree = vec![1.0; padded];
    in_tree[1..n].fill(0.0);
    let mut to_tree = vec![f64::INFINITY; padded];
    let mut row = vec![0.0; padded];
    let mut joins = Vec::with_capacity(n);
    let mut latest = 0;
    while !outside.is_empty() {
        matrix.read_row(latest, &outside, &mut row);
        with_simd!(runtime.simd(), _simd => {
            for (to_tree, &distance) in to_tree.iter_mut().zip(&row) {
                *to_tree = if distance < *to_tree { distance } else { *to_tree };
            }
        });
        let (next, height) = least(runtime.simd(), &to_tree, &in_tree, 0.0);
        joins.push(Join::new(latest, next, height));
        in_tree[next] = 1.0;
        outside.remove(outside.partition_point(|&item| item < next));
        latest = next;
        runtime.advance(units_per_merge(n))?;
    }
    Ok(joins)
}
