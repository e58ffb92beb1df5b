//! Progress and cancellation.

use std::ops::ControlFlow;

use pathkin::runtime::Progress;
use pathkin::{Dtw, Error, Runtime, Space, Trajectories, cluster, distance};

#[test]
fn progress_rises_to_its_total() {
    let paths = (0..300).map(|i| [[f64::from(i), 0.0], [0.0, f64::from(i % 7)]]);
    let paths = Trajectories::from_paths(paths, Space::Planar).unwrap();
    let (runtime, mut seen) = (Runtime::new(), Vec::new());
    let watcher = |progress| {
        seen.push(progress);
        ControlFlow::Continue(())
    };
    runtime
        .watch(|| cluster(&paths, 3, &runtime), watcher)
        .unwrap();
    let Progress { done, total } = *seen.last().unwrap();
    assert_eq!(done, total);
    // Resampling counts two units a path, and the clustering must add its own.
    assert!(total > 2 * 300);
    assert!(seen.is_sorted_by_key(|progress| progress.done));
}

#[test]
fn a_watcher_stops_work_in_the_middle_of_one_pair() {
    // Left to run, this table would take many minutes.
    let paths = Trajectories::from_paths([vec![[0.0]; 2_000_000]], Space::Planar).unwrap();
    let runtime = Runtime::new();
    let work = || distance((&paths, 0), (&paths, 0), &Dtw::default(), &runtime);
    let result = runtime.watch(work, |_| ControlFlow::Break(()));
    assert!(matches!(result, Err(Error::Cancelled)));
}
