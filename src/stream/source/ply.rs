//! The vertices of a PLY file: mapped if it is binary, and parsed as they come if it is text.

use std::path::Path;

use super::PointSource;
use super::lines::{BYTE_ORDER_MARK, Lines};
use super::records::{Field, Layout, Records, Scalar};
use super::text::{Claim, LineFormat, TextPoints, not_a_number};
use crate::runtime::Mapping;
use crate::table::cloud;
use crate::{Error, Result};

const MOST_HEADER_BYTES: usize = 1 << 20;

#[derive(Default)]
struct Header {
    /// None for text.
    big_endian: Option<bool>,
    elements: Vec<Element>,
    lines: usize,
    bytes: usize,
}

struct Element {
    name: String,
    count: usize,
    properties: Vec<Property>,
}

struct Property {
    name: String,
    scalar: Scalar,
    /// For a list, the type of its length.
    list: Option<Scalar>,
}

pub(super) fn open(path: &Path, wanted: &[String]) -> Result<Box<dyn PointSource>> {
    let mapping = Mapping::open(path)?;
    let header = Header::parse(&mapping).map_err(Error::malformed(path))?;
    let position = header
        .elements
        .iter()
        .position(|element| element.name == "vertex");
    let position = position.ok_or_else(|| Error::malformed(path)("it has no vertex element"))?;
    let (before, vertex) = (&header.elements[..position], &header.elements[position]);
    let chosen = vertex.coordinates(wanted).map_err(Error::malformed(path))?;

    let Some(big_endian) = header.big_endian else {
        let single = |column: usize| vertex.properties[column].scalar == Scalar::F32;
        let format = Box::new(TextVertex {
            columns: chosen.into_iter().map(|at| (at, single(at))).collect(),
            width: vertex.properties.len(),
        });
        let skipped = (before.iter()).fold(header.lines, |sum, e| sum.saturating_add(e.count));
        let claim = Claim::Exactly(vertex.count);
        return Ok(TextPoints::open(Lines::open(path)?, format, skipped, claim));
    };
    let start = before.iter().try_fold(header.bytes, |start, element| {
        element.end(&mapping, start, big_endian)
    });
    let start = start.unwrap_or(mapping.len());
    mapping.release(0..start);
    let sizes = || {
        vertex
            .properties
            .iter()
            .map(|property| property.scalar.size())
    };
    let field = |column: usize| Field {
        offset: sizes().take(column).sum(),
        scalar: vertex.properties[column].scalar,
        transform: None,
    };
    let layout = Layout {
        stride: sizes().sum(),
        big_endian,
        fields: chosen.into_iter().map(field).collect(),
    };
    // Leaving room for the later elements keeps faces from being read as vertices.
    let room = mapping.len().saturating_sub(start);
    let later = header.elements[position + 1..]
        .iter()
        .map(Element::least_bytes);
    let held = room / layout.stride;
    if vertex.count <= held
        && later.fold(vertex.count * layout.stride, usize::saturating_add) > room
    {
        return Err(Error::malformed(path)(
            "its header claims more vertices or faces than it holds; is it cut short?",
        ));
    }
    Records::open(path, mapping, layout, start, (vertex.count, held))
}

impl Header {
    fn parse(file: &[u8]) -> Result<Self, String> {
        let bytes = file.strip_prefix(BYTE_ORDER_MARK).unwrap_or(file);
        let newline = match bytes {
            [b'p', b'l', b'y', b'\r', next, ..] if *next != b'\n' => b'\r',
            [b'p', b'l', b'y', ..] => b'\n',
            _ => return Err("it does not start with \"ply\"".into()),
        };
        let mut header = Self {
            bytes: file.len() - bytes.len(),
            ..Self::default()
        };
        let mut has_format = false;
        let head = &bytes[..bytes.len().min(MOST_HEADER_BYTES)];
        for line in head.split_inclusive(|&byte| byte == newline) {
            header.lines += 1;
            header.bytes += line.len();
            let line = String::from_utf8_lossy(line);
            let words: Vec<&str> = line.split_whitespace().collect();
            if words == ["end_header"] && has_format {
                return Ok(header);
            }
            has_format |= words.first() == Some(&"format");
            if header.add(&words).is_none() {
                let start: String = line.trim().chars().take(60).collect();
                return Err(format!(
                    "line {} is not valid in a PLY header: {start:?}",
                    header.lines
                ));
            }
        }
        Err("its header has no end; is it cut short?".into())
    }

    fn add(&mut self, words: &[&str]) -> Option<()> {
        let (list, kind, name) = match *words {
            [] | ["ply"] | ["comment" | "obj_info", ..] | ["format", "ascii", _] => return Some(()),
            [
                "format",
                order @ ("binary_little_endian" | "binary_big_endian"),
                _,
            ] => {
                self.big_endian = Some(order == "binary_big_endian");
                return Some(());
            }
            ["element", name, count] => {
                self.elements.push(Element {
                    name: name.into(),
                    count: count.parse().ok()?,
                    properties: Vec::new(),
                });
                return Some(());
            }
            ["property", "list", length, kind, name] => (Some(scalar(length)?), kind, name),
            ["property", kind, name] => (None, kind, name),
            _ => return None,
        };
        self.elements.last_mut()?.properties.push(Property {
            name: name.into(),
            scalar: scalar(kind)?,
            list,
        });
        Some(())
    }
}

impl Element {
    fn coordinates(&self, wanted: &[String]) -> Result<Vec<usize>, String> {
        if let Some(list) = self
            .properties
            .iter()
            .find(|property| property.list.is_some())
        {
            return Err(format!(
                "its vertices hold the list {:?}, which is not supported",
                list.name
            ));
        }
        let names: Vec<&str> = self.properties.iter().map(|p| p.name.as_str()).collect();
        if wanted.is_empty() || names.is_empty() {
            return cloud::axes(&names)?.ok_or(format!("its vertices have no x and y: {names:?}"));
        }
        cloud::chosen(wanted, &names, names.len())
    }

    /// The least size of this element in a binary file. A face has three corners or more.
    fn least_bytes(&self) -> usize {
        let size = |property: &Property| match property.list {
            Some(length) if self.name == "face" && property.name.starts_with("vertex_ind") => {
                length.size() + 3 * property.scalar.size()
            }
            Some(length) => length.size(),
            None => property.scalar.size(),
        };
        self.count
            .saturating_mul(self.properties.iter().map(size).sum())
    }

    /// Where this element ends in a binary file, if the file is long enough to tell.
    fn end(&self, file: &[u8], start: usize, big_endian: bool) -> Option<usize> {
        if self
            .properties
            .iter()
            .all(|property| property.list.is_none())
        {
            return start.checked_add(self.least_bytes());
        }
        let mut properties = (0..self.count).flat_map(|_| &self.properties);
        properties.try_fold(start, |mut position, property| {
            let mut len = [1.0];
            if let Some(length) = property.list {
                let bytes = file.get(position..)?.get(..length.size())?;
                length.decode(big_endian, bytes, 0, &mut len, 1);
                position += length.size();
            }
            position.checked_add((len[0] as usize).checked_mul(property.scalar.size())?)
        })
    }
}

fn scalar(name: &str) -> Option<Scalar> {
    Some(match name {
        "char" | "int8" => Scalar::I8,
        "uchar" | "uint8" => Scalar::U8,
        "short" | "int16" => Scalar::I16,
        "ushort" | "uint16" => Scalar::U16,
        "int" | "int32" => Scalar::I32,
        "uint" | "uint32" => Scalar::U32,
        "int64" => Scalar::I64,
        "uint64" => Scalar::U64,
        "float" | "float32" => Scalar::F32,
        "double" | "float64" => Scalar::F64,
        _ => return None,
    })
}

struct TextVertex {
    /// Each coordinate's position, and whether it is declared in single precision.
    columns: Vec<(usize, bool)>,
    width: usize,
}

impl LineFormat for TextVertex {
    fn dimension(&self) -> usize {
        self.columns.len()
    }

    fn parse<'a>(
        &self,
        line: &'a str,
        fields: &mut Vec<&'a str>,
        values: &mut Vec<f64>,
    ) -> Result<(), String> {
        fields.clear();
        fields.extend(line.split_ascii_whitespace());
        match fields.len() {
            0 => return Ok(()),
            found if found == self.width => {}
            found => {
                return Err(format!(
                    "it has {found} values, where a vertex has {}",
                    self.width
                ));
            }
        }
        for &(column, single) in &self.columns {
            let text = fields[column];
            let value: f64 = text.parse().map_err(|_| not_a_number(text))?;
            // Writers declare `float` and then print doubles, whose digits must not be lost.
            let narrow = f64::from(value as f32);
            let fits = single && (narrow - value).abs() <= last_place(text);
            values.push(if fits { narrow } else { value });
        }
        Ok(())
    }
}

/// Half a unit of a number's last digit.
fn last_place(number: &str) -> f64 {
    let (mut exponent, mut decimals, mut in_fraction) = (0_i32, 0, false);
    for (at, byte) in number.bytes().enumerate() {
        if byte | 0x20 == b'e' {
            exponent = number[at + 1..].parse().unwrap_or(0);
            break;
        }
        decimals += i32::from(in_fraction);
        in_fraction |= byte == b'.';
    }
    0.5 * 10_f64.powi(exponent.saturating_sub(decimals))
}
