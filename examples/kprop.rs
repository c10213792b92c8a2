//! A split-step propagator, as a transformation on an FFT's output, on the default device.
//!
//! `cargo run --release --example kprop`. Component `c` of each trajectory obeys
//! `dψ/dt = Σ_p v_p[c] ∇^p ψ`. In Fourier space ∇² is -k², so a step of `dt` multiplies each mode
//! by `exp(z)`, where `z = dt Σ_p v_p[c] (-k²)^(p/2)`.

use std::f64::consts::TAU;

use gpuarray::DType::{ComplexF32, F32};
use gpuarray::kernel::{ArrayType, Computation, Parameter, Transformation};
use gpuarray::{Complex, Result, fft, s};

/// `(output, input, ksquared, coefficients, dt)`, for a state whose axes are the trajectory, the
/// component and then `dimensions` of space. Row `j` of `coefficients` is `v_2j`. Without `exp`
/// the factor is `z` itself.
pub fn propagator(dimensions: usize, exp: bool) -> Result<Transformation> {
    let state = ArrayType::new(ComplexF32, 2 + dimensions)?;
    let parameters = [
        Parameter::output("output", state.clone()),
        Parameter::input("input", state),
        Parameter::input("ksquared", ArrayType::new(F32, dimensions)?),
        Parameter::input("coefficients", ArrayType::new(ComplexF32, 2)?),
        Parameter::scalar("dt", F32),
    ];
    let sum = "ga_cfloat z = 0;
        for (int j = coefficients.shape[0] - 1; j >= 0; j--)
            z = z * -ksquared + coefficients[j][coords[1]];";
    let factor = if exp { "exp(dt * z)" } else { "(dt * z)" };
    Transformation::new(parameters, &format!("{sum} output = input * {factor};"))
}

/// `(output, ksquared, coefficients, dt, input, inverse)`: the FFT over space, and then the step.
pub fn fft_and_step(dimensions: usize, exp: bool) -> Result<Computation> {
    let space: Vec<_> = (2..2 + dimensions).collect();
    let fft = Computation::fft(ArrayType::new(ComplexF32, 2 + dimensions)?, space)?;
    fft.connect("output", &propagator(dimensions, exp)?, "input", &[])
}

fn main() -> Result<()> {
    let device = gpuarray::default_device()?;
    println!("device {device:?}");
    let (points, width, dt, steps) = (256, 40.0, 0.1, 20);
    let x = device.linspace(-width / 2.0..width / 2.0, points, F32)?;
    let ksquared = (TAU * fft::fftfreq(device, points, width / points as f64, F32)?).square();
    // One component is a free particle, and the other diffuses.
    let rates = device.from_slice(&[Complex::new(0.0f32, 0.5), Complex::new(0.5, 0.0)])?;
    let coefficients = gpuarray::stack(&[&rates.zeros_like()?, &rates], 0)?;
    // Either way a Gaussian stays one, whose variance grows by twice the rate.
    let gaussian = |time: f64| -> Result<_> {
        let variance = 1.0 + 2.0 * time * rates.index(s![None, .., None])?;
        Ok((-0.5 * x.square() / &variance).exp() / variance.sqrt())
    };

    let (step, state) = (fft_and_step(1, true)?, gaussian(0.0)?);
    for _ in 0..steps {
        step.call((&state, &ksquared, &coefficients, dt, &state))?;
        state.at(s![...]).set(fft::ifft(&state, -1)?)?;
    }
    let error: f32 = (state - gaussian(dt * f64::from(steps))?).abs().max(..)?.item()?;
    println!("max error {error:.2e}");
    Ok(())
}
