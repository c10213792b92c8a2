//! The cross and Kronecker products, and powers of a matrix.

use crate::array::Array;
use crate::error::{During, Result, bail};
use crate::layout::{Dims, Order, Tuple, broadcast_shapes};
use crate::ops::elementwise::functions as f;

/// # Products: cross, Kronecker and powers
impl Array {
    /// The cross product of the 3-vectors along `axis`, like `numpy.linalg.cross`.
    ///
    /// Each operand, and the result, counts `axis` among its own axes. The other axes broadcast.
    ///
    /// # Errors
    /// Unless both have 3 elements along `axis` and the other axes broadcast, or if both are `bool`.
    ///
    /// ```
    /// let cpu = gpuarray::device("cpu")?;
    /// let (x, y) = (cpu.from_slice(&[2, 0, 0])?, cpu.from_slice(&[0, 3, 0])?);
    /// assert_eq!(x.cross(&y, -1)?.to_vec::<i32>()?, [0, 0, 6]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn cross(&self, other: &Array, axis: isize) -> Result<Array> {
        cross(self, other, axis).during("cross")
    }

    /// The Kronecker product, like `numpy.kron`: a block of `other` times each element.
    ///
    /// # Errors
    /// If the devices differ, or the result would be too large to address.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 10])?;
    /// assert_eq!(a.kron(&(&a + 1))?.to_vec::<i32>()?, [2, 11, 20, 110]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn kron(&self, other: &Array) -> Result<Array> {
        kron(self, other).during("kron")
    }

    /// Each matrix in the last two axes to the power `exponent`, like `numpy.linalg.matrix_power`.
    /// It squares repeatedly, and the dtype stays, so integers wrap.
    ///
    /// # Errors
    /// Unless the array has two axes or more, and the last two are equal.
    ///
    /// ```
    /// let step = gpuarray::device("cpu")?.from_slice(&[1, 1, 1, 0])?.reshape((2, 2))?;
    /// assert_eq!(step.matrix_power(10)?.to_vec::<i32>()?, [89, 55, 55, 34]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn matrix_power(&self, exponent: u64) -> Result<Array> {
        matrix_power(self, exponent).during("matrix_power")
    }
}

fn cross(a: &Array, b: &Array, axis: isize) -> Result<Array> {
    let (left, right) = (a.moveaxis(axis, -1)?, b.moveaxis(axis, -1)?);
    let are_vectors = [&left, &right].iter().all(|x| x.shape().ends_with(&[3]));
    let Some(shape) = broadcast_shapes(left.shape(), right.shape()).ok().filter(|_| are_vectors)
    else {
        let (a, b) = (Tuple(a.shape()), Tuple(b.shape()));
        bail!(Shape, "shapes {a} and {b} must have 3 along axis {axis}, and otherwise broadcast");
    };
    let ahead = |x: &Array, places: isize| x.broadcast_to(&shape[..])?.roll(-places, -1);
    let term = |i, j| f::multiply(ahead(&left, i)?, ahead(&right, j)?);
    f::subtract(term(1, 2)?, term(2, 1)?)?.into_order(Order::C)?.moveaxis(-1, axis)
}

fn kron(a: &Array, b: &Array) -> Result<Array> {
    const UNIT: (usize, isize) = (1, 0);
    let ndim = a.ndim().max(b.ndim());
    let [of_a, of_b] = [a, b].map(|x| {
        Vec::from_iter(std::iter::repeat_n(UNIT, ndim - x.ndim()).chain(x.layout().axes()))
    });
    // Each axis splits into the block and the place in it. Those of length 1 would only add rank.
    let split = of_a.iter().zip(&of_b).flat_map(|(&block, &place)| [(block, UNIT), (UNIT, place)]);
    let (blocks, places): (Vec<_>, Vec<_>) = split.filter(|(a, b)| (a.0, b.0) != (1, 1)).unzip();
    let products = f::multiply(a.with_axes(blocks), b.with_axes(places))?;
    let shape: Dims = of_a.iter().zip(&of_b).map(|(block, place)| block.0 * place.0).collect();
    products.reshape(&shape[..])
}

fn matrix_power(a: &Array, exponent: u64) -> Result<Array> {
    let side = match *a.shape() {
        [.., rows, columns] if rows == columns => rows,
        _ => bail!(Shape, "shape {} does not end in a square matrix", Tuple(a.shape())),
    };
    let Some(highest_bit) = exponent.checked_ilog2() else {
        return a
            .device()
            .eye(side, side, 0, a.dtype())?
            .broadcast_to(a.shape())?
            .try_copy(Order::C);
    };
    let step = |power: Array, bit: u32| {
        let square = power.matmul(&power)?;
        if exponent >> bit & 1 == 1 { square.matmul(a) } else { Ok(square) }
    };
    (0..highest_bit)
        .rev()
        .try_fold(if exponent == 1 { a.try_copy(Order::C)? } else { a.view() }, step)
}
