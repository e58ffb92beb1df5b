//! The levels and the labels of a finished hierarchy, whether its items are points or paths.

use std::sync::Arc;

use rayon::prelude::*;

use super::Level;
use super::level::Cloud;
use super::store::{LABELS, MappedFolder, level_file};
use crate::runtime::{Allocation, Stored};
use crate::{Error, Result, Runtime};

#[derive(Debug)]
pub(crate) struct Stack {
    /// From the finest up to a single root.
    pub levels: Vec<Level>,
    /// Each item's position on the finest level, or -1 if it was left out.
    pub labels: Stored<i32>,
    pub folder: MappedFolder,
}

impl Stack {
    /// Maps levels of these `sizes`, and the labels of `items` items.
    pub fn load(
        mut folder: MappedFolder,
        sizes: &[usize],
        items: usize,
        cloud: &Arc<Cloud>,
    ) -> Result<Self> {
        let level = |(level, &len)| Level::load(&mut folder, level, len, cloud);
        Ok(Self {
            levels: sizes.iter().enumerate().map(level).collect::<Result<_>>()?,
            labels: folder.array(LABELS, &[items])?,
            folder,
        })
    }

    /// The number of items that were not left out.
    pub fn clustered_count(&self) -> usize {
        let root = &self.levels[self.levels.len() - 1];
        (root.weights()[0].max(1) as usize).min(self.labels.len())
    }

    /// For each item, the position on `level` of the centre above it, or -1.
    pub fn labels(&self, level: usize, runtime: &Runtime) -> Result<Vec<i32>> {
        const CHUNK: usize = 1 << 16;
        if level >= self.levels.len() {
            let expected = format!("below {}", self.levels.len());
            return Err(Error::option("level", expected, level));
        }
        let mut ancestors: Vec<i32> = (0..self.levels[0].len() as i32).collect();
        for below in 0..level {
            let parents = self.checked_parents(below)?;
            for ancestor in &mut ancestors {
                *ancestor = parents[*ancestor as usize];
            }
        }
        let need = Allocation {
            what: "the labels",
            advice: "the finest level's labels need no memory",
        };
        let mut labels = need.zeros(self.labels.len() as u128)?;
        runtime.plan(labels.len() as u64);
        runtime.install(|| {
            let chunks = labels.par_chunks_mut(CHUNK);
            (chunks.zip(self.labels.par_chunks(CHUNK))).try_for_each(|(labels, finest)| {
                for (label, &finest) in labels.iter_mut().zip(finest) {
                    *label = match ancestors.get(finest as usize) {
                        Some(&ancestor) => ancestor,
                        None if finest == -1 => -1,
                        None => return Err(self.damaged(LABELS)),
                    };
                }
                runtime.advance(labels.len() as u64)
            })
        })?;
        Ok(labels)
    }

    /// A level whose values are all in range, and whose weights sum to the number of items.
    pub fn checked_level(&self, number: usize) -> Result<&Level> {
        let (level, count) = (&self.levels[number], self.labels.len() as i64);
        let add = |sum: i64, &weight: &i64| sum.checked_add(weight).filter(|_| weight > 0);
        let checks = [
            ("centers", level.points().check(0).is_ok()),
            (
                "weights",
                level.weights().iter().try_fold(0, add) == Some(self.clustered_count() as i64),
            ),
            (
                "indices",
                level.indices().iter().all(|row| (0..count).contains(row)),
            ),
            (
                "radii",
                level
                    .radii()
                    .iter()
                    .all(|radius| (0.0..f64::INFINITY).contains(radius)),
            ),
        ];
        match checks.into_iter().find(|(_, sound)| !sound) {
            Some((field, _)) => Err(self.damaged(&level_file(number, field))),
            None => Ok(level),
        }
    }

    /// The parents of a level below the top, all of them positions in the next.
    pub fn checked_parents(&self, level: usize) -> Result<&[i32]> {
        let (parents, above) = (self.levels[level].parents(), self.levels[level + 1].len());
        if parents.iter().all(|&parent| (parent as usize) < above) {
            return Ok(parents);
        }
        Err(self.damaged(&level_file(level, "parents")))
    }

    pub fn damaged(&self, file: &str) -> Error {
        Error::malformed(self.folder.path.join(file))("it is damaged: a value is out of range")
    }
}
