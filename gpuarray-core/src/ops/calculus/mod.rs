//! Sampled functions: differences, integrals, interpolation, convolution, windows and polynomials.

pub(crate) mod convolve;
pub(crate) mod diff;
mod gradient;
pub(crate) mod interp;
mod phase;
pub mod polynomial;
mod spacing;
mod trapezoid;
mod windows;

pub use convolve::ConvolveMode;
pub use gradient::EdgeOrder;
pub use spacing::Spacing;
pub use windows::Window;
