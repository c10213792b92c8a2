//! Sampled functions: differences, integrals, interpolation, convolution, windows and polynomials.

// In the order in which rustdoc shows their methods.
pub(crate) mod diff;
mod gradient;
mod trapezoid;
pub(crate) mod interp;
pub(crate) mod convolve;
mod phase;
mod windows;

pub mod polynomial;
pub(crate) mod recurrence;
pub(crate) mod sliding;
mod spacing;

pub use convolve::ConvolveMode;
pub use gradient::EdgeOrder;
pub use spacing::Spacing;
pub use windows::Window;
