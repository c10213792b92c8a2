//! Host functions too long for a row of the op table. `kernels/c/` has their device twins.

pub(super) mod complex;
pub(super) mod integer;
pub(super) mod real;
