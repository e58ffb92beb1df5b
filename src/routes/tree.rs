//! A tree of boxes over outlines, which rules out most pairs without measuring their gap.
//!
//! The window lets a point pair only with the few near its own rank, so each stretch of one outline
//! must reach the box around those points of the other: its envelope. The cost of reaching a box is
//! convex, so a stretch pays at least as much as if all its points lay at their mean. A node has the
//! boxes around all the means and envelopes below it, and its children lie side by side in lanes.

use std::ops::Range;

use fearless_simd::Simd;
use rayon::prelude::*;

use super::gap::{POINTS, WINDOW};
use crate::runtime::{Allocation, Lanes, MAX_WIDTH, with_simd};
use crate::trajectory::Cartesian;
use crate::{Result, SimdLevel, Trajectories};

/// The children of a node.
pub(super) const FANOUT: usize = MAX_WIDTH;
/// Where each stretch begins. An end is a stretch of its own, since it must pair with the other end.
const CUTS: [usize; 9] = [0, 1, 4, 10, 16, 22, 28, 31, POINTS];
const STRETCHES: usize = CUTS.len() - 1;
/// Leaving out further axes only shortens distances.
const MOST_AXES: usize = 3;

/// What is known of one stretch along one axis. Each is a least value, or a negated greatest one,
/// so that a node takes the minimum of all four.
const MEAN_LOW: usize = 0;
const MEAN_HIGH: usize = 1;
const ENVELOPE_LOW: usize = 2;
const ENVELOPE_HIGH: usize = 3;

/// The boxes of one outline, by stretch and then by axis.
pub(super) struct Sketch([[f64; 4]; STRETCHES * MOST_AXES]);

impl Sketch {
    pub fn of(outlines: &Trajectories, index: usize) -> Self {
        let points = outlines.cartesian();
        let (path, axes) = (points.path(index), axes(outlines));
        let mut boxes = [[0.0; 4]; STRETCHES * MOST_AXES];
        for axis in 0..axes {
            let along: [f64; POINTS] = std::array::from_fn(|i| path[i * points.dimension + axis]);
            for stretch in 0..STRETCHES {
                let own = &along[CUTS[stretch]..CUTS[stretch + 1]];
                let mean = own.iter().sum::<f64>() / own.len() as f64;
                let reach = if own.len() == 1 { 0 } else { WINDOW };
                let end = POINTS.min(CUTS[stretch + 1] + reach);
                let partners = &along[CUTS[stretch].saturating_sub(reach)..end];
                let (low, high) = partners.iter().fold((mean, -mean), |(low, high), &x| {
                    (least(low, x), least(high, -x))
                });
                boxes[stretch * axes + axis] = [mean, -mean, low, high];
            }
        }
        Self(boxes)
    }
}

fn axes(outlines: &Trajectories) -> usize {
    outlines.cartesian().dimension.min(MOST_AXES)
}

/// `f64::min` without its care for NaN.
fn least(a: f64, b: f64) -> f64 {
    if b < a { b } else { a }
}

/// How near each child of a node is to a query.
pub(super) struct Nearness {
    /// No gap to an outline below the child is less. Infinite for a child that is not there.
    pub bounds: [f64; FANOUT],
    /// The gap if no point could wait for another, at the least. It is no bound, but a better guide.
    pub guesses: [f64; FANOUT],
}

/// A node: the children `FANOUT * index..` of a level, where level 0 holds the outlines themselves.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Node {
    pub level: usize,
    pub index: usize,
}

pub(super) struct Tree {
    axes: usize,
    /// The outlines, with those that are alike together.
    order: Vec<usize>,
    /// For each level, each node's boxes, with one value a child.
    levels: Vec<Vec<[f64; FANOUT]>>,
    /// More than the rounding of any mean.
    slack: f64,
}

impl Tree {
    pub fn new(outlines: &Trajectories, items: Vec<usize>) -> Result<Self> {
        let (axes, points) = (axes(outlines), outlines.cartesian());
        let key = |item: usize| {
            let path = points.path(item);
            let value = |k: usize| path[KEY_POINTS[k / axes] * points.dimension + k % axes];
            let key = std::array::from_fn(|k| {
                if k / axes < KEY_POINTS.len() {
                    value(k)
                } else {
                    0.0
                }
            });
            (key, item)
        };
        let mut keyed: Vec<Keyed> = items.into_par_iter().map(key).collect();
        arrange(&mut keyed);
        let largest = keyed
            .iter()
            .flat_map(|(key, _)| key)
            .fold(0.0, |a, b| b.abs().max(a));
        let order: Vec<_> = keyed.into_iter().map(|(_, item)| item).collect();

        let size = STRETCHES * axes * 4;
        let level = |children: usize, fill: &(dyn Fn(usize, &mut [f64]) + Sync)| {
            let allocation = Allocation {
                what: format_args!("an index of {} paths", order.len()),
                advice: "take fewer paths at a time",
            };
            let nodes = children.div_ceil(FANOUT).max(1);
            let mut level: Vec<[f64; FANOUT]> = allocation.zeros((nodes * size) as u128)?;
            level
                .par_chunks_mut(size)
                .enumerate()
                .for_each(|(node, boxes)| {
                    for lane in 0..FANOUT {
                        let mut values = [ABSENT; STRETCHES * MOST_AXES * 4];
                        if node * FANOUT + lane < children {
                            fill(node * FANOUT + lane, &mut values[..size]);
                        }
                        boxes
                            .iter_mut()
                            .zip(values)
                            .for_each(|(all, value)| all[lane] = value);
                    }
                });
            Result::<_>::Ok(level)
        };
        let mut levels = vec![level(order.len(), &|position, out| {
            let sketch = Sketch::of(outlines, order[position]);
            out.copy_from_slice(&sketch.0.as_flattened()[..size]);
        })?];
        while let Some(below) = levels.last().filter(|level| level.len() > size) {
            levels.push(level(below.len() / size, &|node, out| {
                for (out, values) in out.iter_mut().zip(&below[node * size..]) {
                    *out = values.iter().copied().fold(ABSENT, least);
                }
            })?);
        }
        let slack = 1e-13 * largest.max(outlines.largest_magnitude());
        Ok(Self {
            axes,
            order,
            levels,
            slack,
        })
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn root(&self) -> Node {
        let level = self.levels.len() - 1;
        Node { level, index: 0 }
    }

    /// The positions of a node's children in the level below it, or of its outlines at level 0.
    pub fn children(&self, node: Node) -> Range<usize> {
        let count = self.len().div_ceil(FANOUT.pow(node.level as u32));
        node.index * FANOUT..count.min((node.index + 1) * FANOUT)
    }

    pub fn outline(&self, position: usize) -> usize {
        self.order[position]
    }

    /// How near each child of `node` is to the query.
    pub fn nearness(&self, query: &Sketch, node: Node, simd: SimdLevel) -> Nearness {
        with_simd!(simd, simd => self.nearness_on::<_, true>(simd, query, node))
    }

    /// Every outline that may be within `radius` of the query.
    pub fn candidates(&self, query: &Sketch, radius: f64, simd: SimdLevel) -> Vec<usize> {
        let (mut found, mut nodes) = (Vec::new(), vec![self.root()]);
        with_simd!(simd, simd => while let Some(node) = nodes.pop() {
            let bounds = self.nearness_on::<_, false>(simd, query, node).bounds;
            for (index, bound) in self.children(node).zip(bounds) {
                match node.level.checked_sub(1) {
                    _ if bound > radius => {}
                    Some(level) => nodes.push(Node { level, index }),
                    None => found.push(self.order[index]),
                }
            }
        });
        found
    }

    #[inline(always)]
    fn nearness_on<S: Simd, const GUESSES: bool>(
        &self,
        simd: S,
        query: &Sketch,
        node: Node,
    ) -> Nearness {
        let size = STRETCHES * self.axes * 4;
        let boxes = &self.levels[node.level][node.index * size..][..size];
        let zero = Lanes::splat(simd, 0.0);
        let (mut bounds, mut guesses) = ([0.0; FANOUT], [0.0; FANOUT]);
        for lane in (0..FANOUT).step_by(Lanes::<S>::WIDTH) {
            // What the query pays to reach the child, what the child pays, and both in lock step.
            let mut totals = [zero; 3];
            for stretch in 0..STRETCHES {
                let mut squares = [zero; 3];
                for position in stretch * self.axes..(stretch + 1) * self.axes {
                    let (ours, theirs) = (query.0[position], &boxes[4 * position..][..4]);
                    let sides = [
                        [(ENVELOPE_LOW, MEAN_HIGH), (ENVELOPE_HIGH, MEAN_LOW)],
                        [(MEAN_LOW, ENVELOPE_HIGH), (MEAN_HIGH, ENVELOPE_LOW)],
                        [(MEAN_LOW, MEAN_HIGH), (MEAN_HIGH, MEAN_LOW)],
                    ];
                    for (square, [(a, b), (c, d)]) in squares.iter_mut().zip(sides) {
                        let above = Lanes::load(simd, &theirs[a][lane..]) + ours[b];
                        let below = Lanes::load(simd, &theirs[c][lane..]) + ours[d];
                        let apart = above.max(below).max(zero);
                        *square = apart.mul_add(apart, *square);
                    }
                }
                let share = (CUTS[stretch + 1] - CUTS[stretch]) as f64 / POINTS as f64;
                for which in 0..2 + usize::from(GUESSES) {
                    totals[which] = totals[which] + squares[which].fast_sqrt() * share;
                }
            }
            (totals[0].max(totals[1]) * (1.0 - 1e-9) - self.slack).store(&mut bounds[lane..]);
            totals[2].store(&mut guesses[lane..]);
        }
        Nearness { bounds, guesses }
    }
}

/// Stands in for the boxes of a child that is not there. It is past every coordinate, yet its
/// square is finite.
const ABSENT: f64 = 1e120;
/// The points by which outlines are sorted into nodes.
const KEY_POINTS: [usize; 4] = [2, 11, 20, 29];

type Keyed = ([f64; KEY_POINTS.len() * MOST_AXES], usize);

/// Sorts outlines as a k-d tree does, cutting only between whole nodes.
fn arrange(items: &mut [Keyed]) {
    /// Enough to tell which coordinate spreads most.
    const SAMPLE: usize = 64;
    const LEAST_SHARED: usize = 2048;
    if items.len() <= FANOUT {
        return;
    }
    let sample = || items.iter().step_by(items.len().div_ceil(SAMPLE));
    let spread = |k: usize| {
        let values = || sample().map(move |(key, _)| key[k]);
        let mean = values().sum::<f64>() / sample().len() as f64;
        values().map(|value| (value - mean).abs()).sum::<f64>()
    };
    let spreads = (0..items[0].0.len()).map(|k| (spread(k), k));
    let widest = spreads
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(0, |(_, k)| k);
    let cut = items.len().next_power_of_two() / 2;
    items.select_nth_unstable_by(cut, |a, b| a.0[widest].total_cmp(&b.0[widest]));
    let (left, right) = items.split_at_mut(cut);
    if cut < LEAST_SHARED {
        arrange(left);
        arrange(right);
    } else {
        rayon::join(|| arrange(left), || arrange(right));
    }
}
