//! The three-part distance between two line segments.
//!
//! ```text
//!                     Lj     o
//!                   o        |
//!                   | l1     | l2
//!      o------------+--------+--------o   Li, the longer
//!      |---- p1 ----|        |-- p2 --|
//! ```
//!
//! Nothing here is fused or approximated, so every instruction set gives the same bits.

use fearless_simd::Simd;

use super::vector::{Line, Point, Vector};
use super::{ROUNDING, check_dimension};
use crate::runtime::{Lanes, with_simd};
use crate::trajectory::Cartesian;
use crate::{Error, Result, SimdLevel, Trajectories};

/// The number of segments in a [`Block`].
pub(super) const BLOCK: usize = 32;

/// Weighted distances between any valid coordinates stay finite when squared.
const MAX_WEIGHT: f64 = 1e30;

/// Two unrelated directions, along which segments of one length are put in order.
const TIE_AXES: [Point; 2] = [
    Vector([0.754_877_666, 0.569_840_291, 0.430_159_709]),
    Vector([0.324_717_957, 0.245_122_334, 0.185_037_375]),
];

/// How far apart two segments are: a weighted sum of three lengths. It is not a metric.
///
/// ```
/// use pathkin::{Space, Trajectories, traclus::SegmentDistance};
///
/// let pair = [[[0.0, 0.0], [6.0, 0.0]], [[1.0, 2.0], [4.0, 2.0]]];
/// let pair = Trajectories::from_paths(pair, Space::Planar)?;
/// assert_eq!(SegmentDistance::default().parts(&pair)?, [2.0, 1.0, 0.0]);
/// # Ok::<(), pathkin::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SegmentDistance {
    weights: [f64; 3],
    directed: bool,
}

impl Default for SegmentDistance {
    fn default() -> Self {
        Self {
            weights: [1.0; 3],
            directed: true,
        }
    }
}

impl SegmentDistance {
    /// `weights` are for the perpendicular, parallel and angular parts. Unless `directed`, a
    /// segment equals its reverse.
    ///
    /// # Errors
    /// If a weight is negative or not finite, or all are 0.
    pub fn new(weights: [f64; 3], directed: bool) -> Result<Self> {
        let in_range = |weight| (0.0..=MAX_WEIGHT).contains(weight);
        if !weights.iter().all(in_range) || weights == [0.0; 3] {
            let expected = "three numbers from 0 to 1e30, not all 0";
            return Err(Error::option("distance_weights", expected, weights));
        }
        // A weight of -0 would turn the bounds upside down.
        let weights = weights.map(f64::abs);
        Ok(Self { weights, directed })
    }

    /// The weights of the perpendicular, parallel and angular parts.
    pub fn weights(self) -> [f64; 3] {
        self.weights
    }

    /// Whether a segment differs from its reverse.
    pub fn is_directed(self) -> bool {
        self.directed
    }

    /// The weighted perpendicular, parallel and angular parts, whose sum is the distance.
    ///
    /// # Errors
    /// Unless `pair` is two paths of two points each, in 2-D or 3-D.
    pub fn parts(self, pair: &Trajectories) -> Result<[f64; 3]> {
        if pair.offsets() != [0, 2, 4] {
            let counts: Vec<_> = pair.offsets().windows(2).map(|w| w[1] - w[0]).collect();
            return Err(Error::option("the numbers of ends", "[2, 2]", counts));
        }
        check_dimension(pair)?;
        let [a, b] = [0, 1].map(|path| Line::between(pair.cartesian(), path, [0, 1]));
        let block = Block::new(&mut std::iter::once(b));
        Ok([0, 1, 2].map(|part| {
            let mut weights = [0.0; 3];
            weights[part] = self.weights[part];
            let alone = Self { weights, ..self };
            alone.to_block(SimdLevel::default(), a, &block, f64::INFINITY)[0]
        }))
    }

    /// The distances from `query` to a block's segments. Those with no end within `reach` of one
    /// of the query's may come out as infinity.
    #[inline(never)]
    pub(super) fn to_block(
        self,
        level: SimdLevel,
        query: Line,
        block: &Block,
        reach: f64,
    ) -> [f64; BLOCK] {
        with_simd!(level, simd => self.fill(simd, query, block, reach))
    }

    #[inline(always)]
    fn fill<S: Simd>(self, simd: S, query: Line, block: &Block, reach: f64) -> [f64; BLOCK] {
        let mut distances = [f64::INFINITY; BLOCK];
        let (a, b) = (query.start.splat(simd), query.end.splat(simd));
        let length = Lanes::splat(simd, query.length());
        let beyond = Lanes::splat(simd, (reach * reach).next_up());
        for first in (0..BLOCK).step_by(Lanes::<S>::WIDTH) {
            let c = Vector::load(simd, &block.starts, first);
            let d = Vector::load(simd, &block.ends, first);
            let from_a = (a - c).square().min((a - d).square());
            let from_b = (b - c).square().min((b - d).square());
            if beyond.all_at_most(from_a.min(from_b)) {
                continue;
            }
            // `lead` changes sign exactly when the two swap, which keeps the distance symmetric.
            let other = Lanes::load(simd, &block.lengths[first..]);
            let order = (a - c).dot(TIE_AXES[0].splat(simd)) + (b - d).dot(TIE_AXES[1].splat(simd));
            let excess = length - other;
            let lead = (excess.abs()).if_at_most((length + other) * ROUNDING, order, excess);

            let origin = a.if_positive(lead, c);
            let shadow = Shadow::new(
                b.if_positive(lead, d) - origin,
                c.if_positive(lead, a) - origin,
                d.if_positive(lead, b) - origin,
            );
            let [perpendicular, parallel, angular] = self.weights;
            let distance = shadow.perpendicular() * perpendicular
                + shadow.parallel(length.max(other)) * parallel
                + shadow.angular(self.directed, length.min(other)) * angular;
            distance.store(&mut distances[first..]);
        }
        distances
    }
}

/// The ends of Lj, each split into a fraction of Li and an offset at right angles to it.
pub(super) struct Shadow<S: Simd> {
    fractions: [Lanes<S>; 2],
    offsets: [Vector<Lanes<S>>; 2],
}

impl<S: Simd> Shadow<S> {
    /// Li runs from the origin to `base`; if that is the origin too, the offsets are the ends.
    #[inline(always)]
    pub fn new(base: Vector<Lanes<S>>, start: Vector<Lanes<S>>, end: Vector<Lanes<S>>) -> Self {
        let square = base.square();
        let square = square.max(square.constant(f64::MIN_POSITIVE));
        let fractions = [start.dot(base) / square, end.dot(base) / square];
        let offsets = [start - base * fractions[0], end - base * fractions[1]];
        Self { fractions, offsets }
    }

    /// (l1² + l2²) / (l1 + l2), or 0.
    #[inline(always)]
    pub fn perpendicular(&self) -> Lanes<S> {
        let (first, second) = (self.offsets[0].square(), self.offsets[1].square());
        let sum = first.sqrt() + second.sqrt();
        (first + second) / sum.max(sum.constant(f64::MIN_POSITIVE))
    }

    /// min(p1, p2), given |Li|.
    #[inline(always)]
    fn parallel(&self, longer: Lanes<S>) -> Lanes<S> {
        let [first, second] = self.fractions;
        let from_start = first.abs().min(second.abs());
        let from_end = (first - 1.0).abs().min((second - 1.0).abs());
        from_start.min(from_end) * longer
    }

    /// |Lj| sin(angle), or all of |Lj| if it is directed and points backwards.
    #[inline(always)]
    pub fn angular(&self, directed: bool, shorter: Lanes<S>) -> Lanes<S> {
        let across = (self.offsets[1] - self.offsets[0]).square().sqrt();
        if directed {
            self.fractions[0].if_at_most(self.fractions[1], across, shorter)
        } else {
            across
        }
    }
}

/// Segments stored one column a coordinate, ready for lanes.
#[derive(Clone, Debug, Default)]
#[repr(align(64))]
pub(super) struct Block {
    starts: [[f64; BLOCK]; 3],
    ends: [[f64; BLOCK]; 3],
    lengths: [f64; BLOCK],
}

impl Block {
    /// Takes up to [`BLOCK`] of `lines`.
    pub fn new(lines: &mut dyn Iterator<Item = Line>) -> Self {
        let mut block = Self::default();
        for (slot, line) in (0..BLOCK).zip(lines) {
            for axis in 0..3 {
                block.starts[axis][slot] = line.start.0[axis];
                block.ends[axis][slot] = line.end.0[axis];
            }
            block.lengths[slot] = line.length();
        }
        block
    }
}
