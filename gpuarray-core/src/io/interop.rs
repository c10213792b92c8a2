//! Shares memory with other libraries, through raw pointers and CUDA streams.

#![allow(unsafe_code, reason = "foreign pointers cannot be checked")]

use std::ffi::c_void;
use std::ptr;

use crate::array::Array;
use crate::device::Device;
use crate::dtype::DType;
use crate::error::{During, Result, bail, error};
use crate::layout::{Layout, Order, Tuple, checked_size, may_repeat};

/// What [`Backend::Buffer`](crate::backend::Backend::Buffer) promises.
const BUFFER_ALIGNMENT: usize = 16;

/// # Other libraries: raw memory
impl Array {
    /// Computes the array, and gives the address of its first element, on CUDA or the CPU. The
    /// other elements lie as [`strides`](Self::strides) says. An empty array gives null.
    ///
    /// The address is valid while this array or a view of it lives, for writes too if the array is
    /// [writable](crate::Flags::is_writable). From now on they are *shared*: they are written in
    /// place, and whatever reads them is computed at the call instead of being deferred.
    ///
    /// On CUDA the work is only queued. Use the address on [`Device::cuda_stream`], or order
    /// another stream with [`Device::make_stream_wait`] and [`Device::wait_for_stream`]. Work
    /// that is queued on any stream when the array is dropped still has the memory to itself.
    ///
    /// # Errors
    /// [`ErrorKind::Unsupported`](crate::ErrorKind::Unsupported) on OpenCL, whose buffers have no
    /// address, or whatever stops the array from being computed.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3])?;
    /// let doubled = 2 * &a;
    /// let first = a.data_ptr()?.cast::<i32>();
    /// // SAFETY: `a` is alive, and no other thread uses it.
    /// unsafe { first.write(7) };
    /// assert_eq!(a.to_vec::<i32>()?, [7, 2, 3]);
    /// assert_eq!(doubled.to_vec::<i32>()?, [2, 4, 6]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn data_ptr(&self) -> Result<*mut c_void> {
        if self.size() == 0 {
            return Ok(ptr::null_mut());
        }
        let start = self.device().lock().export(self.cell()).during("data_ptr")?;
        Ok(ptr::with_exposed_provenance_mut(self.mark_shared(start) + self.byte_offset()))
    }

    /// The `cl_mem` of an OpenCL array's storage, or 0 if it is empty. It is shared from then on.
    #[doc(hidden)]
    pub fn buffer_handle(&self) -> Result<usize> {
        if self.size() == 0 { Ok(0) } else { self.device().lock().export_handle(self.cell()) }
    }
}

/// # Other libraries: raw memory and streams
impl Device {
    /// An array that is a view of someone else's memory, on CUDA or the CPU. It is shared in the
    /// way that [`Array::data_ptr`] describes.
    ///
    /// `first` is the address of the first element. `strides` count elements, and may be negative.
    /// If they could reach one element twice, the array is read-only.
    ///
    /// `owner` is dropped once the array and its views are gone and the work queued on them is
    /// done, by whichever thread next uses the device. No lock is held then.
    ///
    /// # Safety
    /// Until `owner` is dropped, every element is valid for reads and writes on this device. Nothing
    /// else writes one while an operation uses it, or reads one while an operation writes it. On
    /// CUDA an operation outlasts its call: see [`wait_for_stream`](Self::wait_for_stream).
    ///
    /// # Errors
    /// If `first` is null, is not a multiple of the item size, or is not this GPU's; if `shape` and
    /// `strides` differ in length or reach beyond all addresses; or on OpenCL.
    ///
    /// ```
    /// use gpuarray::{DType, s};
    /// let cpu = gpuarray::device("cpu")?;
    /// let mut data = vec![1.0f32, 2.0, 3.0, 4.0];
    /// let first = data.as_mut_ptr().cast();
    /// // SAFETY: the vector has the four elements, and only the array can reach it now.
    /// let a = unsafe { cpu.from_raw_parts_mut(first, &[2, 2], &[1, 2], DType::F32, data) }?;
    /// a.at(s![0]).add(10)?;
    /// assert_eq!(a.to_vec::<f32>()?, [11.0, 13.0, 2.0, 4.0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[allow(clippy::wrong_self_convention, reason = "it makes an array from the parts")]
    pub unsafe fn from_raw_parts_mut(
        &self,
        first: *mut c_void,
        shape: &[usize],
        strides: &[isize],
        dtype: DType,
        owner: impl Send + 'static,
    ) -> Result<Array> {
        let (first, owner) = (first.expose_provenance(), Box::new(owner));
        // SAFETY: the caller's promise is passed on.
        unsafe { self.import(first, shape, strides, dtype, owner) }.during("from_raw_parts")
    }

    /// [`from_raw_parts_mut`](Self::from_raw_parts_mut) for a read-only array.
    ///
    /// # Safety
    /// The same, except that the elements need only be valid for reads.
    ///
    /// # Errors
    /// The same.
    #[allow(clippy::wrong_self_convention, reason = "it makes an array from the parts")]
    pub unsafe fn from_raw_parts(
        &self,
        first: *const c_void,
        shape: &[usize],
        strides: &[isize],
        dtype: DType,
        owner: impl Send + 'static,
    ) -> Result<Array> {
        // SAFETY: the caller vouches for reads, and the array allows nothing else.
        let array =
            unsafe { self.from_raw_parts_mut(first.cast_mut(), shape, strides, dtype, owner) };
        Ok(array?.read_only())
    }

    /// # Safety
    /// As for [`from_raw_parts_mut`](Self::from_raw_parts_mut).
    unsafe fn import(
        &self,
        first: usize,
        shape: &[usize],
        strides: &[isize],
        dtype: DType,
        owner: Box<dyn Send>,
    ) -> Result<Array> {
        let size = dtype.itemsize();
        self.check_not_inherited()?;
        self.info().check_dtype(dtype)?;
        if shape.len() != strides.len() {
            bail!(Shape, "shape {} and strides {} differ in length", Tuple(shape), Tuple(strides));
        }
        if checked_size(shape, dtype)? == 0 {
            return self.allocate(Layout::contiguous(shape, Order::C), dtype);
        }
        if first == 0 || !first.is_multiple_of(size) {
            bail!(Value, "no {dtype} can lie at {first:#x}; it needs a nonzero multiple of {size}");
        }
        let (lowest, end) = span(first, shape, strides, size).ok_or_else(|| {
            let (shape, strides) = (Tuple(shape), Tuple(strides));
            error!(Value, "shape {shape} with strides {strides} leaves memory from {first:#x}")
        })?;
        // Kernels judge alignment by the offset alone. They never touch the bytes that this adds.
        let start = lowest - lowest % BUFFER_ALIGNMENT;
        // The stride of an axis of length 1 means nothing, and views of it could overflow.
        let axes =
            shape.iter().zip(strides).map(|(&n, &stride)| (n, if n == 1 { 0 } else { stride }));
        let layout = Layout::from_axes(axes, (first - start) / size);

        let mut engine = self.lock_to_add()?;
        // SAFETY: the caller vouches for the elements, and the layout reaches nothing else.
        let buffer = unsafe { engine.executor.borrow(start, end - start) }?;
        let cell = engine.import(buffer, start, end - start, owner);
        let (writable, array) = (!may_repeat(&layout), Array::new(*self, cell, layout, dtype));
        array.mark_shared(start);
        Ok(if writable { array } else { array.read_only() })
    }

    /// The `CUstream` (or `cudaStream_t`) on which this device queues its work, if it is a CUDA
    /// device. It lives until exit, in the GPU's primary context. It is a blocking stream, so work
    /// on CUDA's legacy default stream is ordered against it without being asked.
    pub fn cuda_stream(&self) -> Option<*mut c_void> {
        self.lock().executor.stream().map(|stream| stream.handle())
    }

    /// Makes this device's later work wait for the work queued on `stream` so far. Call it after
    /// using shared memory on that stream. The host does not wait.
    ///
    /// # Safety
    /// `stream` is a live CUDA stream of this GPU's primary context, or one of CUDA's handles for a
    /// default stream.
    ///
    /// # Errors
    /// If this is not a CUDA device, or the driver refuses.
    pub unsafe fn wait_for_stream(&self, stream: *mut c_void) -> Result<()> {
        // SAFETY: the caller vouches for the stream.
        unsafe { self.order_streams(|own| [stream, own]) }.during("wait_for_stream")
    }

    /// Makes later work on `stream` wait for this device's work so far. Call it before using
    /// shared memory on that stream. The host does not wait.
    ///
    /// # Safety
    /// As for [`wait_for_stream`](Self::wait_for_stream).
    ///
    /// # Errors
    /// If this is not a CUDA device, or the driver refuses.
    pub unsafe fn make_stream_wait(&self, stream: *mut c_void) -> Result<()> {
        // SAFETY: the caller vouches for the stream.
        unsafe { self.order_streams(|own| [own, stream]) }.during("make_stream_wait")
    }

    /// Makes the second stream wait for the first. `pair` gets the device's own.
    ///
    /// # Safety
    /// Both are live streams of this GPU's primary context.
    unsafe fn order_streams(
        &self,
        pair: impl FnOnce(*mut c_void) -> [*mut c_void; 2],
    ) -> Result<()> {
        self.check_not_inherited()?;
        let engine = self.lock();
        let Some(stream) = engine.executor.stream() else {
            bail!(Unsupported, "{self} has no CUDA streams");
        };
        let [awaited, waiting] = pair(stream.handle());
        // SAFETY: the caller's promise is passed on.
        unsafe { stream.order(awaited, waiting) }
    }
}

/// The addresses of the lowest element and just past the highest, if both are possible.
fn span(first: usize, shape: &[usize], strides: &[isize], size: usize) -> Option<(usize, usize)> {
    let first = isize::try_from(first).ok()?;
    let (mut lowest, mut end) = (first, first.checked_add_unsigned(size)?);
    for (&extent, &stride) in shape.iter().zip(strides) {
        let step = stride.checked_mul(((extent - 1) * size) as isize)?;
        (lowest, end) = (lowest.checked_add(step.min(0))?, end.checked_add(step.max(0))?);
    }
    (lowest > 0).then_some((lowest as usize, end as usize))
}
