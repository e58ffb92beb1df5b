//! The loops that measures run on. Each fills a [`Tile`]: some queries against some targets.

pub(crate) mod bit_parallel;
pub(crate) mod ground;
pub(crate) mod lock_step;
mod long_edit;
pub(crate) mod polyline;
mod recurrence;
pub(crate) mod table;
mod tile;
mod wavefront;

pub(crate) use recurrence::{Cell, Counting, Recurrence};
pub use tile::{Tile, Workspace};

/// As a dimension known at compile time: one that is not.
const ANY: usize = 0;
