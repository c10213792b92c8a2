//! A cascade of filters as one linear system, on the host.

use gpuarray_core::Complex;

use super::wide::Wide;

/// A filter in transposed direct form II, whose state is SciPy's `zi`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Section {
    pub b: Vec<Complex<f64>>,
    /// It starts with 1.
    pub a: Vec<Complex<f64>>,
}

impl Section {
    pub fn order(&self) -> usize {
        self.b.len().max(self.a.len()) - 1
    }

    /// The coefficients of `b` and `a` at a lag.
    pub fn at(&self, lag: usize) -> [Complex<f64>; 2] {
        [&self.b, &self.a].map(|terms| terms.get(lag).copied().unwrap_or_default())
    }

    fn step(&self, state: &mut [Wide], input: Wide) -> Wide {
        let mut output = state[0];
        output.add_product(&self.b[0].into(), &input);
        output = output.normalised();
        state.rotate_left(1);
        state[state.len() - 1] = Wide::ZERO;
        if !(input.is_zero() && output.is_zero()) {
            for (index, part) in state.iter_mut().enumerate() {
                let [b, a] = self.at(index + 1);
                part.add_product(&b.into(), &input);
                part.add_product(&(-a).into(), &output);
                *part = part.normalised();
            }
        }
        output
    }
}

/// What some steps without input do to a state.
#[derive(Clone)]
pub(super) struct Power {
    pub columns: Vec<Vec<Wide>>,
    /// The entries stand for themselves times 2 to this, since an unstable filter's leave f64's range.
    pub exponent: i64,
}

/// Sections of order 1 or more, each of which feeds the next. Its state is theirs, end to end.
#[derive(Clone, Copy)]
pub(super) struct System<'a>(pub &'a [Section]);

impl System<'_> {
    pub fn order(self) -> usize {
        self.0.iter().map(Section::order).sum()
    }

    /// Advances the state by one sample, and gives the output.
    pub fn step(self, mut state: &mut [Wide], mut signal: Wide) -> Wide {
        for section in self.0 {
            let (own, rest) = state.split_at_mut(section.order());
            (signal, state) = (section.step(own, signal), rest);
        }
        signal
    }

    pub fn unit_state(self, index: usize) -> Vec<Wide> {
        let mut state = vec![Wide::ZERO; self.order()];
        state[index] = Wide::ONE;
        state
    }

    pub fn power(self, steps: usize) -> Power {
        if steps < 2 {
            return self.power_from(0, |index| {
                let mut state = self.unit_state(index);
                if steps == 1 {
                    self.step(&mut state, Wide::ZERO);
                }
                state
            });
        }
        let half = self.power(steps / 2);
        let even = self.product(&half, &half);
        if steps.is_multiple_of(2) { even } else { self.product(&self.power(1), &even) }
    }

    pub fn product(self, a: &Power, b: &Power) -> Power {
        self.power_from(a.exponent.saturating_add(b.exponent), |index| {
            let mut totals = vec![Wide::ZERO; self.order()];
            for (column, factor) in a.columns.iter().zip(&b.columns[index]) {
                if !factor.is_zero() {
                    totals.iter_mut().zip(column).for_each(|(sum, it)| sum.add_product(it, factor));
                }
            }
            totals.into_iter().map(Wide::normalised).collect()
        })
    }

    /// A step moves each unit state of a section to the one before, and it commutes with any power.
    /// So only the last `column` of each section is needed.
    fn power_from(self, mut exponent: i64, column: impl Fn(usize) -> Vec<Wide>) -> Power {
        let mut columns = Vec::new();
        for section in self.0 {
            let first = columns.len();
            columns.push(column(first + section.order() - 1));
            for _ in 1..section.order() {
                let mut next = columns[columns.len() - 1].clone();
                self.step(&mut next, Wide::ZERO);
                columns.push(next);
            }
            columns[first..].reverse();
        }
        let largest = columns.iter().flatten().map(Wide::magnitude).fold(0.0, f64::max);
        let excess =
            if largest.is_finite() && largest > 1.0 { largest.log2() as i32 - 400 } else { 0 };
        if excess > 0 {
            columns.iter_mut().flatten().for_each(|it| *it = it.scaled(2f64.powi(-excess)));
            exponent = exponent.saturating_add(excess.into());
        }
        Power { columns, exponent }
    }
}
