//! Cuts a program that has reductions in its midst into the steps of a [`Rows`] task.
//!
//! Steps are numbered in the order in which they run: `2 * pass` for a pass's elements, and the
//! next for its totals. A node goes in the first step that needs it, so that little is carried.

use super::{Earlier, Pass, Rows, Step, Total};
use crate::expr::{Fold, Instr, Reg};
use crate::task::{Operand, Stage, StageBuilder};

/// What is known of a node. The sets have a bit for each step.
#[derive(Clone, Copy, Default)]
struct Placement {
    /// Whether it differs along a row.
    varies: bool,
    /// How many passes must be over before it can be computed.
    waits_for: usize,
    needed_in: u32,
    computed_in: u32,
}

struct Splitter<'a> {
    whole: &'a Stage,
    kept: usize,
    totals: &'a [Total],
    nodes: Vec<Placement>,
    /// Where each node that a later step needs has been handed back.
    handed_back: Vec<Option<Earlier>>,
}

/// The passes and the last step, unless there are too many. The first `kept` axes number the rows.
pub(super) fn into_passes(
    whole: &Stage,
    kept: usize,
    totals: &[Total],
) -> Option<(Vec<Pass>, Option<Step>)> {
    let handed_back = vec![None; whole.program.nodes.len()];
    let mut splitter = Splitter { whole, kept, totals, nodes: Vec::new(), handed_back };
    splitter.find_dependencies();
    let count = 1 + totals.iter().map(|total| splitter.pass_of(total)).max()?;
    if count > Rows::MOST_PASSES {
        return None;
    }
    splitter.place(count);
    let passes = (0..count).map(|pass| splitter.pass(pass, count)).collect();
    let last = splitter.step(2 * count, count, &[], &[]);
    Some((passes, (!last.stage.outputs.is_empty()).then_some(last)))
}

impl Splitter<'_> {
    fn varies(&self, operand: &Operand) -> bool {
        operand.strides[self.kept..].iter().any(|&stride| stride != 0)
    }

    fn pass_of(&self, total: &Total) -> usize {
        total.lifted.iter().map(|part| self.nodes[part.index()].waits_for).max().unwrap_or(0)
    }

    fn find_dependencies(&mut self) {
        for (number, node) in self.whole.program.nodes.iter().enumerate() {
            let mut own = Placement::default();
            match node.instr {
                Instr::Load(slot) | Instr::Position(slot) => {
                    own.varies = self.varies(&self.whole.inputs[slot]);
                }
                Instr::Argument(_) => {
                    let has_it = |total: &&Total| total.state.iter().any(|r| r.index() == number);
                    let total = self.totals.iter().find(has_it).expect("arguments are totals");
                    own.waits_for = self.pass_of(total) + 1;
                }
                _ => {}
            }
            for read in node.instr.reads().map(|reg| self.nodes[reg.index()]) {
                own.varies |= read.varies;
                own.waits_for = own.waits_for.max(read.waits_for);
            }
            self.nodes.push(own);
        }
    }

    /// The step that stores `value` in `output`.
    fn storing_step(&self, output: &Operand, value: Reg, passes: usize) -> usize {
        let waits_for = self.nodes[value.index()].waits_for;
        if self.varies(output) { 2 * passes } else { 2 * waits_for.max(1) - 1 }
    }

    fn place(&mut self, passes: usize) {
        let program = &self.whole.program;
        for (output, &value) in self.whole.outputs.iter().zip(&program.stores) {
            let step = self.storing_step(output, value, passes);
            self.nodes[value.index()].needed_in |= 1 << step;
        }
        for total in self.totals {
            let step = 2 * self.pass_of(total);
            total.lifted.iter().for_each(|part| self.nodes[part.index()].needed_in |= 1 << step);
        }
        for (number, node) in program.nodes.iter().enumerate().rev() {
            let Placement { varies, waits_for, needed_in, .. } = self.nodes[number];
            let computed_in = match () {
                () if needed_in == 0 => 0,
                () if varies => 1 << needed_in.trailing_zeros(),
                () if waits_for > 0 => 1 << (2 * waits_for - 1),
                // Scalars and the like cost less to compute again than to carry.
                () => needed_in,
            };
            self.nodes[number].computed_in = computed_in;
            node.instr.reads().for_each(|reg| self.nodes[reg.index()].needed_in |= computed_in);
        }
    }

    fn pass(&mut self, pass: usize, passes: usize) -> Pass {
        let totals: Vec<_> = self.totals.iter().filter(|t| self.pass_of(t) == pass).collect();
        let lifted: Vec<_> = totals.iter().flat_map(|total| &total.lifted).copied().collect();
        let state: Vec<_> = totals.iter().flat_map(|total| &total.state).copied().collect();
        Pass {
            elements: self.step(2 * pass, passes, &[], &lifted),
            fold: Fold::joined(totals.iter().map(|total| total.fold.clone()).collect()),
            totals: self.step(2 * pass + 1, passes, &state, &[]),
        }
    }

    /// The step whose first arguments are `state`, and whose first results are `lifted`.
    fn step(&mut self, step: usize, passes: usize, state: &[Reg], lifted: &[Reg]) -> Step {
        let (whole, is_per_row) = (self.whole, step % 2 == 1);
        let own = |operand: &Operand| {
            let rank = if is_per_row { self.kept } else { operand.strides.len() };
            Operand { strides: operand.strides[..rank].into(), ..operand.clone() }
        };
        let (mut stage, mut takes) = (StageBuilder::default(), Vec::new());
        let mut moved = vec![None; self.nodes.len()];
        let arguments = stage.expr.arguments(state.iter().map(|&part| whole.program.dtype(part)));
        state.iter().zip(arguments).for_each(|(part, reg)| moved[part.index()] = Some(reg));
        let here = |moved: &[Option<Reg>], reg: Reg| moved[reg.index()].expect("it was needed");

        let mut for_later = Vec::new();
        for (number, (node, placement)) in whole.program.nodes.iter().zip(&self.nodes).enumerate() {
            if placement.computed_in >> step & 1 == 1 {
                if moved[number].is_none() {
                    moved[number] = Some(stage.copy(whole, *node, own, |reg| here(&moved, reg)));
                }
                if (placement.needed_in & !placement.computed_in) != 0 {
                    for_later.push(number);
                }
            } else if placement.needed_in >> step & 1 == 1 {
                takes.push(self.handed_back[number].expect("an earlier step computed it"));
                moved[number] = stage.expr.arguments([node.dtype].into_iter()).pop();
            }
        }
        for (output, &value) in whole.outputs.iter().zip(&whole.program.stores) {
            if self.storing_step(output, value, passes) == step {
                stage.write(own(output), here(&moved, value));
            }
        }
        let mut results: Vec<_> = lifted.iter().map(|&part| here(&moved, part)).collect();
        for number in for_later {
            let reg = moved[number].expect("it was computed");
            let result = results.iter().position(|&other| other == reg).unwrap_or(results.len());
            results.extend((result == results.len()).then_some(reg));
            self.handed_back[number] = Some(Earlier { pass: step / 2, is_per_row, result });
        }
        Step { stage: stage.finish(results), takes }
    }
}
