//! Every elementwise operation on every dtype at edge values, against NumPy and mpmath.
//!
//! `tests/fixtures/elementwise.py` writes the cases, and `docs/accuracy.md` explains the bounds.

mod cases;
mod compare;
mod run;

use std::collections::BTreeSet;

use gpuarray::{DType, Ufunc};

#[test]
fn the_fixture_has_every_row_of_the_op_table_for_every_dtype() {
    let rows: BTreeSet<_> = Ufunc::all().map(Ufunc::name).collect();
    for dtype in DType::ALL {
        let cases = cases::group(dtype.name());
        let covered: BTreeSet<_> = cases.iter().map(|case| case.row().0).collect();
        let missing: Vec<_> = rows.difference(&covered).collect();
        assert!(missing.is_empty(), "add {missing:?} to tests/fixtures/elementwise.py");
    }
}

/// One test for each group of the fixture, so that they run in parallel.
macro_rules! groups {
    ($($group:ident)*) => {
        $(
            #[test]
            fn $group() {
                run::check(stringify!($group));
            }
        )*

        #[test]
        fn every_group_of_the_fixture_has_a_test() {
            assert_eq!(cases::group_names(), BTreeSet::from([$(stringify!($group)),*]));
        }
    };
}

groups! {
    bool int8 uint8 int16 uint16 int32 uint32 int64 uint64
    float16 bfloat16 float32 float64 complex64 complex128
    casts mixed_dtypes mixed_values scalar_dtypes scalar_values scalar_powers
    clip isclose nan_to_num select
}
