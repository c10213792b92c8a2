//! The products beside `matmul`: `vecdot`, `outer`, `dot` and `tensordot`.

use std::cmp::Reverse;

use crate::array::Array;
use crate::error::{During, Result, bail};
use crate::layout::ShortSort;
use crate::layout::{
    Axes, Dims, Integer, Order, Tuple, broadcast_shapes, checked_size, resolve_axis,
};
use crate::ops::elementwise::functions as f;

/// The axes that [`Array::tensordot`] sums over.
///
/// A count `n` pairs the last `n` axes of the first array with the first `n` of the second. A
/// tuple names the axes of each, as in `(1, 0)` or `([0, 2], [1, -1])`.
#[derive(Clone, Debug)]
pub struct Contraction(Pairing);

#[derive(Clone, Debug)]
enum Pairing {
    Count(isize),
    Listed(Axes, Axes),
}

impl<I: Integer> From<I> for Contraction {
    fn from(count: I) -> Self {
        Self(Pairing::Count(count.to_isize()))
    }
}

impl<A: Into<Axes>, B: Into<Axes>> From<(A, B)> for Contraction {
    fn from((first, second): (A, B)) -> Self {
        Self(Pairing::Listed(first.into(), second.into()))
    }
}

impl Contraction {
    /// The axes of the shapes `a` and `b`, checked to pair off with equal extents.
    fn resolve(&self, a: &[usize], b: &[usize]) -> Result<[Dims; 2]> {
        let (a_shape, b_shape) = (Tuple(a), Tuple(b));
        let [of_a, of_b]: [Dims; 2] = match &self.0 {
            Pairing::Listed(of_a, of_b) => [of_a.resolve(a.len())?, of_b.resolve(b.len())?],
            &Pairing::Count(count) => match usize::try_from(count) {
                Ok(n) if n <= a.len().min(b.len()) => {
                    [(a.len() - n..a.len()).collect(), (0..n).collect()]
                }
                _ => bail!(Axis, "cannot sum over {count} axes of shapes {a_shape} and {b_shape}"),
            },
        };
        if !of_a.iter().map(|&axis| a[axis]).eq(of_b.iter().map(|&axis| b[axis])) {
            bail!(
                Shape,
                "axes {} of shape {a_shape} do not match axes {} of shape {b_shape}; \
                 the axes that are summed over must pair off with equal sizes",
                Tuple(&of_a),
                Tuple(&of_b)
            );
        }
        Ok([of_a, of_b])
    }
}

/// # Products: dot, outer and tensor
///
/// The result has the operands' [`result_type`](crate::result_type), so integers wrap.
/// Each fails if the operands are on different devices.
impl Array {
    /// The sum of `conj(self) * other` along `axis`, like `numpy.vecdot`.
    ///
    /// Each operand counts `axis` among its own axes, and the other axes broadcast. f16 and bf16
    /// multiply and add in f32.
    ///
    /// # Errors
    /// If either lacks `axis`, their sizes along it differ, or the other axes do not broadcast.
    ///
    /// ```
    /// let cpu = gpuarray::device("cpu")?;
    /// let rows = cpu.from_slice(&[1, 2, 3, 4])?.reshape((2, 2))?;
    /// assert_eq!(rows.vecdot(&cpu.from_slice(&[10, 1])?, -1)?.to_vec::<i32>()?, [12, 34]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn vecdot(&self, other: &Array, axis: isize) -> Result<Array> {
        vecdot(self, other, axis).during("vecdot")
    }

    /// The matrix of each element times each of `other`, like `numpy.outer`. Both are flattened.
    ///
    /// # Errors
    /// If the result would be too large to address.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2])?;
    /// assert_eq!(a.outer(&(&a * 10))?.to_vec::<i32>()?, [10, 20, 20, 40]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn outer(&self, other: &Array) -> Result<Array> {
        f::multiply(self.reshape((-1, 1))?, other.reshape(-1)?).during("outer")
    }

    /// The sum of products over the last axis and the second to last of `other`, or its only one,
    /// like `numpy.dot`. A 0-d operand multiplies each element of the other.
    ///
    /// For vectors and matrices this is [`matmul`](Self::matmul). Further axes do not broadcast:
    /// the result has those of both operands. Nothing is conjugated.
    ///
    /// # Errors
    /// If the two axes differ in size.
    ///
    /// ```
    /// use gpuarray::DType;
    /// let cpu = gpuarray::device("cpu")?;
    /// let (a, b) = (cpu.ones((2, 3, 4), DType::F32)?, cpu.ones((5, 4, 6), DType::F32)?);
    /// assert_eq!(a.dot(&b)?.shape(), [2, 3, 5, 6]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn dot(&self, other: &Array) -> Result<Array> {
        let axes = match (self.ndim(), other.ndim()) {
            (0, _) | (_, 0) => 0.into(),
            (_, ndim) => (-1, ndim.saturating_sub(2)).into(),
        };
        contract(self, other, axes).during("dot")
    }

    /// The sum of products over pairs of axes, like `numpy.tensordot`. The result has the other
    /// axes of this array, then those of `other`.
    ///
    /// It is one [`matmul`](Self::matmul). An operand is copied only if no strides can show it as
    /// a matrix.
    ///
    /// # Errors
    /// If an axis is out of range or repeated, or the axes do not pair off with equal sizes.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 4])?.reshape((2, 2))?;
    /// assert_eq!(a.tensordot(&a, 2)?.item::<i32>()?, 30);
    /// assert_eq!(a.tensordot(&a, ([0, 1], [1, 0]))?.item::<i32>()?, 29);
    /// assert_eq!(a.tensordot(&a, (0, 0))?.to_vec::<i32>()?, [10, 14, 14, 20]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn tensordot(&self, other: &Array, axes: impl Into<Contraction>) -> Result<Array> {
        contract(self, other, axes.into()).during("tensordot")
    }
}

fn vecdot(a: &Array, b: &Array, axis: isize) -> Result<Array> {
    b.check_on(a.device())?;
    let [of_a, of_b] = Contraction::from((axis, axis)).resolve(a.shape(), b.shape())?;
    // The operands line up without leaving their layouts, so that pending ones still fuse.
    let ndim = a.ndim().max(b.ndim());
    let place = resolve_axis(axis, ndim)?;
    let lined_up = |x: &Array, axis: usize| {
        let padding = std::iter::repeat_n((1, 0), ndim - x.ndim());
        let mut axes: Vec<_> = padding.chain(x.layout().axes()).collect();
        let summed = axes.remove(ndim - x.ndim() + axis);
        axes.insert(place, summed);
        x.with_axes(axes)
    };
    let (left, right) = (lined_up(a, of_a[0]), lined_up(b, of_b[0]));
    let Ok(shape) = broadcast_shapes(left.shape(), right.shape()) else {
        let (a, b) = (Tuple(a.shape()), Tuple(b.shape()));
        bail!(Shape, "shapes {a} and {b} do not broadcast apart from axis {axis}");
    };

    let dtype = a.promoted(b.dtype());
    // Broadcasting comes first, or the cast and the conjugate would each be stored.
    let left = left.broadcast_to(&shape[..])?.into_dtype(dtype.widened())?;
    let left = if a.dtype().is_complex() { f::conj(&left)? } else { left };
    f::multiply(left, right)?.sum_as(place, dtype.widened())?.into_dtype(dtype)
}

fn contract(a: &Array, b: &Array, axes: Contraction) -> Result<Array> {
    b.check_on(a.device())?;
    let [of_a, of_b] = axes.resolve(a.shape(), b.shape())?;
    let free = |x: &Array, summed: &Dims| (0..x.ndim()).filter(|i| !summed.contains(i)).collect();
    let (rows, columns): (Dims, Dims) = (free(a, &of_a), free(b, &of_b));
    let shape: Dims =
        rows.iter().map(|&i| a.shape()[i]).chain(columns.iter().map(|&i| b.shape()[i])).collect();
    checked_size(&shape, a.promoted(b.dtype()))?;
    if of_a.is_empty() {
        let padding = std::iter::repeat_n((1, 0), b.ndim());
        return f::multiply(a.with_axes(a.layout().axes().chain(padding)), b)?.into_order(Order::C);
    }

    // Any order of the pairs gives the sum. The larger operand's memory order spares it a copy.
    let mut pairs: Vec<_> = of_a.into_iter().zip(of_b).collect();
    pairs.sort_short_by_key(|&(i, j)| {
        Reverse(if a.size() >= b.size() { a.strides()[i] } else { b.strides()[j] }.abs())
    });
    let (of_a, of_b): (Dims, Dims) = pairs.into_iter().unzip();
    as_matrix(a, &rows, &of_a)?.matmul(&as_matrix(b, &of_b, &columns)?)?.reshape(&shape[..])
}

/// `x` with the axes `rows` merged into its first, and `columns` into its second.
fn as_matrix(x: &Array, rows: &[usize], columns: &[usize]) -> Result<Array> {
    let extent = |axes: &[usize]| axes.iter().map(|&axis| x.shape()[axis]).product::<usize>();
    let ordered = x.with_layout(x.layout().permuted(rows.iter().chain(columns).copied()));
    ordered.reshape((extent(rows), extent(columns)))
}
