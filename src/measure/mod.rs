//! The ways of comparing two paths or sequences, one file each.

mod discrete_frechet;
mod dtw;
mod edit;
mod edr;
mod erp;
mod euclidean;
mod frechet;
mod hausdorff;
mod lcss;
mod matching;
mod sspd;
mod windowed;

pub use discrete_frechet::DiscreteFrechet;
pub use dtw::{Dtw, DtwCost};
pub use edit::Edit;
pub use edr::Edr;
pub use erp::Erp;
pub use euclidean::Euclidean;
pub use frechet::Frechet;
pub use hausdorff::Hausdorff;
pub use lcss::Lcss;
pub use matching::Match;
pub use sspd::Sspd;
pub use windowed::{Warping, Windowed};

use crate::{Collection, Result, Tile, Workspace};

/// A distance between the items of collections of type `C`.
///
/// A pair's distance must have the same bits in either order, and in whichever tile it falls.
pub trait Measure<C: Collection>: Send + Sync {
    /// Whether the triangle inequality holds.
    fn is_metric(&self) -> bool {
        false
    }

    /// Refuses, before any work, items or options that this measure cannot take.
    ///
    /// # Errors
    /// With the reason for the refusal.
    fn check(&self, _tile: Tile<'_, C>) -> Result<()> {
        Ok(())
    }

    /// Writes the distances of a checked tile that is not empty to `out`, row after row. Once
    /// the workspace's runtime is cancelled, it may leave them unfinished.
    fn fill(&self, tile: Tile<'_, C>, out: &mut [f64], workspace: &mut Workspace<'_>);
}
