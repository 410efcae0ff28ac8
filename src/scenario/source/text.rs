//! Reads a text file with a limit on its size.

use crate::error::{Error, IoContext, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Reads a file of at most `max_byte_count` bytes as UTF-8, or as UTF-16 if its byte order mark says so.
pub fn read_text(path: &Path, max_byte_count: u64) -> Result<String> {
    let mut bytes = vec![];
    let file = File::open(path).with_io_context("read", path)?;
    let decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    decoder.take(max_byte_count + 1).read_to_end(&mut bytes).with_io_context("read", path)?;
    if bytes.len() as u64 > max_byte_count {
        let message = format!("the file is larger than the limit of {max_byte_count} bytes");
        return Err(Error::invalid_file(path, None, message));
    }
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count();
        Error::invalid_file(path, Some(line as u64), "the text is not UTF-8; save the file with the UTF-8 encoding")
    })
}
