//! The Rust interface on generated paths: `cargo bench --bench core`.
#![allow(missing_docs, reason = "criterion generates a public function")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use pathkin::traclus::{Options, traclus};
use pathkin::{
    Collection, DiscreteFrechet, Distances, Dtw, DtwCost, Edit, Edr, Erp, Euclidean, KMedoids,
    Lcss, Linkage, Measure, Runtime, Sequences, Space, Trajectories, Warping, kmedoids, linkage,
    pdist,
};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

fn walks(count: usize, points: usize, space: Space) -> Trajectories {
    let mut random = Pcg64::seed_from_u64(0);
    let mut walk = |_| {
        let mut place = [0.0; 2];
        let mut step = |_| {
            place = place.map(|x| x + random.random_range(-0.001..0.001));
            place
        };
        (0..points).map(&mut step).collect::<Vec<_>>()
    };
    Trajectories::from_paths((0..count).map(&mut walk), space).unwrap()
}

/// Throughput is in table cells.
fn time_pdist<C: Collection>(
    criterion: &mut Criterion,
    name: &str,
    items: &C,
    measure: &dyn Measure<C>,
) {
    let cells = items.len() * (items.len() - 1) / 2 * items.item_len(0).pow(2);
    criterion
        .benchmark_group("pdist")
        .throughput(Throughput::Elements(cells as u64))
        .bench_function(name, |bencher| {
            bencher.iter(|| pdist::<f64, _>(items, measure, &Runtime::new()).unwrap());
        });
}

fn matrices(criterion: &mut Criterion) {
    let squared = Dtw {
        cost: DtwCost::Squared,
        normalize: false,
    };
    let measures: [(&str, &dyn Measure<Trajectories>); 7] = [
        ("dtw", &Dtw::default()),
        ("dtw squared", &squared),
        ("dtw squared, window 10", &squared.windowed(10)),
        ("erp", &Erp::new([0.0, 0.0]).unwrap()),
        ("edr", &Edr::new(0.002).unwrap()),
        ("lcss", &Lcss::new(0.002).unwrap()),
        ("discrete frechet", &DiscreteFrechet),
    ];
    let planar = walks(300, 96, Space::Planar);
    for (name, measure) in measures {
        time_pdist(criterion, name, &planar, measure);
    }
    let geographic = walks(300, 96, Space::Geographic);
    time_pdist(criterion, "dtw geographic", &geographic, &Dtw::default());

    let mut random = Pcg64::seed_from_u64(0);
    let word = |_| {
        (0..50)
            .map(|_| random.random_range(b'a'..=b'z'))
            .collect::<Vec<_>>()
    };
    time_pdist(
        criterion,
        "edit",
        &Sequences::from_bytes((0..2000).map(word)),
        &Edit,
    );
}

fn clustering(criterion: &mut Criterion) {
    let (paths, runtime) = (walks(3000, 101, Space::Planar), Runtime::new());
    let lock_step = || pdist::<f64, _>(&paths, &Euclidean, &runtime).unwrap();
    criterion.bench_function("pdist/lock-step", |bencher| bencher.iter(lock_step));
    let matrix = lock_step();
    let distances = Distances::condensed(&matrix[..]).unwrap();
    criterion.bench_function("average linkage", |bencher| {
        bencher.iter(|| linkage(&distances, Linkage::Average, &runtime).unwrap());
    });
    criterion.bench_function("k-medoids", |bencher| {
        bencher.iter(|| kmedoids(&distances, KMedoids::new(10), &runtime).unwrap());
    });
}

fn corridors(criterion: &mut Criterion) {
    let (options, runtime) = (Options::default(), Runtime::new());
    for count in [100, 2000] {
        let paths = walks(count, 100, Space::Planar);
        criterion.bench_function(&format!("traclus/{count} walks"), |bencher| {
            bencher.iter(|| traclus(&paths, &options, &runtime).unwrap());
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20);
    targets = matrices, clustering, corridors
}
criterion_main!(benches);
