//! Finds the state at the start of every block, by a scan up and down a tree.
//!
//! An error in a state grows through all the steps that follow, and a jump over many steps makes
//! an error that has already grown once. So states here have twice the working precision: each is
//! the sum of a pair of floats, which is kept as one complex number.

use gpuarray_core::DType::I64;
use gpuarray_core::internal::UnaryOp::{Imag, IsFinite, Real};
use gpuarray_core::internal::{Formula, Function, Scope, positions, repeat_while};
use gpuarray_core::{Array, DType, Device, Index, Order, Result};

use super::tables::{Level, Tables};
use crate::lines::Lines;

// The function's sources.
const STARTS: usize = 0;
const GAINS: usize = 1;
const POWERS: usize = 2;
const FACTORS: usize = 3;

/// Its arrays have axes for lines, for blocks or nodes, and for the parts of a state. The *gain* of
/// a block or node is the state that it would leave if it began at rest.
pub(super) struct Joiner<'t> {
    tables: &'t Tables,
    dtype: DType,
    function: Function,
    uploaded: Vec<Array>,
}

impl<'t> Joiner<'t> {
    pub fn new(tables: &'t Tables, device: Device, dtype: DType) -> Result<Self> {
        let (real, pair) = (dtype.real_for()?, dtype.complex_for()?);
        let mut uploaded = vec![super::blocks::upload(device, &tables.powers, pair)?];
        if let Some(factors) = &tables.factors {
            let factors = Vec::from_iter(factors.iter().map(Into::into));
            uploaded.push(super::blocks::upload(device, &factors, real)?);
        }
        let sources = &[pair, pair, pair, real][..2 + uploaded.len()];
        let has_factors = tables.factors.is_some();
        let function = Function::new(&[I64; 6], sources, |scope| advance(scope, real, has_factors));
        Ok(Self { tables, dtype, function, uploaded })
    }

    /// The state at the start of each block, as pairs, from the `first` and the blocks' gains.
    pub fn starts(&self, first: &Array, gains: &Array) -> Result<Array> {
        let (levels, count) = (&self.tables.levels, gains.shape()[1]);
        let mut gains = vec![self.parts(gains)?];
        for (depth, &level) in levels.iter().enumerate().take(levels.len().saturating_sub(1)) {
            gains.push(self.advance(level, None, &gains[depth], level.radix..level.radix + 1)?);
        }
        let mut starts = self.parts(first)?.as_dtype(self.dtype.complex_for()?)?;
        for (&level, gains) in levels.iter().zip(&gains).rev() {
            starts = self.advance(level, Some(&starts), gains, 0..level.radix)?;
        }
        starts.index([Index::from(..), (..count).into()])
    }

    /// The state after the last block, as pairs, given the pairs at its `start`.
    pub fn end(&self, start: &Array, gain: &Array) -> Result<Array> {
        self.advance(self.tables.last, Some(start), &self.parts(gain)?, 1..2)
    }

    /// States in the working dtype.
    pub fn rounded(&self, pairs: &Array) -> Result<Array> {
        pairs.real().copy_in(Order::C).reinterpret(self.dtype)
    }

    fn parts(&self, states: &Array) -> Result<Array> {
        states.contiguous(Order::C).reinterpret(self.dtype.real_for()?)
    }

    /// For each node of a level, the states after each number of its children in `steps`. Those past
    /// the end of a line are meaningless, and lead to no state within it.
    fn advance(
        &self,
        Level { radix, offset }: Level,
        starts: Option<&Array>,
        gains: &Array,
        steps: std::ops::Range<usize>,
    ) -> Result<Array> {
        let (device, lines, order) = (gains.device(), gains.shape()[0], gains.length());
        let shape = [lines, gains.shape()[1].div_ceil(radix), steps.len(), order];
        // Offsets and strides are in states.
        let linear = |first: usize, strides: [isize; 4]| {
            positions(
                device,
                &shape,
                (first * order) as isize,
                &strides.map(|it| it * order as isize),
            )
        };
        let pitch = |states: &Array| states.shape()[1] as isize;
        let arguments = [
            linear(offset / order + radix - steps.start, [0, 0, -1, radix as isize + 1])?.into(),
            linear(0, [pitch(starts.unwrap_or(gains)), 1, 0, 0])?.into(),
            linear(0, [pitch(gains), radix as isize, 0, 0])?.into(),
            starts.map_or(0, |_| order).into(),
            linear(steps.start, [0, 0, 1, 0])?.into(),
            order.into(),
        ];
        let sources = [starts.unwrap_or(gains), gains].into_iter().chain(&self.uploaded);
        let states = self.function.apply((device, &shape), &arguments, &Vec::from_iter(sources))?;
        states[0].reshape([lines, shape[1] * shape[2], order])
    }
}

/// The dot product of a row of powers with a node's first state and then its children's gains.
fn advance<'b>(scope: &Scope<'b>, real: DType, has_factors: bool) -> Vec<Formula<'b>> {
    let [row, start, gain, start_terms, gain_terms, order] = scope.arguments[..] else {
        unreachable!("it has six arguments")
    };
    let add_terms = |[sum, error]: [Formula<'b>; 2],
                     row: Formula<'b>,
                     source,
                     first: Formula<'b>,
                     count: Formula<'b>| {
        let add_term = |[term, sum, error]: [Formula<'b>; 3]| {
            let [a, a_low] = pair(scope.load(POWERS, row + term));
            let mut state = pair(scope.load(source, first + term));
            if has_factors {
                state = state.map(|part| part * scope.load(FACTORS, row + term));
            }
            let [b, b_low] = state;
            let product = a * b;
            let lost = a.mul_add(b_low, a_low.mul_add(b, a.mul_add(b, -product)));
            let [sum, dropped] = two_sum(sum, product);
            [term + 1, sum, error + (lost + dropped)]
        };
        let from = [scope.constant(0, I64), sum, error];
        let [_, sum, error] = repeat_while(from, |[term, ..]| term.lt(count), add_term);
        [sum, error]
    };
    let total = add_terms([scope.constant(0, real); 2], row, STARTS, start, start_terms);
    let [sum, error] = add_terms(total, row + order, GAINS, gain, gain_terms);
    // The error of an infinity is NaN, which must not replace it.
    let finite = |error: Formula<'b>| error.unary(IsFinite).select(error, 0);
    let [high, low] = two_sum(sum, finite(error));
    vec![high.complex(finite(low))]
}

fn pair(value: Formula<'_>) -> [Formula<'_>; 2] {
    [value.unary(Real), value.unary(Imag)]
}

/// The rounded sum, and its error.
fn two_sum<'b>(a: Formula<'b>, b: Formula<'b>) -> [Formula<'b>; 2] {
    let sum = a + b;
    let part = sum - a;
    [sum, (a - (sum - part)) + (b - part)]
}
