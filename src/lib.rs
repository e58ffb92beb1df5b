//! Trajectory similarity and clustering on SIMD lanes and all cores.

mod bound;
mod cluster;
mod engine;
mod error;
mod measure;
mod pairwise;
#[cfg(feature = "python")]
mod python;
pub mod retail;
mod runtime;
mod search;
mod stream;
pub mod traclus;
mod trajectory;

pub use bound::{LowerBound, Sketches};
pub use cluster::{ChooseK, Criterion, KChoice, choose_k, silhouette};
pub use cluster::{
    Clustering, Cut, Dbscan, Dendrogram, DenseClusters, Distances, FULL_MATRIX_ITEMS, KMedoids,
    Linkage, Merge, Precision, RECIPE_POINTS, Values, agglomerative, agglomerative_with_dendrogram,
    assign, cluster, dbscan, dbscan_matrix, kmedoids, linkage,
};
pub use engine::{Tile, Workspace};
pub use error::{Bytes, Error, PointFault, Result};
pub use measure::{
    DiscreteFrechet, Dtw, DtwCost, Edit, Edr, Erp, Euclidean, Frechet, Hausdorff, Lcss, Match,
    Measure, Metric, Sspd, Warping, Windowed,
};
pub use pairwise::{Alignment, Float, Pairs, Step, align, cdist, distance, pdist};
pub use runtime::{Progress, Runtime, SimdLevel};
pub use search::{Neighbors, Searcher, Storable, VPTree, Wanted, neighbor_graph, search};
pub use stream::{
    Facilities, FacilityOptions, Focus, Hierarchy, Iterations, Level, PointFile, PointSource,
    Points, StreamClusterer, StreamOptions, cluster_stream, facility_location,
};
pub use trajectory::{
    Collection, EARTH_RADIUS, Sequences, Space, Spacing, Trajectories, TrajectoriesBuilder,
    Vocabulary, percentile_paths, resample, symbolize,
};
