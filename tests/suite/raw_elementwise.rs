//! Elementwise kernels in unrestricted C.

use gpuarray::DType::{self, BF16, Bool, F16, F32, F64, I32};
use gpuarray::kernel::{Code, Parameter, RawElementwise};
use gpuarray::{Array, Device, ErrorKind, Result, s};

use crate::nvrtc;
use crate::raw_kernels::{assert_fails, assert_mistake_at};
use crate::support::{self, assert_identical, compiling_devices, pattern};

/// `y = p * x + y`, with names and macros that the template also has.
fn axpy() -> Result<RawElementwise> {
    RawElementwise::new(
        [Parameter::in_out("y", I32), Parameter::input("x", I32), Parameter::scalar("p", I32)],
        "#include \"cluda.h\"
         #define THREADS 1
         #define result(a, b) ((a) + (b))
         #define count THREADS
         WITHIN_KERNEL ga_int times(ga_int a, ga_int b) { return a * b * count; }",
        "ga_int i = times(p, x); y = result(i, y) // with no semicolon",
    )
}

#[test]
fn any_layout_broadcasts_and_may_overlap() -> Result<()> {
    type Views = fn(&Array) -> Result<(Array, Array)>;
    let cases: [Views; 7] = [
        |a| Ok((a.view(), a.transpose())),
        |a| Ok((a.index(s![1.., ..;-2])?, a.index(s![..-1, 3, None])?)),
        |a| Ok((a.view(), a.view())),
        |a| Ok((a.index(s![1..])?, a.index(s![..-1])?)),
        |a| Ok((a.transpose(), a.index(s![0])? * 2)),
        |a| Ok((a.index(s![2, 3])?, a.index(s![0, 1])?)),
        |a| Ok((a.index(s![..0])?, a.index(s![0])?)),
    ];
    let kernel = axpy()?;
    for device in compiling_devices() {
        let count = if support::is_slow_to_compile(&device) { 2 } else { cases.len() };
        for (number, views) in cases[..count].iter().enumerate() {
            let [got, want] = [device, support::cpu()].map(|on| pattern(on, &[37, 37], I32, 1));
            let (y, x) = views(&got)?;
            // SAFETY: the numbers are too small to overflow.
            unsafe { kernel.call((&y, &x, 3)) }?;
            let (y, x) = views(&want)?;
            y.at(s![...]).add(x * 3)?;
            assert_identical(&got, &want, &format!("case {number}"));
        }
    }
    Ok(())
}

#[test]
fn deferred_inputs_fuse_and_new_numbers_compile_nothing() -> Result<()> {
    let kernel = axpy()?;
    for device in compiling_devices() {
        for (n, p) in [(1000, 2), (1030, 5)] {
            let (y, x) = (device.from_slice(&vec![1; n])?, device.from_slice(&vec![2; n])?);
            let before = y.copy();
            // SAFETY: the numbers are too small to overflow.
            unsafe { kernel.call((&y, &x + 1, p)) }?;
            assert_eq!(
                (y.to_vec::<i32>()?, before.to_vec::<i32>()?),
                (vec![3 * p + 1; n], vec![1; n])
            );
        }
        assert_eq!((device.stats().launches(), device.stats().compiles()), (2, 1));
    }
    Ok(())
}

/// Copies an array of each dtype.
fn copies(device: Device) -> Result<(Vec<Array>, Vec<Array>)> {
    let (mut parameters, mut code) = (Vec::new(), String::new());
    for (k, &dtype) in DType::ALL.iter().enumerate() {
        parameters.extend([
            Parameter::output(format!("o{k}"), dtype),
            Parameter::input(format!("i{k}"), dtype),
        ]);
        code += &format!("o{k} = i{k};");
    }
    let inputs: Vec<_> = DType::ALL.iter().map(|&dtype| pattern(device, &[9], dtype, 2)).collect();
    let arguments: Vec<_> = inputs.iter().map(Into::into).collect();
    // SAFETY: the code only copies.
    let outputs = unsafe { RawElementwise::new(parameters, "", &code)?.apply(arguments) }?;
    Ok((outputs, inputs))
}

/// Several outputs, an early return, and both ways to see 16-bit floats.
fn conversions(device: Device) -> Result<Vec<Array>> {
    let parameters = [
        Parameter::output("a", F16),
        Parameter::output("flag", Bool),
        Parameter::output("late", BF16),
        Parameter::input("b", F32),
        Parameter::scalar("scale", F16),
    ];
    let converted = "a = b; flag = b - 1.444f; if (b > 7) return; float t = scale * 2; late = t";
    let converted = RawElementwise::new(parameters.clone(), "", Code::convert_f16(converted))?;
    let by_hand = "a = ga_float2half(b * ga_half2float(scale)); late = ga_float2bfloat(b)";
    let by_hand = RawElementwise::new(parameters, "", by_hand)?;
    let b = device.from_slice(&[1.444f32, 1.555, 7.999])?;
    // SAFETY: the code only converts floats.
    unsafe {
        Ok([converted.apply((&b, 1.5))?, by_hand.apply((&b, 2))?].into_iter().flatten().collect())
    }
}

/// A kernel that reads nothing.
fn infinities(device: Device) -> Result<Array> {
    let preamble = "WITHIN_KERNEL ga_double\nneg_infinity() {return -INFINITY;}";
    let kernel =
        RawElementwise::new([Parameter::output("out", F64)], preamble, "out = neg_infinity()")?;
    let out = device.empty(2, F64)?;
    // SAFETY: the code gives a constant.
    unsafe { kernel.call(&out) }.map(|()| out)
}

#[test]
fn variables_have_every_dtype_and_convert_as_in_c() -> Result<()> {
    for device in compiling_devices() {
        let (outputs, inputs) = copies(device)?;
        outputs.iter().zip(&inputs).for_each(|(got, want)| assert_identical(got, want, "copy"));
        let on_host = |a: &Array| a.to_device(support::cpu())?.astype(F64).to_vec::<f64>();
        let got: Vec<_> = conversions(device)?.iter().map(on_host).collect::<Result<_>>()?;
        let want = [
            [1.4443359375, 1.5546875, 8.0],
            [0.0, 1.0, 1.0],
            [3.0, 3.0, 0.0],
            [2.888671875, 3.109375, 16.0],
            [0.0; 3],
            [1.4453125, 1.5546875, 8.0],
        ];
        assert_eq!(got, want, "on {device}");
        assert_eq!(infinities(device)?.to_vec::<f64>()?, [f64::NEG_INFINITY; 2]);
    }
    Ok(())
}

fn check_messages(device: Device) -> Result<()> {
    let x = device.from_slice(&[5])?;
    let mistakes = [
        ("\n\nWITHIN_KERNEL int f(void) { return unknown; }", "x = f()", "preamble", 3),
        ("#define ONE 1\n\n", "x = ONE;\nx = unknown;", "code", 2),
    ];
    for (preamble, code, file, line) in mistakes {
        let kernel = RawElementwise::new([Parameter::output("x", I32)], preamble, code)?;
        // SAFETY: it does not compile.
        assert_mistake_at(unsafe { kernel.call(&x) }, file, line);
    }
    Ok(())
}

#[test]
fn mistakes_are_refused() -> Result<()> {
    for (name, words) in [("a b", "identifier"), ("int", "identifier"), ("ga_body", "`ga_`")] {
        assert_fails(
            RawElementwise::new([Parameter::output(name, I32)], "", ""),
            ErrorKind::Value,
            words,
        );
    }
    assert_fails(
        RawElementwise::new([Parameter::input("x", I32)], "", ""),
        ErrorKind::Value,
        "written",
    );
    assert_fails(infinities(support::cpu()), ErrorKind::Unsupported, "`Elementwise`, `Reduction`");
    for device in compiling_devices() {
        let (y, x) = (device.zeros(1, I32)?, device.zeros(3, I32)?);
        // SAFETY: the numbers are zeros.
        assert_fails(unsafe { axpy()?.call((&y, &x, 1)) }, ErrorKind::Shape, "`x`");
        check_messages(device)?;
    }
    Ok(())
}

#[test]
fn they_compile_with_nvrtc() {
    nvrtc::compiles(5, |device| {
        let wide = device.empty((65_536, 65_536), I32)?;
        // SAFETY: this device runs nothing.
        unsafe { axpy()?.call((&wide, wide.transpose(), 1)) }?;
        copies(device).and(conversions(device)).and(infinities(device)).and(check_messages(device))
    });
}
