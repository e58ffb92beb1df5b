//! LAS, mapped. The header's bounds are never used.

use std::path::Path;

use super::PointSource;
use super::records::{Field, Layout, Records, Scalar};
use crate::runtime::Mapping;
use crate::{Error, Result};

/// The shortest point record, that of format 0.
const LEAST_STRIDE: usize = 20;
/// LASzip marks a file by these bits of its point format.
const COMPRESSED: u8 = 0b1100_0000;

pub(super) fn open(path: &Path) -> Result<Box<dyn PointSource>> {
    let mapping = Mapping::open(path)?;
    let header = las::raw::Header::read_from(&mapping[..]).map_err(|error| {
        Error::malformed(path)(format_args!("it has no valid LAS header: {error}"))
    })?;
    let stride = usize::from(header.point_data_record_length);
    let transforms = [
        (header.x_scale_factor, header.x_offset),
        (header.y_scale_factor, header.y_offset),
        (header.z_scale_factor, header.z_offset),
    ];
    if stride < LEAST_STRIDE || transforms.iter().any(|(scale, _)| !scale.is_normal()) {
        return Err(Error::malformed(path)(
            "its header gives an impossible record length or scale",
        ));
    }
    let field = |(axis, transform)| Field {
        offset: 4 * axis,
        scalar: Scalar::I32,
        transform: Some(transform),
    };
    let layout = Layout {
        stride,
        big_endian: false,
        fields: transforms.into_iter().enumerate().map(field).collect(),
    };
    let extended = header.large_file.map(|large| large.number_of_point_records);
    let len = extended.filter(|&len| len > 0);
    let len = len.unwrap_or(header.number_of_point_records.into()) as usize;
    if header.point_data_record_format & COMPRESSED != 0 {
        return super::laz::open(path, mapping, &header, layout, len);
    }
    // Records that follow the points must not be read as points.
    let start = header.offset_to_point_data as usize;
    let evlrs = header.evlr.map(|evlr| evlr.start_of_first_evlr as usize);
    let end = evlrs.filter(|&end| end >= start).unwrap_or(usize::MAX);
    let held = end.min(mapping.len()).saturating_sub(start) / stride;
    Records::open(path, mapping, layout, start, (len, held))
}
