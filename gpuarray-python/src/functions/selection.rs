//! Indexed reads and writes, sorting, searching and sets.

use gpuarray::{At, IndexMode, Result, Side, UniqueAll};

use crate::convert::{ArrayLike, Kept, Term, Type, worded};
use crate::index::{Item, Key};

worded!(Mode(IndexMode): "raise" => IndexMode::Raise, "wrap" => IndexMode::Wrap, "clip" => IndexMode::Clip);
worded!(Towards(Side): "left" => Side::Left, "right" => Side::Right);
worded!(Update(fn(At, Term) -> Result<()>):
    "add" => At::add, "subtract" => At::sub, "multiply" => At::mul, "divide" => At::div,
    "maximum" => At::maximum, "minimum" => At::minimum,
);

functions! {
    update_at(update: Update, x: ArrayLike, key: Key, value: Term) casting(value, x)
        => update.0(x.at(&key.items), value);
    take(x: ArrayLike, indices: Item, axis: isize, mode: Mode) => x.take(indices.0, axis, mode.0);
    take_along_axis(x: ArrayLike, indices: ArrayLike, axis: isize) => x.take_along_axis(&indices, axis);
    put_along_axis(x: ArrayLike, indices: ArrayLike, values: Term, axis: isize) casting(values, x)
        => x.put_along_axis(&indices, values, axis);
    bincount(x: ArrayLike, weights: Option<ArrayLike>, minlength: usize)
        => x.bincount(weights.as_deref(), minlength);
    nonzero(x: ArrayLike) => x.nonzero();
    sort(x: ArrayLike, axis: isize, descending: bool)
        => if descending { x.sort_descending(axis) } else { x.sort(axis) };
    argsort(x: ArrayLike, axis: isize, descending: bool)
        => if descending { x.argsort_descending(axis) } else { x.argsort(axis) };
    top_k(x: ArrayLike, k: isize, axis: isize, index_dtype: Type) => x.top_k_as(k, axis, index_dtype.0);
    searchsorted(x: ArrayLike, values: Term, side: Towards) => x.searchsorted(values, side.0);
    isin(x: ArrayLike, test_elements: Term) => x.isin(test_elements).map(Kept);
    unique_values(x: ArrayLike) => x.unique_values();
    unique_counts(x: ArrayLike) => x.unique_counts();
    unique_inverse(x: ArrayLike) => x.unique_inverse();
    unique_all(x: ArrayLike) => {
        let UniqueAll { values, indices, inverse_indices, counts, .. } = x.unique_all()?;
        Ok(vec![values, indices, inverse_indices, counts])
    };
}
