//! Finds the decimal digits that identify a float within its dtype.
//!
//! The standard library has shortest digits for f32 and f64 only, so this searches for them with
//! its exact printing and parsing. Floats of every dtype are carried as f64, which holds them.

use std::str::FromStr;

use crate::dtype::{DType, Native};
use crate::with_element;

/// This many digits identify any f64.
const MAX_DIGITS: usize = 17;

/// `significand` × 10^`scale`. The significand does not end in 0, unless it is 0.
#[derive(Clone, Copy)]
pub(super) struct Decimal {
    significand: u64,
    scale: i32,
}

impl Decimal {
    fn new(mut significand: u64, mut scale: i32) -> Self {
        if significand == 0 {
            return Self { significand, scale: 0 };
        }
        while significand.is_multiple_of(10) {
            significand /= 10;
            scale += 1;
        }
        Self { significand, scale }
    }

    /// The fewest digits that read back as `magnitude`, which is finite and not negative.
    pub fn shortest(magnitude: f64, dtype: DType) -> Self {
        (1..MAX_DIGITS)
            .map(|digits| Self::with_digits(magnitude, dtype, digits))
            .find(|decimal| decimal.reads_as(magnitude, dtype))
            .unwrap_or_else(|| Self::with_digits(magnitude, dtype, MAX_DIGITS))
    }

    /// `magnitude` rounded to between 1 and 17 digits.
    pub fn with_digits(magnitude: f64, dtype: DType, digits: usize) -> Self {
        let places = digits - 1;
        let text = format!("{magnitude:.places$e}").replace('.', "");
        let (significand, exponent) = text.split_once('e').expect("{:e} writes an exponent");
        let (significand, scale) = (parse(significand), parse::<i32>(exponent) - places as i32);
        let (nearest, above) = (Self::new(significand, scale), Self::new(significand + 1, scale));
        // Floats are twice as dense below a power of two, so there the nearest decimal may belong
        // to a neighbour while the next one up does not.
        let only_above = !nearest.reads_as(magnitude, dtype) && above.reads_as(magnitude, dtype);
        if only_above { above } else { nearest }
    }

    fn reads_as(self, magnitude: f64, dtype: DType) -> bool {
        match dtype {
            // Going through f64 would round twice, and some f32 decimals are long enough to tell.
            DType::F32 => f64::from(self.to_float::<f32>()) == magnitude,
            _ => round_to(dtype, self.to_float()) == magnitude,
        }
    }

    fn to_float<F: FromStr>(self) -> F {
        parse(&format!("{}e{}", self.significand, self.scale))
    }

    pub fn to_positional(self) -> String {
        let zeros = "0".repeat(usize::try_from(self.scale).unwrap_or(0));
        let mut text = format!("{:01$}{zeros}", self.significand, self.places() + 1);
        text.insert(text.len() - self.places(), '.');
        text
    }

    pub fn digit_count(self) -> usize {
        self.significand.checked_ilog10().unwrap_or(0) as usize + 1
    }

    /// How many digits follow the point in positional notation.
    pub fn places(self) -> usize {
        usize::try_from(-self.scale).unwrap_or(0)
    }

    /// The power of ten in scientific notation.
    pub fn exponent(self) -> i32 {
        self.scale + self.digit_count() as i32 - 1
    }

    pub fn first_digit_and_rest(self) -> (char, String) {
        let mut digits = self.significand.to_string();
        (digits.remove(0), digits)
    }
}

/// The nearest value that `dtype` holds.
pub(super) fn round_to(dtype: DType, value: f64) -> f64 {
    with_element!(dtype, T => value.cast::<T>().cast())
}

fn parse<T: FromStr>(number: &str) -> T {
    number.parse().unwrap_or_else(|_| unreachable!("{number} was printed from a number"))
}
