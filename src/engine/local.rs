//! Paths in single precision. Each is kept relative to an origin of its own, so that no digits go
//! on where it lies, and a pair is brought together by the difference of its origins.

use fearless_simd::prelude::*;

use super::batch::{Batch, Paths};
use super::{ANY, Tile};
use crate::SimdLevel;
use crate::runtime::{Lanes, MAX_SINGLE_WIDTH, Single, with_simd};
use crate::trajectory::{Cartesian, Points};

/// The greatest relative error of one rounding.
pub(super) const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;
/// The most by which rounding moves two points against each other, as a share of their pair's
/// [reach](Origins::look_from). Each part of their difference is rounded alone, and once in a sum.
pub(super) const DISPLACEMENT: f64 = 2.001 * ROUNDING;
/// Up to this reach, no sum of squared distances overflows.
pub(super) const MOST_REACH: f64 = 1e16;

/// Copies of some paths, numbered from 0.
pub(super) struct LocalPaths<'a> {
    originals: Points<'a>,
    indices: &'a [usize],
    coordinates: Vec<f32>,
    offsets: Vec<usize>,
    origins: Vec<f64>,
    /// How far each path goes from its origin.
    radii: Vec<f32>,
    /// Whether every coordinate is a whole number.
    pub are_whole: bool,
}

impl<'a> LocalPaths<'a> {
    /// Runs `work` on copies of a tile's paths. One of over `most_points` is left out: it becomes
    /// a single point, with an infinite radius.
    pub fn with_batch<C: Cartesian>(
        tile: Tile<'_, C>,
        most_points: usize,
        level: SimdLevel,
        work: impl FnOnce(&Batch<'_, &LocalPaths<'_>>),
    ) {
        let queries = LocalPaths::new(tile.queries.cartesian(), tile.rows, most_points, level);
        let targets = LocalPaths::new(tile.targets.cartesian(), tile.columns, most_points, level);
        tile.by_position(|tile| work(&Batch::new(tile, [&queries, &targets])));
    }

    fn new(
        originals: Points<'a>,
        indices: &'a [usize],
        most_points: usize,
        level: SimdLevel,
    ) -> Self {
        let mut offsets = Vec::with_capacity(indices.len() + 1);
        offsets.push(0);
        for (position, &index) in indices.iter().enumerate() {
            let len = originals.len(index);
            offsets.push(offsets[position] + if len > most_points { 1 } else { len });
        }
        let mut paths = Self {
            originals,
            indices,
            coordinates: vec![0.0; offsets[indices.len()] * originals.dimension],
            offsets,
            origins: Vec::with_capacity(indices.len() * originals.dimension),
            radii: Vec::with_capacity(indices.len()),
            are_whole: true,
        };
        with_simd!(level, _simd => match originals.dimension {
            1 => paths.copy::<1>(),
            2 => paths.copy::<2>(),
            3 => paths.copy::<3>(),
            _ => paths.copy::<ANY>(),
        });
        paths
    }

    #[inline(always)]
    fn copy<const D: usize>(&mut self) {
        let dimension = if D == ANY { self.dimension() } else { D };
        for (&index, ends) in self.indices.iter().zip(self.offsets.windows(2)) {
            let path = self.originals.path(index);
            let last = &path[path.len() - dimension..];
            let start = self.origins.len();
            (self.origins).extend(path.iter().zip(last).map(|(a, b)| (a + b) * 0.5));
            let origin = &self.origins[start..][..dimension];
            let copies = &mut self.coordinates[ends[0] * dimension..ends[1] * dimension];
            // Squares are ordered as their bits are, whose greatest can be found on lanes.
            let mut farthest = if copies.len() < path.len() {
                f32::INFINITY.to_bits()
            } else {
                0
            };
            for (point, copy) in path
                .chunks_exact(dimension)
                .zip(copies.chunks_exact_mut(dimension))
            {
                let mut square = 0.0;
                for axis in 0..dimension {
                    copy[axis] = (point[axis] - origin[axis]) as f32;
                    square += copy[axis] * copy[axis];
                }
                farthest = farthest.max(square.to_bits());
            }
            self.are_whole = self.are_whole && is_whole(&path[..1]) && is_whole(path);
            self.radii.push(f32::from_bits(farthest).sqrt());
        }
    }

    #[inline(always)]
    pub fn dimension(&self) -> usize {
        self.originals.dimension
    }

    /// The coordinates of one path from its origin, point after point.
    #[inline(always)]
    pub fn path(&self, position: usize) -> &[f32] {
        let (start, end) = (self.offsets[position], self.offsets[position + 1]);
        &self.coordinates[start * self.dimension()..end * self.dimension()]
    }

    /// A path in double precision, as the collection and the index that it came from.
    pub fn original(&self, position: usize) -> (Points<'a>, usize) {
        (self.originals, self.indices[position])
    }

    /// The coordinates of a path in double precision.
    #[inline(always)]
    pub fn original_path(&self, position: usize) -> &'a [f64] {
        self.originals.path(self.indices[position])
    }

    #[inline(always)]
    fn origin(&self, position: usize) -> &[f64] {
        &self.origins[position * self.dimension()..][..self.dimension()]
    }
}

#[inline(always)]
fn is_whole(values: &[f64]) -> bool {
    values
        .iter()
        .fold(true, |all, &value| all & (value.floor() == value))
}

impl Paths for &LocalPaths<'_> {
    #[inline(always)]
    fn len(self, position: usize) -> usize {
        self.offsets[position + 1] - self.offsets[position]
    }
}

/// Where the targets of a pack lie, one a lane, as seen from one query at a time.
pub(super) struct Origins<'a, S: Simd> {
    simd: S,
    queries: &'a LocalPaths<'a>,
    axes: Vec<Axis<S>>,
    radii: Lanes<Single<S>>,
}

#[derive(Clone, Copy)]
struct Axis<S: Simd> {
    origins: [f64; MAX_SINGLE_WIDTH],
    offsets: Lanes<Single<S>>,
}

impl<'a, S: Simd> Origins<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, pack: &Batch<'_, &'a LocalPaths<'a>>) -> Self {
        let mut radii = Lanes::splat(Single(simd), 0.0);
        let blank = Axis {
            origins: [0.0; MAX_SINGLE_WIDTH],
            offsets: radii,
        };
        let mut axes = vec![blank; pack.targets.dimension()];
        for lane in 0..Lanes::width(Single(simd)) {
            let member = pack.member(lane);
            radii.0[lane] = pack.targets.radii[member];
            for (axis, &origin) in axes.iter_mut().zip(pack.targets.origin(member)) {
                axis.origins[lane] = origin;
            }
        }
        Self {
            simd,
            queries: pack.queries,
            axes,
            radii,
        }
    }

    /// Turns to a query, and gives each pair's *reach*: the two radii and the distance between the
    /// origins. No two of its points are further apart.
    #[inline(always)]
    pub fn look_from(&mut self, query: usize) -> Lanes<Single<S>> {
        let mut square = self.radii.constant(0.0);
        for (axis, &from) in self.axes.iter_mut().zip(self.queries.origin(query)) {
            let low = Lanes::load(self.simd, &axis.origins) - from;
            let high = Lanes::load(self.simd, &axis.origins[Lanes::<S>::WIDTH..]) - from;
            let offsets = Lanes(low.0.narrow(high.0));
            (axis.offsets, square) = (offsets, offsets.mul_add(offsets, square));
        }
        square.sqrt() + (self.radii + f64::from(self.queries.radii[query]))
    }

    /// From the query's origin to each target's, along an axis.
    #[inline(always)]
    pub fn offsets(&self, axis: usize) -> Lanes<Single<S>> {
        self.axes[axis].offsets
    }
}
