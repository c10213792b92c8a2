//! Linear filters with feedback, in parallel along each line.

mod blocks;
mod join;
mod long;
mod system;
mod tables;
mod wide;

use gpuarray_core::internal::{During, filtered_in_turn};
use gpuarray_core::{Array, Complex, DType, Device, PadMode, Result, concat, result_type};
use system::{Section, System};
use wide::Wide;

use crate::lines::{Lines, along, axis_of, is_complex, promoted};

/// Second-order sections that run as one system. More would save passes, but the cost of joining
/// blocks grows with the square of the order.
const SECTIONS_AT_ONCE: usize = 4;

/// A linear filter, given as a transfer function or as second-order sections.
///
/// It works in the signal's precision, with f64 for integers. On a GPU even one long line is
/// filtered in parallel, and about as accurately as by a loop. A NaN or infinity spoils only what follows it.
///
/// A *state* has the signal's shape, but with [`order`](Self::order) elements along the axis. Those
/// of sections lie end to end.
///
/// ```
/// use gpuarray::scipy::signal::Filter;
/// use gpuarray::{DType::F64, assert_close};
/// let cpu = gpuarray::device("cpu")?;
/// let smoother = Filter::new(&[0.5], &[1.0, -0.5])?;
/// let (first, state) = smoother.apply_from(&cpu.ones(2, F64)?, 0, &cpu.zeros(1, F64)?)?;
/// let (second, _) = smoother.apply_from(&cpu.ones(1, F64)?, 0, &state)?;
/// assert_close!(first, [0.5, 0.75]);
/// assert_close!(second, [0.875]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Filter {
    sections: Vec<Section>,
}

impl Filter {
    /// The filter with the numerator `b` and the denominator `a`, which may be complex.
    ///
    /// # Errors
    /// If either is empty, `a` starts with 0, or its order is above 1024. Where all its lags are
    /// multiples of one, as in a comb filter, only those count.
    pub fn new<T: Into<Complex<f64>> + Copy>(b: &[T], a: &[T]) -> Result<Self> {
        let complex = |terms: &[T]| terms.iter().map(|&term| term.into()).collect();
        Ok(Self { sections: vec![section(complex(b), complex(a))?] })
    }

    /// A cascade of sections, each `[b0, b1, b2, a0, a1, a2]`. At a high order this form loses far
    /// fewer digits than a transfer function.
    ///
    /// # Errors
    /// If there are none, or an `a0` is 0.
    pub fn from_sections<T: Into<Complex<f64>> + Copy>(sections: &[[T; 6]]) -> Result<Self> {
        if sections.is_empty() {
            bail!(Value, "a filter needs at least one section");
        }
        let rows = sections.iter().map(|row| row.map(Into::into));
        let sections = rows.map(|row: [Complex<f64>; 6]| section(row[..3].into(), row[3..].into()));
        Ok(Self { sections: sections.collect::<Result<_>>()? })
    }

    /// How many numbers the state of one line has.
    pub fn order(&self) -> usize {
        System(&self.sections).order()
    }

    /// Filters each line along `axis` from rest, like `scipy.signal.lfilter` and `sosfilt`.
    ///
    /// # Errors
    /// If the axis is out of range.
    #[doc(alias("lfilter", "sosfilt"))]
    pub fn apply(&self, x: &Array, axis: isize) -> Result<Array> {
        let rest = x.device().zeros(self.order(), self.dtype_for(x.floating_dtype())?)?;
        along(x, axis, |x| self.run(x, &rest, None)).during("filter")
    }

    /// Filters from a `state`, which is SciPy's `zi`, and gives the last state too.
    ///
    /// # Errors
    /// If the axis is out of range, or the state has another rank or order or does not broadcast.
    pub fn apply_from(&self, x: &Array, axis: isize, state: &Array) -> Result<(Array, Array)> {
        let filtered = || {
            let axis = axis_of(x, axis)?;
            let mut wanted = x.shape().to_vec();
            wanted[axis] = self.order();
            let fits =
                |(at, &extent): (usize, &usize)| extent == wanted[at] || extent == 1 && at != axis;
            if state.ndim() != x.ndim() || !state.shape().iter().enumerate().all(fits) {
                bail!(Shape, "the state must have shape {wanted:?}, not {:?}", state.shape());
            }
            if state.device() != x.device() {
                bail!(Device, "the state is on another device; move it with `to_device`");
            }
            let (x, mut ends) = (x.moveaxis(axis, -1)?, Vec::new());
            let y = self.run(&x, &state.moveaxis(axis, -1)?, Some(&mut ends))?;
            let end = concat(&ends, -1)?.reshape(x.shape_ending(&[self.order()]))?;
            Ok((y.moveaxis(-1, axis)?, end.moveaxis(-1, axis)?))
        };
        filtered().during("filter")
    }

    /// Filters forwards and then backwards, which delays no frequency, like `scipy.signal.filtfilt`
    /// and `sosfiltfilt`.
    ///
    /// Each end is first extended by `margin` samples. SciPy's default is three times one more than
    /// the order, with [`PadMode::OddReflect`].
    ///
    /// # Errors
    /// If the axis is out of range or no longer than `margin`, or there is no steady state.
    #[doc(alias("filtfilt", "sosfiltfilt"))]
    pub fn apply_both_ways(
        &self,
        x: &Array,
        axis: isize,
        margin: usize,
        mode: PadMode,
    ) -> Result<Array> {
        let filtered = |x: &Array| {
            if x.length() <= margin {
                bail!(
                    Value,
                    "the length {} must be greater than padlen, which is {margin}",
                    x.length()
                );
            }
            let steady = self.steady_state(x.device(), x.floating_dtype().real_for()?)?;
            let mut y = x.floating()?.extended(margin, margin, mode)?;
            for _ in 0..2 {
                y = self.run(&y, &(y.part(0, 1)? * &steady), None)?.flip(-1)?;
            }
            y.part(margin, x.length())
        };
        along(x, axis, filtered).during("filtfilt")
    }

    /// The state that an input of ones leaves as it is, like `scipy.signal.lfilter_zi` and
    /// `sosfilt_zi`. It has the precision of `dtype`.
    ///
    /// # Errors
    /// If the filter has a pole at 1, or `dtype` is not floating-point.
    #[doc(alias("lfilter_zi", "sosfilt_zi"))]
    pub fn steady_state(&self, device: Device, dtype: DType) -> Result<Array> {
        let (mut state, mut input) = (Vec::new(), Complex::from(1.0));
        for section in &self.sections {
            // These sums cancel badly for a narrow filter.
            let [b, a] = [&section.b, &section.a].map(|terms| {
                let mut total = Wide::ZERO;
                terms.iter().for_each(|&term| total.add_product(&term.into(), &Wide::ONE));
                total.normalised().rounded()
            });
            if a == 0.0.into() {
                bail!(LinAlg, "a filter with a pole at 1 has no steady state");
            }
            let (output, mut total, first) = (quotient(input * b, a), Wide::ZERO, state.len());
            for [b, a] in (1..=section.order()).rev().map(|lag| section.at(lag)) {
                total.add_product(&b.into(), &input.into());
                total.add_product(&(-a).into(), &output.into());
                state.push(total.normalised().rounded());
            }
            state[first..].reverse();
            input = output;
        }
        let working = self.dtype_for(result_type(&[dtype.real_for()?, DType::F32])?)?;
        let state = blocks::upload(device, &state, working)?;
        if is_complex(working) { Ok(state) } else { state.as_dtype(dtype) }
    }

    fn dtype_for(&self, floating: DType) -> Result<DType> {
        let mut terms = self.sections.iter().flat_map(|section| section.b.iter().chain(&section.a));
        if terms.any(|term| term.im != 0.0) { floating.complex_for() } else { Ok(floating) }
    }

    /// Along the last axis. The parts of the last state are added to `ends`, if they are wanted.
    fn run(&self, x: &Array, state: &Array, mut ends: Option<&mut Vec<Array>>) -> Result<Array> {
        let dtype = self.dtype_for(promoted(state, x.floating_dtype())?)?;
        let state = state.as_dtype(dtype)?.broadcast_to(x.shape_ending(&[self.order()]))?;
        if x.size() == 0 {
            if let Some(ends) = ends {
                ends.push(state);
            }
            return x.device().zeros(x.shape(), dtype);
        }
        let lines = x.size() / x.length();
        let mut y = x.as_dtype(dtype)?.reshape([lines, x.length()])?;
        let (rows, mut first) = (state.reshape([lines, self.order()])?, 0);
        for group in self.sections.chunks(SECTIONS_AT_ONCE) {
            let (system, ends) = (System(group), ends.as_deref_mut());
            let start = rows.part(first, system.order())?;
            y = match group {
                [section] if long::suits(section) => long::run(section, &y, &start, ends)?,
                _ => match in_turn(group, &y, &start)? {
                    Some([y, end]) => {
                        ends.into_iter().for_each(|ends| ends.push(end.view()));
                        y
                    }
                    None => blocks::run(system, &y, &start, ends)?,
                },
            };
            first += system.order();
        }
        y.reshape(x.shape())
    }
}

/// The outputs and last states by a plain loop, if the signal is real and the device has one.
fn in_turn(sections: &[Section], x: &Array, state: &Array) -> Result<Option<[Array; 2]>> {
    if is_complex(x.dtype()) {
        return Ok(None);
    }
    let lags = |it: &Section| (0..=it.order()).map(|lag| it.at(lag).map(|term| term.re)).collect();
    filtered_in_turn(x, state, &Vec::from_iter(sections.iter().map(lags)))
}

fn section(b: Vec<Complex<f64>>, a: Vec<Complex<f64>>) -> Result<Section> {
    if b.is_empty() || a.first().is_none_or(|&first| first == 0.0.into()) {
        bail!(Value, "a filter's b and a must not be empty, and a must not start with 0");
    }
    let scaled = |terms: &[Complex<f64>]| terms.iter().map(|&term| quotient(term, a[0])).collect();
    let section = Section { b: scaled(&b), a: scaled(&a) };
    long::check_order(&section)?;
    Ok(section)
}

/// It rounds once for a real divisor, and squares nothing that could overflow.
fn quotient(a: Complex<f64>, b: Complex<f64>) -> Complex<f64> {
    if b.im == 0.0 { a / b.re } else { (a / b.l1_norm()) / (b / b.l1_norm()) }
}
