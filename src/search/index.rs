//! What is worked out about a collection before it is searched.

use super::effort::{Effort, is_cheap};
use super::part::Part;
use super::tree::Tree;
use crate::{
    Collection, Growable, LowerBound, Measure, Pairs, Result, Runtime, SimdLevel, Sketches,
};

/// No tree repays its building over fewer queries than this, or among fewer items.
pub(crate) const TREE_QUERIES: usize = 250;
const TREE_ITEMS: usize = 2_000;
/// Over this many queries it does.
const MANY_QUERIES: usize = 2_000;
/// Under a cheap measure it does once they would read this many numbers of each item's sketch.
const MANY_READS: usize = 4_000;
/// Grouping the sketches takes as long as reading them all for this many queries.
const GROUP_QUERIES: usize = 16;
/// A part is rebuilt together with the later ones once it is less than this many times as large.
const PART_RATIO: usize = 8;

pub(crate) struct Index<C> {
    /// Each has the items after those of the one before. There is just one until items are added.
    pub(super) parts: Vec<Part>,
    pub(super) bound: Option<Box<dyn LowerBound<C>>>,
    /// The points or tokens of the items, with one more for each.
    pub(super) size: usize,
}

/// An index with the items and the measure that it was built for.
pub(crate) struct Searchable<'a, C> {
    pub(super) index: &'a Index<C>,
    pub(super) items: &'a C,
    pub(super) measure: &'a dyn Measure<C>,
}

fn tree_pays<C: Collection>(queries: usize, items: &C, measure: &dyn Measure<C>) -> bool {
    if measure.as_metric().is_none() || queries < TREE_QUERIES || items.len() < TREE_ITEMS {
        return false;
    }
    let mut sketch = Vec::new();
    if is_cheap(measure)
        && let Some(bound) = measure.lower_bound(items)
    {
        bound.sketch(items, 0, &mut sketch);
    }
    queries >= MANY_QUERIES || queries * sketch.len() >= MANY_READS
}

impl<C: Collection> Index<C> {
    /// An index that is to serve `queries` and be dropped.
    pub fn for_queries(
        queries: &C,
        items: &C,
        measure: &dyn Measure<C>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let depth = if tree_pays(queries.len(), items, measure) {
            Tree::depth_for(items.len(), measure)
        } else {
            0
        };
        let tree = Tree::build(items, 0..items.len(), measure, depth, runtime)?;
        let sizes = (items.len(), items.total_len() + items.len());
        let effort = Effort::new((queries, 0..queries.len()), sizes, measure, runtime);
        let bound = measure.lower_bound(items);
        let bound = bound.filter(|_| effort.allows_sketching() && !items.is_empty());
        let mut index = Self::new(tree, items, bound, runtime)?;
        if queries.len() >= GROUP_QUERIES {
            index.group(runtime)?;
        }
        Ok(index)
    }

    /// Indexes the sketches, if their bound allows that. It is for an index of one part.
    pub(super) fn group(&mut self, runtime: &Runtime) -> Result<()> {
        let places = self.bound.as_ref().map_or(0..0, |bound| bound.grouped_by());
        self.parts[0].group(places, runtime)
    }

    /// An index for querying with the items themselves.
    pub fn for_itself(items: &C, measure: &dyn Measure<C>, runtime: &Runtime) -> Result<Self> {
        Pairs::within(items, measure)?;
        Self::for_queries(items, items, measure, runtime)
    }

    /// `tree` has the first of `items`. Any others must follow by [`Index::rebuild_from`].
    pub(super) fn new(
        tree: Tree,
        items: &C,
        bound: Option<Box<dyn LowerBound<C>>>,
        runtime: &Runtime,
    ) -> Result<Self> {
        Ok(Self {
            parts: vec![Part::new(tree, items, bound.as_deref(), runtime)?],
            bound,
            size: items.total_len() + items.len(),
        })
    }

    /// Appends `more` to the items of this index. They join as a part of their own, and parts are
    /// merged as in the logarithmic method (Bentley and Saxe, 1980), so every tree stays balanced
    /// wherever the new items lie.
    pub(super) fn add(
        &mut self,
        items: &mut C,
        more: &C,
        measure: &dyn Measure<C>,
        runtime: &Runtime,
    ) -> Result<()>
    where
        C: Growable,
    {
        let list = Tree::build(more, 0..more.len(), measure, 0, runtime)?;
        let mut part = Part::new(list, more, self.bound.as_deref(), runtime)?;
        part.tree.order.iter_mut().for_each(|i| *i += items.len());
        items.append(more)?;
        self.size += more.total_len() + more.len();
        self.parts.push(part);

        let (mut first, mut later) = (self.parts.len() - 1, 0);
        for (position, part) in self.parts.iter().enumerate().rev() {
            if part.len() <= later * PART_RATIO {
                first = position;
            }
            later += part.len();
        }
        self.rebuild_from(first, items, measure, runtime)
    }

    /// Makes one part of all the items that follow the `first` parts.
    pub(super) fn rebuild_from(
        &mut self,
        first: usize,
        items: &C,
        measure: &dyn Measure<C>,
        runtime: &Runtime,
    ) -> Result<()> {
        let members = self.parts[..first].iter().map(Part::len).sum()..items.len();
        // Its leaves are about as large as those of one tree over everything.
        let levels_fewer = (items.len().div_ceil(members.len()).next_power_of_two()).ilog2();
        let depth = Tree::depth_for(items.len(), measure).saturating_sub(levels_fewer as usize);
        let tree = Tree::build(items, members, measure, depth, runtime)?;
        let part = Part::new(tree, items, self.bound.as_deref(), runtime)?;
        self.parts.splice(first.., [part]);
        Ok(())
    }

    /// Whether it has anything to rule items out by.
    pub(super) fn can_prune(&self) -> bool {
        self.bound.is_some() || self.parts[0].tree.depth > 0
    }

    pub fn over<'a>(&'a self, items: &'a C, measure: &'a dyn Measure<C>) -> Searchable<'a, C> {
        Searchable {
            index: self,
            items,
            measure,
        }
    }

    /// For each item, a bound on its distance to a query, unless the index has none to give.
    pub fn bounds(&self, (queries, query): (&C, usize), simd: SimdLevel) -> Option<Vec<f64>> {
        let bound = self.bound.as_ref()?;
        let mut sketch = Vec::new();
        bound.sketch_query(queries, query, &mut sketch);
        let mut bounds = vec![0.0; self.parts.iter().map(Part::len).sum()];
        let mut in_order = Vec::new();
        for part in &self.parts {
            for (positions, sketches) in part.runs() {
                in_order.resize(positions.len().next_multiple_of(Sketches::STEP), 0.0);
                bound.fill(&sketch, sketches, &mut in_order, simd);
                for (&item, &bound) in part.tree.order[positions].iter().zip(&in_order) {
                    bounds[item] = bound;
                }
            }
        }
        Some(bounds)
    }
}
