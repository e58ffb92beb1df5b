//! An index that owns its items and its metric.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use super::Index;
use super::tree::Tree;
use crate::pairwise::check_against_first;
use crate::{Collection, Error, Measure, Metric, Neighbors, Pairs, Result, Runtime, Wanted};

/// A vantage-point tree (Yianilos, 1993) for exact search under a [`Metric`]. Building it takes
/// about `n log2(n / 512)` distances, and at least `8 n`.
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
/// A measure that is not a metric does not compile; [`search`](crate::search) takes those.
///
/// ```compile_fail,E0277
/// # use pathkin::*;
/// # let paths = Trajectories::from_paths([[[0.0]]], Space::Planar).unwrap();
/// VPTree::<Trajectories>::new(paths, Dtw::default(), &Runtime::new());
/// ```
pub struct VPTree<C> {
    items: Box<dyn Borrow<C> + Send + Sync>,
    metric: Arc<dyn Measure<C>>,
    pub(super) metric_name: String,
    /// The summed length of the items, which sets the time of a scan.
    #[cfg_attr(not(feature = "python"), allow(dead_code))]
    pub(crate) total_len: usize,
    pub(super) index: Index<C>,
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
        let name = metric.name();
        Self::assemble(Box::new(items), Arc::new(metric), name, None, runtime)
    }

    pub(crate) fn assemble(
        items: Box<dyn Borrow<C> + Send + Sync>,
        metric: Arc<dyn Measure<C>>,
        metric_name: String,
        tree: Option<Tree>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let (borrowed, measure) = ((*items).borrow(), &*metric);
        if borrowed.is_empty() {
            return Err(Error::NoPaths);
        }
        Pairs::within(borrowed, measure)?;
        let build = || Tree::build(borrowed, measure, Tree::depth_for(borrowed.len()), runtime);
        let index = Index::new(tree.map_or_else(build, Ok)?, borrowed, measure, runtime)?;
        Ok(Self {
            total_len: (0..borrowed.len())
                .map(|item| borrowed.item_len(item))
                .sum(),
            items,
            metric,
            metric_name,
            index,
        })
    }

    /// The indexed items.
    pub fn items(&self) -> &C {
        (*self.items).borrow()
    }

    /// The neighbours of each query, the same as comparing it with every item would give.
    ///
    /// # Errors
    /// As [`search`](crate::search).
    pub fn query(&self, queries: &C, wanted: Wanted, runtime: &Runtime) -> Result<Neighbors> {
        wanted.check(self.items().len())?;
        check_against_first(queries, self.items(), &*self.metric)?;
        let searchable = self.index.over(self.items(), &*self.metric);
        searchable.query(queries, wanted, runtime)
    }
}

impl<C: Collection> fmt::Debug for VPTree<C> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (len, metric) = (self.items().len(), &self.metric_name);
        write!(formatter, "VPTree of {len} items under {metric}")
    }
}
