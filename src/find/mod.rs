//! Searching inside paths and sequences.

mod hit;
mod picker;

use std::collections::BinaryHeap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

pub use self::hit::Hit;
use self::picker::Picker;
use crate::bound::Window;
use crate::measure::Scanner;
use crate::runtime::{Footprint, WAKING_CELLS};
use crate::{Collection, Error, Measure, Result, Runtime, Tile, Workspace, check};

/// Which stretches [`find`] gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FindOptions {
    /// At most this many. With neither this nor a radius, it is 10.
    pub k: Option<usize>,
    /// Only those at this distance or nearer.
    pub radius: Option<f64>,
    /// If false, a stretch may also match the part in reverse.
    pub directed: bool,
}

impl Default for FindOptions {
    fn default() -> Self {
        Self {
            k: None,
            radius: None,
            directed: true,
        }
    }
}

const USUAL_K: usize = 10;

/// The stretches of `items` that are nearest to a part, exactly, nearest first.
///
/// Each is the nearest of those that share no point with the ones before it, and its distance is
/// what [`distance`](crate::distance) gives. A stretch that is no nearer than an empty one would be
/// is left out. A collection of paths keeps what the first search learns of it.
///
/// ```
/// use pathkin::find::FindOptions;
/// use pathkin::{Edit, Runtime, Sequences, find};
///
/// let (word, text) = (Sequences::from_text(["hello"]), Sequences::from_text(["say hallo"]));
/// let hit = find((&word, 0), &text, &Edit, FindOptions::default(), &Runtime::new())?[0];
/// assert_eq!((hit.start, hit.end, hit.distance), (4, 8, 1.0));
/// # Ok::<(), pathkin::Error>(())
/// ```
///
/// # Errors
/// As [`distance`](crate::distance); if the part is empty or an option is out of range; and unless
/// the measure is DTW, discrete Fréchet, ERP, EDR or edit distance, with no window or normalizing.
pub fn find<C: Collection>(
    part: (&C, usize),
    items: &C,
    measure: &dyn Measure<C>,
    options: FindOptions,
    runtime: &Runtime,
) -> Result<Vec<Hit>> {
    check::at_least("k", options.k, 1)?;
    check::not_negative("radius", options.radius)?;
    Error::check_index(part.1, part.0.len())?;
    check::at_least("the length of the part", part.0.item_len(part.1), 1)?;
    part.0.check_comparable(items)?;
    measure.check(Tile::new(part.0, &[part.1], items, &[]))?;
    Footprint::PASS.check(items)?;
    if items.is_empty() {
        return Ok(Vec::new());
    }
    let k = options.k.or(options.radius.is_none().then_some(USUAL_K));
    let search = Search {
        part,
        items,
        scanner: (measure.scanner(part, items, runtime)).ok_or(Error::NoStretches)?,
        k: k.unwrap_or(usize::MAX),
        directed: options.directed,
        runtime,
    };
    let nothing = Picker::new(&search, Workspace::new(runtime)).distance_to_nothing();
    let radius = options.radius.unwrap_or(f64::MAX).abs();
    search.run(radius.min(nothing.next_down()))
}

struct Search<'a, C> {
    part: (&'a C, usize),
    items: &'a C,
    scanner: Scanner<'a, C>,
    k: usize,
    directed: bool,
    runtime: &'a Runtime,
}

impl<C: Collection> Search<'_, C> {
    /// The hits within a limit are the first of all hits, so the limit grows until there are enough.
    fn run(&self, radius: f64) -> Result<Vec<Hit>> {
        let Some(sieve) = &self.scanner.sieve else {
            let whole = |index| Window {
                index,
                positions: 0..self.items.item_len(index),
                bound: 0.0,
            };
            return self.best_in((0..self.items.len()).map(whole).collect(), radius);
        };
        let (mut limit, mut swept) = (sieve.first_guess(), 0);
        loop {
            if limit > radius || self.k == usize::MAX {
                limit = radius;
            }
            let (windows, refused) = sieve.sift(limit, self.runtime)?;
            swept += points_in(&windows);
            // If the bounds skip little, one pass over everything is quicker than more guesses.
            if limit < radius && swept > self.items.total_len() / 2 {
                limit = radius;
                continue;
            }
            let hits = self.best_in(windows, limit)?;
            if hits.len() == self.k || limit == radius {
                return Ok(hits);
            }
            limit = refused.max(2.0 * limit);
        }
    }

    /// The most promising windows go first, since their hits lower the limit for the rest.
    fn best_in(&self, mut windows: Vec<Window>, limit: f64) -> Result<Vec<Hit>> {
        windows.retain(|window| !window.positions.is_empty());
        windows.sort_by(|a, b| a.bound.total_cmp(&b.bound));
        let (cutoff, next) = (Cutoff::new(self.k, limit), AtomicUsize::new(0));
        let points = points_in(&windows);
        self.runtime.plan(points as u64);
        let work = |_| {
            let mut picker = Picker::new(self, Workspace::new(self.runtime));
            while let Some(window) = windows.get(next.fetch_add(1, Relaxed)) {
                match &self.scanner.sieve {
                    _ if window.bound > cutoff.get() => {}
                    Some(sieve) if cutoff.get() < limit => {
                        for left in sieve.narrow(window, cutoff.get(), self.runtime) {
                            picker.pick(&left, &cutoff);
                        }
                    }
                    _ => picker.pick(window, &cutoff),
                }
                self.runtime.advance(window.positions.len() as u64)?;
            }
            Ok(picker.hits)
        };
        let cells = points.saturating_mul(self.part.0.item_len(self.part.1));
        let mut hits = if cells < WAKING_CELLS {
            work(0)?
        } else {
            let threads = (0..self.runtime.thread_count()).into_par_iter();
            let lists: Vec<_> = self.runtime.install(|| threads.map(work).collect())?;
            lists.concat()
        };
        hits.sort_unstable_by(Hit::nearest_first);
        hits.truncate(self.k);
        Ok(hits)
    }
}

fn points_in(windows: &[Window]) -> usize {
    windows.iter().map(|window| window.positions.len()).sum()
}

/// The greatest distance that can still be among the best `k`, for all threads to share.
/// Distances are held as bits, which are in the same order.
struct Cutoff {
    k: usize,
    best: Mutex<BinaryHeap<u64>>,
    bits: AtomicU64,
}

impl Cutoff {
    fn new(k: usize, limit: f64) -> Self {
        Self {
            k,
            best: Mutex::default(),
            bits: limit.to_bits().into(),
        }
    }

    fn get(&self) -> f64 {
        f64::from_bits(self.bits.load(Relaxed))
    }

    fn count(&self, distance: f64) {
        let mut best = self.best.lock().expect("no holder panics");
        best.push(distance.to_bits());
        if best.len() > self.k {
            best.pop();
        }
        if let Some(&worst) = best.peek().filter(|_| best.len() == self.k) {
            self.bits.fetch_min(worst, Relaxed);
        }
    }
}
