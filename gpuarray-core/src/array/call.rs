//! An elementwise call whose dtypes are settled: the way from arrays into the graph.

use smallvec::SmallVec;

use super::Array;
use super::primitive::Results;
use crate::device::{Device, Locked};
use crate::dtype::{Constant, DType};
use crate::engine::PartialWrite;
use crate::error::{Result, error};
use crate::graph::{Input, Inputs, Op, Recipe};
use crate::layout::{Dims, Layout, Order, broadcast_shapes, checked_size};

#[derive(Clone, Copy)]
pub(crate) enum Arg<'a> {
    Array(&'a Array),
    Scalar(Constant),
}

pub(crate) struct Call<'a> {
    pub op: Op,
    pub args: SmallVec<[Arg<'a>; 3]>,
    /// The result's dtype.
    pub dtype: DType,
}

impl<'a> Call<'a> {
    #[inline]
    pub fn new(op: Op, given: impl IntoIterator<Item = Arg<'a>>, dtype: DType) -> Self {
        let mut args = SmallVec::new();
        given.into_iter().for_each(|arg| args.push(arg));
        Self { op, args, dtype }
    }

    #[inline]
    fn arrays(&self) -> impl Iterator<Item = &'a Array> {
        self.args.iter().filter_map(|arg| match *arg {
            Arg::Array(array) => Some(array),
            Arg::Scalar(_) => None,
        })
    }

    #[inline]
    fn check_device(&self, device: Device) -> Result<()> {
        self.arrays().try_for_each(|array| array.check_on(device))?;
        if let Op::Unary(_, dtype) | Op::Binary(_, dtype) | Op::Formula(_, dtype) = self.op {
            device.info().check_dtype(dtype)?;
        }
        device.info().check_dtype(self.dtype)
    }

    /// The result's dtype, with the errors that it would raise whatever the shapes.
    pub fn checked_dtype(self) -> Result<DType> {
        self.check_device(self.first_array()?.device()).map(|()| self.dtype)
    }

    fn check_broadcasts_to(&self, shape: &[usize]) -> Result<()> {
        self.arrays().try_for_each(|array| array.layout.check_broadcasts_to(shape))
    }

    /// The arguments must broadcast to `shape`.
    #[inline]
    fn recipe(&self, engine: &Locked, shape: &[usize]) -> Recipe {
        let mut recipe = Recipe { op: self.op.clone(), inputs: Inputs::new(), dtype: self.dtype };
        for arg in &self.args {
            recipe.inputs.push(match *arg {
                Arg::Array(a) => engine.input(a.cell(), a.dtype, a.layout.squeezed_within(shape)),
                Arg::Scalar(value) => Input::Scalar(value),
            });
        }
        recipe
    }

    /// The result as a new array, in the shape and memory order that the arguments share.
    pub fn defer(self) -> Result<Array> {
        let first = self.first_array()?;
        let fits =
            |array: &Array| std::ptr::eq(array, first) || array.layout.broadcasts_to(first.shape());
        // Most often the first array has the result's layout, and no smaller a size.
        let is_enough = self.dtype.itemsize() <= first.dtype.itemsize() && self.arrays().all(fits);
        let layout = match first.layout.if_plain() {
            Some(layout) if is_enough => layout,
            _ => self.shared_layout()?,
        };
        self.check_device(first.device())?;
        self.defer_checked(first.device(), layout)
    }

    /// The same for an operation with a result for each of `dtypes`.
    pub fn defer_all(self, dtypes: &[DType]) -> Result<Results> {
        let (device, layout) = (self.first_array()?.device(), self.shared_layout()?);
        self.check_device(device)?;
        dtypes.iter().try_for_each(|&dtype| checked_size(&layout.shape, dtype).map(drop))?;
        let mut engine = device.lock_to_add()?;
        let Recipe { op, inputs, .. } = self.recipe(&engine, &layout.shape);
        let cells = engine.defer_all(op, inputs, dtypes.iter().map(|&it| (it, layout.squeezed())));
        let array = |(cell, &dtype)| Array::new(device, cell, layout.clone(), dtype);
        Ok(cells.into_iter().zip(dtypes).map(array).collect())
    }

    #[inline]
    fn first_array(&self) -> Result<&'a Array> {
        self.arrays().next().ok_or_else(|| error!(Value, "at least one operand must be an array"))
    }

    fn shared_layout(&self) -> Result<Layout> {
        let widen = |shape: Dims, array: &Array| broadcast_shapes(&shape, array.shape());
        let shape = self.arrays().try_fold(Dims::new(), widen)?;
        checked_size(&shape, self.dtype)?;
        // One array of that shape in C order settles the order, whatever the others have.
        let settles = |array: &Array| {
            array.shape() == &shape[..] && array.size() > 0 && array.layout.is_contiguous(Order::C)
        };
        if self.arrays().any(settles) {
            return Ok(Layout::contiguous(&shape, Order::C));
        }
        let layouts = self.arrays().map(|array| array.layout.broadcast_to(&shape));
        let layouts: SmallVec<[_; 3]> = layouts.collect::<Result<_>>()?;
        let strides: SmallVec<[_; 3]> = layouts.iter().map(|layout| &layout.strides[..]).collect();
        Ok(Layout::dense_like(&shape, &strides))
    }

    /// The result as a new array with the dense `layout`, to which the arguments must broadcast.
    pub fn defer_as(self, device: Device, layout: Layout) -> Result<Array> {
        self.check_device(device)?;
        self.check_broadcasts_to(&layout.shape)?;
        self.defer_checked(device, layout)
    }

    #[inline]
    fn defer_checked(&self, device: Device, layout: Layout) -> Result<Array> {
        let mut engine = device.lock_to_add()?;
        let recipe = self.recipe(&engine, &layout.shape);
        Ok(Array::new(device, engine.defer(recipe, layout.squeezed()), layout, self.dtype))
    }

    /// Starts to write the result into `target`, cast to its dtype.
    pub fn start_write(mut self, target: &Array) -> Result<Writing> {
        target.check_writable()?;
        self.dtype = target.dtype;
        self.check_device(target.device())?;
        self.check_broadcasts_to(target.shape())?;
        let mut engine = target.device().lock_to_add()?;
        let recipe = self.recipe(&engine, target.shape());
        let rest = engine.start_write(target.cell(), target.layout.squeezed(), recipe);
        Ok(Writing { engine, rest })
    }
}

/// A write that has taken hold of its source, and holds the device's lock.
#[must_use]
pub(crate) struct Writing {
    engine: Locked,
    rest: Option<PartialWrite>,
}

impl Writing {
    /// Finishes the write. Arrays dropped since it started are not evaluated for its sake.
    pub fn finish(mut self) -> Result<()> {
        self.engine.release_dropped();
        self.rest.map_or(Ok(()), |rest| self.engine.finish_write(rest))
    }
}
