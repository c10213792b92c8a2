//! Writes an archive.

use std::cell::Cell;
use std::collections::HashSet;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};

use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{EXTENSION, in_member};
use crate::error::{Error, Result, bail};
use crate::io::atomic;
use crate::io::npy::{header_of, write_payload};
use crate::io::output::{Output, Payload};

/// A name and the fields around it must fit in 64 KiB.
const MAX_NAME_BYTES: usize = 65_000;

/// Saves a `.npz` file. A stream whose save fails gets no directory, so that nothing takes it for
/// whole.
pub fn write_npz<'a>(
    output: impl Into<Output<'a>>,
    members: &[(String, Payload)],
    is_compressed: bool,
) -> Result<()> {
    let has_failed = &Cell::new(false);
    match output.into() {
        Output::Stream(sink) => {
            let zip = ZipWriter::new_stream(Fused { sink, position: 0, has_failed });
            write_members(zip, has_failed, members, is_compressed)
        }
        Output::Path(path) => {
            let operation = if is_compressed { "save_npz_compressed" } else { "save_npz" };
            let saved = atomic::replace(path, |file| {
                let mut sink = BufWriter::new(file);
                let zip = ZipWriter::new(Fused { sink: &mut sink, position: 0, has_failed });
                write_members(zip, has_failed, members, is_compressed)?;
                sink.flush().map_err(Error::io)
            });
            saved.map_err(|error| error.during(format_args!("{operation}: {}", path.display())))
        }
    }
}

fn write_members(
    mut zip: ZipWriter<impl Write + Seek>,
    has_failed: &Cell<bool>,
    members: &[(String, Payload)],
    is_compressed: bool,
) -> Result<()> {
    let method =
        if is_compressed { CompressionMethod::Deflated } else { CompressionMethod::Stored };
    // As in NumPy, every member has zip64's sizes.
    let options = SimpleFileOptions::default().compression_method(method).large_file(true);
    let mut write = |name: &str, payload: &Payload| {
        zip.start_file(format!("{name}{EXTENSION}"), options).map_err(zip_failure)?;
        write_payload(&mut zip, payload)
    };
    let mut write_all =
        |()| members.iter().try_for_each(|(name, each)| write(name, each).map_err(in_member(name)));
    check(members).and_then(&mut write_all).inspect_err(|_| has_failed.set(true))?;
    zip.finish().map(drop).map_err(zip_failure)
}

/// Finds what cannot be saved before anything is written.
fn check(members: &[(String, Payload)]) -> Result<()> {
    let mut names = HashSet::new();
    for (name, payload) in members {
        if name.len() > MAX_NAME_BYTES {
            bail!(Value, "a name has {} bytes, and the limit is {MAX_NAME_BYTES}", name.len());
        } else if name.contains('\0') {
            bail!(Value, "the name {name:?} has a NUL, at which NumPy would cut it short");
        } else if !names.insert(name) {
            bail!(Value, "the name {name:?} is given twice");
        }
        if let Payload::Array(array) = payload {
            header_of(array).map_err(in_member(name))?;
        }
    }
    Ok(())
}

fn zip_failure(failure: ZipError) -> Error {
    Error::io(if let ZipError::Io(error) = failure { error } else { failure.into() })
}

/// A sink that discards everything once the save has failed. A dropped `ZipWriter` finishes its
/// archive, which would make a part look whole, and it prints any failure to do so.
struct Fused<'a, W> {
    sink: W,
    position: u64,
    has_failed: &'a Cell<bool>,
}

impl<W> Fused<'_, W> {
    fn unless_failed(&mut self, act: impl FnOnce(&mut W) -> io::Result<()>) -> io::Result<()> {
        if self.has_failed.get() {
            return Ok(());
        }
        act(&mut self.sink).inspect_err(|_| self.has_failed.set(true))
    }
}

impl<W: Write> Write for Fused<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unless_failed(|sink| sink.write_all(bytes))?;
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unless_failed(W::flush)
    }
}

impl<W: Seek> Seek for Fused<'_, W> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let mut position = if let SeekFrom::Start(start) = to { start } else { self.position };
        self.unless_failed(|sink| sink.seek(to).map(|reached| position = reached))?;
        self.position = position;
        Ok(position)
    }
}
