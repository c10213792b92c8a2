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
}
