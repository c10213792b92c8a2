//! Runs a program on many elements at once: one loop over the lanes for each node.

use std::ops::RangeInclusive;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gpuarray_core::internal::{
    BinaryVisitor, Constant, Instr, Native, Operand, Program, Reg, Stage, UnaryVisitor, philox,
};
use gpuarray_core::{DType, Element, with_element};

use crate::memory::{Memory, Port, with_size};
use crate::region::Region;
use crate::tile::{Tile, for_each_run};

/// A value for each lane, aligned for any dtype.
#[derive(Clone, Default)]
pub(crate) struct Lanes(Vec<u128>);

impl Lanes {
    pub fn filled(value: Constant, count: usize) -> Self {
        let mut lanes = Self::default();
        fill(value, lanes.resized(count * value.dtype.itemsize()));
        lanes
    }

    pub fn copied(bytes: &[u8]) -> Self {
        let mut lanes = Self::default();
        lanes.resized(bytes.len()).copy_from_slice(bytes);
        lanes
    }

    pub fn bytes(&self) -> &[u8] {
        cast_slice(&self.0)
    }

    /// The first `bytes` bytes, growing if there are fewer.
    pub fn resized(&mut self, bytes: usize) -> &mut [u8] {
        if self.0.len() * 16 < bytes {
            self.0.resize(bytes.div_ceil(16), 0);
        }
        &mut cast_slice_mut(&mut self.0)[..bytes]
    }
}

/// A thread's working space for one machine.
#[derive(Default)]
pub(crate) struct Registers(Vec<Lanes>);

/// A thread's working space for the three machines of a reduction or scan.
#[derive(Default)]
pub(crate) struct Scratch {
    pub load: Registers,
    pub combine: Registers,
    pub store: Registers,
}

/// Fills the output's lanes from those of up to three inputs.
type Loop = Box<dyn Fn([&[u8]; 3], &mut [u8]) + Send + Sync>;

enum Step<'a> {
    Load(Port<'a>),
    Gather(Region<'a>, Reg),
    Position(&'a Operand),
    Fill(Constant),
    Argument(usize),
    Compute(Loop),
    /// Goes on after the given node, unless the register is true in some lane.
    Jump {
        to: usize,
        unless: Option<Reg>,
    },
    Assign(Reg, Reg),
}

/// A program that is ready to run.
pub(crate) struct Machine<'a> {
    program: &'a Program,
    steps: Vec<Step<'a>>,
    /// The register of each node. One is reused as soon as its value has been read for the last time.
    homes: Vec<usize>,
    outputs: Vec<Port<'a>>,
    scattered: Vec<Region<'a>>,
}

impl<'a> Machine<'a> {
    /// For a program that reads nothing but its arguments.
    pub fn pure(program: &'a Program) -> Self {
        Self::new(program, |instr| unreachable!("{instr:?} in a pure program"))
    }

    pub fn for_stage(stage: &'a Stage, shape: &[usize], buffers: &[&'a Memory]) -> Self {
        let port = |operand| Port::new(operand, shape, buffers).expect("the operand has a buffer");
        let outside = |instr| match instr {
            Instr::Load(slot) => Step::Load(port(&stage.inputs[slot])),
            Instr::Gather(slot, at) => Step::Gather(Region::new(buffers[stage.gathered[slot]]), at),
            Instr::Position(slot) => Step::Position(&stage.inputs[slot]),
            Instr::Scalar(slot) => Step::Fill(stage.scalars[slot]),
            _ => unreachable!("{instr:?} needs nothing from outside"),
        };
        let outputs = stage.outputs.iter().map(port).collect();
        let scattered =
            stage.scattered.iter().map(|&buffer| Region::new(buffers[buffer])).collect();
        Self { outputs, scattered, ..Self::new(&stage.program, outside) }
    }

    fn new(program: &'a Program, outside: impl Fn(Instr) -> Step<'a>) -> Self {
        const DEFINED: &str = "an operation's dtype is checked at the call";
        let loops = loops(program);
        let innermost_loop = |number| {
            loops.iter().find(|nodes| nodes.contains(&number)).expect("it stands within a loop")
        };
        let step = |(number, node): (usize, &gpuarray_core::internal::Node)| match node.instr {
            Instr::Load(_) | Instr::Gather(..) | Instr::Position(_) | Instr::Scalar(_) => {
                outside(node.instr)
            }
            Instr::Constant(value) => Step::Fill(value),
            Instr::Argument(slot) => Step::Argument(slot),
            Instr::Cast(a) => Step::Compute(cast(program.dtype(a), node.dtype)),
            Instr::Bitcast(_) | Instr::Variable(_) => {
                Step::Compute(Box::new(|[a, ..], out| out.copy_from_slice(a)))
            }
            Instr::MultiplyHigh(..) => Step::Compute(BinaryVisitor::visit(Looped, |a: u64, b| {
                ((u128::from(a) * u128::from(b)) >> 64) as u64
            })),
            Instr::MultiplyAdd(..) if node.dtype == DType::F32 => {
                Step::Compute(of_three(f32::mul_add))
            }
            Instr::MultiplyAdd(..) => Step::Compute(of_three(f64::mul_add)),
            Instr::Philox { upper, .. } => Step::Compute(of_three(move |low, high, key| {
                philox([low, high], key)[usize::from(upper)]
            })),
            Instr::Loop => Step::Jump { to: number, unless: None },
            Instr::While(goes_on) => {
                Step::Jump { to: *innermost_loop(number).end(), unless: Some(goes_on) }
            }
            Instr::Repeat => Step::Jump { to: *innermost_loop(number).start(), unless: None },
            Instr::Assign(variable, value) => Step::Assign(variable, value),
            Instr::Unary(op, a) => {
                Step::Compute(op.visit_host(program.dtype(a), Looped).expect(DEFINED))
            }
            Instr::Binary(op, a, _) => {
                Step::Compute(op.visit_host(program.dtype(a), Looped).expect(DEFINED))
            }
            Instr::Complex(..) => Step::Compute(join_parts(node.dtype)),
            Instr::Select(..) => Step::Compute(select(node.dtype)),
        };
        let steps = program.nodes.iter().enumerate().map(step).collect();
        Self {
            program,
            steps,
            homes: assign_registers(program, &loops),
            outputs: Vec::new(),
            scattered: Vec::new(),
        }
    }

    /// Runs the program on `tile`, and makes its stores. `argument` gives each argument's lanes.
    pub fn run<'b>(
        &self,
        tile: &Tile,
        argument: impl Fn(usize) -> &'b [u8],
        registers: &mut Registers,
    ) {
        let count = tile.size();
        registers.0.resize_with(self.homes.len(), Lanes::default);
        let mut next = 0;
        while let Some(step) = self.steps.get(next) {
            let (mut node, mut home) = (self.program.nodes[next], self.homes[next]);
            if let Step::Assign(variable, _) = *step {
                (node.dtype, home) = (self.program.dtype(variable), self.homes[variable.index()]);
            }
            let mut lanes = std::mem::take(&mut registers.0[home]);
            let out = lanes.resized(count * node.dtype.itemsize());
            match step {
                Step::Load(port) => port.load(tile, out),
                Step::Gather(region, at) => {
                    region.gather(cast_slice(self.value(*at, count, registers)), out);
                }
                Step::Position(operand) => positions(operand, tile, out),
                Step::Fill(value) => fill(*value, out),
                Step::Argument(slot) => out.copy_from_slice(&argument(*slot)[..out.len()]),
                Step::Assign(_, value) => out.copy_from_slice(self.value(*value, count, registers)),
                Step::Jump { to, unless } => {
                    let holds = |reg| self.value(reg, count, registers).contains(&1);
                    next = if unless.is_some_and(holds) { next } else { *to };
                }
                Step::Compute(each_lane) => {
                    let mut reads = node.instr.reads().map(|reg| self.value(reg, count, registers));
                    each_lane(std::array::from_fn(|_| reads.next().unwrap_or_default()), out);
                }
            }
            if node.dtype == DType::Bool && matches!(step, Step::Load(_) | Step::Gather(..)) {
                // A byte that was reinterpreted as a bool may hold any value.
                out.iter_mut().for_each(|byte| *byte = (*byte).min(1));
            }
            registers.0[home] = lanes;
            next += 1;
        }
        // Stores come last, since an output may be one of the inputs.
        for (port, &reg) in self.outputs.iter().zip(&self.program.stores) {
            port.store(tile, self.value(reg, count, registers));
        }
        for (region, scatter) in self.scattered.iter().zip(&self.program.scatters) {
            let lanes = |reg| self.value(reg, count, registers);
            region.scatter(
                lanes(scatter.condition),
                cast_slice(lanes(scatter.offset)),
                lanes(scatter.value),
            );
        }
    }

    /// The results that a `run` on `count` lanes left in `registers`.
    pub fn results<'r>(
        &self,
        count: usize,
        registers: &'r Registers,
    ) -> impl Iterator<Item = &'r [u8]> {
        self.program.results.iter().map(move |&reg| self.value(reg, count, registers))
    }

    fn value<'r>(&self, reg: Reg, count: usize, registers: &'r Registers) -> &'r [u8] {
        &registers.0[self.homes[reg.index()]].bytes()[..count * self.program.dtype(reg).itemsize()]
    }
}

/// The nodes of each loop, with inner loops before those around them.
fn loops(program: &Program) -> Vec<RangeInclusive<usize>> {
    let (mut open, mut loops) = (Vec::new(), Vec::new());
    for (number, node) in program.nodes.iter().enumerate() {
        match node.instr {
            Instr::Loop => open.push(number),
            Instr::Repeat => loops.extend(open.pop().map(|start| start..=number)),
            _ => {}
        }
    }
    loops
}

fn assign_registers(program: &Program, loops: &[RangeInclusive<usize>]) -> Vec<usize> {
    let mut last_read = vec![0; program.nodes.len()];
    for (number, node) in program.nodes.iter().enumerate() {
        node.instr.reads().for_each(|reg| last_read[reg.index()] = number);
    }
    for nodes in loops {
        // What a loop reads from before it is needed again in the next round.
        let earlier = last_read[..*nodes.start()].iter_mut();
        earlier.filter(|last| nodes.contains(last)).for_each(|last| *last = usize::MAX);
    }
    let scattered = program.scatters.iter().flat_map(|s| [&s.condition, &s.offset, &s.value]);
    for reg in program.stores.iter().chain(&program.results).chain(scattered) {
        last_read[reg.index()] = usize::MAX;
    }
    let (mut homes, mut vacant) = (Vec::with_capacity(program.nodes.len()), Vec::new());
    for (number, node) in program.nodes.iter().enumerate() {
        homes.push(vacant.pop().unwrap_or(number));
        for reg in node.instr.reads() {
            if last_read[reg.index()] == number && !vacant.contains(&homes[reg.index()]) {
                vacant.push(homes[reg.index()]);
            }
        }
    }
    homes
}

fn fill(value: Constant, lanes: &mut [u8]) {
    with_size!(value.dtype.itemsize(), T => {
        cast_slice_mut::<u8, T>(lanes).fill(bytemuck::pod_read_unaligned(value.bytes()));
    });
}

fn positions(operand: &Operand, tile: &Tile, lanes: &mut [u8]) {
    fn write<T: Native>(operand: &Operand, tile: &Tile, lanes: &mut [T::Stored]) {
        for_each_run(tile, &operand.strides, |run| {
            for k in 0..run.length {
                let position = operand.offset + run.offset + k as isize * run.stride;
                lanes[run.lane + k * run.lane_step] = T::cast_from_i64(position as i64).to_stored();
            }
        });
    }
    match operand.dtype {
        DType::I32 => write::<i32>(operand, tile, cast_slice_mut(lanes)),
        _ => write::<i64>(operand, tile, cast_slice_mut(lanes)),
    }
}

/// Wraps a scalar function in a loop, into which the compiler inlines and vectorises it.
struct Looped;

impl UnaryVisitor for Looped {
    type Output = Loop;

    fn visit<A: Element, R: Element>(self, f: impl Fn(A) -> R + Send + Sync + 'static) -> Loop {
        Box::new(move |[a, ..], out| {
            for (out, &a) in cast_slice_mut(out).iter_mut().zip(cast_slice(a)) {
                *out = f(A::from_stored(a)).to_stored();
            }
        })
    }
}

impl BinaryVisitor for Looped {
    type Output = Loop;

    fn visit<A: Element, R: Element>(self, f: impl Fn(A, A) -> R + Send + Sync + 'static) -> Loop {
        Box::new(move |[a, b, _], out| {
            let operands = cast_slice(a).iter().zip(cast_slice(b));
            for (out, (&a, &b)) in cast_slice_mut(out).iter_mut().zip(operands) {
                *out = f(A::from_stored(a), A::from_stored(b)).to_stored();
            }
        })
    }
}

fn cast(from: DType, to: DType) -> Loop {
    with_element!(from, A => with_element!(to, R => UnaryVisitor::visit(Looped, A::cast::<R>)))
}

fn join_parts(dtype: DType) -> Loop {
    match dtype {
        DType::ComplexF32 => BinaryVisitor::visit(Looped, gpuarray_core::Complex::<f32>::new),
        _ => BinaryVisitor::visit(Looped, gpuarray_core::Complex::<f64>::new),
    }
}

fn of_three<T: Pod>(f: impl Fn(T, T, T) -> T + Send + Sync + 'static) -> Loop {
    Box::new(move |operands, out| {
        let [a, b, c] = operands.map(cast_slice::<u8, T>);
        for (out, ((&a, &b), &c)) in cast_slice_mut(out).iter_mut().zip(a.iter().zip(b).zip(c)) {
            *out = f(a, b, c);
        }
    })
}

fn select(dtype: DType) -> Loop {
    with_size!(dtype.itemsize(), T => Box::new(|[condition, a, b], out| {
        let choices = cast_slice::<u8, T>(a).iter().zip(cast_slice::<u8, T>(b));
        for ((out, &condition), (&a, &b)) in cast_slice_mut(out).iter_mut().zip(condition).zip(choices) {
            *out = if condition != 0 { a } else { b };
        }
    }))
}
