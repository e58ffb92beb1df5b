//! From the placements of a run to its finished folder.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde_json::json;

use super::contents::Contents;
use super::hierarchy::Manifest;
use super::kept::{Kept, KeptFiles};
use super::loose::Placer;
use super::placement::{Placement, Placements};
use super::upper::build_levels;
use super::{RouteHierarchy, RouteStreamOptions};
use crate::routes::radius::usual_min_trips;
use crate::runtime::{Footprint, Mapping};
use crate::stream::level::Centers;
use crate::stream::store::{
    CenterFiles, ColumnFile, Folder, GAPS, LABELS, MappedFolder, REACHES, check_label,
};
use crate::{Result, Runtime};

/// How many blocks of loose trips are sorted together, which is what bounds the memory.
const BLOCKS_A_ROUND: usize = 32;
/// The steps of progress that a loose trip stands for: its key, its outline and its route.
const STEPS_A_TRIP: usize = 3;

/// Trips that all have a placement, though that of a loose one is yet to change.
pub(super) struct Unsettled<'a> {
    pub options: RouteStreamOptions,
    pub trips: usize,
    pub placements: &'a Placements,
    /// The medoids of the fixed routes. Every trip of another route is kept.
    pub fixed: Vec<usize>,
    pub kept: Contents,
}

impl Unsettled<'_> {
    /// Finishes `folder`, which has the kept trips. After a failure it can be done again.
    pub fn settle(self, folder: &mut Folder, runtime: &Runtime) -> Result<RouteHierarchy> {
        KeptFiles::open(folder, self.kept.dimension)?.seal(&self.kept)?;
        runtime.plan((STEPS_A_TRIP * self.kept.trips) as u64);
        let written = &*folder;
        let levels = runtime.install(|| {
            let routes = self.write_finest(written, runtime)?;
            build_levels(written, &self.kept, routes, self.options, runtime)
        })?;
        let manifest = Manifest::new(self.trips, levels, self.options, self.kept);
        folder.finish_with(&json!(manifest))?;
        RouteHierarchy::open(folder.mapped()?)
    }

    /// Returns the number of routes.
    fn write_finest(&self, folder: &Folder, runtime: &Runtime) -> Result<usize> {
        let mut mapped = MappedFolder::new(folder.path(), Mapping::open)?;
        let kept = Kept::load(&mut mapped, self.kept.clone())?;
        let min_trips = usual_min_trips(self.trips);
        let mut placer = Placer::new(self.options, min_trips, &kept, &self.fixed, runtime)?;
        let mut finest = Finest::open(folder, self.kept.outline_len())?;
        let fixed: HashSet<_> = self.fixed.iter().copied().collect();
        let is_loose = |placement: &Placement| !fixed.contains(&placement.medoid);
        let (mut next, block) = (0, self.options.block_size);
        while next < self.trips {
            let (mut chunks, mut loose) = (Vec::<Range<usize>>::new(), Vec::new());
            while next < self.trips && loose.len() < BLOCKS_A_ROUND * block {
                runtime.check()?;
                let chunk = next..self.trips.min(next + block);
                let trips = self.placements.read(chunk.clone())?.into_iter().zip(next..);
                loose.extend(trips.filter(|(it, _)| is_loose(it)).map(|(_, trip)| trip));
                next = chunk.end;
                chunks.push(chunk);
            }
            Footprint::SORTING.check_counts(|| (0, loose.len()))?;
            let mut settled = placer.place(&loose)?.into_iter();
            for chunk in chunks {
                runtime.check()?;
                let mut placements = self.placements.read(chunk.clone())?;
                let loose = placements.iter_mut().filter(|it| is_loose(it));
                loose.zip(&mut settled).for_each(|(old, new)| *old = new);
                finest.label(chunk.start, &placements)?;
            }
            finest.write_routes(&kept, block, runtime)?;
            finest.forget_all_but(&placer.busy);
        }
        finest.seal(self.trips)
    }
}

/// The trips that a route has so far.
struct Tally {
    medoid: usize,
    label: i32,
    trips: i64,
    radius: f64,
    reach: f64,
    is_written: bool,
}

/// The finest level while it is written. Its routes are in the order of their first trips.
struct Finest {
    centers: CenterFiles,
    reaches: ColumnFile<f64>,
    labels: ColumnFile<i32>,
    gaps: ColumnFile<f64>,
    /// The routes that more trips may join, with rising labels.
    tallies: Vec<Tally>,
    positions: HashMap<usize, usize>,
    len: usize,
    written: usize,
}

impl Finest {
    fn open(folder: &Folder, outline_len: usize) -> Result<Self> {
        Ok(Self {
            centers: CenterFiles::open(folder, 0, outline_len)?,
            reaches: ColumnFile::open(folder.file(REACHES), None)?,
            labels: ColumnFile::open(folder.file(LABELS), None)?,
            gaps: ColumnFile::open(folder.file(GAPS), None)?,
            tallies: Vec::new(),
            positions: HashMap::default(),
            len: 0,
            written: 0,
        })
    }

    /// Writes the labels and the gaps of the trips from `first` on.
    fn label(&mut self, first: usize, placements: &[Placement]) -> Result<()> {
        check_label(self.len + placements.len())?;
        let (mut labels, mut gaps) = (Vec::new(), Vec::new());
        for &Placement { medoid, gap, reach } in placements {
            let position = *self.positions.entry(medoid).or_insert(self.tallies.len());
            if position == self.tallies.len() {
                self.tallies.push(Tally {
                    medoid,
                    label: self.len as i32,
                    trips: 0,
                    radius: 0.0,
                    reach: 0.0,
                    is_written: false,
                });
                self.len += 1;
            }
            let tally = &mut self.tallies[position];
            (tally.trips, tally.is_written) = (tally.trips + 1, false);
            (tally.radius, tally.reach) = (tally.radius.max(gap), tally.reach.max(reach));
            labels.push(tally.label);
            gaps.push(gap);
        }
        self.labels.write(first, &labels)?;
        self.gaps.write(first, &gaps)
    }

    /// Writes the routes that are new since the last call.
    fn write_routes(&mut self, kept: &Kept, block: usize, runtime: &Runtime) -> Result<()> {
        let first_new = self.tallies.len() - (self.len - self.written);
        for tallies in self.tallies[first_new..].chunks_mut(block) {
            let medoids: Vec<_> = tallies.iter().map(|tally| tally.medoid).collect();
            let outlines = kept.outlines(&medoids, true, runtime)?;
            let (mut centers, mut reaches) = (Centers::default(), Vec::new());
            for (index, tally) in tallies.iter_mut().enumerate() {
                let outline = outlines.forward().path(index);
                centers.push(outline, tally.trips, tally.medoid as i64, tally.radius);
                reaches.push(tally.reach);
                tally.is_written = true;
            }
            self.centers.write(self.written, &centers)?;
            self.reaches.write(self.written, &reaches)?;
            self.written += tallies.len();
        }
        Ok(())
    }

    fn forget_all_but(&mut self, medoids: &[usize]) {
        let medoids: HashSet<_> = medoids.iter().collect();
        self.tallies.retain(|tally| medoids.contains(&tally.medoid));
        self.positions = self
            .tallies
            .iter()
            .map(|tally| tally.medoid)
            .zip(0..)
            .collect();
    }

    /// Returns the number of routes.
    fn seal(self, trips: usize) -> Result<usize> {
        for tally in self.tallies.iter().filter(|tally| !tally.is_written) {
            let row = tally.label as usize;
            self.centers.weights.write(row, &[tally.trips])?;
            self.centers.radii.write(row, &[tally.radius])?;
            self.reaches.write(row, &[tally.reach])?;
        }
        self.labels.seal(trips)?;
        self.gaps.seal(trips)?;
        self.reaches.seal(self.len)?;
        self.centers.seal(self.len).map(|()| self.len)
    }
}
