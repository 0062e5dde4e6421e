//! Reading a document without reading more than the limit allows.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use jscop_schema::{Jscop, MAX_FILE_BYTES, from_json};

/// Stops one byte past the limit, so that the caller can tell.
pub(crate) fn read_bounded(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// What is wrong with the contents is an error of the kind `InvalidData`.
pub fn read_jscop(source: impl Read) -> io::Result<Jscop> {
    let bytes = read_bounded(source)?;
    from_json(&bytes).map_err(|invalid| io::Error::new(io::ErrorKind::InvalidData, invalid))
}

pub fn read_jscop_file(path: &Path) -> io::Result<Jscop> {
    read_jscop(File::open(path)?)
}
