//! Views, and the functions that join, split and rearrange arrays.

use gpuarray::{Array, Order, PadMode, Result, Scalar};

use crate::convert::{ArrayLike, Ints, Kept, Memory, Number, Over, Term, Type, Viewed, worded};
use crate::index::Item;

worded!(Padding(fn(Scalar) -> PadMode):
    "constant" => PadMode::Constant, "edge" => |_| PadMode::Edge, "wrap" => |_| PadMode::Wrap,
    "reflect" => |_| PadMode::Reflect, "symmetric" => |_| PadMode::Symmetric,
    "odd reflect" => |_| PadMode::OddReflect, "odd symmetric" => |_| PadMode::OddSymmetric,
    "linear_ramp" => PadMode::LinearRamp,
    "maximum" => |n| PadMode::Maximum(length(n)), "minimum" => |n| PadMode::Minimum(length(n)),
    "mean" => |n| PadMode::Mean(length(n)), "median" => |n| PadMode::Median(length(n)),
);

/// How many elements a statistic is taken over. Python gives -1 for all.
fn length(number: Scalar) -> Option<usize> {
    if let Scalar::Int(length) = number { length.try_into().ok() } else { None }
}

/// A view with no axes becomes a scalar, which must keep its value when the array changes.
fn unshared_if_0d(view: Array) -> Result<Array> {
    if view.ndim() > 0 { Ok(view) } else { view.try_copy(Order::C) }
}

functions! {
    flags(x: ArrayLike) => {
        let flags = x.flags();
        Ok(vec![flags.is_c_contiguous(), flags.is_f_contiguous(), flags.is_writable()])
    };
    may_share_memory(a: ArrayLike, b: ArrayLike) => Ok(a.may_share_memory(&b));
    shares_memory(a: ArrayLike, b: ArrayLike, max_work: Option<usize>) => a.shares_memory(&b, max_work);
    view(x: Viewed) => Ok(Kept(x.view()));
    reshape(x: Viewed, shape: Ints, order: Memory) => x.reshape(shape.shape(order)).map(Kept);
    transpose(x: Viewed) => Ok(Kept(x.transpose()));
    permute_dims(x: Viewed, axes: Ints) => x.permute_dims(axes).map(Kept);
    swapaxes(x: ArrayLike, a: isize, b: isize) => x.swapaxes(a, b);
    moveaxis(x: Viewed, source: Ints, destination: Ints) => x.moveaxis(source, destination).map(Kept);
    flip(x: Viewed, axes: Over) => x.flip(axes.0).and_then(unshared_if_0d);
    squeeze(x: Viewed, axes: Over) => x.squeeze(axes.0).map(Kept);
    expand_dims(x: Viewed, axis: isize) => x.expand_dims(axis);
    broadcast_to(x: Viewed, shape: Ints) => x.broadcast_to(shape).map(Kept);
    diagonal(x: ArrayLike, k: isize, rows: isize, columns: isize) => x.diagonal(k, rows, columns);
    real(x: Viewed) => Ok(Kept(x.real()));
    imag(x: ArrayLike) => Ok(Kept(x.imag()));
    reinterpret(x: Viewed, dtype: Type) => x.reinterpret(dtype.0).map(Kept);
    sliding_window_view(x: Viewed, window: Ints, axes: Over)
        => x.sliding_window_view(window, axes.0).map(Kept);
    as_strided(x: Viewed, shape: Ints, strides: Vec<isize>) => x.as_strided(shape, &strides).map(Kept);
    strided_view(x: ArrayLike, dtype: Type, offset: usize, axes: Vec<(usize, isize)>, writable: bool)
        => gpuarray_core::internal::strided_view(&x, dtype.0, offset, &axes, writable).map(Kept);
    is_shared(x: ArrayLike) => Ok(x.is_shared());
    byte_offset(x: ArrayLike) => Ok(x.byte_offset());
    concat(arrays: Vec<ArrayLike>, axis: Over) => gpuarray::concat(&arrays, axis.0);
    stack(arrays: Vec<ArrayLike>, axis: isize) => gpuarray::stack(&arrays, axis);
    hstack(arrays: Vec<ArrayLike>) => gpuarray::hstack(&arrays);
    vstack(arrays: Vec<ArrayLike>) => gpuarray::vstack(&arrays);
    dstack(arrays: Vec<ArrayLike>) => gpuarray::dstack(&arrays);
    split(x: ArrayLike, at: Ints, axis: isize) => x.split(at, axis);
    array_split(x: ArrayLike, at: Ints, axis: isize) => x.array_split(at, axis);
    hsplit(x: ArrayLike, at: Ints) => x.hsplit(at);
    vsplit(x: ArrayLike, at: Ints) => x.vsplit(at);
    dsplit(x: ArrayLike, at: Ints) => x.dsplit(at);
    unstack(x: ArrayLike, axis: isize)
        => x.unstack(axis)?.into_iter().map(unshared_if_0d).collect::<Result<Vec<_>>>();
    tile(x: ArrayLike, counts: Ints) => x.tile(counts).map(Kept);
    repeat(x: ArrayLike, counts: Term, axis: Over) => x.repeat(counts, axis.0);
    roll(x: ArrayLike, shifts: Ints, axes: Over) => x.roll(shifts, axes.0).map(Kept);
    pad(x: ArrayLike, widths: Vec<(usize, usize)>, mode: Padding, value: Number)
        => x.pad(&widths, mode.0(value.0)).map(Kept);
    pad_sides(x: ArrayLike, widths: Vec<(usize, usize)>, mode: Padding, values: Vec<(Number, Number)>) => {
        let modes: Vec<_> = values.iter().map(|(a, b)| (mode.0(a.0), mode.0(b.0))).collect();
        x.pad_sides(&widths, &modes).map(Kept)
    };
    insert(x: ArrayLike, at: Term, values: ArrayLike, axis: isize) => x.insert(at, &*values, axis);
    delete(x: ArrayLike, at: Item, axis: isize) => x.delete(at.0, axis);
    triu(x: ArrayLike, k: isize) => x.triu(k);
    tril(x: ArrayLike, k: isize) => x.tril(k);
    triu_in_place(x: ArrayLike, k: isize) => x.triu_in_place(k);
    tril_in_place(x: ArrayLike, k: isize) => x.tril_in_place(k);
    diag(x: ArrayLike, k: isize) => x.diag(k);
}
