//! The scatter-add task. Floats are applied in order, so they round as in NumPy's loop: one thread
//! applies a batch of tiles while the others load the next. Integers in few bins need no order.

use std::ops::{Add, Div, Mul};
use std::sync::{Mutex, PoisonError};

use bytemuck::{Pod, cast_slice};
use gpuarray_core::DType;
use gpuarray_core::internal::{Accumulate, BinaryOp};

use crate::folds::is_float;
use crate::lanes::Lanes;
use crate::machine::{Machine, Registers};
use crate::math::Real;
use crate::memory::Memory;
use crate::region::Region;
use crate::simd::prefetch;
use crate::team::Team;
use crate::threads;
use crate::tile::{Tile, tile_limits};

/// The elements in a batch.
const BATCH: usize = 1 << 17;
/// A thread has its own copy of a target of up to so many bytes, if it has far more to add than that.
const SMALL_TARGET: usize = 1 << 19;
/// In a target of more bytes than this, each element is asked for so many turns ahead.
const CACHED: usize = 1 << 20;
const AHEAD: usize = 32;

pub(crate) fn run(task: &Accumulate, buffers: &[&Memory], team: Team) {
    let machine = Machine::for_stage(&task.load, &task.shape, buffers);
    let limits = tile_limits(&task.shape, task.load.operands(), machine.lanes());
    let (whole, axes) = (Tile::whole(&task.shape), 0..task.shape.len());
    let target = Region::new(buffers[task.buffer]);
    let bytes = target.bytes();
    let apply_tile = |target: &Region, tile: &Tile, registers: &mut Registers| {
        let results = machine.run(tile, |_| &[], registers);
        apply(task, target, results[0], results[1]);
    };
    let Some(pool) = team.pool else {
        let mut registers = Registers::default();
        return whole
            .for_each_piece(&limits, axes, |tile| apply_tile(&target, tile, &mut registers));
    };

    if task.op == BinaryOp::Add && !is_float(task.dtype) && bytes <= SMALL_TARGET.min(whole.size())
    {
        let shares = team.coarsened(whole.size() / (2 * pool.current_num_threads()));
        let (target, size) = (Mutex::new(&target), task.dtype.itemsize());
        return shares.for_each_share((&task.shape, &limits, axes.clone()), |share| {
            let (mut sums, mut registers) = (Lanes::default(), Registers::default());
            let own = Region::of(sums.resized(bytes));
            share.for_each_piece(&limits, axes.clone(), |tile| {
                apply_tile(&own, tile, &mut registers)
            });
            let sums = sums.bytes()[..bytes].chunks_exact(size).zip(0_i64..);
            let target = target.lock().unwrap_or_else(PoisonError::into_inner);
            for (sum, offset) in sums.filter(|(sum, _)| sum.iter().any(|&byte| byte != 0)) {
                apply(task, &target, cast_slice(&[offset]), sum);
            }
        });
    }

    threads::install(pool, || {
        let (mut tiles, mut loaded, mut loading) = (Vec::new(), Vec::<Loaded>::new(), Vec::new());
        let mut turn = |tiles: &mut Vec<Tile>| {
            loading.resize_with(tiles.len(), Loaded::default);
            let jobs = [None].into_iter().chain(tiles.drain(..).zip(&mut loading).map(Some));
            threads::for_each(jobs, |registers: &mut Registers, job| match job {
                Some((tile, into)) => into.keep(&machine.run(&tile, |_| &[], registers)),
                None => loaded.iter().for_each(|it| apply(task, &target, it.part(0), it.part(1))),
            });
            std::mem::swap(&mut loaded, &mut loading);
        };
        let batch = BATCH.div_ceil(limits.iter().product());
        whole.for_each_piece(&limits, axes, |tile| {
            tiles.push(tile.clone());
            if tiles.len() == batch {
                turn(&mut tiles);
            }
        });
        (0..2).for_each(|_| turn(&mut tiles));
    });
}

/// A tile's offsets and values, each with its length in bytes.
#[derive(Default)]
struct Loaded([(Lanes, usize); 2]);

impl Loaded {
    fn keep(&mut self, results: &[&[u8]]) {
        for ((lanes, length), result) in self.0.iter_mut().zip(results) {
            *length = result.len();
            lanes.resized(*length).copy_from_slice(result);
        }
    }

    fn part(&self, part: usize) -> &[u8] {
        &self.0[part].0.bytes()[..self.0[part].1]
    }
}

/// Only one thread at a time may be given a `target`.
fn apply(task: &Accumulate, target: &Region, offsets: &[u8], values: &[u8]) {
    let offsets = cast_slice(offsets);
    match (task.dtype, task.op) {
        (DType::F32, BinaryOp::Multiply) => apply_as(target, offsets, values, f32::mul),
        (DType::F64, BinaryOp::Multiply) => apply_as(target, offsets, values, f64::mul),
        (DType::F32, BinaryOp::Divide) => apply_as(target, offsets, values, f32::div),
        (DType::F64, BinaryOp::Divide) => apply_as(target, offsets, values, f64::div),
        (DType::F32, BinaryOp::Minimum) => apply_as(target, offsets, values, f32::least),
        (DType::F64, BinaryOp::Minimum) => apply_as(target, offsets, values, f64::least),
        (DType::I32, BinaryOp::Minimum) => apply_as(target, offsets, values, i32::min),
        (DType::I64, BinaryOp::Minimum) => apply_as(target, offsets, values, i64::min),
        (DType::F32, BinaryOp::Maximum) => apply_as(target, offsets, values, greatest::<f32>),
        (DType::F64, BinaryOp::Maximum) => apply_as(target, offsets, values, greatest::<f64>),
        (DType::I32, BinaryOp::Maximum) => apply_as(target, offsets, values, i32::max),
        (DType::I64, BinaryOp::Maximum) => apply_as(target, offsets, values, i64::max),
        (DType::F32, _) => apply_as(target, offsets, values, f32::add),
        (DType::F64, _) => apply_as(target, offsets, values, f64::add),
        (DType::I32 | DType::U32, _) => apply_as(target, offsets, values, u32::wrapping_add),
        _ => apply_as(target, offsets, values, u64::wrapping_add),
    }
}

fn greatest<T: Real>(a: T, b: T) -> T {
    -(-a).least(-b)
}

fn apply_as<T: Pod>(target: &Region, offsets: &[i64], values: &[u8], op: impl Fn(T, T) -> T) {
    // A copy stays in registers, whatever is written.
    let target = *target;
    let ahead = if target.bytes() > CACHED { &offsets[AHEAD.min(offsets.len())..] } else { &[] };
    for (at, (&offset, &value)) in offsets.iter().zip(cast_slice(values)).enumerate() {
        if let Some(&later) = ahead.get(at) {
            prefetch(target.element::<T>(later));
        }
        let element = target.element::<T>(offset);
        // SAFETY: `element` gives an aligned address within the buffer's cells, which no other
        // thread is touching.
        unsafe { element.write(op(element.read(), value)) };
    }
}
