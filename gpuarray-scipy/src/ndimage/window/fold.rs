//! Folds taps from left to right, in as many passes as they need.

use gpuarray_core::internal::{BinaryOp, Formula, Function, Scope, UnaryOp};
use gpuarray_core::{Array, DType, Operand, Result};

use super::{Padded, TAPS_IN_A_PASS, wrapped};
use crate::ndimage::cache::cached;

/// What is made of some arguments, before it joins the total.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::ndimage) enum Term {
    /// `x`
    Element,
    /// `x + h`
    Raised,
    /// `x * w`
    Product,
    /// The same, or 0 if `w` is no larger than the epsilon of f64, whatever `x` is.
    SparseProduct,
    /// `(x + y) * w`
    Symmetric,
    /// `(x - y) * w`
    Antisymmetric,
}

impl Term {
    fn arity(self) -> usize {
        match self {
            Self::Element => 1,
            Self::Raised | Self::Product | Self::SparseProduct => 2,
            Self::Symmetric | Self::Antisymmetric => 3,
        }
    }

    /// The term, or else its two factors.
    fn of<'b>(self, arguments: &[Formula<'b>]) -> (Formula<'b>, Option<Formula<'b>>) {
        let (x, last) = (arguments[0], arguments[arguments.len() - 1]);
        match self {
            Self::Element => (x, None),
            Self::Raised => (x + last, None),
            Self::Product => (x, Some(last)),
            Self::SparseProduct => {
                let counts = last.unary(UnaryOp::Abs).gt(f64::EPSILON);
                (counts.select(x, 0), Some(counts.select(last, 0)))
            }
            Self::Symmetric => (x + arguments[1], Some(last)),
            Self::Antisymmetric => (x - arguments[1], Some(last)),
        }
    }
}

pub(in crate::ndimage) enum Argument {
    Array(Array),
    /// It is given at the launch, so another compiles nothing.
    Number(f64),
}

/// The arguments of a term, given its number.
type Terms<'t> = &'t dyn Fn(usize) -> Result<Vec<Argument>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::ndimage) struct Fold {
    pub term: Term,
    pub join: BinaryOp,
    /// That of the arithmetic and of the total.
    pub dtype: DType,
}

impl Fold {
    /// Joins `count` terms to `total`. Without a total there must be one at least.
    pub(super) fn run(self, mut total: Option<Array>, count: usize, terms: Terms) -> Result<Array> {
        let taps = if self.term.arity() == 3 { 2 * count } else { count };
        let in_a_pass = count.div_ceil(taps.div_ceil(TAPS_IN_A_PASS).max(1)).max(1);
        for first in (0..count).step_by(in_a_pass) {
            // Left to the scheduler, passes would merge into kernels of many sizes.
            total.iter().filter(|_| first > 0).try_for_each(Array::eval)?;
            let continues = total.is_some();
            let mut arguments = Vec::from_iter(total.map(Argument::Array));
            for term in first..count.min(first + in_a_pass) {
                arguments.extend(terms(term)?);
            }
            total = Some(self.pass(continues, &arguments)?);
        }
        Ok(total.expect("there is a total or a term"))
    }

    fn pass(self, continues: bool, arguments: &[Argument]) -> Result<Array> {
        let Argument::Array(first) = &arguments[0] else { unreachable!("a tap comes first") };
        let (dtypes, operands): (Vec<_>, Vec<Operand>) = (arguments.iter())
            .map(|argument| match argument {
                Argument::Array(array) => (array.dtype(), array.into()),
                Argument::Number(number) => (self.dtype, wrapped(*number, self.dtype).into()),
            })
            .unzip();
        let function = cached((self, continues, dtypes.clone()), move || {
            Function::new(&dtypes, &[], |scope| vec![self.formula(continues, scope)])
        });
        Ok(function.apply((first.device(), first.shape()), &operands, &[])?.remove(0))
    }

    fn formula<'b>(self, continues: bool, scope: &Scope<'b>) -> Formula<'b> {
        let mut total = continues.then(|| scope.arguments[0].cast(self.dtype));
        for arguments in scope.arguments[continues.into()..].chunks(self.term.arity()) {
            let arguments: Vec<_> = arguments.iter().map(|it| it.cast(self.dtype)).collect();
            total = Some(match (total, self.term.of(&arguments)) {
                // In f64 each step rounds as SciPy's does, since that decides an integer result.
                (Some(total), (x, Some(w))) if self.dtype == DType::F32 => x.mul_add(w, total),
                (_, (x, factor)) => {
                    let term = factor.map_or(x, |w| x * w);
                    total.map_or(term, |total| total.binary(self.join, term))
                }
            });
        }
        total.expect("a pass has a term")
    }
}

impl Padded<'_> {
    /// Joins `count` terms, which are made of this image's taps, to `total`.
    pub fn fold(
        &self,
        fold: Fold,
        total: Option<Array>,
        count: usize,
        terms: Terms,
    ) -> Result<Array> {
        self.prepare_for(if fold.term.arity() == 3 { 2 * count } else { count })?;
        fold.run(total, count, terms)
    }
}
