//! What comparing a query with everything would cost, which no pruning should exceed.
//!
//! Times are in nanoseconds, and right to a factor of about three. They choose between routes that
//! give the same answer.

use std::ops::Range;

use crate::measure::{CHEAP_GAIN, worst_cells_of};
use crate::pairwise::MAX_TILE_ROWS;
use crate::{Collection, Measure, Runtime};

/// The least that a pruned query takes.
const PRUNING: f64 = 2500.0;
/// Opening a node of the tree, or reaching a leaf.
const VISIT: f64 = 200.0;
/// Sketching an item, and each of its points.
const SKETCH: (f64, f64) = (40.0, 3.0);
/// Less work than this does not repay waking another thread.
const TASK: f64 = 20_000.0;

/// The cost of scanning some items for a batch of queries.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// Of one query's part in the scan; infinite if it is not known.
    time: f64,
    /// The share of the threads that pruning would keep busy.
    busy: f64,
    /// How many candidates take a query as long as that.
    pub most_candidates: usize,
    sketching: f64,
}

impl Effort {
    /// For `rows` of `queries`, among `len` items of the given [`size`].
    pub fn new<C: Collection>(
        (queries, rows): (&C, Range<usize>),
        (len, item_size): (usize, usize),
        measure: &dyn Measure<C>,
        runtime: &Runtime,
    ) -> Self {
        let count = rows.len().max(1);
        let groups = [(count, size(queries, rows)), (len, item_size)];
        let cells = worst_cells_of(measure, queries, groups) as f64 / count as f64;
        let (len, item_size, gain) = (len as f64, item_size as f64, measure.batch_gain());
        // A scan packs each target once for many queries, and keeps every thread busy however few
        // they are.
        let share = (gain.recip() + (count.min(MAX_TILE_ROWS) as f64).recip()).min(0.8);
        let threads = runtime.thread_count();
        let busy = count.min(threads) as f64 / threads as f64;
        Self {
            time: if is_cheap(measure) {
                share * (len * gain + cells / 4.0)
            } else {
                f64::INFINITY
            },
            busy,
            most_candidates: (share * busy * len) as usize,
            sketching: (len * SKETCH.0 + item_size * SKETCH.1) / count as f64,
        }
    }

    /// Whether pruning can be quicker at all.
    pub fn allows_pruning(self) -> bool {
        self.time > PRUNING
    }

    /// The same, if the items must first be sketched for this batch alone.
    pub fn allows_sketching(self) -> bool {
        self.time > PRUNING + self.sketching
    }

    /// Takes off a visit to a node. It fails once a scan would have ended.
    pub fn after_visit(self) -> Option<Self> {
        let time = self.time - VISIT / self.busy;
        (time > 0.0).then_some(Self { time, ..self })
    }

    /// How many threads a scan for `queries` queries is worth.
    pub fn tasks(self, queries: usize) -> usize {
        (self.time * queries as f64 / TASK).ceil() as usize
    }
}

/// Whether a pair costs little beside fetching it, so that its time follows from the lengths. Any
/// other measure may be dear whatever they are, and is always worth pruning.
pub(super) fn is_cheap<C: Collection>(measure: &dyn Measure<C>) -> bool {
    measure.batch_gain() >= CHEAP_GAIN
}

/// The points or tokens of some items, with one more for each, since an empty one is work too.
fn size(items: &impl Collection, range: Range<usize>) -> usize {
    range.map(|item| items.item_len(item) + 1).sum()
}
