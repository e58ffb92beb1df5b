//! An index of outlines that more can be added to.

use rayon::prelude::*;

use super::tree::{Sketch, Tree};
use super::{Neighbor, Outlines};
use crate::trajectory::Growable;
use crate::{Result, Runtime, Trajectories, Workspace};

/// Each tree is over this many times as large as the next. Every search pays for every tree.
const RATIO: usize = 8;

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

    pub fn outline(&self, index: usize) -> &[f64] {
        self.outlines.forward().path(index)
    }

    /// Adds outlines as they run. They are indexed by the next search.
    pub fn add(&mut self, outlines: &Trajectories) -> Result<()> {
        self.outlines.ways[0].append(outlines)
    }

    /// Keeps only these outlines, and numbers them anew.
    pub fn retain(&mut self, indices: &[usize]) -> Result<()> {
        self.trees.clear();
        self.outlines = self.outlines.select(indices)?;
        Ok(())
    }

    /// For each of `queries`, the nearest outline within `radius`; of several, the first. They are
    /// searched for in `order`, which has them all. It must run on the runtime's threads.
    pub fn nearest(
        &mut self,
        queries: &Outlines,
        order: &[usize],
        radius: f64,
        runtime: &Runtime,
    ) -> Result<Vec<Option<Neighbor>>> {
        self.index_new()?;
        let search = |workspace: &mut Workspace<'_>, &query: &usize| {
            runtime.check()?;
            Ok(self.nearest_to((queries, query), radius, workspace))
        };
        let found = order
            .par_iter()
            .map_init(|| Workspace::new(runtime), search);
        let mut nearest = vec![None; order.len()];
        for (&query, found) in order.iter().zip(found.collect::<Result<Vec<_>>>()?) {
            nearest[query] = found;
        }
        Ok(nearest)
    }

    fn nearest_to(
        &self,
        (queries, query): (&Outlines, usize),
        radius: f64,
        workspace: &mut Workspace<'_>,
    ) -> Option<Neighbor> {
        let simd = workspace.runtime().simd();
        let found = queries.ways().iter().flat_map(|way| {
            let sketch = Sketch::of(way, query);
            let of_tree = |tree: &Tree| tree.candidates(&sketch, radius, &|_| true, simd);
            let candidates: Vec<_> = self.trees.iter().flat_map(of_tree).collect();
            let gaps = (self.outlines).gaps((way, query), &candidates, radius, workspace);
            candidates.into_iter().zip(gaps)
        });
        let near = found.filter(|&(_, gap)| gap <= radius);
        let nearest = near.min_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
        nearest.map(|(index, gap)| Neighbor { index, gap })
    }

    fn index_new(&mut self) -> Result<()> {
        let len = self.outlines.len();
        let mut first: usize = self.trees.iter().map(|tree| tree.order.len()).sum();
        while let Some(tree) = (self.trees).pop_if(|tree| tree.order.len() <= RATIO * (len - first))
        {
            first -= tree.order.len();
        }
        if first < len {
            let tree = Tree::new(self.outlines.forward(), (first..len).collect())?;
            self.trees.push(tree);
        }
        Ok(())
    }
}
