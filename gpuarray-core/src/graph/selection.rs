//! The two primitives that select by a mask: one counts, and the other packs.

use smallvec::smallvec;

use super::{Applied, Expansion, Fusing, Primitive, Prologue};
use crate::dtype::DType;
use crate::expr::{Reducer, Reduction};
use crate::layout::{Dims, Layout, Order};
use crate::task::{Compact, Lines, Operand, Scan, StageBuilder, Task};

/// Takes a mask of this shape. Its result is how many elements are chosen up to
/// the end of each chunk, the last of which is the status that the host reads.
#[derive(Hash)]
pub(crate) struct Count(Dims);

/// Takes a mask and an array of this shape, and as a source the result of [`Count`].
#[derive(Hash)]
pub(crate) struct Pack(Dims);

fn applied<P>(primitive: P, prologue: (&[usize], usize), dtype: DType, size: usize) -> Applied<P> {
    Applied {
        prologues: smallvec![(prologue.0.into(), prologue.1)],
        results: smallvec![(dtype, Layout::contiguous(&[size], Order::C))],
        fusing: Fusing::Inputs,
        has_base: false,
        primitive,
    }
}

impl Count {
    pub fn of(shape: &[usize]) -> Applied<Self> {
        let chunks = shape.iter().product::<usize>().div_ceil(Compact::CHUNK);
        applied(Self(shape.into()), (shape, 1), DType::I64, chunks)
    }
}

impl Pack {
    pub fn of(shape: &[usize], dtype: DType, count: usize) -> Applied<Self> {
        applied(Self(shape.into()), (shape, 2), dtype, count)
    }
}

impl Primitive for Count {
    fn name(&self) -> &'static str {
        "count_nonzero"
    }

    fn expand(&self, into: &mut Expansion) {
        let (Prologue { stage, values }, totals) = (into.prologue(), into.result());
        let length = self.0.iter().product::<usize>().div_ceil(Compact::CHUNK);
        let counts = if length > 1 { into.workspace(8 * length) } else { buffer(&totals) };
        let mask = stage.finish(values.to_vec());
        into.tasks.push(Task::Compact(Compact::new(&self.0, mask, counts, None)));
        if length > 1 {
            let (mut load, mut store) = (StageBuilder::default(), StageBuilder::default());
            let fold = Reduction { reducer: Reducer::Sum, dtype: DType::I64, length }.fold();
            let count = load.read(Operand { buffer: Some(counts), ..totals.clone() });
            let total = store.expr.arguments(fold.dtypes())[0];
            store.write(totals, total);
            let lines =
                Lines::new(&[length], 0, load.finish(vec![count]), store.finish(Vec::new()));
            into.tasks.push(Task::Scan(Scan { lines, fold, stepping: None, exclusive: false }));
        }
    }
}

impl Primitive for Pack {
    fn name(&self) -> &'static str {
        "compress"
    }

    fn expand(&self, into: &mut Expansion) {
        let Prologue { stage, values } = into.prologue();
        let (totals, packed) = (buffer(&into.sources[0]), buffer(&into.result()));
        let task = Compact::new(&self.0, stage.finish(values.to_vec()), totals, Some(packed));
        into.tasks.push(Task::Compact(task));
    }
}

fn buffer(operand: &Operand) -> usize {
    operand.buffer.expect("sources and results are in memory")
}

/// Whether going through `view` in C order would take a cache line for each element, so that it is
/// better made contiguous first. The cache holds a line for each element of a short row.
pub(crate) fn is_crosswise(view: &Layout) -> bool {
    const LONG_ROW: usize = 64;
    let is_crosswise = view.axes().rfind(|axis| axis.0 > 1).is_some_and(|(extent, last)| {
        let is_nearer = |(extent, stride): (usize, isize)| {
            extent > 1 && (1..last.abs()).contains(&stride.abs())
        };
        extent >= LONG_ROW && view.axes().any(is_nearer)
    });
    is_crosswise && view.size() > Compact::CHUNK
}
