//! Routes from more trips than fit in memory.
//!
//! Each trip joins an open route within the radius, or opens one. A route's first trips are
//! kept on disk. Once a trip that is not kept has joined it, the route is *fixed*: its medoid can no
//! longer change. All other trips are *loose*. When the stream ends they are covered anew, a block at
//! a time, so the order in which they came hardly matters. For the same reason a route of loose trips
//! can leave memory with nothing lost.

mod blocks;
mod clusterer;
mod contents;
mod hierarchy;
mod kept;
mod live;
mod loose;
mod medoids;
mod merge;
mod placement;
mod settle;
mod upper;

pub use clusterer::RouteClusterer;
pub use hierarchy::{RouteHierarchy, RouteLevel};

use serde::{Deserialize, Serialize};

use crate::{Result, check};

/// A route is fixed once it has more trips than this, which is enough for the usual `min_trips`.
const KEPT_TRIPS: usize = 8;

/// The options of a [`RouteClusterer`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RouteStreamOptions {
    /// The greatest gap from a trip to the medoid of its route.
    pub radius: f64,
    /// Whether there and back are two routes, as they are by default.
    pub directed: bool,
    /// How many trips are clustered together, 65,536 by default. A stream that is no longer is
    /// clustered whole, and memory holds the outlines of a few times as many one-offs.
    pub block_size: usize,
}

impl RouteStreamOptions {
    /// The default options, with this radius.
    pub fn new(radius: f64) -> Self {
        Self {
            radius,
            directed: true,
            block_size: 1 << 16,
        }
    }

    fn check(&self) -> Result<()> {
        check::length("radius", self.radius)?;
        check::within("block_size", self.block_size, 16..=1 << 24)
    }
}
