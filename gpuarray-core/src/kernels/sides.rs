//! Splits a load program by the indices that its values depend on, for `reduce_tiled.c`.
//!
//! The stage runs over a batch, rows, columns and a depth. For a stage named `x`, the template gets
//! the structs `x_left`, `x_right` and `x_fixed`, each with a function `x_…_at(indices..., GA_ARGS)`
//! that loads and computes it, and `x_pair(left, right, fixed, indices..., GA_ARGS)`, which gives
//! the program's results.

use std::fmt::Write;

use super::expression::{name, statements_where};
use super::launch::StageKey;
use super::library::c_type;
use super::stage::tuple_type;
use crate::expr::{Instr, Node, Program, Reg};

/// A bit for each of the template's indices but the batch.
pub(super) const ROWS: u8 = 1 << 1;
pub(super) const COLUMNS: u8 = 1 << 2;
pub(super) const DEPTH: u8 = 1 << 3;
const ALL: u8 = ROWS | COLUMNS | DEPTH;

/// The values that are computed ahead of the pairs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    /// Once for each row and depth.
    Left,
    /// Once for each column and depth.
    Right,
    /// Once for each output.
    Fixed,
}

impl Side {
    fn name(self) -> &'static str {
        match self {
            Self::Left => "left",
            Self::Right => "right",
            Self::Fixed => "fixed",
        }
    }
}

pub(super) struct Sides<'a> {
    program: &'a Program,
    /// Where each node is computed, if not for each pair.
    sides: Vec<Option<Side>>,
    /// The nodes that a pair computes or is handed.
    in_pair: Vec<bool>,
}

impl<'a> Sides<'a> {
    /// `moves` gives the indices along which an input moves.
    pub fn new(program: &'a Program, moves: impl Fn(usize) -> u8) -> Self {
        let (mut indices, mut loops) = (Vec::<u8>::with_capacity(program.nodes.len()), 0);
        for node in &program.nodes {
            loops += usize::from(node.instr == Instr::Loop);
            indices.push(match node.instr {
                Instr::Load(slot) | Instr::Position(slot) => moves(slot) & ALL,
                Instr::Variable(_) => ALL,
                _ if loops > 0 => ALL,
                instr => instr.reads().fold(0, |all, reg| all | indices[reg.index()]),
            });
            loops -= usize::from(node.instr == Instr::Repeat);
        }
        let has_columns = indices.iter().any(|&bits| bits != ALL && bits & COLUMNS != 0);
        let side = |(node, indices): (&Node, u8)| match node.instr {
            // These cost less to compute than to hand over.
            Instr::Position(_) | Instr::Scalar(_) | Instr::Constant(_) => None,
            _ if indices & DEPTH == 0 => Some(Side::Fixed),
            _ if indices & ROWS == 0 => Some(Side::Right),
            _ if indices & COLUMNS == 0 && has_columns => Some(Side::Left),
            _ => None,
        };
        let sides: Vec<_> = program.nodes.iter().zip(indices).map(side).collect();
        let is_control = |node: &Node| {
            matches!(node.instr, Instr::Loop | Instr::While(_) | Instr::Assign(..) | Instr::Repeat)
        };
        let mut roots: Vec<_> = program.nodes.iter().map(is_control).collect();
        program.results.iter().for_each(|reg| roots[reg.index()] = true);
        let in_pair = with_operands(program, roots, |node| sides[node].is_none());
        Self { program, sides, in_pair }
    }

    fn hands_over(&self, side: Side, node: usize) -> bool {
        self.in_pair[node] && self.sides[node] == Some(side)
    }

    fn handed_over(&self, side: Side) -> impl Iterator<Item = usize> {
        (0..self.sides.len()).filter(move |&node| self.hands_over(side, node))
    }

    fn is_computed_by_pair(&self, node: usize) -> bool {
        self.in_pair[node] && self.sides[node].is_none()
    }

    /// The size of the side's struct, or 0 if it has no values.
    pub fn bytes(&self, side: Side) -> usize {
        super::struct_bytes(self.handed_over(side).map(|node| self.program.nodes[node].dtype))
    }

    /// The [`Program::cost`] of a pair.
    pub fn pair_cost(&self) -> usize {
        let nodes = (0..self.sides.len()).filter(|&node| self.is_computed_by_pair(node));
        nodes.map(|node| self.program.cost_of(&self.program.nodes[node])).sum()
    }
}

/// Marks all that the marked nodes need, looking only into those that are `computed`.
fn with_operands(
    program: &Program,
    mut marked: Vec<bool>,
    computed: impl Fn(usize) -> bool,
) -> Vec<bool> {
    for (number, node) in program.nodes.iter().enumerate().rev() {
        if marked[number] && computed(number) {
            node.instr.reads().for_each(|reg| marked[reg.index()] = true);
        }
    }
    marked
}

impl StageKey {
    pub(super) fn source_by_sides(&self) -> String {
        let (stage, program) = (self.name, &*self.program);
        let sides = Sides::new(program, |input| self.addressing.moving_parts(input));
        let (indices, coordinates) =
            (self.addressing.index_parameters(), self.addressing.coordinates());
        let statements = |wanted: &dyn Fn(usize) -> bool| {
            statements_where(program, wanted, |instr, dtype| self.outside(instr, dtype, true))
        };
        let (mut text, mut parameters, mut received) =
            (String::new(), String::new(), String::new());
        for side in [Side::Left, Side::Right, Side::Fixed] {
            let (mut fields, mut assignments, side_name) =
                (String::new(), String::new(), side.name());
            for node in sides.handed_over(side) {
                let c_type = c_type(program.nodes[node].dtype);
                let _ = write!(fields, " {c_type} v{node};");
                let _ = writeln!(assignments, "  side.v{node} = v{node};");
                let _ = writeln!(received, "  {c_type} v{node} = {side_name}.v{node};");
            }
            // C has no empty structs.
            if fields.is_empty() {
                (fields, assignments) = (" ga_bool none;".into(), "  side.none = 0;\n".into());
            }
            let roots = (0..program.nodes.len()).map(|node| sides.hands_over(side, node));
            let needed = with_operands(program, roots.collect(), |_| true);
            let (c_type, body) = (format!("{stage}_{side_name}"), statements(&|node| needed[node]));
            let _ = write!(parameters, "{c_type} {side_name}, ");
            let _ = write!(
                text,
                "typedef struct {{{fields} }} {c_type};\n\n\
                 WITHIN_KERNEL {c_type} {c_type}_at({indices}GA_PARAMS) {{\n\
                 {coordinates}{body}  {c_type} side;\n{assignments}  return side;\n}}\n\n"
            );
        }
        let assign = |(slot, &reg): (_, &Reg)| format!("  result.v{slot} = {};\n", name(reg));
        let assignments: String = program.results.iter().enumerate().map(assign).collect();
        let body = statements(&|node| sides.is_computed_by_pair(node));
        let result = tuple_type(&self.result_dtypes());
        format!(
            "{text}WITHIN_KERNEL {result} {stage}_pair({parameters}{indices}GA_PARAMS) {{\n\
             {coordinates}{received}{body}  {result} result;\n{assignments}  return result;\n}}\n\n"
        )
    }
}
