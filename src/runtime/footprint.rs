//! The working memory that each kind of job asks for before it starts.
//!
//! Under `ulimit -v` or `-d` even a small allocation can fail, and Rust then ends the process.
//! So there, and only there, a job is refused unless a generous estimate of its needs is free.
//! Whatever can outgrow its input, such as a matrix, is an [`Allocation`](super::Allocation).

use super::ulimit;
use crate::{Bytes, Collection, Error, Result};

/// For buffers of a fixed size, and for the allocator's own use.
const SLACK: u128 = 16 << 20;

/// Bytes for each point in the plane and for each item: about twice the most that was measured,
/// since vectors double as they grow.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    what: &'static str,
    point: u128,
    item: u128,
}

impl Footprint {
    /// One pass over each path, whose result is no larger than the paths.
    pub const PASS: Self = Self::new("going through the paths", 56, 640);
    pub const VECTORS: Self = Self::new("placing the points on the globe", 48, 0);
    pub const SEARCH: Self = Self::new("the index of the items", 16, 1280);
    /// The items that are in lanes at one time.
    pub const LANES: Self = Self::new("comparing items this long", 192, 0);
    pub const OUTLINES: Self = Self::new("comparing the courses of the paths", 64, 3072);
    /// A copy of outlines that have been made already, or a tree over them.
    pub const BOXES: Self = Self::new("the index of the routes", 16, 512);
    /// What a stream holds of each trip that it sorts into blocks.
    pub const SORTING: Self = Self::new("sorting the trips of quiet routes", 0, 256);
    pub const SEGMENTS: Self = Self::new("the segments of the paths", 256, 512);
    pub const FACILITIES: Self = Self::new("choosing facilities", 256, 0);

    const fn new(what: &'static str, point: u128, item: u128) -> Self {
        Self { what, point, item }
    }

    pub fn check(self, items: &impl Collection) -> Result<()> {
        self.check_counts(|| (items.total_len() * items.point_cost(), items.len()))
    }

    /// The same for some numbers of points and of items, which are counted only under a limit.
    pub fn check_counts(self, count: impl FnOnce() -> (usize, usize)) -> Result<()> {
        let Some(room) = ulimit::room().map(u128::from) else {
            return Ok(());
        };
        let (points, items) = count();
        let needed = SLACK + self.point * points as u128 + self.item * items as u128;
        (needed <= room).ok_or_else(|| Error::OutOfMemory {
            what: self.what.into(),
            needed: Bytes(needed),
            available: Bytes(room),
            advice: "raise the limit on the process's memory, or use fewer paths or points at a time",
        })
    }
}
