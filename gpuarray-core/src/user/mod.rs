//! Users' own kernels, transformations and computations, which `kernel` makes public.

mod argument;
mod array_type;
mod computation;
mod connect;
mod elementwise;
mod language;
mod parameter;
mod raw;
mod ready_made;
mod reduction;
mod routine;
mod signature;
mod stores;
mod transformation;

pub use argument::KernelArgument;
pub use array_type::ArrayType;
pub use computation::{Computation, Inputs};
pub use elementwise::{Code, Elementwise};
pub use parameter::{Parameter, Role};
pub use raw::{RawElementwise, RawKernel, Source};
pub use reduction::{Accumulator, Reduction};
pub use signature::Arguments;
pub use transformation::Transformation;
