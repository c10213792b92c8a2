//! NumPy on any GPU.
//!
//! Write plain eager code with mutable views. It runs as few fused kernels on CUDA, OpenCL or the
//! CPU, from one binary built with no GPU toolkit, and gives NumPy's answers.
//!
//! ```
//! use gpuarray::prelude::*;
//!
//! let device = default_device()?;
//! let x = device.arange(0, 6, 1, DType::F32)?.reshape((2, 3))?;
//! let y = (2.0 * &x + 1).square(); // one kernel, when y is first needed
//! y.at(s![.., -1]).set(0)?;
//! assert_eq!(y.sum(1)?.to_vec::<f32>()?, [10.0, 130.0]);
//! # Ok::<(), gpuarray::Error>(())
//! ```
//!
//! Arrays index arrays, too:
//!
//! ```
//! use gpuarray::{s, DType};
//! # let folder = tempfile::tempdir().unwrap();
//! # std::fs::copy("examples/data/digits.npy", folder.path().join("points.npy")).unwrap();
//! # std::env::set_current_dir(&folder).unwrap();
//!
//! let dev = gpuarray::default_device()?;          // obeys GPUARRAY_DEVICE; or device("opencl0:1")?
//! let x = dev.load_npy("points.npy")?.astype(DType::F32);
//! let c = x.index(s![..10])?.copy();
//! let d = x.index(s![.., None, ..])? - &c;        // n x 10 x 64, never stored
//! let label = d.square().sum(-1)?.argmin(1)?;
//! let y = (2.0 * &x + 1).sqrt();                  // one kernel, when y is first needed
//! y.at(s![..;2, -1]).set(0)?;
//! y.at(s![y.gt(4)]).add(1)?;
//! let rows = y.index(s![label.eq(3), 1..-1])?;
//! let host: Vec<f32> = rows.to_vec()?;
//! # assert_eq!(host.len(), 353 * 62);
//! # assert!((host.iter().map(|&v| f64::from(v)).sum::<f64>() - 66241.591).abs() < 0.01);
//! # Ok::<(), gpuarray::Error>(())
//! ```
//!
//! # Where to look
//!
//! | To | See |
//! |---|---|
//! | Choose a device | [`default_device`], [`device()`], [`devices()`] |
//! | Make or load an array | [`array!`], [`Device`], [`random::Generator`] |
//! | Compute, read or save one | [`Array`'s methods by topic](Array#methods-by-topic) |
//! | Slice, and write to a part | [`s!`], [`Array::index`], [`Array::at`] |
//! | Join arrays | [`concat()`], [`stack`] |
//! | Solve, factorise or transform | [`linalg`], [`einsum`], [`fft`] |
//! | Check a result in a test | [`assert_close!`] |
//! | Write an operation of your own | [`kernel`] |
//! | See what runs, and for how long | [`explain`], [`profile`] |
//! | Translate from ndarray | [`from_ndarray`] |
//!
//! The search box also knows NumPy's and ndarray's names, such as `cumsum` and `insert_axis`.
//!
//! # Four rules
//!
//! - There is one [`Array`] type. Its [`DType`], shape and [`Device`] are known at run time, and
//!   dtypes mix as in NumPy 2. A Rust scalar adapts to the array beside it, whatever its own type.
//! - Operators and elementwise methods give an `Array`, and panic on a programmer's error, such as
//!   shapes that do not broadcast. [`checked`] has twins that return it. All else that can fail
//!   gives a [`Result`].
//! - Slices, transposes and most reshapes are views, and a write through any of them reaches the
//!   rest. `clone` copies.
//! - Work is checked at the call, and runs when a result is needed. To time it, read the result,
//!   or call [`Array::eval`] and then [`Device::synchronize`].
//!
//! # Features
//!
//! | Feature | Default | What it adds |
//! |---|---|---|
//! | `cpu`, `cuda`, `opencl` | On | That backend |
//! | `factorisations` | On | [`linalg`] on the CPU; and on a GPU `eig`, and large spectra without cuSOLVER |
//! | `ndarray` | | Conversions to and from version 0.17 of that crate |
//! | `safetensors` | | That file format |
//! | `scipy` | | SciPy's images, signals, special functions and sparse matrices |
//! | `serde` | | Serialising arrays, dtypes and generators' states |
//!
//! # Debug builds
//!
//! Cargo compiles a dependency with your profile, and unoptimised loops are slow on the CPU. This in
//! your `Cargo.toml` optimises the dependencies alone, once:
//!
//! ```toml
//! [profile.dev.package."*"]
//! opt-level = 1
//! ```

#![forbid(unsafe_code)]

mod default;
mod devices;
pub mod prelude;

pub use default::{default_device, default_device_warning};
pub use devices::{device, devices, register_device, registered_devices};
pub use gpuarray_core::{
    Along, Array, At, Axes, BinRule, Bins, BitOrder, Casting, Complex, Contraction, ConvolveMode,
    DType, Device, DeviceInfo, EdgeOrder, Element, Error, ErrorKind, Flags, Index, IndexMode,
    Integers, Kind, Loss, MeshIndexing, Operand, Order, PadMode, Precision, QuantileMethod,
    ReduceOptions, Result, Scalar, Shape, Side, Spacing, Stats, Tolerance, Ufunc, UniqueAll,
    Window, backend, bf16, blas, block, checked, collectives, concat, derive_out_dtype, dht,
    dstack, einsum, eval, explain, f16, fft, histogramdd, histogramdd_density, hstack, kernel,
    known_answer_tests, lexsort, linalg, meshgrid, polynomial, profile, random, result_type, s,
    save_npz, save_npz_compressed, stack, vstack,
};
pub use gpuarray_core::{Extents, Nested, Views, array, assert_close};
#[cfg(feature = "safetensors")]
pub use gpuarray_core::{
    load_safetensors_metadata, save_safetensors, save_safetensors_with_metadata,
};
#[cfg(feature = "scipy")]
#[doc(inline)]
pub use gpuarray_scipy as scipy;

#[cfg(doc)]
#[doc = include_str!("../docs/ndarray.md")]
pub mod from_ndarray {}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/kernels.md")]
struct KernelsGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/profiling.md")]
struct ProfilingGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/linalg.md")]
struct LinalgGuide;
