//! Arrays as text, as files and as other crates' arrays. Nothing else in the core uses this layer.

mod atomic;
mod display;
#[cfg(feature = "ndarray")]
mod ndarray;
mod npy;
