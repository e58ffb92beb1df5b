//! The XML files of GPS receivers, sports watches and globes: GPX, TCX and KML.
//!
//! GDAL reads two of these too, but it takes `lat="45,5"` for 45 and drops the times of a KML
//! track, both without a word.

mod gpx;
mod kml;
mod tcx;
mod values;
mod xml;

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use rayon::prelude::*;

use crate::{Error, Result, Runtime};
use xml::Fault;

/// One position. What the file does not give is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fix {
    /// Degrees east.
    pub lon: f64,
    /// Degrees north.
    pub lat: f64,
    /// Metres.
    pub altitude: f64,
    /// Seconds since 1970. A time with no zone is taken for UTC.
    pub time: f64,
}

/// A GPX track or route, a TCX activity or course, or a KML placemark.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Track {
    /// The fixes of all its segments, in the order of the file.
    pub fixes: Vec<Fix>,
    /// Its `name`, and whatever else the file says of it as a whole.
    pub properties: Vec<(String, String)>,
    /// Whether it is a KML placemark that marks one point.
    pub is_point: bool,
}

/// The contents of one file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Log {
    /// In the order of the file.
    pub tracks: Vec<Track>,
    /// How many GPX routes beside tracks, or KML polygons, were left out.
    pub skipped: usize,
    /// Whether any time named its zone.
    pub zoned: bool,
}

/// The kind of a file, and for GPX the part of it that is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Format {
    /// The tracks of a GPX file, or its routes if no track has a point.
    Gpx,
    /// The tracks of a GPX file.
    GpxTracks,
    /// The routes of a GPX file.
    GpxRoutes,
    /// Garmin's Training Center XML.
    Tcx,
    /// The lines, tracks and points of a KML file.
    Kml,
}

/// Reads files, which may be gzipped, on all threads.
///
/// # Errors
/// For the first file that cannot be read, is cut short, or has a value that is no number or time.
pub fn read<P: AsRef<Path> + Sync>(
    files: &[P],
    format: Format,
    runtime: &Runtime,
) -> Result<Vec<Log>> {
    let read_file = |file: &P| {
        let path = file.as_ref();
        let bytes = fs::read(path).map_err(Error::io(path))?;
        let bytes = unzipped(bytes).map_err(|error| {
            Error::malformed(path)(format!("this is not a whole gzip file: {error}"))
        })?;
        let text = xml::decode(&bytes);
        let log = match format {
            Format::Tcx => tcx::parse(&text, runtime),
            Format::Kml => kml::parse(&text, runtime),
            _ => gpx::parse(&text, format, runtime),
        };
        runtime.check()?;
        log.map_err(Error::malformed(path))
    };
    // Collected first, so that the error does not depend on which thread was sooner.
    let logs: Vec<_> = runtime.install(|| Ok(files.par_iter().map(read_file).collect()))?;
    logs.into_iter().collect()
}

fn unzipped(bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    if !bytes.starts_with(&[0x1f, 0x8b]) {
        return Ok(bytes);
    }
    let mut plain = Vec::new();
    MultiGzDecoder::new(bytes.as_slice()).read_to_end(&mut plain)?;
    Ok(plain)
}

impl Fix {
    const UNKNOWN: Self = Self {
        lon: f64::NAN,
        lat: f64::NAN,
        altitude: f64::NAN,
        time: f64::NAN,
    };
}

impl Track {
    fn describe(&mut self, name: &str, value: &str) {
        if !value.is_empty() {
            self.properties.push((name.to_owned(), value.to_owned()));
        }
    }
}

impl Log {
    fn seconds(&mut self, text: &str) -> Result<f64, Fault> {
        let (seconds, zoned) = values::time(text)?;
        self.zoned |= zoned;
        Ok(seconds)
    }
}
