//! Copies to and from the `ndarray` crate's arrays.

use ndarray::{ArrayBase, ArrayD, ArrayRef, Data, Dimension};

use crate::array::{Compared, HostArray, ToCompared};
use crate::dtype::Element;
use crate::error::{During, Result, bail};
use crate::layout::Tuple;
use crate::{Array, Device, Shape};

/// # Other libraries
impl Device {
    /// Copies an `ndarray` array or view, of any strides, to this device.
    ///
    /// A source in Fortran order gives an F-ordered array, and any other a C-ordered one.
    ///
    /// # Errors
    /// If memory runs out, the device lacks the dtype, or there are more than 64 axes.
    ///
    /// ```
    /// let host = ndarray::array![[1, 2, 3], [4, 5, 6]];
    /// let a = gpuarray::device("cpu")?.from_ndarray(&host.column(1))?;
    /// assert_eq!(a.to_vec::<i32>()?, [2, 5]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[allow(clippy::wrong_self_convention, reason = "it makes an array from the source")]
    pub fn from_ndarray<T: Element, D: Dimension>(&self, source: &ArrayRef<T, D>) -> Result<Array> {
        let (shape, in_memory_order) =
            if source.t().is_standard_layout() && !source.is_standard_layout() {
                (Shape::fortran(source.shape()), source.t())
            } else {
                (Shape::from(source.shape()), source.view())
            };
        if let Some(elements) = in_memory_order.as_slice() {
            let mut rest = T::as_bytes(elements);
            self.from_chunks(shape, T::DTYPE, |chunk| {
                let next;
                (next, rest) = rest.split_at(chunk.len());
                chunk.copy_from_slice(next);
                Ok(())
            })
        } else {
            let mut elements = in_memory_order.iter();
            self.from_chunks(shape, T::DTYPE, |chunk| {
                for (slot, &element) in chunk.chunks_exact_mut(size_of::<T>()).zip(&mut elements) {
                    slot.copy_from_slice(T::as_bytes(&[element]));
                }
                Ok(())
            })
        }
        .during("from_ndarray")
    }
}

/// # Other libraries
impl Array {
    /// Evaluates this array and copies it to a C-ordered `ndarray` array.
    ///
    /// # Errors
    /// As for [`to_vec`](Self::to_vec), which says what `T` may be.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 4])?.reshape((2, 2))?;
    /// assert_eq!(a.transpose().to_ndarray::<i32>()?, ndarray::array![[1, 3], [2, 4]].into_dyn());
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn to_ndarray<T: Element>(&self) -> Result<ArrayD<T>> {
        self.download_ndarray().during("to_ndarray")
    }

    /// [`to_ndarray`](Self::to_ndarray) with the number of axes in the type, such as an `Array2`.
    ///
    /// # Errors
    /// [`ErrorKind::Shape`](crate::ErrorKind::Shape) if the array has another number of axes, or as
    /// for [`to_vec`](Self::to_vec).
    ///
    /// ```
    /// let host: ndarray::Array2<f64> = gpuarray::array![[1f32, 2.0], [3.0, 4.0]]?.to_ndarray_fixed()?;
    /// assert_eq!(host[[1, 0]], 3.0);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "into_dimensionality")]
    pub fn to_ndarray_fixed<T: Element, D: Dimension>(&self) -> Result<ndarray::Array<T, D>> {
        self.download_ndarray().during("to_ndarray_fixed")
    }

    fn download_ndarray<T: Element, D: Dimension>(&self) -> Result<ndarray::Array<T, D>> {
        if let Some(ndim) = D::NDIM.filter(|&ndim| ndim != self.ndim()) {
            let shape = Tuple(self.shape());
            bail!(Shape, "the shape {shape} is not {ndim}-D; `reshape` it, or use `to_ndarray`");
        }
        let mut shape = D::zeros(self.ndim());
        shape.slice_mut().copy_from_slice(self.shape());
        let array = ndarray::Array::from_shape_vec(shape, self.elements()?);
        Ok(array.expect("the elements fill the shape"))
    }
}

impl<T: Element, D: Dimension> ToCompared for ArrayRef<T, D> {
    fn to_compared(&self) -> Result<Compared> {
        let host = HostArray::from_nested(&self.iter().copied().collect::<Vec<_>>())?;
        Ok(HostArray { shape: self.shape().into(), ..host }.into())
    }
}

impl<S: Data<Elem: Element>, D: Dimension> ToCompared for ArrayBase<S, D> {
    fn to_compared(&self) -> Result<Compared> {
        ArrayRef::to_compared(self)
    }
}
