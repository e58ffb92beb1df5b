//! The items that one query has not ruled out, on their way from a sketch's bound to a tighter one
//! and on to their distance. They go in full registers, lowest bounds first.

use std::cmp::Reverse;
use std::ops::Range;

use super::found::{Found, Key};
use super::index::Searchable;
use super::ledger::Known;
use crate::pairwise::sort_by_len;
use crate::runtime::MAX_WIDTH;
use crate::{Collection, LowerBound, Runtime, Tile, Wanted, Workspace};

/// Candidates taken at once: few while the radius still shrinks, then more, which pack better.
const BATCH: Range<usize> = 16..256;

pub(super) struct Shortlist<'a, C> {
    within: &'a Searchable<'a, C>,
    queries: &'a C,
    query: usize,
    /// The bound, if it can be refined for this query.
    refiner: Option<&'a dyn LowerBound<C>>,
    known: Option<Known<'a>>,
    pub found: Found,
    first_batch: usize,
    unrefined: Vec<Key>,
    candidates: Vec<Key>,
    /// How many distances it has computed.
    pub evaluated: u64,
    workspace: Workspace<'a>,
    columns: Vec<usize>,
    values: Vec<f64>,
}

impl<'a, C: Collection> Shortlist<'a, C> {
    pub fn new(within: &'a Searchable<'a, C>, queries: &'a C, runtime: &'a Runtime) -> Self {
        Self {
            within,
            queries,
            query: 0,
            refiner: None,
            known: None,
            found: Found::new(Wanted::Nearest(1), None),
            first_batch: 0,
            unrefined: Vec::new(),
            candidates: Vec::new(),
            evaluated: 0,
            workspace: Workspace::new(runtime),
            columns: Vec::new(),
            values: Vec::new(),
        }
    }

    /// Starts on a query, which has `found` nothing yet.
    pub fn begin(&mut self, query: usize, found: Found, known: Option<Known<'a>>) {
        let bound = self.within.index.bound.as_deref();
        self.refiner = bound.filter(|bound| bound.can_refine(self.queries.item_len(query)));
        let lanes = if self.refiner.is_some() {
            MAX_WIDTH
        } else {
            BATCH.start
        };
        self.first_batch = found
            .most()
            .map_or(BATCH.end, |k| k.next_multiple_of(lanes));
        (self.query, self.found, self.known) = (query, found, known);
        for &edge in self.known.iter().flat_map(|known| &known.edges) {
            self.found.insert(edge);
        }
        self.unrefined.clear();
        self.candidates.clear();
    }

    pub fn len(&self) -> usize {
        self.candidates.len()
    }

    /// Lists an item with its bound, unless that rules it out.
    #[inline]
    pub fn push(&mut self, mut key: Key) {
        if let Some(known) = &self.known {
            let Some(bound) = known.bound(key.index) else {
                return;
            };
            key = key.max(Key::new(bound, key.index));
        }
        if self.found.admits(key) {
            match self.refiner {
                Some(_) => self.unrefined.push(key),
                None => self.candidates.push(key),
            }
        }
    }

    /// Measures the most promising items so far, for a radius.
    pub fn tighten(&mut self) {
        self.refine_best(2 * self.first_batch);
        let is_loose = self.len() >= self.first_batch;
        let is_first = self.found.most().is_some() && self.found.radius().is_infinite();
        if self.refiner.is_none() || is_loose || is_first {
            self.measure_best(self.first_batch);
        }
        // With no radius, refining did not go as far as it can.
        if is_first && self.refiner.is_some() {
            self.unrefined.append(&mut self.candidates);
        }
    }

    /// Settles every item on the list, unless more than `most` would have to be measured.
    pub fn finish(&mut self, most: usize) -> Option<()> {
        let runtime = self.workspace.runtime;
        self.tighten();
        let mut batch = self.first_batch;
        while !self.unrefined.is_empty() && self.len() <= most && !runtime.is_cancelled() {
            batch = (2 * batch).min(4 * BATCH.end).max(self.unrefined.len() / 8);
            self.refine_best(batch);
            self.tighten();
        }
        if self.len() > most {
            return None;
        }
        // Refined bounds are so tight that the next few distances often rule out the rest.
        batch = if self.refiner.is_some() {
            MAX_WIDTH / 2
        } else {
            self.first_batch
        };
        while !self.candidates.is_empty() && !runtime.is_cancelled() {
            // Growing with what is left keeps the selecting linear.
            batch = (2 * batch).min(BATCH.end).max(self.len() / 8);
            self.measure_best(batch);
        }
        Some(())
    }

    /// Makes candidates of those among the `count` best that a tighter bound does not rule out.
    fn refine_best(&mut self, count: usize) {
        let Some(bound) = self.refiner.filter(|_| !self.unrefined.is_empty()) else {
            return;
        };
        let (items, rows) = (self.within.items, [self.query]);
        let rest = best_last(&mut self.unrefined, count, &self.found);
        self.unrefined[rest..].sort_by_cached_key(|key| items.item_len(key.index));
        self.columns.clear();
        self.values.clear();
        for key in self.unrefined.drain(rest..) {
            self.columns.push(key.index);
            self.values.push(key.distance());
        }
        let mut tile = Tile::new(self.queries, &rows, items, &self.columns);
        tile.cutoff = self.found.radius();
        bound.refine(tile, &mut self.values, &mut self.workspace);
        let keys = self.values.iter().zip(&self.columns);
        let keys = keys.map(|(&bound, &item)| Key::new(bound, item));
        self.candidates
            .extend(keys.filter(|&key| self.found.admits(key)));
    }

    /// Measures the `count` candidates with the lowest bounds, and drops those that this rules out.
    fn measure_best(&mut self, count: usize) {
        let rest = best_last(&mut self.candidates, count, &self.found);
        self.columns.clear();
        self.columns
            .extend(self.candidates.drain(rest..).map(|key| key.index));
        sort_by_len(&mut self.columns, self.within.items);
        self.measure_columns(self.found.radius());
        self.found.offer(&self.columns, &self.values);
        if self.found.most().is_some() {
            self.candidates.retain(|&key| self.found.admits(key));
            self.unrefined.retain(|&key| self.found.admits(key));
        }
    }

    /// The query's distances to some items, which need not be on the list.
    pub fn distances(&mut self, items: impl Iterator<Item = usize>) -> &[f64] {
        self.columns.clear();
        self.columns.extend(items);
        self.measure_columns(f64::INFINITY);
        &self.values
    }

    fn measure_columns(&mut self, cutoff: f64) {
        self.values.resize(self.columns.len(), 0.0);
        if self.columns.is_empty() {
            return;
        }
        let rows = [self.query];
        let mut tile = Tile::new(self.queries, &rows, self.within.items, &self.columns);
        tile.cutoff = cutoff;
        (self.within.measure).fill(tile, &mut self.values, &mut self.workspace);
        self.evaluated += self.columns.len() as u64;
    }
}

/// Moves the `count` least keys to the end, if their order can matter, and gives how many are left.
fn best_last(keys: &mut [Key], count: usize, found: &Found) -> usize {
    let rest = keys.len().saturating_sub(count);
    if rest > 0 && found.most().is_some() {
        keys.select_nth_unstable_by_key(rest, |&key| Reverse(key));
    }
    rest
}
