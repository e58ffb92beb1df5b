//! Cuts a tile into packs of targets, and sends each through the loop that leaves fewest lanes idle.

use super::{Tile, Workspace, wavefront};
use crate::runtime::{Lanes, MAX_SINGLE_WIDTH, Width, with_simd};
use crate::trajectory::Points;

/// The rows of a table that advance together in registers.
pub(super) const STRIP_ROWS: usize = 4;

/// Paths in the form that a kernel reads.
pub(super) trait Paths: Copy {
    /// The number of points in one path.
    fn len(self, index: usize) -> usize;
}

impl Paths for Points<'_> {
    #[inline(always)]
    fn len(self, index: usize) -> usize {
        Points::len(self, index)
    }
}

/// A [`Tile`] without its collection's type, so that each kernel is compiled once.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a, P> {
    pub queries: P,
    pub rows: &'a [usize],
    pub targets: P,
    pub columns: &'a [usize],
    pub window: Option<usize>,
    pub cutoff: f64,
    lead: usize,
}

/// The ways to fill a batch. They must agree to the bit, with either path of a pair first.
pub(super) struct Loops<'a, P> {
    /// How many targets share a register.
    pub lanes: usize,
    /// Fills a batch of at most `lanes` columns.
    pub side_by_side: &'a SideBySide<'a, P>,
    /// The distance of one pair, by the wavefront.
    pub alone: Option<&'a Alone<'a, P>>,
}

type SideBySide<'a, P> = dyn Fn(&Batch<'_, P>, Rows<'_>, &mut Workspace<'_>) + 'a;
type Alone<'a, P> = dyn Fn([(P, usize); 2], &mut Workspace<'_>) -> f64 + 'a;
/// Where each row's distances go.
pub(super) type Rows<'a> = std::slice::ChunksMut<'a, f64>;

/// How many numbers of double precision a register holds.
pub(super) fn double_lanes(workspace: &Workspace<'_>) -> usize {
    with_simd!(workspace.runtime.simd(), simd => Lanes::width(simd))
}

impl<'a, P: Paths> Batch<'a, P> {
    /// The pairs of `tile`, whose rows and columns index these paths.
    pub fn new<C>(tile: Tile<'a, C>, [queries, targets]: [P; 2]) -> Self {
        Self {
            queries,
            rows: tile.rows,
            targets,
            columns: tile.columns,
            window: tile.window,
            cutoff: tile.cutoff,
            lead: tile.lead,
        }
    }

    /// Writes the distances to `out`, row after row.
    pub fn fill(&self, loops: &Loops<'_, P>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        let stride = self.columns.len();
        let query_points: usize = self.rows.iter().map(|&row| self.queries.len(row)).sum();
        let mean_query_len = query_points / self.rows.len().max(1);
        for (start, columns) in (0..)
            .step_by(loops.lanes)
            .zip(self.columns.chunks(loops.lanes))
        {
            let first_row = (start + 1_usize).saturating_sub(self.lead);
            if first_row >= self.rows.len() || workspace.runtime.is_cancelled() {
                return;
            }
            let pack = Self {
                rows: &self.rows[first_row..],
                columns,
                lead: self.lead + first_row - start,
                ..*self
            };
            let out = out[first_row * stride + start..].chunks_mut(stride);
            if let Some(order) = pack.order_for_turning(loops.lanes) {
                pack.fill_turned(&order, loops, out, workspace);
            } else if let Some(alone) = loops.alone
                && pack.is_sparse(mean_query_len, double_lanes(workspace))
            {
                for (needed, (&query, out)) in (pack.lead..).zip(pack.rows.iter().zip(out)) {
                    for (&target, out) in columns.iter().zip(out).take(needed) {
                        *out = alone([(self.queries, query), (self.targets, target)], workspace);
                    }
                }
            } else {
                (loops.side_by_side)(&pack, out, workspace);
            }
        }
    }

    /// The number of points in each target.
    #[inline(always)]
    pub fn lengths(&self) -> impl Iterator<Item = usize> + Clone {
        self.columns.iter().map(|&column| self.targets.len(column))
    }

    /// A pack's target in a lane. The first fills the spare ones, so that they hold ordinary numbers.
    #[inline(always)]
    pub fn member(&self, lane: usize) -> usize {
        *self.columns.get(lane).unwrap_or(&self.columns[0])
    }

    /// The positions of a pack's rows by length, if they would fill the lanes far better than its
    /// targets do. That is so where the targets are few, or one of them is much the longest.
    fn order_for_turning(&self, lanes: usize) -> Option<Vec<usize>> {
        /// What packing a point costs, in cells.
        const PACKING: usize = 16;
        let (points, longest) = (self.lengths().sum::<usize>(), self.lengths().max()?);
        if self.rows.len() <= lanes || 3 * (points + PACKING) > 2 * lanes * longest {
            return None;
        }
        let len = |position: usize| self.queries.len(self.rows[position]);
        let mut order: Vec<_> = (0..self.rows.len()).collect();
        order.sort_unstable_by_key(|&position| len(position));
        let packed = order.chunks(lanes).map(|pack| len(pack[pack.len() - 1]));
        let turned = packed.sum::<usize>() * (points + PACKING);
        let upright = order.iter().map(|&position| len(position)).sum::<usize>() * longest;
        (4 * turned < 3 * upright).then_some(order)
    }

    /// Fills a pack with its queries in the lanes. That has too few rows to be turned again.
    fn fill_turned(
        &self,
        order: &[usize],
        loops: &Loops<'_, P>,
        out: Rows<'_>,
        workspace: &mut Workspace<'_>,
    ) {
        let columns: Vec<_> = order.iter().map(|&position| self.rows[position]).collect();
        let turned = Batch {
            queries: self.targets,
            rows: self.columns,
            targets: self.queries,
            columns: &columns,
            lead: columns.len(),
            ..*self
        };
        let mut found = vec![0.0; self.columns.len() * order.len()];
        turned.fill(loops, &mut found, workspace);
        let mut out: Vec<_> = out.collect();
        for (column, found) in found.chunks_exact(order.len()).enumerate() {
            for (&position, &distance) in order.iter().zip(found) {
                out[position][column] = distance;
            }
        }
    }

    /// Whether a pack would leave so much of a register idle against queries of `n` points that
    /// the wavefront is quicker. Both count the vectors that they would fill.
    fn is_sparse(&self, n: usize, wavefront_lanes: usize) -> bool {
        /// What starting a strip costs the wavefront, in columns.
        const RAMP: usize = 100;
        let columns = |m: usize| match self.window {
            Some(window) => m.min(
                window
                    .saturating_mul(2)
                    .saturating_add(m.abs_diff(n) + STRIP_ROWS),
            ),
            None => m,
        };
        let side_by_side = n * self.lengths().map(columns).max().unwrap_or(0);
        let rows = n.next_multiple_of(wavefront::STRIP_ROWS) / wavefront_lanes;
        // Under a cutoff most tables end early, which only the lanes can make use of.
        let handicap = if self.cutoff < f64::INFINITY { 2 } else { 1 };
        let steps: usize = self.lengths().map(|m| columns(m) + RAMP).sum();
        handicap * rows * steps < side_by_side * 3 / 4
    }

    /// Lays a pack's targets side by side: point `j` of each goes to the `j`th of `records`, a
    /// vector an axis from the vector `skip` on. A short target repeats its last point.
    #[inline(always)]
    pub fn interleave<'p, W: Width>(
        &self,
        (width, dimension): (W, usize),
        path: impl Fn(usize) -> &'p [W::Float],
        (records, record_len): (&mut [W::Float], usize),
        skip: usize,
    ) {
        let lanes = Lanes::<W>::WIDTH;
        let mut paths = [path(self.columns[0]); MAX_SINGLE_WIDTH];
        for (lane, slot) in paths[..lanes].iter_mut().enumerate() {
            *slot = path(self.member(lane));
        }
        let shared = self.lengths().min().unwrap_or(0) / lanes * lanes;
        let mut vectors = records.chunks_exact_mut(record_len);
        let (mut record, mut axis): (&mut [W::Float], _) = (&mut [], dimension);
        for first in (0..shared * dimension).step_by(lanes) {
            let square = Lanes::transpose(
                #[inline(always)]
                |lane| Lanes::load(width, &paths[lane][first..]),
            );
            for values in &square[..lanes] {
                if axis == dimension {
                    (record, axis) = (vectors.next().unwrap_or_default(), 0);
                }
                values.store(&mut record[(skip + axis) * lanes..]);
                axis += 1;
            }
        }
        let origin = [W::nearest(0.0)];
        for (lane, path) in paths[..self.columns.len()].iter().enumerate() {
            let mut points = path[shared * dimension..].chunks_exact(dimension);
            let mut point = path.rchunks_exact(dimension).next().unwrap_or(&origin);
            for record in records[shared * record_len..].chunks_exact_mut(record_len) {
                point = points.next().unwrap_or(point);
                for axis in 0..dimension {
                    let vector = &mut record[(skip + axis) * lanes..];
                    if lane == 0 {
                        Lanes::splat(width, point[axis].into()).store(vector);
                    } else {
                        vector[lane] = point[axis];
                    }
                }
            }
        }
    }
}
