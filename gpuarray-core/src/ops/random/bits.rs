//! An element's random bits, and the simplest numbers made from them.

use std::f64::consts::{FRAC_PI_2, TAU};

use crate::dtype::DType;
use crate::expr::UnaryOp::{Cos, Log, Sqrt};
use crate::expr::{Formula, Instr, PARTNER_STEP, repeat_while};

/// Every sampler rejects at most half of its attempts, so this many never all fail.
pub(super) const MOST_ROUNDS: u64 = 255;
/// How many blocks of 128 bits an attempt may use.
const BLOCKS_PER_ATTEMPT: u64 = 2;
/// How many blocks an element has in one draw: some for each attempt, and as many outside any.
pub(super) const BLOCKS_PER_DRAW: u64 = (MOST_ROUNDS + 1) * BLOCKS_PER_ATTEMPT;
/// Taylor's series of `sin(x) / x` and `cos(x)` in `x²`. Up to π/4 they are exact to rounding, and in f32
/// five terms are.
const SINE: [f64; 8] = series(1);
const COSINE: [f64; 5] = series(0);

const fn series<const N: usize>(odd: usize) -> [f64; N] {
    let (mut terms, mut k) = ([1.0; N], 1);
    while k < N {
        terms[k] = -terms[k - 1] / ((2 * k + odd - 1) * (2 * k + odd)) as f64;
        k += 1;
    }
    terms
}

/// An element's random bits, handed out 64 at a time. A sampler that needs more than one draw has
/// goes on into the next.
pub(super) struct Bits<'b> {
    position: Formula<'b>,
    first_block: Formula<'b>,
    key: Formula<'b>,
    words: u64,
    loops: u64,
    /// Whether all elements make the same draws, so that partners can share a block.
    is_in_step: bool,
}

/// A uniform number in `0..1`, as its distance from the nearer end, which keeps both tails fine.
#[derive(Clone, Copy)]
pub(super) struct Folded<'b> {
    pub is_upper: Formula<'b>,
    /// Above 0, and at most a half.
    pub distance: Formula<'b>,
}

impl<'b> Folded<'b> {
    pub fn unfolded(self) -> Formula<'b> {
        self.is_upper.select(-self.distance + 1, self.distance)
    }

    /// 1 less the number.
    pub fn complement(self) -> Formula<'b> {
        Self { is_upper: !self.is_upper, ..self }.unfolded()
    }

    /// `magnitude`, negated in the lower half.
    pub fn signed(self, magnitude: Formula<'b>) -> Formula<'b> {
        self.is_upper.select(magnitude, -magnitude)
    }
}

impl<'b> Bits<'b> {
    pub fn new([position, first_block, key]: [Formula<'b>; 3]) -> Self {
        Self { position, first_block, key, words: 0, loops: 0, is_in_step: false }
    }

    /// For an element of an array that is drawn as a whole.
    pub fn in_step(self) -> Self {
        Self { is_in_step: true, ..self }
    }

    /// How many of the generator's draws it has used.
    pub fn draws(&self) -> u64 {
        self.words.div_ceil(2 * BLOCKS_PER_ATTEMPT).max(self.loops).max(1)
    }

    pub fn word(&mut self) -> Formula<'b> {
        let (block, upper) = (self.words / 2, self.words % 2 == 1);
        let block = block / BLOCKS_PER_ATTEMPT * BLOCKS_PER_DRAW + block % BLOCKS_PER_ATTEMPT;
        self.words += 1;
        let operands = [self.position, self.first_block + block, self.key].map(|word| word.reg);
        self.key.with(|builder| builder.push(Instr::Philox { upper, operands }, DType::U64))
    }

    /// One of the evenly spaced numbers of `dtype` in `0..1`.
    pub fn unit(&mut self, dtype: DType) -> Formula<'b> {
        let digits = match dtype {
            DType::BF16 => 8,
            DType::F16 => 11,
            DType::F32 => 24,
            _ => 53,
        };
        let whole = self.word() >> (64 - digits);
        let whole = if digits < 32 { whole.cast(DType::U32) } else { whole };
        whole.cast(dtype.widened()) * 0.5f64.powi(digits)
    }

    /// Above 0 and at most 1, and finely spaced near 0, where a logarithm makes the tails.
    pub fn positive_unit(&mut self, dtype: DType) -> Formula<'b> {
        (self.word().cast(dtype) + 0.5) * 0.5f64.powi(64)
    }

    pub fn folded(&mut self, dtype: DType) -> Folded<'b> {
        let word = self.word();
        let distance = ((word >> 1).cast(dtype) + 0.5) * 0.5f64.powi(64);
        Folded { is_upper: (word & 1).equals(1), distance }
    }

    pub fn exponential(&mut self, dtype: DType) -> Formula<'b> {
        // Subtracting from zero never gives -0.0.
        self.key.constant(0, dtype) - self.positive_unit(dtype).unary(Log)
    }

    /// An exponential number that is never 0, and is finely spaced near it too.
    pub fn positive_exponential(&mut self, dtype: DType) -> Formula<'b> {
        let folded = self.folded(dtype);
        let rounded = folded.complement();
        // What rounding took from a number near 1 is, to first order, what its logarithm lacks.
        let lost =
            folded.is_upper.select(rounded.constant(0, dtype), -rounded + 1 - folded.distance);
        -(rounded.unary(Log) + lost)
    }

    /// The radius and angle of a pair of standard normal numbers, by Box and Muller's method.
    pub fn polar(&mut self, dtype: DType) -> (Formula<'b>, Formula<'b>) {
        ((self.exponential(dtype) * 2).unary(Sqrt), (self.unit(dtype) - 0.5) * TAU)
    }

    pub fn normal(&mut self, dtype: DType) -> Formula<'b> {
        let (radius, angle) = self.polar(dtype);
        radius * angle.unary(Cos)
    }

    /// A standard normal number, as the only draw of a sampler. In step, two partners are
    /// the two coordinates of one point, so a thread that takes both does most of the work once.
    /// A block has the bits of one point in f64, and of two in f32.
    pub fn normal_of_pair(&mut self, dtype: DType) -> Formula<'b> {
        if !self.is_in_step {
            return self.normal(dtype);
        }
        let (position, is_single) = (self.position, dtype == DType::F32);
        let [side_bit, point_bit] = [1, 2].map(|bit| bit * PARTNER_STEP as u64);
        self.position = position & !(side_bit | if is_single { point_bit } else { 0 });
        let words = [self.word(), self.word()];
        let (outward, turn, digits) = if is_single {
            let word = (position & point_bit).equals(0).select(words[0], words[1]);
            ((word >> 24).cast(dtype), word.cast(DType::U32) & 0xff_ffff, [40, 22])
        } else {
            (words[0].cast(dtype), words[1] >> 9, [64, 53])
        };
        let unit = (outward + 0.5) * 0.5f64.powi(digits[0]);
        // Subtracting from zero never gives -0.0.
        let square = self.key.constant(0, dtype) - unit.unary(Log) * 2;
        let radius = square.unary(Sqrt);

        // The point lies within π/4 of an axis, which the lowest two bits choose.
        let centred = (turn >> 2).cast(dtype) - 2f64.powi(digits[1] - 1) + 0.5;
        let angle = centred * (FRAC_PI_2 * 0.5f64.powi(digits[1]));
        let squared = angle * angle;
        let sine = angle * squared.polynomial(&SINE[..if is_single { COSINE.len() } else { 8 }]);
        let cosine = match is_single {
            true => squared.polynomial(&COSINE),
            false => (-sine).mul_add(sine, 1).unary(Sqrt),
        };
        let [turn, position] = [turn, position].map(|bits| bits.cast(DType::U32));
        let is_sine = (turn & 1).equals(0).equals((position & side_bit).equals(0));
        (turn & 2).equals(0).select(radius, -radius) * is_sine.select(sine, cosine)
    }

    /// The first value of `dtype` that `attempt` gives without saying that it is rejected.
    pub fn until_accepted(
        &mut self,
        dtype: DType,
        attempt: impl FnOnce(&mut Self) -> (Formula<'b>, Formula<'b>),
    ) -> Formula<'b> {
        self.until_accepted_if(self.key.constant(true, DType::Bool), dtype, attempt)
    }

    /// The same where it `is_wanted`. Elsewhere it is 0, and costs no attempt.
    pub fn until_accepted_if(
        &mut self,
        is_wanted: Formula<'b>,
        dtype: DType,
        attempt: impl FnOnce(&mut Self) -> (Formula<'b>, Formula<'b>),
    ) -> Formula<'b> {
        let Self { position, key, .. } = *self;
        let start = self.first_block + self.loops * BLOCKS_PER_DRAW;
        self.loops += 1;
        let [value, ..] = repeat_while(
            [key.constant(0, dtype), is_wanted, key.constant(1, DType::U64)],
            |[_, rejected, number]| rejected & number.lt(MOST_ROUNDS + 1),
            |[_, _, number]| {
                let mut bits = Self::new([position, start + number * BLOCKS_PER_ATTEMPT, key]);
                let (drawn, rejected) = attempt(&mut bits);
                debug_assert!(bits.draws() == 1 && bits.loops == 0);
                [drawn, rejected, number + 1]
            },
        );
        value
    }
}
