//! Counts the edits between sequences with one bit a cell, by Myers's bit-vector algorithm.
//!
//! A column of the table is stored as its steps: bit `i` of `rises` or `falls` says that cell
//! `i + 1` is one more or one less than cell `i`. A long sequence goes a few words at a time,
//! leaving carries for the next at each token of the other, which keeps the table of matches small
//! whatever the alphabet.

mod bands;
mod matches;
mod packs;
mod paths;
mod rules;
mod skewed;
mod trace;

use std::borrow::Cow;

use fearless_simd::prelude::*;

pub(crate) use self::paths::{Matching, on_paths};
pub(crate) use self::rules::{Indels, Levenshtein};
use self::rules::{Rule, Steps};
use super::{Alignment, Counting, Start, Stretch, Sweep, Tile, Workspace};
use crate::runtime::{Lanes, with_simd};
use crate::trajectory::{Collection, Sequences};

const BITS: usize = u64::BITS as usize;

/// How many cells of a plain table a pair of these lengths is worth.
pub(crate) fn worst_cells(n: usize, m: usize) -> usize {
    n.saturating_add(BITS).saturating_mul(m) / 16
}

/// Writes the tile's counts of edits to `out`, row after row.
pub(crate) fn fill<R: Rule>(
    tile: Tile<'_, Sequences>,
    out: &mut [f64],
    workspace: &mut Workspace<'_>,
) {
    make_slots([tile.queries, tile.targets], workspace);
    let pair = |query, target| [tile.queries.symbols(query), tile.targets.symbols(target)];
    let packed = packs::fill::<R>(tile, out, workspace);
    tile.fill_columns(packed..tile.columns.len(), out, |a, b| {
        count::<R>(pair(a, b), workspace) as f64
    });
}

/// The alignment of the tile's one pair, whose distance is its count of edits.
pub(crate) fn align<R: Rule>(
    pair: Tile<'_, Sequences>,
    workspace: &mut Workspace<'_>,
) -> Alignment {
    make_slots([pair.queries, pair.targets], workspace);
    let (a, b) = (pair.rows[0], pair.columns[0]);
    trace::align::<R>(
        [pair.queries.symbols(a), pair.targets.symbols(b)],
        workspace,
    )
}

impl Sweep<Sequences> for Levenshtein {
    fn sweep(
        &self,
        part: Stretch<'_, Sequences>,
        long: Stretch<'_, Sequences>,
        start: Start,
        out: &mut [f64],
        workspace: &mut Workspace<'_>,
    ) -> f64 {
        make_slots([part.items, long.items], workspace);
        let [rows, columns] = [part, long].map(|stretch| {
            let symbols = &stretch.items.symbols(stretch.index)[stretch.positions];
            if stretch.backwards {
                symbols.iter().rev().copied().collect()
            } else {
                Cow::from(symbols)
            }
        });
        // Row 0 rises at every step, or is all 0.
        let is_free = start == Start::Free;
        let mut carries = vec![u8::from(is_free); columns.len()];
        for (cell, column) in out.iter_mut().zip(1_isize..) {
            *cell = if is_free { 0.0 } else { column as f64 };
        }
        let runtime = workspace.runtime;
        for band in rows
            .chunks(bands::HEIGHT)
            .take_while(|_| !runtime.is_cancelled())
        {
            let mut cells = out.iter_mut();
            bands::sweep_band::<Self>(band, &columns, &mut carries, workspace, |column| {
                let words = column.iter().zip(band.chunks(BITS));
                let down: isize = words.map(|(&word, rows)| change(word, rows.len())).sum();
                *cells.next().expect("one for each") += down as f64;
            });
        }
        rows.len() as f64
    }
}

fn make_slots(sides: [&Sequences; 2], workspace: &mut Workspace<'_>) {
    let alphabet_len = sides[0].alphabet_len().max(sides[1].alphabet_len());
    if workspace.symbol_slots.len() <= alphabet_len {
        workspace.symbol_slots = vec![0; alphabet_len + 1];
    }
}

/// Writes what `counting` makes of each pair's longest common subsequence.
pub(crate) fn fill_common(
    counting: impl Counting,
    tile: Tile<'_, Sequences>,
    out: &mut [f64],
    workspace: &mut Workspace<'_>,
) {
    fill::<Indels>(tile, out, workspace);
    from_indels(counting, tile, out, workspace);
}

/// The same for the tile's one pair, with its alignment.
pub(crate) fn align_common(
    counting: impl Counting,
    pair: Tile<'_, Sequences>,
    workspace: &mut Workspace<'_>,
) -> Alignment {
    let mut alignment = align::<Indels>(pair, workspace);
    let distance = std::slice::from_mut(&mut alignment.distance);
    from_indels(counting, pair, distance, workspace);
    alignment
}

/// Turns each count of added and dropped tokens into a distance.
fn from_indels(
    counting: impl Counting,
    tile: Tile<'_, Sequences>,
    out: &mut [f64],
    workspace: &mut Workspace<'_>,
) {
    let lengths = workspace.buffer.take(tile.columns.len());
    for (length, &target) in lengths.iter_mut().zip(tile.columns) {
        *length = tile.targets.item_len(target) as f64;
    }
    with_simd!(workspace.runtime.simd(), simd => {
        let width = Lanes::width(simd);
        for (row, &query) in out.chunks_exact_mut(lengths.len()).zip(tile.rows) {
            let n = Lanes::splat(simd, tile.queries.item_len(query) as f64);
            for (indels, m) in row.chunks_mut(width).zip(lengths.chunks(width)) {
                let m = Lanes::load_partly(simd, m);
                let common = Indels::common(Lanes::load_partly(simd, indels), n, m);
                counting.at_best(common, n, m).store_partly(indels);
            }
        }
    });
}

/// The edits of one pair, by the quicker loop.
fn count<R: Rule>([a, b]: [&[u32]; 2], workspace: &mut Workspace<'_>) -> usize {
    // A shared start or end changes no count.
    let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[start..], &b[start..]);
    let from_end = a.iter().rev().zip(b.iter().rev());
    let end = from_end.take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[..a.len() - end], &b[..b.len() - end]);
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    with_simd!(workspace.runtime.simd(), simd => {
        let lengths = [long.len(), short.len()];
        if skewed::cycles::<_, R>(simd, lengths) < bands::cycles::<R>(lengths) {
            skewed::count::<_, R>(simd, long, short, workspace)
        } else {
            bands::count::<R>(long, short, workspace)
        }
    })
}

/// About how long [`count`] takes.
#[inline(always)]
fn cycles_alone<S: Simd, R: Rule>(simd: S, [n, m]: [usize; 2]) -> usize {
    let lengths = [n.max(m), n.min(m)];
    skewed::cycles::<_, R>(simd, lengths).min(bands::cycles::<R>(lengths))
}

/// Gives each of `symbols` a slot from 1, and counts the slots. Slot 0 serves all other symbols.
#[inline(always)]
fn number_symbols(symbols: &[u32], slots: &mut [u16]) -> usize {
    let mut entries = 1;
    for &symbol in symbols {
        let slot = &mut slots[symbol as usize];
        let is_new = *slot == 0;
        // A branch here would be mispredicted at every other token of a word.
        *slot = std::hint::select_unpredictable(is_new, entries, *slot);
        entries += u16::from(is_new);
    }
    entries.into()
}

/// Makes `slots` ready for the next use.
#[inline(always)]
fn forget_symbols(symbols: &[u32], slots: &mut [u16]) {
    for &symbol in symbols {
        slots[symbol as usize] = 0;
    }
}

/// The change down the first `len` cells of one word of a column.
#[inline(always)]
fn change(Steps { rises, falls }: Steps<u64>, len: usize) -> isize {
    let in_use = u64::MAX >> (BITS - len.min(BITS));
    (rises & in_use).count_ones() as isize - (falls & in_use).count_ones() as isize
}
