//! How much memory files take, as the kernel sees it in a child process.

use std::fs;
use std::path::Path;

use gpuarray::{Array, ErrorKind, Result, s};
use tempfile::tempdir;
use zip::CompressionMethod::{Deflated, Stored};

use super::{
    CHECKSUM, SAVES, SIZE, STORED_SIZE, archive_fixture, claiming, dictionary, fixture_bytes,
    noise, with_dictionary, zipped,
};
use crate::{child, support};

const MIB: usize = 1 << 20;

fn load(cpu: gpuarray::Device, path: &Path) -> Result<Array> {
    match path.extension().is_some_and(|extension| extension == "npz") {
        true => cpu.load_npz(path).map(|mut members| members.remove(0).1),
        false => cpu.load_npy(path),
    }
}

fn bad_files() -> Vec<(&'static str, Vec<u8>)> {
    let header = |bytes: usize| with_dictionary(&dictionary("|u1", &format!("({bytes},)")), &[]);
    let (claim, zeros) = (header(100 * MIB), vec![0; 16 * MIB]);
    let claimed = claim.len() + 100 * MIB;
    let stored = claiming(&zipped(&claim, Stored), SIZE, claimed);
    // By its size alone, this member could be what it claims.
    let noisy = zipped(&[&claim[..], &noise(MIB / 4)].concat(), Deflated);
    let bomb = zipped(&[header(1), zeros.clone()].concat(), Deflated);
    let sparse = zipped(&[header(zeros.len()), zeros].concat(), Deflated);
    let mut entries = fs::read(archive_fixture("stored-zip64")).unwrap();
    let end = entries.windows(4).rposition(|bytes| bytes == b"PK\x06\x06").unwrap();
    entries[end + 24..end + 40].copy_from_slice(&[100_000_000u64.to_le_bytes(); 2].concat());
    let count = entries.len() - 14;
    entries[count..][..4].fill(0xff);
    vec![
        ("objects.npy", fixture_bytes("objects")),
        ("long-header.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".to_vec()),
        ("gzip.npy", b"\x1f\x8b\x08\x00\x00\x00\x00\x00".to_vec()),
        ("pointer.npz", b"version https://git-lfs.github.com/spec/v1\n".to_vec()),
        ("archive.npy", sparse.clone()),
        ("array.npz", claim.clone()),
        ("header-claims.npz", zipped(&claim, Deflated)),
        ("header-claims.npy", claim),
        ("both-sizes-claim.npz", claiming(&stored, STORED_SIZE, claimed)),
        ("stored-claims.npz", stored),
        ("deflated-claims.npz", claiming(&noisy, SIZE, claimed)),
        ("bomb-that-denies-it.npz", claiming(&bomb, SIZE, header(1).len() + 1)),
        ("bomb.npz", bomb),
        ("checksum.npz", claiming(&sparse, CHECKSUM, 1)),
        ("many-entries.npz", entries),
    ]
}

#[test]
fn bad_files_are_refused_under_a_memory_cap() {
    let Some(folder) = child::folder() else {
        let folder = tempdir().unwrap();
        for (name, bytes) in bad_files() {
            fs::write(folder.path().join(name), bytes).unwrap();
        }
        return child::assert_passes(child::start_with_workers(folder.path(), 2));
    };
    let cpu = support::cpu();
    // The cpu device leaves 32 MiB of this to the rest of the process.
    child::limit_allocation(40 * MIB);
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let error = load(cpu, &path).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::Format | ErrorKind::DType), "{error:?}");
        assert!(cpu.stats().peak_bytes() < 1000, "{error}");
    }
}

#[test]
fn loads_and_saves_need_little_more_memory_than_their_array() {
    const BYTES: usize = 24 * MIB;
    let Some(folder) = child::folder() else {
        let folder = tempdir().unwrap();
        let text = dictionary(">c16", &format!("(1024, {})", BYTES >> 14)).replace("False", "True");
        let swapped = with_dictionary(&text, &vec![0; BYTES]);
        let plain = with_dictionary(&text.replace('>', "<"), &vec![0; BYTES]);
        fs::write(folder.path().join("swapped.npy"), swapped).unwrap();
        fs::write(folder.path().join("stored.npz"), zipped(&plain, Stored)).unwrap();
        fs::write(folder.path().join("deflated.npz"), zipped(&plain, Deflated)).unwrap();
        return child::assert_passes(child::start_with_workers(folder.path(), 2));
    };
    let cpu = support::cpu();
    // The device's threads, and the code that is paged in, are not the files' doing.
    let warming = cpu.ones((512, 256), gpuarray::DType::ComplexF64).unwrap().transpose();
    warming.copy().eval().unwrap();
    let before = child::memory("RssAnon");
    let assert_within = |spare: usize, what: &str| {
        let taken = child::memory("VmHWM") - child::memory("RssFile") - before;
        assert!((BYTES - 4 * MIB..BYTES + spare).contains(&taken), "{what} took {taken} bytes");
    };
    for name in ["swapped.npy", "stored.npz", "deflated.npz"] {
        drop(load(cpu, &folder.join(name)).unwrap());
        assert_within(6 * MIB, name);
    }
    let array = load(cpu, &folder.join("stored.npz")).unwrap();
    for (name, save) in SAVES {
        save(&folder.join("saved"), &array).unwrap();
        assert_within(6 * MIB, name);
    }
    array.index(s![.., ..;-1]).unwrap().save_npy(folder.join("saved")).unwrap();
    assert_within(14 * MIB, "a view");
}
