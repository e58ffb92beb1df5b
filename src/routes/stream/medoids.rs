//! Which route an arriving trip joins.

use rayon::prelude::*;

use super::blocks::search_order;
use crate::gap::{GrowingIndex, Limits, Neighbor, Neighborhoods, Outlines};
use crate::{Result, Runtime};

/// The most trips that are tried at once as the medoids of new routes.
const MOST_TRIED: usize = 64;

/// The outlines of the medoids in memory, by slot. Those from earlier blocks of trips come first,
/// so that most trips are placed by one search in an index that seldom changes.
pub(super) struct Medoids {
    earlier: GrowingIndex,
    recent: GrowingIndex,
}

impl Medoids {
    pub fn new(like: &Outlines) -> Result<Self> {
        Ok(Self {
            earlier: GrowingIndex::new(like)?,
            recent: GrowingIndex::new(like)?,
        })
    }

    pub fn outline(&self, slot: usize) -> &[f64] {
        match slot.checked_sub(self.earlier.len()) {
            Some(index) => self.recent.outline(index),
            None => self.earlier.outline(slot),
        }
    }

    pub fn add(&mut self, medoids: &Outlines) -> Result<()> {
        self.recent.add(medoids.forward())
    }

    pub fn start_block(&mut self) -> Result<()> {
        self.earlier.add(self.recent.outlines())?;
        self.recent.retain(&[])
    }

    /// At the start of a block, keeps only these slots.
    pub fn retain(&mut self, slots: &[usize]) -> Result<()> {
        self.earlier.retain(slots)
    }

    /// Each trip's slot and gap, and the trips that open routes. A trip joins the nearest route
    /// from earlier blocks or, if none is within the radius, the nearest that opened since.
    pub fn choose(
        &mut self,
        trips: &Outlines,
        radius: f64,
        runtime: &Runtime,
    ) -> Result<(Vec<Neighbor>, Vec<usize>)> {
        let (mut order, within) = (search_order(trips.forward()), |_| Limits::within(radius));
        let mut nearest = self.earlier.nearest(trips, &order, &within, runtime)?;
        order.retain(|&trip| nearest[trip].is_none());
        let recent = self.recent.nearest(trips, &order, &within, runtime)?;
        take_nearer(&mut nearest, recent, self.earlier.len());

        let first_new = self.earlier.len() + self.recent.len();
        let alone = order.extract_if(.., |trip| nearest[*trip].is_none());
        let alone = Neighborhoods::new(trips, alone.collect(), runtime)?;
        let openers = open_routes(trips, &alone, radius, first_new, &mut nearest)?;

        // Where a batch ends must not matter, so these are as good as the recent ones.
        let mut new = GrowingIndex::new(trips)?;
        new.add(&trips.forward().select(&openers)?)?;
        let limits = |trip: usize| Limits {
            radius: nearest[trip].map_or(radius, |known| known.gap),
            count: openers.partition_point(|&opener| opener < trip),
        };
        let new = new.nearest(trips, &order, &limits, runtime)?;
        take_nearer(&mut nearest, new, first_new);
        let nearest = nearest
            .into_iter()
            .map(|it| it.expect("each has joined or opened a route"));
        Ok((nearest.collect(), openers))
    }
}

/// The indices in `found` count from `first_slot`.
fn take_nearer(nearest: &mut [Option<Neighbor>], found: Vec<Option<Neighbor>>, first_slot: usize) {
    for (known, found) in nearest.iter_mut().zip(found) {
        if let Some(Neighbor { index, gap }) = found
            && known.is_none_or(|known| gap < known.gap)
        {
            let index = first_slot + index;
            *known = Some(Neighbor { index, gap });
        }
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
