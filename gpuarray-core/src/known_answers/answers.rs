//! The tests' inputs, and how their results are judged.

use std::fmt::Debug;

use crate::array::Array;
use crate::dtype::Element;
use crate::error::Error;

pub(super) enum Failure {
    /// Says which result was wrong, and how.
    Wrong(String),
    Error(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

pub(super) type Outcome = Result<(), Failure>;

/// Whole numbers in `-bound..=bound` with no short period. Small sums of them are exact in f32.
pub(super) fn numbers(count: usize, bound: u32) -> Vec<f32> {
    let number = |i: u64| {
        let mixed = (i + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) % u64::from(2 * bound + 1)
    };
    (0..count as u64).map(|i| number(i) as f32 - bound as f32).collect()
}

/// Fails unless `got`, which is `what`, has exactly the elements `want`, in C order.
pub(super) fn expect<T: Element + PartialEq + Debug>(
    what: &str,
    got: &Array,
    want: impl IntoIterator<Item = T>,
) -> Outcome {
    expect_where(what, got, want, T::eq)
}

/// As [`expect`], where each element need only `agree` with the one that is wanted.
pub(super) fn expect_where<T: Element + Debug>(
    what: &str,
    got: &Array,
    want: impl IntoIterator<Item = T>,
    agree: impl Fn(&T, &T) -> bool,
) -> Outcome {
    let (is_dry_run, got) = (got.device().info().is_dry_run, got.to_vec::<T>()?);
    // Nothing was computed, and the test must go on to show the rest of its kernels.
    if is_dry_run {
        return Ok(());
    }
    let want = Vec::from_iter(want);
    let fault = match got.iter().zip(&want).position(|(got, want)| !agree(got, want)) {
        Some(i) => format!("element {i} of {what} is {:?}, not {:?}", got[i], want[i]),
        None if got.len() == want.len() => return Ok(()),
        None => format!("{what} has {} elements, not {}", got.len(), want.len()),
    };
    Err(Failure::Wrong(fault))
}
