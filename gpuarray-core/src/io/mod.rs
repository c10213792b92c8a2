//! Arrays as text, as files and as other crates' arrays.

pub(crate) mod atomic;
mod display;
mod format;
mod input;
#[cfg(feature = "ndarray")]
mod ndarray;
mod npy;
mod npz;
mod output;

pub use input::Input;
pub use npy::write_npy;
pub use npz::{Archive, save_npz, save_npz_compressed, write_npz};
