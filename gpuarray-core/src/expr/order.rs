//! Keys that turn NumPy's sort order into the order of unsigned integers.

use super::{BinaryOp, Builder, Reg, UnaryOp};
use crate::dtype::{DType, Kind, Scalar};

impl Builder {
    /// An unsigned integer as wide as the real `x`, which is greater where `x` sorts later. All
    /// NaNs have the greatest key, and the two zeros share one. `descending` flips every bit.
    pub fn order_key(&mut self, x: Reg, descending: bool) -> Reg {
        let dtype = self.dtype(x);
        let unsigned = DType::unsigned_of_size(dtype.itemsize());
        let sign = self.constant(Scalar::Int(1 << (8 * dtype.itemsize() - 1)), unsigned);
        let key = match dtype.kind() {
            Kind::Bool | Kind::Unsigned => self.cast(x, unsigned),
            Kind::Signed => {
                let bits = self.cast(x, unsigned);
                self.binary(BinaryOp::BitwiseXor, bits, sign)
            }
            Kind::Float => {
                // Negating a negative number's bits mirrors it about `sign`, where both zeros land.
                let bits = self.bitcast(x, unsigned);
                let is_negative = self.binary(BinaryOp::GreaterEqual, bits, sign);
                let below = self.unary(UnaryOp::Negative, bits);
                let above = self.binary(BinaryOp::BitwiseOr, bits, sign);
                let ordered = self.select(is_negative, below, above);
                let (is_nan, last) = (self.unary(UnaryOp::IsNan, x), self.constant(-1, unsigned));
                self.select(is_nan, last, ordered)
            }
            Kind::Complex => unreachable!("a complex number takes a key for each part"),
        };
        if descending { self.unary(UnaryOp::BitwiseInvert, key) } else { key }
    }

    /// As a rising [`order_key`](Self::order_key), but with -0.0 before 0.0, so that
    /// [`element_of_key`](Self::element_of_key) can give any number back.
    pub fn exact_key(&mut self, x: Reg) -> Reg {
        let key = self.order_key(x, false);
        if self.dtype(x).kind() != Kind::Float {
            return key;
        }
        let (is_negative, is_nan) =
            (self.unary(UnaryOp::SignBit, x), self.unary(UnaryOp::IsNan, x));
        let is_lowered = self.binary(BinaryOp::Greater, is_negative, is_nan);
        let lowered = self.cast(is_lowered, self.dtype(key));
        self.binary(BinaryOp::Subtract, key, lowered)
    }

    /// The element of `dtype` that has this [`exact_key`](Self::exact_key).
    pub fn element_of_key(&mut self, key: Reg, dtype: DType) -> Reg {
        let sign = self.constant(Scalar::Int(1 << (8 * dtype.itemsize() - 1)), self.dtype(key));
        let shifted = self.binary(BinaryOp::BitwiseXor, key, sign);
        match dtype.kind() {
            Kind::Signed => self.cast(shifted, dtype),
            Kind::Float => {
                let is_negative = self.binary(BinaryOp::Less, key, sign);
                let mirrored = self.unary(UnaryOp::BitwiseInvert, key);
                let bits = self.select(is_negative, mirrored, shifted);
                self.bitcast(bits, dtype)
            }
            _ => self.cast(key, dtype),
        }
    }

    /// As [`order_key`](Self::order_key), for any dtype. A 16-byte key comes as its high and low
    /// halves. Complex numbers go by their real parts and then their imaginary ones, and NumPy puts
    /// after them those with NaN for the imaginary part, for the real part, and for both.
    pub fn sort_key(&mut self, x: Reg, descending: bool) -> Vec<Reg> {
        if !self.dtype(x).is_complex() {
            return vec![self.order_key(x, descending)];
        }
        let parts = [UnaryOp::Real, UnaryOp::Imag].map(|part| self.unary(part, x));
        let [real, imaginary] = parts.map(|part| self.order_key(part, descending));
        let [real_is_nan, imaginary_is_nan] = parts.map(|part| self.unary(UnaryOp::IsNan, part));
        // No number has any of the last three keys.
        let word = self.dtype(real);
        let [for_both, for_real, for_imaginary] =
            [0, 1, 2].map(|back: i32| self.constant(if descending { back } else { !back }, word));
        let with_nan = self.select(real_is_nan, for_both, for_imaginary);
        let without_nan = self.select(real_is_nan, for_real, real);
        let high = self.select(imaginary_is_nan, with_nan, without_nan);
        let low = self.select(imaginary_is_nan, real, imaginary);
        if word == DType::U64 {
            return vec![high, low];
        }
        let [high, low] = [high, low].map(|half| self.cast(half, DType::U64));
        let half_width = self.constant(32, DType::U64);
        let high = self.binary(BinaryOp::BitwiseLeftShift, high, half_width);
        vec![self.binary(BinaryOp::BitwiseOr, high, low)]
    }
}
