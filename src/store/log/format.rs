//! A log's format and compression, which its extensions give.

use crate::error::{Error, IoContext, Result};
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The remedy for a file that cannot be read as a log.
pub const READABLE_FORMATS: &str = "the readable formats are CSV (.csv, .tsv), JSON Lines (.jsonl) and a JSON array of \
                                    objects (.json), each also as .gz, and Parquet (.parquet)";

/// Extensions of binary formats that would otherwise be parsed as CSV.
const UNSUPPORTED_EXTENSIONS: [&str; 16] = [
    "7z", "arrow", "avro", "bz2", "db", "feather", "numbers", "ods", "sqlite", "tar", "xls", "xlsm", "xlsx", "xz",
    "zip", "zst",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogFormat {
    Csv,
    /// JSON Lines, or one array of objects.
    Json,
    Parquet,
}

fn get_extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn is_gzip(path: &Path) -> bool {
    get_extension(path) == "gz"
}

/// The extension of `path`, or the one before `.gz`.
fn get_content_extension(path: &Path) -> String {
    if is_gzip(path) { get_extension(&path.with_extension("")) } else { get_extension(path) }
}

/// Whether `path` has the extension of a readable log.
pub fn has_log_extension(path: &Path) -> bool {
    LogFormat::from_extension(&get_content_extension(path)).is_some()
}

impl LogFormat {
    fn from_extension(extension: &str) -> Option<Self> {
        match extension {
            "csv" | "tsv" => Some(Self::Csv),
            "jsonl" | "ndjson" | "json" => Some(Self::Json),
            "parquet" | "pq" => Some(Self::Parquet),
            _ => None,
        }
    }

    /// The format that the extension names. An unknown extension, such as `.txt` or `.log`, is CSV.
    pub fn from_path(path: &Path) -> Result<Self> {
        let extension = get_content_extension(path);
        let format = Self::from_extension(&extension).unwrap_or(Self::Csv);
        if UNSUPPORTED_EXTENSIONS.contains(&extension.as_str()) || (format == Self::Parquet && is_gzip(path)) {
            let suffix = if is_gzip(path) { ".gz" } else { "" };
            let message = format!("a .{extension}{suffix} file is not supported as a log; {READABLE_FORMATS}");
            return Err(Error::invalid_file(path, None, message));
        }
        Ok(format)
    }
}

/// The decompressed file as UTF-8, whichever encoding its byte order mark names.
pub fn open_text(path: &Path) -> Result<impl Read + use<>> {
    let file = File::open(path).with_io_context("read", path)?;
    let bytes: Box<dyn Read> =
        if is_gzip(path) { Box::new(flate2::read::MultiGzDecoder::new(file)) } else { Box::new(file) };
    Ok(encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
}

/// Compresses `contents` if the extension of `path` asks for it.
pub fn compress_for_path(path: &Path, contents: Vec<u8>) -> std::io::Result<Vec<u8>> {
    if !is_gzip(path) {
        return Ok(contents);
    }
    let mut compressed = vec![];
    flate2::read::GzEncoder::new(contents.as_slice(), flate2::Compression::default()).read_to_end(&mut compressed)?;
    Ok(compressed)
}
