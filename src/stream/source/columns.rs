//! Which columns of a table are coordinates.

/// The most coordinates that a point in a file may have.
pub(super) const MOST: usize = 1 << 20;

const AXES: [&[&str]; 3] = [
    &["x", "easting"],
    &["y", "northing"],
    &["z", "elevation", "elev", "altitude", "alt", "height"],
];
/// Names of columns that number the rows.
const ROW_NUMBERS: [&str; 5] = ["", "id", "index", "row", "fid"];
/// What follows the coordinates in a saved level.
const LEVEL_FIELDS: [&str; 3] = ["weight", "index", "radius"];
const ADVICE: &str = "name them with columns (--columns), by header or by position from 0";

/// A header without its case, comment mark or unit: `//X (m)` is `x`.
fn bare(name: &str) -> String {
    let name = name.trim_start_matches(['#', '/', ' ']);
    let end = name.find(['(', '[']).unwrap_or(name.len());
    let name = name[..end].trim().to_lowercase();
    name.strip_suffix("_m").unwrap_or(&name).into()
}

/// The columns that the user named, by header or by position.
pub(super) fn named(wanted: &[String], names: &[&str], width: usize) -> Result<Vec<usize>, String> {
    let find = |wanted: &String| {
        let by_name = names.iter().position(|name| name == wanted);
        let by_position = || wanted.parse().ok().filter(|&column| column < width);
        let loosely = || {
            names
                .iter()
                .position(|name| bare(name) == wanted.to_lowercase())
        };
        by_name
            .or_else(by_position)
            .or_else(loosely)
            .ok_or_else(|| match names {
                [] => format!(
                    "it has no column {wanted:?}, only positions 0 to {}",
                    width - 1
                ),
                _ => format!("it has no column {wanted:?}, only {names:?}"),
            })
    };
    wanted.iter().map(find).collect()
}

/// The columns called x, y and perhaps z, if there are such.
pub(super) fn axes(names: &[&str]) -> Result<Option<Vec<usize>>, String> {
    let names: Vec<String> = names.iter().map(|name| bare(name)).collect();
    let mut columns = Vec::new();
    for aliases in AXES {
        let Some(alias) = aliases
            .iter()
            .find(|&alias| names.iter().any(|n| n == alias))
        else {
            break;
        };
        let mut matches = (0..names.len()).filter(|&column| names[column] == *alias);
        columns.extend(matches.next());
        if matches.next().is_some() {
            return Err(format!("several columns are called {alias}; {ADVICE}"));
        }
    }
    Ok((columns.len() >= 2).then_some(columns))
}

/// The coordinates of a table with these `names`, or with none. In formats where they are
/// `leading`, they are the first three columns unless the names say otherwise.
pub(super) fn infer(names: &[&str], width: usize, leading: bool) -> Result<Vec<usize>, String> {
    if let Some(mut columns) = axes(names)? {
        if leading && width > 2 && columns == [0, 1] {
            columns.push(2);
        }
        return Ok(columns);
    }
    if let Some(coordinates @ [_, ..]) = names.strip_suffix(&LEVEL_FIELDS) {
        return Ok((0..coordinates.len()).collect());
    }
    let numbers_rows = |column: usize| {
        let name = names.get(column).map(|name| bare(name));
        name.is_some_and(|name| ROW_NUMBERS.contains(&name.as_str()))
    };
    let columns: Vec<usize> = (0..width).filter(|&column| !numbers_rows(column)).collect();
    match columns.len() {
        1..=3 => Ok(columns),
        4.. if leading => Ok(columns[..3].into()),
        _ => Err(format!(
            "it has {width} columns and none called x and y, so the coordinates are unclear; {ADVICE}"
        )),
    }
}
