//! Defers one of the routines, and chooses who runs it.

use smallvec::SmallVec;

use super::matrices::{split, stacked};
use crate::array::Array;
use crate::backend::{Question, RoutineOffer};
use crate::dtype::DType;
use crate::error::{Result, bail};
use crate::expr::BinaryOp;
use crate::graph::{Applied, Expansion, Fusing, Primitive, Prologue};
use crate::layout::{Dims, Layout, Order, Tuple};
use crate::task::{Linalg, Operand, Routine, Slot, StageBuilder, Task, rows_below_diagonal};

/// What is kept of a matrix that a routine has worked on.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) enum Kept {
    Nothing,
    Whole,
    /// With zeros above it.
    Lower,
    Diagonal,
}

/// What becomes of a [`Slot`].
#[derive(Clone, Copy, Hash)]
struct Port {
    /// Of its result.
    dtype: DType,
    extents: [usize; 2],
    is_loaded: bool,
    kept: Kept,
}

impl Port {
    fn kept_shape(&self, batch: &[usize]) -> Dims {
        let [rows, columns] = self.extents;
        stacked(batch, &[rows, if self.kept == Kept::Diagonal { 1 } else { columns }])
    }
}

#[derive(Hash)]
struct Call {
    routine: Routine,
    batch: Dims,
    ports: [Option<Port>; 4],
    /// The dtype in which a library takes it.
    for_library: Option<DType>,
}

/// Whether the templates do well by giving each of `count` matrices to a group of threads.
fn suits_groups(routine: Routine, count: usize, order: usize) -> bool {
    match routine {
        // A group's time grows with the cube of the order. One after another, each takes about the order.
        Routine::Eigh | Routine::Svd => order <= 48 || order <= 256 && count > order * order / 2048,
        _ => order <= 64 || order < 1024 && count > 2,
    }
}

fn offer(routine: Routine, a: &Array) -> RoutineOffer {
    let (batch, extents) = split(a);
    let count = batch.iter().product();
    let suits_groups = suits_groups(routine, count, extents[0].min(extents[1]));
    RoutineOffer { routine, dtype: a.dtype(), count, extents, suits_groups }
}

/// The dtype in which a library takes `routine` for `a`, if any does.
fn library_dtype(routine: Routine, a: &Array) -> Option<DType> {
    let (offer, dtypes) = (offer(routine, a), [a.dtype(), a.dtype().promote(DType::F64)]);
    let is_taken = |&dtype: &DType| {
        a.device().ask_libraries(Question::TakesRoutine(RoutineOffer { dtype, ..offer }))
    };
    dtypes.into_iter().find(is_taken)
}

/// Whether a GPU vendor's library takes it, whose quirks the caller must then mend.
pub(super) fn is_for_vendor(routine: Routine, a: &Array) -> bool {
    a.device().info().is_gpu && a.size() > 0 && library_dtype(routine, a).is_some()
}

/// Whether `routine` is a good way to find the spectra of `a`. If not, they must be reduced first.
pub(super) fn is_direct(routine: Routine, a: &Array) -> bool {
    a.size() == 0 || offer(routine, a).suits_groups || library_dtype(routine, a).is_some()
}

/// Runs `routine` on `a` and any `second` input, which has its dtype and batch axes. Gives what is
/// `kept` of `a`, then any `b`, vector and status. A spectrum has a `b` if it `has_vectors`.
pub(super) fn run<const N: usize>(
    routine: Routine,
    (a, kept): (&Array, Kept),
    second: Option<&Array>,
    has_vectors: bool,
) -> Result<[Array; N]> {
    let ((batch, extents @ [rows, columns]), dtype) = (split(a), a.dtype());
    let input = |extents, kept| Some(Port { dtype, extents, is_loaded: true, kept });
    let output =
        |dtype, extents| Some(Port { dtype, extents, is_loaded: false, kept: Kept::Whole });
    let (given, status) = (second.map_or([0; 2], |it| split(it).1), output(DType::I32, [1, 1]));
    let pivots = output(DType::I32, [rows, 1]);
    let [b, vector, status] = match routine {
        Routine::Lu => [None, pivots, None],
        Routine::Solve => {
            [input(given, Kept::Whole), pivots.map(|it| Port { kept: Kept::Nothing, ..it }), status]
        }
        Routine::Triangular { .. } => [input(given, Kept::Whole), None, None],
        Routine::Cholesky => [None, None, status],
        Routine::Qr | Routine::Tridiagonal => [None, output(dtype, [rows.min(columns), 1]), None],
        Routine::FormQ => [None, input(given, Kept::Nothing), None],
        Routine::Eigh | Routine::Svd => [
            output(dtype, extents).filter(|_| has_vectors),
            output(dtype.real_part(), [rows, 1]),
            None,
        ],
    };
    let ports = [input(extents, kept), b, vector, status];
    let stored = ports.iter().enumerate().filter_map(|(n, port)| Some((n, (*port)?)));
    let stored = stored.filter(|(_, port)| port.kept != Kept::Nothing);
    let layouts = stored
        .clone()
        .map(|(_, it)| (it.dtype, Layout::contiguous(&it.kept_shape(batch), Order::C)));

    let inputs: SmallVec<[&Array; 2]> = [a].into_iter().chain(second).collect();
    let results = if inputs.iter().any(|input| input.size() == 0) {
        layouts
            .map(|(dtype, layout)| a.device().zeros(&layout.shape[..], dtype))
            .collect::<Result<_>>()?
    } else if let Some(long) =
        inputs.iter().find(|it| split(it).1.iter().any(|&n| n > i32::MAX as usize))
    {
        bail!(Unsupported, "shape {} has more than 2^31 - 1 rows or columns", Tuple(long.shape()));
    } else {
        let call =
            Call { routine, batch: batch.into(), ports, for_library: library_dtype(routine, a) };
        let prologues: SmallVec<[_; 2]> = inputs.iter().map(std::slice::from_ref).collect();
        Applied::new(call, &prologues, Fusing::Inputs, layouts).defer(&inputs, &[])?
    };
    // A vector or a diagonal loses its last axis, and a status both.
    let mut results = results.into_iter().zip(stored).map(|(result, (n, port))| {
        let lost = n.saturating_sub(1).max((port.kept == Kept::Diagonal).into());
        result.with_layout(result.layout().permuted(0..result.ndim() - lost))
    });
    Ok(std::array::from_fn(|_| results.next().expect("the routine has so many results")))
}

impl Primitive for Call {
    fn name(&self) -> &'static str {
        self.routine.name()
    }

    fn expand(&self, into: &mut Expansion) {
        let mut results = std::mem::take(&mut into.results).into_iter();
        let slots = self.ports.map(|port| {
            let port = port?;
            let dtype = match self.for_library.filter(|_| port.dtype.is_inexact()) {
                Some(working) => port.dtype.promote(working.real_part()),
                None => port.dtype,
            };
            let (shape, kept) = (stacked(&self.batch, &port.extents), port.kept_shape(&self.batch));
            let load = port.is_loaded.then(|| {
                let Prologue { mut stage, values } = into.prologue();
                let element = stage.expr.cast(values[0], dtype);
                stage.finish(vec![element])
            });
            let store = (port.kept != Kept::Nothing).then(|| {
                // The templates store every result, so one that has been dropped goes to workspace.
                let target = results.next().flatten().unwrap_or_else(|| {
                    let layout = Layout::contiguous(&kept, Order::C);
                    Operand::of(
                        into.workspace(layout.size() * port.dtype.itemsize()),
                        port.dtype,
                        &layout,
                    )
                });
                let mut stage = StageBuilder::default();
                let mut element = stage.expr.arguments([dtype].into_iter())[0];
                if port.kept == Kept::Lower {
                    let (below, none) = (
                        rows_below_diagonal(&mut stage, &kept),
                        stage.expr.constant(0, DType::I64),
                    );
                    let (is_above, zero) = (
                        stage.expr.binary(BinaryOp::Less, below, none),
                        stage.expr.constant(0, dtype),
                    );
                    element = stage.expr.select(is_above, zero, element);
                }
                stage.write(target, element);
                stage.finish(Vec::new())
            });
            Some(Slot {
                dtype,
                shape,
                load,
                store,
                kept,
                keeps_diagonal: port.kept == Kept::Diagonal,
            })
        });
        let task = Linalg::new(self.routine, slots);
        into.tasks = match self.for_library {
            Some(_) => task.staged(true, |bytes| into.workspace(bytes)).into(),
            None => [Task::Linalg(Box::new(task))].into(),
        };
    }
}
