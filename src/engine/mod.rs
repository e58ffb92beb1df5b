//! The loops that measures run on. Each fills a [`Tile`]: some queries against some targets.

pub(crate) mod bit_parallel;
pub(crate) mod ground;
pub(crate) mod lock_step;
mod recurrence;
pub(crate) mod table;
mod tile;

pub(crate) use recurrence::{Cell, Counting, Recurrence};
pub use tile::{Tile, Workspace};
