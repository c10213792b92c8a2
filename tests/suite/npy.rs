//! `.npy` files, against those that `fixtures/npy.py` has NumPy write.

use std::fs;
use std::path::{Path, PathBuf};

use gpuarray::{Array, Complex, DType, Device, ErrorKind, Kind, Result, s};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use tempfile::{NamedTempFile, tempdir};

use crate::support;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/npy/{name}.npy"))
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

fn load_bytes(device: Device, bytes: &[u8]) -> Result<Array> {
    device.load_npy(file_of(bytes))
}

/// A version 2.0 file with any text for its dictionary.
fn with_dictionary(dictionary: &str, data: &[u8]) -> Vec<u8> {
    let length = (dictionary.len() as u32).to_le_bytes();
    [b"\x93NUMPY\x02\x00", &length[..], dictionary.as_bytes(), data].concat()
}

fn dictionary(descr: &str, shape: &str) -> String {
    format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}\n")
}

#[track_caller]
fn assert_refused(path: &Path, kind: ErrorKind, cause: &str) {
    let cpu = support::cpu();
    let error = cpu.load_npy(path).unwrap_err();
    let message = error.to_string();
    assert_eq!(error.kind(), kind, "{message}");
    assert!(message.starts_with(&format!("load_npy: {}: ", path.display())), "{message}");
    assert!(message.contains(cause), "{message}");
    assert_eq!(cpu.stats().peak_bytes(), 0, "{message}");
}

#[test]
fn every_dtype_loads_from_either_byte_order_and_saves_as_in_numpy() {
    let cpu = support::cpu();
    for &dtype in DType::ALL.iter().filter(|&&dtype| dtype != DType::BF16) {
        let expected = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0f64].map(|count| match dtype.kind() {
            Kind::Bool => Complex::from(count.min(1.0)),
            Kind::Complex => Complex::new(count, 0.5),
            _ => Complex::from(count),
        });
        let suffixes: &[&str] = if dtype.itemsize() == 1 { &[""] } else { &["", "-big-endian"] };
        for name in suffixes.iter().map(|suffix| format!("{dtype}{suffix}")) {
            let array = cpu.load_npy(fixture(&name)).unwrap();
            assert_eq!((array.dtype(), array.shape()), (dtype, &[2, 3][..]), "{name}");
            let values = array.astype(DType::ComplexF64).to_vec::<Complex<f64>>().unwrap();
            assert_eq!(values, expected, "{name}");
            assert_eq!(saved_bytes(&array), fixture_bytes(dtype.name()), "{name}");
        }
    }
}

#[test]
fn every_shape_and_order_loads_and_saves_as_in_numpy() {
    let cases = [
        ("fortran", vec![2, 3, 4]),
        ("column", vec![3, 1]),
        ("vector", vec![5]),
        ("0d", vec![]),
        ("empty", vec![3, 0]),
        ("64-axes", [&[1; 63][..], &[2]].concat()),
        ("aligned", [&[1; 12][..], &[10, 10]].concat()),
        ("nearly-aligned-fortran", [&[1, 100], &[1; 11][..], &[10]].concat()),
    ];
    for device in support::devices() {
        for (name, shape) in &cases {
            let array = device.load_npy(fixture(name)).unwrap();
            assert_eq!(array.shape(), shape, "{name} on {device}");
            assert_eq!(array.flags().is_c_contiguous(), !name.ends_with("fortran"), "{name}");
            let counting: Vec<_> = (0..array.size() as i32).collect();
            assert_eq!(array.to_vec::<i32>().unwrap(), counting, "{name} on {device}");
            assert_eq!(saved_bytes(&array), fixture_bytes(name), "{name} on {device}");
        }
    }
}

#[test]
fn later_versions_load() {
    for name in ["version-2", "version-3"] {
        let array = support::cpu().load_npy(fixture(name)).unwrap();
        assert_eq!(saved_bytes(&array), fixture_bytes("int32"), "{name}");
    }
}

#[test]
fn other_writers_headers_load() {
    for text in [
        dictionary("|u1", "(2L, 1L)"),
        dictionary("<u1", "( 2 , 1 , )"),
        r#" {"shape":(2,1),"fortran_order":True,"descr":"u1"}"#.to_owned(),
    ] {
        let array =
            load_bytes(support::cpu(), &with_dictionary(&text, b"\x07\x08ignored")).unwrap();
        assert_eq!(array.to_string(), "[[7]\n [8]]", "{text}");
    }
}

#[test]
fn any_nonzero_byte_is_true() {
    let bytes = with_dictionary(&dictionary("|b1", "(3,)"), &[0, 2, 255]);
    for device in support::devices() {
        let array = load_bytes(device, &bytes).unwrap();
        assert_eq!(array.to_vec::<bool>().unwrap(), [false, true, true], "{device}");
        assert_eq!(array.astype(DType::I32).to_vec::<i32>().unwrap(), [0, 1, 1], "{device}");
    }
}

#[test]
fn a_strided_view_of_a_deferred_array_saves_in_c_order() {
    for device in support::devices() {
        let reversed = device.from_slice(&[6, 5, 4, 3, 2, 1]).unwrap().reshape((2, 3)).unwrap() - 1;
        let view = reversed.index(s![..;-1, ..;-1]).unwrap();
        assert_eq!(saved_bytes(&view), fixture_bytes("int32"), "{device}");
    }
}

#[test]
fn a_file_of_many_chunks_needs_little_more_memory_than_its_array() {
    let values: Vec<u64> = (0..2_500_001).collect();
    let bytes = saved_bytes(&support::cpu().from_slice(&values).unwrap());
    for device in support::devices() {
        let array = load_bytes(device, &bytes).unwrap();
        assert!(saved_bytes(&array) == bytes, "{device}");
        assert!(device.stats().peak_bytes() < bytes.len() * 3 / 2, "{device}");
    }
}

#[test]
fn files_of_other_things_are_refused() {
    assert_refused(&fixture("objects"), ErrorKind::DType, "pickled");
    assert_refused(&fixture("strings"), ErrorKind::DType, "strings");
    assert_refused(&fixture("dates"), ErrorKind::DType, "dates");
    assert_refused(&fixture("records"), ErrorKind::DType, "records");
    assert_refused(&fixture("archive").with_extension("npz"), ErrorKind::Format, ".npz");
    assert_refused(file_of(b"1,2,3\n4,5,6\n").path(), ErrorKind::Format, "not a .npy file");
    assert_refused(file_of(b"").path(), ErrorKind::Format, "empty");
    assert_refused(tempdir().unwrap().path(), ErrorKind::Io, "not a regular file");
    assert_refused(&fixture("missing"), ErrorKind::Io, "os error 2");
    for (descr, cause) in [("<f16", "long doubles"), ("<V2", "bfloat16"), ("<i3", "\"<i3\"")] {
        let file = file_of(&with_dictionary(&dictionary(descr, "()"), &[0; 16]));
        assert_refused(file.path(), ErrorKind::DType, cause);
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let bytes = fixture_bytes("int32");
    for length in "?NUMPY".len()..bytes.len() {
        assert_refused(file_of(&bytes[..length]).path(), ErrorKind::Format, "truncated");
    }
}

#[test]
fn bad_headers_are_refused() {
    let with_shape = |shape: &str| with_dictionary(&dictionary("<f8", shape), &[0; 8]);
    let cases = [
        (with_shape("(1000000000,)"), "needs 8000000000 bytes of data, and there are 8"),
        (with_shape("(99999999999999999999999,)"), "expected an axis length"),
        (with_shape("(-1,)"), "expected an axis length"),
        (with_shape(&"(".repeat(9000)), "expected an axis length"),
        (with_shape("(1 1)"), "expected `)`"),
        (with_shape("(), 'extra': 1"), "found \"'extra'"),
        (with_shape("()} {"), "expected its end"),
        (with_dictionary("{'fortran_order': 0}", &[]), "expected True or False"),
        (with_dictionary("{'descr': '<f8', 'shape': ()}", &[0; 8]), "no 'fortran_order'"),
        (with_dictionary("{'descr", &[]), "expected a string"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".to_vec(), "claims 4294967295 bytes"),
        (b"\x93NUMPY\x04\x00\x00\x00".to_vec(), "version is 4.0"),
    ];
    for (bytes, cause) in cases {
        assert_refused(file_of(&bytes).path(), ErrorKind::Format, cause);
    }
    let too_many_axes = with_shape(&format!("({})", "1, ".repeat(65)));
    assert_refused(file_of(&too_many_axes).path(), ErrorKind::Shape, "64");
    for vast in ["(4294967296, 4294967296)", "(0, 18446744073709551615)"] {
        assert_refused(file_of(&with_shape(vast)).path(), ErrorKind::Shape, vast);
    }
}

#[test]
fn mutated_headers_never_panic() {
    let pieces =
        "|(|)|[|{|}|,|:|'|\"| |L|-|0|7|4294967296|18446744073709551615|True|>|c16|é|\u{2003}";
    let piece = prop_oneof![
        4 => select(pieces.split('|').map(|piece| piece.as_bytes().to_vec()).collect::<Vec<_>>()),
        1 => any::<u8>().prop_map(|byte| vec![byte]),
    ];
    let edits = prop::collection::vec((any::<Index>(), 0..3usize, piece), 1..4);
    let config = ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let cpu = support::cpu();
    proptest!(config, |(edits in edits)| {
        let mut bytes = with_dictionary(&format!("{:120}", dictionary("<i4", "(2, 3)")), &[0; 256]);
        for (place, removed, inserted) in edits {
            // The dictionary's text ends within this many bytes.
            let start = place.index(72);
            bytes.splice(start..start + removed, inserted);
        }
        match load_bytes(cpu, &bytes) {
            Ok(array) => prop_assert!(array.size() * array.dtype().itemsize() < bytes.len()),
            Err(error) => prop_assert!(
                matches!(error.kind(), ErrorKind::Format | ErrorKind::DType | ErrorKind::Shape),
                "{error:?}"
            ),
        }
    });
}

#[test]
fn a_failed_save_leaves_the_old_file_and_nothing_else() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("old.npy");
    fs::write(&path, "old").unwrap();
    let one = support::cpu().from_slice(&[1u8]).unwrap();
    // This one fails after its header is written.
    let too_large = one.broadcast_to(1usize << 60).unwrap() + 1;
    for (array, kind, cause) in [
        (one.astype(DType::BF16), ErrorKind::DType, "astype(DType::F32)"),
        (too_large, ErrorKind::OutOfMemory, "old.npy"),
    ] {
        let error = array.save_npy(&path).unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}

#[test]
fn saving_where_no_file_can_be_names_the_path() {
    let folder = tempdir().unwrap();
    let array = support::cpu().from_slice(&[1]).unwrap();
    for path in [folder.path().to_owned(), folder.path().join("missing/a.npy")] {
        let error = array.save_npy(&path).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io);
        assert!(error.to_string().starts_with(&format!("save_npy: {}: ", path.display())));
    }
}

#[cfg(unix)]
#[test]
fn a_save_leaves_the_permissions_and_links_that_a_plain_write_would() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempdir().unwrap();
    let [plain, file, link] = ["plain", "file", "link"].map(|name| folder.path().join(name));
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let load = |name| support::cpu().load_npy(fixture(name)).unwrap();
    fs::write(&plain, "").unwrap();
    symlink("file", &link).unwrap();

    load("int8").save_npy(&link).unwrap();
    assert_eq!(mode(&file), mode(&plain));

    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    load("int32").save_npy(&link).unwrap();
    assert_eq!(mode(&file), 0o640);
    assert!(link.is_symlink());
    assert_eq!(fs::read(&file).unwrap(), fixture_bytes("int32"));
}
