//! Uploads and downloads on real devices. The staging's own tests try it on the worst of them.

use gpuarray::{Array, s};

use crate::support;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// Bytes whose period is a prime, so that a misplaced piece shows.
fn pattern(length: usize) -> Vec<u8> {
    let period: Vec<_> = (0..10_007u32).map(|i| (i * i % 10_007 + i / 7) as u8).collect();
    period.repeat(length.div_ceil(period.len()))[..length].to_vec()
}

#[test]
fn bytes_come_back_on_both_sides_of_each_threshold() {
    for device in support::devices() {
        let most = if device.info().is_gpu { 70 * MIB } else { 2 * MIB };
        let data = pattern(most + 1);
        for length in [2, 256 * KIB, MIB, 2 * MIB, most].into_iter().flat_map(|n| n - 1..=n + 1) {
            if length > 256 * KIB + 1 && support::is_simulator(&device) {
                continue;
            }
            let array = device.from_slice(&data[..length]).unwrap();
            let tail = array.index(s![1..]).unwrap();
            assert!(bytes(&tail) == data[1..length], "{length} bytes on {device}");
        }
    }
}

#[test]
fn queued_uploads_keep_their_bytes_when_the_source_changes() {
    for device in support::devices().into_iter().filter(|device| !support::is_simulator(device)) {
        // Together they go round the staging more than once, with no wait between them.
        let lengths = [7, 70 * KIB + 1, 900 * KIB, 1900 * KIB].repeat(16);
        let mut source = vec![0u8; 2 * MIB];
        let upload = |(number, &length): (usize, &usize)| {
            source.fill(number as u8);
            device.from_slice(&source[..length]).unwrap()
        };
        let arrays: Vec<_> = lengths.iter().enumerate().map(upload).collect();
        for (number, array) in arrays.iter().enumerate() {
            assert!(bytes(array) == vec![number as u8; lengths[number]], "{number} on {device}");
        }
    }
}

/// Unlike `to_vec`, it is quick in a debug build.
fn bytes(array: &Array) -> Vec<u8> {
    let mut bytes = vec![0; array.size()];
    gpuarray_core::internal::download_bytes(array, &mut bytes).unwrap();
    bytes
}
