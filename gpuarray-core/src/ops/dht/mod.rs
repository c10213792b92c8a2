//! The discrete harmonic transform: between the modes of a harmonic oscillator and a grid.
//!
//! This is Reikna's DHT, not the Hartley transform. The modes are the orthonormal functions
//! `φ[m](x) = H[m](x) exp(-x²/2) / sqrt(2^m m! sqrt(π))`, with the physicists' Hermite polynomials.
//!
//! ```
//! use gpuarray::dht::{Dht, harmonic};
//! use gpuarray::DType;
//! let (cpu, dht) = (gpuarray::device("cpu")?, Dht::new(4, 1, 0)?);
//! let samples = 3 * harmonic(2, &dht.grid(cpu, DType::F64)?)?;
//! let modes = dht.forward(&samples, 0)?;
//! assert_eq!(modes.round().to_vec::<f64>()?, [0.0, 0.0, 3.0, 0.0]);
//! assert!((dht.inverse(&modes, 0)? - samples).abs().max(..)?.item::<f64>()? < 1e-14);
//! # Ok::<(), gpuarray::Error>(())
//! ```

mod harmonic;
mod hermite;

use std::fmt;
use std::sync::{Mutex, PoisonError};

pub use harmonic::harmonic;

use crate::array::Array;
use crate::device::Device;
use crate::dtype::{DType, Native};
use crate::error::{During, Result, bail};
use crate::layout::{Axes, Dims, Tuple};
use crate::ops::reductions::reduce::mean_dtype;
use crate::runtime::interrupts;
use crate::with_element;

/// The grid takes time, and each matrix memory, as the square of this: seconds and gigabytes.
const MOST_POINTS: usize = 1 << 15;

/// The transform between a number of modes and their grid, along any axes.
///
/// Each axis takes one matrix product. The matrices stay on the devices that have used them until
/// this is dropped. For axes of different sizes, apply a `Dht` for each in turn.
pub struct Dht {
    modes: usize,
    /// The position and the weight of each point.
    nodes: Vec<(f64, f64)>,
    matrices: Mutex<Vec<(Direction, Array)>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Inverse,
}

impl Dht {
    /// The transform for `modes` modes, on a grid where [`forward`](Self::forward) is exact for
    /// the `order`-th power of a function of those modes.
    ///
    /// The grid has `(modes - 1) * (order + 1) / 2 + 1 + add_points` points, at the Gauss-Hermite
    /// roots times `sqrt(2 / (order + 1))`.
    ///
    /// # Errors
    /// If `modes` or `order` is 0, or the grid would have over 32768 points.
    pub fn new(modes: usize, order: usize, add_points: usize) -> Result<Self> {
        if modes == 0 || order == 0 {
            bail!(Value, "dht: there are {modes} modes at order {order}; both must be at least 1");
        }
        let points = (modes as u128 - 1) * (order as u128 + 1) / 2 + 1 + add_points as u128;
        if points > MOST_POINTS as u128 {
            bail!(
                Value,
                "dht: {modes} modes at order {order} with {add_points} added points need a grid \
                 of {points}, but the most is {MOST_POINTS}"
            );
        }
        let scale = (2.0 / (order as f64 + 1.0)).sqrt();
        let nodes = hermite::quadrature(points as usize)?.into_iter();
        let nodes = nodes.map(|(root, weight)| (scale * root, scale * weight)).collect();
        Ok(Self { modes, nodes, matrices: Mutex::default() })
    }

    /// The number of modes.
    pub fn modes(&self) -> usize {
        self.modes
    }

    /// The number of points in the grid.
    pub fn points(&self) -> usize {
        self.nodes.len()
    }

    /// The positions `x` of the points, in ascending order: Reikna's `get_spatial_grid`.
    ///
    /// # Errors
    /// If `dtype` is not floating-point, the device lacks it, or memory runs out.
    pub fn grid(&self, device: Device, dtype: DType) -> Result<Array> {
        upload(device, dtype, self.points(), self.nodes.iter().map(|&(x, _)| x)).during("dht grid")
    }

    /// The weights `w` of the points, with which a sum over the grid stands for an integral.
    ///
    /// # Errors
    /// As for [`grid`](Self::grid).
    pub fn weights(&self, device: Device, dtype: DType) -> Result<Array> {
        let weights = self.nodes.iter().map(|&(_, weight)| weight);
        upload(device, dtype, self.points(), weights).during("dht weights")
    }

    /// The modes of `samples` on the grid: `Σ[j] w[j] φ[m](x[j]) samples[j]` along each of `axes`.
    ///
    /// A real or complex floating-point dtype is kept, and any other gives f64. f16 and bf16 are
    /// computed in f32.
    ///
    /// # Errors
    /// If an axis is out of range, repeated or not of size [`points`](Self::points), or memory
    /// runs out.
    pub fn forward(&self, samples: &Array, axes: impl Into<Axes>) -> Result<Array> {
        self.transform(samples, axes.into(), Direction::Forward).during("dht forward")
    }

    /// The samples of `modes` on the grid: `Σ[m] φ[m](x[j]) modes[m]` along each of `axes`.
    ///
    /// # Errors
    /// As for [`forward`](Self::forward), but each axis must be of size [`modes`](Self::modes).
    pub fn inverse(&self, modes: &Array, axes: impl Into<Axes>) -> Result<Array> {
        self.transform(modes, axes.into(), Direction::Inverse).during("dht inverse")
    }

    fn transform(&self, input: &Array, axes: Axes, direction: Direction) -> Result<Array> {
        let (length, unit) = match direction {
            Direction::Forward => (self.points(), "points"),
            Direction::Inverse => (self.modes, "modes"),
        };
        let axes = axes.resolve(input.ndim())?;
        if let Some(axis) = axes.iter().find(|&&axis| input.shape()[axis] != length) {
            let shape = Tuple(input.shape());
            bail!(Shape, "axis {axis} of shape {shape} does not match the {length} {unit}");
        }
        let dtype = mean_dtype(input);
        if axes.is_empty() {
            return input.cast(dtype);
        }
        let matrix = self.matrix(direction, input.device(), dtype.widened())?;
        let start = input.view().into_dtype(dtype.widened())?;
        axes.into_iter().try_fold(start, |x, axis| apply(&matrix, &x, axis))?.into_dtype(dtype)
    }

    /// The matrix that transforms a column.
    fn matrix(&self, direction: Direction, device: Device, dtype: DType) -> Result<Array> {
        let mut matrices = self.matrices.lock().unwrap_or_else(PoisonError::into_inner);
        let is_wanted = |(of, matrix): &&(Direction, Array)| {
            (*of, matrix.device(), matrix.dtype()) == (direction, device, dtype)
        };
        if let Some((_, matrix)) = matrices.iter().find(is_wanted) {
            return Ok(matrix.view());
        }
        let is_forward = direction == Direction::Forward;
        let values = self.nodes.iter().flat_map(|&(x, weight)| {
            let factor = if is_forward { weight } else { 1.0 };
            hermite::mode_functions(x).take(self.modes).map(move |value| factor * value)
        });
        let by_point = upload(device, dtype, self.points() * self.modes, values)?;
        let by_point = by_point.reshape((self.points(), self.modes))?;
        let matrix = if is_forward { by_point.transpose() } else { by_point };
        matrices.push((direction, matrix.view()));
        Ok(matrix)
    }
}

impl fmt::Debug for Dht {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Dht({} modes, {} points)", self.modes, self.points())
    }
}

/// `matrix` times each line of `x` along `axis`. The axis stays in place, so nothing is transposed.
fn apply(matrix: &Array, x: &Array, axis: usize) -> Result<Array> {
    // What reads a product can be its epilogue only if no reshape comes in between.
    match x.shape()[axis + 1..] {
        [] => return x.matmul(&matrix.transpose()),
        [columns] if columns > 1 => return matrix.matmul(x),
        _ => {}
    }
    let mut shape = Dims::from_slice(x.shape());
    let length = std::mem::replace(&mut shape[axis], matrix.shape()[0]);
    let [before, after] = [&shape[..axis], &shape[axis + 1..]].map(|s| s.iter().product::<usize>());
    let product = match after {
        1 => x.reshape((before, length))?.matmul(&matrix.transpose())?,
        _ => matrix.matmul(&x.reshape((before, length, after))?)?,
    };
    product.reshape(&shape[..])
}

/// The `count` `values` as a 1-D array. They are rounded on the host, as the device may lack f64.
fn upload(
    device: Device,
    dtype: DType,
    count: usize,
    mut values: impl Iterator<Item = f64>,
) -> Result<Array> {
    if !dtype.is_inexact() {
        bail!(DType, "{dtype} is not a floating-point dtype");
    }
    device.info().check_dtype(dtype)?;
    with_element!(dtype, T => device.from_chunks(count.into(), dtype, |chunk| {
        for (slot, value) in chunk.chunks_exact_mut(size_of::<T>()).zip(&mut values) {
            slot.copy_from_slice(T::as_bytes(&[value.cast::<T>()]));
        }
        interrupts::poll()
    }))
}
