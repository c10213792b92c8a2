//! The distributions of one number, a row each: the parameters' domains, and the sampler.

use super::Generator;
use super::draw::{Law, Outcome, Rule};
use super::inline::Distribution;
use super::parameters::{Domain, GREATEST_MEAN};
use super::samplers::{continuous, discrete, gamma};
use crate::array::{Array, Operand};
use crate::dtype::DType;
use crate::error::{During, Result};
use crate::expr::BinaryOp::LessEqual;
use crate::expr::UnaryOp::Sqrt;
use crate::layout::Shape;

macro_rules! law {
    ($($parameter:ident $domain:ident)*; $outcome:ident $($rule:ident)?; $sampler:path) => {
        Law {
            outcome: Outcome::$outcome,
            parameters: [$((stringify!($parameter), Domain::$domain)),*],
            rule: None$(.or(Some($rule)))?,
            sampler: $sampler,
        }
    };
}

macro_rules! distributions {
    ($(
        $(#[$doc:meta])*
        $name:ident($($parameter:ident: $life:lifetime $domain:ident),*) -> $outcome:ident
            $(where $rule:ident)? => $sampler:path;
    )*) => {
        pub(super) const DISTRIBUTIONS: &[Distribution] = &[$(Distribution {
            name: stringify!($name),
            domains: &[$((stringify!($parameter), Domain::$domain)),*],
            draw: |stream, dtype, given| {
                let law = law!($($parameter $domain)*; $outcome $($rule)?; $sampler);
                law.inline(stream, dtype, given)
            },
        }),*];

        /// # Distributions
        impl Generator {$(
            $(#[$doc])*
            ///
            /// # Errors
            /// If a parameter or `dtype` is [not valid](Self#parameters).
            pub fn $name<$($life),*>(
                &mut self,
                $($parameter: impl Into<Operand<$life>>,)*
                shape: impl Into<Shape>,
                dtype: DType,
            ) -> Result<Array> {
                let law = law!($($parameter $domain)*; $outcome $($rule)?; $sampler);
                $(let $parameter = $parameter.into();)*
                self.draw_from(&law, [$($parameter.term()),*], shape.into(), dtype)
                    .during(stringify!($name))
            }
        )*}
    };
}

const IN_ORDER: Rule<3> = Rule {
    is_broken: |[left, mode, right]| left.gt(mode) | mode.gt(right) | left.equals(right),
    demand: "mode must be from left to right, and those two must differ",
};

const ENOUGH_ITEMS: Rule<3> = Rule {
    is_broken: |[good, bad, sample]| sample.gt(good + bad),
    demand: "nsample must not exceed ngood + nbad",
};

const COUNTABLE_FAILURES: Rule<2> = Rule {
    is_broken: |[n, p]| !((-p + 1) * (n + n.unary(Sqrt) * 10) / p).binary(LessEqual, GREATEST_MEAN),
    demand: "n is too large or p too small for the counts to fit in int64",
};

distributions! {
    /// Normal numbers. For a complex `dtype` each part has half of the variance.
    ///
    /// ```
    /// use gpuarray::{DType, random::Generator};
    /// let heights = Generator::new(gpuarray::device("cpu")?, 1).normal(170, 10, 10_000, DType::F32)?;
    /// assert!((heights.mean(..)?.item::<f32>()? - 170.0).abs() < 0.5);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias("randn", "standard_normal"))]
    normal(mean: 'a CENTRE, std: 'b NOT_NEGATIVE) -> RealOrComplex => continuous::normal;

    /// Numbers whose logarithms are normal, with this `mean` and the standard deviation `sigma`.
    lognormal(mean: 'a ANY, sigma: 'b NOT_NEGATIVE) -> Real => continuous::lognormal;

    /// Exponential numbers whose mean is `scale`.
    exponential(scale: 'a NOT_NEGATIVE) -> Real => continuous::exponential;

    /// Numbers that lie an exponential distance, whose mean is `scale`, to either side of `loc`.
    laplace(loc: 'a ANY, scale: 'b NOT_NEGATIVE) -> Real => continuous::laplace;

    /// Logistic numbers whose mean is `loc`.
    logistic(loc: 'a ANY, scale: 'b NOT_NEGATIVE) -> Real => continuous::logistic;

    /// Numbers from Gumbel's distribution of maxima, whose mode is `loc`.
    gumbel(loc: 'a ANY, scale: 'b NOT_NEGATIVE) -> Real => continuous::gumbel;

    /// Cauchy numbers whose quartiles are -1, 0 and 1.
    standard_cauchy() -> Real => continuous::cauchy;

    /// The lengths of pairs of normal numbers whose standard deviation is `scale`.
    rayleigh(scale: 'a NOT_NEGATIVE) -> Real => continuous::rayleigh;

    /// Numbers from 0 up that exceed x with the probability (1 + x)^-`a`, for a positive `a`.
    pareto(a: 'a POSITIVE) -> Real => continuous::pareto;

    /// Numbers from 0 to 1 that are below x with the probability x^`a`, for a positive `a`.
    power(a: 'a POSITIVE) -> Real => continuous::power;

    /// Weibull numbers: the `a`-th roots of exponential ones, or zeros where `a` is 0.
    weibull(a: 'a NOT_NEGATIVE) -> Real => continuous::weibull;

    /// Numbers whose density rises in a line from `left` to `mode`, and falls in one to `right`.
    triangular(left: 'a ANY, mode: 'b ANY, right: 'c ANY) -> Real where IN_ORDER
        => continuous::triangular;

    /// Inverse Gaussian numbers, whose variance is `mean`³ / `scale`. Both must be positive.
    wald(mean: 'a POSITIVE, scale: 'b POSITIVE) -> Real => continuous::wald;

    /// Angles from -π to π that gather about `mu`, the more closely the greater `kappa` is.
    vonmises(mu: 'a ANY, kappa: 'b NOT_NEGATIVE) -> Real => continuous::von_mises;

    /// Gamma numbers whose mean is `k * scale`. NumPy calls `k` the shape.
    gamma(k: 'a NOT_NEGATIVE, scale: 'b NOT_NEGATIVE) -> Real => gamma::gamma;

    /// Beta numbers, from 0 to 1, whose mean is `a / (a + b)`. Both must be positive.
    ///
    /// ```
    /// use gpuarray::{DType, random::Generator};
    /// let shares = Generator::new(gpuarray::device("cpu")?, 1).beta(1, 3, 10_000, DType::F32)?;
    /// assert!((shares.mean(..)?.item::<f32>()? - 0.25).abs() < 0.01);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    beta(a: 'a POSITIVE, b: 'b POSITIVE) -> Real => gamma::beta;

    /// Chi-square numbers with `df` degrees of freedom, which must be positive.
    chisquare(df: 'a POSITIVE) -> Real => gamma::chisquare;

    /// Sums of the squares of `df` normal numbers, the squares of whose means sum to `nonc`.
    noncentral_chisquare(df: 'a POSITIVE, nonc: 'b NOT_NEGATIVE) -> Real
        => gamma::noncentral_chisquare;

    /// Ratios of two chi-square numbers, each over its degrees of freedom.
    f(dfnum: 'a POSITIVE, dfden: 'b POSITIVE) -> Real => gamma::f;

    /// As [`f`](Self::f), with a numerator whose noncentrality is `nonc`.
    noncentral_f(dfnum: 'a POSITIVE, dfden: 'b POSITIVE, nonc: 'c NOT_NEGATIVE) -> Real
        => gamma::noncentral_f;

    /// Numbers from Student's distribution with `df` degrees of freedom, which must be positive.
    standard_t(df: 'a POSITIVE) -> Real => gamma::student_t;

    /// Poisson counts whose mean is `lam`, which may be up to 9.2e18.
    ///
    /// ```
    /// use gpuarray::{DType, random::Generator};
    /// let cpu = gpuarray::device("cpu")?;
    /// let light = cpu.from_slice(&[0.0, 1e6])?;
    /// let photons = Generator::new(cpu, 1).poisson(&light, 2, DType::I64)?.to_vec::<i64>()?;
    /// assert!(photons[0] == 0 && (photons[1] - 1_000_000).abs() < 5000);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    poisson(lam: 'a MEAN_COUNT) -> Count => discrete::poisson;

    /// Counts of the successes in `n` trials, each of which succeeds with the probability `p`.
    binomial(n: 'a COUNT, p: 'b CHANCE) -> Count => discrete::binomial;

    /// Counts of the failures before `n` successes of probability `p`. `n` need not be whole.
    negative_binomial(n: 'a POSITIVE, p: 'b SOME_CHANCE) -> Count where COUNTABLE_FAILURES
        => discrete::negative_binomial;

    /// Counts of the good items among `nsample` that are taken, and not put back, from `ngood` good
    /// and `nbad` bad ones. There may be up to 10^12 of each.
    hypergeometric(ngood: 'a ITEMS, nbad: 'b ITEMS, nsample: 'c COUNT) -> Count where ENOUGH_ITEMS
        => discrete::hypergeometric;

    /// Counts of the trials up to and including the first success, whose probability is `p`.
    geometric(p: 'a SOME_CHANCE) -> Count => discrete::geometric;

    /// Counts k from 1 up, with probabilities in proportion to `p`^k / k, for a `p` below 1.
    logseries(p: 'a UNSURE_CHANCE) -> Count => discrete::logseries;

    /// Counts k from 1 to the greatest i64, with probabilities in proportion to k^-`a`, for an `a`
    /// above 1.
    zipf(a: 'a ABOVE_ONE) -> Count => discrete::zipf;
}
