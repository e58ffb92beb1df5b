//! What a search looks for, and what it has found.

use std::collections::BinaryHeap;

use crate::{Result, check};

/// Which neighbours to find.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wanted {
    /// This many, with ties going to the lower index.
    Nearest(usize),
    /// All at this distance or less.
    Within(f64),
}

impl Wanted {
    pub(crate) fn check(self, available: usize) -> Result<()> {
        match self {
            Self::Nearest(k) => check::some_of("k", k, "possible neighbours", available),
            Self::Within(radius) => check::not_negative("radius", radius),
        }
    }
}

/// Each query's neighbours, nearest first and then by index, as compressed sparse rows.
#[derive(Clone, Debug)]
pub struct Neighbors {
    /// Query `i` has the entries `offsets[i]..offsets[i + 1]`.
    pub offsets: Vec<usize>,
    /// Each entry's item.
    pub indices: Vec<usize>,
    /// Each entry's distance.
    pub distances: Vec<f64>,
    /// How many distances were computed, wholly or in part. Unlike the rest, it may vary by run.
    pub evaluated: u64,
}

impl Neighbors {
    /// One query's items and their distances, or none if `query` is out of range.
    pub fn row(&self, query: usize) -> (&[usize], &[f64]) {
        let entries = crate::trajectory::span(&self.offsets, query);
        (&self.indices[entries.clone()], &self.distances[entries])
    }

    pub(super) fn collect(rows: Vec<Vec<Key>>, evaluated: u64) -> Self {
        let len = rows.iter().map(Vec::len).sum();
        let mut all = Self {
            offsets: vec![0],
            indices: Vec::with_capacity(len),
            distances: Vec::with_capacity(len),
            evaluated,
        };
        for keys in rows {
            all.indices.extend(keys.iter().map(|key| key.index));
            all.distances.extend(keys.iter().map(|key| key.distance()));
            all.offsets.push(all.indices.len());
        }
        all
    }
}

/// A distance or a bound on one, with an index, in the order of results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    /// The bits of numbers that are not negative are ordered as the numbers are.
    bits: u64,
    pub index: usize,
}

impl Key {
    #[inline]
    pub fn new(distance: f64, index: usize) -> Self {
        let bits = distance.abs().to_bits();
        Self { bits, index }
    }

    #[inline]
    pub fn distance(self) -> f64 {
        f64::from_bits(self.bits)
    }
}

/// The best neighbours of one query so far.
pub(super) struct Found {
    keys: BinaryHeap<Key>,
    most: usize,
    /// Only a smaller key can join.
    limit: Key,
    /// The query's own index, when it is one of the items.
    itself: Option<usize>,
}

impl Found {
    pub fn new(wanted: Wanted, itself: Option<usize>) -> Self {
        let (most, radius) = match wanted {
            Wanted::Nearest(k) => (k, f64::INFINITY),
            Wanted::Within(radius) => (usize::MAX, radius),
        };
        Self {
            keys: BinaryHeap::new(),
            most,
            limit: Key::new(radius, usize::MAX),
            itself,
        }
    }

    /// In no order.
    pub fn keys(&self) -> &[Key] {
        self.keys.as_slice()
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// How many are wanted, if finding more can lower the radius.
    pub fn most(&self) -> Option<usize> {
        (self.most < usize::MAX).then_some(self.most)
    }

    #[inline]
    pub fn limit(&self) -> Key {
        self.limit
    }

    /// No farther item can join.
    #[inline]
    pub fn radius(&self) -> f64 {
        self.limit.distance()
    }

    #[inline]
    pub fn admits(&self, key: Key) -> bool {
        key < self.limit && Some(key.index) != self.itself
    }

    /// Takes the items that are near enough, each of which must be offered only once.
    #[inline(always)]
    pub fn offer(&mut self, items: &[usize], distances: &[f64]) {
        /// The radius shrinks fast at first, so it is looked up again after this many.
        const STRETCH: usize = 64;
        for (items, distances) in items.chunks(STRETCH).zip(distances.chunks(STRETCH)) {
            for_each_within(distances, self.radius(), |position| {
                self.insert(Key::new(distances[position], items[position]));
            });
        }
    }

    pub fn into_sorted(self) -> Vec<Key> {
        let mut keys = self.keys.into_vec();
        keys.sort_unstable();
        keys
    }

    pub fn merge(&mut self, other: Self) {
        for key in other.keys {
            self.insert(key);
        }
    }

    pub fn insert(&mut self, key: Key) {
        if !self.admits(key) {
            return;
        }
        if self.len() < self.most {
            self.keys.push(key);
        } else if let Some(mut farthest) = self.keys.peek_mut() {
            *farthest = key;
        }
        if self.len() == self.most {
            self.limit = self.keys.peek().copied().unwrap_or(key);
        }
    }
}

/// Visits the positions of the values up to `radius`. Few are, so runs are tested at once.
#[inline(always)]
pub(crate) fn for_each_within(values: &[f64], radius: f64, mut visit: impl FnMut(usize)) {
    const RUN: usize = 16;
    let (runs, rest) = values.as_chunks::<RUN>();
    for (first, run) in (0..).step_by(RUN).zip(runs) {
        let mut marks = 0_u32;
        for (bit, &value) in run.iter().enumerate() {
            marks |= u32::from(value <= radius) << bit;
        }
        while marks != 0 {
            visit(first + marks.trailing_zeros() as usize);
            marks &= marks - 1;
        }
    }
    for (position, &value) in (runs.len() * RUN..).zip(rest) {
        if value <= radius {
            visit(position);
        }
    }
}
