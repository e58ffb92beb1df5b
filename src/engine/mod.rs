//! The loops that measures run on. Each fills a [`Tile`]: some queries against some targets.

mod batch;
pub(crate) mod bits;
pub(crate) mod ground;
mod local;
pub(crate) mod lock_step;
pub(crate) mod motion;
pub(crate) mod polyline;
mod recurrence;
mod step;
mod sweep;
pub(crate) mod table;
mod tile;
mod timed;
mod wavefront;
mod workspace;

pub(crate) use recurrence::Counting;
pub use recurrence::{Cell, Recurrence};
pub use step::{Alignment, Step};
pub(crate) use sweep::{Start, Stretch, Sweep};
pub use tile::Tile;
pub(crate) use timed::TimedPaths;
pub use workspace::Workspace;

/// As a dimension known at compile time: one that is not.
pub(crate) const ANY: usize = 0;
