//! A UTF-8 file, in chunks of whole lines that all end in `\n`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// Also the limit on the length of a line.
const CHUNK_BYTES: usize = 4 << 20;
pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) struct Lines {
    pub path: PathBuf,
    /// The size of the whole file.
    pub bytes: u64,
    file: File,
    buffer: Vec<u8>,
    /// Where the whole lines in `buffer` end.
    end: usize,
}

impl Lines {
    /// Reads the first chunk.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::io(path))?;
        let mut lines = Self {
            path: path.into(),
            bytes: file.metadata().map_err(Error::io(path))?.len(),
            file,
            buffer: Vec::new(),
            end: 0,
        };
        lines.advance()?;
        Ok(lines)
    }

    /// The current chunk, which is empty only at the end of the file.
    pub fn chunk(&self) -> &[u8] {
        let chunk = &self.buffer[..self.end];
        chunk.strip_prefix(BYTE_ORDER_MARK).unwrap_or(chunk)
    }

    pub fn advance(&mut self) -> Result<()> {
        let buffer = &mut self.buffer;
        buffer.drain(..self.end);
        self.end = 0;
        let read = (&self.file).take(CHUNK_BYTES as u64).read_to_end(buffer);
        let more = read.map_err(Error::io(&self.path))? == CHUNK_BYTES;
        replace_lone_returns(buffer);
        self.end = match buffer.iter().rposition(|&byte| byte == b'\n') {
            _ if !more => buffer.len(),
            Some(last) => last + 1,
            None => return Err(Error::malformed(&self.path)("a line is longer than 4 MB")),
        };
        Ok(())
    }
}

fn replace_lone_returns(text: &mut [u8]) {
    let is_lone = |byte: u8, next: u8| (byte == b'\r') & (next != b'\n');
    // Without an early exit this is vectorised, and nearly every file stops here.
    let pairs = text.iter().zip(text.get(1..).unwrap_or_default());
    if pairs.fold(false, |any, (&byte, &next)| any | is_lone(byte, next)) {
        for at in 1..text.len() {
            if is_lone(text[at - 1], text[at]) {
                text[at - 1] = b'\n';
            }
        }
    }
}
