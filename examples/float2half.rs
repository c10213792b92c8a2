//! Rounds f32 to f16 with an elementwise kernel, on the default device.
//!
//! `cargo run --release --example float2half`.

use gpuarray::kernel::{Code, Elementwise, Parameter};
use gpuarray::{DType, Device, Result, f16};

/// `values` as f16 holds them.
pub fn float2half(device: Device, values: &[f32]) -> Result<Vec<f64>> {
    let kernel = Elementwise::new(
        [Parameter::output("a", DType::F16), Parameter::input("b", DType::F32)],
        Code::convert_f16("a = b"),
    )?;
    let (a, b) = (device.empty(values.len(), DType::F16)?, device.from_slice(values)?);
    kernel.call((&a, &b))?;
    Ok(a.to_vec::<f16>()?.into_iter().map(f64::from).collect())
}

fn main() -> Result<()> {
    let device = gpuarray::default_device()?;
    println!("device {device:?}");
    println!("{:?}", float2half(device, &[1.444, 2.555, 7.999])?);
    Ok(())
}
