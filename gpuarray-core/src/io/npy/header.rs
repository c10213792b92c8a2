//! What precedes the data: the magic string, the version, and a padded dictionary with its length.

use std::io::Read;

use super::descr::Descr;
use super::dictionary;
use crate::error::{Error, Result, bail, error};
use crate::io::format::{NPY_MAGIC, mismatch};
use crate::io::input::{read_failure, read_up_to};
use crate::layout::{Tuple, checked_size};

/// NumPy's own limit. The dictionary of an array of numbers needs under 1,500 bytes.
const MAX_DICTIONARY_BYTES: u32 = 10_000;
/// The data starts at a multiple of this.
const ALIGNMENT: usize = 64;
/// NumPy leaves room for this many digits in the slowest axis, so that a file can grow in place.
const GROWTH_DIGITS: usize = 21;

pub(in crate::io) struct Header {
    pub(super) descr: Descr,
    pub(super) fortran_order: bool,
    pub(super) shape: Vec<usize>,
}

impl Header {
    /// Reads a header, leaving `source` at the data.
    pub fn read(source: &mut dyn Read) -> Result<Self> {
        let magic = read_up_to(source, NPY_MAGIC.len()).map_err(read_failure)?;
        if magic != NPY_MAGIC {
            return Err(mismatch(&magic, ".npy"));
        }
        let version = read_exactly(source, 2)?;
        let length_bytes = match (version[0], version[1]) {
            (1, 0) => 2,
            (2 | 3, 0) => 4,
            (major, minor) => {
                bail!(Format, "its format version is {major}.{minor}, not 1.0, 2.0 or 3.0")
            }
        };
        let mut length = [0; 4];
        length[..length_bytes].copy_from_slice(&read_exactly(source, length_bytes)?);
        let length = u32::from_le_bytes(length);
        if length > MAX_DICTIONARY_BYTES {
            bail!(Format, "its header claims {length} bytes; the limit is {MAX_DICTIONARY_BYTES}");
        }
        let text = read_exactly(source, length as usize)?;
        if text.ends_with(b"\r") {
            // The data would be read a byte out of step.
            bail!(Format, "it was damaged by being copied as text, which changed its line endings");
        }
        // The versions' encodings differ only outside ASCII, which only records' fields use.
        dictionary::parse(&String::from_utf8_lossy(&text))
    }

    /// The bytes of data that this header describes, which must be no more than are `available`.
    pub fn data_bytes(&self, available: u64) -> Result<usize> {
        let needed = checked_size(&self.shape, self.descr.dtype)? * self.descr.dtype.itemsize();
        if needed as u64 > available { Err(self.truncated(needed, available)) } else { Ok(needed) }
    }

    pub(super) fn truncated(&self, needed: usize, available: u64) -> Error {
        let (shape, dtype) = (Tuple(&self.shape), self.descr.dtype);
        error!(
            Format,
            "it is truncated: shape {shape} of {dtype} needs {needed} bytes of data, \
             and there are {available}"
        )
    }

    /// This header as NumPy writes it. Version 1.0 is enough for 64 axes.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut text = dictionary::format(self);
        let slowest = if self.fortran_order { self.shape.last() } else { self.shape.first() };
        text += &" ".repeat(slowest.map_or(0, |extent| GROWTH_DIGITS - extent.to_string().len()));

        let version = [1, 0];
        let unpadded = NPY_MAGIC.len() + version.len() + size_of::<u16>() + text.len() + "\n".len();
        text += &" ".repeat(ALIGNMENT - unpadded % ALIGNMENT);
        text += "\n";
        [NPY_MAGIC, &version, &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
    }
}

fn read_exactly(source: &mut dyn Read, count: usize) -> Result<Vec<u8>> {
    let bytes = read_up_to(source, count).map_err(read_failure)?;
    if bytes.len() < count {
        bail!(Format, "it is truncated: it ends within its header");
    }
    Ok(bytes)
}
