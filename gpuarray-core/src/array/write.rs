//! Writes into a view.

use super::{Array, Call, Operand, Term};
use crate::error::Result;
use crate::graph::Op;

impl Array {
    /// Writes what `call` makes of this array and `value`.
    pub(crate) fn write(
        &self,
        value: Operand,
        call: impl for<'a> FnOnce(&'a Array, Term<'a>) -> Result<Call<'a>>,
    ) -> Result<()> {
        let writing = call(self, value.term())?.start_write(self)?;
        drop(value);
        writing.finish()
    }

    /// Overwrites every element with `value`, broadcast and cast.
    pub(crate) fn assign(&self, value: Operand) -> Result<()> {
        self.write(value.without_extra_axes(self.ndim()), |target, value| {
            Ok(Call::new(Op::Copy, [value.to_arg(target.dtype)?], target.dtype))
        })
    }
}

impl Operand<'_> {
    /// NumPy lets an assigned value have leading axes of length 1 beyond the target's `ndim`.
    pub(crate) fn without_extra_axes(self, ndim: usize) -> Self {
        if let Term::Array(source) = self.term()
            && let Some(extra @ 1..) = source.ndim().checked_sub(ndim)
            && source.shape()[..extra].iter().all(|&extent| extent == 1)
        {
            return source.with_layout(source.layout.permuted(extra..source.ndim())).into();
        }
        self
    }
}
