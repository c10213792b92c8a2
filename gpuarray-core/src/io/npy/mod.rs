//! Loads and saves NumPy's `.npy` files, a chunk at a time.
//!
//! Invariant: nothing that a file says is trusted. Its claims are checked against its length
//! before any memory is set aside for them.

mod descr;
mod dictionary;
mod header;

use std::fs::{self, File};
use std::io::{Read, Take, Write};
use std::path::Path;

use self::descr::Descr;
use self::header::Header;
use super::atomic;
use crate::error::{Error, Result, bail};
use crate::{Array, Device, Shape};

impl Device {
    /// Loads a `.npy` file onto this device, like `numpy.load`.
    ///
    /// The file may be of format version 1, 2 or 3, and of either byte order. One in Fortran order
    /// gives an F-ordered array. The data passes through host memory in chunks.
    ///
    /// # Errors
    /// The message names the file. A bad file is refused before the array is allocated.
    /// - [`ErrorKind::Io`](crate::ErrorKind::Io) if `path` is not a regular file that can be read.
    /// - [`ErrorKind::Format`](crate::ErrorKind::Format) if it is not a `.npy` file, is truncated,
    ///   or has a header that is malformed or longer than 10,000 bytes.
    /// - [`ErrorKind::DType`](crate::ErrorKind::DType) if it holds pickled objects, records,
    ///   strings, times or anything else that has no [`DType`](crate::DType).
    /// - [`ErrorKind::Shape`](crate::ErrorKind::Shape) if no array can have its shape.
    /// - If memory runs out, or the device lacks the dtype.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("primes.npy");
    /// let cpu = gpuarray::device("cpu")?;
    /// cpu.from_slice(&[2, 3, 5])?.save_npy(&path)?;
    /// assert_eq!(cpu.load_npy(&path)?.to_vec::<i32>()?, [2, 3, 5]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn load_npy(&self, path: impl AsRef<Path>) -> Result<Array> {
        let path = path.as_ref();
        open(path)
            .and_then(|file| read(self, file))
            .map_err(|error| error.during(format_args!("load_npy: {}", path.display())))
    }
}

impl Array {
    /// Saves this array as a `.npy` file, byte for byte as `numpy.save` would, but adds no
    /// extension to `path`.
    ///
    /// The save is atomic: the data goes to a new file in the same folder, which then takes the
    /// place and the permissions of any old one. A symbolic link is followed.
    ///
    /// # Errors
    /// Any old file is left whole.
    /// - [`ErrorKind::DType`](crate::ErrorKind::DType) for bfloat16, which the format lacks.
    /// - [`ErrorKind::Io`](crate::ErrorKind::Io) if the file or its folder cannot be written, or
    ///   `path` names something other than a regular file.
    /// - Any failure to evaluate the array.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("halves.npy");
    /// gpuarray::device("cpu")?.from_slice(&[0.5, 1.5])?.save_npy(&path)?;
    /// assert!(std::fs::read(&path)?.starts_with(b"\x93NUMPY"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn save_npy(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        atomic::replace(path, |file| write(self, file))
            .map_err(|error| error.during(format_args!("save_npy: {}", path.display())))
    }
}

/// Opens a file, limited to its present length.
fn open(path: &Path) -> Result<Take<File>> {
    // A pipe has no length to check a header against, and opening one can block.
    if !fs::metadata(path).map_err(Error::io)?.is_file() {
        bail!(Io, "it is not a regular file");
    }
    let file = File::open(path).map_err(Error::io)?;
    let length = file.metadata().map_err(Error::io)?.len();
    Ok(file.take(length))
}

/// Reads one array. As in NumPy, whatever follows its data is ignored.
fn read(device: &Device, mut source: Take<impl Read>) -> Result<Array> {
    let header = Header::read(&mut source)?;
    header.check_data_fits(source.limit())?;
    let Header { descr, fortran_order, shape } = header;
    let shape = if fortran_order { Shape::fortran(shape) } else { Shape::from(shape) };
    device.from_chunks(shape, descr.dtype, |chunk| {
        source.read_exact(chunk).map_err(Error::io)?;
        descr.to_native_order(chunk);
        Ok(())
    })
}

fn write(array: &Array, sink: &mut impl Write) -> Result<()> {
    let flags = array.flags();
    let header = Header {
        descr: Descr::native(array.dtype())?,
        fortran_order: flags.is_f_contiguous() && !flags.is_c_contiguous(),
        shape: array.shape().to_vec(),
    };
    let mut write_bytes = |bytes: &[u8]| sink.write_all(bytes).map_err(Error::io);
    write_bytes(&header.to_bytes())?;
    let in_file_order = if header.fortran_order { array.transpose() } else { array.view() };
    in_file_order.to_chunks(write_bytes)
}
