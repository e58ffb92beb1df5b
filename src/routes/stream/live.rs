//! The routes that trips can join as they arrive.

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;

use super::blocks::search_order;
use super::placement::Placement;
use super::{KEPT_TRIPS, RouteStreamOptions};
use crate::gap::{GrowingIndex, Limits, Neighbor, Neighborhoods, Outlines};
use crate::{Result, Runtime};

/// The most trips that are tried at once as the medoids of new routes.
const MOST_TRIED: usize = 64;

#[derive(Clone, Copy)]
struct Route {
    /// How many routes were opened before it.
    number: usize,
    /// The trip that opened it.
    medoid: usize,
    trips: usize,
    latest_trip: usize,
    is_fixed: bool,
}

/// The routes in memory, oldest first. A route's *slot* is its position among them.
pub(super) struct LiveRoutes {
    options: RouteStreamOptions,
    routes: Vec<Route>,
    /// Their medoids, from the first trip until the stream ends.
    index: Option<GrowingIndex>,
    pub opened: usize,
    /// The trips that have joined so far.
    pub trips: usize,
}

impl LiveRoutes {
    pub fn new(options: RouteStreamOptions) -> Self {
        Self {
            options,
            routes: Vec::new(),
            index: None,
            opened: 0,
            trips: 0,
        }
    }

    /// For each of the next trips, the slot of the nearest route that was opened before it or by
    /// it, and its placement there. New routes take the slots after the present ones.
    pub fn place(
        &mut self,
        trips: &Outlines,
        runtime: &Runtime,
    ) -> Result<Vec<(usize, Placement)>> {
        let (radius, known) = (self.options.radius, self.routes.len());
        let (index, mut order) = (
            index_for(&mut self.index, trips)?,
            search_order(trips.forward()),
        );
        let mut nearest = index.nearest(trips, &order, &|_| Limits::within(radius), runtime)?;
        let alone = order
            .extract_if(.., |trip| nearest[*trip].is_none())
            .collect();
        let alone = Neighborhoods::new(trips, alone, runtime)?;
        let medoids = open_routes(trips, &alone, radius, known, &mut nearest)?;
        // A trip that has an old route may yet be nearer to one that opened just before it.
        let mut new = GrowingIndex::new(trips)?;
        new.add(&trips.forward().select(&medoids)?)?;
        let limits = |trip: usize| Limits {
            radius: nearest[trip].map_or(radius, |old| old.gap),
            count: medoids.partition_point(|&medoid| medoid < trip),
        };
        let nearer = new.nearest(trips, &order, &limits, runtime)?;
        for (old, new) in nearest.iter_mut().flatten().zip(nearer) {
            if let Some(Neighbor { index, gap }) = new.filter(|new| new.gap < old.gap) {
                *old = Neighbor {
                    index: known + index,
                    gap,
                };
            }
        }
        let place = |(trip, nearest): (usize, Option<Neighbor>)| {
            let Neighbor { index: slot, gap } = nearest.expect("each has joined or opened a route");
            let (medoid, outline) = match slot.checked_sub(known).map(|new| medoids[new]) {
                Some(new) => (self.trips + new, trips.forward().path(new)),
                None => (self.routes[slot].medoid, index.outline(slot)),
            };
            let reach = trips.in_lock_step(trip, outline);
            (slot, Placement { medoid, gap, reach })
        };
        Ok(nearest.into_par_iter().enumerate().map(place).collect())
    }

    /// Which of the next trips must be kept on disk, if they go to these slots.
    pub fn to_keep(&self, slots: &[usize]) -> Vec<bool> {
        let mut sizes = HashMap::default();
        let is_kept = |(trip, &slot): (usize, &usize)| {
            let before = || self.routes.get(slot).map_or(0, |route| route.trips);
            let size = sizes.entry(slot).or_insert_with(before);
            *size += 1;
            *size <= KEPT_TRIPS || trip < self.options.block_size
        };
        (self.trips..).zip(slots).map(is_kept).collect()
    }

    /// The positions of the trips that open routes, unless a slot is one that no route could have.
    pub fn openers(&self, slots: &[usize]) -> Option<Vec<usize>> {
        let mut openers = Vec::new();
        for (trip, &slot) in slots.iter().enumerate() {
            if (self.routes.len() + openers.len()).checked_sub(slot)? == 0 {
                openers.push(trip);
            }
        }
        Some(openers)
    }

    /// Puts the next trips into their slots, and returns the numbers of their routes. `medoids`
    /// are the outlines of those that open one.
    pub fn join(
        &mut self,
        slots: &[usize],
        kept: &[bool],
        medoids: &Outlines,
    ) -> Result<Vec<usize>> {
        index_for(&mut self.index, medoids)?.add(medoids.forward())?;
        let join = |(&slot, &is_kept): (&usize, &bool)| {
            if slot == self.routes.len() {
                self.routes.push(Route {
                    number: self.opened,
                    medoid: self.trips,
                    trips: 0,
                    latest_trip: 0,
                    is_fixed: false,
                });
                self.opened += 1;
            }
            let route = &mut self.routes[slot];
            route.trips += 1;
            route.latest_trip = self.trips;
            route.is_fixed |= !is_kept;
            self.trips += 1;
            route.number
        };
        Ok(slots.iter().zip(kept).map(join).collect())
    }

    /// If over two blocks of routes are not fixed, keeps the one block that was travelled last.
    pub fn retire(&mut self) -> Result<()> {
        let unfixed = self.routes.iter().filter(|route| !route.is_fixed);
        let mut latest: Vec<_> = unfixed.map(|route| Reverse(route.latest_trip)).collect();
        let most = self.options.block_size;
        let Some(index) = self.index.as_mut().filter(|_| latest.len() > 2 * most) else {
            return Ok(());
        };
        let Reverse(too_old) = *latest.select_nth_unstable(most).1;
        let stays = |route: &Route| route.is_fixed || route.latest_trip > too_old;
        let slots = (0..self.routes.len()).filter(|&slot| stays(&self.routes[slot]));
        index.retain(&slots.collect::<Vec<_>>())?;
        self.routes.retain(stays);
        Ok(())
    }

    /// The medoids of the fixed routes, rising.
    pub fn fixed(&self) -> Vec<usize> {
        let fixed = self.routes.iter().filter(|route| route.is_fixed);
        fixed.map(|route| route.medoid).collect()
    }

    /// Frees the memory that only placing trips needs.
    pub fn close(&mut self) {
        self.index = None;
    }
}

fn index_for<'a>(
    index: &'a mut Option<GrowingIndex>,
    trips: &Outlines,
) -> Result<&'a mut GrowingIndex> {
    match index {
        Some(index) => Ok(index),
        None => Ok(index.insert(GrowingIndex::new(trips)?)),
    }
}

/// Goes through the trips in order. One that has no `nearest` opens a route, which later trips
/// `among` these join if it is nearer than theirs. Returns those that did; the first gets `first_slot`.
fn open_routes(
    trips: &Outlines,
    among: &Neighborhoods<'_>,
    radius: f64,
    first_slot: usize,
    nearest: &mut [Option<Neighbor>],
) -> Result<Vec<usize>> {
    let (mut medoids, mut waiting, mut count) = (Vec::new(), 0..trips.len(), 2);
    while !waiting.is_empty() {
        // A search is wasted if an earlier trip of the same round turns out to cover its own.
        let alone = waiting.by_ref().filter(|&trip| nearest[trip].is_none());
        let tried: Vec<_> = alone.take(count).collect();
        let search = |&trip: &usize| among.within((trips, trip), radius, |other| other > trip);
        let found: Vec<_> = tried.par_iter().map(search).collect::<Result<_>>()?;
        let before = medoids.len();
        for (trip, neighbors) in tried.into_iter().zip(found) {
            if nearest[trip].is_some() {
                continue;
            }
            let slot = first_slot + medoids.len();
            medoids.push(trip);
            nearest[trip] = Some(Neighbor {
                index: slot,
                gap: 0.0,
            });
            for Neighbor { index, gap } in neighbors {
                if nearest[index].is_none_or(|known| gap < known.gap) {
                    nearest[index] = Some(Neighbor { index: slot, gap });
                }
            }
        }
        count = (3 * (medoids.len() - before))
            .div_ceil(2)
            .clamp(2, MOST_TRIED);
    }
    Ok(medoids)
}
