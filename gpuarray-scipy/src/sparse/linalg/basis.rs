//! An orthonormal basis of a Krylov space.

use gpuarray_core::{Array, Complex, DType, Device, Index, Kind, Result, checked as f, concat};

use super::operator::{conjugate, norm, normalised};
use crate::sparse::vectors::{cast, part};

/// Its vectors are the rows of a matrix.
pub struct Basis(Array);

impl Basis {
    pub fn new(device: Device, shape: [usize; 2], dtype: DType) -> Result<Self> {
        device.zeros(shape, dtype).map(Self)
    }

    /// A copy of a vector.
    pub fn get(&self, place: usize) -> Result<Array> {
        self.0.index([Index::from(place)])?.try_copy(Default::default())
    }

    pub fn set(&self, place: usize, vector: Array) -> Result<()> {
        self.0.at([Index::from(place)]).set(vector)
    }

    /// A view of the first vectors.
    pub fn first(&self, count: usize) -> Result<Array> {
        part(&self.0, 0, count)
    }

    /// Makes vector `count` from the part of `w` that is orthogonal to those before it. Gives the
    /// coordinates of `w` along all of them, for one wait.
    ///
    /// Classical Gram-Schmidt, done twice, is as accurate as the modified form, and its launches do
    /// not grow with the basis.
    pub fn extend(&self, count: usize, mut w: Array) -> Result<Vec<Complex<f64>>> {
        let mut coordinates = w.device().zeros(count, w.dtype())?;
        for _ in 0..if count == 0 { 0 } else { 2 } {
            let basis = self.first(count)?;
            let along = conjugate(&basis.matmul(&conjugate(&w)?)?)?;
            w = f::subtract(w, along.matmul(&basis)?)?;
            coordinates = f::add(coordinates, along)?;
        }
        let length = norm(&w)?;
        let all = concat(&[coordinates, cast(&length, w.dtype())?.reshape(1)?], 0)?.to_vec()?;
        self.set(count, normalised(&w, &length)?)?;
        Ok(all)
    }

    /// The sum of the first vectors, with these weights.
    pub fn combination(&self, weights: &[Complex<f64>]) -> Result<Array> {
        let (device, all) = (self.0.device(), weights.iter());
        // They are rounded on the host, since the device may lack f64.
        let weights = match (self.0.dtype(), self.0.dtype().kind()) {
            (DType::F32, _) => device.from_slice(&Vec::from_iter(all.map(|it| it.re as f32))),
            (_, Kind::Float) => device.from_slice(&Vec::from_iter(all.map(|it| it.re))),
            (DType::ComplexF32, _) => {
                let rounded = all.map(|it| Complex::new(it.re as f32, it.im as f32));
                device.from_slice(&Vec::from_iter(rounded))
            }
            _ => device.from_slice(weights),
        }?;
        weights.matmul(&self.first(weights.size())?)
    }
}

/// The Euclidean length, with no overflow on the way.
pub fn length(coordinates: &[Complex<f64>]) -> f64 {
    coordinates.iter().fold(0.0, |total: f64, it| total.hypot(it.re).hypot(it.im))
}
