use std::panic::{AssertUnwindSafe, catch_unwind};

use gpuarray::{Complex, DType, Result, array, assert_close};

use crate::support;

/// The message with which `assert_close!` panics.
macro_rules! failure {
    ($($arguments:tt)*) => {{
        let panic = catch_unwind(AssertUnwindSafe(|| assert_close!($($arguments)*))).unwrap_err();
        *panic.downcast::<String>().unwrap()
    }};
}

#[test]
fn a_failure_gives_the_shapes_the_count_and_the_worst_element() -> Result<()> {
    for device in support::devices() {
        let a = array![device => [1001f32, 2.0, 3.0], [4.0, 5.0, 6.1]]?;
        let (b, step) = ([[1000.0, 2.0, 3.0], [4.0, 5.0, 6.0]], 7);
        assert_eq!(
            failure!(a, b, "in step {step} of {}", 9),
            format!(
                "assert_close!(a, b) failed: 2 of 6 elements differ (rtol = 1e-5, atol = 1e-6)\n  \
                 actual: shape (2, 3), float32, on {device}\n\
                 expected: shape (2, 3), float64\n   \
                 worst: at [1, 2], 6.1 where 6.0 is expected (off by 1.00e-1, with 6.10e-5 allowed)\n \
                 message: in step 7 of 9"
            )
        );
    }
    Ok(())
}

#[test]
fn either_side_may_be_on_any_device_or_the_host() -> Result<()> {
    for device in support::devices() {
        let (a, list) = (array![device => 0.1f32, 0.2]?, vec![0.1, 0.2, 0.3]);
        assert_close!(a, array![support::cpu() => 0.1, 0.2]);
        assert_close!(&a, &&a,);
        assert_close!(a, list[..2]);
        assert_close!(a, &mut list.clone()[..2]);
        assert_close!(list[..2].to_vec(), a);
        assert_close!(a, ndarray::array![0.1, 0.2]);
        assert_close!(a.sum(..)?.item::<f32>()?, 0.3);
        let never = || -> u8 { unreachable!("a message is made only for a failure") };
        assert_close!(&a - &a, 0, "{}", never());
        assert!(failure!(a.sum(3), 0).contains("the actual value is an error: sum: axis 3"));
        assert!(failure!(a, [vec![1], vec![]]).contains("ragged"));
    }
    Ok(())
}

#[test]
fn different_shapes_never_pass() -> Result<()> {
    let cpu = support::cpu();
    let (ones, empty) = (cpu.ones((2, 1), DType::F32)?, cpu.ones((0, 2), DType::F32)?);
    for message in [
        failure!(ones, [1, 1]),
        failure!(ones, [[1]]),
        failure!(ones, ones.transpose()),
        failure!(ones, ones.max(..)),
        failure!(ones, ndarray::arr0(1)),
        failure!(1, ones),
        failure!(empty, 1),
        failure!(empty, empty.transpose()),
    ] {
        assert!(message.contains("the shapes differ\n  actual: shape ("), "{message}");
    }
    assert_close!(empty, empty);
    assert!(failure!([1, 2, 1], 1).contains("1 of 3 elements"));
    Ok(())
}

#[test]
fn the_less_precise_dtype_sets_the_tolerances() -> Result<()> {
    let cpu = support::cpu();
    for (dtype, rtol, atol) in [
        (DType::BF16, 2e-2, 2e-3),
        (DType::F16, 2e-3, 2e-4),
        (DType::F32, 1e-5, 1e-6),
        (DType::ComplexF32, 1e-5, 1e-6),
        (DType::F64, 1e-10, 1e-11),
        (DType::U8, 1e-10, 1e-11),
    ] {
        let a = array![cpu => 0, 100]?.astype(dtype);
        let off = |times: f64| [times * atol, 100.0 * (1.0 + times * rtol)];
        assert_close!(a, off(0.9));
        assert_close!(off(0.9), a);
        assert!(failure!(a, off(1.1)).contains("2 of 2"), "{dtype}");
    }
    assert!(failure!([u64::MAX], [u64::MAX - 1]).contains("(rtol = 0, atol = 0)"));
    assert!(failure!([1, 9, 3], [0, 0, 0]).contains("at [1], 9 where 0"));
    assert!(failure!([true], [false]).contains("true where false"));
    Ok(())
}

#[test]
fn options_replace_the_defaults() {
    assert_close!(101, 100, atol = 1);
    assert_close!(1.01, 1.0, rtol = 0.02, atol = 0.0);
    assert_close!(1.01, 1.0, atol = 0.02f32, rtol = 0, "with a message");
    assert!(failure!(1e-12, 0.0, atol = 0).contains("1 of 1"));
    assert!(failure!(1, 2, rtol = f64::NAN).contains("tolerances must be"));
    assert!(failure!(1, 1, atol = -1).contains("tolerances must be"));
}

#[test]
fn nan_and_infinities_match_only_themselves() {
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    assert_close!([nan, inf, -inf, 0.0], [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -0.0]);
    for (a, b) in [(nan, 1.0), (1.0, nan), (inf, -inf), (1e308, inf), (inf, 1e308), (inf, nan)] {
        let message = failure!([9.0, a], [1.0, b], rtol = 0.5);
        assert!(message.contains(&format!("at [1], {a:?} where {b:?} is")), "{message}");
    }
    assert!(failure!(nan, nan, equal_nan = false).contains("NaN where NaN"));
    assert!(failure!(f64::MAX, f64::MIN).contains("1 of 1"));
    assert!(failure!(Complex::new(1f32, 0.1), 1).contains("1+0.1i where 1"));
    assert!(failure!(0, Complex::new(f64::MAX, f64::MAX)).contains("1 of 1"));
}
