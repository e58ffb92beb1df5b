//! Targets are sorted by length within blocks of neighbours: wide enough that a register's lanes
//! have about one length, and narrow enough that a tile's output stays together.

use std::ops::Range;

use crate::Collection;

pub(crate) const BLOCK: usize = 512;

/// The indices of `items`, by length within each block.
pub(crate) fn sorted_in_blocks(items: &impl Collection) -> Vec<usize> {
    run_sorted_in_blocks(items, 0..items.len())
}

pub(super) fn run_sorted_in_blocks(items: &impl Collection, run: Range<usize>) -> Vec<usize> {
    let mut sorted: Vec<_> = run.collect();
    for block in sorted.chunks_mut(BLOCK) {
        sort_by_len(block, items);
    }
    sorted
}

/// Sorts by length. Lengths are few and small, and comparing them would cost more than an edit
/// distance, so it counts them where it can.
pub(crate) fn sort_by_len(indices: &mut [usize], items: &impl Collection) {
    const COUNTED: usize = 255;
    if indices.is_sorted_by_key(|&index| items.item_len(index)) {
        return;
    } else if indices.len() <= 16 {
        return indices.sort_by_key(|&index| items.item_len(index));
    }
    let keyed: Vec<_> = indices
        .iter()
        .map(|&i| (items.item_len(i).min(COUNTED), i))
        .collect();
    let mut starts = [0; COUNTED + 2];
    for &(len, _) in &keyed {
        starts[len + 1] += 1;
    }
    for len in 1..starts.len() {
        starts[len] += starts[len - 1];
    }
    let long = starts[COUNTED];
    for (len, index) in keyed {
        indices[starts[len]] = index;
        starts[len] += 1;
    }
    indices[long..].sort_by_key(|&index| items.item_len(index));
}
