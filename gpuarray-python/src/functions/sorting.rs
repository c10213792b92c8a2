//! Sorting, searching and sets.

use gpuarray::{Side, UniqueAll};

use crate::convert::{ArrayLike, Kept, Term, Type, worded};

worded!(Towards(Side): "left" => Side::Left, "right" => Side::Right);

functions! {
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
