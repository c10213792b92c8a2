//! Array types, transformations, and what connecting does to a computation.

use gpuarray::DType::{ComplexF32, F16, F32, F64, I32};
use gpuarray::kernel::{
    Accumulator, ArrayType, Computation, Parameter, Reduction, Role, Transformation,
};
use gpuarray::{Array, Complex, ErrorKind, Result, fft};

use crate::outcome::{Mismatches, refusals};
use crate::support::{assert_identical, cpu, devices, devices_and_templates, launches, pattern};

/// The names in order, with `<` after an output and `<>` after one that is read too.
fn signature(computation: &Computation) -> String {
    let mark = |role| match role {
        Role::Output => "<",
        Role::InOut => "<>",
        _ => "",
    };
    let names = computation.parameters().iter().map(|p| format!("{}{}", p.name(), mark(p.role())));
    names.collect::<Vec<_>>().join(" ")
}

/// `a = b - c`, where `d` is doubled in place.
fn base() -> Computation {
    let [b, c] = ["b", "c"].map(|name| Parameter::input(name, F32));
    Computation::new([Parameter::output("a", F32), b, c, Parameter::in_out("d", F32)], |inputs| {
        Ok(vec![inputs.array("b")? - inputs.array("c")?, inputs.array("d")? * 2])
    })
    .unwrap()
}

fn product() -> Transformation {
    let [x, y] = ["x", "y"].map(|name| Parameter::input(name, F32));
    Transformation::new([Parameter::output("out", F32), x, y], "out = x * y").unwrap()
}

#[test]
fn an_array_type_checks_and_allocates() -> Result<()> {
    let (device, kind) = (cpu(), |result: Result<()>| result.unwrap_err().kind());
    let rows = ArrayType::new(F32, 2)?.broadcastable(0)?.on(device);
    assert_eq!(rows.to_string(), "float32 (1, ?) on cpu");
    rows.check(&rows.empty(device, (1, 7))?)?;
    assert_eq!(kind(rows.check(&device.zeros((2, 7), F32)?)), ErrorKind::Shape);
    assert_eq!(kind(rows.check(&device.zeros(1, F32)?)), ErrorKind::Shape);
    assert_eq!(kind(rows.check(&device.zeros((1, 7), F64)?)), ErrorKind::DType);
    assert_eq!(kind(rows.empty(cpu(), (1, 7)).map(drop)), ErrorKind::Device);
    let like = ArrayType::from(&device.zeros((2, 3), I32)?);
    assert_eq!(
        (like.shape(), &like),
        (Some(vec![2, 3]), &ArrayType::fixed(I32, (2, 3))?.on(device))
    );
    Ok(())
}

#[test]
fn connecting_rewrites_the_signature_and_the_result() -> Result<()> {
    let (copy, add) = (Transformation::copy(F32)?, Transformation::add_param(F32, F32)?);
    let shared = base().connect("b", &product(), "out", &[("b2", "x"), ("c", "y")])?;
    assert_eq!(signature(&shared), "a< b2 c d<>");
    let half = shared.connect("d", &add, "output", &[("d_in", "input"), ("k", "param")])?;
    assert_eq!(signature(&half), "a< b2 c d< d_in k");
    let both = half.connect("d", &copy, "input", &[("b2", "output")])?;
    assert_eq!(signature(&both), "a< b2<> c d_in k");
    let all = both.connect("a", &product(), "x", &[("d_in", "y")])?;
    assert_eq!(signature(&all), "out< b2<> c d_in k");

    for device in devices() {
        let [out, b, c, d] = [0, 1, 2, 3].map(|seed| pattern(device, &[50], F32, seed));
        let want = [(&b * &c - &c) * &d, (&d + 5) * 2];
        want.iter().try_for_each(Array::eval)?;
        all.call((&out, &b, &c, &d, 5))?;
        assert_identical(&out, &want[0], "out");
        assert_identical(&b, &want[1], "b2");
    }
    Ok(())
}

#[test]
fn transformations_fuse_into_each_computation_which_compiles_only_at_first() -> Result<()> {
    let matrix = ArrayType::new(I32, 2)?;
    let total = Accumulator::new("output", I32, "input", "a + b", "0");
    let sum = Reduction::new([Parameter::input("input", matrix.clone())], [total])?;
    let squared = Computation::matmul(matrix.clone(), matrix.clone())?;
    let squared = squared.connect("a", &Transformation::copy(I32)?, "output", &[])?;
    type Twin = fn(&Array) -> Result<Array>;
    let cases: [(Computation, Twin); 4] = [
        (Computation::reduce(&sum, 0)?, |x| x.sum_as(0, I32)),
        (Computation::scan(&sum, 1, false)?, |x| x.cumulative_sum_as(1, I32)),
        (Computation::transpose(matrix, [1, 0])?, |x| Ok(x.transpose().copy())),
        (
            squared.connect("b", &Transformation::copy(I32)?, "output", &[("input", "input")])?,
            |x| x.matmul(x),
        ),
    ];
    let (add, times) = (Transformation::add_param(I32, I32)?, Transformation::mul_const(I32, 3)?);
    for device in devices() {
        for (number, (bare, twin)) in cases.iter().enumerate() {
            let connected = bare.connect("input", &add, "output", &[])?.connect(
                "output",
                &times,
                "input",
                &[],
            )?;
            assert_eq!(signature(&connected), "output< input param");
            for round in 0..3 {
                let x = pattern(device, &[40, 40], I32, round);
                let plain = launches(device, || twin(&x)?.eval());
                let want = twin(&(&x + round))? * 3;
                want.eval()?;
                let output = want.empty_like()?;
                let compiles = device.stats().compiles();
                connected.call((&output, &x, round))?;
                let fused = launches(device, || output.eval());
                // A transposed view is not inlined, and the CPU's products take plain operands.
                assert!(
                    fused <= plain || number >= 2 && (number == 2 || !is_compiling(device)),
                    "{number} on {device}"
                );
                assert!(
                    round == 0 || device.stats().compiles() == compiles,
                    "{number} on {device}"
                );
                assert_identical(&output, &want, "the result");
            }
        }
    }
    Ok(())
}

fn is_compiling(device: gpuarray::Device) -> bool {
    device.info().backend != "cpu"
}

#[test]
fn an_fft_takes_split_parts_and_its_direction_at_the_call() -> Result<()> {
    let parts = [("re", "real"), ("im", "imag")];
    let in_place = Computation::fft(ComplexF32, -1)?
        .connect("input", &Transformation::combine_complex(ComplexF32)?, "output", &parts)?
        .connect("output", &Transformation::split_complex(ComplexF32)?, "input", &parts)?;
    assert_eq!(signature(&in_place), "re<> im<> inverse");
    for device in devices_and_templates() {
        let [re, im] = [1, 2].map(|seed| pattern(device, &[3, 12], F32, seed));
        let z = &re + &im * Complex::<f32>::I;
        let gap =
            |want: &Array| (&re + &im * Complex::<f32>::I - want).abs().max(..)?.item::<f32>();
        in_place.call((&re, &im))?;
        assert!(gap(&fft::fft(&z, -1)?)? < 1e-5);
        in_place.call((&re, &im, true))?;
        assert!(gap(&z)? < 1e-5);
    }
    Ok(())
}

#[test]
fn ready_made_transformations_do_as_they_say() -> Result<()> {
    type T = Transformation;
    let apply =
        |made: Result<T>, x: &Array| Computation::from(made?).apply(x).map(|mut r| r.remove(0));
    for device in devices() {
        let (x, h) = (pattern(device, &[2, 6], F32, 1), pattern(device, &[6], F16, 2));
        let (z, n) = (x.reinterpret(ComplexF32)?, x.astype(I32));
        let wide = ArrayType::fixed(F32, (3, 2, 6))?;
        for (what, got, want) in [
            ("cast", apply(T::cast(F32, F16), &x)?, x.astype(F16)),
            ("add", apply(T::add_const(F32, 0.1), &x)?, &x + 0.1),
            ("mul", apply(T::mul_const(F16, 3), &h)?, &h * 3),
            ("div", apply(T::div_const(I32, 2), &n)?, (&n / 2).astype(I32)),
            (
                "turn",
                apply(T::mul_const(ComplexF32, Complex::<f32>::I), &z)?,
                &z * Complex::<f32>::I,
            ),
            (
                "norm",
                apply(T::norm_const(ComplexF32, 2.0), &z)?,
                z.real().square() + z.imag().square(),
            ),
            (
                "stretch",
                apply(T::copy_broadcasted(wide.clone(), F32), &x)?,
                x.broadcast_to((3, 2, 6))?,
            ),
        ] {
            assert_identical(&got, &want, what);
        }
        let cubes = Computation::from(T::norm_param(F32)?).apply((&x, 3))?.remove(0);
        assert!((cubes - x.abs().pow(3)).abs().max(..)?.item::<f32>()? < 1e-4);

        let fed = base()
            .connect("c", &T::broadcast_const(ArrayType::fixed(F32, 6)?, 7)?, "output", &[])?
            .connect("b", &T::div_param(F32, I32)?, "output", &[])?
            .connect("d", &T::ignore(F32)?, "input", &[])?;
        assert_eq!(signature(&fed), "a< input param d");
        assert_identical(&fed.apply((&x, 4, &x))?[0], &(&x / 4 - 7), "fed");
    }
    Ok(())
}

#[test]
fn outputs_that_are_views_of_inputs_swap_cleanly() -> Result<()> {
    let swap = Computation::new(["x", "y"].map(|name| Parameter::in_out(name, I32)), |inputs| {
        Ok(vec![inputs.array("y")?.view(), inputs.array("x")?.view()])
    })?;
    let device = cpu();
    let (x, y) = (device.from_slice(&[1, 2])?, device.from_slice(&[3, 4])?);
    swap.call((&x, &y))?;
    assert_eq!((x.to_vec::<i32>()?, y.to_vec::<i32>()?), (vec![3, 4], vec![1, 2]));
    Ok(())
}

#[test]
fn bad_connections_and_results_are_refused() -> Result<()> {
    let (mut mismatches, copy, device) = (Mismatches::default(), Transformation::copy(F32)?, cpu());
    let [short, long] = [3, 4].map(|n| device.zeros(n, F32).unwrap());
    let wrong = Computation::new([Parameter::in_out("x", F32)], |_| Ok(Vec::new()))?;
    let shapeless =
        base().connect("c", &Transformation::broadcast_const(F32, 1)?, "output", &[])?;
    let fixed = |n: usize| ArrayType::fixed(F32, n).unwrap();
    let of_three = Computation::transpose(fixed(3), 0)?;
    refusals! { mismatches;
        base().connect("e", &copy, "output", &[]) => Value ["connect", "`e`", "(a, b, c, d)"];
        base().connect("b", &copy, "input", &[]) => Value ["connect", "`b` is Input"];
        base().connect("b", &copy, "output", &[("x", "output")]) => Value ["connect", "connector"];
        base().connect("b", &copy, "output", &[("1x", "input")]) => Value ["connect", "identifier"];
        base().connect("a", &copy, "input", &[("d", "output")]) => Value ["connect", "`d` cannot"];
        of_three.connect("input", &Transformation::copy(F64).unwrap(), "output", &[]) => DType ["connect", "float64"];
        of_three.connect("input", &Transformation::copy(fixed(4)).unwrap(), "output", &[]) => DType ["connect", "(4,)"];
        base().connect("b", &copy, "output", &[]).unwrap().connect("c", &copy, "output", &[]) => Value ["connect", "rename"];
        base().call((&long, &short, &short, &short)) => Shape ["computation", "`a`", "(4,)", "(3,)"];
        of_three.call((&long, &long)) => Shape ["transpose", "`output`"];
        wrong.call(&short) => Value ["computation", "1 results", "gave 0"];
        shapeless.apply((&short, &short)) => Shape ["computation", "with_shape"];
        Computation::fft(F32, 0) => DType ["fft", "not complex"];
        Transformation::cast(ComplexF32, F32) => DType ["cast", "split_complex"];
        Transformation::new([Parameter::in_out("x", F32)], "") => Value ["transformation", "not both"];
    }
    mismatches.assert_none();
    Ok(())
}
