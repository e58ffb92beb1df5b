//! Union-find.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Disjoint sets that threads can join at once. A parent is always lower than its child, so a
/// set's root is its lowest member whatever the order of the joins.
pub(crate) struct DisjointSets(Vec<AtomicUsize>);

impl DisjointSets {
    /// Each of `len` items in a set of its own.
    pub fn new(len: usize) -> Self {
        Self((0..len).map(AtomicUsize::new).collect())
    }

    /// The lowest member of the set that holds `item`.
    #[inline]
    pub fn root(&self, mut item: usize) -> usize {
        loop {
            let parent = self.0[item].load(Relaxed);
            let grandparent = self.0[parent].load(Relaxed);
            if parent == grandparent {
                return parent;
            }
            self.0[item].store(grandparent, Relaxed);
            item = grandparent;
        }
    }

    #[inline]
    pub fn join(&self, a: usize, b: usize) {
        loop {
            let (a, b) = (self.root(a), self.root(b));
            let (low, high) = (a.min(b), a.max(b));
            let parent = &self.0[high];
            if low == high || parent.compare_exchange(high, low, Relaxed, Relaxed).is_ok() {
                return;
            }
        }
    }
}
