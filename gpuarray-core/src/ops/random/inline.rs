//! Draws in the midst of another program, which is how users' kernels make them.

use super::bits::{BLOCKS_PER_DRAW, Bits};
use super::distributions::DISTRIBUTIONS;
use super::draw::{Law, Outcome};
use super::parameters::Domain;
use super::samplers::{Shorthand, uniform};
use crate::dtype::DType;
use crate::expr::{BinaryOp, Formula};

/// Where one element's stream stands. All are u64.
#[derive(Clone, Copy)]
pub(crate) struct Stream<'b> {
    pub key: Formula<'b>,
    pub position: Formula<'b>,
    pub draws: Formula<'b>,
}

pub(crate) struct Drawn<'b> {
    pub value: Formula<'b>,
    /// How far the stream must move on.
    pub draws: u64,
    /// What must hold for the value to mean anything, and the same in words.
    pub demands: Vec<(Formula<'b>, String)>,
}

/// A row of the table of distributions.
#[derive(Clone, Copy)]
pub(crate) struct Distribution {
    pub(super) name: &'static str,
    pub(super) domains: &'static [(&'static str, Domain)],
    pub(super) draw: for<'b> fn(Stream<'b>, DType, &[Formula<'b>]) -> Drawn<'b>,
}

const UNIFORM: [Distribution; 2] = [
    Distribution {
        name: "random",
        domains: &[],
        draw: |stream, dtype, given| uniform::UNIT.inline(stream, dtype, given),
    },
    Distribution {
        name: "uniform",
        domains: &uniform::REAL.parameters,
        draw: |stream, dtype, given| uniform::REAL.inline(stream, dtype, given),
    },
];

impl Distribution {
    /// The one that a generator's method of this name draws from.
    pub fn named(name: &str) -> Option<Self> {
        UNIFORM.iter().chain(DISTRIBUTIONS).find(|row| row.name == name).copied()
    }

    /// Each parameter's name and dtype, for a draw that computes in `dtype`.
    pub fn parameters(self, dtype: DType) -> Vec<(&'static str, DType)> {
        self.domains.iter().map(|&(name, domain)| (name, domain.dtype(dtype))).collect()
    }

    /// A number of `dtype`, which is NaN if a parameter is out of range, or else an i64 count.
    pub fn draw<'b>(self, stream: Stream<'b>, dtype: DType, given: &[Formula<'b>]) -> Drawn<'b> {
        (self.draw)(stream, dtype, given)
    }
}

impl<'b> Stream<'b> {
    fn bits(self) -> Bits<'b> {
        Bits::new([self.position, self.draws * BLOCKS_PER_DRAW, self.key])
    }

    /// An integer from `low` up to, but not including, `high`, in their dtype.
    pub fn integer(self, low: Formula<'b>, high: Formula<'b>) -> Drawn<'b> {
        let mut bits = self.bits();
        let bounds = [low.cast(DType::U64), high.cast(DType::U64), low.constant(0, DType::U64)];
        let value = uniform::integer_between(&mut bits, DType::U64, bounds).cast(low.dtype());
        // This changes no value, but shows its range to the checks of indices.
        let value = value.binary(BinaryOp::Maximum, low).binary(BinaryOp::Minimum, high - 1);
        let demands = vec![(low.lt(high), "low must be below high".into())];
        Drawn { value, draws: bits.draws(), demands }
    }
}

impl<const N: usize> Law<N> {
    pub(super) fn inline<'b>(
        &self,
        stream: Stream<'b>,
        dtype: DType,
        given: &[Formula<'b>],
    ) -> Drawn<'b> {
        let (mut bits, mut values) = (stream.bits(), std::array::from_fn(|k| given[k]));
        if self.outcome != Outcome::Count {
            let value = (self.sampler)(&mut bits, dtype, self.nan_if_invalid(values, [true; N]));
            return Drawn { value: value.cast(dtype), draws: bits.draws(), demands: Vec::new() };
        }
        let faults = self.faults(values, "");
        // Branches that are not taken are computed too, and the sampler takes only valid numbers.
        if let Some(is_bad) = faults.iter().map(|fault| fault.0).reduce(|a, b| a | b) {
            for (value, (_, domain)) in values.iter_mut().zip(self.parameters) {
                *value = (!is_bad).select(*value, domain.example());
            }
        }
        let value = (self.sampler)(&mut bits, dtype, values).capped_at(i64::MAX).cast(DType::I64);
        let demands = faults.into_iter().map(|(is_bad, demand)| (!is_bad, demand)).collect();
        Drawn { value, draws: bits.draws(), demands }
    }
}
