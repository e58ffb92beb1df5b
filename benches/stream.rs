//! Streams through the Rust interface, on a generated surface: `cargo bench --bench stream`.
#![allow(missing_docs, reason = "criterion generates a public function")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use pathkin::{
    FacilityOptions, Focus, Points, Runtime, StreamOptions, cluster_stream, facility_location,
};

/// Rolling ground, scanned line by line.
fn ground(side: usize) -> Vec<f64> {
    let point = |step: usize| {
        let (x, y) = ((step % side) as f64, (step / side) as f64);
        let height = 20.0 * (x / 50.0).sin() * (y / 70.0).cos();
        [x + 0.3 * (y * 1.7).sin(), y + 0.3 * (x * 2.3).sin(), height]
    };
    (0..side * side).flat_map(point).collect()
}

fn streams(criterion: &mut Criterion) {
    let (options, runtime) = (StreamOptions::default(), Runtime::new());
    let (small, large) = (ground(64), ground(1448));
    let (small, large) = (
        Points::new(&small, 3).unwrap(),
        Points::new(&large, 3).unwrap(),
    );
    let cluster = |mut points: Points<'_>| cluster_stream(&mut points, None, &options, &runtime);
    let mut group = criterion.benchmark_group("stream");
    group.sample_size(10);

    group.throughput(Throughput::Elements(small.len() as u64));
    group.bench_function("facility_location/4096", |bencher| {
        bencher.iter(|| facility_location(small, &FacilityOptions::default(), &runtime).unwrap());
    });
    group.bench_function("cluster/4096", |bencher| {
        bencher.iter(|| cluster(small).unwrap());
    });

    group.throughput(Throughput::Elements(large.len() as u64));
    group.bench_function("cluster/2M", |bencher| {
        bencher.iter(|| cluster(large).unwrap());
    });
    let hierarchy = cluster(large).unwrap();
    group.bench_function("reduce/1000", |bencher| {
        bencher.iter(|| hierarchy.reduce(1000, 0, &runtime).unwrap());
    });
    group.bench_function("select/20000", |bencher| {
        bencher.iter(|| {
            hierarchy
                .select(20_000, &Focus::default(), &runtime)
                .unwrap()
        });
    });
}

criterion_group!(benches, streams);
criterion_main!(benches);
