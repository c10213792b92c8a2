//! Arrays, dtypes and generators' states in serde's data model. `docs/files.md` gives the form.
//!
//! Invariant: memory is set aside only for data that has arrived, never for a shape's claim.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::de::{self, DeserializeSeed, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use crate::device::default_device;
use crate::error::{During, Result, bail};
use crate::layout::Tuple;
use crate::ops::random::State;
use crate::{Array, DType, Device, Shape};

const VERSION: u32 = 1;

/// The version comes first, so that a later form is refused before its other fields are read.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Array", expecting = "a gpuarray array: its version, dtype, shape and data")]
struct Stored {
    version: Version,
    dtype: DType,
    shape: Vec<u64>,
    /// Little-endian, in C order.
    data: Bytes,
}

impl Stored {
    fn upload(self, device: Device) -> Result<Array> {
        let Self { dtype, shape, data: Bytes(data), .. } = self;
        let extents = Shape::from(&shape).resolve(dtype)?;
        let wanted = extents.iter().product::<usize>() * dtype.itemsize();
        if data.len() != wanted {
            let (shape, found) = (Tuple(&shape), data.len());
            bail!(
                Format,
                "{dtype} of shape {shape} takes {wanted} bytes, but the data has {found}"
            );
        }
        device.upload_little_endian(&data, &shape.into(), dtype)
    }
}

/// Downloads the array, and stores its dtype, its shape and every bit of its elements. It needs the
/// `serde` feature.
///
/// ```
/// use gpuarray::{Array, array, assert_close};
/// let text = serde_json::to_string(&array![1.0f32, f32::NAN]?)?;
/// assert_eq!(text, r#"{"version":1,"dtype":"float32","shape":[2],"data":"AACAPwAAwH8="}"#);
/// assert_close!(serde_json::from_str::<Array>(&text)?, [1.0, f32::NAN]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl Serialize for Array {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let data = Bytes(self.to_bytes().map_err(ser::Error::custom)?);
        let shape = self.shape().iter().map(|&extent| extent as u64).collect();
        Stored { version: Version, dtype: self.dtype(), shape, data }.serialize(serializer)
    }
}

/// Loads an array onto the default device, in C order. For another, use a [`Device`] as the seed.
impl<'de> Deserialize<'de> for Array {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        default_device().map_err(de::Error::custom)?.deserialize(deserializer)
    }
}

/// Loads an array onto this device. It needs the `serde` feature.
///
/// ```
/// use serde::de::DeserializeSeed;
/// let text = r#"{"version":1,"dtype":"uint8","shape":[],"data":"Bw=="}"#;
/// let cpu = gpuarray::device("cpu")?;
/// let seven = cpu.deserialize(&mut serde_json::Deserializer::from_str(text))?;
/// assert_eq!((seven.device(), seven.item::<u8>()?), (cpu, 7));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl<'de> DeserializeSeed<'de> for Device {
    type Value = Array;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Array, D::Error> {
        let stored = Stored::deserialize(deserializer)?;
        stored.upload(self).during("a stored array").map_err(de::Error::custom)
    }
}

/// Its [`name`](DType::name).
impl Serialize for DType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for DType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

/// Its [`to_bytes`](State::to_bytes), which has a version of its own.
impl Serialize for State {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Bytes(self.to_bytes()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for State {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_bytes(&Bytes::deserialize(deserializer)?.0).map_err(de::Error::custom)
    }
}

/// [`VERSION`], and no other number.
struct Version;

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(VERSION)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            VERSION => Ok(Self),
            0 => Err(de::Error::custom("this is not a stored array: there is no format 0")),
            later => Err(de::Error::custom(format_args!(
                "this array is in format {later}, but gpuarray {} reads only up to format \
                 {VERSION}; upgrade gpuarray",
                env!("CARGO_PKG_VERSION")
            ))),
        }
    }
}

/// Base64 in a text format, whose numbers may lack NaN or 64 bits. Else a string of bytes.
struct Bytes(Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => serializer.serialize_str(&BASE64.encode(&self.0)),
            false => serializer.serialize_bytes(&self.0),
        }
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            true => deserializer.deserialize_string(BytesVisitor),
            false => deserializer.deserialize_byte_buf(BytesVisitor),
        }
        .map(Self)
    }
}

/// It takes either form, since serde's untagged enums call every format human-readable.
struct BytesVisitor;

impl<'de> Visitor<'de> for BytesVisitor {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("bytes, or base64 text")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<u8>, E> {
        let damaged = |error| E::custom(format_args!("the data is not base64: {error}"));
        BASE64.decode(text).map_err(damaged)
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        Ok(bytes.to_vec())
    }

    fn visit_byte_buf<E: de::Error>(self, bytes: Vec<u8>) -> Result<Vec<u8>, E> {
        Ok(bytes)
    }

    /// For a binary format that has no strings of bytes.
    fn visit_seq<A: SeqAccess<'de>>(self, bytes: A) -> Result<Vec<u8>, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(bytes))
    }
}
