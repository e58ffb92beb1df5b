//! What is done to paths before they are measured.

use std::borrow::Cow;

use super::either_way::EitherWay;
use super::headings;
use crate::cluster::clustering::nearest;
use crate::trajectory::{resample_steadily, shapes};
use crate::{Dtw, Error, Measure, Pairs, Result, Runtime, Trajectories};

/// The number of points that [`cluster`](super::cluster) gives each path.
pub const RECIPE_POINTS: usize = 32;

/// What makes two paths alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum By {
    /// They go through the same places.
    #[default]
    Route,
    /// They have the same form, wherever they are and however large. Turning one changes its form.
    Shape,
}

/// How paths are compared.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    /// The measure. Without one it is [`Dtw`], and the default method also heeds headings.
    pub measure: Option<&'a dyn Measure<Trajectories>>,
    /// How many points each path is resampled to, by length and with jitter while standing left
    /// out. Under a measure that reads the times, no path is resampled.
    pub points: Option<usize>,
    /// Whether place and size count.
    pub by: By,
    /// Whether a path differs from its reverse.
    pub directed: bool,
}

impl Default for Comparison<'_> {
    fn default() -> Self {
        Self {
            measure: None,
            points: Some(RECIPE_POINTS),
            by: By::Route,
            directed: true,
        }
    }
}

impl Comparison<'_> {
    /// The paths as they are measured. Shapes are planar, around the origin and of size 1.
    ///
    /// # Errors
    /// If `points` is below 2, or a measure that reads the times is to ignore direction.
    pub fn prepare<'p>(
        &self,
        paths: &'p Trajectories,
        runtime: &Runtime,
    ) -> Result<Cow<'p, Trajectories>> {
        let reads_times = self.measure.is_some_and(Measure::reads_times);
        if reads_times && !self.directed {
            return Err(Error::option(
                "directed",
                "true under a measure that reads the times",
                false,
            ));
        }
        let paths = match self.points.filter(|_| !reads_times) {
            Some(points) => Cow::Owned(resample_steadily(paths, points, runtime)?),
            None => Cow::Borrowed(paths),
        };
        Ok(match self.by {
            By::Route => paths,
            By::Shape => Cow::Owned(shapes(&paths, runtime)?),
        })
    }

    /// For each of `paths`, the position of the nearest of `known` and the distance to it. After a
    /// clustering that [heeded headings](crate::Outcome::heeds_headings), set `by_headings`.
    ///
    /// # Errors
    /// If nothing is known, or the paths cannot be compared.
    pub fn nearest(
        &self,
        paths: &Trajectories,
        known: &Trajectories,
        by_headings: bool,
        runtime: &Runtime,
    ) -> Result<(Vec<usize>, Vec<f64>)> {
        let (paths, known) = (self.prepare(paths, runtime)?, self.prepare(known, runtime)?);
        self.measuring(|measure| {
            if !by_headings {
                return nearest(&*paths, &known, measure, runtime);
            }
            Pairs::between(&*paths, &known, measure)?;
            headings::nearest(&paths, &known, self, runtime)
        })
    }

    /// Runs `work` with the measure of prepared paths.
    pub(super) fn measuring<T>(&self, work: impl FnOnce(&dyn Measure<Trajectories>) -> T) -> T {
        let dtw = Dtw::default();
        let measure = self.measure.unwrap_or(&dtw);
        if self.directed {
            work(measure)
        } else {
            work(&EitherWay(measure))
        }
    }
}
