//! Clustering from the distances between items.

mod agglomerative;
mod choose;
mod clustering;
mod dbscan;
mod distances;
mod kmedoids;
mod linkage;
mod matrix;
mod measured;
mod medoid;
mod recipe;
mod silhouette;
mod validate;

pub use agglomerative::{Cut, agglomerative, agglomerative_with_dendrogram};
pub use choose::{ChooseK, Criterion, KChoice, choose_k};
pub use clustering::{Clustering, assign};
pub use dbscan::{Dbscan, DenseClusters, dbscan, dbscan_matrix};
pub use distances::{Distances, FULL_MATRIX_ITEMS, Precision};
pub use kmedoids::{KMedoids, kmedoids};
pub use linkage::{Dendrogram, Linkage, Merge, linkage};
pub use matrix::Values;
pub use recipe::{RECIPE_POINTS, Recipe, RecipeOutcome, cluster};
pub use silhouette::silhouette;
