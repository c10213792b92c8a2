//! The methods of ufuncs.

use gpuarray::{Array, ReduceOptions, Ufunc};

use crate::convert::{ArrayLike, Flag, Over, Term, Type, extracted};
use crate::index::{Item, Key};
use crate::ufunc::Row;

struct Function(Ufunc);

extracted!(Function, |object| Ok(Self(object.cast::<Row>()?.get().0)));

fn options(dtype: Option<Type>, initial: Option<Term>, mask: Option<&Array>) -> ReduceOptions<'_> {
    let options = dtype.into_iter().fold(ReduceOptions::default(), |it, dtype| it.dtype(dtype.0));
    mask.into_iter()
        .fold(initial.into_iter().fold(options, ReduceOptions::initial), ReduceOptions::mask)
}

functions! {
    update_at(row: Function, x: ArrayLike, key: Key, value: Term) casting(value, x)
        => x.at(&key.items).apply(row.0, value);
    map_at(row: Function, x: ArrayLike, key: Key) => x.at(&key.items).map(row.0);
    reduce(
        row: Function, x: ArrayLike, axes: Over, keepdims: Flag, dtype: Option<Type>,
        initial: Option<Term>, mask: Option<ArrayLike>
    ) casting(x, dtype)
        => row.0.reduce_with(&x, axes.kept(keepdims), options(dtype, initial, mask.as_deref()));
    accumulate(row: Function, x: ArrayLike, axis: isize, dtype: Option<Type>) casting(x, dtype)
        => match dtype {
            None => row.0.accumulate(&x, axis),
            Some(Type(dtype)) => row.0.accumulate_as(&x, axis, dtype),
        };
    reduceat(row: Function, x: ArrayLike, starts: Item, axis: isize, dtype: Option<Type>) casting(x, dtype)
        => match dtype {
            None => row.0.reduceat(&x, starts.0, axis),
            Some(Type(dtype)) => row.0.reduceat_as(&x, starts.0, axis, dtype),
        };
}
