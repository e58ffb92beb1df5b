//! Scans of one long track on all threads, with the result that one thread would get.

use std::ops::Range;

use rayon::prelude::*;

use crate::{Result, Runtime};

const BLOCK: usize = 1 << 14;

fn blocks(all: Range<usize>) -> impl IndexedParallelIterator<Item = Range<usize>> {
    let starts = all.clone().into_par_iter().step_by(BLOCK);
    starts.map(move |start| start..all.end.min(start + BLOCK))
}

/// The numbers in a range that pass a test, which few are expected to.
pub(super) fn filter(all: Range<usize>, test: impl Fn(usize) -> bool + Sync) -> Vec<usize> {
    let passed = |block: Range<usize>| block.filter(|&at| test(at)).collect::<Vec<_>>();
    if all.len() <= BLOCK {
        return passed(all);
    }
    blocks(all).map(passed).collect::<Vec<_>>().concat()
}

/// Cuts `0..len` into consecutive pieces, and returns the `wanted` ones. `measure` is given the
/// rest of the range, and says how long its first piece is and how far it looked to know that.
///
/// Each piece begins where the last ended, so each block guesses that one begins at its start.
/// The true chain of pieces is then followed only until it meets the guessed one.
pub(super) fn pieces(
    len: usize,
    measure: impl Fn(Range<usize>, &mut Vec<f64>) -> (usize, usize) + Sync,
    wanted: impl Fn(&Range<usize>) -> bool + Sync,
    runtime: &Runtime,
) -> Result<Vec<Range<usize>>> {
    let guess = |block: Range<usize>| {
        let (mut starts, mut found) = (vec![false; block.len()], Vec::new());
        let (mut start, mut scratch) = (block.start, Vec::new());
        while start < block.end {
            let (piece, seen) = measure(start..block.end, &mut scratch);
            if start + seen == block.end && block.end < len {
                break;
            }
            starts[start - block.start] = true;
            found.extend(Some(start..start + piece).filter(&wanted));
            start += piece;
        }
        runtime
            .check()
            .map(|()| (block.start..start, starts, found))
    };
    let guesses: Vec<_> = blocks(0..len).map(guess).collect::<Result<_>>()?;

    let (mut start, mut found, mut scratch) = (0, Vec::new(), Vec::new());
    for (guessed, starts, pieces) in guesses {
        runtime.check()?;
        while start < guessed.end && !(start >= guessed.start && starts[start - guessed.start]) {
            let piece = start..start + measure(start..len, &mut scratch).0;
            start = piece.end;
            found.extend(Some(piece).filter(&wanted));
        }
        found.extend(pieces.into_iter().filter(|piece| piece.start >= start));
        start = start.max(guessed.end);
    }
    Ok(found)
}
