//! Stands in for `gpuarray` with the feature `scipy`. Cargo unifies features across a workspace, so
//! a test that asked for that one would have every example wait for it to compile.

pub use gpuarray::*;
#[allow(unused_imports, reason = "with all features, the glob has it too")]
pub use gpuarray_scipy as scipy;
