//! New arrays: unfilled, filled, copied and cast.

use super::{Arg, Array, Call};
use crate::device::Device;
use crate::dtype::{DType, Scalar};
use crate::error::{During, Result, or_panic};
use crate::graph::Op;
use crate::layout::{Layout, Order, Shape, checked_size};

/// # Making arrays: of one value
impl Device {
    /// An array whose elements are unspecified numbers, like `numpy.empty`.
    ///
    /// # Errors
    /// As for [`full`](Self::full), or if memory runs out.
    #[doc(alias = "uninit")]
    pub fn empty(&self, shape: impl Into<Shape>, dtype: DType) -> Result<Array> {
        contiguous(&shape.into(), dtype)
            .and_then(|layout| self.allocate(layout, dtype))
            .during("empty")
    }

    /// An array of zeros, like `numpy.zeros`.
    ///
    /// # Errors
    /// As for [`full`](Self::full).
    ///
    /// ```
    /// use gpuarray::{DType, Shape};
    /// let a = gpuarray::device("cpu")?.zeros(Shape::fortran((2, 3)), DType::F32)?;
    /// assert_eq!(a.strides(), [1, 2]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn zeros(&self, shape: impl Into<Shape>, dtype: DType) -> Result<Array> {
        self.filled(contiguous(&shape.into(), dtype), 0.into(), dtype).during("zeros")
    }

    /// An array of ones, like `numpy.ones`.
    ///
    /// # Errors
    /// As for [`full`](Self::full).
    pub fn ones(&self, shape: impl Into<Shape>, dtype: DType) -> Result<Array> {
        self.filled(contiguous(&shape.into(), dtype), 1.into(), dtype).during("ones")
    }

    /// An array with `value` in every element, like `numpy.full`.
    ///
    /// # Errors
    /// If an extent is negative, the array is larger than any buffer on this device, the device
    /// lacks `dtype`, or `dtype` cannot hold `value`.
    #[doc(alias = "from_elem")]
    pub fn full(
        &self,
        shape: impl Into<Shape>,
        value: impl Into<Scalar>,
        dtype: DType,
    ) -> Result<Array> {
        self.filled(contiguous(&shape.into(), dtype), value.into(), dtype).during("full")
    }

    pub(crate) fn allocate(&self, layout: Layout, dtype: DType) -> Result<Array> {
        self.info().check_dtype(dtype)?;
        checked_size(&layout.shape, dtype)?;
        let cell = self.lock_to_add()?.allocate(dtype, layout.squeezed())?;
        Ok(Array::new(*self, cell, layout, dtype))
    }

    /// A 0-d array.
    pub(crate) fn filled_with(&self, value: Scalar, dtype: DType) -> Result<Array> {
        self.filled(Ok(Layout::from_axes([], 0)), value, dtype)
    }

    fn filled(&self, layout: Result<Layout>, value: Scalar, dtype: DType) -> Result<Array> {
        let layout = layout?;
        self.info().check_fits(layout.size() * dtype.itemsize())?;
        Call::new(Op::Copy, [Arg::Scalar(value.to_constant(dtype)?)], dtype).defer_as(*self, layout)
    }
}

pub(super) fn contiguous(shape: &Shape, dtype: DType) -> Result<Layout> {
    Ok(Layout::contiguous(&shape.resolve(dtype)?, shape.order()))
}

/// # Copies and casts
impl Array {
    fn dense_layout(&self) -> Layout {
        Layout::dense_like(self.shape(), &[self.strides()])
    }

    /// [`Device::empty`] with this array's shape, dtype, device and memory order.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn empty_like(&self) -> Result<Array> {
        self.device().allocate(self.dense_layout(), self.dtype).during("empty_like")
    }

    /// [`Device::zeros`] with this array's shape, dtype, device and memory order.
    ///
    /// # Errors
    /// If the array is larger than any buffer on its device, as a broadcast view can be.
    pub fn zeros_like(&self) -> Result<Array> {
        self.device().filled(Ok(self.dense_layout()), 0.into(), self.dtype).during("zeros_like")
    }

    /// [`Device::ones`] with this array's shape, dtype, device and memory order.
    ///
    /// # Errors
    /// As for [`zeros_like`](Self::zeros_like).
    pub fn ones_like(&self) -> Result<Array> {
        self.device().filled(Ok(self.dense_layout()), 1.into(), self.dtype).during("ones_like")
    }

    /// [`Device::full`] with this array's shape, dtype, device and memory order.
    ///
    /// # Errors
    /// As for [`zeros_like`](Self::zeros_like), or if the dtype cannot hold `value`.
    pub fn full_like(&self, value: impl Into<Scalar>) -> Result<Array> {
        self.device().filled(Ok(self.dense_layout()), value.into(), self.dtype).during("full_like")
    }

    /// A copy in C order that shares nothing with this array. It costs nothing until it is needed.
    ///
    /// # Panics
    /// As an operator does, if the host has no memory left to record one more operation.
    #[doc(alias = "to_owned")]
    #[track_caller]
    pub fn copy(&self) -> Array {
        self.copy_in(Order::C)
    }

    /// A [`copy`](Self::copy) in the given memory order.
    #[track_caller]
    pub fn copy_in(&self, order: Order) -> Array {
        or_panic(self.try_copy(order))
    }

    /// A [`copy`](Self::copy) with one axis, in C order, like NumPy's `a.flatten()`. For a view
    /// where the strides allow one, as from `ravel`, use [`reshape(-1)`](Self::reshape).
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 4])?.reshape((2, 2))?;
    /// assert_eq!(a.t().flatten().to_vec::<i32>()?, [1, 3, 2, 4]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[track_caller]
    pub fn flatten(&self) -> Array {
        self.copy().with_layout(Layout::contiguous(&[self.size()], Order::C))
    }

    /// A view if the array is already contiguous in `order`, else a copy that is, like
    /// `numpy.ascontiguousarray` and `numpy.asfortranarray`. A 0-d array stays 0-d.
    #[doc(alias("as_standard_layout", "ascontiguousarray", "asfortranarray"))]
    #[track_caller]
    pub fn contiguous(&self, order: Order) -> Array {
        or_panic(self.try_contiguous(order))
    }

    #[doc(hidden)]
    pub fn try_copy(&self, order: Order) -> Result<Array> {
        let copy = Call::new(Op::Copy, [Arg::Array(self)], self.dtype);
        copy.defer_as(self.device(), Layout::contiguous(self.shape(), order)).during("copy")
    }

    pub(crate) fn try_contiguous(&self, order: Order) -> Result<Array> {
        if self.layout.is_contiguous(order) { Ok(self.view()) } else { self.try_copy(order) }
    }

    /// A copy with each element cast to `dtype`, like `numpy.astype`.
    ///
    /// Floats go to integers by truncating and saturating, with NaN giving 0. Complex numbers go
    /// to real ones by dropping the imaginary part. The memory order is that of an elementwise
    /// result, so a broadcast axis does not become the innermost as it does in NumPy.
    ///
    /// # Panics
    /// If the device lacks `dtype`. [`checked::astype`](crate::checked::astype) returns the error.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1.9, -3.0, 300.0, f64::NAN])?;
    /// assert_eq!(a.astype(gpuarray::DType::U8).to_vec::<u8>()?, [1, 0, 255, 0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias("cast", "to_dtype"))]
    #[track_caller]
    pub fn astype(&self, dtype: DType) -> Array {
        or_panic(self.cast(dtype))
    }

    /// This array if it is contiguous in `order`, and else a copy that is.
    pub(crate) fn into_order(self, order: Order) -> Result<Array> {
        if self.layout.is_contiguous(order) { Ok(self) } else { self.try_copy(order) }
    }

    /// This array if it has `dtype`, which spares a `cast` its copy.
    pub(crate) fn into_dtype(self, dtype: DType) -> Result<Array> {
        if self.dtype == dtype { Ok(self) } else { self.cast(dtype) }
    }

    pub(crate) fn cast(&self, dtype: DType) -> Result<Array> {
        Call::new(Op::Copy, [Arg::Array(self)], dtype).defer().during("astype")
    }
}
