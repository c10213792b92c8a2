//! Where a save goes, and what it holds.

use std::io::Write;
use std::path::Path;

use crate::Array;

/// A file to save to.
pub enum Output<'a> {
    /// It is replaced all at once.
    Path(&'a Path),
    /// It need not seek.
    Stream(&'a mut dyn Write),
}

impl<'a> From<&'a Path> for Output<'a> {
    fn from(path: &'a Path) -> Self {
        Self::Path(path)
    }
}

impl<'a, W: Write> From<&'a mut W> for Output<'a> {
    fn from(stream: &'a mut W) -> Self {
        Self::Stream(stream)
    }
}

/// What a `.npy` file or a member of an archive is made from.
pub enum Payload {
    /// An array on any device.
    Array(Array),
    /// The whole file, from a writer that knows other dtypes.
    Encoded(Vec<u8>),
}

impl From<Array> for Payload {
    fn from(array: Array) -> Self {
        Self::Array(array)
    }
}

impl From<Vec<u8>> for Payload {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Encoded(bytes)
    }
}
