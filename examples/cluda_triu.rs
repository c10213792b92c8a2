//! Zeroes the lower triangle of a view with a hand-written kernel, on the default device.
//!
//! `cargo run --release --example cluda_triu`. It needs a CUDA or OpenCL device.

use gpuarray::DType::{F32, I64, U64};
use gpuarray::kernel::{ArrayType, Parameter, RawKernel};
use gpuarray::{Array, Device, Result, s};

const SOURCE: &str = r#"
#include "cluda.h"

KERNEL void triu(GLOBAL_MEM ga_float *a, ga_size offset, ga_size size, ga_size columns,
                 ga_ssize row_stride, ga_ssize column_stride) {
  a = (GLOBAL_MEM ga_float *)((GLOBAL_MEM char *)a + offset);
  ga_size i = (ga_size)GID_0 * LDIM_0 + LID_0;
  if (i >= size) return;
  ga_ssize row = i / columns, column = i % columns;
  if (row > column) a[row * row_stride + column * column_stride] = 0;
}
"#;

/// Zeroes what lies below the diagonal of `a`, an f32 matrix with any layout.
pub fn triu_in_place(a: &Array) -> Result<()> {
    let matrix = ArrayType::new(F32, 2)?;
    matrix.check(a)?;
    let parameters = [
        Parameter::in_out("a", matrix),
        Parameter::scalar("offset", U64),
        Parameter::scalar("size", U64),
        Parameter::scalar("columns", U64),
        Parameter::scalar("row_stride", I64),
        Parameter::scalar("column_stride", I64),
    ];
    let kernel = RawKernel::new(a.device(), SOURCE, "triu", parameters)?;
    let arguments = (a, a.byte_offset(), a.size(), a.shape()[1], a.strides()[0], a.strides()[1]);
    // SAFETY: the parameters mirror the kernel's, and each thread writes at most one element of `a`.
    unsafe { kernel.launch(a.size(), arguments) }
}

/// A view into a larger matrix after the kernel, and what the built-in `triu` gives for it.
pub fn both_ways(device: Device) -> Result<(Array, Array)> {
    let whole = device.arange(1, 49, 1, F32)?.reshape((6, 8))?;
    let view = whole.index(s![1.., 2..7])?;
    // This is still deferred when the kernel writes, and sees the old elements all the same.
    let built_in = view.triu(0)?;
    triu_in_place(&view)?;
    Ok((view, built_in))
}

fn main() -> Result<()> {
    let device = gpuarray::default_device()?;
    println!("device {device:?}");
    let (ours, built_in) = both_ways(device)?;
    println!("{ours}");
    println!("equals triu: {}", ours.eq(&built_in).all(..)?.item::<bool>()?);
    Ok(())
}
