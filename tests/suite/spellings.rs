//! The ways of writing a call that users bring from NumPy and ndarray.

use gpuarray::ErrorKind;
use gpuarray::prelude::*;

use crate::support;

fn values(array: gpuarray::Result<Array>) -> Vec<i64> {
    array.unwrap().to_vec().unwrap()
}

#[test]
fn tuples_are_axes_and_counts() {
    for device in support::devices() {
        let a = device.arange(0, 12, 1, DType::I64).unwrap().reshape((2, 3, 2)).unwrap();
        assert_eq!(values(a.sum((0, 2))), [14, 22, 30]);
        assert_eq!(values(a.sum((a.ndim() - 3, -1))), [14, 22, 30]);
        assert_eq!(a.sum(Axes::keep((1,))).unwrap().shape(), [2, 1, 2]);
        assert_eq!(a.sum(()).unwrap().shape(), a.shape());
        assert_eq!(a.permute_dims((1, 2, 0)).unwrap().shape(), [3, 2, 2]);
        assert_eq!(a.tile((2, 1, 3)).unwrap().shape(), [4, 3, 6]);
        assert_eq!(values(a.roll((1, -1), (0, 1))), [8, 9, 10, 11, 6, 7, 2, 3, 4, 5, 0, 1]);
        assert_eq!(a.sum((0, usize::MAX)).unwrap_err().kind(), ErrorKind::Axis);
        // A pair still means an axis of each operand here.
        assert_eq!(a.tensordot(&a, (0, 2)).unwrap().shape(), [3, 2, 2, 3]);
        assert_eq!(a.tensordot(&a, ((0, 1), (2, 1))).unwrap().shape(), [2, 2]);
    }
}

#[test]
fn flatten_copies_in_c_order_and_t_is_a_view() {
    for device in support::devices() {
        let a = device.arange(0, 6, 1, DType::I64).unwrap().reshape((2, 3)).unwrap();
        let (flat, by_columns) = (a.flatten(), a.t().flatten());
        a.t().at(s![2, 0]).set(9).unwrap();
        assert_eq!(a.to_vec::<i64>().unwrap(), [0, 1, 9, 3, 4, 5]);
        assert_eq!(flat.to_vec::<i64>().unwrap(), [0, 1, 2, 3, 4, 5]);
        assert_eq!(by_columns.to_vec::<i64>().unwrap(), [0, 3, 1, 4, 2, 5]);
        assert_eq!(a.sum(..).unwrap().flatten().shape(), [1]);
        assert_eq!(a.index(s![..0]).unwrap().flatten().shape(), [0]);
    }
}

#[test]
fn a_users_trait_may_have_a_name_that_only_gives_a_hint() {
    trait Activations {
        fn relu(&self) -> Array;
    }
    impl Activations for Array {
        fn relu(&self) -> Array {
            self.maximum(0)
        }
    }
    let a = support::cpu().from_slice(&[-1, 2]).unwrap();
    assert_eq!(a.relu().to_vec::<i32>().unwrap(), [0, 2]);
    assert_eq!(Array::relu(&a).to_vec::<i32>().unwrap(), [0, 2]);
}
