//! Arrays as text, as files, as other crates' arrays and as raw memory.

// In the order in which rustdoc shows their methods.
mod npy;
mod npz;
#[cfg(feature = "safetensors")]
mod safetensors;
#[cfg(feature = "ndarray")]
mod ndarray;
mod interop;

pub(crate) mod atomic;
mod display;
mod format;
mod input;
mod output;
#[cfg(feature = "serde")]
mod serde;

#[cfg(feature = "safetensors")]
pub use self::safetensors::{
    load_safetensors_metadata, save_safetensors, save_safetensors_with_metadata,
};
pub use input::Input;
pub use npy::write_npy;
pub use npz::{Archive, save_npz, save_npz_compressed, write_npz};
