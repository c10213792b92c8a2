//! Stores at computed indices, and kernels that are told their shape.

use gpuarray::DType::{F16, F32, I32, I64};
use gpuarray::kernel::{
    Accumulator, Arguments, ArrayType, Code, Computation, Elementwise, Parameter, Reduction,
    Transformation,
};
use gpuarray::{Array, Result, Shape, s};

use crate::outcome::{Mismatches, refusals};
use crate::support::{assert_identical, cpu, devices, launches, pattern};

/// `(out, x, n = 0)`.
fn kernel(text: &str) -> Elementwise {
    let [out, x] = [Parameter::output("out", I32), Parameter::input("x", I32)];
    Elementwise::new([out, x, Parameter::scalar_or("n", I32, 0)], text).unwrap()
}

/// The positions in C order to which element `i` of a (4, 6) array stores, with what it adds.
type Model = fn(usize) -> Vec<(usize, i32)>;

/// Each text with its model, for an output of (6, 8) and `n` of 5, and whether no sort is needed.
const CASES: [(&str, Model, bool); 14] = [
    ("out[coords[1]][coords[0]] = x", |i| vec![(i % 6 * 8 + i / 6, 0)], true),
    ("out[(i + n) % 24] = x", |i| vec![((i + 5) % 24, 0)], true),
    ("int j = 47 - 2 * i; if (i % 3) out[j] = x", |i| vec![(47 - 2 * i, 0); (i % 3).min(1)], true),
    ("out[2 * i] = x; out[2 * i + 1] = x + 1", |i| vec![(2 * i, 0), (2 * i + 1, 1)], true),
    ("out[i] = x; out[47 - i] = x + 1", |i| vec![(i, 0), (47 - i, 1)], true),
    (
        "out[out.shape[0] - 1 - coords[0]][coords[1]] = x",
        |i| vec![(40 - i / 6 * 8 + i % 6, 0)],
        true,
    ),
    ("out[i % 23] = x", |i| vec![(i % 23, 0)], false),
    ("out[n] = x", |_| vec![(5, 0)], false),
    ("out[5 * coords[0] + coords[1]] = x", |i| vec![(i / 6 * 5 + i % 6, 0)], false),
    ("out[(uint8_t)(i * 32) / 8] = x", |i| vec![(i * 32 % 256 / 8, 0)], false),
    ("out[i < 9 ? i : i - 3] = x", |i| vec![(if i < 9 { i } else { i - 3 }, 0)], false),
    ("out[i + 1] = x; out[i] = x + 50", |i| vec![(i + 1, 0), (i, 50)], false),
    ("if (i > 20) return; out[x % 7] = x", |i| vec![(i % 7, 0); usize::from(i <= 20)], false),
    (
        "for (int k = 0; k < i % n; k++) { if (k == 1) continue; out[i + 3 * k] = x + 50 * k; }",
        |i| (0..i % 5).filter(|&k| k != 1).map(|k| (i + 3 * k, 50 * k as i32)).collect(),
        false,
    ),
];

#[test]
fn stores_act_as_if_the_elements_ran_in_order() -> Result<()> {
    for device in devices() {
        let x = device.arange(0, 24, 1, I32)?.reshape((4, 6))?;
        x.eval()?;
        for (number, (text, model, is_distinct)) in CASES.into_iter().enumerate() {
            let out = match number % 3 {
                0 => device.full((6, 8), -1, I32)?,
                1 => device.full(Shape::fortran((6, 8)), -1, I32)?,
                _ => device.full((7, 16), -1, I32)?.index(s![1.., ..;-2])?,
            };
            out.eval()?;
            let count = launches(device, || kernel(text).call((&out, &x, 5)).and(out.eval()));
            assert_eq!(count == 1, is_distinct, "{text}: {count} launches");
            let mut want = vec![-1; 48];
            for i in 0..24 {
                model(i).into_iter().for_each(|(at, extra)| want[at] = i as i32 + extra);
            }
            assert_eq!(out.to_vec::<i32>()?, want, "{text} on {device}");
        }
    }
    Ok(())
}

#[test]
fn stores_may_overlap_what_is_read_and_each_other() -> Result<()> {
    let arrays = [Parameter::output("a", I32), Parameter::output("b", I32)];
    let parameters = arrays.into_iter().chain([Parameter::input("x", I32)]);
    let deal = Elementwise::new(parameters, "if (x % 2) a[x / 2] = x; else b[3 + x / 2] = x;")?;
    let swap = Elementwise::new(
        [Parameter::in_out("h", F16), Parameter::output("gap", F32)],
        Code::convert_f16("if (i < 2) h[4 - i] = h + 0.5f; gap = h - h[0]"),
    )?;
    for device in devices() {
        let x = device.arange(0, 6, 1, I32)?;
        let earlier = &x + 0;
        deal.call((&x, &x, &x))?;
        assert_eq!(x.to_vec::<i32>()?, [1, 3, 5, 0, 2, 4]);
        kernel("out[5 - i] = x").call((&x, x.index(s![..4])?))?;
        assert_eq!(x.to_vec::<i32>()?, [1, 3, 0, 5, 3, 1]);
        assert_eq!(earlier.to_vec::<i32>()?, [0, 1, 2, 3, 4, 5]);

        let (h, gap) = (device.arange(1, 6, 1, F16)?, device.empty(5, F32)?);
        let made = swap.apply(&h)?;
        swap.call((&h, &gap))?;
        assert_eq!(h.astype(F32).to_vec::<f32>()?, [1.0, 2.0, 3.0, 2.5, 1.5]);
        assert_eq!(gap.to_vec::<f32>()?, [0.0, 1.0, 2.0, 3.0, 4.0]);
        assert_identical(&made[0], &h, "a new array");
    }
    Ok(())
}

#[test]
fn a_transformation_stores_into_an_output_of_another_shape() -> Result<()> {
    let parameters = [Parameter::output("wide", F32), Parameter::input("t", F32)];
    let spread = Transformation::new(parameters, "wide[coords[0]][2 * coords[1]] = t")?;
    let square = [Parameter::output("y", F32), Parameter::input("x", F32)];
    let square = Computation::from(Elementwise::new(square, "y = x * x")?);
    let fused = square.connect("y", &spread, "t", &[])?;
    let product = Computation::matmul(F32, F32)?.connect("output", &spread, "t", &[])?;
    // On an input, the type tells how large the array is that the stores go into.
    let padded = Computation::transpose(ArrayType::fixed(F32, (3, 6))?, [1, 0])?;
    let padded = padded.connect("input", &spread, "wide", &[])?;
    for device in devices() {
        let (x, wide) = (pattern(device, &[3, 3], F32, 1), pattern(device, &[3, 6], F32, 2));
        let (even, odd) = (wide.index(s![.., ..;2])?, wide.index(s![.., 1..;2])?);
        fused.call((&wide, &x + 1))?;
        assert_eq!(launches(device, || wide.eval()), 1);
        assert_identical(&even, &(&x + 1).square(), "the squares");
        product.call((&wide, &x, &x))?;
        assert_identical(&even, &x.matmul(&x)?, "the product");
        assert_identical(&odd, &pattern(device, &[3, 6], F32, 2).index(s![.., 1..;2])?, "the rest");
        let made = padded.apply(&x)?.remove(0);
        assert_identical(&made.index(s![..;2])?, &x.transpose(), "the stored");
        assert_identical(&made.index(s![1..;2])?, &x.zeros_like()?, "the padding");
    }
    Ok(())
}

#[test]
fn a_bad_store_is_refused_and_writes_nothing() -> Result<()> {
    let mut mismatches = Mismatches::default();
    for device in devices() {
        let (out, x) = (device.zeros((2, 2), I32)?, device.from_slice(&[1, 2, 4])?);
        let (call, none) = (|text| kernel(text).call((&out, &x, 2000)), device.zeros(0, I32)?);
        refusals! { mismatches;
            call("out[0] = 1;\n  out[x] = x") => Index ["elementwise kernel", "line 2, column 3", "store is outside `out`"];
            call("out[0][i] = x") => Index ["elementwise kernel", "line 1, column 1", "outside"];
            call("out[i - 1] = x") => Index ["elementwise kernel", "outside"];
            call("out[0][0][0] = x") => Index ["elementwise kernel", "3 subscripts", "(2, 2)"];
            call("for (int k = 0; k < n; k++) out[0] = k") => Value ["elementwise kernel", "column 29", "1024"];
            kernel("out[0] = x").call((&none, &x)) => Index ["elementwise kernel", "outside"];
        }
        kernel("if (x < 0) out[0] = x").call((&none, &x))?;
        kernel("out[9] = x").call((&out, &none))?;
        call("for (int k = 0; k < n; k++) if (x < 0) out[0] = k")?;
        assert_eq!(out.to_vec::<i32>()?, [0; 4]);
    }
    mismatches.assert_none();
    Ok(())
}

#[test]
fn a_kernel_that_no_input_gives_a_shape_takes_one() -> Result<()> {
    let stencil = kernel("out = x[coords[0] + 1][coords[1]] - x[coords[0]][coords[1]]");
    let ramp = [Parameter::output("y", I64), Parameter::scalar("step", I64)];
    let ramp = Elementwise::new(ramp, "y = i * step")?;
    let trace = Accumulator::new("trace", I32, "x[i][i + 0]", "a + b", "0");
    let trace = Reduction::new([Parameter::input("x", I32)], [trace])?;
    let doubled = Computation::from(stencil.clone());
    let doubled = doubled.connect("x", &Transformation::mul_const(I32, 2)?, "output", &[])?;
    let first = |results: Result<Vec<Array>>| results.unwrap().remove(0);
    for device in devices() {
        let x = pattern(device, &[4, 4], I32, 1);
        let over = |shape: &[usize]| Arguments::from(&x).with_shape(shape).unwrap();
        let want = x.index(s![1..])? - x.index(s![..3])?;
        assert_identical(&first(stencil.apply(over(&[3, 4]))), &want, "the stencil");
        assert_identical(&first(doubled.apply(over(&[3, 4]))), &(want * 2), "connected");
        assert_eq!(first(kernel("out = x").apply(over(&[2, 4, 4]))).shape(), [2, 4, 4]);
        let diagonal: i32 = x.to_vec::<i32>()?.iter().step_by(5).sum();
        assert_eq!(first(trace.reduce(over(&[4]), ..)).item::<i32>()?, diagonal);
        assert_eq!(first(trace.scan(over(&[4]), 0)).to_vec::<i32>()?[3], diagonal);
        let made = first(ramp.apply(Arguments::from((5,)).with_shape(3)?.on(device)));
        assert_eq!((made.to_vec::<i64>()?, made.device()), (vec![0, 5, 10], device));
    }
    let (mut mismatches, x) = (Mismatches::default(), cpu().zeros((4, 4), I32)?);
    refusals! { mismatches;
        stencil.apply(&x) => Shape ["elementwise kernel", "with_shape", "shape="];
        trace.reduce(&x, ..) => Shape ["reduction kernel", "with_shape"];
        ramp.apply((1,)) => Value ["elementwise kernel", "Arguments::on"];
        stencil.apply(Arguments::from(&x).with_shape((4, 4)).unwrap()) => Index ["elementwise kernel", "outside"];
        stencil.call(Arguments::from((&x, &x)).with_shape((3, 4)).unwrap()) => Shape ["elementwise kernel", "`out`"];
        Arguments::from(&x).with_shape(-1) => Shape ["with_shape", "negative"];
    }
    mismatches.assert_none();
    Ok(())
}
