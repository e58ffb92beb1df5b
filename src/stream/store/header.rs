//! The header of a `.npy` file.

use std::io;
use std::path::Path;

use ndarray_npy::WritableElement;
use ndarray_npy::npy::header::{Header, Layout};

use crate::{Error, Result};

/// The header of a C-ordered array.
pub(in crate::stream) fn npy_header<T: WritableElement>(shape: Vec<usize>) -> io::Result<Vec<u8>> {
    let header = Header {
        type_descriptor: T::type_descriptor(),
        layout: Layout::Standard,
        shape,
    };
    header.to_bytes().map_err(io::Error::other)
}

/// Where the values start in a file of `len` bytes that begins with `head`. It must hold an array
/// of this type and shape.
pub(super) fn check_array<T: WritableElement>(
    path: &Path,
    head: &[u8],
    len: u64,
    shape: &[usize],
) -> Result<usize> {
    let mut rest = head;
    let header = take_npy_header(path, &mut rest)?;
    let start = head.len() - rest.len();
    let bytes = (shape.iter()).try_fold(size_of::<T>(), |len, &side| len.checked_mul(side));
    let fits = header.type_descriptor == T::type_descriptor()
        && !header.layout.is_fortran()
        && header.shape == shape
        && bytes.is_some_and(|bytes| len.checked_sub(bytes as u64) == Some(start as u64));
    if !fits {
        return Err(Error::malformed(path)(format_args!(
            "it is damaged: the manifest calls for an array of {} with shape {shape:?}",
            T::type_descriptor()
        )));
    }
    Ok(start)
}

/// Takes the header off the front of a `.npy` file.
pub(in crate::stream) fn take_npy_header(path: &Path, file: &mut &[u8]) -> Result<Header> {
    // The parser allocates whatever length is claimed, and its time is exponential in the nesting.
    const MOST_BYTES: usize = 10_000;
    const MOST_DEPTH: i32 = 5;
    let len = match **file {
        [_, _, _, _, _, _, 1, _, a, b, ..] => 10 + usize::from(u16::from_le_bytes([a, b])),
        [_, _, _, _, _, _, _, _, a, b, 0, 0, ..] => 12 + usize::from(u16::from_le_bytes([a, b])),
        _ => usize::MAX,
    };
    let mut depth = 0;
    let shallow = |byte: &u8| {
        depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte) && depth > 0);
        depth <= MOST_DEPTH
    };
    let text = file.get(10..len).filter(|text| text.len() <= MOST_BYTES);
    let plausible = text.is_some_and(|text| text.iter().all(shallow));
    let header = plausible.then(|| Header::from_reader(file).ok()).flatten();
    header.ok_or_else(|| Error::malformed(path)("it has no valid .npy header"))
}
