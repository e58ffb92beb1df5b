//! The one nearest outline, which takes far fewer gaps to find than all that are near.

use super::tree::{FANOUT, Node, Sketch, Tree};
use super::{Neighbor, Outlines};
use crate::{Runtime, Trajectories, Workspace};

/// Which outlines a search may find.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub radius: f64,
    /// Only this many, from the first on.
    pub count: usize,
}

impl Limits {
    pub fn within(radius: f64) -> Self {
        let count = usize::MAX;
        Self { radius, count }
    }
}

/// An outline that no bound has ruled out.
struct Candidate<'a> {
    index: usize,
    tree: &'a Tree,
    bound: f64,
    guess: f64,
}

/// One thread's searches. The radius shrinks as outlines are found that must be nearer than it.
pub(super) struct NearestSearch<'a> {
    targets: &'a Outlines,
    trees: &'a [Tree],
    limits: Limits,
    /// With its bound and its guess. The last is the next.
    nodes: Vec<(Node, f64, f64)>,
    candidates: Vec<Candidate<'a>>,
    workspace: Workspace<'a>,
}

impl<'a> NearestSearch<'a> {
    pub fn new(targets: &'a Outlines, trees: &'a [Tree], runtime: &'a Runtime) -> Self {
        Self {
            targets,
            trees,
            limits: Limits::within(0.0),
            nodes: Vec::new(),
            candidates: Vec::new(),
            workspace: Workspace::new(runtime),
        }
    }

    /// The nearest outline within the limits; of several, the first.
    pub fn run(
        &mut self,
        (queries, query): (&Outlines, usize),
        limits: Limits,
    ) -> Option<Neighbor> {
        if self.trees.is_empty() || limits.count == 0 {
            return None;
        }
        self.limits = limits;
        let mut nearest = None;
        for way in queries.ways() {
            let sketch = Sketch::of(way, query);
            for tree in self.trees {
                self.gather(tree, &sketch, way.path(query));
            }
            self.measure((way, query), &mut nearest);
        }
        nearest
    }

    /// Finds the candidates in a tree, depth first and the most promising child first.
    fn gather(&mut self, tree: &'a Tree, sketch: &Sketch, query: &[f64]) {
        self.nodes.push((tree.root(), 0.0, 0.0));
        while let Some((node, bound, _)) = self.nodes.pop() {
            let most = tree.most_bound(self.limits.radius);
            if bound > most {
                continue;
            }
            let near = tree.nearness(sketch, node, most, self.workspace.runtime().simd());
            let children = tree.children(node).zip(near.bounds).zip(near.guesses);
            let children = children.filter(|&((_, bound), _)| bound <= most);
            if let Some(level) = node.level.checked_sub(1) {
                let first = self.nodes.len();
                let child = |((index, bound), guess)| (Node { level, index }, bound, guess);
                self.nodes.extend(children.map(child));
                self.nodes[first..].sort_unstable_by(|a, b| b.2.total_cmp(&a.2));
                continue;
            }
            for ((position, bound), guess) in children {
                let index = tree.order[position];
                if index >= self.limits.count {
                    continue;
                }
                self.candidates.push(Candidate {
                    index,
                    tree,
                    bound,
                    guess,
                });
                // The guess is never above the distance in lock step, which the gap is never above.
                if guess < self.limits.radius {
                    let apart = self
                        .targets
                        .lock_step(query, self.targets.forward().path(index));
                    self.limits.radius = self.limits.radius.min(apart);
                }
            }
        }
    }

    /// Measures the candidates, the most promising first, until the rest are ruled out.
    fn measure(&mut self, query: (&Trajectories, usize), nearest: &mut Option<Neighbor>) {
        let mut size = FANOUT / 2;
        loop {
            let radius = self.limits.radius;
            self.candidates
                .retain(|it| it.bound <= it.tree.most_bound(radius));
            if self.candidates.is_empty() {
                return;
            } else if self.candidates.len() > size {
                self.candidates
                    .select_nth_unstable_by(size, |a, b| a.guess.total_cmp(&b.guess));
            }
            let batch = self.candidates.drain(..size.min(self.candidates.len()));
            let batch: Vec<_> = batch.map(|candidate| candidate.index).collect();
            // Dividing by the number of points is exact, so a gap of just the radius is not cut off.
            let gaps = self
                .targets
                .gaps(query, &batch, radius, &mut self.workspace);
            for (index, gap) in batch.into_iter().zip(gaps) {
                let is_first = nearest.is_none_or(|known| (gap, index) < (known.gap, known.index));
                if gap <= self.limits.radius && is_first {
                    (*nearest, self.limits.radius) = (Some(Neighbor { index, gap }), gap);
                }
            }
            size *= 4;
        }
    }
}
