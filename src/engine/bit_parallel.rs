//! Edit distance by Myers's bit-vector algorithm, with one target a lane.
//!
//! A column of the table is stored as its steps: bit `j` of `rises` or `falls` says that cell
//! `j + 1` is one more or one less than cell `j`. Short targets use narrow lanes, so more fit in a
//! register. Long ones go a word at a time, leaving carries for the next word at each query token,
//! which keeps the match table small whatever the alphabet.

use bytemuck::Pod;
use fearless_simd::prelude::*;

use super::{Tile, Workspace, long_edit};
use crate::runtime::with_simd;
use crate::{Collection, Sequences};

/// Independent vectors in flight, since each step waits on the one before.
pub(super) const VECTORS: usize = 4;

/// The unsigned integer in a lane.
pub(super) trait Word: Pod + Into<u64> + SimdIntElement {
    /// In bits.
    const SIZE: usize = size_of::<Self>() * 8;
    type Vector<S: Simd>: SimdInt<S, Element = Self>;

    fn truncate(bits: u64) -> Self;
}

macro_rules! words {
    ($($word:ident $vector:ident),*) => {$(
        impl Word for $word {
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn truncate(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}
words!(u16 u16s, u32 u32s, u64 u64s);

/// Writes the tile's edit distances to `out`, row after row.
pub(crate) fn fill(tile: Tile<'_, Sequences>, out: &mut [f64], workspace: &mut Workspace<'_>) {
    let alphabet_len = tile
        .queries
        .alphabet_len()
        .max(tile.targets.alphabet_len())
        .max(1);
    if workspace.symbol_slots.len() < alphabet_len {
        workspace.symbol_slots = vec![0; alphabet_len];
    }
    with_simd!(workspace.runtime.simd(), simd => run(simd, tile, out, workspace));
}

#[inline(always)]
fn run<S: Simd>(
    simd: S,
    tile: Tile<'_, Sequences>,
    out: &mut [f64],
    workspace: &mut Workspace<'_>,
) {
    let mut start = 0;
    while start < tile.columns.len() {
        let longest = |lanes: usize| {
            let members = tile.columns[start..].iter().take(VECTORS * lanes);
            members
                .map(|&index| tile.targets.item_len(index))
                .max()
                .unwrap_or(0)
        };
        start += if longest(S::u16s::LEN) <= 16 {
            pack::<S, u16, false>(simd, tile, start, 1, out, workspace)
        } else if longest(S::u32s::LEN) <= 32 {
            pack::<S, u32, false>(simd, tile, start, 1, out, workspace)
        } else {
            match longest(S::u64s::LEN).div_ceil(64) {
                1 => pack::<S, u64, false>(simd, tile, start, 1, out, workspace),
                _ if is_sparse::<S>(tile, start, longest(S::u64s::LEN)) => {
                    one_by_one(tile, start, out, workspace)
                }
                words => pack::<S, u64, true>(simd, tile, start, words, out, workspace),
            }
        };
    }
}

/// Whether the columns from `start` are too few, for their length, to go side by side.
fn is_sparse<S: Simd>(tile: Tile<'_, Sequences>, start: usize, longest: usize) -> bool {
    long_edit::pays::<S>(tile.columns.len() - start, tile.mean_query_len(), longest)
}

/// Measures every row against the columns from `start`, and says how many those were.
#[inline(never)]
fn one_by_one(
    tile: Tile<'_, Sequences>,
    start: usize,
    out: &mut [f64],
    workspace: &mut Workspace<'_>,
) -> usize {
    tile.fill_columns(start..tile.columns.len(), out, |query, target| {
        let (query, target) = (tile.queries.symbols(query), tile.targets.symbols(target));
        with_simd!(workspace.runtime.simd(), simd => long_edit::distance(simd, query, target, workspace))
    });
    tile.columns.len() - start
}

/// Measures every row against as many columns from `start` as fit, and says how many that was.
#[inline(always)]
fn pack<S: Simd, W: Word, const CARRY: bool>(
    simd: S,
    tile: Tile<'_, Sequences>,
    start: usize,
    words: usize,
    out: &mut [f64],
    workspace: &mut Workspace<'_>,
) -> usize {
    let lanes = W::Vector::<S>::LEN;
    let entry_len = VECTORS * lanes;
    let members = &tile.columns[start..tile.columns.len().min(start + entry_len)];
    let first_row = tile.first_row(start).min(tile.rows.len());
    let rows = &tile.rows[first_row..];
    let slots = &mut workspace.symbol_slots;
    let carries_len = |row: usize| {
        let stretches = tile.queries.item_len(row).div_ceil(W::SIZE);
        if CARRY { stretches * 2 * entry_len } else { 0 }
    };
    let carries = workspace
        .carries
        .take::<W>(rows.iter().copied().map(carries_len).sum());
    // Rises are stored inverted, so this is row 0 of the table, which rises at every step.
    carries.fill(W::truncate(0));

    for word in 0..words {
        if workspace.runtime.is_cancelled() {
            break;
        }
        let piece = |member: usize| {
            let rest = tile
                .targets
                .symbols(member)
                .get(word * W::SIZE..)
                .unwrap_or(&[]);
            &rest[..rest.len().min(W::SIZE)]
        };
        let entries = number_symbols(members.iter().flat_map(|&member| piece(member)), slots);
        let buffer = workspace.buffer.take::<W>((entries + 2) * entry_len);
        buffer.fill(W::truncate(0));
        let (in_use, buffer) = buffer.split_at_mut(entry_len);
        let (changes, matches) = buffer.split_at_mut(entry_len);
        for (lane, &member) in members.iter().enumerate() {
            let piece = piece(member);
            in_use[lane] = W::truncate(((1_u128 << piece.len()) - 1) as u64);
            for (bit, &symbol) in piece.iter().enumerate() {
                let mask = &mut matches[usize::from(slots[symbol as usize]) * entry_len + lane];
                *mask = W::truncate((*mask).into() | 1 << bit);
            }
        }

        let mut carries = &mut *carries;
        for (row, &query) in (first_row..).zip(rows) {
            let own;
            (own, carries) = carries.split_at_mut(carries_len(query));
            let query = tile.queries.symbols(query);
            let entry = |&symbol: &u32| {
                &matches[usize::from(slots[symbol as usize]) * entry_len..][..entry_len]
            };
            let stretches = query.chunks(if CARRY { W::SIZE } else { usize::MAX });
            let stretches = stretches.map(|stretch| stretch.iter().map(entry));
            let columns =
                last_columns::<S, W, CARRY>(simd, [rising::<S, W>(simd); VECTORS], stretches, own);
            for (v, Steps { rises, falls }) in columns.into_iter().enumerate() {
                let in_use = W::Vector::<S>::from_slice(simd, &in_use[v * lanes..][..lanes]);
                // Counting the cells that do not fall keeps the sum unsigned.
                let change = (rises & in_use).count_ones() + (!(falls & in_use)).count_ones();
                change.store_slice(&mut changes[v * lanes..][..lanes]);
            }
            let results = &mut out[row * tile.columns.len() + start..][..members.len()];
            for (result, &change) in results.iter_mut().zip(&*changes) {
                let above = if CARRY && word > 0 {
                    *result
                } else {
                    query.len() as f64
                };
                *result = above + f64::from(change.into() as i32 - W::SIZE as i32);
            }
        }

        for &symbol in members.iter().flat_map(|&member| piece(member)) {
            slots[symbol as usize] = 0;
        }
    }
    members.len()
}

/// One word of a column or row, as the steps along it.
#[derive(Clone, Copy)]
pub(super) struct Steps<V> {
    pub rises: V,
    pub falls: V,
}

#[inline(always)]
fn rising<S: Simd, W: Word>(simd: S) -> Steps<W::Vector<S>> {
    let zero = W::Vector::<S>::splat(simd, W::truncate(0));
    Steps {
        rises: !zero,
        falls: zero,
    }
}

/// Gives each of `symbols` a slot from 1, and counts the slots. Slot 0 serves all other symbols.
#[inline(always)]
pub(super) fn number_symbols<'a>(
    symbols: impl Iterator<Item = &'a u32>,
    slots: &mut [u16],
) -> usize {
    let mut entries = 1;
    for &symbol in symbols {
        if slots[symbol as usize] == 0 {
            slots[symbol as usize] = entries;
            entries += 1;
        }
    }
    entries.into()
}

/// Runs the query past one word of every target. `stretches` gives each token's matches.
///
/// For each stretch of one word's worth of tokens, `carries` holds two words a lane. Their bits,
/// the highest first, say where the row above this word rises and falls. They are shifted in at
/// the bottom of the word, and what leaves at its top takes their place, for the next word.
#[inline(always)]
pub(super) fn last_columns<'a, S: Simd, W: Word, const CARRY: bool>(
    simd: S,
    mut columns: [Steps<W::Vector<S>>; VECTORS],
    stretches: impl Iterator<Item = impl ExactSizeIterator<Item = &'a [W]>>,
    carries: &mut [W],
) -> [Steps<W::Vector<S>>; VECTORS] {
    let lanes = W::Vector::<S>::LEN;
    let top = W::SIZE as u32 - 1;
    let rising = rising::<S, W>(simd);
    let mut carries = carries.chunks_exact_mut(2 * VECTORS * lanes);
    for stretch in stretches {
        let len = stretch.len();
        let stored = carries.next().unwrap_or_default();
        let mut edges = [rising; VECTORS];
        for (edge, stored) in edges.iter_mut().zip(stored.chunks_exact(2 * lanes)) {
            edge.rises = !W::Vector::<S>::from_slice(simd, &stored[..lanes]);
            edge.falls = W::Vector::<S>::from_slice(simd, &stored[lanes..]);
        }
        for entry in stretch {
            for v in 0..VECTORS {
                let Steps { rises, falls } = columns[v];
                let edge = if CARRY { edges[v] } else { rising };
                let equal = W::Vector::<S>::from_slice(simd, &entry[v * lanes..][..lanes]);
                let equal = equal | (edge.falls >> top);
                let same_as_diag = (((equal & rises) + rises) ^ rises) | equal | falls;
                let above_left = falls | !(same_as_diag | rises);
                let below_left = same_as_diag & rises;
                if CARRY {
                    edges[v].rises = (edge.rises << 1) | (above_left >> top);
                    edges[v].falls = (edge.falls << 1) | (below_left >> top);
                }
                let above_left = (above_left << 1) | (edge.rises >> top);
                let below_left = (below_left << 1) | (edge.falls >> top);
                columns[v].rises = below_left | !(same_as_diag | above_left);
                columns[v].falls = above_left & same_as_diag;
            }
        }
        for (edge, stored) in edges.iter().zip(stored.chunks_exact_mut(2 * lanes)) {
            let unused = (W::SIZE - len) as u32;
            (!(edge.rises << unused)).store_slice(&mut stored[..lanes]);
            (edge.falls << unused).store_slice(&mut stored[lanes..]);
        }
    }
    columns
}
