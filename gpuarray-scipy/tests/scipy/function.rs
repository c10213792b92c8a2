//! The core's `Function`, of which most of this crate is made.

use gpuarray::DType::{F32, I32, I64};
use gpuarray::{Result, assert_close};
use gpuarray_core::internal::{Function, positions};

#[test]
fn a_load_beyond_a_source_takes_its_nearest_element() -> Result<()> {
    for (device, index) in crate::devices().into_iter().flat_map(|it| [(it, I32), (it, I64)]) {
        let shifted = Function::new(&[index, F32], &[F32], |scope| {
            vec![scope.load(0, scope.arguments[0]) * scope.arguments[1]]
        });
        let x = device.from_nested([[1, 2], [3, 4]])?.transpose();
        let arguments = [positions(device, &[7], -1, &[1])?.into(), 2.into()];
        assert_close!(shifted.apply((device, &[7]), &arguments, &[&x])?[0], [2, 2, 6, 4, 8, 8, 8]);
        let none = device.zeros(0, F32)?;
        assert_close!(shifted.apply((device, &[7]), &arguments, &[&none])?[0], [0; 7]);
    }
    Ok(())
}
