//! The clusters that are alive during agglomeration, and the distances between them.
//!
//! A merged cluster owns a row of its distances to every cluster that was alive at its birth, so
//! the distance of a pair is in the row of the younger one. That saves a copy of the matrix, and
//! the column writes that miss the cache at every step. Where the matrix may be written, the rows
//! are moved into it in batches, and their clusters count as single items from then on.

use super::method::{Linkage, Parts};
use super::rows::{Blocks, SpareRows};
use super::scan::{PADDING, least};
use super::store::Store;
use super::{Join, units_per_merge};
use crate::cluster::matrix::Matrix;
use crate::runtime::{Lanes, prefetch, with_simd};
use crate::{Result, Runtime};

/// How many scattered reads to keep in flight.
const READ_AHEAD: usize = 24;
/// The rows of merged clusters that are held beside a matrix that may be written.
const MOST_ROWS: usize = 1024;

/// A cluster is known by its slot: the highest index among its items.
pub(super) struct Forest<'a> {
    store: Store<'a>,
    method: Linkage,
    runtime: &'a Runtime,
    /// Higher is younger, and an empty slot is infinite. Among single items, the last is oldest.
    pub births: Vec<f64>,
    sizes: Vec<f64>,
    /// The slots of single items, ascending.
    singles: Vec<usize>,
    /// The slots of merged clusters, oldest first.
    merged: Vec<usize>,
    /// Empty for the single items whose rows are not loaded.
    rows: Vec<&'a mut [f64]>,
    /// For each row, the youngest birth that it knows of.
    known: Vec<f64>,
    spare_rows: SpareRows<'a>,
    pub joins: Vec<Join>,
}

impl<'a> Forest<'a> {
    pub fn new(
        store: Store<'a>,
        blocks: &'a mut Blocks,
        method: Linkage,
        runtime: &'a Runtime,
    ) -> Self {
        let n = store.matrix().len;
        let mut births: Vec<_> = (0..n).map(single_birth).collect();
        births.resize(n.next_multiple_of(PADDING), f64::INFINITY);
        Self {
            store,
            method,
            runtime,
            sizes: vec![1.0; births.len()],
            spare_rows: SpareRows::new(blocks, n, births.len()),
            births,
            singles: (0..n).collect(),
            merged: Vec::new(),
            rows: (0..n).map(|_| Default::default()).collect(),
            known: vec![-1.0; n],
            joins: Vec::with_capacity(n),
        }
    }

    pub fn matrix(&self) -> Matrix<'_> {
        self.store.matrix()
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether it is time to [`settle`](Self::settle).
    pub fn is_full(&self) -> bool {
        self.merged.len() >= MOST_ROWS && matches!(self.store, Store::Owned(_))
    }

    /// Moves the rows of merged clusters into the matrix, which changes their births.
    pub fn settle(&mut self) -> Result<()> {
        let mut merged = self.merged.clone();
        for &slot in &merged {
            self.row(slot)?;
        }
        merged.sort_unstable();
        self.store.overwrite(&merged, &self.rows, &self.births);
        for &slot in &merged {
            self.births[slot] = single_birth(slot);
        }
        self.merged.clear();
        self.singles.extend(merged);
        self.singles.sort_unstable();
        (0..self.len()).for_each(|slot| self.unload(slot));
        Ok(())
    }

    pub fn is_one_tree(&self) -> bool {
        self.joins.len() + 1 == self.len()
    }

    pub fn is_alive(&self, slot: usize) -> bool {
        self.births[slot].is_finite()
    }

    /// The distances from a cluster to all that are alive, by slot. Its own is infinite.
    pub fn row(&mut self, slot: usize) -> Result<&[f64]> {
        if self.rows[slot].is_empty() {
            let row = self.spare_rows.take()?;
            self.store.matrix().read_row(slot, &self.singles, row);
            row[slot] = f64::INFINITY;
            (self.rows[slot], self.known[slot]) = (row, -1.0);
        }
        if self.known[slot] < self.joins.len() as f64 {
            self.catch_up(slot);
        }
        Ok(self.rows[slot])
    }

    /// Fetches the distances to the clusters that were born since a row was last read.
    fn catch_up(&mut self, slot: usize) {
        let row = std::mem::take(&mut self.rows[slot]);
        let known = self
            .merged
            .partition_point(|&other| self.births[other] <= self.known[slot]);
        let younger = &self.merged[known..];
        for (position, &other) in younger.iter().enumerate() {
            if let Some(&ahead) = younger.get(position + READ_AHEAD) {
                prefetch(self.rows[ahead], slot);
            }
            row[other] = self.rows[other][slot];
        }
        self.known[slot] = self.joins.len() as f64;
        self.rows[slot] = row;
    }

    /// The first of the clusters nearest to `slot`, and its distance.
    pub fn nearest(&mut self, slot: usize) -> Result<(usize, f64)> {
        self.row(slot)?;
        Ok(least(
            self.runtime.simd(),
            self.rows[slot],
            &self.births,
            f64::MAX,
        ))
    }

    /// The same among older clusters alone, which needs no scattered reads. `scratch` is as long
    /// as `births`.
    pub fn nearest_older(&self, slot: usize, scratch: &mut [f64]) -> (usize, f64) {
        if !self.is_alive(slot) {
            return (slot, f64::INFINITY);
        }
        let (row, from) = if self.births[slot] > 0.0 {
            (&self.rows[slot][..], 0)
        } else {
            self.store.matrix().read_later(slot, scratch);
            (&*scratch, slot / PADDING * PADDING)
        };
        let older = self.births[slot] - 1.0;
        let (position, distance) = least(
            self.runtime.simd(),
            &row[from..],
            &self.births[from..],
            older,
        );
        (from + position, distance)
    }

    /// Gives up the row of a single item, which can be read again.
    pub fn unload(&mut self, slot: usize) {
        if self.births[slot] < 0.0 && !self.rows[slot].is_empty() {
            self.spare_rows.give(std::mem::take(&mut self.rows[slot]));
        }
    }

    /// Merges two clusters that are `height` apart, and gives the slot of the result.
    pub fn merge(&mut self, a: usize, b: usize, height: f64) -> Result<usize> {
        self.store.check_height(height)?;
        let (x, y) = (a.min(b), a.max(b));
        self.row(x)?;
        self.row(y)?;
        let parts = Parts {
            x: self.sizes[x],
            y: self.sizes[y],
            apart: height,
        };
        let to_x = std::mem::take(&mut self.rows[x]);
        let (method, sizes, to_y) = (self.method, &self.sizes[..], &mut self.rows[y][..]);
        with_simd!(self.runtime.simd(), simd => {
            update_row(simd, method, parts, to_x, to_y, sizes);
            self.store.round(to_y);
        });
        to_y[y] = f64::INFINITY;
        self.spare_rows.give(to_x);

        for slot in [x, y] {
            if let Ok(position) = self.singles.binary_search(&slot) {
                self.singles.remove(position);
            } else {
                let position = self
                    .merged
                    .partition_point(|&other| self.births[other] < self.births[slot]);
                self.merged.remove(position);
            }
        }
        self.joins.push(Join::new(x, y, height));
        self.merged.push(y);
        self.sizes[y] += self.sizes[x];
        self.births[x] = f64::INFINITY;
        self.births[y] = self.joins.len() as f64;
        self.known[y] = self.births[y];
        self.runtime.advance(units_per_merge(self.len()))?;
        Ok(y)
    }
}

fn single_birth(slot: usize) -> f64 {
    -1.0 - slot as f64
}

/// Empty slots are updated too, since skipping them would cost more. Nothing reads them.
#[inline(always)]
fn update_row<S: fearless_simd::Simd>(
    simd: S,
    method: Linkage,
    parts: Parts,
    to_x: &[f64],
    to_y: &mut [f64],
    sizes: &[f64],
) {
    let width = Lanes::<S>::WIDTH;
    let others = to_x.chunks_exact(width).zip(sizes.chunks_exact(width));
    for (to_y, (to_x, sizes)) in to_y.chunks_exact_mut(width).zip(others) {
        let (to_x, sizes) = (Lanes::load(simd, to_x), Lanes::load(simd, sizes));
        method
            .update(parts, to_x, Lanes::load(simd, to_y), sizes)
            .store(to_y);
    }
}
