//! Arrays from Rust's own data: vectors, nested lists, iterators, closures and bytes.

#![allow(clippy::wrong_self_convention, reason = "a device makes an array from each source")]

use super::nested::{HostArray, Nested};
use super::{Array, upload_bytes};
use crate::device::{Device, default_device};
use crate::dtype::{DType, Element};
use crate::error::{During, Result, bail, or_panic};
use crate::layout::{Order, Shape};

/// An array from a literal of any depth, as a [`Result`](crate::Result).
///
/// It is on the default device, or on the one before `=>`. The dtype is that of the elements in
/// Rust, so `1` is i32 and `1.0` is f64. Rows of different lengths do not compile.
///
/// ```
/// use gpuarray::{DType, array};
/// let a = array![[1.0f32, 2.0, 3.0], [4.0, 5.0, 6.0]]?;
/// assert_eq!((a.shape(), a.dtype()), (&[2, 3][..], DType::F32));
///
/// let cpu = gpuarray::device("cpu")?;
/// assert_eq!(array![cpu => true, false]?.device(), cpu);
/// # Ok::<(), gpuarray::Error>(())
/// ```
///
/// ```compile_fail,E0308
/// let ragged = gpuarray::array![[1, 2], [3]];
/// ```
///
/// # Errors
/// As for [`Device::from_nested`], or if the default device cannot be opened.
#[doc(alias = "arr1", alias = "arr2", alias = "arr3")]
#[macro_export]
macro_rules! array {
    ($device:expr => $($elements:tt)*) => { $device.from_nested([$($elements)*]) };
    ($($elements:tt)*) => { $crate::Array::from_nested([$($elements)*]) };
}

/// # Making arrays
impl Device {
    /// Uploads `elements` as an array of `shape`, in which one extent may be -1.
    ///
    /// They are in C order, or in Fortran order for a [`Shape::fortran`].
    ///
    /// # Errors
    /// [`ErrorKind::Shape`](crate::ErrorKind::Shape) if the elements do not fill the shape, or as
    /// for [`from_slice`](Self::from_slice).
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_vec((1..=6).collect(), (2, 3))?;
    /// gpuarray::assert_close!(a, [[1, 2, 3], [4, 5, 6]]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "from_shape_vec")]
    pub fn from_vec<T: Element>(&self, elements: Vec<T>, shape: impl Into<Shape>) -> Result<Array> {
        self.upload_shaped(T::as_bytes(&elements), &shape.into(), T::DTYPE).during("from_vec")
    }

    /// Uploads nested Rust arrays, slices or `Vec`s, like `numpy.array`. Each level is an axis, so
    /// a number alone gives a 0-d array.
    ///
    /// # Errors
    /// [`ErrorKind::Shape`](crate::ErrorKind::Shape) if the lists of one level differ in length, or
    /// as for [`from_slice`](Self::from_slice).
    ///
    /// ```
    /// let cpu = gpuarray::device("cpu")?;
    /// let rows = vec![vec![1.0, 2.0], vec![3.0, 4.0], vec![5.0, 6.0]];
    /// assert_eq!(cpu.from_nested(&rows)?.shape(), [3, 2]);
    /// assert!(cpu.from_nested([vec![1, 2], vec![3]]).is_err());
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "array", alias = "asarray", alias = "arr0", alias = "from_rows")]
    pub fn from_nested(&self, lists: impl Nested) -> Result<Array> {
        self.upload_host(HostArray::from_nested(&lists)).during("from_nested")
    }

    /// Uploads what an iterator yields, like `numpy.fromiter`. Numbers give a 1-D array, and rows
    /// a matrix. `collect` does the same on the default device.
    ///
    /// # Errors
    /// As for [`from_nested`](Self::from_nested).
    ///
    /// ```
    /// let cpu = gpuarray::device("cpu")?;
    /// gpuarray::assert_close!(cpu.from_iter((1..4).map(|i| i * i))?, [1, 4, 9]);
    /// assert_eq!(cpu.from_iter((0..5).map(|i| [i, -i]))?.shape(), [5, 2]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "fromiter")]
    pub fn from_iter(&self, items: impl IntoIterator<Item = impl Nested>) -> Result<Array> {
        let items: Vec<_> = items.into_iter().collect();
        self.upload_host(HostArray::from_nested(&items)).during("from_iter")
    }

    /// An array whose elements are `element(position)`. That runs on the host, once for each
    /// position in C order, and a position has [the form of the shape](Extents).
    ///
    /// # Errors
    /// As for [`empty`](Self::empty), before any call of `element`.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_fn((2, 3), |(i, j)| (10 * i + j) as f32)?;
    /// gpuarray::assert_close!(a, [[0, 1, 2], [10, 11, 12]]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "from_shape_fn", alias = "fromfunction")]
    pub fn from_fn<S: Extents, T: Element>(
        &self,
        shape: S,
        mut element: impl FnMut(S::Position<'_>) -> T,
    ) -> Result<Array> {
        self.tabulate(&shape.into(), T::DTYPE, &mut |position, slot| {
            slot.copy_from_slice(T::as_bytes(&[element(S::position(position))]));
        })
    }

    /// Uploads little-endian `bytes` as elements of `dtype`, as [`from_vec`](Self::from_vec) would.
    /// They need no alignment. [`Array::to_bytes`] is the inverse.
    ///
    /// # Errors
    /// As for [`from_vec`](Self::from_vec).
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_bytes(&[1, 0, 0, 1], -1, gpuarray::DType::U16)?;
    /// assert_eq!(a.to_vec::<u16>()?, [1, 256]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "frombuffer")]
    pub fn from_bytes(&self, bytes: &[u8], shape: impl Into<Shape>, dtype: DType) -> Result<Array> {
        self.upload_little_endian(bytes, &shape.into(), dtype).during("from_bytes")
    }

    pub(crate) fn upload_little_endian(
        &self,
        bytes: &[u8],
        shape: &Shape,
        dtype: DType,
    ) -> Result<Array> {
        if cfg!(target_endian = "little") {
            return self.upload_shaped(bytes, shape, dtype);
        }
        let mut bytes = bytes.to_vec();
        dtype.swap_if_big_endian(&mut bytes);
        self.upload_shaped(&bytes, shape, dtype)
    }

    fn upload_shaped(&self, bytes: &[u8], shape: &Shape, dtype: DType) -> Result<Array> {
        if !bytes.len().is_multiple_of(dtype.itemsize()) {
            bail!(Shape, "{} bytes are not a whole number of {dtype} elements", bytes.len());
        }
        let extents = shape.resolve_for_size(bytes.len() / dtype.itemsize(), dtype)?;
        let shape = match shape.order() {
            Order::C => Shape::from(&extents[..]),
            Order::F => Shape::fortran(&extents[..]),
        };
        upload_bytes(*self, bytes, shape, dtype)
    }

    fn upload_host(&self, host: Result<HostArray>) -> Result<Array> {
        let HostArray { dtype, shape, bytes } = host?;
        upload_bytes(*self, &bytes, shape[..].into(), dtype)
    }

    fn tabulate(&self, shape: &Shape, dtype: DType, fill: Fill) -> Result<Array> {
        let extents = shape.resolve(dtype).during("from_fn")?;
        let mut position = vec![0; extents.len()];
        let fill_chunk = |chunk: &mut [u8]| {
            for slot in chunk.chunks_exact_mut(dtype.itemsize()) {
                fill(&position, slot);
                for (index, &extent) in position.iter_mut().zip(&extents).rev() {
                    *index += 1;
                    if *index < extent {
                        break;
                    }
                    *index = 0;
                }
            }
            Ok(())
        };
        self.from_chunks(shape.clone(), dtype, fill_chunk).during("from_fn")
    }
}

/// Writes the bytes of the element at a position.
type Fill<'a> = &'a mut dyn FnMut(&[usize], &mut [u8]);

/// # Making arrays
impl Array {
    /// [`Device::from_vec`] on the default device.
    ///
    /// # Errors
    /// As for that, or if the default device cannot be opened.
    #[doc(alias = "from_shape_vec")]
    pub fn from_vec<T: Element>(elements: Vec<T>, shape: impl Into<Shape>) -> Result<Array> {
        default_device()?.from_vec(elements, shape)
    }

    /// [`Device::from_nested`] on the default device.
    ///
    /// # Errors
    /// As for that, or if the default device cannot be opened.
    pub fn from_nested(lists: impl Nested) -> Result<Array> {
        default_device()?.from_nested(lists)
    }

    /// [`Device::from_fn`] on the default device.
    ///
    /// # Errors
    /// As for that, or if the default device cannot be opened.
    #[doc(alias = "from_shape_fn")]
    pub fn from_fn<S: Extents, T: Element>(
        shape: S,
        element: impl FnMut(S::Position<'_>) -> T,
    ) -> Result<Array> {
        default_device()?.from_fn(shape, element)
    }
}

/// [`Device::from_iter`] on the default device. It panics where that returns an error.
///
/// ```
/// let squares: gpuarray::Array = (1..4).map(|i| (i * i) as f32).collect();
/// gpuarray::assert_close!(squares, [1, 4, 9]);
/// ```
impl<N: Nested> FromIterator<N> for Array {
    #[track_caller]
    fn from_iter<I: IntoIterator<Item = N>>(items: I) -> Self {
        or_panic(default_device().and_then(|device| device.from_iter(items)))
    }
}

/// A shape for [`Device::from_fn`], whose positions have the same form: a `usize`, or a tuple or
/// Rust array of them. A slice or a `Vec` gives positions that are slices.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shape for `from_fn`",
    note = "give a `usize`, or a tuple, array or slice of `usize`"
)]
pub trait Extents: Into<Shape> {
    /// An index for each axis.
    type Position<'a>;

    #[doc(hidden)]
    fn position(indices: &[usize]) -> Self::Position<'_>;
}

macro_rules! extents {
    ($($shape:ty => $position:ty, |$indices:pat_param| $value:expr;)*) => {$(
        impl Extents for $shape {
            type Position<'a> = $position;

            #[inline]
            fn position($indices: &[usize]) -> Self::Position<'_> {
                $value
            }
        }
    )*};
}

impl<const N: usize> Extents for [usize; N] {
    type Position<'a> = Self;

    #[inline]
    fn position(indices: &[usize]) -> Self {
        std::array::from_fn(|axis| indices[axis])
    }
}

extents! {
    usize => usize, |i| i[0];
    (usize,) => Self, |i| (i[0],);
    (usize, usize) => Self, |i| (i[0], i[1]);
    (usize, usize, usize) => Self, |i| (i[0], i[1], i[2]);
    (usize, usize, usize, usize) => Self, |i| (i[0], i[1], i[2], i[3]);
    (usize, usize, usize, usize, usize) => Self, |i| (i[0], i[1], i[2], i[3], i[4]);
    (usize, usize, usize, usize, usize, usize) => Self, |i| (i[0], i[1], i[2], i[3], i[4], i[5]);
    &[usize] => &'a [usize], |i| i;
    Vec<usize> => &'a [usize], |i| i;
    &Vec<usize> => &'a [usize], |i| i;
}
