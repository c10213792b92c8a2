//! What precedes the data: the magic string, the version, and a padded dictionary with its length.

use std::io::Read;

use super::descr::Descr;
use super::dictionary;
use crate::error::{Error, Result, bail};
use crate::layout::{Tuple, checked_size};

const MAGIC: &[u8] = b"\x93NUMPY";
const ZIP_MAGIC: &[u8] = b"PK";
/// NumPy's own limit. The dictionary of an array of numbers needs under 1,500 bytes.
const MAX_DICTIONARY_BYTES: u32 = 10_000;
/// The data starts at a multiple of this.
const ALIGNMENT: usize = 64;
/// NumPy leaves room for this many digits in the slowest axis, so that a file can grow in place.
const GROWTH_DIGITS: usize = 21;

pub(super) struct Header {
    pub descr: Descr,
    pub fortran_order: bool,
    pub shape: Vec<usize>,
}

impl Header {
    /// Reads a header, leaving `source` at the data.
    pub fn read(source: &mut impl Read) -> Result<Self> {
        match &read_up_to(source, MAGIC.len())?[..] {
            MAGIC => {}
            [] => bail!(Format, "the file is empty"),
            start if start.starts_with(ZIP_MAGIC) => {
                bail!(Format, "it is a zip archive such as .npz; unzip it and load a .npy file")
            }
            _ => bail!(Format, "it is not a .npy file, which starts with \\x93NUMPY"),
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
        // The versions' encodings differ only outside ASCII, which only records' fields use.
        dictionary::parse(&String::from_utf8_lossy(&read_exactly(source, length as usize)?))
    }

    /// Fails unless the data that this header describes fits in `available` bytes.
    pub fn check_data_fits(&self, available: u64) -> Result<()> {
        let (shape, dtype) = (Tuple(&self.shape), self.descr.dtype);
        let needed = checked_size(&self.shape, dtype)? * dtype.itemsize();
        if needed as u64 > available {
            bail!(
                Format,
                "the file is truncated: shape {shape} of {dtype} needs {needed} bytes of data, \
                 and there are {available}"
            );
        }
        Ok(())
    }

    /// This header as NumPy writes it. Version 1.0 is enough for 64 axes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut text = dictionary::format(self);
        let slowest = if self.fortran_order { self.shape.last() } else { self.shape.first() };
        text += &" ".repeat(slowest.map_or(0, |extent| GROWTH_DIGITS - extent.to_string().len()));

        let version = [1, 0];
        let unpadded = MAGIC.len() + version.len() + size_of::<u16>() + text.len() + "\n".len();
        text += &" ".repeat(ALIGNMENT - unpadded % ALIGNMENT);
        text += "\n";
        [MAGIC, &version, &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
    }
}

fn read_up_to(source: &mut impl Read, count: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(count);
    source.take(count as u64).read_to_end(&mut bytes).map_err(Error::io)?;
    Ok(bytes)
}

fn read_exactly(source: &mut impl Read, count: usize) -> Result<Vec<u8>> {
    let bytes = read_up_to(source, count)?;
    if bytes.len() < count {
        bail!(Format, "the file is truncated: it ends within its header");
    }
    Ok(bytes)
}
