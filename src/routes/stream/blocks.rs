//! Cutting outlines into blocks of those that are alike.

use std::array::from_fn;

use rayon::prelude::*;

use crate::gap::POINTS;
use crate::{Collection, Trajectories};

const AXES: usize = 3;
/// Enough items to tell which key spreads most.
const SAMPLE: usize = 64;

/// An item, and a few numbers that are near for outlines that are near.
pub(super) struct Keyed {
    /// Along each axis, the middle of the outline and how far its halves are from that.
    keys: [f64; 2 * AXES],
    pub item: usize,
}

impl Keyed {
    pub fn new(outlines: &Trajectories, index: usize, directed: bool, item: usize) -> Self {
        let (path, dimension) = (outlines.path(index), outlines.dimension());
        let (early, late) = path.split_at(path.len() / 2);
        let mut keys = [0.0; 2 * AXES];
        for axis in 0..AXES.min(dimension) {
            let share =
                |half: &[f64]| half[axis..].iter().step_by(dimension).sum::<f64>() / POINTS as f64;
            let (early, late) = (share(early), share(late));
            keys[axis] = early + late;
            keys[AXES + axis] = if directed {
                late - early
            } else {
                (late - early).abs()
            };
        }
        Self { keys, item }
    }
}

/// All the positions, in an order in which each search finds much of what it needs in the cache.
pub(super) fn search_order(outlines: &Trajectories) -> Vec<usize> {
    let key = |index| Keyed::new(outlines, index, true, index);
    let mut keyed: Vec<_> = (0..outlines.len()).into_par_iter().map(key).collect();
    blocks(&mut keyed, 16).concat()
}

/// Blocks of at most `most` items, each in rising order.
pub(super) fn blocks(items: &mut [Keyed], most: usize) -> Vec<Vec<usize>> {
    let count = items.len().div_ceil(most);
    if count <= 1 {
        let mut block: Vec<_> = items.iter().map(|keyed| keyed.item).collect();
        block.sort_unstable();
        return vec![block];
    }
    // Roots keep a few trips to another continent from deciding how a city is cut.
    let mut spreads = [0.0; 2 * AXES];
    let (early, late) = items.split_at(items.len() / 2);
    for (a, b) in early.iter().zip(late).step_by(early.len().div_ceil(SAMPLE)) {
        spreads = from_fn(|key| spreads[key] + (a.keys[key] - b.keys[key]).abs().sqrt());
    }
    let widest = (0..2 * AXES)
        .max_by(|&a, &b| spreads[a].total_cmp(&spreads[b]))
        .unwrap_or(0);
    let cut = items.len() * (count / 2) / count;
    items.select_nth_unstable_by(cut, |a, b| a.keys[widest].total_cmp(&b.keys[widest]));
    let (left, right) = items.split_at_mut(cut);
    let (mut left, right) = rayon::join(|| blocks(left, most), || blocks(right, most));
    left.extend(right);
    left
}
