//! Clustering from the distances between all pairs.

mod agglomerative;
mod clustering;
mod dbscan;
mod distances;
mod kmedoids;
mod linkage;
mod matrix;
mod medoid;
mod recipe;
mod validate;

pub use agglomerative::{Cut, agglomerative, agglomerative_with_dendrogram};
pub use clustering::{Clustering, assign};
pub use dbscan::{Dbscan, DenseClusters, dbscan, dbscan_matrix};
pub use distances::{Distances, Precision};
pub use kmedoids::{KMedoids, kmedoids};
pub use linkage::{Dendrogram, Linkage, Merge, linkage};
pub use matrix::Values;
pub use recipe::{RECIPE_POINTS, cluster};
