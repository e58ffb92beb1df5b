//! GPX 1.0 and 1.1.

use std::mem::{replace, take};

use super::values::number;
use super::xml::{Fault, attribute, walk};
use super::{Fix, Format, Log, Track};
use crate::Runtime;

pub(super) fn parse(document: &str, format: Format, runtime: &Runtime) -> Result<Log, Fault> {
    let (mut log, mut routes) = (Log::default(), Vec::new());
    let (mut track, mut fix) = (Track::default(), Fix::UNKNOWN);
    walk(document, ("GPX", "gpx"), runtime, |element| {
        let text = element.text;
        match *element.path {
            [.., "trkpt" | "rtept", "time"] => fix.time = log.seconds(text)?,
            [.., "trkpt" | "rtept", "ele"] => fix.altitude = number(text)?,
            ["trk", .., "trkpt"] | ["rte", "rtept"] => {
                fix.lon = number(&attribute(element.tag, "lon")?)?;
                fix.lat = number(&attribute(element.tag, "lat")?)?;
                track.fixes.push(replace(&mut fix, Fix::UNKNOWN));
            }
            [
                "trk" | "rte",
                name @ ("name" | "type" | "desc" | "cmt" | "src"),
            ] => {
                track.describe(name, text);
            }
            ["trk"] => log.tracks.push(take(&mut track)),
            ["rte"] => routes.push(take(&mut track)),
            _ => {}
        }
        Ok(())
    })?;
    let has_track = log.tracks.iter().any(|track| !track.fixes.is_empty());
    match format {
        Format::GpxTracks => {}
        Format::Gpx if has_track => log.skipped = routes.len(),
        _ => log.tracks = routes,
    }
    Ok(log)
}
