//! Random draws in kernels. Each statistic must be within five standard errors.

use gpuarray::DType::{F32, F64, I32};
use gpuarray::kernel::{
    Accumulator, Arguments, Computation, Elementwise, Parameter, RawElementwise, Reduction,
    Transformation,
};
use gpuarray::random::Generator;
use gpuarray::{Array, Device, ErrorKind, Order, Result, Stats};

use crate::outcome::sample;
use crate::support::{assert_identical, count, cpu, devices, is_simulator, launches};

fn size(device: Device) -> usize {
    if is_simulator(&device) { 200 } else { 10_000 }
}

/// Takes a generator, and writes f32 outputs with these names.
fn kernel(outputs: &str, text: &str) -> Result<Elementwise> {
    let outputs = outputs.split(' ').map(|name| Parameter::output(name, F32));
    Elementwise::new(outputs.chain([Parameter::generator("rng")]), text)
}

fn draw(kernel: &Elementwise, rng: &mut Generator) -> Result<Vec<Array>> {
    let size = size(rng.device());
    kernel.apply(Arguments::from(rng).with_shape(size)?)
}

fn values(array: &Array) -> Vec<f64> {
    array.to_vec::<f32>().unwrap().into_iter().map(f64::from).collect()
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// Checks that each array is uniform, and is not correlated with another or with a shift of any.
#[track_caller]
fn assert_independent_uniforms(arrays: &[Array]) {
    let all: Vec<_> = arrays.iter().map(values).collect();
    let bound = 5.0 / (all[0].len() as f64).sqrt();
    for (j, a) in all.iter().enumerate() {
        let mut sorted = a.clone();
        sorted.sort_by(f64::total_cmp);
        let gaps = sorted.iter().enumerate().map(|(k, x)| (x - k as f64 / a.len() as f64).abs());
        assert!(gaps.fold(0.0, f64::max) < bound / 2.0, "draw {j} is not uniform");
        for (k, b) in all.iter().enumerate() {
            for shift in usize::from(j == k)..3 {
                let products = a.iter().zip(&b[shift..]).map(|(x, y)| 12.0 * (x - 0.5) * (y - 0.5));
                let correlation = mean(products);
                assert!(correlation.abs() < bound, "{j} and {k}, {shift} apart: {correlation}");
            }
        }
    }
}

const EVERYWHERE: &str = "
    float one(ga_generator g) { return uniform(g); }
    void fill(ga_generator g, float u[], int n) { for (int j = 0; j < n; j++) u[j & 1] = one(g); }
    a = uniform(rng); b = one(rng);
    for (int j = 0; j < 2 + (i & 1); j++) { c = d; d = uniform(rng); }
    e = a < 0.5f ? uniform(rng) : (uniform(rng), random(rng));
    float u[2]; fill(rng, u, 2); f = u[0]; g = u[1];
    for (int j = 0; j < 50; j++) if (one(rng) < 0.5f) break;
    h = 1 - exp(-gamma(rng, 1, 1)); k = uniform(rng, 2, 4) / 2 - 1;";

fn everywhere() -> Result<Elementwise> {
    kernel("a b c d e f g h k", EVERYWHERE)
}

#[test]
fn draws_are_independent_of_one_another_and_of_the_generators_own() -> Result<()> {
    let kernel = everywhere()?;
    for device in devices() {
        let mut rng = Generator::new(device, 3);
        let mut all = vec![rng.clone().random(size(device), F32)?];
        all.extend([draw(&kernel, &mut rng)?, draw(&kernel, &mut rng)?].into_iter().flatten());
        all.extend([rng.random(size(device), F32)?, rng.spawn().random(size(device), F32)?]);
        assert_independent_uniforms(&all);
    }
    Ok(())
}

#[test]
fn a_seed_gives_the_same_numbers_everywhere_and_compiles_nothing() -> Result<()> {
    let text = "for (int j = 0; j <= (i & 3); j++) y = uniform(rng) + integers(rng, -4, 9);";
    let kernel = kernel("y", text)?;
    let drawn = |device: Device, seed, order| {
        let y = device.zeros((5, 7), F32)?.try_copy(order)?;
        kernel.call((&y, &mut Generator::new(device, seed)))?;
        y.eval().and_then(|()| y.to_vec::<f32>())
    };
    let want = drawn(cpu(), 1, Order::C)?;
    for device in devices() {
        assert_eq!(drawn(device, 1, Order::F)?, want);
        assert_eq!(drawn(device, 1, Order::C)?, want);
        let other = || drawn(device, 2, Order::C).map(|got| assert_ne!(got, want));
        assert_eq!(count(device, Stats::compiles, other), 0);
    }
    Ok(())
}

type Method = fn(&mut Generator, usize) -> Result<Array>;

const DISTRIBUTIONS: &[(&str, Method)] = &[
    ("normal(rng)", |rng, n| rng.normal(0, 1, n, F32)),
    ("integers(rng, 6)", |rng, n| rng.integers(0..6, n, I32)),
    ("poisson(rng, 3)", |rng, n| rng.poisson(3, n, I32)),
    ("gamma(rng, 0.5f, 2)", |rng, n| rng.gamma(0.5, 2, n, F32)),
    ("normal(rng, 3.0, 2)", |rng, n| rng.normal(3, 2, n, F64)),
    ("normal(rng, 3 * I, 1).y", |rng, n| rng.normal(3, 0.5f64.sqrt(), n, F32)),
    ("exponential(rng)", |rng, n| rng.exponential(1, n, F32)),
    ("integers(rng, -3L, 1000)", |rng, n| rng.integers(-3..1000, n, I32)),
    ("beta(rng, 2, 0.5f)", |rng, n| rng.beta(2, 0.5, n, F32)),
    ("standard_cauchy(rng)", |rng, n| rng.standard_cauchy(n, F32)),
    ("standard_t(rng, 3)", |rng, n| rng.standard_t(3, n, F32)),
    ("triangular(rng, 0, 1, 5)", |rng, n| rng.triangular(0, 1, 5, n, F32)),
    ("vonmises(rng, 1, 2)", |rng, n| rng.vonmises(1, 2, n, F32)),
    ("binomial(rng, 500, 0.3f)", |rng, n| rng.binomial(500, 0.3, n, I32)),
    ("hypergeometric(rng, 20, 30, 9)", |rng, n| rng.hypergeometric(20, 30, 9, n, I32)),
    ("geometric(rng, 0.2f)", |rng, n| rng.geometric(0.2, n, I32)),
];

/// Kolmogorov and Smirnov's test for two samples.
#[test]
fn each_distribution_is_that_of_the_generators_method() -> Result<()> {
    for device in devices() {
        let (mut rng, n) = (Generator::new(device, 5), size(device));
        for (text, method) in sample(device, DISTRIBUTIONS, 6) {
            let mut got = Vec::new();
            let kernel = kernel("y", &format!("y = {text}"))?;
            assert_eq!(launches(device, || draw(&kernel, &mut rng).map(|y| got = y)), 0, "{text}");
            let want = method(&mut Generator::new(cpu(), 6), n)?.astype(F32);
            let [mut got, mut want] = [&got[0], &want].map(values);
            [&mut got, &mut want].into_iter().for_each(|all| all.sort_by(f64::total_cmp));
            let rank = |all: &[f64], x: f64| all.partition_point(|&y| y <= x);
            let gap = want.iter().map(|&x| rank(&got, x).abs_diff(rank(&want, x))).max().unwrap();
            assert!((gap as f64) < 2.5 * (2.0 * n as f64).sqrt(), "{text} on {device}: {gap}");
        }
    }
    Ok(())
}

#[test]
fn draws_compile_for_cuda() {
    crate::nvrtc::compiles(3, |device| {
        let counts = kernel("y", "y = poisson(rng, 3) + integers(rng, 5)")?;
        [everywhere()?, counts, kernel("y", "y = normal(rng, 0.0, 1)")?]
            .iter()
            .try_for_each(|kernel| draw(kernel, &mut Generator::new(device, 1))?[0].eval())
    });
}

#[test]
fn the_checks_see_the_same_draws_and_a_failure_moves_nothing() -> Result<()> {
    let draws = "float unused = normal(rng); int k = 4.5f * uniform(rng);";
    let plain = kernel("y", &format!("{draws} y = k"))?;
    let checked = kernel("y", &format!("{draws} const float t[] = {{0, 1, 2, 3}}; y = t[k]"))?;
    for device in devices() {
        let (mut failures, y) = (0, device.empty(4, F32)?);
        for seed in 0..16 {
            let (mut rng, mut twin) = (Generator::new(device, seed), Generator::new(device, seed));
            plain.call((&y, &mut twin))?;
            let want = y.to_vec::<f32>()?;
            y.at(gpuarray::s![..]).set(9)?;
            let has_failed = checked.call((&y, &mut rng)).is_err();
            assert_eq!(has_failed, want.contains(&4.0));
            assert_eq!(y.to_vec::<f32>()?, if has_failed { vec![9.0; 4] } else { want });
            let start = Generator::new(device, seed);
            assert_eq!(rng.state(), if has_failed { start.state() } else { twin.state() });
            failures += usize::from(has_failed);
        }
        assert!((1..16).contains(&failures), "{failures}");
    }
    Ok(())
}

#[test]
fn reductions_transformations_and_computations_draw() -> Result<()> {
    let (x, y, rng) =
        (Parameter::input("x", F32), Parameter::output("y", F32), Parameter::generator("rng"));
    let sum = |name| Accumulator::new(name, F32, "x + uniform(rng)", "a + b", "0");
    let sums = Reduction::new([x.clone(), rng.clone()], [sum("first"), sum("second")])?;
    let noise = Transformation::new([y.clone(), x.clone(), rng.clone()], "y = x + uniform(rng)")?;
    let names = ["own", "passed"].map(|name| Parameter::output(name, F32));
    let base = Computation::new(names.into_iter().chain([x, rng]), |inputs| {
        let x = inputs.array("x")?;
        Ok(vec![inputs.generator("rng")?.random(x.shape(), F32)?, x.view()])
    })?;
    let shared = base.connect("x", &noise, "y", &[("rng", "rng")])?;
    for device in devices() {
        let (zeros, mut rng) = (device.zeros((size(device), 1), F32)?, Generator::new(device, 9));
        let scanned = sums.scan((&zeros, &mut rng.clone()), 1)?;
        let mut all = sums.reduce((&zeros, &mut rng), 1)?;
        assert_identical(&scanned[1].reshape(-1)?, &all[1], "a scan's draws");
        all.extend(shared.apply((&zeros, &mut rng))?);
        assert_independent_uniforms(&all);
    }
    Ok(())
}

#[test]
fn bad_draws_are_refused() -> Result<()> {
    for (text, words) in [
        ("y = rng", "`rng` is a generator"),
        ("rng = 1", "can only be read"),
        ("y = sin(rng)", "no distribution `sin`"),
        ("y = gamma(rng, 1)", "a generator and (k, scale)"),
        ("y = integers(rng, 0.5)", "must be integers"),
        ("y = binomial(rng, 0.5, 0.5)", "an integer for n"),
        ("y = gamma(rng, I, 1)", "imaginary part"),
        ("void f(ga_generator g) { } f(1)", "must be a generator"),
        ("for (int j = 0; j < 9 && uniform(rng) < 0.5f; j++);", "must not assign or draw"),
    ] {
        let error = kernel("y", text).expect_err(text).to_string();
        assert!(error.contains(words), "{text}: {error}");
    }
    for device in devices() {
        let (y, mut rng) = (device.zeros(3, F32)?, Generator::new(device, 1));
        for (text, words) in [
            ("y = poisson(rng, i - 1)", "lam must be from 0"),
            ("y = integers(rng, i)", "below high"),
        ] {
            let error = kernel("y", text)?.call((&y, &mut rng)).unwrap_err();
            assert!(
                error.kind() == ErrorKind::Value && error.to_string().contains(words),
                "{error}"
            );
        }
        let text = "y = i ? poisson(rng, i - 1) * 0 + normal(rng, 5, i - 2) : 1";
        kernel("y", text)?.call((&y, &mut rng))?;
        let got = y.to_vec::<f32>()?;
        assert!(got[0] == 1.0 && got[1].is_nan() && got[2] == 5.0, "{got:?}");

        let plain = kernel("y", "")?;
        assert_eq!(plain.call((&y, 7)).unwrap_err().kind(), ErrorKind::DType);
        assert_eq!(plain.call((&mut rng, &y)).unwrap_err().kind(), ErrorKind::DType);
        let elsewhere = plain.call((&y, &mut rng.to_device(cpu())));
        assert_eq!(elsewhere.unwrap_err().kind(), ErrorKind::Device);
    }
    let raw = RawElementwise::new([Parameter::output("y", F32), Parameter::generator("g")], "", "");
    assert!(raw.unwrap_err().to_string().contains("`g` is a generator"));
    Ok(())
}
