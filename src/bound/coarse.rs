//! Tighter bounds for the pairs that sketches leave: a measure's own table, made coarse.
//!
//! The rows are the points of one path, and the columns are boxes around runs of the other. A point
//! is no farther from a box than from anything in it, so the coarse table never comes out higher.
//! Each pass has more boxes than the one before, and sees only the pairs that that one left.

use std::cell::LazyCell;

use fearless_simd::prelude::*;

use super::coarse_table::{Pack, Table};
use super::lines::{stray, stray_after};
use super::shadow::{SINGLE_ROUNDING, Shadow};
use crate::runtime::{prefetch, with_simd};
use crate::trajectory::{Cartesian, MINIATURE_AXES};
use crate::{Collection, Space, Tile, Trajectories, Workspace};

/// The boxes that a path is cut into, pass by pass.
const PASSES: [usize; 5] = [4, 16, 64, 256, EVERY_POINT];
/// In the last pass each point of the query is a box, and a warping needs only one table.
const EVERY_POINT: usize = usize::MAX;
/// So much of each path in the next pack is fetched while the tables of one are filled.
const READ_AHEAD: usize = 256;
/// A longer path would take too much room in lanes, and its sums would round too much.
const MOST_POINTS: usize = 1 << 16;

/// A pass must be this many times cheaper than measuring, and the last pass this many.
const LEAST_SAVING: (usize, usize) = (12, 3);
/// Fetching a path and finishing its bound take as long as this many cells.
const OVERHEAD: usize = 32;
/// A pair whose bound is below this share of the cutoff will probably be measured anyway.
const DOUBTFUL_SHARE: f64 = 0.25;

/// What a table adds up.
#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// The distances along a warping.
    Warping,
    /// Their squares.
    SquaredWarping,
    /// The points that cannot be matched in order with anything this near.
    Misses(f64),
    /// Each point's distance to the nearest part of the other's line.
    Nearest,
}

/// A rule, and the window of the table that it stands in for.
#[derive(Clone, Copy)]
pub(super) struct Coarse {
    pub rule: Rule,
    pub window: Option<usize>,
}

/// A bound from the totals for the query's points and for the target's, and from their numbers.
pub(super) type Finish<'a> = &'a dyn Fn([f64; 2], [f64; 2]) -> f64;

impl Coarse {
    pub fn new(rule: Rule) -> Self {
        Self { rule, window: None }
    }

    /// As [`LowerBound::refine`](super::LowerBound::refine).
    pub fn refine(
        self,
        tile: Tile<'_, Trajectories>,
        bounds: &mut [f64],
        finish: Finish<'_>,
        workspace: &mut Workspace<'_>,
    ) {
        let (n, space) = (tile.queries.item_len(tile.rows[0]), tile.queries.space());
        if tile.queries.cartesian().dimension > MINIATURE_AXES || n > MOST_POINTS {
            return;
        }
        let shadow = LazyCell::new(|| Shadow::new((tile.queries, tile.rows[0]), tile.targets));
        let (mut left, mut taken) = (Vec::from_iter(0..bounds.len()), Vec::new());
        let lengths = tile.columns.iter().map(|&item| tile.targets.item_len(item));
        let lengths: Vec<_> = lengths.collect();
        for boxes in PASSES {
            left.retain(|&position| bounds[position] <= tile.cutoff);
            taken.clone_from(&left);
            let least = if boxes == EVERY_POINT {
                DOUBTFUL_SHARE * tile.cutoff
            } else {
                0.0
            };
            taken.retain(|&position| {
                bounds[position] >= least && self.pays(boxes, [n, lengths[position]], space)
            });
            if taken.is_empty() {
                continue;
            }
            let pass = Pass {
                rule: self.rule,
                boxes,
                tile,
                shadow: &shadow,
                finish,
            };
            with_simd!(workspace.runtime.simd(), simd => pass.run(simd, &taken, bounds, workspace));
        }
    }

    /// Whether the cheapest pass pays for a query of `n` points, against even the longest path.
    pub fn can_pay(self, n: usize) -> bool {
        self.pays(PASSES[0], [n, MOST_POINTS], Space::Geographic)
    }

    /// Whether a pass costs little beside measuring the pair.
    fn pays(self, boxes: usize, [n, m]: [usize; 2], space: Space) -> bool {
        // How many coarse cells take as long as one of the measure's own.
        let (worth, is_warping) = match (self.rule, space) {
            (Rule::SquaredWarping, Space::Planar) => (1, true),
            (Rule::Warping | Rule::SquaredWarping, _) => (4, true),
            (Rule::Misses(_), _) => (3, false),
            (Rule::Nearest, _) => (12, false),
        };
        let band = (self.window).map_or(usize::MAX, |w| w.saturating_mul(2).saturating_add(1));
        let measuring = worth * n.min(m) * n.max(m).min(band.saturating_add(n.abs_diff(m)));
        m <= MOST_POINTS
            && match boxes {
                EVERY_POINT => is_warping && LEAST_SAVING.1 * (n * m + OVERHEAD) <= measuring,
                _ => LEAST_SAVING.0 * (n + m) * boxes <= measuring,
            }
    }
}

struct Pass<'a> {
    rule: Rule,
    boxes: usize,
    tile: Tile<'a, Trajectories>,
    shadow: &'a Shadow,
    finish: Finish<'a>,
}

impl Pass<'_> {
    /// Raises the bounds at `positions`.
    #[inline(always)]
    fn run<S: Simd>(
        &self,
        simd: S,
        positions: &[usize],
        bounds: &mut [f64],
        workspace: &mut Workspace<'_>,
    ) {
        let (tile, width, n) = (self.tile, S::f32s::LEN, self.shadow.query.len());
        let (targets, miniatures) = (tile.targets.cartesian(), tile.targets.miniatures());
        let points = workspace.carries.take::<f32>(2 * n * width);
        for (vector, &value) in points
            .chunks_exact_mut(width)
            .zip(self.shadow.query.as_flattened())
        {
            vector.fill(value);
        }
        let lengths = S::f32s::splat(simd, n as f32);
        let (ours, mut boxes) = (Pack { points, lengths }, Vec::new());
        let is_lines = matches!(self.rule, Rule::Nearest);
        let our_stray = if is_lines {
            stray(tile.queries, tile.rows[0])
        } else {
            0.0
        };

        let fetch = |pack: usize| {
            for &position in positions.iter().skip(pack * width).take(width) {
                let words = miniatures.words(targets, tile.columns[position]);
                for at in (0..words.len().min(READ_AHEAD) + 15).step_by(16) {
                    prefetch(words, at);
                }
            }
        };
        fetch(0);
        for (pack, positions) in positions.chunks(width).enumerate() {
            if workspace.runtime.is_cancelled() {
                return;
            }
            fetch(pack + 1);
            let target = |lane: usize| tile.columns[positions[lane.min(positions.len() - 1)]];
            let lengths = S::f32s::from_fn(simd, |lane| targets.len(target(lane)) as f32);
            let points = workspace
                .buffer
                .take(2 * lengths.reduce_max() as usize * width);
            let paths = (0..positions.len()).map(|lane| miniatures.get(targets, target(lane)));
            let mut blur = self.shadow.cast(simd, paths, points);
            for lane in (0..positions.len()).filter(|_| is_lines) {
                let step = miniatures.get(targets, target(lane)).longest_step;
                let strays = our_stray + stray_after(step, tile.targets);
                blur[lane] += (strays * self.shadow.scale) as f32;
            }
            let theirs = Pack { points, lengths };
            let mut totals = [blur; 2];
            let sides = if self.boxes == EVERY_POINT { 1 } else { 2 };
            for (side, (rows, columns)) in [(&theirs, &ours), (&ours, &theirs)]
                .into_iter()
                .take(sides)
                .enumerate()
            {
                let table = Table::new(rows, (columns, self.boxes), (blur, is_lines), &mut boxes);
                totals[side..].fill(self.table(
                    simd,
                    table,
                    &lengths.as_slice()[..positions.len()],
                ));
            }
            for (lane, &position) in positions.iter().enumerate() {
                let lengths = [n as f64, f64::from(lengths[lane])];
                let total = |side: usize| self.lowered(totals[side][lane], lengths[0] + lengths[1]);
                let bound = (self.finish)([total(1), total(0)], lengths);
                bounds[position] = bounds[position].max(bound);
            }
        }
    }

    /// A total of up to `terms` costs in the paths' own unit, less what rounding can have added.
    #[inline(always)]
    fn lowered(&self, total: f32, terms: f64) -> f64 {
        let (total, unit) = (f64::from(total), self.shadow.scale.recip());
        let kept = total * (1.0 - SINGLE_ROUNDING * (4.0 + terms / 8.0));
        match self.rule {
            Rule::Misses(_) => total,
            Rule::Warping | Rule::Nearest => kept * unit,
            Rule::SquaredWarping => kept * unit * unit,
        }
    }

    /// A total past which each lane's bound is surely over the cutoff. Spare lanes need no total.
    #[inline(always)]
    fn limits<S: Simd>(&self, simd: S, lengths: &[f32]) -> S::f32s {
        let n = self.shadow.query.len() as f64;
        let mut limits = S::f32s::splat(simd, -1.0);
        for (lane, &m) in lengths.iter().enumerate() {
            // A warping's bound is in proportion to its total.
            let unit = self.lowered(1.0, n + f64::from(m));
            let limit = self.tile.cutoff / (self.finish)([unit; 2], [n, f64::from(m)]);
            limits[lane] = (limit * (1.0 + SINGLE_ROUNDING)) as f32 + f32::MIN_POSITIVE;
        }
        limits
    }

    #[inline(always)]
    #[allow(
        clippy::redundant_closure_for_method_calls,
        reason = "it must be inlined"
    )]
    fn table<S: Simd>(&self, simd: S, table: Table<'_, S>, lengths: &[f32]) -> S::f32s {
        match self.rule {
            Rule::Warping | Rule::SquaredWarping => {
                // Finding the edges of the band would take as long as a few columns do.
                let limits = (self.boxes > PASSES[0]).then(
                    #[inline(always)]
                    || self.limits(simd, lengths),
                );
                if matches!(self.rule, Rule::Warping) {
                    table.warping(
                        limits,
                        #[inline(always)]
                        |square| square.sqrt(),
                    )
                } else {
                    table.warping(
                        limits,
                        #[inline(always)]
                        |square| square,
                    )
                }
            }
            Rule::Misses(reach) => {
                table.misses((reach * self.shadow.scale * (1.0 + SINGLE_ROUNDING)).powi(2) as f32)
            }
            Rule::Nearest => table.nearest(),
        }
    }
}
