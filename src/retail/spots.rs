//! The hottest and the coldest places on a map of dwell time.

use super::area::distance;
use super::floor::Floor;
use super::grid::Grid;
use super::{Occupancy, Point};
use crate::Runtime;

/// Spots of one kind are at least this share of the diagonal apart, so that each is its own place.
const SPACING: f64 = 0.1;

/// A cell that stands out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot {
    /// Its centre, in the coordinates of the visits.
    pub centre: Point,
    /// The mean seconds spent in the walkable ones among it and its eight neighbours.
    pub dwell: f64,
    /// The number of visits that reach it.
    pub visits: u32,
}

/// Up to `count` spots above the mean dwell, and as many below it. The entrance holds none, since
/// visits only begin as they leave it. If there are shelves, cold spots are in front of them: that
/// nobody stands in a bare corner is no news.
pub(super) fn hot_and_cold(
    maps: &Occupancy,
    grid: &Grid,
    floor: &Floor<'_>,
    count: usize,
    runtime: &Runtime,
) -> [Vec<Spot>; 2] {
    let [columns, rows] = grid.shape;
    let smoothed = |cell: usize| {
        let around = |place: usize, len: usize| place.saturating_sub(1)..len.min(place + 2);
        let block = around(cell / columns, rows)
            .flat_map(|row| {
                around(cell % columns, columns).map(move |column| row * columns + column)
            })
            .filter(|&other| maps.walkable[other]);
        block.clone().map(|other| maps.dwell[other]).sum::<f64>() / block.count() as f64
    };
    let eligible = |&cell: &usize| {
        maps.walkable[cell]
            && !runtime.is_cancelled()
            && !floor.store.entrance.contains(grid.centre(cell))
    };
    let mut cells: Vec<_> = (0..grid.len())
        .filter(eligible)
        .map(|cell| (cell, smoothed(cell)))
        .collect();
    // Around a single peak all nine blocks tie, and the peak itself should win.
    cells.sort_by(|a, b| {
        a.1.total_cmp(&b.1)
            .then(maps.dwell[a.0].total_cmp(&maps.dwell[b.0]))
    });
    let mean = cells.iter().map(|(_, dwell)| dwell).sum::<f64>() / cells.len() as f64;

    let spacing = (SPACING * (columns as f64).hypot(rows as f64)).max(3.0) * grid.cell;
    let pick = |cells: &mut dyn Iterator<Item = &(usize, f64)>| {
        let mut taken = Vec::new();
        let apart = cells.filter_map(|&(cell, dwell)| {
            let centre = grid.centre(cell);
            taken
                .iter()
                .all(|&other| distance(centre, other) >= spacing)
                .then(|| {
                    taken.push(centre);
                    Spot {
                        centre: floor.unproject(centre),
                        dwell,
                        visits: maps.visits[cell],
                    }
                })
        });
        apart.take(count).collect()
    };
    let shelves = &floor.store.shelves;
    let sells = |&&(cell, _): &&(usize, f64)| {
        shelves.is_empty()
            || !runtime.is_cancelled() && shelves.is_near(grid.centre(cell), grid.cell)
    };
    [
        pick(&mut cells.iter().rev().take_while(|(_, dwell)| *dwell > mean)),
        pick(
            &mut cells
                .iter()
                .take_while(|(_, dwell)| *dwell < mean)
                .filter(sells),
        ),
    ]
}
