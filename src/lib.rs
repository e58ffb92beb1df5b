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
//! | Job | Start at |
//! |---|---|
//! | Trips and stops in a raw log | [`trips`] |
//! | Distances | [`distance`], [`pdist`], [`cdist`], [`align`] |
//! | Nearest neighbours | [`search()`], [`neighbor_graph`], [`VPTree`] |
//! | Paths that go along a line | [`passing()`] |
//! | Movers that were together | [`encounters()`] |
//! | The stretches of paths that match a part | [`find()`] |
//! | The routes that trips repeat, odd trips and mean paths | [`routes`] |
//! | Clusters of paths | [`cluster()`], [`spectral`], [`hdbscan`], [`kmedoids`], [`agglomerative`], [`dbscan`], [`choose_k`] |
//! | Shared stretches of paths | [`traclus`] |
//! | Shoppers in a store | [`retail`] |
//! | More points than fit in memory | [`cluster_stream`], [`StreamClusterer`] |
//!
//! The default features `las`, `pcd` and `e57` are for those formats of point clouds. `python` is
//! for the wheel alone.

mod bound;
mod check;
mod cluster;
mod encounters;
mod engine;
mod error;
mod find;
mod gap;
pub mod gps;
mod measure;
mod pairwise;
mod passing;
#[cfg(feature = "python")]
mod python;
pub mod recurrence;
pub mod retail;
pub mod routes;
mod runtime;
mod search;
mod simplify;
mod statistics;
mod stream;
#[doc(hidden)]
pub mod table;
pub mod traclus;
mod trajectory;
pub mod trips;

pub use bound::{LowerBound, Sketches};
pub use cluster::{By, Comparison, Exemplars, Hdbscan, Method, Spectral, hdbscan, spectral};
pub use cluster::{ChooseK, Criterion, KChoice, Support, choose_k, silhouette};
pub use cluster::{
    Clustering, Cut, Dbscan, Dendrogram, DenseClusters, Distances, FULL_MATRIX_ITEMS, KMedoids,
    Linkage, Merge, Outcome, Precision, RECIPE_POINTS, Recipe, Values, agglomerative,
    agglomerative_with_dendrogram, assign, cluster, dbscan, dbscan_matrix, kmedoids, linkage,
};
pub use encounters::{Encounter, EncounterOptions, Encounters, encounters};
pub use engine::{Alignment, Step, Tile, Workspace};
pub use error::{Bytes, Error, PointFault, Result};
pub use find::{FindOptions, Hit, find};
pub use measure::*;
pub use pairwise::{Float, Item, Pairs, align, cdist, distance, pdist};
pub use passing::{Passes, passing};
pub use runtime::{Progress, Runtime, SimdLevel};
pub use search::{Neighbors, Searcher, Storable, VPTree, Wanted, neighbor_graph, search};
pub use simplify::simplify;
pub use stream::{Condition, SourceOptions, list_tiles};
pub use stream::{Crs, Degrees, Embedding, Field, LasHeader, Scalar, Schema, Vlr};
pub use stream::{
    Facilities, FacilityOptions, Focus, Hierarchy, Iterations, Level, MergePart, Origin, PointFile,
    PointSource, Points, StreamClusterer, StreamOptions, cluster_stream, facility_location,
};
pub use trajectory::{
    Collection, EARTH_RADIUS, Growable, Reference, Sequences, Space, Spacing, Trajectories,
    TrajectoriesBuilder, Vocabulary, percentile_paths, resample, symbolize,
};
