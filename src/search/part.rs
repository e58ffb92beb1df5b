//! A tree over consecutive items, with their sketches.

use std::ops::Range;

use rayon::prelude::*;

use super::groups::{FANOUT, Level, levels};
use super::tree::Tree;
use crate::{Collection, LowerBound, Result, Runtime, Sketches};

pub(super) struct Part {
    pub tree: Tree,
    /// Number by number, in the tree's order, unless they are in groups.
    sketches: Vec<f64>,
    stride: usize,
    /// The groups of sketches, if the bound allows them. The tree is then a plain list.
    pub levels: Vec<Level>,
}

impl Part {
    pub fn new<C: Collection>(
        tree: Tree,
        items: &C,
        bound: Option<&dyn LowerBound<C>>,
        runtime: &Runtime,
    ) -> Result<Self> {
        // Room to read past the end, and an odd number of cache lines, so that columns differ in set.
        let stride =
            (tree.order.len() + Sketches::STEP).next_multiple_of(Sketches::STEP) | Sketches::STEP;
        let sketch = |bound| sketch_all(bound, (items, &tree.order), stride, runtime);
        Ok(Self {
            sketches: bound.map(sketch).transpose()?.unwrap_or_default(),
            tree,
            stride,
            levels: Vec::new(),
        })
    }

    /// Groups the sketches by their numbers at `places`.
    pub fn group(&mut self, places: Range<usize>, runtime: &Runtime) -> Result<()> {
        if !places.is_empty() && self.len() > FANOUT {
            let sketches = (self.sketches_from(0), self.sketches.len() / self.stride);
            self.levels = runtime.install(|| Ok(levels(&self.tree.order, sketches, places)))?;
            self.tree.order.clone_from(&self.levels[0].first_items);
            self.sketches = Vec::new();
        }
        Ok(())
    }

    /// The positions of all the items, in runs whose sketches lie together.
    pub fn runs(&self) -> impl Iterator<Item = (Range<usize>, Sketches<'_>)> {
        let groups = self
            .levels
            .first()
            .map_or(1, |_| self.len().div_ceil(FANOUT));
        (0..groups).map(|group| match self.levels.first() {
            Some(items) => items.members(group),
            None => (0..self.len(), self.sketches_from(0)),
        })
    }

    pub fn len(&self) -> usize {
        self.tree.order.len()
    }

    pub fn sketches_from(&self, position: usize) -> Sketches<'_> {
        Sketches::new(
            self.sketches.get(position..).unwrap_or_default(),
            self.stride,
        )
    }
}

/// The sketches of the items in `order`, with each number's column `stride` after the last.
fn sketch_all<C: Collection>(
    bound: &dyn LowerBound<C>,
    (items, order): (&C, &[usize]),
    stride: usize,
    runtime: &Runtime,
) -> Result<Vec<f64>> {
    const BLOCK: usize = 1024;
    let mut first = Vec::new();
    bound.sketch(items, order[0], &mut first);
    let mut sketches = vec![0.0; first.len() * stride];
    let columns = sketches.chunks_mut(stride);
    let mut columns: Vec<_> = columns.map(|column| column.chunks_mut(BLOCK)).collect();
    let with_columns = |block| {
        let columns = columns.iter_mut().filter_map(Iterator::next);
        (block, columns.collect())
    };
    let blocks: Vec<(_, Vec<_>)> = order.chunks(BLOCK).map(with_columns).collect();
    let fill = |(block, mut columns): (&[usize], Vec<&mut [f64]>)| {
        let mut sketch = Vec::new();
        for (position, &item) in block.iter().enumerate() {
            sketch.clear();
            bound.sketch(items, item, &mut sketch);
            for (column, &number) in columns.iter_mut().zip(&sketch) {
                column[position] = number;
            }
        }
        runtime.check()
    };
    if blocks.len() == 1 {
        blocks.into_iter().try_for_each(fill)?;
    } else {
        runtime.install(|| blocks.into_par_iter().try_for_each(fill))?;
    }
    Ok(sketches)
}
