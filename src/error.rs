//! Everything that can go wrong, with the index and the value at fault.

use std::{fmt, io, path::PathBuf};

/// The result of any fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused or did not finish.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum Error {
    #[error("{name} must be {expected}, not {value}")]
    Option {
        name: &'static str,
        expected: String,
        value: String,
    },
    #[error("there are {found} {what}, where {expected} are needed")]
    Count {
        what: &'static str,
        found: usize,
        expected: usize,
    },

    #[error("path {path}{}", self.path_fault())]
    EmptyPath { path: usize },
    #[error("path {path}{}", self.path_fault())]
    PathCount {
        path: usize,
        what: &'static str,
        found: usize,
        expected: usize,
    },
    #[error("path {path}{}", self.path_fault())]
    Point {
        path: usize,
        point: usize,
        fault: PointFault,
    },
    #[error("geographic points are (lon, lat), but these have {dimension} coordinates")]
    GeographicDimension { dimension: usize },
    #[error("these paths have no times; pass times, or go by length")]
    NoTimes,
    #[error("these paths have no times, which {0} needs")]
    NeedsTimes(&'static str),
    #[error("the collection's paths have times, so those that are added need times too")]
    AddedWithoutTimes,
    #[error("there are no paths")]
    NoPaths,

    #[error("cannot compare {left}-dimensional points with {right}-dimensional ones")]
    DimensionMismatch { left: usize, right: usize },
    #[error("cannot compare planar paths with geographic ones")]
    SpaceMismatch,
    #[error("the paths are in different reference systems: read all as geographic")]
    SystemMismatch,
    #[error(
        "the paths differ in how altitude counts: read all with one altitude and altitude_scale"
    )]
    AltitudeMismatch,
    #[error("no coordinate exceeds {largest:e}, so squared distances would vanish; rescale them")]
    TinyCoordinates { largest: f64 },
    #[error("path {path}{}", self.path_fault())]
    UnequalLengths {
        path: usize,
        points: usize,
        expected: usize,
    },
    #[error("the gap is not a point of this space: {0}")]
    Gap(PointFault),
    #[error("only DTW, discrete Fréchet, LCSS, EDR, ERP and edit distance have an alignment")]
    NoAlignment,
    #[error(
        "stretches can be found only under DTW, discrete Fréchet, ERP, EDR and edit distance, with \
         no window and no normalizing"
    )]
    NoStretches,
    #[error("a distance is too large for float32; use float64")]
    Float32Overflow,

    #[error("{len} distances are not a condensed matrix, which has n (n - 1) / 2 for n items")]
    NotCondensed { len: usize },
    #[error("the distance between items {row} and {column} is {value:?}, not one from 0 to 1e150")]
    BadDistance {
        row: usize,
        column: usize,
        value: f64,
    },
    #[error(
        "a square distance matrix must be symmetric, but [{row}, {column}] is {value:?} and \
         [{column}, {row}] is {mirrored:?}"
    )]
    Asymmetric {
        row: usize,
        column: usize,
        value: f64,
        mirrored: f64,
    },
    #[error("a square distance matrix needs a diagonal of 0, but [{row}, {row}] is {value:?}")]
    NonZeroDiagonal { row: usize, value: f64 },
    #[error(
        "the Krzanowski-Lai index needs p, the number of coordinates in an item: pass it, or give \
         the paths one length with resample or percentile_paths"
    )]
    NoCoordinateCount,
    #[error("a threshold needs a linkage as its method, such as \"average\"")]
    ThresholdWithoutLinkage,
    #[error("the eigenvalues of the neighbour graph did not converge; try the method \"kmedoids\"")]
    NotConverged,

    #[error("these paths have no times, which visits, speeds and dwell all need")]
    UntimedLog,
    #[error(
        "the time {time} is too large to be in seconds; if times are in milliseconds, divide them \
         by 1000"
    )]
    NotSeconds { time: f64 },
    #[error("the zone {0:?} has no polygon")]
    EmptyZone(String),
    #[error(
        "the zones {:?} and {:?} overlap near ({}, {}); zones may share only their edges",
        zones[0], zones[1], at[0] as f32, at[1] as f32
    )]
    ZonesOverlap { zones: [String; 2], at: [f64; 2] },
    #[error(
        "the zone {zone:?} reaches outside the shop's outline, at ({}, {})",
        at[0] as f32, at[1] as f32
    )]
    ZoneOutside { zone: String, at: [f64; 2] },
    #[error(
        "the zone {zone:?} has a hole outside it, at ({}, {}); for a zone in parts, use one \
         pair of brackets less",
        at[0] as f32, at[1] as f32
    )]
    HoleOutside { zone: String, at: [f64; 2] },
    #[error(
        "the zone {0:?} has an edge of over 180 degrees of longitude. If it crosses the date \
         line, write 181 for -179 or cut it in two there; if not, add a corner along the edge"
    )]
    ZoneAcrossDateLine(String),
    #[error("there are no zones: name some areas, in the shop's file or as its zones")]
    NoZones,
    #[error("zones are flat, but these paths were read with their altitude: read them without it")]
    ZonesWithAltitude,

    #[error("row {row}: {fault}")]
    Row { row: u64, fault: PointFault },
    #[error("there are no points")]
    NoPoints,
    #[error(
        "there are no points: all {0} rows fail `where`, are withheld or have no usable coordinates"
    )]
    AllLeftOut(usize),
    #[error(
        "the attributes of these points could not be kept ({0}); .ply, .npy and .csv hold the rest"
    )]
    NoCommonRecords(String),
    #[error("this hierarchy does not know the files that it was made from; give its source")]
    UnknownSource,
    #[error("{}: {cause} since it was clustered; give the source anew", path.display())]
    ChangedSource { path: PathBuf, cause: &'static str },
    #[error("the source does not hold the points that were clustered: {0}")]
    OtherSource(String),
    #[error("this stream has been finished or closed")]
    StreamEnded,
    #[error("{}: {cause}", path.display())]
    Malformed { path: PathBuf, cause: String },
    #[error("{0}")]
    Table(Box<crate::table::Fault>),

    #[error("{what} would take {needed}, but {available} of memory is free; {advice}")]
    OutOfMemory {
        what: String,
        needed: Bytes,
        available: Bytes,
        advice: &'static str,
    },
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("could not start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error("the computation was cancelled")]
    Cancelled,
}

impl Error {
    /// The index of the path at fault, if one is.
    pub fn path(&self) -> Option<usize> {
        match *self {
            Self::EmptyPath { path }
            | Self::PathCount { path, .. }
            | Self::Point { path, .. }
            | Self::UnequalLengths { path, .. } => Some(path),
            _ => None,
        }
    }

    /// What the message says of that path, after its name. A caller that has ids can put one there.
    pub(crate) fn path_fault(&self) -> String {
        match self {
            Self::EmptyPath { .. } => " has no points".into(),
            Self::PathCount {
                what,
                found,
                expected,
                ..
            } => format!(" has {found} {what}, where {expected} are needed"),
            Self::Point { point, fault, .. } => format!(", point {point}: {fault}"),
            Self::UnequalLengths {
                points, expected, ..
            } => format!(
                " has {points} points and another has {expected}, but the lock-step Euclidean \
                 distance needs paths of one length; use resample first"
            ),
            _ => String::new(),
        }
    }

    pub(crate) fn option(
        name: &'static str,
        expected: impl Into<String>,
        value: impl fmt::Debug,
    ) -> Self {
        Self::Option {
            name,
            expected: expected.into(),
            value: format!("{value:?}"),
        }
    }

    /// For `map_err`: names the file that an I/O error concerns.
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Io {
            path: path.into(),
            source,
        }
    }

    pub(crate) fn check_index(index: usize, len: usize) -> Result<()> {
        if index < len {
            return Ok(());
        }
        Err(Self::option("an index", format!("below {len}"), index))
    }

    /// For `map_err`: names the file whose contents are at fault.
    pub(crate) fn malformed<C: fmt::Display>(path: impl Into<PathBuf>) -> impl FnOnce(C) -> Self {
        |cause| Self::Malformed {
            path: path.into(),
            cause: cause.to_string(),
        }
    }

    pub(crate) fn check_count(what: &'static str, found: usize, expected: usize) -> Result<()> {
        if found == expected {
            return Ok(());
        }
        Err(Self::Count {
            what,
            found,
            expected,
        })
    }
}

/// What is wrong with one point.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum PointFault {
    #[error("a coordinate is {0}, not a finite number")]
    NotFinite(f64),
    #[error("the coordinate {0:e} is past the limit of 1e100")]
    TooLarge(f64),
    #[error("latitude {0} is outside -90 to 90; the order is (lon, lat): are the axes swapped?")]
    Latitude(f64),
    #[error("longitude {0} is outside -360 to 360; projected coordinates are planar data")]
    Longitude(f64),
    #[error("the time is {0:?}, not a finite number up to 1e100")]
    Time(f64),
}

/// A size in bytes, which prints in the unit that suits it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bytes(pub u128);

impl fmt::Display for Bytes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNITS: [&str; 6] = ["B", "kB", "MB", "GB", "TB", "PB"];
        let power = (self.0.max(1).ilog10() as usize / 3).min(UNITS.len() - 1);
        let value = self.0 as f64 / 1000_f64.powi(power as i32);
        write!(formatter, "{value:.1} {}", UNITS[power])
    }
}
