//! The free space on the sphere for a leash of over a quarter of the way round.
//!
//! There it is the forbidden part of a cell that is convex: the obstacle, where one walker is near
//! the other's antipode. Two positions are joined past one such obstacle only if one of the two
//! L-shaped routes between them is free, so its bounding box says all that matters. All positions
//! are angles along arcs of at most a quarter turn.

use std::f64::consts::{PI, TAU};

use super::sphere::{Frame, Vector, cross, dot};
use crate::{EARTH_RADIUS, Runtime};

const NEVER: f64 = f64::INFINITY;

fn only_if(open: bool, position: f64) -> f64 {
    if open { position } else { NEVER }
}

#[derive(Clone, Copy)]
struct Arc {
    frame: Frame,
    angle: f64,
    end: Vector,
}

impl Arc {
    fn new(frame: Frame, angle: f64) -> Self {
        let end = frame.at(angle);
        Self { frame, angle, end }
    }

    fn part(&self, from: f64, to: f64) -> Self {
        let start = self.frame.at(from);
        let frame = Frame {
            start,
            tangent: cross(self.frame.normal, start),
            ..self.frame
        };
        Self::new(frame, to - from)
    }

    /// The position on the whole circle that is farthest from `point`.
    fn farthest(&self, point: Vector) -> f64 {
        (-dot(point, self.frame.tangent)).atan2(-dot(point, self.frame.start))
    }

    /// The position, if any, at which it crosses the plane at right angles to `axis`.
    fn crossing(&self, axis: Vector) -> Option<f64> {
        let (before, after) = (dot(self.frame.start, axis), dot(self.end, axis));
        (before * after < 0.0).then(|| {
            let slope = dot(self.frame.tangent, axis);
            before.abs().atan2(-slope * before.signum())
        })
    }
}

/// Forbidden positions. They pass the end of an arc if that end is forbidden.
#[derive(Clone, Copy)]
struct Span {
    low: f64,
    high: f64,
}

impl Span {
    const EMPTY: Self = Self::new(NEVER, -NEVER);

    const fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    fn is_empty(self) -> bool {
        self.low > self.high
    }

    fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }
}

/// An edge of a cell, which an obstacle can cut in two.
#[derive(Clone, Copy)]
struct Edge {
    /// The first position reached.
    first: f64,
    /// The first position reached from which the edge is free to its end.
    through: f64,
}

impl Edge {
    const CLOSED: Self = Self {
        first: NEVER,
        through: NEVER,
    };

    fn entered_at(entries: &[f64], forbidden: Span) -> Self {
        let entries = entries.iter().copied();
        let past = entries.clone().filter(|&entry| entry >= forbidden.high);
        Self {
            first: entries.fold(NEVER, f64::min),
            through: past.fold(NEVER, f64::min),
        }
    }

    /// Its parts on either side of a free position. `is_free` tells whether all the first part is.
    fn split(self, cut: f64, is_free: bool) -> [Self; 2] {
        let to_cut = if is_free { self.first } else { self.through };
        let before = Self {
            first: only_if(self.first <= cut, self.first),
            through: only_if(to_cut <= cut, to_cut),
        };
        let next = if self.first > cut { self.first } else { to_cut };
        let after = Self {
            first: (next - cut).max(0.0),
            through: (self.through - cut).max(0.0),
        };
        [before, after]
    }

    fn join(self, cut: f64, after: Self) -> Self {
        Self {
            first: self.first.min(cut + after.first),
            through: only_if(after.through == 0.0, self.through).min(cut + after.through),
        }
    }
}

/// The sine and cosine of the angle within which a walker must not come of the other's antipode.
#[derive(Clone, Copy)]
struct Cap {
    sine: f64,
    cosine: f64,
}

impl Cap {
    /// The positions on `arc` that are too far from `point`.
    fn forbidden(self, arc: &Arc, point: Vector) -> Span {
        let spare = self.sine.powi(2) - dot(point, arc.frame.normal).powi(2);
        if spare <= 0.0 || dot(point, arc.frame.start) > arc.angle - self.cosine {
            return Span::EMPTY;
        }
        let (middle, half) = (arc.farthest(point), spare.sqrt().atan2(self.cosine));
        if middle + half <= 0.0 || middle - half >= arc.angle {
            return Span::EMPTY;
        }
        Span::new(middle - half, middle + half)
    }

    /// The positions on `arc` that are too far from some point of `other`, given those that are too
    /// far from its ends, and whether the same holds of either end of `arc`.
    fn shadow(self, arc: &Arc, other: &Arc, own: [Span; 2], others: [Span; 2]) -> Span {
        let mut shadow = own[0].hull(own[1]);
        for (span, end) in others
            .iter()
            .zip([Span::new(-NEVER, 0.0), Span::new(arc.angle, NEVER)])
        {
            if !span.is_empty() {
                shadow = shadow.hull(end);
            }
        }
        // Inside the cell, the obstacle ends where the cap just touches the other's circle.
        let normal = other.frame.normal;
        let (y, x) = (dot(arc.frame.start, normal), dot(arc.frame.tangent, normal));
        let spare = x * x + y * y - self.sine.powi(2);
        if spare > 0.0 && (y.abs() - self.sine).abs() <= arc.angle {
            let (highest, turn) = (x.atan2(y), spare.sqrt().atan2(self.sine));
            for offset in [turn, -turn, PI + turn, PI - turn] {
                let position = (highest + offset).rem_euclid(TAU);
                if position <= arc.angle
                    && (0.0..=other.angle).contains(&other.farthest(arc.frame.at(position)))
                {
                    shadow = shadow.hull(Span::new(position, position));
                }
            }
        }
        shadow
    }

    /// Whether any two points of the arcs could be too far apart.
    fn may_obstruct(self, a: &Arc, b: &Arc) -> bool {
        dot(a.frame.start, b.frame.start) <= a.angle + b.angle - self.cosine
    }

    /// The right and top edges of a cell with one obstacle, from the left and bottom ones.
    fn simple_cell(self, arcs: [&Arc; 2], entries: [Edge; 2]) -> [Edge; 2] {
        let mut on_edges = [[Span::EMPTY; 2]; 2];
        let mut shadows = [Span::EMPTY; 2];
        if self.may_obstruct(arcs[0], arcs[1]) {
            on_edges = [0, 1].map(|k| {
                [arcs[1 - k].frame.start, arcs[1 - k].end].map(|end| self.forbidden(arcs[k], end))
            });
            shadows =
                [0, 1].map(|k| self.shadow(arcs[k], arcs[1 - k], on_edges[k], on_edges[1 - k]));
        }
        [0, 1].map(|k| {
            let (facing, beside, shadow) = (entries[k], entries[1 - k], shadows[k]);
            let beyond = only_if(shadow.high <= arcs[k].angle, shadow.high.max(0.0));
            let routes = [
                only_if(beside.through < NEVER, 0.0),
                only_if(facing.first <= shadow.low, facing.first),
                facing.through.max(beyond),
                only_if(
                    beside.first < NEVER && beside.first <= shadows[1 - k].low,
                    beyond,
                ),
            ];
            Edge::entered_at(&routes, on_edges[k][1])
        })
    }

    /// The same for any cell. Two obstacles lie on either side of a saddle, so it is cut there.
    fn cell(self, [a, b]: [&Arc; 2], [left, bottom]: [Edge; 2]) -> [Edge; 2] {
        let Some(cut) = self.saddle(a, b) else {
            return self.simple_cell([a, b], [left, bottom]);
        };
        let (before, after) = (a.part(0.0, cut), a.part(cut, a.angle));
        let is_free = self.forbidden(&before, b.frame.start).is_empty();
        let [left_before, left_after] = left.split(cut, is_free);
        let [right_before, middle] = self.simple_cell([&before, b], [left_before, bottom]);
        let [right_after, top] = self.simple_cell([&after, b], [left_after, middle]);
        [right_before.join(cut, right_after), top]
    }

    /// The position on `a` of a saddle that the leash can pass.
    fn saddle(self, a: &Arc, b: &Arc) -> Option<f64> {
        if !self.may_obstruct(a, b) {
            return None;
        }
        let axis = cross(a.frame.normal, b.frame.normal);
        let (on_a, on_b) = (a.crossing(axis)?, b.crossing(axis)?);
        (dot(a.frame.at(on_a), b.frame.at(on_b)) >= -self.cosine).then_some(on_a.min(a.angle))
    }
}

fn arcs(path: &[f64]) -> Vec<Arc> {
    let (points, _) = path.as_chunks::<3>();
    let last = points.len() - 1;
    let frames = (0..last.max(1)).map(|i| Frame::new(&points[i], &points[last.min(i + 1)]));
    frames.map(|frame| Arc::new(frame, frame.angle())).collect()
}

/// Whether a leash that joins the starts and joins the ends is enough. `false` once cancelled.
pub(super) fn is_enough(paths: [&[f64]; 2], leash: f64, runtime: &Runtime) -> bool {
    let (sine, cosine) = (PI - leash / EARTH_RADIUS).max(0.0).sin_cos();
    let cap = Cap { sine, cosine };
    let [a, b] = paths.map(arcs);
    let mut frontier = vec![Edge::CLOSED; b.len()];
    frontier[0] = Edge::entered_at(&[0.0], cap.forbidden(&b[0], a[0].frame.start));
    for row in &a {
        let mut left = Edge::CLOSED;
        for (column, bottom) in b.iter().zip(&mut frontier) {
            if left.first.min(bottom.first) < NEVER {
                [left, *bottom] = cap.cell([row, column], [left, *bottom]);
            }
        }
        if frontier.iter().all(|edge| edge.first == NEVER) || runtime.is_cancelled() {
            return false;
        }
    }
    frontier[b.len() - 1].through < NEVER
}
