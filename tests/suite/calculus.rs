//! Derivatives, integrals, windows and polynomials, against what is known in closed form.

use gpuarray::DType::{ComplexF32, F32, I32, U8};
use gpuarray::EdgeOrder::{First, Second};
use gpuarray::linalg::Threshold;
use gpuarray::polynomial::{fit, polyfit, polyval, roots};
use gpuarray::{Array, Device, Order, Result, Spacing, Window, stack};

use crate::outcome::{Mismatches, refusals};
use crate::support::{self, launches};

/// Within some dozens of f32's ulps of the largest.
#[track_caller]
fn assert_near(got: &Array, want: &[f32]) {
    let (device, got) = (got.device(), got.astype(F32).to_vec::<f32>().unwrap());
    let tolerance = 1e-5 * want.iter().fold(0.0, |largest: f32, w| largest.max(w.abs()));
    let is_near = got.iter().zip(want).all(|(got, want)| (got - want).abs() <= tolerance);
    assert!(is_near && got.len() == want.len(), "{got:?} is not {want:?} on {device}");
}

fn floats(device: Device, values: &[f32]) -> Array {
    device.from_slice(values).unwrap()
}

#[test]
fn a_second_order_gradient_is_exact_for_a_parabola() -> Result<()> {
    for device in support::devices() {
        let x = floats(device, &[0.0, 1.0, 3.0, 3.5, 7.0]);
        assert_near(&x.square().gradient(&x, 0, Second)?, &[0.0, 2.0, 6.0, 7.0, 14.0]);
        assert_near(&x.square().gradient(&x, 0, First)?, &[1.0, 2.0, 6.0, 7.0, 10.5]);

        let columns = stack(&[floats(device, &[0.0, 1.0, 4.0]), device.ones(3, F32)?], 1)?;
        let slopes = columns.copy_in(Order::F).gradient(0.5, 0, Second)?;
        assert_near(&slopes, &[0.0, 0.0, 4.0, 0.0, 8.0, 0.0]);
        assert!(slopes.dtype() == F32 && slopes.flags().is_f_contiguous());
    }
    Ok(())
}

#[test]
fn even_coordinates_leave_the_middle_sample_out() -> Result<()> {
    let cpu = support::cpu();
    let y = floats(cpu, &[1.0, f32::NAN, 5.0]);
    let slopes = y.gradient(&cpu.from_slice(&[0, 2, 4])?, 0, First)?;
    assert_eq!(slopes.to_vec::<f32>()?[1], 1.0);
    Ok(())
}

#[test]
fn a_trapezoid_is_one_kernel() -> Result<()> {
    for device in support::devices() {
        let y = floats(device, &[2.0, 4.0, 6.0, 1.0, 1.0, 1.0]).reshape((2, 3))?;
        let x = floats(device, &[0.0, 1.0, 3.0]);
        assert_near(&y.trapezoid(&x, 1)?, &[13.0, 3.0]);
        assert_near(&y.trapezoid(2, 0)?, &[3.0, 5.0, 7.0]);
        assert_near(&y.trapezoid(Spacing::Step(x.diff(1, 0)?.into()), 1)?, &[13.0, 3.0]);
        assert_near(&device.ones(0, F32)?.trapezoid(1, 0)?, &[0.0]);
    }
    let y = floats(support::cpu(), &[1.0; 100]);
    assert_eq!(launches(y.device(), || y.trapezoid(&y, 0)?.eval()), 1);
    Ok(())
}

#[test]
fn unwrapping_undoes_a_remainder() -> Result<()> {
    for device in support::devices() {
        let ramp = [0.5, 2.0, 3.5, 5.0, 6.5, 5.0, 3.25];
        assert_near(&(floats(device, &ramp) % 4).unwrap_phase(4, None, 0)?, &ramp);
        // Half a period keeps its direction, and a step below the least jump is kept.
        let ties = device.from_slice(&[0, 2, 0, 3, 9])?;
        assert_eq!(ties.unwrap_phase(4, None, 0)?.to_vec::<i32>()?, [0, 2, 0, -1, 1]);
        assert_eq!(ties.unwrap_phase(4, Some(5.0), 0)?.to_vec::<i32>()?, [0, 2, 0, 3, 5]);
    }
    Ok(())
}

#[test]
fn windows_have_their_known_values() -> Result<()> {
    let cases = [
        (Window::Bartlett, 0.0, 0.5),
        (Window::Blackman, 0.0, 0.34),
        (Window::Hamming, 0.08, 0.54),
        (Window::Hann, 0.0, 0.5),
        // 1 / I0(2) and I0(sqrt(3)) / I0(2).
        (Window::Kaiser(2.0), 0.438_676_3, 0.834_761_4),
    ];
    for device in support::devices() {
        for (window, end, quarter) in cases {
            assert_near(&device.window(window, 5, F32)?, &[end, quarter, 1.0, quarter, end]);
            assert_near(&device.window(window, 1, F32)?, &[1.0]);
            assert_eq!(device.window(window, 0, F32)?.shape(), [0]);
        }
    }
    Ok(())
}

#[test]
fn a_fit_recovers_a_polynomial_and_its_roots() -> Result<()> {
    for device in support::devices() {
        let (p, x) = (floats(device, &[2.0, -1.0, -1.0]), device.linspace(-2.0..=2.0, 9, F32)?);
        let found = polyfit(&x, &polyval(&p, &x)?, 2, None, Threshold::Default)?;
        assert_near(&found.coefficients, &[2.0, -1.0, -1.0]);
        assert_eq!((found.rank, found.singular_values.size()), (3, 3));
        let zeros = roots(&floats(device, &[0.0, 2.0, -1.0, -1.0, 0.0]))?;
        assert_eq!(zeros.dtype(), ComplexF32);
        assert_near(&zeros.real(), &[1.0, -0.5, 0.0]);
    }
    Ok(())
}

#[test]
fn a_constant_fit_is_the_weighted_mean() -> Result<()> {
    for device in support::devices() {
        let (y, weights) = (floats(device, &[0.0, 5.0]), floats(device, &[1.0, 2.0]));
        let found = fit(&device.ones((2, 1), F32)?, &y, Some(&weights), Threshold::Default)?;
        assert_near(&found.coefficients, &[4.0]);
        assert_near(&found.residuals, &[20.0]);
        assert_near(&found.covariance()?, &[0.2]);
        assert_eq!(polyfit(&y, &y, 3, None, Threshold::Default)?.rank, 2);
    }
    Ok(())
}

#[test]
fn bad_arguments_are_named() -> Result<()> {
    let (cpu, mut all) = (support::cpu(), Mismatches::default());
    let (pair, grid) = (cpu.ones(2, F32)?, cpu.ones((3, 3), F32)?);
    let (bytes, complex) = (cpu.ones(3, U8)?, cpu.ones(3, ComplexF32)?);
    let fitted = |x: &Array, y: &Array, degree, weights: Option<&Array>| {
        polyfit(x, y, degree, weights, Threshold::Default).map(|found| found.coefficients)
    };
    refusals! { all;
        pair.gradient(1, 0, Second) => Shape ["gradient", "3 elements"];
        grid.gradient(&pair, 1, First) => Shape ["gradient", "(2,)", "(3, 3)"];
        grid.gradient(Spacing::Step((&pair).into()), 1, First) => Shape ["gradient", "one number"];
        grid.trapezoid(1, 2) => Axis ["trapezoid", "axis 2"];
        complex.unwrap_phase(1.0, None, 0) => DType ["unwrap", "complex"];
        bytes.unwrap_phase(4, None, 0) => Overflow ["unwrap", "signed"];
        cpu.window(Window::Hann, 4, I32) => DType ["window", "floating-point"];
        cpu.window(Window::Hann, usize::MAX, F32) => OutOfMemory ["window"];
        polyval(&pair.sum(..).unwrap(), &pair) => Shape ["polyval", "axis"];
        roots(&grid) => Shape ["roots", "(3, 3)"];
        fitted(&grid, &grid, 1, None) => Shape ["polyfit", "(3, 3)"];
        fitted(&pair, &grid, 1, None) => Shape ["polyfit", "2 rows"];
        fitted(&pair, &pair, 1, Some(&bytes)) => Shape ["polyfit", "weights"];
        fitted(&pair, &pair, usize::MAX, None) => Shape ["polyfit"];
    }
    all.assert_none();
    Ok(())
}
