//! Integer division by way of floats, since no vector instruction divides integers.
//!
//! The quotient of small enough integers is never rounded across a whole number, so its floor is exact.

use bytemuck::{cast_slice, cast_slice_mut};
use gpuarray_core::DType;
use gpuarray_core::internal::BinaryOp;

use super::Real;
use crate::simd::{for_lanes, vectorised};

/// Fills the output's lanes, and says whether they are right. They are not if a divisor is 0, or a
/// number is too large.
pub(crate) type Attempt = fn([&[u8]; 3], &mut [u8]) -> bool;

pub(crate) fn division(op: BinaryOp, dtype: DType) -> Option<Attempt> {
    let wants_remainder = match op {
        BinaryOp::FloorDivide => false,
        BinaryOp::Remainder => true,
        _ => return None,
    };
    macro_rules! by {
        ($T:ty, $F:ty, $Bits:ty) => {
            if wants_remainder { by!($T, $F, $Bits, true) } else { by!($T, $F, $Bits, false) }
        };
        ($T:ty, $F:ty, $Bits:ty, $remainder:literal) => {
            |[a, b, _], out| {
                // Beside this, a small whole number is the difference of the bits.
                const ROUNDER: $F = <$F as Real>::ROUNDER;
                const BITS: $Bits = ROUNDER.to_bits();
                const LIMIT: $Bits = 1 << (<$F>::MANTISSA_DIGITS - 3);
                const LEAST: $Bits = if <$T>::MIN == 0 { 0 } else { LIMIT.wrapping_neg() };
                let (a, b) = (cast_slice::<u8, $T>(a), cast_slice::<u8, $T>(b));
                let out = cast_slice_mut::<u8, $T>(out);
                vectorised!({
                    let mut faults: $Bits = 0;
                    for_lanes!(at in out; a, b => {
                        let (x, y) = (a[at] as $Bits, b[at] as $Bits);
                        faults |= (x.wrapping_sub(LEAST) | y.wrapping_sub(LEAST)) / (2 * LIMIT) | <$Bits>::from(y == 0);
                        let over = <$F>::from_bits(BITS.wrapping_add(x)) - ROUNDER;
                        let ratio = over / (<$F>::from_bits(BITS.wrapping_add(y)) - ROUNDER);
                        let nearest = ratio + ROUNDER;
                        let excess = <$Bits>::from(nearest - ROUNDER > ratio);
                        let quotient = nearest.to_bits().wrapping_sub(BITS + excess);
                        out[at] = if $remainder { x.wrapping_sub(quotient.wrapping_mul(y)) } else { quotient } as $T;
                    });
                    faults == 0
                })
            }
        };
    }
    #[allow(clippy::unnecessary_cast)]
    Some(match dtype {
        DType::U8 => by!(u8, f32, u32),
        DType::I8 => by!(i8, f32, u32),
        DType::U16 => by!(u16, f32, u32),
        DType::I16 => by!(i16, f32, u32),
        DType::U32 => by!(u32, f64, u64),
        DType::I32 => by!(i32, f64, u64),
        DType::I64 => by!(i64, f64, u64),
        _ => return None,
    })
}
