//! Safetensors files, against those that `fixtures/safetensors_files.py` has Python's package write.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use gpuarray::{Array, DType, Device, ErrorKind, Result, array, assert_close, bf16, s};
use gpuarray_core::{load_safetensors_metadata, save_safetensors, save_safetensors_with_metadata};
use tempfile::tempdir;

use super::{archive_fixture, file_of, fixture_bytes};
use crate::{rigged, support};

fn fixture(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/safetensors");
    folder.join(format!("{name}.safetensors"))
}

/// What `dtypes.safetensors` holds.
fn every_dtype(device: Device) -> Result<BTreeMap<String, Array>> {
    let special = array![device => bf16::NAN, bf16::NEG_INFINITY, bf16::NEG_ZERO]?;
    let mut arrays = BTreeMap::from([
        ("empty".into(), device.zeros((0, 3), DType::F32)?),
        ("a \"number\", π".into(), device.from_nested((1u64 << 63) + 1)?),
        ("special".into(), special),
    ]);
    for &dtype in DType::ALL.iter().filter(|&&dtype| dtype != DType::ComplexF64) {
        // Fortran order, which the format lacks.
        let columns = array![support::cpu() => [0, 3], [1, 4], [2, 5]]?.astype(dtype);
        arrays.insert(dtype.name().into(), columns.to_device(device)?.transpose());
    }
    Ok(arrays)
}

fn with_header(json: &str, data_bytes: usize) -> Vec<u8> {
    [&(json.len() as u64).to_le_bytes()[..], json.as_bytes(), &vec![0; data_bytes]].concat()
}

fn entry(name: &str, dtype: &str, shape: &str, start: u64, end: u64) -> String {
    format!(r#""{name}":{{"dtype":"{dtype}","shape":{shape},"data_offsets":[{start},{end}]}}"#)
}

#[test]
fn pythons_file_loads_and_is_saved_byte_for_byte() -> Result<()> {
    let folder = tempdir().unwrap();
    let (theirs, ours) = (fixture("dtypes"), folder.path().join("ours"));
    for device in support::devices().into_iter().filter(|device| device.info().has_f64) {
        let (loaded, wanted) = (device.load_safetensors(&theirs)?, every_dtype(device)?);
        assert!(loaded.keys().eq(wanted.keys()));
        for (name, want) in &wanted {
            support::assert_identical(&loaded[name], want, name);
            support::assert_identical(&device.load_safetensors_member(&theirs, name)?, want, name);
        }
        let metadata = load_safetensors_metadata(&theirs)?;
        assert_eq!(metadata, BTreeMap::from([("note".into(), "two\nlines".into())]));
        save_safetensors_with_metadata(&ours, &wanted, &metadata)?;
        assert_eq!(fs::read(&ours).unwrap(), fs::read(&theirs).unwrap());
    }
    Ok(())
}

#[test]
fn views_of_many_chunks_and_no_arrays_at_all_round_trip() -> Result<()> {
    let (cpu, folder) = (support::cpu(), tempdir().unwrap());
    let path = folder.path().join("saved");
    let view = cpu.arange(0, 600_000, 1, DType::I64)?.reshape((600, -1))?.index(s![.., ..;-1])?;
    save_safetensors(&path, [("view", view.view()), ("after", array![cpu => 7u8]?)])?;
    let loaded = cpu.load_safetensors(&path)?;
    assert!(loaded["view"].array_equal(&view, false)?);
    assert_close!(loaded["after"], [7]);

    save_safetensors(&path, BTreeMap::<String, Array>::new())?;
    assert!(
        cpu.load_safetensors(&path)?.is_empty() && load_safetensors_metadata(&path)?.is_empty()
    );
    Ok(())
}

#[test]
fn a_dtype_that_we_or_the_device_lack_spares_the_other_members() -> Result<()> {
    let (device, path) = (rigged::without_f64("cpu"), fixture("float8"));
    for (error, kind, words) in [
        (
            device.load_safetensors(&path).err(),
            ErrorKind::DType,
            "\"small\": gpuarray has no dtype for F8_E4M3",
        ),
        (device.load_safetensors(fixture("dtypes")).err(), ErrorKind::Unsupported, "\"float64\""),
        (
            device.load_safetensors_member(&path, "x").err(),
            ErrorKind::Value,
            r#"["scale", "small"]"#,
        ),
    ] {
        let error = error.unwrap();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
    }
    assert_eq!(device.stats().peak_bytes(), 0);
    assert_close!(device.load_safetensors_member(&path, "scale"), [0.5]);
    Ok(())
}

#[test]
fn a_file_cut_anywhere_is_called_truncated() {
    let (cpu, whole) = (support::cpu(), fs::read(fixture("float8")).unwrap());
    for length in 1..whole.len() {
        let error = cpu.load_safetensors_member(file_of(&whole[..length]), "scale").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Format);
        assert!(error.to_string().contains("truncated"), "{length}: {error}");
    }
}

#[test]
fn foreign_and_false_files_are_refused_before_any_array_is_made() {
    let one = |dtype, shape, end, data_bytes| {
        with_header(&format!("{{{}}}", entry("x", dtype, shape, 0, end)), data_bytes)
    };
    let two = |name, start, end| {
        let entries = [entry("x", "U8", "[4]", 0, 4), entry(name, "U8", "[4]", start, end)];
        with_header(&format!("{{{}}}", entries.join(",")), end as usize)
    };
    let claiming = |length: u64| [&length.to_le_bytes()[..], b"{}"].concat();
    let (cpu, many_axes) = (support::cpu(), format!("{:?}", [1; 65]));
    for (bytes, words) in [
        (vec![], "it is empty"),
        (fixture_bytes("version-3"), "use `load_npy`"),
        (fs::read(archive_fixture("stored")).unwrap(), "zip archive"),
        (b"version https://git-lfs.github.com/spec/v1\n".to_vec(), "git lfs pull"),
        (claiming(u64::MAX), "the limit is 25000000"),
        (claiming(20_000_000), "truncated"),
        (claiming(0), "malformed"),
        (with_header("{\"x\":", 0), "malformed"),
        (with_header(r#"{"__metadata__":{"epoch":12}}"#, 0), "expected a string"),
        (with_header(&format!(r#"{{"x":{{"y":{}"#, "[".repeat(100_000)), 0), "malformed"),
        (one("F128", "[1]", 16, 16), "member \"x\": unknown variant `F128`"),
        (one("U8", "[-1]", 1, 1), "malformed"),
        (one("U8", "[1099511627776]", 1 << 40, 8), "truncated"),
        (one("U8", "[1099511627776]", 8, 8), "inconsistent"),
        (one("F32", "[4294967296,4294967296]", 0, 0), "inconsistent"),
        (one("U8", "[0,4294967296,4294967296]", 0, 0), "too large to address"),
        (one("U8", &many_axes, 1, 1), "65 axes"),
        (one("U8", "[4]", 4, 5), "it has 5 bytes of data, and should have 4"),
        (two("y", 2, 6), "inconsistent"),
        (two("y", 5, 9), "inconsistent"),
        (two("x", 4, 8), "\"x\" twice"),
    ] {
        let file = file_of(&bytes);
        let error = cpu.load_safetensors(&file).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::Format | ErrorKind::Shape), "{error:?}");
        let start = format!("load_safetensors: {}: ", file.path().display());
        let message = error.to_string();
        assert!(message.starts_with(&start) && message.contains(words), "{words}: {error}");
    }
    assert_eq!(cpu.stats().peak_bytes(), 0);
}

#[test]
fn a_refused_or_failed_save_leaves_the_old_file_and_nothing_else() -> Result<()> {
    let folder = tempdir().unwrap();
    let path = folder.path().join("old");
    fs::write(&path, "old").unwrap();
    let (device, breaker) = rigged::rigged("cpu", |_| {});
    let (x, long) = (array![device => 1u8]?, "x".repeat(25_000_000));
    let vast = x.broadcast_to(isize::MAX - 1)?;
    breaker.set(true);
    let with_metadata = |pairs: &[(&str, &str)]| {
        save_safetensors_with_metadata(&path, [("x", &x)], pairs.iter().copied())
    };
    for (outcome, words) in [
        (
            save_safetensors(&path, [("z", x.astype(DType::ComplexF64))]),
            "\"z\": safetensors has no complex128",
        ),
        (save_safetensors(&path, [("x", &x), ("x", &x)]), "\"x\" is given twice"),
        (save_safetensors(&path, [("__metadata__", &x)]), "choose another"),
        (save_safetensors(&path, [("a", &vast), ("b", &vast), ("c", &vast)]), "too large"),
        (with_metadata(&[("k", "1"), ("k", "2")]), "\"k\" is given twice"),
        (with_metadata(&[("k", &long)]), "the limit is"),
        // This fails after the header is written.
        (save_safetensors(&path, [("x", &x + 1)]), "the test"),
    ] {
        let message = outcome.unwrap_err().to_string();
        let start = format!("save_safetensors: {}: ", path.display());
        assert!(message.starts_with(&start) && message.contains(words), "{message}");
    }
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    Ok(())
}
