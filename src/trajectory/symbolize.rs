//! Turning paths into the sequences of grid cells that they visit.

use std::f64::consts::TAU;

use super::{Collection, EARTH_RADIUS, Sequences, Space, Trajectories, Vocabulary};
use crate::runtime::Footprint;
use crate::{Error, Result, Runtime, check};

/// Past this, neighbouring cells would share a number.
const MAX_CELL_INDEX: f64 = (1_u64 << 53) as f64;

/// The grid cell of every point, as a token, with consecutive repeats dropped.
///
/// Cells are `cell` wide and counted from the origin, so the grid never depends on the data. On
/// the sphere `cell` is in metres: rows are counted from the equator, and each is cut eastward
/// from longitude 0 into equal cells. Use one `vocabulary` for collections that will be compared.
///
/// # Errors
/// If `cell` is not positive and finite, or so small that the cells cannot be numbered.
pub fn symbolize(
    paths: &Trajectories,
    cell: f64,
    vocabulary: &mut Vocabulary<Vec<i64>>,
    runtime: &Runtime,
) -> Result<Sequences> {
    check::divisor("cell", cell)?;
    Footprint::PASS.check(paths)?;
    let extent = match paths.space() {
        Space::Planar => paths.largest_magnitude(),
        Space::Geographic => TAU * EARTH_RADIUS,
    };
    if extent / cell > MAX_CELL_INDEX {
        let expected = format!("at least {:e} for this data", extent / MAX_CELL_INDEX);
        return Err(Error::option("cell", expected, cell));
    }
    let sequences = vocabulary.encode((0..paths.len()).map(|index| {
        let points = paths.path(index).chunks_exact(paths.dimension());
        let mut cells: Vec<_> = points
            .take_while(|_| !runtime.is_cancelled())
            .map(|point| cell_of(point, cell, paths.space()))
            .collect();
        cells.dedup();
        cells
    }));
    runtime.check().map(|()| sequences)
}

fn cell_of(point: &[f64], cell: f64, space: Space) -> Vec<i64> {
    if space == Space::Planar {
        return point.iter().map(|x| (x / cell).floor() as i64).collect();
    }
    let row = (point[1].to_radians() * EARTH_RADIUS / cell).floor();
    let middle = ((row + 0.5) * cell / EARTH_RADIUS).clamp(-TAU / 4.0, TAU / 4.0);
    let columns = (TAU * EARTH_RADIUS * middle.cos() / cell).round().max(1.0);
    let column = (point[0].rem_euclid(360.0) / 360.0 * columns).floor();
    vec![column.min(columns - 1.0) as i64, row as i64]
}
