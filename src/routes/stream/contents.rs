//! What kind of trips a stream has, and how many of them are kept.

use serde::{Deserialize, Serialize};

use crate::gap::POINTS;
use crate::{Error, Reference, Result, Space, Trajectories};

/// What the files of the kept trips hold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Contents {
    pub trips: usize,
    pub points: usize,
    pub dimension: usize,
    /// Whether every trip of the stream had times.
    pub timed: bool,
    #[serde(with = "stored_reference")]
    pub reference: Reference,
}

/// A [`Reference`] as the manifest has it.
mod stored_reference {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::{Reference, Space};

    #[derive(Serialize, Deserialize)]
    struct Fields {
        geographic: bool,
        crs: Option<String>,
        altitude_scale: Option<f64>,
        dated: bool,
        zone: Option<String>,
    }

    pub fn serialize<S: Serializer>(reference: &Reference, to: S) -> Result<S::Ok, S::Error> {
        let fields = Fields {
            geographic: reference.space == Space::Geographic,
            crs: reference.crs.as_deref().map(Into::into),
            altitude_scale: reference.altitude_scale,
            dated: reference.dated,
            zone: reference.zone.as_deref().map(Into::into),
        };
        fields.serialize(to)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Reference, D::Error> {
        let fields = Fields::deserialize(from)?;
        Ok(Reference {
            space: if fields.geographic {
                Space::Geographic
            } else {
                Space::Planar
            },
            crs: fields.crs.map(Into::into),
            altitude_scale: fields.altitude_scale,
            dated: fields.dated,
            zone: fields.zone.map(Into::into),
        })
    }
}

impl Contents {
    /// No trips yet, but of the kind of these.
    pub fn like(trips: &Trajectories) -> Self {
        Self {
            trips: 0,
            points: 0,
            dimension: trips.dimension(),
            timed: trips.times().is_some(),
            reference: trips.reference().clone(),
        }
    }

    pub fn emptied(&self) -> Self {
        Self {
            trips: 0,
            points: 0,
            ..self.clone()
        }
    }

    /// The same trips, of a kind that also suits those of `other`.
    pub fn joined(&self, other: &Self) -> Result<Self> {
        let reference = self.reference.join(&other.reference)?;
        let (left, right) = (self.dimension, other.dimension);
        if left != right {
            return Err(Error::DimensionMismatch { left, right });
        }
        let timed = self.timed && other.timed;
        Ok(Self {
            timed,
            reference,
            ..*self
        })
    }

    /// The number of coordinates in an outline.
    pub fn outline_len(&self) -> usize {
        match self.reference.space {
            Space::Planar => POINTS.saturating_mul(self.dimension),
            Space::Geographic => POINTS * 3,
        }
    }

    pub fn time_count(&self) -> usize {
        if self.timed { self.points } else { 0 }
    }
}
