//! DBSCAN over segments, in parallel and without storing a neighbourhood.

use std::ops::ControlFlow;

use super::index::Visitor;
use super::segments::keep_clusters;
use super::{SegmentIndex, map_range, reaches};
use crate::runtime::DisjointSets;
use crate::{Clustering, Result, Runtime, check};

/// Cores are linked in rounds: every 256th first, then every 16th, then all. A search skips what
/// earlier rounds joined to it, so a dense cluster does not cost its size squared.
const ROUND_STRIDES: [usize; 3] = [256, 16, 1];

impl SegmentIndex<'_> {
    /// The cluster of each segment, or [`Clustering::NOISE`].
    ///
    /// A core has segments that weigh `min_lines` within `eps`, itself included. Clusters are
    /// numbered by their first core, and a segment at the edge of two goes to the earlier. A
    /// cluster drawn from paths that weigh less than `min_lines` is noise.
    ///
    /// # Errors
    /// Unless `eps` and `min_lines` are positive.
    pub fn group(&self, eps: f64, min_lines: f64, runtime: &Runtime) -> Result<Vec<usize>> {
        check::divisor("eps", eps)?;
        check::divisor("min_lines", min_lines)?;
        runtime.plan(3 * self.order.len() as u64);
        let cores = self.cores(eps, min_lines, runtime)?;
        let clusters = self.number(&self.link(cores, eps, runtime)?);
        let ranges = self.ranges(&clusters);
        let by_slot = map_range(runtime, clusters.len(), &|slot| {
            let mut border = Border {
                clusters: &clusters,
                ranges: &ranges,
                earliest: clusters[slot],
            };
            if border.earliest.is_none() {
                self.search(self.order[slot] as usize, eps, &mut border);
            }
            Ok(border.earliest)
        })?;
        let mut labels = vec![Clustering::NOISE; by_slot.len()];
        for (&segment, label) in self.order.iter().zip(by_slot) {
            labels[segment as usize] = label.map_or(Clustering::NOISE, |label| label as usize);
        }
        let (members, _) = self.segments.members(&labels)?;
        let is_shared = |members: &Vec<_>| reaches(self.segments.support(members), min_lines);
        let kept: Vec<_> = members.iter().map(is_shared).collect();
        keep_clusters(&mut labels, &kept);
        Ok(labels)
    }

    /// Each slot that is a core, as itself.
    fn cores(&self, eps: f64, min_lines: f64, runtime: &Runtime) -> Result<Vec<Option<u32>>> {
        map_range(runtime, self.order.len(), &|slot| {
            let mut weight = 0.0;
            self.search(self.order[slot] as usize, eps, &mut |other: usize, _| {
                weight += self.weights[other];
                if reaches(weight, min_lines) {
                    return ControlFlow::Break(());
                }
                ControlFlow::Continue(())
            });
            // A path that weighs nothing must not bridge two clusters.
            Ok((self.weights[slot] > 0.0 && reaches(weight, min_lines)).then_some(slot as u32))
        })
    }

    /// For each core, the lowest slot among the cores that it is connected to.
    fn link(
        &self,
        mut roots: Vec<Option<u32>>,
        eps: f64,
        runtime: &Runtime,
    ) -> Result<Vec<Option<u32>>> {
        let forest = DisjointSets::new(roots.len());
        for stride in ROUND_STRIDES {
            let ranges = self.ranges(&roots);
            map_range(runtime, roots.len().div_ceil(stride), &|turn| {
                let slot = turn * stride;
                if let Some(root) = roots[slot] {
                    let mut linker = Linker {
                        forest: &forest,
                        roots: &roots,
                        ranges: &ranges,
                        root,
                        // The last round sees each pair from both sides, and one is enough.
                        ceiling: if stride == 1 { root } else { u32::MAX },
                    };
                    self.search(self.order[slot] as usize, eps, &mut linker);
                }
                Ok(None::<u32>)
            })?;
            for root in roots.iter_mut().flatten() {
                *root = forest.root(*root as usize) as u32;
            }
        }
        Ok(roots)
    }

    /// Replaces roots by numbers from 0, in the order of each cluster's first segment.
    fn number(&self, roots: &[Option<u32>]) -> Vec<Option<u32>> {
        let mut by_segment = vec![None; roots.len()];
        for (&segment, &root) in self.order.iter().zip(roots) {
            by_segment[segment as usize] = root;
        }
        let (mut numbers, mut unused) = (vec![None; roots.len()], 0..);
        for root in by_segment.into_iter().flatten() {
            let number = &mut numbers[root as usize];
            *number = number.or_else(|| unused.next());
        }
        let number = |root: &Option<u32>| numbers[(*root)? as usize];
        roots.iter().map(number).collect()
    }
}

/// Joins one core to the cores near it whose roots, as the round began, were below `ceiling`.
struct Linker<'a> {
    forest: &'a DisjointSets,
    roots: &'a [Option<u32>],
    ranges: &'a [Option<[u32; 2]>],
    root: u32,
    ceiling: u32,
}

impl Visitor for Linker<'_> {
    fn skips(&self, node: usize) -> bool {
        self.ranges[node].is_none_or(|range| range[0] >= self.ceiling || range == [self.root; 2])
    }

    fn visit(&mut self, slot: usize, _: f64) -> ControlFlow<()> {
        if let Some(other) = self.roots[slot].filter(|&other| other != self.root) {
            self.forest.join(self.root as usize, other as usize);
        }
        ControlFlow::Continue(())
    }
}

/// Finds the earliest cluster with a core near a segment.
struct Border<'a> {
    clusters: &'a [Option<u32>],
    ranges: &'a [Option<[u32; 2]>],
    earliest: Option<u32>,
}

impl Visitor for Border<'_> {
    fn skips(&self, node: usize) -> bool {
        self.ranges[node].is_none_or(|range| self.earliest.is_some_and(|found| found <= range[0]))
    }

    fn visit(&mut self, slot: usize, _: f64) -> ControlFlow<()> {
        self.earliest = self.earliest.into_iter().chain(self.clusters[slot]).min();
        ControlFlow::Continue(())
    }
}
