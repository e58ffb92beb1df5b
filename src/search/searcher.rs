//! An index that owns its items and its measure.

use std::borrow::Borrow;
use std::sync::Arc;

use super::Index;
use super::tree::Tree;
use crate::pairwise::check_against_first;
use crate::{Collection, Error, Growable, Measure, Neighbors, Pairs, Result, Runtime, Wanted};

pub(crate) type Shared<C> = Box<dyn Borrow<C> + Send + Sync>;

/// A collection made ready for many calls of [`search`](crate::search()), under any measure. It
/// computes no distance in advance, as a [`VPTree`](crate::VPTree) does.
pub struct Searcher<C> {
    items: Items<C>,
    measure: Arc<dyn Measure<C>>,
    pub(super) index: Index<C>,
}

/// Items are shared until some are added.
enum Items<C> {
    Shared(Shared<C>),
    Own(Box<C>),
}

/// Where a searcher's tree comes from.
pub(crate) enum Plan {
    None,
    Build,
    Saved(Tree),
}

impl<C: Collection> Searcher<C> {
    /// Sketches `items`, which may be a collection or an `Arc` of one.
    ///
    /// # Errors
    /// If there are no items, or the measure cannot compare them.
    pub fn new(
        items: impl Borrow<C> + Send + Sync + 'static,
        measure: impl Measure<C> + 'static,
        runtime: &Runtime,
    ) -> Result<Self> {
        Self::assemble(Box::new(items), Arc::new(measure), Plan::None, runtime)
    }

    pub(crate) fn assemble(
        shared: Shared<C>,
        measure: Arc<dyn Measure<C>>,
        plan: Plan,
        runtime: &Runtime,
    ) -> Result<Self> {
        let items = (*shared).borrow();
        if items.is_empty() {
            return Err(Error::NoPaths);
        }
        Pairs::within(items, &*measure)?;
        let build = |depth| Tree::build(items, 0..items.len(), &*measure, depth, runtime);
        let tree = match plan {
            Plan::None => build(0)?,
            Plan::Build => build(Tree::depth_for(items.len(), &*measure))?,
            Plan::Saved(tree) => tree,
        };
        let has_all = tree.order.len() == items.len();
        let mut index = Index::new(tree, items, measure.lower_bound(items), runtime)?;
        index.group(runtime)?;
        if !has_all {
            index.rebuild_from(1, items, &*measure, runtime)?;
        }
        Ok(Self {
            index,
            items: Items::Shared(shared),
            measure,
        })
    }

    /// The indexed items.
    pub fn items(&self) -> &C {
        match &self.items {
            Items::Shared(shared) => (**shared).borrow(),
            Items::Own(items) => items,
        }
    }

    /// As [`VPTree::add`](crate::VPTree::add). The measure must be a metric.
    pub(crate) fn add(&mut self, more: &C, runtime: &Runtime) -> Result<()>
    where
        C: Growable,
    {
        check_against_first(more, self.items(), &*self.measure)?;
        match &mut self.items {
            _ if more.is_empty() => Ok(()),
            Items::Own(items) => self.index.add(items, more, &*self.measure, runtime),
            Items::Shared(shared) => {
                self.items = Items::Own(Box::new((**shared).borrow().clone()));
                self.add(more, runtime)
            }
        }
    }

    /// The work that these queries take at worst, in cells of a plain table.
    pub fn worst_cells(&self, queries: &C) -> usize {
        crate::measure::worst_cells_between(&*self.measure, [queries, self.items()])
    }

    /// The neighbours of each query, the same as comparing it with every item would give.
    ///
    /// # Errors
    /// As [`search`](crate::search()).
    pub fn query(&self, queries: &C, wanted: Wanted, runtime: &Runtime) -> Result<Neighbors> {
        wanted.check(self.items().len())?;
        check_against_first(queries, self.items(), &*self.measure)?;
        let searchable = self.index.over(self.items(), &*self.measure);
        searchable.query(queries, 0..queries.len(), wanted, runtime)
    }
}
