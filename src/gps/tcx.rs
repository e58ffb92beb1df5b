//! Garmin's Training Center XML. The laps of an activity are one track.

use std::mem::{replace, take};

use super::values::number;
use super::xml::{Fault, attribute, walk};
use super::{Fix, Log, Track};
use crate::Runtime;

pub(super) fn parse(document: &str, runtime: &Runtime) -> Result<Log, Fault> {
    let (mut log, mut track, mut fix) = (Log::default(), Track::default(), Fix::UNKNOWN);
    let kind = ("TCX", "TrainingCenterDatabase");
    walk(document, kind, runtime, |element| {
        let text = element.text;
        match *element.path {
            [.., "Trackpoint", "Time"] => fix.time = log.seconds(text)?,
            [.., "Trackpoint", "AltitudeMeters"] => fix.altitude = number(text)?,
            [.., "Trackpoint", "Position", "LongitudeDegrees"] => fix.lon = number(text)?,
            [.., "Trackpoint", "Position", "LatitudeDegrees"] => fix.lat = number(text)?,
            [.., "Trackpoint"] => track.fixes.push(replace(&mut fix, Fix::UNKNOWN)),
            [.., "Activity", "Id"] | [.., "Course", "Name"] => track.describe("name", text),
            [.., "Activity" | "Course", "Notes"] => track.describe("notes", text),
            [.., "Activity" | "Course"] => {
                track.describe("sport", &attribute(element.tag, "Sport")?);
                log.tracks.push(take(&mut track));
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(log)
}
