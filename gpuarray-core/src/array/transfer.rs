//! Moves elements between the host and devices.

use super::Array;
use super::create::contiguous;
use crate::device::Device;
use crate::dtype::{DType, Element};
use crate::error::{During, Result, bail};
use crate::layout::{Order, Shape};

/// Streamed transfers stage this many bytes at a time, a whole number of any dtype's elements.
pub(crate) const CHUNK_BYTES: usize = 4 << 20;

/// An array whose bytes, in memory order, are `bytes`.
pub fn upload_bytes(device: Device, bytes: &[u8], shape: Shape, dtype: DType) -> Result<Array> {
    let array = device.allocate(contiguous(&shape, dtype)?, dtype)?;
    array.check_fills(bytes).and_then(|()| array.upload(0, bytes)).map(|()| array)
}

/// Fills `bytes` with the elements in C order.
pub fn download_bytes(array: &Array, bytes: &mut [u8]) -> Result<()> {
    array.check_fills(bytes).and_then(|()| array.try_contiguous(Order::C)?.download(0, bytes))
}

/// # Making arrays: from a slice
impl Device {
    /// Uploads `elements` as a 1-D array. [`Array::reshape`] gives it another shape for free.
    ///
    /// # Errors
    /// If memory runs out, or the device lacks the dtype.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 4, 5, 6])?.reshape((2, 3))?;
    /// assert_eq!(a.transpose().to_vec::<i32>()?, [1, 4, 2, 5, 3, 6]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[allow(clippy::wrong_self_convention, reason = "it makes an array from the slice")]
    pub fn from_slice<T: Element>(&self, elements: &[T]) -> Result<Array> {
        upload_bytes(*self, T::as_bytes(elements), elements.len().into(), T::DTYPE)
            .during("from_slice")
    }

    /// An array whose bytes, in memory order, come from successive calls of `fill`.
    #[allow(clippy::wrong_self_convention, reason = "it makes an array from the chunks")]
    pub(crate) fn from_chunks(
        &self,
        shape: Shape,
        dtype: DType,
        mut fill: impl FnMut(&mut [u8]) -> Result<()>,
    ) -> Result<Array> {
        self.upload_chunks(shape, dtype, &mut fill)
    }

    fn upload_chunks(
        &self,
        shape: Shape,
        dtype: DType,
        fill: &mut dyn FnMut(&mut [u8]) -> Result<()>,
    ) -> Result<Array> {
        let array = self.allocate(contiguous(&shape, dtype)?, dtype)?;
        array.for_each_chunk(&mut |start, chunk| {
            fill(chunk)?;
            array.upload(start, chunk)
        })?;
        Ok(array)
    }
}

/// # Reading: to another device
impl Array {
    /// A copy on `device`, contiguous in Fortran order if this array is, else in C order.
    ///
    /// # Errors
    /// If memory runs out, `device` lacks the dtype, or the array cannot be computed.
    pub fn to_device(&self, device: Device) -> Result<Array> {
        if self.layout.any_order() == Order::F {
            return Ok(self.transpose().to_device(device)?.transpose());
        }
        if device == self.device() {
            return self.try_copy(Order::C).during("to_device");
        }
        let (source, mut start) = (self.snapshot().during("to_device")?, 0);
        let fill = |chunk: &mut [u8]| {
            start += chunk.len();
            source.download(start - chunk.len(), chunk)
        };
        device.from_chunks(self.shape().into(), self.dtype, fill).during("to_device")
    }

    /// Hands `consume` the bytes in C order, a chunk at a time.
    pub(crate) fn to_chunks(&self, mut consume: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let source = self.snapshot()?;
        source.for_each_chunk(&mut |start, chunk| {
            source.download(start, chunk)?;
            consume(chunk)
        })
    }

    fn check_fills(&self, bytes: &[u8]) -> Result<()> {
        if bytes.len() != self.size() * self.dtype.itemsize() {
            bail!(Value, "{} bytes are not the size of {self:?}", bytes.len());
        }
        Ok(())
    }

    /// The present elements in C order, which another thread's write between two chunks leaves alone.
    fn snapshot(&self) -> Result<Array> {
        if self.layout.is_contiguous(Order::C) {
            self.device().retrying(|engine| engine.buffer(self.cell()))?;
        }
        self.try_copy(Order::C)
    }

    fn for_each_chunk(&self, each: &mut dyn FnMut(usize, &mut [u8]) -> Result<()>) -> Result<()> {
        let bytes = self.size() * self.dtype.itemsize();
        let mut words = vec![0u64; bytes.min(CHUNK_BYTES).div_ceil(8)];
        let chunk: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
        let mut starts = (0..bytes).step_by(CHUNK_BYTES);
        starts.try_for_each(|start| each(start, &mut chunk[..CHUNK_BYTES.min(bytes - start)]))
    }

    /// Writes into a new array, which nothing else can have read yet.
    fn upload(&self, start: usize, data: &[u8]) -> Result<()> {
        if data.is_empty() {
            return Ok(());
        }
        self.device().retrying(|engine| engine.upload(self.cell(), start, data))
    }

    /// Reads from a C-contiguous array.
    fn download(&self, start: usize, data: &mut [u8]) -> Result<()> {
        if data.is_empty() {
            return Ok(());
        }
        let start = self.byte_offset() + start;
        self.device().retrying(|engine| engine.download(self.cell(), start, data))
    }
}
