//! The built-in functions, against the library's own.

use gpuarray::DType::{Bool, ComplexF32, F32, F64, I32, I64, U8};
use gpuarray::kernel::{Elementwise, Parameter};
use gpuarray::{Array, Complex, DType, Device, Operand, Result, Ufunc};

use crate::outcome::sample;
use crate::support::{assert_identical, cpu, devices};

fn operand(device: Device, dtype: DType, number: usize) -> Result<Array> {
    let values = [[0.25, -1.5, 2.5, 7.0, 0.0, 200.0], [3.0, 2.0, 0.75, 2.0, 5.0, 100.0]][number];
    let values = values.map(|re: f64| Complex::new(if dtype == U8 { re.abs() } else { re }, 0.5));
    let narrow = values.map(|z| Complex::new(z.re as f32, z.im as f32));
    let values = device.from_slice(&narrow)?;
    Ok(if dtype == ComplexF32 { values } else { values.real().astype(dtype) })
}

/// Whether C's function of this name, which a kernel has, is not the library's for `dtype`.
fn differs_in_c(name: &str, dtype: DType) -> bool {
    let of_floats = "pow fmod fmin fmax floor ceil trunc conj real imag";
    ["round", "remainder"].contains(&name)
        || dtype == ComplexF32 && ["fmin", "fmax"].contains(&name)
        || [Bool, U8, I32].contains(&dtype) && of_floats.split(' ').any(|it| it == name)
}

#[test]
fn every_row_of_the_tables_is_a_function() -> Result<()> {
    let mut cases = Vec::new();
    for ufunc in Ufunc::all() {
        let before = cases.len();
        let mut names = [&[ufunc.name()], ufunc.for_python().1].concat();
        names.sort_unstable();
        names.dedup();
        for dtypes in ufunc.signatures() {
            let names = names.iter().filter(|name| !differs_in_c(name, dtypes[0]));
            if [Bool, U8, I32, F32, F64, ComplexF32].contains(&dtypes[0]) {
                cases.extend(names.map(|&name| (ufunc, name, dtypes.clone())));
            }
        }
        // `rint` stands in for this one.
        assert!(cases.len() > before || ufunc == Ufunc::Round, "{ufunc:?}");
    }
    assert!(cases.len() > 350, "{}", cases.len());
    for device in devices() {
        for (ufunc, name, dtypes) in sample(device, &cases, 40) {
            let (given, made) = dtypes.split_at(ufunc.nin());
            let inputs = given.iter().zip(["a", "b"]).map(|(&it, name)| Parameter::input(name, it));
            let outputs =
                made.iter().zip(["y", "z"]).map(|(&it, name)| Parameter::output(name, it));
            let arguments = [&["a", "b"][..given.len()], &["&z"][..made.len() - 1]].concat();
            let text = format!("y = {name}({})", arguments.join(", "));
            let operands = given.iter().enumerate().map(|(k, &dtype)| operand(device, dtype, k));
            let operands: Vec<Array> = operands.collect::<Result<_>>()?;
            let all = || operands.iter().map(Operand::from).collect::<Vec<_>>();
            let got = Elementwise::new(inputs.chain(outputs), &text)?.apply(all())?;
            for (got, want) in got.iter().zip(ufunc.call(&all())?) {
                assert_identical(got, &want, &format!("{text} for {dtypes:?}"));
            }
        }
    }
    Ok(())
}

#[test]
fn names_that_c_has_keep_their_meaning() -> Result<()> {
    let cases = [
        ("remainder(5 * one, 3)", -1.0),
        ("remainder(-7 * one, 2)", 1.0),
        ("remainderf(5 * one, -2)", 1.0),
        ("remainder(DBL_MAX * one, INFINITY) / DBL_MAX", 1.0),
        ("remainder(0.75 * DBL_MAX * one, DBL_MAX) < 0", 1.0),
        ("isnan(remainder(one, 0))", 1.0),
        ("mod(-7 * one, 3) + 10 * (-7 * one % 3)", -8.0),
        ("round(2.5 * one) + 10 * rint(2.5 * one)", 23.0),
        ("pow(2 * one, -1)", 0.5),
        ("power(3 * one, 2) / 2", 4.0),
        ("clamp(7 * one, 0, 5) / 2 + clamp(-0.5f * one, 0, 1)", 2.0),
        ("clamp(NAN * one, 3, 4) + isnan(clip(NAN * one, 3, 4))", 4.0),
        ("modff(-2.25 * one, &y) * 100 + y", -27.0),
        ("ldexp(one, ULONG_MAX) > 1 && ldexpf(3 * one, -1) == 1.5f", 1.0),
    ];
    let choices =
        cases.iter().enumerate().map(|(k, case)| format!("if (i == {k}) y = {};", case.0));
    let parameters = [Parameter::output("y", F64), Parameter::scalar("one", I32)];
    let kernel = Elementwise::new(parameters, &choices.collect::<String>())?;
    for device in devices() {
        let y = device.empty(cases.len(), F64)?;
        kernel.call((&y, 1))?;
        for (got, (text, want)) in y.to_vec::<f64>()?.into_iter().zip(cases) {
            assert_eq!(got, want, "{text} on {device}");
        }
    }
    Ok(())
}

#[test]
fn a_parameter_may_have_a_functions_name() -> Result<()> {
    let inputs = ["sign", "uniform", "WITHIN_KERNEL"].map(|name| Parameter::input(name, I64));
    let parameters = inputs.into_iter().chain([Parameter::output("square", I64)]);
    let text = "square = square(sign) + uniform; WITHIN_KERNEL * (square += sign(WITHIN_KERNEL))";
    let x = cpu().from_slice(&[-3i64])?;
    assert_eq!(Elementwise::new(parameters, text)?.apply((&x, &x, &x))?[0].item::<i64>()?, 5);
    Ok(())
}
