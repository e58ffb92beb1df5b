//! What the finished rows of a neighbour graph know of the others, so that no edge is measured twice.
//!
//! A finished row has measured its neighbours, and knows that every other item is beyond its last.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};

use super::found::{Found, Key};

pub(super) struct Ledger {
    /// How many rows have finished.
    clock: AtomicUsize,
    /// For each finished row, the clock at its end, and a key that all but its neighbours are above.
    ends: Vec<OnceLock<(usize, Key)>>,
    /// For each row, the rows that have found it, with their distances.
    inboxes: Vec<Mutex<Vec<Key>>>,
}

/// The ledger as one row saw it when it began.
pub(super) struct Known<'a> {
    ledger: &'a Ledger,
    row: usize,
    clock: usize,
    /// The finished rows that have this one as a neighbour, by index.
    pub edges: Vec<Key>,
}

impl Ledger {
    pub fn new(len: usize) -> Self {
        Self {
            clock: AtomicUsize::new(0),
            ends: (0..len).map(|_| OnceLock::new()).collect(),
            inboxes: (0..len).map(|_| Mutex::default()).collect(),
        }
    }

    pub fn begin(&self, row: usize) -> Known<'_> {
        // A row posts its edges before it moves the clock, so none from before then is missed.
        let clock = self.clock.load(SeqCst);
        let mut edges = self.with_inbox(row, std::mem::take);
        edges.sort_unstable_by_key(|edge| edge.index);
        Known {
            ledger: self,
            row,
            clock,
            edges,
        }
    }

    pub fn end(&self, row: usize, found: &Found) {
        let waiting = found
            .keys()
            .iter()
            .filter(|key| self.ends[key.index].get().is_none());
        for key in waiting {
            self.with_inbox(key.index, |inbox| inbox.push(Key::new(key.distance(), row)));
        }
        self.ends[row].get_or_init(|| (self.clock.fetch_add(1, SeqCst), found.limit()));
    }

    fn with_inbox<T>(&self, row: usize, work: impl FnOnce(&mut Vec<Key>) -> T) -> T {
        work(&mut self.inboxes[row].lock().expect("no holder panics"))
    }
}

impl Known<'_> {
    /// A bound on the distance to `item`, or `None` if that is among the edges.
    #[inline]
    pub fn bound(&self, item: usize) -> Option<f64> {
        let edge = self.edges.binary_search_by_key(&item, |edge| edge.index);
        edge.is_err().then(|| match self.ledger.ends[item].get() {
            Some(&(end, limit)) if end < self.clock => {
                let wins_ties = self.row <= limit.index;
                if wins_ties {
                    limit.distance().next_up()
                } else {
                    limit.distance()
                }
            }
            _ => 0.0,
        })
    }
}
