//! The stored result of a stream of trips.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::RouteStreamOptions;
use super::contents::Contents;
use super::kept::Kept;
use crate::routes::Routes;
use crate::routes::radius::usual_min_trips;
use crate::runtime::{Allocation, Mapping, Stored};
use crate::stream::level::Cloud;
use crate::stream::stack::Stack;
use crate::stream::store::{
    Folder, GAPS, LABELS, MappedFolder, REACHES, Records, level_file, load_manifest,
};
use crate::stream::{Embedding, Level};
use crate::{Clustering, Reference, Result, Runtime, Trajectories, check};

const FORMAT: &str = "pathkin-routes";
const VERSION: u64 = 1;
/// Values that are read at a time.
pub(super) const CHUNK: usize = 1 << 18;

type NamedFile<'a> = (&'a str, Cow<'a, [u8]>);

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    format: String,
    version: u64,
    trips: usize,
    /// The number of medoids on each level, finest first.
    levels: Vec<usize>,
    settings: RouteStreamOptions,
    kept: Contents,
}

impl Manifest {
    pub fn new(
        trips: usize,
        levels: Vec<usize>,
        settings: RouteStreamOptions,
        kept: Contents,
    ) -> Self {
        let (format, version) = (FORMAT.into(), VERSION);
        Self {
            format,
            version,
            trips,
            levels,
            settings,
            kept,
        }
    }

    fn is_sound(&self) -> bool {
        let sizes = [self.version as usize, self.trips, self.kept.dimension];
        self.levels.last() == Some(&1)
            && !sizes.iter().chain(&self.levels).any(|&size| size == 0)
            && self.settings.check().is_ok()
    }
}

/// Levels of medoids, from the routes up to a single root, mapped from a folder of `.npy` files.
/// The files may be removed or replaced while it is in use, but must not be rewritten in place.
#[derive(Debug)]
pub struct RouteHierarchy {
    options: RouteStreamOptions,
    pub(super) kept: Kept,
    pub(super) gaps: Stored<f64>,
    /// For each route, a distance in lock step from its medoid that none of its trips exceeds.
    pub(super) reaches: Stored<f64>,
    /// Last, so that the files are unmapped before a temporary folder is removed.
    pub(super) stack: Stack,
}

/// Medoids that together stand for every trip exactly once.
#[derive(Clone, Copy, Debug)]
pub struct RouteLevel<'a> {
    level: &'a Level,
    kept: &'a Kept,
}

impl<'a> RouteLevel<'a> {
    /// The medoids, as they were pushed. They are read from the folder by each call.
    ///
    /// # Errors
    /// If they do not fit in memory, or the folder is damaged.
    pub fn medoids(self) -> Result<Trajectories> {
        self.kept.paths(&Vec::from_iter(
            self.indices().iter().map(|&trip| trip as usize),
        ))
    }

    /// How many trips each medoid stands for.
    pub fn weights(self) -> &'a [i64] {
        self.level.weights()
    }

    /// Each medoid's position in the stream.
    pub fn indices(self) -> &'a [i64] {
        self.level.indices()
    }

    /// For each medoid, a gap that none of its trips exceeds. On the finest level it is the least
    /// such gap, and within the radius.
    pub fn radii(self) -> &'a [f64] {
        self.level.radii()
    }

    /// Each medoid's position in the next coarser level, or -1 where there is none.
    pub fn parents(self) -> &'a [i32] {
        self.level.parents()
    }
}

impl RouteHierarchy {
    /// Maps the hierarchy in `folder`. No array takes up memory until it is used.
    ///
    /// # Errors
    /// If the run did not finish, a file is missing or damaged, or the format is a later one.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open(MappedFolder::new(folder.as_ref(), Mapping::of_copy)?)
    }

    pub(super) fn open(mut folder: MappedFolder) -> Result<Self> {
        let manifest = load_manifest(&mut folder, (FORMAT, VERSION), |json| {
            Manifest::deserialize(json).ok().filter(Manifest::is_sound)
        })?;
        let outlines = Arc::new(Cloud {
            dimension: manifest.kept.outline_len(),
            embedding: Embedding::default(),
            records: Records::None,
        });
        Ok(Self {
            options: manifest.settings,
            kept: Kept::load(&mut folder, manifest.kept)?,
            gaps: folder.array(GAPS, &[manifest.trips])?,
            reaches: folder.array(REACHES, &manifest.levels[..1])?,
            stack: Stack::load(folder, &manifest.levels, manifest.trips, &outlines)?,
        })
    }

    /// Whether `folder` holds a hierarchy of routes, and not one of points.
    pub fn is_in(folder: &Path) -> bool {
        folder.join(REACHES).exists()
    }

    /// The name and the contents of each of its files.
    ///
    /// # Errors
    /// If the kept trips cannot be read, or do not fit in memory.
    pub fn files(&self) -> Result<Vec<NamedFile<'_>>> {
        let mapped = self
            .stack
            .folder
            .files()
            .map(|(name, bytes)| (name, bytes.into()));
        let read = self
            .kept
            .unmapped_files()?
            .map(|(name, bytes)| (name, bytes.into()));
        Ok(mapped.chain(read).collect())
    }

    /// A hierarchy in a temporary folder, from what [`Self::files`] gave.
    ///
    /// # Errors
    /// As [`RouteHierarchy::load`], or if writing fails.
    pub fn from_files(files: &[(&str, &[u8])]) -> Result<Self> {
        Self::open(Folder::holding(files)?.mapped()?)
    }

    /// Where the files are.
    pub fn folder(&self) -> &Path {
        &self.stack.folder.path
    }

    /// The options that it was made with.
    pub fn options(&self) -> RouteStreamOptions {
        self.options
    }

    /// What the coordinates and the times of the trips refer to.
    pub fn reference(&self) -> &Reference {
        &self.kept.contents.reference
    }

    /// The number of trips.
    pub fn trip_count(&self) -> usize {
        self.gaps.len()
    }

    /// The levels, finest first. The finest has the routes and the one-offs, in the order of their
    /// first trips. The last has one medoid.
    pub fn levels(&self) -> Vec<RouteLevel<'_>> {
        let (levels, kept) = (self.stack.levels.iter(), &self.kept);
        levels.map(|level| RouteLevel { level, kept }).collect()
    }

    /// For each trip, its medoid's position on the finest level. This copies nothing.
    pub fn finest_labels(&self) -> &[i32] {
        &self.stack.labels
    }

    /// For each trip, the position on `level` of the medoid above it.
    ///
    /// # Errors
    /// If there is no such level, or the labels do not fit in memory.
    pub fn labels(&self, level: usize, runtime: &Runtime) -> Result<Vec<i32>> {
        self.stack.labels(level, runtime)
    }

    /// The paths of some medoids, given by their positions in the stream.
    ///
    /// # Errors
    /// If they do not fit in memory, or one is not in the folder.
    pub fn paths(&self, medoids: &[usize]) -> Result<Trajectories> {
        self.kept.paths(medoids)
    }

    /// The routes of `min_trips` trips or more, as [`routes`](crate::routes::routes) gives them and
    /// with its default. A trip is with a medoid within the radius. In a stream of more than
    /// one block, that is not always the nearest.
    ///
    /// # Errors
    /// If `min_trips` is 0, the labels do not fit in memory, or the folder is damaged.
    pub fn routes(&self, min_trips: Option<usize>, runtime: &Runtime) -> Result<Routes> {
        let count = self.trip_count();
        let finest = &self.stack.levels[0];
        let min_trips = min_trips.unwrap_or(usual_min_trips(count));
        check::at_least("min_trips", min_trips, 1)?;
        let size = |route: usize| finest.weights()[route] as usize;
        let mut busy = Vec::from_iter((0..finest.len()).filter(|&route| size(route) >= min_trips));
        busy.sort_by_key(|&route| Reverse(size(route)));
        let ranks: HashMap<usize, usize> = busy.iter().copied().zip(0..).collect();
        let need = Allocation {
            what: "the route of each trip",
            advice: "the finest level's labels need no memory",
        };
        let (mut labels, mut distances) = (Vec::new(), Vec::new());
        need.reserve(&mut labels, count as u128)?;
        need.reserve(&mut distances, count as u128)?;
        runtime.plan(count as u64);
        self.for_each_chunk(|routes, gaps| {
            for (&route, &gap) in routes.iter().zip(gaps) {
                let rank = ranks.get(&(route as usize));
                labels.push(rank.copied().unwrap_or(Clustering::NOISE));
                distances.push(if rank.is_some() { gap } else { f64::NAN });
            }
            runtime.advance(gaps.len() as u64)
        })?;
        let medoid = |&route: &usize| finest.indices()[route] as usize;
        let medoids: Vec<_> = busy.iter().map(medoid).collect();
        if medoids.iter().any(|&trip| trip >= count) {
            return Err(self.stack.damaged(&level_file(0, "indices")));
        }
        Ok(Routes {
            clustering: Clustering {
                labels,
                medoids,
                distances,
                sample_size: None,
            },
            radius: self.options.radius,
            min_trips,
            suggested_radius: None,
        })
    }

    /// Calls `visit` with the finest labels and the gaps of a few trips at a time, all in range.
    pub(super) fn for_each_chunk(
        &self,
        mut visit: impl FnMut(&[i32], &[f64]) -> Result<()>,
    ) -> Result<()> {
        let routes = self.reaches.len();
        for first in (0..self.trip_count()).step_by(CHUNK) {
            let trips = first..self.trip_count().min(first + CHUNK);
            let labels = &self.stack.labels[trips.clone()];
            if labels.iter().any(|&label| label as usize >= routes) {
                return Err(self.stack.damaged(LABELS));
            }
            let gaps = &self.gaps[trips.clone()];
            if !gaps
                .iter()
                .all(|gap| (0.0..=self.options.radius).contains(gap))
            {
                return Err(self.stack.damaged(GAPS));
            }
            visit(labels, gaps)?;
            self.stack.labels.release(trips.clone());
            self.gaps.release(trips);
        }
        Ok(())
    }
}
