//! One long pair, with consecutive words of the target in the lanes.
//!
//! A word needs the carries of the word before, so each lane lags one stretch of the query behind
//! its neighbour.

use fearless_simd::prelude::*;

use super::packs::{VECTORS, last_columns};
use super::{BITS, Rule, Steps, change, forget_symbols, number_symbols};
use crate::engine::Workspace;

/// Lanes in flight at the widest level.
const MOST_LANES: usize = VECTORS * 8;

/// About how long [`count`] takes. Each lane's matches are fetched singly.
#[inline(always)]
pub(super) fn cycles<S: Simd, R: Rule>(_: S, [target, query]: [usize; 2]) -> usize {
    let (stretches, words) = (query.div_ceil(BITS), target.div_ceil(BITS));
    let lanes = VECTORS * S::u64s::LEN;
    let steps = (words.div_ceil(lanes) * BITS).saturating_mul(stretches + words.min(lanes));
    let fetches = query.saturating_mul(words);
    steps
        .saturating_mul(3 * R::COST)
        .saturating_add(fetches)
        .saturating_add(8 * target + 1000)
}

#[inline(always)]
pub(super) fn count<S: Simd, R: Rule>(
    simd: S,
    target: &[u32],
    query: &[u32],
    workspace: &mut Workspace<'_>,
) -> usize {
    // A shared end changes no count, and makes the query a whole number of stretches.
    let filler = query.len().next_multiple_of(BITS) - query.len();
    let padded = |symbols: &[u32]| [symbols, &[0; BITS][..filler]].concat();
    let (query, target) = (padded(query), padded(target));

    // Rises are stored inverted, so this is row 0 of the table, which rises at every step.
    let mut carries = vec![[0_u64; 2]; query.len() / BITS];
    let mut edits = query.len() as isize;
    for words in target.chunks(VECTORS * S::u64s::LEN * BITS) {
        if workspace.runtime.is_cancelled() {
            break;
        }
        edits += sweep::<S, R>(simd, &query, words, &mut carries, workspace);
    }
    edits as usize
}

/// Runs the query past one word a lane, and gives the change down their part of the last column.
#[inline(always)]
fn sweep<S: Simd, R: Rule>(
    simd: S,
    query: &[u32],
    symbols: &[u32],
    carries: &mut [[u64; 2]],
    workspace: &mut Workspace<'_>,
) -> isize {
    let (width, words) = (S::u64s::LEN, symbols.len().div_ceil(BITS));
    let lanes = VECTORS * width;
    let slots = &mut workspace.symbol_slots;
    let entries = number_symbols(symbols, slots);
    let buffer = workspace.buffer.take::<u64>(lanes * (BITS + entries));
    buffer.fill(0);
    let (fetched, matches) = buffer.split_at_mut(lanes * BITS);
    for (position, &symbol) in symbols.iter().enumerate() {
        matches[position / BITS * entries + usize::from(slots[symbol as usize])] |=
            1 << (position % BITS);
    }
    let query: Vec<u16> = query.iter().map(|&symbol| slots[symbol as usize]).collect();
    forget_symbols(symbols, slots);

    let (mut rises, mut falls) = ([0; MOST_LANES], [0; MOST_LANES]);
    let mut edges = [0; 2 * MOST_LANES];
    let edge = |lane: usize| lane / width * 2 * width + lane % width;
    let mut total = 0;
    for step in 0..carries.len() + words - 1 {
        let active = (step + 1).saturating_sub(carries.len())..words.min(step + 1);
        for lane in active.clone() {
            let (stretch, matches) = (
                &query[(step - lane) * BITS..][..BITS],
                &matches[lane * entries..],
            );
            for (fetched, &slot) in fetched.chunks_exact_mut(lanes).zip(stretch) {
                fetched[lane] = matches[usize::from(slot)];
            }
            [edges[edge(lane)], edges[edge(lane) + width]] = carries[step - lane];
        }
        if step < words {
            (rises[step], falls[step]) = (u64::MAX, 0);
        }
        let load =
            |words: &[u64], v: usize| S::u64s::from_slice(simd, &words[v * width..][..width]);
        let columns = std::array::from_fn(
            #[inline(always)]
            |v| Steps {
                rises: load(&rises, v),
                falls: load(&falls, v),
            },
        );
        let stretches = std::iter::once(fetched.chunks_exact(lanes));
        let columns =
            last_columns::<S, R, u64, true>(simd, columns, stretches, &mut edges[..2 * lanes]);
        for (v, column) in columns.into_iter().enumerate() {
            column.rises.store_slice(&mut rises[v * width..][..width]);
            column.falls.store_slice(&mut falls[v * width..][..width]);
        }
        for lane in active {
            carries[step - lane] = [edges[edge(lane)], edges[edge(lane) + width]];
            if step - lane + 1 == carries.len() {
                let (rises, falls) = (rises[lane], falls[lane]);
                total += change(Steps { rises, falls }, symbols.len() - lane * BITS);
            }
        }
    }
    total
}
