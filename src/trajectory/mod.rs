//! Validated collections of paths and of token sequences, and the spaces that paths lie in.

mod boxes;
mod builder;
mod cartesian;
mod collection;
mod gather;
mod miniatures;
mod odometer;
mod outline;
mod percentile;
mod place;
mod reference;
mod resample;
mod rows;
mod sequences;
mod shape;
mod space;
pub(crate) mod sphere;
mod standing;
mod summary;
mod symbolize;

pub(crate) use boxes::Boxes;
pub use builder::TrajectoriesBuilder;
pub(crate) use cartesian::{Cartesian, Points};
pub use collection::Trajectories;
pub(crate) use miniatures::{MINIATURE_AXES, Miniature, Miniatures};
pub(crate) use outline::outlines;
pub use percentile::percentile_paths;
pub(crate) use place::{Place, places_between};
pub use reference::Reference;
pub(crate) use resample::resample_steadily;
pub use resample::{Spacing, resample};
pub use sequences::{Sequences, Vocabulary};
pub(crate) use shape::{center_and_size, shapes};
pub use space::Space;
pub use sphere::EARTH_RADIUS;
pub(crate) use summary::Summary;
pub use symbolize::symbolize;

pub use crate::simplify::simplify;

use std::ops::Range;

use crate::Result;

/// Where row `index` of a ragged array lies. A row that is out of range is empty.
#[inline]
pub(crate) fn span(offsets: &[usize], index: usize) -> Range<usize> {
    match offsets.get(index..) {
        Some(&[start, end, ..]) => start..end,
        _ => 0..0,
    }
}

/// Items that a [`Measure`](crate::Measure) can compare.
pub trait Collection: Sync {
    /// The number of items.
    fn len(&self) -> usize;

    /// Whether there are no items.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of points or tokens in one item, or 0 if `index` is out of range.
    fn item_len(&self, index: usize) -> usize;

    /// The number of points or tokens in all items.
    fn total_len(&self) -> usize {
        (0..self.len()).map(|index| self.item_len(index)).sum()
    }

    /// About how many times as long a pair of its points takes as a pair in the plane.
    #[doc(hidden)]
    fn point_cost(&self) -> usize {
        1
    }

    /// The given items, in the given order.
    ///
    /// # Errors
    /// If an index is out of range.
    fn select(&self, indices: &[usize]) -> Result<Self>
    where
        Self: Sized;

    /// Checks what every measure needs of two collections.
    ///
    /// # Errors
    /// If their items cannot be compared.
    fn check_comparable(&self, _other: &Self) -> Result<()> {
        Ok(())
    }
}

/// A collection that items can be [added](crate::VPTree::add) to.
pub trait Growable: Collection + Clone {
    /// Appends the items of `more`, in a time that on average depends only on their size.
    ///
    /// # Errors
    /// If they cannot join these items, or do not fit in memory. The collection is then unchanged.
    fn append(&mut self, more: &Self) -> Result<()>;
}
