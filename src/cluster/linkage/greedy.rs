//! Always merging the nearest pair of all, for the methods under which heights can fall.

use rayon::prelude::*;

use super::Join;
use super::forest::Forest;
use super::scan::least;
use crate::{Result, Runtime};

/// Each cluster remembers its nearest older one. A newborn is older than none, so that distance
/// can only grow, and is looked up again only when it is the least of all and its partner is gone.
pub(super) fn joins(mut forest: Forest<'_>, runtime: &Runtime) -> Result<Vec<Join>> {
    loop {
        merge_until_full(&mut forest, runtime)?;
        if forest.is_one_tree() {
            return Ok(forest.joins);
        }
        forest.settle()?;
    }
}

fn merge_until_full(forest: &mut Forest<'_>, runtime: &Runtime) -> Result<()> {
    let blank = vec![0.0; forest.births.len()];
    let nearest = (0..forest.len())
        .into_par_iter()
        .with_min_len(2 * forest.matrix().rows_a_task())
        .map_with(blank.clone(), |scratch, slot| {
            runtime
                .check()
                .map(|()| forest.nearest_older(slot, scratch))
        });
    let (mut partners, mut bounds): (Vec<_>, Vec<_>) = nearest.collect::<Result<_>>()?;
    bounds.resize(blank.len(), f64::INFINITY);

    let mut scratch = blank;
    while !forest.is_one_tree() && !forest.is_full() {
        runtime.check()?;
        let (mut slot, bound) = least(runtime.simd(), &bounds, &forest.births, f64::MAX);
        // A partner that has merged since has left its slot empty, or to a younger cluster.
        if forest.births[partners[slot]] < forest.births[slot] {
            slot = forest.merge(slot, partners[slot], bound)?;
        }
        (partners[slot], bounds[slot]) = forest.nearest_older(slot, &mut scratch);
    }
    Ok(())
}
