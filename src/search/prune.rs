//! One query's search. It opens the most promising nodes first, lists the items that no bound
//! rules out, and measures those in full registers, lowest bounds first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::effort::Effort;
use super::found::{Found, Key, for_each_within};
use super::index::Searchable;
use super::part::Part;
use super::tree::path_to;
use crate::pairwise::sort_by_len;
use crate::{Collection, Runtime, Sketches, Tile, Wanted, Workspace};

/// Levels whose vantage points are measured at once: seven, for eight lanes.
const LEVELS_A_STEP: usize = 3;
/// Items bounded at once.
const BLOCK: usize = 512;
/// Candidates measured at once: few while the radius still shrinks, then more, which pack better.
const BATCH: Range<usize> = 16..256;
/// So many distances may be spent on finding out whether anything can be ruled out.
const TRIAL_DISTANCES: usize = 128;
/// Each time this many times more items have been bounded, the best are measured for a radius.
const TIGHTEN_GROWTH: usize = 4;

/// One thread's search, with scratch space that lasts from query to query.
pub(super) struct Pruner<'a, C> {
    within: &'a Searchable<'a, C>,
    queries: &'a C,
    query: usize,
    /// How far the three distances of a triangle can be off in all.
    noise: f64,
    /// How many distances it has computed.
    pub evaluated: u64,
    workspace: Workspace<'a>,
    sketch: Vec<f64>,
    /// For each part, the query's distance to each node's vantage point, once the node is open.
    to_vantage: Vec<Vec<f64>>,
    along_path: Vec<f64>,
    /// The bound and the number of each node that is yet to be visited, and its part.
    frontier: BinaryHeap<Reverse<(Key, usize)>>,
    candidates: Vec<Key>,
    columns: Vec<usize>,
    values: Vec<f64>,
}

impl<'a, C: Collection> Pruner<'a, C> {
    pub fn new(within: &'a Searchable<'a, C>, queries: &'a C, runtime: &'a Runtime) -> Self {
        let nodes = |part: &Part| vec![0.0; part.tree.vantages.len()];
        Self {
            within,
            queries,
            query: 0,
            noise: within.measure.as_metric().map_or(0.0, |metric| {
                3.0 * metric.noise(within.items).max(metric.noise(queries))
            }),
            evaluated: 0,
            workspace: Workspace::new(runtime),
            sketch: Vec::new(),
            to_vantage: within.index.parts.iter().map(nodes).collect(),
            along_path: Vec::new(),
            frontier: BinaryHeap::new(),
            candidates: Vec::new(),
            columns: Vec::new(),
            values: Vec::new(),
        }
    }

    /// Fills `found`, unless it seems that a scan would be quicker.
    pub fn run(
        &mut self,
        query: usize,
        wanted: Wanted,
        mut found: Found,
        mut effort: Effort,
    ) -> Option<Found> {
        let index = self.within.index;
        self.query = query;
        self.sketch.clear();
        if let Some(bound) = &index.bound {
            bound.sketch_query(self.queries, query, &mut self.sketch);
        }
        self.candidates.clear();
        self.frontier.clear();
        let roots = (0..index.parts.len()).map(|part| Reverse((Key::new(0.0, 1), part)));
        self.frontier.extend(roots);
        let (first_batch, mut tighten_at) = match wanted {
            Wanted::Nearest(k) => (k.next_multiple_of(BATCH.start), k),
            Wanted::Within(_) => (BATCH.end, usize::MAX),
        };

        let most = effort.most_candidates;
        let mut bounded = 0;
        while let Some(Reverse((key, part))) = self.frontier.pop() {
            let (node, tree) = (key.index, &index.parts[part].tree);
            if key.distance() > found.radius() || self.workspace.runtime.is_cancelled() {
                break;
            }
            effort = effort.after_visit()?;
            if node < tree.vantages.len() {
                self.open(part, node, found.radius());
                continue;
            }
            self.along_path.clear();
            self.along_path
                .extend(path_to(node).map(|above| self.to_vantage[part][above]));
            let leaf = tree.positions(node);
            for start in leaf.clone().step_by(BLOCK) {
                let block = start..leaf.end.min(start + BLOCK);
                bounded += block.len();
                self.sift(&index.parts[part], block, &found);
                if bounded >= tighten_at {
                    self.measure_best(first_batch, &mut found);
                    tighten_at = bounded * TIGHTEN_GROWTH;
                }
                // Bounds that have ruled out next to nothing so far are not worth finishing.
                let (listed, len) = (self.candidates.len(), self.within.items.len());
                let is_long = listed > (most / 4).max(len / 10)
                    || self.evaluated as usize > TRIAL_DISTANCES.max(len / 64);
                if is_long && listed > bounded / 20 * 19 {
                    return None;
                }
            }
        }

        self.measure_best(first_batch, &mut found);
        if self.candidates.len() > most {
            return None;
        }
        let mut batch = first_batch;
        while !self.candidates.is_empty() && !self.workspace.runtime.is_cancelled() {
            // Growing with what is left keeps the selecting linear.
            batch = (2 * batch).min(BATCH.end).max(self.candidates.len() / 8);
            self.measure_best(batch, &mut found);
        }
        Some(found)
    }

    /// Measures the vantage points of a few levels from `node` down, and queues the nodes below.
    fn open(&mut self, part: usize, node: usize, radius: f64) {
        let tree = &self.within.index.parts[part].tree;
        let levels = (tree.depth - node.ilog2() as usize - 1) % LEVELS_A_STEP + 1;
        let below = |down: usize| node << down..(node + 1) << down;
        let opened = (0..levels).flat_map(below);
        self.columns.clear();
        self.columns
            .extend(opened.clone().map(|node| tree.vantages[node]));
        self.measure_columns(f64::INFINITY);
        for (node, &distance) in opened.zip(&self.values) {
            self.to_vantage[part][node] = distance;
        }
        for node in below(levels) {
            let bound = (tree.node_bound(node, &self.to_vantage[part]) - self.noise).max(0.0);
            if bound <= radius {
                self.frontier.push(Reverse((Key::new(bound, node), part)));
            }
        }
    }

    /// Lists the items at `positions` that neither their sketch nor their ancestors rule out.
    fn sift(&mut self, part: &Part, positions: Range<usize>, found: &Found) {
        let index = self.within.index;
        self.values
            .resize(positions.len().next_multiple_of(Sketches::STEP), 0.0);
        match &index.bound {
            Some(bound) => {
                let (targets, simd) = (
                    part.sketches_from(positions.start),
                    self.workspace.runtime.simd(),
                );
                bound.fill(&self.sketch, targets, &mut self.values, simd);
            }
            None => self.values.fill(0.0),
        }
        for_each_within(&self.values[..positions.len()], found.radius(), |offset| {
            let position = positions.start + offset;
            let (sketched, item) = (self.values[offset], part.tree.order[position]);
            if found.admits(Key::new(sketched, item)) {
                let by_ancestors = part.tree.item_bound(position, &self.along_path) - self.noise;
                let key = Key::new(sketched.max(by_ancestors), item);
                if found.admits(key) {
                    self.candidates.push(key);
                }
            }
        });
    }

    /// Measures the `count` candidates with the lowest bounds, and drops those that this rules out.
    fn measure_best(&mut self, count: usize, found: &mut Found) {
        let rest = self.candidates.len().saturating_sub(count);
        if rest > 0 && found.can_shrink() {
            self.candidates
                .select_nth_unstable_by_key(rest, |&key| Reverse(key));
        }
        self.columns.clear();
        self.columns
            .extend(self.candidates.drain(rest..).map(|key| key.index));
        sort_by_len(&mut self.columns, self.within.items);
        self.measure_columns(found.radius());
        found.offer(&self.columns, &self.values);
        if found.can_shrink() {
            self.candidates.retain(|&key| found.admits(key));
        }
    }

    fn measure_columns(&mut self, cutoff: f64) {
        self.values.resize(self.columns.len(), 0.0);
        if self.columns.is_empty() {
            return;
        }
        let rows = [self.query];
        let mut tile = Tile::new(self.queries, &rows, self.within.items, &self.columns);
        tile.cutoff = cutoff;
        self.within
            .measure
            .fill(tile, &mut self.values, &mut self.workspace);
        self.evaluated += self.columns.len() as u64;
    }
}
