//! The index over sketches: groups of items that are alike, groups of those groups, and so on.
//!
//! A group keeps the least and the greatest value of each number in its members' sketches. A bound
//! from those holds for every member, so a query opens only the groups that are near it.

use std::array::from_fn;
use std::ops::Range;

use rayon::prelude::*;

use super::arrange::{KEYS, arranged};
use crate::Sketches;
use crate::runtime::{prefer_huge_pages, prefetch};

/// The members of a group.
pub(super) const FANOUT: usize = 2 * Sketches::STEP;

/// The sketches at one height: of the items at height 0, and above that of the groups below. The
/// members of one group lie together in memory.
pub(super) struct Level {
    /// Each member's item, or for a group the lowest index in it, which decides ties.
    pub first_items: Vec<usize>,
    lows: Vec<[f64; FANOUT]>,
    /// None for items, which have one value of each number.
    highs: Option<Vec<[f64; FANOUT]>>,
    /// How many a sketch has.
    numbers: usize,
}

/// From the `items` up to a level that is one group. Their `sketches` have `numbers`, of which
/// those at `places` say where they lie.
pub(super) fn levels(
    items: &[usize],
    (sketches, numbers): (Sketches<'_>, usize),
    places: Range<usize>,
) -> Vec<Level> {
    let columns: [_; KEYS] =
        from_fn(|key| sketches.numbers(places.start + key * places.len() / KEYS));
    let keys = |position: usize| columns.map(|column| column[position]);
    let positions = arranged((0..items.len()).collect(), FANOUT, keys);
    let mut lows = vec![[0.0; FANOUT]; items.len().div_ceil(FANOUT) * numbers];
    prefer_huge_pages(&mut lows);
    let blocks = lows
        .par_chunks_mut(numbers)
        .zip(positions.par_chunks(FANOUT));
    blocks.for_each(|(block, members)| {
        for (number, values) in block.iter_mut().enumerate() {
            let column = sketches.numbers(number);
            values.fill(column[members[0]]);
            for (value, &member) in values.iter_mut().zip(members) {
                *value = column[member];
            }
        }
    });
    let mut levels = vec![Level {
        first_items: positions.iter().map(|&at| items[at]).collect(),
        lows,
        highs: None,
        numbers,
    }];
    while let Some(below) = levels
        .last()
        .filter(|level| level.first_items.len() > FANOUT)
    {
        levels.push(below.above());
    }
    levels
}

impl Level {
    fn above(&self) -> Self {
        let (groups, numbers) = (self.first_items.chunks(FANOUT), self.numbers);
        let last = groups.len() - 1;
        // Spare places repeat a member, and so widen nothing.
        let around = |values: &[[f64; FANOUT]], outer: fn(f64, f64) -> f64| {
            let column = |index: usize| {
                from_fn(|member| {
                    let group = last.min(index / numbers * FANOUT + member);
                    let values = values[group * numbers + index % numbers];
                    values.into_iter().fold(values[0], outer)
                })
            };
            (0..(last / FANOUT + 1) * numbers).map(column).collect()
        };
        Self {
            first_items: groups
                .filter_map(|items| items.iter().min())
                .copied()
                .collect(),
            lows: around(&self.lows, f64::min),
            highs: Some(around(self.highs.as_ref().unwrap_or(&self.lows), f64::max)),
            numbers,
        }
    }

    /// Starts to load the sketches of one group's members.
    pub fn fetch(&self, group: usize) {
        let values = self.lows[group * self.numbers..][..self.numbers].as_flattened();
        (0..values.len())
            .step_by(8)
            .for_each(|at| prefetch(values, at));
    }

    /// The positions of one group's members, and their sketches.
    pub fn members(&self, group: usize) -> (Range<usize>, Sketches<'_>) {
        let [lows, highs] = [&self.lows, self.highs.as_ref().unwrap_or(&self.lows)]
            .map(|values| values[group * self.numbers..].as_flattened());
        let positions = group * FANOUT..self.first_items.len().min((group + 1) * FANOUT);
        (positions, Sketches::of_groups(lows, highs, FANOUT))
    }
}
