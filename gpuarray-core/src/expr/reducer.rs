//! The built-in reductions, each as three programs: lift an element, combine, and finish.

use std::hash::{Hash, Hasher};

use super::moments::Moments;
use super::{BinaryOp, Builder, Fold, FoldKind, Reg, Scaled, UnaryOp};
use crate::dtype::{Constant, DType, Scalar};

/// Which reduction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reducer {
    Sum,
    Product,
    /// Of floats, with the exponent kept apart.
    ScaledProduct,
    Mean,
    NanSum,
    NanMean,
    Extreme {
        greatest: bool,
    },
    NanExtreme {
        greatest: bool,
    },
    ArgExtreme {
        greatest: bool,
    },
    Variance {
        ddof: f64,
        root: bool,
        skips_nan: bool,
    },
}

impl Reducer {
    /// NumPy's.
    pub fn name(self) -> &'static str {
        let either = |is_first, [first, second]: [_; 2]| if is_first { first } else { second };
        match self {
            Self::Sum => "sum",
            Self::Product | Self::ScaledProduct => "prod",
            Self::Mean => "mean",
            Self::NanSum => "nansum",
            Self::NanMean => "nanmean",
            Self::Extreme { greatest } => either(greatest, ["max", "min"]),
            Self::NanExtreme { greatest } => either(greatest, ["nanmax", "nanmin"]),
            Self::ArgExtreme { greatest } => either(greatest, ["argmax", "argmin"]),
            Self::Variance { root, .. } => either(root, ["std", "var"]),
        }
    }
}

impl Hash for Reducer {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match *self {
            Self::Sum
            | Self::Product
            | Self::ScaledProduct
            | Self::Mean
            | Self::NanSum
            | Self::NanMean => {}
            Self::Extreme { greatest }
            | Self::NanExtreme { greatest }
            | Self::ArgExtreme { greatest } => greatest.hash(state),
            Self::Variance { ddof, root, skips_nan } => {
                (ddof.to_bits(), root, skips_nan).hash(state)
            }
        }
    }
}

/// A reducer at work on `length` elements of `dtype`.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Reduction {
    pub reducer: Reducer,
    /// Elements are cast to this first.
    pub dtype: DType,
    pub length: usize,
}

impl Reduction {
    /// The dtype of the positions that `lift` needs, if it needs them.
    pub fn position_dtype(&self) -> Option<DType> {
        matches!(self.reducer, Reducer::ArgExtreme { .. }).then(|| self.counter_dtype())
    }

    fn counter_dtype(&self) -> DType {
        if self.length < i32::MAX as usize { DType::I32 } else { DType::I64 }
    }

    /// The accumulator of one element.
    pub fn lift(&self, builder: &mut Builder, element: Reg, position: Option<Reg>) -> Vec<Reg> {
        let rounded = builder.cast(element, self.dtype);
        let x = builder.cast(rounded, self.dtype.widened());
        match self.reducer {
            Reducer::NanSum | Reducer::NanMean => {
                let missing = builder.unary(UnaryOp::IsNan, element);
                let zero = builder.constant(0, builder.dtype(x));
                let mut state = vec![builder.select(missing, zero, x)];
                if self.reducer == Reducer::NanMean {
                    let present = builder.unary(UnaryOp::LogicalNot, missing);
                    state.push(builder.cast(present, self.counter_dtype()));
                }
                state
            }
            Reducer::ScaledProduct => Scaled::of(builder, x).into(),
            Reducer::Variance { skips_nan: false, .. } => Moments::of_one(builder, x).into(),
            Reducer::Variance { .. } => {
                let missing = builder.unary(UnaryOp::IsNan, element);
                let moments = Vec::from(Moments::of_one(builder, x));
                let unless_missing = |part| {
                    let zero = builder.constant(0, builder.dtype(part));
                    builder.select(missing, zero, part)
                };
                moments.into_iter().map(unless_missing).collect()
            }
            _ => [x].into_iter().chain(position).collect(),
        }
    }

    pub fn fold(&self) -> Fold {
        let identity = self.identity();
        let mut builder = Builder::default();
        let a = builder.arguments(identity.iter().map(|part| part.dtype));
        let b = builder.arguments(identity.iter().map(|part| part.dtype));
        let joined = self.combine(&mut builder, &a, &b);
        Fold { identity, combine: builder.finish(joined).0, kinds: self.kinds() }
    }

    fn kinds(&self) -> Vec<FoldKind> {
        let add = FoldKind::Binary(BinaryOp::Add);
        match self.reducer {
            Reducer::Sum | Reducer::Mean | Reducer::NanSum => vec![add],
            Reducer::NanMean => vec![add; 2],
            Reducer::Product => vec![FoldKind::Binary(BinaryOp::Multiply)],
            Reducer::ScaledProduct => vec![FoldKind::ScaledProduct],
            Reducer::Extreme { greatest } => vec![FoldKind::Binary(extreme(greatest))],
            Reducer::ArgExtreme { greatest } => vec![FoldKind::FirstExtreme { greatest }],
            Reducer::Variance { skips_nan: false, .. } => vec![FoldKind::Moments],
            Reducer::Variance { .. } | Reducer::NanExtreme { .. } => Vec::new(),
        }
    }

    pub fn identity(&self) -> Vec<Constant> {
        let dtype = self.dtype.widened();
        let (zero, counter) = (Constant::cast(0, dtype), self.counter_dtype());
        match self.reducer {
            Reducer::Sum | Reducer::Mean | Reducer::NanSum => vec![zero],
            Reducer::Product => vec![Constant::cast(1, dtype)],
            Reducer::ScaledProduct => Scaled::identity(dtype),
            Reducer::NanMean => vec![zero, Constant::cast(0, counter)],
            Reducer::Extreme { greatest } => vec![limit(dtype, !greatest)],
            Reducer::NanExtreme { .. } => vec![Constant::cast(f64::NAN, dtype)],
            Reducer::ArgExtreme { greatest } => vec![limit(dtype, !greatest), limit(counter, true)],
            Reducer::Variance { .. } => {
                let real_zero = Constant::cast(0, dtype.real_part());
                vec![real_zero, zero, zero, real_zero]
            }
        }
    }

    fn combine(&self, builder: &mut Builder, a: &[Reg], b: &[Reg]) -> Vec<Reg> {
        let op = match self.reducer {
            Reducer::Sum | Reducer::Mean | Reducer::NanSum | Reducer::NanMean => BinaryOp::Add,
            Reducer::Product => BinaryOp::Multiply,
            Reducer::ScaledProduct => {
                return Scaled::from(a).join(builder, BinaryOp::Multiply, b.into()).into();
            }
            Reducer::Extreme { greatest } => extreme(greatest),
            Reducer::NanExtreme { greatest: true } => BinaryOp::FMax,
            Reducer::NanExtreme { greatest: false } => BinaryOp::FMin,
            Reducer::ArgExtreme { greatest } => return first_extreme(builder, greatest, a, b),
            Reducer::Variance { .. } => return Moments::join(builder, a.into(), b.into()).into(),
        };
        a.iter().zip(b).map(|(&a, &b)| builder.binary(op, a, b)).collect()
    }

    /// The result for a finished accumulator, before its cast to the output's dtype.
    pub fn finish(&self, builder: &mut Builder, state: &[Reg]) -> Reg {
        match self.reducer {
            Reducer::Mean => divided(builder, state[0], self.length.into()),
            Reducer::NanMean => {
                let count = builder.cast(state[1], builder.dtype(state[0]));
                builder.binary(BinaryOp::Divide, state[0], count)
            }
            Reducer::ScaledProduct => Scaled::from(state).value(builder),
            Reducer::ArgExtreme { .. } => state[1],
            Reducer::Variance { ddof, root, skips_nan: true } => {
                let variance = Moments::from(state).variance_or_nan(builder, ddof);
                root_if(builder, root, variance)
            }
            Reducer::Variance { ddof, root, .. } => {
                self.spread(builder, Moments::from(state).squares, ddof, root)
            }
            _ => state[0],
        }
    }

    /// The variance, or its `root`, from the sum of all the elements' squared deviations.
    pub(super) fn spread(&self, builder: &mut Builder, squares: Reg, ddof: f64, root: bool) -> Reg {
        let variance = divided(builder, squares, degrees_of_freedom(self.length, ddof).into());
        root_if(builder, root, variance)
    }
}

/// The divisor of a variance of `count` elements. As in NumPy, a NaN `ddof` gives NaN.
pub(crate) fn degrees_of_freedom(count: usize, ddof: f64) -> f64 {
    (count as f64 - ddof).clamp(0.0, f64::INFINITY)
}

fn divided(builder: &mut Builder, total: Reg, count: Scalar) -> Reg {
    let count = builder.scalar(Constant::cast(count, builder.dtype(total)));
    builder.binary(BinaryOp::Divide, total, count)
}

fn root_if(builder: &mut Builder, root: bool, x: Reg) -> Reg {
    if root { builder.unary(UnaryOp::Sqrt, x) } else { x }
}

fn extreme(greatest: bool) -> BinaryOp {
    if greatest { BinaryOp::Maximum } else { BinaryOp::Minimum }
}

/// The greatest or least value of `dtype`.
fn limit(dtype: DType, greatest: bool) -> Constant {
    if dtype.is_inexact() {
        let infinity = if greatest { f64::INFINITY } else { f64::NEG_INFINITY };
        return Constant::cast(num_complex::Complex::new(infinity, infinity), dtype);
    }
    let (min, max) = dtype.integer_range();
    Constant::cast(Scalar::Int(if greatest { max } else { min }), dtype)
}

/// Of two (value, position) pairs, the first NaN, else the first extreme.
fn first_extreme(builder: &mut Builder, greatest: bool, a: &[Reg], b: &[Reg]) -> Vec<Reg> {
    let no_worse = if greatest { BinaryOp::GreaterEqual } else { BinaryOp::LessEqual };
    let mut holds_against = |x: Reg, other: Reg| {
        let ordered = builder.binary(no_worse, x, other);
        let missing = builder.unary(UnaryOp::IsNan, x);
        builder.binary(BinaryOp::BitwiseOr, ordered, missing)
    };
    let (a_holds, b_holds) = (holds_against(a[0], b[0]), holds_against(b[0], a[0]));
    let a_first = builder.binary(BinaryOp::Less, a[1], b[1]);
    let b_loses = builder.unary(UnaryOp::LogicalNot, b_holds);
    let a_has_priority = builder.binary(BinaryOp::BitwiseOr, a_first, b_loses);
    let take_a = builder.binary(BinaryOp::BitwiseAnd, a_holds, a_has_priority);
    a.iter().zip(b).map(|(&a, &b)| builder.select(take_a, a, b)).collect()
}
