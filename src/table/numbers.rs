//! Columns of numbers, and their decimal mark.

use super::{Fault, Remedy, quoted};

/// The words, in lower case, that stand for a missing value.
pub const MISSING: [&str; 10] = [
    "", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n",
];

pub(super) fn is_missing(cell: &str) -> bool {
    cell.len() < 5 && MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// A number with either decimal mark. Before that mark, others may separate thousands.
pub(crate) fn number(cell: &str) -> Option<f64> {
    if let Ok(value) = cell.parse() {
        return Some(value);
    }
    let cell = cell.trim();
    let (whole, fraction) = cell.rsplit_once(['.', ',']).unwrap_or((cell, "0"));
    let mark = if decimal_mark(cell) == Some(',') {
        '.'
    } else {
        ','
    };
    let groups: Vec<_> = whole.split([mark, '\u{a0}', '\u{202f}']).collect();
    let is_whole = fraction.ends_with(|last: char| last.is_ascii_digit()) && !whole.is_empty();
    let is_grouped = groups.len() == 1
        || (groups[0].chars().count() <= 4 && groups[1..].iter().all(|group| group.len() == 3));
    let text = format!("{}.{fraction}", groups.concat()).replace('\u{2212}', "-");
    text.parse().ok().filter(|_| is_whole && is_grouped)
}

pub(crate) fn decimal_mark(cell: &str) -> Option<char> {
    cell.bytes()
        .rfind(|byte| b".,".contains(byte))
        .map(char::from)
}

pub(super) fn is_number(cell: &str) -> bool {
    number(cell).is_some()
}

/// Whether a cell is two numbers, such as `42.78,141.68`.
pub(super) fn is_pair(cell: &str) -> bool {
    let is_decimal = |part: &str| part.contains('.') && is_number(part);
    cell.split_once(',')
        .is_some_and(|(a, b)| is_decimal(a) && is_decimal(b))
}

/// Whether `mark` could separate thousands in `cell`, as in `1,234`.
fn could_be_grouped(cell: &str, mark: char) -> bool {
    let (whole, rest) = cell
        .trim_start_matches(['-', '+'])
        .split_once(mark)
        .unwrap_or_default();
    (1..=3).contains(&whole.len())
        && !whole.starts_with('0')
        && rest.len() == 3
        && whole.bytes().all(|byte| byte.is_ascii_digit())
}

/// Reads cells with either decimal mark, and notes what they show. A missing number is NaN.
#[derive(Default)]
pub struct Numbers {
    pub values: Vec<f64>,
    /// The number of rows before those of `values`.
    taken: usize,
    name: String,
    /// The first cell with a comma, and the first with a point, each with its row.
    comma: Option<(usize, String)>,
    point: Option<(usize, String)>,
    /// Whether some comma, or some point, cannot be a separator of thousands.
    sure_comma: bool,
    sure_point: bool,
    /// Whether there is a whole number of three digits, as there would be beside `1.995` for 1995.
    has_hundreds: bool,
}

impl Numbers {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    pub fn push(&mut self, cell: &str) -> Result<(), Fault> {
        let row = self.next_row();
        let value = match cell.parse() {
            Ok(value) if self.sure_point => value,
            Ok(value) => self.note_marks(cell, value),
            Err(_) if is_missing(cell) => f64::NAN,
            Err(_) => {
                let fault = || Fault::in_cell(row, cell, &self.name, "is not a number");
                let value = number(cell).ok_or_else(fault)?;
                self.note_marks(cell, value)
            }
        };
        self.values.push(value);
        Ok(())
    }

    pub(super) fn next_row(&self) -> usize {
        self.taken + self.values.len()
    }

    /// The values so far. What their cells showed still counts for the rows that follow.
    pub(super) fn take(&mut self) -> Vec<f64> {
        self.taken += self.values.len();
        std::mem::take(&mut self.values)
    }

    fn note_marks(&mut self, cell: &str, value: f64) -> f64 {
        let row = self.next_row();
        let place = || (row, cell.into());
        match decimal_mark(cell) {
            Some('.') => {
                self.point.get_or_insert_with(place);
                self.sure_point |= !could_be_grouped(cell, '.');
            }
            Some(_) => {
                self.comma.get_or_insert_with(place);
                self.sure_comma |= !could_be_grouped(cell, ',');
            }
            None => self.has_hundreds |= (100.0..1000.0).contains(&value.abs()),
        }
        value
    }

    /// The first cell with a comma, and whether commas are sure to mark decimals.
    pub(super) fn comma(&self) -> Option<(&str, bool)> {
        self.comma
            .as_ref()
            .map(|(_, cell)| (cell.as_str(), self.sure_comma))
    }

    /// Refuses a table's columns unless they have one decimal mark, which is `given` or certain.
    pub fn check_marks(columns: &[&Self], given: Option<bool>) -> Result<(), Fault> {
        let comma = columns.iter().find_map(|column| column.comma());
        let is_sure = columns.iter().any(|column| column.sure_comma);
        if let (Some((cell, _)), None, false) = (comma, given, is_sure) {
            let problem = format!(
                "the comma in {} could mark decimals or thousands",
                quoted(cell)
            );
            return Err(Fault::new(problem, Some(Remedy::DecimalComma)));
        }
        for column in columns {
            let (other, problem) = if given.unwrap_or(comma.is_some()) {
                (
                    &column.point,
                    "is not a number with a decimal comma, like the others",
                )
            } else {
                (&column.comma, "is not a number")
            };
            if let Some((row, cell)) = other {
                return Err(Fault::in_cell(*row, cell, &column.name, problem));
            }
        }
        Ok(())
    }

    /// Refuses `946` beside `1.995`, if every point could separate thousands.
    pub(super) fn check_thousands(axes: &[&Self]) -> Result<(), Fault> {
        let any = |test: fn(&Self) -> bool| axes.iter().any(|axis| test(axis));
        let is_large = |axis: &Self| axis.values.iter().any(|value| value.abs() >= 1000.0);
        match axes.iter().find_map(|axis| axis.point.as_ref()) {
            Some((_, cell))
                if !any(|a| a.sure_point) && any(|a| a.has_hundreds) && !any(is_large) =>
            {
                let problem = format!(
                    "the point in {} could mark decimals or thousands",
                    quoted(cell)
                );
                Err(Fault::new(problem, Some(Remedy::DecimalPoint)))
            }
            _ => Ok(()),
        }
    }
}
