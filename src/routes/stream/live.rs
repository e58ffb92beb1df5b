//! The routes that trips can join as they arrive.

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;

use super::contents::Contents;
use super::medoids::Medoids;
use super::placement::{Placement, Placements};
use super::settle::Unsettled;
use super::{KEPT_TRIPS, RouteStreamOptions};
use crate::gap::{Neighbor, Outlines};
use crate::{Result, Runtime};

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
    /// From the first trip until the stream ends.
    medoids: Option<Medoids>,
    pub opened: usize,
    /// The trips that have joined so far.
    pub trips: usize,
}

impl LiveRoutes {
    pub fn new(options: RouteStreamOptions) -> Self {
        Self {
            options,
            routes: Vec::new(),
            medoids: None,
            opened: 0,
            trips: 0,
        }
    }

    /// For each of the next trips, the slot of the route that it joins or opens, and its placement
    /// there. New routes take the slots after the present ones.
    pub fn place(
        &mut self,
        trips: &Outlines,
        runtime: &Runtime,
    ) -> Result<Vec<(usize, Placement)>> {
        let medoids = medoids_for(&mut self.medoids, trips)?;
        let (nearest, openers) = medoids.choose(trips, self.options.radius, runtime)?;
        let place = |(trip, Neighbor { index: slot, gap })| {
            let (medoid, outline) = match slot.checked_sub(self.routes.len()) {
                Some(new) => (
                    self.trips + openers[new],
                    trips.forward().path(openers[new]),
                ),
                None => (self.routes[slot].medoid, medoids.outline(slot)),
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
        medoids_for(&mut self.medoids, medoids)?.add(medoids)?;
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

    /// Comes between two blocks of trips. If over two blocks of routes are not fixed, it keeps only
    /// the one block of them that was travelled last.
    pub fn start_block(&mut self) -> Result<()> {
        let Some(medoids) = &mut self.medoids else {
            return Ok(());
        };
        medoids.start_block()?;
        let unfixed = self.routes.iter().filter(|route| !route.is_fixed);
        let mut latest: Vec<_> = unfixed.map(|route| Reverse(route.latest_trip)).collect();
        let most = self.options.block_size;
        if latest.len() <= 2 * most {
            return Ok(());
        }
        let Reverse(too_old) = *latest.select_nth_unstable(most).1;
        let stays = |route: &Route| route.is_fixed || route.latest_trip > too_old;
        let slots = (0..self.routes.len()).filter(|&slot| stays(&self.routes[slot]));
        medoids.retain(&slots.collect::<Vec<_>>())?;
        self.routes.retain(stays);
        Ok(())
    }

    /// The trips so far, which have these placements and of which these are kept.
    pub fn unsettled<'a>(&self, placements: &'a Placements, kept: Contents) -> Unsettled<'a> {
        let fixed = self.routes.iter().filter(|route| route.is_fixed);
        Unsettled {
            options: self.options,
            trips: self.trips,
            placements,
            fixed: fixed.map(|route| route.medoid).collect(),
            kept,
        }
    }

    /// Frees the memory that only placing trips needs.
    pub fn close(&mut self) {
        self.medoids = None;
    }
}

fn medoids_for<'a>(medoids: &'a mut Option<Medoids>, trips: &Outlines) -> Result<&'a mut Medoids> {
    match medoids {
        Some(medoids) => Ok(medoids),
        None => Ok(medoids.insert(Medoids::new(trips)?)),
    }
}
