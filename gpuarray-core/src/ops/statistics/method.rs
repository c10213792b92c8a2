//! Where each method puts a quantile among sorted elements.

use crate::array::Array;
use crate::dtype::{Constant, DType};
use crate::error::Result;
use crate::ops::elementwise::functions as f;

/// What [`Array::quantile`] gives where a quantile falls between two elements.
///
/// The first five put the quantile `q` of `n` elements at rank `q (n - 1)`, counted from 0. The
/// numbered types are those of Hyndman and Fan, and of R. `Linear` is their type 7.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum QuantileMethod {
    /// The point that far along from the one to the other.
    #[default]
    Linear,
    /// The lesser.
    Lower,
    /// The greater.
    Higher,
    /// The nearer, or in a tie the one of even rank.
    Nearest,
    /// The point halfway between them.
    Midpoint,
    /// Type 1: the least element that at least the share `q` of them do not exceed.
    InvertedCdf,
    /// Type 2: the same, but halfway to the next element where the share is exactly `q`.
    AveragedInvertedCdf,
    /// Type 3: element number `q n`, counted from 1 and rounded to even.
    ClosestObservation,
    /// Type 4: interpolates at rank `q n - 1`.
    InterpolatedInvertedCdf,
    /// Type 5: interpolates at rank `q n - 1/2`.
    Hazen,
    /// Type 6: interpolates at rank `q (n + 1) - 1`.
    Weibull,
    /// Type 8: interpolates at rank `q (n + 1/3) - 2/3`.
    MedianUnbiased,
    /// Type 9: interpolates at rank `q (n + 1/4) - 5/8`.
    NormalUnbiased,
}

impl QuantileMethod {
    pub(super) fn interpolates(self) -> bool {
        use QuantileMethod::{ClosestObservation, Higher, InvertedCdf, Lower, Nearest};
        !matches!(self, Lower | Higher | Nearest | InvertedCdf | ClosestObservation)
    }

    /// The rank of the quantile `q` among `count` elements, of which the greatest has rank `last`.
    /// It may lie beyond either end, and is fractional only if the method interpolates.
    ///
    /// Rounding can decide between two elements, so the steps are in NumPy's order.
    pub(super) fn rank<R: Real>(self, q: &R, count: &R, last: &R) -> Result<R> {
        let plus = |x: R, value| x.plus(&q.like(value)?);
        let halfway = |a: R, b: R| a.plus(&b)?.times(&q.like(0.5)?);
        let (of_last, of_count) = (|| last.times(q), || count.times(q));
        let plotted = |alpha: f64, beta: f64| {
            let correction = plus(q.times(&q.like(1.0 - alpha - beta)?)?, alpha)?;
            plus(of_count()?.plus(&correction)?, -1.0)
        };
        match self {
            Self::Linear => of_last(),
            Self::Lower => of_last()?.down(),
            Self::Higher => of_last()?.up(),
            Self::Nearest => of_last()?.to_even(),
            Self::Midpoint => halfway(of_last()?.down()?, of_last()?.up()?),
            Self::InvertedCdf => plus(of_count()?, -1.0)?.up(),
            Self::AveragedInvertedCdf => {
                halfway(plus(of_count()?, -1.0)?.up()?, of_count()?.down()?)
            }
            Self::ClosestObservation => plus(of_count()?.to_even()?, -1.0),
            Self::InterpolatedInvertedCdf => plotted(0.0, 1.0),
            Self::Hazen => plotted(0.5, 0.5),
            Self::Weibull => plotted(0.0, 0.0),
            Self::MedianUnbiased => plotted(1.0 / 3.0, 1.0 / 3.0),
            Self::NormalUnbiased => plotted(0.375, 0.375),
        }
    }
}

/// What ranks are found in: numbers on the host, which has f64, where it knows the count, and
/// arrays where each line has its own.
pub(super) trait Real: Sized {
    /// `value` in the same dtype.
    fn like(&self, value: f64) -> Result<Self>;
    fn plus(&self, other: &Self) -> Result<Self>;
    fn times(&self, other: &Self) -> Result<Self>;
    fn down(&self) -> Result<Self>;
    fn up(&self) -> Result<Self>;
    fn to_even(&self) -> Result<Self>;
}

/// A number on the host that a floating-point dtype holds.
pub(super) struct Rounded(pub f64, DType);

impl Rounded {
    pub fn new(value: f64, dtype: DType) -> Self {
        Self(Constant::cast(value, dtype).scalar().cast(), dtype)
    }
}

impl Real for Rounded {
    fn like(&self, value: f64) -> Result<Self> {
        Ok(Self::new(value, self.1))
    }

    fn plus(&self, other: &Self) -> Result<Self> {
        self.like(self.0 + other.0)
    }

    fn times(&self, other: &Self) -> Result<Self> {
        self.like(self.0 * other.0)
    }

    fn down(&self) -> Result<Self> {
        self.like(self.0.floor())
    }

    fn up(&self) -> Result<Self> {
        self.like(self.0.ceil())
    }

    fn to_even(&self) -> Result<Self> {
        self.like(self.0.round_ties_even())
    }
}

impl Real for Array {
    fn like(&self, value: f64) -> Result<Self> {
        self.device().filled_with(value.into(), self.dtype())
    }

    fn plus(&self, other: &Self) -> Result<Self> {
        f::add(self, other)
    }

    fn times(&self, other: &Self) -> Result<Self> {
        f::multiply(self, other)
    }

    fn down(&self) -> Result<Self> {
        f::floor(self)
    }

    fn up(&self) -> Result<Self> {
        f::ceil(self)
    }

    fn to_even(&self) -> Result<Self> {
        f::round(self)
    }
}
