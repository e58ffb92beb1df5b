//! Which column of a table of paths holds what: as the user says, or by names and first values.

use std::collections::HashSet;

use super::dates::{is_clock, is_date};
use super::names::{Role, named, plain};
use super::numbers::{is_pair, number};
use super::{Fault, Options, Remedy, quoted};

type Result<T> = std::result::Result<T, Fault>;

/// A heading in whole degrees changes at least this often, and an id mostly does not.
const ROWS_A_HEADING: usize = 20;

/// The positions of the columns that have a role.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    pub id: Vec<usize>,
    /// One column, or the parts of a date and then a time of day.
    pub t: Vec<usize>,
    pub axes: Vec<usize>,
    pub geographic: bool,
    pub altitude: Option<usize>,
    /// Instead of axes. The other roles wait until it is known to hold points or lines.
    pub geometry: Option<usize>,
    /// Instead of axes: both coordinates in one cell.
    pub position: Option<usize>,
    pub sequence: Option<usize>,
    pub flags: Vec<usize>,
    /// When the id is a guess, the other columns that might tell paths apart.
    pub rivals: Vec<usize>,
    /// When there is no time column, one whose name suggests that it is.
    pub unused_time: Option<usize>,
}

/// What is known of a table's geometry column.
#[derive(Clone, Copy)]
pub enum Geometry {
    /// Its cells have not been seen. The table itself may say which column it is.
    Unseen(Option<usize>),
    Points {
        column: usize,
        geographic: bool,
    },
    Lines(usize),
}

/// Hands out columns, each to one role.
struct Finder<'a> {
    names: &'a [String],
    plain: Vec<String>,
    /// A column's first cells.
    sample: &'a dyn Fn(usize) -> Vec<String>,
    options: &'a Options,
    taken: Vec<bool>,
}

impl Roles {
    /// Gives each role its column, or says which option would settle it.
    pub fn find(
        names: &[String],
        sample: &dyn Fn(usize) -> Vec<String>,
        geometry: Geometry,
        options: &Options,
    ) -> Result<Self> {
        let mut finder = Finder {
            names,
            plain: names.iter().map(|name| plain(name)).collect(),
            sample,
            options,
            taken: vec![false; names.len()],
        };
        for &role in options.columns.keys() {
            if role != Role::Altitude {
                finder.find(role)?;
            }
        }
        let altitude = finder.given(Role::Altitude);
        let mut roles = Self {
            altitude: altitude.as_ref().ok().cloned().flatten().and_then(first),
            ..Self::default()
        };
        finder.take(roles.altitude.as_slice());
        match geometry {
            Geometry::Unseen(own) => finder.find_points(own, &mut roles)?,
            Geometry::Points { column, geographic } => {
                (roles.geometry, roles.geographic) = (Some(column), geographic);
                // Such a table often keeps the coordinates that its points were made from.
                let copies = finder.with_roles(&[Role::X, Role::Y, Role::Lon, Role::Lat]);
                finder.take(&[copies, vec![column]].concat());
                finder.find_the_rest(&mut roles)?;
            }
            Geometry::Lines(column) => {
                let lists = finder.candidates(Role::PointTimes).into_iter().take(1);
                roles.t = finder.given(Role::T)?.unwrap_or(lists.collect());
                if roles.t.len() > 1 {
                    let problem = "the times of lines must be one column, with a list in each cell";
                    return Err(finder.fault(problem, None));
                }
                (roles.geometry, roles.id) = (Some(column), finder.find(Role::Id)?);
            }
        }
        // Geometries can hold the altitude themselves.
        if roles.geometry.is_none() {
            altitude?;
        }
        Ok(roles)
    }
}

fn first(columns: Vec<usize>) -> Option<usize> {
    columns.into_iter().next()
}

impl Finder<'_> {
    fn fault(&self, problem: impl Into<String>, remedy: Option<Remedy>) -> Fault {
        Fault {
            columns: self.names.to_vec(),
            ..Fault::new(problem, remedy)
        }
    }

    fn take(&mut self, columns: &[usize]) {
        for &column in columns {
            self.taken[column] = true;
        }
    }

    /// The free columns whose plain names pass a test.
    fn free(&self, test: impl Fn(&str) -> bool) -> Vec<usize> {
        let passes = |&column: &usize| !self.taken[column] && test(&self.plain[column]);
        (0..self.names.len()).filter(passes).collect()
    }

    fn with_roles(&self, roles: &[Role]) -> Vec<usize> {
        self.free(|name| roles.iter().any(|role| role.rank(name).is_some()))
    }

    fn candidates(&self, role: Role) -> Vec<usize> {
        role.best(&self.plain, self.free(|_| true).into_iter())
    }

    fn example(&self, column: usize) -> String {
        let mut cells = (self.sample)(column).into_iter();
        cells
            .find(|cell| cell.contains(char::is_numeric))
            .unwrap_or_default()
    }

    fn is_given(&self, roles: &[Role]) -> bool {
        roles
            .iter()
            .any(|role| self.options.columns.contains_key(role))
    }

    fn given(&self, role: Role) -> Result<Option<Vec<usize>>> {
        let find = |name: &String| match named(self.names, name)[..] {
            [column] => Ok(column),
            ref found => {
                let count = if found.is_empty() { "no" } else { "several" };
                let problem = format!(
                    "{count} columns are named {}, given as {role}",
                    quoted(name)
                );
                Err(self.fault(problem, None))
            }
        };
        let names = self.options.columns.get(&role);
        names
            .map(|names| names.iter().map(find).collect())
            .transpose()
    }

    fn find(&mut self, role: Role) -> Result<Vec<usize>> {
        let found = self.given(role)?.unwrap_or_else(|| self.candidates(role));
        if found.len() > 1 && !self.is_given(&[role]) {
            let choices: Vec<_> = found.iter().map(|&at| quoted(&self.names[at])).collect();
            let problem = format!("{role} could be {}", choices.join(" or "));
            return Err(self.fault(problem, Some(Remedy::Column(role))));
        }
        self.take(&found);
        Ok(found)
    }

    /// Finds where the points are: in a column for each axis, in one cell, or in a geometry.
    fn find_points(&mut self, own: Option<usize>, roles: &mut Roles) -> Result<()> {
        use Role::{Lat, Lon, X, Y, Z};
        let later = self.saved_attributes();
        // The rows that were not seen may yet show that one of them is the id.
        roles.rivals = self.with_roles(&[Role::Id, Role::Mover]);
        roles.rivals.retain(|column| later.contains(column));
        self.take(&later);
        let has = |a, b| !self.candidates(a).is_empty() && !self.candidates(b).is_empty();
        let (planar, mut degrees) = (has(X, Y), has(Lon, Lat));
        if !self.is_given(&[X, Y, Z, Lon, Lat]) {
            roles.geometry = self.given(Role::Geometry)?.and_then(first).or(own);
            if roles.geometry.is_none() && !planar && !degrees {
                let mut cells = self.with_roles(&[Role::Position]).into_iter();
                roles.position = cells.find(|&column| is_pair(&self.example(column)));
                if let Some(column) = roles.position {
                    roles.geographic = self.options.geographic != Some(false);
                    self.take(&[column]);
                    return self.find_the_rest(roles);
                }
                roles.geometry = first(self.find(Role::Geometry)?);
            }
            if roles.geometry.is_some() {
                return Ok(());
            }
            if !self
                .free(|name| ["polyline", "linestring"].contains(&name))
                .is_empty()
            {
                let problem = "there are both lines and coordinates";
                return Err(self.fault(problem, Some(Remedy::Coordinates)));
            }
        }
        if self.is_given(&[X, Y, Lon, Lat]) {
            degrees = self.is_given(&[Lon, Lat]);
        } else if planar && degrees {
            if self.options.geographic.is_none() && !self.is_given(&[Z]) {
                let problem = "there are both lon/lat and x/y columns";
                return Err(self.fault(problem, Some(Remedy::Space)));
            }
            degrees = self.options.geographic == Some(true);
        }
        let [across, up] = if degrees { [Lon, Lat] } else { [X, Y] };
        roles.axes = [self.find(across)?, self.find(up)?].concat();
        if roles.axes.len() != 2 || roles.axes[0] == roles.axes[1] {
            return Err(self.fault("cannot find both coordinates", Some(Remedy::Coordinates)));
        }
        roles.geographic = self.options.geographic.unwrap_or(degrees);
        if self.is_given(&[Z]) || !(degrees || roles.geographic || self.is_given(&[X, Y])) {
            roles.axes.extend(self.find(Z)?);
        }
        self.find_the_rest(roles)
    }

    /// In a table of paths as they are saved, the columns after `id`, `t` and the coordinates. They
    /// have one value a path, and no role even if they are called `trip_id` or `timestamp`.
    fn saved_attributes(&self) -> Vec<usize> {
        let names: Vec<&str> = self.names.iter().map(String::as_str).collect();
        let (["id", "t", rest @ ..] | ["id", rest @ ..]) = &names[..] else {
            return Vec::new();
        };
        let (["x", "y", "z", rest @ ..] | ["x", "y", rest @ ..] | ["lon", "lat", rest @ ..]) = rest
        else {
            return Vec::new();
        };
        let mut later: Vec<_> = (names.len() - rest.len()..names.len()).collect();
        let ids = if later.is_empty() {
            Vec::new()
        } else {
            (self.sample)(0)
        };
        let goes_on: Vec<_> = (1..ids.len())
            .filter(|&row| ids[row] == ids[row - 1])
            .collect();
        let is_constant = |&column: &usize| {
            let cells = (self.sample)(column);
            let stays = |&row: &usize| cells.get(row) == cells.get(row - 1);
            names[column] != "t" && goes_on.iter().all(stays)
        };
        let is_saved = 3 * goes_on.len() > ids.len() && later.iter().all(is_constant);
        // Flags seldom change, and a date may not until the second path.
        let is_one_path = goes_on.len() + 1 == ids.len() && names[1] != "t";
        let mut in_use = self.with_roles(&[Role::Flag]);
        if is_one_path {
            in_use.extend(self.with_roles(&[Role::T]));
        }
        later.retain(|column| is_saved && !in_use.contains(column));
        later
    }

    fn find_the_rest(&mut self, roles: &mut Roles) -> Result<()> {
        roles.t = self.find(Role::T)?;
        if !self.is_given(&[Role::T]) {
            roles.t = self.with_date_and_clock(&roles.t);
            self.take(&roles.t);
            if roles.t.is_empty() {
                roles.sequence =
                    first(self.candidates(Role::Sequence)).filter(|&at| self.counts_rows(at));
                self.take(roles.sequence.as_slice());
                let is_timely =
                    |name: &str| name == "when" || is_clock_name(name) || is_date_name(name);
                roles.unused_time =
                    first(self.free(is_timely)).filter(|_| roles.sequence.is_none());
            }
        }
        if roles.geographic {
            roles.flags = self.with_roles(&[Role::Flag]);
            self.take(&roles.flags);
        }
        let mut measured = self.with_roles(&[Role::Id]);
        measured.retain(|&column| self.is_measurement(column, roles));
        self.take(&measured);
        roles.id = self.find(Role::Id)?;
        if !self.is_given(&[Role::Id]) {
            roles.rivals.extend(self.with_roles(&[Role::Mover]));
            if roles.id.is_empty() {
                self.take(&self.with_roles(&[Role::Measurement, Role::T]));
                roles.rivals = self.free(|_| true);
            }
        }
        Ok(())
    }

    /// Whether a column numbers the points, and not the paths as `sequence` also may.
    fn counts_rows(&self, column: usize) -> bool {
        let cells = (self.sample)(column);
        number(&self.example(column)).is_some()
            && 2 * cells.chunk_by(String::eq).count() > cells.len()
    }

    /// Whether a column that is named like an id holds something else, as `track` may a heading.
    fn is_measurement(&self, column: usize, roles: &Roles) -> bool {
        if !["track", "trip", "path", "trace"].contains(&self.plain[column].as_str()) {
            return false;
        }
        let cells = (self.sample)(column);
        let mut values: Vec<f64> = cells.iter().filter_map(|cell| number(cell)).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        let [low, .., high] = [&values[..], &values[..]].concat()[..] else {
            return false;
        };
        let runs: Vec<_> = cells.chunk_by(String::eq).map(<[_]>::len).collect();
        let is_track = self.plain[column] == "track";
        if values.iter().any(|value| value.fract().abs() > 0.0) {
            // Trips 1.1 and 1.2 have several rows each.
            return is_track || runs.len() == 1 || runs[..runs.len() - 1].contains(&1);
        }
        let has = |role| self.with_roles(&[role]).iter().any(|&at| at != column);
        let counts_up = low <= 1.0 && high - low < values.len() as f64;
        let wavers = !counts_up && cells.len() < ROWS_A_HEADING * runs.len();
        let is_one_receiver = || {
            let times = roles.t.last().map(|&t| (self.sample)(t));
            times.is_some_and(|t| t.iter().collect::<HashSet<_>>().len() == t.len())
                && roles.geographic
                && !self.free(|name| name.ends_with("speed")).is_empty()
        };
        is_track
            && (-360.0..=360.0).contains(&high)
            && (has(Role::Craft) || (wavers && (has(Role::Id) || is_one_receiver())))
    }

    /// A time of day alone would put each morning before the previous evening, and a date alone
    /// would not order a day's fixes. So the one is joined with the other.
    fn with_date_and_clock(&self, t: &[usize]) -> Vec<usize> {
        let example = first(t.to_vec()).map(|column| self.example(column));
        let is_bare_date = |text: &String| is_date(text) && !text.contains(':');
        let mut dates = self.free(is_date_name);
        let clock = match (&example, t) {
            (Some(text), &[column]) if is_clock(text) => Some(column),
            // Such as 123005, which needs a format, but must not pass for seconds.
            (Some(text), &[column]) if self.plain[column] == "time" && text.len() < 9 => {
                dates.retain(|&date| self.plain[date] == "date");
                Some(column)
            }
            (Some(text), &[column]) if !is_bare_date(text) && self.plain[column] != "date" => None,
            _ => {
                dates.splice(0..0, t.iter().copied());
                let mut clocks = self.free(is_clock_name).into_iter();
                clocks.find(|&column| is_clock(&self.example(column)))
            }
        };
        let Some(clock) = clock else {
            return t.to_vec();
        };
        let parts = ["year", "month", "day"].map(|part| first(self.free(|name| name == part)));
        if let [Some(year), Some(month), Some(day)] = parts {
            return vec![year, month, day, clock];
        }
        // A date may have any name, such as `Datum`, if its cells leave no doubt.
        let is_dated = |text: String| is_bare_date(&text) && number(&text).is_none();
        if dates.is_empty() && example.as_deref().is_some_and(is_clock) {
            dates = self.free(|name| !is_other_date(name));
            dates.retain(|&date| is_dated(self.example(date)));
        }
        let is_day =
            |text: String| !text.is_empty() && (!text.contains(':') || text.ends_with(" 00:00:00"));
        let whole = dates
            .iter()
            .copied()
            .find(|&date| is_date(&self.example(date)));
        dates.retain(|&date| date != clock && is_day(self.example(date)));
        // Of `UTC Date` and `Local Date`, the one that is named like the clock.
        let twin = self.plain[clock].replace("time", "date");
        let likeness =
            |&date: &usize| (self.plain[date] != twin, !self.plain[date].contains("date"));
        let date = dates.into_iter().min_by_key(likeness);
        let whole = whole.filter(|_| !t.is_empty()).map(|column| vec![column]);
        date.map(|date| vec![date, clock])
            .or(whole)
            .unwrap_or(t.to_vec())
    }
}

fn is_clock_name(name: &str) -> bool {
    (name.contains("time") && !name.starts_with("timezone")) || ["clock", "utc"].contains(&name)
}

fn is_date_name(name: &str) -> bool {
    let days = ["day", "doy", "yday", "dayofyear", "julianday"];
    days.contains(&name) || (name.contains("date") && !is_other_date(name))
}

/// Whether a name is plainly not that of a fix's date.
fn is_other_date(name: &str) -> bool {
    let words = ["update", "idate", "birth", "dob", "deploy", "expir"];
    words.iter().any(|word| name.contains(word))
}
