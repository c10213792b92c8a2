//! The vendor-neutral core of gpuarray. Use the `gpuarray` crate, which re-exports all of it that
//! is stable.
//!
//! Each module uses only those listed before it: `error`, `dtype`, `layout`, `index`, `expr`,
//! `task`, `kernels`, `backend`, `runtime`, `graph`, `schedule`, `engine`, `device`, `array`, `ops`,
//! `user`, `io`, `profile` and `known_answers`. `docs/architecture.md` says why.

#![deny(unsafe_code)]

// In the order in which rustdoc shows their methods.
mod array;
mod ops;
mod io;
mod device;
pub mod profile;
mod known_answers;

pub mod backend;
mod dtype;
mod engine;
mod error;
#[allow(missing_docs, reason = "public only through `internal`")]
mod expr;
mod graph;
mod index;
mod kernels;
mod layout;
mod runtime;
mod schedule;
#[allow(missing_docs, reason = "public only through `internal`")]
mod task;
mod user;

pub use array::{Array, Extents, Flags, Index, Nested, Operand, Views, eval};
pub use backend::info::{DeviceInfo, Stats};
pub use device::Device;
pub use dtype::{Casting, DType, Element, Kind, Loss, Scalar, derive_out_dtype, result_type};
pub use error::{Error, ErrorKind, Result};
pub use expr::Ufunc;
pub use half::{bf16, f16};
#[cfg(feature = "safetensors")]
pub use io::{load_safetensors_metadata, save_safetensors, save_safetensors_with_metadata};
pub use io::{save_npz, save_npz_compressed};
pub use known_answers::known_answer_tests;
pub use layout::{Axes, Integers, Order, Shape};
pub use num_complex::Complex;
pub use ops::calculus::{ConvolveMode, EdgeOrder, Spacing, Window, polynomial};
pub use ops::creation::{MeshIndexing, meshgrid};
pub use ops::dht;
pub use ops::elementwise::closeness::Tolerance;
pub use ops::factorisations as linalg;
pub use ops::fft;
pub use ops::indexing::{At, IndexMode};
pub use ops::linalg::{Contraction, blas, einsum};
pub use ops::manipulation::{PadMode, block, concat, dstack, hstack, stack, vstack};
pub use ops::reductions::{Along, BitOrder, ReduceOptions};
pub use ops::sorting::{Side, UniqueAll, lexsort};
pub use ops::statistics::{BinRule, Bins, QuantileMethod, histogramdd, histogramdd_density};
pub use profile::explain::explain;
pub use task::Precision;

/// The elementwise functions under their Array API names. They return the errors at which the
/// operators and methods panic, and either operand may be a scalar.
///
/// ```
/// use gpuarray::{ErrorKind, checked};
/// let cpu = gpuarray::device("cpu")?;
/// let (a, b) = (cpu.from_slice(&[1, 2])?, cpu.from_slice(&[1, 2, 3])?);
/// assert_eq!(checked::add(&a, &b).unwrap_err().kind(), ErrorKind::Shape);
/// assert_eq!(checked::pow(2, &b)?.to_vec::<i32>()?, [2, 4, 8]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub mod checked {
    pub use crate::ops::elementwise::closeness::isclose;
    pub use crate::ops::elementwise::composite::{astype, clip, nan_to_num, round_to, select};
    pub use crate::ops::elementwise::functions::*;
}

/// Reductions, gathers and broadcasts among CUDA devices, through NCCL.
///
/// Start at [`Communicator`](collectives::Communicator). `docs/multi-gpu.md` has the limits.
pub mod collectives {
    pub use crate::backend::network::ReduceOp;
    pub use crate::ops::collectives::{CliqueId, Communicator};
}

/// Operations of your own, in three layers.
///
/// - [`Elementwise`](kernel::Elementwise) and [`Reduction`](kernel::Reduction) take a safe subset
///   of C. They run on every backend, and fuse with the operations around them.
/// - A [`Computation`](kernel::Computation) has a typed signature, to which
///   [`Transformation`](kernel::Transformation)s connect.
/// - [`RawKernel`](kernel::RawKernel) and [`RawElementwise`](kernel::RawElementwise) hand any C to
///   a GPU's compiler. Running them is `unsafe`.
///
#[doc = include_str!("user/language/reference.md")]
pub mod kernel {
    pub use crate::backend::{Grid, KernelInfo};
    pub use crate::user::*;
}

/// Random arrays.
pub mod random {
    pub use crate::ops::random::{Covariance, Factoring, Generator, State};
}

/// What the workspace's own crates, tests and macros need. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::array::{Closeness, Compared, ToCompared, assert_close};
    pub use crate::array::{ToIndex, download_bytes, slice_index, strided_view, upload_bytes};
    pub use crate::array::{
        binary_element, element_array, read_element, weak_element, write_element,
    };
    pub use crate::backend::compiler::{Compiled, Compiler};
    pub use crate::backend::immediate::{Immediate, Line, Source};
    pub use crate::backend::interop::{Fence, Interop, Stream};
    pub use crate::backend::library::{Libraries, ProductOffer, RoutineOffer, TransformOffer};
    pub use crate::backend::network::{Collective, Network, Transfer, Transport};
    pub use crate::backend::timer::{Span, Timer};
    pub use crate::device::DefaultDevice;
    pub use crate::dtype::{Constant, Native};
    pub use crate::error::During;
    pub use crate::expr::{
        Beside, BinaryOp, BinaryVisitor, Builder, Fold, FoldKind, Formula, Instr, Node, Program,
        Reg, Scatter, UnaryOp, UnaryVisitor, complex_exp, philox, repeat_while,
    };
    pub use crate::io::{Archive, Input, write_npy, write_npz};
    pub use crate::layout::{Boundary, Dims, Integer, Stretch, Strides};
    pub use crate::ops::calculus::recurrence::filtered_in_turn;
    pub use crate::ops::calculus::sliding::Sliding;
    pub use crate::ops::collectives::communicator_over;
    pub use crate::ops::elementwise::{binary, in_place, unary};
    pub use crate::ops::factorisations::host_spectra::no_factorisations;
    pub use crate::ops::function::{Function, Scope, Version, positions, resolve_axes};
    pub use crate::ops::indexing::{Argument, Operation, Selected, Total};
    pub use crate::ops::random::philox_on_device;
    pub use crate::ops::reductions::scaled::prod_from;
    pub use crate::ops::reductions::segment_sums::SegmentSums;
    pub use crate::ops::sorting::partition::{argpartition, partition};
    pub use crate::ops::statistics::{Moments, Quantiles};
    pub use crate::runtime::forks::{DriverStart, generation};
    pub use crate::runtime::host::{
        THREAD_BYTES, affordable_threads, check_room, check_room_to_start, leave_room_for, reserve,
        zeroed,
    };
    pub use crate::runtime::interrupts;
    pub use crate::runtime::settings::Settings;
    pub use crate::runtime::site::find_sites_with;
    pub use crate::runtime::staging::{Link, Staging};
    pub use crate::runtime::waiting::watching_for_waits;
    pub use crate::task::{
        Accumulate, Batch, Compact, Correlation, Earlier, Fft, FftKind, Linalg, Lines, Map, Matmul,
        Needed, Omitted, Operand, Pass, Recurrence, Reduce, Routine, Rows, Scan, Segments, Slot,
        Sort, Stack, Stage, Step, Stepping, Task, TopK,
    };
}
