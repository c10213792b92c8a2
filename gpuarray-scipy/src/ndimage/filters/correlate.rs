//! Weighted sums of windows.
//!
//! For an integer result, terms are added in SciPy's order, because a sum's last bit decides how it rounds.

use std::collections::BTreeMap;

use gpuarray_core::checked::{add, astype, multiply, subtract};
use gpuarray_core::internal::{BinaryOp, During, Omitted};
use gpuarray_core::{Array, Complex, DType, Kind, Result};

use super::dtypes::{by_parts, complex, converted, with_room_for_cval, working_dtype};
use super::weights::Values;
use super::{FilterOptions, Weights};
use crate::ndimage::Mode;
use crate::ndimage::window::{Argument, Fold, Padded, Span, Term, Window, part};

/// The sum of each window times the `weights`, like `scipy.ndimage.correlate`. Complex weights are
/// conjugated. A weight no larger than `f64::EPSILON` is left out.
///
/// # Errors
/// If the weights are empty or do not have an axis for each one filtered, or an option does not fit.
///
/// ```
/// use gpuarray::scipy::ndimage::{FilterOptions, convolve, correlate};
/// let image = gpuarray::device("cpu")?.from_nested([[1, 2, 3], [4, 5, 6]])?;
/// let (weights, options) = ([[1.0, 0.0, 10.0]], FilterOptions::default());
/// assert_eq!(correlate(&image, weights, &options)?.to_vec::<i32>()?, [21, 31, 32, 54, 64, 65]);
/// assert_eq!(convolve(&image, weights, &options)?.to_vec::<i32>()?, [12, 13, 23, 45, 46, 56]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn correlate(
    image: &Array,
    weights: impl Into<Weights>,
    options: &FilterOptions,
) -> Result<Array> {
    filter(image, weights.into(), options, Form::Block, false).during("correlate")
}

/// As [`correlate`], with the weights reversed and not conjugated, like `scipy.ndimage.convolve`.
pub fn convolve(
    image: &Array,
    weights: impl Into<Weights>,
    options: &FilterOptions,
) -> Result<Array> {
    filter(image, weights.into(), options, Form::Block, true).during("convolve")
}

/// As [`correlate`] along one axis, where every weight counts. For an integer result, weights on
/// the device are first read, since their symmetry decides how SciPy rounds.
pub fn correlate1d(
    image: &Array,
    weights: impl Into<Weights>,
    axis: isize,
    options: &FilterOptions,
) -> Result<Array> {
    filter(image, weights.into(), &options.clone().axes(axis), Form::Line, false)
        .during("correlate1d")
}

/// As [`correlate1d`], with the weights reversed and not conjugated.
pub fn convolve1d(
    image: &Array,
    weights: impl Into<Weights>,
    axis: isize,
    options: &FilterOptions,
) -> Result<Array> {
    filter(image, weights.into(), &options.clone().axes(axis), Form::Line, true)
        .during("convolve1d")
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Line,
    Block,
}

fn filter(
    image: &Array,
    mut weights: Weights,
    options: &FilterOptions,
    form: Form,
    convolves: bool,
) -> Result<Array> {
    let mut window = options.window(image, weights.shape())?;
    window.count()?;
    if convolves {
        (window, weights) = (window.reflected(), weights.flipped()?);
    }
    let sums = |weights: &Weights, dtype| {
        by_parts(image, options.cval, dtype, &|image, cval, dtype| {
            real_sums(image, weights, &Window { cval, ..window.clone() }, form, dtype)
        })
    };
    match &weights.0 {
        Values::Device(array) if array.dtype().kind() == Kind::Complex => {
            let dtype = options.result_dtype(image, true)?;
            let real = sums(&(&array.real()).into(), dtype)?;
            let imaginary = sums(&(&array.imag()).into(), dtype)?;
            let (a, b, c, d) = (real.real(), real.imag(), imaginary.real(), imaginary.imag());
            match convolves {
                true => complex(subtract(a, d)?, add(b, c)?),
                false => complex(add(a, d)?, subtract(b, c)?),
            }
        }
        _ => sums(&weights, options.result_dtype(image, false)?),
    }
}

/// Correlates with an odd number of `weights`, centred on the element.
pub(super) fn along(
    image: &Array,
    weights: &[f64],
    (axis, mode): (usize, Mode),
    cval: Complex<f64>,
    dtype: DType,
) -> Result<Array> {
    let span = Span::new(axis, weights.len(), 0, mode)?;
    by_parts(image, cval, dtype, &|image, cval, dtype| {
        real_sums(image, &weights.into(), &Window { spans: vec![span], cval }, Form::Line, dtype)
    })
}

fn real_sums(
    image: &Array,
    weights: &Weights,
    window: &Window,
    form: Form,
    dtype: DType,
) -> Result<Array> {
    if image.size() == 0 {
        return astype(image, dtype);
    }
    let (working, is_float) = (working_dtype(image, dtype), dtype.kind() == Kind::Float);
    let on_device = || {
        let weights = weights.to_array(image.device(), working)?;
        Ok(match form {
            Form::Line => weights,
            Form::Block => weights.abs().gt(f64::EPSILON).select(&weights, 0),
        })
    };
    let omitted = if form == Form::Block { Omitted::ZeroWeights } else { Omitted::Nothing };
    if is_float && let Some(sums) = window.slide(image, on_device, omitted, working)? {
        return converted(sums, dtype);
    }
    let padded = window.over(&with_room_for_cval(image, window, working)?)?;
    let sums = Sums { image, window, padded, working };
    let total = match (&weights.0, form) {
        (Values::Host { values, .. }, Form::Line) => sums.of_line(values, is_float),
        (Values::Host { values, .. }, Form::Block) => {
            let all = values.iter().copied().enumerate();
            sums.of_taps(&Vec::from_iter(all.filter(|(_, weight)| weight.abs() > f64::EPSILON)))
        }
        (Values::Device(array), Form::Line) if !is_float => {
            sums.of_line(&array.to_vec_as()?, false)
        }
        (Values::Device(array), Form::Line) => sums.of_array(array, Term::Product),
        (Values::Device(array), Form::Block) => sums.of_array(array, Term::SparseProduct),
    };
    converted(total?, dtype)
}

struct Sums<'a> {
    image: &'a Array,
    window: &'a Window,
    padded: Padded<'a>,
    working: DType,
}

impl Sums<'_> {
    fn fold(&self, term: Term) -> Fold {
        Fold { term, join: BinaryOp::Add, dtype: self.working }
    }

    fn tap(&self, tap: usize) -> Result<Argument> {
        self.padded.tap(tap).map(Argument::Array)
    }

    /// Each of `terms` is a tap and its weight.
    fn of_taps(&self, terms: &[(usize, f64)]) -> Result<Array> {
        if terms.is_empty() {
            return self.image.device().zeros(self.image.shape(), self.working);
        }
        let term = |k: usize| Ok(vec![self.tap(terms[k].0)?, Argument::Number(terms[k].1)]);
        self.padded.fold(self.fold(Term::Product), None, terms.len(), &term)
    }

    fn of_array(&self, weights: &Array, term: Term) -> Result<Array> {
        if weights.size() > 16 {
            // Each pass would otherwise compute its own.
            weights.eval()?;
        }
        let one = vec![1; weights.ndim()];
        self.padded.fold(self.fold(term), None, weights.size(), &|tap| {
            let (mut start, mut rest) = (vec![0; one.len()], tap);
            for (at, extent) in start.iter_mut().zip(weights.shape()).rev() {
                (*at, rest) = (rest % extent, rest / extent);
            }
            Ok(vec![self.tap(tap)?, Argument::Array(part(weights, &start, &one)?)])
        })
    }

    fn of_line(&self, weights: &[f64], is_float: bool) -> Result<Array> {
        let (span, last, middle) = (self.window.spans[0], weights.len() - 1, weights.len() / 2);
        let extent = self.image.shape()[span.axis];
        // Taps that read the same element share a term, unless SciPy's rounding can be had cheaply.
        if last > 2 * extent && (is_float || last > 4096) {
            let mut merged = BTreeMap::new();
            for (tap, weight) in weights.iter().enumerate() {
                merged.entry(span.start(tap, extent)).or_insert((tap, 0.0)).1 += weight;
            }
            return self.of_taps(&Vec::from_iter(merged.into_values()));
        }
        let slack = f64::EPSILON * weights.iter().fold(0.0, |most, it| it.abs().max(most)).min(1.0);
        let mirrors = |sign: f64| {
            last % 2 == 0
                && (0..middle).all(|k| (weights[k] - sign * weights[last - k]).abs() <= slack)
        };
        let term = match () {
            () if mirrors(1.0) => Term::Symmetric,
            () if mirrors(-1.0) => Term::Antisymmetric,
            () => {
                let order = [last].into_iter().chain(0..last);
                return self.of_taps(&Vec::from_iter(order.map(|tap| (tap, weights[tap]))));
            }
        };
        let centre = multiply(astype(&self.padded.tap(middle)?, self.working)?, weights[middle])?;
        let pair = |k| Ok(vec![self.tap(k)?, self.tap(last - k)?, Argument::Number(weights[k])]);
        self.padded.fold(self.fold(term), Some(centre), middle, &pair)
    }
}
