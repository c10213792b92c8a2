//! The subset of C: a C compiler's answers, the cases that C leaves open, and refusals.

use std::cell::Cell;

use gpuarray::DType::{ComplexF64, F16, F32, F64, I8, I32, I64, U32};
use gpuarray::kernel::{Elementwise, Parameter};
use gpuarray::{Array, Complex, DType, Device, ErrorKind, Result};
use proptest::prelude::{any, prop};
use serde_json::Value;

use crate::fixture::{self, list, text};
use crate::outcome::sample;
use crate::support::{self, cpu, devices};

fn program(text: &str) -> Result<Elementwise> {
    let inputs = [("c", I8), ("n", I32), ("u", U32), ("w", I64), ("f", F32)];
    let inputs = inputs.map(|(name, dtype)| Parameter::input(name, dtype));
    let outputs = [Parameter::output("r", I64), Parameter::output("s", F64)];
    Elementwise::new(inputs.into_iter().chain(outputs), text)
}

fn inputs(device: Device, fixture: &Value) -> Result<Vec<Array>> {
    let column = |name: &str| list(&fixture["inputs"][name]).iter();
    let integers = |(name, dtype)| {
        let values: Vec<_> = column(name).map(|value| value.as_i64().unwrap()).collect();
        Ok(device.from_slice(&values)?.astype(dtype))
    };
    let floats: Vec<_> = column("f").map(|value| value.as_f64().unwrap() as f32).collect();
    let columns = [("c", I8), ("n", I32), ("u", U32), ("w", I64)].map(integers);
    columns.into_iter().chain([device.from_slice(&floats)]).collect()
}

fn run(text: &str, inputs: &[Array]) -> Result<Vec<Array>> {
    program(text)?.apply(inputs.iter().map(Into::into).collect::<Vec<_>>())
}

#[test]
fn random_programs_give_a_c_compilers_answers() -> Result<()> {
    let fixture = fixture::load("c_programs");
    for device in devices() {
        let inputs = inputs(device, &fixture)?;
        for case in sample(device, list(&fixture["cases"]), 40) {
            let (text, words) = (text(&case["text"]), list(&case["words"]));
            let results = run(text, &inputs).unwrap_or_else(|error| panic!("{error}\n{text}"));
            let (r, s) = (results[0].to_vec::<i64>()?, results[1].to_vec::<f64>()?);
            for (k, pair) in words.chunks(2).enumerate() {
                let [want_r, bits] = [0, 1].map(|part| pair[part].as_i64().unwrap());
                let want_s = f64::from_bits(bits as u64);
                assert_eq!((r[k], s[k]), (want_r, want_s), "element {k} on {device} of\n{text}");
            }
        }
    }
    Ok(())
}

#[test]
fn random_programs_compile_for_cuda() {
    let fixture = fixture::load("c_programs");
    crate::nvrtc::compiles(9, |device| {
        let inputs = inputs(device, &fixture)?;
        let texts = list(&fixture["cases"]).iter().map(|case| text(&case["text"]));
        let looping = texts.filter(|text| text.contains("for"));
        // The last ones have functions and arrays.
        (looping.clone().take(6).chain(looping.rev().take(3)))
            .try_for_each(|t| run(t, &inputs)?[0].eval())
    });
}

/// Checks each expression, in which `zero` and `one` are ints that no compiler can fold.
fn assert_values(cases: &[(&str, Complex<f64>)]) -> Result<()> {
    let choices =
        cases.iter().enumerate().map(|(k, (text, _))| format!("if (i == {k}) y = {text};\n"));
    let scalars = ["zero", "one"].map(|name| Parameter::scalar(name, I32));
    let parameters = [Parameter::output("y", ComplexF64)].into_iter().chain(scalars);
    let kernel = Elementwise::new(parameters, &choices.collect::<String>())?;
    for device in devices() {
        let y = device.empty(cases.len(), ComplexF64)?;
        kernel.call((&y, 0, 1))?;
        for (got, (text, want)) in y.to_vec::<Complex<f64>>()?.iter().zip(cases) {
            let agrees = got == want || (got - want).norm() < 1e-14;
            assert!(agrees, "{text} is {got}, not {want}, on {device}");
        }
    }
    Ok(())
}

#[test]
fn what_c_leaves_undefined_has_a_value() -> Result<()> {
    let (min, max) = (f64::from(i32::MIN), f64::from(i32::MAX));
    let cases = [
        ("7 / zero", 0.0),
        ("7 % zero + 7u / zero + 7 / 0", 0.0),
        ("INT_MIN / -one", min),
        ("INT_MIN % -one", 0.0),
        ("INT_MAX + one", min),
        ("-(INT_MIN * one)", min),
        ("one << 32", 0.0),
        ("one << -one", 0.0),
        ("one << 0x100000000", 0.0),
        ("-one >> 99", -1.0),
        ("(int)(1e30f * one)", max),
        ("(unsigned)(-1.5 * one) + (int)(NAN * one)", 0.0),
        ("(ga_bool)(256 * one) + (ga_bool)0.5", 2.0),
    ];
    assert_values(&cases.map(|(text, value)| (text, value.into())))
}

#[test]
fn functions_and_complex_numbers_work_as_in_c() -> Result<()> {
    let z = Complex::new;
    assert_values(&[
        ("(one + 2 * I) * (3 - I) / 2", z(2.5, 2.5)),
        ("conj(complex(one, 2)) / I", z(-2.0, -1.0)),
        ("2 * complex(INFINITY, one)", z(f64::INFINITY, 2.0)),
        ("cexp(I * M_PI * one) + polar(2, M_PI_2)", z(-1.0, 2.0)),
        ("csqrt(-4 * one) + cabsf(3 + 4 * I)", z(5.0, 2.0)),
        ("norm(complex(one, 2)) + carg(I * one) * M_2_PI + polar_unit(zero).x", z(7.0, 0.0)),
        ("pow(2, 3 * one) + hypot(3, 4 * one) + atan2(zero, one) + erf(zero)", z(13.0, 0.0)),
        ("abs(-3 * one) / 2 + min(one, -1) + max(2u, one) + fmax(NAN, one)", z(3.0, 0.0)),
        ("round(0.49999997f * one) + round(-2.5 * one) + rint(2.5 * one)", z(-1.0, 0.0)),
        ("fma(0.1f, 10.0f * one, -1.0f)", z(2f64.powi(-26), 0.0)),
        ("fmod(-7, 2 * one) + rsqrt(4 * one) + isnan(NAN * one)", z(0.5, 0.0)),
        ("ga_half2float(ga_float2half(2.555 * one))", z(2.5546875, 0.0)),
        ("(y.x = 3, y.imag += 2, y.x++, y)", z(4.0, 2.0)),
    ])
}

#[test]
fn mistakes_are_pointed_at() {
    let parameters = [
        Parameter::output("y", F32),
        Parameter::input("x", F32),
        Parameter::input("h", F16),
        Parameter::scalar("n", I32),
    ];
    for (text, line, column, words) in [
        ("y = x +", 1, 8, "expected a value, but found the end"),
        ("y = 1;\r\n\ty = (x;", 2, 8, "expected `)`"),
        ("y = PI", 1, 5, "use `M_PI`"),
        ("y = 1.5f ^ 2", 1, 10, "use `pow`"),
        ("y = x[0, 1]", 1, 5, "own brackets"),
        ("/* é */ y = z", 1, 13, "`z` is not declared"),
        ("y = 1\ny = 2", 2, 1, "expected `;`"),
        ("x = y", 1, 1, "`x` can only be read"),
        ("const int k = 1; k++", 1, 18, "`k` can only be read"),
        ("float y = 2;", 1, 7, "already declared"),
        ("{ int k; } y = k", 1, 16, "not declared"),
        ("y = x % 2", 1, 7, "`%` does not take ga_float"),
        ("y = x * I", 1, 3, "imaginary part"),
        ("y = I < 1", 1, 7, "does not take ga_cfloat"),
        ("y = floor(I)", 1, 5, "does not take ga_cfloat"),
        ("y = h", 1, 3, "convert_f16"),
        ("y = sin(x, x)", 1, 5, "takes 1 arguments, not 2"),
        ("y = system(1)", 1, 5, "no function `system`"),
        ("y = 09", 1, 5, "not a number"),
        ("y = \"x\"", 1, 5, "unexpected character"),
        ("#define A 1", 1, 1, "preprocessor"),
        ("float *p;", 1, 7, "pointers"),
        ("long short k;", 1, 1, "is no type"),
        ("y = x[0.5]", 1, 7, "must be an integer"),
        ("y = n[0]", 1, 5, "not an array"),
        ("x[n] = 1", 1, 1, "`x` can only be read"),
        ("n[0] = 1", 1, 1, "not an array"),
        ("y[n] += 1", 1, 6, "plain `=`"),
        ("y = 2; y[n] = 1", 1, 1, "needs one here too"),
        ("y[n] = y", 1, 8, "cannot be read"),
        ("y = y[n]", 1, 5, "can only be written"),
        ("y = coords[n]", 1, 12, "plain number"),
        ("break;", 1, 1, "outside any loop"),
        ("while (1) y++;", 1, 1, "no bound"),
        ("for (;;) y++;", 1, 7, "needs a bound"),
        ("for (int j = 0; j != n; j++);", 1, 19, "must start with its counter"),
        ("for (int j = 0; j < n; j--);", 1, 25, "toward its bound"),
        ("for (int j = 0; j < n; j++) j = 0;", 1, 31, "must not change it"),
        ("int m; for (int j = 0; j < m; j++) m++;", 1, 37, "must not change it"),
        ("for (int j = 0; j < x; j++);", 1, 21, "must be integers"),
        ("y = 1 /* open", 1, 7, "never ends"),
    ] {
        let error = Elementwise::new(parameters.clone(), text).unwrap_err();
        let (message, place) = (error.to_string(), format!("line {line}, column {column}: "));
        assert!(message.contains(&place) && message.contains(words), "{text}: {message}");
        assert_eq!(error.kind(), ErrorKind::Compile);
        assert!(message.ends_with(&format!("\n  {:>column$}", "^")), "{message}");
    }
}

#[test]
fn length_and_nesting_are_limited() -> Result<()> {
    let nest = |open: &str, n, close: &str| format!("{}r = 1{}", open.repeat(n), close.repeat(n));
    let forms =
        [("(", ")"), ("{", ";}"), ("if (n) ", ""), ("r = ", ""), ("n ? 0 : ", ""), ("", " + 1")];
    for (open, close) in forms {
        assert!(program(&nest(open, 120, close)).is_ok(), "{open}");
        let error = program(&nest(open, 5000, close)).unwrap_err().to_string();
        assert!(error.contains("128") && error.len() < 400, "{error}");
    }
    assert!(program(&format!("r = {}1", "-~".repeat(9000))).is_err());
    assert!(program(&" ".repeat(1 << 17)).unwrap_err().to_string().contains("limit is 65536"));
    assert!(program(&"r /= n;".repeat(9000)).unwrap_err().to_string().contains("16384 steps"));
    program("\u{feff}r = 1; // saved by an editor\r\n").map(drop)
}

#[test]
fn no_text_makes_the_translation_panic() {
    let fixture = fixture::load("c_programs");
    let texts = list(&fixture["cases"]).iter().map(|case| text(&case["text"]));
    let cases: Vec<_> = texts.filter(|text| text.len() < 600).collect();
    let (inputs, accepted) = (inputs(cpu(), &fixture).unwrap(), Cell::new(0));
    let words: Vec<_> = "( ) [ ] { } ; , . ? : = += ++ - ~ ! && < << / % x y I i r s f n w coords[0] \
        shape[-2] f.shape[0] n[i] w[n] 0 1e999 0xffffffffffffffff 1.f for if else break return const \
        ga_half ga_cfloat (ga_bfloat16) (ga_cdouble) (bool) pow( cabs( min( fma( isnan( signbit( \
        ga_float2half( real( é \0 /* //"
        .split(' ')
        .collect();
    let edit = (any::<prop::sample::Index>(), 0..3usize, prop::sample::select(words));
    let mutants = (0..cases.len(), prop::collection::vec(edit, 1..3));
    support::for_random(1500, 5, mutants, |(case, edits)| {
        let mut pieces: Vec<_> = cases[case].split(' ').collect();
        for (at, removed, word) in edits {
            let at = at.index(pieces.len());
            pieces.splice(at..pieces.len().min(at + removed), [word]);
        }
        // What is accepted must also run, or be refused for a reason.
        let text = pieces.join(" ");
        match run(&text, &inputs).and_then(|results| results[0].eval()) {
            Ok(()) => accepted.set(accepted.get() + 1),
            Err(error) => assert!(error.to_string().starts_with("elementwise kernel: "), "{error}"),
        }
    });
    assert!(accepted.get() > 30, "only {} mutants reached a backend", accepted.get());
}

#[test]
fn every_operator_and_function_runs_or_refuses_every_pair_of_types() -> Result<()> {
    let infix =
        "+ - * / % << >> & | ^ < == && , ?x: = += <<=".split(' ').map(|op| format!("y {op} x"));
    let of_one = "- ~ ! ++ (ga_half) (ga_cfloat) abs fabs round rsqrt arg norm conj real imag floor \
        isnan signbit polar_unit csinf ga_half2float ga_float2half";
    let of_two = "min fmax fdim fmod pow atan2 complex polar hypotf cpow nextafter";
    let texts: Vec<String> = (infix.chain(["fma(x, y, x)".into(), "x[y]".into()]))
        .chain(of_one.split(' ').map(|function| format!("{function}(y)")))
        .chain(of_two.split(' ').map(|function| format!("{function}(x, y)")))
        .collect();
    let (device, mut ran) = (cpu(), 0);
    let dtypes = [DType::Bool, DType::U8, I32, DType::U64, F16, F32, DType::ComplexF32, ComplexF64];
    for (a, b) in dtypes.into_iter().flat_map(|a| dtypes.map(|b| (a, b))) {
        let parameters = [
            Parameter::output("r", ComplexF64),
            Parameter::input("x", a),
            Parameter::in_out("y", b),
        ];
        for text in &texts {
            match Elementwise::new(parameters.clone(), &format!("r = (ga_cdouble)({text})")) {
                Ok(kernel) => {
                    kernel.apply((device.ones(2, a)?, device.zeros(2, b)?))?[0].eval()?;
                    ran += 1;
                }
                Err(error) => assert_eq!(error.kind(), ErrorKind::Compile, "{text}"),
            }
        }
    }
    assert!(ran > 1500, "{ran}");
    Ok(())
}
