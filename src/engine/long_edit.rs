//! The edit distance of one long pair, with consecutive words of the target in the lanes.
//!
//! A word needs the carries of the word before, so each lane lags one stretch of the query behind
//! its neighbour.

use fearless_simd::prelude::*;

use super::Workspace;
use super::bit_parallel::{Steps, VECTORS, last_columns, number_symbols};

const BITS: usize = u64::BITS as usize;
/// Lanes in flight at the widest level.
const MOST_LANES: usize = VECTORS * 8;

/// Whether `pairs` pairs of these lengths are quicker one by one than side by side.
pub(super) fn pays<S: Simd>(pairs: usize, query_len: usize, target_len: usize) -> bool {
    let (stretches, words) = (query_len.div_ceil(BITS), target_len.div_ceil(BITS));
    let lanes = VECTORS * S::u64s::LEN;
    // Fetching every lane's matches singly makes a step about three times as slow.
    3 * pairs * words.div_ceil(lanes) * (stretches + words.min(lanes)) < stretches * words
}

#[inline(always)]
pub(super) fn distance<S: Simd>(
    simd: S,
    query: &[u32],
    target: &[u32],
    workspace: &mut Workspace<'_>,
) -> f64 {
    // A shared start or end changes no distance. So it can be cut off, and one can be added that
    // makes the query a whole number of stretches.
    let start = query.iter().zip(target).take_while(|(a, b)| a == b).count();
    let (query, target) = (&query[start..], &target[start..]);
    let end = query
        .iter()
        .rev()
        .zip(target.iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let (n, m) = (query.len() - end, target.len() - end);
    let filler = n.next_multiple_of(BITS) - n;
    let padded = |symbols: &[u32]| [symbols, &[0; BITS][..filler]].concat();
    let (query, target) = (padded(&query[..n]), padded(&target[..m]));

    // Rises are stored inverted, so this is row 0 of the table, which rises at every step.
    let mut carries = vec![[0_u64; 2]; query.len() / BITS];
    let mut distance = query.len() as i64;
    for words in target.chunks(VECTORS * S::u64s::LEN * BITS) {
        if workspace.runtime.is_cancelled() {
            break;
        }
        distance += sweep(simd, &query, words, &mut carries, workspace);
    }
    distance as f64
}

/// Runs the query past one word a lane, and gives the change down their part of the last column.
#[inline(always)]
fn sweep<S: Simd>(
    simd: S,
    query: &[u32],
    symbols: &[u32],
    carries: &mut [[u64; 2]],
    workspace: &mut Workspace<'_>,
) -> i64 {
    let (width, words) = (S::u64s::LEN, symbols.len().div_ceil(BITS));
    let lanes = VECTORS * width;
    let slots = &mut workspace.symbol_slots;
    let entries = number_symbols(symbols.iter(), slots);
    let buffer = workspace.buffer.take::<u64>(lanes * (BITS + entries));
    buffer.fill(0);
    let (fetched, matches) = buffer.split_at_mut(lanes * BITS);
    for (position, &symbol) in symbols.iter().enumerate() {
        matches[position / BITS * entries + usize::from(slots[symbol as usize])] |=
            1 << (position % BITS);
    }
    let query: Vec<u16> = query.iter().map(|&symbol| slots[symbol as usize]).collect();
    for &symbol in symbols {
        slots[symbol as usize] = 0;
    }

    let (mut rises, mut falls) = ([0; MOST_LANES], [0; MOST_LANES]);
    let mut edges = [0; 2 * MOST_LANES];
    let edge = |lane: usize| lane / width * 2 * width + lane % width;
    let mut change = 0;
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
            last_columns::<S, u64, true>(simd, columns, stretches, &mut edges[..2 * lanes]);
        for (v, column) in columns.into_iter().enumerate() {
            column.rises.store_slice(&mut rises[v * width..][..width]);
            column.falls.store_slice(&mut falls[v * width..][..width]);
        }
        for lane in active {
            carries[step - lane] = [edges[edge(lane)], edges[edge(lane) + width]];
            if step - lane + 1 == carries.len() {
                let in_use = u64::MAX >> (BITS - (symbols.len() - lane * BITS).min(BITS));
                change += i64::from((rises[lane] & in_use).count_ones())
                    - i64::from((falls[lane] & in_use).count_ones());
            }
        }
    }
    change
}
