//! One query's way through an index. It opens the most promising nodes first, and lists the items
//! that no bound rules out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::effort::Effort;
use super::found::{Found, Key, for_each_within};
use super::groups::FANOUT;
use super::index::Searchable;
use super::ledger::Ledger;
use super::part::Part;
use super::shortlist::Shortlist;
use super::tree::path_to;
use crate::{Collection, Runtime, Sketches, Wanted};

/// Levels whose vantage points are measured at once: seven, for eight lanes.
const LEVELS_A_STEP: usize = 3;
/// Items bounded at once.
const BLOCK: usize = 512;
/// So many distances may be spent on finding out whether anything can be ruled out.
const TRIAL_DISTANCES: usize = 128;
/// Each time this many times more items have been bounded, the best are measured for a radius.
const TIGHTEN_GROWTH: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Node {
    /// A node of a part's vantage-point tree.
    Ball { part: usize, node: usize },
    /// A group of items at height 0, and otherwise of the groups a level down.
    Group { height: usize, group: usize },
}

/// One thread's search, with scratch space that lasts from query to query.
pub(super) struct Pruner<'a, C> {
    within: &'a Searchable<'a, C>,
    queries: &'a C,
    ledger: Option<&'a Ledger>,
    runtime: &'a Runtime,
    /// How far the three distances of a triangle can be off in all.
    noise: f64,
    pub shortlist: Shortlist<'a, C>,
    sketch: Vec<f64>,
    /// For each part, the query's distance to each node's vantage point, once the node is open.
    to_vantage: Vec<Vec<f64>>,
    along_path: Vec<f64>,
    /// The nodes that are yet to be visited, each with a key that nothing under it is below.
    frontier: BinaryHeap<Reverse<(Key, Node)>>,
    bounds: Vec<f64>,
    /// How many items the query has bounded, and at how many it will next tighten its radius.
    bounded: usize,
    tighten_at: usize,
}

impl<'a, C: Collection> Pruner<'a, C> {
    pub fn new(
        within: &'a Searchable<'a, C>,
        queries: &'a C,
        ledger: Option<&'a Ledger>,
        runtime: &'a Runtime,
    ) -> Self {
        let nodes = |part: &Part| vec![0.0; part.tree.vantages.len()];
        Self {
            within,
            queries,
            ledger,
            runtime,
            noise: 3.0 * (within.measure.noise(within.items)).max(within.measure.noise(queries)),
            shortlist: Shortlist::new(within, queries, runtime),
            sketch: Vec::new(),
            to_vantage: within.index.parts.iter().map(nodes).collect(),
            along_path: Vec::new(),
            frontier: BinaryHeap::new(),
            bounds: Vec::new(),
            bounded: 0,
            tighten_at: 0,
        }
    }

    /// Fills `found`, unless it seems that a scan would be quicker.
    pub fn run(&mut self, query: usize, found: Found, mut effort: Effort) -> Option<Found> {
        let index = self.within.index;
        self.sketch.clear();
        if let Some(bound) = &index.bound {
            bound.sketch_query(self.queries, query, &mut self.sketch);
        }
        (self.bounded, self.tighten_at) = (0, found.most().unwrap_or(usize::MAX));
        let known = self.ledger.map(|ledger| ledger.begin(query));
        self.shortlist.begin(query, found, known);
        self.frontier.clear();
        for (part, Part { levels, .. }) in index.parts.iter().enumerate() {
            let root = match levels.len() {
                0 => Node::Ball { part, node: 1 },
                levels => {
                    // The nearest groups hold mostly other items than the nearest ones.
                    self.tighten_at = self.tighten_at.saturating_add(8).saturating_mul(FANOUT);
                    Node::Group {
                        height: levels - 1,
                        group: 0,
                    }
                }
            };
            self.frontier.push(Reverse((Key::new(0.0, 0), root)));
        }

        while let Some(Reverse((key, node))) = self.frontier.pop() {
            if key >= self.shortlist.found.limit() || self.runtime.is_cancelled() {
                break;
            }
            effort = effort.after_visit()?;
            match node {
                Node::Ball { part, node } if node < self.to_vantage[part].len() => {
                    self.open(part, node);
                }
                Node::Ball { part, node } => self.sift_leaf(part, node, effort)?,
                Node::Group { height, group } => self.open_group(height, group),
            }
        }
        self.shortlist.finish(effort.most_candidates)?;
        if let Some(ledger) = self.ledger {
            ledger.end(query, &self.shortlist.found);
        }
        let nothing = Found::new(Wanted::Nearest(1), None);
        Some(std::mem::replace(&mut self.shortlist.found, nothing))
    }

    /// Measures the vantage points of a few levels from `node` down, and queues the nodes below.
    fn open(&mut self, part: usize, node: usize) {
        let (tree, to_vantage) = (
            &self.within.index.parts[part].tree,
            &mut self.to_vantage[part],
        );
        let levels = (tree.depth - node.ilog2() as usize - 1) % LEVELS_A_STEP + 1;
        let below = |down: usize| node << down..(node + 1) << down;
        let opened = (0..levels).flat_map(below);
        let vantages = opened.clone().map(|node| tree.vantages[node]);
        for (node, &distance) in opened.zip(self.shortlist.distances(vantages)) {
            to_vantage[node] = distance;
        }
        for node in below(levels) {
            let key = Key::new((tree.node_bound(node, to_vantage) - self.noise).max(0.0), 0);
            if key < self.shortlist.found.limit() {
                self.frontier
                    .push(Reverse((key, Node::Ball { part, node })));
            }
        }
    }

    /// Lists or queues the members of a group. An index that has groups has only one part.
    fn open_group(&mut self, height: usize, group: usize) {
        let part = &self.within.index.parts[0];
        if let Some(&Reverse((_, Node::Group { height, group }))) = self.frontier.peek() {
            part.levels[height].fetch(group);
        }
        let level = &part.levels[height];
        let (members, sketches) = level.members(group);
        let Some(height) = height.checked_sub(1) else {
            return self.sift(part, members, sketches);
        };
        self.bound(sketches, members.len());
        for (group, &bound) in members.zip(&self.bounds) {
            let key = Key::new(bound, level.first_items[group]);
            if key < self.shortlist.found.limit() {
                self.frontier
                    .push(Reverse((key, Node::Group { height, group })));
            }
        }
    }

    /// It fails if bounds have ruled out next to nothing so far, and so are not worth finishing.
    fn sift_leaf(&mut self, part: usize, node: usize, effort: Effort) -> Option<()> {
        let to_vantage = &self.to_vantage[part];
        self.along_path.clear();
        self.along_path
            .extend(path_to(node).map(|above| to_vantage[above]));
        let (part, len) = (&self.within.index.parts[part], self.within.items.len());
        let leaf = part.tree.positions(node);
        for start in leaf.clone().step_by(BLOCK) {
            self.sift(
                part,
                start..leaf.end.min(start + BLOCK),
                part.sketches_from(start),
            );
            let listed = self.shortlist.len();
            let is_long = listed > (effort.most_candidates / 4).max(len / 10)
                || self.shortlist.evaluated as usize > TRIAL_DISTANCES.max(len / 64);
            if is_long && listed > self.bounded / 20 * 19 {
                return None;
            }
        }
        Some(())
    }

    /// Lists the items at `positions` that neither their sketch nor their ancestors rule out.
    fn sift(&mut self, part: &Part, positions: Range<usize>, sketches: Sketches<'_>) {
        self.bound(sketches, positions.len());
        let bounds = &self.bounds[..positions.len()];
        for_each_within(bounds, self.shortlist.found.radius(), |offset| {
            let position = positions.start + offset;
            let (bound, item) = (bounds[offset], part.tree.order[position]);
            if self.shortlist.found.admits(Key::new(bound, item)) {
                let by_ancestors = part.tree.item_bound(position, &self.along_path) - self.noise;
                self.shortlist.push(Key::new(bound.max(by_ancestors), item));
            }
        });
        self.bounded += positions.len();
        if self.bounded >= self.tighten_at {
            self.shortlist.tighten();
            self.tighten_at = self.bounded * TIGHTEN_GROWTH;
        }
    }

    /// Puts the bounds from the first `count` of `targets` in `self.bounds`.
    fn bound(&mut self, targets: Sketches<'_>, count: usize) {
        self.bounds
            .resize(count.next_multiple_of(Sketches::STEP), 0.0);
        match &self.within.index.bound {
            Some(bound) => bound.fill(&self.sketch, targets, &mut self.bounds, self.runtime.simd()),
            None => self.bounds.fill(0.0),
        }
    }
}
