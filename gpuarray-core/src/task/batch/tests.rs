//! The rules by which a builder takes and refuses steps.

use smallvec::smallvec;

use super::{Batch, BatchBuilder};
use crate::dtype::{Constant, DType};
use crate::expr::{BinaryOp, Builder, Fold};
use crate::layout::AxisSet;
use crate::task::{Map, Operand, Reduce, StageBuilder, Task};

fn operand(buffer: usize, dtype: DType, offset: usize) -> Operand {
    Operand { buffer: Some(buffer), dtype, offset: offset as isize, strides: smallvec![1] }
}

/// Fills `count` elements of buffer 0.
fn fill(dtype: DType, offset: usize, count: usize) -> Task {
    let mut stage = StageBuilder::default();
    let value = stage.expr.scalar(Constant::cast(1, dtype));
    stage.write(operand(0, dtype, offset), value);
    Task::Map(Map::new(&[count], stage.finish(Vec::new())))
}

/// Copies `count` elements from buffer 0 to buffer 1, by a gather if there is no `from`.
fn copy(from: Option<usize>, to: usize, count: usize) -> Task {
    let mut stage = StageBuilder::default();
    let value = match from {
        Some(from) => stage.read(operand(0, DType::F32, from)),
        None => {
            let position = stage.read(Operand { buffer: None, ..operand(0, DType::I64, 0) });
            stage.gather(&operand(0, DType::F32, 0), position)
        }
    };
    stage.write(operand(1, DType::F32, to), value);
    Task::Map(Map::new(&[count], stage.finish(Vec::new())))
}

fn sum(count: usize) -> Task {
    let (mut load, mut store) = (StageBuilder::default(), StageBuilder::default());
    let term = load.read(operand(0, DType::F32, 0));
    let total = store.expr.arguments([DType::F32].into_iter())[0];
    store.write(Operand { strides: smallvec![], ..operand(1, DType::F32, 0) }, total);
    let mut expr = Builder::default();
    let terms = expr.arguments([DType::F32; 2].into_iter());
    let joined = expr.binary(BinaryOp::Add, terms[0], terms[1]);
    let (identity, combine) = (vec![Constant::cast(0, DType::F32)], expr.finish(vec![joined]).0);
    let fold = Fold { identity, combine, kinds: Vec::new() };
    let (load, store) = (load.finish(vec![term]), store.finish(Vec::new()));
    Task::Reduce(Reduce::new(&[count], AxisSet::from_iter([0]), load, fold, store))
}

/// The batch of these steps, which the builder must all accept.
fn batch(builder: &mut BatchBuilder, steps: &[(Task, &[usize])]) -> Batch {
    steps.iter().for_each(|(step, buffers)| assert!(builder.try_push(step, buffers)));
    let Task::Batch(batch) = builder.take() else { panic!("there are several steps") };
    batch
}

#[test]
fn only_small_maps_and_reductions_are_steps() {
    let tasks = [fill(DType::F32, 0, 1 << 17), sum(1 << 13)];
    assert!(tasks.iter().all(Batch::is_small));
    for task in [fill(DType::F32, 0, (1 << 17) + 1), sum((1 << 13) + 1), sum(0)] {
        assert!(!Batch::is_small(&task) && !BatchBuilder::new(4096).try_push(&task, &[0, 1]));
    }
}

#[test]
fn hazards_make_a_batch_ordered() {
    let is_ordered = |second: Task, buffers: &[usize]| {
        let steps = [(copy(Some(0), 10, 10), &[0, 1][..]), (second, buffers)];
        batch(&mut BatchBuilder::new(4096), &steps).is_ordered
    };
    assert!(!is_ordered(copy(Some(0), 20, 10), &[0, 1]), "both read");
    assert!(!is_ordered(copy(Some(20), 10, 10), &[1, 0]), "apart in both buffers");
    assert!(is_ordered(copy(Some(19), 0, 10), &[1, 2]), "a read after a write");
    assert!(is_ordered(fill(DType::F32, 9, 1), &[0]), "a write after a read");
    assert!(is_ordered(fill(DType::U8, 79, 1), &[1]), "a write after a write");
    assert!(!is_ordered(fill(DType::U8, 80, 1), &[1]), "the next byte");
    assert!(is_ordered(copy(None, 0, 2), &[1, 2]), "a gather from what was written");
    assert!(!is_ordered(copy(None, 0, 2), &[0, 2]), "a gather from what was read");
    assert!(is_ordered(sum(1000), &[1, 2]), "a sum of what was written");
}

#[test]
fn steps_must_be_all_tiny_or_all_independent() {
    let mut builder = BatchBuilder::new(4096);
    assert!(builder.try_push(&fill(DType::F32, 0, 5000), &[0]));
    assert!(!builder.try_push(&copy(Some(4999), 0, 1), &[0, 1]));
    // The refusal left neither its write nor its variant behind.
    let after = batch(&mut builder, &[(fill(DType::F32, 0, 1), &[1])]);
    assert_eq!((after.steps.len(), after.is_ordered, after.variants.len()), (2, false, 1));

    (0..2).for_each(|_| assert!(builder.try_push(&fill(DType::F32, 0, 2048), &[0])));
    assert!(!builder.try_push(&fill(DType::F32, 0, 2049), &[1]));
    assert_eq!(builder.len(), 2);
}

#[test]
fn a_hundred_scalar_writes_fit_one_launch() {
    let writes = Vec::from_iter((0..100).map(|i| (fill(DType::F64, i, 1), &[0][..])));
    assert!(batch(&mut BatchBuilder::new(4096), &writes).is_ordered);
    let mut builder = BatchBuilder::new(1024);
    let taken = writes.iter().take_while(|(step, buffers)| builder.try_push(step, buffers));
    assert_eq!(taken.count(), 27);
}

#[test]
fn buffers_are_renumbered_and_limited() {
    let mut builder = BatchBuilder::new(4096);
    assert!(!builder.try_push(&copy(None, 0, 2), &[0, 32]));
    assert!(builder.try_push(&copy(None, 0, 2), &[31, 5]));
    let Task::Map(Map { stage, .. }) = builder.take() else { panic!("a lone step is no batch") };
    assert_eq!((stage.gathered[0], stage.outputs[0].buffer), (31, Some(5)));
}

#[test]
fn variants_are_limited_and_outlast_a_related_batch() {
    let mut builder = BatchBuilder::new(4096);
    let mut variants = |dtypes: &[DType]| {
        let steps = Vec::from_iter(dtypes.iter().map(|&dtype| (fill(dtype, 0, 3), &[0][..])));
        batch(&mut builder, &steps).variants.len()
    };
    assert_eq!(variants(&[DType::F32, DType::I32]), 2);
    assert_eq!(variants(&[DType::I32, DType::I32]), 2);
    assert_eq!(variants(&[DType::I32, DType::U8]), 3);
    assert_eq!(variants(&[DType::I64, DType::I64]), 1);
    let is_taken = |dtype: &&DType| builder.try_push(&fill(**dtype, 0, 3), &[0]);
    assert_eq!(DType::ALL.iter().filter(is_taken).count(), 8);
}
