//! The recommended way to cluster paths, and its variants.

mod bundle;
mod comparison;
mod either_way;
mod headings;

pub(crate) use bundle::is_one_bundle;
pub use comparison::{By, Comparison, RECIPE_POINTS};

use self::bundle::{are_scattered, common_size};
use self::headings::WithHeadings;
use super::choose::choose_k_then;
use super::distances::MATRIX_ADVICE;
use super::spectral::{least_cluster, on_items};
use super::{
    ChooseK, Clustering, Criterion, Cut, Distances, FULL_MATRIX_ITEMS, Hdbscan, KMedoids, Linkage,
    Outcome, Precision, Spectral, Support, agglomerative_with_dendrogram, choose_k, hdbscan,
    kmedoids, spectral,
};
use crate::runtime::Footprint;
use crate::{Collection, Error, Result, Runtime, Trajectories};

/// For more clusters than this, k-medoids is far quicker than eigenvectors.
const MOST_SPECTRAL_CLUSTERS: usize = 500;

/// Clusters paths by route. Each is resampled by length, which removes the effect of speed and
/// sampling rate, and [`spectral`] cuts the graph of their neighbours under [`Dtw`](crate::Dtw) on
/// positions and headings. The result's distances are DTW between the resampled paths.
///
/// With `None` for `k`, it chooses one. A [`Recipe`] has more options, and also tells how well
/// the data supports that choice.
///
/// # Errors
/// As [`spectral`].
pub fn cluster(
    paths: &Trajectories,
    k: impl Into<Option<usize>>,
    runtime: &Runtime,
) -> Result<Clustering> {
    let recipe = Recipe {
        cut: k.into().map(Cut::Count),
        ..Recipe::default()
    };
    let found = recipe.on_paths(paths, &Comparison::default(), Precision::F64, runtime)?;
    Ok(found.clustering)
}

/// A way to get clusters from distances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// [`kmedoids`].
    KMedoids,
    /// [`spectral`].
    Spectral,
    /// [`hdbscan`], which takes no k.
    Hdbscan(Hdbscan),
    /// A cut of the hierarchy.
    Linkage(Linkage),
}

/// The steps from distances to clusters. The default is what [`cluster`] does.
#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    /// Without one, see [`Recipe::method`].
    pub method: Option<Method>,
    /// The number of clusters, or the height of the cut. Without one, k is chosen.
    pub cut: Option<Cut>,
    /// How k is chosen. Its `seed` and `sample_size` also hold with a given k.
    pub choice: ChooseK,
    /// As [`KMedoids::restarts`], with a given k.
    pub restarts: usize,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            method: None,
            cut: None,
            choice: ChooseK::default(),
            restarts: KMedoids::new(1).restarts,
        }
    }
}

impl Recipe {
    /// Whether `count` paths are clustered by [`spectral`] on their positions and headings. That
    /// needs resampling, the default method and measure, and a cut that suits a graph.
    fn heeds_headings(&self, count: usize, comparison: &Comparison<'_>) -> bool {
        let is_plain = comparison.measure.is_none() && comparison.points.is_some();
        is_plain && self.method.is_none() && self.suits_graph(count)
    }

    /// The method by which [`Recipe::on_distances`] clusters `count` items. By default it is average
    /// linkage for a threshold, spectral if the cut suits a graph and all items fit the sample, and
    /// otherwise k-medoids.
    pub fn method(&self, count: usize) -> Method {
        // Past the sample, a graph would have each item search thousands of exemplars.
        let fits = count <= self.choice.sample_size.unwrap_or(FULL_MATRIX_ITEMS);
        self.method.unwrap_or(match self.cut {
            Some(Cut::Threshold(_)) => Method::Linkage(Linkage::Average),
            _ if fits && self.suits_graph(count) => Method::Spectral,
            _ => Method::KMedoids,
        })
    }

    fn suits_graph(&self, count: usize) -> bool {
        match self.cut {
            None => self.choice.criterion == Criterion::Eigengap && self.choice.ks.is_none(),
            Some(Cut::Count(k)) => k <= MOST_SPECTRAL_CLUSTERS.min(count / least_cluster(count)),
            Some(Cut::Threshold(_)) => false,
        }
    }

    /// Prepares and clusters `paths`. If they then have one length, [`ChooseK::p`] is known.
    ///
    /// # Errors
    /// As [`Comparison::prepare`] and [`Recipe::on_distances`].
    pub fn on_paths(
        mut self,
        paths: &Trajectories,
        comparison: &Comparison<'_>,
        precision: Precision,
        runtime: &Runtime,
    ) -> Result<Outcome> {
        Footprint::OUTLINES.check(paths)?;
        // Resampling is the least of the work.
        runtime.plan(2 * paths.len() as u64 * u64::from(comparison.points.is_some()));
        let paths = &*comparison.prepare(paths, runtime)?;
        self.choice.p = self.choice.p.or(common_size(paths));
        let mut found = comparison.measuring(|measure| {
            let mut distances = Distances::measured(paths, measure, precision)?;
            distances.is_one_bundle = self.cut.is_none() && is_one_bundle(paths)?;
            if self.heeds_headings(paths.len(), comparison) {
                let finder = WithHeadings(paths, comparison);
                let found = on_items(&distances, &finder, self.spectral()?, runtime)?;
                return Ok(Outcome {
                    heeds_headings: true,
                    ..found
                });
            }
            self.on_distances(&distances, runtime)
        })?;
        // Paths that go all ways show no division either, and yet are no group.
        if let Some(choice) = &mut found.choice
            && choice.k() == 1
            && are_scattered(paths)?
        {
            choice.support = Support::Weak;
        }
        Ok(found)
    }

    /// Clusters any items as they are. Choosing k and cutting a hierarchy share one matrix.
    ///
    /// # Errors
    /// If the cut or the criterion does not suit the method, and as the method and [`choose_k`].
    pub fn on_distances(&self, distances: &Distances<'_>, runtime: &Runtime) -> Result<Outcome> {
        let cut_at = |distances: &Distances<'_>, linkage, cut| {
            let (clustering, tree) =
                agglomerative_with_dendrogram(distances, linkage, cut, runtime)?;
            let dendrogram = Some(tree);
            Ok(Outcome {
                dendrogram,
                ..Outcome::new(Method::Linkage(linkage), clustering)
            })
        };
        match (self.method(distances.len()), self.cut) {
            (Method::Linkage(linkage), Some(cut)) => cut_at(distances, linkage, cut),
            (Method::Linkage(linkage), None) => {
                if let Some(items) = distances.measured_past(FULL_MATRIX_ITEMS)
                    && linkage != Linkage::Single
                {
                    items.check_room(items.len(), MATRIX_ADVICE)?;
                }
                let follow = |held: &Distances<'_>, k| cut_at(held, linkage, Cut::Count(k));
                let (choice, cut) = choose_k_then(distances, &self.choice, runtime, follow)?;
                Ok(Outcome {
                    choice: Some(choice),
                    ..cut
                })
            }
            (_, Some(Cut::Threshold(_))) => Err(Error::ThresholdWithoutLinkage),
            (Method::Spectral, _) => spectral(distances, self.spectral()?, runtime),
            (Method::Hdbscan(options), None) => hdbscan(distances, options, runtime),
            (Method::Hdbscan(_), Some(Cut::Count(k))) => Err(Error::option(
                "k",
                "left out for HDBSCAN, which finds its own",
                k,
            )),
            (Method::KMedoids, Some(Cut::Count(k))) => {
                let options = KMedoids {
                    k,
                    restarts: self.restarts,
                    seed: self.choice.seed,
                    sample_size: self.choice.sample_size,
                };
                Ok(Outcome::new(
                    Method::KMedoids,
                    kmedoids(distances, options, runtime)?,
                ))
            }
            (Method::KMedoids, None) => {
                let choice = choose_k(distances, &self.choice, runtime)?;
                let found = Outcome::new(Method::KMedoids, choice.clustering.clone());
                Ok(Outcome {
                    choice: Some(choice),
                    ..found
                })
            }
        }
    }

    fn spectral(&self) -> Result<Spectral> {
        let ChooseK {
            criterion,
            seed,
            sample_size,
            ..
        } = self.choice;
        let k = match self.cut {
            Some(Cut::Count(k)) => Some(k),
            _ if criterion == Criterion::Eigengap && self.choice.ks.is_none() => None,
            _ => {
                let expected = "\"eigengap\", with its own candidates, for spectral clustering";
                let given = <&str>::from(criterion);
                return Err(Error::option("criterion", expected, given));
            }
        };
        Ok(Spectral {
            k,
            seed,
            sample_size,
        })
    }
}
