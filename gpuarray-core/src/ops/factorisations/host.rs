//! Moves matrices to and from the routines that run on the host, in double precision.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_complex::Complex;

use crate::array::Array;
use crate::device::Device;
use crate::dtype::{DType, Element};
use crate::error::Result;
use crate::runtime::host::zeroed;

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
