use crate::bound::Letters;
use crate::engine::Counting;
use crate::engine::bits::{self, Levenshtein};
use crate::runtime::{Lanes, Width};
use crate::{Alignment, LowerBound, Measure, Metric, Runtime, Scanner, Sequences, Tile, Workspace};

/// Levenshtein's edit distance: how many tokens must be added, dropped or replaced. A metric.
/// Time O(n m / 64).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Edit;

impl Measure<Sequences> for Edit {
    fn as_metric(&self) -> Option<&dyn Metric<Sequences>> {
        Some(self)
    }

    fn lower_bound(&self, _: &Sequences) -> Option<Box<dyn LowerBound<Sequences>>> {
        Some(Box::new(Letters(Self)))
    }

    fn batch_gain(&self) -> f64 {
        super::CHEAP_GAIN
    }

    fn worst_cells(&self, n: usize, m: usize) -> usize {
        bits::worst_cells(n, m)
    }

    fn align(&self, pair: Tile<'_, Sequences>, workspace: &mut Workspace<'_>) -> Option<Alignment> {
        Some(bits::align::<Levenshtein>(pair, workspace))
    }

    fn scanner<'a>(
        &'a self,
        _: (&Sequences, usize),
        _: &'a Sequences,
        _: &Runtime,
    ) -> Option<Scanner<'a, Sequences>> {
        let table = Box::new(Levenshtein);
        Some(Scanner { table, sieve: None })
    }

    fn fill(&self, tile: Tile<'_, Sequences>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        bits::fill::<Levenshtein>(tile, out, workspace);
    }
}

impl Metric<Sequences> for Edit {
    fn name(&self) -> String {
        "edit".into()
    }
}

impl Counting for Edit {
    #[inline(always)]
    fn at_best<W: Width>(self, matches: Lanes<W>, n: Lanes<W>, m: Lanes<W>) -> Lanes<W> {
        n.max(m) - matches
    }
}
