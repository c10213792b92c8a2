//! Reads an array from a stream of unknown length.
//!
//! Invariant: a large array is allocated only once a [`TRUSTED_RATIO`]th of its data has arrived.
//! That part waits on the device, so that the host holds one chunk at a time.

use std::collections::VecDeque;
use std::io::{self, Read};

use super::{Header, filled};
use crate::array::{CHUNK_BYTES, download_bytes};
use crate::error::Result;
use crate::io::input::{TRUSTED_RATIO, read_failure};
use crate::{Array, DType, Device};

/// An array of at most so many bytes is allocated on its header's word.
const TRUSTED_BYTES: usize = 16 << 20;

/// Reads the `bytes` of data that follow `header`.
pub(super) fn read(
    device: &Device,
    header: Header,
    bytes: usize,
    source: &mut dyn Read,
) -> Result<Array> {
    let mut arrived = 0;
    let mut receive = |chunk: &mut [u8]| {
        let mut rest = source.take(chunk.len() as u64);
        let outcome = rest.read_exact(chunk);
        arrived += chunk.len() as u64 - rest.limit();
        outcome.map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => header.truncated(bytes, arrived),
            _ => read_failure(error),
        })
    };
    let ahead = if bytes > TRUSTED_BYTES { bytes / TRUSTED_RATIO as usize } else { 0 };
    let mut waiting = (0..ahead.div_ceil(CHUNK_BYTES))
        .map(|_| device.from_chunks(CHUNK_BYTES.into(), DType::U8, &mut receive))
        .collect::<Result<VecDeque<_>>>()?;
    filled(device, &header, |chunk| match waiting.pop_front() {
        Some(piece) => download_bytes(&piece, chunk),
        None => receive(chunk),
    })
}
