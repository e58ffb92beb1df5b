//! Fills many tables at once: one query against a pack of targets, one target a lane.
//!
//! Only the latest row is kept, so memory is linear. Several rows advance together in registers,
//! because one row alone would wait on the chain from each cell to the next.

use std::marker::PhantomData;
use std::ops::Range;

use crate::Runtime;
use crate::engine::batch::{Batch, Paths, Rows, STRIP_ROWS};
use crate::engine::ground::Ground;
use crate::engine::recurrence::{costs, has_skips, skip};
use crate::engine::{ANY, Cell, Recurrence, Workspace};
use crate::runtime::{AlignedBuffer, Lanes, Width, with_simd};
use crate::trajectory::Points;

/// Fills one pack in double precision.
pub(super) fn run<G: Ground, R: Recurrence, const D: usize>(
    recurrence: R,
    batch: &Batch<'_, Points<'_>>,
    out: Rows<'_>,
    workspace: &mut Workspace<'_>,
) {
    with_simd!(workspace.runtime.simd(), simd => {
        let kernel = Kernel::<_, G, R, D>::new(simd, recurrence, batch.queries.dimension);
        let mut pack = kernel.pack(batch, |target| batch.targets.path(target), &mut workspace.buffer);
        // Arcs keep the order of their chords only to within rounding.
        let cutoff = kernel.splat((batch.cutoff * (1.0 + 1e-7)).next_up());
        for (&row, out) in batch.rows.iter().zip(out) {
            let query = batch.queries.path(row);
            let Some(distances) = kernel.table(query, &mut pack, batch, cutoff, workspace.runtime) else {
                return;
            };
            distances.store_partly(&mut out[..batch.columns.len()]);
        }
    });
}

pub(super) struct Kernel<W, G, R, const D: usize> {
    pub width: W,
    pub recurrence: R,
    dimension: usize,
    ground: PhantomData<G>,
}

/// Targets side by side. Column `j` of their tables has one record of vectors: the latest cell,
/// the axes of point `j`, that cell's cost if the recurrence is timed, and the point's cost of
/// being skipped if it has one.
pub(super) struct Pack<'a, W: Width> {
    pub records: &'a mut [W::Float],
    pub lengths: Lanes<W>,
    shortest: usize,
    pub longest: usize,
}

/// The values of `j - i` that a window admits: in each lane, in every lane, and in any lane.
struct Band<W: Width> {
    low: Lanes<W>,
    high: Lanes<W>,
    in_all: Range<isize>,
    in_any: Range<isize>,
}

/// `ROWS` consecutive rows on their way from left to right.
struct Strip<'a, W: Width, const ROWS: usize> {
    first_row: usize,
    points: [&'a [W::Float]; ROWS],
    skips: [Lanes<W>; ROWS],
    left: [Lanes<W>; ROWS],
    diag: Lanes<W>,
    /// If timed, the costs of the cells diagonally before the next ones.
    costs_before: [Lanes<W>; ROWS],
}

impl<W: Width, G: Ground, R: Recurrence, const D: usize> Kernel<W, G, R, D> {
    pub const WIDTH: usize = Lanes::<W>::WIDTH;

    #[inline(always)]
    pub fn new(width: W, recurrence: R, dimension: usize) -> Self {
        Self {
            width,
            recurrence,
            dimension,
            ground: PhantomData,
        }
    }

    #[inline(always)]
    pub fn dimension(&self) -> usize {
        if D == ANY { self.dimension } else { D }
    }

    #[inline(always)]
    pub fn record_len(&self) -> usize {
        let extras = usize::from(R::TIMED) + usize::from(has_skips(self.recurrence));
        (1 + self.dimension() + extras) * Self::WIDTH
    }

    /// How many numbers a query's point has. In single precision each lane sees the query from
    /// an origin of its own, so that every coordinate is a vector.
    #[inline(always)]
    fn point_len(&self) -> usize {
        self.dimension() * if W::IS_SINGLE { Self::WIDTH } else { 1 }
    }

    /// Where a record of a timed recurrence has its cell's cost.
    #[inline(always)]
    fn cost_at(&self) -> usize {
        (1 + self.dimension()) * Self::WIDTH
    }

    #[inline(always)]
    pub fn splat(&self, value: f64) -> Lanes<W> {
        Lanes::splat(self.width, value)
    }

    /// One coordinate of a query's point.
    #[inline(always)]
    fn coordinate(&self, point: &[W::Float], axis: usize) -> Lanes<W> {
        if W::IS_SINGLE {
            Lanes::load(self.width, &point[axis * Self::WIDTH..])
        } else {
            self.splat(point[axis].into())
        }
    }

    #[inline(always)]
    pub fn pack<'a, 'p>(
        &self,
        batch: &Batch<'_, impl Paths>,
        path: impl Fn(usize) -> &'p [W::Float],
        buffer: &'a mut AlignedBuffer,
    ) -> Pack<'a, W> {
        let (dimension, record_len) = (self.dimension(), self.record_len());
        let first_len = batch.targets.len(batch.columns[0]);
        let mut lengths = self.splat(first_len as f64);
        let (mut shortest, mut longest) = (first_len, first_len);
        for (lane, length) in batch.lengths().enumerate().skip(1) {
            lengths.0[lane] = W::nearest(length as f64);
            (shortest, longest) = (shortest.min(length), longest.max(length));
        }
        let records = buffer.take((longest + 1) * record_len);
        let columns = (&mut records[record_len..], record_len);
        batch.interleave((self.width, dimension), path, columns, 1);
        if has_skips(self.recurrence) {
            for j in 1..=longest {
                // The first point is never skipped for the one before it.
                let (point, before) = (
                    &records[j * record_len..],
                    &records[(j - 1).max(1) * record_len..],
                );
                let cost = skip::<G, R, W>(
                    self.recurrence,
                    dimension,
                    #[inline(always)]
                    |axis| Lanes::load(self.width, &point[(1 + axis) * Self::WIDTH..]),
                    #[inline(always)]
                    |axis| Lanes::load(self.width, &before[(1 + axis) * Self::WIDTH..]),
                );
                cost.store(&mut records[(j + 1) * record_len - Self::WIDTH..]);
            }
        }
        Pack {
            records,
            lengths,
            shortest,
            longest,
        }
    }

    /// The query's distance to each target of the pack, or `None` once cancelled. If the batch
    /// has a cutoff, all are infinite once every lane is sure to reach its own `cutoff`.
    #[inline(always)]
    pub fn table(
        &self,
        query: &[W::Float],
        pack: &mut Pack<'_, W>,
        batch: &Batch<'_, impl Paths>,
        cutoff: Lanes<W>,
        runtime: &Runtime,
    ) -> Option<Lanes<W>> {
        let (n, record_len) = (query.len() / self.point_len(), self.record_len());
        let band = self.band(n, pack, batch.window);
        self.top_row(pack, &band);

        let mut row = 1;
        while row + STRIP_ROWS - 1 <= n {
            if runtime.is_cancelled() {
                return None;
            }
            self.strip::<STRIP_ROWS>(row, query, pack, &band);
            if batch.cutoff < f64::INFINITY
                && self.is_past(cutoff, row + STRIP_ROWS - 1, n, pack, &band)
            {
                return Some(self.splat(f64::INFINITY));
            }
            row += STRIP_ROWS;
        }
        for row in row..=n {
            self.strip::<1>(row, query, pack, &band);
        }

        let mut corner = Lanes::load(self.width, &pack.records[pack.longest * record_len..]);
        for m in (pack.shortest..pack.longest).rev() {
            let cells = Lanes::load(self.width, &pack.records[m * record_len..]);
            corner = pack.lengths.if_at_most(self.splat(m as f64), cells, corner);
        }
        Some(
            self.recurrence
                .finish(corner, self.splat(n as f64), pack.lengths),
        )
    }

    /// Whether the latest row, `row` of `n`, shows that every lane will end at `cutoff` or above.
    #[inline(always)]
    fn is_past(
        &self,
        cutoff: Lanes<W>,
        row: usize,
        n: usize,
        pack: &Pack<'_, W>,
        band: &Band<W>,
    ) -> bool {
        let record_len = self.record_len();
        let start = (row as isize + band.in_any.start).max(0) as usize;
        let end = ((row as isize + band.in_any.end) as usize).min(pack.longest + 1);
        let records = &pack.records[start * record_len..end * record_len];
        // Two chains, since each comparison waits on the one before.
        let mut best = [Lanes::load(self.width, &records[records.len() - record_len..]); 2];
        for pair in records.chunks_exact(2 * record_len) {
            best[0] = R::better(best[0], Lanes::load(self.width, pair));
            best[1] = R::better(best[1], Lanes::load(self.width, &pair[record_len..]));
        }
        let corner = R::best_corner(R::better(best[0], best[1]), (n - row) as f64);
        let least = self
            .recurrence
            .finish(corner, self.splat(n as f64), pack.lengths);
        cutoff.all_at_most(least)
    }

    /// The window is widened by the difference in length, so that it always holds the corner.
    #[inline(always)]
    fn band(&self, n: usize, pack: &Pack<'_, W>, window: Option<usize>) -> Band<W> {
        let window = window.unwrap_or(usize::MAX).min(n + pack.longest) as isize;
        let surplus = pack.lengths - n as f64;
        let least = pack.shortest as isize - n as isize;
        let most = pack.longest as isize - n as isize;
        Band {
            low: surplus.min(self.splat(0.0)) - window as f64,
            high: surplus.max(self.splat(0.0)) + window as f64,
            in_all: most.min(0) - window..least.max(0) + window + 1,
            in_any: least.min(0) - window..most.max(0) + window + 1,
        }
    }

    /// `value` in the lanes whose band admits `offset`, which is `j - i`.
    #[inline(always)]
    fn admit(&self, band: &Band<W>, offset: Lanes<W>, value: Lanes<W>) -> Lanes<W> {
        let outside = self.splat(R::OUTSIDE);
        let value = offset.if_at_most(band.high, value, outside);
        band.low.if_at_most(offset, value, outside)
    }

    #[inline(always)]
    fn skip_of(&self, record: &[W::Float]) -> Lanes<W> {
        Lanes::load(self.width, &record[record.len() - Self::WIDTH..])
    }

    #[inline(always)]
    fn top_row(&self, pack: &mut Pack<'_, W>, band: &Band<W>) {
        let (mut cell, mut column) = (self.splat(0.0), self.splat(0.0));
        if R::TIMED {
            for record in pack.records.chunks_exact_mut(self.record_len()) {
                cell.store(&mut record[self.cost_at()..]);
            }
        }
        let (corner, records) = pack.records.split_at_mut(self.record_len());
        cell.store(corner);
        for record in records.chunks_exact_mut(self.record_len()) {
            cell = self.recurrence.border(cell, self.skip_of(record));
            column = column + 1.0;
            column
                .if_at_most(band.high, cell, self.splat(R::OUTSIDE))
                .store(record);
        }
    }

    #[inline(always)]
    fn strip<const ROWS: usize>(
        &self,
        first_row: usize,
        query: &[W::Float],
        pack: &mut Pack<'_, W>,
        band: &Band<W>,
    ) {
        let (dimension, record_len) = (self.dimension(), self.record_len());
        let (top, bottom) = (first_row as isize, (first_row + ROWS - 1) as isize);
        let past_last = pack.longest as isize + 1;
        let start = (top + band.in_any.start).max(1);
        let end = (bottom + band.in_any.end).min(past_last);

        let mut border = Lanes::load(self.width, pack.records);
        let point_len = self.point_len();
        let points = &query[(first_row - 1) * point_len..][..ROWS * point_len];
        let before = &pack.records[(start as usize - 1) * record_len..];
        let mut strip = Strip {
            first_row,
            points: [points; ROWS],
            skips: [border; ROWS],
            left: [border; ROWS],
            diag: Lanes::load(self.width, before),
            costs_before: [self.splat(0.0); ROWS],
        };
        if R::TIMED {
            strip.costs_before[0] = Lanes::load(self.width, &before[self.cost_at()..]);
        }
        for r in 0..ROWS {
            strip.points[r] = &points[r * point_len..][..point_len];
            if has_skips(self.recurrence) {
                let point = strip.points[r];
                let before = &query[(first_row + r).saturating_sub(2) * point_len..];
                strip.skips[r] = skip::<G, R, W>(
                    self.recurrence,
                    dimension,
                    #[inline(always)]
                    |axis| self.coordinate(point, axis),
                    #[inline(always)]
                    |axis| self.coordinate(before, axis),
                );
            }
            border = self.recurrence.border(border, strip.skips[r]);
            if -bottom < band.in_all.start {
                border = self.admit(band, self.splat(-((first_row + r) as f64)), border);
            }
            strip.left[r] = border;
        }
        border.store(pack.records);

        // Only the columns near the band's edges need their cells checked against it.
        let free_start = (bottom + band.in_all.start).max(start).min(end);
        let free_end = (top + band.in_all.end).min(end).max(free_start);
        let mut edge = start..free_start;
        let mut free = free_start..free_end;
        loop {
            if !edge.is_empty() {
                self.sweep::<ROWS, true>(&mut strip, pack, edge, band);
            }
            self.sweep::<ROWS, false>(&mut strip, pack, free.clone(), band);
            if free.end == end {
                break;
            }
            (edge, free) = (free.end..end, end..end);
        }
    }

    #[inline(always)]
    fn sweep<const ROWS: usize, const AT_EDGE: bool>(
        &self,
        strip: &mut Strip<'_, W, ROWS>,
        pack: &mut Pack<'_, W>,
        columns: Range<isize>,
        band: &Band<W>,
    ) {
        let record_len = self.record_len();
        let records = columns.start as usize * record_len..columns.end as usize * record_len;
        let mut offset = self.splat((columns.start - strip.first_row as isize) as f64);
        for record in pack.records[records].chunks_exact_mut(record_len) {
            let (a, b) = (&strip.points, &record[Self::WIDTH..]);
            let costs = costs::<G, R, W, ROWS>(
                self.recurrence,
                self.dimension(),
                #[inline(always)]
                |axis| {
                    let mut differences = [Lanes::load(self.width, &b[axis * Self::WIDTH..]); ROWS];
                    for (difference, a) in differences.iter_mut().zip(a) {
                        *difference = *difference - self.coordinate(a, axis);
                    }
                    differences
                },
            );
            let mut up = Lanes::load(self.width, record);
            let mut diag = std::mem::replace(&mut strip.diag, up);
            for (r, cost) in costs.into_iter().enumerate() {
                up = self.recurrence.cell(Cell {
                    cost,
                    cost_before: strip.costs_before[r],
                    diag,
                    up,
                    left: strip.left[r],
                    skip_a: strip.skips[r],
                    skip_b: self.skip_of(record),
                });
                if AT_EDGE {
                    up = self.admit(band, offset - r as f64, up);
                }
                diag = std::mem::replace(&mut strip.left[r], up);
            }
            if R::TIMED {
                let kept = &mut record[self.cost_at()..];
                strip.costs_before[0] = Lanes::load(self.width, kept);
                strip.costs_before[1..].copy_from_slice(&costs[..ROWS - 1]);
                costs[ROWS - 1].store(kept);
            }
            up.store(record);
            offset = offset + 1.0;
        }
    }
}
