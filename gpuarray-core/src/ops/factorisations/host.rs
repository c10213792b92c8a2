//! Moves matrices to and from the routines that run on the host, in double precision.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gpuarray_lapack::{Diverged, Workspace};
use num_complex::Complex;

use super::matrices::at;
use crate::array::Array;
use crate::device::Device;
use crate::dtype::{DType, Element};
use crate::error::{Error, Result};
use crate::runtime::host::{check_room, zeroed};

/// The elements in C order, with each complex one as two.
pub(super) fn download(a: &Array) -> Result<Vec<f64>> {
    fn widened<T: Element + Pod, R: Pod + Into<f64>>(a: &Array) -> Result<Vec<f64>> {
        let elements = a.elements::<T>()?;
        let parts: &[R] = cast_slice(&elements);
        let mut wide = zeroed(parts.len())?;
        wide.iter_mut().zip(parts).for_each(|(wide, &part)| *wide = part.into());
        Ok(wide)
    }
    match a.dtype() {
        DType::F32 => widened::<f32, f32>(a),
        DType::F64 => a.elements(),
        DType::ComplexF32 => widened::<Complex<f32>, f32>(a),
        _ => widened::<Complex<f64>, f64>(a),
    }
}

/// The reverse of [`download`].
pub(super) fn upload(
    device: Device,
    parts: &[f64],
    shape: &[usize],
    dtype: DType,
) -> Result<Array> {
    fn narrowed<T: Element + Pod>(device: Device, parts: &[f64]) -> Result<Array> {
        let mut narrow: Vec<T> = zeroed(parts.len() * size_of::<f32>() / size_of::<T>())?;
        cast_slice_mut(&mut narrow)
            .iter_mut()
            .zip(parts)
            .for_each(|(to, &from): (&mut f32, _)| *to = from as f32);
        device.from_slice(&narrow)
    }
    let flat = match dtype {
        DType::F32 => narrowed::<f32>(device, parts),
        DType::F64 => device.from_slice(parts),
        DType::ComplexF32 => narrowed::<Complex<f32>>(device, parts),
        _ => device.from_slice::<Complex<f64>>(cast_slice(parts)),
    };
    flat?.reshape(shape)
}

/// The values and any vectors of `count` matrices of order `n`, each number in so many `parts`. `find`
/// gives those of one matrix, from its number.
pub(super) fn spectra(
    (batch, n): (&[usize], usize),
    (parts, has_vectors): (usize, bool),
    mut find: impl FnMut(usize, &mut [f64], Option<&mut [f64]>, &mut Workspace) -> Result<(), Diverged>
    + Send
    + 'static,
) -> Result<[Vec<f64>; 2]> {
    let (count, line) = (batch.iter().product::<usize>(), n * parts);
    let (mut values, mut vectors) =
        (zeroed(count * line)?, zeroed(if has_vectors { count * line * n } else { 0 })?);
    check_room(Workspace::MATRICES * n * line * size_of::<f64>())?;
    let found = crate::runtime::interrupts::blocking(move || {
        let (mut work, mut each_vectors) =
            (Workspace::new(1), vectors.chunks_mut((line * n).max(1)));
        for (index, values) in values.chunks_mut(line.max(1)).enumerate() {
            find(index, values, each_vectors.next(), &mut work).or(Err(index))?;
        }
        Ok([values, vectors])
    })?;
    found.map_err(|index| -> Error { at(index, batch, "Eigenvalues did not converge") })
}
