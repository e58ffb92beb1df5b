//! Trajectory similarity and clustering on SIMD lanes and all cores.
//!
//! Paths go into [`Trajectories`], and strings or other tokens into [`Sequences`]. A [`Measure`]
//! says how far apart two items are. A [`Runtime`] holds the threads, progress and cancellation
//! of a call, whose result is the same on any number of threads.
//!
//! ```
//! use pathkin::{DiscreteFrechet, Runtime, Space, Trajectories, cluster, pdist};
//!
//! let lanes = [0.0, 1.0, 50.0, 51.0].map(|y| [[0.0, y], [10.0, y]]);
//! let paths = Trajectories::from_paths(lanes, Space::Planar)?;
//! let runtime = Runtime::new();
//!
//! let matrix: Vec<f64> = pdist(&paths, &DiscreteFrechet, &runtime)?;
//! assert_eq!(matrix, [1.0, 50.0, 51.0, 49.0, 50.0, 1.0]);
//! assert_eq!(cluster(&paths, 2, &runtime)?.labels, [0, 0, 1, 1]);
//! # Ok::<(), pathkin::Error>(())
//! ```
//!
//! The crate's root has the collections, the measures and the function to start at for each job.
//! Its options, its results and its relatives are in the job's module.
//!
//! | Job | Start at | Module |
//! |---|---|---|
//! | Holding and resampling paths | [`Trajectories`], [`Sequences`] | [`trajectory`] |
//! | Trips and stops in a raw log | [`trips::trips`] | [`trips`] |
//! | The routes that trips repeat | [`routes::routes`], [`routes::RouteClusterer`] | [`routes`] |
//! | Distances | [`distance`], [`pdist`], [`cdist`], [`align`] | [`pairwise`], [`measure`] |
//! | Nearest neighbours | [`search()`], [`neighbor_graph`], [`VPTree`] | [`mod@search`] |
//! | Clusters | [`cluster()`], [`kmedoids`], [`agglomerative`], [`dbscan`], [`choose_k`] | [`mod@cluster`] |
//! | The stretches that match a part | [`find()`] | [`mod@find`] |
//! | Paths that go along a line | [`passing()`] | [`mod@passing`] |
//! | Movers that were together | [`encounters()`] | [`mod@encounters`] |
//! | Shared stretches of paths | [`traclus::traclus`] | [`traclus`] |
//! | Shoppers in a store | [`retail::extract_visits`] | [`retail`] |
//! | More points than fit in memory | [`cluster_stream`], [`StreamClusterer`] | [`stream`] |
//! | A measure of your own | [`recurrence::Recurrence`], [`Measure`] | [`recurrence`] |
//!
//! The default features `las`, `pcd` and `e57` are for those formats of point clouds. `python` is
//! for the wheel alone.

mod bound;
mod check;
pub mod cluster;
pub mod encounters;
mod engine;
pub mod error;
mod extremes;
pub mod find;
mod gap;
pub mod gps;
pub mod measure;
pub mod pairwise;
pub mod passing;
#[cfg(feature = "python")]
mod python;
pub mod recurrence;
pub mod retail;
pub mod routes;
pub mod runtime;
pub mod search;
mod simplify;
mod statistics;
#[cfg_attr(
    not(feature = "las"),
    allow(dead_code, reason = "some of it serves only the writers of LAS")
)]
pub mod stream;
#[doc(hidden)]
pub mod table;
pub mod traclus;
pub mod trajectory;
pub mod trips;

pub use cluster::{
    Cut, Distances, Linkage, Precision, agglomerative, choose_k, cluster, dbscan, kmedoids,
};
pub use encounters::encounters;
pub use error::{Error, Result};
pub use find::find;
pub use measure::{
    DiscreteFrechet, Dtw, Edit, Edr, Erp, Euclidean, Frechet, Hausdorff, Lcss, Measure, Metric,
    Sspd, Synchronous, Tile, Twed, Warping, WeightedEdit, Workspace,
};
pub use pairwise::{align, cdist, distance, pdist};
pub use passing::passing;
pub use runtime::Runtime;
pub use search::{VPTree, Wanted, neighbor_graph, search};
pub use stream::{PointFile, PointSource, Points, StreamClusterer, StreamOptions, cluster_stream};
pub use trajectory::{Collection, Sequences, Space, Trajectories, Vocabulary};

// Inside the crate, the public names that many modules share can be had from here.
#[allow(
    clippy::wildcard_imports,
    reason = "they are the lists of the modules' exports"
)]
use {
    cluster::*, error::*, find::*, measure::*, pairwise::*, runtime::*, search::*, stream::*,
    trajectory::*,
};
