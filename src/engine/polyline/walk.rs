//! Quick walks along two padded paths from point to point, which bound the leash that they need.

use fearless_simd::Simd;

use super::layout::Pick;
use super::{Geometry, Kernel, Polyline};

impl<S: Simd, G: Geometry> Kernel<'_, S, G> {
    /// The greater of the squares between the starts and between the ends.
    #[inline(always)]
    pub fn ends(self, a: Polyline<'_>, b: Polyline<'_>) -> f64 {
        let last = self.apart((a, a.len - 1), (b, b.len - 1));
        self.apart((a, 0), (b, 0)).max(last)
    }

    #[inline(always)]
    fn apart(self, (a, i): (Polyline<'_>, usize), (b, j): (Polyline<'_>, usize)) -> f64 {
        let (p, q) = (self.points(a, Pick::One(i)), self.points(b, Pick::One(j)));
        self.geometry.between(&p, &q).first()
    }

    /// Whether the walkers reach the ends by taking turns, each going as far as a leash of `square`
    /// lets it. That shows the leash to be enough, but failure shows nothing.
    #[inline(always)]
    pub fn can_take_turns(self, a: Polyline<'_>, b: Polyline<'_>, square: f64) -> bool {
        if !G::is_convex(square) {
            return false;
        }
        for (a, b) in [(a, b), (b, a)] {
            let (mut i, mut j) = (0, 0);
            loop {
                i = self.advance((a, i), (b, j), square);
                let before = j;
                j = self.advance((b, j), (a, i), square);
                if j == before {
                    break;
                }
            }
            if (i, j) == (a.len - 1, b.len - 1) {
                return true;
            }
        }
        false
    }

    /// The last point that one walker can go on to while the other waits.
    #[inline(always)]
    fn advance(
        self,
        (path, mut slot): (Polyline<'_>, usize),
        (other, waiting): (Polyline<'_>, usize),
        square: f64,
    ) -> usize {
        let waiting = self.points(other, Pick::One(waiting));
        while slot < path.len - 1 {
            let ahead = self.points(path, Pick::From(slot + 1));
            let squares = self.geometry.between(&ahead, &waiting);
            if !squares.all_at_most(self.splat(square)) {
                return slot + squares.count_at_most(self.splat(square));
            }
            slot += Self::WIDTH;
        }
        path.len - 1
    }

    /// The square of a leash that is enough if each step is the one that keeps it shortest.
    #[inline(always)]
    pub fn greedy_leash(self, a: Polyline<'_>, b: Polyline<'_>) -> f64 {
        let (mut i, mut j, mut longest) = (0, 0, self.apart((a, 0), (b, 0)));
        while i < a.len - 1 || j < b.len - 1 {
            let (next_i, next_j) = ((i + 1).min(a.len - 1), (j + 1).min(b.len - 1));
            let mut best = (self.apart((a, next_i), (b, next_j)), next_i, next_j);
            if next_i > i && next_j > j {
                for (i, j) in [(next_i, j), (i, next_j)] {
                    let square = self.apart((a, i), (b, j));
                    if square < best.0 {
                        best = (square, i, j);
                    }
                }
            }
            (longest, i, j) = (longest.max(best.0), best.1, best.2);
        }
        G::bulge(longest, [a.longest, b.longest])
    }
}
