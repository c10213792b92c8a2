//! The steps of a random program. Each has one right answer, to the bit.

use gpuarray::kernel::{Accumulator, Code, Elementwise, Parameter, Reduction};
use gpuarray::{Array, Axes, DType, Index, Kind, PadMode, Result, checked, s};
use gpuarray_core::internal::{BinaryOp, UnaryOp, binary, unary};
use proptest::prelude::*;
use proptest::sample::select;

/// A number in a step picks among the live arrays, newest first.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    New {
        dtype: DType,
        seed: u64,
    },
    Compute {
        function: Function,
        operands: [usize; 3],
    },
    View {
        view: View,
        of: usize,
    },
    Write {
        update: Update,
        target: (usize, View),
        source: (usize, View),
    },
    Read {
        of: usize,
    },
    Drop {
        of: usize,
    },
    Synchronize,
    /// Hands a view's memory to an outsider, who keeps it.
    Export {
        view: View,
        of: usize,
    },
    /// Takes a view's memory in again, as an array of its own.
    Import {
        view: View,
        of: usize,
    },
    /// The outsider checks and then overwrites one of the arrays that it was handed.
    WriteOutside {
        of: usize,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Function {
    Unary(UnaryOp),
    Binary(BinaryOp),
    WithScalar(BinaryOp, i8),
    Cast(DType),
    Copy,
    Imag,
    Select,
    /// Enough operations to pass the limit on deferring.
    Chain,
    IntegerSum {
        axis: isize,
        keep: bool,
    },
    Max {
        axis: isize,
    },
    ArgMin,
    /// A deferred gather.
    ReverseByIndices,
    RunningMax,
    IntegerProduct,
    /// A user's reduction with two results, of which one is read through a view.
    Range,
    /// This counts at the call, with its input fused in.
    Mask,
    /// Of the result of another function, which has no array of its own.
    ThroughView(View),
    Roll(i8),
    Pad(PadMode),
    /// Neighbours of one deferred value, which is computed twice or else stored.
    Difference,
    Sort,
    TopK,
}

impl Function {
    pub fn apply(self, [a, b, c]: [&Array; 3]) -> Result<Array> {
        let real = || if a.dtype().kind() == Kind::Complex { a.real() } else { a.view() };
        match self {
            Self::Unary(op) => unary(op, &real()),
            Self::Binary(op) => binary(op, a, b),
            Self::WithScalar(op, scalar) => binary(op, a, scalar),
            Self::Cast(dtype) => Ok(a.astype(a.device().info().inferred(dtype))),
            Self::Copy => Ok(a.copy()),
            Self::Imag => checked::add(a.imag(), 1),
            Self::Select => checked::select(a, b, c),
            Self::Chain => (0..40).try_fold(a.view(), |x, _| checked::add(x, b)),
            Self::IntegerSum { axis, keep: false } => a.sum_as(axis, DType::I32),
            Self::IntegerSum { axis, keep: true } => a.sum_as(Axes::keep(axis), DType::I32),
            Self::Max { axis } => real().max(axis),
            Self::ArgMin => real().argmin(..),
            Self::ReverseByIndices => a.index(s![reversed_rows(a)]),
            Self::RunningMax => real().cumulative_max(-1),
            Self::IntegerProduct => a.astype(DType::I32).matmul(&b.transpose().astype(DType::I32)),
            Self::Range => {
                let ends = [("low", "min(a, b)", "INT_MAX"), ("high", "max(a, b)", "INT_MIN")];
                let ends =
                    ends.map(|(n, op, neutral)| Accumulator::new(n, DType::I32, "x", op, neutral));
                let range = Reduction::new([Parameter::input("x", DType::I32)], ends)?;
                let ends = range.reduce(&a.astype(DType::I32), 0)?;
                checked::subtract(&ends[1], ends[0].flip(..)?)
            }
            Self::Mask => a.index(s![b.astype(DType::Bool)]),
            Self::ThroughView(view) => checked::add(view.apply(&checked::multiply(a, b)?)?, 1),
            Self::Roll(shift @ ..0) => a.roll(shift, ..),
            Self::Roll(shift) => a.roll([shift, 1], [0, -1]),
            Self::Pad(mode) => a.pad(&[(1, 3)], mode)?.index(s![..., ..-3]),
            Self::Difference => {
                let product = checked::multiply(a, b)?;
                checked::maximum(product.index(s![1..])?, product.index(s![..-1])?)
            }
            Self::Sort => a.argsort(-1),
            Self::TopK => real().top_k(1, 0).map(|(_, places)| places),
        }
    }
}

fn reversed_rows(a: &Array) -> Vec<usize> {
    (0..a.shape().first().copied().unwrap_or(0)).rev().collect()
}

#[derive(Clone, Copy, Debug)]
pub enum View {
    Whole,
    Transpose,
    Flip,
    SkipFirst,
    SkipLast,
    /// Without the first of the last axis.
    Inner,
    EveryOther,
    FirstRow,
    LastColumn,
    NewAxis,
    Flatten,
    Broadcast,
}

impl View {
    pub fn apply(self, a: &Array) -> Result<Array> {
        match self {
            Self::Whole => Ok(a.view()),
            Self::Transpose => Ok(a.transpose()),
            Self::Flip => a.flip(0),
            Self::SkipFirst => a.index(s![1..]),
            Self::SkipLast => a.index(s![..-1]),
            Self::Inner => a.index(s![..., 1..]),
            Self::EveryOther => a.index(s![..., ..;2]),
            Self::FirstRow => a.index(s![0]),
            Self::LastColumn => a.index(s![..., -1]),
            Self::NewAxis => a.expand_dims(a.ndim().min(1) as isize),
            Self::Flatten => a.reshape(-1),
            Self::Broadcast => a.broadcast_to([&[2], a.shape()].concat()),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Update {
    Set,
    SetScalar,
    Add,
    /// The source is a temporary that is still deferred.
    AddMultiple,
    Mul,
    SetByIndices,
    AddByIndices,
    SetByMask,
    AddByMask,
    /// A write for each row, which reads the row before it.
    Sweep,
    /// A write into each of the first elements, of a total of the array as it then is.
    Totals,
    /// A user's kernel that writes two views, which may be the same.
    ByKernel,
}

impl Update {
    pub fn apply(self, array: &Array, source: &Array) -> Result<()> {
        let target = array.at(s![...]);
        // A loop of no steps must refuse a read-only array too.
        array.at(s![...]).set(array)?;
        match self {
            Self::Set => target.set(source),
            Self::SetScalar => target.set(3),
            Self::Add => target.add(source),
            Self::AddMultiple => target.add(source * 2),
            Self::Mul => target.mul(source),
            Self::SetByIndices => array.at(s![reversed_rows(array)]).set(source),
            Self::AddByIndices => array.at(s![reversed_rows(array)]).add(source * 2),
            Self::ByKernel => {
                let [x, y] = ["x", "y"].map(|name| Parameter::in_out(name, array.dtype()));
                let parameters = [x, y, Parameter::input("z", array.dtype())];
                let kernel = Elementwise::new(parameters, Code::convert_f16("x += y; y += z"))?;
                kernel.call((array, array.flip(..)?, source.astype(array.dtype())))
            }
            Self::SetByMask => array.at(s![source.astype(DType::Bool)]).set(1),
            Self::AddByMask => array.at(s![source.astype(DType::Bool)]).add(true),
            Self::Sweep => {
                (1..array.shape().first().map_or(0, |&rows| rows.min(5))).try_for_each(|i| {
                    array.at(s![i]).set(checked::maximum(
                        array.index(s![i - 1])?.flip(..)?,
                        array.index(s![i])?,
                    )?)
                })
            }
            Self::Totals => {
                let count = source.count_nonzero(..)?;
                (0..array.shape().last().map_or(0, |&n| n.min(3))).try_for_each(|i| {
                    let mut place = vec![Index::from(0); array.ndim()];
                    place[array.ndim() - 1] = i.into();
                    array.at(place).set(checked::add(array.count_nonzero(..)?, &count)?)
                })
            }
        }
    }
}

fn function() -> impl Strategy<Value = Function> {
    use {BinaryOp::*, UnaryOp::*};
    let binary =
        || select(&[Add, Subtract, Multiply, Multiply, Divide, Less, Maximum, BitwiseXor][..]);
    prop_oneof![
        2 => select(&[Negative, Abs, Square, Sqrt, Floor][..]).prop_map(Function::Unary),
        6 => binary().prop_map(Function::Binary),
        3 => (binary(), -2..4i8).prop_map(|(op, scalar)| Function::WithScalar(op, scalar)),
        1 => select(DType::ALL).prop_map(Function::Cast),
        3 => select(&[Function::Copy, Function::Copy, Function::Imag, Function::Select, Function::Chain, Function::ArgMin][..]),
        2 => select(&[Function::ReverseByIndices, Function::RunningMax, Function::Mask, Function::IntegerProduct, Function::Range][..]),
        1 => (-1..1isize, any::<bool>()).prop_map(|(axis, keep)| Function::IntegerSum { axis, keep }),
        3 => view().prop_map(Function::ThroughView),
        2 => (-3..4i8).prop_map(Function::Roll),
        2 => select(vec![PadMode::Constant(1.into()), PadMode::Edge, PadMode::Wrap, PadMode::Reflect, PadMode::Symmetric]).prop_map(Function::Pad),
        2 => select(&[Function::Difference, Function::Difference, Function::Sort, Function::TopK][..]),
        1 => (-1..1isize).prop_map(|axis| Function::Max { axis }),
    ]
}

fn view() -> impl Strategy<Value = View> {
    use View::*;
    let partial =
        [SkipFirst, SkipLast, Inner, EveryOther, FirstRow, LastColumn, NewAxis, Flatten, Broadcast];
    prop_oneof![select(&[Whole, Whole, Transpose, Flip][..]), select(partial.to_vec())]
}

/// With `sharing`, some steps hand memory out or take it in.
pub fn program(sharing: bool) -> impl Strategy<Value = Vec<Step>> {
    use View::*;
    let choice = || prop_oneof![0..2usize, 0..4usize, 0..16usize];
    let views = prop_oneof![3 => (view(), view()), 1 => Just((SkipFirst, SkipLast)), 1 => view().prop_map(|v| (v, v))];
    let update = select(
        &[
            Update::Set,
            Update::SetScalar,
            Update::Add,
            Update::AddMultiple,
            Update::Mul,
            Update::SetByIndices,
            Update::AddByIndices,
            Update::SetByMask,
            Update::AddByMask,
            Update::Sweep,
            Update::Totals,
            Update::ByKernel,
        ][..],
    );
    // One common dtype makes it likelier that buffers can be taken over and writes are allowed.
    let dtype = prop_oneof![2 => Just(DType::F32), 1 => select(DType::ALL)];
    let new = (dtype, 0..100u64).prop_map(|(dtype, seed)| Step::New { dtype, seed }).boxed();
    let step = prop_oneof![
        1 => new.clone(),
        10 => (function(), [choice(), choice(), choice()]).prop_map(|(function, operands)| Step::Compute { function, operands }),
        3 => (view(), choice()).prop_map(|(view, of)| Step::View { view, of }),
        6 => (update, choice(), choice(), views).prop_map(|(update, target, source, (to, from))| {
            Step::Write { update, target: (target, to), source: (source, from) }
        }),
        2 => choice().prop_map(|of| Step::Read { of }),
        6 => (1..8usize).prop_map(|of| Step::Drop { of }),
        1 => Just(Step::Synchronize),
    ];
    let share = prop_oneof![
        (view(), choice()).prop_map(|(view, of)| Step::Export { view, of }),
        (view(), choice()).prop_map(|(view, of)| Step::Import { view, of }),
        choice().prop_map(|of| Step::WriteOutside { of }),
    ];
    let step = if sharing { prop_oneof![3 => step, 1 => share].boxed() } else { step.boxed() };
    ([new.clone(), new], prop::collection::vec(step, 5..50))
        .prop_map(|(first, rest)| [&first[..], &rest].concat())
}
