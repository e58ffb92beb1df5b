//! Many queries: each is pruned if that pays, and the rest are scanned together.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::effort::{Effort, is_cheap};
use super::found::{Found, Key};
use super::index::Searchable;
use super::ledger::Ledger;
use super::prune::Pruner;
use crate::pairwise::{MAX_TILE_ROWS, pair_count};
use crate::runtime::Allocation;
use crate::{Collection, Neighbors, Result, Runtime, Wanted};

/// While pruning keeps failing, only one query in this many tries it.
const RETRY_EVERY: usize = 128;
/// Free memory is checked each time the results have grown by this many entries.
const CHECK_EVERY: u64 = 1 << 22;

pub(super) struct Batch<'a, C> {
    pub within: &'a Searchable<'a, C>,
    pub queries: &'a C,
    pub runtime: &'a Runtime,
    pub effort: Effort,
    wanted: Wanted,
    /// Whether the queries are the items.
    joined: bool,
    /// Whether they are all the items, so that a distance can serve both its ends. Passing it on
    /// would take as long as a cheap measure does.
    is_graph: bool,
    entries: AtomicU64,
}

impl<C: Collection> Searchable<'_, C> {
    /// The neighbours of some of `queries`, which the measure has checked.
    pub fn query(
        &self,
        queries: &C,
        rows: Range<usize>,
        wanted: Wanted,
        runtime: &Runtime,
    ) -> Result<Neighbors> {
        self.answer(Some(queries), rows, wanted, runtime)
    }

    /// The neighbours of some of the items among the others.
    pub fn join(&self, rows: Range<usize>, wanted: Wanted, runtime: &Runtime) -> Result<Neighbors> {
        self.answer(None, rows, wanted, runtime)
    }

    fn answer(
        &self,
        queries: Option<&C>,
        rows: Range<usize>,
        wanted: Wanted,
        runtime: &Runtime,
    ) -> Result<Neighbors> {
        if let Wanted::Nearest(k) = wanted {
            check_room(2 * k as u128 * rows.len() as u128)?;
        }
        runtime.plan(rows.len() as u64);
        let (joined, queries) = (queries.is_none(), queries.unwrap_or(self.items));
        let sizes = (self.items.len(), self.index.size);
        let batch = Batch {
            within: self,
            queries,
            runtime,
            effort: Effort::new((queries, rows.clone()), sizes, self.measure, runtime),
            wanted,
            joined,
            is_graph: joined && rows.len() == self.items.len() && !is_cheap(self.measure),
            entries: AtomicU64::new(0),
        };
        batch.run(rows)
    }
}

impl<C: Collection> Batch<'_, C> {
    fn run(&self, rows: Range<usize>) -> Result<Neighbors> {
        let (mut found, evaluated) = self.prune(rows.clone())?;
        let first = rows.start;
        let left: Vec<_> = rows.filter(|row| found[row - first].is_none()).collect();
        let len = self.within.items.len();
        if self.is_graph && 2 * left.len() > len {
            drop(found);
            let evaluated = evaluated + pair_count(len) as u64;
            return Ok(Neighbors::collect(self.scan_graph()?, evaluated));
        }
        if !left.is_empty() {
            for (row, scanned) in left.iter().zip(self.scan(&left)?) {
                found[row - first] = Some(scanned);
            }
        }
        let evaluated = evaluated + left.len() as u64 * len as u64;
        Ok(Neighbors::collect(
            found.into_iter().flatten().collect(),
            evaluated,
        ))
    }

    /// The neighbours of each row for which pruning paid, and how many distances it computed.
    fn prune(&self, rows: Range<usize>) -> Result<(Vec<Option<Vec<Key>>>, u64)> {
        if !(self.within.index.can_prune() && self.effort.allows_pruning()) {
            return Ok((vec![None; rows.len()], 0));
        }
        let [served, failed, evaluated] = [0; 3].map(AtomicU64::new);
        let ledger = self.is_graph.then(|| Ledger::new(rows.len()));
        let pruner = || Pruner::new(self.within, self.queries, ledger.as_ref(), self.runtime);
        let prune = |pruner: &mut Pruner<'_, C>, row: usize| {
            let hopeless = failed.load(Relaxed) > 1 + 3 * served.load(Relaxed);
            if hopeless && !row.is_multiple_of(RETRY_EVERY) {
                return Ok(None);
            }
            let found = pruner.run(row, self.nothing_found(row), self.effort);
            evaluated.fetch_add(std::mem::take(&mut pruner.shortlist.evaluated), Relaxed);
            if found.is_some() { &served } else { &failed }.fetch_add(1, Relaxed);
            self.runtime.check()?;
            found.map(|found| self.finish(found)).transpose()
        };
        // One query ends sooner than another thread could wake.
        if rows.len() == 1 {
            let found = prune(&mut pruner(), rows.start)?;
            return Ok((vec![found], evaluated.into_inner()));
        }
        // Items that are alike follow one another, so each finds what it needs in the cache.
        let order = &self.within.index.parts[0].tree.order;
        let row = |turn: usize| if self.is_graph { order[turn] } else { turn };
        let turns = rows.clone().into_par_iter().with_max_len(MAX_TILE_ROWS);
        let answers = turns.map_init(pruner, |pruner, turn| prune(pruner, row(turn)));
        let answers: Vec<_> = self.runtime.install(|| answers.collect())?;
        let mut found = vec![None; rows.len()];
        for (turn, answer) in rows.clone().zip(answers) {
            found[row(turn) - rows.start] = answer;
        }
        Ok((found, evaluated.into_inner()))
    }

    pub fn nothing_found(&self, row: usize) -> Found {
        Found::new(self.wanted, self.joined.then_some(row))
    }

    /// Puts a query's neighbours in order.
    pub fn finish(&self, found: Found) -> Result<Vec<Key>> {
        self.count(found.len())?;
        self.runtime.advance(1)?;
        Ok(found.into_sorted())
    }

    /// Notes `more` neighbours, and fails before the results outgrow the memory.
    pub fn count(&self, more: usize) -> Result<()> {
        let before = self.entries.fetch_add(more as u64, Relaxed);
        let entries = before + more as u64;
        if entries / CHECK_EVERY > before / CHECK_EVERY {
            check_room(entries.into())?;
        }
        Ok(())
    }
}

fn check_room(entries: u128) -> Result<()> {
    let allocation = Allocation {
        what: "the neighbours",
        advice: "lower k or the radius, or pass fewer queries at a time",
    };
    allocation.check(entries * size_of::<Key>() as u128)
}
