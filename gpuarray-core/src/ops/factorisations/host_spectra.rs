//! The eigenvalue problems that are solved on the host, whatever the device.

use crate::error::{Error, Result, error};

/// How each matrix of a stack is given.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// By columns. Its results are complex.
    Real,
    /// The same, with two numbers for each element.
    Complex,
    /// It is real and symmetric, and given as its diagonal and the one below.
    Tridiagonal,
}

/// The error of a build that leaves out the host's routines.
pub fn no_factorisations() -> Error {
    error!(
        Unsupported,
        "this build cannot factorise on the host; enable gpuarray's feature `factorisations`"
    )
}

/// The values, and any vectors, of a stack of matrices of order `n`.
#[cfg(feature = "factorisations")]
pub(super) fn spectra(
    (mut elements, form): (Vec<f64>, Form),
    (batch, n): (&[usize], usize),
    has_vectors: bool,
) -> Result<[Vec<f64>; 2]> {
    use bytemuck::cast_slice_mut;
    use gpuarray_lapack::{Lapack, Workspace, tridiagonal_eigh};
    use num_complex::Complex64;

    use crate::runtime::host::{check_room, zeroed};

    let (count, line) = (batch.iter().product::<usize>(), n << u8::from(form != Form::Tridiagonal));
    let (mut values, mut vectors) =
        (zeroed(count * line)?, zeroed(if has_vectors { count * line * n } else { 0 })?);
    check_room(Workspace::MATRICES * n * line * size_of::<f64>())?;
    let size = elements.len() / count.max(1);
    let found = crate::runtime::interrupts::blocking(move || {
        let (work, mut each_vectors) =
            (&mut Workspace::new(1), vectors.chunks_mut((line * n).max(1)));
        for (index, values) in values.chunks_mut(line.max(1)).enumerate() {
            let (a, vectors) = (&mut elements[index * size..][..size], each_vectors.next());
            let outcome = match form {
                Form::Real => {
                    f64::eig(a, cast_slice_mut(values), vectors.map(cast_slice_mut), work)
                }
                Form::Complex => {
                    let (a, values) = (cast_slice_mut(a), cast_slice_mut(values));
                    Complex64::eig(a, values, vectors.map(cast_slice_mut), work)
                }
                Form::Tridiagonal => tridiagonal_eigh(a, values, vectors, work),
            };
            outcome.or(Err(index))?;
        }
        Ok([values, vectors])
    })?;
    found.map_err(|index| super::matrices::at(index, batch, "Eigenvalues did not converge"))
}

#[cfg(not(feature = "factorisations"))]
pub(super) fn spectra(_: (Vec<f64>, Form), _: (&[usize], usize), _: bool) -> Result<[Vec<f64>; 2]> {
    Err(no_factorisations())
}
