//! Joins arrays along an axis, old or new.

use std::borrow::Borrow;

use crate::array::{Array, Index};
use crate::dtype::{Constant, result_type};
use crate::error::{During, Result, bail, or_panic};
use crate::layout::{Axes, Boundary, Dims, Layout, Strides, Tuple, memory_order, resolve_axis};
use crate::ops::indexing::grid::Grid;

/// Each element of a deferred join tests every piece, so more than these are copied one by one.
const MOST_DEFERRED: usize = 4;
/// The least that a GPU reads from memory or writes to it.
const SECTOR_BYTES: usize = 32;

/// The arrays end to end along `axis`, in their promoted dtype, like `numpy.concatenate`. `..`
/// flattens each first.
///
/// # Errors
/// If there are no arrays, the axis is out of range, or they differ in rank, device or any other
/// extent.
///
/// ```
/// let cpu = gpuarray::device("cpu")?;
/// let (a, b) = (cpu.from_slice(&[1, 2])?, cpu.from_slice(&[3])?);
/// assert_eq!(gpuarray::concat(&[&a, &b], 0)?.to_vec::<i32>()?, [1, 2, 3]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[doc(alias("concatenate", "append", "cat"))]
pub fn concat(arrays: &[impl Borrow<Array>], axis: impl Into<Axes>) -> Result<Array> {
    let axis = axis.into();
    let joined = || {
        let first = first(arrays)?;
        if first.ndim() == 0 && !axis.are_all() {
            bail!(Shape, "0-d arrays have no axis to join along; use `stack`");
        }
        match axis.resolve_single(first.ndim())? {
            Some(axis) => join(arrays, axis, |array| Ok(array.view())),
            None => join(arrays, 0, |array| array.reshape(array.size())),
        }
    };
    joined().during("concat")
}

/// Arrays of one shape side by side along a new `axis`, like `numpy.stack`.
///
/// # Errors
/// If there are no arrays, the axis is out of range, or they differ in shape or device.
///
/// ```
/// let cpu = gpuarray::device("cpu")?;
/// let (a, b) = (cpu.from_slice(&[1, 2])?, cpu.from_slice(&[3, 4])?);
/// assert_eq!(gpuarray::stack(&[a, b], -1)?.to_vec::<i32>()?, [1, 3, 2, 4]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn stack(arrays: &[impl Borrow<Array>], axis: isize) -> Result<Array> {
    let stacked = || {
        let shape = first(arrays)?.shape();
        if let Some(other) = arrays.iter().map(|a| a.borrow().shape()).find(|&s| s != shape) {
            bail!(Shape, "shapes {} and {} differ", Tuple(shape), Tuple(other));
        }
        join(arrays, resolve_axis(axis, shape.len() + 1)?, |array| array.expand_dims(axis))
    };
    stacked().during("stack")
}

/// [`concat()`] along the second axis, or end to end for vectors, like `numpy.hstack`.
///
/// # Errors
/// As for [`concat()`].
pub fn hstack(arrays: &[impl Borrow<Array>]) -> Result<Array> {
    let axis = arrays.first().map_or(0, |first| usize::from(first.borrow().ndim() > 1));
    join(arrays, axis, |array| array.with_rank_at_least(1)).during("hstack")
}

/// [`concat()`] along the first axis, with vectors as rows, like `numpy.vstack`.
///
/// # Errors
/// As for [`concat()`].
pub fn vstack(arrays: &[impl Borrow<Array>]) -> Result<Array> {
    join(arrays, 0, |array| array.with_rank_at_least(2)).during("vstack")
}

/// [`concat()`] along the third axis, with vectors as rows and matrices as layers, like
/// `numpy.dstack`.
///
/// # Errors
/// As for [`concat()`].
pub fn dstack(arrays: &[impl Borrow<Array>]) -> Result<Array> {
    let layers = |array: &Array| match array.ndim() {
        3.. => Ok(array.view()),
        _ => array.with_rank_at_least(2)?.expand_dims(2),
    };
    join(arrays, 2, layers).during("dstack")
}

/// A matrix put together from rows of blocks, like `numpy.block`. A vector is a block of one row,
/// and any axes before the last two must agree.
///
/// # Errors
/// If there are no rows or one is empty, the blocks of a row differ in height, the rows differ in
/// width, or the devices differ.
///
/// ```
/// let cpu = gpuarray::device("cpu")?;
/// let (a, b, c) = (cpu.from_slice(&[1, 2])?, cpu.from_slice(&[3])?, cpu.from_slice(&[4, 5, 6])?);
/// let matrix = gpuarray::block(&[vec![&a, &b], vec![&c]])?;
/// assert_eq!(matrix.shape(), [2, 3]);
/// assert_eq!(matrix.to_vec::<i32>()?, [1, 2, 3, 4, 5, 6]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn block<A: Borrow<Array>>(rows: &[impl AsRef<[A]>]) -> Result<Array> {
    let blocks = rows.iter().flat_map(AsRef::as_ref);
    let ndim = blocks.fold(2, |ndim, block| ndim.max(block.borrow().ndim()));
    let joined = || {
        let row = |blocks: &[A]| join(blocks, ndim - 1, |block| block.with_rank_at_least(ndim));
        let rows: Vec<_> = rows.iter().map(|blocks| row(blocks.as_ref())).collect::<Result<_>>()?;
        join_pieces(rows.iter().collect(), ndim - 2)
    };
    joined().during("block")
}

fn first(arrays: &[impl Borrow<Array>]) -> Result<&Array> {
    let Some(first) = arrays.first() else { bail!(Value, "there must be at least one array") };
    Ok(first.borrow())
}

/// Joins what `prepare` makes of each array along `axis`, which the first must then have.
fn join(
    arrays: &[impl Borrow<Array>],
    axis: usize,
    prepare: impl Fn(&Array) -> Result<Array>,
) -> Result<Array> {
    let pieces: Vec<_> = arrays.iter().map(|a| prepare(a.borrow())).collect::<Result<_>>()?;
    join_pieces(pieces.iter().collect(), axis)
}

fn join_pieces(mut pieces: Vec<&Array>, axis: usize) -> Result<Array> {
    let (device, shape) = (first(&pieces)?.device(), joined_shape(&pieces, axis)?);
    pieces.iter().try_for_each(|piece| piece.check_on(device))?;
    let dtype = result_type(&pieces.iter().map(|piece| piece.dtype()).collect::<Vec<_>>())?;
    let dtype = device.info().inferred(dtype);
    // For NumPy's order here, a stride of 0 is the least of all, and an empty piece has a say.
    let vote = |(extent, stride): (usize, isize)| if extent == 1 { 0 } else { stride.abs() + 1 };
    let votes: Vec<Strides> =
        pieces.iter().map(|p| p.layout().axes().map(vote).collect()).collect();
    pieces.retain(|piece| piece.size() > 0);
    let grid = Grid::new(device, &shape, dtype, &pieces)?;
    let grid = grid.in_order_of(&votes.iter().map(|strides| &strides[..]).collect::<Vec<_>>());
    let mut placed = pieces.iter().scan(0, |end, &piece| {
        *end += piece.shape()[axis];
        Some((piece, *end - piece.shape()[axis]))
    });
    if let [only] = pieces[..] {
        return grid.spread(only, dtype);
    }
    // A piece that is still to be computed is best computed straight into its place.
    let can_defer = pieces.len() <= MOST_DEFERRED && !pieces.iter().any(|p| p.needs_computing());
    if can_defer && let Some((first, _)) = placed.next() {
        let mut starts = Dims::from_elem(0, shape.len());
        let (first, zero) = (first.view().into_dtype(dtype)?, Constant::cast(0, dtype));
        let joined = first.windowed(grid.layout().clone(), &starts, Boundary::Fill, Some(zero))?;
        return placed.try_fold(joined, |joined, (piece, start)| {
            starts[axis] = start;
            piece.laid_over(&joined, &starts)
        });
    }
    let staging = staging_layout(grid.layout(), axis, pieces.len(), dtype.itemsize());
    let joined =
        device.allocate(staging.clone().unwrap_or_else(|| grid.layout().clone()), dtype)?;
    for (piece, start) in placed {
        joined.narrowed(axis, start, piece.shape()[axis]).at([Index::ELLIPSIS]).set(piece)?;
    }
    if staging.is_some() { grid.spread(&joined, dtype) } else { Ok(joined) }
}

/// A layout with `axis` outermost, if the pieces interleave so finely in `layout` that writing each
/// would be a pass over all of the result. Turning it round afterwards is one more pass in all.
fn staging_layout(layout: &Layout, axis: usize, pieces: usize, itemsize: usize) -> Option<Layout> {
    let round = layout.shape[axis] * layout.strides[axis] as usize;
    let interleaves =
        pieces > 2 && round < layout.size() && round * itemsize < pieces * SECTOR_BYTES;
    let others = memory_order(&layout.shape, &[&layout.strides]).into_iter().filter(|&a| a != axis);
    interleaves.then(|| Layout::dense(&layout.shape, [axis].into_iter().chain(others)))
}

fn joined_shape(pieces: &[&Array], axis: usize) -> Result<Dims> {
    let mut shape = Dims::from_slice(pieces[0].shape());
    for (number, piece) in pieces.iter().enumerate().skip(1) {
        let agrees = |a| a == axis || piece.shape()[a] == shape[a];
        if piece.ndim() != shape.len() || !(0..shape.len()).all(agrees) {
            bail!(
                Shape,
                "arrays 0 and {number} have shapes {} and {}, which may differ only at axis {axis}",
                Tuple(pieces[0].shape()),
                Tuple(piece.shape())
            );
        }
        shape[axis] = shape[axis].saturating_add(piece.shape()[axis]);
    }
    Ok(shape)
}

/// [`stack`] along a new first axis. It panics where that returns an error, as for no arrays.
///
/// ```
/// use gpuarray::{Array, Result, array, assert_close};
/// let a = array![[3, 1], [2, 4]]?;
/// let sorted: Result<Array> = a.rows().map(|row| row.sort(0)).collect();
/// assert_close!(sorted, [[1, 3], [2, 4]]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
impl FromIterator<Array> for Array {
    #[track_caller]
    fn from_iter<I: IntoIterator<Item = Array>>(arrays: I) -> Self {
        or_panic(stack(&Vec::from_iter(arrays), 0))
    }
}
