//! A rough copy of each path, in 32 bits a point. Reading it takes a sixth of the memory traffic of
//! a point on the globe, which is what bounds that look at whole paths spend their time on.

use super::Points;
use crate::runtime::prefer_huge_pages;

/// More axes would leave too few bits for each.
pub(crate) const MINIATURE_AXES: usize = 3;
/// The words before a path's points, which hold a [`Miniature`]'s other fields.
const HEADER: usize = 2 * (MINIATURE_AXES + 2);

#[derive(Clone, Debug)]
pub(crate) struct Miniatures(Vec<u32>);

/// One path, with each point moved to the nearest node of a grid over the path's box.
pub(crate) struct Miniature<'a> {
    /// The grid's least corner.
    pub corner: [f64; MINIATURE_AXES],
    /// The distance between its lines.
    pub spacing: f64,
    pub longest_step: f64,
    /// Each point's line on each axis, [`Miniatures::bits`] apiece, with the first axis lowest.
    pub nodes: &'a [u32],
}

impl Miniatures {
    pub(super) fn new(points: Points<'_>) -> Self {
        let len = points.offsets.len() - 1;
        let mut words = Vec::with_capacity(HEADER * len + points.offsets[len]);
        prefer_huge_pages(words.spare_capacity_mut());
        let push = match points.dimension {
            1 => push::<1>,
            2 => push::<2>,
            _ => push::<MINIATURE_AXES>,
        };
        (0..len).for_each(|index| push(points.path(index), &mut words));
        Self(words)
    }

    /// How many bits each axis has.
    pub const fn bits(dimension: usize) -> u32 {
        if dimension < MINIATURE_AXES { 16 } else { 10 }
    }

    /// The words of one of the `points` that these were made from.
    #[inline(always)]
    pub fn words(&self, points: Points<'_>, index: usize) -> &[u32] {
        &self.0[HEADER * index + points.offsets[index]..][..HEADER + points.len(index)]
    }

    #[inline(always)]
    pub fn get(&self, points: Points<'_>, index: usize) -> Miniature<'_> {
        let (header, nodes) = self.words(points, index).split_at(HEADER);
        let [x, y, z, spacing, longest_step] =
            bytemuck::pod_read_unaligned(bytemuck::cast_slice(header));
        Miniature {
            corner: [x, y, z],
            spacing,
            longest_step,
            nodes,
        }
    }
}

fn push<const D: usize>(path: &[f64], words: &mut Vec<u32>) {
    let (points, bits) = (path.as_chunks::<D>().0, Miniatures::bits(D));
    let greater = |a: f64, b: f64| if b > a { b } else { a };
    let (mut low, mut high, mut before, mut longest) = (points[0], points[0], points[0], 0.0);
    for &point in points {
        let mut square = 0.0;
        for axis in 0..D {
            low[axis] = -greater(-low[axis], -point[axis]);
            high[axis] = greater(high[axis], point[axis]);
            square += (point[axis] - before[axis]).powi(2);
        }
        (before, longest) = (point, greater(longest, square));
    }
    let widest = (0..D).map(|axis| high[axis] - low[axis]).fold(0.0, greater);
    let spacing = greater(widest / f64::from((1 << bits) - 1), f64::MIN_POSITIVE);
    let mut header = [0.0, 0.0, 0.0, spacing, longest.sqrt()];
    header[..D].copy_from_slice(&low);
    words.extend_from_slice(bytemuck::cast_slice(&header));
    let lines_a_unit = spacing.recip();
    words.extend(points.iter().map(|point| {
        let line = |axis: usize| ((point[axis] - low[axis]) * lines_a_unit + 0.5) as u32;
        (0..D).fold(0, |node, axis| node | line(axis) << (axis as u32 * bits))
    }));
}
