//! The forms in which one side of a pair can be given.

use std::borrow::Borrow;

use crate::{Collection, Result, Sequences, Space, Trajectories};

/// One side of a pair: a slice of points in the plane, a string, or a collection and an index into
/// it. Paths on the globe, and paths with times, go in a [`Trajectories`].
pub trait Item<C: Collection> {
    /// A collection that holds the item, and its index there.
    ///
    /// # Errors
    /// If the points do not make a path.
    fn locate(self) -> Result<(impl Borrow<C>, usize)>;
}

impl<C: Collection> Item<C> for (&C, usize) {
    fn locate(self) -> Result<(impl Borrow<C>, usize)> {
        Ok(self)
    }
}

impl<const D: usize> Item<Trajectories> for &[[f64; D]] {
    fn locate(self) -> Result<(impl Borrow<Trajectories>, usize)> {
        Ok((Trajectories::from_paths([self], Space::Planar)?, 0))
    }
}

impl<const D: usize, const N: usize> Item<Trajectories> for &[[f64; D]; N] {
    fn locate(self) -> Result<(impl Borrow<Trajectories>, usize)> {
        self.as_slice().locate()
    }
}

impl<const D: usize> Item<Trajectories> for &Vec<[f64; D]> {
    fn locate(self) -> Result<(impl Borrow<Trajectories>, usize)> {
        self.as_slice().locate()
    }
}

impl Item<Sequences> for &str {
    fn locate(self) -> Result<(impl Borrow<Sequences>, usize)> {
        Ok((Sequences::from_text([self]), 0))
    }
}
