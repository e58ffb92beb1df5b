//! What is worked out about a collection before it is searched.

use rayon::prelude::*;

use super::tree::Tree;
use crate::{Collection, LowerBound, Measure, Pairs, Result, Runtime, Sketches};

/// A tree repays its building only over this many queries, among this many items.
pub(crate) const TREE_QUERIES: usize = 2_000;
const TREE_ITEMS: usize = 2_000;

pub(crate) struct Index<C> {
    pub(super) tree: Tree,
    pub(super) bound: Option<Box<dyn LowerBound<C>>>,
    /// Number by number, in the tree's order.
    sketches: Vec<f64>,
    stride: usize,
}

/// An index with the items and the measure that it was built for.
pub(crate) struct Searchable<'a, C> {
    pub(super) index: &'a Index<C>,
    pub(super) items: &'a C,
    pub(super) measure: &'a dyn Measure<C>,
}

impl<C: Collection> Index<C> {
    /// An index that is to serve `queries` queries and be dropped.
    pub(super) fn for_queries(
        queries: usize,
        items: &C,
        measure: &dyn Measure<C>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let pays = queries >= TREE_QUERIES && items.len() >= TREE_ITEMS;
        let depth = match measure.as_metric() {
            Some(_) if pays => Tree::depth_for(items.len()),
            _ => 0,
        };
        let tree = Tree::build(items, measure, depth, runtime)?;
        Self::new(tree, items, measure, runtime)
    }

    /// An index for querying with the items themselves.
    pub fn for_itself(items: &C, measure: &dyn Measure<C>, runtime: &Runtime) -> Result<Self> {
        Pairs::within(items, measure)?;
        Self::for_queries(items.len(), items, measure, runtime)
    }

    pub(super) fn new(
        tree: Tree,
        items: &C,
        measure: &dyn Measure<C>,
        runtime: &Runtime,
    ) -> Result<Self> {
        const BLOCK: usize = 1024;
        // Room to read past the end, and an odd number of cache lines, so that columns differ in set.
        let stride =
            (items.len() + Sketches::STEP).next_multiple_of(Sketches::STEP) | Sketches::STEP;
        let bound = measure.lower_bound(items).filter(|_| !items.is_empty());
        let mut sketches = Vec::new();
        if let Some(bound) = &bound {
            bound.sketch(items, 0, &mut sketches);
            sketches = vec![0.0; sketches.len() * stride];
            let mut columns: Vec<_> = sketches
                .chunks_mut(stride)
                .map(|c| c.chunks_mut(BLOCK))
                .collect();
            let blocks: Vec<(_, Vec<_>)> = (tree.order.chunks(BLOCK))
                .map(|block| {
                    (
                        block,
                        columns.iter_mut().filter_map(Iterator::next).collect(),
                    )
                })
                .collect();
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
            runtime.install(|| blocks.into_par_iter().try_for_each(fill))?;
        }
        Ok(Self {
            tree,
            bound,
            sketches,
            stride,
        })
    }

    pub fn over<'a>(&'a self, items: &'a C, measure: &'a dyn Measure<C>) -> Searchable<'a, C> {
        Searchable {
            index: self,
            items,
            measure,
        }
    }

    pub(super) fn sketches_from(&self, position: usize) -> Sketches<'_> {
        Sketches::new(&self.sketches[position..], self.stride)
    }
}
