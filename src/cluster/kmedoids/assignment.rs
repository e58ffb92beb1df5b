//! Each item's two nearest medoids, from which the cost of any swap follows.

use rayon::prelude::*;

use crate::cluster::Clustering;
use crate::cluster::matrix::Matrix;
use crate::{Result, Runtime};

const ITEMS_A_TASK: usize = 2048;

/// A medoid's position in the list of medoids, and an item's distance to it.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub medoid: usize,
    pub distance: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Nearest {
    pub first: Link,
    pub second: Link,
    /// No other medoid is nearer than this.
    rest: f64,
}

impl Nearest {
    const NONE: Self = {
        let link = Link {
            medoid: usize::MAX,
            distance: f64::INFINITY,
        };
        Self {
            first: link,
            second: link,
            rest: f64::INFINITY,
        }
    };

    fn offer(&mut self, medoid: usize, distance: f64) {
        let link = Link { medoid, distance };
        if distance < self.second.distance {
            self.rest = self.second.distance;
            if distance < self.first.distance {
                (self.first, self.second) = (link, self.first);
            } else {
                self.second = link;
            }
        } else {
            self.rest = if distance < self.rest {
                distance
            } else {
                self.rest
            };
        }
    }

    fn among(medoids: &[usize], item: usize, matrix: &Matrix<'_>) -> Self {
        const BATCH: usize = 64;
        let mut nearest = Self::NONE;
        for (first, medoids) in (0..).step_by(BATCH).zip(medoids.chunks(BATCH)) {
            // Reading first lets the cache misses overlap, where comparing would wait on each.
            let mut distances = [f64::INFINITY; BATCH];
            for (distance, &medoid) in distances.iter_mut().zip(medoids) {
                *distance = matrix.get(item, medoid);
            }
            for (position, &distance) in (first..).zip(&distances[..medoids.len()]) {
                nearest.offer(position, distance);
            }
        }
        nearest
    }
}

pub(super) struct Assignment {
    pub medoids: Vec<usize>,
    pub is_medoid: Vec<bool>,
    pub nearest: Vec<Nearest>,
    /// How many items each stands for.
    pub weights: Vec<f64>,
}

impl Assignment {
    pub fn without_medoids(weights: Vec<f64>) -> Self {
        let n = weights.len();
        Self {
            medoids: Vec::new(),
            is_medoid: vec![false; n],
            nearest: vec![Nearest::NONE; n],
            weights,
        }
    }

    pub fn cost(&self) -> f64 {
        (0..self.nearest.len()).map(|item| self.cost_of(item)).sum()
    }

    pub fn cost_of(&self, item: usize) -> f64 {
        self.nearest[item].first.distance * self.weights[item]
    }

    /// Makes `item`, whose distances are `row`, one more medoid.
    pub fn add(&mut self, item: usize, row: &[f64]) {
        for (nearest, &distance) in self.nearest.iter_mut().zip(row) {
            nearest.offer(self.medoids.len(), distance);
        }
        self.medoids.push(item);
        self.is_medoid[item] = true;
    }

    /// Makes `item`, whose distances are `row`, the medoid at `position`.
    pub fn swap(&mut self, position: usize, item: usize, row: &[f64], matrix: &Matrix<'_>) {
        self.is_medoid[self.medoids[position]] = false;
        self.is_medoid[item] = true;
        self.medoids[position] = item;
        let medoids = &self.medoids;
        let items = self.nearest.par_iter_mut().zip(row).enumerate();
        items
            .with_min_len(ITEMS_A_TASK)
            .for_each(|(other, (nearest, &distance))| {
                let Nearest {
                    first,
                    second,
                    rest,
                } = *nearest;
                if first.medoid != position && second.medoid != position {
                    nearest.offer(position, distance);
                } else if distance <= rest {
                    let kept = if first.medoid == position {
                        second
                    } else {
                        first
                    };
                    *nearest = Nearest::NONE;
                    nearest.offer(position, distance);
                    nearest.offer(kept.medoid, kept.distance);
                    nearest.rest = rest;
                } else {
                    *nearest = Nearest::among(medoids, other, matrix);
                }
            });
    }

    /// Puts the medoids in order and breaks ties by it, so that the history leaves no trace.
    pub fn to_clustering(&self, matrix: &Matrix<'_>, runtime: &Runtime) -> Result<Clustering> {
        let mut medoids = self.medoids.clone();
        medoids.sort_unstable();
        let label = |medoid: usize| medoids.partition_point(|&other| other < medoid);
        let link = |(item, &Nearest { first, second, .. }): (usize, &Nearest)| {
            runtime.check()?;
            Ok(if self.is_medoid[item] {
                (label(item), 0.0)
            } else if first.distance < second.distance {
                (label(self.medoids[first.medoid]), first.distance)
            } else {
                let Link { medoid, distance } = Nearest::among(&medoids, item, matrix).first;
                (medoid, distance)
            })
        };
        let items = self
            .nearest
            .par_iter()
            .enumerate()
            .with_min_len(ITEMS_A_TASK);
        let (labels, distances) = items.map(link).collect::<Result<_>>()?;
        Ok(Clustering {
            labels,
            medoids,
            distances,
            sample_size: None,
        })
    }
}
