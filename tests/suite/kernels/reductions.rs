//! Reduction and scan kernels.

use gpuarray::DType::{ComplexF64, F16, F32, I32, I64};
use gpuarray::kernel::{Accumulator, Computation, Parameter, Reduction};
use gpuarray::{Along, Axes, Result, s};

use crate::outcome::{Mismatches, refusals};
use crate::support::{assert_identical, device_ids, devices, is_simulator, launches, pattern};

/// The least and greatest elements, and the flat index of the first greatest.
fn extremes() -> Reduction {
    let first = "a.high > b.high || a.high == b.high && a < b ? a : b";
    let accumulators = [
        Accumulator::new("low", F32, "x[i]", "fmin(a, b)", "INFINITY"),
        Accumulator::new("high", F32, "x", "fmax(a, b)", "-INFINITY"),
        Accumulator::new("place", I64, "i", first, "LONG_MAX"),
    ];
    Reduction::new([Parameter::input("x", F32)], accumulators).unwrap()
}

#[test]
fn several_accumulators_share_one_pass() -> Result<()> {
    for device in devices() {
        let long = if is_simulator(&device) { 300 } else { 70_000 };
        let x = pattern(device, &[3, long, 2], F32, 1) * pattern(device, &[long, 1], F32, 2);
        x.eval()?;
        for axes in [Axes::from(..), 1.into(), (-1).into(), Axes::keep([0, 2])] {
            let low = x.min(axes.clone())?;
            let bare = launches(device, || low.eval());
            let found = extremes().reduce(&x, axes.clone())?;
            assert_eq!(launches(device, || found.iter().try_for_each(|part| part.eval())), bare);
            assert_identical(&(&found[0] + 0), &(low + 0), "low");
            assert_identical(&(&found[1] + 0), &(x.max(axes)? + 0), "high");
        }
        assert_identical(&extremes().reduce(&x, ..)?[2], &x.argmax(..)?, "the place");
    }
    Ok(())
}

#[test]
fn inputs_broadcast_and_accumulate_in_the_given_dtype() -> Result<()> {
    let parameters =
        [Parameter::input("x", F16), Parameter::input("y", I32), Parameter::scalar("k", F32)];
    let dot =
        Reduction::new(parameters, [Accumulator::new("dot", F32, "k * x * y", "a + b", "0")])?;
    for device in devices() {
        let (x, y) = (pattern(device, &[50, 1], F16, 1), pattern(device, &[7], I32, 2));
        let want = (x.astype(F32) * y.astype(F32) * 1001).sum(0)?;
        assert_identical(&dot.reduce((&x, &y, 1001), 0)?[0], &want, "dot");
        let empty = dot.reduce((x.index(s![..0])?, &y, 1), 0)?;
        assert_eq!(empty[0].to_vec::<f32>()?, [0.0; 7]);
        assert_eq!(extremes().reduce(&device.empty(0, F32)?, ..)?[0].item::<f32>()?, f32::INFINITY);
    }
    Ok(())
}

/// The recurrence `state = factor * state + term`, whose operator does not commute.
fn recurrence() -> Reduction {
    let accumulators = [
        Accumulator::new("gain", I64, "factor", "a * b", "1"),
        Accumulator::new("state", I64, "term", "b.gain * a + b", "0"),
    ];
    Reduction::new(["factor", "term"].map(|name| Parameter::input(name, I64)), accumulators)
        .unwrap()
}

fn recur(factors: Vec<i64>, terms: Vec<i64>) -> Vec<i64> {
    let step = |state: &mut i64, (factor, term): (i64, i64)| {
        *state = state.wrapping_mul(factor).wrapping_add(term);
        Some(*state)
    };
    factors.into_iter().zip(terms).scan(0, step).collect()
}

#[test]
fn a_scan_keeps_the_order_of_its_operands() -> Result<()> {
    for device in devices() {
        for length in [1, 77, if is_simulator(&device) { 700 } else { 90_001 }] {
            let factors = pattern(device, &[length], I64, 1) * 2 + 1;
            let terms = pattern(device, &[length], I64, 2);
            let want = recur(factors.to_vec()?, terms.to_vec()?);
            assert_eq!(recurrence().scan((&factors, &terms), 0)?[1].to_vec::<i64>()?, want);
            let before = recurrence().scan((&factors, &terms), Along::exclusive(0))?;
            assert_eq!(before[1].to_vec::<i64>()?, [&[0], &want[..length - 1]].concat());
        }
    }
    Ok(())
}

#[test]
fn a_scan_over_several_axes_takes_them_as_one_sequence() -> Result<()> {
    let scan = Computation::scan(&recurrence(), [2, 0], false)?;
    for device in devices() {
        let [factors, terms] = [1, 2].map(|seed| pattern(device, &[3, 2, 4], I64, seed));
        let states = scan.apply((&factors, &terms))?.remove(1);
        let line = |array: &gpuarray::Array| array.index(s![.., 1])?.transpose().to_vec::<i64>();
        assert_eq!(line(&states)?, recur(line(&factors)?, line(&terms)?));
    }
    Ok(())
}

#[test]
fn the_widest_accumulators_fit_a_small_device() -> Result<()> {
    let sum =
        |k: i32| Accumulator::new(&format!("s{k}"), ComplexF64, &format!("x * {k}"), "a + b", "0");
    let sums = Reduction::new([Parameter::input("x", F32)], (0..8).map(sum))?;
    for id in device_ids() {
        let (device, _) = crate::rigged::rigged(id, |info| info.local_memory = 16 << 10);
        let x = pattern(device, &[40, 9], F32, 1);
        let seven = (&x * 7).astype(ComplexF64);
        assert_identical(&sums.reduce(&x, 0)?[7], &seven.sum(0)?, "the sum");
        assert_identical(&sums.scan(&x, 0)?[7], &seven.cumulative_sum(0)?, "the running sum");
    }
    Ok(())
}

#[test]
fn bad_reductions_are_refused() {
    const OP: &str = "reduction kernel";
    let mut mismatches = Mismatches::default();
    let with = |map, combine, neutral| {
        Reduction::new(
            [Parameter::input("x", F32)],
            [Accumulator::new("t", F32, map, combine, neutral)],
        )
    };
    let x = crate::support::cpu().zeros(3, F32).unwrap();
    refusals! { mismatches;
        with("y", "a + b", "0") => Compile [OP, "the map of `t`", "column 1"];
        with("x", "a + x", "0") => Compile [OP, "the combine of `t`", "column 5"];
        with("x", "a.u", "0") => Compile [OP, "no member `u`"];
        with("x", "a = b", "0") => Compile [OP, "only be read"];
        with("x", "a + b", "i") => Compile [OP, "the neutral of `t`"];
        Reduction::new([Parameter::input("x", F32)], []) => Value [OP, "1 to 8"];
        extremes().reduce(&x, 1) => Axis [OP, "axis 1"];
        extremes().scan(&x, 1) => Axis ["scan kernel", "axis 1"];
    }
    mismatches.assert_none();
}
