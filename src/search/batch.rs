//! Many queries: each is pruned if that pays, and the rest are scanned together.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::found::{Found, Key};
use super::index::Searchable;
use super::prune::Pruner;
use crate::pairwise::MAX_TILE_ROWS;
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
    wanted: Wanted,
    /// Whether the queries are the items.
    joined: bool,
    entries: AtomicU64,
}

impl<C: Collection> Searchable<'_, C> {
    /// The neighbours of queries that the measure has checked.
    pub fn query(&self, queries: &C, wanted: Wanted, runtime: &Runtime) -> Result<Neighbors> {
        self.batch(queries, wanted, false, runtime)
            .run(0..queries.len())
    }

    /// The neighbours of some of the items among the others.
    pub fn join(&self, rows: Range<usize>, wanted: Wanted, runtime: &Runtime) -> Result<Neighbors> {
        self.batch(self.items, wanted, true, runtime).run(rows)
    }

    fn batch<'a>(
        &'a self,
        queries: &'a C,
        wanted: Wanted,
        joined: bool,
        runtime: &'a Runtime,
    ) -> Batch<'a, C> {
        Batch {
            within: self,
            queries,
            runtime,
            wanted,
            joined,
            entries: AtomicU64::new(0),
        }
    }
}

impl<C: Collection> Batch<'_, C> {
    fn run(&self, rows: Range<usize>) -> Result<Neighbors> {
        if let Wanted::Nearest(k) = self.wanted {
            check_room(2 * k as u128 * rows.len() as u128)?;
        }
        self.runtime.plan(rows.len() as u64);
        let most = self.most_candidates(rows.len());
        let [served, failed, evaluated] = [0; 3].map(AtomicU64::new);
        let pruner = || Pruner::new(self.within, self.queries, self.runtime);
        let prune = |pruner: &mut Pruner<'_, C>, row: usize| {
            let hopeless = failed.load(Relaxed) > 1 + 3 * served.load(Relaxed);
            if hopeless && !row.is_multiple_of(RETRY_EVERY) {
                return Ok(None);
            }
            let found = pruner.run(row, self.wanted, self.nothing_found(row), most);
            evaluated.fetch_add(std::mem::take(&mut pruner.evaluated), Relaxed);
            if found.is_some() { &served } else { &failed }.fetch_add(1, Relaxed);
            found.iter().try_for_each(|found| self.account(found))?;
            self.runtime.check().map(|()| found)
        };
        // One query ends sooner than another thread could wake.
        let mut found: Vec<Option<Found>> = if rows.len() == 1 {
            vec![prune(&mut pruner(), rows.start)?]
        } else {
            let rows = rows.clone().into_par_iter().with_max_len(MAX_TILE_ROWS);
            self.runtime
                .install(|| rows.map_init(pruner, prune).collect())?
        };

        let left: Vec<_> = rows
            .clone()
            .filter(|row| found[row - rows.start].is_none())
            .collect();
        if !left.is_empty() {
            for (row, scanned) in left.iter().zip(self.runtime.install(|| self.scan(&left))?) {
                found[row - rows.start] = Some(scanned);
            }
        }
        let evaluated = evaluated.into_inner() + left.len() as u64 * self.within.items.len() as u64;
        Ok(Neighbors::collect(
            found.into_iter().flatten().collect(),
            evaluated,
        ))
    }

    /// How many candidates cost one query as much as its part in a scan would. A scan packs each
    /// target once for many queries, and keeps every thread busy however few they are.
    fn most_candidates(&self, queries: usize) -> usize {
        let threads = self.runtime.thread_count();
        let rows = queries.clamp(1, MAX_TILE_ROWS) as f64;
        let share = (self.within.measure.batch_gain().recip() + rows.recip()).min(0.8);
        let busy = queries.min(threads) as f64 / threads as f64;
        (share * busy * self.within.items.len() as f64) as usize
    }

    pub fn nothing_found(&self, row: usize) -> Found {
        Found::new(self.wanted, self.joined.then_some(row))
    }

    /// Records a finished query, and fails before the results outgrow the memory.
    pub fn account(&self, found: &Found) -> Result<()> {
        let before = self.entries.fetch_add(found.len() as u64, Relaxed);
        let entries = before + found.len() as u64;
        if entries / CHECK_EVERY > before / CHECK_EVERY {
            check_room(entries.into())?;
        }
        self.runtime.advance(1)
    }
}

fn check_room(entries: u128) -> Result<()> {
    let allocation = Allocation {
        what: "the neighbours".into(),
        advice: "lower k or the radius, or pass fewer queries at a time",
    };
    allocation.check(entries * size_of::<Key>() as u128)
}
