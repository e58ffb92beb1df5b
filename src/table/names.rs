//! The usual names of columns.

use std::sync::LazyLock;

use regex_lite::Regex;

/// What a column can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Id,
    T,
    X,
    Y,
    Z,
    Lon,
    Lat,
    Altitude,
    /// Whole lines or points.
    Geometry,
    /// Both coordinates in one cell.
    Position,
    /// The order of the points, where there are no times.
    Sequence,
    /// For each line, a list of its points' times.
    PointTimes,
    /// Who or what moved. A path has only one.
    Mover,
    /// What aircraft and ships, whose `track` is a heading, are known by.
    Craft,
    /// Movebank's marks on a fix that is not to be used.
    Flag,
    /// Neither an id nor a position.
    Measurement,
}

const MOVER: &str = "mmsi|icao24|individuallocalidentifier|(vehicle|vessel|ship|taxi|user|person|\
                     pedestrian|ped|agent|object|animal|individual|device)id";

/// Patterns for [`plain`] names. Of one role's patterns, the earlier ones are preferred.
#[rustfmt::skip]
const USUAL: &[(Role, &str)] = &[
    (Role::Id, "(trajectory|traj|trip|track|path|journey|trace)(id|no|number)?"),
    (Role::Id, "id"),
    (Role::Id, "flightid"),
    (Role::Id, MOVER),
    (Role::Id, "taglocalidentifier|tagid|uid|tid|particle"),
    (Role::Id, "sid|(shape|storm|ride|tour|voyage|activity|bird|bus|car|truck|bike|cart)id"),
    (Role::Id, "callsign|flight(no|number)?"),
    (Role::T, "t|(time|timestamp|datetime)(utc|s|ms)?|basedatetime"),
    (Role::T, "ts|epoch|unixtime|(utc|gps|local|iso)time|seconds|.+timestamp|.+datetime|\
               (recorded|measured|observed|captured|logged)at"),
    (Role::T, "frame(id|no|number)?"),
    (Role::T, "date"),
    (Role::X, "x"),
    (Role::X, "posx|xpos|positionx|xcoord|xcoordinate|(x|easting)m?"),
    (Role::Y, "y"),
    (Role::Y, "posy|ypos|positiony|ycoord|ycoordinate|(y|northing)m?"),
    (Role::Z, "z"),
    (Role::Z, "posz|zpos|positionz|zcoord|zcoordinate|zm"),
    (Role::Lon, "(location|gps|decimal|shapept)?(lon|lng|longitude)(deg)?|locationlong"),
    (Role::Lon, "long"),
    (Role::Lat, "(location|gps|decimal|shapept)?(lat|latitude)(deg)?"),
    (Role::Altitude, "(elevation|elev)m?"),
    (Role::Altitude, "(altitude|alt)m?"),
    (Role::Altitude, "heightm?"),
    (Role::Geometry, "polyline|linestring"),
    (Role::Geometry, "geometry|(the|wkt|wkb)?geom|wk[tb](geometry)?|geojson|coordinates|coords"),
    (Role::Position, "position|location|coordinates|coords|gps|lat(lon|lng|long)|(lon|lng|long)lat"),
    (Role::Sequence, "(shapept|stop|point|pt|vertex)?(sequence|seq)(no|number)?|(point|vertex)(order|index)"),
    (Role::PointTimes, "coordtimes|times|timestamps|coordinateproperties"),
    (Role::Mover, MOVER),
    (Role::Mover, "id|user(name)?|vehicle|vessel|taxi|person|animal|individual|device|\
                   (driver|rider|participant|subject)(id)?"),
    (Role::Craft, "icao(24)?|hex(ident)?|callsign|flight(id|no|number)?|squawk|mmsi"),
    (Role::Flag, "visible|(manually|algorithm|import)markedoutlier|manuallymarkedvalid"),
    (Role::Measurement, "z|alt|altitude|ele|elevation|height|depth|(ground)?speed|velocity|sog|cog|\
                         course|heading|bearing|accuracy|[hvp]dop|sats?|satellites|battery|temp|\
                         temperature|hr|heartrate|cadence|power"),
];

pub(super) fn pattern(whole: &str) -> Regex {
    Regex::new(&format!("^(?:{whole})$")).expect("the patterns are constants")
}

impl Role {
    /// How usual a [`plain`] name is for this role. The lowest rank is the most usual.
    pub(super) fn rank(self, name: &str) -> Option<usize> {
        static PATTERNS: LazyLock<Vec<Regex>> =
            LazyLock::new(|| USUAL.iter().map(|(_, names)| pattern(names)).collect());
        let could_be = name.len() < 100 && name.contains(char::is_alphabetic);
        (0..USUAL.len()).find(|&at| could_be && USUAL[at].0 == self && PATTERNS[at].is_match(name))
    }

    /// Whether a name, as it is written, is one of this role's.
    pub fn is_usual(self, name: &str) -> bool {
        self.rank(&plain(name)).is_some()
    }

    /// Those of `columns` that have the most usual name for this role.
    pub(super) fn best(self, plain: &[String], columns: impl Iterator<Item = usize>) -> Vec<usize> {
        let ranked = columns.filter_map(|column| Some((self.rank(&plain[column])?, column)));
        let ranked: Vec<_> = ranked.collect();
        let best = ranked.iter().map(|&(rank, _)| rank).min();
        let chosen = ranked.iter().filter(|&&(rank, _)| Some(rank) == best);
        chosen.map(|&(_, column)| column).collect()
    }
}

/// A name in lower case, without punctuation or a unit in brackets: `Pos X (m)` is `posx`.
pub(super) fn plain(name: &str) -> String {
    let mut in_brackets = false;
    let letters = name.chars().filter(|&letter| {
        in_brackets = "([".contains(letter) || (in_brackets && !")]".contains(letter));
        !in_brackets && letter.is_alphanumeric()
    });
    letters.flat_map(char::to_lowercase).collect()
}

/// The columns that the user could mean by `wanted`: those that are spelled most like it.
pub(super) fn named(names: &[impl AsRef<str>], wanted: &str) -> Vec<usize> {
    let spellings: [fn(&str) -> String; 3] = [str::to_owned, |n| n.trim().to_lowercase(), plain];
    let mut matches = spellings.into_iter().map(|spell| {
        let wanted = spell(wanted);
        let is_it = |&at: &usize| !wanted.is_empty() && spell(names[at].as_ref()) == wanted;
        (0..names.len()).filter(is_it).collect::<Vec<_>>()
    });
    matches.find(|found| !found.is_empty()).unwrap_or_default()
}
