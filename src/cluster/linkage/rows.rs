//! The memory for rows of distances.
//!
//! Bringing a row up to date reads one value from each of many others. Rows are therefore cut from
//! large blocks, which get huge pages: on small ones, each such read would miss the page table too.

use std::slice::IterMut;

use crate::Result;
use crate::runtime::Allocation;

const ROWS_A_BLOCK: usize = 192;
/// Values in a cache line.
const LINE: usize = 8;
/// Free memory is checked once for this many blocks.
const BLOCKS_A_CHECK: usize = 6;

/// Owns the blocks, so that rows can be lent out as plain slices.
pub(super) struct Blocks(Vec<Vec<f64>>);

impl Blocks {
    /// Room for a row for each of `items`, none of it taken yet.
    pub fn new(items: usize) -> Self {
        Self(vec![Vec::new(); items.div_ceil(rows_a_block(items))])
    }
}

fn rows_a_block(items: usize) -> usize {
    (items / 4 + 2).min(ROWS_A_BLOCK)
}

/// The rows that are not in use.
pub(super) struct SpareRows<'a> {
    rows: Vec<&'a mut [f64]>,
    blocks: std::iter::Enumerate<IterMut<'a, Vec<f64>>>,
    rows_a_block: usize,
    len: usize,
}

impl<'a> SpareRows<'a> {
    /// Rows of `len` values, a multiple of a cache line, in the blocks for `items` items.
    pub fn new(blocks: &'a mut Blocks, items: usize, len: usize) -> Self {
        Self {
            rows: Vec::new(),
            blocks: blocks.0.iter_mut().enumerate(),
            rows_a_block: rows_a_block(items),
            len,
        }
    }

    /// A row, which holds whatever an earlier use left there.
    pub fn take(&mut self) -> Result<&'a mut [f64]> {
        if self.rows.is_empty() {
            self.add_block()?;
        }
        Ok(self.rows.pop().expect("a block has rows"))
    }

    pub fn give(&mut self, row: &'a mut [f64]) {
        self.rows.push(row);
    }

    fn add_block(&mut self) -> Result<()> {
        let (number, block) = self.blocks.next().expect("no item has two rows");
        // An odd number of cache lines, so that a column spreads over the cache's sets.
        let stride = self.len | LINE;
        let size = (self.rows_a_block * stride + LINE) as u128;
        let allocation = Allocation {
            what: "the distances between clusters",
            advice: "cluster fewer items, or pass the items and their measure in place of a matrix",
        };
        if (number + 1).is_multiple_of(BLOCKS_A_CHECK) {
            allocation.check(size * (BLOCKS_A_CHECK * size_of::<f64>()) as u128)?;
        }
        *block = allocation.zeros(size)?;
        let start = block.as_ptr().align_offset(LINE * size_of::<f64>());
        let rows = block[start..].chunks_exact_mut(stride).rev();
        self.rows.extend(rows.map(|row| &mut row[..self.len]));
        Ok(())
    }
}
