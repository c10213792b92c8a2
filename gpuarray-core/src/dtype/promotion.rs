//! NumPy 2's promotion (NEP 50) and casting rules.

use super::{DType, Kind};
use crate::error::{Result, bail};

/// How much a cast may lose, as in `numpy.can_cast`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Casting {
    /// The dtypes must be equal.
    No,
    /// Values are preserved. As in NumPy, 64-bit integers to f64 count as safe.
    Safe,
    /// Safe casts, and narrowing ones within a kind or up to a higher kind.
    SameKind,
    /// Any cast.
    Unsafe,
}

/// What an output dtype cannot hold of a result, from [`derive_out_dtype`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Loss {
    /// A complex result goes to a real dtype.
    ImaginaryPart,
    /// A floating-point result goes to an integer dtype or `bool`.
    Fraction,
    /// The output has less range or precision.
    Narrowing,
}

impl DType {
    /// Whether `casting` allows a cast from this dtype to `to`, like `numpy.can_cast`.
    pub fn can_cast(self, to: DType, casting: Casting) -> bool {
        match casting {
            Casting::No => self == to,
            Casting::Safe => self.fits_in(to),
            Casting::SameKind => self.kind() <= to.kind(),
            Casting::Unsafe => true,
        }
    }

    fn fits_in(self, to: DType) -> bool {
        let (from_size, to_size) = (self.real_part().itemsize(), to.real_part().itemsize());
        match (self.kind(), to.kind()) {
            (from, into) if from > into => false,
            (Kind::Bool, _) => true,
            (Kind::Float, Kind::Complex) => from_size <= to_size,
            _ => self == to || from_size < to_size || to.real_part() == DType::F64,
        }
    }

    /// The narrowest dtype that holds both.
    #[inline]
    pub(crate) fn promote(self, other: DType) -> DType {
        if self == other { self } else { narrowest_holding(&[self, other]) }
    }

    /// The narrowest floating-point dtype that holds this one, in which NumPy takes its sine.
    pub(crate) fn to_inexact(self) -> DType {
        if self.is_inexact() { self } else { self.promote(DType::F16) }
    }
}

fn narrowest_holding(dtypes: &[DType]) -> DType {
    let holds_all = |wide: &DType| dtypes.iter().all(|dtype| dtype.fits_in(*wide));
    DType::ALL.iter().copied().find(holds_all).unwrap_or(DType::ComplexF64)
}

/// The dtype that arrays of these dtypes promote to, like `numpy.result_type`.
///
/// # Errors
/// [`ErrorKind::Value`](crate::ErrorKind::Value) if `dtypes` is empty.
///
/// ```
/// use gpuarray::{DType, result_type};
/// assert_eq!(result_type(&[DType::I32, DType::F32])?, DType::F64);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn result_type(dtypes: &[DType]) -> Result<DType> {
    if dtypes.is_empty() {
        bail!(Value, "result_type: needs at least one dtype");
    }
    Ok(narrowest_holding(dtypes))
}

/// The dtype of a computation's output, and what it loses of the inputs' [`result_type`].
///
/// The dtype is `out` if given, else that result type, which loses nothing.
///
/// # Errors
/// [`ErrorKind::Value`](crate::ErrorKind::Value) if `inputs` is empty.
///
/// ```
/// use gpuarray::{DType, Loss, derive_out_dtype};
/// let derived = derive_out_dtype(Some(DType::F32), &[DType::ComplexF32, DType::F32])?;
/// assert_eq!(derived, (DType::F32, Some(Loss::ImaginaryPart)));
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn derive_out_dtype(out: Option<DType>, inputs: &[DType]) -> Result<(DType, Option<Loss>)> {
    let natural = result_type(inputs)?;
    let out = out.unwrap_or(natural);
    let loss = if natural.fits_in(out) {
        None
    } else if natural.is_complex() && !out.is_complex() {
        Some(Loss::ImaginaryPart)
    } else if natural.is_inexact() && !out.is_inexact() {
        Some(Loss::Fraction)
    } else {
        Some(Loss::Narrowing)
    };
    Ok((out, loss))
}
