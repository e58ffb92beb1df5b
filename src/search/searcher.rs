//! An index that owns its items and its measure.

use std::borrow::Borrow;
use std::sync::Arc;

use super::Index;
use super::tree::Tree;
use crate::pairwise::check_against_first;
use crate::{Collection, Error, Measure, Neighbors, Pairs, Result, Runtime, Wanted};

pub(crate) type Shared<C> = Box<dyn Borrow<C> + Send + Sync>;

/// A collection made ready for many calls of [`search`](crate::search), under any measure. It
/// computes no distance in advance, as a [`VPTree`](crate::VPTree) does.
pub struct Searcher<C> {
    items: Shared<C>,
    measure: Arc<dyn Measure<C>>,
    pub(super) index: Index<C>,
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
        let tree = match plan {
            Plan::None => Tree::build(items, &*measure, 0, runtime)?,
            Plan::Build => Tree::build(
                items,
                &*measure,
                Tree::depth_for(items.len(), &*measure),
                runtime,
            )?,
            Plan::Saved(tree) => tree,
        };
        Ok(Self {
            index: Index::new(tree, items, &*measure, runtime)?,
            items: shared,
            measure,
        })
    }

    /// The indexed items.
    pub fn items(&self) -> &C {
        (*self.items).borrow()
    }

    /// The work that these queries take at worst, in cells of a plain table.
    pub fn worst_cells(&self, queries: &C) -> usize {
        crate::measure::worst_cells_between(&*self.measure, [queries, self.items()])
    }

    /// The neighbours of each query, the same as comparing it with every item would give.
    ///
    /// # Errors
    /// As [`search`](crate::search).
    pub fn query(&self, queries: &C, wanted: Wanted, runtime: &Runtime) -> Result<Neighbors> {
        wanted.check(self.items().len())?;
        check_against_first(queries, self.items(), &*self.measure)?;
        let searchable = self.index.over(self.items(), &*self.measure);
        searchable.query(queries, 0..queries.len(), wanted, runtime)
    }
}
