//! Where each trip of an unfinished run has been put.

use std::ops::Range;

use crate::Result;
use crate::stream::store::{ColumnFile, Folder, ROUTED_LABELS};

/// A trip's place in a route.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placement {
    /// The number of the trip that is its medoid.
    pub medoid: usize,
    pub gap: f64,
    /// At least its distance from the medoid in lock step, from which coarser radii follow.
    pub reach: f64,
}

impl Placement {
    /// That of a trip that is its own medoid.
    pub fn alone(medoid: usize) -> Self {
        Self {
            medoid,
            gap: 0.0,
            reach: 0.0,
        }
    }
}

/// The placement of every trip, on disk.
pub(super) struct Placements(ColumnFile<u64>);

impl Placements {
    pub fn open(folder: &Folder) -> Result<Self> {
        ColumnFile::open(folder.file(ROUTED_LABELS), Some(3)).map(Self)
    }

    pub fn write(&self, first: usize, placements: &[Placement]) -> Result<()> {
        let row = |it: &Placement| [it.medoid as u64, it.gap.to_bits(), it.reach.to_bits()];
        let rows: Vec<_> = placements.iter().map(row).collect();
        self.0.write(first, rows.as_flattened())
    }

    pub fn read(&self, trips: Range<usize>) -> Result<Vec<Placement>> {
        let placement = |&[medoid, gap, reach]: &[u64; 3]| Placement {
            medoid: medoid as usize,
            gap: f64::from_bits(gap),
            reach: f64::from_bits(reach),
        };
        let values = self.0.read(trips.start, trips.len())?;
        Ok(values.as_chunks().0.iter().map(placement).collect())
    }
}
