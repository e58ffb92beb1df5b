//! The `pathkin._core` extension module. It converts and calls; the facade documents.
#![allow(clippy::needless_pass_by_value, reason = "PyO3 passes arguments so")]

mod cluster;
mod convert;
mod encounters;
mod find;
mod gps;
mod hierarchy;
mod job;
mod measure;
mod named;
mod pairwise;
mod paths;
mod points;
mod reference;
mod retail;
mod route_stream;
mod routes;
mod search;
mod sources;
mod stream;
mod table;
mod tokens;
mod traclus;
mod trips;
mod write;

use pyo3::prelude::*;

// Arrays that NumPy lends are read on the understanding that the GIL guards them.
#[pymodule(gil_used = true)]
mod _core {
    #[pymodule_export]
    use super::cluster::{cluster, dbscan, linkage, nearest_known, prepare, silhouette};
    #[pymodule_export]
    use super::encounters::{during, encounters, passing};
    #[pymodule_export]
    use super::find::find;
    #[pymodule_export]
    use super::gps::read_tracks;
    #[pymodule_export]
    use super::hierarchy::{Assigner, Hierarchy, Level};
    #[pymodule_export]
    use super::job::{Job, free_memory, share_heaps, simd_levels};
    #[pymodule_export]
    use super::measure::Measure;
    #[pymodule_export]
    use super::pairwise::{align, distance, matrix};
    #[pymodule_export]
    use super::paths::{Paths, as_paths};
    #[pymodule_export]
    use super::points::is_plain;
    #[pymodule_export]
    use super::reference::join_references;
    #[pymodule_export]
    use super::retail::{
        Shop, clean, duration_thirds, extract_visits, occupancy, shopping_styles, supermarket,
        zone_stays,
    };
    #[pymodule_export]
    use super::route_stream::{RouteClusterer, RouteHierarchy};
    #[pymodule_export]
    use super::routes::{assign_routes, average, averages, outlier_scores, routes, summarize};
    #[pymodule_export]
    use super::search::{Index, search};
    #[pymodule_export]
    use super::sources::{describe_level, is_hierarchy, list_tiles};
    #[pymodule_export]
    use super::stream::{
        Clusterer, OpenFile, budget_to_reduce, budget_to_select, facility_location,
    };
    #[pymodule_export]
    use super::table::{
        TextReader, find_roles, is_usual_name, listing, parse_numbers, parse_polylines,
        parse_times, review_order, rows_without_position,
    };
    #[pymodule_export]
    use super::tokens::{Tokens, encode};
    #[pymodule_export]
    use super::traclus::{Segments, segment_distance, traclus};
    #[pymodule_export]
    use super::trips::{Cutter, clean_log, trips};
    #[pymodule_export]
    use super::write::{Replacements, points_as_json, simplify, times_as_json};

    #[pymodule_export]
    const MISSING: &[&str] = &crate::table::MISSING;
    #[pymodule_export]
    const MOST_TOKENS: usize = crate::WeightedEdit::MOST_TOKENS;
    #[pymodule_export]
    const RECIPE_POINTS: usize = crate::RECIPE_POINTS;
    #[pymodule_export]
    const TREE_QUERIES: usize = crate::search::index::TREE_QUERIES;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
