//! `manifest.json`: the versions that wrote an output directory, and a checksum of each of its files.

use crate::error::{Error, IoContext, Result};
use crate::scenario::read_text;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::path::{Path, PathBuf};

/// The version of an output directory's layout, and of the files in it.
pub const FORMAT: u64 = 2;
pub const MANIFEST_FILE: &str = "manifest.json";

const MAX_MANIFEST_BYTES: u64 = 1 << 24;
/// The length of the prefix that [`Fingerprint::prefix_crc32`] covers.
const PREFIX_BYTES: u64 = 1 << 24;

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u64,
    pub engine: u32,
    pub version: String,
    /// The command that wrote the directory, such as `run`.
    pub command: String,
    /// By path within the directory.
    pub files: BTreeMap<String, Fingerprint>,
    /// The files that this or an earlier command wrote outside the directory, by file name.
    pub exports: BTreeMap<String, Fingerprint>,
    /// What each export held before, and still holds if the process was killed before it replaced the file.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub superseded_exports: BTreeMap<String, Fingerprint>,
}

/// The size and checksums of a file.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Fingerprint {
    bytes: u64,
    #[serde(rename = "crc32")]
    prefix_crc32: u32,
    /// Of the whole file, if that is longer than the prefix. Format 1 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    full_crc32: Option<u32>,
}

/// Computes the [`Fingerprint`] of the bytes that pass through it to `sink`.
pub struct FingerprintWriter<W> {
    sink: W,
    byte_count: u64,
    prefix_hasher: crc32fast::Hasher,
    suffix_hasher: crc32fast::Hasher,
}

impl<W> FingerprintWriter<W> {
    pub fn new(sink: W) -> Self {
        Self { sink, byte_count: 0, prefix_hasher: Default::default(), suffix_hasher: Default::default() }
    }

    fn update(&mut self, bytes: &[u8]) {
        let prefix_length = PREFIX_BYTES.saturating_sub(self.byte_count).min(bytes.len() as u64);
        let (prefix, suffix) = bytes.split_at(prefix_length as usize);
        self.prefix_hasher.update(prefix);
        self.suffix_hasher.update(suffix);
        self.byte_count += bytes.len() as u64;
    }

    pub fn get_fingerprint(&self) -> Fingerprint {
        let mut full_hasher = self.prefix_hasher.clone();
        full_hasher.combine(&self.suffix_hasher);
        Fingerprint {
            bytes: self.byte_count,
            prefix_crc32: self.prefix_hasher.clone().finalize(),
            full_crc32: (self.byte_count > PREFIX_BYTES).then(|| full_hasher.finalize()),
        }
    }
}

impl<W: Write> Write for FingerprintWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let length = self.sink.write(bytes)?;
        self.update(&bytes[..length]);
        Ok(length)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.sink.flush()
    }
}

impl Fingerprint {
    pub fn of(contents: &[u8]) -> Self {
        let mut writer = FingerprintWriter::new(());
        writer.update(contents);
        writer.get_fingerprint()
    }

    fn of_reader(reader: impl Read) -> std::io::Result<Self> {
        let mut writer = FingerprintWriter::new(std::io::sink());
        std::io::copy(&mut BufReader::with_capacity(1 << 16, reader), &mut writer)?;
        Ok(writer.get_fingerprint())
    }

    pub fn of_file(path: &Path) -> Result<Self> {
        File::open(path).and_then(Self::of_reader).with_io_context("read", path)
    }

    /// Reads only the prefix, so the time does not grow with the file. That detects an edit, but not all corruption.
    pub fn of_file_prefix(path: &Path) -> Result<Self> {
        let read = |file: File| Ok(Self { bytes: file.metadata()?.len(), ..Self::of_reader(file.take(PREFIX_BYTES))? });
        File::open(path).and_then(read).with_io_context("read", path)
    }

    /// Whether the sizes are equal, and so is each checksum that both have.
    pub fn matches(self, other: Self) -> bool {
        self.bytes == other.bytes
            && self.prefix_crc32 == other.prefix_crc32
            && self.full_crc32.zip(other.full_crc32).is_none_or(|(left, right)| left == right)
    }
}

impl Manifest {
    pub fn new(command: &str) -> Self {
        Self {
            format: FORMAT,
            engine: crate::ENGINE_VERSION,
            version: crate::VERSION.to_owned(),
            command: command.to_owned(),
            files: BTreeMap::new(),
            exports: BTreeMap::new(),
            superseded_exports: BTreeMap::new(),
        }
    }

    pub fn read(directory: &Path) -> Result<Self> {
        let path = directory.join(MANIFEST_FILE);
        if !path.is_file() {
            let message = format!("not a run directory: it has no {MANIFEST_FILE}; name a directory that `run` wrote");
            return Err(Error::invalid_file(directory, None, message));
        }
        let corrupt_error = |error| {
            Error::invalid_file(
                &path,
                None,
                format!("the file is damaged ({error}); remove the directory and run again"),
            )
        };
        let json: serde_json::Value =
            serde_json::from_str(&read_text(&path, MAX_MANIFEST_BYTES)?).map_err(corrupt_error)?;
        super::check_format(&path, "a manifest", json["format"].as_u64(), FORMAT)?;
        serde_json::from_value(json).map_err(corrupt_error)
    }

    /// Reads the whole of the file `name` in `directory`, and returns its path if it matches its fingerprint.
    pub fn verify_file(&self, directory: &Path, name: &str) -> Result<PathBuf> {
        let path = directory.join(name);
        let Some(expected) = self.files.get(name) else {
            let message = format!("`{}` stores no {name}; name a directory that `run` wrote", self.command);
            return Err(Error::invalid_file(directory, None, message));
        };
        if !expected.matches(Fingerprint::of_file(&path)?) {
            let message = "the file was changed or damaged after the run wrote it; restore it, or run again";
            return Err(Error::invalid_file(&path, None, message));
        }
        Ok(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flipped_bit_is_detected_at_any_offset() {
        let mut contents = vec![7; PREFIX_BYTES as usize + 100];
        let original = Fingerprint::of(&contents);
        assert_eq!(original.full_crc32, Some(crc32fast::hash(&contents)));
        for offset in [0, PREFIX_BYTES as usize - 1, PREFIX_BYTES as usize, contents.len() - 1] {
            contents[offset] ^= 1;
            assert!(!original.matches(Fingerprint::of(&contents)), "offset {offset}");
            contents[offset] ^= 1;
        }
    }

    #[test]
    fn format_1_fingerprint_matches_its_file() {
        let contents = vec![7; PREFIX_BYTES as usize + 100];
        let crc32 = crc32fast::hash(&contents[..PREFIX_BYTES as usize]);
        let stored = serde_json::json!({ "bytes": contents.len(), "crc32": crc32 });
        assert!(serde_json::from_value::<Fingerprint>(stored).unwrap().matches(Fingerprint::of(&contents)));
    }
}
