//! Decides what each node of a program does, and where its lanes go.

use std::ops::RangeInclusive;

use bytemuck::pod_read_unaligned;
use gpuarray_core::DType;
use gpuarray_core::internal::{BinaryOp, Instr, Node, Operand, Program, Reg, Stage};
use smallvec::{SmallVec, smallvec};

use super::loops::{Loop, loop_for};
use crate::memory::Port;

/// Stands for the last reader of a value that is needed to the end.
const END: u32 = u32::MAX;
type PerNode = SmallVec<[u32; 128]>;

pub(super) enum Action<'a> {
    /// Uses the elements where they lie if it can, unless it `copies`.
    Load {
        slot: usize,
        copies: bool,
    },
    /// The same for an input that many tiles share, which stays in a register of its own.
    Broadcast(usize),
    Position(&'a Operand),
    /// From the offsets that it reads, which may be i32, plus `base`.
    Gather {
        slot: usize,
        base: i64,
    },
    Scalar(&'a [u8]),
    Argument {
        slot: usize,
        copies: bool,
    },
    Compute(Loop),
    /// Fills a loop's variable from the last register that the step reads.
    Assign,
    /// The same from a select between a new value and its own, whose three operands it reads.
    Update(Loop),
    /// Goes on after the given step, unless it reads a register that is true in some lane.
    Jump(usize),
}

pub(super) struct Step<'a> {
    pub action: Action<'a>,
    /// The node whose value it sets, and the nodes that it reads, each with its element's size.
    pub sets: (u32, u32),
    pub reads: SmallVec<[(u32, u32); 3]>,
    pub home: u32,
    /// An output that it may write instead of its register.
    pub output: Option<u32>,
    /// Whether a template or a scatter takes its value, and so needs every lane.
    pub is_exported: bool,
    /// Whether it reads bools from memory, where any byte may have been reinterpreted as one.
    pub cleans_bools: bool,
}

pub(super) struct Plan<'a> {
    pub steps: Vec<Step<'a>>,
    /// The node of each result that is wanted.
    pub results: SmallVec<[Option<Reg>; 4]>,
    pub registers: usize,
    /// The size of the largest element.
    pub widest: usize,
}

/// What a stage's program reads and writes.
pub(super) struct Outside<'a, 'p> {
    pub stage: &'a Stage,
    pub inputs: &'p [Option<Port<'a>>],
    pub outputs: &'p [Port<'a>],
}

impl Outside<'_, '_> {
    /// The output that has the same elements as an input, if there is one.
    fn overwriter(&self, slot: usize) -> Option<usize> {
        let origin = self.inputs[slot].as_ref()?.origin();
        self.outputs.iter().position(|output| output.origin() == origin)
    }
}

impl<'a> Plan<'a> {
    /// Leaves out the nodes that only lead to results other than `wanted`.
    pub fn new(
        program: &'a Program,
        outside: Option<Outside<'a, '_>>,
        wanted: &dyn Fn(usize) -> bool,
    ) -> Self {
        let outside = || outside.as_ref().expect("only a stage's program reads from outside");
        let results = program.results.iter().enumerate();
        let results: SmallVec<_> = results.map(|(at, &reg)| wanted(at).then_some(reg)).collect();
        let scattered = program.scatters.iter().flat_map(|s| [s.condition, s.offset, s.value]);
        let exported: SmallVec<[Reg; 8]> =
            results.iter().flatten().copied().chain(scattered).collect();
        let loops = loops(program);
        let last_read = last_reads(program, exported.iter().chain(&program.stores), &loops);
        let innermost_loop = |number| {
            loops.iter().find(|nodes| nodes.contains(&number)).expect("it stands within a loop")
        };
        let sized = |reg: usize| (reg as u32, program.nodes[reg].dtype.itemsize() as u32);

        let mut plan =
            Self { steps: Vec::with_capacity(last_read.len()), results, registers: 0, widest: 1 };
        let (mut homes, mut vacant): (PerNode, PerNode) =
            (smallvec![END; last_read.len()], smallvec![]);
        // For each output, the last node that needs its old elements.
        let mut busy_until: SmallVec<[u32; 8]> = smallvec![0; program.stores.len()];
        for (number, node) in program.nodes.iter().enumerate() {
            if last_read[number] == 0 {
                continue;
            }
            let (lasts, is_bool) = (last_read[number] == END, node.dtype == DType::Bool);
            let action = match node.instr {
                Instr::Load(slot) => match outside().overwriter(slot) {
                    Some(output) => {
                        busy_until[output] = busy_until[output].max(last_read[number]);
                        Action::Load { slot, copies: lasts }
                    }
                    None if !is_bool && outside().stage.inputs[slot].strides.contains(&0) => {
                        Action::Broadcast(slot)
                    }
                    None => Action::Load { slot, copies: false },
                },
                Instr::Position(slot) => Action::Position(&outside().stage.inputs[slot]),
                Instr::Gather(slot, offsets) => {
                    let base =
                        split_offsets(program, offsets).0.map(|slot| outside().stage.scalars[slot]);
                    Action::Gather {
                        slot,
                        base: base.map_or(0, |base| pod_read_unaligned(base.bytes())),
                    }
                }
                Instr::Scalar(slot) => Action::Scalar(outside().stage.scalars[slot].bytes()),
                Instr::Constant(ref value) => Action::Scalar(value.bytes()),
                Instr::Argument(slot) => {
                    Action::Argument { slot, copies: exported.iter().any(|r| r.index() == number) }
                }
                Instr::Assign(_, value) if update(program, node).is_some() => {
                    Action::Update(loop_for(program, &program.nodes[value.index()]))
                }
                Instr::Variable(_) | Instr::Assign(..) => Action::Assign,
                Instr::Loop => Action::Jump(number),
                Instr::While(_) => Action::Jump(*innermost_loop(number).end()),
                Instr::Repeat => Action::Jump(*innermost_loop(number).start()),
                _ => Action::Compute(loop_for(program, node)),
            };
            let sets =
                if let Instr::Assign(variable, _) = node.instr { variable.index() } else { number };
            let is_pinned = matches!(action, Action::Broadcast(_));
            let is_elsewhere =
                matches!(action, Action::Scalar(_) | Action::Argument { .. } | Action::Jump(_));
            let mut home = homes[sets];
            if sets == number && (lasts || !is_elsewhere) {
                home = if is_pinned { None } else { vacant.pop() }.unwrap_or(plan.registers as u32);
                plan.registers = plan.registers.max(home as usize + 1);
                homes[number] = if is_pinned { END } else { home };
            }
            let reads: SmallVec<_> = reads(program, node).map(|reg| sized(reg.index())).collect();
            for &(read, _) in &reads {
                if last_read[read as usize] == number as u32 && homes[read as usize] != END {
                    vacant.push(std::mem::replace(&mut homes[read as usize], END));
                }
            }
            plan.widest = plan.widest.max(node.dtype.itemsize());
            plan.steps.push(Step {
                sets: sized(sets),
                reads,
                home,
                output: None,
                is_exported: lasts && exported.iter().any(|reg| reg.index() == sets),
                cleans_bools: is_bool
                    && matches!(action, Action::Load { .. } | Action::Gather { .. }),
                action,
            });
        }
        for step in &mut plan.steps {
            if let Action::Jump(to) = &mut step.action {
                *to = last_read[..*to].iter().filter(|&&last| last != 0).count();
            }
        }
        for (output, (reg, busy_until)) in program.stores.iter().zip(busy_until).enumerate() {
            let node = reg.index() as u32;
            if loops.is_empty() && (busy_until == 0 || busy_until < node) {
                let step = plan.steps.partition_point(|step| step.sets.0 < node);
                plan.steps[step].output = Some(output as u32);
            }
        }
        plan
    }
}

/// The slot of the scalar that a gather's `offsets` add, if any, and the narrowest form of the rest.
fn split_offsets(program: &Program, offsets: Reg) -> (Option<usize>, Reg) {
    let instr = |reg: Reg| program.nodes[reg.index()].instr;
    let (base, rest) = match instr(offsets) {
        Instr::Binary(BinaryOp::Add, first, rest)
            if let (Instr::Scalar(slot), true) = (instr(first), is_fixed(program, rest)) =>
        {
            (Some(slot), rest)
        }
        _ => (None, offsets),
    };
    match instr(rest) {
        Instr::Cast(narrow) if program.dtype(narrow) == DType::I32 && is_fixed(program, narrow) => {
            (base, narrow)
        }
        _ => (base, rest),
    }
}

/// The select that an assignment can make itself, since no other assignment changes its operands.
fn update(program: &Program, node: &Node) -> Option<Instr> {
    let Instr::Assign(variable, value) = node.instr else { return None };
    let select @ Instr::Select(holds, next, old) = program.nodes[value.index()].instr else {
        return None;
    };
    (old == variable && is_fixed(program, holds) && is_fixed(program, next)).then_some(select)
}

/// Whether it is no loop's variable, which may change before a later step reads it.
pub(crate) fn is_fixed(program: &Program, reg: Reg) -> bool {
    !matches!(program.nodes[reg.index()].instr, Instr::Variable(_))
}

/// The nodes that the step of `node` reads.
fn reads(program: &Program, node: &Node) -> impl Iterator<Item = Reg> {
    match node.instr {
        Instr::Gather(slot, offsets) => Instr::Gather(slot, split_offsets(program, offsets).1),
        instr => update(program, node).unwrap_or(instr),
    }
    .reads()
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

/// The last node that reads each node, or 0 for one that need not run.
fn last_reads<'r>(
    program: &Program,
    lasting: impl Iterator<Item = &'r Reg>,
    loops: &[RangeInclusive<usize>],
) -> PerNode {
    let mut last_read: PerNode = smallvec![0; program.nodes.len()];
    lasting.for_each(|reg| last_read[reg.index()] = END);
    for (number, node) in program.nodes.iter().enumerate().rev() {
        let steers =
            matches!(node.instr, Instr::Loop | Instr::While(_) | Instr::Assign(..) | Instr::Repeat);
        if last_read[number] == 0 && !steers {
            continue;
        }
        last_read[number] = last_read[number].max(number as u32 + 1);
        for reg in reads(program, node) {
            last_read[reg.index()] = last_read[reg.index()].max(number as u32);
        }
    }
    for nodes in loops {
        // What a loop reads from before it is needed again in the next round.
        let earlier = last_read[..*nodes.start()].iter_mut();
        earlier.filter(|last| nodes.contains(&(**last as usize))).for_each(|last| *last = END);
    }
    last_read
}
