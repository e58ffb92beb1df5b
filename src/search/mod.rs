//! Exact search: the answer of comparing everything, from comparing little.

mod archive;
mod arrange;
mod batch;
mod columns;
mod effort;
pub(crate) mod file;
mod found;
mod groups;
pub(crate) mod index;
mod ledger;
mod part;
mod prune;
mod scan;
mod searcher;
mod shortlist;
mod tree;
mod triangle;
mod vp_tree;

pub(crate) use arrange::arranged;
pub(crate) use columns::{fold_columns, rough_error};
pub use file::Storable;
pub(crate) use found::for_each_within;
pub use found::{Neighbors, Wanted};
pub(crate) use index::{Index, Searchable};
pub use searcher::Searcher;
pub(crate) use searcher::{Plan, Shared};
pub use vp_tree::VPTree;

pub use crate::bound::{LowerBound, Sketches};

use crate::{Collection, Measure, Pairs, Result, Runtime};

/// The nearest of `items` to each query, under any measure. To search one collection many times,
/// keep a [`Searcher`], or under a metric a [`VPTree`].
///
/// ```
/// use pathkin::{Edit, Runtime, Sequences, Wanted, search};
///
/// let words = Sequences::from_text(["snore", "bored", "shore"]);
/// let typed = Sequences::from_text(["shora"]);
/// let found = search(&typed, &words, &Edit, Wanted::Nearest(2), &Runtime::new())?;
/// assert_eq!(found.row(0), (&[2, 0][..], &[1.0, 2.0][..]));
/// # Ok::<(), pathkin::Error>(())
/// ```
///
/// # Errors
/// If the measure cannot compare the items, `wanted` is out of range, or the result does not fit
/// in memory.
pub fn search<C: Collection>(
    queries: &C,
    items: &C,
    measure: &dyn Measure<C>,
    wanted: Wanted,
    runtime: &Runtime,
) -> Result<Neighbors> {
    wanted.check(items.len())?;
    Pairs::between(queries, items, measure)?;
    let index = Index::for_queries(queries, items, measure, runtime)?;
    let rows = 0..queries.len();
    index
        .over(items, measure)
        .query(queries, rows, wanted, runtime)
}

/// Each item's neighbours among the others. An item is not its own neighbour, but its copies are.
///
/// # Errors
/// As [`search`].
pub fn neighbor_graph<C: Collection>(
    items: &C,
    measure: &dyn Measure<C>,
    wanted: Wanted,
    runtime: &Runtime,
) -> Result<Neighbors> {
    wanted.check(items.len().saturating_sub(1))?;
    let index = Index::for_itself(items, measure, runtime)?;
    index
        .over(items, measure)
        .join(0..items.len(), wanted, runtime)
}
