//! Folds a program's constants, and drops what its results do not need.

use std::ops::Range;

use super::{BinaryOp, BinaryVisitor, Instr, Node, Program, Reg, UnaryVisitor};
use crate::dtype::{Constant, DType, Element};

impl Program {
    /// A program with the same arguments and only these of its results. It must store nothing.
    pub(crate) fn simplified(&self, results: Range<usize>) -> Self {
        let (mut nodes, mut same) = (Vec::<Node>::new(), Vec::<Reg>::new());
        for (number, &Node { mut instr, dtype }) in self.nodes.iter().enumerate() {
            instr.reads_mut().into_iter().flatten().for_each(|reg| *reg = same[reg.index()]);
            let constant = |reg: Reg| match nodes[reg.index()].instr {
                Instr::Constant(value) => Some(value),
                _ => None,
            };
            let is_true = |reg| constant(reg).map(|value| value.integer() == Some(1));
            let equal = match instr {
                Instr::Select(test, a, b) => is_true(test).map(|holds| if holds { a } else { b }),
                Instr::Binary(BinaryOp::BitwiseAnd, a, b) if dtype == DType::Bool => {
                    is_true(a).map(|holds| if holds { b } else { a })
                }
                _ => None,
            };
            // A variable changes, so it cannot stand for a value that was taken from it.
            let is_steady = |reg: &Reg| !matches!(nodes[reg.index()].instr, Instr::Variable(_));
            same.push(equal.filter(is_steady).unwrap_or(Reg(number as u32)));
            let instr = fold(instr, dtype, constant).map_or(instr, Instr::Constant);
            nodes.push(Node { instr, dtype });
        }
        let results = self.results[results].iter().map(|reg| same[reg.index()]).collect();
        Self { nodes, results, arguments: self.arguments.clone(), ..Self::default() }.pruned()
    }

    /// Continues `known` to the last node: for each, its value if that is a constant.
    pub(crate) fn extend_constants(&self, known: &mut Vec<Option<Constant>>) {
        for &Node { instr, dtype } in &self.nodes[known.len()..] {
            let constant = |reg: Reg| known[reg.index()];
            let is_true = |reg| constant(reg).map(|value| value.integer() == Some(1));
            known.push(match instr {
                Instr::Constant(value) => Some(value),
                Instr::Select(test, a, b) => {
                    is_true(test).and_then(|holds| constant(if holds { a } else { b }))
                }
                _ => fold(instr, dtype, constant),
            });
        }
    }

    fn pruned(mut self) -> Self {
        let mut is_live = vec![false; self.nodes.len()];
        self.results.iter().for_each(|reg| is_live[reg.index()] = true);
        // A loop's next round can need what its last step assigns, so this repeats until it settles.
        let mut before = Vec::new();
        while before != is_live {
            before.clone_from(&is_live);
            for (number, node) in self.nodes.iter().enumerate().rev() {
                is_live[number] |= match node.instr {
                    Instr::Loop | Instr::While(_) | Instr::Repeat => true,
                    Instr::Assign(variable, _) => is_live[variable.index()],
                    _ => false,
                };
                if is_live[number] {
                    node.instr.reads().for_each(|reg| is_live[reg.index()] = true);
                }
            }
        }
        let (mut moved, mut kept) = (Vec::with_capacity(is_live.len()), Vec::new());
        for (mut node, is_live) in self.nodes.into_iter().zip(is_live) {
            moved.push(Reg(kept.len() as u32));
            node.instr.reads_mut().into_iter().flatten().for_each(|reg| *reg = moved[reg.index()]);
            kept.extend(is_live.then_some(node));
        }
        self.results.iter_mut().for_each(|reg| *reg = moved[reg.index()]);
        Self { nodes: kept, ..self }
    }
}

fn fold(
    instr: Instr,
    dtype: DType,
    constant: impl Fn(Reg) -> Option<Constant>,
) -> Option<Constant> {
    match instr {
        Instr::Cast(a) => Some(Constant::cast(constant(a)?.scalar(), dtype)),
        Instr::Unary(op, a) => op.visit_host(constant(a)?.dtype, Operands([constant(a)?])),
        Instr::Binary(op, a, b) => op.of_constants(constant(a)?, constant(b)?),
        Instr::Complex(a, b) => {
            let [real, imaginary] = [constant(a)?, constant(b)?].map(|part| part.scalar().cast());
            Some(Constant::cast(num_complex::Complex::<f64>::new(real, imaginary), dtype))
        }
        _ => None,
    }
}

impl BinaryOp {
    /// Its result for two elements of one dtype, if the host has a function for that.
    pub(crate) fn of_constants(self, a: Constant, b: Constant) -> Option<Constant> {
        self.visit_host(a.dtype, Operands([a, b]))
    }
}

struct Operands<const N: usize>([Constant; N]);

impl UnaryVisitor for Operands<1> {
    type Output = Constant;

    fn visit<A: Element, R: Element>(self, function: impl Fn(A) -> R) -> Constant {
        Constant::of(function(self.0[0].get()))
    }
}

impl BinaryVisitor for Operands<2> {
    type Output = Constant;

    fn visit<A: Element, R: Element>(self, function: impl Fn(A, A) -> R) -> Constant {
        Constant::of(function(self.0[0].get(), self.0[1].get()))
    }
}
