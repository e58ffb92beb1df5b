//! Limiting how far a measure may warp.

use crate::{Alignment, Collection, LowerBound, Measure, Result, Tile, Workspace};

/// A measure whose loops read a tile's window. Other crates cannot name it.
pub trait ReadsWindow {}

/// A measure that can be kept near the diagonal of its table.
///
/// Only the engine's loops see a window, so a measure of your own gets one by being a
/// [`Recurrence`](crate::recurrence::Recurrence). No other type can claim to have it:
///
/// ```compile_fail,E0277
/// struct Mine;
/// impl pathkin::Warping for Mine {}
/// ```
pub trait Warping: ReadsWindow + Sized {
    /// Pairs point `i` of a path of `n` only with the points `j` of a path of `m` for which
    /// `-window - max(0, n - m) <= j - i <= window + max(0, m - n)`. The ends can always meet.
    fn windowed(self, window: usize) -> Windowed<Self> {
        Windowed {
            measure: self,
            window,
        }
    }
}

impl<M: ReadsWindow> Warping for M {}

/// A measure with a window. It is a type of its own because no window keeps a metric a metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Windowed<M> {
    measure: M,
    window: usize,
}

impl<C: Collection, M: Measure<C>> Measure<C> for Windowed<M> {
    /// A window never lowers a distance.
    fn lower_bound(&self, items: &C) -> Option<Box<dyn LowerBound<C>>> {
        let mut bound = self.measure.lower_bound(items)?;
        bound.set_window(self.window);
        Some(bound)
    }

    fn check(&self, tile: Tile<'_, C>) -> Result<()> {
        self.measure.check(tile)
    }

    fn single_error(&self, n: usize, m: usize) -> f64 {
        self.measure.single_error(n, m)
    }

    fn reads_times(&self) -> bool {
        self.measure.reads_times()
    }

    fn align(&self, pair: Tile<'_, C>, workspace: &mut Workspace<'_>) -> Option<Alignment> {
        let window = Some(self.window);
        self.measure.align(Tile { window, ..pair }, workspace)
    }

    fn fill(&self, tile: Tile<'_, C>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        let window = Some(self.window);
        self.measure.fill(Tile { window, ..tile }, out, workspace);
    }
}
