//! Einstein summation, as a sequence of products of two factors.

mod subscripts;

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use subscripts::{Label, Subscripts};

use crate::array::{Arg, Array, Call};
use crate::dtype::result_type;
use crate::error::{During, Result};
use crate::expr::BinaryOp;
use crate::graph::Op;
use crate::layout::ShortSort;
use crate::layout::{Dims, Order, checked_size, diagonal_stride, memory_order};

/// The sum of products that `subscripts` describes, like `numpy.einsum`.
///
/// Each operand has a letter for each axis, or `...` for several that broadcast. A letter that
/// repeats within an operand takes its diagonal, and one that is not after `->` is summed over.
/// Without `->` the output has the letters that occur once, in ASCII order.
///
/// Operands are multiplied two at a time, through [`matmul`](Array::matmul), starting with the
/// pair that shrinks most. The result has their [`result_type`]. If there is one operand and
/// nothing to sum, it is a view.
///
/// # Errors
/// If the subscripts are malformed or do not fit the shapes, or the devices differ.
///
/// ```
/// use gpuarray::einsum;
/// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 4])?.reshape((2, 2))?;
/// assert_eq!(einsum("ii", &[&a])?.item::<i32>()?, 5);
/// assert_eq!(einsum("ij,jk->ki", &[&a, &a])?.to_vec::<i32>()?, [7, 15, 10, 22]);
/// assert_eq!(einsum("...i,...i", &[&a, &a])?.to_vec::<i32>()?, [5, 25]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn einsum(subscripts: &str, operands: &[impl Borrow<Array>]) -> Result<Array> {
    let operands: Vec<&Array> = operands.iter().map(Borrow::borrow).collect();
    evaluate(subscripts, &operands).during("einsum")
}

fn evaluate(subscripts: &str, operands: &[&Array]) -> Result<Array> {
    let shapes: Vec<_> = operands.iter().map(|operand| operand.shape()).collect();
    let Subscripts { inputs, output, extents } = Subscripts::parse(subscripts, &shapes)?;
    let dtype = result_type(&Vec::from_iter(operands.iter().map(|operand| operand.dtype())))?;
    let dtype = operands[0].inferred(dtype);
    checked_size(&output.iter().map(|label| extents[label]).collect::<Dims>(), dtype)?;
    let mut factors = Vec::new();
    for (operand, labels) in operands.iter().zip(&inputs) {
        operand.check_on(operands[0].device())?;
        factors.push(Factor::new(operand, labels));
    }

    let is_in_c_order = has_c_order(&factors, &output, &extents);
    let uses = Uses::count(&factors, &output);
    for factor in &mut factors {
        factor.array = factor.array.view().into_dtype(dtype)?;
        *factor = factor.summed(|label| uses.0[label] == 1)?;
    }
    while factors.len() > 1 {
        let uses = Uses::count(&factors, &output);
        let (first, second) = cheapest_pair(&factors, &uses, &extents);
        let b = factors.remove(second);
        factors[first] = factors[first].times(&b, &uses)?;
    }
    let result = factors[0].arranged(&output);
    // A sum or product is a new array even if it has one term, and a scalar is never a view.
    if operands.len() == 1 && !output.is_empty() && extents.len() == output.len() {
        return Ok(result);
    }
    let is_shared = operands.iter().any(|operand| operand.may_share_memory(&result));
    let result = if is_shared { result.cast(dtype)? } else { result };
    if is_in_c_order { result.into_order(Order::C) } else { Ok(result) }
}

/// Whether NumPy's result has C order. It orders one loop over all the labels by the strides.
fn has_c_order(factors: &[Factor], output: &[Label], extents: &BTreeMap<Label, usize>) -> bool {
    let summed = extents.keys().filter(|label| !output.contains(label));
    let labels: Vec<_> = output.iter().chain(summed).collect();
    let shape: Dims = labels.iter().map(|label| extents[label]).collect();
    let strides = |factor: &Factor| Vec::from_iter(labels.iter().map(|label| factor.axis(label).1));
    let strides: Vec<_> = factors.iter().map(strides).collect();
    let order = memory_order(&shape, &Vec::from_iter(strides.iter().map(Vec::as_slice)));
    order.into_iter().filter(|&axis| axis < output.len() && shape[axis] > 1).is_sorted()
}

/// How many of the factors and the output have each label.
struct Uses(BTreeMap<Label, usize>);

impl Uses {
    fn count(factors: &[Factor], output: &[Label]) -> Self {
        let mut uses = BTreeMap::new();
        for &label in factors.iter().flat_map(|factor| &factor.labels).chain(output) {
            *uses.entry(label).or_default() += 1;
        }
        Self(uses)
    }

    /// Whether `a` and `b` have `label` and nothing else has, so that their product sums over it.
    fn ends_with(&self, label: &Label, a: &Factor, b: &Factor) -> bool {
        self.0[label] == 2 && a.has(label) && b.has(label)
    }
}

/// The two factors whose product frees the most memory. Outer products come last.
fn cheapest_pair(
    factors: &[Factor],
    uses: &Uses,
    extents: &BTreeMap<Label, usize>,
) -> (usize, usize) {
    let cost = |&(first, second): &(usize, usize)| {
        let (a, b) = (&factors[first], &factors[second]);
        let kept = a.joint_labels(b).filter(|label| !uses.ends_with(label, a, b));
        let size = kept.fold(1usize, |size, label| size.saturating_mul(extents[&label]));
        let is_outer = !a.labels.iter().any(|label| b.has(label));
        (is_outer, size as i128 - a.array.size() as i128 - b.array.size() as i128)
    };
    let pairs = (0..factors.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    pairs.min_by_key(cost).expect("there are two factors or more")
}

/// An array with a different label for each axis. No axis has length 1, so nothing broadcasts.
struct Factor {
    array: Array,
    labels: Vec<Label>,
}

impl Factor {
    fn new(operand: &Array, labels: &[Label]) -> Self {
        let (mut distinct, mut axes) = (Vec::new(), Vec::<(usize, isize)>::new());
        for (&label, (extent, stride)) in labels.iter().zip(operand.layout().axes()) {
            match distinct.iter().position(|&earlier| earlier == label) {
                Some(diagonal) => {
                    axes[diagonal].1 = diagonal_stride(extent, axes[diagonal].1, stride)
                }
                None if extent == 1 => {}
                None => {
                    distinct.push(label);
                    axes.push((extent, stride));
                }
            }
        }
        Self { array: operand.with_axes(axes), labels: distinct }
    }

    fn has(&self, label: &Label) -> bool {
        self.labels.contains(label)
    }

    /// The extent and stride for `label`, which are 1 and 0 if this factor lacks it.
    fn axis(&self, label: &Label) -> (usize, isize) {
        let axis = self.labels.iter().position(|own| own == label);
        axis.map_or((1, 0), |axis| (self.array.shape()[axis], self.array.strides()[axis]))
    }

    /// These labels, and then those that only `other` has.
    fn joint_labels<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Label> {
        self.labels.iter().chain(other.labels.iter().filter(|label| !self.has(label))).copied()
    }

    /// A view with an axis for each of `labels`, which include all of this factor's.
    fn arranged(&self, labels: &[Label]) -> Array {
        self.array.with_axes(labels.iter().map(|label| self.axis(label)))
    }

    fn summed(&self, is_summed: impl Fn(&Label) -> bool) -> Result<Self> {
        let axes: Vec<_> = (0..self.labels.len()).filter(|&a| is_summed(&self.labels[a])).collect();
        let array = match axes.is_empty() {
            true => self.array.view(),
            false => self.array.sum_as(axes, self.array.dtype())?,
        };
        Ok(Self { array, labels: self.labels.iter().copied().filter(|l| !is_summed(l)).collect() })
    }

    /// The product, summed over the labels that nothing else uses.
    fn times(&self, other: &Self, uses: &Uses) -> Result<Self> {
        let is_summed = |label: &Label| uses.ends_with(label, self, other);
        let (shared, rows): (Vec<_>, Vec<_>) = self.labels.iter().partition(|l| other.has(l));
        let (mut inner, batch): (Vec<_>, Vec<_>) = shared.into_iter().partition(is_summed);
        let columns: Vec<_> = other.labels.iter().copied().filter(|l| !self.has(l)).collect();
        let (larger, smaller) =
            if self.array.size() >= other.array.size() { (self, other) } else { (other, self) };

        if inner.is_empty() || rows.is_empty() || columns.is_empty() {
            // Tiles would gain nothing here, and a fused loop takes any strides.
            let labels: Vec<_> = larger.joint_labels(smaller).collect();
            let (dtype, [a, b]) = (self.array.dtype(), [self, other].map(|x| x.arranged(&labels)));
            let (wide, factors) = (dtype.widened(), [Arg::Array(&a), Arg::Array(&b)]);
            let array = Call::new(Op::Binary(BinaryOp::Multiply, wide), factors, wide).defer()?;
            let Self { array, labels } = Self { array, labels }.summed(is_summed)?;
            return Ok(Self { array: array.into_dtype(dtype)?, labels });
        }

        // Any order gives the sum. The larger factor's memory order spares it a copy.
        inner.sort_short_by_key(|label| Reverse(larger.axis(label).1.abs()));
        let left = self.as_matrices(&batch, &rows, &inner)?;
        let product = left.matmul(&other.as_matrices(&batch, &inner, &columns)?)?;
        let labels = [batch, rows, columns].concat();
        let extent = |label| if self.has(label) { self.axis(label).0 } else { other.axis(label).0 };
        let shape: Dims = labels.iter().map(extent).collect();
        Ok(Self { array: product.reshape(&shape[..])?, labels })
    }

    /// A stack over `batch` of matrices, in which `rows` are merged and so are `columns`.
    fn as_matrices(&self, batch: &[Label], rows: &[Label], columns: &[Label]) -> Result<Array> {
        let extent = |label: &Label| self.axis(label).0;
        let merged = [rows, columns].map(|labels| labels.iter().map(extent).product::<usize>());
        let shape: Dims = batch.iter().map(extent).chain(merged).collect();
        self.arranged(&[batch, rows, columns].concat()).reshape(&shape[..])
    }
}
