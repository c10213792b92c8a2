//! Quantile methods, weights, masks, bin rules and grids. The Python tests compare more of their
//! cases with NumPy.

use gpuarray::DType::{Bool, ComplexF32, F32, I32};
use gpuarray::QuantileMethod::*;
use gpuarray::{Array, Axes, BinRule, Bins, Result, histogramdd, histogramdd_density};

use crate::outcome::{Mismatches, refusals};
use crate::sets::quick_devices;
use crate::support;

const NAN: f32 = f32::NAN;

#[track_caller]
fn assert_close(got: Result<Array>, want: &[f32]) {
    let got = got.and_then(|got| got.astype(F32).to_vec::<f32>()).unwrap();
    let is_close =
        |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-5 * b.abs() || a.is_nan() && b.is_nan();
    assert!(got.len() == want.len() && got.iter().zip(want).all(is_close), "{got:?} for {want:?}");
}

#[test]
fn each_method_gives_numpys_quantiles_with_or_without_nan() -> Result<()> {
    let q = [0.0, 0.25, 0.5, 0.8];
    let table = [
        (InvertedCdf, [15.0, 20.0, 27.0, 40.0]),
        (AveragedInvertedCdf, [15.0, 20.0, 31.0, 40.0]),
        (ClosestObservation, [15.0, 20.0, 27.0, 40.0]),
        (InterpolatedInvertedCdf, [15.0, 17.5, 27.0, 39.0]),
        (Hazen, [15.0, 20.0, 31.0, 43.0]),
        (Weibull, [15.0, 18.75, 31.0, 46.0]),
        (MedianUnbiased, [15.0, 19.5833, 31.0, 44.0]),
        (NormalUnbiased, [15.0, 19.6875, 31.0, 43.75]),
        (Linear, [15.0, 21.75, 31.0, 40.0]),
    ];
    for device in quick_devices() {
        let a = device.from_slice(&[35, 15, 50, 20, 40, 27])?;
        let gappy = device.from_slice(&[35.0, NAN, 15.0, 50.0, 20.0, NAN, 40.0, 27.0])?;
        for (method, want) in table {
            assert_close(a.quantiles(&q, .., method), &want);
            assert_close(gappy.nanquantiles(&q, .., method), &want);
            assert_close(gappy.quantile(0.0, .., method), &[NAN]);
        }
    }
    Ok(())
}

#[test]
fn each_line_skips_its_own_nan_without_waiting() -> Result<()> {
    for device in quick_devices() {
        let lines = [[4.0, 1.0, 2.0], [NAN, 5.0, 3.0], [NAN, f32::MAX, NAN], [NAN; 3]];
        let a = device.from_slice(lines.as_flattened())?.reshape((4, 3))?;
        let before = device.stats().bytes_downloaded();
        let (medians, upper) = (a.nanmedian(1)?, a.transpose().nanquantile(0.75, 0, Linear)?);
        gpuarray::eval(&[&medians, &upper])?;
        assert_eq!((device.stats().bytes_downloaded(), upper.dtype()), (before, F32));
        assert_close(Ok(medians), &[2.0, 4.0, f32::MAX, NAN]);
        assert_close(Ok(upper), &[3.0, 4.5, f32::MAX, NAN]);
        assert_close(a.nanprod(1), &[8.0, 15.0, f32::MAX, 1.0]);
        assert_eq!(a.nanargmin(0)?.to_vec::<i64>()?, [0, 0, 0]);
        assert_eq!(a.nanargmax(0)?.to_vec::<i64>()?, [0, 2, 1]);
        assert_close(device.zeros((0, 2), F32)?.nanquantile(0.5, 0, Lower), &[NAN; 2]);
    }
    Ok(())
}

#[test]
fn whole_weights_count_as_repeats() -> Result<()> {
    for device in quick_devices() {
        let a = device.from_slice(&[7.0, 1.0, 4.0, 9.0, 3.0, 8.0, 2.0, NAN])?.reshape((2, 4))?;
        let weights = device.from_slice(&[3, 0, 1, 4])?;
        let (repeated, q) = (a.repeat(&weights, 1)?, [0.0, 0.125, 0.5, 0.75, 1.0]);
        let want = |result: Result<Array>| result?.to_vec::<f32>();
        let plain = want(repeated.quantiles(&q, 1, InvertedCdf))?;
        assert_close(a.quantiles_weighted(&q, 1, &weights), &plain);
        let skipping = want(repeated.nanquantiles(&q, 1, InvertedCdf))?;
        assert_close(a.nanquantiles_weighted(&q, 1, &weights), &skipping);
        assert_close(a.average(1, &weights), &want(repeated.mean(1))?);
        let (_, totals) = a.average_and_weight(Axes::keep(1), &weights)?;
        assert_eq!(totals.shape(), [2, 1]);
        assert_close(Ok(totals), &[8.0, 8.0]);
    }
    Ok(())
}

#[test]
fn a_mask_hides_any_value() -> Result<()> {
    for device in quick_devices() {
        let a =
            device.from_slice(&[1e6, NAN, 1e6 + 4.0, 2.0, f32::INFINITY, 8.0])?.reshape((2, 3))?;
        let mask = device.from_slice(&[true, false, true])?;
        assert_close(a.mean_where(1, &mask), &[1e6 + 2.0, 5.0]);
        assert_close(a.var_where(1, 1, &mask), &[8.0, 18.0]);
        assert_close(a.std_where(1, 0, &mask), &[2.0, 3.0]);
        assert_close(a.mean_where(0, &mask), &[5e5 + 1.0, NAN, 5e5 + 6.0]);
    }
    Ok(())
}

#[test]
fn each_rule_gives_numpys_number_of_bins() -> Result<()> {
    let skewed = Vec::from_iter((0..200).map(|k| (k * k % 1009 * k) as f32));
    for device in quick_devices() {
        let a = device.from_slice(&skewed)?;
        for (rule, count) in [
            (BinRule::Auto, 9),
            (BinRule::FreedmanDiaconis, 9),
            (BinRule::Doane, 12),
            (BinRule::Scott, 7),
            (BinRule::Stone, 61),
            (BinRule::Rice, 12),
            (BinRule::Sturges, 9),
            (BinRule::Sqrt, 15),
        ] {
            assert_eq!(a.histogram_bin_edges(Bins::Rule(rule))?.size(), count + 1, "{rule:?}");
            assert_eq!(a.zeros_like()?.histogram_bin_count(rule, None)?, 1);
        }
    }
    Ok(())
}

#[test]
fn a_point_counts_only_within_the_edges_of_every_axis() -> Result<()> {
    for device in quick_devices() {
        let x = device.from_slice(&[0.0, 1.0, 2.0, 2.0, NAN, 1.0, 3.0])?;
        let y = device.from_slice(&[0, 1, 5, 4, 1, 6, 1])?;
        let (edges, weights) = (device.from_slice(&[0, 1, 5])?, device.arange(1, 8, 1, I32)?);
        let bins = [Bins::Range(2, 0.0, 2.0), Bins::Edges(&edges)];
        let (counts, found) = histogramdd(&[&x, &y], &bins, None)?;
        assert_eq!(counts.shape(), [2, 2]);
        assert_close(Ok(counts), &[1.0, 0.0, 0.0, 3.0]);
        assert_close(Ok(found[0].view()), &[0.0, 1.0, 2.0]);
        let density = histogramdd_density(&[&x, &y], &bins, Some(&weights))?.0;
        assert_close(Ok(density), &[0.1, 0.0, 0.0, 0.225]);
    }
    Ok(())
}

#[test]
fn errors_name_the_operation_and_the_values() -> Result<()> {
    let (cpu, mut mismatches) = (support::cpu(), Mismatches::default());
    let (a, v, elsewhere) =
        (cpu.ones((2, 3), F32)?, cpu.ones(3, F32)?, support::cpu().ones(3, F32)?);
    let (two, auto) = (Bins::Count(2), Bins::Rule(BinRule::Auto));
    let (zeros, complex) = (v.zeros_like()?, v.astype(ComplexF32));
    refusals! { mismatches;
        a.nanquantile(2.0, .., Hazen) => Value ["nanquantile", "2"];
        a.nanmedian(2) => Axis ["nanmedian", "axis 2"];
        (&a * NAN).nanargmax(0) => Value ["nanargmax", "only NaN"];
        a.quantiles_weighted(&[0.5], 0, &v) => Shape ["quantiles_weighted", "(3,)", "(2, 3)"];
        a.quantiles_weighted(&[0.5], 1, &-&v) => Value ["quantiles_weighted", "negative"];
        a.nanquantiles_weighted(&[0.5], 1, &zeros) => Value ["nanquantiles_weighted", "all 0"];
        a.quantiles_weighted(&[0.5], 1, &complex) => DType ["quantiles_weighted", "complex64"];
        a.average(.., &v) => Shape ["average", "(3,)", "(2, 3)"];
        v.average(.., &elsewhere) => Device ["average"];
        a.astype(Bool).ptp(..) => DType ["ptp", "bool"];
        a.mean_where(0, &v) => DType ["mean", "float32"];
        v.var_where(0, 0, &a.astype(Bool)) => Shape ["var", "(2, 3)"];
        v.histogram(auto, Some(&v)) => DType ["histogram", "weights"];
        (&v * NAN).histogram_bin_edges(auto) => Value ["histogram_bin_edges", "NaN"];
        histogramdd(&[] as &[Array], &[], None) => Value ["histogramdd"];
        histogramdd(&[&v, &v], &[two], None) => Value ["histogramdd", "1 for 2"];
        histogramdd(&[&v, &a], &[two, two], None) => Shape ["histogramdd", "(3,)", "(2, 3)"];
        histogramdd(&[&v, &elsewhere], &[two, two], None) => Device ["histogramdd"];
        histogramdd(&[&v; 9], &[Bins::Count(999); 9], None) => Shape ["histogramdd"];
    }
    mismatches.assert_none();
    Ok(())
}
