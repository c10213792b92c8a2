//! gemm, gemv and ger, against their formulas in elementwise operations and sums on the CPU.

use gpuarray::blas::{gemm, gemv, ger};
use gpuarray::{Array, Complex, DType, Device, Kind, Result, Scalar, f16, s};

use crate::outcome::{Mismatches, refusals, same, sample};
use crate::support::{self, host, is_slow_to_compile, pattern};

#[derive(Clone, Copy, Debug)]
enum Routine {
    Gemm,
    Gemv,
    Ger,
}

impl Routine {
    fn run(self, alpha: Scalar, [a, b, out]: &[Array; 3], beta: Scalar) -> Result<()> {
        match self {
            Self::Gemm => gemm(alpha, a, b, beta, out),
            Self::Gemv => gemv(alpha, a, b, beta, out),
            Self::Ger => ger(alpha, a, b, beta, out),
        }
    }

    fn formula(self, alpha: Scalar, [a, b, out]: &[Array; 3], beta: Scalar) -> Result<Array> {
        let product = match self {
            Self::Gemm => (a.expand_dims(-1)? * b.expand_dims(-3)?).sum(-2)?,
            Self::Gemv => (a * b.expand_dims(-2)?).sum(-1)?,
            Self::Ger => a.expand_dims(-1)? * b.expand_dims(-2)?,
        };
        Ok((product * alpha + out * beta).astype(out.dtype()))
    }
}

const SHAPES: &[(Routine, [&[usize]; 3])] = &[
    (Routine::Gemm, [&[3, 5], &[5, 4], &[3, 4]]),
    (Routine::Gemv, [&[3, 5], &[5], &[3]]),
    (Routine::Ger, [&[3], &[4], &[3, 4]]),
    (Routine::Gemm, [&[2, 1, 3, 5], &[3, 5, 4], &[2, 3, 3, 4]]),
    (Routine::Gemm, [&[3, 5], &[5, 1], &[2, 3, 1]]),
    (Routine::Gemm, [&[3, 0], &[0, 4], &[3, 4]]),
    (Routine::Gemm, [&[0, 5], &[5, 4], &[0, 4]]),
    (Routine::Gemv, [&[2, 3, 5], &[2, 5], &[2, 3]]),
    (Routine::Gemv, [&[3, 5], &[2, 5], &[2, 3]]),
    (Routine::Gemv, [&[3, 0], &[0], &[3]]),
    (Routine::Ger, [&[2, 3], &[4], &[2, 3, 4]]),
];

/// Whole numbers, with an imaginary part where `dtype` has one.
fn operand(device: Device, shape: &[usize], dtype: DType, seed: u64) -> Array {
    let real = pattern(device, shape, dtype, seed);
    match dtype.kind() {
        Kind::Complex => real + pattern(device, shape, dtype, seed + 3) * Complex::new(0.0, 1.0),
        _ => real,
    }
}

#[test]
fn updates_follow_their_formulas() {
    let mut cases: Vec<(_, DType, Scalar, Scalar)> = Vec::new();
    for &dtype in DType::ALL {
        let (alpha, beta) = match dtype.kind() {
            Kind::Bool => (true.into(), true.into()),
            Kind::Complex => (Complex::new(0.5, 2.0).into(), Complex::new(0.0, 1.0).into()),
            Kind::Float => (0.5.into(), (-2).into()),
            _ => (3.into(), 2.into()),
        };
        cases.extend(SHAPES[..3].iter().map(|shapes| (shapes, dtype, alpha, beta)));
    }
    for (alpha, beta) in [(2, -3), (1, 0), (1, 1), (0, 2), (0, 1), (0, 0)] {
        cases.extend(SHAPES.iter().map(|shapes| (shapes, DType::F32, alpha.into(), beta.into())));
    }
    let (cpu, mut mismatches) = (support::cpu(), Mismatches::default());
    for device in support::devices_and_templates() {
        let most = if support::is_simulator(&device) { 8 } else { 16 };
        for case @ &(&(routine, shapes), dtype, alpha, beta) in sample(device, &cases, most) {
            mismatches.check(format_args!("{case:?} on {device}"), || {
                let arrays = |on| [0, 1, 2].map(|i| operand(on, shapes[i], dtype, i as u64));
                let (got, want) = (arrays(device), routine.formula(alpha, &arrays(cpu), beta));
                routine.run(alpha, &got, beta).unwrap();
                same("elements", host(&got[2]), host(&want.unwrap()))
            });
        }
    }
    mismatches.assert_none();
}

fn quick_devices() -> impl Iterator<Item = Device> {
    support::devices().into_iter().filter(|device| !is_slow_to_compile(device))
}

#[test]
fn a_factor_of_zero_keeps_nan_from_spreading() -> Result<()> {
    for device in quick_devices() {
        let filled = |value: f32| device.from_slice(&[value; 4])?.reshape((2, 2));
        let (ones, nans, out) = (filled(1.0)?, filled(f32::NAN)?, filled(f32::NAN)?);
        gemm(3, &ones, &ones, 0.0, &out)?;
        gemm(0, &nans, &ones, 2, &out)?;
        assert_eq!(out.to_vec::<f32>()?, [12.0; 4]);
        gemv(1, &ones, &ones.index(s![0])?, -0.0, &nans.index(s![.., 0])?)?;
        assert_eq!(nans.nan_to_num(-1.0, None, None).to_vec::<f32>()?, [2.0, -1.0, 2.0, -1.0]);
    }
    Ok(())
}

#[test]
fn operands_may_be_views_of_the_output() -> Result<()> {
    type Views = fn(&Array) -> Result<[Array; 3]>;
    let cases: [(Routine, Views); 5] = [
        (Routine::Gemm, |m| Ok([m.view(), m.view(), m.view()])),
        (Routine::Gemm, |m| Ok([m.transpose(), m.flip(0)?, m.transpose()])),
        (Routine::Gemm, |m| {
            Ok([m.index(s![..3])?, m.index(s![.., 1..4])?, m.index(s![1..4, ..;2])?])
        }),
        (Routine::Gemv, |m| Ok([m.transpose(), m.index(s![2])?, m.index(s![.., 1])?])),
        (Routine::Ger, |m| Ok([m.index(s![.., 0])?, m.index(s![0])?, m.view()])),
    ];
    let (alpha, beta) = (2.into(), (-1).into());
    for device in quick_devices() {
        for (number, (routine, views)) in cases.iter().enumerate() {
            let [got, want] =
                [device, support::cpu()].map(|on| pattern(on, &[6, 6], DType::F32, 1));
            routine.run(alpha, &views(&got)?, beta)?;
            let result = routine.formula(alpha, &views(&want.copy())?, beta)?;
            views(&want)?[2].at(s![...]).set(result)?;
            assert_eq!(host(&got), host(&want), "case {number} on {device}");
        }
    }
    Ok(())
}

#[test]
fn the_product_has_the_outputs_precision() -> Result<()> {
    for device in quick_devices() {
        let (bytes, total) = (device.from_slice(&[100i8; 3])?, device.zeros(1, DType::I32)?);
        gemv(1, &bytes.reshape((1, 3))?, &bytes, 0, &total)?;
        assert_eq!(total.item::<i32>()?, 30_000);

        let (halves, out) = (device.full(1, 256, DType::F16)?, device.zeros((1, 1), DType::F32)?);
        ger(1, &halves, &halves, 0, &out)?;
        assert_eq!(out.item::<f32>()?, 65_536.0);
        // This beta would be 0 in f16.
        let out = device.full((1, 1), 1 << 15, DType::F16)?;
        ger(0, &halves, &halves, 2f64.powi(-27), &out)?;
        assert_eq!(out.item::<f16>()?.to_f64(), 2f64.powi(-12));
    }
    Ok(())
}

#[test]
fn a_rank_one_update_is_one_launch() -> Result<()> {
    for device in quick_devices() {
        let (x, a) =
            (pattern(device, &[9], DType::F32, 1), pattern(device, &[9, 9], DType::F32, 2));
        let before = device.stats().launches();
        ger(2, &x, &x, 3, &a)?;
        a.eval()?;
        assert_eq!(device.stats().launches() - before, 1);
    }
    Ok(())
}

#[test]
fn mistakes_are_errors_that_write_nothing() -> Result<()> {
    let (cpu, mut mismatches) = (support::cpu(), Mismatches::default());
    let ones = |shape: &[usize]| cpu.ones(shape, DType::I8).unwrap();
    let (a, b, c, x) = (ones(&[2, 3]), ones(&[3, 4]), ones(&[2, 4]), ones(&[2]));
    let elsewhere = support::cpu().ones((3, 4), DType::I8)?;
    refusals! { mismatches;
        gemm(1, &a, &c, 1, &c) => Shape ["gemm", "(2, 3) and (2, 4)", "(..., k, n)"];
        gemm(0, &a, &c, 1, &c) => Shape ["gemm", "(2, 3) and (2, 4)"];
        gemm(1, &a, &ones(&[3, 1]), 1, &c) => Shape ["gemm", "(3, 1)", "output of (2, 4)"];
        gemm(1, &ones(&[5, 2, 3]), &b, 1, &c) => Shape ["gemm", "(5, 2, 3)", "(2, 4)"];
        gemm(1, &a, &ones(&[3]), 1, &x) => Shape ["gemm", "(2, 3) and (3,)"];
        gemv(1, &a, &x, 1, &x) => Shape ["gemv", "(2, 3) and (2,)"];
        ger(1, &x, &x, 1, &c) => Shape ["ger", "(2,) and (2,)", "(2, 4)"];
        gemm(0.5, &a, &b, 1, &c) => DType ["gemm", "float64", "int8"];
        gemm(1, &a.astype(DType::F32), &b, 1, &c) => DType ["gemm", "float32", "int8"];
        gemm(1, &a, &b, 300, &c) => Overflow ["gemm", "300"];
        gemm(1, &a, &elsewhere, 1, &c) => Device ["gemm"];
        gemm(1, &a, &b, 1, &c.broadcast_to((2, 4)).unwrap()) => ReadOnly ["gemm"];
    }
    mismatches.assert_none();
    assert_eq!((c.to_vec::<i8>()?, x.to_vec::<i8>()?), (vec![1; 8], vec![1; 2]));
    Ok(())
}

#[test]
fn a_product_is_scaled_in_at_most_one_more_launch() -> Result<()> {
    for device in quick_devices() {
        let [a, c] = [1, 2].map(|seed| pattern(device, &[6, 6], DType::F32, seed));
        let launches = |alpha: i32, beta: i32| {
            let before = device.stats().launches();
            gemm(alpha, &a.transpose(), &a, beta, &c)?;
            c.eval().map(|()| device.stats().launches() - before)
        };
        assert_eq!(launches(1, 0)?, 1, "on {device}");
        // Only our own templates take the scaling as their store program.
        assert!(launches(2, 3)? <= if device.info().backend == "opencl" { 1 } else { 2 });
    }
    Ok(())
}
