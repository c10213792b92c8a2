//! Running totals, and the reductions that `uncounted` does not have.

use gpuarray_core::internal::prod_from as prod_from_initial;

use crate::convert::{ArrayLike, Flag, Over, Type};

/// Calls the `_as` form of a method if a dtype is given.
macro_rules! in_dtype {
    ($x:ident.$plain:ident / $typed:ident($($argument:expr),*), $dtype:ident) => {
        match $dtype {
            None => $x.$plain($($argument),*),
            Some(Type(dtype)) => $x.$typed($($argument,)* dtype),
        }
    };
}

functions! {
    released_if_waiting:
    prod_from(initial: ArrayLike, x: ArrayLike, axes: Over, keepdims: Flag, dtype: Option<Type>) casting(x, dtype)
        => prod_from_initial(&initial, &x, axes.kept(keepdims), dtype.map(|dtype| dtype.0));
    nansum(x: ArrayLike, axes: Over, keepdims: Flag, dtype: Option<Type>) casting(x, dtype)
        => in_dtype!(x.nansum / nansum_as(axes.kept(keepdims)), dtype);
    nanmean(x: ArrayLike, axes: Over, keepdims: Flag, dtype: Option<Type>) casting(x, dtype)
        => in_dtype!(x.nanmean / nanmean_as(axes.kept(keepdims)), dtype);
    min(x: ArrayLike, axes: Over, keepdims: Flag) => x.min(axes.kept(keepdims));
    max(x: ArrayLike, axes: Over, keepdims: Flag) => x.max(axes.kept(keepdims));
    nanmin(x: ArrayLike, axes: Over, keepdims: Flag) => x.nanmin(axes.kept(keepdims));
    nanmax(x: ArrayLike, axes: Over, keepdims: Flag) => x.nanmax(axes.kept(keepdims));
    argmin(x: ArrayLike, axes: Over, keepdims: Flag) => x.argmin(axes.kept(keepdims));
    argmax(x: ArrayLike, axes: Over, keepdims: Flag) => x.argmax(axes.kept(keepdims));
    nanargmin(x: ArrayLike, axes: Over, keepdims: Flag) => x.nanargmin(axes.kept(keepdims));
    nanargmax(x: ArrayLike, axes: Over, keepdims: Flag) => x.nanargmax(axes.kept(keepdims));
    with_nan_as(x: ArrayLike, value: f64) => x.with_nan_as(value);
    cumulative_sum(x: ArrayLike, axis: isize, dtype: Option<Type>) casting(x, dtype)
        => in_dtype!(x.cumulative_sum / cumulative_sum_as(axis), dtype);
    cumulative_prod(x: ArrayLike, axis: isize, dtype: Option<Type>) casting(x, dtype)
        => in_dtype!(x.cumulative_prod / cumulative_prod_as(axis), dtype);
    cumulative_min(x: ArrayLike, axis: isize) => x.cumulative_min(axis);
    cumulative_max(x: ArrayLike, axis: isize) => x.cumulative_max(axis);
}
