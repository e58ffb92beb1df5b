//! A log and its shop on one flat map.

use super::{Point, Store};
use crate::runtime::Footprint;
use crate::trips::fixes::Fixes;
use crate::{Collection, EARTH_RADIUS, Error, Result, Space, Trajectories, check};

/// As seconds since 1970, this would be past the year 5000.
const LATEST_TIME: f64 = 1e11;

/// Planar points stay as they are, less any height. Geographic ones become metres east and north
/// of the shop, or of the log's middle fix.
pub(super) struct Floor<'a> {
    pub paths: &'a Trajectories,
    /// For distances, which are the true ones, since GPS tracks can outgrow any flat map.
    pub fixes: Fixes<'a>,
    /// On the map, but for its zones, which can be too far apart for one.
    pub store: Store,
    /// The map's origin in degrees, and the metres in a degree on each axis.
    projection: Option<(Point, Point)>,
}

impl<'a> Floor<'a> {
    pub fn new(paths: &'a Trajectories, store: &Store) -> Result<Self> {
        check::at_least("the dimension of a position", paths.dimension(), 2)?;
        Footprint::PASS.check(paths)?;
        let mut floor = Self {
            paths,
            fixes: Fixes::with_axes(paths, 2),
            store: store.clone(),
            projection: None,
        };
        if paths.space() == Space::Geographic && !paths.is_empty() {
            let areas = [
                &store.outline,
                &store.entrance,
                &store.cashier,
                &store.shelves,
            ];
            let mut corners = areas.iter().flat_map(|area| area.corners());
            let zones = store.zones.as_slice().iter();
            if let Some(corner) = corners
                .clone()
                .chain(zones.flat_map(|zone| zone.area.corners()))
                .find(|corner| Space::Geographic.fault(corner).is_some())
            {
                return Err(Error::option(
                    "a corner of the shop or of a zone",
                    "(lon, lat), as the log is",
                    corner,
                ));
            }
            let middle = floor.point(paths.offsets()[paths.len()] / 2);
            let origin = corners.next().unwrap_or(middle);
            floor.projection = Some((origin, floor.units(origin)));
            let [outline, entrance, cashier, shelves] =
                areas.map(|area| area.map(|corner| floor.project(corner)));
            floor.store = Store {
                outline,
                entrance,
                cashier,
                shelves,
                ..floor.store
            };
        }
        Ok(floor)
    }

    /// Where a fix is on the map. Fixes are numbered through all paths.
    #[inline]
    pub fn point(&self, fix: usize) -> Point {
        self.project(self.position(fix))
    }

    /// Where a fix is in the log's own coordinates.
    #[inline]
    pub fn position(&self, fix: usize) -> Point {
        let point = &self.paths.coordinates()[fix * self.paths.dimension()..];
        [point[0], point[1]]
    }

    /// The length of a unit of each of the log's coordinates, at a position.
    pub fn units(&self, position: Point) -> Point {
        let degree = EARTH_RADIUS.to_radians();
        match self.paths.space() {
            Space::Planar => [1.0; 2],
            Space::Geographic => [degree * position[1].to_radians().cos(), degree],
        }
    }

    /// The time of every fix.
    pub fn times(&self) -> Result<&'a [f64]> {
        let paths = self.paths;
        let times = paths
            .times()
            .or(paths.is_empty().then_some(&[]))
            .ok_or(Error::UntimedLog)?;
        let spans = paths.offsets().windows(2);
        let mut ends = spans.flat_map(|span| [times[span[1] - 1], times[span[0]]]);
        match ends.find(|time| time.abs() > LATEST_TIME) {
            Some(time) => Err(Error::NotSeconds { time }),
            None => Ok(times),
        }
    }

    /// A point of the map in the log's own coordinates.
    pub fn unproject(&self, point: Point) -> Point {
        self.projection.map_or(point, |(origin, degree)| {
            [0, 1].map(|axis| origin[axis] + point[axis] / degree[axis])
        })
    }

    #[inline]
    fn project(&self, point: Point) -> Point {
        self.projection.map_or(point, |(origin, degree)| {
            let east = (point[0] - origin[0] + 180.0).rem_euclid(360.0) - 180.0;
            [east * degree[0], (point[1] - origin[1]) * degree[1]]
        })
    }
}
