//! The built-in operations as computations.

use gpuarray::DType::{ComplexF32, F32, I32};
use gpuarray::dht::Dht;
use gpuarray::kernel::{Arguments, ArrayType, Computation, Transformation};
use gpuarray::random::Generator;
use gpuarray::{Array, Result, fft};

use crate::outcome::{Mismatches, refusals};
use crate::support::{assert_identical, cpu, devices, devices_and_templates, launches, pattern};

/// `bare` with 1 added to its `input`, and its output doubled.
fn connected(bare: Result<Computation>, input: &str) -> Result<Computation> {
    let (add, double) = (Transformation::add_const(F32, 1)?, Transformation::mul_const(F32, 2)?);
    bare?.connect(input, &add, "output", &[])?.connect("output", &double, "input", &[])
}

/// The first result, and the launches that it takes.
fn counted(results: Result<Vec<Array>>) -> Result<(Array, u64)> {
    let result = results?.remove(0);
    let count = launches(result.device(), || result.eval());
    Ok((result, count))
}

#[test]
fn shifts_fuse_their_transformations_into_one_launch() -> Result<()> {
    let roll = connected(Computation::roll(F32, -1), "input")?;
    let shift = connected(Computation::fftshift(F32, ..), "input")?;
    for device in devices() {
        let x = pattern(device, &[3, 7], F32, 1);
        let plain = (&x + 1) * 2;
        plain.eval()?;
        for by in [2, -3, i64::MAX] {
            let compiles = device.stats().compiles();
            let (rolled, count) = counted(roll.apply((&x, by)))?;
            assert_eq!(count, 1);
            assert!(by == 2 || device.stats().compiles() == compiles, "{by} on {device}");
            assert_identical(&rolled, &plain.roll(by, 1)?, "roll");
        }
        for (inverse, want) in
            [(false, fft::fftshift(&plain, ..)?), (true, fft::ifftshift(&plain, ..)?)]
        {
            let in_place = x.copy();
            in_place.eval()?;
            shift.call((&in_place, &in_place, inverse))?;
            assert_eq!(launches(device, || in_place.eval()), 1);
            assert_identical(&in_place, &want, "fftshift");
        }
    }
    Ok(())
}

#[test]
fn a_norm_fuses_its_transformations_into_one_launch() -> Result<()> {
    for device in devices() {
        let x = pattern(device, &[5, 40], F32, 1);
        let rows = x.to_vec::<f32>()?;
        for order in [1.0, 2.0, 3.0] {
            let norm = connected(Computation::norm(F32, 1, order), "input")?;
            let (got, count) = counted(norm.apply(&x))?;
            assert_eq!(count, 1, "order {order} on {device}");
            for (got, row) in got.to_vec::<f32>()?.into_iter().zip(rows.chunks(40)) {
                let total: f64 = row.iter().map(|&x| f64::from(x + 1.0).abs().powf(order)).sum();
                assert!((f64::from(got) / total.powf(order.recip()) - 2.0).abs() < 1e-5);
            }
        }
        let z = device.from_slice(&[3.0f32, 0.0, 0.0, -4.0])?.reinterpret(ComplexF32)?;
        assert_eq!(Computation::norm(ComplexF32, .., 2.0)?.apply(&z)?[0].to_vec::<f32>()?, [5.0]);
    }
    Ok(())
}

#[test]
fn a_product_takes_transposed_factors_with_no_copy() -> Result<()> {
    for device in devices_and_templates() {
        let (a, b) = (pattern(device, &[2, 9, 5], F32, 1), pattern(device, &[5, 7], F32, 2));
        let (want, plain) = (((&a + 1).matmul(&b)?) * 2, Computation::matmul(F32, F32));
        let (_, least) = counted(connected(plain, "a")?.apply((&a, &b)))?;
        for (transposed_a, transposed_b) in [(true, false), (false, true), (true, true)] {
            let stored = |x: &Array, is_transposed| match is_transposed {
                true => x
                    .swapaxes(-1, -2)?
                    .to_device(cpu())?
                    .try_copy(gpuarray::Order::C)?
                    .to_device(device),
                false => Ok(x.view()),
            };
            let (a, b) = (stored(&a, transposed_a)?, stored(&b, transposed_b)?);
            a.eval().and(b.eval())?;
            let product = Computation::matmul_transposed(F32, F32, transposed_a, transposed_b);
            let (got, count) = counted(connected(product, "a")?.apply((&a, &b)))?;
            assert!(count <= least, "{count} launches, not {least}, on {device}");
            assert_identical(&got, &want, "the product");
        }
    }
    Ok(())
}

#[test]
fn a_harmonic_transform_has_a_grid_for_each_axis() -> Result<()> {
    let modes = ArrayType::fixed(F32, (3, 2, 4))?;
    let dht = |inverse| Computation::dht(modes.clone(), [0, 2], 2, &[1, 0], inverse);
    let (forward, inverse) = (dht(false)?, dht(true)?);
    assert_eq!(forward.parameters()[1].array_type().shape(), Some(vec![5, 2, 5]));
    let fused = connected(Ok(inverse.clone()), "input")?;
    let gap = |a: &Array, b: &Array| (a - b).abs().max(..)?.item::<f32>();
    for device in devices_and_templates() {
        let x = pattern(device, &[3, 2, 4], F32, 1);
        let want = Dht::new(4, 2, 0)?.inverse(&Dht::new(3, 2, 1)?.inverse(&(&x + 1), 0)?, 2)?;
        let (_, bare) = counted(inverse.apply(&x))?;
        let (got, count) = counted(fused.apply(&x))?;
        assert!(gap(&got, &(&want * 2))? < 1e-4);
        // The CPU's products take plain operands.
        let passes = if device.info().backend == "cpu" { 2 } else { 0 };
        assert!(count <= bare + passes, "{count} launches for {bare} on {device}");

        let modes = Dht::new(4, 2, 0)?.forward(&Dht::new(3, 2, 1)?.forward(&want, 0)?, 2)?;
        assert!(gap(&forward.apply(&want)?[0], &modes)? < 1e-4);
    }
    Ok(())
}

#[test]
fn random_numbers_are_new_at_each_call_and_fuse_their_transformation() -> Result<()> {
    let noise = Computation::random(F32, |rng, shape, dtype| rng.normal(3, 2, shape, dtype))?;
    let doubled = noise.connect("output", &Transformation::mul_const(F32, 2)?, "input", &[])?;
    for device in devices() {
        let (out, mut rng) = (device.empty((40, 50), F32)?, Generator::new(device, 7));
        let mut twin = rng.clone();
        assert_eq!(noise.apply(&mut rng).unwrap_err().kind(), gpuarray::ErrorKind::Shape);
        noise.call((&out, &mut rng))?;
        assert!((out.mean(..)?.item::<f32>()? - 3.0).abs() < 0.2);
        assert!(((&out - 3).square().mean(..)?.item::<f32>()? - 4.0).abs() < 0.5);
        let mut next = || counted(doubled.apply(Arguments::from(&mut twin).with_shape((40, 50))?));
        let (first, count) = next()?;
        let compiles = device.stats().compiles();
        let (second, _) = next()?;
        assert_eq!((count, device.stats().compiles()), (1, compiles));
        assert_identical(&first, &(&out * 2), "the same stream");
        assert!(!first.eq(&second).any(..)?.is_true()?);
    }
    Ok(())
}

#[test]
fn what_a_ready_made_computation_cannot_take_is_refused() -> Result<()> {
    let (mut mismatches, vector) = (Mismatches::default(), cpu().zeros(3, F32)?);
    let (ranked, fixed) = (ArrayType::new(F32, 2)?, ArrayType::fixed(F32, (2, 3))?);
    refusals! { mismatches;
        Computation::roll(ranked.clone(), 2) => Axis ["roll"];
        Computation::fftshift(ranked.clone(), -3) => Axis ["fftshift"];
        Computation::norm(I32, .., 2.0) => DType ["norm", "`cast`"];
        Computation::norm(F32, .., f64::NAN) => Value ["norm", "NaN"];
        Computation::dht(ranked.clone(), .., 1, &[], false) => Shape ["dht", "fix its shape"];
        Computation::dht(fixed.clone(), .., 1, &[1], false) => Value ["dht", "2 axes", "1 add_points"];
        Computation::dht(fixed.clone(), .., 0, &[], false) => Value ["dht", "order 0"];
        Computation::matmul_transposed(F32, F32, false, true).unwrap().apply((&vector, &vector)) => Shape ["computation", "`b`", "two axes"];
    }
    mismatches.assert_none();
    Ok(())
}
