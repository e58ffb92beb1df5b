//! KML 2.2, with Google's `gx:Track`, which KML 2.3 took over as `Track`.

use std::mem::take;

use super::values::number;
use super::xml::{Fault, attribute, walk};
use super::{Fix, Log, Track};
use crate::Runtime;

/// What has been read of a placemark. It may hold several geometries.
#[derive(Default)]
struct Placemark {
    track: Track,
    points: Vec<Fix>,
    timestamp: Option<f64>,
    has_polygon: bool,
}

pub(super) fn parse(document: &str, runtime: &Runtime) -> Result<Log, Fault> {
    let (mut log, mut mark) = (Log::default(), Placemark::default());
    let (mut times, mut places) = (Vec::new(), Vec::new());
    walk(document, ("KML", "kml"), runtime, |element| {
        let (text, track) = (element.text, &mut mark.track);
        match *element.path {
            [.., "Track", "when"] => times.push(log.seconds(text)?),
            [.., "Track", "coord"] => places.push(fix(text, text.split_whitespace())?),
            [.., "Track"] => track
                .fixes
                .extend(timed(take(&mut places), &take(&mut times))?),
            [.., "outerBoundaryIs" | "innerBoundaryIs", _, _] => mark.has_polygon = true,
            [.., "LineString" | "LinearRing", "coordinates"] => track.fixes.extend(fixes(text)?),
            [.., "Placemark", "Point", "coordinates"] => mark.points = fixes(text)?,
            [.., "Placemark", "TimeStamp", "when"] | [.., "Placemark", "TimeSpan", "begin"] => {
                // A line may be stamped with a bare year, which is no error since it is not used.
                mark.timestamp = log.seconds(text).ok();
            }
            [.., "Placemark", name @ ("name" | "description")] => track.describe(name, text),
            [.., "Placemark", "ExtendedData", "Data", "value"] => {
                track.describe(&attribute(element.parent, "name")?, text);
            }
            [.., "Placemark", "ExtendedData", "SchemaData", "SimpleData"] => {
                track.describe(&attribute(element.tag, "name")?, text);
            }
            [.., "Placemark"] => take(&mut mark).add_to(&mut log),
            _ => {}
        }
        Ok(())
    })?;
    Ok(log)
}

impl Placemark {
    fn add_to(mut self, log: &mut Log) {
        if let ([], [point]) = (self.track.fixes.as_slice(), self.points.as_slice()) {
            let time = self.timestamp.unwrap_or(f64::NAN);
            self.track.fixes.push(Fix { time, ..*point });
            self.track.is_point = true;
        }
        if self.has_polygon && self.track.fixes.is_empty() {
            log.skipped += 1;
        } else {
            log.tracks.push(self.track);
        }
    }
}

fn timed(mut places: Vec<Fix>, times: &[f64]) -> Result<Vec<Fix>, Fault> {
    if !times.is_empty() && times.len() != places.len() {
        let (times, places) = (times.len(), places.len());
        return Err(format!("a track has {times} times for {places} positions"));
    }
    for (place, &time) in places.iter_mut().zip(times) {
        place.time = time;
    }
    Ok(places)
}

/// Spaces separate positions, and commas their numbers. Google Earth allows spaces beside commas.
fn fixes(text: &str) -> Result<Vec<Fix>, Fault> {
    let tight = text.split(',').map(str::trim).collect::<Vec<_>>().join(",");
    let positions = tight.split_whitespace();
    positions.map(|each| fix(each, each.split(','))).collect()
}

fn fix<'a>(text: &str, numbers: impl Iterator<Item = &'a str>) -> Result<Fix, Fault> {
    let mut fix = Fix::UNKNOWN;
    match *numbers.map(number).collect::<Result<Vec<_>, _>>()? {
        // A track marks a time with no position in this way.
        [] => {}
        [lon, lat] => (fix.lon, fix.lat) = (lon, lat),
        [lon, lat, altitude] => (fix.lon, fix.lat, fix.altitude) = (lon, lat, altitude),
        _ => return Err(format!("'{text:.60}' is not lon, lat and perhaps altitude")),
    }
    Ok(fix)
}
