//! Sums squared distances between paths of one length, point by point.
//!
//! It is laid out like a matrix product, but subtracts before it squares, which keeps every digit
//! of a near pair.

use fearless_simd::Simd;

use super::ground::{Ground, SquaredArc};
use super::{Tile, Workspace};
use crate::runtime::{Lanes, with_simd};
use crate::trajectory::Cartesian;
use crate::{Space, Trajectories};

/// Rows and vectors of columns at a time: enough sums in flight to keep the multipliers busy.
const ROWS: usize = 4;
const VECTORS: usize = 2;
/// Coordinates at a time, so that a pack stays in the first cache. A multiple of 3, for the sphere.
const STRETCH: usize = 240;

/// Writes the root of each pair's sum to `out`, row after row.
pub(crate) fn fill(tile: Tile<'_, Trajectories>, out: &mut [f64], workspace: &mut Workspace<'_>) {
    with_simd!(workspace.runtime.simd(), simd => run(simd, tile, out, workspace));
}

#[inline(always)]
fn run<S: Simd>(
    simd: S,
    tile: Tile<'_, Trajectories>,
    out: &mut [f64],
    workspace: &mut Workspace<'_>,
) {
    let (queries, targets) = (tile.queries.cartesian(), tile.targets.cartesian());
    let on_sphere = tile.queries.space() == Space::Geographic;
    let (lanes, width) = (Lanes::<S>::WIDTH, tile.columns.len());
    for (start, members) in (0..)
        .step_by(VECTORS * lanes)
        .zip(tile.columns.chunks(VECTORS * lanes))
    {
        let rows = &tile.rows[tile.first_row(start).min(tile.rows.len())..];
        let out = &mut out[(tile.rows.len() - rows.len()) * width..];
        let len = targets.path(members[0]).len();
        let sums_len = rows.len().next_multiple_of(ROWS) * VECTORS * lanes;
        let buffer = workspace
            .buffer
            .take(sums_len + len.min(STRETCH) * VECTORS * lanes);
        let (sums, packs) = buffer.split_at_mut(sums_len);
        sums.fill(0.0);

        for from in (0..len).step_by(STRETCH) {
            if workspace.runtime.is_cancelled() {
                return;
            }
            let stretch = from..len.min(from + STRETCH);
            let packs = &mut packs[..stretch.len() * VECTORS * lanes];
            for (v, pack) in packs.chunks_exact_mut(stretch.len() * lanes).enumerate() {
                let member = |lane: usize| members[(v * lanes + lane).min(members.len() - 1)];
                interleave(
                    simd,
                    |lane| &targets.path(member(lane))[stretch.clone()],
                    pack,
                );
            }
            for (group, sums) in rows
                .chunks(ROWS)
                .zip(sums.chunks_exact_mut(ROWS * VECTORS * lanes))
            {
                let mut paths: [&[f64]; ROWS] = [&[]; ROWS];
                for (r, path) in paths.iter_mut().enumerate() {
                    *path = &queries.path(group[r.min(group.len() - 1)])[stretch.clone()];
                }
                if on_sphere {
                    accumulate::<S, 3>(simd, paths, packs, sums);
                } else {
                    accumulate::<S, 1>(simd, paths, packs, sums);
                }
            }
        }

        for (row, sums) in out
            .chunks_exact_mut(width)
            .zip(sums.chunks_exact(VECTORS * lanes))
        {
            let results = row[start..][..members.len()].chunks_mut(lanes);
            for (results, sums) in results.zip(sums.chunks_exact(lanes)) {
                Lanes::load(simd, sums).sqrt().store_partly(results);
            }
        }
    }
}

/// Fills `pack` with one vector for each coordinate of the paths, one path a lane.
#[inline(always)]
fn interleave<'a, S: Simd>(simd: S, path: impl Fn(usize) -> &'a [f64], pack: &mut [f64]) {
    let lanes = Lanes::<S>::WIDTH;
    let mut squares = pack.chunks_exact_mut(lanes * lanes);
    let mut from = 0;
    for square in &mut squares {
        let vectors = Lanes::transpose(
            #[inline(always)]
            |lane| Lanes::load(simd, &path(lane)[from..]),
        );
        for (out, vector) in square.chunks_exact_mut(lanes).zip(vectors) {
            vector.store(out);
        }
        from += lanes;
    }
    for (index, value) in squares.into_remainder().iter_mut().enumerate() {
        *value = path(index % lanes)[from + index / lanes];
    }
}

/// Adds one stretch to `sums`, `STEP` coordinates at a time: 3 on the sphere, and otherwise 1.
#[inline(always)]
fn accumulate<S: Simd, const STEP: usize>(
    simd: S,
    paths: [&[f64]; ROWS],
    packs: &[f64],
    sums: &mut [f64],
) {
    let lanes = Lanes::<S>::WIDTH;
    let mut totals = [[Lanes::splat(simd, 0.0); ROWS]; VECTORS];
    for r in 0..ROWS {
        for (v, totals) in totals.iter_mut().enumerate() {
            totals[r] = Lanes::load(simd, &sums[(r * VECTORS + v) * lanes..]);
        }
    }
    let (first, second) = packs.split_at(packs.len() / VECTORS);
    let columns = first
        .chunks_exact(STEP * lanes)
        .zip(second.chunks_exact(STEP * lanes));
    let [p, q, r, s] = paths;
    let points = (p.chunks_exact(STEP).zip(q.chunks_exact(STEP)))
        .zip(r.chunks_exact(STEP).zip(s.chunks_exact(STEP)));
    for ((first, second), ((p, q), (r, s))) in columns.zip(points) {
        let points = [p, q, r, s];
        for (totals, b) in totals.iter_mut().zip([first, second]) {
            if STEP == 1 {
                for (total, a) in totals.iter_mut().zip(points) {
                    let difference = Lanes::load(simd, b) - a[0];
                    *total = difference.mul_add(difference, *total);
                }
            } else {
                let costs = SquaredArc::costs(simd, STEP, &points, b);
                for (total, cost) in totals.iter_mut().zip(costs) {
                    *total = *total + cost;
                }
            }
        }
    }
    for r in 0..ROWS {
        for (v, totals) in totals.iter().enumerate() {
            totals[r].store(&mut sums[(r * VECTORS + v) * lanes..]);
        }
    }
}
