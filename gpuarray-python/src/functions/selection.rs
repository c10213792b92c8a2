//! Indexed reads and writes.

use gpuarray::IndexMode;

use crate::convert::{ArrayLike, Term, worded};
use crate::index::Item;

worded!(Mode(IndexMode): "raise" => IndexMode::Raise, "wrap" => IndexMode::Wrap, "clip" => IndexMode::Clip);

functions! {
    take(x: ArrayLike, indices: Item, axis: isize, mode: Mode) => x.take(indices.0, axis, mode.0);
    take_along_axis(x: ArrayLike, indices: ArrayLike, axis: isize) => x.take_along_axis(&indices, axis);
    put_along_axis(x: ArrayLike, indices: ArrayLike, values: Term, axis: isize) casting(values, x)
        => x.put_along_axis(&indices, values, axis);
    choose(x: ArrayLike, choices: Vec<ArrayLike>, mode: Mode) => x.choose(&choices, mode.0);
    bincount(x: ArrayLike, weights: Option<ArrayLike>, minlength: usize)
        => x.bincount(weights.as_deref(), minlength);
    nonzero(x: ArrayLike) => x.nonzero();
}
