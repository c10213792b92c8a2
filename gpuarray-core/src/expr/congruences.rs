//! Relates a program's integers to an element's coordinates, to prove that indices never repeat.

use smallvec::SmallVec;

use super::{BinaryOp, Instr, Interval, Program, Reg, UnaryOp};
use crate::layout::ShortSort;

/// A value that differs from `constant + coordinates · steps` by a multiple of `modulus`. So a
/// modulus of 0 tells all, and one of 1 nothing.
#[derive(Clone, Debug)]
pub(crate) struct Congruence {
    constant: i128,
    /// Those that are left out are 0.
    steps: SmallVec<[i128; 3]>,
    modulus: i128,
}

impl Congruence {
    /// Exactly `coordinates · steps`.
    pub fn linear(steps: impl IntoIterator<Item = i128>) -> Self {
        Self { constant: 0, steps: steps.into_iter().collect(), modulus: 0 }
    }

    fn number(constant: i128) -> Self {
        Self { constant, ..Self::linear([]) }
    }

    fn step(&self, axis: usize) -> i128 {
        self.steps.get(axis).copied().unwrap_or(0)
    }

    fn modulo(self, modulus: i128) -> Self {
        Self { modulus: gcd(self.modulus, modulus), ..self }
    }

    fn plus(&self, other: &Self) -> Self {
        let axes = 0..self.steps.len().max(other.steps.len());
        Self {
            constant: self.constant + other.constant,
            steps: axes.map(|axis| self.step(axis) + other.step(axis)).collect(),
            modulus: gcd(self.modulus, other.modulus),
        }
    }

    fn times(&self, factor: i128) -> Option<Self> {
        Some(Self {
            constant: self.constant.checked_mul(factor)?,
            steps: self.steps.iter().map(|step| step.checked_mul(factor)).collect::<Option<_>>()?,
            modulus: self.modulus.checked_mul(factor)?.checked_abs()?,
        })
    }

    /// What holds of a value that is either this or `other`.
    fn or(&self, other: &Self) -> Option<Self> {
        let gap = self.plus(&other.times(-1)?);
        Some(self.clone().modulo(gap.numbers().fold(0, gcd)))
    }

    fn numbers(&self) -> impl Iterator<Item = i128> {
        self.steps.iter().copied().chain([self.constant, self.modulus])
    }

    /// The axes of `shape` whose coordinates can be told from the value.
    pub fn determines(&self, shape: &[usize]) -> SmallVec<[usize; 4]> {
        let moving = (0..shape.len()).filter(|&axis| shape[axis] > 1 && self.step(axis) != 0);
        let mut axes: SmallVec<[_; 4]> = moving.collect();
        axes.sort_short_by_key(|&axis| self.step(axis).abs());
        // As with digits, each step must be longer than all the shorter ones can go together.
        let span = axes.iter().try_fold(0, |span: i128, &axis| {
            let step = Some(self.step(axis).abs()).filter(|&step| step > span)?;
            span.checked_add(step.checked_mul(shape[axis] as i128 - 1)?)
        });
        let is_told = span.is_some_and(|span| self.modulus == 0 || span < self.modulus);
        if is_told { axes } else { SmallVec::new() }
    }

    /// Whether it differs from `other` whatever the coordinates of each, as odd does from even.
    pub fn avoids(&self, other: &Self) -> bool {
        let periods = self.steps.iter().chain(&other.steps).chain([&self.modulus, &other.modulus]);
        let period = periods.copied().fold(0, gcd);
        gcd(period, self.constant - other.constant) != period
    }
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl Program {
    /// The congruence of each node, given their `intervals` and those of some arguments.
    pub(crate) fn congruences(
        &self,
        intervals: &[Interval],
        argument: impl Fn(usize) -> Option<Congruence>,
    ) -> Vec<Congruence> {
        let mut known: Vec<Congruence> = Vec::with_capacity(self.nodes.len());
        for (node, &interval) in self.nodes.iter().zip(intervals) {
            let of = |reg: Reg| &known[reg.index()];
            let fixed = |reg: Reg| Some(intervals[reg.index()]).filter(|it| it.0 == it.1);
            let unwrapped = || match node.instr {
                _ if !node.dtype.is_integer() => None,
                _ if interval.0 == interval.1 => Some(Congruence::number(interval.0)),
                Instr::Argument(slot) => argument(slot),
                Instr::Cast(a) => Some(of(a).clone()),
                Instr::Unary(UnaryOp::Negative, a) => of(a).times(-1),
                Instr::Binary(BinaryOp::Add, a, b) => Some(of(a).plus(of(b))),
                Instr::Binary(BinaryOp::Subtract, a, b) => Some(of(a).plus(&of(b).times(-1)?)),
                Instr::Binary(BinaryOp::Multiply, a, b) => match fixed(a) {
                    Some((factor, _)) => of(b).times(factor),
                    None => of(a).times(fixed(b)?.0),
                },
                Instr::Binary(BinaryOp::Remainder, a, b) => {
                    Some(of(a).clone().modulo(fixed(b).filter(|it| it.0 > 0)?.0))
                }
                Instr::Select(test, a, b) => match fixed(test) {
                    Some((holds, _)) => Some(of(if holds == 1 { a } else { b }).clone()),
                    None => of(a).or(of(b)),
                },
                _ => None,
            };
            let is_small = |value: &Congruence| value.numbers().all(|n| n.unsigned_abs() < 1 << 96);
            known.push(match unwrapped().filter(is_small) {
                Some(value) if interval != node.dtype.integer_range() => value,
                // It may have wrapped.
                Some(value) => value.modulo(1 << (8 * node.dtype.itemsize())),
                None => Congruence::number(0).modulo(1),
            });
        }
        known
    }
}
