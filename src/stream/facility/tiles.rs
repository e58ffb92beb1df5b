//! Points in groups of sixteen, one SIMD vector a field.
//!
//! The width is the same on every instruction set and no operation is fused, so every CPU takes
//! the same decisions.

use fearless_simd::{f32x16, prelude::*};

pub(super) const LANES: usize = 16;

// The rows of a tile. The coordinates follow them.
pub(super) const WEIGHT: usize = 0;
pub(super) const DISTANCE: usize = 1;
const ID: usize = 2;
const FIELDS: usize = 3;

/// One field of sixteen points.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(super) struct Row(pub [f32; LANES]);

impl Row {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::from_slice(simd, &self.0)
    }
}

/// A list of points. Lanes past its end have a weight and a distance of 0.
#[derive(Clone, Debug)]
pub(super) struct Tiles {
    rows: Vec<Row>,
    len: usize,
    height: usize,
}

impl Tiles {
    pub fn with_capacity(axes: usize, points: usize) -> Self {
        let height = FIELDS + axes;
        let rows = Vec::with_capacity(points.div_ceil(LANES) * height);
        Self {
            rows,
            len: 0,
            height,
        }
    }

    pub fn cleared(mut self) -> Self {
        self.rows.clear();
        self.len = 0;
        self
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn tile_count(&self) -> usize {
        self.len.div_ceil(LANES)
    }

    /// Callers pass `axes` again so that it can be a constant.
    #[inline(always)]
    pub fn tile(&self, tile: usize, axes: usize) -> &[Row] {
        &self.rows[tile * (FIELDS + axes)..][..FIELDS + axes]
    }

    #[inline(always)]
    pub fn id(&self, place: usize) -> usize {
        self.rows[place / LANES * self.height + ID].0[place % LANES].to_bits() as usize
    }

    #[inline(always)]
    pub fn set_distance(&mut self, place: usize, distance: f32) {
        self.rows[place / LANES * self.height + DISTANCE].0[place % LANES] = distance;
    }

    #[inline(always)]
    pub fn push(&mut self, id: usize, point: &[f32], weight: f32, distance: f32) {
        let height = FIELDS + point.len();
        let (start, lane) = (self.len / LANES * height, self.len % LANES);
        if start == self.rows.len() {
            self.grow();
        }
        let tile = &mut self.rows[start..][..height];
        tile[WEIGHT].0[lane] = weight;
        tile[DISTANCE].0[lane] = distance;
        tile[ID].0[lane] = f32::from_bits(id as u32);
        for (row, &coordinate) in tile[FIELDS..].iter_mut().zip(point) {
            row.0[lane] = coordinate;
        }
        self.len += 1;
    }

    #[inline(never)]
    fn grow(&mut self) {
        self.rows
            .resize(self.rows.len() + self.height, Row::default());
    }

    /// Removes a point by moving the last one into its place.
    #[inline(always)]
    pub fn swap_remove(&mut self, place: usize, axes: usize) {
        self.len -= 1;
        let height = FIELDS + axes;
        let (to, from) = (place / LANES * height, self.len / LANES * height);
        for field in 0..height {
            let value = self.rows[from + field].0[self.len % LANES];
            self.rows[to + field].0[place % LANES] = value;
        }
        self.rows[from + WEIGHT].0[self.len % LANES] = 0.0;
        self.rows[from + DISTANCE].0[self.len % LANES] = 0.0;
    }
}

/// The squared distances from a tile's points to `point`.
#[inline(always)]
pub(super) fn squares<S: Simd>(simd: S, tile: &[Row], point: &[f32]) -> f32x16<S> {
    let first = tile[FIELDS].load(simd) - point[0];
    let mut sum = first * first;
    for (row, &coordinate) in tile[FIELDS + 1..].iter().zip(&point[1..]) {
        let difference = row.load(simd) - coordinate;
        sum += difference * difference;
    }
    sum
}

/// Like `with_simd!`, and with `$axes` a constant for points of up to three coordinates.
macro_rules! with_kernel {
    ($problem:expr, $simd:ident, $axes:ident => $body:expr) => {
        $crate::runtime::with_simd!($problem.simd, $simd =>
            $crate::stream::points::with_dimension!($problem.axes, $axes => $body))
    };
}
pub(super) use with_kernel;
