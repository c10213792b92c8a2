//! The vector functions beside the platform's scalar ones, on many more points than the fixtures.

use std::f64::consts::FRAC_PI_2;

use bytemuck::{cast_slice, cast_slice_mut};
use gpuarray_core::Element;
use gpuarray_core::internal::{BinaryOp, Constant, UnaryOp, philox};

use super::real::Real;
use super::{Function, binary, division, small_power, unary};

/// Each function with its bound in docs/accuracy.md.
#[allow(clippy::type_complexity)]
const FUNCTIONS: [(UnaryOp, fn(f64) -> f64, f64); 17] = [
    (UnaryOp::Exp, f64::exp, 3.0),
    (UnaryOp::Exp2, f64::exp2, 3.0),
    (UnaryOp::Expm1, f64::exp_m1, 3.0),
    (UnaryOp::Log, f64::ln, 3.0),
    (UnaryOp::Log2, f64::log2, 3.0),
    (UnaryOp::Log1p, f64::ln_1p, 2.0),
    (UnaryOp::Sin, f64::sin, 4.0),
    (UnaryOp::Cos, f64::cos, 4.0),
    (UnaryOp::Tan, f64::tan, 5.0),
    (UnaryOp::Log10, f64::log10, 3.0),
    (UnaryOp::Cbrt, f64::cbrt, 2.0),
    (UnaryOp::Asin, f64::asin, 4.0),
    (UnaryOp::Acos, f64::acos, 4.0),
    (UnaryOp::Atan, f64::atan, 5.0),
    (UnaryOp::Sinh, f64::sinh, 4.0),
    (UnaryOp::Cosh, f64::cosh, 4.0),
    (UnaryOp::Tanh, f64::tanh, 5.0),
];

/// Numbers of every size, with more of them where the functions vary or change their method.
fn points<T: Real>(seed: u64) -> Vec<T> {
    let mut points = vec![0.0, f64::INFINITY, f64::NAN, 1.0, 80.0, 700.0, 131_072.0, 1_048_576.0];
    for n in 0..if cfg!(debug_assertions) { 3000 } else { 300_000 } {
        let [bits, more] = philox([n, 0], seed);
        let unit = (bits >> 11) as f64 / (1_u64 << 53) as f64;
        let any =
            if T::IS_DOUBLE { f64::from_bits(more) } else { f32::from_bits(more as u32).into() };
        let near_axis = (more >> (43 + n % 20)) as f64 * FRAC_PI_2;
        points.extend([any, near_axis, 2.0 * unit, 20.0 * unit, 160.0 * unit, 1100.0 * unit]);
        points.extend([2e6 * unit, unit.powi(8), 1.0 + unit.powi(8)]);
    }
    points.iter().flat_map(|&x| [T::of(x), T::of(-x)]).collect()
}

fn apply<T: Real>(function: Function, x: &[T], y: &[T]) -> Vec<T> {
    let mut out = x.to_vec();
    function([cast_slice(x), cast_slice(y), &[]], cast_slice_mut(&mut out));
    out
}

/// The distance in units in the last place. Special values and signs must match.
fn error<T: Real>(got: T, want: T) -> f64 {
    let ordinal = |x: T| match T::IS_DOUBLE {
        true => x.wide().to_bits(),
        false => (x.wide() as f32).to_bits().into(),
    };
    if got.is_nan() && want.is_nan() { 0.0 } else { ordinal(got).abs_diff(ordinal(want)) as f64 }
}

fn within_bounds<T: Real + Element>() {
    let points = points::<T>(0);
    for (op, reference, bound) in FUNCTIONS {
        let function = unary(op, T::DTYPE).unwrap();
        let (all, mut worst) = (apply(function, &points, &[]), 0.0_f64);
        for (&x, &got) in points.iter().zip(&all) {
            worst = worst.max(error(got, T::of(reference(x.wide()))));
            assert!(worst <= bound, "{op:?}({:e}) is {worst} ULP out", x.wide());
        }
        println!("{op:?} of {}: {worst} ULP", T::DTYPE);
        for (&x, &got) in points.iter().zip(&all).step_by(7) {
            assert_eq!(error(apply(function, &[x], &[])[0], got), 0.0, "{op:?} of one lane");
        }
    }
    let others = self::points::<T>(1);
    let angles = apply(binary(BinaryOp::Atan2, T::DTYPE).unwrap(), &points, &others[3..]);
    for ((y, x), got) in points.iter().zip(&others[3..]).zip(angles) {
        let want = T::of(y.wide().atan2(x.wide()));
        assert!(error(got, want) <= 6.0, "atan2({:e}, {:e})", y.wide(), x.wide());
    }
    let moduli = apply(binary(BinaryOp::Hypot, T::DTYPE).unwrap(), &points, &others);
    for ((x, y), got) in points.iter().zip(others).zip(moduli) {
        assert!(error(got, x.hypot(y)) <= 1.0, "hypot({:e}, {:e})", x.wide(), y.wide());
    }
}

#[test]
fn functions_of_f32_are_within_their_bounds() {
    within_bounds::<f32>();
}

#[test]
fn functions_of_f64_are_within_their_bounds() {
    within_bounds::<f64>();
}

#[test]
fn powers_of_f32_are_within_an_ulp_and_whole_ones_are_exact() {
    let pow = binary(BinaryOp::Pow, f32::DTYPE).unwrap();
    let (bases, mut exponents) = (points::<f32>(0), points::<f32>(1));
    for round in 0..9 {
        exponents.rotate_left(2);
        let whole = |&y: &f32| if round % 2 == 0 { y } else { y.round() };
        let exponents: Vec<_> = exponents.iter().map(whole).collect();
        for ((x, y), got) in bases.iter().zip(&exponents).zip(apply(pow, &bases, &exponents)) {
            assert!(error(got, x.wide().powf(y.wide()) as f32) <= 1.0, "{x:e} ** {y:e} is {got:e}");
        }
    }
    let bases: Vec<_> = (-255..=255).map(|n| n as f32).collect();
    let cubes: Vec<_> = bases.iter().map(|x| x * x * x).collect();
    assert_eq!(apply(pow, &bases, &vec![3.0; bases.len()]), cubes);
}

#[test]
fn powers_of_f64_are_within_an_ulp_and_exact_where_they_can_be() {
    let pow = binary(BinaryOp::Pow, f64::DTYPE).unwrap();
    let (bases, mut exponents) = (points::<f64>(0), points::<f64>(1));
    for round in 0..9 {
        exponents.rotate_left(2);
        let vary = |&y: &f64| [y, y.round(), y % 33.0][round % 3];
        let exponents: Vec<_> = exponents.iter().map(vary).collect();
        for ((x, &y), got) in bases.iter().zip(&exponents).zip(apply(pow, &bases, &exponents)) {
            assert!(error(got, x.powf(y)) <= 1.0, "{x:e} ** {y:e} is {got:e}");
        }
    }
    for root in 1..if cfg!(debug_assertions) { 3000_u64 } else { 300_000 } {
        let powers = (0..=32).map_while(|n| root.checked_pow(n).filter(|&power| power < 1 << 53));
        let powers: Vec<_> = powers.map(|power| power as f64).collect();
        // From the root itself, its square and its fourth power, each scaled by a power of two.
        for (&base, degree) in [1, 2, 4].into_iter().filter_map(|n| Some((powers.get(n)?, n))) {
            let exponents: Vec<_> = (0..powers.len()).map(|n| n as f64 / degree as f64).collect();
            for shift in [0, -3, -8] {
                let bases = vec![base * 2_f64.powi(shift * degree as i32); powers.len()];
                let scaled = powers.iter().zip(0..).map(|(power, n)| power * 2_f64.powi(shift * n));
                assert_eq!(apply(pow, &bases, &exponents), Vec::from_iter(scaled), "{root}");
            }
        }
    }
}

#[test]
fn small_powers_are_within_their_bound() {
    fn check<T: Real + Element>() {
        let bases: Vec<_> = points::<T>(0).into_iter().take(4000).collect();
        for y in (-8..=8).map(|halves| f64::from(halves) / 2.0) {
            let power = small_power(Constant::cast(y, T::DTYPE)).unwrap();
            for (x, got) in bases.iter().zip(apply(power, &bases, &vec![T::of(y); bases.len()])) {
                assert!(error(got, T::of(x.wide().powf(y))) <= 16.0, "{:e} ** {y}", x.wide());
            }
        }
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn powers_of_ten_and_cubes_have_exact_inverses() {
    fn check<T: Real + Element>(most: i32) {
        let whole: Vec<_> = (-most..=most).map(|n| T::of(n.into())).collect();
        let tens: Vec<_> =
            (-most..=most).map(|n| T::of(format!("1e{n}").parse().unwrap())).collect();
        let cubes: Vec<_> = whole.iter().map(|&x| x * x * x).collect();
        for (op, given) in [(UnaryOp::Log10, tens), (UnaryOp::Cbrt, cubes)] {
            assert!(apply(unary(op, T::DTYPE).unwrap(), &given, &[]) == whole, "{op:?}");
        }
    }
    check::<f32>(37);
    check::<f64>(307);
}

#[test]
fn division_by_floats_is_exact_or_declines() {
    macro_rules! check {
        ($($T:ty),*) => {$(
            let ends = (0..<$T>::BITS).map(|bit| (1 as $T) << bit).chain([0, 3, 7, 100, <$T>::MAX]);
            let near = ends.flat_map(|x| [x.wrapping_sub(1), x, x.wrapping_add(1)]);
            let numbers: Vec<$T> = near.flat_map(|x| [x, x.wrapping_neg()]).collect();
            for op in [BinaryOp::FloorDivide, BinaryOp::Remainder] {
                let attempt = division(op, <$T>::DTYPE).unwrap();
                for (a, b) in numbers.iter().flat_map(|&a| numbers.iter().map(move |&b| (a, b))) {
                    let (mut got, x, y) = ([0], i128::from(a), i128::from(b));
                    if !attempt([cast_slice(&[a]), cast_slice(&[b]), &[]], cast_slice_mut::<$T, u8>(&mut got)) {
                        assert!(b == 0 || x.abs().max(y.abs()) >= 1 << 50, "{a} by {b}");
                        continue;
                    }
                    let quotient = (x * y.signum()).div_euclid(y.abs());
                    let want = if op == BinaryOp::Remainder { x - quotient * y } else { quotient };
                    assert_eq!(got[0], want as $T, "{op:?} of {a} by {b}");
                }
            }
        )*};
    }
    check!(u8, i8, u16, i16, u32, i32, i64);
}
