//! Putting items that are alike side by side, as a k-d tree does.

use std::array::from_fn;

use rayon::prelude::*;

/// The coordinates that an item is placed by.
pub(crate) const KEYS: usize = 12;
/// Enough items to tell which key spreads most.
const SAMPLE: usize = 24;
/// Fewer items are sorted sooner than another thread could take them.
const LEAST_SHARED: usize = 2048;

type Keyed = ([f64; KEYS], usize);

/// The items, in an order that keeps any aligned run of `leaf`, twice that, and so on close together.
pub(crate) fn arranged(
    items: Vec<usize>,
    leaf: usize,
    keys: impl Fn(usize) -> [f64; KEYS] + Sync,
) -> Vec<usize> {
    let items = items.into_par_iter().with_min_len(LEAST_SHARED);
    let mut items: Vec<_> = items.map(|item| (keys(item), item)).collect();
    arrange(&mut items, leaf);
    items.into_iter().map(|(_, item)| item).collect()
}

fn arrange(items: &mut [Keyed], leaf: usize) {
    if items.len() <= leaf {
        return;
    }
    // Roots keep a few trips to another continent from deciding how a city is cut.
    let mut spreads = [0.0; KEYS];
    let (early, late) = items.split_at(items.len() / 2);
    for (a, b) in early.iter().zip(late).step_by(early.len().div_ceil(SAMPLE)) {
        spreads = from_fn(|key| spreads[key] + (a.0[key] - b.0[key]).abs().sqrt());
    }
    let widest = (0..KEYS)
        .max_by(|&a, &b| spreads[a].total_cmp(&spreads[b]))
        .unwrap_or(0);
    let cut = items.len().next_power_of_two() / 2;
    items.select_nth_unstable_by(cut, |a, b| a.0[widest].total_cmp(&b.0[widest]));
    let (left, right) = items.split_at_mut(cut);
    if cut < LEAST_SHARED {
        arrange(left, leaf);
        arrange(right, leaf);
    } else {
        rayon::join(|| arrange(left, leaf), || arrange(right, leaf));
    }
}
