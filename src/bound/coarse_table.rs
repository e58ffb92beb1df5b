//! The tables of points against boxes, in single precision and with one pair of paths a lane.

use std::slice::ChunksExact;

use fearless_simd::prelude::*;

/// Paths side by side. A point is a vector of x and one of y, and a shorter path repeats its last.
pub(super) struct Pack<'a, S: Simd> {
    pub points: &'a [f32],
    pub lengths: S::f32s,
}

/// The sides of one box a lane, and the latest cell of its column.
pub(super) struct Column<S: Simd> {
    low: [S::f32s; 2],
    high: [S::f32s; 2],
    cell: S::f32s,
}

/// The points of one pack against the boxes of another. One of them has the same path in every lane.
pub(super) struct Table<'a, S: Simd> {
    rows: ChunksExact<'a, f32>,
    columns: &'a mut [Column<S>],
    /// The points in each lane's rows, and in its columns.
    lengths: [S::f32s; 2],
    /// The points in a column.
    run: usize,
    zero: S::f32s,
}

impl<S: Simd> Column<S> {
    /// The squared distance from a point to the box.
    #[inline(always)]
    fn square(&self, [x, y]: [S::f32s; 2]) -> S::f32s {
        let x = x - x.max(self.low[0]).min(self.high[0]);
        let y = y - y.max(self.low[1]).min(self.high[1]);
        x.mul_add(x, y * y)
    }

    /// Moves down to the next cell of a warping, and leaves the one above as the next `diag`.
    #[inline(always)]
    fn warp(&mut self, cost: S::f32s, diag: &mut S::f32s, left: S::f32s) -> S::f32s {
        let cell = cost + self.cell.min(*diag).min(left);
        *diag = std::mem::replace(&mut self.cell, cell);
        cell
    }
}

#[inline(always)]
fn point<S: Simd>(simd: S, record: &[f32]) -> [S::f32s; 2] {
    let width = S::f32s::LEN;
    [
        S::f32s::from_slice(simd, &record[..width]),
        S::f32s::from_slice(simd, &record[width..2 * width]),
    ]
}

impl<'a, S: Simd> Table<'a, S> {
    /// Cuts `cut` into up to `boxes` runs. Each box is wider by `blur` all round, and for lines it
    /// goes on to the first point of the next run.
    #[inline(always)]
    pub fn new(
        rows: &Pack<'a, S>,
        (cut, boxes): (&Pack<'_, S>, usize),
        (blur, is_lines): (S::f32s, bool),
        columns: &'a mut Vec<Column<S>>,
    ) -> Self {
        let (simd, record) = (blur.token(), 2 * S::f32s::LEN);
        let (run, zero) = (
            (cut.points.len() / record).div_ceil(boxes),
            S::f32s::splat(simd, 0.0),
        );
        columns.clear();
        for start in (0..cut.points.len()).step_by(run * record) {
            let points = &cut.points[start..];
            let (mut low, mut high) = (point(simd, points), point(simd, points));
            for next in points
                .chunks_exact(record)
                .take(run + usize::from(is_lines))
            {
                let [x, y] = point(simd, next);
                low = [low[0].min(x), low[1].min(y)];
                high = [high[0].max(x), high[1].max(y)];
            }
            columns.push(Column {
                low: [low[0] - blur, low[1] - blur],
                high: [high[0] + blur, high[1] + blur],
                cell: zero + f32::INFINITY,
            });
        }
        Self {
            rows: rows.points.chunks_exact(record),
            columns,
            lengths: [rows.lengths, cut.lengths],
            run,
            zero,
        }
    }

    /// The least total `cost` of a warping, or a lane's limit if that is less. It fills only the
    /// band of cells that are within some lane's limit. The cells
    /// outside keep old values, which are past the limits too.
    #[inline(always)]
    pub fn warping(self, limits: Option<S::f32s>, cost: impl Fn(S::f32s) -> S::f32s) -> S::f32s {
        let (zero, outside, columns) = (self.zero, self.zero + f32::INFINITY, self.columns);
        let (mut corner, mut border, mut row) = (zero, zero, zero);
        let (mut start, mut end) = (0, limits.map_or(columns.len(), |_| 1));
        let limit = limits.unwrap_or(outside);
        for record in self.rows {
            let (point, mut diag, mut left) = (point(zero.token(), record), border, outside);
            end = columns.len().min(end + 1);
            for column in &mut columns[start..end] {
                left = column.warp(cost(column.square(point)), &mut diag, left);
            }
            while let Some(column) = columns.get_mut(end)
                && left.simd_le(limit).any_true()
            {
                left = column.warp(cost(column.square(point)), &mut diag, left);
                end += 1;
            }
            corner = row.simd_lt(self.lengths[0]).select(left, corner);
            (border, row) = (outside, row + 1.0);
            if limits.is_some() {
                while start < end && columns[start].cell.simd_gt(limit).all_true() {
                    start += 1;
                }
                if start == end {
                    break;
                }
                while columns[end - 1].cell.simd_gt(limit).all_true() {
                    end -= 1;
                }
            }
        }
        // A lane with fewer boxes than the others ends in an earlier column.
        for (index, column) in columns[..columns.len() - 1].iter().enumerate().rev() {
            let reached = zero + ((index + 1) * self.run) as f32;
            corner = self.lengths[1].simd_le(reached).select(column.cell, corner);
        }
        corner.min(limit)
    }

    /// The fewest points that are left without a box within reach, if boxes are taken in order.
    #[inline(always)]
    pub fn misses(self, squared_reach: f32) -> S::f32s {
        let zero = self.zero;
        let (reach, mut corner, mut row) = (zero + squared_reach, zero, zero);
        for column in &mut *self.columns {
            column.cell = zero;
        }
        for record in self.rows {
            let (point, mut left) = (point(zero.token(), record), zero + f32::INFINITY);
            for column in &mut *self.columns {
                let miss = column.square(point).simd_le(reach).select(zero, zero + 1.0);
                left = left.min(column.cell + miss);
                column.cell = left;
            }
            corner = row.simd_lt(self.lengths[0]).select(left, corner);
            row += 1.0;
        }
        corner
    }

    /// The sum of each point's distance to the nearest box.
    #[inline(always)]
    pub fn nearest(self) -> S::f32s {
        let zero = self.zero;
        let (mut total, mut row) = (zero, zero);
        for record in self.rows {
            let (point, mut least) = (point(zero.token(), record), zero + f32::INFINITY);
            for column in &*self.columns {
                least = least.min(column.square(point));
            }
            total += row.simd_lt(self.lengths[0]).select(least.sqrt(), zero);
            row += 1.0;
        }
        total
    }
}
