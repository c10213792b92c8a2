//! On a device with no f64, what NumPy would infer as f64 is f32, and only a named f64 is refused.

use gpuarray::DType::{ComplexF32, ComplexF64, F32, F64, I8, I32, I64, U64};
use gpuarray::linalg::Threshold;
use gpuarray::random::{Covariance, Factoring, Generator};
use gpuarray::{
    Array, BinRule, Bins, ConvolveMode, Device, EdgeOrder, ErrorKind, PadMode, QuantileMethod,
    Result, Side, Tolerance, Ufunc, Window, checked, concat, dht, einsum, fft, histogramdd,
    polynomial,
};
use gpuarray_core::internal::{BinaryOp, binary};

use crate::rigged::without_f64;
use crate::support::{self, assert_identical};

/// Each takes four i32 and four f32, and gives f64 or complex f64 in NumPy.
const INFERRING: &[fn(&Array, &Array) -> Result<Array>] = &[
    |i, _| checked::divide(i, 2),
    |i, _| checked::sqrt(i),
    |i, _| checked::pow(i, 1.5),
    |i, x| checked::add(i, x),
    |i, _| checked::add(i.astype(U64), i),
    |i, _| checked::select(&i.gt(1), 0.5, 2),
    |i, _| checked::clip(i, 0.5, 2.5),
    |i, x| concat(&[i, x], 0),
    |i, _| i.mean(..),
    |i, _| i.nanstd(.., 1),
    |i, _| i.median(..),
    |i, _| i.quantile(0.4, .., QuantileMethod::Linear),
    |_, x| x.quantiles(&[0.1, 0.4], .., QuantileMethod::Linear),
    |i, _| Ok(i.histogram_density(Bins::Count(2), None)?.0),
    |i, x| i.bincount(Some(x), 0),
    |_, x| x.cov(1),
    |i, x| x.cov_weighted(1, Some(i), None),
    |_, x| x.corrcoef(),
    |i, x| x.interp(i, x, None, None),
    |i, x| i.matmul(x),
    |i, x| i.vecdot(x, 0),
    |i, x| einsum("i,j", &[i, x]),
    |i, x| i.convolve(x, ConvolveMode::Full),
    |i, _| i.vector_norm(0, 2),
    |i, _| fft::fft(i, 0),
    |i, _| dht::harmonic(2, i),
    |_, x| checked::float_power(x, 2),
    |i, _| checked::i0(i),
    |i, _| Ok(checked::frexp(i)?.0),
    |i, _| Ufunc::Hypot.reduce(i, 0),
    |i, x| x.average(0, i),
    |i, x| i.var_where(0, 1, &x.gt(1)),
    |_, x| x.nanquantiles(&[0.1, 0.4], .., QuantileMethod::Hazen),
    |i, x| Ok(histogramdd(&[i, x], &[Bins::Count(2), Bins::Range(2, 0.0, 3.0)], Some(x))?.0),
    |i, x| i.gradient(x, 0, EdgeOrder::Second),
    |i, _| i.trapezoid(0.5, 0),
    |i, _| i.unwrap_phase(1.5, None, 0),
    |i, x| i.linspace_to(x, 3, true),
    |i, x| x.geomspace_to(&(i + 1), 3, true),
    |_, x| x.vander(3, false),
    |i, x| i.union1d(x),
    |i, x| Ok(polynomial::polyfit(x, i, 1, None, Threshold::Default)?.coefficients),
];

fn inputs(device: Device) -> Result<[Array; 2]> {
    Ok([device.from_slice(&[0, 1, 2, 4])?, device.from_slice(&[0.5f32, 3.0, 1.25, 2.0])?])
}

#[test]
fn inferred_floats_take_32_bits() -> Result<()> {
    let (cpu, tolerance) = (support::cpu(), Tolerance::new(1e-5, 1e-6));
    let [wide_i, wide_x] = inputs(cpu)?;
    for id in support::device_ids() {
        let [i, x] = inputs(without_f64(id))?;
        for (number, call) in INFERRING.iter().enumerate() {
            let (got, want) = (call(&i, &x)?.to_device(cpu)?, call(&wide_i, &wide_x)?);
            let dtypes = (want.dtype(), got.dtype());
            assert!(
                matches!(dtypes, (F64, F32) | (ComplexF64, ComplexF32)),
                "{number}: {dtypes:?}"
            );
            assert!(got.allclose(&want, tolerance)?, "{number} on {id}: {got}, not {want}");
        }
        assert_eq!(i.searchsorted(&x, Side::Left)?.to_vec::<i64>()?, [1, 3, 2, 2]);
        assert!(i.allclose(&i, tolerance)?);
    }
    Ok(())
}

/// Each takes the same, and gives no f64, but would work in it.
const PASSING_THROUGH: &[fn(&Array, &Array) -> Result<Array>] = &[
    |i, x| x.quantiles_weighted(&[0.0, 0.3, 1.0], .., i),
    |i, _| Ok(i.histogram(Bins::Rule(BinRule::Auto), None)?.0),
    |i, _| Ok(i.histogram(Bins::Rule(BinRule::Doane), None)?.0),
    |_, x| x.device().full((), x.histogram_bin_count(BinRule::Stone, Some([0.0, 4.0]))?, I64),
    |_, x| x.pad(&[(2, 1)], PadMode::LinearRamp(0.5.into())),
    |i, _| i.pad(&[(1, 1)], PadMode::Mean(None)),
    |_, x| x.std_where(0, 0.5, &x.gt(1)),
    |_, x| x.gradient(0.5, 0, EdgeOrder::Second),
    |i, x| checked::ldexp(x, i),
    |_, x| x.device().geomspace(1..=1000, 4, F32),
    |_, x| x.device().window(Window::Kaiser(5.0), 5, F32),
    |_, x| rng(x).dirichlet(x, 2, F32)?.sum(-1),
    |i, x| rng(x).multinomial(9, &(i / 7), 2, I32)?.sum(-1),
    |i, x| rng(x).multivariate_hypergeometric(i, 7, 2, I64),
    |i, x| rng(x).negative_binomial(i + 1, 1, 4, I64),
    |i, x| {
        let covariance = Covariance::new(&i.zeros_like()?.diag(0)?, Factoring::Eigh)?;
        rng(x).multivariate_normal(i, &covariance, 2, F32)
    },
];

fn rng(beside: &Array) -> Generator {
    Generator::new(beside.device(), 1)
}

#[test]
fn narrow_results_need_no_f64_on_the_way() -> Result<()> {
    let (cpu, tolerance) = (support::cpu(), Tolerance::new(1e-5, 1e-6));
    let ([i, x], [wide_i, wide_x]) = (inputs(without_f64("cpu"))?, inputs(cpu)?);
    for (number, call) in PASSING_THROUGH.iter().enumerate() {
        let (got, want) = (call(&i, &x)?.to_device(cpu)?, call(&wide_i, &wide_x)?);
        assert_eq!(got.dtype(), want.dtype(), "{number}");
        assert!(got.allclose(&want, tolerance)?, "{number}: {got}, not {want}");
    }
    Ok(())
}

#[test]
fn integers_lose_no_digits_to_a_comparison_or_a_rounding() -> Result<()> {
    use BinaryOp::*;
    let host = [-16_777_217, -250, -150, -1, 0, 1, 50, 149, 16_777_216, 16_777_217, 1_700_000_051];
    let (narrow, wide) = (without_f64("cpu").from_slice(&host)?, support::cpu().from_slice(&host)?);
    let bounds = [0.5, -0.5, 1.0, 16_777_216.0, 16_777_216.5, 1e300, f64::NEG_INFINITY, f64::NAN];
    for op in [Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual] {
        for bound in bounds {
            let what = format!("{op:?} {bound}");
            assert_identical(&binary(op, &narrow, bound)?, &binary(op, &wide, bound)?, &what);
            assert_identical(&binary(op, bound, &narrow)?, &binary(op, bound, &wide)?, &what);
        }
    }
    for (dtype, decimals) in [(I32, -1), (I64, -2), (I64, -30), (I8, -3)] {
        let [got, want] = [&narrow, &wide].map(|x| x.astype(dtype).round_to(decimals));
        assert_identical(&got, &want, &format!("{dtype} to {decimals} places"));
    }
    Ok(())
}

#[test]
fn a_named_f64_is_refused() -> Result<()> {
    let device = without_f64("cpu");
    let [i, x] = inputs(device)?;
    assert_eq!(device.info().default_float(), F32);
    let refusals = [
        device.zeros(2, ComplexF64),
        device.from_slice(&[1.0f64]),
        support::cpu().ones(2, F64)?.to_device(device),
        checked::astype(&x, F64),
        i.mean_as(.., F64),
        x.cov_as(1, F64),
    ];
    for error in refusals.map(Result::unwrap_err) {
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.to_string().contains("cpu has no "), "{error}");
    }
    Ok(())
}
