//! Random numbers: the published bits, the same streams everywhere, and the right distributions.
//!
//! Seeds are fixed, and a sound generator passes each statistical bound 999,999 times in a million.

use std::f64::consts::PI;

use gpuarray::random::{Covariance, Factoring, Generator, State};
use gpuarray::{Array, Complex, DType, Device, ErrorKind, Result, Shape, s};
use gpuarray_core::internal::philox_on_device;

use crate::fixture::{self, list, text};
use crate::support::{assert_identical, compiling_devices, cpu, devices, is_simulator};

fn numbers(array: &Array) -> Vec<f64> {
    array.to_device(cpu()).unwrap().astype(DType::F64).to_vec().unwrap()
}

fn sample_size(device: &Device) -> usize {
    match (is_simulator(device), device.info().is_gpu) {
        (true, _) => 400,
        (_, true) => 1 << 20,
        _ => 1 << 15,
    }
}

/// Pearson's test that the bins are equally likely, by Wilson and Hilferty's normal approximation.
#[track_caller]
fn assert_even(bins: usize, drawn: impl Iterator<Item = usize>, what: &str) {
    let mut counts = vec![0.0; bins];
    drawn.for_each(|bin| counts[bin] += 1.0);
    let expected = counts.iter().sum::<f64>() / bins as f64;
    let statistic: f64 = counts.iter().map(|count| (count - expected).powi(2) / expected).sum();
    let (freedom, spread) = ((bins - 1) as f64, 2.0 / (9.0 * (bins - 1) as f64));
    let z = ((statistic / freedom).cbrt() - 1.0 + spread) / spread.sqrt();
    assert!(z < 4.75, "{what}: z is {z} for the counts {counts:?}");
}

fn draw(rng: &mut Generator, name: &str, p: &[f64], n: usize, dtype: DType) -> Result<Array> {
    match name {
        "uniform" => rng.uniform(p[0], p[1], n, dtype),
        "normal" => rng.normal(p[0], p[1], n, dtype),
        "exponential" => rng.exponential(p[0], n, dtype),
        "gamma" => rng.gamma(p[0], p[1], n, dtype),
        "vonmises" => rng.vonmises(p[0], p[1], n, dtype),
        "beta" => rng.beta(p[0], p[1], n, dtype),
        "noncentral_f" => rng.noncentral_f(p[0], 3, p[1], n, dtype),
        "poisson" => rng.poisson(p[0] * 50.0, n, dtype),
        "binomial" => rng.binomial(p[1] * 10.0, p[0], n, dtype),
        "hypergeometric" => rng.hypergeometric(90, 60, p[1] * 40.0, n, dtype),
        _ => rng.zipf(p[0] + p[1], n, dtype),
    }
}

/// The distributions whose samplers loop, and two that do not.
const SAMPLERS: [&str; 10] = [
    "normal",
    "exponential",
    "gamma",
    "vonmises",
    "beta",
    "noncentral_f",
    "poisson",
    "binomial",
    "hypergeometric",
    "zipf",
];

#[test]
fn philox_gives_the_published_values() -> Result<()> {
    // Random123's known answers for philox4x32-10: counter, key and result.
    let vectors: [[u32; 10]; 3] = [
        [0, 0, 0, 0, 0, 0, 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
        [!0, !0, !0, !0, !0, !0, 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
        [
            0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0, 0xd16cfe09,
            0x94fdcceb, 0x5001e420, 0x24126ea1,
        ],
    ];
    for device in devices() {
        let words = device.from_slice(vectors.as_flattened())?.reinterpret(DType::U64)?;
        let [low, high, key, lower, upper] = [0, 1, 2, 3, 4].map(|k| words.index(s![k..;5]));
        let operands = [&low?, &high?, &key?];
        assert_identical(&philox_on_device(operands, false)?, &lower?, "the lower half");
        assert_identical(&philox_on_device(operands, true)?, &upper?, "the upper half");
    }
    Ok(())
}

#[test]
fn a_draw_is_philox_of_position_and_draw_number() -> Result<()> {
    // This pins the stream, which programs with a fixed seed rely on.
    use gpuarray_core::internal::philox;
    for device in devices() {
        let mut rng = Generator::new(device, 99);
        let bits = |position, block| philox([position, block], 99)[0];
        let want: Vec<_> = (0..6).map(|i| (bits(i, 0) >> 11) as f64 / 2f64.powi(53)).collect();
        assert_eq!(rng.random(Shape::fortran((2, 3)), DType::F64)?.to_vec::<f64>()?, want);
        let want: Vec<_> = (0..6).map(|i| bits(i, 514)).collect();
        assert_eq!(rng.integers(0u64.., 6, DType::U64)?.to_vec::<u64>()?, want);
    }
    Ok(())
}

#[test]
fn uniform_numbers_and_integers_are_the_same_on_every_backend() -> Result<()> {
    let program = |device| -> Result<Vec<Array>> {
        let mut rng = Generator::new(device, u64::MAX - 5);
        let mut drawn = vec![rng.permutation(70)?, rng.spawn().random((), DType::F32)?];
        for dtype in [DType::F16, DType::BF16, DType::F32, DType::F64] {
            drawn.push(rng.random((3, 1, 50), dtype)?);
            drawn.push(rng.uniform(-0.3, 1e3, 150, dtype)?);
        }
        drawn.push(rng.integers(-100..100, 150, DType::I8)?);
        drawn.push(rng.integers(0..2, 150, DType::Bool)?);
        drawn.push(rng.integers(-5..i64::MAX, 150, DType::I64)?);
        // Fused into a reduction, under another launch shape.
        drawn.push(rng.integers(0..1000, (30, 9), DType::U16)?.sum(0)?);
        Ok(drawn)
    };
    let expected = program(cpu())?;
    for device in devices() {
        for (k, (got, want)) in program(device)?.iter().zip(&expected).enumerate() {
            assert_identical(got, want, &format!("draw {k}"));
        }
    }
    Ok(())
}

#[test]
fn distributions_fit_their_quantiles() -> Result<()> {
    let fixture = fixture::load("distributions");
    let floats = |values| list(values).iter().map(|v| v.as_f64().unwrap()).collect::<Vec<_>>();
    for device in devices() {
        let mut rng = Generator::new(device, 2026);
        for case in list(&fixture["cases"]) {
            let (name, parameters) = (text(&case["name"]), floats(&case["parameters"]));
            let edges = floats(&case["edges"]);
            for dtype in [DType::F32, DType::F64] {
                let drawn =
                    numbers(&draw(&mut rng, name, &parameters, sample_size(&device), dtype)?);
                let what = format!("{name}{parameters:?} in {dtype} on {device}");
                assert!(drawn.iter().all(|x| x.is_finite()), "{what}");
                let bins = drawn.iter().map(|x| edges.partition_point(|edge| edge < x));
                assert_even(edges.len() + 1, bins, &what);
            }
        }
    }
    Ok(())
}

#[test]
fn samplers_agree_with_the_cpu_to_rounding() -> Result<()> {
    for device in compiling_devices() {
        for name in SAMPLERS {
            let on =
                |device| draw(&mut Generator::new(device, 3), name, &[0.6, 2.0], 300, DType::F64);
            let (got, want) = (numbers(&on(device)?), numbers(&on(cpu())?));
            let agree =
                got.iter().zip(&want).all(|(a, b)| (a - b).abs() < 1e-12 * b.abs().max(1.0));
            assert!(agree, "{name} on {device}");
        }
    }
    Ok(())
}

#[test]
fn integers_have_no_bias_even_where_a_quarter_is_rejected() -> Result<()> {
    for device in devices() {
        let (mut rng, n) = (Generator::new(device, 11), sample_size(&device));
        // Without rejection, multiples of 3 would come twice as often as the others.
        let drawn = rng.integers(0..3u64 << 62, n, DType::U64)?.to_vec::<u64>()?;
        assert_even(9, drawn.iter().map(|x| (x % 3 * 3 + (x >> 62)) as usize), "three quarters");
        let drawn = rng.integers(-3..=3, n, DType::I16)?.to_vec::<i16>()?;
        assert_even(7, drawn.iter().map(|x| (x + 3) as usize), "a small range");
    }
    Ok(())
}

#[test]
fn draws_neighbours_children_and_complex_parts_are_independent() -> Result<()> {
    for device in devices() {
        let (mut rng, n) = (Generator::new(device, 0), sample_size(&device));
        let (mut first, mut second) = (rng.spawn(), rng.spawn());
        let mut others = [first.spawn(), Generator::new(device, 1)];
        let mut streams = vec![rng.random(n, DType::F32)?];
        streams.push(streams[0].roll(1, 0)?);
        for rng in [&mut rng, &mut first, &mut second].into_iter().chain(&mut others) {
            streams.push(rng.random(n, DType::F32)?);
        }
        let z = rng.normal(Complex::new(1.0, -2.0), 3, n, DType::ComplexF32)?;
        // Each part has a deviation of 3 / √2, so these are uniform.
        streams.extend([z.real() - 1, z.imag() + 2].map(|part| ((part / 3).erf() + 1) / 2));
        let quarter = |x: &f64| ((4.0 * x) as usize).min(3);
        let quarters: Vec<Vec<_>> =
            streams.iter().map(|stream| numbers(stream).iter().map(quarter).collect()).collect();
        for (a, b) in (0..quarters.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let pairs = quarters[a].iter().zip(&quarters[b]).map(|(a, b)| 4 * a + b);
            assert_even(16, pairs, &format!("streams {a} and {b} on {device}"));
        }
    }
    Ok(())
}

#[test]
fn every_permutation_is_as_likely() -> Result<()> {
    let mut rng = Generator::new(cpu(), 5);
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let drawn = (0..900).map(|_| rng.permutation(3).unwrap().to_vec::<i64>().unwrap());
    assert_even(
        6,
        drawn.map(|order| orders.iter().position(|o| o == &order[..]).unwrap()),
        "orders",
    );
    assert_eq!(rng.permutation(0)?.shape(), [0]);
    Ok(())
}

#[test]
fn long_permutations_hold_each_number_once_on_every_backend() -> Result<()> {
    for n in [65_535, 65_536, 65_537, 100_003] {
        let want = Generator::new(cpu(), n as u64).permutation(n)?;
        assert!(want.sort(0)?.to_vec::<i64>()?.into_iter().eq(0..n as i64), "{n}");
        for device in compiling_devices().into_iter().filter(|it| n > 65_535 && !is_simulator(it)) {
            assert_identical(&Generator::new(device, n as u64).permutation(n)?, &want, "orders");
        }
    }
    Ok(())
}

#[test]
fn long_permutations_keep_no_trace_of_their_rows_and_columns() -> Result<()> {
    // That is 256 rows of 256, the smallest network.
    let (mut rng, n) = (Generator::new(cpu(), 9), 65_536);
    let orders: Vec<Vec<i64>> =
        (0..8).map(|_| rng.permutation(n)?.to_vec()).collect::<Result<_>>()?;
    for lag in [1, 128, 256, 257] {
        let pairs = || orders.iter().flat_map(|order| order.iter().zip(&order[lag..]));
        for shift in [0, 8] {
            let step = |(a, b): (&i64, &i64)| (((b >> shift) - (a >> shift)) & 255) as usize;
            assert_even(256, pairs().map(step), &format!("steps at a lag of {lag}"));
        }
    }
    let places = orders.iter().flat_map(|order| order.iter().enumerate());
    assert_even(1024, places.map(|(at, &x)| (at >> 11) * 32 + (x >> 11) as usize), "places");
    let firsts = (0..400).map(|_| rng.permutation(n).unwrap().item_at::<i64>([0]).unwrap());
    assert_even(16, firsts.map(|x| x as usize >> 12), "first elements");
    Ok(())
}

#[test]
fn normal_neighbours_are_independent_however_they_are_read() -> Result<()> {
    for (device, dtype) in
        devices().into_iter().flat_map(|it| [(it, DType::F32), (it, it.info().default_float())])
    {
        let n = sample_size(&device).max(16_600) + 1;
        let draw = |device| Generator::new(device, 4).normal(0, 1, n, dtype);
        let whole = draw(device)?;
        let eighths = numbers(&((&whole / 2f64.sqrt()).erf() * 4 + 4));
        let eighth = |x: f64| (x as usize).min(7);
        // These lags join the elements that share a block of bits.
        for lag in [1, 32, 64, 96] {
            let firsts = (0..n - 128).filter(|i| *i < i ^ lag);
            let pairs = firsts.map(|i| 8 * eighth(eighths[i]) + eighth(eighths[i ^ lag]));
            assert_even(64, pairs, &format!("a lag of {lag} in {dtype} on {device}"));
        }
        whole.eval()?;
        for (start, step) in [(1, 1), (32, 1), (128, 1), (1, 2)] {
            let part = |x: &Array| x.index(s![start..;step]).map(|part| part.copy());
            assert_identical(&part(&draw(device)?)?, &part(&whole)?, "a part");
        }
        let errors = (draw(cpu())?.to_device(device)? - &whole).abs();
        assert!(errors.max(..)?.item::<f64>()? < 2e-6, "on {device}");
    }
    Ok(())
}

#[test]
fn uniform_numbers_stay_below_their_end() -> Result<()> {
    for device in devices() {
        let mut rng = Generator::new(device, 8);
        // Each range holds two numbers, and a quarter of its draws round to its end.
        for (dtype, low) in [(DType::BF16, 128), (DType::F16, 1024), (DType::F32, 1 << 23)] {
            for step in [1, -1] {
                let start = low + 1 - step;
                let drawn = rng.uniform(start, start + 2 * step, 99, dtype)?;
                let mut seen = numbers(&drawn);
                seen.retain(|&x| x != f64::from(start));
                assert!(!seen.is_empty() && seen.iter().all(|&x| x == f64::from(start + step)));
            }
        }
        assert!(numbers(&rng.random(2000, DType::BF16)?).iter().all(|x| (0.0..1.0).contains(x)));
        assert_eq!(numbers(&rng.uniform(2, 2, 2, DType::F32)?), [2.0, 2.0]);
    }
    Ok(())
}

#[test]
fn parameters_broadcast_and_bad_elements_give_nan() -> Result<()> {
    for device in devices() {
        let (mut rng, f32) = (Generator::new(device, 4), DType::F32);
        let odd = device.from_slice(&[0.0, -1.0, f64::NAN, f64::INFINITY])?;
        let row = |drawn: Array| format!("{:?}", numbers(&drawn.index(s![1]).unwrap()));
        assert_eq!(row(rng.exponential(&odd, (2, 4), f32)?), "[0.0, NaN, NaN, inf]");
        assert_eq!(row(rng.gamma(&odd, 1, (2, 4), f32)?), "[0.0, NaN, NaN, inf]");
        assert!(row(rng.normal(7, &odd, (2, 4), f32)?).starts_with("[7.0, NaN, NaN"));
        assert!(row(rng.vonmises(0.5, &odd, (2, 4), f32)?).ends_with("NaN, NaN, 0.5]"));
        let wrapped = numbers(&rng.vonmises(7.0 * PI, 50, 200, DType::F64)?);
        assert!(wrapped.iter().all(|x| (2.4..=PI).contains(&x.abs())));
        assert!(wrapped.iter().any(|&x| x < 0.0) && wrapped.iter().any(|&x| x > 0.0));
    }
    Ok(())
}

#[test]
fn a_monte_carlo_sum_stores_no_samples_and_compiles_once() -> Result<()> {
    for device in devices() {
        let (mut rng, n) = (Generator::new(device, 1), 4 * sample_size(&device));
        let mut estimate = || {
            let (x, y) = (rng.random(n, DType::F32)?, rng.normal(0, 1, n, DType::F32)?);
            (x * y.square()).mean(..)?.item::<f32>()
        };
        assert!((estimate()? - 0.5).abs() < 5.0 / (n as f32).sqrt());
        let compiles = device.stats().compiles();
        assert_ne!(estimate()?, estimate()?);
        assert_eq!(device.stats().compiles(), compiles);
        assert!(device.stats().peak_bytes() < n, "{:?}", device.stats());
    }
    Ok(())
}

#[test]
fn a_refused_draw_leaves_the_stream_alone() -> Result<()> {
    use ErrorKind::{DType as Type, Overflow, Shape, Value};
    let (mut rng, f32) = (Generator::new(cpu(), 6), DType::F32);
    let three = rng.device().ones(3, f32)?;
    for (refused, kind, words) in [
        (rng.random(2, DType::I32), Type, "random: cannot draw int32"),
        (rng.random(-1, f32), Shape, "negative extent"),
        (rng.uniform(0, 1e39, 2, f32), Overflow, "too wide for float32"),
        (rng.uniform(0, f64::NAN, 2, f32), Overflow, "NaN"),
        (rng.normal(0, -1, 2, f32), Value, "std is -1"),
        (rng.normal(&three, 1, 2, f32), Shape, "(3,)"),
        (rng.normal(three.astype(DType::ComplexF32), 1, 3, f32), Type, "must be real"),
        (rng.gamma(-0.5, 1, 2, f32), Value, "k is -0.5"),
        (rng.vonmises(0, -2, 2, f32), Value, "kappa is -2"),
        (rng.beta(1, 0, 2, f32), Value, "beta: b is 0, but must be positive"),
        (rng.triangular(0, 2, 1, 2, f32), Value, "mode must be from left to right"),
        (rng.poisson(f64::NAN, 2, DType::I64), Value, "lam is NaN"),
        (rng.poisson(-&three, 3, DType::I64), Value, "each element of lam must"),
        (rng.binomial(&three, 0.5, 3, DType::I64), Type, "n is float32, but must hold integers"),
        (rng.hypergeometric(2, 2, 5, 2, DType::I64), Value, "nsample must not exceed"),
        (rng.multinomial(2, &three, 2, DType::I64), Value, "sum to more than 1"),
        (rng.multinomial(2, &(&three / 3), 2, DType::Bool), Type, "cannot draw bool"),
        (rng.dirichlet(&three.sum(..)?, 2, f32), Shape, "alpha must have an axis"),
        (rng.integers_between(1, three.astype(DType::U8), false, 3, DType::U8), Value, "each pair"),
        (rng.clone().checking_elements().gamma(1, -&three, 3, f32), Value, "element of scale"),
        (rng.integers(3..3, 2, DType::I64), Value, "no integers"),
        (rng.integers(0..=256, 2, DType::U8), Value, "fit in uint8"),
        (rng.integers(0.0..2.0, 2, DType::U8), Type, "not an integer"),
        (rng.exponential(cpu().ones(2, f32)?, 2, f32), ErrorKind::Device, "to_device"),
    ] {
        let error = refused.unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
    }
    let fresh = Generator::new(rng.device(), 6).random(9, f32)?;
    assert_identical(&rng.random(9, f32)?, &fresh, "the first draw");
    Ok(())
}

#[test]
fn a_stored_state_resumes_on_any_device() -> Result<()> {
    // What format 1 stored for the seed 2026, after one draw and one child. Never rewrite it.
    let stored = *b"gpuarray rng\x01\0\0\0\xea\x07\0\0\0\0\0\0\x01\0\0\0\0\0\0\0\x01\0\0\0\0\0\0\0";
    let mut first = Generator::new(cpu(), 2026);
    let _ = (first.random((), DType::F32)?, first.spawn());
    assert_eq!(State::from_bytes(&stored)?, first.state());
    assert_eq!(State::from_bytes(&first.state().to_bytes())?, first.state());
    for device in devices() {
        let mut rng = Generator::from_state(device, State::from_bytes(&stored)?);
        let next =
            |rng: &mut Generator, n| rng.integers(0..1_000_000_000, n, DType::I64)?.to_vec::<i64>();
        assert_eq!(next(&mut rng, 2)?, [145_527_674, 41_531_022]);
        assert_eq!(next(&mut rng.spawn(), 1)?, [647_793_290]);
    }

    let refusal = |bytes: &[u8]| State::from_bytes(bytes).unwrap_err();
    assert!((0..stored.len()).all(|end| refusal(&stored[..end]).kind() == ErrorKind::Format));
    assert!(refusal(&[&stored[..], &[0]].concat()).to_string().contains("damaged"));
    let mut later = stored;
    later[12] = 2;
    assert!(refusal(&later).to_string().contains("upgrade gpuarray"));
    Ok(())
}

#[test]
fn the_last_draw_number_wraps() -> Result<()> {
    let mut bytes = Generator::new(cpu(), 0).state().to_bytes();
    bytes[16..].fill(0xff);
    let mut rng = Generator::from_state(cpu(), State::from_bytes(&bytes)?);
    assert_ne!(
        numbers(&rng.beta(1, 1, 2, DType::F32)?),
        numbers(&rng.spawn().random(2, DType::F32)?)
    );
    Ok(())
}

#[test]
fn each_vector_may_have_its_own_parameters() -> Result<()> {
    for device in devices() {
        let mut rng = Generator::new(device, 5);
        let weights = device.from_slice(&[0, 4, 0, 0, 0, 9])?.reshape((2, 3))?;
        let totals = device.from_slice(&[2, 7])?;
        let shares = rng.dirichlet(&weights, 2, DType::F16)?;
        assert_eq!(numbers(&shares), [0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
        let trials = rng.multinomial(&totals, &shares, Shape::fortran(2), DType::U8)?;
        assert_eq!(
            (trials.to_vec::<u8>()?, trials.strides()),
            (vec![0, 2, 0, 0, 0, 7], &[1, 2][..])
        );
        let taken = rng.multivariate_hypergeometric(&weights, &totals, 2, DType::U8)?;
        assert_identical(&taken, &trials, "the items taken");
        let sure = rng.integers_between(&totals, &totals, true, 2, DType::I32)?;
        assert_identical(&sure, &totals, "the only integers");
    }
    Ok(())
}

#[test]
fn a_singular_covariance_keeps_vectors_on_its_line() -> Result<()> {
    let cpu = cpu();
    let matrix = |corner| cpu.from_slice(&[1.0, 2.0, 2.0, corner])?.reshape((2, 2));
    for factoring in [Factoring::Svd, Factoring::Eigh] {
        let covariance = Covariance::new(&matrix(4.0)?, factoring)?;
        assert!(covariance.is_valid(0.0)?);
        assert!(!Covariance::new(&matrix(3.9)?, factoring)?.is_valid(1e-8)?);
        let mean = cpu.from_slice(&[0, 5])?;
        let x = Generator::new(cpu, 1).multivariate_normal(&mean, &covariance, 9, DType::F64)?;
        assert!(
            numbers(&x).chunks(2).all(|x| x[0] != 0.0 && (x[1] - 2.0 * x[0] - 5.0).abs() < 1e-6)
        );
    }
    let refused = Covariance::new(&matrix(3.9)?, Factoring::Cholesky).unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::LinAlg);
    Ok(())
}

#[test]
fn every_sampler_compiles_for_cuda() {
    crate::nvrtc::compiles(2, |device| {
        let mut rng = Generator::new(device, 0);
        for dtype in [DType::F16, DType::F64] {
            let mut total = rng.integers(0..9, 8, DType::I8)?.astype(dtype);
            for name in SAMPLERS.into_iter().chain(["uniform"]) {
                total += draw(&mut rng, name, &[1.0, 2.0], 8, dtype)?;
            }
            total.eval()?;
        }
        Ok(())
    });
}
