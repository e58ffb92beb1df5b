//! A matrix, an index query, a clustering, a stream and a new measure, through the public API alone.

mod amerced;

use pathkin::{
    DiscreteFrechet, Points, Runtime, Space, StreamOptions, Trajectories, VPTree, Wanted, cluster,
    cluster_stream, pdist,
};

fn lanes(heights: &[f64]) -> pathkin::Result<Trajectories> {
    let paths = heights.iter().map(|&y| [[0.0, y], [10.0, y]]);
    Trajectories::from_paths(paths, Space::Planar)
}

fn main() -> pathkin::Result<()> {
    let runtime = Runtime::new();
    let paths = lanes(&[0.0, 1.0, 50.0, 51.0])?;

    let matrix: Vec<f64> = pdist(&paths, &DiscreteFrechet, &runtime)?;
    assert_eq!(matrix, [1.0, 50.0, 51.0, 49.0, 50.0, 1.0]);

    let routes = cluster(&paths, 2, &runtime)?;
    assert_eq!(routes.labels, [0, 0, 1, 1]);

    let tree = VPTree::new(paths, DiscreteFrechet, &runtime)?;
    let found = tree.query(&lanes(&[48.0])?, Wanted::Nearest(2), &runtime)?;
    assert_eq!(found.row(0), (&[2, 3][..], &[2.0, 3.0][..]));

    amerced::run(&runtime)?;

    let spiral = (0..10_000).map(|step| f64::from(step) / 100.0);
    let spiral: Vec<f64> = spiral.flat_map(|a| [a * a.cos(), a * a.sin()]).collect();
    let mut points = Points::new(&spiral, 2)?;
    let hierarchy = cluster_stream(&mut points, None, &StreamOptions::default(), &runtime)?;
    let weights = hierarchy.levels()[0].weights();
    assert_eq!(weights.iter().sum::<i64>(), 10_000);

    println!("{} centres stand for 10,000 points", weights.len());
    Ok(())
}

#[test]
fn every_job_runs() -> pathkin::Result<()> {
    main()
}
