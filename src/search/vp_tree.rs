//! The searcher for metrics.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use super::{Plan, Searcher};
use crate::{Collection, Growable, Metric, Neighbors, Result, Runtime, Wanted};

/// A vantage-point tree (Yianilos, 1993) for exact search under a [`Metric`]. Building it takes
/// about `n log2(n / 512)` distances, or up to `8 n` if that is more.
///
/// It takes any [`Collection`]:
///
/// ```
/// use pathkin::{Collection, Measure, Metric, Runtime, Tile, VPTree, Wanted, Workspace};
///
/// struct Hashes(Vec<u64>);
/// impl Collection for Hashes {
///     fn len(&self) -> usize { self.0.len() }
///     fn item_len(&self, _: usize) -> usize { 1 }
///     fn select(&self, indices: &[usize]) -> pathkin::Result<Self> {
///         Ok(Self(indices.iter().map(|&i| self.0[i]).collect()))
///     }
/// }
///
/// struct Hamming;
/// impl Measure<Hashes> for Hamming {
///     fn fill(&self, tile: Tile<'_, Hashes>, out: &mut [f64], _: &mut Workspace<'_>) {
///         tile.fill_with(out, |q, t| (tile.queries.0[q] ^ tile.targets.0[t]).count_ones().into());
///     }
/// }
/// impl Metric<Hashes> for Hamming {
///     fn name(&self) -> String { "hamming".into() }
/// }
///
/// let runtime = Runtime::new();
/// let tree = VPTree::new(Hashes((0..1000).map(|i| 4 * i).collect()), Hamming, &runtime)?;
/// let found = tree.query(&Hashes(vec![41]), Wanted::Nearest(1), &runtime)?;
/// assert_eq!(found.row(0), (&[10][..], &[1.0][..]));
/// # Ok::<(), pathkin::Error>(())
/// ```
///
/// A measure that is not a metric does not compile; a [`Searcher`] takes those.
///
/// ```compile_fail,E0277
/// # use pathkin::*;
/// # let paths = Trajectories::from_paths([[[0.0]]], Space::Planar).unwrap();
/// VPTree::<Trajectories>::new(paths, Dtw::default(), &Runtime::new());
/// ```
pub struct VPTree<C> {
    pub(super) searcher: Searcher<C>,
    pub(super) metric: String,
}

impl<C: Collection> VPTree<C> {
    /// Indexes `items`, which may be a collection or an `Arc` of one.
    ///
    /// # Errors
    /// If there are no items, or the metric cannot compare them.
    pub fn new(
        items: impl Borrow<C> + Send + Sync + 'static,
        metric: impl Metric<C> + 'static,
        runtime: &Runtime,
    ) -> Result<Self> {
        Ok(Self {
            metric: metric.name(),
            searcher: Searcher::assemble(Box::new(items), Arc::new(metric), Plan::Build, runtime)?,
        })
    }

    /// The indexed items.
    pub fn items(&self) -> &C {
        self.searcher.items()
    }

    /// Appends `more` to the items. Over many calls, each new item costs about as much as a few
    /// queries. The first call copies the collection, so one that is shared stays as it was.
    ///
    /// # Errors
    /// If the metric cannot compare `more` with the items, or [`Growable::append`] refuses them.
    /// The tree is then unchanged. A call that is cancelled has added either all of them or none.
    pub fn add(&mut self, more: &C, runtime: &Runtime) -> Result<()>
    where
        C: Growable,
    {
        self.searcher.add(more, runtime)
    }

    /// The neighbours of each query, the same as comparing it with every item would give.
    ///
    /// # Errors
    /// As [`search`](crate::search()).
    pub fn query(&self, queries: &C, wanted: Wanted, runtime: &Runtime) -> Result<Neighbors> {
        self.searcher.query(queries, wanted, runtime)
    }
}

impl<C: Collection> fmt::Debug for VPTree<C> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "VPTree of {} items under {}",
            self.items().len(),
            self.metric
        )
    }
}
