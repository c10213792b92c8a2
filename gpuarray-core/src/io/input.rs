//! A file to load from. Only an archive is sought in, since a compressed stream seeks by reading.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::format::{TELLING_BYTES, is_zip};
use crate::error::{During, Error, Result, bail, error};

/// Memory is set aside for at most this many times the bytes that a file has been seen to have.
pub(super) const TRUSTED_RATIO: u64 = 4;

pub(super) trait Source: Read + Seek + Send {}

impl<T: Read + Seek + Send> Source for T {}

/// A `.npy` or `.npz` file that is about to be read.
pub struct Input {
    pub(super) source: Box<dyn Source>,
    /// What errors start with.
    pub(super) label: String,
    /// What has been read from `source` already.
    pub(super) first_bytes: Vec<u8>,
    /// The file's bytes, where they are known without seeking.
    pub(super) length: Option<u64>,
}

impl Input {
    /// The file at `path`. Errors name it and the `operation`.
    pub fn open(operation: &str, path: &Path) -> Result<Self> {
        let label = format!("{operation}: {}", path.display());
        let file = open_regular(path).during(&label)?;
        let length = file.metadata().map_err(Error::io).during(&label)?.len();
        Ok(Self { length: Some(length), ..Self::new(&label, file)? })
    }

    /// What is left of `source`. Errors start with `label`.
    pub fn new(label: &str, mut source: impl Read + Seek + Send + 'static) -> Result<Self> {
        let first_bytes =
            read_up_to(&mut source, TELLING_BYTES).map_err(Error::io).during(label)?;
        Ok(Self { source: Box::new(source), label: label.into(), first_bytes, length: None })
    }

    /// The positions in `source` between which the file lies. It is left at the first.
    pub(super) fn measure(&mut self) -> io::Result<(u64, u64)> {
        let start = self.source.stream_position()?.saturating_sub(self.first_bytes.len() as u64);
        let end = self.source.seek(SeekFrom::End(0))?.max(start);
        self.source.seek(SeekFrom::Start(start)).map(|_| (start, end))
    }

    /// Whether there is nothing to read.
    pub fn is_empty(&self) -> bool {
        self.first_bytes.is_empty()
    }

    /// Whether it starts as a `.npz` file does.
    pub fn is_archive(&self) -> bool {
        is_zip(&self.first_bytes)
    }
}

fn open_regular(path: &Path) -> Result<File> {
    // A pipe has no length to check a header against, and opening one can block.
    if !fs::metadata(path).map_err(Error::io)?.is_file() {
        bail!(Io, "it is not a regular file");
    }
    File::open(path).map_err(Error::io)
}

pub(super) fn read_up_to(source: &mut dyn Read, count: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(count);
    source.take(count as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Tells a fault in what was read, such as a wrong checksum, from a failure to read it.
pub(super) fn read_failure(error: io::Error) -> Error {
    match error.kind() {
        _ if error.raw_os_error().is_some() => Error::io(error),
        io::ErrorKind::UnexpectedEof => error!(Format, "it is truncated or damaged: {error}"),
        io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => {
            error!(Format, "it is damaged: {error}")
        }
        _ => Error::io(error),
    }
}
