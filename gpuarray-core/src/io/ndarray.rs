//! Copies to and from the `ndarray` crate's arrays.

use ndarray::{ArrayD, ArrayRef, Dimension};

use crate::dtype::Element;
use crate::error::{During, Result};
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
    /// If `T` is not the array's dtype, or the array cannot be computed.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 4])?.reshape((2, 2))?;
    /// assert_eq!(a.transpose().to_ndarray::<i32>()?, ndarray::array![[1, 3], [2, 4]].into_dyn());
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn to_ndarray<T: Element>(&self) -> Result<ArrayD<T>> {
        let elements = self.elements().during("to_ndarray")?;
        Ok(ArrayD::from_shape_vec(self.shape(), elements).expect("the elements fill the shape"))
    }
}
