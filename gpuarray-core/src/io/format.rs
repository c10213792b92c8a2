//! Tells what a file is from its first bytes, so that a refusal can say what to do with it.

use crate::error::{Error, error};

pub(super) const NPY_MAGIC: &[u8] = b"\x93NUMPY";
/// The start of a zip archive's first member, or of the end of one that has none.
const ZIP_MAGICS: [&[u8]; 2] = [b"PK\x03\x04", b"PK\x05\x06"];

/// This many bytes tell the formats apart.
pub(super) const TELLING_BYTES: usize = 6;

pub(super) fn is_zip(start: &[u8]) -> bool {
    ZIP_MAGICS.iter().any(|magic| start.starts_with(magic))
}

/// The error for a file that begins with `start`, and so lacks the format `wanted`.
pub(super) fn mismatch(start: &[u8], wanted: &str) -> Error {
    let is_cut = |magic: &[u8]| magic.starts_with(start);
    let cause = match start {
        [] => "it is empty",
        NPY_MAGIC => "it is one array; use `load_npy`",
        _ if is_zip(start) => "it is a zip archive such as .npz; use `load_npz`",
        _ if is_cut(NPY_MAGIC) || ZIP_MAGICS.into_iter().any(is_cut) => "it is truncated",
        [0x1f, 0x8b, ..] => "it is compressed with gzip; decompress it first",
        [0x80, 2..=5, ..] => "it is a pickle, which only Python loads, with `allow_pickle`",
        [0x89, b'H', b'D', b'F', ..] => "it is HDF5",
        b"\xc2\x93NUMP" | b"\xef\xbf\xbdNUM" => "it was damaged by being copied as text",
        b"versio" => "it looks like a Git LFS pointer; run `git lfs pull`",
        _ => &format!("it starts with \"{}\"", start.escape_ascii()),
    };
    error!(Format, "this is not a {wanted} file: {cause}")
}
