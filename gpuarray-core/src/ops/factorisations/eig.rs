//! The eigenvalues of general matrices, which are found on the host.

use super::host::{download, upload};
use super::host_spectra::{Form, spectra};
use super::matrices::{at, in_c_order, split, squares, stacked, transposed};
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result};

/// The eigenvalues of each matrix, and its right eigenvectors as columns, like `numpy.linalg.eig`.
/// Both are always complex, and in no particular order. It runs on the host, whatever the device.
///
/// # Errors
/// If a matrix is not square, or not finite.
///
/// ```
/// use gpuarray::Complex;
/// let turn = gpuarray::device("cpu")?.from_slice(&[0.0, -1.0, 1.0, 0.0])?.reshape((2, 2))?;
/// let (values, _vectors) = gpuarray::linalg::eig(&turn)?;
/// assert_eq!(values.to_vec::<Complex<f64>>()?, [Complex::I, -Complex::<f64>::I]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn eig(a: &Array) -> Result<(Array, Array)> {
    let both = |(values, vectors): (_, Option<_>)| (values, vectors.expect("they were asked for"));
    spectrum(a, true).map(both).during("eig")
}

/// The eigenvalues alone, like `numpy.linalg.eigvals`.
///
/// # Errors
/// As for [`eig()`].
pub fn eigvals(a: &Array) -> Result<Array> {
    spectrum(a, false).map(|(values, _)| values).during("eigvals")
}

fn spectrum(a: &Array, has_vectors: bool) -> Result<(Array, Option<Array>)> {
    let a = squares(a)?;
    let ((batch, [n, _]), is_complex) = (split(&a), a.dtype().is_complex());
    let (elements, size) = (download(&transposed(&a)?)?, (n * n) << u8::from(is_complex));
    if let Some(place) = elements.iter().position(|part| !part.is_finite()) {
        return Err(at(place / size, batch, "Array must not contain infs or NaNs"));
    }
    let form = if is_complex { Form::Complex } else { Form::Real };
    let [values, vectors] = spectra((elements, form), (batch, n), has_vectors)?;
    let (device, dtype) = (a.device(), a.dtype().promote(DType::ComplexF32));
    let vectors =
        has_vectors.then(|| in_c_order(transposed(&upload(device, &vectors, a.shape(), dtype)?)?));
    Ok((upload(device, &values, &stacked(batch, &[n]), dtype)?, vectors.transpose()?))
}
