use crate::engine::bit_parallel;
use crate::{Measure, Sequences, Tile, Workspace};

/// Levenshtein's edit distance: how many tokens must be added, dropped or replaced. A metric.
/// Time O(n m / 64).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Edit;

impl Measure<Sequences> for Edit {
    fn is_metric(&self) -> bool {
        true
    }

    fn fill(&self, tile: Tile<'_, Sequences>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        bit_parallel::fill(tile, out, workspace);
    }
}
