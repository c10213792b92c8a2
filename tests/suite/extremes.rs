//! Extreme arguments to the public API, on the CPU. Each gives the right result or a clear error.

use gpuarray::DType::{Bool, ComplexF64, F32, F64, I8, I32, I64, U8, U64};
use gpuarray::IndexMode::{Clip, Raise, Wrap};
use gpuarray::QuantileMethod::{Linear, Nearest};
use gpuarray::dht::{Dht, harmonic};
use gpuarray::fft::{self, Over};
use gpuarray::kernel::{
    Accumulator, ArrayType, Computation, Elementwise, Parameter, Reduction, Transformation,
};
use gpuarray::linalg::Threshold;
use gpuarray::polynomial::{fit, polyfit, polyval, roots};
use gpuarray::random::{Covariance, Factoring, Generator};
use gpuarray::{
    Along, Array, Axes, BinRule, Bins, BitOrder, ConvolveMode, DType, EdgeOrder, ErrorKind, Index,
    MeshIndexing, Order, PadMode, ReduceOptions, Result, Scalar, Side, Spacing, Tolerance, Ufunc,
    Window, blas, block, checked, concat, dstack, einsum, histogramdd, hstack, lexsort, meshgrid,
    s, stack, vstack,
};

use crate::outcome::{Mismatches, Verdict, same};
use crate::support::{cpu, host, identical};

const MOST: usize = usize::MAX;
const MAX: isize = isize::MAX;
const MIN: isize = isize::MIN;
const NAN: f64 = f64::NAN;
const INF: f64 = f64::INFINITY;

/// Each expression beside its text, as a function of the named arguments.
macro_rules! table {
    (@ ($($name:ident: $type:ty),*) $call:expr) => {
        &(|$($name: $type),*| -> Result<Array> { $call }) as &dyn Fn($($type),*) -> Result<Array>
    };
    ($arguments:tt $($call:expr;)*) => { [$((stringify!($call), table!(@ $arguments $call))),*] };
}

/// Checks that each call fails with its group's kind of error.
macro_rules! assert_refused {
    ($($kind:ident: [$($call:expr;)*])*) => {
        let mut mismatches = Mismatches::default();
        $($(mismatches.check(stringify!($call), || {
            fails(attempt(|| $call), ErrorKind::$kind, "")
        });)*)*
        mismatches.assert_none();
    };
}

/// Checks that each call gives these elements.
macro_rules! assert_gives {
    ($($call:expr => [$($want:expr),*];)*) => {
        let mut mismatches = Mismatches::default();
        $(mismatches.check(stringify!($call), || {
            let got = attempt(|| $call).map_err(|error| error.to_string())?;
            same_elements(&got, &[$(Scalar::from($want)),*])
        });)*
        mismatches.assert_none();
    };
}

/// Lets a row of a table use `?`.
fn attempt<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    call()
}

/// Checks for an error of `kind` that opens with an operation's name, and mentions `detail`.
fn fails<T>(result: Result<T>, kind: ErrorKind, detail: &str) -> Verdict {
    let Err(error) = result else { return Err(format!("no {kind:?} error")) };
    let message = error.to_string();
    let is_named = message.split_once(": ").is_some_and(|(name, _)| name.len() < 28);
    let is_clear = error.kind() == kind && is_named && message.contains(detail);
    if is_clear { Ok(()) } else { Err(format!("{error:?}, not a named {kind:?} error")) }
}

fn same_elements(got: &Array, want: &[Scalar]) -> Verdict {
    let got = host(got);
    let agree = got.len() == want.len() && got.iter().zip(want).all(|(&a, &b)| identical(a, b));
    if agree { Ok(()) } else { Err(format!("{got:?}, not {want:?}")) }
}

fn first(arrays: Result<Vec<Array>>) -> Result<Array> {
    Ok(arrays?.swap_remove(0))
}

fn rng(beside: &Array) -> Generator {
    Generator::new(beside.device(), 1)
}

fn uncorrelated(mean: &Array) -> Result<Covariance> {
    Covariance::new(&mean.ones_like()?.diag(0)?, Factoring::Cholesky)
}

/// What `write` leaves in a copy of `a`.
fn written(a: &Array, write: impl FnOnce(&Array) -> Result<()>) -> Result<Array> {
    let copy = a.copy();
    write(&copy).map(|()| copy)
}

/// Writes the sum and the difference of two arrays.
fn butterfly(dtype: DType) -> Elementwise {
    let outputs = ["s", "d"].map(|name| Parameter::output(name, dtype));
    let inputs = ["x", "y"].map(|name| Parameter::input(name, dtype));
    Elementwise::new(outputs.into_iter().chain(inputs), "s = x + y; d = x - y").unwrap()
}

fn sum_of_products(dtype: DType) -> Reduction {
    let inputs = ["x", "y"].map(|name| Parameter::input(name, dtype));
    Reduction::new(inputs, [Accumulator::new("total", dtype, "x * y", "a + b", "0")]).unwrap()
}

#[test]
fn sizes_that_nothing_could_hold_are_refused() -> Result<()> {
    let cpu = cpu();
    let (a, one) = (cpu.from_slice(&[1.0f32, 2.0, 3.0])?, cpu.ones((), F32)?);
    let (long, counts) = (one.broadcast_to(1u64 << 40)?, cpu.from_slice(&[i64::MAX, 1, 1])?);
    let (tall, deep) = (long.expand_dims(1)?, cpu.ones([1; 64], F32)?);
    let bytes = cpu.ones((), U8)?.broadcast_to(1u64 << 62)?;
    assert_refused! {
        Shape: [
            cpu.empty(MOST, U8);
            cpu.zeros((0, MOST), Bool);
            cpu.ones(MIN, U8);
            cpu.full([1u64 << 32; 2], 1, U8);
            cpu.zeros([1; 65], U8);
            cpu.eye(MOST, MOST, MIN, U8);
            cpu.tri(0, MOST, MAX, U8);
            cpu.arange(Scalar::Int(i128::MIN), Scalar::Int(i128::MAX), 1, I64);
            cpu.arange(-f64::MAX, f64::MAX, f64::MIN_POSITIVE, F64);
            cpu.linspace(0..=1, MOST, F32);
            a.reshape((MOST, MOST, -1));
            a.reshape(MIN);
            a.broadcast_to((MOST, 3));
            a.tile([MOST, MOST]);
            a.tile([1; 65]);
            a.repeat(Scalar::Int(i128::MAX), 0);
            a.repeat(&counts, 0);
            a.pad(&[(MOST, MOST)], PadMode::Wrap);
            a.diag(MIN);
            a.histogram(Bins::Count(MOST), None);
            a.histogram(Bins::Range(MOST, 0.0, 1.0), None);
            a.astype(U8).bincount(None, MOST);
            deep.expand_dims(0);
            stack(&[&deep], 0);
            deep.dot(&deep);
            meshgrid(&[&a; 65], MeshIndexing::Ij);
            meshgrid(&[&long, &long], MeshIndexing::Xy);
            concat(&[&bytes; 5], 0);
            checked::astype(&bytes, F32);
            checked::add(&long, &tall);
            long.outer(&long);
            long.kron(&long);
            long.triu(0);
            long.convolve(&long, ConvolveMode::Full);
            tall.matmul(&tall.transpose());
            einsum("i,j", &[&long, &long]);
            butterfly(F32).apply((&long, &tall));
            sum_of_products(F32).reduce((&long, &tall), ..);
            fft::fft(&a, Over::axes(0).lengths(MOST));
            fft::irfft(&a, Over::axes(0).lengths(MAX));
            fft::fftfreq(cpu, MOST, 1.0, F32);
            fft::rfftfreq(cpu, MOST, 1.0, F32);
            rng(&a).random(MOST, F32);
            rng(&a).permutation(MOST);
            rng(&a).choice_indices(3, MOST, true, None);
            rng(&a).dirichlet(&a, 1u64 << 60, F32);
            rng(&a).multinomial(1, &(&a / 6), 1u64 << 59, I64);
            rng(&a).multinomial(1, &(&a / 6), [1; 64], I64);
            rng(&a).multivariate_hypergeometric(&a.astype(I64), 1, 1u64 << 59, I64);
            rng(&a).multivariate_normal(&a, &uncorrelated(&a)?, 1u64 << 60, F32);
            cpu.geomspace(1..=2, MOST, F32);
            a.linspace_to(&a, MOST, true);
            a.geomspace_to(&a, MOST, false);
            deep.linspace_to(&deep, 2, true);
            a.vander(MOST, false);
            polyfit(&a, &a, MOST, None, Threshold::Default);
            a.pad(&[(MOST, 0)], PadMode::OddReflect);
            a.astype(U8).unpackbits(0, Some(MOST), BitOrder::Big);
            bytes.unpackbits(0, None, BitOrder::Big);
            a.as_strided((MOST, 2), &[0, 0]);
            long.sliding_window_view(1u64 << 39, 0);
            deep.sliding_window_view(1, 0);
            deep.quantiles(&[0.5], Axes::keep(0), Linear);
            histogramdd(&[&a; 4], &[Bins::Count(1 << 16); 4], None);
            histogramdd(&[&a; 65], &[Bins::Count(1); 65], None);
            block(&[[&bytes; 5]]);
            bytes.insert(0, &bytes, 0);
            long.astype(I8).choose(&[&tall], Clip);
            Ufunc::Hypot.outer(&long, &long);
            Ufunc::Hypot.outer(&deep, &a);
            checked::divmod(&long, &tall);
            checked::frexp(&bytes);
            Index::array(&[0], MOST);
            ArrayType::new(F32, MOST);
            ArrayType::fixed(F32, MOST);
        ]
        OutOfMemory: [
            cpu.empty(1u64 << 60, U8);
            cpu.zeros(1u64 << 60, U8);
            cpu.eye(1 << 29, 1 << 29, 0, U8);
            bytes.to_vec::<u8>();
            bytes.copy().eval();
            bytes.diff(1 << 61, 0);
            bytes.sort(0);
            bytes.nonzero();
            bytes.unstack(0);
            bytes.unique();
            cpu.window(Window::Hann, MOST, F32);
            bytes.delete([0], 0);
            a.histogram_bin_edges(Bins::Count(1 << 55));
            a.array_split(MOST, 0);
            a.tile(1u64 << 55).and_then(|tiled| tiled.eval());
            fft::fft(&a, Over::axes(0).lengths(1u64 << 55)).and_then(|bins| bins.eval());
            rng(&a).choice_indices(1 << 62, 1u64 << 55, false, None);
        ]
    }
    Ok(())
}

#[test]
fn numbers_that_mean_nothing_are_refused() -> Result<()> {
    let cpu = cpu();
    let (a, whole) = (cpu.from_slice(&[1.0f32, 2.0, 3.0])?, cpu.from_slice(&[1i8, 2, 3])?);
    let (lowest, nans) = (Scalar::Int(i128::MIN), cpu.full(3, NAN, F32)?);
    assert_refused! {
        Value: [
            cpu.arange(0, NAN, 1, F32);
            cpu.arange(0, 1, 0, F32);
            cpu.full(1, NAN, I32);
            a.index(s![..;0]);
            a.split(MIN, 0);
            a.split(MOST, 0);
            a.tile(MIN);
            a.repeat(lowest, 0);
            a.top_k(MIN, 0);
            a.top_k(MAX, 0);
            a.vector_norm(.., NAN);
            a.quantile(NAN, .., Linear);
            a.quantiles(&[0.5, INF], .., Nearest);
            a.histogram(Bins::Range(2, NAN, 1.0), None);
            a.histogram(Bins::Range(2, -f64::MAX, f64::MAX), None);
            nans.histogram(Bins::Count(2), None);
            cpu.from_slice(&[u64::MAX])?.bincount(None, 0);
            checked::pow(&whole, lowest);
            fft::fft(&a, Over::axes(0).lengths(MIN));
            Dht::new(MOST, MOST, MOST);
            harmonic(MOST, &a);
            rng(&a).integers(lowest..=Scalar::Int(i128::MAX), 1, I64);
            rng(&a).normal(0, -INF, 1, F32);
            rng(&a).poisson(NAN, 1, I64);
            rng(&a).poisson(INF, 1, I64);
            rng(&a).binomial(lowest, 0.5, 1, I64);
            rng(&a).negative_binomial(INF, 0.5, 1, I64);
            rng(&a).negative_binomial(1, f64::MIN_POSITIVE, 1, I64);
            rng(&a).hypergeometric(MAX, MAX, 1, 1, I64);
            rng(&a).hypergeometric(1, 1, MAX, 1, I64);
            rng(&a).zipf(&nans, 3, I64);
            rng(&a).multinomial(1, &nans, 1, I64);
            rng(&a).multivariate_hypergeometric(&cpu.full(4, 1u64 << 62, I64)?, 0, 1, I64);
            rng(&a).integers_between(&whole, lowest, true, 3, I64);
            a.nanquantile(NAN, .., Linear);
            a.quantiles_weighted(&[0.5], .., &nans);
            a.quantiles_weighted(&[0.5], .., &(&a * INF));
            a.histogram_bin_count(BinRule::Auto, Some([0.0, INF]));
            a.histogram_bin_count(BinRule::Sqrt, Some([0.0, f64::MAX]));
            nans.histogram_bin_count(BinRule::Stone, None);
            a.as_strided(2, &[MIN]);
            a.as_strided((2, 2), &[MAX, MIN]);
            cpu.geomspace(0.0..=NAN, 2, F32);
            a.pad(&[(1, 1)], PadMode::Maximum(Some(0)));
            cpu.from_slice(&[u64::MAX])?.choose(&[&a], Raise);
            cpu.from_slice(&[i64::MIN])?.choose(&[&a], Raise);
            Ufunc::Add.call(&[]);
            Ufunc::Frexp.call(&[1.into()]);
            rng(&a).choice_indices(MOST, 1, false, None);
            rng(&a).choice_indices(3, 1, true, Some(&nans));
        ]
        LinAlg: [
            roots(&nans);
            polyfit(&nans, &a, 1, None, Threshold::Default);
        ]
        Overflow: [
            cpu.full(1, INF, U64);
            checked::add(&whole, lowest);
            checked::clip(&whole, MAX, MAX);
            whole.at(s![0]).set(MOST);
            whole.pad(&[(1, 1)], PadMode::Constant(lowest));
            rng(&a).uniform(NAN, 1, 1, F32);
            rng(&a).uniform(-f64::MAX, f64::MAX, 1, F64);
            rng(&a).binomial(MOST, 0.5, 1, I64);
            whole.insert(0, lowest, 0);
            whole.unwrap_phase(lowest, None, 0);
            checked::gcd(&whole, lowest);
            Ufunc::Subtract.reduce_with(&whole, 0, ReduceOptions::default().initial(lowest));
            Transformation::add_const(I8, lowest);
        ]
        Index: [
            a.index(s![MIN]);
            a.index(s![MOST]);
            a.index(s![[MIN, MAX]]);
            a.index(s![[u64::MAX]]);
            a.index(s![cpu.from_slice(&[i64::MIN])?]);
            a.index(vec![Index::NEW_AXIS; 64]);
            a.at(s![cpu.from_slice(&[0, u64::MAX])?]).add(1);
            a.insert(lowest, 0, 0);
            a.insert(cpu.from_slice(&[u64::MAX])?, 0, 0);
            a.insert(cpu.from_slice(&[i64::MIN])?, 0, 0);
            a.delete(MIN, 0);
            a.delete([u64::MAX], 0);
            Ufunc::Add.reduceat(&a, [MIN], 0);
            Ufunc::Add.reduceat(&a, cpu.from_slice(&[u64::MAX])?, 0);
            Ufunc::Add.reduceat(&a.index(s![..0])?, [0], 0);
            a.take(MIN, 0, Raise);
            a.index(s![..0])?.take([0], 0, Wrap);
        ]
        Axis: [
            a.tensordot(&a, MIN);
            a.tensordot(&a, MOST);
        ]
    }
    let error = a.index(s![[u64::MAX]]).unwrap_err().to_string();
    assert!(error.contains(&u64::MAX.to_string()), "{error}");
    assert_eq!(a.to_vec::<f32>()?, [1.0, 2.0, 3.0]);
    Ok(())
}

#[test]
fn extreme_numbers_that_mean_something_give_it() -> Result<()> {
    let cpu = cpu();
    let a = cpu.arange(0, 7, 1, I32)?;
    let (square, x) = (a.index(s![1..5])?.reshape((2, 2))?, cpu.from_slice(&[1.0, 3.0])?);
    let (highest, swap) = (Scalar::Int(i128::MAX), cpu.from_slice(&[0, 1, 1, 0])?.reshape((2, 2))?);
    // Modulo 7, 2^64 - 1 is 1, 2^63 - 1 is 0, and -2^63 is 6.
    assert_gives! {
        a.roll(u64::MAX, 0) => [6, 0, 1, 2, 3, 4, 5];
        a.roll([u64::MAX; 2], ..) => [5, 6, 0, 1, 2, 3, 4];
        a.roll([MIN, MIN, MAX], 0) => [2, 3, 4, 5, 6, 0, 1];
        a.take(u64::MAX, 0, Wrap) => [1];
        a.take([u64::MAX, 2], 0, Wrap) => [1, 2];
        a.take(cpu.from_slice(&[u64::MAX, 2])?, 0, Wrap) => [1, 2];
        a.take([MIN, MAX], 0, Wrap) => [6, 0];
        a.take(cpu.from_slice(&[i64::MIN, i64::MAX])?, 0, Wrap) => [6, 0];
        a.take([MIN, MAX], 0, Clip) => [0, 6];
        a.take([u64::MAX], 0, Clip) => [6];
        a.index(s![MIN..MAX;3]) => [0, 3, 6];
        a.index(s![MAX..=MIN;MIN]) => [6];
        a.index(s![..=MOST;MOST])?.flip(0)?.index(s![..;MIN]) => [0];
        a.index(s![MOST..]) => [];
        a.split([MIN, MAX], 0).map(|parts| parts[1].view()) => [0, 1, 2, 3, 4, 5, 6];
        a.diff(MOST, 0) => [];
        a.index(s![..0])?.repeat(MOST, 0) => [];
        a.index(s![..0])?.tile(MOST) => [];
        square.diagonal(MIN, 0, 1) => [];
        square.trace(MAX, 0, 1) => [0];
        square.triu(MIN) => [1, 2, 3, 4];
        square.tril(MIN) => [0, 0, 0, 0];
        written(&square, |m| m.triu_in_place(MIN)) => [1, 2, 3, 4];
        written(&square, |m| m.triu_in_place(MAX)) => [0, 0, 0, 0];
        written(&square, |m| m.tril_in_place(MAX)) => [1, 2, 3, 4];
        cpu.eye(1, 2, MIN, I32) => [0, 0];
        cpu.tri(1, 2, MAX, I32) => [1, 1];
        swap.matrix_power(u64::MAX) => [0, 1, 1, 0];
        cpu.arange(i64::MIN, i64::MAX, u64::MAX - 1, I64) => [i64::MIN, i64::MAX - 1];
        cpu.arange(0, 1, highest, U8) => [0];
        cpu.linspace(0.0..=NAN, 2, F64) => [NAN, NAN];
        checked::less(&square, highest) => [true, true, true, true];
        checked::clip(&square, MIN, highest) => [1, 2, 3, 4];
        checked::clip(&x, NAN, 2) => [NAN, NAN];
        checked::bitwise_left_shift(&square, i32::MIN) => [0, 0, 0, 0];
        checked::round_to(&square, i32::MAX) => [1, 2, 3, 4];
        checked::round_to(&x, i32::MIN) => [NAN, NAN];
        checked::isclose(&x, 1, Tolerance::new(NAN, NAN)) => [true, false];
        a.searchsorted(highest, Side::Left) => [7];
        a.searchsorted(NAN, Side::Left) => [7];
        x.var(.., NAN) => [NAN];
        x.nanstd(.., NAN) => [NAN];
        x.cov(NAN) => [NAN];
        x.cov_weighted(NAN, None, None) => [NAN];
        x.std(.., INF) => [INF];
        x.var(.., -INF) => [0.0];
        x.quantiles(&[], .., Linear) => [];
        x.interp(&x, &x, Some(NAN.into()), Some(highest)) => [1.0, 3.0];
        fft::fftfreq(cpu, 1, NAN, F64) => [NAN];
        rng(&a).normal(0, NAN, 1, F64) => [NAN];
        rng(&a).gamma(NAN, 1, 1, F64) => [NAN];
        rng(&a).vonmises(0, NAN, 1, F64) => [NAN];
        rng(&a).integers(u64::MAX.., 1, U64) => [u64::MAX];
        rng(&a).binomial(MAX, 1, 1, I64) => [MAX];
        rng(&a).poisson(1e18, 1, I8) => [i8::MAX];
        rng(&a).geometric(f64::MIN_POSITIVE, 1, I64) => [MAX];
        rng(&a).zipf(INF, 1, I64) => [1];
        rng(&a).multinomial(MAX, &cpu.from_slice(&[0.0, 1.0, 0.0])?, (), I64) => [0, MAX, 0];
        a.delete(Index::slice(Some(MIN), Some(MAX), 1), 0) => [];
        a.delete(Index::slice(Some(MAX), Some(MIN), MIN), 0) => [0, 1, 2, 3, 4, 5];
        x.delete(Index::slice(Some(MIN), Some(MIN), -1), 0) => [1.0, 3.0];
        x.delete(Index::slice(Some(MAX), None, 1), 0) => [1.0, 3.0];
        x.pad(&[(1, 0)], PadMode::Mean(Some(MOST))) => [2.0, 1.0, 3.0];
        x.pad(&[(1, 0)], PadMode::Median(Some(0))) => [NAN, 1.0, 3.0];
        x.as_strided(1, &[MIN])?.flip(0) => [1.0];
        cpu.zeros(1024, U8)?.as_strided((0, 1u64 << 55), &[1, 1000])?.take([-1], 1, Wrap) => [];
        cpu.zeros(1024, U8)?.as_strided((0, 1u64 << 55), &[1, 1000])?.roll(1, 1) => [];
        cpu.zeros(1024, U8)?.as_strided((0, 1u64 << 55), &[1, 1000])?.tile([1, 2]) => [];
        x.index(s![..0])?.vander(1 << 55, false) => [];
        cpu.from_slice(&[u64::MAX])?.choose(&[&x, &-&x], Wrap) => [-1.0, -3.0];
        cpu.from_slice(&[i64::MIN])?.choose(&[&x, &-&x], Clip) => [1.0, 3.0];
        checked::ldexp(&x, MAX) => [INF, INF];
        checked::ldexp(&x, MIN) => [0.0, 0.0];
        checked::gcd(cpu.from_slice(&[i64::MIN])?, 6) => [2];
        x.gradient(NAN, 0, EdgeOrder::First) => [NAN, NAN];
        x.unwrap_phase(0, None, 0) => [1.0, NAN];
        x.var_where(.., NAN, &x.gt(0)) => [NAN];
        x.nanquantiles(&[], .., Linear) => [];
        x.quantiles_weighted(&[], .., &x) => [];
        Ufunc::Subtract.reduce_with(&x.index(s![..0])?, 0, ReduceOptions::default().initial(2)) => [2.0];
        written(&x, |y| blas::gemv(NAN, &swap, &x, 0, y)) => [NAN, NAN];
    }
    Ok(())
}

#[test]
fn every_axis_is_checked() -> Result<()> {
    let a = cpu().ones((3, 3), F32)?;
    let (places, sums) = (a.astype(I64), sum_of_products(F32));
    let calls = table! { (axis: isize)
        a.permute_dims([0, axis]); a.swapaxes(0, axis); a.moveaxis(axis, 0); a.moveaxis(0, axis);
        a.flip(axis); a.squeeze(axis); a.expand_dims(axis); a.diagonal(0, axis, 0);
        a.trace(0, 0, axis); a.sum(axis); a.prod(Axes::keep(axis)); a.mean(axis); a.var(axis, 0);
        a.nanstd(axis, 0); a.min(axis); a.argmax(axis); a.any(axis); a.count_nonzero(axis);
        a.median(axis); a.quantile(0.5, axis, Linear); a.vector_norm(axis, 2);
        a.cumulative_sum(axis); a.cumulative_max(Along::exclusive(axis)); a.diff(1, axis);
        a.sort(axis); a.argsort_descending(axis); a.top_k_values(1, axis);
        a.take([0], axis, Raise); a.take_along_axis(&places, axis);
        written(&a, |a| a.put_along_axis(&places, 0, axis));
        a.roll(1, axis); a.repeat(2, axis); concat(&[&a, &a], axis); stack(&[&a, &a], axis);
        first(a.split(1, axis)); first(a.array_split(2, axis)); first(a.unstack(axis));
        a.ptp(axis); a.average(axis, &a); a.nanmedian(axis); a.nanargmin(axis); a.nancumsum(axis);
        a.quantiles_weighted(&[0.5], axis, &a); a.var_where(axis, 0, &a.gt(0));
        lexsort(&[&a, &a], axis); a.unique_along(axis).map(|found| found.values);
        a.insert(0, 0, axis); a.delete(0, axis); a.sliding_window_view(1, axis);
        a.gradient(1, axis, EdgeOrder::First); a.trapezoid(1, axis); a.unwrap_phase(1, None, axis);
        places.packbits(axis, BitOrder::Big); a.astype(U8).unpackbits(axis, None, BitOrder::Big);
        Ufunc::Subtract.reduce(&a, axis); Ufunc::Hypot.reduce(&a, axis);
        Ufunc::Pow.accumulate(&a, axis); Ufunc::Add.reduceat(&a, [0], axis);
        rng(&a).permuted(&a, axis);
        a.vecdot(&a, axis); a.cross(&a, axis); a.tensordot(&a, (0, axis));
        fft::fft(&a, axis); fft::irfft(&a, axis); fft::fftshift(&a, axis);
        Dht::new(3, 1, 0)?.forward(&a, axis);
        rng(&a).choice(&a, 1, axis, true, None); written(&a, |a| rng(a).shuffle(a, axis));
        first(sums.reduce((&a, &a), axis)); first(sums.scan((&a, &a), axis));
        first(Computation::scan(&sums, [0, axis], false)?.apply((&a, &a)));
        first(Computation::transpose(F32, [0, axis])?.apply(&a));
        ArrayType::new(F32, 2)?.broadcastable(axis)?.empty(a.device(), (1, 1));
    };
    let mut mismatches = Mismatches::default();
    for (text, call) in calls {
        for axis in [MIN, -65, 64, MAX] {
            let check = || fails(call(axis), ErrorKind::Axis, &axis.to_string());
            mismatches.check(format_args!("{text} for {axis}"), check);
        }
    }
    mismatches.assert_none();
    Ok(())
}

#[test]
fn arrays_on_two_devices_never_meet() -> Result<()> {
    let (here, there) = (cpu().ones(3, I32)?, cpu().ones(3, I32)?);
    let (a, row) = (here.view(), here.expand_dims(0)?);
    let (matrix, sums) = (here.outer(&here)?, sum_of_products(I32));
    let calls = table! { (b: &Array)
        checked::add(&a, b); checked::select(b, &a, 0); checked::clip(&a, 0, b);
        checked::isclose(&a, b, Tolerance::default()); a.array_equal(b, false).map(|_| a.view());
        a.index(s![b]); a.index(s![b.gt(0)]); a.take(b, 0, Wrap); a.take_along_axis(b, 0);
        written(&a, |a| a.at(s![..]).set(b)); written(&a, |a| a.at(s![[0, 0, 1]]).add(b));
        written(&a, |a| a.at(s![b.gt(0)]).set(0)); written(&a, |a| a.put_along_axis(b, 0, 0));
        concat(&[&a, b], 0); stack(&[&a, b], 0); first(meshgrid(&[&a, b], MeshIndexing::Xy));
        a.repeat(b, 0); a.searchsorted(b, Side::Left); a.isin(b); a.bincount(Some(b), 0);
        a.interp(b, b, None, None); a.interp(&a, b, None, None);
        a.histogram(Bins::Edges(b), None).map(|found| found.0);
        a.histogram(Bins::Count(2), Some(b)).map(|found| found.0);
        a.histogram(Bins::Edges(&a.index(s![..1])?), Some(b)).map(|found| found.0);
        a.cov_weighted(1, Some(b), None); a.cov_weighted(1, None, Some(b));
        a.matmul(b); a.dot(b); a.vecdot(b, 0); a.outer(b); a.kron(b); a.cross(b, 0);
        a.convolve(b, ConvolveMode::Full); einsum("i,i", &[&a, b]);
        written(&a, |y| blas::gemv(0, &matrix, b, 0, y));
        written(&matrix, |m| blas::ger(1, &a, b, 1, m));
        written(&row, |c| blas::gemm(1, &b.expand_dims(0)?, &matrix, 1, c));
        rng(&a).normal(b, 1, 3, F32); rng(&a).choice(b, 1, 0, true, None);
        rng(&a).choice_indices(3, 1, true, Some(&(b / 3))); written(b, |b| rng(&a).shuffle(b, 0));
        rng(&a).poisson(b, 3, I64); rng(&a).integers_between(0, b, true, 3, I64);
        rng(&a).permuted(b, 0); rng(&a).dirichlet(b, 1, F32);
        rng(&a).multinomial(b, &b.index(s![..1])?, 3, I64);
        rng(&a).multivariate_hypergeometric(&b.index(s![..1])?, b, 3, I64);
        rng(&a).multivariate_normal(b, &uncorrelated(&a)?, 1, F32);
        rng(&a).multivariate_normal(&a, &uncorrelated(b)?, 1, F32);
        a.union1d(b); a.intersect1d(b); a.intersect1d_indices(b).map(|found| found.0);
        a.setdiff1d(b); a.setxor1d(b); a.setdiff1d(&b.index(s![..0])?);
        lexsort(&[&a, b], 0); a.digitize(b, false); a.average(0, b); a.mean_where(0, &b.gt(0));
        a.quantiles_weighted(&[0.5], 0, b); a.choose(&[&a, b], Clip); block(&[[&a], [b]]);
        a.index(s![..0])?.nanquantiles_weighted(&[0.5], 0, &b.index(s![..0])?);
        histogramdd(&[&a, b], &[Bins::Count(2); 2], None).map(|found| found.0);
        a.insert(b, 0, 0); a.insert(0, b, 0); a.delete(b, 0); a.delete(b.gt(0), 0);
        a.linspace_to(b, 2, true); a.geomspace_to(b, 2, true); a.trapezoid(b, 0);
        a.gradient(b, 0, EdgeOrder::Second); a.unwrap_phase(b.sum(0)?, None, 0); polyval(&a, b);
        a.gradient(Spacing::Step(b.sum(0)?.into()), 0, EdgeOrder::First);
        polyfit(&a, b, 0, None, Threshold::Default).map(|found| found.coefficients);
        fit(&matrix, &a, Some(b), Threshold::Default).map(|found| found.coefficients);
        checked::divmod(&a, b).map(|both| both.0); Ufunc::Gcd.outer(&a, b);
        Ufunc::Add.reduceat(&a, b, 0); written(&a, |a| a.at(s![[0, 0, 1]]).apply(Ufunc::Pow, b));
        Ufunc::Gcd.reduce_with(&a, 0, ReduceOptions::default().mask(b));
        Ufunc::Pow.reduce_with(&a, 0, ReduceOptions::default().initial(1).mask(b));
        Ufunc::Pow.reduce_with(&a, 0, ReduceOptions::default().initial(b.sum(0)?));
        first(butterfly(I32).apply((&a, b))); first(sums.reduce((&a, b), 0));
    };
    let mut mismatches = Mismatches::default();
    for (text, call) in calls {
        mismatches.check(text, || {
            call(&here).and_then(|result| result.eval()).map_err(|error| error.to_string())?;
            fails(call(&there), ErrorKind::Device, "to_device")
        });
    }
    mismatches.assert_none();
    Ok(())
}

#[test]
fn a_read_only_target_stops_the_whole_write() -> Result<()> {
    let cpu = cpu();
    let (a, other) = (cpu.arange(0, 4, 1, F32)?.reshape((2, 2))?, cpu.zeros((2, 2), F32)?);
    let (fixed, places) = (a.broadcast_to((2, 2))?, cpu.zeros((2, 2), I64)?);
    let row = other.index(s![0])?;
    assert_refused! {
        ReadOnly: [
            fixed.at(s![0]).set(9);
            fixed.at(s![..0]).set(9);
            fixed.at(s![[0, 0]]).add(9);
            fixed.at(s![places]).maximum(9);
            fixed.at(s![a.gt(0)]).mul(9);
            a.diagonal(0, 0, 1)?.at(s![..]).sub(9);
            a.imag().at(s![..]).set(9);
            fixed.put_along_axis(&places, 9, 0);
            fixed.triu_in_place(1);
            fixed.tril_in_place(-1);
            blas::gemm(1, &a, &a, 0, &fixed);
            blas::gemv(1, &a, &row, 0, &fixed.index(s![0])?);
            blas::ger(1, &row, &row, 0, &fixed);
            fixed.at(s![[0, 0]]).apply(Ufunc::Pow, 2);
            fixed.at(s![[0, 0]]).map(Ufunc::Exp);
            fixed.at(s![a.gt(0)]).map(Ufunc::Exp);
            fixed.at(s![0]).map(Ufunc::Exp);
            a.sliding_window_view(1, 0)?.at(s![..]).set(9);
            a.as_strided(2, &[0])?.at(s![..]).set(9);
            rng(&a).shuffle(&fixed, 0);
            butterfly(F32).call((&other, &fixed, &a, 1 + &a));
        ]
    }
    assert_eq!(a.to_vec::<f32>()?, [0.0, 1.0, 2.0, 3.0]);
    assert_eq!(other.to_vec::<f32>()?, [0.0; 4]);
    Ok(())
}

/// Calls `each` with most operations, as functions of an array of at least two axes. None of them
/// waits for a pass over the elements without first allocating for them.
fn for_each_operation(mut each: impl FnMut(&str, &dyn Fn(&Array) -> Result<Array>)) {
    let zeros = |a: &Array| a.device().zeros((), I64)?.broadcast_to(vec![1; a.ndim()]);
    let last_padded = |a: &Array| [vec![(0, 0); a.ndim() - 1], vec![(1, 2)]].concat();
    let calls = table! { (a: &Array)
        Ok(a.copy_in(Order::F)); Ok(a.real()); Ok(a.imag()); a.ones_like();
        checked::astype(a, ComplexF64); a.reinterpret(U8); a.reshape(-1);
        a.transpose().reshape(-1); a.flip(..); a.squeeze(..); a.moveaxis(-1, 0);
        a.diagonal(0, -2, -1); a.diagonal(0, 0, 1)?.flip(..); a.trace(0, -2, -1);
        a.index(s![..., ..;-2])?.reshape(-1); a.index(s![..., ..;MAX]);
        a.index(s![..., ..;a.shape()[a.ndim() - 1].max(2) - 1])?.reshape((1, -1));
        a.index(s![..., [0, 0]]);
        a.take([-1], -1, Wrap); a.take(zeros(a)?.reshape(())?, -1, Raise);
        a.take_along_axis(&zeros(a)?, -1);
        written(a, |a| a.at(s![..., 0]).set(1)); written(a, |a| a.at(s![..., [0, 0]]).add(1));
        written(a, |a| a.at(s![..., [0, 0]]).mul(2)); written(a, |a| a.triu_in_place(0));
        checked::add(a, a); checked::sqrt(a); checked::select(a, a, 0); checked::round_to(a, 1);
        checked::isclose(a, a, Tolerance::default()); checked::nan_to_num(a, 0.0, None, None);
        a.sum(..); a.sum(-1); a.mean(Axes::keep(-2)); a.var(-1, 0); a.max(-1); a.argmin(..);
        a.all(..); a.vector_norm(-1, 3); a.median(-1); a.median(Axes::keep(-1));
        a.quantile(0.5, -2, Linear); a.cumulative_sum(-1); a.cumulative_max(-2); a.diff(1, -1);
        a.sort(-1); a.argsort(-2); a.top_k_values(1, -1); a.unique_values();
        a.unique_all().map(|found| found.inverse_indices); a.isin(a);
        a.nonzero().map(|mut found| found.swap_remove(a.ndim() - 1));
        a.roll(1, -1); a.roll(1, ..); a.tile(2); a.repeat(2, -1); a.repeat(0, ..); a.triu(0);
        a.pad(&last_padded(a), PadMode::Constant(1.into()));
        a.pad(&last_padded(a), PadMode::Reflect);
        concat(&[a, a], -1); concat(&[a; 5], -2); concat(&[a, a], ..); stack(&[a, a], -1);
        hstack(&[a]); vstack(&[a]); dstack(&[a]); first(a.array_split(1, -1));
        a.matmul(&a.swapaxes(-1, -2)?); a.vecdot(a, -1); a.tensordot(a, (.., ..)); a.outer(a);
        a.kron(a); a.matrix_power(0); a.matrix_power(3);
        einsum("...ij,...ij->...i", &[a, a]); einsum("ii...->i...", &[a]);
        fft::fft(a, -1); fft::rfft(a, Over::axes(-1).lengths(4)); fft::irfft(a, [-2, -1]);
        fft::fftshift(a, ..); harmonic(1, a); rng(a).normal(a, 1, a.shape(), F32);
        rng(a).choice(a, 2, -1, true, None);
        rng(a).permuted(a, -1); rng(a).laplace(a, 1, a.shape(), F32);
        a.ptp(-1); a.average(-1, a); a.var_where(-1, 0, &a.astype(Bool)); a.nancumsum(-1);
        a.nanmedian(-1); a.nanquantile(0.5, -1, Linear); a.unique(); a.union1d(a); a.setxor1d(a);
        a.intersect1d_indices(a).map(|found| found.2); a.setdiff1d(a); lexsort(&[a, a], -1);
        a.unique_along(-1).map(|found| found.values); a.insert(0, 1, -1); a.delete(0, -1);
        a.delete([0, 0], -1); a.insert(zeros(a)?.reshape(1)?, 1, -1); block(&[[a, a]]);
        zeros(a)?.choose(&[a, a], Wrap); a.sliding_window_view(1, -1); a.linspace_to(a, 2, true);
        a.pad(&last_padded(a), PadMode::OddReflect); a.pad(&last_padded(a), PadMode::Mean(Some(2)));
        a.pad(&last_padded(a), PadMode::LinearRamp(1.into()));
        a.gradient(1, -1, EdgeOrder::First); a.trapezoid(1, -1); a.unwrap_phase(1.5, None, -1);
        checked::modf(a).map(|both| both.1); Ufunc::Subtract.reduce(a, -1);
        Ufunc::Hypot.reduce(a, -1); Ufunc::Subtract.accumulate(a, -1);
        Ufunc::Hypot.accumulate(a, -1); Ufunc::Add.reduceat(a, [0, 0], -1);
        Ufunc::Subtract.reduceat(a, [0], -1);
        written(a, |a| a.at(s![..., [0, 0]]).apply(Ufunc::Pow, 2));
        written(a, |a| a.at(s![..., [0, 0]]).map(Ufunc::Square));
        first(butterfly(a.dtype()).apply((a, a)));
        first(sum_of_products(a.dtype()).reduce((a, a), -1));
        first(sum_of_products(a.dtype()).scan((a, a), -1));
    };
    calls.into_iter().for_each(|(text, call)| each(text, call));
}

#[test]
fn leading_axes_up_to_the_limit_change_no_element() -> Result<()> {
    let cpu = cpu();
    let numbers = cpu.from_slice(&[3.0, 1.0, 0.0, 2.0])?;
    let mut mismatches = Mismatches::default();
    for dtype in [U8, F32, ComplexF64] {
        let with_rank =
            |ndim: usize| numbers.astype(dtype).reshape([vec![1; ndim - 2], vec![2, 2]].concat());
        let (few, most) = (with_rank(5)?, with_rank(64)?);
        for_each_operation(|text, call| {
            mismatches.check(format_args!("{text} of {dtype}"), || {
                match (call(&most), call(&few)) {
                    (Ok(got), Ok(want)) => same_elements(&got, &host(&want)),
                    (got, Err(want)) => fails(got, want.kind(), ""),
                    (Err(_), Ok(want)) if want.ndim() > few.ndim() => {
                        fails(call(&most), ErrorKind::Shape, "65 axes")
                    }
                    (Err(error), Ok(_)) => Err(error.to_string()),
                }
            });
        });
    }
    mismatches.assert_none();
    Ok(())
}

#[test]
fn any_view_acts_as_its_copy() -> Result<()> {
    let mut mismatches = Mismatches::default();
    for dtype in [U8, F32] {
        let whole = (cpu().arange(0, 60, 1, I32)? * 7 % 11).astype(dtype).reshape((6, 10))?;
        let views = [
            whole.index(s![4..1;-1, 8..;-3])?,
            whole.index(s![5.., ..;-1])?,
            whole.index(s![..;-1, 3..3])?,
            whole.index(s![6.., ..;-2])?,
            whole.index(s![-1, 7..;-2])?.broadcast_to((4, 4))?,
            whole.index(s![-1, ..;-2])?.sliding_window_view(3, 0)?,
            whole.index(s![3])?.as_strided((1, 3), &[MIN, -7])?,
        ];
        for view in &views {
            let copy = view.copy_in(Order::C);
            for_each_operation(|text, call| {
                let what = format_args!("{text} of {view:?} with strides {:?}", view.strides());
                mismatches.check(what, || match (call(view), call(&copy)) {
                    (Ok(got), Ok(want)) => same_elements(&got, &host(&want)),
                    (got, Err(want)) => fails(got, want.kind(), ""),
                    // Only neighbours in memory can be read as another dtype.
                    (Err(_), Ok(_)) if text.contains("reinterpret") => Ok(()),
                    (Err(error), Ok(_)) => Err(error.to_string()),
                });
            });
        }
    }
    mismatches.assert_none();
    Ok(())
}

/// Empty arrays, and deferred copies of broadcast ones, can have extents that no memory could hold.
#[test]
fn vast_extents_act_as_small_ones_or_are_refused() -> Result<()> {
    let cpu = cpu();
    let mut mismatches = Mismatches::default();
    let shapes =
        |n: usize| [vec![0, n], vec![n, 0], vec![0, 0, n], vec![1, n], vec![1, 1, n], vec![n, 1]];
    for (dtype, vast) in [(U8, MAX as usize - 1), (F32, 1 << 55), (ComplexF64, (1 << 59) - 1)] {
        for (small, vast) in shapes(6).into_iter().zip(shapes(vast)) {
            let filled = |shape| cpu.ones((), dtype)?.broadcast_to(shape).map(|view| view.copy());
            let (small, vast) = (filled(small)?, filled(vast)?);
            for_each_operation(|text, call| {
                let check = || acts_alike(call(&vast), call(&small), vast.size() == 0);
                mismatches.check(format_args!("{text} of {vast:?}"), check);
            });
        }
    }
    mismatches.assert_none();
    Ok(())
}

fn acts_alike(vast: Result<Array>, small: Result<Array>, is_empty: bool) -> Verdict {
    match (vast, small) {
        (Err(error), _) if error.kind() == ErrorKind::OutOfMemory => Ok(()),
        (Err(error), _) if error.to_string().contains("too large to address") => Ok(()),
        (got, Err(want)) => fails(got, want.kind(), ""),
        (Err(error), Ok(_)) => Err(error.to_string()),
        (Ok(got), Ok(want)) => {
            let outline = |a: &Array| (a.dtype(), a.ndim(), a.size() == 0);
            same("the dtype, rank and emptiness", outline(&got), outline(&want))?;
            let is_quick = is_empty && got.size() == want.size();
            if is_quick { same_elements(&got, &host(&want)) } else { Ok(()) }
        }
    }
}
