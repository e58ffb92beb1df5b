//! Paths as seen from above a query: two coordinates in single precision.
//!
//! A projection only shortens distances. Its origin is the query's first point, so no digits go on
//! where the paths lie, and its first axis runs along the query, so the boxes around it are thin.

use std::array::from_fn;

use fearless_simd::prelude::*;

use super::VANISHING;
use crate::trajectory::{Cartesian, MINIATURE_AXES as AXES, Miniature, Miniatures};
use crate::{EARTH_RADIUS, Space, Trajectories};

/// More than the relative rounding of a coordinate, or of one distance, in single precision.
pub(super) const SINGLE_ROUNDING: f64 = 1e-6;
/// The largest coordinate is scaled to about this, so that sums of squares do not overflow.
const SCALED_SIZE: f64 = 1e10;
/// The square of a smaller scaled difference underflows.
const SCALED_VANISHING: f64 = 1e-18;

type Vector = [f64; AXES];

pub(super) struct Shadow {
    dimension: usize,
    origin: Vector,
    /// Unit vectors at right angles.
    axes: [Vector; 2],
    /// The projected length of a unit.
    pub scale: f64,
    /// The most by which rounding lengthens a projected distance from a point of the query, beside
    /// a small share of itself and the target's own blur.
    slack: f64,
    /// The query's points.
    pub query: Vec<[f32; 2]>,
}

impl Shadow {
    pub fn new((queries, query): (&Trajectories, usize), targets: &Trajectories) -> Self {
        let (points, reference) = (queries.cartesian(), queries.reference());
        let path = points.path(query).chunks_exact(points.dimension);
        let path = path.map(|point| from_fn(|axis| point.get(axis).copied().unwrap_or(0.0)));
        let origin: Vector = path.clone().next().unwrap_or_default();
        let size = match reference.space {
            Space::Planar => queries.largest_magnitude().max(targets.largest_magnitude()),
            Space::Geographic => EARTH_RADIUS,
        };
        let scale = SCALED_SIZE / size.max(VANISHING);
        let away = path.map(|point: Vector| from_fn(|axis| (point[axis] - origin[axis]) * scale));
        let (farthest, square) = away.clone().fold(([0.0; AXES], 0.0), |most, away: Vector| {
            let square = dot(away, away);
            if square > most.1 {
                (away, square)
            } else {
                most
            }
        });

        let is_on_earth =
            reference.space == Space::Geographic || reference.altitude_scale.is_some();
        let up = if is_on_earth {
            origin.map(|x| x * scale)
        } else {
            [0.0, 0.0, 1.0]
        };
        let axes = axes_along(farthest, up).or_else(|| axes_along([1.0, 0.0, 0.0], up));
        let axes = axes.unwrap_or([[0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
        Self {
            dimension: points.dimension,
            origin,
            axes,
            query: away
                .map(|away| axes.map(|axis| dot(away, axis) as f32))
                .collect(),
            scale,
            slack: SINGLE_ROUNDING * square.sqrt() + SCALED_VANISHING + VANISHING * scale,
        }
    }

    /// Projects one path a lane into `points`: for each point a vector of x and one of y. A short
    /// path repeats its last point. It gives each path's blur: the most by which rounding and its
    /// grid lengthen a distance to it.
    #[inline(always)]
    pub fn cast<'a, S: Simd>(
        &self,
        simd: S,
        paths: impl Iterator<Item = Miniature<'a>>,
        points: &mut [f32],
    ) -> S::f32s {
        let (width, zero) = (S::f32s::LEN, S::f32s::splat(simd, 0.0));
        let (mut corners, mut spacings) = ([zero; 2], zero);
        for (lane, path) in paths.enumerate() {
            let corner = from_fn(|axis| (path.corner[axis] - self.origin[axis]) * self.scale);
            corners[0][lane] = dot(corner, self.axes[0]) as f32;
            corners[1][lane] = dot(corner, self.axes[1]) as f32;
            spacings[lane] = (path.spacing * self.scale) as f32;
            let (own, rest) = points.split_at_mut(2 * width * path.nodes.len());
            for (record, &node) in own.chunks_exact_mut(2 * width).zip(path.nodes) {
                record[lane] = f32::from_bits(node);
            }
            for record in rest.chunks_exact_mut(2 * width) {
                record[lane] = f32::from_bits(path.nodes[path.nodes.len() - 1]);
            }
        }
        let bits = Miniatures::bits(self.dimension);
        let axes = self.axes.map(|axis| axis.map(|share| share as f32));
        for record in points.chunks_exact_mut(2 * width) {
            let mut nodes = S::u32s::from_slice(simd, bytemuck::cast_slice(&record[..width]));
            let mut point = corners;
            for axis in 0..AXES {
                let line: S::i32s = (nodes & ((1 << bits) - 1)).bitcast();
                let away = line.to_float::<S::f32s>() * spacings;
                point[0] = away.mul_add(axes[0][axis], point[0]);
                point[1] = away.mul_add(axes[1][axis], point[1]);
                nodes >>= bits;
            }
            point[0].store_slice(&mut record[..width]);
            point[1].store_slice(&mut record[width..]);
        }
        // Half the diagonal of a cell, and the rounding of a point anywhere on the grid.
        let share =
            (self.dimension as f64).sqrt() / 2.0 + 2.0 * SINGLE_ROUNDING * f64::from(1 << bits);
        spacings * share as f32 + self.slack as f32
    }
}

/// Unit vectors along `heading` and across it, unless it is too short or too near to `up` to tell.
fn axes_along(heading: Vector, up: Vector) -> Option<[Vector; 2]> {
    let unit = |vector: Vector, shortest: f64| {
        let length = dot(vector, vector).sqrt();
        (length > shortest).then(|| vector.map(|x| x / length))
    };
    let (a, b) = (
        unit(heading, SCALED_VANISHING)?,
        unit(up, SCALED_VANISHING)?,
    );
    let across = from_fn(|i| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]);
    Some([a, unit(across, 1e-3)?])
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
