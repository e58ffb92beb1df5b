//! Many pairs at once, with one target a lane. Short targets use narrow lanes, so more fit in a
//! register. Long ones go a word at a time.

use bytemuck::Pod;
use fearless_simd::prelude::*;

use super::{BITS, Rule, Steps, cycles_alone, forget_symbols};
use crate::engine::{Tile, Workspace};
use crate::runtime::with_simd;
use crate::trajectory::{Collection, Sequences};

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

/// Fills as many of the tile's first columns as are quicker side by side, and says how many.
pub(super) fn fill<R: Rule>(
    tile: Tile<'_, Sequences>,
    out: &mut [f64],
    workspace: &mut Workspace<'_>,
) -> usize {
    if tile.columns.len() == 1 {
        return 0;
    }
    with_simd!(workspace.runtime.simd(), simd => run::<_, R>(simd, tile, out, workspace))
}

#[inline(always)]
fn run<S: Simd, R: Rule>(
    simd: S,
    tile: Tile<'_, Sequences>,
    out: &mut [f64],
    workspace: &mut Workspace<'_>,
) -> usize {
    let (mut start, n) = (0, tile.mean_query_len());
    while start < tile.columns.len() {
        let lengths = tile.columns[start..]
            .iter()
            .map(|&target| tile.targets.item_len(target));
        let longest = |lanes: usize| lengths.clone().take(VECTORS * lanes).max().unwrap_or(0);
        let words = longest(S::u64s::LEN).div_ceil(BITS);
        if lengths.len() <= VECTORS * S::u64s::LEN {
            let alone = lengths.clone().map(|m| cycles_alone::<S, R>(simd, [n, m]));
            if alone.fold(0, usize::saturating_add) < words * (3 * R::COST * n + 100) {
                break;
            }
        }
        start += if words > 1 {
            pack::<S, R, u64, true>(simd, tile, start, words, out, workspace)
        } else if longest(S::u16s::LEN) <= 16 {
            pack::<S, R, u16, false>(simd, tile, start, 1, out, workspace)
        } else if longest(S::u32s::LEN) <= 32 {
            pack::<S, R, u32, false>(simd, tile, start, 1, out, workspace)
        } else {
            pack::<S, R, u64, false>(simd, tile, start, 1, out, workspace)
        };
    }
    start
}

/// Measures every row against as many columns from `start` as fit, and says how many that was.
#[inline(always)]
fn pack<S: Simd, R: Rule, W: Word, const CARRY: bool>(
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
        let most_entries = 1 + slots.len().min(members.len() * W::SIZE);
        let buffer = workspace.buffer.take::<W>((most_entries + 2) * entry_len);
        buffer[..3 * entry_len].fill(W::truncate(0));
        let (in_use, buffer) = buffer.split_at_mut(entry_len);
        let (changes, matches) = buffer.split_at_mut(entry_len);
        for (lane, &member) in members.iter().enumerate() {
            let piece = piece(member);
            in_use[lane] = W::truncate(((1_u128 << piece.len()) - 1) as u64);
            for (bit, &symbol) in piece.iter().enumerate() {
                let slot = &mut slots[symbol as usize];
                if *slot == 0 {
                    workspace.symbols.push(symbol);
                    *slot = workspace.symbols.len() as u16;
                    matches[usize::from(*slot) * entry_len..][..entry_len].fill(W::truncate(0));
                }
                let mask = &mut matches[usize::from(*slot) * entry_len + lane];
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
            let columns = last_columns::<S, R, W, CARRY>(
                simd,
                [rising::<S, W>(simd); VECTORS],
                stretches,
                own,
            );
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

        forget_symbols(&workspace.symbols, slots);
        workspace.symbols.clear();
    }
    members.len()
}

#[inline(always)]
fn rising<S: Simd, W: Word>(simd: S) -> Steps<W::Vector<S>> {
    Steps::either(!W::Vector::<S>::splat(simd, W::truncate(0)))
}

/// Runs the query past one word of every target. `stretches` gives each token's matches.
///
/// For each stretch of one word's worth of tokens, `carries` holds two words a lane. Their bits,
/// the highest first, say where the row above this word rises and falls. They are shifted in at
/// the bottom of the word, and what leaves at its top takes their place, for the next word.
#[inline(always)]
pub(super) fn last_columns<'a, S: Simd, R: Rule, W: Word, const CARRY: bool>(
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
                let edge = if CARRY { edges[v] } else { rising };
                let equal = W::Vector::<S>::from_slice(simd, &entry[v * lanes..][..lanes]);
                let above = edge.map(
                    #[inline(always)]
                    |bits| bits >> top,
                );
                let [next, across] = R::advance(columns[v], equal, above);
                columns[v] = next;
                if CARRY {
                    edges[v].rises = (edge.rises << 1) | (across.rises >> top);
                    edges[v].falls = (edge.falls << 1) | (across.falls >> top);
                }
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
