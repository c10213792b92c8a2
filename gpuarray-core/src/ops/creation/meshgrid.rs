//! Coordinate matrices from coordinate vectors.

use std::borrow::Borrow;

use crate::array::Array;
use crate::error::{During, Result};
use crate::layout::{Dims, Order};

/// Which axis [`meshgrid`] gives to each of the first two vectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MeshIndexing {
    /// The first runs along each row and the second down each column, as in a plot.
    #[default]
    Xy,
    /// Each vector runs along the axis of its own number.
    Ij,
}

/// Each vector repeated over the axes of all the others, like `numpy.meshgrid`. Other arrays are
/// flattened first. The results are copies, which take no memory when fused.
///
/// # Errors
/// If the devices differ, or the results would be too large to address.
///
/// ```
/// use gpuarray::{MeshIndexing, meshgrid};
/// let cpu = gpuarray::device("cpu")?;
/// let (x, y) = (cpu.from_slice(&[1, 2, 3])?, cpu.from_slice(&[10, 20])?);
/// let grid = meshgrid(&[x, y], MeshIndexing::Xy)?;
/// assert_eq!((&grid[0] + &grid[1]).to_vec::<i32>()?, [11, 12, 13, 21, 22, 23]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn meshgrid(vectors: &[impl Borrow<Array>], indexing: MeshIndexing) -> Result<Vec<Array>> {
    let swaps = indexing == MeshIndexing::Xy && vectors.len() > 1;
    let swapped = |number: usize| if swaps && number < 2 { 1 - number } else { number };
    let shape: Dims =
        (0..vectors.len()).map(|axis| vectors[swapped(axis)].borrow().size()).collect();
    let spread = |number: usize| {
        let vector = vectors[number].borrow();
        vector.check_on(vectors[0].borrow().device())?;
        let extent = |axis| if axis == swapped(number) { vector.size() } else { 1 };
        let line = vector.reshape((0..shape.len()).map(extent).collect::<Vec<_>>())?;
        line.broadcast_to(&shape[..])?.try_copy(Order::C)
    };
    (0..vectors.len()).map(spread).collect::<Result<_>>().during("meshgrid")
}
