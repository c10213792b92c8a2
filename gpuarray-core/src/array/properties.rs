//! What an array says of itself.

use std::sync::Arc;

use super::Array;
use crate::device::Device;
use crate::dtype::DType;
use crate::error::{During, Result};
use crate::layout::{Layout, Order, may_overlap};

/// # Properties
impl Array {
    /// The extent of each axis.
    #[doc(alias("dim", "raw_dim", "dims", "len_of", "nrows", "ncols"))]
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The number of axes.
    pub fn ndim(&self) -> usize {
        self.layout.ndim()
    }

    /// The number of elements.
    #[doc(alias("len", "is_empty", "numel"))]
    pub fn size(&self) -> usize {
        self.layout.size()
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The device that holds the elements.
    pub fn device(&self) -> Device {
        self.storage.device
    }

    /// The step along each axis, counted in elements where NumPy counts bytes.
    pub fn strides(&self) -> &[isize] {
        &self.layout.strides
    }

    /// How far the first element lies from the start of the buffer, in bytes. A
    /// [`RawKernel`](crate::kernel::RawKernel) gets that start, so it needs this too.
    pub fn byte_offset(&self) -> usize {
        self.layout.offset * self.dtype.itemsize()
    }

    /// Whether the array is contiguous, and whether it can be written.
    #[doc(alias("is_standard_layout", "is_contiguous"))]
    pub fn flags(&self) -> Flags {
        let [c, f] = [Order::C, Order::F].map(|order| self.layout.is_contiguous(order));
        Flags { c_contiguous: c, f_contiguous: f, writable: self.writable }
    }

    /// Whether a write to this array might change `other`, like `numpy.may_share_memory`.
    pub fn may_share_memory(&self, other: &Array) -> bool {
        let [a, b] = [self, other].map(|array| (&array.layout, array.dtype.itemsize()));
        Arc::ptr_eq(&self.storage, &other.storage) && may_overlap(a, b)
            || self.meets_in_shared_memory(other)
    }

    /// Whether its storage was imported, or has given out its address.
    #[doc(hidden)]
    pub fn is_shared(&self) -> bool {
        self.storage.address.get().is_some()
    }

    /// Whether two arrays of different storage may meet in memory, as two imports can.
    fn meets_in_shared_memory(&self, other: &Array) -> bool {
        let placed = |array: &Array| {
            let (start, size) = (array.storage.address.get()?, array.dtype.itemsize());
            let offset = array.layout.offset + start / size;
            Some((Layout { offset, ..array.layout.clone() }, size))
        };
        let both = placed(self).zip(placed(other));
        both.is_some_and(|(a, b)| may_overlap((&a.0, a.1), (&b.0, b.1)))
    }

    /// Starts to compute the array now, without waiting for it. No result depends on this.
    ///
    /// # Errors
    /// Whatever stops it from being computed, such as a lack of memory. It then stays deferred.
    pub fn eval(&self) -> Result<()> {
        self.device().retrying(|engine| engine.buffer(self.cell())).map(drop).during("eval")
    }
}

/// An array's flags, from [`Array::flags`]. Elements are always aligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags {
    c_contiguous: bool,
    f_contiguous: bool,
    writable: bool,
}

impl Flags {
    /// Whether the elements lie in row-major order with no gaps. Axes of length 1 do not count.
    pub fn is_c_contiguous(self) -> bool {
        self.c_contiguous
    }

    /// Whether the elements lie in column-major order with no gaps.
    pub fn is_f_contiguous(self) -> bool {
        self.f_contiguous
    }

    /// False for a broadcast or diagonal view, the [`imag`](Array::imag) of a real array, memory
    /// from [`Device::from_raw_parts`], and views of those.
    pub fn is_writable(self) -> bool {
        self.writable
    }
}
