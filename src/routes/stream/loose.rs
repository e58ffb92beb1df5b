//! Finding the routes of loose trips, a block at a time.

use rayon::prelude::*;

use super::blocks::{Keyed, blocks, search_order};
use super::kept::Kept;
use super::placement::Placement;
use super::{KEPT_TRIPS, RouteStreamOptions};
use crate::gap::{GrowingIndex, Limits, Neighbor, Neighborhoods};
use crate::routes::cover::cover;
use crate::{Result, Runtime};

/// Puts loose trips into busy routes where it can, and covers the rest.
pub(super) struct Placer<'a> {
    options: RouteStreamOptions,
    kept: &'a Kept,
    /// The medoids of the fixed routes, and of the busy ones that earlier blocks have opened.
    pub busy: Vec<usize>,
    index: GrowingIndex,
    runtime: &'a Runtime,
}

impl<'a> Placer<'a> {
    pub fn new(
        options: RouteStreamOptions,
        kept: &'a Kept,
        fixed: &[usize],
        runtime: &'a Runtime,
    ) -> Result<Self> {
        let outlines = kept.outlines(fixed, true, runtime)?;
        let mut index = GrowingIndex::new(&outlines)?;
        index.add(outlines.forward())?;
        Ok(Self {
            options,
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
        // A trip stays with the first route to cover it. Were it to go to the nearest, small routes
        // would take trips from those that they lie beside, and fewer would be busy.
        let mut busy = Vec::new();
        for (center, members) in cover(&outlines, &everywhere, radius, 2, runtime)? {
            let medoid = trips[rest[center]];
            if members.len() > KEPT_TRIPS {
                busy.push(center);
                self.busy.push(medoid);
            }
            for Neighbor { index, gap } in members {
                let reach = outlines.in_lock_step(index, outlines.forward().path(center));
                put(rest[index], Placement { medoid, gap, reach });
            }
        }
        self.index.add(&outlines.forward().select(&busy)?)
    }
}
