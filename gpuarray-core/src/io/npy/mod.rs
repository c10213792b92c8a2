//! Loads and saves NumPy's `.npy` files, a chunk at a time.
//!
//! Invariant: nothing that a file says is trusted. Its claims are checked against its length,
//! or against what has been read of a stream, before much memory is set aside for them.

mod descr;
mod dictionary;
mod header;
mod stream;

use std::io::{Read, Write};
use std::path::Path;

use self::descr::Descr;
pub(super) use self::header::Header;
use super::atomic;
use super::input::{Input, read_failure};
use super::output::{Output, Payload};
use crate::error::{During, Error, Result};
use crate::layout::Layout;
use crate::runtime::interrupts;
use crate::{Array, Device, Order, Shape};

/// A view with gaps is gathered on its device in pieces of at most this many bytes.
const PIECE_BYTES: usize = 4 << 20;
/// The sink gets so many bytes at a time, which the slowest compression takes a tenth of a second on.
const WRITE_BYTES: usize = 512 << 10;

/// # Files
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
    #[doc(alias("load", "read_npy"))]
    pub fn load_npy(&self, path: impl AsRef<Path>) -> Result<Array> {
        Input::open("load_npy", path.as_ref())?.into_array(self)
    }
}

/// # Files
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
    #[doc(alias("save", "write_npy"))]
    pub fn save_npy(&self, path: impl AsRef<Path>) -> Result<()> {
        write_npy(path.as_ref(), self.view().into())
    }
}

impl Input {
    /// Reads one array, and nothing beyond its data. As in NumPy, anything may follow that.
    pub fn into_array(self, device: &Device) -> Result<Array> {
        let mut source =
            (&self.first_bytes[..]).chain(self.source).take(self.length.unwrap_or(u64::MAX));
        let header = Header::read(&mut source).during(&self.label)?;
        let bytes = header.data_bytes(source.limit()).during(&self.label)?;
        match self.length {
            Some(_) => read_data(device, header, &mut source),
            None => stream::read(device, header, bytes, &mut source),
        }
        .during(&self.label)
    }
}

/// Reads the data that follows `header`, once the caller has checked that it is there.
pub(super) fn read_data(device: &Device, header: Header, source: &mut dyn Read) -> Result<Array> {
    filled(device, &header, |chunk| source.read_exact(chunk).map_err(read_failure))
}

/// The array that `header` describes. Successive calls of `fill` give its bytes as the file has them.
fn filled(
    device: &Device,
    header: &Header,
    mut fill: impl FnMut(&mut [u8]) -> Result<()>,
) -> Result<Array> {
    let Header { descr, fortran_order, shape } = header;
    let shape = if *fortran_order { Shape::fortran(&shape[..]) } else { Shape::from(&shape[..]) };
    device.from_chunks(shape, descr.dtype, |chunk| {
        interrupts::pause()?;
        fill(chunk).map(|()| descr.to_native_order(chunk))
    })
}

/// The header with which `array` is saved, if the format has its dtype.
pub(super) fn header_of(array: &Array) -> Result<Header> {
    Ok(Header {
        descr: Descr::native(array.dtype())?,
        fortran_order: array.layout().any_order() == Order::F,
        shape: array.shape().to_vec(),
    })
}

/// Saves a `.npy` file.
pub fn write_npy<'a>(output: impl Into<Output<'a>>, payload: Payload) -> Result<()> {
    match output.into() {
        Output::Stream(sink) => write_payload(sink, &payload),
        Output::Path(path) => atomic::replace(path, |file| write_payload(file, &payload))
            .map_err(|error| error.during(format_args!("save_npy: {}", path.display()))),
    }
}

pub(super) fn write_payload(sink: &mut dyn Write, payload: &Payload) -> Result<()> {
    let array = match payload {
        Payload::Array(array) => array,
        Payload::Encoded(bytes) => return write_bytes(sink, bytes),
    };
    let header = header_of(array)?;
    sink.write_all(&header.to_bytes()).map_err(Error::io)?;
    write_data(sink, &if header.fortran_order { array.transpose() } else { array.view() })
}

fn write_bytes(sink: &mut dyn Write, bytes: &[u8]) -> Result<()> {
    bytes.chunks(WRITE_BYTES).try_for_each(|piece| {
        interrupts::pause()?;
        sink.write_all(piece).map_err(Error::io)
    })
}

/// Writes the elements in C order, with no copy of them all.
pub(super) fn write_data(sink: &mut dyn Write, array: &Array) -> Result<()> {
    let (layout, bytes) = (array.layout(), array.size() * array.dtype().itemsize());
    if bytes <= PIECE_BYTES || layout.is_contiguous(Order::C) {
        return array.to_chunks(|chunk| write_bytes(sink, chunk));
    }
    let mut inner = layout.axes().filter(|&(extent, _)| extent > 1);
    let (rows, stride) = inner.next().expect("one element is less than a piece");
    let inner: Vec<_> = inner.collect();
    let step = (PIECE_BYTES / (bytes / rows)).max(1);
    (0..rows).step_by(step).try_for_each(|first| {
        let axes = [(step.min(rows - first), stride)].into_iter().chain(inner.iter().copied());
        let offset = layout.offset.wrapping_add_signed(first as isize * stride);
        write_data(sink, &array.with_layout(Layout::from_axes(axes, offset)))
    })
}
