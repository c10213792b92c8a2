//! Defers a write into most of a pending array, as a choice between its old and new elements.
//!
//! The source is computed over the whole array and discarded outside the region. There its views
//! may run off their buffers, so those become gathers at clamped offsets.

use smallvec::{SmallVec, smallvec};

use super::limits::MAX_OPS;
use super::value::Inline;
use super::{Edge, Graph, Input, Inputs, Op, Recipe, ValueId};
use crate::dtype::{Constant, DType};
use crate::expr::BinaryOp;
use crate::layout::{Layout, Region, Strides, reach};

impl Graph {
    /// The recipe for an array that is `source` within `region` and `old` outside it, if that
    /// takes one kernel that reads memory in order. The caller must add it to the graph.
    pub(super) fn masked(
        &mut self,
        region: &Region,
        source: &Recipe,
        old: Input,
    ) -> Option<Recipe> {
        let mut masking = Masking { graph: self, region, added: Vec::new(), extended: Vec::new() };
        let Some(inputs) = masking.extend_all(&source.inputs) else {
            // Each is read only by later ones, and what they read has other readers too.
            masking.added.into_iter().for_each(|id| self.drop_if_unused(id));
            return None;
        };
        let (new, mask) = (masking.add(source.op.clone(), inputs, source.dtype), masking.mask());
        for (original, _) in masking.extended {
            self.pending_mut(original).expect("only pending values are extended").computed += 1;
        }
        Some(Recipe { op: Op::Select, inputs: smallvec![mask, new, old], dtype: source.dtype })
    }
}

struct Masking<'a> {
    graph: &'a mut Graph,
    region: &'a Region,
    added: Vec<ValueId>,
    /// Pending values of the region's shape, each with its twin of the whole shape.
    extended: Vec<(ValueId, Input)>,
}

impl Masking<'_> {
    fn add(&mut self, op: Op, inputs: Inputs, dtype: DType) -> Input {
        let whole = &self.region.whole;
        let id = self.graph.add_pending(Recipe { op, inputs, dtype }, whole.clone());
        self.added.push(id);
        Input::View(Edge::new(id, dtype, whole.clone()))
    }

    /// `op` of `position` and `bound`, as integers of `dtype`.
    fn bounded(&mut self, op: BinaryOp, position: Input, bound: usize, dtype: DType) -> Input {
        let inputs = smallvec![position, Input::Scalar(Constant::cast(bound, dtype))];
        self.add(Op::Binary(op, dtype), inputs, op.gives(dtype))
    }

    /// Whether an element is within the region, which is not the whole array.
    fn mask(&mut self) -> Input {
        let Region { whole, part, start, .. } = self.region;
        let cut = (0..whole.ndim()).filter(|&axis| part.shape[axis] < whole.shape[axis]);
        let mut tests = SmallVec::<[Input; 2]>::new();
        for axis in cut {
            // As an unsigned number, a coordinate before the start lies beyond the end.
            let dtype =
                if u32::try_from(whole.shape[axis]).is_ok() { DType::U32 } else { DType::U64 };
            let strides: Strides = (0..whole.ndim()).map(|other| (other == axis).into()).collect();
            let coordinate = Input::Position { offset: -(start[axis] as isize), strides };
            tests.push(self.bounded(BinaryOp::Less, coordinate, part.shape[axis], dtype));
        }
        let and = Op::Binary(BinaryOp::BitwiseAnd, DType::Bool);
        let both = |a, b| self.add(and.clone(), smallvec![a, b], DType::Bool);
        tests.into_iter().reduce(both).expect("some axis is cut")
    }

    fn extend_all(&mut self, inputs: &[Input]) -> Option<Inputs> {
        inputs.iter().map(|input| self.extend(input)).collect()
    }

    /// An input of the whole shape that is `input` within the region.
    fn extend(&mut self, input: &Input) -> Option<Input> {
        match input {
            Input::Scalar(_) => Some(input.clone()),
            Input::Position { offset, strides } => {
                let offset = self.region.extended(*offset, strides);
                Some(Input::Position { offset, strides: strides.clone() })
            }
            Input::View(edge) => match self.graph[edge.value].matching(edge) {
                None => self.extend_view(edge),
                Some(Inline::Whole) => self.extend_value(edge.value),
                Some(Inline::Part(_)) => None,
            },
        }
    }

    fn extend_value(&mut self, id: ValueId) -> Option<Input> {
        if let Some((_, twin)) = self.extended.iter().find(|(original, _)| *original == id) {
            return Some(twin.clone());
        }
        let (value, pending) = (&self.graph[id], self.graph.pending(id)?);
        // A twin is never stored for its original, so a loop would compute its history each time.
        let is_history = pending.computed > 0 || pending.in_place;
        let is_plain = matches!(
            pending.op,
            Op::Copy
                | Op::Unary(..)
                | Op::Binary(..)
                | Op::CompareAcrossSigns(_)
                | Op::Select
                | Op::Complex
        );
        if is_history || !is_plain || pending.estimate.ops > MAX_OPS {
            return None;
        }
        let (op, inputs, dtype) = (pending.op.clone(), pending.inputs.clone(), value.dtype);
        let inputs = self.extend_all(&inputs)?;
        let twin = self.add(op, inputs, dtype);
        self.extended.push((id, twin.clone()));
        Some(twin)
    }

    fn extend_view(&mut self, edge: &Edge) -> Option<Input> {
        let (Region { whole, order, .. }, strides) = (self.region, edge.layout.strides.clone());
        let first = self.region.extended(edge.layout.offset as isize, &strides);
        let elements = self.graph[edge.value].bytes() / edge.dtype.itemsize();
        let (low, high) = reach(&whole.shape, &strides);
        let (starts_before, ends_beyond) = (first + low < 0, first + high >= elements as isize);
        if !starts_before && !ends_beyond {
            let layout = Layout { shape: whole.shape.clone(), strides, offset: first as usize };
            return Some(Input::View(Edge::new(edge.value, edge.dtype, layout)));
        }
        // A gather cannot turn a transposed input in local memory.
        if strides[*order.last()?].abs() > 1 {
            return None;
        }
        let is_narrow = [first + low, first + high, elements as isize]
            .iter()
            .all(|&n| i32::try_from(n).is_ok());
        let dtype = if is_narrow { DType::I32 } else { DType::I64 };
        let mut offsets = Input::Position { offset: first, strides };
        if starts_before {
            offsets = self.bounded(BinaryOp::Maximum, offsets, 0, dtype);
        }
        if ends_beyond {
            offsets = self.bounded(BinaryOp::Minimum, offsets, elements - 1, dtype);
        }
        let buffer =
            Edge::new(edge.value, edge.dtype, Layout::from_axes([(elements, 1)], 0).squeezed());
        Some(self.add(Op::Gather, smallvec![Input::View(buffer).gathered(), offsets], edge.dtype))
    }
}
