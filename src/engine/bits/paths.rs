//! Counts the edits between paths as between strings, with one target a lane and one bit a cell.
//!
//! A window only hides the matches outside it: between two matches inside, no way round is cheaper
//! than one that stays inside. So the words that it misses in a row need no work.

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::matches::{Doubt, WORD, exact_matches, exact_targets};
use super::{Rule, Steps};
use crate::engine::batch::{Batch, Loops, Paths, Rows, STRIP_ROWS, double_lanes};
use crate::engine::ground::Ground;
use crate::engine::local::{LocalPaths, Origins};
use crate::engine::table::{self, Table};
use crate::engine::{ANY, Recurrence, Tile, Workspace};
use crate::runtime::{Lanes, MAX_SINGLE_WIDTH, Single, Width, with_simd};
use crate::trajectory::Cartesian;
use crate::{Runtime, Trajectories};

/// A recurrence that asks of two points only whether they match, as a [`Rule`] does of tokens.
pub(crate) trait Matching: Recurrence {
    type Rule: Rule;

    /// The greatest ground cost of a match.
    fn limit(self) -> f64;

    /// Cell (n, m), from the rule's count of edits.
    fn corner<W: Width>(edits: Lanes<W>, n: Lanes<W>, m: Lanes<W>) -> Lanes<W>;
}

/// The table of a recurrence whose packs are filled by bits.
pub(crate) fn on_paths<G: Ground + 'static, R: Matching + 'static>(
    recurrence: R,
) -> Box<dyn Table<Trajectories>> {
    table::filled_by::<G, R, _>(recurrence, fill::<G, R>)
}

fn fill<G: Ground, R: Matching>(
    recurrence: R,
    tile: Tile<'_, Trajectories>,
    out: &mut [f64],
    workspace: &mut Workspace<'_>,
) {
    let run = match tile.queries.cartesian().dimension {
        _ if G::ON_SPHERE => run::<G, R, 3>,
        1 => run::<G, R, 1>,
        2 => run::<G, R, 2>,
        3 => run::<G, R, 3>,
        _ => run::<G, R, ANY>,
    };
    LocalPaths::with_batch(tile, usize::MAX, workspace.runtime.simd(), |batch| {
        let loops = Loops::<&LocalPaths<'_>> {
            lanes: 2 * double_lanes(workspace),
            side_by_side: &|pack, out, workspace| run(recurrence, pack, out, workspace),
            alone: Some(&|pair, workspace| {
                let pair = pair.map(|(paths, position)| paths.original(position));
                table::alone::<G, R>(recurrence, pair, tile.window, workspace)
            }),
        };
        batch.fill(&loops, out, workspace);
    });
}

fn run<G: Ground, R: Matching, const D: usize>(
    recurrence: R,
    batch: &Batch<'_, &LocalPaths<'_>>,
    out: Rows<'_>,
    workspace: &mut Workspace<'_>,
) {
    let dimension = batch.queries.dimension();
    let mut lengths = [0; MAX_SINGLE_WIDTH];
    for (lane, length) in lengths.iter_mut().enumerate() {
        *length = batch.targets.len(batch.member(lane)) as i32;
    }
    let longest = batch.lengths().max().unwrap_or(0);
    with_simd!(workspace.runtime.simd(), simd => {
        let (width, dimension) = (Single(simd), if D == ANY { dimension } else { D });
        let (lanes, point_len) = (Lanes::width(width), dimension * Lanes::width(width));
        let buffer = workspace.buffer.take((longest + STRIP_ROWS) * point_len);
        let (targets, strip) = buffer.split_at_mut(longest * point_len);
        let path = |target| batch.targets.path(target);
        batch.interleave((width, dimension), path, (targets, point_len), 0);
        let mut pack = Pack::<_, G, R, D> {
            simd,
            recurrence,
            batch,
            runtime: workspace.runtime,
            origins: Origins::new(simd, batch),
            lengths: SimdBase::from_slice(simd, &lengths[..lanes]),
            longest,
            targets,
            exact_targets: Vec::new(),
            patience: PATIENCE,
            strip,
            steps: workspace.carries.take(longest.div_ceil(WORD) * 2 * lanes),
            ground: PhantomData,
        };
        for (&row, out) in batch.rows.iter().zip(out) {
            let Some([low, high]) = pack.table(row) else {
                return;
            };
            let out = &mut out[..batch.columns.len()];
            let (first, second) = out.split_at_mut(out.len().min(lanes / 2));
            low.store_partly(first);
            high.store_partly(second);
        }
    });
}

const PATIENCE: isize = 256;

struct Pack<'a, S: Simd, G, R, const D: usize> {
    simd: S,
    recurrence: R,
    batch: &'a Batch<'a, &'a LocalPaths<'a>>,
    runtime: &'a Runtime,
    origins: Origins<'a, S>,
    lengths: S::i32s,
    longest: usize,
    /// The targets' points, a vector a coordinate.
    targets: &'a [f32],
    /// The same in double precision, once there has been a near-tie.
    exact_targets: Vec<f64>,
    /// Each word adds 1, and each that is redone takes 2. Once none is left, as with rounded
    /// coordinates and a round `eps`, the pack goes straight to double precision.
    patience: isize,
    /// A few points of the query in the same form, from each target's origin.
    strip: &'a mut [f32],
    /// The latest row of the tables: for each word, a vector of rises and one of falls.
    steps: &'a mut [u32],
    ground: PhantomData<G>,
}

/// A query, and what follows from it in each lane.
struct Query<'a, S: Simd> {
    position: usize,
    path: &'a [f32],
    doubt: Doubt<S>,
    /// The values of `j - i` that the window admits in each lane, and in any.
    band: Range<S::i32s>,
    in_any: Range<isize>,
}

impl<S: Simd, G: Ground, R: Matching, const D: usize> Pack<'_, S, G, R, D> {
    const LANES: usize = S::u32s::LEN;

    #[inline(always)]
    fn dimension(&self) -> usize {
        if D == ANY {
            self.batch.queries.dimension()
        } else {
            D
        }
    }

    /// A query's distances to the lower lanes and to the higher, or `None` once cancelled.
    #[inline(always)]
    fn table(&mut self, position: usize) -> Option<[Lanes<S>; 2]> {
        let Batch {
            queries,
            targets,
            cutoff,
            window,
            ..
        } = *self.batch;
        let n = queries.len(position);
        let window = window.unwrap_or(usize::MAX).min(n.max(self.longest)) as i32;
        let surplus = self.lengths - n as i32;
        let band = surplus.min(0) - window..surplus.max(0) + (window + 1);
        let (reach, are_whole) = (
            self.origins.look_from(position),
            queries.are_whole && targets.are_whole,
        );
        let query = Query {
            position,
            path: queries.path(position),
            doubt: Doubt::new::<G>(self.recurrence.limit(), reach, self.dimension(), are_whole),
            in_any: band.start.reduce_min() as isize..band.end.reduce_max() as isize,
            band,
        };
        self.steps.fill(0);

        // A look at the cutoff goes through every word, even where a window skips most.
        let rows_a_look = 2 * STRIP_ROWS + self.longest / (2 * WORD);
        let (mut row, mut next_look) = (0, STRIP_ROWS);
        while row + STRIP_ROWS <= n {
            if self.runtime.is_cancelled() {
                return None;
            }
            self.advance::<STRIP_ROWS>(&query, row);
            row += STRIP_ROWS;
            if cutoff < f64::INFINITY && row >= next_look {
                next_look = row + rows_a_look;
                let [low, high] = self.least_distances(row, n);
                if !low.min(high).any_at_most(low.constant(cutoff)) {
                    return Some([low.constant(f64::INFINITY); 2]);
                }
            }
        }
        for row in row..n {
            self.advance::<1>(&query, row);
        }
        Some(self.least_distances(n, n))
    }

    /// Takes the tables past `ROWS` points of the query, from `first_row` on.
    #[inline(always)]
    fn advance<const ROWS: usize>(&mut self, query: &Query<'_, S>, first_row: usize) {
        let (simd, dimension) = (self.simd, self.dimension());
        let points = &query.path[first_row * dimension..][..ROWS * dimension];
        let strip = &mut self.strip[..ROWS * dimension * Self::LANES];
        for axis in 0..dimension {
            let offsets = self.origins.offsets(axis);
            for at in (0..ROWS).map(|r| r * dimension + axis) {
                (offsets.constant(points[at].into()) - offsets)
                    .store(&mut strip[at * Self::LANES..]);
            }
        }

        let start = (first_row as isize + query.in_any.start).max(0) as usize;
        let end = (((first_row + ROWS - 1) as isize + query.in_any.end) as usize).min(self.longest);
        let mut before = [Steps {
            rises: S::u32s::splat(simd, 1),
            falls: S::u32s::splat(simd, 0),
        }; ROWS];
        for word in start / WORD..end.div_ceil(WORD) {
            let columns = start.max(word * WORD)..end.min((word + 1) * WORD);
            let mut matches = self.matches::<ROWS>(query, first_row, columns.clone());
            if self.batch.window.is_some() {
                for (row, matches) in (first_row..).zip(&mut matches) {
                    let shift = row as i32 - (word * WORD) as i32;
                    let admitted = lowest::<S>(query.band.end + shift)
                        & !lowest::<S>(query.band.start + shift);
                    *matches = (*matches << (columns.start % WORD) as u32) & admitted;
                }
            }
            let mut steps = self.load(word);
            for (before, matches) in before.iter_mut().zip(matches) {
                let [next, down] = R::Rule::advance(steps, matches, *before);
                steps = next;
                *before = down.map(
                    #[inline(always)]
                    |bits| bits >> (WORD as u32 - 1),
                );
            }
            let stored = &mut self.steps[word * 2 * Self::LANES..][..2 * Self::LANES];
            (!steps.rises).store_slice(&mut stored[..Self::LANES]);
            steps.falls.store_slice(&mut stored[Self::LANES..]);
        }
    }

    /// Rises are stored inverted, so that row 0, which rises at every step, is all 0.
    #[inline(always)]
    fn load(&self, word: usize) -> Steps<S::u32s> {
        let stored = &self.steps[word * 2 * Self::LANES..][..2 * Self::LANES];
        Steps {
            rises: !S::u32s::from_slice(self.simd, &stored[..Self::LANES]),
            falls: S::u32s::from_slice(self.simd, &stored[Self::LANES..]),
        }
    }

    /// The exact matches of the strip's points among up to a word of `columns`.
    #[inline(always)]
    fn matches<const ROWS: usize>(
        &mut self,
        query: &Query<'_, S>,
        first_row: usize,
        columns: Range<usize>,
    ) -> [S::u32s; ROWS] {
        let (dimension, point_len) = (self.dimension(), self.dimension() * Self::LANES);
        let columns = columns.start * point_len..columns.end * point_len;
        let [mut words, mut least] = [[S::u32s::splat(self.simd, 0); ROWS]; 2];
        if self.patience > 0 {
            let targets = &self.targets[columns.clone()];
            [words, least] = query
                .doubt
                .matches::<G, ROWS>(dimension, self.strip, targets);
            let mut least_of_all = least[0];
            for least in least {
                least_of_all = least_of_all.min(least);
            }
            self.patience += ROWS as isize;
            if !query.doubt.has_tie(least_of_all) {
                return words;
            }
        }
        if self.exact_targets.is_empty() {
            self.exact_targets = exact_targets(self.batch, self.runtime.simd());
        }
        let (limit, b) = (self.recurrence.limit(), &self.exact_targets[columns]);
        let points = &self.batch.queries.original_path(query.position)[first_row * dimension..];
        for r in 0..ROWS {
            if query.doubt.has_tie(least[r]) {
                self.patience -= 2;
                let a = &points[r * dimension..][..dimension];
                words[r] = exact_matches::<S, G, D>(self.simd, limit, a, b);
            }
        }
        words
    }

    /// The least that the distances can be after `row` of `n` rows, which after the last is what
    /// they are. No count of edits falls along a diagonal, so it reads the one through the corner.
    #[inline(always)]
    fn least_distances(&self, row: usize, n: usize) -> [Lanes<S>; 2] {
        let columns = self.lengths - (n - row) as i32;
        let mut edits = S::u32s::splat(self.simd, row as u32);
        for word in 0..self.longest.div_ceil(WORD) {
            let (steps, in_use) = (self.load(word), lowest::<S>(columns - (word * WORD) as i32));
            edits =
                edits + (steps.rises & in_use).count_ones() - (steps.falls & in_use).count_ones();
        }
        let n = Lanes::splat(self.simd, n as f64);
        let mut distances = [n; 2];
        for (first, distances) in [0, Self::LANES / 2].into_iter().zip(&mut distances) {
            let edits = Lanes::widen(self.simd, &edits.cast_signed().as_slice()[first..]);
            let m = Lanes::widen(self.simd, &self.lengths.as_slice()[first..]);
            *distances = self.recurrence.finish(R::corner(edits, n, m), n, m);
        }
        distances
    }
}

/// Words whose lowest `count` bits are set, for any count.
#[inline(always)]
fn lowest<S: Simd>(count: S::i32s) -> S::u32s {
    let all = S::u32s::splat(count.token(), u32::MAX);
    let some = !(all << count.clamp(0, WORD as i32 - 1).cast_unsigned());
    count.simd_ge(WORD as i32).select(all, some)
}
