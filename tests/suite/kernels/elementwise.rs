//! Elementwise kernels: arguments, layouts, computed loads and fusion.

use gpuarray::DType::{BF16, F16, F32, F64, I32, I64};
use gpuarray::kernel::{ArrayType, Code, Elementwise, Parameter};
use gpuarray::{ErrorKind, Result, Shape, s};

use crate::outcome::{Mismatches, refusals};
use crate::rigged::without_f64;
use crate::support::{assert_identical, cpu, devices, launches, pattern};

/// `(sum, state, x, scale)`, which writes two arrays.
fn two_outputs() -> Elementwise {
    let parameters = [
        Parameter::output("sum", F32),
        Parameter::in_out("state", F32),
        Parameter::input("x", F32),
        Parameter::scalar_or("scale", F32, 2),
    ];
    Elementwise::new(parameters, "sum = state + x, state *= scale").unwrap()
}

#[test]
fn several_outputs_take_one_launch_and_no_more_memory() -> Result<()> {
    for device in devices() {
        let (state, x) = (pattern(device, &[40, 32], F32, 1), pattern(device, &[32], F32, 2));
        let sum = device.empty(Shape::fortran((40, 32)), F32)?;
        let (kernel, peak) = (two_outputs(), device.stats().peak_bytes());
        for scale in [3, -1] {
            kernel.call((&sum, &state, &x, scale))?;
            assert_eq!(launches(device, || sum.eval().and(state.eval())), 1);
        }
        assert_eq!(device.stats().peak_bytes(), peak);
        assert!(device.stats().compiles() <= 1);
        let first = pattern(device, &[40, 32], F32, 1);
        assert_identical(&sum, &(&first * 3 + &x), "sum");
        assert_identical(&state, &(&first * -3), "state");
    }
    Ok(())
}

#[test]
fn views_that_overlap_are_read_as_they_were() -> Result<()> {
    for device in devices() {
        let (a, old) = (pattern(device, &[3, 9], F32, 1), pattern(device, &[3, 9], F32, 1));
        let earlier = &a + 0;
        two_outputs().call((a.index(s![0, ..;-1])?, a.index(s![1])?, a.index(s![0])?))?;
        let row = |k: usize| old.index(s![k]).unwrap();
        let want = gpuarray::stack(&[&(row(1) + row(0)).flip(0)?, &(row(1) * 2), &row(2)], 0)?;
        assert_identical(&a, &want, "the rows");
        assert_identical(&earlier, &(old + 0), "an earlier expression");
    }
    Ok(())
}

#[test]
fn a_kernel_between_built_in_operations_adds_no_launch_to_a_sum() -> Result<()> {
    let parameters = [Parameter::output("y", F32), Parameter::input("x", F32)];
    let kernel = Elementwise::new(parameters, "y = x > 0 ? x * x : -x")?;
    for device in devices() {
        let x = pattern(device, &[3000], F32, 1);
        let bare = launches(device, || x.sum(..)?.eval());
        let total = (kernel.apply((&x + 1,))?.remove(0) * 2).sum(..)?;
        assert_eq!(launches(device, || total.eval()), bare);
        let y = x.empty_like()?;
        kernel.call((&y, &x + 1))?;
        assert_eq!(launches(device, || (&y * 2).sum(..)?.eval()), bare);
        let shifted = &x + 1;
        assert_identical(
            &total,
            &(shifted.gt(0).select(shifted.square(), -&shifted) * 2).sum(..)?,
            "sum",
        );
    }
    Ok(())
}

#[test]
fn coordinates_count_in_c_order_under_any_layout() -> Result<()> {
    let code = "y = 1000 * i + 100 * coords[0] + 10 * coords[-1] + shape[1] + shape[-1]";
    let kernel = Elementwise::new([Parameter::output("y", I64)], code)?;
    for device in devices() {
        let y = device.zeros((2, 1, 4), I64)?.transpose().index(s![..;-2])?;
        kernel.call(&y)?;
        assert_eq!(y.to_vec::<i64>()?, [3, 1013, 2103, 3113]);
        kernel.call(&device.empty((0, 5), I64)?)?;
        assert_eq!(kernel.call(&device.empty(5, I64)?).unwrap_err().kind(), ErrorKind::Axis);
    }
    Ok(())
}

#[test]
fn sixteen_bit_floats_convert_only_when_asked() -> Result<()> {
    let parameters = [Parameter::in_out("a", F16), Parameter::input("b", BF16)];
    let converting = Elementwise::new(parameters.clone(), Code::convert_f16("a += b; a -= 2048"))?;
    let casting = Elementwise::new(parameters, "a = (ga_half)((float)a + (float)b)")?;
    for device in devices() {
        let (a, b) = (device.full((), 2048, F16)?, device.ones((), BF16)?);
        assert_eq!(converting.apply((&a, &b))?[0].astype(F32).item::<f32>()?, 1.0);
        assert_eq!(casting.apply((&a, &b))?[0].astype(F32).item::<f32>()?, 2048.0);
    }
    Ok(())
}

fn gathering(code: &str) -> Elementwise {
    let parameters =
        [Parameter::output("y", F32), Parameter::input("m", F32), Parameter::input("at", I32)];
    Elementwise::new(parameters, code).unwrap()
}

#[test]
fn loads_that_coordinates_keep_in_range_need_no_check() -> Result<()> {
    let row_sums = gathering("for (int j = 0; j < m.shape[1]; j++) y += m[coords[0]][j]");
    let neighbours = gathering("y = m[(i + 1) % shape[0]] + m[max(i - 1, 0)]");
    for device in devices() {
        let m = pattern(device, &[7, 5], F32, 1).transpose().flip(0)?;
        let (y, unused) = (device.empty(5, F32)?, device.zeros((), I32)?);
        assert_eq!(launches(device, || row_sums.call((&y, &m, &unused))), 0);
        assert_identical(&y, &m.sum(1)?, "row sums");
        let line = device.from_slice(&[1.0f32, 2.0, 4.0, 8.0, 16.0])?;
        assert_eq!(launches(device, || neighbours.call((&line, &line, &unused))), 0);
        assert_eq!(line.to_vec::<f32>()?, [3.0, 5.0, 10.0, 20.0, 9.0]);
    }
    Ok(())
}

#[test]
fn a_load_out_of_range_or_a_runaway_loop_is_an_error_that_writes_nothing() -> Result<()> {
    let endless =
        "for (int j = 0; j < at; j++) for (long k = 0; k < at; k++) { y += m[0]; return; }";
    for device in devices() {
        let (m, y) = (device.from_slice(&[1.0f32, 2.0, 3.0])?, device.full(2, 9, F32)?);
        for (code, at, want) in [
            ("y = m[at]", [2, 0], Ok([3.0, 1.0])),
            ("y = m[at]", [0, 3], Err(ErrorKind::Index)),
            ("y = m[at]", [-1, 0], Err(ErrorKind::Index)),
            ("y = at >= 0 && at < 3 ? m[at] : -1", [i32::MAX, 1], Ok([-1.0, 2.0])),
            ("for (int j = 0; j < at; j++) y += m[j]", [3, 1], Ok([6.0, 1.0])),
            ("for (int j = 0; j < at; j++) y += m[j]", [1, 4], Err(ErrorKind::Index)),
            ("y = m[0][0]", [0, 0], Err(ErrorKind::Index)),
            (endless, [4096, 0], Ok([1.0, 0.0])),
            (endless, [4097, 0], Err(ErrorKind::Value)),
        ] {
            y.at(s![...]).set(9)?;
            let outcome = gathering(code).call((&y, &m, device.from_slice(&at)?));
            assert_eq!(outcome.map_err(|error| error.kind()), want.map(drop), "{code} at {at:?}");
            assert_eq!(y.to_vec::<f32>()?, want.unwrap_or([9.0; 2]), "{code} on {device}");
        }
        let (none, at) = (device.empty(0, F32)?, device.zeros(2, I32)?);
        let error = gathering("y = 1;\ny = m[at]").call((&y, &none, &at)).unwrap_err();
        assert!(
            error.to_string().contains("line 2, column 5: this load is outside `m`"),
            "{error}"
        );
    }
    Ok(())
}

#[test]
fn literals_need_f64_only_where_c_computes_in_it() -> Result<()> {
    let device = without_f64("cpu");
    let (x, at) = (device.ones(1, F32)?, device.ones(1, I32)?);
    let scaled = gathering("float half = 1 / 2.0; y = m * half").apply((&x, &at))?;
    assert_eq!(scaled[0].item::<f32>()?, 0.5);
    let error = gathering("y = m * 0.5").apply((&x, &at)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    Ok(())
}

#[test]
fn bad_parameters_and_arguments_are_refused() -> Result<()> {
    const OP: &str = "elementwise kernel";
    let (device, kernel, mut mismatches) = (cpu(), two_outputs(), Mismatches::default());
    let (a, b, long) = (device.zeros(3, F32)?, device.zeros(3, F32)?, device.zeros((2, 3), F32)?);
    let named = |name: &str| Elementwise::new([Parameter::output(name, F32)], "");
    let counting =
        Elementwise::new([Parameter::output("y", F32), Parameter::scalar("n", I32)], "")?;
    let placed = ArrayType::new(F32, 1)?.on(cpu());
    refusals! { mismatches;
        named("a; b") => Value [OP, "C identifier"];
        named("float") => Value [OP, "no keyword or type"];
        Elementwise::new([Parameter::input("x", F32)], "") => Value [OP, "no parameter is written"];
        Elementwise::new(vec![Parameter::output("y", F32); 2], "") => Value [OP, "given twice"];
        Elementwise::new(vec![Parameter::output("y", F32); 33], "") => Value [OP, "limit is 32"];
        kernel.call((&a, &b)) => Value [OP, "(sum, state, x, scale)", "got 2"];
        kernel.apply((&a, &b, 1, 2)) => Value [OP, "(state, x, scale)", "got 4"];
        kernel.call((&a, &b, a.astype(F64))) => DType [OP, "`x`", "float64"];
        kernel.call((&a, &b, 1.0)) => DType [OP, "`x`", "expected an array"];
        kernel.call((&a, &b, &a, &a)) => DType [OP, "`scale`", "expected a number"];
        kernel.call((&a, &b, &long)) => Shape [OP, "`x`", "(2, 3)"];
        kernel.call((&long, &b, &a)) => Shape [OP, "`state`", "(3,)", "(2, 3)"];
        kernel.call((a.broadcast_to((2, 3)).unwrap(), &long, &a)) => ReadOnly [OP, "`sum`"];
        kernel.call((&a, &b, cpu().zeros(3, F32).unwrap())) => Device [OP, "to_device"];
        counting.call((&a, 1.5)) => DType [OP, "`n`", "1.5"];
        counting.call((&a, 1i64 << 40)) => Overflow [OP, "`n`"];
        counting.apply((1,)) => Value [OP, "which device"];
        Elementwise::new([Parameter::output("y", placed)], "").unwrap().call(&a) => Device [OP, "`y`"];
    }
    mismatches.assert_none();
    Ok(())
}
