//! An elementwise call whose dtypes are settled: the way from arrays into the graph.

use smallvec::SmallVec;

use super::Array;
use crate::device::{Device, Locked};
use crate::dtype::{Constant, DType};
use crate::error::{Result, error};
use crate::graph::{Input, Op, PartialWrite, Recipe};
use crate::layout::{Dims, Layout, broadcast_shapes, checked_size};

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

/// Each array argument's layout, broadcast to the result's shape.
type Layouts = SmallVec<[Layout; 2]>;

impl<'a> Call<'a> {
    pub fn new(op: Op, args: impl IntoIterator<Item = Arg<'a>>, dtype: DType) -> Self {
        Self { op, args: args.into_iter().collect(), dtype }
    }

    fn arrays(&self) -> impl Iterator<Item = &'a Array> {
        self.args.iter().filter_map(|arg| match *arg {
            Arg::Array(array) => Some(array),
            Arg::Scalar(_) => None,
        })
    }

    fn check_device(&self, device: Device) -> Result<()> {
        self.arrays().try_for_each(|array| array.check_on(device))?;
        if let Op::Unary(_, dtype) | Op::Binary(_, dtype) = self.op {
            device.info().check_dtype(dtype)?;
        }
        device.info().check_dtype(self.dtype)
    }

    fn broadcast_to(&self, shape: &[usize]) -> Result<Layouts> {
        self.arrays().map(|array| array.layout.broadcast_to(shape)).collect()
    }

    fn into_recipe(self, engine: &Locked, layouts: &Layouts) -> Recipe {
        let mut layouts = layouts.iter().map(Layout::squeezed);
        let input = |arg: &Arg| match *arg {
            Arg::Array(array) => {
                engine.input(array.cell(), array.dtype, layouts.next().expect("one for each array"))
            }
            Arg::Scalar(value) => Input::Scalar(value),
        };
        Recipe { op: self.op, inputs: self.args.iter().map(input).collect(), dtype: self.dtype }
    }

    /// The result as a new array, in the shape and memory order that the arguments share.
    pub fn defer(self) -> Result<Array> {
        let first = self.arrays().next();
        let first = first.ok_or_else(|| error!(Value, "at least one operand must be an array"))?;
        let mut shape = Dims::from_slice(first.shape());
        for array in self.arrays().skip(1) {
            shape = broadcast_shapes(&shape, array.shape())?;
        }
        checked_size(&shape, self.dtype)?;
        self.check_device(first.device())?;
        let layouts = self.broadcast_to(&shape)?;
        let strides: SmallVec<[_; 3]> = layouts.iter().map(|layout| &layout.strides[..]).collect();
        Ok(self.defer_checked(first.device(), Layout::dense_like(&shape, &strides), &layouts))
    }

    /// The result as a new array with the dense `layout`, to which the arguments must broadcast.
    pub fn defer_as(self, device: Device, layout: Layout) -> Result<Array> {
        self.check_device(device)?;
        let layouts = self.broadcast_to(&layout.shape)?;
        Ok(self.defer_checked(device, layout, &layouts))
    }

    fn defer_checked(self, device: Device, layout: Layout, layouts: &Layouts) -> Array {
        let (dtype, mut engine) = (self.dtype, device.lock());
        let recipe = self.into_recipe(&engine, layouts);
        Array::new(device, engine.defer(recipe, layout.squeezed()), layout, dtype)
    }

    /// Starts to write the result into `target`, cast to its dtype.
    pub fn start_write(mut self, target: &Array) -> Result<Writing> {
        target.check_writable()?;
        self.dtype = target.dtype;
        self.check_device(target.device())?;
        let layouts = self.broadcast_to(target.shape())?;
        let mut engine = target.device().lock();
        let recipe = self.into_recipe(&engine, &layouts);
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
