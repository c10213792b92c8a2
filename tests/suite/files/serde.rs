//! The serde form, in JSON and in postcard, which does not describe itself.

use gpuarray::random::State;
use gpuarray::{Array, Complex, DType, Device, array, bf16, s};
use serde::de::DeserializeSeed;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{rigged, support};

/// `fixtures/serde.py` wrote one of these.
#[derive(Serialize, Deserialize)]
struct Checkpoint {
    arrays: Vec<Array>,
    dtype: DType,
    state: State,
}

const JSON: &str = include_str!("../../fixtures/serde/format-1.json");
const POSTCARD: &[u8] = include_bytes!("../../fixtures/serde/format-1.postcard");

fn bits(array: &Array) -> (DType, Vec<usize>, Vec<u8>) {
    (array.dtype(), array.shape().to_vec(), array.to_bytes().unwrap())
}

fn from_postcard(device: Device, bytes: &[u8]) -> postcard::Result<Array> {
    device.deserialize(&mut postcard::Deserializer::from_bytes(bytes))
}

#[test]
fn files_of_format_1_load_and_are_what_is_saved() {
    let default = gpuarray::default_device().unwrap();
    if !default.info().has_f64 {
        let error = serde_json::from_str::<Checkpoint>(JSON).err().unwrap();
        return assert!(error.to_string().contains("has no float64"), "{error}");
    }
    let loaded: [Checkpoint; 2] =
        [serde_json::from_str(JSON).unwrap(), postcard::from_bytes(POSTCARD).unwrap()];
    for checkpoint in loaded {
        assert_eq!(checkpoint.arrays.len(), 15);
        for (array, &dtype) in checkpoint.arrays.iter().zip(DType::ALL) {
            let size = dtype.itemsize();
            let data = match dtype {
                DType::Bool => vec![1, 0, 0, 1, 1, 0],
                _ => vec![0xff; size].into_iter().chain(0..5 * size as u8).collect(),
            };
            assert_eq!((bits(array), array.device()), ((dtype, vec![2, 3], data), default));
        }
        assert_eq!((checkpoint.dtype, checkpoint.state.words()), (DType::BF16, [u64::MAX, 2, 3]));
        assert_eq!(serde_json::to_string(&checkpoint).unwrap(), JSON);
        assert_eq!(postcard::to_allocvec(&checkpoint).unwrap(), POSTCARD);
    }
}

#[test]
fn every_bit_and_shape_comes_back_on_the_chosen_device() -> gpuarray::Result<()> {
    for device in support::devices() {
        let signalling = f32::from_bits(0x7f80_0001);
        for array in [
            array![device => signalling, f32::NEG_INFINITY, -0.0, f32::from_bits(1)]?,
            array![device => bf16::NAN, bf16::MAX]?,
            array![device => Complex::new(f32::INFINITY, f32::NAN)]?,
            array![device => [i64::MIN, i64::MAX], [1, 2]]?.transpose().index(s![..;-1])?,
            device.from_nested(u64::MAX)?,
            device.zeros((2, 0, 3), DType::F16)?,
        ] {
            // A `Value` sorts the fields, which puts the version last.
            let text = device.deserialize(serde_json::to_value(&array).unwrap()).unwrap();
            let binary = from_postcard(device, &postcard::to_allocvec(&array).unwrap()).unwrap();
            for back in [text, binary] {
                assert_eq!((bits(&back), back.device()), (bits(&array), device));
            }
        }
    }
    Ok(())
}

#[test]
fn a_later_or_inconsistent_array_is_refused_before_it_is_allocated() {
    let device = rigged::without_f64("cpu");
    for (field, value, words) in [
        ("version", json!(2), "format 2, but gpuarray"),
        ("version", json!(0), "no format 0"),
        ("dtype", json!("float8"), "unknown dtype \"float8\""),
        ("dtype", json!("float64"), "has no float64"),
        ("dtype", json!("int8"), "int8 of shape (1,) takes 1 bytes, but the data has 8"),
        ("shape", json!([1u64 << 40]), "but the data has 8"),
        ("shape", json!([u64::MAX, 0]), "too large to address"),
        ("shape", json!([-1]), "invalid value"),
        ("shape", json!(vec![1; 65]), "65 axes"),
        ("data", json!("AAAA*AAAAAA="), "not base64"),
        ("data", json!([1.5]), "invalid type"),
    ] {
        let mut stored =
            json!({"version": 1, "dtype": "int64", "shape": [1], "data": "AAAAAAAAAAA="});
        stored[field] = value;
        let error = device.deserialize(stored).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    for (text, words) in [
        (r#"{"version":7,"dtype":{"bits":4}}"#, "upgrade gpuarray"),
        (r#"{"v":1,"dim":[1],"data":"AA=="}"#, "missing field `version`"),
        ("1.5", "expected a gpuarray array"),
    ] {
        let error = device.deserialize(&mut serde_json::Deserializer::from_str(text)).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }

    let whole = b"\x01\x05uint8\x01\x02\x02\x07\x08";
    let endless = b"\x01\x05uint8\xff\xff\xff\xff\xff\xff\xff\x7f";
    let later = [b"\x02", &whole[1..]].concat();
    for bytes in (0..whole.len()).map(|length| &whole[..length]).chain([&endless[..], &later]) {
        assert!(from_postcard(device, bytes).is_err(), "{bytes:?}");
    }
    assert_eq!(device.stats().peak_bytes(), 0);
    assert_eq!(from_postcard(device, whole).unwrap().to_vec::<u8>().unwrap(), [7, 8]);
    assert!(serde_json::from_str::<State>("\"AAAA\"").is_err());
}

#[test]
fn an_array_that_cannot_be_computed_is_an_error() {
    let (device, breaker) = rigged::rigged("cpu", |_| {});
    let sum = array![device => 1].unwrap() + 1;
    breaker.set(true);
    assert!(serde_json::to_string(&sum).unwrap_err().to_string().contains("the test"));
}
