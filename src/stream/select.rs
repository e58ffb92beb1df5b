//! Level of detail: exactly a budget of centres, spread evenly or with a focus.
//!
//! A cut through the hierarchy gives several candidates for each centre that is wanted, and those
//! are thinned evenly. The cut alone would show which of its clusters had given way to their children.

use std::collections::BinaryHeap;

use super::even::{Cover, Target};
use super::groups::Groups;
use super::level::Centers;
use super::options::CHOICE;
use super::points::{distance, squared_gap};
use super::summary::Members;
use super::{Embedding, Hierarchy, Level, Points};
use crate::{Error, Result, Runtime, check};

/// Where [`Hierarchy::select`] spends its budget. By default it spreads it evenly.
#[derive(Clone, Copy, Debug, Default)]
pub struct Focus<'a> {
    /// The spacing grows with the distance from here, so that it looks even from here.
    pub viewpoint: Option<&'a [f64]>,
    /// The low and the high corner of a box, which gets all its detail before the rest gets any.
    pub region: Option<(&'a [f64], &'a [f64])>,
}

impl Focus<'_> {
    fn check(&self, dimension: usize) -> Result<()> {
        if let Some(viewpoint) = self.viewpoint {
            Error::check_count("coordinates in the viewpoint", viewpoint.len(), dimension)?;
            if Points::new(viewpoint, dimension)?.check(0).is_err() {
                return Err(Error::option("viewpoint", "finite", viewpoint));
            }
        }
        if let Some((low, high)) = self.region {
            Error::check_count("coordinates in a corner of the box", low.len(), dimension)?;
            Error::check_count("coordinates in a corner of the box", high.len(), dimension)?;
            if !low.iter().zip(high).all(|(low, high)| low <= high) {
                let expected = "a low corner and then a high one";
                return Err(Error::option("box", expected, (low, high)));
            }
        }
        Ok(())
    }
}

/// A focus as it is measured.
struct View<'a> {
    embedding: &'a Embedding,
    eye: Option<Vec<f64>>,
    region: Option<(&'a [f64], &'a [f64])>,
}

impl View<'_> {
    /// What the spacing is multiplied by at a centre. No part of a cluster is nearer than its radius.
    fn scale(&self, center: Points<'_>, radius: f64) -> f64 {
        let away = |eye: &Vec<f64>| distance(&center.measured(self.embedding).values, eye);
        self.eye
            .as_ref()
            .map_or(1.0, |eye| away(eye).max(radius).max(1e-100))
    }

    /// Whether a cluster may have points in the box.
    fn reaches_box(&self, center: Points<'_>, radius: f64) -> bool {
        self.region.is_some_and(|(low, high)| {
            if self.embedding.is_identity() {
                return squared_gap(center.values, low, high).sqrt() <= radius;
            }
            let sides = center.values.iter().zip(low).zip(high);
            let nearest: Vec<f64> = sides.map(|((x, &low), &high)| x.clamp(low, high)).collect();
            let [a, b] =
                [center, center.with(&nearest)].map(|point| point.measured(self.embedding));
            distance(&a.values, &b.values) <= radius
        })
    }

    /// How much a centre needs to give way to its children. Greater goes first.
    fn urgency(&self, level: &Level, position: usize) -> (bool, u64) {
        let (points, radius) = (level.points(), level.radii()[position]);
        let center = points.with(points.row(position));
        // The bits of doubles that are not negative sort as the doubles do.
        let error = (radius / self.scale(center, radius)).to_bits();
        (self.reaches_box(center, radius), error)
    }
}

impl Hierarchy {
    /// Exactly `budget` centres of the finest level, or that level if it has no more. Each takes whole
    /// clusters of the hierarchy, so together they stand for every input point exactly once.
    ///
    /// # Errors
    /// If `budget` is 0, or the focus does not fit the points.
    pub fn select(&self, budget: usize, focus: &Focus<'_>, runtime: &Runtime) -> Result<Level> {
        check::at_least("budget", budget, 1)?;
        focus.check(self.dimension())?;
        let (finest, embedding) = (self.stack.checked_level(0)?, self.embedding());
        if budget >= finest.len() {
            // A copy of it might not fit in memory.
            return Ok(finest.clone());
        }
        let measure = |eye| {
            finest
                .points()
                .with(eye)
                .measured(embedding)
                .values
                .into_owned()
        };
        let view = View {
            embedding,
            eye: focus.viewpoint.map(measure),
            region: focus.region,
        };
        let wanted = budget.saturating_mul(CHOICE);
        let cut = if wanted < finest.len() {
            self.cut(wanted, &view, runtime)?
        } else {
            (0..finest.len()).map(|position| (0, position)).collect()
        };

        let [mut outside, mut inside] = [(); 2].map(|()| Centers::default());
        for (level, at) in cut {
            let (level, points) = (&self.levels()[level], self.levels()[level].points());
            let (center, radius) = (points.row(at), level.radii()[at]);
            let in_box = budget > 1 && view.reaches_box(points.with(center), radius);
            let side = if in_box { &mut inside } else { &mut outside };
            side.push(center, level.weights()[at], level.indices()[at], radius);
        }
        let inner = inside.len().min(budget - outside.len().min(1));
        let mut centers = runtime.install(|| self.thin(inside, inner, &view, runtime))?;
        centers.append(runtime.install(|| self.thin(outside, budget - inner, &view, runtime))?);
        Ok(self.level_of(centers))
    }

    fn thin(
        &self,
        centers: Centers,
        count: usize,
        view: &View<'_>,
        runtime: &Runtime,
    ) -> Result<Centers> {
        if count >= centers.len() {
            return Ok(centers);
        }
        let points = Points::new(&centers.coordinates, self.dimension())?;
        let scale = |(center, &radius)| view.scale(points.with(center), radius);
        let scales = || {
            points
                .rows()
                .zip(&centers.radii)
                .map(scale)
                .collect::<Vec<_>>()
        };
        let scales = view.eye.is_some().then(scales);
        let members = Members {
            points,
            first: 0,
            indices: Some(&centers.indices),
            extents: Some((&centers.weights, &centers.radii)),
        };
        let target = Target {
            count,
            weights: Some(&centers.weights),
            scales: scales.as_deref(),
            ..Target::default()
        };
        let measured = points.measured(view.embedding);
        let mut cover = Cover::new(measured.points(), runtime.simd());
        cover.thin(target, runtime)?;
        Ok(members.merge(measured.points(), &cover.solution(), |row| row))
    }

    /// The levels and positions of `count` centres or a few more, which stand for every point once.
    /// Starting at the root, the most urgent centre is replaced by its children.
    fn cut(&self, count: usize, view: &View<'_>, runtime: &Runtime) -> Result<Vec<(usize, usize)>> {
        let levels = self.levels();
        let mut children: Vec<Option<Groups>> = levels.iter().map(|_| None).collect();
        let mut chosen = Vec::new();
        let mut open = BinaryHeap::from([((true, 0), levels.len() - 1, 0)]);
        while chosen.len() + open.len() < count {
            let Some((_, level, position)) = open.pop() else {
                break;
            };
            runtime.check()?;
            let groups = match &mut children[level] {
                Some(groups) => groups,
                unknown => {
                    self.stack.checked_level(level - 1)?;
                    let parents = bytemuck::cast_slice(self.stack.checked_parents(level - 1)?);
                    unknown.insert(Groups::new(parents, levels[level].len()))
                }
            };
            for child in groups.members(position).iter().map(|&child| child as usize) {
                match level - 1 {
                    0 => chosen.push((0, child)),
                    level => open.push((view.urgency(&levels[level], child), level, child)),
                }
            }
        }
        chosen.extend(
            open.into_iter()
                .map(|(_, level, position)| (level, position)),
        );
        chosen.sort_unstable();
        Ok(chosen)
    }
}
