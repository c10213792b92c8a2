//! The accumulators of a ufunc that may join many elements in any order.

use super::scaled::product_value;
use super::scan::running_fold;
use crate::array::Array;
use crate::dtype::{Constant, DType};
use crate::error::Result;
use crate::expr::{Builder, Fold, Folds, Reducer, Reduction, Ufunc};

pub(crate) struct Joining {
    /// It works in f32 for 16-bit floats, and keeps the exponent of a product of floats apart.
    pub fold: Fold,
    dtype: DType,
}

impl Ufunc {
    pub(crate) fn is_reorderable(self) -> bool {
        !matches!(self.row().folds, Folds::InOrder)
    }

    /// The built-in reduction that does the same in `dtype`.
    pub(super) fn reducer(self, dtype: DType) -> Option<Reducer> {
        let greatest = matches!(self, Self::Maximum | Self::FMax);
        Some(match self {
            Self::Add | Self::LogicalOr => Reducer::Sum,
            Self::Multiply | Self::LogicalAnd => Reducer::Product,
            Self::FMax | Self::FMin if dtype.is_inexact() => Reducer::NanExtreme { greatest },
            Self::Maximum | Self::Minimum | Self::FMax | Self::FMin => {
                Reducer::Extreme { greatest }
            }
            _ => return None,
        })
    }
}

impl Joining {
    /// For a reorderable `ufunc` of elements that are cast to `dtype`.
    pub fn new(ufunc: Ufunc, dtype: DType) -> Self {
        let built_in = |reducer| running_fold(Reduction { reducer, dtype, length: 0 });
        let fold = match ufunc.reducer(dtype) {
            Some(Reducer::Product) if dtype.is_inexact() => built_in(Reducer::ScaledProduct),
            Some(reducer) => built_in(reducer),
            None => {
                let identity = ufunc.identity().expect("only the built-in extremes have none");
                let (mut builder, wide) = (Builder::default(), dtype.widened());
                let pair = builder.arguments([wide; 2].into_iter());
                let joined = ufunc.append(&mut builder, wide, &pair).into_vec();
                let identity = vec![Constant::cast(identity, wide)];
                Fold { identity, combine: builder.finish(joined).0, kinds: Vec::new() }
            }
        };
        Self { fold, dtype }
    }

    /// The parts of each element's accumulator, which are still to be cast to the fold's dtypes.
    pub fn parts(&self, x: &Array) -> Result<Vec<Array>> {
        let mut parts =
            vec![if self.dtype.is_half() { x.view().into_dtype(self.dtype)? } else { x.view() }];
        for dtype in self.fold.dtypes().skip(1) {
            parts.push(x.device().filled_with(0.into(), dtype)?.broadcast_to(x.shape())?);
        }
        Ok(parts)
    }

    /// The numbers that the accumulators with these parts stand for.
    pub fn value(&self, mut parts: Vec<Array>) -> Result<Array> {
        let wide = if parts.len() == 1 { parts.remove(0) } else { product_value(&parts)? };
        wide.into_dtype(self.dtype)
    }
}
