//! Cosine and sine transforms, beside the Fourier transforms, like `scipy.fft`.
//!
//! As with [`fft()`], one function serves one axis or many. Floats of up to 32 bits are transformed
//! in single precision, and all else in double.
//!
//! ```
//! use gpuarray::assert_close;
//! use gpuarray::scipy::fft::{Basis, Norm, Type, dct, idct};
//! let block = gpuarray::device("cpu")?.from_nested([[1.0, 2.0], [3.0, 5.0]])?;
//! let basis = Basis::new(Type::II).axes(..).norm(Norm::Ortho);
//! let coefficients = dct(&block, &basis)?;
//! assert_close!(coefficients, [[5.5, -1.5], [-2.5, 0.5]]);
//! assert_close!(idct(&coefficients, &basis)?, block);
//! # Ok::<(), gpuarray::Error>(())
//! ```

mod basis;
mod cosines;
mod lengths;

pub use basis::{Basis, Type};
use basis::{Direction, Wave};
pub use gpuarray_core::fft::*;
use gpuarray_core::internal::During;
use gpuarray_core::{Array, Result};
pub use lengths::{next_fast_len, next_fast_real_len};

/// The discrete cosine transform, like `scipy.fft.dct` and `dctn`.
///
/// # Errors
/// If an axis is out of range or repeated, the lengths do not pair with the axes, or a length is
/// below 1, or below 2 for type I.
#[doc(alias = "dctn")]
pub fn dct(x: &Array, basis: &Basis) -> Result<Array> {
    basis.transform(x, Wave::Cosine, Direction::Forward).during("dct")
}

/// The inverse of [`dct`] with the same `basis`, like `scipy.fft.idct` and `idctn`.
///
/// # Errors
/// As for [`dct`].
#[doc(alias = "idctn")]
pub fn idct(x: &Array, basis: &Basis) -> Result<Array> {
    basis.transform(x, Wave::Cosine, Direction::Inverse).during("idct")
}

/// The discrete sine transform, like `scipy.fft.dst` and `dstn`.
///
/// # Errors
/// As for [`dct`], but any type takes a length of 1.
#[doc(alias = "dstn")]
pub fn dst(x: &Array, basis: &Basis) -> Result<Array> {
    basis.transform(x, Wave::Sine, Direction::Forward).during("dst")
}

/// The inverse of [`dst`] with the same `basis`, like `scipy.fft.idst` and `idstn`.
///
/// # Errors
/// As for [`dst`].
#[doc(alias = "idstn")]
pub fn idst(x: &Array, basis: &Basis) -> Result<Array> {
    basis.transform(x, Wave::Sine, Direction::Inverse).during("idst")
}
