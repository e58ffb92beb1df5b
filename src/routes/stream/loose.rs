//! Finding the routes of loose trips, a block at a time.

use rayon::prelude::*;

use super::blocks::{Keyed, blocks, search_order};
use super::kept::Kept;
use super::placement::Placement;
use super::{KEPT_TRIPS, RouteStreamOptions};
use crate::gap::{GrowingIndex, Limits, Neighbor, Neighborhoods};
use crate::routes::cover::cover;
use crate::routes::members;
use crate::{Result, Runtime};

/// Puts loose trips into busy routes where it can, and covers the rest.
pub(super) struct Placer<'a> {
    options: RouteStreamOptions,
    /// The usual one for the whole stream.
    min_trips: usize,
    kept: &'a Kept,
    /// The medoids of the fixed routes, and of the busy ones that earlier blocks have opened.
    pub busy: Vec<usize>,
    index: GrowingIndex,
    runtime: &'a Runtime,
}

impl<'a> Placer<'a> {
    pub fn new(
        options: RouteStreamOptions,
        min_trips: usize,
        kept: &'a Kept,
        fixed: &[usize],
        runtime: &'a Runtime,
    ) -> Result<Self> {
        let outlines = kept.outlines(fixed, true, runtime)?;
        let mut index = GrowingIndex::new(&outlines)?;
        index.add(outlines.forward())?;
        Ok(Self {
            options,
            min_trips,
            kept,
            busy: fixed.into(),
            index,
            runtime,
        })
    }

    /// The placement of each of these trips, whose numbers rise.
    pub fn place(&mut self, trips: &[usize]) -> Result<Vec<Placement>> {
        let mut placements: Vec<_> = trips.iter().copied().map(Placement::alone).collect();
        for block in self.blocks_of(trips)? {
            let members: Vec<_> = block.iter().map(|&at| trips[at]).collect();
            self.place_block(&members, |member, placement| {
                placements[block[member]] = placement;
            })?;
        }
        Ok(placements)
    }

    /// Positions in `trips`.
    fn blocks_of(&self, trips: &[usize]) -> Result<Vec<Vec<usize>>> {
        let RouteStreamOptions {
            block_size,
            directed,
            ..
        } = self.options;
        if trips.len() <= block_size {
            self.runtime.advance(trips.len() as u64)?;
            return Ok(vec![(0..trips.len()).collect()]);
        }
        let mut keyed = Vec::with_capacity(trips.len());
        for trips in trips.chunks(block_size) {
            let (outlines, first) = (self.kept.outlines(trips, true, self.runtime)?, keyed.len());
            let key = |index| Keyed::new(outlines.forward(), index, directed, first + index);
            keyed.par_extend((0..trips.len()).into_par_iter().map(key));
        }
        Ok(blocks(&mut keyed, block_size))
    }

    /// Calls `put` with the position and the placement of each of `trips` that is not left alone.
    fn place_block(
        &mut self,
        trips: &[usize],
        mut put: impl FnMut(usize, Placement),
    ) -> Result<()> {
        let (radius, runtime) = (self.options.radius, self.runtime);
        let all = self.kept.outlines(trips, self.options.directed, runtime)?;
        let (order, limits) = (search_order(all.forward()), |_| Limits::within(radius));
        let nearest = self.index.nearest(&all, &order, &limits, runtime)?;
        let mut rest = Vec::new();
        for (at, nearest) in nearest.into_iter().enumerate() {
            let Some(Neighbor { index, gap }) = nearest else {
                rest.push(at);
                continue;
            };
            let reach = all.in_lock_step(at, self.index.outline(index));
            put(
                at,
                Placement {
                    medoid: self.busy[index],
                    gap,
                    reach,
                },
            );
        }
        runtime.advance((trips.len() - rest.len()) as u64)?;
        let outlines = all.select(&rest)?;
        drop(all);
        let everywhere = Neighborhoods::of_all(&outlines, runtime)?;
        let (mut busy, mut large, mut joined) = (Vec::new(), Vec::new(), vec![None; rest.len()]);
        for (center, members) in cover(&outlines, &everywhere, radius, 2, runtime)? {
            busy.extend((members.len() > KEPT_TRIPS).then_some(center));
            large.extend((members.len() >= self.min_trips).then_some(center));
            for Neighbor { index, gap } in members {
                joined[index] = Some((center, gap));
            }
        }
        // Only the large routes draw the trips that they are nearest to. Small ones would take
        // trips from those that they lie beside, and fewer would be in a route of `min_trips`.
        let reached = members::reach(&outlines, &large, &everywhere, radius)?;
        let nearest = members::settle(&large, &reached, rest.len(), self.min_trips);
        for (index, joined) in joined.into_iter().enumerate() {
            // Rounding can put a medoid just within the radius of another.
            let is_medoid = joined.is_some_and(|(center, _)| center == index);
            let drawn = nearest.medoids.get(nearest.labels[index]);
            let drawn = drawn.map(|&center| (center, nearest.distances[index]));
            if let Some((center, gap)) = drawn.filter(|_| !is_medoid).or(joined) {
                let medoid = trips[rest[center]];
                let reach = outlines.in_lock_step(index, outlines.forward().path(center));
                put(rest[index], Placement { medoid, gap, reach });
            }
        }
        self.busy.extend(busy.iter().map(|&at| trips[rest[at]]));
        self.index.add(&outlines.forward().select(&busy)?)
    }
}
