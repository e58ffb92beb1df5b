//! Nearest-neighbour chains, for the methods under which a merge brings nothing closer.

use super::Join;
use super::forest::Forest;
use crate::{Result, Runtime};

/// A chain can be as long as the data, so only this much of its tip keeps its rows.
const LOADED_TIP: usize = 64;

/// Walks from a cluster to its nearest, and on, until two are each other's nearest, and merges
/// those. Ties go to the cluster that the walk came from, and then to the first, as in SciPy.
pub(super) fn joins(mut forest: Forest<'_>, runtime: &Runtime) -> Result<Vec<Join>> {
    let mut chain: Vec<usize> = Vec::new();
    let mut first_alive = 0;
    while !forest.is_one_tree() {
        runtime.check()?;
        if forest.is_full() {
            forest.settle()?;
        }
        let Some(&tip) = chain.last() else {
            while !forest.is_alive(first_alive) {
                first_alive += 1;
            }
            chain.push(first_alive);
            continue;
        };
        let (nearest, distance) = forest.nearest(tip)?;
        match chain[..] {
            [.., previous, _] if forest.row(tip)?[previous] <= distance => {
                forest.merge(previous, tip, distance)?;
                // Rounding can lead a chain through one cluster twice.
                let first_use = chain
                    .iter()
                    .position(|&slot| slot == previous || slot == tip);
                chain.truncate(first_use.unwrap_or(0));
            }
            _ => {
                chain.push(nearest);
                if let Some(depth) = chain.len().checked_sub(LOADED_TIP) {
                    forest.unload(chain[depth]);
                }
            }
        }
    }
    Ok(forest.joins)
}
