//! The `assert_close!` macro, and what it takes.

mod compare;

pub use compare::{Closeness, assert_close};

use super::Array;
use super::nested::{HostArray, Nested};
use crate::device::Device;
use crate::error::{Error, Result};

/// Asserts that two arrays have the same shape, and nearly the same elements.
///
/// Each side is an [`Array`](crate::Array) on any device, a `Result` of one, or Rust's
/// [numbers and lists](crate::Nested). With the `ndarray` feature it may be one of that crate's
/// arrays. Both are only borrowed, and are compared on the host. Their dtypes may differ.
///
/// ```
/// use gpuarray::{array, assert_close};
/// let a = array![[1.0f32, 2.0], [3.0, 4.0]]?;
/// assert_close!(a.sqrt().square(), a);
/// assert_close!(&a / 10, [[0.1, 0.2], [0.3, 0.4]]);
/// assert_close!(a.mean(..), 2.5);
/// assert_close!(a.sum(0), [4.1, 5.9], atol = 0.2, "after {} steps", 3);
/// # Ok::<(), gpuarray::Error>(())
/// ```
///
/// An element passes if `|actual - expected| <= atol + rtol * |expected|`. An infinity matches only
/// itself, and NaN only NaN. Options come before any message, in any order: `rtol = 1e-3`,
/// `atol = 0`, and `equal_nan = false`, with which no NaN passes. The less precise of the two dtypes
/// gives the defaults, and complex numbers go by their parts.
///
/// | dtype | `rtol` | `atol` |
/// |---|---|---|
/// | bf16 | 2e-2 | 2e-3 |
/// | f16 | 2e-3 | 2e-4 |
/// | f32 | 1e-5 | 1e-6 |
/// | f64 | 1e-10 | 1e-11 |
/// | Integers or `bool` on both sides | 0 | 0 |
///
/// So values far below `atol` always pass. Give `atol = 0` to compare such ones.
///
/// Nothing broadcasts, except that an expected Rust number stands for every element of an array
/// that has any.
///
/// # Panics
/// If the shapes or the elements differ, or a side is an error or cannot be computed.
///
/// ```text
/// assert_close!(a, b) failed: 2 of 6 elements differ (rtol = 1e-5, atol = 1e-6)
///   actual: shape (2, 3), float32, on cuda0
/// expected: shape (2, 3), float64
///    worst: at [1, 2], 6.5 where 6.0 is expected (off by 5.00e-1, with 6.10e-5 allowed)
/// ```
#[doc(alias = "assert_allclose", alias = "assert_abs_diff_eq", alias = "assert_relative_eq")]
#[macro_export]
macro_rules! assert_close {
    ($actual:expr, $expected:expr $(, $($rest:tt)*)?) => {
        $crate::__assert_close!($actual, $expected, [] $($($rest)*)?)
    };
}

/// Gathers the options of `assert_close!`, up to its message.
#[doc(hidden)]
#[macro_export]
macro_rules! __assert_close {
    ($actual:expr, $expected:expr, [$($set:tt)*] $option:ident = $value:expr $(, $($rest:tt)*)?) => {
        $crate::__assert_close!($actual, $expected, [$($set)* .$option($value)] $($($rest)*)?)
    };
    ($actual:expr, $expected:expr, [$($set:tt)*] $($($message:tt)+)?) => {{
        use $crate::internal::ToCompared as _;
        let outcome = $crate::internal::assert_close(
            (&$actual).to_compared(),
            (&$expected).to_compared(),
            $crate::internal::Closeness::default() $($set)*,
        );
        if let ::core::result::Result::Err(report) = outcome {
            ::core::panic!(
                "assert_close!({}, {}) failed: {report}{}",
                ::core::stringify!($actual),
                ::core::stringify!($expected),
                ::std::string::String::new()
                    $(+ "\n message: " + &::std::format!($($message)+))?,
                report = report,
            );
        }
    }};
}

/// One side of `assert_close!`.
pub struct Compared {
    host: HostArray,
    /// None for Rust's own data.
    device: Option<Device>,
    /// Whether it is a Rust number, and no 0-d array.
    is_number: bool,
}

impl From<HostArray> for Compared {
    fn from(host: HostArray) -> Self {
        Self { host, device: None, is_number: false }
    }
}

/// What `assert_close!` takes. It goes by reference, so that the macro moves nothing.
pub trait ToCompared {
    /// The elements, on the host.
    fn to_compared(&self) -> Result<Compared>;
}

impl<N: Nested> ToCompared for N {
    fn to_compared(&self) -> Result<Compared> {
        let host = HostArray::from_nested(self)?;
        Ok(Compared { is_number: host.shape.is_empty(), ..host.into() })
    }
}

impl ToCompared for Array {
    fn to_compared(&self) -> Result<Compared> {
        let (dtype, shape, bytes) = (self.dtype, self.shape().into(), self.native_bytes()?);
        Ok(Compared { device: Some(self.device()), ..HostArray { dtype, shape, bytes }.into() })
    }
}

impl<T: ToCompared> ToCompared for Result<T> {
    fn to_compared(&self) -> Result<Compared> {
        self.as_ref().map_err(Error::repeated)?.to_compared()
    }
}
