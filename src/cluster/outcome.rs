//! Everything that a method of clustering has to tell.

use super::{Clustering, Dendrogram, KChoice, Method};

/// The clusters, and what else their method found.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The clusters.
    pub clustering: Clustering,
    /// The method that found them.
    pub method: Method,
    /// Whether paths were compared by their headings as well as their positions.
    pub heeds_headings: bool,
    /// What new items are compared with, unless that is the medoids.
    pub exemplars: Option<Exemplars>,
    /// The hierarchy that was cut, after a linkage.
    pub dendrogram: Option<Dendrogram>,
    /// The candidates, if k was chosen.
    pub choice: Option<KChoice>,
}

/// A new item takes the label of the nearest of these, or is noise if it is out of that one's reach.
#[derive(Clone, Debug, PartialEq)]
pub struct Exemplars {
    /// Their indices, in ascending order.
    pub items: Vec<usize>,
    /// For each, the greatest distance at which it passes its label on.
    pub reaches: Vec<f64>,
}

impl Outcome {
    pub(super) fn new(method: Method, clustering: Clustering) -> Self {
        Self {
            clustering,
            method,
            heeds_headings: false,
            exemplars: None,
            dendrogram: None,
            choice: None,
        }
    }
}
