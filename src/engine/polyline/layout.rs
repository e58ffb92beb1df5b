//! Polylines laid out one field at a time, so that a run of points or segments is one load.
//!
//! A slot holds a point and the segment from it to the next. A path's last segment has no length,
//! so a single point is a polyline like any other.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::Simd;

use super::{Geometry, Kernel};
use crate::Runtime;
use crate::runtime::Lanes;
use crate::trajectory::Points;

/// The slots before the first path and after the last, so that any vector can be loaded.
const MARGIN: usize = 8;
/// The most fields that a geometry of fixed size has.
const MAX_FIELDS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// Path after path, so that vectors can run across them.
    Packed,
    /// Each path's last slot is repeated, so that a vector can run past its end.
    Padded,
    /// Padded, and fit for the free space.
    Shortened,
}

/// Paths whose slots have been counted.
pub(super) struct Plan<'a, G> {
    geometry: G,
    padding: usize,
    paths: Vec<Entry<'a>>,
    slots: usize,
}

struct Entry<'a> {
    coordinates: Cow<'a, [f64]>,
    slots: Range<usize>,
    longest: f64,
}

impl<'a, G: Geometry> Plan<'a, G> {
    pub fn new(geometry: G, layout: Layout, points: Points<'a>, members: &[usize]) -> Self {
        let padding = if layout == Layout::Packed { 0 } else { MARGIN };
        let mut end = 0;
        let entry = |&member: &usize| {
            let coordinates = match layout {
                Layout::Shortened => G::shorten(points.path(member)),
                _ => Cow::Borrowed(points.path(member)),
            };
            let slots = end..end + coordinates.len() / geometry.dimension();
            end = slots.end + padding;
            Entry {
                coordinates,
                slots,
                longest: 0.0,
            }
        };
        Self {
            geometry,
            padding,
            paths: members.iter().map(entry).collect(),
            slots: end + 2 * MARGIN,
        }
    }

    pub fn slots(&self) -> usize {
        self.slots
    }

    /// How many numbers `write` needs room for.
    pub fn size(&self) -> usize {
        self.slots * self.geometry.fields()
    }

    /// The paths in `fields`, or `None` once cancelled.
    pub fn write(mut self, fields: &'a mut [f64], runtime: &Runtime) -> Option<Polylines<'a>> {
        let (dimension, stride) = (self.geometry.dimension(), self.slots);
        for path in &mut self.paths {
            let last = path.slots.len() - 1;
            let point =
                |index: usize| &path.coordinates[index.min(last) * dimension..][..dimension];
            for (index, slot) in path.slots.clone().enumerate() {
                if runtime.is_cancelled() {
                    return None;
                }
                let put = |field, value| fields[field * stride + MARGIN + slot] = value;
                let length = self.geometry.describe(point(index), point(index + 1), put);
                path.longest = path.longest.max(length);
            }
            for field in fields.chunks_exact_mut(stride) {
                let tail = &mut field[MARGIN + path.slots.end - 1..][..=self.padding];
                tail.fill(tail[0]);
            }
        }
        for field in fields.chunks_exact_mut(stride) {
            field[..MARGIN].fill(0.0);
            field[stride - MARGIN..].fill(0.0);
        }
        Some(Polylines {
            fields,
            stride,
            paths: self.paths,
        })
    }
}

/// The rows or the columns of a tile.
pub(crate) struct Polylines<'a> {
    fields: &'a [f64],
    stride: usize,
    paths: Vec<Entry<'a>>,
}

impl Polylines<'_> {
    #[inline(always)]
    pub fn path(&self, index: usize) -> Polyline<'_> {
        let path = &self.paths[index];
        Polyline {
            coordinates: &path.coordinates,
            fields: &self.fields[path.slots.start..],
            stride: self.stride,
            span: self.stride - path.slots.start,
            len: path.slots.len(),
            longest: path.longest,
        }
    }

    /// The slots of some paths, counted from the first path's.
    #[inline(always)]
    pub(super) fn slots(&self, paths: Range<usize>) -> Range<usize> {
        self.paths[paths.start].slots.start..self.paths[paths.end - 1].slots.end
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Polyline<'a> {
    /// Point after point.
    pub coordinates: &'a [f64],
    /// From `MARGIN` slots before its first.
    fields: &'a [f64],
    stride: usize,
    /// The slots from there to the end of a field.
    span: usize,
    /// The number of points.
    pub len: usize,
    /// At least the length of each segment, once shortened.
    pub longest: f64,
}

/// Which slot each lane gets.
#[derive(Clone, Copy)]
pub(super) enum Pick {
    /// This one, in every lane.
    One(usize),
    /// This one in the first lane, and those after it.
    From(usize),
    /// This one in the last lane, and those after it in the lanes before.
    Reversed(usize),
    /// This one in the last lane, and those before it.
    UpTo(usize),
}

/// A point or a segment in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Slots<'a, S: Simd, G> {
    /// The fields, if their number is fixed. Otherwise each is loaded when it is asked for.
    held: [Lanes<S>; MAX_FIELDS],
    simd: S,
    path: Polyline<'a>,
    pick: Pick,
    geometry: PhantomData<G>,
}

impl<S: Simd, G: Geometry> Slots<'_, S, G> {
    #[inline(always)]
    pub(super) fn get(&self, field: usize) -> Lanes<S> {
        if G::FIXED {
            self.held[field]
        } else {
            self.load(field)
        }
    }

    #[inline(always)]
    fn load(&self, field: usize) -> Lanes<S> {
        let values = &self.path.fields[field * self.path.stride..];
        // Fields that are held get one length, so that one check of the slot serves them all.
        let values = if G::FIXED {
            &values[..self.path.span]
        } else {
            values
        };
        let first = match self.pick {
            Pick::One(slot) => return Lanes::splat(self.simd, values[MARGIN + slot]),
            Pick::From(slot) | Pick::Reversed(slot) => MARGIN + slot,
            Pick::UpTo(slot) => MARGIN + slot + 1 - Lanes::<S>::WIDTH,
        };
        let lanes = Lanes::load(self.simd, &values[first..]);
        if matches!(self.pick, Pick::Reversed(_)) {
            lanes.reverse()
        } else {
            lanes
        }
    }
}

impl<S: Simd, G: Geometry> Kernel<'_, S, G> {
    #[inline(always)]
    pub(super) fn points(self, path: Polyline<'_>, pick: Pick) -> Slots<'_, S, G> {
        self.slots(path, pick, self.geometry.dimension())
    }

    #[inline(always)]
    pub(super) fn segments(self, path: Polyline<'_>, pick: Pick) -> Slots<'_, S, G> {
        self.slots(path, pick, self.geometry.fields())
    }

    #[inline(always)]
    fn slots(self, path: Polyline<'_>, pick: Pick, fields: usize) -> Slots<'_, S, G> {
        let mut slots = Slots {
            held: [self.splat(0.0); MAX_FIELDS],
            simd: self.simd,
            path,
            pick,
            geometry: PhantomData,
        };
        // The compiler leaves a loop this long rolled up, and the fields in memory.
        macro_rules! hold {
            ($($field:literal)*) => {$(
                if G::FIXED && $field < fields {
                    slots.held[$field] = slots.load($field);
                }
            )*};
        }
        hold!(0 1 2 3 4 5 6 7 8 9 10 11);
        slots
    }
}
