//! A measure of this crate's own, which gets lanes, windows, search and alignment from one formula.

use pathkin::pairwise::Step;
use pathkin::recurrence::{Cell, Elastic, Lanes, Recurrence, Width};
use pathkin::{Runtime, Space, Trajectories, Wanted, Warping, align, pdist, search};

/// Dynamic time warping in which each wait costs this much (Herrmann and Webb, 2023).
#[derive(Clone, Copy)]
struct Amerced(f64);

impl Recurrence for Amerced {
    const WAITS: bool = true;

    #[inline(always)]
    fn cell<W: Width>(self, cell: Cell<W>) -> Lanes<W> {
        cell.cost + cell.diag.min(cell.left.min(cell.up) + self.0)
    }
}

/// Paths of 60 points that each jump from 0 to 100, at these points.
fn jumps(at: impl IntoIterator<Item = usize>) -> pathkin::Result<Trajectories> {
    let path = |at| [vec![[0.0]; at], vec![[100.0]; 60 - at]].concat();
    Trajectories::from_paths(at.into_iter().map(path), Space::Planar)
}

pub fn run(runtime: &Runtime) -> pathkin::Result<()> {
    // Each point of delay costs one wait before the jump, and one after.
    let (measure, paths) = (Elastic(Amerced(0.5)), jumps([10, 12, 20])?);
    let matrix: Vec<f64> = pdist(&paths, &measure, runtime)?;
    assert_eq!(matrix, [2.0, 10.0, 8.0]);

    // A window of 5 leaves the rest of a delay unmatched.
    let matrix: Vec<f64> = pdist(&paths, &measure.windowed(5), runtime)?;
    assert_eq!(matrix, [2.0, 505.0, 305.0]);

    let found = search(
        &jumps([33])?,
        &jumps((1..30).map(|i| 2 * i))?,
        &measure,
        Wanted::Nearest(2),
        runtime,
    )?;
    assert_eq!(found.row(0), (&[15, 16][..], &[1.0, 1.0][..]));

    let alignment = align((&paths, 0), (&paths, 1), &measure, runtime)?;
    assert_eq!(alignment.distance, 2.0);
    assert!(alignment.steps.contains(&Step::Both(10, 12)));
    Ok(())
}
