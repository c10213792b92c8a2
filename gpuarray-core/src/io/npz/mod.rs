//! Loads and saves NumPy's `.npz` files, which are zip archives of `.npy` files.

mod read;
mod write;

use std::borrow::Borrow;
use std::path::Path;

pub use self::read::Archive;
pub use self::write::write_npz;
use super::input::Input;
use super::output::Payload;
use crate::error::{Error, Result};
use crate::{Array, Device};

/// What an array's name has after it in the archive.
const EXTENSION: &str = ".npy";

/// # Files: archives
impl Device {
    /// Loads every array of a `.npz` file onto this device, with its name, in the file's order.
    ///
    /// The members may be stored or deflated. Their names come without `.npy`.
    ///
    /// # Errors
    /// As for [`load_npy`](Self::load_npy), and the message names the member.
    /// [`ErrorKind::Format`](crate::ErrorKind::Format) also if the archive is damaged, or a member
    /// has a wrong checksum or is larger or smaller than its header says.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("model.npz");
    /// use std::collections::HashMap;
    /// let cpu = gpuarray::device("cpu")?;
    /// let (weights, bias) = (cpu.from_slice(&[0.5, 2.0])?, cpu.from_slice(&[1])?);
    /// gpuarray::save_npz(&path, [("weights", &weights), ("bias", &bias)])?;
    /// let model: HashMap<_, _> = cpu.load_npz(&path)?.into_iter().collect();
    /// assert_eq!(model["weights"].to_vec::<f64>()?, [0.5, 2.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn load_npz(&self, path: impl AsRef<Path>) -> Result<Vec<(String, Array)>> {
        Input::open("load_npz", path.as_ref())?.into_archive()?.load_all(self)
    }

    /// Loads one array of a `.npz` file, and reads no other. `name` may end in `.npy` or not.
    ///
    /// # Errors
    /// [`ErrorKind::Value`](crate::ErrorKind::Value), with the names that there are, if `name` is
    /// not among them. Otherwise as for [`load_npz`](Self::load_npz).
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("digits.npz");
    /// let cpu = gpuarray::device("cpu")?;
    /// let images = cpu.zeros((3, 8, 8), gpuarray::DType::U8)?;
    /// let labels = cpu.from_slice(&[7, 1, 4])?;
    /// gpuarray::save_npz_compressed(&path, [("images", images), ("labels", labels)])?;
    /// assert_eq!(cpu.load_npz_member(&path, "labels")?.to_vec::<i32>()?, [7, 1, 4]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn load_npz_member(&self, path: impl AsRef<Path>, name: &str) -> Result<Array> {
        Input::open("load_npz_member", path.as_ref())?.into_archive()?.load(self, name)
    }
}

/// Saves named arrays as a `.npz` file, like `numpy.savez`, but adds no extension to `path`.
///
/// The arrays may be on any devices. The save is atomic, as that of [`Array::save_npy`] is.
/// [`Device::load_npz`] has an example.
///
/// # Errors
/// As for [`Array::save_npy`], and [`ErrorKind::Value`](crate::ErrorKind::Value) if a name is
/// given twice, has a NUL or is longer than 65,000 bytes. Any old file is left whole.
#[doc(alias = "savez")]
pub fn save_npz(
    path: impl AsRef<Path>,
    members: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Array>)>,
) -> Result<()> {
    write_npz(path.as_ref(), &owned(members), false)
}

/// [`save_npz`] with each array deflated, like `numpy.savez_compressed`.
///
/// # Errors
/// As for [`save_npz`].
#[doc(alias = "savez_compressed")]
pub fn save_npz_compressed(
    path: impl AsRef<Path>,
    members: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Array>)>,
) -> Result<()> {
    write_npz(path.as_ref(), &owned(members), true)
}

fn owned(
    members: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Array>)>,
) -> Vec<(String, Payload)> {
    let members = members.into_iter();
    members.map(|(name, array)| (name.as_ref().into(), array.borrow().view().into())).collect()
}

fn in_member(name: &str) -> impl FnOnce(Error) -> Error {
    move |error| error.during(format_args!("member {name:?}"))
}
