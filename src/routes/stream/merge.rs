//! One hierarchy of routes from several that were made apart.

use std::borrow::Borrow;
use std::path::Path;

use serde_json::json;

use super::RouteHierarchy;
use super::hierarchy::CHUNK;
use super::kept::KeptFiles;
use super::placement::{Placement, Placements};
use super::settle::Unsettled;
use crate::stream::store::{Folder, KEPT_TRIPS, REACHES};
use crate::{Error, Result, Runtime, check};

impl RouteHierarchy {
    /// The hierarchy of the trips of `parts`, joined end to end in that order. Each part is opened
    /// in its turn, so there can be more than could be open at once.
    ///
    /// A route whose trips are all kept in its part is found anew, with those of the other parts.
    /// Any other keeps its medoid, since only the trips could show that another is near enough. The
    /// result is written to the folder `out` or a temporary one, and no longer needs the parts.
    ///
    /// # Errors
    /// If there are no parts, their radii, directions or references differ, one is damaged, `out` is
    /// not new or empty, or writing fails.
    pub fn merge(
        parts: impl IntoIterator<Item = Result<impl Borrow<Self>>>,
        out: Option<&Path>,
        runtime: &Runtime,
    ) -> Result<Self> {
        Self::merge_primed(parts, &[], out, runtime)
    }

    /// As [`RouteHierarchy::merge`], where part `i` began with the first `primers[i]` trips of the
    /// first part, which are not counted again. Streams that begin alike open the same routes, so a
    /// road that is busy in all the parts is one route here too.
    ///
    /// # Errors
    /// Also if a primer is longer than the first part or its first block.
    pub fn merge_primed(
        parts: impl IntoIterator<Item = Result<impl Borrow<Self>>>,
        primers: &[usize],
        out: Option<&Path>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut folder = match out {
            Some(path) => Folder::claim(path, &json!("merge"))?.0,
            None => Folder::temporary()?,
        };
        let placements = Placements::open(&folder)?;
        let mut all = None;
        for (number, part) in parts.into_iter().enumerate() {
            let part = part?;
            let part = part.borrow();
            let all = all.get_or_insert_with(|| Unsettled {
                options: part.options(),
                trips: 0,
                placements: &placements,
                fixed: Vec::new(),
                kept: part.kept.contents.emptied(),
            });
            let primer = primers.get(number).copied().unwrap_or(0);
            let most = all.options.block_size.min(all.trips).min(part.trip_count());
            check::within("a primer", primer, 0..=most)?;
            all.append(part, primer, &folder, runtime)?;
        }
        let mut all = all.ok_or(Error::NoPaths)?;
        all.fixed.sort_unstable();
        all.fixed.dedup();
        all.settle(&mut folder, runtime)
    }
}

impl Unsettled<'_> {
    fn append(
        &mut self,
        part: &RouteHierarchy,
        primer: usize,
        folder: &Folder,
        runtime: &Runtime,
    ) -> Result<()> {
        let [ours, theirs] = [self.options, part.options()].map(|it| (it.radius, it.directed));
        if ours != theirs {
            let expected = format!("{ours:?}, as in the first");
            return Err(Error::option(
                "the radius and `directed` of every part",
                expected,
                theirs,
            ));
        }
        self.kept = self.kept.joined(&part.kept.contents)?;
        let (first, finest) = (self.trips, part.stack.checked_level(0)?);
        if !part
            .reaches
            .iter()
            .all(|reach| (0.0..f64::INFINITY).contains(reach))
        {
            return Err(part.stack.damaged(REACHES));
        }
        finest.release(0..finest.len());
        let renumbered = |trip: usize| trip.checked_sub(primer).map_or(trip, |own| first + own);
        let medoid = |route: usize| renumbered(finest.indices()[route] as usize);
        let mut skipped = 0;
        part.for_each_chunk(|labels, gaps| {
            let place = |(&label, &gap): (&i32, &f64)| Placement {
                medoid: medoid(label as usize),
                gap,
                reach: part.reaches[label as usize],
            };
            let own = labels.iter().zip(gaps).skip(primer - skipped);
            let placements: Vec<_> = own.map(place).collect();
            skipped += labels.len() - placements.len();
            self.placements.write(self.trips, &placements)?;
            self.trips += placements.len();
            runtime.check()
        })?;
        let files = KeptFiles::open(folder, self.kept.dimension)?;
        let mut not_kept = finest.weights().to_vec();
        for trips in part.kept.indices.chunks(CHUNK) {
            let mut trips: Vec<_> = trips.iter().map(|&trip| trip as usize).collect();
            for &trip in &trips {
                let label = part.finest_labels().get(trip);
                not_kept[*label.ok_or_else(|| part.stack.damaged(KEPT_TRIPS[0]))? as usize] -= 1;
            }
            trips.retain(|&trip| trip >= primer);
            part.kept.for_each_piece(&trips, |trips, paths| {
                let wanted: Vec<_> = trips
                    .iter()
                    .map(|&trip| renumbered(trip))
                    .enumerate()
                    .collect();
                self.kept = files.write(self.kept.clone(), paths, &wanted)?;
                runtime.check()
            })?;
        }
        for medoid in (0..finest.len())
            .filter(|&route| not_kept[route] > 0)
            .map(medoid)
        {
            self.fixed.push(medoid);
            // The first part may have put this trip of the primer into another route.
            if medoid < primer {
                self.placements.write(medoid, &[Placement::alone(medoid)])?;
            }
        }
        Ok(())
    }
}
