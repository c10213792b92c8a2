//! Makes a deferred array of a sampler and its parameters.

use std::cell::RefCell;

use smallvec::SmallVec;

use super::Generator;
use super::bits::{BLOCKS_PER_DRAW, Bits};
use super::parameters::{Domain, word};
use super::samplers::{Sampler, Shorthand};
use crate::array::{Arg, Array, Term};
use crate::dtype::{DType, Kind};
use crate::error::{Result, bail};
use crate::expr::{Builder, Formula, Instr};
use crate::layout::{Dims, Layout, Order, Shape, broadcast_shapes};

/// A distribution with `N` parameters.
pub(super) struct Law<const N: usize> {
    pub outcome: Outcome,
    pub parameters: [(&'static str, Domain); N],
    pub rule: Option<Rule<N>>,
    pub sampler: Sampler<N>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Real,
    RealOrComplex,
    /// Has no NaN for a bad parameter, so every element is checked.
    Count,
}

/// What the parameters must satisfy together.
#[derive(Clone, Copy)]
pub(super) struct Rule<const N: usize> {
    pub is_broken: for<'b> fn([Formula<'b>; N]) -> Formula<'b>,
    pub demand: &'static str,
}

type Parameters<'a, const N: usize> = [(Arg<'a>, DType); N];

fn argument(builder: &RefCell<Builder>, dtype: DType) -> Formula<'_> {
    let reg = builder.borrow_mut().arguments([dtype].into_iter())[0];
    Formula { builder, reg }
}

impl<const N: usize> Rule<N> {
    /// Checks parameters that are all scalars, by folding the rule's program on the host.
    fn check_scalars(self, terms: [Term; N], parameters: &Parameters<N>) -> Result<()> {
        let builder = RefCell::new(Builder::default());
        let values = std::array::from_fn(|k| {
            let Term::Scalar(value) = terms[k] else { unreachable!("all are scalars") };
            let dtype = if parameters[k].1.is_inexact() { DType::F64 } else { DType::I64 };
            let reg = builder.borrow_mut().constant(value, dtype);
            Formula { builder: &builder, reg }
        });
        let is_broken = (self.is_broken)(values).reg;
        let folded = builder.into_inner().finish(vec![is_broken]).0.simplified(0..1);
        match folded.nodes[folded.results[0].index()].instr {
            Instr::Constant(is_broken) if is_broken.get::<bool>() => {
                bail!(Value, "{}", self.demand)
            }
            Instr::Constant(_) => Ok(()),
            _ => unreachable!("a rule has only operations that fold"),
        }
    }
}

impl<const N: usize> Law<N> {
    /// The parameters, with NaN for any that is out of range and `is_unchecked`.
    pub fn nan_if_invalid<'b>(
        &self,
        mut values: [Formula<'b>; N],
        is_unchecked: [bool; N],
    ) -> [Formula<'b>; N] {
        if let Some(rule) = self.rule.filter(|_| is_unchecked.contains(&true)) {
            values[0] = (!(rule.is_broken)(values)).select(values[0], f64::NAN);
        }
        for (k, value) in values.iter_mut().enumerate().filter(|&(k, _)| is_unchecked[k]) {
            if let Some(is_bad) = self.parameters[k].1.excludes(*value) {
                *value = (!is_bad).select(*value, f64::NAN);
            }
        }
        values
    }

    /// For each demand on the parameters, where it is not met, and its words. Those about one
    /// parameter start with `prefix`.
    pub fn faults<'b>(&self, values: [Formula<'b>; N], prefix: &str) -> Vec<(Formula<'b>, String)> {
        let mut faults = Vec::new();
        for (value, (name, domain)) in values.into_iter().zip(self.parameters) {
            let is_bad = domain.excludes(value).map(|is_beyond| match self.outcome {
                Outcome::Count => is_beyond | !value.equals(value),
                _ => is_beyond,
            });
            let demand = format!("{prefix}{name} must {}", domain.demand);
            faults.extend(is_bad.map(|is_bad| (is_bad, demand)));
        }
        faults.extend(self.rule.map(|rule| ((rule.is_broken)(values), rule.demand.to_owned())));
        faults
    }
}

impl Generator {
    pub(super) fn draw_from<const N: usize>(
        &mut self,
        law: &Law<N>,
        terms: [Term; N],
        shape: Shape,
        dtype: DType,
    ) -> Result<Array> {
        let work = match (law.outcome, dtype.kind()) {
            (Outcome::Count, Kind::Bool | Kind::Complex) => {
                bail!(DType, "cannot draw {dtype}; choose an integer or real floating-point dtype")
            }
            (Outcome::Count, _) => self.device.info().default_float(),
            (_, Kind::Float) | (Outcome::RealOrComplex, Kind::Complex) => dtype.widened(),
            _ => bail!(DType, "cannot draw {dtype}; choose a real floating-point dtype"),
        };
        let is_count = law.outcome == Outcome::Count;
        let parameters = law.parameters.iter().zip(terms);
        let parameters: SmallVec<[_; 3]> = parameters
            .map(|(&(name, domain), term)| domain.parameter(name, term, work, !is_count))
            .collect::<Result<_>>()?;
        let parameters = std::array::from_fn(|k| parameters[k]);
        let has_arrays = terms.iter().any(|term| matches!(term, Term::Array(_)));
        if let Some(rule) = law.rule.filter(|_| !has_arrays) {
            rule.check_scalars(terms, &parameters)?;
        } else if has_arrays && (is_count || self.checks_elements) {
            self.check_elements(law, &parameters)?;
        }
        if is_count {
            return self.draw_counts(shape, dtype, parameters, law.sampler);
        }
        let are_arrays = terms.map(|term| matches!(term, Term::Array(_)));
        self.draw_with(shape, dtype, parameters, |bits, values| {
            (law.sampler)(bits, dtype, law.nan_if_invalid(values, are_arrays))
        })
    }

    /// Waits for the device to find the first demand, if any, that an element does not meet.
    fn check_elements<const N: usize>(
        &self,
        law: &Law<N>,
        parameters: &Parameters<N>,
    ) -> Result<()> {
        let builder = RefCell::new(Builder::default());
        let values = parameters.map(|(_, dtype)| argument(&builder, dtype));
        let faults = law.faults(values, "each element of ");
        let mut extents = Dims::new();
        for (argument, _) in parameters {
            if let Arg::Array(array) = argument {
                extents = broadcast_shapes(&extents, array.shape())?;
            }
        }
        if faults.is_empty() || extents.contains(&0) {
            return Ok(());
        }
        let number = |k: usize| values[0].constant(k, DType::U8);
        let numbered = faults.iter().enumerate();
        let first = numbered
            .rfold(number(faults.len()), |later, (k, (is_bad, _))| is_bad.select(number(k), later));
        let first = first.reg;
        let demands: Vec<_> = faults.into_iter().map(|(_, demand)| demand).collect();
        let (function, _) = builder.into_inner().finish(vec![first]);
        let result = (DType::U8, Layout::contiguous(&extents, Order::C));
        let arguments = parameters.map(|(argument, _)| argument);
        let firsts = self.device.apply(&function, &arguments, &[], &[result])?.remove(0);
        match demands.get(usize::from(firsts.min(..)?.item::<u8>()?)) {
            Some(demand) => bail!(Value, "{demand}"),
            None => Ok(()),
        }
    }

    /// Counts from valid parameters. Those too great for an integer `dtype` become its greatest.
    pub(super) fn draw_counts<const N: usize>(
        &mut self,
        shape: Shape,
        dtype: DType,
        parameters: Parameters<N>,
        sampler: Sampler<N>,
    ) -> Result<Array> {
        let work = self.device.info().default_float();
        let most = if dtype.is_integer() { dtype.integer_range().1 as u64 } else { u64::MAX };
        self.draw_with(shape, dtype, parameters, |bits, values| {
            sampler(bits, work, values).capped_at(most.min(i64::MAX as u64))
        })
    }

    /// Draws with parameters that need no check.
    pub(super) fn draw<const N: usize>(
        &mut self,
        shape: Shape,
        dtype: DType,
        parameters: Parameters<N>,
        sampler: Sampler<N>,
    ) -> Result<Array> {
        self.draw_with(shape, dtype, parameters, |bits, values| sampler(bits, dtype, values))
    }

    fn draw_with<const N: usize>(
        &mut self,
        shape: Shape,
        dtype: DType,
        parameters: Parameters<N>,
        sampler: impl for<'b> FnOnce(&mut Bits<'b>, [Formula<'b>; N]) -> Formula<'b>,
    ) -> Result<Array> {
        let extents = shape.resolve(dtype)?;
        let positions = self.device.flat_positions(&extents)?;
        let first_block = self.state.draws.wrapping_mul(BLOCKS_PER_DRAW);
        let mut arguments = vec![Arg::Array(&positions)];
        arguments.extend([first_block, self.state.key].map(|n| word(n.into()).0));
        arguments.extend(parameters.map(|(argument, _)| argument));

        let builder = RefCell::new(Builder::default());
        let mut bits = Bits::new([DType::U64; 3].map(|dtype| argument(&builder, dtype))).in_step();
        let value = sampler(&mut bits, parameters.map(|(_, dtype)| argument(&builder, dtype))).reg;
        let draws = bits.draws();
        let (function, _) = builder.into_inner().finish(vec![value]);
        let result = (dtype, Layout::contiguous(&extents, shape.order()));
        let drawn = self.device.apply(&function, &arguments, &[], &[result])?.remove(0);
        self.state.draws = self.state.draws.wrapping_add(draws);
        Ok(drawn)
    }
}
