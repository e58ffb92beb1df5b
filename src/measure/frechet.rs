use fearless_simd::Simd;

use crate::bound::Extremes;
use crate::engine::polyline::{self, Batch, Geometry, Kernel, Layout, Polyline, Shape};
use crate::{EARTH_RADIUS, LowerBound, Measure, Metric, Space, Tile, Trajectories, Workspace};

/// The continuous Fréchet distance (Alt and Godau, 1995): the shortest leash with which both paths
/// can be walked from start to end, along their segments and never backwards. A metric, exact to a
/// relative 1e-9. Time O(n m) for each of at most about 50 sweeps, though most pairs need none.
///
/// ```
/// use pathkin::{Frechet, Runtime, Space, Trajectories, distance};
///
/// let straight = vec![[0.0, 0.0], [10.0, 0.0]];
/// let back_and_forth = vec![[0.0, 0.0], [8.0, 0.0], [2.0, 0.0], [10.0, 0.0]];
/// let paths = Trajectories::from_paths([straight, back_and_forth], Space::Planar)?;
/// assert_eq!(distance((&paths, 0), (&paths, 1), &Frechet, &Runtime::new())?, 3.0);
/// # Ok::<(), pathkin::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Frechet;

/// The relative error allowed, such that three distances still make a triangle within 1e-9.
const TOLERANCE: f64 = 2e-10;

/// Raises a lower bound by ever dearer means, until it proves to be enough. The cutoff only ever
/// ends this, so it cannot change a result.
#[inline(always)]
fn leash<S: Simd, G: Geometry>(
    kernel: Kernel<'_, S, G>,
    [a, b]: [Polyline<'_>; 2],
    (cutoff, limit): (f64, f64),
    scratch: &mut [f64],
) -> f64 {
    let mut square = kernel.ends(a, b);
    let mut enough = f64::INFINITY;
    for bound in [Bound::Ends, Bound::Hausdorff, Bound::Lenient] {
        let before = square;
        match bound {
            Bound::Ends => {}
            Bound::Hausdorff => square = kernel.farthest(a, b, square, limit),
            Bound::Lenient => {
                enough = kernel.greedy_leash(a, b);
                if enough <= square {
                    return kernel.distance(square);
                }
                let limit = limit.min(enough * (1.0 + TOLERANCE) + f64::MIN_POSITIVE);
                square = kernel.lenient_leash([a, b], square, limit, scratch);
            }
        }
        if square > limit {
            return f64::INFINITY;
        }
        let is_new = bound == Bound::Ends || square > before;
        if is_new && kernel.can_take_turns(a, b, square * (1.0 + TOLERANCE)) {
            return kernel.distance(square);
        }
    }
    if kernel.can_take_any_turns([a, b], square * (1.0 + TOLERANCE), scratch) {
        return kernel.distance(square);
    }

    let noise = G::noise(a.longest.max(b.longest));
    let bound = kernel.distance(square);
    let (mut low, mut high) = (bound, kernel.distance(enough));
    let mut trial = low + TOLERANCE * low + noise;
    while high > low + TOLERANCE * low + noise {
        if low > cutoff || kernel.runtime.is_cancelled() {
            return f64::INFINITY;
        }
        if kernel.is_enough([a, b], trial, scratch) {
            high = trial;
        } else {
            low = trial;
        }
        // The geometric mean, since a long leash reaches far more cells than a short one.
        trial = low.sqrt() * high.sqrt();
    }
    if low == bound {
        bound
    } else {
        roundest(low, high)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bound {
    /// The leash must join the starts, and the ends.
    Ends,
    /// It must reach from every point to the other line.
    Hausdorff,
    /// It must do for walkers who may back up within a segment.
    Lenient,
}

/// The number from `low` to `high` with the fewest binary digits, so that 3 comes out as 3.
fn roundest(low: f64, high: f64) -> f64 {
    let (below, high) = (low.to_bits() - 1, high.to_bits());
    let spare_digits = (below ^ high).ilog2();
    f64::from_bits(high >> spare_digits << spare_digits)
}

impl Shape for Frechet {
    const LAYOUT: Layout = Layout::Shortened;

    #[inline(always)]
    fn fill<S: Simd, G: Geometry>(kernel: Kernel<'_, S, G>, batch: Batch<'_>, out: &mut [f64]) {
        let cutoff = (batch.tile.cutoff, G::square_above(batch.tile.cutoff));
        batch.each_pair(
            out,
            #[inline(always)]
            |a, b, scratch| {
                // One order for both, so that swapping them changes no bit.
                let in_order = (a.len, a.coordinates) <= (b.len, b.coordinates);
                leash(
                    kernel,
                    if in_order { [a, b] } else { [b, a] },
                    cutoff,
                    scratch,
                )
            },
        );
    }
}

impl Measure<Trajectories> for Frechet {
    fn as_metric(&self) -> Option<&dyn Metric<Trajectories>> {
        Some(self)
    }

    fn lower_bound(&self, paths: &Trajectories) -> Option<Box<dyn LowerBound<Trajectories>>> {
        Some(Box::new(Extremes::new(paths, true)))
    }

    /// A bisection sweeps the table dozens of times, and slowly on the far side of the sphere.
    fn worst_cells(&self, n: usize, m: usize) -> usize {
        n.saturating_mul(m).saturating_mul(256)
    }

    /// A place inside a segment is rounded as coarsely as the segment's ends are.
    fn noise(&self, paths: &Trajectories) -> f64 {
        let size = match paths.space() {
            Space::Planar => paths.largest_magnitude(),
            Space::Geographic => EARTH_RADIUS,
        };
        32.0 * f64::EPSILON * size * paths.dimension() as f64
    }

    fn fill(&self, tile: Tile<'_, Trajectories>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        polyline::fill::<Self>(tile, out, workspace);
    }
}

impl Metric<Trajectories> for Frechet {
    fn name(&self) -> String {
        "frechet".into()
    }
}
