//! Elementary functions without branches or tables, so that their loops vectorise.
//!
//! Each reduces its argument and sums a Taylor series. None uses a fused multiply-add, so the bits
//! are the same on every processor. The rare element outside a function's range, such as a huge
//! angle, goes to the op table's scalar function. That depends on the element alone.

mod circular;
mod division;
mod exponential;
mod real;
#[cfg(test)]
mod tests;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use circular::{
    angle, has_plain_angle, has_plain_squares, hypot, is_few_turns, is_sine, other_side, sin_cos,
    tan,
};
pub(crate) use division::division;
use exponential::{
    by_products, cbrt, cosh, double_pow, exp, exp2, expm1, has_plain_log, has_plain_products,
    is_moderate, is_plain_double_power, is_plain_power, log, log1p, log2, log10, pow, sinh, tanh,
};
use gpuarray_core::internal::{BinaryOp, Constant, UnaryOp, complex_exp};
use gpuarray_core::{Complex, DType, Element};
pub(crate) use real::Real;

use crate::simd::vectorised;

/// Fills the output's lanes from those of the operands.
type Function = fn([&[u8]; 3], &mut [u8]);

/// A [`Function`] that is `$plain` for the elements where `$is_plain` holds, and else `$other`.
macro_rules! function {
    (|$x:ident: $A:ty| $($rest:tt)*) => { function!(0, |$x, _same: $A| $($rest)*) };
    (|$x:ident, $y:ident: $A:ty| $($rest:tt)*) => { function!(1, |$x, $y: $A| $($rest)*) };
    ($last:literal, |$x:ident, $y:ident: $A:ty| $plain:expr, if $is_plain:expr, else $other:expr) => {
        |operands, out| {
            let (first, second) = (cast_slice::<u8, $A>(operands[0]), cast_slice(operands[$last]));
            let out = cast_slice_mut(out);
            let all_plain = vectorised!({
                let mut all_plain = true;
                for (out, (&$x, &$y)) in out.iter_mut().zip(first.iter().zip(second)) {
                    *out = $plain;
                    all_plain &= $is_plain;
                }
                all_plain
            });
            if !all_plain {
                mend([first, second], out, |$x, $y| (!$is_plain).then(|| $other));
            }
        }
    };
    ($last:literal, |$x:ident, $y:ident: $A:ty| $plain:expr) => {
        |operands, out| {
            let (first, out) = (cast_slice::<u8, $A>(operands[0]), cast_slice_mut(out));
            vectorised!(for (out, &$x) in out.iter_mut().zip(first) {
                *out = $plain;
            });
        }
    };
}

fn mend<A: Pod, R>([first, second]: [&[A]; 2], out: &mut [R], better: impl Fn(A, A) -> Option<R>) {
    for (out, (&x, &y)) in out.iter_mut().zip(first.iter().zip(second)) {
        if let Some(value) = better(x, y) {
            *out = value;
        }
    }
}

pub(crate) fn unary(op: UnaryOp, dtype: DType) -> Option<Function> {
    match dtype {
        DType::F32 => of_real::<f32>(op),
        DType::F64 => of_real::<f64>(op),
        DType::ComplexF32 => of_complex::<f32>(op),
        DType::ComplexF64 => of_complex::<f64>(op),
        _ => None,
    }
}

fn of_real<T: Real>(op: UnaryOp) -> Option<Function> {
    Some(match op {
        UnaryOp::Exp => function!(|x: T| exp(x)),
        UnaryOp::Exp2 => function!(|x: T| exp2(x)),
        UnaryOp::Tanh => function!(|x: T| tanh(x)),
        UnaryOp::Expm1 => function!(|x: T| expm1(x), if is_moderate(x), else x.exp_m1()),
        UnaryOp::Sinh => function!(|x: T| sinh(x), if is_moderate(x), else x.sinh()),
        UnaryOp::Cosh => function!(|x: T| cosh(x), if is_moderate(x), else x.cosh()),
        UnaryOp::Log => function!(|x: T| log(x), if has_plain_log(x), else x.ln()),
        UnaryOp::Log2 => function!(|x: T| log2(x), if has_plain_log(x), else x.log2()),
        UnaryOp::Log1p => {
            function!(|x: T| log1p(x), if has_plain_log(T::one() + x), else x.ln_1p())
        }
        UnaryOp::Sin => function!(|x: T| sin_cos(x).0, if is_few_turns(x), else x.sin()),
        UnaryOp::Cos => function!(|x: T| sin_cos(x).1, if is_few_turns(x), else x.cos()),
        UnaryOp::Tan => function!(|x: T| tan(x), if is_few_turns(x), else x.tan()),
        UnaryOp::Log10 => function!(|x: T| log10(x), if has_plain_log(x), else x.log10()),
        UnaryOp::Cbrt => function!(|x: T| cbrt(x), if has_plain_log(x.abs()), else x.cbrt()),
        UnaryOp::Atan => {
            function!(|x: T| angle(x, T::one()), if has_plain_angle(x, T::one()), else x.atan())
        }
        UnaryOp::Asin => {
            function!(|x: T| angle(x, other_side(x)), if is_sine(x), else x.asin())
        }
        UnaryOp::Acos => {
            function!(|x: T| angle(other_side(x), x), if is_sine(x), else x.acos())
        }
        _ => return None,
    })
}

fn of_complex<T: Real + Element>(op: UnaryOp) -> Option<Function> {
    Some(match op {
        UnaryOp::Abs => function!(
            |z: Complex<T>| hypot(z.re, z.im), if has_plain_squares(z.re, z.im), else z.norm()
        ),
        UnaryOp::Exp => function!(
            |z: Complex<T>| from_polar(exp(z.re), z.im),
            if is_moderate(z.re) & is_few_turns(z.im),
            else complex_exp(z)
        ),
        _ => return None,
    })
}

#[inline(always)]
fn from_polar<T: Real>(modulus: T, angle: T) -> Complex<T> {
    let (sin, cos) = sin_cos(angle);
    Complex::new(modulus * cos, modulus * sin)
}

pub(crate) fn binary(op: BinaryOp, dtype: DType) -> Option<Function> {
    Some(match (op, dtype) {
        (BinaryOp::Pow, DType::F32) => {
            function!(|x, y: f32| pow(x, y), if is_plain_power(x, y), else x.powf(y))
        }
        (BinaryOp::Pow, DType::F64) => {
            function!(|x, y: f64| double_pow(x, y), if is_plain_double_power(x, y), else x.powf(y))
        }
        (BinaryOp::Atan2, DType::F32) => {
            function!(|y, x: f32| angle(y, x), if has_plain_angle(y, x), else y.atan2(x))
        }
        (BinaryOp::Atan2, DType::F64) => {
            function!(|y, x: f64| angle(y, x), if has_plain_angle(y, x), else y.atan2(x))
        }
        (BinaryOp::Hypot, DType::F32) => {
            function!(|x, y: f32| hypot(x, y), if has_plain_squares(x, y), else x.hypot(y))
        }
        (BinaryOp::Hypot, DType::F64) => {
            function!(|x, y: f64| hypot(x, y), if has_plain_squares(x, y), else x.hypot(y))
        }
        _ => return None,
    })
}

/// The power to a compiled-in `exponent`, if that is a multiple of a half from -4 to 4.
pub(crate) fn small_power(exponent: Constant) -> Option<Function> {
    fn of<T: Real>(exponent: T) -> Option<Function> {
        let is_small = exponent.abs() <= T::of(4.0) && (exponent + exponent).fract().is_zero();
        is_small.then_some(
            function!(|x, y: T| by_products(x, y), if has_plain_products(x), else x.powf(y)),
        )
    }
    match exponent.dtype {
        DType::F32 => of::<f32>(bytemuck::pod_read_unaligned(exponent.bytes())),
        DType::F64 => of::<f64>(bytemuck::pod_read_unaligned(exponent.bytes())),
        _ => None,
    }
}
