//! Norms and the products beside matmul, against `tests/fixtures/linalg.py`.

use gpuarray::{Array, Axes, Complex, DType, Device, Order, Result, f16};
use serde_json::Value;

use crate::fixture::{self, list, text};
use crate::outcome::{Mismatches, axes, compare, integer, integers, refusals, sample, upload};
use crate::support::{self, is_slow_to_compile, pattern};

/// The same elements in the given one of three layouts.
pub fn laid_out(a: Array, layout: usize) -> Result<Array> {
    let a = match layout {
        0 => a,
        1 => a.copy_in(Order::F),
        _ => a.flip(..)?.copy().flip(..)?,
    };
    a.eval().map(|()| a)
}

fn run(device: Device, case: &Value, layout: usize) -> Result<Array> {
    let (op, over) = (text(&case["op"]), &case["axes"]);
    let a = laid_out(upload(device, &case["a"]), layout)?;
    if op == "vector_norm" {
        let over = if case["keep"] == true { Axes::keep(axes(over)) } else { axes(over) };
        let order = case["order"].as_f64().unwrap_or_else(|| text(&case["order"]).parse().unwrap());
        return a.vector_norm(over, order);
    }
    let b = laid_out(upload(device, &case["b"]), 2 * layout % 3)?;
    match op {
        "vecdot" => a.vecdot(&b, integer(over)),
        "outer" => a.outer(&b),
        "dot" => a.dot(&b),
        _ if over.is_number() => a.tensordot(&b, integer(over)),
        _ => a.tensordot(&b, (integers(&over[0]), integers(&over[1]))),
    }
}

/// Runs the cases of `op` in each layout, at most `most` on a device that compiles.
fn matches_numpy(op: &str, most: usize) {
    let (fixture, mut mismatches) = (fixture::load("linalg"), Mismatches::default());
    let cases: Vec<_> =
        list(&fixture[op]).iter().flat_map(|case| [0, 1, 2].map(|layout| (case, layout))).collect();
    for device in support::devices() {
        // Oclgrind takes a second over a matmul template, which has tests of its own.
        let is_matmul = matches!(op, "dot" | "tensordot");
        let most = if is_matmul && support::is_simulator(&device) { 4 } else { most };
        for &(case, layout) in sample(device, &cases, most) {
            let what = format_args!("{case} in layout {layout} on {device}");
            mismatches.check(what, || compare(run(device, case, layout), &case["want"]));
        }
    }
    mismatches.assert_none();
}

#[test]
fn norms_match_numpy() {
    matches_numpy("vector_norm", 40);
}

#[test]
fn vecdot_matches_numpy() {
    matches_numpy("vecdot", 24);
}

#[test]
fn outer_matches_numpy() {
    matches_numpy("outer", 12);
}

#[test]
fn dot_matches_numpy() {
    matches_numpy("dot", 16);
}

#[test]
fn tensordot_matches_numpy() {
    matches_numpy("tensordot", 16);
}

#[test]
fn halves_are_rounded_only_at_the_end() -> Result<()> {
    for device in support::devices().into_iter().filter(|device| !is_slow_to_compile(device)) {
        // Each product overflows f16.
        let a = device.from_slice(&[300.0, -300.0, 1.0].map(f16::from_f32))?;
        assert_eq!(a.vecdot(&a.abs(), 0)?.item::<f16>()?, f16::ONE);
        let ones = device.ones(3000, DType::F16)?;
        assert_eq!(ones.vector_norm(0, 0)?.item::<f16>()?, f16::from_f32(3000.0));
    }
    Ok(())
}

#[test]
fn norms_and_vecdot_take_pending_operands_in_one_pass() -> Result<()> {
    for device in support::devices().into_iter().filter(|device| !is_slow_to_compile(device)) {
        let a = pattern(device, &[6, 20], DType::ComplexF32, 1);
        let row = pattern(device, &[20], DType::ComplexF32, 2);
        let shifted = || &a + Complex::new(1.0, 2.0);
        for order in [0.0, 1.0, 2.0, 3.0, f64::INFINITY] {
            assert_eq!(
                support::launches(device, || shifted().vector_norm(1, order)?.eval()),
                1,
                "{order}"
            );
        }
        assert_eq!(support::launches(device, || row.vecdot(&shifted(), -1)?.eval()), 1);
        assert_eq!(support::launches(device, || shifted().vecdot(&a, 0)?.eval()), 1);
        assert_eq!(support::launches(device, || row.outer(&row)?.sum(0)?.eval()), 1);
    }
    Ok(())
}

#[test]
fn tensordot_copies_no_operand_that_strides_can_show_as_a_matrix() -> Result<()> {
    let cpu = support::cpu();
    let (a, b) = (pattern(cpu, &[3, 4, 5], DType::F32, 1), pattern(cpu, &[3, 4, 2], DType::F32, 2));
    let (left, right) = (a.reshape((12, 5))?.transpose(), b.reshape((12, 2))?);
    let alone = support::launches(cpu, || left.matmul(&right)?.eval());
    assert_eq!(support::launches(cpu, || a.tensordot(&b, ([1, 0], [1, 0]))?.eval()), alone);
    Ok(())
}

#[test]
fn mistakes_are_errors_that_name_the_shapes() -> Result<()> {
    let (cpu, mut mismatches) = (support::cpu(), Mismatches::default());
    let ones = |shape: &[usize]| cpu.ones(shape, DType::F32).unwrap();
    let (a, b, elsewhere) = (ones(&[2, 3]), ones(&[4, 3]), support::cpu().ones(3, DType::F32)?);
    let (many_axes, vast) = (ones(&[1; 40]), ones(&[]).broadcast_to(1u64 << 40)?);
    refusals! { mismatches;
        a.dot(&b) => Shape ["dot", "(2, 3)", "(4, 3)"];
        a.dot(&ones(&[1])) => Shape ["dot", "(2, 3)", "(1,)"];
        a.dot(&elsewhere) => Device ["dot"];
        a.vecdot(&b, 0) => Shape ["vecdot", "(2, 3)", "(4, 3)"];
        a.vecdot(&b, 1) => Shape ["vecdot", "(2, 3)", "(4, 3)", "broadcast"];
        a.vecdot(&ones(&[1]), -1) => Shape ["vecdot", "(2, 3)", "(1,)"];
        a.vecdot(&ones(&[3]), 1) => Axis ["vecdot", "axis 1"];
        ones(&[]).vecdot(&ones(&[]), -1) => Axis ["vecdot"];
        a.vecdot(&elsewhere, -1) => Device ["vecdot"];
        a.outer(&elsewhere) => Device ["outer"];
        vast.outer(&vast) => Shape ["outer", "too large"];
        a.tensordot(&b, 1) => Shape ["tensordot", "(2, 3)", "(4, 3)"];
        a.tensordot(&b, ([1], [1, 0])) => Shape ["tensordot", "(2, 3)", "(4, 3)"];
        a.tensordot(&b, 3) => Axis ["tensordot", "3 axes", "(2, 3)", "(4, 3)"];
        a.tensordot(&b, -1) => Axis ["tensordot", "-1 axes"];
        a.tensordot(&b, (2, 1)) => Axis ["tensordot", "axis 2"];
        a.tensordot(&b, ([1, 1], [1, 1])) => Value ["tensordot", "repeated"];
        many_axes.tensordot(&many_axes, 1) => Shape ["tensordot", "78 axes"];
        a.vector_norm(.., f64::NAN) => Value ["vector_norm", "NaN"];
        ones(&[2, 0]).vector_norm(1, f64::NEG_INFINITY) => Value ["vector_norm", "(2, 0)"];
    }
    mismatches.assert_none();
    Ok(())
}
