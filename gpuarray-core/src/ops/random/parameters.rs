//! Checks a distribution's parameters, and gives them the form in which its sampler takes them.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::{RangeBounds, RangeInclusive};

use crate::array::{Arg, Operand, Term};
use crate::dtype::{Constant, DType, Scalar};
use crate::error::{Result, bail};
use crate::expr::{BinaryOp, Formula};
use crate::ops::elementwise::functions as f;

/// The values that a parameter may have.
#[derive(Clone, Copy)]
pub(super) struct Domain {
    range: (Bound<f64>, Bound<f64>),
    numbers: Numbers,
    /// Ends the sentence "It must".
    pub demand: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
enum Numbers {
    Whole,
    Real,
    /// Complex if the result is.
    LikeResult,
}

/// Ten standard deviations below the greatest i64.
pub(super) const GREATEST_MEAN: f64 = 9.223_372_006_484_771e18;
/// With more items, f32's estimate of a hypergeometric mean would be too far off to correct.
pub(super) const MOST_ITEMS: i64 = 1_000_000_000_000;

impl Domain {
    pub const ANY: Self = Self::real(Unbounded, Unbounded, "be real");
    pub const CENTRE: Self = Self { numbers: Numbers::LikeResult, ..Self::ANY };
    pub const NOT_NEGATIVE: Self = Self::real(Included(0.0), Unbounded, "not be negative");
    pub const POSITIVE: Self = Self::real(Excluded(0.0), Unbounded, "be positive");
    pub const ABOVE_ONE: Self = Self::real(Excluded(1.0), Unbounded, "be above 1");
    pub const CHANCE: Self = Self::real(Included(0.0), Included(1.0), "be from 0 to 1");
    pub const SOME_CHANCE: Self =
        Self::real(Excluded(0.0), Included(1.0), "be above 0 and at most 1");
    pub const UNSURE_CHANCE: Self =
        Self::real(Included(0.0), Excluded(1.0), "be at least 0 and below 1");
    pub const MEAN_COUNT: Self =
        Self::real(Included(0.0), Included(GREATEST_MEAN), "be from 0 to 9.2e18");
    pub const COUNT: Self = Self { numbers: Numbers::Whole, ..Self::NOT_NEGATIVE };
    pub const ITEMS: Self = Self {
        numbers: Numbers::Whole,
        ..Self::real(Included(0.0), Included(MOST_ITEMS as f64), "be from 0 to 10^12")
    };

    const fn real(start: Bound<f64>, end: Bound<f64>, demand: &'static str) -> Self {
        Self { range: (start, end), numbers: Numbers::Real, demand }
    }

    /// The dtype in which a sampler that computes in `work` takes such a parameter.
    pub fn dtype(self, work: DType) -> DType {
        match self.numbers {
            Numbers::Whole => DType::I64,
            Numbers::Real => work.real_part(),
            Numbers::LikeResult => work,
        }
    }

    /// One of the values.
    pub fn example(self) -> f64 {
        [1.0, 0.5].into_iter().find(|value| self.range.contains(value)).unwrap_or(2.0)
    }

    /// The parameter, with the dtype in which a sampler that computes in `work` takes it. A scalar
    /// is checked, and may be NaN only if the sampler `takes_nan`.
    pub fn parameter<'a>(
        self,
        name: &str,
        term: Term<'a>,
        work: DType,
        takes_nan: bool,
    ) -> Result<(Arg<'a>, DType)> {
        let dtype = self.dtype(work);
        let term = match term {
            Term::Array(array) if array.dtype().is_complex() && !dtype.is_complex() => {
                bail!(DType, "{name} is {}, but must be real", array.dtype())
            }
            Term::Array(array) if array.dtype().is_inexact() && !dtype.is_inexact() => {
                bail!(DType, "{name} is {}, but must hold integers", array.dtype())
            }
            Term::Array(_) | Term::Scalar(Scalar::Complex(_)) => term,
            Term::Scalar(scalar) => {
                let value = scalar.cast::<f64>();
                if if value.is_nan() { !takes_nan } else { !self.range.contains(&value) } {
                    bail!(Value, "{name} is {scalar}, but must {}", self.demand);
                }
                if dtype == DType::F32 { Term::Scalar(self.rounded(scalar).into()) } else { term }
            }
        };
        Ok((term.to_arg(dtype)?, dtype))
    }

    /// The nearest f32 that is not on an excluded bound.
    fn rounded(self, scalar: Scalar) -> f32 {
        let value = scalar.cast::<f32>();
        match self.range {
            (Excluded(start), _) if value == start as f32 => value.next_up().max(f32::MIN_POSITIVE),
            (_, Excluded(end)) if value == end as f32 => value.next_down(),
            _ => value,
        }
    }

    /// Whether `value` is beyond a bound, as NaN is not. There is no answer without bounds.
    pub fn excludes(self, value: Formula<'_>) -> Option<Formula<'_>> {
        let beyond = |bound, strictly, or_equal| match bound {
            Included(bound) => Some(value.binary(strictly, bound)),
            Excluded(bound) => Some(value.binary(or_equal, bound)),
            Unbounded => None,
        };
        let below = beyond(self.range.0, BinaryOp::Less, BinaryOp::LessEqual);
        let above = beyond(self.range.1, BinaryOp::Greater, BinaryOp::GreaterEqual);
        below.into_iter().chain(above).reduce(|below, above| below | above)
    }
}

/// The lowest 64 bits of `value`, as a parameter.
pub(super) fn word(value: i128) -> (Arg<'static>, DType) {
    (Arg::Scalar(Constant::cast(value as u64, DType::U64)), DType::U64)
}

pub(super) fn check_span(low: Term, high: Term, dtype: DType) -> Result<()> {
    let (Term::Scalar(low), Term::Scalar(high)) = (low, high) else { return Ok(()) };
    let (start, end) = (low.cast::<f64>(), high.cast::<f64>());
    let fits = |value: f64, dtype: DType| value.abs() <= dtype.max_finite();
    if !(fits(start, dtype) && fits(end, dtype) && fits(end - start, dtype.widened())) {
        bail!(Overflow, "the range from {low} to {high} is too wide for {dtype}");
    }
    Ok(())
}

/// What `uniform::integer` takes.
pub(super) fn integer_parameters(
    start: Bound<Scalar>,
    end: Bound<Scalar>,
    dtype: DType,
) -> Result<[(Arg<'static>, DType); 3]> {
    let (min, max) = integer_range(dtype)?;
    let included = |bound, inward: i128, open| match bound {
        Unbounded => Ok(open),
        Included(Scalar::Int(n)) => Ok(n),
        Excluded(Scalar::Int(n)) => Ok(n.saturating_add(inward)),
        Included(other) | Excluded(other) => {
            bail!(DType, "the bound {other} is not an integer")
        }
    };
    let (low, high) = (included(start, 1, min)?, included(end, -1, max)?);
    if low > high {
        bail!(Value, "there are no integers from {low} to {high}");
    } else if low < min || high > max {
        bail!(Value, "the integers from {low} to {high} do not all fit in {dtype}");
    }
    let span = high - low + 1;
    Ok([low, span, (1 << 64) % span].map(word))
}

/// What `uniform::integer_between` takes, where a bound is an array. It waits for their check.
pub(super) fn array_bounds<'a>(
    [low, high]: [Term<'a>; 2],
    endpoint: bool,
    dtype: DType,
) -> Result<[(Arg<'a>, DType); 3]> {
    let (min, max) = integer_range(dtype)?;
    let last = max + i128::from(!endpoint);
    let bound = |term, allowed: RangeInclusive<i128>| match term {
        Term::Array(array) if array.dtype().is_inexact() => {
            bail!(DType, "a bound is {}, but must hold integers", array.dtype())
        }
        Term::Array(array) => Ok((Arg::Array(array), DType::U64)),
        Term::Scalar(Scalar::Int(n)) if allowed.contains(&n) => Ok(word(n)),
        Term::Scalar(Scalar::Int(n)) => bail!(Value, "the bound {n} is out of range for {dtype}"),
        Term::Scalar(other) => bail!(DType, "the bound {other} is not an integer"),
    };
    let bounds = [bound(low, min..=max)?, bound(high, min..=last)?, word(endpoint.into())];
    // A bool cannot be compared with a large integer.
    let numeric = |term| match term {
        Term::Array(array) if array.dtype() == DType::Bool => Ok(array.cast(DType::U8)?.into()),
        _ => Ok(Operand::from(term)),
    };
    let (low, high): (Operand, Operand) = (numeric(low)?, numeric(high)?);
    let (low, high) = (low.term(), high.term());
    let mut is_bad = if endpoint { f::greater(low, high)? } else { f::greater_equal(low, high)? };
    if let Term::Array(low) = low {
        is_bad = f::logical_or(is_bad, f::less(low, Scalar::Int(min))?)?;
    }
    if let Term::Array(high) = high {
        is_bad = f::logical_or(is_bad, f::greater(high, Scalar::Int(last))?)?;
    }
    if is_bad.any(..)?.item()? {
        bail!(Value, "between each pair of bounds there must be integers, all within {dtype}");
    }
    Ok(bounds)
}

fn integer_range(dtype: DType) -> Result<(i128, i128)> {
    if dtype.is_inexact() {
        bail!(DType, "cannot draw {dtype}; choose an integer dtype or bool");
    }
    Ok(dtype.integer_range())
}
