//! Operations of several launches, with a fault at each. Their inputs are pending or given up, and
//! their results go into part of another array, so that buffers are taken over and written in place.

use gpuarray::DType::{ComplexF32, F32, I32, I64};
use gpuarray::kernel::{Elementwise, Parameter};
use gpuarray::random::Generator;
use gpuarray::{Array, Bins, DType, PadMode, Result, Ufunc, blas, concat, fft, s};

use super::injection::{Injector, contents};
use crate::families::FAMILIES;
use crate::support::{self, pattern};

/// It may write its operands, and gives its results.
pub type Operation = fn(&[Array]) -> Result<Vec<Array>>;

fn check(
    injector: &Injector,
    name: &str,
    operands: impl Fn() -> Vec<Array>,
    operation: impl Fn(&[Array]) -> Result<Vec<Array>>,
) {
    let all_contents = |arrays: &[Array]| -> Vec<_> {
        arrays.iter().map(|array| contents(array).unwrap()).collect()
    };
    // The first operand is dropped before anything is read.
    let kept =
        |operands: Vec<Array>, results| operands.into_iter().skip(1).chain(results).collect();
    let (before, unharmed) = (all_contents(&operands()), operands());
    let results: Vec<_> = operation(&unharmed).unwrap();
    let after: Vec<_> = kept(unharmed, results);
    let wanted = all_contents(&after);
    drop(after);
    injector.fail_every_call(&operands, |operands| {
        let unchanged = || injector.assert_holds(&operands, &before, name);
        let results = injector.retrying(|| operation(&operands), unchanged);
        let arrays: Vec<_> = kept(operands, results.unwrap_or_else(|e| panic!("{name}: {e}")));
        arrays.iter().for_each(|array| injector.retrying(|| array.eval(), || ()).unwrap());
        injector.assert_holds(&arrays, &wanted, name);
    });
}

fn injectors() -> impl Iterator<Item = Injector> {
    let injectors = support::device_ids().iter().map(|id| Injector::new(id, true));
    injectors.filter(|injector| !support::is_slow_to_compile(&injector.device))
}

/// The simulator is slow, so it takes only two small operations.
fn takes(injector: &Injector, name: &str) -> bool {
    let is_sample = ["tiny products", "transform into a part"].contains(&name);
    is_sample || !support::is_simulator(&injector.device) || support::is_long_search()
}

#[test]
fn every_template_survives_a_fault_at_any_call() {
    for injector in injectors() {
        let device = injector.device;
        for family in FAMILIES.iter().filter(|family| takes(&injector, family.name)) {
            let dtype = if family.name.contains("transforms") { ComplexF32 } else { F32 };
            let input = || pattern(device, &family.shape(), dtype, 1);
            check(&injector, family.name, || vec![input()], |x| Ok(vec![(family.program)(&x[0])?]));
            let like =
                (family.program)(&(input() + 1)).map(|y| (y.shape().to_vec(), y.dtype())).unwrap();
            let target = || pattern(device, &[&[2], &like.0[..]].concat(), like.1, 2);
            check(
                &injector,
                family.name,
                || vec![input() + 1, target()],
                |x| x[1].at(s![1]).add((family.program)(&x[0])?).map(|()| Vec::new()),
            );
        }
        injector.report(true);
    }
}

fn nothing(written: Result<()>) -> Result<Vec<Array>> {
    written.map(|()| Vec::new())
}

fn places(x: &Array) -> Array {
    x.real().astype(I64).abs()
}

/// `x += y` and `y -= x`, at once.
fn mixer() -> Result<Elementwise> {
    Elementwise::new(["x", "y"].map(|name| Parameter::in_out(name, F32)), "x += y; y -= x")
}

pub const COMPOSITES: &[(&str, DType, Operation)] = &[
    ("scatter", I32, |x| nothing(x[1].at(s![places(&x[0]), 2]).set(&x[0]))),
    ("scatter-add", F32, |x| nothing(x[1].at(s![places(&x[0]), 1]).add(&x[0]))),
    ("narrow scatter-add", DType::I8, |x| nothing(x[1].at(s![places(&x[0]), 1]).add(&x[0]))),
    ("scatter-multiply", I64, |x| nothing(x[1].at(s![places(&x[0]), 0]).mul(&x[0]))),
    ("scatter-maximum", F32, |x| nothing(x[1].at(s![places(&x[0]), 0]).maximum(&x[0]))),
    ("scatter in order", I32, |x| nothing(x[1].at(s![places(&x[0]), 0]).apply(Ufunc::Lcm, &x[0]))),
    ("masked write", F32, |x| nothing(x[1].at(s![x[0].gt(0)]).set(x[0].index(s![x[0].gt(0)])?))),
    ("put_along_axis", I32, |x| nothing(x[1].put_along_axis(&places(&x[0]), &x[0], 1))),
    ("shift", I32, |x| nothing(x[1].at(s![1..]).add(x[1].index(s![..-1])?))),
    ("two outputs", F32, |x| nothing(mixer()?.call((x[1].index(s![0])?, x[2].index(s![1])?)))),
    ("two outputs that overlap", F32, |x| {
        nothing(mixer()?.call((x[1].index(s![1..])?, x[1].index(s![..-1])?)))
    }),
    ("gemm", F32, |x| nothing(blas::gemm(2, &x[0], &x[2], 3, &x[1]))),
    ("gemm into a part", F32, |x| {
        nothing(blas::gemm(2, &x[0].index(s![1..])?, &x[2], 3, &x[1].index(s![1..])?))
    }),
    ("transform into a part", ComplexF32, |x| {
        nothing(x[1].at(s![2..6, ..4]).set(fft::fft(&x[1].index(s![..4, ..4])?, [0, 1])?))
    }),
    ("transform of two axes", ComplexF32, |x| Ok(vec![fft::fft(&x[0], [0, 1])?.round() + 0])),
    ("triangle", I32, |x| nothing(x[1].index(s![1.., 1..])?.triu_in_place(0))),
    ("shuffle", I32, |x| nothing(Generator::new(x[1].device(), 1).shuffle(&x[1], 0))),
    ("unique", I32, |x| x[0].unique_counts().map(|(values, counts)| vec![values, counts])),
    ("histogram", F32, |x| Ok(vec![x[0].histogram(Bins::Count(4), None)?.0])),
    ("median", F32, |x| Ok(vec![x[0].median(0)?])),
    ("repeat", I32, |x| Ok(vec![x[0].repeat(places(&x[1].index(s![0])?), 1)?])),
    ("concat", I32, |x| Ok(vec![concat(x, 1)?])),
    ("two results", F32, |x| Ok(<[_; 2]>::from(x[0].frexp()).into())),
    ("running fold in order", I32, |x| {
        Ok(vec![Ufunc::Subtract.accumulate(&x[0].reshape(-1)?, 0)?])
    }),
    ("reduceat", I32, |x| Ok(vec![Ufunc::Add.reduceat(&x[0].reshape(-1)?, [0, 3, 60], 0)?])),
    ("unique rows", I32, |x| {
        x[0].index(s![.., ..2])?.unique_along(0).map(|all| vec![all.values, all.inverse_indices])
    }),
    ("computed borders", I32, |x| Ok(vec![x[0].pad(&[(1, 2)], PadMode::Maximum(None))?])),
    ("multinomial", F32, |x| {
        let chances = x[0].device().full(4, 0.25, F32)?;
        Ok(vec![Generator::new(x[0].device(), 1).multinomial(9, &chances, 2, I64)?])
    }),
    ("to the cpu and back", I32, |x| {
        Ok(vec![x[0].to_device(support::shared_cpu())?.to_device(x[0].device())?])
    }),
];

#[test]
fn writes_and_composites_survive_a_fault_at_any_call() {
    for injector in injectors() {
        for &(name, dtype, operation) in COMPOSITES.iter().filter(|case| takes(&injector, case.0)) {
            let operand = |seed| pattern(injector.device, &[8, 8], dtype, seed);
            check(&injector, name, || vec![operand(1) + 0, operand(2), operand(3)], operation);
        }
        injector.report(true);
    }
}
