//! Propagates a soliton of the nonlinear Schroedinger equation, on the default device.
//!
//! `cargo run --release --example split_step`. The equation is `i u_t + u_xx / 2 + |u|^2 u = 0`.
//! Its linear part only turns the phase of each frequency, and its nonlinear part only that of each
//! point, so the split-step method applies the two in turn, each exactly.

use std::f64::consts::TAU;

use gpuarray::fft::{fft, fftfreq, ifft};
use gpuarray::{Array, Complex, DType, Device, Result};

const POINTS: usize = 512;
const WIDTH: f64 = 48.0;
const START: f64 = -4.0;
const VELOCITY: f64 = 2.0;
const TIME_STEP: f64 = 0.01;
/// How long the soliton travels.
pub const DURATION: f64 = 4.0;

/// `exp(i * angle)`.
fn phase(angle: Array) -> Array {
    (Complex::<f64>::I * angle).exp()
}

/// The analytic solution, whose height is 1.
fn soliton(x: &Array, time: f64) -> Array {
    let envelope = 1.0 / (x - (START + VELOCITY * time)).cosh();
    envelope * phase(VELOCITY * x + (1.0 - VELOCITY * VELOCITY) * time / 2.0)
}

/// How far the soliton is from the analytic one after `duration`, at worst.
pub fn max_error(device: Device, duration: f64) -> Result<f32> {
    let x = device.linspace(-WIDTH / 2.0..WIDTH / 2.0, POINTS, DType::F32)?;
    let k = TAU * fftfreq(device, POINTS, WIDTH / POINTS as f64, DType::F32)?;
    let dispersion = phase(-TIME_STEP / 2.0 * k.square());
    dispersion.eval()?;
    let focus = |u: Array, time: f64| phase(time * u.abs().square()) * u;

    // Half a nonlinear step at each end makes the method accurate to second order.
    let steps = (duration / TIME_STEP).round() as usize;
    let mut u = focus(soliton(&x, 0.0), TIME_STEP / 2.0);
    for step in 1..=steps {
        u = ifft(&(fft(&u, 0)? * &dispersion), 0)?;
        u = focus(u, if step < steps { TIME_STEP } else { TIME_STEP / 2.0 });
    }
    (u - soliton(&x, steps as f64 * TIME_STEP)).abs().max(..)?.item()
}

fn main() -> Result<()> {
    let device = gpuarray::default_device()?;
    println!("device {device:?}");
    println!("max error {:.2e}", max_error(device, DURATION)?);
    Ok(())
}
