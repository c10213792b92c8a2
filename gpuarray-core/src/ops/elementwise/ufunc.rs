//! Calls of any row, with any number of operands and results.

use smallvec::{SmallVec, smallvec};

use super::{binary_call, checked_unary_call, remedy};
use crate::array::{Array, Call, Operand, Term};
use crate::dtype::{Casting, DType};
use crate::error::{During, Result, bail};
use crate::expr::{AnyOp, Role, Ufunc};
use crate::graph::Op;
use crate::layout::checked_size;

type Few<T> = SmallVec<[T; 3]>;

impl Ufunc {
    /// The results for `operands`, of which at least one is an array.
    ///
    /// # Errors
    /// If their number is not [`nin`](Self::nin), or as for its twin in [`checked`](crate::checked).
    pub fn call(self, operands: &[Operand]) -> Result<Vec<Array>> {
        self.results(operands).map(SmallVec::into_vec)
    }

    /// The result for each element of `a` with each of `b`, like `ufunc.outer`. Its shape is
    /// theirs, joined.
    ///
    /// # Errors
    /// Unless it takes two operands and gives one result, or as for [`call`](Self::call).
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[4, 6])?;
    /// assert_eq!(gpuarray::Ufunc::Lcm.outer(&a, &a)?.to_vec::<i32>()?, [4, 12, 12, 6]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn outer(self, a: &Array, b: &Array) -> Result<Array> {
        self.method("outer", 2, || {
            checked_size(&[a.shape(), b.shape()].concat(), DType::Bool)?;
            let a = a.with_axes(a.layout().axes().chain(b.shape().iter().map(|_| (1, 0))));
            self.of(&[Term::Array(&a), Term::Array(b)])
        })
    }

    /// The dtypes to which a call casts `operands`, and then those of its results.
    #[doc(hidden)]
    pub fn signature_for(self, operands: &[Operand]) -> Result<Vec<DType>> {
        let terms: Few<_> = operands.iter().map(Operand::term).collect();
        let dtype = self.computes_in(&terms).during(self.name())?;
        Ok(self.row().operand_dtypes(dtype).chain(self.row().result_dtypes(dtype)).collect())
    }

    pub(super) fn results(self, operands: &[Operand]) -> Result<SmallVec<[Array; 1]>> {
        let terms: Few<_> = operands.iter().map(Operand::term).collect();
        let results = || match self.to_call(&terms)? {
            call @ Call { op: Op::Formula(_, dtype), .. } if self.nout() > 1 => {
                call.defer_all(&self.row().result_dtypes(dtype).collect::<Few<_>>())
            }
            call => Ok(smallvec![call.defer()?]),
        };
        results().during(self.name())
    }

    /// The first result.
    pub(crate) fn of(self, terms: &[Term]) -> Result<Array> {
        self.to_call(terms)?.defer()
    }

    /// Runs the `work` of a method that is for functions of `nin` operands and one result.
    pub(crate) fn method<T>(
        self,
        name: &str,
        nin: usize,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if (self.nin(), self.nout()) != (nin, 1) {
            let operands = if nin == 1 { "one operand" } else { "two operands" };
            bail!(Value, "{}.{name}: is for functions of {operands} and one result", self.name());
        }
        work().map_err(|error| error.during(format_args!("{}.{name}", self.name())))
    }

    /// The call that gives the first result.
    pub(crate) fn to_call<'a>(self, terms: &[Term<'a>]) -> Result<Call<'a>> {
        // Calls from Python come this way, so the common ones skip the general rule.
        match (self.0, terms) {
            (AnyOp::Unary(op), &[Term::Array(x)]) => return checked_unary_call(op, x),
            (AnyOp::Binary(op), &[a, b]) => return binary_call(op, a, b),
            _ => {}
        }
        let dtype = self.computes_in(terms)?;
        let AnyOp::Formula(op) = self.0 else { bail!(Value, "the operand must be an array") };
        let typed = terms.iter().zip(op.row().operand_dtypes(dtype));
        let args = typed.map(|(term, to)| term.to_arg(to)).collect::<Result<_>>()?;
        Ok(Call { op: Op::Formula(op, dtype), args, dtype: op.row().gives[0].dtype(dtype) })
    }

    /// The dtype to compute in. A scalar counts as it would beside the arrays' common dtype.
    pub(crate) fn computes_in(self, terms: &[Term]) -> Result<DType> {
        if terms.len() != self.nin() {
            bail!(Value, "takes {} operands, not {}", self.nin(), terms.len());
        }
        let arrays = terms.iter().zip(self.row().operands).filter_map(|pair| match pair {
            (Term::Array(array), &role) => Some((*array, role)),
            (Term::Scalar(_), _) => None,
        });
        let numbers = arrays.clone().filter(|&(_, role)| role != Role::Integer);
        let common = numbers.map(|(array, _)| array.dtype()).reduce(DType::promote);
        let dtype = |(term, &role): (&Term, _)| match (*term, common) {
            (Term::Array(array), _) => array.dtype(),
            (Term::Scalar(scalar), Some(common)) if role != Role::Integer => scalar.promote(common),
            (Term::Scalar(scalar), _) => scalar.default_dtype(),
        };
        let dtypes: Few<_> = terms.iter().zip(self.row().operands).map(dtype).collect();
        let dtype = self.computes_for(&dtypes)?;
        Ok(arrays.into_iter().next().map_or(dtype, |(array, _)| array.inferred(dtype)))
    }

    /// The same for arrays of these dtypes, on a device that has them all.
    pub(crate) fn computes_for(self, dtypes: &[DType]) -> Result<DType> {
        let (mut numbers, mut has_integers) = (Few::new(), true);
        for (&dtype, &role) in dtypes.iter().zip(self.row().operands) {
            match role {
                Role::Integer => has_integers &= dtype.can_cast(DType::I64, Casting::Safe),
                Role::Number | Role::Stored => numbers.push(dtype),
            }
        }
        let dtype = self.row().takes.dtype_of_all(&numbers);
        if !(has_integers && self.is_defined_for(dtype)) {
            let names: Vec<_> = dtypes.iter().map(|dtype| dtype.name()).collect();
            bail!(DType, "not defined for {}{}", names.join(" and "), remedy(dtype));
        }
        Ok(dtype)
    }
}
