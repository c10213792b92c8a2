//! The names that most programs use.
//!
//! ```
//! use gpuarray::prelude::*;
//!
//! fn main() -> gpuarray::Result<()> {
//!     let x = Generator::new(default_device()?, 7).random((4, 3), DType::F32)?;
//!     let centred = &x - x.mean(Axes::keep(0))?;
//!     assert_eq!(concat(&[x, centred.index(s![..2])?], 0)?.shape(), [6, 3]);
//!     Ok(())
//! }
//! ```
//!
//! It leaves out [`Result`](crate::Result) and [`Error`](crate::Error), which would hide the
//! standard ones.

#[doc(no_inline)]
pub use crate::{
    Array, Axes, DType, Device, Order, Shape, Tolerance, array, assert_close, concat,
    default_device, device, einsum, fft, hstack, linalg, random::Generator, s, stack, vstack,
};
