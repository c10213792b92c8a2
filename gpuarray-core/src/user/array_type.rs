//! What a parameter asks of its array.

use std::fmt;

use crate::array::Array;
use crate::device::Device;
use crate::dtype::DType;
use crate::error::{During, Result, bail, error};
use crate::layout::{Axes, Layout, MAX_AXES, Shape, Tuple};

/// A dtype, and optionally a rank, fixed extents and a device. A bare [`DType`] takes any rank.
///
/// ```
/// use gpuarray::{DType, kernel::ArrayType};
/// let cpu = gpuarray::device("cpu")?;
/// let column = ArrayType::new(DType::F32, 2)?.broadcastable(1)?;
/// assert!(column.check(&column.empty(cpu, (5, 1))?).is_ok());
/// assert!(column.check(&cpu.zeros((5, 2), DType::F32)?).is_err());
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArrayType {
    pub(super) dtype: DType,
    pub(super) extents: Option<Vec<Option<usize>>>,
    pub(super) device: Option<Device>,
}

impl From<DType> for ArrayType {
    fn from(dtype: DType) -> Self {
        Self { dtype, extents: None, device: None }
    }
}

/// Arrays with this one's dtype, shape and device.
impl From<&Array> for ArrayType {
    fn from(array: &Array) -> Self {
        Self::from(array.dtype()).with_extents(array.shape()).on(array.device())
    }
}

impl ArrayType {
    /// Arrays with `ndim` axes of any extents.
    ///
    /// # Errors
    /// If `ndim` is over 64.
    pub fn new(dtype: DType, ndim: usize) -> Result<Self> {
        if ndim > MAX_AXES {
            bail!(Shape, "array type: {ndim} axes are more than the limit, {MAX_AXES}");
        }
        Ok(Self { extents: Some(vec![None; ndim]), ..dtype.into() })
    }

    /// Arrays of just this shape.
    ///
    /// # Errors
    /// If no array of `dtype` could have `shape`.
    pub fn fixed(dtype: DType, shape: impl Into<Shape>) -> Result<Self> {
        Ok(Self::from(dtype).with_extents(&shape.into().resolve(dtype).during("array type")?))
    }

    fn with_extents(self, shape: &[usize]) -> Self {
        Self { extents: Some(shape.iter().copied().map(Some).collect()), ..self }
    }

    /// The same, where `axes` must have length 1.
    ///
    /// # Errors
    /// If the type has no rank, or an axis is out of range or repeated.
    pub fn broadcastable(mut self, axes: impl Into<Axes>) -> Result<Self> {
        let ndim = self.ndim().ok_or_else(|| error!(Value, "broadcastable: {self} has no rank"))?;
        for axis in axes.into().resolve(ndim).during("broadcastable")? {
            self.extents.iter_mut().for_each(|extents| extents[axis] = Some(1));
        }
        Ok(self)
    }

    /// The same on just this device.
    #[must_use]
    pub fn on(self, device: Device) -> Self {
        Self { device: Some(device), ..self }
    }

    /// The same with another dtype.
    #[must_use]
    pub fn with_dtype(&self, dtype: DType) -> Self {
        Self { dtype, ..self.clone() }
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The number of axes, unless any will do.
    pub fn ndim(&self) -> Option<usize> {
        self.extents().map(<[_]>::len)
    }

    /// For each axis its extent, or `None` if any will do.
    pub fn extents(&self) -> Option<&[Option<usize>]> {
        self.extents.as_deref()
    }

    /// The shape, if every extent is fixed.
    pub fn shape(&self) -> Option<Vec<usize>> {
        self.extents()?.iter().copied().collect()
    }

    /// The device, unless any will do.
    pub fn device(&self) -> Option<Device> {
        self.device
    }

    /// Checks that `array` is of this type. The error's kind tells what differs.
    pub fn check(&self, array: &Array) -> Result<()> {
        self.check_parts(array.dtype(), array.shape(), array.device())
    }

    fn check_parts(&self, dtype: DType, shape: &[usize], device: Device) -> Result<()> {
        let fits = |extents: &[Option<usize>]| {
            let is_allowed =
                |(wanted, &extent): (&Option<_>, _)| wanted.is_none_or(|n| n == extent);
            extents.len() == shape.len() && extents.iter().zip(shape).all(is_allowed)
        };
        if dtype != self.dtype {
            bail!(DType, "expected {self}, but the dtype is {dtype}; convert with `astype`");
        } else if !self.extents().is_none_or(fits) {
            bail!(Shape, "expected {self}, but the shape is {}", Tuple(shape));
        } else if self.device.is_some_and(|wanted| wanted != device) {
            bail!(Device, "expected {self}, but the device is {device}; move it with `to_device`");
        }
        Ok(())
    }

    /// An array of this type whose elements are unspecified. `device` and `shape` must fit it.
    pub fn empty(&self, device: Device, shape: impl Into<Shape>) -> Result<Array> {
        let shape = shape.into();
        let allocate = |extents: crate::layout::Dims| {
            self.check_parts(self.dtype, &extents, device)?;
            device.allocate(Layout::contiguous(&extents, shape.order()), self.dtype)
        };
        shape.resolve(self.dtype).and_then(allocate).during("empty")
    }

    /// Checks `axes` against the rank, if there is one.
    pub(super) fn check_axes(&self, axes: &Axes) -> Result<()> {
        self.ndim().map_or(Ok(()), |ndim| axes.resolve(ndim).map(drop))
    }

    /// The type of the arrays that are of both types, if there are any.
    pub(super) fn meet(&self, other: &Self) -> Option<Self> {
        fn both<T: PartialEq + Copy>(a: Option<T>, b: Option<T>) -> Option<Option<T>> {
            (a.is_none() || b.is_none() || a == b).then_some(a.or(b))
        }
        both(Some(self.dtype), Some(other.dtype)).and(both(self.ndim(), other.ndim()))?;
        let extents = match (self.extents(), other.extents()) {
            (Some(a), Some(b)) => {
                Some(a.iter().zip(b).map(|(&a, &b)| both(a, b)).collect::<Option<_>>()?)
            }
            (a, b) => a.or(b).map(<[_]>::to_vec),
        };
        Some(Self { dtype: self.dtype, extents, device: both(self.device, other.device)? })
    }
}

/// Shows, for example, `float32 (?, 3) on cuda0`.
impl fmt::Display for ArrayType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.dtype)?;
        if let Some(extents) = self.extents() {
            let text = |extent: &Option<usize>| extent.map_or("?".into(), |n| n.to_string());
            write!(f, " {}", Tuple(&extents.iter().map(text).collect::<Vec<_>>()))?;
        }
        self.device.map_or(Ok(()), |device| write!(f, " on {device}"))
    }
}
