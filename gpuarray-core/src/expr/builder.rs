//! Builds a [`Program`], lowering 16-bit floats and compound casts to what backends implement.

use std::cmp::Ordering;
use std::sync::Arc;

use super::{BinaryOp, Instr, Node, Program, Reg, Regs, Scatter, UnaryOp};
use crate::dtype::{Constant, DType, Scalar};

const HALF_SIGN: u16 = 0x8000;

/// A program under construction, with the scalars that it will be launched with.
pub struct Builder {
    program: Program,
    scalars: Vec<Constant>,
}

impl Default for Builder {
    fn default() -> Self {
        // Room for most programs, since this is on the way to every launch.
        let program = Program { nodes: Vec::with_capacity(24), ..Program::default() };
        Self { program, scalars: Vec::new() }
    }
}

impl Builder {
    pub fn push(&mut self, instr: Instr, dtype: DType) -> Reg {
        self.program.nodes.push(Node { instr, dtype });
        Reg(self.program.nodes.len() as u32 - 1)
    }

    pub fn dtype(&self, reg: Reg) -> DType {
        self.program.dtype(reg)
    }

    /// A value that may differ from launch to launch without a new compile.
    pub fn scalar(&mut self, value: Constant) -> Reg {
        self.scalars.push(value);
        self.push(Instr::Scalar(self.scalars.len() - 1), value.dtype)
    }

    pub fn constant(&mut self, value: impl Into<Scalar>, dtype: DType) -> Reg {
        self.push(Instr::Constant(Constant::cast(value, dtype)), dtype)
    }

    pub fn arguments(&mut self, dtypes: impl Iterator<Item = DType>) -> Vec<Reg> {
        let argument = |dtype| {
            self.program.arguments.push(dtype);
            self.push(Instr::Argument(self.program.arguments.len() - 1), dtype)
        };
        dtypes.map(argument).collect()
    }

    pub fn cast(&mut self, a: Reg, to: DType) -> Reg {
        let from = self.dtype(a);
        let a = if from == to {
            return a;
        } else if from.is_complex() && !to.is_complex() && to != DType::Bool {
            self.unary(UnaryOp::Real, a)
        } else if from != DType::F32
            && to != DType::F32
            && (from.is_half() || to.is_half() && from != DType::F64)
        {
            self.cast(a, DType::F32)
        } else {
            return self.push(Instr::Cast(a), to);
        };
        self.cast(a, to)
    }

    pub fn bitcast(&mut self, a: Reg, to: DType) -> Reg {
        self.push(Instr::Bitcast(a), to)
    }

    pub fn unary(&mut self, op: UnaryOp, a: Reg) -> Reg {
        let dtype = self.dtype(a);
        if !dtype.is_half() {
            return self.push(Instr::Unary(op, a), op.gives(dtype));
        }
        // Widening may lose a NaN's sign, so whatever concerns the sign works on the bits.
        let bits = match op {
            UnaryOp::Abs => self.mask(BinaryOp::BitwiseAnd, a, !HALF_SIGN),
            UnaryOp::Negative => self.mask(BinaryOp::BitwiseXor, a, HALF_SIGN),
            UnaryOp::SignBit => {
                let sign = self.mask(BinaryOp::BitwiseAnd, a, HALF_SIGN);
                return self.cast(sign, DType::Bool);
            }
            _ => {
                let wide = self.cast(a, DType::F32);
                let result = self.unary(op, wide);
                return self.cast(result, op.gives(dtype));
            }
        };
        self.bitcast(bits, dtype)
    }

    /// Applies `op` to two values of one dtype.
    pub fn binary(&mut self, op: BinaryOp, a: Reg, b: Reg) -> Reg {
        let dtype = self.dtype(a);
        debug_assert_eq!(dtype, self.dtype(b));
        match op {
            _ if !dtype.is_half() => self.push(Instr::Binary(op, a, b), op.gives(dtype)),
            BinaryOp::CopySign => {
                let magnitude = self.mask(BinaryOp::BitwiseAnd, a, !HALF_SIGN);
                let sign = self.mask(BinaryOp::BitwiseAnd, b, HALF_SIGN);
                let bits = self.binary(BinaryOp::BitwiseOr, magnitude, sign);
                self.bitcast(bits, dtype)
            }
            BinaryOp::NextAfter => self.next_half(a, b),
            _ => {
                let (a, b) = (self.cast(a, DType::F32), self.cast(b, DType::F32));
                let result = self.binary(op, a, b);
                self.cast(result, op.gives(dtype))
            }
        }
    }

    /// Compares a signed integer with a u64, in either order.
    pub fn compare_across_signs(&mut self, op: BinaryOp, a: Reg, b: Reg) -> Reg {
        let (signed, if_negative) =
            if self.dtype(b) == DType::U64 { (a, Ordering::Less) } else { (b, Ordering::Greater) };
        let zero = self.constant(0, self.dtype(signed));
        let negative = self.binary(BinaryOp::Less, signed, zero);
        let decided = self.constant(op.holds_for(if_negative) == Some(true), DType::Bool);
        let (a, b) = (self.cast(a, DType::U64), self.cast(b, DType::U64));
        let compared = self.binary(op, a, b);
        self.select(negative, decided, compared)
    }

    pub fn select(&mut self, condition: Reg, a: Reg, b: Reg) -> Reg {
        self.push(Instr::Select(condition, a, b), self.dtype(a))
    }

    /// Starts a loop whose variables begin as `first`. Its test comes next, then
    /// [`leave_unless`](Self::leave_unless), its body and [`end_loop`](Self::end_loop).
    pub fn start_loop(&mut self, first: &[Reg]) -> Regs {
        let variables = first.iter().map(|&a| self.push(Instr::Variable(a), self.dtype(a)));
        let variables = variables.collect();
        self.push(Instr::Loop, DType::Bool);
        variables
    }

    /// `goes_on` must become false within a bounded number of rounds.
    pub fn leave_unless(&mut self, goes_on: Reg) {
        self.push(Instr::While(goes_on), DType::Bool);
    }

    /// Gives the variables their `next` values. Only they may be read afterwards.
    pub fn end_loop(&mut self, goes_on: Reg, variables: &[Reg], next: &[Reg]) {
        let pairs = variables.iter().zip(next).filter(|(variable, next)| variable != next);
        let chosen: Vec<_> = pairs.map(|(&v, &next)| (v, self.select(goes_on, next, v))).collect();
        for (variable, value) in chosen {
            self.push(Instr::Assign(variable, value), DType::Bool);
        }
        self.push(Instr::Repeat, DType::Bool);
    }

    /// Appends `program`, which loads and stores nothing, and gives its results. `gather` stands
    /// in for its gathers.
    pub fn inline(
        &mut self,
        program: &Program,
        arguments: &[Reg],
        mut gather: impl FnMut(&mut Self, usize, Reg) -> Reg,
    ) -> Regs {
        let mut moved: Vec<Reg> = Vec::with_capacity(program.nodes.len());
        for &Node { mut instr, dtype } in &program.nodes {
            instr.reads_mut().into_iter().flatten().for_each(|reg| *reg = moved[reg.index()]);
            moved.push(match instr {
                Instr::Argument(slot) => self.cast(arguments[slot], dtype),
                Instr::Gather(slot, offset) => gather(self, slot, offset),
                _ => self.push(instr, dtype),
            });
        }
        program.results.iter().map(|result| moved[result.index()]).collect()
    }

    /// Appends a function that reads only its arguments, and gives its results.
    pub fn call(&mut self, function: &Program, arguments: &[Reg]) -> Regs {
        self.inline(function, arguments, |_, _, _| unreachable!("it reads only its arguments"))
    }

    /// The program so far.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The [`Program::cost`] so far.
    pub fn cost(&self) -> usize {
        self.program.cost()
    }

    /// Applies a bitwise `op` to a 16-bit float's bits.
    fn mask(&mut self, op: BinaryOp, half: Reg, mask: u16) -> Reg {
        let (bits, mask) = (self.bitcast(half, DType::U16), self.constant(mask, DType::U16));
        self.binary(op, bits, mask)
    }

    /// `nextafter` for 16-bit floats. The f32 step shows which way to move the bits.
    fn next_half(&mut self, a: Reg, b: Reg) -> Reg {
        let dtype = self.dtype(a);
        let (from, toward) = (self.cast(a, DType::F32), self.cast(b, DType::F32));
        let stepped = self.binary(BinaryOp::NextAfter, from, toward);
        let (before, after) = (self.unary(UnaryOp::Abs, from), self.unary(UnaryOp::Abs, stepped));
        let grows = self.binary(BinaryOp::Greater, after, before);
        let shrinks = self.binary(BinaryOp::Less, after, before);
        let (up, down) = (self.cast(grows, DType::U16), self.cast(shrinks, DType::U16));
        // Rounding the step back gives `a` with the right sign, or NaN.
        let rounded = self.cast(stepped, dtype);
        let moved = self.binary(BinaryOp::BitwiseOr, grows, shrinks);
        let signed = self.binary(BinaryOp::CopySign, a, rounded);
        let start = self.select(moved, signed, rounded);
        let bits = self.bitcast(start, DType::U16);
        let bits = self.binary(BinaryOp::Add, bits, up);
        let bits = self.binary(BinaryOp::Subtract, bits, down);
        self.bitcast(bits, dtype)
    }

    pub fn store(&mut self, reg: Reg) {
        self.program.stores.push(reg);
    }

    pub fn scatter(&mut self, scatter: Scatter) {
        self.program.scatters.push(scatter);
    }

    /// The program, handing `results` to its template, and its scalars.
    pub fn finish(mut self, results: Vec<Reg>) -> (Arc<Program>, Vec<Constant>) {
        self.program.results = results;
        (Arc::new(self.program), self.scalars)
    }
}
