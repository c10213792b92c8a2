//! A safetensors file's header: its length in 8 bytes, then JSON that says where each array lies.
//!
//! The `safetensors` crate supplies the entries and checks their offsets. Its own parser wants the
//! whole file in memory, buffers every JSON value, and lets a repeated name hide an array.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::io::Read;

use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};
use serde::de::{self, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::in_member;
use crate::error::{Result, bail, error};
use crate::io::format::{TELLING_BYTES, mismatch};
use crate::io::input::{read_failure, read_up_to};
use crate::layout::checked_size;
use crate::{Array, DType};

const LENGTH_BYTES: usize = 8;
/// Enough for some 200,000 arrays.
const MAX_JSON_BYTES: usize = 25_000_000;
const METADATA_KEY: &str = "__metadata__";

const DTYPES: [(DType, Dtype); 14] = [
    (DType::Bool, Dtype::BOOL),
    (DType::I8, Dtype::I8),
    (DType::U8, Dtype::U8),
    (DType::I16, Dtype::I16),
    (DType::U16, Dtype::U16),
    (DType::I32, Dtype::I32),
    (DType::U32, Dtype::U32),
    (DType::I64, Dtype::I64),
    (DType::U64, Dtype::U64),
    (DType::F16, Dtype::F16),
    (DType::BF16, Dtype::BF16),
    (DType::F32, Dtype::F32),
    (DType::F64, Dtype::F64),
    (DType::ComplexF32, Dtype::C64),
];

/// The member's dtype, if an array can have that and its shape.
pub(super) fn checked_dtype(info: &TensorInfo) -> Result<DType> {
    let Some(&(dtype, _)) = DTYPES.iter().find(|(_, stored)| *stored == info.dtype) else {
        bail!(
            DType,
            "gpuarray has no dtype for {}; save it as BF16, or load the other members with \
             `load_safetensors_member`",
            info.dtype
        );
    };
    checked_size(&info.shape, dtype).map(|_| dtype)
}

fn stored_dtype(dtype: DType) -> Result<Dtype> {
    let found = DTYPES.iter().find(|(ours, _)| *ours == dtype).map(|&(_, stored)| stored);
    found.ok_or_else(|| {
        error!(DType, "safetensors has no {dtype}; save its `real` and `imag`, or use `save_npz`")
    })
}

#[derive(Default)]
pub(super) struct Header {
    pub metadata: BTreeMap<String, String>,
    /// In the order of their data.
    pub members: Vec<(String, TensorInfo)>,
}

impl Header {
    /// Lays `arrays` out as the reference writer does: the widest dtype first, so that each array is
    /// aligned, and then by name.
    pub fn describing(arrays: &[(String, Array)], metadata: Vec<(String, String)>) -> Result<Self> {
        let mut header = Self::default();
        for (key, value) in metadata {
            if header.metadata.insert(key.clone(), value).is_some() {
                bail!(Value, "the metadata key {key:?} is given twice");
            }
        }
        for (name, array) in arrays {
            if name == METADATA_KEY {
                bail!(Value, "the format keeps the name {name:?} for itself; choose another");
            }
            let dtype = stored_dtype(array.dtype()).map_err(in_member(name))?;
            let data_offsets = (0, array.size() * array.dtype().itemsize());
            let info = TensorInfo { dtype, shape: array.shape().to_vec(), data_offsets };
            header.members.push((name.clone(), info));
        }
        if let Some(name) = header.repeated_name() {
            bail!(Value, "the name {name:?} is given twice");
        }
        header.members.sort_by(|a, b| (Reverse(a.1.dtype), &a.0).cmp(&(Reverse(b.1.dtype), &b.0)));
        let mut start = 0usize;
        for (_, TensorInfo { data_offsets, .. }) in &mut header.members {
            let Some(end) = start.checked_add(data_offsets.1) else {
                bail!(Value, "the arrays are too large for one file");
            };
            (*data_offsets, start) = ((start, end), end);
        }
        Ok(header)
    }

    /// All that precedes the data, padded to keep that aligned.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut json = serde_json::to_vec(self).expect("every key is a string");
        let length = json.len().next_multiple_of(LENGTH_BYTES);
        if length > MAX_JSON_BYTES {
            bail!(Value, "the header has {length} bytes, and the limit is {MAX_JSON_BYTES}");
        }
        json.resize(length, b' ');
        Ok([&(length as u64).to_le_bytes()[..], &json].concat())
    }

    /// The header of a file of `file_bytes`, which its members fill exactly, and where their data
    /// starts.
    pub fn read(source: &mut dyn Read, file_bytes: u64) -> Result<(Self, u64)> {
        let json = read_json(source, file_bytes)?;
        let mut header: Self = serde_json::from_slice(&json)
            .map_err(|error| error!(Format, "its header is malformed: {error}"))?;
        if let Some(name) = header.repeated_name() {
            bail!(Format, "its header has the name {name:?} twice");
        }
        header.members.sort_by_key(|(_, info)| info.data_offsets);
        let described = Metadata::new(None, header.members.clone())
            .map_err(|error| error!(Format, "its header is inconsistent: {error}"))?
            .data_len() as u64;
        let data_start = (LENGTH_BYTES + json.len()) as u64;
        let present = file_bytes.saturating_sub(data_start);
        if present != described {
            let fault = if present < described { "truncated" } else { "damaged" };
            bail!(
                Format,
                "it is {fault}: it has {present} bytes of data, and should have {described}"
            );
        }
        Ok((header, data_start))
    }

    fn repeated_name(&self) -> Option<&String> {
        let mut seen = HashSet::new();
        self.members.iter().map(|(name, _)| name).find(|&name| !seen.insert(name))
    }
}

fn read_json(source: &mut dyn Read, file_bytes: u64) -> Result<Vec<u8>> {
    // The format has no magic number but the JSON's first byte.
    let start = read_up_to(source, LENGTH_BYTES + 1).map_err(read_failure)?;
    let length = match start.split_first_chunk::<LENGTH_BYTES>() {
        Some((&length, &[first])) if first == b'{' || first.is_ascii_whitespace() => {
            u64::from_le_bytes(length)
        }
        None | Some((_, [])) if !start.is_empty() => {
            bail!(Format, "it is truncated, or not a safetensors file: it has {file_bytes} bytes")
        }
        _ => return Err(mismatch(&start[..start.len().min(TELLING_BYTES)], "safetensors")),
    };
    if length > MAX_JSON_BYTES as u64 {
        bail!(Format, "its header claims {length} bytes, and the limit is {MAX_JSON_BYTES}");
    } else if length + LENGTH_BYTES as u64 > file_bytes {
        bail!(Format, "it is truncated: it has {file_bytes} bytes, and its header claims {length}");
    }
    read_up_to(&mut start[LENGTH_BYTES..].chain(source), length as usize).map_err(read_failure)
}

impl Serialize for Header {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        if !self.metadata.is_empty() {
            map.serialize_entry(METADATA_KEY, &self.metadata)?;
        }
        self.members.iter().try_for_each(|(name, info)| map.serialize_entry(name, info))?;
        map.end()
    }
}

impl<'de> Deserialize<'de> for Header {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Header {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map from names to arrays")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(name) = map.next_key::<String>()? {
            if name == METADATA_KEY {
                self.metadata = map.next_value::<Option<_>>()?.unwrap_or_default();
            } else {
                let named = |error| de::Error::custom(format_args!("member {name:?}: {error}"));
                let info = map.next_value().map_err(named)?;
                self.members.push((name, info));
            }
        }
        Ok(self)
    }
}
