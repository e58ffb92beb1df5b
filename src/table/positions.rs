//! Which rows hold no position, though they may hold numbers.

use super::{Fault, Fixes, Remedy};

/// The latitude that AIS sends when it has none.
const NO_LATITUDE: f64 = 91.0;
/// A path that really passes lon 0, lat 0 has another fix within this many of its mean steps,
const STEPS_TO_ORIGIN: f64 = 5.0;
/// or within this many degrees, however short its steps are,
const NEAR_ORIGIN: f64 = 0.1;
/// or within this many, if it has no steps to go by.
const REGION_OF_ORIGIN: f64 = 20.0;

/// The rows, in order, that lack a coordinate, are off the globe, or show a receiver's 0, 0.
///
/// If most rows are off the globe, it is the axes that are at fault.
pub fn rows_without_position(fixes: Fixes<'_>) -> Result<Vec<usize>, Fault> {
    let (degrees, others) = fixes.axes.split_at(if fixes.geographic { 2 } else { 0 });
    let mut rows = Vec::new();
    // Mostly there are none, which a loop with no early exit shows soonest.
    for axis in others {
        if axis.iter().fold(false, |any, value| any | value.is_nan()) {
            rows.extend((0..axis.len()).filter(|&row| axis[row].is_nan()));
        }
    }
    let is_usual = |(lon, lat): (&f64, &f64)| {
        (lon.abs() <= 360.0) & (lat.abs() <= 90.0) & ((*lon != 0.0) | (*lat != 0.0))
    };
    if let [lon, lat] = *degrees
        && !lon.iter().zip(lat).fold(true, |all, p| all & is_usual(p))
    {
        let (mut off_globe, mut blanks, mut at_origin) = (Vec::new(), 0, false);
        for row in (0..lon.len()).filter(|&row| !is_usual((&lon[row], &lat[row]))) {
            if lon[row].is_nan() || lat[row].is_nan() || lat[row] == NO_LATITUDE {
                blanks += 1;
                rows.push(row);
            } else if lon[row] == 0.0 && lat[row] == 0.0 {
                at_origin = true;
            } else {
                off_globe.push(row);
            }
        }
        if 2 * off_globe.len() > lon.len() - blanks {
            let (lon, lat) = (lon[off_globe[0]], lat[off_globe[0]]);
            let problem = format!(
                "most rows are off the globe, such as longitude {lon} with latitude {lat}, as if \
                 the axes were swapped"
            );
            return Err(Fault::new(problem, Some(Remedy::Axes)));
        }
        rows.append(&mut off_globe);
        if at_origin {
            rows.extend(stray_origins(fixes, lon, lat));
        }
    }
    rows.sort_unstable();
    rows.dedup();
    Ok(rows)
}

/// How a path, or all paths, come near the origin, judged by their other fixes.
#[derive(Clone, Copy)]
struct Approach {
    nearest: f64,
    travelled: f64,
    steps: usize,
    last_row: Option<usize>,
}

fn stray_origins(fixes: Fixes<'_>, lon: &[f64], lat: &[f64]) -> Vec<usize> {
    let mut all = Approach {
        nearest: f64::INFINITY,
        travelled: 0.0,
        steps: 0,
        last_row: None,
    };
    let (mut paths, mut origins) = (vec![all; fixes.path_count], Vec::new());
    let fixes = Fixes {
        axes: &[lon, lat],
        ..fixes
    };
    for (path, rows) in fixes.runs() {
        for row in rows.filter(|&row| lon[row].abs() <= 360.0 && lat[row].abs() <= 90.0) {
            let away = lon[row]
                .abs()
                .min(360.0 - lon[row].abs())
                .max(lat[row].abs());
            if away == 0.0 {
                origins.push((path, row));
                continue;
            }
            let step = paths[path]
                .last_row
                .replace(row)
                .map(|last| fixes.step(last, row));
            for approach in [&mut paths[path], &mut all] {
                approach.nearest = approach.nearest.min(away);
                approach.travelled += step.unwrap_or(0.0);
                approach.steps += usize::from(step.is_some());
            }
        }
    }
    let is_stray = |&(path, _): &(usize, usize)| {
        let by = if paths[path].steps > 0 {
            paths[path]
        } else {
            all
        };
        let reach = match by.steps {
            // No receiver gives whole degrees.
            0 if by.nearest.fract() == 0.0 => f64::INFINITY,
            0 => REGION_OF_ORIGIN,
            steps => NEAR_ORIGIN.max(STEPS_TO_ORIGIN * by.travelled / steps as f64),
        };
        by.nearest.is_finite() && by.nearest > reach
    };
    origins
        .into_iter()
        .filter(is_stray)
        .map(|(_, row)| row)
        .collect()
}
