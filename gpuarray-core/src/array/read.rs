//! Reads an array's elements as Rust's numbers, or as bytes.

use super::{Array, CHUNK_BYTES, download_bytes};
use crate::dtype::{Casting, Conversion, DType, Element, Native};
use crate::error::{During, Result, bail, error};
use crate::layout::{Integers, Tuple};
use crate::runtime::host;

/// # Reading
impl Array {
    /// Downloads the elements in C order, as any type that loses nothing.
    ///
    /// | The array holds | `T` may be |
    /// |---|---|
    /// | `bool` | Any type |
    /// | Integers | Any number, `usize` included, that holds each of them exactly |
    /// | Floats or complex numbers | The same type, or a wider one |
    ///
    /// [`to_vec_as`](Self::to_vec_as) makes the other conversions.
    ///
    /// # Errors
    /// - [`ErrorKind::DType`](crate::ErrorKind::DType) for any other `T`, whatever the values.
    /// - [`ErrorKind::Overflow`](crate::ErrorKind::Overflow) if `T` cannot hold one of the integers.
    /// - If the array cannot be computed.
    ///
    /// ```
    /// let a = gpuarray::array![0.5f32, 2.0, 1.0]?;
    /// assert_eq!(a.to_vec::<f64>()?, [0.5, 2.0, 1.0]);
    /// assert_eq!(a.argsort(0)?.to_vec::<usize>()?, [0, 2, 1]);
    /// assert!(a.to_vec::<i32>().is_err());
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias("tolist", "as_slice", "into_raw_vec", "into_raw_vec_and_offset", "iter"))]
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.read(Conversion::Lossless, "to_vec_as").during("to_vec")
    }

    /// Downloads the elements in C order, and casts them on the host as [`astype`](Self::astype)
    /// would. That may round, truncate, saturate or wrap.
    ///
    /// # Errors
    /// If the array cannot be computed.
    ///
    /// ```
    /// let a = gpuarray::array![0.1, 2.9]?;
    /// assert_eq!(a.to_vec_as::<f32>()?, [0.1, 2.9]);
    /// assert_eq!(a.to_vec_as::<u8>()?, [0, 2]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn to_vec_as<T: Element>(&self) -> Result<Vec<T>> {
        self.read(Conversion::Cast, "").during("to_vec_as")
    }

    /// Downloads the only element, as any type that [loses nothing](Self::to_vec).
    ///
    /// # Errors
    /// If the array does not have exactly one element, or as for [`to_vec`](Self::to_vec).
    ///
    /// ```
    /// let a = gpuarray::array![0.5f32, 2.0, 1.0]?;
    /// assert_eq!(a.sum(..)?.item::<f64>()?, 3.5);
    /// assert_eq!(a.argmax(..)?.item::<usize>()?, 1);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "into_scalar", alias = "to_scalar")]
    pub fn item<T: Element>(&self) -> Result<T> {
        self.read_one(Conversion::Lossless).during("item")
    }

    /// Downloads the only element, and casts it as [`to_vec_as`](Self::to_vec_as) does.
    ///
    /// # Errors
    /// If the array does not have exactly one element, or cannot be computed.
    pub fn item_as<T: Element>(&self) -> Result<T> {
        self.read_one(Conversion::Cast).during("item_as")
    }

    /// Downloads the element at `position`, which has an index for each axis, as
    /// [`item`](Self::item) does. Each call waits for the device, so read many with
    /// [`to_vec`](Self::to_vec).
    ///
    /// # Errors
    /// [`ErrorKind::Index`](crate::ErrorKind::Index) if the array has no such element, or as for
    /// [`to_vec`](Self::to_vec).
    ///
    /// ```
    /// let a = gpuarray::array![[1, 2, 3], [4, 5, 6]]?;
    /// assert_eq!(a.item_at::<i32>([1, -1])?, 6);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "get")]
    pub fn item_at<T: Element>(&self, position: impl Into<Integers>) -> Result<T> {
        let element = self.element_at(&position.into());
        element.and_then(|element| element.read_one(Conversion::Lossless)).during("item_at")
    }

    /// Whether the only element is nonzero: Python's `bool(a)`.
    ///
    /// # Errors
    /// If the array does not have exactly one element, or cannot be computed.
    pub fn is_true(&self) -> Result<bool> {
        if self.size() != 1 {
            let shape = Tuple(self.shape());
            bail!(
                Value,
                "is_true: an array of shape {shape} has no truth value; use `any` or `all`"
            );
        }
        self.read_one(Conversion::Cast).during("is_true")
    }

    /// Downloads the elements' little-endian bytes in C order, like `numpy.ndarray.tobytes`.
    /// [`Device::from_bytes`](crate::Device::from_bytes) is the inverse.
    ///
    /// # Errors
    /// If the array cannot be computed.
    ///
    /// ```
    /// let a = gpuarray::array![[1u16, 2], [3, 0x0504]]?;
    /// assert_eq!(a.transpose().to_bytes()?, [1, 0, 3, 0, 2, 0, 4, 5]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "tobytes", alias = "as_bytes")]
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = self.native_bytes().during("to_bytes")?;
        self.dtype.swap_if_big_endian(&mut bytes);
        Ok(bytes)
    }

    pub(crate) fn native_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = self.host_room(self.size() * self.dtype.itemsize())?;
        download_bytes(self, &mut bytes).map(|()| bytes)
    }

    pub(crate) fn elements<T: Element>(&self) -> Result<Vec<T>> {
        self.read(Conversion::Lossless, "astype")
    }

    fn read_one<T: Element>(&self, conversion: Conversion) -> Result<T> {
        if self.size() != 1 {
            bail!(Value, "an array of shape {} is not one element", Tuple(self.shape()));
        }
        Ok(self.read(conversion, "item_as")?[0])
    }

    fn element_at(&self, position: &Integers) -> Result<Array> {
        let position = &position.values;
        if position.len() != self.ndim() {
            let (position, shape) = (Tuple(position), Tuple(self.shape()));
            bail!(Index, "{position} does not have one index for each axis of the shape {shape}");
        }
        position.iter().try_fold(self.view(), |rest, &index| rest.checked_position(0, index))
    }

    /// A refusal names the method `remedy`.
    fn read<T: Element>(&self, conversion: Conversion, remedy: &str) -> Result<Vec<T>> {
        if conversion == Conversion::Lossless {
            self.check_readable_as(T::DTYPE, remedy)?;
        }
        let mut stored = self.host_room::<<T as Native>::Stored>(self.size())?;
        self.download_as(T::DTYPE, bytemuck::cast_slice_mut(&mut stored), conversion, remedy)?;
        // This reuses the allocation, and does nothing at all unless `T` is `bool`.
        Ok(stored.into_iter().map(T::from_stored).collect())
    }

    /// Floats are judged by their dtype: by value, a program would pass on round numbers and then
    /// fail on real data.
    fn check_readable_as(&self, to: DType, remedy: &str) -> Result<()> {
        let from = self.dtype;
        let goes_by_value = from.is_integer() && to != DType::Bool;
        if !goes_by_value && !from.can_cast(to, Casting::Safe) {
            bail!(
                DType,
                "{to} cannot hold every {from}; read it as {from}, or cast with `{remedy}`"
            );
        }
        Ok(())
    }

    fn host_room<T: bytemuck::Zeroable>(&self, count: usize) -> Result<Vec<T>> {
        let room = host::zeroed(count).or_else(|_| {
            // The pool's buffers may lie in the host's memory.
            self.device().empty_pool();
            host::zeroed(count)
        });
        room.map_err(|_| error!(OutOfMemory, "the host has no room for {self:?}"))
    }

    fn download_as(
        &self,
        to: DType,
        mut target: &mut [u8],
        conversion: Conversion,
        remedy: &str,
    ) -> Result<()> {
        let from = self.dtype;
        if from == to {
            return download_bytes(self, target);
        }
        let mut convert = |chunk: &[u8]| {
            let bytes = chunk.len() / from.itemsize() * to.itemsize();
            let part = target.split_off_mut(..bytes).expect("the target holds every element");
            from.convert(chunk, to, part, conversion).map_err(|lost| {
                error!(Overflow, "{lost}; read it as {from}, or cast with `{remedy}`")
            })
        };
        // Chunks come from a snapshot, which for a view costs a launch.
        match self.size() * from.itemsize() <= CHUNK_BYTES {
            true => convert(&self.native_bytes()?),
            false => self.to_chunks(convert),
        }
    }
}
