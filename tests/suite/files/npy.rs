//! Single arrays: what loads, what is refused, and what is written.

use std::path::Path;

use gpuarray::{Array, Complex, DType, Device, ErrorKind, Kind, Result, s};
use tempfile::tempdir;

use super::{
    archive_fixture, dictionary, file_of, fixture, fixture_bytes, saved_bytes, with_dictionary,
};
use crate::support;

fn load_bytes(device: Device, bytes: &[u8]) -> Result<Array> {
    device.load_npy(file_of(bytes))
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
fn other_versions_load() {
    for name in ["version-2", "version-3", "python-2"] {
        let array = support::cpu().load_npy(fixture(name)).unwrap();
        assert_eq!(saved_bytes(&array), fixture_bytes("int32"), "{name}");
    }
}

#[test]
fn other_writers_headers_load() {
    for text in [
        dictionary("|u1", "(2L, 1L)"),
        dictionary("<u1", "( 2 , 1 , )"),
        dictionary("uint8", "(2, 1)"),
        dictionary("=B", "(2, 1)"),
        "{u'descr': u'|u1', u'fortran_order': False, u'shape': (2L, 1L)}".to_owned(),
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
fn a_large_view_with_gaps_saves_in_pieces() {
    for device in support::devices().into_iter().filter(|device| !support::is_simulator(device)) {
        let shape = (2, 1, 3, 220_001);
        let whole = device.arange(0, 6 * 220_001, 1, DType::I64).unwrap().reshape(shape).unwrap();
        for view in [whole.index(s![..;-1]).unwrap(), whole.index(s![..., ..;-1]).unwrap()] {
            assert!(saved_bytes(&view) == saved_bytes(&view.copy()), "{view:?}");
        }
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
    assert_refused(&archive_fixture("stored"), ErrorKind::Format, "use `load_npz`");
    let as_text = String::from_utf8_lossy(&fixture_bytes("int32")).into_owned();
    let with_crlf =
        fixture_bytes("int32").split(|&b| b == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
    for (bytes, cause) in [
        (&b"1,2,3\n4,5,6\n"[..], "not a .npy file: it starts with \"1,2,3\\n\""),
        (b"", "empty"),
        (b"\x1f\x8b\x08\x08", "gzip"),
        (b"\x80\x04\x95", "pickle"),
        (b"\x89HDF\r\n", "HDF5"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (as_text.as_bytes(), "copied as text"),
        (&with_crlf, "line endings"),
    ] {
        assert_refused(file_of(bytes).path(), ErrorKind::Format, cause);
    }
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
    for length in 1..bytes.len() {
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
