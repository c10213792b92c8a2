//! The scatter-add task. Values are applied in order, so floats round as in NumPy's loop. Some
//! threads apply a batch of tiles, each to its own part of the target, while the others load the next.
//! Many sums into few bins are shared out instead.

use std::ops::{Add, Div, Mul};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gpuarray_core::DType;
use gpuarray_core::internal::{Accumulate, BinaryOp, Constant, Dims};

use crate::lanes::Lanes;
use crate::machine::{Machine, Registers};
use crate::math::Real;
use crate::memory::{Memory, with_size};
use crate::region::Region;
use crate::simd::prefetch;
use crate::team::Team;
use crate::threads;
use crate::tile::{Tile, tile_limits};

/// The elements in a batch.
const BATCH: usize = 1 << 17;
/// Each share of the sums has bins of its own, if the target has up to so many elements.
const MOST_BINS: usize = 1 << 16;
/// In a target of more bytes than this, each element is asked for so many turns ahead.
const CACHED: usize = 1 << 20;
const AHEAD: usize = 32;

pub(crate) fn run(task: &Accumulate, buffers: &[&Memory], team: Team) {
    let machine = Machine::for_stage(&task.load, &task.shape, buffers);
    let limits = tile_limits(&task.shape, task.load.operands(), machine.lanes());
    let (whole, axes) = (Tile::whole(&task.shape), 0..task.shape.len());
    let target = Region::new(buffers[task.buffer]);
    let (adder, mut registers) = (Adder { task, machine, limits, team }, Registers::default());
    if task.op == BinaryOp::Add && task.end <= MOST_BINS && whole.size() > adder.share() {
        let sums = adder.sums(&whole, &mut registers);
        return adder.add(&target, &sums);
    }
    let Some(pool) = team.pool else { return adder.in_order(&target, &whole, &mut registers) };

    let Adder { machine, limits, .. } = adder;
    // Grouping costs about as much as applying, so it pays only with several threads on each.
    let wanted = if pool.current_num_threads() < 6 { 1 } else { pool.current_num_threads() / 2 };
    let shift = task.end.div_ceil(wanted).next_power_of_two().ilog2();
    let parts = task.end.div_ceil(1 << shift);
    threads::install(pool, || {
        let (mut tiles, mut loaded, mut loading) = (Vec::new(), Vec::<Loaded>::new(), Vec::new());
        let mut turn = |tiles: &mut Vec<Tile>| {
            loading.resize_with(tiles.len(), Loaded::default);
            let loads = tiles.drain(..).zip(&mut loading).map(|(tile, into)| Job::Load(tile, into));
            let jobs = (0..parts).map(Job::Apply).chain(loads);
            threads::for_each(jobs, |registers: &mut Registers, job| match job {
                Job::Apply(part) => loaded.iter().for_each(|it| it.apply(task, &target, part)),
                Job::Load(tile, into) => {
                    let results = machine.run(&tile, |_| &[], registers);
                    into.keep(cast_slice(results[0]), results[1], (parts, shift));
                }
            });
            std::mem::swap(&mut loaded, &mut loading);
        };
        let batch = (BATCH * parts.div_ceil(2)).div_ceil(limits.iter().product());
        whole.for_each_piece(&limits, axes, |tile| {
            tiles.push(tile.clone());
            if tiles.len() == batch {
                turn(&mut tiles);
            }
        });
        (0..2).for_each(|_| turn(&mut tiles));
    });
}

enum Job<'a> {
    /// Applies the last batch to this part of the target.
    Apply(usize),
    Load(Tile, &'a mut Loaded),
}

struct Adder<'a> {
    task: &'a Accumulate,
    machine: Machine<'a>,
    limits: Dims,
    team: Team<'a>,
}

impl Adder<'_> {
    fn in_order(&self, target: &Region, region: &Tile, registers: &mut Registers) {
        region.for_each_piece(&self.limits, 0..self.limits.len(), |tile| {
            let results = self.machine.run(tile, |_| &[], registers);
            apply(self.task, target, results[0], results[1]);
        });
    }

    /// The most elements that go in order into one set of bins.
    fn share(&self) -> usize {
        BATCH.max(16 * self.task.end)
    }

    /// The bins of `region` alone. Halves join as a tree, so any number of threads gives the same bits.
    fn sums(&self, region: &Tile, registers: &mut Registers) -> Lanes {
        let bytes = self.bytes();
        let halves = region.split(&self.limits, 0..self.limits.len());
        let Some((first, second)) = halves.filter(|_| region.size() > self.share()) else {
            let mut sums = Lanes::filled(self.nothing(), self.task.end);
            self.in_order(&Region::of(sums.resized(bytes)), region, registers);
            return sums;
        };
        let (mut sums, others) = self.team.fork(
            region.size(),
            registers,
            |registers| self.sums(&first, registers),
            |registers| self.sums(&second, registers),
        );
        self.add(&Region::of(sums.resized(bytes)), &others);
        sums
    }

    /// Adds the bins that were reached. The others need not belong to the target.
    fn add(&self, target: &Region, sums: &Lanes) {
        let nothing = self.nothing();
        let bins = sums.bytes()[..self.bytes()].chunks_exact(self.task.dtype.itemsize());
        for (sum, offset) in bins.zip(0_i64..).filter(|(sum, _)| *sum != nothing.bytes()) {
            apply(self.task, target, cast_slice(&[offset]), sum);
        }
    }

    /// What an empty bin holds. For floats that is -0.0, which leaves every number as it is.
    fn nothing(&self) -> Constant {
        Constant::cast(-0.0, self.task.dtype)
    }

    fn bytes(&self) -> usize {
        self.task.end * self.task.dtype.itemsize()
    }
}

/// A tile's offsets and values, grouped by the part of the target that they go to.
#[derive(Default)]
struct Loaded {
    offsets: Vec<i64>,
    values: Lanes,
    /// Where each part's group starts, and then where the last ends.
    starts: Vec<usize>,
}

impl Loaded {
    /// An offset belongs to the part that it gives when shifted right by `shift`.
    fn keep(&mut self, offsets: &[i64], values: &[u8], (parts, shift): (usize, u32)) {
        let kept = self.values.resized(values.len());
        self.offsets.clear();
        self.offsets.extend_from_slice(offsets);
        self.starts.clear();
        if parts == 1 {
            self.starts.extend([0, offsets.len()]);
            return kept.copy_from_slice(values);
        }
        // Each count is two places on, so that dealing leaves each start in its own.
        self.starts.resize(parts + 2, 0);
        offsets.iter().for_each(|&offset| self.starts[(offset >> shift) as usize + 2] += 1);
        (2..parts + 2).for_each(|part| self.starts[part] += self.starts[part - 1]);
        with_size!(values.len() / offsets.len(), T => {
            let kept = cast_slice_mut::<u8, T>(kept);
            for (&offset, &value) in offsets.iter().zip(cast_slice::<u8, T>(values)) {
                let next = &mut self.starts[(offset >> shift) as usize + 1];
                (self.offsets[*next], kept[*next]) = (offset, value);
                *next += 1;
            }
        });
    }

    fn apply(&self, task: &Accumulate, target: &Region, part: usize) {
        let (start, end, size) = (self.starts[part], self.starts[part + 1], task.dtype.itemsize());
        let values = &self.values.bytes()[start * size..end * size];
        apply(task, target, cast_slice(&self.offsets[start..end]), values);
    }
}

/// No other thread may be given any of these elements of `target` at the same time.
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
    let (first, ahead) = offsets.split_at(AHEAD.min(offsets.len()));
    let (first, ahead) = if target.bytes() > CACHED { (first, ahead) } else { (&[][..], &[][..]) };
    first.iter().for_each(|&offset| prefetch(target.element::<T>(offset)));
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
