//! A collection as the kernels see it: points on straight axes.

use super::Collection;

pub(crate) trait Cartesian: Collection {
    fn cartesian(&self) -> Points<'_>;
}

#[derive(Clone, Copy)]
pub(crate) struct Points<'a> {
    pub coordinates: &'a [f64],
    /// Item `i` has the points `offsets[i]..offsets[i + 1]`.
    pub offsets: &'a [usize],
    pub dimension: usize,
}

impl<'a> Points<'a> {
    /// The number of points in one item.
    #[inline(always)]
    pub fn len(self, index: usize) -> usize {
        self.offsets[index + 1] - self.offsets[index]
    }

    /// The coordinates of one item, point after point.
    #[inline(always)]
    pub fn path(self, index: usize) -> &'a [f64] {
        let (start, end) = (self.offsets[index], self.offsets[index + 1]);
        &self.coordinates[start * self.dimension..end * self.dimension]
    }
}
