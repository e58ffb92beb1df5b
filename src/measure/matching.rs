//! When two points count as the same, for the measures that count matches.

use std::f64::consts::PI;

use crate::engine::bits::{self, Matching};
use crate::engine::ground::{SquaredChord, UnfusedSquared, WidestAxis, arc};
use crate::engine::table::Table;
use crate::runtime::{Lanes, with_simd};
use crate::{EARTH_RADIUS, Error, Result, SimdLevel, Space, Trajectories, check};

/// The shape around a point within which another matches it. The edge is included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Match {
    /// Their distance is at most `eps`.
    #[default]
    Ball,
    /// They differ by at most `eps` along every axis. For planar data only.
    Axis,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Tolerance {
    pub eps: f64,
    pub shape: Match,
}

impl Tolerance {
    pub fn new(eps: f64) -> Result<Self> {
        check::length("eps", eps)?;
        let shape = Match::default();
        Ok(Self { eps, shape })
    }

    pub fn check(self, space: Space) -> Result<()> {
        if (space, self.shape) == (Space::Geographic, Match::Axis) {
            return Err(Error::option(
                "match",
                "\"ball\" for geographic paths",
                "axis",
            ));
        }
        Ok(())
    }

    /// The table of the recurrence that `with_limit` makes from the greatest ground cost of a match.
    pub fn table<R: Matching + 'static>(
        self,
        with_limit: impl FnOnce(f64) -> R,
        space: Space,
        simd: SimdLevel,
    ) -> Box<dyn Table<Trajectories>> {
        let eps = self.eps;
        match (self.shape, space) {
            (Match::Axis, _) => bits::on_paths::<WidestAxis, _>(with_limit(eps)),
            (Match::Ball, Space::Planar) => {
                let limit = largest_near(eps * eps, |square| square.sqrt() <= eps);
                bits::on_paths::<UnfusedSquared, _>(with_limit(limit))
            }
            (Match::Ball, Space::Geographic) => {
                bits::on_paths::<SquaredChord, _>(with_limit(largest_squared_chord(eps, simd)))
            }
        }
    }

    /// How far apart two points that match can be.
    pub fn reach(self, dimension: usize) -> f64 {
        match self.shape {
            Match::Ball => self.eps,
            Match::Axis => self.eps * (dimension as f64).sqrt(),
        }
    }
}

fn largest_squared_chord(eps: f64, level: SimdLevel) -> f64 {
    if eps >= PI * EARTH_RADIUS {
        return f64::MAX;
    }
    let chord = 2.0 * EARTH_RADIUS * (eps / (2.0 * EARTH_RADIUS)).sin();
    largest_near(chord * chord, |square| {
        with_simd!(level, simd => arc(Lanes::splat(simd, square)).0[0]) <= eps
    })
}

/// The largest double that `matches`, given one within rounding of it. Squaring `eps` alone would
/// lose some pairs whose distance is exactly `eps`.
fn largest_near(guess: f64, matches: impl Fn(f64) -> bool) -> f64 {
    const REACH: u64 = 32;
    let guess = guess.min(f64::MAX / 2.0).to_bits();
    let (mut inside, mut outside) = (guess.saturating_sub(REACH), guess + REACH);
    while outside - inside > 1 {
        let middle = inside.midpoint(outside);
        if matches(f64::from_bits(middle)) {
            inside = middle;
        } else {
            outside = middle;
        }
    }
    f64::from_bits(inside)
}
