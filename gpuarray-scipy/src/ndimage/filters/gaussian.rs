//! Gaussian blurs and their derivatives.

use gpuarray_core::internal::During;
use gpuarray_core::{Array, DType, Kind, Result};

use super::FilterOptions;
use super::correlate::along;
use super::dtypes::in_turn;
use super::options::for_each_axis;
use crate::ndimage::window::MOST_TAPS;

const HIGHEST_ORDER: usize = 64;

/// A Gaussian kernel. A number converts to one with that sigma, and a list gives a sigma for each
/// axis. An axis whose sigma is 0 is left as it is.
#[derive(Clone, Debug)]
pub struct Gaussian {
    sigmas: Vec<f64>,
    orders: Vec<usize>,
    truncate: f64,
    radii: Vec<Option<usize>>,
    exp_for_integers: Exp,
}

/// The exponential of each number.
type Exp = fn(Vec<f64>) -> Result<Vec<f64>>;

const EXP: Exp = |powers| Ok(powers.into_iter().map(f64::exp).collect());

impl Gaussian {
    /// The kernel with a standard deviation for each axis, or one for all.
    pub fn new(sigmas: &[f64]) -> Self {
        Self {
            sigmas: sigmas.to_vec(),
            orders: vec![0],
            truncate: 4.0,
            radii: vec![None],
            exp_for_integers: EXP,
        }
    }

    /// Which derivative to take along each axis, up to the 64th. The default is 0.
    pub fn orders(self, orders: &[usize]) -> Self {
        Self { orders: orders.to_vec(), ..self }
    }

    /// How many sigmas the kernel reaches on each side. The default is 4.
    pub fn truncate(self, truncate: f64) -> Self {
        Self { truncate, ..self }
    }

    /// How many elements it reaches along each axis. `None` leaves that to `truncate`.
    pub fn radii(self, radii: &[Option<usize>]) -> Self {
        Self { radii: radii.to_vec(), ..self }
    }

    /// A weight's last bit decides how an integer result rounds, and that of NumPy's `exp` depends on
    /// the processor. So Python lends us the one that SciPy uses.
    #[doc(hidden)]
    pub fn exp_for_integers(self, exp_for_integers: Exp) -> Self {
        Self { exp_for_integers, ..self }
    }

    /// The weights for each of `count` axes, unless it is left as it is.
    fn weights(&self, count: usize, result: DType) -> Result<Vec<Option<Vec<f64>>>> {
        let sigmas = for_each_axis("sigmas", &self.sigmas, count)?;
        let orders = for_each_axis("orders", &self.orders, count)?;
        let radii = for_each_axis("radii", &self.radii, count)?;
        let along = |k: usize| {
            let radius = radii[k].map_or((self.truncate * sigmas[k] + 0.5).trunc(), |r| r as f64);
            if !(0.0..(MOST_TAPS / 2) as f64).contains(&radius) {
                bail!(Value, "the radius must be from 0 to {}, not {radius}", MOST_TAPS / 2 - 1);
            } else if orders[k] > HIGHEST_ORDER {
                bail!(Value, "the order must be from 0 to {HIGHEST_ORDER}, not {}", orders[k]);
            }
            let exp = if result.kind() < Kind::Float { self.exp_for_integers } else { EXP };
            sampled(sigmas[k], orders[k], radius as usize, exp)
        };
        (0..count).map(|k| (sigmas[k] > 1e-15).then(|| along(k)).transpose()).collect()
    }
}

impl From<f64> for Gaussian {
    fn from(sigma: f64) -> Self {
        Self::new(&[sigma])
    }
}

impl<const N: usize> From<[f64; N]> for Gaussian {
    fn from(sigmas: [f64; N]) -> Self {
        Self::new(&sigmas)
    }
}

/// A derivative of the Gaussian whose samples add up to 1, from `radius` down to `-radius`.
fn sampled(sigma: f64, order: usize, radius: usize, exp: Exp) -> Result<Vec<f64>> {
    let variance = sigma * sigma;
    // The derivative of q(x) g(x) is (q'(x) - x q(x) / variance) g(x).
    let mut factor = vec![1.0];
    for _ in 0..order {
        let mut next = vec![0.0; factor.len() + 1];
        for (power, &coefficient) in factor.iter().enumerate() {
            next[power.saturating_sub(1)] += power as f64 * coefficient;
            next[power + 1] += coefficient * (-1.0 / variance);
        }
        factor = next;
    }
    let places = || (0..=2 * radius).map(|tap| radius as f64 - tap as f64);
    let bell = exp(places().map(|x| -0.5 / variance * (x * x)).collect())?;
    let total = pairwise_sum(&bell);
    let factor_at = |x: f64| (0..).zip(&factor).map(|(n, c)| x.powi(n) * c).sum::<f64>();
    Ok(places().zip(&bell).map(|(x, height)| factor_at(x) * (height / total)).collect())
}

/// Adds in NumPy's order. The last bit of a weight decides whether a blur of 255s is 255 or 254.
fn pairwise_sum(terms: &[f64]) -> f64 {
    if terms.len() > 128 {
        let (left, right) = terms.split_at(terms.len() / 16 * 8);
        return pairwise_sum(left) + pairwise_sum(right);
    }
    let (rows, rest) = terms.split_at(terms.len() / 8 * 8);
    let lane = |k: usize| rows.iter().skip(k).step_by(8).sum::<f64>();
    let four = |k: usize| (lane(k) + lane(k + 1)) + (lane(k + 2) + lane(k + 3));
    rest.iter().fold(four(0) + four(4), |total, term| total + term)
}

/// Blurs along each axis in turn, like `scipy.ndimage.gaussian_filter`.
///
/// # Errors
/// If a list has the wrong length, or a radius is 2^23 or more.
///
/// ```
/// use gpuarray::scipy::ndimage::{FilterOptions, gaussian_filter};
/// let spike = gpuarray::device("cpu")?.from_slice(&[0, 0, 0, 0, 1000, 0, 0, 0, 0])?;
/// let blurred = gaussian_filter(&spike, 1.0, &FilterOptions::default())?;
/// assert_eq!(blurred.to_vec::<i32>()?, [0, 4, 53, 241, 398, 241, 53, 4, 0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn gaussian_filter(
    image: &Array,
    kernel: impl Into<Gaussian>,
    options: &FilterOptions,
) -> Result<Array> {
    blur(image, &kernel.into(), options).during("gaussian_filter")
}

/// As [`gaussian_filter`], along one axis.
pub fn gaussian_filter1d(
    image: &Array,
    kernel: impl Into<Gaussian>,
    axis: isize,
    options: &FilterOptions,
) -> Result<Array> {
    blur(image, &kernel.into(), &options.clone().axes(axis)).during("gaussian_filter1d")
}

pub(super) fn blur(image: &Array, kernel: &Gaussian, options: &FilterOptions) -> Result<Array> {
    let (axes, dtype) = (options.boundaries(image)?, options.result_dtype(image, false)?);
    let weights = kernel.weights(axes.len(), dtype)?;
    let passes: Vec<_> =
        weights.into_iter().zip(axes).filter_map(|(w, axis)| Some((w?, axis))).collect();
    in_turn(image, dtype, passes.len(), &|k, x, dtype| {
        along(x, &passes[k].0, passes[k].1, options.cval, dtype)
    })
}
