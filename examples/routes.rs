//! Measures and clusters a few geographic paths: `cargo run --release --example routes`.

use pathkin::{
    Cut, DiscreteFrechet, Distances, Dtw, Linkage, Precision, Runtime, Space, Trajectories,
    Warping, agglomerative, cluster, distance, pdist,
};

fn main() -> pathkin::Result<()> {
    // Ten trips that set out from one place, every other one to the east or to the north.
    let trips = (0..10).map(|trip| {
        let drift = f64::from(trip) * 1e-4;
        let steps = (0..20 + trip).map(move |step| 0.02 * f64::from(step) / f64::from(19 + trip));
        let point = move |along| match trip % 2 {
            0 => [-8.61 + along, 41.15 + drift],
            _ => [-8.61 + drift, 41.15 + along],
        };
        steps.map(point).collect::<Vec<_>>()
    });
    let trips = Trajectories::from_paths(trips, Space::Geographic)?;
    let runtime = Runtime::new();

    let leash = distance((&trips, 0), (&trips, 2), &DiscreteFrechet, &runtime)?;
    println!("trips 0 and 2 stay within {leash:.0} m of each other");

    let matrix: Vec<f32> = pdist(&trips, &Dtw::default().windowed(5), &runtime)?;
    println!("{} distances, starting {:?}", matrix.len(), &matrix[..3]);

    let routes = cluster(&trips, 2, &runtime)?;
    println!("labels {:?}, medoids {:?}", routes.labels, routes.medoids);

    let distances = Distances::measured(&trips, &DiscreteFrechet, Precision::F64)?;
    let bundles = agglomerative(
        &distances,
        Linkage::Complete,
        Cut::Threshold(500.0),
        &runtime,
    )?;
    println!("{} bundles are at most 500 m wide", bundles.medoids.len());
    Ok(())
}
