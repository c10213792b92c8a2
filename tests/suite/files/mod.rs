//! `.npy` and `.npz` files, against those that `fixtures/npy.py` has NumPy write.

#[cfg(target_os = "linux")]
mod memory;
mod npy;
mod npz;
mod safetensors;
mod saving;
mod serde;

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use gpuarray::{Array, Result};
use tempfile::{NamedTempFile, tempdir};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// Where a field lies in a member's entry in the directory of a zip archive.
const METHOD: usize = 10;
const CHECKSUM: usize = 16;
const STORED_SIZE: usize = 20;
const SIZE: usize = 24;

type Save = fn(&Path, &Array) -> Result<()>;

/// Each way to save one array.
const SAVES: [(&str, Save); 3] = [
    ("save_npy", |path, array| array.save_npy(path)),
    ("save_npz", |path, array| gpuarray::save_npz(path, [("x", array)])),
    ("save_npz_compressed", |path, array| gpuarray::save_npz_compressed(path, [("x", array)])),
];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/npy/{name}.npy"))
}

fn archive_fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/npz/{name}.npz"))
}

fn fixture_bytes(name: &str) -> Vec<u8> {
    fs::read(fixture(name)).unwrap()
}

fn saved_bytes(array: &Array) -> Vec<u8> {
    let folder = tempdir().unwrap();
    let path = folder.path().join("saved.npy");
    array.save_npy(&path).unwrap();
    fs::read(path).unwrap()
}

fn file_of(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    file
}

/// A version 2.0 file with any text for its dictionary.
fn with_dictionary(dictionary: &str, data: &[u8]) -> Vec<u8> {
    let length = (dictionary.len() as u32).to_le_bytes();
    [b"\x93NUMPY\x02\x00", &length[..], dictionary.as_bytes(), data].concat()
}

fn dictionary(descr: &str, shape: &str) -> String {
    format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}\n")
}

/// Bytes that deflate cannot shrink much.
fn noise(bytes: usize) -> Vec<u8> {
    let word = |k: u64| (k * k).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(k as u32);
    (0..bytes as u64 / 8).flat_map(|k| word(k).to_le_bytes()).collect()
}

/// An archive whose member `x` has any contents.
fn zipped(contents: &[u8], method: CompressionMethod) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let level = (method == CompressionMethod::Deflated).then_some(1);
    let options = SimpleFileOptions::default().compression_method(method).compression_level(level);
    zip.start_file("x.npy", options).unwrap();
    zip.write_all(contents).unwrap();
    zip.finish().unwrap().into_inner()
}

fn last_entry(archive: &[u8]) -> usize {
    archive.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap()
}

/// `archive` with a false `field` for its last member.
fn claiming(archive: &[u8], field: usize, value: usize) -> Vec<u8> {
    let mut bytes = archive.to_vec();
    bytes[last_entry(archive) + field..][..4].copy_from_slice(&(value as u32).to_le_bytes());
    bytes
}
