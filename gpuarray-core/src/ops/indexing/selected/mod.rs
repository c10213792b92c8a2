//! Expressions over the elements that one mask chooses, which need no count of them.
//!
//! An expression is computed in one of two ways. On its leaves' whole arrays it waits for nothing,
//! and serves a masked write or a reduction. On the packed leaves it gives the array itself.
//! A method that returns `None` or `false` has done nothing, and its caller must count.
//!
//! Invariant: the leaves of an expression have equal masks, and rows of one shape.

mod operation;
mod total;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use operation::Operation;
use smallvec::SmallVec;
pub use total::Total;

use super::{Indexed, select_into};
use crate::array::{Array, Index, Operand, Term, Uncounted};
use crate::device::Device;
use crate::dtype::{DType, Scalar};
use crate::error::{During, Result};
use crate::layout::{Dims, Order};

/// Wider rows are counted at once, since reading the unchosen ones would cost more than the wait.
const WIDEST_ROW: usize = 16;
/// The most nodes in an expression, which also bounds the depth of every recursion here.
const MOST_NODES: usize = 32;
/// How often a leaf is computed whole. A loop that keeps using one is better off with it packed.
const MOST_USES: usize = 8;

/// `a[mask]`, or elementwise arithmetic on such selections, with its length still unknown.
///
/// It never changes, and its clones share it.
#[derive(Clone)]
pub struct Selected(Arc<Node>);

struct Node {
    dtype: DType,
    source: Source,
}

enum Source {
    Leaf(Leaf),
    Computed(Operation, SmallVec<[Input; 2]>),
}

struct Leaf {
    elements: Uncounted,
    /// The extents of the axes that follow the mask's.
    row: Dims,
    uses: AtomicUsize,
}

enum Input {
    Selected(Selected),
    /// A copy of an array that is the same for every row.
    Uniform(Array),
    Scalar(Scalar),
}

/// An operand of [`Selected::apply`].
pub enum Argument<'a> {
    /// One that has not been counted.
    Selected(Selected),
    /// An array or a scalar.
    Other(Operand<'a>),
}

impl Indexed {
    /// As [`masked`](Self::masked) with the mask broadcast, if its axes come first in the result.
    fn masked_rows(&self) -> Option<(Array, Array)> {
        let (view, mask) = self.masked().filter(|_| self.plan.place == 0)?;
        let mask = mask.with_layout(mask.layout().broadcast_to(view.shape()).ok()?);
        (view.ndim() > self.plan.view.ndim()).then_some((view, mask))
    }
}

impl Selected {
    /// `array[index]`, if its first axis comes from a mask on the device and its rows are short.
    pub fn new(array: &Array, index: &[Index]) -> Result<Option<Self>> {
        let indexed = Indexed::new(array, index).during("index")?;
        let row = &indexed.plan.view;
        let suits = |_: &_| (1..=WIDEST_ROW).contains(&row.size());
        let Some((view, mask)) = indexed.masked_rows().filter(suits) else { return Ok(None) };
        let elements = Uncounted::new(&view, &mask).during("index")?;
        let leaf = Leaf { elements, row: row.shape.clone(), uses: 0.into() };
        Ok(Some(Self(Arc::new(Node { dtype: view.dtype(), source: Source::Leaf(leaf) }))))
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    /// The number of axes.
    pub fn ndim(&self) -> usize {
        1 + self.leaf().row.len()
    }

    /// The device that holds the elements.
    pub fn device(&self) -> Device {
        self.leaf().elements.empty().device()
    }

    /// Whether one is a clone of the other.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The result of `operation`, if it has a row for each chosen one whatever their number.
    pub fn apply(operation: Operation, arguments: &[Argument]) -> Result<Option<Self>> {
        let mut leaves = arguments.iter().filter_map(|argument| match argument {
            Argument::Selected(selected) => Some(selected.leaf()),
            Argument::Other(_) => None,
        });
        let Some(first) = leaves.next() else { return Ok(None) };
        let is_alike =
            |leaf: &Leaf| leaf.row == first.row && leaf.elements.is_chosen_like(&first.elements);
        if first.elements.is_counted()
            || !leaves.all(|leaf| std::ptr::eq(leaf, first) || is_alike(leaf))
        {
            return Ok(None);
        }
        let mut inputs = SmallVec::new();
        for argument in arguments {
            inputs.push(match argument {
                Argument::Selected(selected) => Input::Selected(selected.clone()),
                Argument::Other(other) => match other.term() {
                    Term::Scalar(scalar) => Input::Scalar(scalar),
                    Term::Array(array) if first.is_uniform(array) => {
                        Input::Uniform(array.cast(array.dtype())?)
                    }
                    Term::Array(_) => return Ok(None),
                },
            });
        }
        let dtype = result_dtype(operation, &inputs, first.elements.empty())?;
        let result = Self(Arc::new(Node { dtype, source: Source::Computed(operation, inputs) }));
        let is_small = result.nodes().len() <= MOST_NODES;
        Ok(is_small.then_some(result))
    }

    /// The elements as a new array. This waits for the device, once for each uncounted leaf.
    pub fn count(&self) -> Result<Array> {
        let packed = |leaf: &Leaf| {
            let flat = leaf.elements.counted().during("index")?;
            let mut shape = leaf.row.clone();
            shape.insert(0, flat.size() / leaf.row.iter().product::<usize>());
            flat.reshape(&shape[..]).map(Some)
        };
        let array = self.compute(packed)?.expect("every leaf can be counted");
        match self.0.source {
            // Other expressions read the leaf, and must not see writes to this array.
            Source::Leaf(_) => array.try_copy(Order::C),
            Source::Computed(..) => Ok(array),
        }
    }

    /// `array[index] = self` as one select, if `index` has the mask that chose these elements.
    pub fn write_to(&self, array: &Array, index: &[Index]) -> Result<bool> {
        let indexed = Indexed::new(array, index).during("index")?;
        let is_ours =
            |(_, mask): &(Array, Array)| self.leaf().is_chosen_by(mask, &indexed.plan.view.shape);
        let Some((view, _)) = indexed.masked_rows().filter(is_ours) else { return Ok(false) };
        // This mask is the copy that the leaves have, which no other thread can change.
        let Some([values, mask]) = self.whole()? else { return Ok(false) };
        let written = values.into_dtype(view.dtype()).and_then(|new| select_into(&view, mask, new));
        written.during("set").map(|()| true)
    }

    /// The result for every element, chosen or not, and the mask.
    fn whole(&self) -> Result<Option<[Array; 2]>> {
        let values = self.compute(|leaf| {
            let is_fresh = leaf.uses.fetch_add(1, Ordering::Relaxed) < MOST_USES;
            Ok(is_fresh.then(|| leaf.elements.values()).flatten())
        })?;
        Ok(values.and_then(|values| Some([values, self.leaf().elements.mask()?])))
    }

    /// The expression, with what `array_of` gives for each leaf. A shared node is computed once.
    fn compute(
        &self,
        mut array_of: impl FnMut(&Leaf) -> Result<Option<Array>>,
    ) -> Result<Option<Array>> {
        let nodes = self.nodes();
        let mut arrays = SmallVec::<[Array; 4]>::new();
        for node in &nodes {
            let array = match &node.0.source {
                Source::Leaf(leaf) => array_of(leaf)?,
                Source::Computed(operation, inputs) => {
                    let place = |input| nodes.iter().position(|node| node.is(input));
                    let terms = inputs.iter().map(|input| match input {
                        Input::Selected(input) => {
                            Term::Array(&arrays[place(input).expect("every node is listed")])
                        }
                        Input::Uniform(array) => Term::Array(array),
                        Input::Scalar(scalar) => Term::Scalar(*scalar),
                    });
                    Some(operation.of_terms(&terms.collect::<SmallVec<[_; 3]>>())?)
                }
            };
            let Some(array) = array else { return Ok(None) };
            arrays.push(array);
        }
        Ok(arrays.pop())
    }

    /// Each node once, after those that it reads.
    fn nodes(&self) -> SmallVec<[&Self; 8]> {
        fn visit<'a>(node: &'a Selected, nodes: &mut SmallVec<[&'a Selected; 8]>) {
            if !nodes.iter().any(|listed| listed.is(node)) {
                node.inputs().for_each(|input| visit(input, nodes));
                nodes.push(node);
            }
        }
        let mut nodes = SmallVec::new();
        visit(self, &mut nodes);
        nodes
    }

    fn inputs(&self) -> impl Iterator<Item = &Self> {
        let inputs = match &self.0.source {
            Source::Leaf(_) => &[][..],
            Source::Computed(_, inputs) => inputs,
        };
        inputs.iter().filter_map(|input| match input {
            Input::Selected(selected) => Some(selected),
            Input::Uniform(_) | Input::Scalar(_) => None,
        })
    }

    /// The first leaf, whose mask and row stand for those of all.
    fn leaf(&self) -> &Leaf {
        match &self.0.source {
            Source::Leaf(leaf) => leaf,
            Source::Computed(..) => self.inputs().next().expect("one input is selected").leaf(),
        }
    }
}

impl Leaf {
    fn is_chosen_by(&self, mask: &Array, row: &[usize]) -> bool {
        self.row[..] == *row && self.elements.is_chosen_by(mask)
    }

    /// Whether `array` broadcasts against any number of rows, and leaves their shape as it is.
    fn is_uniform(&self, array: &Array) -> bool {
        let mut one_row = self.row.clone();
        one_row.insert(0, 1);
        array.device() == self.elements.empty().device() && array.layout().broadcasts_to(&one_row)
    }
}

/// Tries `operation` on views of an `empty` array, which also raises the errors of the call.
fn result_dtype(operation: Operation, inputs: &[Input], empty: &Array) -> Result<DType> {
    let stand_in = |input: &Input| match input {
        Input::Selected(selected) => empty.reinterpret(selected.dtype()).map(Operand::from),
        Input::Uniform(array) => empty.reinterpret(array.dtype()).map(Operand::from),
        Input::Scalar(scalar) => Ok((*scalar).into()),
    };
    let stand_ins: SmallVec<[_; 3]> = inputs.iter().map(stand_in).collect::<Result<_>>()?;
    operation.dtype_of(&stand_ins)
}
