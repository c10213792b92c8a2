//! Loads and saves safetensors files, a chunk at a time.

mod header;

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use self::header::Header;
use super::atomic;
use super::input::{Input, read_failure};
use super::npy::write_data;
use crate::error::{During, Error, Result, bail};
use crate::runtime::interrupts;
use crate::{Array, Device};

/// An error lists no more of a file's names than this.
const LISTED_NAMES: usize = 20;

/// # Files: safetensors
impl Device {
    /// Loads every array of a safetensors file onto this device, by name. It needs the `safetensors`
    /// feature.
    ///
    /// # Errors
    /// The message names the file. A bad file is refused before any array is allocated.
    /// - [`ErrorKind::Io`](crate::ErrorKind::Io) if `path` is not a regular file that can be read.
    /// - [`ErrorKind::Format`](crate::ErrorKind::Format) if it is not a safetensors file, is
    ///   truncated, or has a header that is malformed or longer than 25,000,000 bytes.
    /// - [`ErrorKind::DType`](crate::ErrorKind::DType) if it holds floats of 8 bits or fewer.
    /// - [`ErrorKind::Shape`](crate::ErrorKind::Shape) if no array can have one of its shapes.
    /// - If memory runs out, or the device lacks a dtype.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("model.safetensors");
    /// use gpuarray::{DType, array, assert_close};
    /// let (weights, bias) = (array![[0.5f32, 2.0]]?.astype(DType::BF16), array![1f32]?);
    /// gpuarray::save_safetensors(&path, [("weights", &weights), ("bias", &bias)])?;
    /// let model = gpuarray::device("cpu")?.load_safetensors(&path)?;
    /// assert_close!(model["weights"], weights);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn load_safetensors(&self, path: impl AsRef<Path>) -> Result<BTreeMap<String, Array>> {
        Reader::open("load_safetensors", path.as_ref())?.load_all(self)
    }

    /// Loads one array of a safetensors file, and reads no other.
    ///
    /// # Errors
    /// [`ErrorKind::Value`](crate::ErrorKind::Value), with the names that there are, if `name` is
    /// not among them. Otherwise as for [`load_safetensors`](Self::load_safetensors).
    pub fn load_safetensors_member(&self, path: impl AsRef<Path>, name: &str) -> Result<Array> {
        Reader::open("load_safetensors_member", path.as_ref())?.load_named(self, name)
    }
}

/// The text that a safetensors file holds beside its arrays, none of which is read.
///
/// # Errors
/// If the file cannot be read or is not valid, as for [`Device::load_safetensors`].
pub fn load_safetensors_metadata(path: impl AsRef<Path>) -> Result<BTreeMap<String, String>> {
    Ok(Reader::open("load_safetensors_metadata", path.as_ref())?.header.metadata)
}

/// Saves named arrays as a safetensors file, which can hold bf16. It needs the `safetensors` feature.
///
/// The arrays may be on any devices. The save is atomic, as that of [`Array::save_npy`] is, and
/// adds no extension to `path`. [`Device::load_safetensors`] has an example.
///
/// # Errors
/// Any old file is left whole.
/// - [`ErrorKind::DType`](crate::ErrorKind::DType) for complex128, which the format lacks.
/// - [`ErrorKind::Value`](crate::ErrorKind::Value) if a name is `__metadata__` or is given twice,
///   or the header would be longer than 25,000,000 bytes.
/// - [`ErrorKind::Io`](crate::ErrorKind::Io) if the file or its folder cannot be written.
/// - Any failure to evaluate an array.
pub fn save_safetensors(
    path: impl AsRef<Path>,
    members: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Array>)>,
) -> Result<()> {
    save_safetensors_with_metadata(path, members, [("", ""); 0])
}

/// [`save_safetensors`] with keys and values of text, which [`load_safetensors_metadata`] reads.
///
/// # Errors
/// As for [`save_safetensors`], or if a key is given twice.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("model.safetensors");
/// let members = [("bias", gpuarray::array![1f32]?)];
/// gpuarray::save_safetensors_with_metadata(&path, members, [("epoch", "12")])?;
/// assert_eq!(gpuarray::load_safetensors_metadata(&path)?["epoch"], "12");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn save_safetensors_with_metadata(
    path: impl AsRef<Path>,
    members: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Array>)>,
    metadata: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
) -> Result<()> {
    let members = members.into_iter().map(|(name, x)| (name.as_ref().into(), x.borrow().view()));
    let metadata = metadata.into_iter().map(|(k, v)| (k.as_ref().into(), v.as_ref().into()));
    save(path.as_ref(), members.collect(), metadata.collect())
}

fn save(path: &Path, members: Vec<(String, Array)>, metadata: Vec<(String, String)>) -> Result<()> {
    let write = || {
        check_byte_order()?;
        let header = Header::describing(&members, metadata)?;
        let start = header.to_bytes()?;
        let arrays: BTreeMap<_, _> = members.iter().map(|(name, array)| (name, array)).collect();
        atomic::replace(path, |file| {
            file.write_all(&start).map_err(Error::io)?;
            let mut names = header.members.iter().map(|(name, _)| name);
            names.try_for_each(|name| write_data(file, arrays[name]).map_err(in_member(name)))
        })
    };
    write().map_err(|error| error.during(format_args!("save_safetensors: {}", path.display())))
}

fn check_byte_order() -> Result<()> {
    if cfg!(target_endian = "big") {
        bail!(Unsupported, "safetensors files need a little-endian host");
    }
    Ok(())
}

fn in_member(name: &str) -> impl FnOnce(Error) -> Error {
    move |error| error.during(format_args!("member {name:?}"))
}

/// A file whose header has been checked against its length.
struct Reader {
    input: Input,
    header: Header,
    data_start: u64,
}

impl Reader {
    fn open(operation: &str, path: &Path) -> Result<Self> {
        let mut input = Input::open(operation, path)?;
        let length = input.length.expect("a regular file has a length");
        let mut source = (&input.first_bytes[..]).chain(&mut input.source);
        let read = check_byte_order().and_then(|()| Header::read(&mut source, length));
        let (header, data_start) = read.during(&input.label)?;
        Ok(Self { input, header, data_start })
    }

    fn load_all(mut self, device: &Device) -> Result<BTreeMap<String, Array>> {
        for (name, info) in &self.header.members {
            let dtype = header::checked_dtype(info);
            let usable = dtype.and_then(|dtype| device.info().check_dtype(dtype));
            usable.map_err(in_member(name)).during(&self.input.label)?;
        }
        (0..self.header.members.len()).map(|number| self.load(device, number)).collect()
    }

    fn load_named(mut self, device: &Device, name: &str) -> Result<Array> {
        let names = self.header.members.iter().map(|(name, _)| name);
        let Some(number) = names.clone().position(|other| other == name) else {
            let more = if names.len() > LISTED_NAMES { " and more" } else { "" };
            let (label, names) = (&self.input.label, Vec::from_iter(names.take(LISTED_NAMES)));
            bail!(Value, "{label}: there is no member {name:?}; there are {names:?}{more}");
        };
        Ok(self.load(device, number)?.1)
    }

    fn load(&mut self, device: &Device, number: usize) -> Result<(String, Array)> {
        let ((name, info), source) = (&self.header.members[number], &mut self.input.source);
        let mut read = || {
            let start = self.data_start + info.data_offsets.0 as u64;
            source.seek(SeekFrom::Start(start)).map_err(Error::io)?;
            device.from_chunks(info.shape[..].into(), header::checked_dtype(info)?, |chunk| {
                interrupts::pause()?;
                source.read_exact(chunk).map_err(read_failure)
            })
        };
        let array = read().map_err(in_member(name)).during(&self.input.label)?;
        Ok((name.clone(), array))
    }
}
