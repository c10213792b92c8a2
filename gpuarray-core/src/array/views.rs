//! Arrays that share another's elements. Making one moves no data, and writes reach the original.

use super::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::{Axes, Dims, Layout, Shape, Tuple, checked_size, resolve_axis};

/// # Views
impl Array {
    /// Another handle to the same elements.
    #[doc(alias = "view_mut")]
    pub fn view(&self) -> Array {
        self.with_any_layout(self.layout.clone())
    }

    pub(crate) fn read_only(self) -> Array {
        Array { writable: false, ..self }
    }

    /// The same elements in another shape, like `numpy.reshape`. One extent may be `-1`.
    ///
    /// This is a view where the strides allow, and otherwise a copy.
    ///
    /// # Errors
    /// [`ErrorKind::Shape`](crate::ErrorKind::Shape) if the sizes differ.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 4, 5, 6])?;
    /// let rows = a.reshape((-1, 3))?;
    /// rows.at(gpuarray::s![1]).set(0)?;
    /// assert_eq!(rows.shape(), [2, 3]);
    /// assert_eq!(a.to_vec::<i32>()?, [1, 2, 3, 0, 0, 0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias("to_shape", "into_shape", "into_shape_with_order", "into_shape_clone", "ravel"))]
    pub fn reshape(&self, shape: impl Into<Shape>) -> Result<Array> {
        let shape = shape.into();
        let extents = shape.resolve_for_size(self.size(), self.dtype).during("reshape")?;
        Ok(match self.layout.reshaped(&extents, shape.order()) {
            Some(layout) => self.with_layout(layout),
            None => {
                let layout = Layout::contiguous(&extents, shape.order());
                self.try_copy(shape.order())?.with_layout(layout)
            }
        })
    }

    /// A view with the axes in reverse order: NumPy's `a.T`.
    #[doc(alias("T", "reversed_axes"))]
    pub fn transpose(&self) -> Array {
        self.with_layout(self.layout.transposed())
    }

    /// [`transpose`](Self::transpose), by its short name: `x.t().matmul(&y)`.
    pub fn t(&self) -> Array {
        self.transpose()
    }

    /// A view whose axis `i` is this array's axis `axes[i]`, like `numpy.permute_dims`.
    ///
    /// # Errors
    /// Unless `axes` names every axis once.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.zeros((2, 3, 4), gpuarray::DType::F32)?;
    /// assert_eq!(a.permute_dims([2, 0, 1])?.shape(), [4, 2, 3]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias("permuted_axes", "permute"))]
    pub fn permute_dims(&self, axes: impl Into<Axes>) -> Result<Array> {
        let axes = axes.into().resolve(self.ndim()).during("permute_dims")?;
        if axes.len() != self.ndim() {
            bail!(Value, "permute_dims: {} does not name all {} axes", Tuple(&axes), self.ndim());
        }
        Ok(self.with_layout(self.layout.permuted(axes)))
    }

    /// A view with two axes exchanged, like `numpy.swapaxes`.
    ///
    /// # Errors
    /// [`ErrorKind::Axis`](crate::ErrorKind::Axis) if an axis is outside `-ndim..ndim`.
    #[doc(alias = "swap_axes")]
    pub fn swapaxes(&self, a: isize, b: isize) -> Result<Array> {
        let resolve = |axis| resolve_axis(axis, self.ndim()).during("swapaxes");
        let mut axes: Dims = (0..self.ndim()).collect();
        axes.swap(resolve(a)?, resolve(b)?);
        Ok(self.with_layout(self.layout.permuted(axes)))
    }

    /// A view with the axes `from` moved to the places `to`, like `numpy.moveaxis`.
    ///
    /// # Errors
    /// If an axis is out of range or repeated, or the two lists differ in length.
    pub fn moveaxis(&self, from: impl Into<Axes>, to: impl Into<Axes>) -> Result<Array> {
        let resolve = |axes: Axes| axes.resolve(self.ndim()).during("moveaxis");
        let (from, to) = (resolve(from.into())?, resolve(to.into())?);
        if from.len() != to.len() {
            bail!(Value, "moveaxis: {} and {} differ in length", Tuple(&from), Tuple(&to));
        }
        let mut staying = (0..self.ndim()).filter(|axis| !from.contains(axis));
        let axis_at = |place| match to.iter().position(|&to| to == place) {
            Some(moved) => Some(from[moved]),
            None => staying.next(),
        };
        Ok(self.with_layout(self.layout.permuted((0..self.ndim()).filter_map(axis_at))))
    }

    /// A view with `axes` reversed, like `numpy.flip`.
    ///
    /// # Errors
    /// If an axis is out of range or repeated.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3])?;
    /// assert_eq!(a.flip(0)?.to_vec::<i32>()?, [3, 2, 1]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "invert_axis")]
    pub fn flip(&self, axes: impl Into<Axes>) -> Result<Array> {
        let axes = axes.into().resolve_set(self.ndim()).during("flip")?;
        Ok(self.with_layout(self.layout.flipped(axes)))
    }

    /// A view without the given axes of length 1, like `numpy.squeeze`. `..` drops all such axes.
    ///
    /// # Errors
    /// If an axis is out of range, is repeated, or has another length.
    #[doc(alias = "remove_axis")]
    pub fn squeeze(&self, axes: impl Into<Axes>) -> Result<Array> {
        let axes = axes.into();
        if axes.are_all() {
            return Ok(self.with_layout(self.layout.squeezed()));
        }
        let axes = axes.resolve(self.ndim()).during("squeeze")?;
        if let Some(axis) = axes.iter().find(|&&axis| self.shape()[axis] != 1) {
            bail!(
                Shape,
                "squeeze: axis {axis} of shape {} is not of length 1",
                Tuple(self.shape())
            );
        }
        Ok(self.with_layout(self.layout.permuted((0..self.ndim()).filter(|a| !axes.contains(a)))))
    }

    /// A view with a new axis of length 1 at `axis`, like `numpy.expand_dims`.
    ///
    /// # Errors
    /// If `axis` is outside `-ndim - 1..=ndim`, or the array already has 64 axes.
    #[doc(alias("insert_axis", "unsqueeze"))]
    pub fn expand_dims(&self, axis: isize) -> Result<Array> {
        let axis = resolve_axis(axis, self.ndim() + 1).during("expand_dims")?;
        let mut layout = self.layout.clone();
        layout.shape.insert(axis, 1);
        layout.strides.insert(axis, 0);
        checked_size(&layout.shape, self.dtype).during("expand_dims")?;
        Ok(self.with_layout(layout))
    }

    /// A view with enough leading axes of length 1 to have `ndim`.
    pub(crate) fn with_rank_at_least(&self, ndim: usize) -> Result<Array> {
        (self.ndim()..ndim).try_fold(self.view(), |array, _| array.expand_dims(0))
    }

    /// A view of `length` positions from `start` along `axis`, which must all exist.
    pub(crate) fn narrowed(&self, axis: usize, start: usize, length: usize) -> Array {
        self.with_layout(self.layout.narrowed(axis, start, length))
    }

    /// A read-only view that repeats the elements to fill `shape`, like `numpy.broadcast_to`.
    ///
    /// # Errors
    /// [`ErrorKind::Shape`](crate::ErrorKind::Shape) if the array does not broadcast to `shape`.
    ///
    /// ```
    /// let rows = gpuarray::device("cpu")?.from_slice(&[1, 2])?.broadcast_to((2, 2))?;
    /// assert_eq!(rows.to_vec::<i32>()?, [1, 2, 1, 2]);
    /// assert!(!rows.flags().is_writable());
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "broadcast")]
    pub fn broadcast_to(&self, shape: impl Into<Shape>) -> Result<Array> {
        let layout = shape.into().resolve(self.dtype).and_then(|s| self.layout.broadcast_to(&s));
        Ok(self.with_layout(layout.during("broadcast_to")?).read_only())
    }

    /// A read-only view of diagonal `k` of the matrices over two axes, like `numpy.diagonal`.
    ///
    /// The diagonal becomes the last axis. `k` is 0 for the main one, and positive above it.
    ///
    /// # Errors
    /// If the array has fewer than two axes, an axis is out of range, or the two are the same.
    pub fn diagonal(&self, k: isize, row_axis: isize, column_axis: isize) -> Result<Array> {
        if self.ndim() < 2 {
            bail!(Shape, "diagonal: shape {} has fewer than two axes", Tuple(self.shape()));
        }
        let axes = Axes::from([row_axis, column_axis]).resolve(self.ndim()).during("diagonal")?;
        Ok(self.with_layout(self.layout.diagonal(k, axes[0], axes[1])).read_only())
    }

    /// A view of the real parts, like NumPy's `a.real`. For a real array, that is all of it.
    #[doc(alias = "re")]
    pub fn real(&self) -> Array {
        if self.dtype.is_complex() { self.complex_part(0) } else { self.view() }
    }

    /// A view of the imaginary parts, like NumPy's `a.imag`. A real array gives read-only zeros.
    #[doc(alias = "im")]
    pub fn imag(&self) -> Array {
        if self.dtype.is_complex() {
            return self.complex_part(1);
        }
        let zero = self.device().zeros((), self.dtype);
        zero.and_then(|zero| zero.broadcast_to(self.shape())).expect("the dtype and shape exist")
    }

    fn complex_part(&self, part: usize) -> Array {
        Array { dtype: self.dtype.real_part(), ..self.with_any_layout(self.layout.part(part, 2)) }
    }

    /// A view of the same bytes as elements of `dtype`, like NumPy's `a.view(dtype)`.
    ///
    /// # Errors
    /// If the item size changes and the last axis is not contiguous, does not divide evenly, or
    /// would not be aligned.
    ///
    /// ```
    /// let one = gpuarray::device("cpu")?.from_slice(&[1.0f32])?;
    /// assert_eq!(one.reinterpret(gpuarray::DType::U32)?.item::<u32>()?, 0x3f80_0000);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "bitcast")]
    pub fn reinterpret(&self, dtype: DType) -> Result<Array> {
        self.device().info().check_dtype(dtype).during("reinterpret")?;
        let layout = self.layout.reinterpreted(self.dtype, dtype).during("reinterpret")?;
        checked_size(&layout.shape, dtype).during("reinterpret")?;
        Ok(Array { dtype, ..self.with_any_layout(layout) })
    }
}
