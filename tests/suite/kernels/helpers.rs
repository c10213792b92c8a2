//! Users' functions and local arrays. `language.rs` compares both with a C compiler.

use gpuarray::DType::{F32, I32, I64};
use gpuarray::kernel::{
    Accumulator, Code, Computation, Elementwise, Parameter, Reduction, Transformation,
};
use gpuarray::{Array, Device, ErrorKind, Result};

use crate::support::{assert_identical, devices, launches, pattern};

/// `y` from `k`, which are ints.
fn kernel<'a>(code: impl Into<Code<'a>>) -> Result<Elementwise> {
    Elementwise::new([Parameter::output("y", I32), Parameter::input("k", I32)], code)
}

/// Texts whose checks need no pass, with their results for `k` from 0 to 3.
const CASES: &[(&str, [i32; 4])] = &[
    (
        "int g(int); static inline int f(const int k) { if (k < 2) return -1; return g(k) + 1; }
         WITHIN_KERNEL int g(int v) { v *= 10; return v; } y = f(k) + k",
        [-1, 0, 23, 34],
    ),
    (
        "int root(int n) { for (int j = 0; j < 40; j++) for (int m = 0; m < 2; m++)
             if (j * j >= n) return j + m; return -1; }
         for (int j = 0; j < (k & 3); j++) { if (j == 1) continue; y += root(1000 * j + 9); y++; }",
        [0, 4, 4, 4],
    ),
    ("int sin(int v) { if (v) return 2.9; } int one(void) { return 1; } y = sin(k) + one()", [1, 3, 3, 3]),
    (
        "void swap(int a[], int j, int m) { int t = a[j]; a[j] = a[m]; a[m] = t; }
         void sort(int a[]) { for (int j = 1; j < a.shape[0]; j++) for (int m = j; m > 0; m--)
             if (a[m] < a[m - 1]) swap(a, m, m - 1); else break; }
         int v[] = {2, k, 1, 3 - k}; sort(v); for (int j = 0; j < 4; j++) y = 10 * y + v[j];",
        [123, 1122, 1122, 123],
    ),
    (
        "static const int T[2][3] = {{1, 2}, 3, 4, 5}; int at(int r, int c) { return T[r & 1][c]; }
         int sum(const int row[3]) { return row[0] + row[1] + row[2]; }
         y = 100 * sum(T[k & 1]) + at(k, clamp(k, 0, 2))",
        [301, 1204, 300, 1205],
    ),
    (
        "void add(int to[], const int from[]) { for (int j = 1; j < 20; j++) to[j & 3] += from[0]; }
         int m[2][4] = {{1}, {k}}; if (k < 3) add(m[k & 1], m[k & 1]); y = m[0][3] + 100 * m[1][0];",
        [31, 1600, 231, 300],
    ),
    (
        "int h[4], n = 0; for (int j = 0; j < (k & 3) + 2; j++) h[n++ & 3] += j + 1;
         y = h[0] + 10 * h[3] + 100 * n",
        [201, 301, 441, 546],
    ),
    ("int a[3] = {5, k, 2}, j; for (j = 0; j < 3 && a[j] != 2; j++) if (!a[j]) break; y = j", [1, 2, 1, 2]),
    ("int a[3] = {1, 2, k}; for (int j = 2; j >= 0; j--) if (j > 0) y += a[j] - a[j - 1];", [-1, 0, 1, 2]),
    ("ga_cfloat z[2] = {I}; z[k & 1].x += 2; y = norm(z[0]) + 10 * z[1].x", [5, 21, 5, 21]),
    ("int e[2]; y = 100 * frexp(k * 3.0f, &e[k & 1]); y += 1000 * e[1]", [0, 2075, 75, 4056]),
    (
        // This is too long to unroll to its end.
        "int a[200]; for (int j = 0; j < 200; j++) a[j] = (k + j) / 3 % 5 / (k / 4 + 1); y = a[199] + 10 * a[2]",
        [1, 11, 12, 12],
    ),
    ("int inline = k, clamp = 2, sign = 3, ga_generator = 1; inline++; y = clamp(inline, clamp, sign)", [2, 2, 3, 3]),
];

fn run(device: Device, text: &str) -> Result<Array> {
    Ok(kernel(text)?.apply(&device.from_slice(&[0, 1, 2, 3])?)?.remove(0))
}

#[test]
fn functions_and_arrays_work_as_in_c() -> Result<()> {
    for device in devices() {
        for (text, want) in CASES {
            let mut got = Vec::new();
            let checks = launches(device, || run(device, text).map(|y| got.push(y)));
            assert_eq!((got[0].to_vec::<i32>()?, checks), (want.to_vec(), 0), "{text} on {device}");
        }
    }
    Ok(())
}

#[test]
fn functions_and_arrays_compile_for_cuda() {
    crate::nvrtc::compiles(6, |device| {
        CASES.iter().try_for_each(|case| run(device, case.0)?.eval())
    });
}

#[test]
fn the_references_example_is_a_blur() -> Result<()> {
    let reference = include_str!("../../../gpuarray-core/src/user/language/reference.md");
    let text = reference.split("```").nth(1).unwrap().strip_prefix('c').unwrap();
    let arrays = [Parameter::output("y", F32), Parameter::input("x", F32)];
    let others = [Parameter::scalar("noise", F32), Parameter::generator("rng")];
    let blur = Elementwise::new(arrays.into_iter().chain(others), text)?;
    for device in devices() {
        let x = device.from_slice(&[16.0f32, 0.0, 0.0, 0.0, 0.0, 32.0])?.reshape((2, 3))?;
        let (y, mut rng) = (x.empty_like()?, gpuarray::random::Generator::new(device, 1));
        assert_eq!(launches(device, || blur.call((&y, &x, 0, &mut rng))), 0);
        assert_eq!(y.to_vec::<f32>()?, [9.0, 5.0, 6.0, 3.0, 7.0, 18.0]);
    }
    Ok(())
}

#[test]
fn a_preamble_serves_reductions_and_transformations() -> Result<()> {
    let preamble = "const int NONE = 0, BITS[] = {1, 2, 4, 8};
        int join(int a, int b) { int all = 0;
            for (int j = 0; j < 30; j++) all |= (a | b) & 1 << j; return all; }
        int bit(int k) { return BITS[k & 3]; }";
    let k = Parameter::input("k", I32);
    let seen = Reduction::with_preamble(
        [k.clone()],
        preamble,
        [
            Accumulator::new("bits", I32, "bit(k)", "join(a, b)", "NONE"),
            Accumulator::new(
                "sum",
                I64,
                "int f(int v) { return v * v; } f(k)",
                "long f(long p, long q) { return p + q; } f(a, b)",
                "0",
            ),
        ],
    )?;
    let next = Code::from("next = bit(k)").with_preamble(preamble);
    let next = Transformation::new([Parameter::output("next", I32), k], next)?;
    let both = Computation::reduce(&seen, ..)?.connect("k", &next, "next", &[])?;
    for device in devices() {
        let k = device.from_slice(&[0, 3, 4, 1])?;
        assert_eq!(seen.scan(&k, 0)?[0].to_vec::<i32>()?, [1, 9, 9, 11]);
        assert_eq!(seen.reduce(&k, ..)?[1].item::<i64>()?, 26);
        assert_eq!(both.apply(&k)?[0].item::<i32>()?, 7);
    }
    let unchecked = Accumulator::new("bits", I32, "k", "BITS[a] | b", "0");
    let error = Reduction::with_preamble([Parameter::input("k", I32)], preamble, [unchecked]);
    let error = error.unwrap_err().to_string();
    assert!(error.contains("`clamp`") && error.contains("line 1, column 6"), "{error}");
    Ok(())
}

#[test]
fn a_local_index_out_of_range_is_an_error_that_writes_nothing() -> Result<()> {
    let preamble = "const int T[2][2] = {1, 2, 3, 4};\nint at(int c) { return T[0][c]; }";
    for device in devices() {
        for (text, k, want) in [
            ("y = at(k)", [1, 0], Ok([2, 1])),
            ("y = at(k)", [2, 0], Err("the preamble, line 2, column 29: this index of `T`")),
            ("y = k < 2 ? at(k) : 0", [2, 0], Ok([0, 1])),
            ("int a[3]; a[k] = 1; y = a[2]", [2, 0], Ok([1, 0])),
            ("int a[3]; a[k] = 1", [0, -1], Err("column 13: this index of `a` is not from 0 to 2")),
            ("int a[3]; y = a[k + 0x100000000]", [0, 0], Err("this index of `a`")),
            ("int a[3]; if (k) y = a[3]", [0, 0], Ok([0, 0])),
            ("int a[3]; if (k) y = a[3]", [0, 1], Err("this index of `a`")),
            ("int a[3]; for (int j = 0; j < k; j++) a[j]++;", [3, 4], Err("this index of `a`")),
        ] {
            let (y, k) = (device.full(2, 9, I32)?, device.from_slice(&k)?);
            let outcome = kernel(Code::from(text).with_preamble(preamble))?.call((&y, &k));
            if let Err(words) = want {
                let error = outcome.unwrap_err();
                let is_named = error.to_string().contains(words);
                assert!(error.kind() == ErrorKind::Index && is_named, "{text}: {error}");
            }
            assert_eq!(y.to_vec::<i32>()?, want.unwrap_or([9; 2]), "{text} on {device}");
        }
    }
    Ok(())
}

/// With a select for each index, this product would be far past the limit on steps.
#[test]
fn short_loops_over_arrays_are_unrolled() -> Result<()> {
    let text = "void square(const float a[][6], float c[][6]) {
            for (int r = 0; r < 6; r++) for (int k = 0; k < 6; k++) for (int j = 0; j < 6; j++)
                c[r][k] += a[r][j] * a[j][k]; }
        float a[6][6], b[6][6], c[6][6];
        for (int r = 0; r < 6; r++) for (int k = 0; k < 6; k++) a[r][k] = m[r][k];
        square(a, b); square(b, c); y = c[coords[0]][coords[1]];";
    let fourth = Elementwise::new([Parameter::output("y", F32), Parameter::input("m", F32)], text)?;
    for device in devices() {
        let (m, y) = (pattern(device, &[6, 6], F32, 1), device.empty((6, 6), F32)?);
        assert_eq!(launches(device, || fourth.call((&y, &m))), 0);
        let square = m.matmul(&m)?;
        assert_identical(&y, &square.matmul(&square)?, "the fourth power");
    }
    // Only a counter that is a constant can be an extent.
    kernel("for (int j = 1; j < 4; j++) { int a[j]; y += a[0]; }").map(drop)
}

#[test]
fn mistakes_in_functions_and_arrays_are_named() {
    for (text, words) in [
        ("int f(int n) { return n ? f(n - 1) : 0; }", "recursion is not allowed: f -> f"),
        ("void f() { g(); } void g() { h(); } void h() { g(); }", "not allowed: g -> h -> g"),
        ("int f() { return 1; } int f() { return 2; }", "already defined"),
        ("int f(int a, int a) { return a; }", "two parameters named `a`"),
        ("y = 1; int f() { return 1; }", "may come before a function"),
        ("int f() { return k; } y = f()", "functions see only their arguments"),
        ("int f() { return i; } y = f()", "functions see only their arguments"),
        ("void f() { y = 1; } f()", "functions see only their arguments"),
        ("int f(int a) { return a; } y = f()", "takes 1 arguments, not 0"),
        ("int f(n) { return n; }", "expected a parameter's type"),
        ("int f(int *p) { return 1; }", "no pointers"),
        ("int f() { }", "must return a value"),
        ("int f() { return; } f()", "must return a value"),
        ("void f() { return 1; } f()", "returns no value"),
        ("void f() { } y = f()", "has no value"),
        ("return k;", "assign it to an output"),
        ("void f() { break; } for (int j = 0; j < 2; j++) f();", "outside any loop"),
        ("void f(int a[]) { a[0] = 1; } const int t[1]; f(t)", "`a` can only be read"),
        ("void f(int a[]) { a[0] = 1; } f(k)", "`a` can only be read"),
        ("int f(int a[]) { return a; } y = f(k)", "needs subscripts"),
        ("void f(int a[]) { } f(y)", "can only be written"),
        ("void f(int a[]) { } f(1)", "must be an array"),
        ("void f(float a[]) { } int t[1]; f(t)", "array of ga_float, not of ga_int"),
        ("void f(int a[][2]) { } int t[2][3]; f(t)", "[2, 3] does not fit `a`"),
        ("void f(int a[]) { } int t[1]; for (int j = 0; j < t[0]; j++) f(t);", "must not change"),
        ("static int n;", "must be `const`"),
        ("int a[k];", "positive integer constant"),
        ("int a[0];", "positive integer constant"),
        ("int a[];", "needs an extent"),
        ("int a[] = {};", "at least one element"),
        ("int a[257];", "over 256 elements"),
        ("int a[1L << 40][1L << 40];", "over 256 elements"),
        ("int a[][200] = {{1}, {2}, {3}};", "over 256 elements"),
        ("int a[1][1][1][1][1][1][1][1][1];", "8 axes"),
        ("int a[2] = {1, 2, 3};", "too many values"),
        ("int a[2] = {{1}};", "more braces"),
        ("int a[2]; y = a[2]", "not from 0 to 1"),
        ("int a[2]; y = a", "a subscript for each axis"),
        ("int a[2]; a = 1", "a subscript for each axis"),
        ("int a[2]; y = a[0][0]", "fewer axes"),
        ("int a[2]; y = a[0.5]", "must be an integer"),
        ("int a[2]; for (int j = 0; j < 0; j++) a[j] = z;", "`z` is not declared"),
        ("y = frexp(k, y)", "`&variable`"),
        ("y = &k", "no pointers"),
        ("y = gcd(k, 0.5)", "does not take ga_double"),
        ("y = ldexp(k, 0.5)", "must be an integer"),
        ("y = normal(0, 1)", "takes a generator first"),
    ] {
        let error = kernel(text).expect_err(text);
        let is_named = error.to_string().contains(words);
        assert!(error.kind() == ErrorKind::Compile && is_named, "{text}: {error}");
    }
    let error = kernel(Code::from("").with_preamble("int n;")).unwrap_err().to_string();
    assert!(error.contains("the preamble, line 1, column 1: expected a function"), "{error}");
}

#[test]
fn inlining_and_unrolling_are_limited() {
    let chain = |count: usize, kind: &str, first: &str, body: &str| {
        let define =
            |n| format!("{kind} f{n}(int x) {{ {} }}", body.replace('@', &format!("f{}", n - 1)));
        let rest: String = (1..count).map(define).collect();
        format!("{kind} f0(int x) {{ {first} }} {rest} f{}(k);", count - 1)
    };
    let deep = format!("return {}@(x){};", "abs(".repeat(100), ")".repeat(100));
    let nest = |depth| -> String {
        (0..depth).map(|n| format!("for (int j{n} = 0; j{n} < 2; j{n}++) ")).collect()
    };
    let loops = format!("{}@(x);", nest(100));
    let arrays: String = (0..17).map(|n| format!("int a{n}[256];")).collect();
    let cases = [
        (chain(30, "int", "return x * x;", "return @(@(x));"), "counting a function at each call"),
        (chain(30, "void", "", "@(0); @(0);"), "262144"),
        (chain(33, "int", "return x;", "return @(x);"), "more than 32 deep"),
        (chain(1500, "void", "", "@(x);"), "more than 32 deep"),
        (chain(30, "int", "return x;", &deep), "more than 256 deep"),
        (chain(10, "void", "", &loops), "more than 256 deep"),
        (format!("int a[1] = {}", "{".repeat(9000)), "more than 128 deep"),
        (arrays, "4096 elements"),
    ];
    let check = move || {
        for (text, words) in cases {
            let error = kernel(&text).unwrap_err().to_string();
            assert!(error.contains(words), "{words}: {error}");
        }
        kernel(&chain(32, "int", "return x;", "return @(x);")).unwrap();
        let calls = format!("{}k{}", "f(".repeat(120), ")".repeat(120));
        kernel(&format!("int f(int x) {{ return x; }} y = {calls}")).unwrap();
        kernel(&format!("int a[2]; {} a[j0] += k; y = a[1]", nest(23))).unwrap();
    };
    // The smallest stack that Rust gives a thread.
    std::thread::Builder::new().stack_size(2 << 20).spawn(check).unwrap().join().unwrap();
}
