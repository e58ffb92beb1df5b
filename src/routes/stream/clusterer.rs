//! Taking trips as they come.

use std::borrow::Cow;
use std::fs;
use std::hash::BuildHasher;
use std::path::Path;

use foldhash::quality::FixedState;
use rayon::prelude::*;
use serde_json::json;

use super::contents::Contents;
use super::kept::KeptFiles;
use super::live::LiveRoutes;
use super::placement::Placements;
use super::{RouteHierarchy, RouteStreamOptions};
use crate::gap::{Outlines, POINTS};
use crate::runtime::Footprint;
use crate::stream::journal::Journal;
use crate::stream::store::{Folder, KEPT_TRIPS};
use crate::trajectory::outlines;
use crate::{Collection, Error, Result, Runtime, Space, Trajectories};

/// Finds routes among trips as they are pushed, in memory that follows the number of routes. The
/// routes do not depend on the sizes of the batches.
///
/// To continue a run that was stopped, push the same trips again from the start: those that were
/// done are checked, but not searched for again.
///
/// ```
/// use pathkin::routes::{RouteClusterer, RouteStreamOptions};
/// use pathkin::{Runtime, Space, Trajectories};
///
/// let lanes = |ys: [f64; 2]| ys.map(|y| [[0.0, y], [100.0, y]]);
/// let batch = |ys| Trajectories::from_paths(lanes(ys), Space::Planar);
/// let runtime = Runtime::new();
/// let mut stream = RouteClusterer::new(None, &RouteStreamOptions::new(5.0))?;
/// assert_eq!(stream.push(&batch([0.0, 50.0])?, &runtime)?, [0, 1]);
/// assert_eq!(stream.push(&batch([1.0, 2.0])?, &runtime)?, [0, 0]);
/// let hierarchy = stream.finish(&runtime)?;
/// assert_eq!(hierarchy.levels()[0].weights(), [3, 1]);
/// assert_eq!(hierarchy.routes(None, &runtime)?.clustering.medoids, [2]);
/// # Ok::<(), pathkin::Error>(())
/// ```
pub struct RouteClusterer {
    options: RouteStreamOptions,
    live: LiveRoutes,
    /// From the first trip on.
    kept: Option<Contents>,
    placements: Placements,
    /// Each trip is a step, whose outcome is the slot of its route.
    journal: Journal,
    folder: Folder,
    takes_trips: bool,
    is_finished: bool,
}

impl RouteClusterer {
    /// Starts a run into the folder `out`, or into a temporary one.
    ///
    /// # Errors
    /// If an option is out of range, or `out` holds anything but an unfinished run with these options.
    pub fn new(out: Option<&Path>, options: &RouteStreamOptions) -> Result<Self> {
        options.check()?;
        let (folder, resumed) = match out {
            Some(path) => Folder::claim(path, &json!(options))?,
            None => (Folder::temporary()?, 0),
        };
        Ok(Self {
            options: *options,
            live: LiveRoutes::new(*options),
            kept: None,
            placements: Placements::open(&folder)?,
            journal: Journal::open(&folder, resumed)?,
            folder,
            takes_trips: true,
            is_finished: false,
        })
    }

    /// The number of trips taken so far.
    pub fn trip_count(&self) -> usize {
        self.live.trips
    }

    /// The number of routes opened so far, which is the number that the next new one will have.
    pub fn route_count(&self) -> usize {
        self.live.opened
    }

    /// Adds the next trips, and returns each one's route so far. Routes are numbered as they open.
    ///
    /// # Errors
    /// If the trips cannot be compared with the earlier ones; then none of them is taken. After an
    /// error in writing, or cancellation, push on from [`Self::trip_count`].
    pub fn push(&mut self, trips: &Trajectories, runtime: &Runtime) -> Result<Vec<usize>> {
        self.check_open()?;
        trips.check_comparable(trips)?;
        runtime.plan(2 * trips.len() as u64);
        let mut routes = Vec::with_capacity(trips.len());
        while routes.len() < trips.len() {
            // Routes retire between blocks, wherever the batches end.
            let (taken, block) = (self.trip_count(), self.options.block_size);
            let mut len = (trips.len() - routes.len()).min(block - taken % block);
            if taken < self.journal.written {
                len = len.min(self.journal.written - taken);
            }
            let piece = if len == trips.len() {
                Cow::Borrowed(trips)
            } else {
                Cow::Owned(trips.select(&Vec::from_iter(routes.len()..routes.len() + len))?)
            };
            routes.extend(runtime.install(|| self.take(&piece, runtime))?);
        }
        Ok(routes)
    }

    /// The hierarchy of the trips so far, in a temporary folder. The run is not affected.
    ///
    /// # Errors
    /// If there are no trips yet, or writing fails.
    pub fn snapshot(&self, runtime: &Runtime) -> Result<RouteHierarchy> {
        self.check_open()?;
        let contents = self.kept.as_ref().ok_or(Error::NoPaths)?;
        let mut folder = Folder::temporary()?;
        for name in KEPT_TRIPS {
            runtime.check()?;
            fs::copy(self.folder.file(name), folder.file(name))
                .map_err(Error::io(folder.file(name)))?;
        }
        let unsettled = self.live.unsettled(&self.placements, contents.clone());
        unsettled.settle(&mut folder, runtime)
    }

    /// Ends the stream. If it fails it can be called again, but no more trips can be pushed.
    ///
    /// # Errors
    /// If there are no trips, or fewer than the run that this one continues had, or writing fails.
    pub fn finish(&mut self, runtime: &Runtime) -> Result<RouteHierarchy> {
        if self.is_finished {
            return Err(Error::StreamEnded);
        } else if self.trip_count() < self.journal.written {
            return Err(self.folder.other_run("more trips"));
        }
        self.folder.check_owner()?;
        let contents = self.kept.as_ref().ok_or(Error::NoPaths)?;
        self.takes_trips = false;
        self.live.close();
        self.journal.checkpoint(&self.folder)?;
        let unsettled = self.live.unsettled(&self.placements, contents.clone());
        let hierarchy = unsettled.settle(&mut self.folder, runtime)?;
        self.is_finished = true;
        Ok(hierarchy)
    }

    fn check_open(&self) -> Result<()> {
        if !self.takes_trips {
            return Err(Error::StreamEnded);
        }
        self.folder.check_owner()
    }

    /// Takes all of these trips or none. They lie in one block, and an earlier run had all or none.
    fn take(&mut self, trips: &Trajectories, runtime: &Runtime) -> Result<Vec<usize>> {
        let (first, mut contents) = (self.trip_count(), Contents::like(trips));
        if let Some(known) = &self.kept {
            contents = known.joined(&contents)?;
        }
        self.journal.checkpoint_if_due(&self.folder)?;
        if first.is_multiple_of(self.options.block_size) {
            self.live.start_block()?;
        }
        Footprint::OUTLINES.check(trips)?;
        let forward = outlines(trips, POINTS, runtime)?;
        let outlines = Outlines::from_forward(forward, trips.space(), self.options.directed)?;
        let digests = digests(trips);
        let slots = if first < self.journal.written {
            self.journal.recall(first, &digests)?
        } else {
            let (slots, placements): (_, Vec<_>) =
                self.live.place(&outlines, runtime)?.into_iter().unzip();
            self.placements.write(first, &placements)?;
            Some(slots)
        };
        let opened = slots.and_then(|slots| Some((self.live.openers(&slots)?, slots)));
        let (openers, slots) = opened.ok_or_else(|| self.folder.other_run("other trips"))?;
        let medoids = outlines.select(&openers)?;
        let is_kept = self.live.to_keep(&slots);
        let kept = (0..trips.len())
            .zip(first..)
            .filter(|&(trip, _)| is_kept[trip]);
        let files = KeptFiles::open(&self.folder, trips.dimension())?;
        let contents = files.write(contents, trips, &kept.collect::<Vec<_>>())?;
        runtime.advance(trips.len() as u64)?;
        if first == self.journal.written {
            let steps = digests
                .iter()
                .zip(&slots)
                .map(|(&digest, &slot)| [digest, slot as u64]);
            self.journal.record(first, &steps.collect::<Vec<_>>())?;
        }
        let routes = self.live.join(&slots, &is_kept, &medoids)?;
        self.kept = Some(contents);
        Ok(routes)
    }
}

impl Drop for RouteClusterer {
    /// Keeps the work done since the last checkpoint, if the disk allows.
    fn drop(&mut self) {
        let _ = self.journal.checkpoint(&self.folder);
    }
}

/// Of each trip, all that its route can depend on.
fn digests(trips: &Trajectories) -> Vec<u64> {
    let space = (trips.space() == Space::Geographic, trips.dimension());
    let digest = |trip| {
        let bits: &[u64] = bytemuck::cast_slice(trips.path(trip));
        FixedState::default().hash_one((space, bits))
    };
    (0..trips.len()).into_par_iter().map(digest).collect()
}
