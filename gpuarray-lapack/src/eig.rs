//! The eigenvalues and eigenvectors of a general matrix.

use bytemuck::cast_slice;
use faer::diag::DiagMut;
use faer::linalg::evd::{self, ComputeEigenvectors};
use num_complex::Complex64;

use crate::balance::{Balance, balance};
use crate::inverse_iteration::mend;
use crate::number::Number;
use crate::spectra::{power_of_two_below, wanted};
use crate::{Diverged, Workspace, matrix, matrix_mut};

pub(crate) fn eig<T: Number>(
    a: &mut [T],
    values: &mut [Complex64],
    mut vectors: Option<&mut [Complex64]>,
    work: &mut Workspace,
) -> Result<(), Diverged> {
    let n = values.len();
    let original = vectors.is_some().then(|| Vec::from_iter(a.iter().map(|x| x.complex())));
    let balanced = balance(a, n);
    let unit = normalise(a);
    // faer does not say when its iteration gives up, and only leaves values unset.
    values.fill(f64::NAN.into());
    match T::IS_REAL {
        true => of_real(cast_slice(a), values, vectors.as_deref_mut(), work),
        false => of_complex(cast_slice(a), values, vectors.as_deref_mut(), work),
    }?;
    if values.iter().any(|value| value.is_nan()) {
        return Err(Diverged);
    }
    if let Some((vectors, mut original)) = vectors.zip(original) {
        vectors.chunks_exact_mut(n).for_each(|vector| restore(vector, &balanced));
        let ratio = unit / normalise(&mut original);
        mend(
            &original,
            &Vec::from_iter(values.iter().map(|value| value * ratio)),
            vectors,
            T::IS_REAL,
            work,
        );
        for (vector, value) in vectors.chunks_exact_mut(n).zip(&*values) {
            standardise(vector, T::IS_REAL && value.im == 0.0);
        }
    }
    values.iter_mut().for_each(|value| *value *= unit);
    Ok(())
}

/// Divides by a power of two near the largest magnitude, and gives that.
fn normalise<T: Number>(elements: &mut [T]) -> f64 {
    let largest = elements.iter().fold(0f64, |most, x| most.max(x.re().abs()).max(x.im().abs()));
    let unit = power_of_two_below(largest);
    elements.iter_mut().for_each(|x| *x = x.scaled(unit.recip()));
    unit
}

fn of_complex(
    a: &[Complex64],
    values: &mut [Complex64],
    vectors: Option<&mut [Complex64]>,
    work: &mut Workspace,
) -> Result<(), Diverged> {
    let (n, par, right) = (values.len(), work.par, wanted(vectors.is_some()));
    let needed =
        evd::evd_scratch::<Complex64>(n, ComputeEigenvectors::No, right, par, Default::default());
    let (s, u) = (DiagMut::from_slice_mut(values), vectors.map(|u| matrix_mut(u, n)));
    evd::evd_cplx(matrix(a, n), s, None, u, par, work.stack(needed), Default::default())
        .or(Err(Diverged))
}

/// Each conjugate pair has the one with the positive imaginary part first.
fn of_real(
    a: &[f64],
    values: &mut [Complex64],
    vectors: Option<&mut [Complex64]>,
    work: &mut Workspace,
) -> Result<(), Diverged> {
    let (n, par, right) = (values.len(), work.par, wanted(vectors.is_some()));
    let needed =
        evd::evd_scratch::<f64>(n, ComputeEigenvectors::No, right, par, Default::default());
    let (mut re, mut im) = (vec![f64::NAN; n], vec![0.0; n]);
    let mut parts = vectors.is_some().then(|| vec![0.0; n * n]);
    let [s_re, s_im] = [&mut re[..], &mut im].map(DiagMut::from_slice_mut);
    let (u, stack) = (parts.as_mut().map(|u| matrix_mut(u, n)), work.stack(needed));
    evd::evd_real(matrix(a, n), s_re, s_im, None, u, par, stack, Default::default())
        .or(Err(Diverged))?;

    let (mut k, mut both) = (0, vectors.zip(parts));
    while k < n {
        let is_pair = im[k] != 0.0;
        for (j, sign) in [(k, 1.0), (k + 1, -1.0)].into_iter().take(1 + usize::from(is_pair)) {
            values[j] = Complex64::new(re[k], sign * im[k].abs());
            let Some((vectors, parts)) = &mut both else { continue };
            for (i, x) in vectors[j * n..][..n].iter_mut().enumerate() {
                let imaginary = if is_pair { parts[(k + 1) * n + i] } else { 0.0 };
                *x = Complex64::new(parts[k * n + i], sign * im[k].signum() * imaginary);
            }
        }
        k += 1 + usize::from(is_pair);
    }
    Ok(())
}

/// Undoes the balancing.
fn restore(vector: &mut [Complex64], Balance { order, scales }: &Balance) {
    normalise(vector);
    let balanced = vector.to_vec();
    for ((x, &row), scale) in balanced.into_iter().zip(order).zip(scales) {
        vector[row] = x * scale;
    }
    normalise(vector);
}

/// As in LAPACK, the norm is 1 and the largest element is real.
fn standardise(vector: &mut [Complex64], is_real: bool) {
    normalise(vector);
    let norm = vector.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt();
    let larger =
        |a: usize, b: usize| if vector[b].norm_sqr() > vector[a].norm_sqr() { b } else { a };
    let largest = (0..vector.len()).fold(0, larger);
    let turn =
        if is_real { Complex64::ONE } else { vector[largest].conj() / vector[largest].norm() };
    vector.iter_mut().for_each(|x| *x = *x * turn / norm);
    vector[largest].im = 0.0;
}
