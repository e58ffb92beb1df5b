//! The crate as its users see it. One binary, since each would link all the kernels again.

mod alignment;
mod choosing_k;
mod clustering;
mod e57_scans;
mod finding;
mod known_values;
mod matrices;
mod measures;
mod naive;
mod precision;
mod routes;
mod runtime;
mod search;
mod shapes;
mod simplify;
mod streams;
mod traclus;
mod trajectories;
mod trips;

use proptest::test_runner::{Config, RngSeed};

/// The same `cases` inputs in every run.
fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Config::default()
    }
}

/// One runtime for each SIMD level that this CPU has.
fn each_level() -> impl Iterator<Item = pathkin::Runtime> {
    let levels = pathkin::runtime::SimdLevel::available().into_iter();
    levels.map(|level| pathkin::Runtime::new().with_simd(level))
}

/// The pairs of `n` items, in condensed order.
fn pairs(n: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..n).flat_map(move |i| (i + 1..n).map(move |j| (i, j)))
}
