//! What the numbers of a collection refer to.

use std::sync::Arc;

use super::Space;
use crate::{Error, Result};

/// What coordinates and times mean. Every collection that is made from another keeps it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reference {
    /// The geometry of the points.
    pub space: Space,
    /// The reference system of planar points, if they have one.
    pub crs: Option<Arc<str>>,
    /// If set, points are metres from the centre of the Earth, and a unit of the altitude that
    /// they were read with counts this much.
    pub altitude_scale: Option<f64>,
    /// Whether times came as dates, and so are seconds since 1970.
    pub dated: bool,
    /// The time zone that the dates came with. Without one, they show the local clock.
    pub zone: Option<Arc<str>>,
}

impl Reference {
    /// The reference of paths from both. Planar paths that name no system are taken to be in the
    /// other's, and dates from two zones are shown in UTC.
    ///
    /// # Errors
    /// If the coordinates of one mean something else than those of the other.
    pub fn join(&self, other: &Self) -> Result<Self> {
        self.check_comparable(other)?;
        let dated = self.dated && other.dated;
        let zone = match (&self.zone, &other.zone) {
            (Some(one), Some(another)) if one != another => Some("UTC".into()),
            (one, another) => one.clone().or_else(|| another.clone()),
        };
        Ok(Self {
            crs: self.crs.clone().or_else(|| other.crs.clone()),
            dated,
            zone: zone.filter(|_| dated),
            ..*self
        })
    }

    pub(super) fn check_comparable(&self, other: &Self) -> Result<()> {
        if self.space != other.space {
            Err(Error::SpaceMismatch)
        } else if self.altitude_scale != other.altitude_scale {
            Err(Error::AltitudeMismatch)
        } else if self.crs.is_some() && other.crs.is_some() && self.crs != other.crs {
            Err(Error::SystemMismatch)
        } else {
            Ok(())
        }
    }
}

impl From<Space> for Reference {
    fn from(space: Space) -> Self {
        Self {
            space,
            ..Self::default()
        }
    }
}
