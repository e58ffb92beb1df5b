//! Fills tables in single precision, and leaves to double the pairs that it cannot vouch for.
//!
//! A pair is measured from halfway between its paths' origins, so its distance depends on nothing
//! else in the tile, nor on which path comes first.

use fearless_simd::Simd;

use super::packs::{Kernel, Pack};
use crate::engine::batch::{Batch, Loops, Rows, double_lanes};
use crate::engine::ground::Ground;
use crate::engine::local::{DISPLACEMENT, LocalPaths, MOST_REACH, Origins};
use crate::engine::{ANY, Recurrence, Tile, Workspace};
use crate::runtime::{Lanes, Single, Width, with_simd};
use crate::trajectory::Cartesian;
use crate::{EARTH_RADIUS, Runtime};

/// Longer paths are measured in double precision, since each step of a sum adds to its error.
const MOST_POINTS: usize = 4096;
const MOST_AXES: usize = 64;
/// From this reach on, no square that matters underflows.
const LEAST_REACH: f64 = 1e-12;
/// Nearer to the antipode, a chord says too little about its arc.
const MOST_CHORD: f64 = 0.99 * 2.0 * EARTH_RADIUS;
/// Between points this share of their reach apart, rounding the positions changes a distance by at
/// most 4.5e-5 of itself, and so its square by 9e-5.
const LEAST_GAP: f64 = DISPLACEMENT / 4.5e-5;

/// As [`Measure::single_error`](crate::Measure::single_error). Of the first term, 9e-5 is for the
/// positions and the rest for working out a cost. The second is one rounding for each step.
pub(crate) fn single_error(n: usize, m: usize) -> f64 {
    1e-4 + 6e-8 * (n.min(MOST_POINTS) + m.min(MOST_POINTS)) as f64
}

/// A recurrence that can run in single precision: it only adds costs, or only compares them.
pub(crate) trait Rounded: Recurrence {
    /// Cell (n, m) after this many steps that all cost the same.
    fn after<W: Width>(steps: Lanes<W>, cost: Lanes<W>) -> Lanes<W>;
}

/// As [`super::fill`], in single precision if the tile asks for it.
pub(super) fn fill<G: Ground, R: Rounded, C: Cartesian>(
    recurrence: R,
    tile: Tile<'_, C>,
    out: &mut [f64],
    workspace: &mut Workspace<'_>,
) {
    let dimension = tile.queries.cartesian().dimension;
    if !tile.single || dimension > MOST_AXES {
        return super::fill::<G, R, C>(recurrence, tile, out, workspace);
    }
    let run = match dimension {
        _ if G::ON_SPHERE => run::<G, R, 3>,
        1 => run::<G, R, 1>,
        2 => run::<G, R, 2>,
        3 => run::<G, R, 3>,
        _ => run::<G, R, ANY>,
    };
    LocalPaths::with_batch(tile, MOST_POINTS, workspace.runtime.simd(), |batch| {
        let loops = Loops {
            lanes: 2 * double_lanes(workspace),
            side_by_side: &|pack, out, workspace| run(recurrence, pack, out, workspace),
            // The wavefront has only double precision. In a matrix, the route must not show.
            alone: (tile.cutoff < f64::INFINITY).then_some(&|_, _| f64::NAN),
        };
        batch.fill(&loops, out, workspace);
    });
    tile.fill_missing(out, |rest, out| {
        super::fill::<G, R, C>(recurrence, rest, out, workspace);
    });
}

fn run<G: Ground, R: Rounded, const D: usize>(
    recurrence: R,
    batch: &Batch<'_, &LocalPaths<'_>>,
    out: Rows<'_>,
    workspace: &mut Workspace<'_>,
) {
    with_simd!(workspace.runtime.simd(), simd => {
        let kernel = Kernel::<_, G, R, D>::new(Single(simd), recurrence, batch.queries.dimension());
        kernel.run_local(batch, out, workspace);
    });
}

impl<S: Simd, G: Ground, R: Rounded, const D: usize> Kernel<Single<S>, G, R, D> {
    /// Fills a pack, with NaN where a distance could be further off than [`single_error`].
    #[inline(always)]
    fn run_local(
        &self,
        batch: &Batch<'_, &LocalPaths<'_>>,
        out: Rows<'_>,
        workspace: &mut Workspace<'_>,
    ) {
        let (dimension, record_len) = (self.dimension(), self.record_len());
        let mut origins = Origins::new(self.width.0, batch);
        let mut pack = self.pack(
            batch,
            |target| batch.targets.path(target),
            &mut workspace.buffer,
        );
        let longest_query = batch
            .rows
            .iter()
            .map(|&row| batch.queries.path(row).len())
            .max();
        let scratch_len = pack.records.len() + longest_query.unwrap_or(0) * Self::WIDTH;
        let scratch = workspace.carries.take(scratch_len);
        let (unmoved, query) = scratch.split_at_mut(pack.records.len());
        unmoved.copy_from_slice(pack.records);

        for (&row, out) in batch.rows.iter().zip(out) {
            let (path, out) = (batch.queries.path(row), &mut out[..batch.columns.len()]);
            let n = path.len() / dimension;
            let least = self.least_trusted(origins.look_from(row), n, pack.lengths);
            if !least.any_at_most(self.splat(f64::INFINITY)) {
                out.fill(f64::NAN);
                continue;
            }
            let query = &mut query[..path.len() * Self::WIDTH];
            for axis in 0..dimension {
                let (half, at) = (origins.offsets(axis) * 0.5, axis * Self::WIDTH);
                let records = pack.records.chunks_exact_mut(record_len);
                for (moved, unmoved) in records.zip(unmoved.chunks_exact(record_len)).skip(1) {
                    let values = Lanes::load(self.width, &unmoved[Self::WIDTH + at..]);
                    (values + half).store(&mut moved[Self::WIDTH + at..]);
                }
                let points = query.chunks_exact_mut(dimension * Self::WIDTH);
                for (moved, point) in points.zip(path.chunks_exact(dimension)) {
                    (self.splat(point[axis].into()) - half).store(&mut moved[at..]);
                }
            }
            let raised = self.splat(batch.cutoff * (1.0 + 2.0 * single_error(n, pack.longest)));
            let cutoff = least.if_at_most(raised, raised, least);
            let Some(distances) =
                self.table_apart(query, &mut pack, batch, cutoff, workspace.runtime)
            else {
                return;
            };
            least
                .if_at_most(distances, distances, self.splat(f64::NAN))
                .store_partly(out);
        }
    }

    /// [`Kernel::table`] as a function of its own. Inlined, its loop would lose its registers to
    /// the values around it, and take three times as long.
    #[inline(never)]
    fn table_apart(
        &self,
        query: &[f32],
        pack: &mut Pack<'_, Single<S>>,
        batch: &Batch<'_, &LocalPaths<'_>>,
        cutoff: Lanes<Single<S>>,
        runtime: &Runtime,
    ) -> Option<Lanes<Single<S>>> {
        self.width.0.vectorize(
            #[inline(always)]
            || self.table(query, pack, batch, cutoff, runtime),
        )
    }

    /// The least distance that is large beside what rounding the positions can do, or NaN for a
    /// pair that is out of range.
    #[inline(always)]
    fn least_trusted(
        &self,
        reach: Lanes<Single<S>>,
        n: usize,
        m: Lanes<Single<S>>,
    ) -> Lanes<Single<S>> {
        let n = self.splat(n as f64);
        let corner = R::after(n + m, G::only(reach * LEAST_GAP));
        let most = if G::ON_SPHERE { MOST_CHORD } else { MOST_REACH };
        reach.if_between(
            self.splat(LEAST_REACH),
            self.splat(most),
            self.recurrence.finish(corner, n, m),
            self.splat(f64::NAN),
        )
    }
}
