//! The scatter-add task. One thread adds: the additions wait for memory, and stay in order.

use std::ops::{Add, Div, Mul};

use bytemuck::{Pod, cast_slice};
use gpuarray_core::DType;
use gpuarray_core::internal::{Accumulate, BinaryOp};
use rayon::prelude::*;

use crate::machine::{Machine, Registers};
use crate::memory::Memory;
use crate::region::Region;
use crate::team::Team;
use crate::tile::{Tile, tile_limits};

/// How many tiles are gathered before any of them is added.
const WAVE: usize = 512;

pub(crate) fn run(task: &Accumulate, buffers: &[&Memory], team: Team) {
    let (machine, target) =
        (Machine::for_stage(&task.load, &task.shape, buffers), Region::new(buffers[task.buffer]));
    let limits = tile_limits(&task.shape, task.load.operands(), machine.lanes());
    let (whole, axes) = (Tile::whole(&task.shape), 0..task.shape.len());
    let Some(pool) = team.pool.filter(|_| !task.load.gathered.is_empty()) else {
        let mut registers = Registers::default();
        return whole.for_each_piece(&limits, axes, |tile| {
            let results = machine.run(tile, |_| &[], &mut registers);
            add(task, &target, cast_slice(results[0]), results[1]);
        });
    };
    // Gathers wait for memory too, and would push the target out of the cache. So all the threads
    // do those of many tiles first. The copies are in words, to keep the values aligned.
    let mut copies = vec![(Vec::<i64>::new(), Vec::<u64>::new()); WAVE];
    let mut run_wave = |tiles: &mut Vec<Tile>| {
        let gather = |registers: &mut Registers, (tile, copy): (&Tile, &mut (Vec<_>, Vec<u64>))| {
            let results = machine.run(tile, |_| &[], registers);
            cast_slice::<_, i64>(results[0]).clone_into(&mut copy.0);
            copy.1.resize(results[1].len().div_ceil(8), 0);
            bytemuck::cast_slice_mut(&mut copy.1)[..results[1].len()].copy_from_slice(results[1]);
        };
        pool.install(|| {
            tiles.par_iter().zip(&mut copies).for_each_init(Registers::default, gather);
        });
        for (offsets, values) in &copies[..tiles.len()] {
            add(task, &target, offsets, cast_slice(values));
        }
        tiles.clear();
    };
    let mut tiles = Vec::with_capacity(WAVE);
    whole.for_each_piece(&limits, axes, |tile| {
        tiles.push(tile.clone());
        if tiles.len() == WAVE {
            run_wave(&mut tiles);
        }
    });
    run_wave(&mut tiles);
}

fn add(task: &Accumulate, target: &Region, offsets: &[i64], values: &[u8]) {
    match (task.dtype, task.op) {
        (DType::F32, BinaryOp::Multiply) => apply(target, offsets, values, f32::mul),
        (DType::F64, BinaryOp::Multiply) => apply(target, offsets, values, f64::mul),
        (DType::F32, BinaryOp::Divide) => apply(target, offsets, values, f32::div),
        (DType::F64, BinaryOp::Divide) => apply(target, offsets, values, f64::div),
        (DType::F32, _) => apply(target, offsets, values, f32::add),
        (DType::F64, _) => apply(target, offsets, values, f64::add),
        (DType::I32 | DType::U32, _) => apply(target, offsets, values, u32::wrapping_add),
        _ => apply(target, offsets, values, u64::wrapping_add),
    }
}

fn apply<T: Pod>(target: &Region, offsets: &[i64], values: &[u8], op: impl Fn(T, T) -> T) {
    for (&offset, &value) in offsets.iter().zip(cast_slice(values)) {
        let element = target.element::<T>(offset);
        // SAFETY: `element` gives an aligned address within the buffer's cells, and no other
        // thread is running.
        unsafe { element.write(op(element.read(), value)) };
    }
}
