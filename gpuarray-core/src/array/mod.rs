//! The array type: what it is, and how it is made, viewed, written and moved.

// In the order in which rustdoc shows their methods.
mod from_host;
mod properties;
mod read;
mod transfer;
mod views;
mod iterate;
mod strided;
mod create;

mod assert_close;
mod call;
mod coordinates;
mod eager;
mod element;
mod function;
mod hints;
mod operator_hints;
mod index;
mod index_macro;
mod nested;
mod operand;
mod primitive;
mod uncounted;
mod window;
mod write;

use std::borrow::Borrow;
use std::fmt;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

pub use assert_close::{Closeness, Compared, ToCompared, assert_close};
pub(crate) use call::{Arg, Call};
pub(crate) use eager::{Parts, run_task};
pub use element::{binary_element, element_array, read_element, weak_element, write_element};
pub use from_host::Extents;
pub(crate) use index::Entry;
pub use index::{Index, ToIndex};
pub use index_macro::slice_index;
pub use iterate::Views;
#[cfg(feature = "ndarray")]
pub(crate) use nested::HostArray;
pub use nested::Nested;
pub use operand::Operand;
pub(crate) use operand::Term;
pub(crate) use primitive::{defer_primitive, defer_reduction};
pub use properties::Flags;
pub use strided::strided_view;
pub(crate) use transfer::CHUNK_BYTES;
pub use transfer::{download_bytes, upload_bytes};
pub(crate) use uncounted::Uncounted;
pub(crate) use write::assign_all;

use crate::device::Device;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::graph::CellId;
use crate::layout::{Layout, Tuple};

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
/// error, as for shapes that do not broadcast. A number on an operator's right may have any type. On
/// its left it must be a literal, an `f64` or an `i64`, or Rust could not infer `(2.0 * &a).sqrt()`.
///
/// ```
/// use gpuarray::s;
/// let x = gpuarray::device("cpu")?.from_slice(&[1.0f32, 4.0, 9.0])?;
/// let y = 2.0 * x.sqrt() + 1;
/// x.at(s![0]).set(0)?;
/// assert_eq!(y.to_vec::<f32>()?, [3.0, 5.0, 7.0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
///
/// # Methods by topic
///
/// [`array!`](crate::array!) makes small arrays, and a [`Device`] has every other way. The search
/// box also knows NumPy's and ndarray's names.
///
/// | Topic | Such as |
/// |---|---|
/// | [Making arrays](#making-arrays) | [`from_vec`](Self::from_vec) and [`from_fn`](Self::from_fn), on the default device |
/// | [Properties](#properties) | [`shape`](Self::shape), [`size`](Self::size), [`dtype`](Self::dtype) |
/// | [Reading](#reading) | [`to_vec`](Self::to_vec), [`item`](Self::item), [`item_at`](Self::item_at), [`to_device`](Self::to_device) |
/// | [Views](#views) | [`reshape`](Self::reshape), [`transpose`](Self::transpose), [`expand_dims`](Self::expand_dims), [`rows`](Self::rows) |
/// | [Copies and casts](#copies-and-casts) | [`copy`](Self::copy), [`astype`](Self::astype), [`zeros_like`](Self::zeros_like) |
/// | [Indexing](#indexing) | [`index`](Self::index) to read, [`at`](Self::at) to write, [`take`](Self::take) |
/// | [Elementwise](#elementwise) | [`exp`](Self::exp), [`maximum`](Self::maximum), [`gt`](Self::gt), [`select`](Self::select) |
/// | [Reductions](#reductions) | [`sum`](Self::sum), [`mean`](Self::mean), [`argmax`](Self::argmax), [`cumulative_sum`](Self::cumulative_sum) |
/// | [Products](#products) | [`matmul`](Self::matmul), [`outer`](Self::outer), [`vector_norm`](Self::vector_norm) |
/// | [Rearranging](#rearranging) | [`split`](Self::split), [`tile`](Self::tile), [`pad`](Self::pad). To join arrays, [`concat`](crate::concat()) and [`stack`](crate::stack). |
/// | [Sorting](#sorting) | [`sort`](Self::sort), [`top_k`](Self::top_k), [`searchsorted`](Self::searchsorted), [`unique`](Self::unique) |
/// | [Statistics](#statistics) | [`median`](Self::median), [`cov`](Self::cov), [`histogram`](Self::histogram) |
/// | [Matrices and ranges](#matrices-and-ranges) | [`triu`](Self::triu), [`diag`](Self::diag), [`trace`](Self::trace) |
/// | [Sampled functions](#sampled-functions) | [`diff`](Self::diff), [`interp`](Self::interp), [`convolve`](Self::convolve) |
/// | [Files](#files) | [`save_npy`](Self::save_npy) |
/// | [Other libraries](#other-libraries) | `to_ndarray`, [`data_ptr`](Self::data_ptr) |
#[doc(alias("ndarray", "tensor", "ArrayD", "Array1", "Array2", "ArrayView"))]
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

    /// Records where the buffer starts, now that another library can reach it.
    pub(crate) fn mark_shared(&self, start: usize) -> usize {
        *self.storage.address.get_or_init(|| start)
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
