//! Runs a program on many elements at once: one loop over the lanes for each node.
//!
//! Elements that lie densely in memory are read and written there, with no copy. A value that is
//! the same in every lane of a tile is held, and computed, as a single lane, and one that steps
//! evenly as three.

mod loops;
mod plan;
mod ramp;
mod registers;

use std::{ptr, slice};

use bytemuck::cast_slice;
use gpuarray_core::internal::{Instr, Program, Reg, Stage};
use loops::Loop;
pub(crate) use plan::is_fixed;
use plan::{Action, Outside, Plan, Step};
use ramp::POINTS;
pub(crate) use registers::Registers;
use registers::{NO_VALUE, Space, Value};
use smallvec::SmallVec;

use crate::cancel::checkpoint;
use crate::lanes::fill;
use crate::memory::{Memory, Port};
use crate::region::Region;
use crate::simd::{for_lanes, vectorised};
use crate::tile::{Spacing, Tile};

/// The bytes of the first-level cache, which a tile's registers should fit.
const CACHE: usize = 32 << 10;
/// In a smaller tile, going from step to step would cost more than the cache saves. A program
/// that does not fit then works in the second-level cache, which has room for larger tiles.
const FEWEST_LANES: usize = 1024;
const MOST_LANES: usize = 4096;
/// Registers in which an operation's uniform operands are spread over the lanes.
const SPARE_REGISTERS: usize = 3;

/// A thread's working space for the three machines of a reduction or scan.
#[derive(Default)]
pub(crate) struct Scratch {
    pub load: Registers,
    pub combine: Registers,
    pub store: Registers,
}

/// A program that is ready to run.
pub(crate) struct Machine<'a> {
    program: &'a Program,
    plan: Plan<'a>,
    inputs: Vec<Option<Port<'a>>>,
    outputs: Vec<Port<'a>>,
    gathered: Vec<Region<'a>>,
    scattered: Vec<Region<'a>>,
}

/// The lanes of each of a program's results. One that was not wanted is empty.
pub(crate) type Results<'r> = SmallVec<[&'r [u8]; 4]>;

impl<'a> Machine<'a> {
    /// For a program that reads nothing but its arguments.
    pub fn pure(program: &'a Program) -> Self {
        let (inputs, outputs, gathered, scattered) = Default::default();
        let plan = Plan::new(program, None, &|_| true);
        Self { program, plan, inputs, outputs, gathered, scattered }
    }

    pub fn for_stage(stage: &'a Stage, shape: &[usize], buffers: &[&'a Memory]) -> Self {
        Self::for_results(stage, shape, buffers, &|_| true)
    }

    /// Makes the stage's stores, but computes only the `wanted` results.
    pub fn for_results(
        stage: &'a Stage,
        shape: &[usize],
        buffers: &[&'a Memory],
        wanted: &dyn Fn(usize) -> bool,
    ) -> Self {
        let port = |operand| Port::new(operand, shape, buffers);
        let inputs: Vec<_> = stage.inputs.iter().map(port).collect();
        let outputs: Vec<_> =
            stage.outputs.iter().map(|output| port(output).expect("it has a buffer")).collect();
        let regions = |list: &[usize]| list.iter().map(|&at| Region::new(buffers[at])).collect();
        let outside = Outside { stage, inputs: &inputs, outputs: &outputs };
        let plan = Plan::new(&stage.program, Some(outside), wanted);
        let (gathered, scattered) = (regions(&stage.gathered), regions(&stage.scattered));
        Self { program: &stage.program, plan, inputs, outputs, gathered, scattered }
    }

    /// Makes its results outlast the stores of `later`, by copying those that it would overwrite.
    pub fn keep_results_from(&mut self, later: &Self) {
        for step in self.plan.steps.iter_mut().filter(|step| step.is_exported) {
            if let Action::Load { slot, copies } = &mut step.action {
                let origin = self.inputs[*slot].as_ref().map(Port::origin);
                *copies |= later.outputs.iter().any(|output| Some(output.origin()) == origin);
            }
        }
    }

    /// How many elements a tile should have.
    pub fn lanes(&self) -> usize {
        let fitting = CACHE / (self.plan.registers.max(1) * self.plan.widest);
        if fitting < FEWEST_LANES { 2 * FEWEST_LANES } else { 1 << fitting.min(MOST_LANES).ilog2() }
    }

    /// Runs the program on `tile`, and makes its stores. `argument` gives each argument's lanes,
    /// or one that stands for all.
    ///
    /// A result may be the elements of an operand, so it must be used before they are next written.
    pub fn run<'r, 'b>(
        &'r self,
        tile: &Tile,
        argument: impl Fn(usize) -> &'b [u8],
        registers: &'r mut Registers,
    ) -> Results<'r> {
        checkpoint();
        self.run_briefly(tile, &argument, registers)
    }

    /// The same with no chance to stop, unless the program has a loop.
    pub fn run_briefly<'r, 'b>(
        &'r self,
        tile: &Tile,
        argument: &dyn Fn(usize) -> &'b [u8],
        Registers(space): &'r mut Registers,
    ) -> Results<'r> {
        let pitch = space.prepare(self, tile, SPARE_REGISTERS + self.plan.registers);
        let Space { lines, values, held, .. } = space;
        let first = lines.as_mut_ptr().cast();
        let mut pass = Pass { machine: self, tile, count: tile.size(), first, pitch, values, held };
        let mut next = 0;
        while let Some(step) = self.plan.steps.get(next) {
            if let Action::Jump(to) = step.action {
                checkpoint();
                let stays = step.reads.iter().any(|read| pass.value(read.0).contains(&1));
                next = if stays { next } else { to };
            } else {
                pass.values[step.sets.0 as usize] = pass.take(step, argument);
            }
            next += 1;
        }
        pass.finish();
        let value = |result: &Option<Reg>| result.map_or(NO_VALUE, |reg| values[reg.index()]);
        // SAFETY: a result lies in the registers, the stage or a buffer, all borrowed for `'r`. The
        // plan copies those that are arguments.
        self.plan.results.iter().map(|result| unsafe { &*value(result) }).collect()
    }
}

/// A machine at work on one tile.
struct Pass<'p, 'a> {
    machine: &'p Machine<'a>,
    tile: &'p Tile,
    count: usize,
    /// The first register, and the bytes from each to the next.
    first: *mut u8,
    pitch: usize,
    values: &'p mut [Value],
    held: &'p mut [*const u8],
}

impl<'p> Pass<'p, '_> {
    /// The lanes of a node that has run, and that a later step or the end may read.
    #[inline]
    fn value(&self, node: u32) -> &'p [u8] {
        // SAFETY: the plan gives no step a register or an output that holds a value still needed.
        unsafe { &*self.values[node as usize] }
    }

    /// The first `bytes` of a register, in which no value that is still needed may lie.
    #[inline]
    fn register(&self, number: usize, bytes: usize) -> &'p mut [u8] {
        assert!(number < SPARE_REGISTERS + self.machine.plan.registers && bytes <= self.pitch);
        // SAFETY: `prepare` made room for it, and the plan lends it to one value at a time.
        unsafe { slice::from_raw_parts_mut(self.first.add(number * self.pitch), bytes) }
    }

    #[inline]
    fn home(&self, step: &Step, count: usize) -> &'p mut [u8] {
        self.register(SPARE_REGISTERS + step.home as usize, count * step.sets.1 as usize)
    }

    /// Where `step` puts `count` lanes: in its output if it can, or else in its register.
    #[inline]
    fn target(&self, step: &Step, count: usize) -> &'p mut [u8] {
        if let Some(output) = step.output.filter(|_| count == self.count)
            && let (first, Spacing::Dense) = self.machine.outputs[output as usize].locate(self.tile)
        {
            // SAFETY: these are the port's elements in this tile, which no other tile touches. The
            // plan names an output only once nothing more reads its old elements.
            return unsafe { slice::from_raw_parts_mut(first, count * step.sets.1 as usize) };
        }
        self.home(step, count)
    }

    /// Runs `step`, and gives its value.
    #[inline]
    fn take<'b>(&mut self, step: &Step, argument: &dyn Fn(usize) -> &'b [u8]) -> Value {
        let size = step.sets.1 as usize;
        let value: &[u8] = match step.action {
            Action::Compute(ref each_lane) => self.compute(step, each_lane),
            Action::Scalar(bytes) => bytes,
            Action::Load { slot, copies } => self.load(step, slot, copies),
            Action::Broadcast(slot) => self.load(step, slot, false),
            Action::Argument { slot, copies } => {
                let count = if argument(slot).len() == size { 1 } else { self.count };
                let lanes = &argument(slot)[..count * size];
                if copies { copy(lanes, self.home(step, count)) } else { lanes }
            }
            Action::Position(operand) => {
                ramp::positions(operand, self.tile, self.home(step, self.count))
            }
            Action::Gather { slot, base } => self.gather(step, &self.machine.gathered[slot], base),
            Action::Assign => {
                let lanes = self.value(step.reads[step.reads.len() - 1].0);
                // A loop's counter stays one lane, or three, for as long as it can.
                copy(lanes, self.home(step, lanes.len() / size))
            }
            Action::Update(ref select) => {
                let [holds, next, old] = [0, 1, 2].map(|at| self.value(step.reads[at].0));
                let lanes = match holds {
                    [0] => return old,
                    [_] => next,
                    _ => {
                        let out = self.register(0, self.count * size);
                        select
                            .body
                            .run(self.widened(step, [holds, next, old], self.count, None), out);
                        out
                    }
                };
                copy(lanes, self.home(step, lanes.len() / size))
            }
            Action::Jump(_) => unreachable!("a jump has no value"),
        };
        if step.is_exported && value.len() < self.count * size {
            // The few lanes may lie in the register that is about to be filled.
            let few = copy(value, self.register(0, value.len()));
            return spread(few, size, self.home(step, self.count));
        }
        value
    }

    fn gather(&self, step: &Step, region: &Region<'p>, base: i64) -> &'p [u8] {
        let (offsets, width, size) =
            (self.value(step.reads[0].0), step.reads[0].1 as usize, step.sets.1 as usize);
        if self.is_ramp(offsets, width) {
            let [first, second, _] = ramp::read(offsets);
            if second - first == 1 && !step.cleans_bools {
                return region.neighbours((base + first) * size as i64, self.count * size);
            }
            let out = self.target(step, self.count);
            region.gather_run(base + first, second - first, size, out);
            return clean_bools(step, out);
        }
        let out = self.target(step, offsets.len() / width);
        match width {
            4 => region.gather(base, cast_slice::<u8, i32>(offsets), out),
            _ => region.gather(base, cast_slice::<u8, i64>(offsets), out),
        }
        clean_bools(step, out)
    }

    #[inline]
    fn is_ramp(&self, lanes: &[u8], size: usize) -> bool {
        lanes.len() == POINTS * size && self.count > POINTS
    }

    #[inline]
    fn compute(&self, step: &Step, each_lane: &Loop) -> &'p [u8] {
        let (mut operands, mut uniform, mut ramps): ([&[u8]; 3], _, _) = ([&[]; 3], 0, 0);
        for (operand, &(node, size)) in operands.iter_mut().zip(&step.reads) {
            *operand = self.value(node);
            uniform += usize::from(operand.len() == size as usize);
            ramps += usize::from(self.is_ramp(operand, size as usize));
        }
        let node = &self.machine.program.nodes[step.sets.0 as usize];
        if let (Instr::Select(..), [&[holds], a, b]) = (node.instr, operands) {
            let chosen = if holds != 0 { a } else { b };
            return copy(chosen, self.target(step, chosen.len() / step.sets.1 as usize));
        }
        if ramps > 0
            && uniform + ramps == step.reads.len()
            && ramp::is_decided_by_points(node, ramps, operands)
        {
            let out = self.home(step, POINTS);
            each_lane.body.run(self.widened(step, operands, POINTS, None), out);
            if let Some(lanes) = ramp::settle(out, self.count) {
                return lanes;
            }
        }
        let count = if uniform == step.reads.len() { 1 } else { self.count };
        if ramps > 0 || uniform > 0 && count > 1 {
            // It takes just one operand as a single lane.
            let is_taken = |at: &usize| {
                each_lane.takes_uniform >> at & 1 == 1
                    && operands[*at].len() == step.reads[*at].1 as usize
            };
            let taken = (0..step.reads.len()).rev().find(is_taken);
            operands = self.widened(step, operands, count, taken);
        }
        let out = self.target(step, count);
        each_lane.body.run(operands, out);
        out
    }

    /// The step's operands with `count` lanes each, but for one that is `spared`.
    #[inline]
    fn widened(
        &self,
        step: &Step,
        mut operands: [&'p [u8]; 3],
        count: usize,
        spared: Option<usize>,
    ) -> [&'p [u8]; 3] {
        for (at, (operand, read)) in operands.iter_mut().zip(&step.reads).enumerate() {
            if spared != Some(at) {
                *operand = self.with_lanes(operand, [count, read.1 as usize], at);
            }
        }
        operands
    }

    #[inline]
    fn load(&mut self, step: &Step, slot: usize, copies: bool) -> &'p [u8] {
        let port = self.machine.inputs[slot].as_ref().expect("a loaded operand has a buffer");
        let (first, spacing) = port.locate(self.tile);
        if spacing == Spacing::Strided {
            if !matches!(step.action, Action::Broadcast(_)) {
                let out = self.target(step, self.count);
                port.load(self.tile, out);
                return clean_bools(step, out);
            }
            let out = self.home(step, self.count);
            if std::mem::replace(&mut self.held[slot], first) != first {
                port.load(self.tile, out);
            }
            return out;
        }
        let count = if spacing == Spacing::Dense { self.count } else { 1 };
        // SAFETY: these are the port's elements in this tile. Only this tile may write them, which
        // the plan puts off until they have been read for the last time.
        let lanes = unsafe { slice::from_raw_parts(first, count * step.sets.1 as usize) };
        if step.cleans_bools {
            // Bools are nearly always 0 or 1 already, and finding that out is quicker than a copy.
            let is_clean = vectorised!(lanes.iter().fold(0, |all, byte| all | byte)) <= 1;
            if !is_clean {
                return clean_bools(step, copy(lanes, self.home(step, count)));
            }
        }
        if copies { copy(lanes, self.home(step, count)) } else { lanes }
    }

    /// `lanes` if it has `count` of `size` bytes, or else those that it stands for, in a spare
    /// register.
    #[inline]
    fn with_lanes(&self, lanes: &'p [u8], [count, size]: [usize; 2], spare: usize) -> &'p [u8] {
        match lanes.len() == count * size {
            true => lanes,
            false => spread(lanes, size, self.register(spare, count * size)),
        }
    }

    /// Makes the stores that no step has made. They come last, since an output may be an input.
    #[inline]
    fn finish(&self) {
        let Machine { program, outputs, scattered, .. } = self.machine;
        let lanes = |reg: Reg| self.value(reg.index() as u32);
        for (port, &reg) in outputs.iter().zip(&program.stores) {
            if !ptr::eq(lanes(reg).as_ptr(), port.locate(self.tile).0) {
                let size = program.dtype(reg).itemsize();
                port.store(self.tile, self.with_lanes(lanes(reg), [self.count, size], 0));
            }
        }
        for (region, scatter) in scattered.iter().zip(&program.scatters) {
            let offsets = cast_slice(lanes(scatter.offset));
            region.scatter(lanes(scatter.condition), offsets, lanes(scatter.value));
        }
    }
}

/// Writes out the lanes, of `size` bytes each, for which a uniform value's or a ramp's `few` stand.
fn spread<'l>(few: &[u8], size: usize, lanes: &'l mut [u8]) -> &'l [u8] {
    if few.len() == size {
        fill(few, lanes)
    } else {
        ramp::spread(few, lanes)
    }
    lanes
}

#[inline]
fn copy<'t>(from: &[u8], to: &'t mut [u8]) -> &'t mut [u8] {
    to.copy_from_slice(from);
    to
}

#[inline]
fn clean_bools<'l>(step: &Step, lanes: &'l mut [u8]) -> &'l [u8] {
    if step.cleans_bools {
        for_lanes!(at in lanes => { lanes[at] = (lanes[at] != 0) as u8; });
    }
    lanes
}
