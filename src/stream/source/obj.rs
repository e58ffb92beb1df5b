//! Wavefront OBJ: the lines `v x y z`. Colours after them, faces and the rest are passed over.

use std::path::Path;

use super::PointSource;
use super::lines::Lines;
use super::text::{Claim, LineFormat, TextPoints, not_a_number};
use crate::Result;

pub(super) fn open(path: &Path) -> Result<Box<dyn PointSource>> {
    let source = Lines::open(path)?;
    Ok(TextPoints::open(source, Box::new(Vertex), 0, Claim::None))
}

struct Vertex;

impl LineFormat for Vertex {
    fn dimension(&self) -> usize {
        3
    }

    fn parse(&self, line: &str, _: &mut Vec<&str>, values: &mut Vec<f64>) -> Result<(), String> {
        let mut fields = line
            .split([' ', '\t', '\r', '#'])
            .filter(|field| !field.is_empty());
        if line.trim_start().starts_with('v') && fields.next() == Some("v") {
            for _ in 0..3 {
                let field = fields.next().unwrap_or_default();
                values.push(field.parse().map_err(|_| not_a_number(field))?);
            }
        }
        Ok(())
    }
}
