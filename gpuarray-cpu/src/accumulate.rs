//! The scatter-add task, on one thread: the additions wait for memory, and stay in order.

use std::ops::{Add, Div, Mul};

use bytemuck::{Pod, cast_slice};
use gpuarray_core::DType;
use gpuarray_core::internal::{Accumulate, BinaryOp};

use crate::machine::{Machine, Registers};
use crate::memory::Memory;
use crate::region::Region;
use crate::tile::{Tile, tile_limits};

pub(crate) fn run(task: &Accumulate, buffers: &[&Memory]) {
    let (machine, target) =
        (Machine::for_stage(&task.load, &task.shape, buffers), Region::new(buffers[task.buffer]));
    let limits = tile_limits(&task.shape, task.load.operands(), machine.lanes());
    let mut registers = Registers::default();
    Tile::whole(&task.shape).for_each_piece(&limits, 0..task.shape.len(), |tile| {
        let results = machine.run(tile, |_| &[], &mut registers);
        let (offsets, values) = (cast_slice(results[0]), results[1]);
        match (task.dtype, task.op) {
            (DType::F32, BinaryOp::Multiply) => apply(&target, offsets, values, f32::mul),
            (DType::F64, BinaryOp::Multiply) => apply(&target, offsets, values, f64::mul),
            (DType::F32, BinaryOp::Divide) => apply(&target, offsets, values, f32::div),
            (DType::F64, BinaryOp::Divide) => apply(&target, offsets, values, f64::div),
            (DType::F32, _) => apply(&target, offsets, values, f32::add),
            (DType::F64, _) => apply(&target, offsets, values, f64::add),
            (DType::I32 | DType::U32, _) => apply(&target, offsets, values, u32::wrapping_add),
            _ => apply(&target, offsets, values, u64::wrapping_add),
        }
    });
}

fn apply<T: Pod>(target: &Region, offsets: &[i64], values: &[u8], op: impl Fn(T, T) -> T) {
    for (&offset, &value) in offsets.iter().zip(cast_slice(values)) {
        let element = target.element::<T>(offset);
        // SAFETY: `element` gives an aligned address within the buffer's cells, and no other
        // thread is running.
        unsafe { element.write(op(element.read(), value)) };
    }
}
