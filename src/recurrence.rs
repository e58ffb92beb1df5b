//! A measure of your own, from the recurrence that defines it.
//!
//! Write one cell of the table as a [`Recurrence`], and wrap it in [`Elastic`]. The measure then
//! runs on SIMD lanes and all threads, on the plane and the globe. It takes a window, and works in
//! matrices, search, clustering and alignment.
//!
//! This is dynamic time warping with a penalty for each wait:
//!
//! ```no_run
//! use pathkin::recurrence::{Cell, Elastic, Lanes, Recurrence, Width};
//! use pathkin::{Runtime, Warping, distance};
//!
//! #[derive(Clone, Copy)]
//! struct Amerced(f64);
//!
//! impl Recurrence for Amerced {
//!     const WAITS: bool = true;
//!
//!     #[inline(always)]
//!     fn cell<W: Width>(self, cell: Cell<W>) -> Lanes<W> {
//!         cell.cost + cell.diag.min(cell.left.min(cell.up) + self.0)
//!     }
//! }
//!
//! let measure = Elastic(Amerced(0.5)).windowed(5);
//! let (a, b) = ([[0.0], [0.0], [5.0]], [[0.0], [5.0], [5.0]]);
//! assert_eq!(distance(&a, &b, &measure, &Runtime::new())?, 1.0);
//! # Ok::<(), pathkin::Error>(())
//! ```
//!
//! The loops are compiled in your crate, so it needs optimisation to be fast.

pub use crate::engine::{Cell, Recurrence};
pub use crate::measure::elastic::Elastic;
pub use crate::runtime::{Lanes, Width};
