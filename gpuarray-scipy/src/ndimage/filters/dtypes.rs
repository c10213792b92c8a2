//! The dtypes in which filters compute, and how their results are rounded.

use gpuarray_core::DType::{Bool, F32, I32, I64, U8, U64};
use gpuarray_core::checked::{astype, less, select};
use gpuarray_core::internal::Function;
use gpuarray_core::{Array, Complex, DType, Kind, Result, Scalar};

use crate::ndimage::window::{Window, wrapped};

/// The float in which `image` is filtered, for a real `result`.
pub(super) fn working_dtype(image: &Array, result: DType) -> DType {
    let fits = |dtype: DType| dtype.itemsize() <= 2 || dtype == F32;
    match fits(image.dtype()) && fits(result) && result.kind() == Kind::Float {
        true => F32,
        false => image.device().info().default_float(),
    }
}

/// `image`, as the float `working` if its own dtype does not hold the window's `cval`.
pub(super) fn with_room_for_cval(image: &Array, window: &Window, working: DType) -> Result<Array> {
    let (dtype, cval) = (image.dtype(), window.cval);
    let is_held = match dtype.kind() {
        Kind::Float => dtype == working || cval == 0.0,
        _ => cval.fract() == 0.0 && wrapped(cval, dtype) == Scalar::Int(cval as i128),
    };
    if is_held || !window.reads_cval() { Ok(image.view()) } else { astype(image, working) }
}

/// `x` as `dtype`. As in SciPy, an integer is rounded towards zero and wraps, and a bool is a byte.
pub(super) fn converted(x: Array, dtype: DType) -> Result<Array> {
    match dtype {
        _ if x.dtype() == dtype => Ok(x),
        Bool => astype(&converted(x, U8)?, Bool),
        _ if x.dtype().kind() != Kind::Float || dtype.kind() >= Kind::Float => astype(&x, dtype),
        U64 => select(&less(&x, 0)?, astype(&astype(&x, I64)?, U64)?, astype(&x, U64)?),
        _ => astype(&astype(&x, if dtype.itemsize() <= 2 { I32 } else { I64 })?, dtype),
    }
}

/// Applies `count` passes, each given its number, the last one's result and the dtype to give.
pub(super) fn in_turn(
    image: &Array,
    dtype: DType,
    count: usize,
    pass: &dyn Fn(usize, &Array, DType) -> Result<Array>,
) -> Result<Array> {
    if count == 0 || image.size() == 0 {
        return astype(image, dtype);
    }
    let kept = if dtype == Bool { U8 } else { dtype };
    converted((0..count).try_fold(image.view(), |x, k| pass(k, &x, kept))?, dtype)
}

/// Applies a real `filter`, which takes an image, a `cval` and a dtype, to each part of `image`.
pub(in crate::ndimage) fn by_parts(
    image: &Array,
    cval: Complex<f64>,
    dtype: DType,
    filter: &dyn Fn(&Array, f64, DType) -> Result<Array>,
) -> Result<Array> {
    let part = if dtype.kind() == Kind::Complex { dtype.real_for()? } else { dtype };
    if image.dtype().kind() != Kind::Complex {
        return converted(filter(image, cval.re, part)?, dtype);
    }
    complex(filter(&image.real(), cval.re, part)?, filter(&image.imag(), cval.im, part)?)
}

/// The numbers with these parts, which have one shape and dtype.
pub(super) fn complex(real: Array, imaginary: Array) -> Result<Array> {
    let join = Function::new(&[real.dtype(); 2], &[], |scope| {
        vec![scope.arguments[0].complex(scope.arguments[1])]
    });
    let parts = [(&real).into(), imaginary.into()];
    Ok(join.apply((real.device(), real.shape()), &parts, &[])?.remove(0))
}
