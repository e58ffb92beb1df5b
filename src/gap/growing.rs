//! An index of outlines that more can be added to.

use rayon::prelude::*;

use super::nearest::{Limits, NearestSearch};
use super::tree::Tree;
use super::{Neighbor, Outlines, POINTS};
use crate::runtime::Footprint;
use crate::trajectory::Growable;
use crate::{Result, Runtime, Trajectories};

/// Each tree is over this many times as large as the next. Every search pays for every tree.
const RATIO: usize = 16;

/// A few trees over runs of the outlines. The newest ones are rebuilt as one when they come near
/// each other in size, so each outline is indexed anew only a logarithmic number of times.
pub(crate) struct GrowingIndex {
    outlines: Outlines,
    trees: Vec<Tree>,
}

impl GrowingIndex {
    /// An empty index for outlines like these.
    pub fn new(like: &Outlines) -> Result<Self> {
        Ok(Self {
            outlines: Outlines::from_forward(like.forward().select(&[])?, like.space, true)?,
            trees: Vec::new(),
        })
    }

    pub fn len(&self) -> usize {
        self.outlines.len()
    }

    pub fn outlines(&self) -> &Trajectories {
        self.outlines.forward()
    }

    pub fn outline(&self, index: usize) -> &[f64] {
        self.outlines.forward().path(index)
    }

    /// Adds outlines as they run. They are indexed by the next search.
    pub fn add(&mut self, outlines: &Trajectories) -> Result<()> {
        Footprint::BOXES.check(outlines)?;
        self.outlines.ways[0].append(outlines)
    }

    /// Keeps only these outlines, and numbers them anew.
    pub fn retain(&mut self, indices: &[usize]) -> Result<()> {
        self.trees.clear();
        self.outlines = self.outlines.select(indices)?;
        Ok(())
    }

    /// For each of `queries`, the nearest outline within its `limits`; of several, the first. Only
    /// those in `order` are searched for. It must run on the runtime's threads.
    pub fn nearest(
        &mut self,
        queries: &Outlines,
        order: &[usize],
        limits: &(dyn Fn(usize) -> Limits + Sync),
        runtime: &Runtime,
    ) -> Result<Vec<Option<Neighbor>>> {
        self.index_new()?;
        let start = || NearestSearch::new(&self.outlines, &self.trees, runtime);
        let search = |search: &mut NearestSearch<'_>, &query: &usize| {
            runtime
                .check()
                .map(|()| search.run((queries, query), limits(query)))
        };
        let found = order.par_iter().map_init(start, search);
        let mut nearest = vec![None; queries.len()];
        for (&query, found) in order.iter().zip(found.collect::<Result<Vec<_>>>()?) {
            nearest[query] = found;
        }
        Ok(nearest)
    }

    fn index_new(&mut self) -> Result<()> {
        let len = self.outlines.len();
        let mut first: usize = self.trees.iter().map(|tree| tree.order.len()).sum();
        while let Some(tree) = (self.trees).pop_if(|tree| tree.order.len() <= RATIO * (len - first))
        {
            first -= tree.order.len();
        }
        if first < len {
            Footprint::BOXES.check_counts(|| ((len - first) * POINTS, len - first))?;
            let tree = Tree::new(self.outlines.forward(), (first..len).collect())?;
            self.trees.push(tree);
        }
        Ok(())
    }
}
