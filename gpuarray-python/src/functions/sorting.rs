//! Sorting, searching and sets.

use gpuarray::{Array, Side, UniqueAll};
use gpuarray_core::internal;

use crate::convert::{ArrayLike, Kept, Term, Type, worded};

worded!(Towards(Side): "left" => Side::Left, "right" => Side::Right);

fn parts(all: UniqueAll) -> Vec<Array> {
    vec![all.values, all.indices, all.inverse_indices, all.counts]
}

functions! {
    sort(x: ArrayLike, axis: isize, descending: bool)
        => if descending { x.sort_descending(axis) } else { x.sort(axis) };
    argsort(x: ArrayLike, axis: isize, descending: bool)
        => if descending { x.argsort_descending(axis) } else { x.argsort(axis) };
    partition(x: ArrayLike, places: Vec<usize>, axis: isize) => internal::partition(&x, &places, axis);
    argpartition(x: ArrayLike, places: Vec<usize>, axis: isize) => internal::argpartition(&x, &places, axis);
    lexsort(keys: Vec<ArrayLike>, axis: isize) => gpuarray::lexsort(&keys, axis);
    top_k(x: ArrayLike, k: isize, axis: isize, index_dtype: Type) => x.top_k_as(k, axis, index_dtype.0);
    searchsorted(x: ArrayLike, values: Term, side: Towards) => x.searchsorted(values, side.0);
    digitize(x: ArrayLike, edges: ArrayLike, right: bool) => x.digitize(&edges, right);
    isin(x: ArrayLike, test_elements: Term) => x.isin(test_elements).map(Kept);
    unique_values(x: ArrayLike, equal_nan: bool) => if equal_nan { x.unique() } else { x.unique_values() };
    unique_counts(x: ArrayLike, equal_nan: bool) => x.distinct_counts(equal_nan);
    unique_all(x: ArrayLike, equal_nan: bool) => x.distinct_all(equal_nan).map(parts);
    unique_along(x: ArrayLike, axis: isize) => x.unique_along(axis).map(parts);
    union1d(x: ArrayLike, other: ArrayLike) => x.union1d(&other);
    intersect1d(x: ArrayLike, other: ArrayLike) => x.intersect1d(&other);
    intersect1d_indices(x: ArrayLike, other: ArrayLike) => x.intersect1d_indices(&other).map(<[Array; 3]>::from).map(Vec::from);
    setdiff1d(x: ArrayLike, other: ArrayLike) => x.setdiff1d(&other);
    setxor1d(x: ArrayLike, other: ArrayLike) => x.setxor1d(&other);
}
