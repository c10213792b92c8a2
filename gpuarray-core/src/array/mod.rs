//! The array type: what it is, and how it is made, viewed, written and moved.

mod call;
mod coordinates;
mod create;
mod eager;
mod function;
mod index;
mod index_macro;
mod interop;
mod operand;
mod primitive;
mod strided;
mod transfer;
mod uncounted;
mod views;
mod window;
mod write;

use std::borrow::Borrow;
use std::fmt;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

pub(crate) use call::{Arg, Call};
pub(crate) use eager::{Parts, run_task};
pub(crate) use index::Entry;
pub use index::{Index, ToIndex};
pub use index_macro::slice_index;
pub use operand::Operand;
pub(crate) use operand::Term;
pub(crate) use primitive::{defer_primitive, defer_reduction};
pub use strided::strided_view;
pub(crate) use transfer::CHUNK_BYTES;
pub use transfer::{download_bytes, upload_bytes};
pub(crate) use uncounted::Uncounted;
pub(crate) use write::assign_all;

use crate::device::Device;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::graph::CellId;
use crate::layout::{Layout, Order, Tuple};

/// An n-dimensional array on a [`Device`], with NumPy's semantics.
///
/// Operations are checked at the call and computed later, fused into few kernels. That changes no
/// result: an expression always sees the contents that its operands had when it was written.
///
/// [`view`](Self::view) and basic indexing give arrays that share elements, as in NumPy, and any
/// of them can be written through a shared reference. `clone` is [`copy`](Self::copy).
///
/// The operators have NumPy's meaning, so `/` is true division and `%` has the divisor's sign. They
/// and the elementwise methods panic where their twins in [`checked`](crate::checked) return an
/// error, as for shapes that do not broadcast.
///
/// ```
/// use gpuarray::s;
/// let x = gpuarray::device("cpu")?.from_slice(&[1.0f32, 4.0, 9.0])?;
/// let y = 2.0 * x.sqrt() + 1;
/// x.at(s![0]).set(0)?;
/// assert_eq!(y.to_vec::<f32>()?, [3.0, 5.0, 7.0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[must_use]
pub struct Array {
    storage: Arc<Storage>,
    layout: Layout,
    dtype: DType,
    writable: bool,
}

/// What an array and its views share.
struct Storage {
    device: Device,
    cell: CellId,
    /// Where its buffer starts, once it is shared.
    address: OnceLock<usize>,
    tag: AtomicUsize,
}

impl Drop for Storage {
    fn drop(&mut self) {
        self.device.release(self.cell);
    }
}

impl Array {
    pub(crate) fn new(device: Device, cell: CellId, layout: Layout, dtype: DType) -> Self {
        let storage = Arc::new(Storage { device, cell, address: OnceLock::new(), tag: 0.into() });
        Self { storage, layout, dtype, writable: true }
    }

    pub(crate) fn cell(&self) -> CellId {
        self.storage.cell
    }

    /// A word that this array and its views share, for a binding's own use. It starts as 0.
    #[doc(hidden)]
    #[inline]
    pub fn tag(&self) -> &AtomicUsize {
        &self.storage.tag
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    /// A view through `layout`, which must lie between this array's first and last in memory.
    pub(crate) fn with_layout(&self, layout: Layout) -> Self {
        assert!(layout.is_within(&self.layout), "{layout:?} leaves {:?}", self.layout);
        self.with_any_layout(layout)
    }

    /// A view through `layout`, which the caller has checked against the storage.
    fn with_any_layout(&self, layout: Layout) -> Self {
        Self { storage: self.storage.clone(), layout, dtype: self.dtype, writable: self.writable }
    }

    /// A view from the same first element, with the `(extent, stride)` of each axis.
    pub(crate) fn with_axes(&self, axes: impl IntoIterator<Item = (usize, isize)>) -> Self {
        self.with_layout(Layout::from_axes(axes, self.layout.offset))
    }

    #[inline]
    pub(crate) fn check_on(&self, device: Device) -> Result<()> {
        if self.device() != device {
            bail!(
                Device,
                "the arrays are on {device} and on {}; move one with `to_device`",
                self.device()
            );
        }
        Ok(())
    }

    pub(crate) fn check_writable(&self) -> Result<()> {
        if !self.writable {
            bail!(ReadOnly, "the array is a read-only view; write to a `copy` of it");
        }
        Ok(())
    }

    /// The device that holds the elements.
    pub fn device(&self) -> Device {
        self.storage.device
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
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

    /// The number of axes.
    pub fn ndim(&self) -> usize {
        self.layout.ndim()
    }

    /// The number of elements.
    pub fn size(&self) -> usize {
        self.layout.size()
    }

    /// Whether the array is contiguous, and whether it can be written.
    pub fn flags(&self) -> Flags {
        let [c, f] = [Order::C, Order::F].map(|order| self.layout.is_contiguous(order));
        Flags { c_contiguous: c, f_contiguous: f, writable: self.writable }
    }

    /// Whether a write to this array might change `other`, like `numpy.may_share_memory`.
    pub fn may_share_memory(&self, other: &Array) -> bool {
        let [a, b] = [self, other].map(|array| (&array.layout, array.dtype.itemsize()));
        Arc::ptr_eq(&self.storage, &other.storage) && crate::layout::may_overlap(a, b)
            || self.meets_in_shared_memory(other)
    }

    /// Starts to compute the array now, without waiting for it. No result depends on this.
    ///
    /// # Errors
    /// Whatever stops it from being computed, such as a lack of memory. It then stays deferred.
    pub fn eval(&self) -> Result<()> {
        self.device().retrying(|engine| engine.buffer(self.cell())).map(drop).during("eval")
    }
}

/// Starts to compute `arrays` now, without waiting for them. Unlike [`Array::eval`] on each in
/// turn, this picks the order in which they share the most kernels.
///
/// # Errors
/// As for [`Array::eval`].
pub fn eval(arrays: &[impl Borrow<Array>]) -> Result<()> {
    for same_device in arrays.chunk_by(|a, b| a.borrow().device() == b.borrow().device()) {
        let cells = same_device.iter().map(|array| array.borrow().cell());
        let device = same_device[0].borrow().device();
        device.retrying(|engine| engine.evaluate_cells(cells.clone())).during("eval")?;
    }
    Ok(())
}

impl Clone for Array {
    /// A [`copy`](Array::copy), which later writes to `self` leave alone.
    fn clone(&self) -> Self {
        self.copy()
    }
}

/// Describes the array without computing it. `Display` shows the elements.
impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array({}, {}, {})", Tuple(self.shape()), self.dtype, self.device())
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
