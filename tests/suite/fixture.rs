//! Reads what the scripts in `tests/fixtures` write.

use std::{fs::File, io::Read, path::Path};

use flate2::read::GzDecoder;
use gpuarray::DType;
use serde_json::Value;

/// The contents of `tests/fixtures/{name}.json.gz`.
pub fn load(name: &str) -> Value {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/{name}.json.gz"));
    let mut text = String::new();
    GzDecoder::new(File::open(path).unwrap()).read_to_string(&mut text).unwrap();
    serde_json::from_str(&text).unwrap()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub fn dtype(value: &Value) -> DType {
    text(value).parse().unwrap()
}
