//! Operations that the workspace's other crates write as formulas. They are deferred, and fuse.

use std::cell::RefCell;
use std::sync::Arc;

use crate::array::{Arg, Array, Operand, Term};
use crate::device::Device;
use crate::dtype::{Constant, DType, Scalar};
use crate::engine::IndexCheck;
use crate::error::Result;
use crate::expr::BinaryOp::{Maximum, Minimum};
use crate::expr::{Builder, Formula, Instr, Program};
use crate::layout::{Layout, Order};

/// A formula for each element of some results. It takes that element of each of its *arguments*,
/// and loads any elements of its *sources*.
#[derive(Clone)]
pub struct Function {
    program: Arc<Program>,
    sources: Vec<DType>,
}

/// What the formula of a [`Function`] is made from.
pub struct Scope<'b> {
    builder: &'b RefCell<Builder>,
    pub arguments: Vec<Formula<'b>>,
    /// Each source's dtype, and the position of its last element.
    sources: Vec<(DType, Formula<'b>)>,
}

impl<'b> Scope<'b> {
    pub fn constant(&self, value: impl Into<Scalar>, dtype: DType) -> Formula<'b> {
        Formula { builder: self.builder, reg: self.builder.borrow_mut().constant(value, dtype) }
    }

    /// The element of a source at an i32 or i64 `position` in C order, or the nearest that it has. So
    /// no load can stray. An empty source gives 0.
    pub fn load(&self, source: usize, position: Formula<'b>) -> Formula<'b> {
        let (dtype, mut last) = self.sources[source];
        if position.dtype() == DType::I32 {
            last = last.binary(Minimum, i32::MAX).cast(DType::I32);
        }
        let offset = position.binary(Maximum, 0).binary(Minimum, last).cast(DType::I64);
        offset.with(|builder| builder.push(Instr::Gather(source, offset.reg), dtype))
    }
}

impl Function {
    /// `formula` runs once, here. Its loops must end within a bounded number of rounds.
    pub fn new(
        arguments: &[DType],
        sources: &[DType],
        formula: impl for<'b> FnOnce(&Scope<'b>) -> Vec<Formula<'b>>,
    ) -> Self {
        let builder = RefCell::new(Builder::default());
        let results = formula(&Self::scope(&builder, arguments, sources));
        let results: Vec<_> = results.into_iter().map(|result| result.reg).collect();
        let wanted = 0..results.len();
        let program = builder.into_inner().finish(results).0.simplified(wanted);
        Self { program: Arc::new(program), sources: sources.into() }
    }

    fn scope<'b>(
        builder: &'b RefCell<Builder>,
        arguments: &[DType],
        sources: &[DType],
    ) -> Scope<'b> {
        let dtypes = arguments.iter().copied().chain(sources.iter().map(|_| DType::I64));
        let regs = builder.borrow_mut().arguments(dtypes);
        let mut all: Vec<_> = regs.into_iter().map(|reg| Formula { builder, reg }).collect();
        let sources = sources.iter().copied().zip(all.split_off(arguments.len())).collect();
        Scope { builder, arguments: all, sources }
    }

    /// The results, which have `shape` and are in C order. Arguments broadcast to that. They and the
    /// sources are cast to the function's dtypes, and a new scalar compiles nothing.
    pub fn apply(
        &self,
        (device, shape): (Device, &[usize]),
        arguments: &[Operand],
        sources: &[&Array],
    ) -> Result<Vec<Array>> {
        let program = &self.program;
        assert_eq!(arguments.len() + sources.len(), program.arguments.len());
        let dense = |(source, &dtype): (&&Array, _)| match source.size() {
            0 => device.zeros(1, dtype),
            _ => source.view().into_dtype(dtype)?.try_contiguous(Order::C),
        };
        let sources: Vec<_> =
            sources.iter().zip(&self.sources).map(dense).collect::<Result<_>>()?;
        let typed = || arguments.iter().map(Operand::term).zip(program.arguments.iter().copied());
        let cast = |(term, dtype)| match term {
            Term::Array(array) => array.view().into_dtype(dtype).map(Some),
            Term::Scalar(_) => Ok(None),
        };
        let arrays: Vec<_> = typed().map(cast).collect::<Result<_>>()?;
        let mut all = Vec::new();
        for ((term, dtype), array) in typed().zip(&arrays) {
            all.push(array.as_ref().map_or(term, Term::Array).to_arg(dtype)?);
        }
        all.extend(sources.iter().map(|it| Arg::Scalar(Constant::cast(it.size() - 1, DType::I64))));
        let result = |&reg| (program.dtype(reg), Layout::contiguous(shape, Order::C));
        let results: Vec<_> = program.results.iter().map(result).collect();
        Ok(device.apply(program, &all, &Vec::from_iter(&sources), &results)?.into_vec())
    }
}

/// The i64 array of `offset + coordinates · strides`. As an argument it takes no memory.
pub fn positions(
    device: Device,
    shape: &[usize],
    offset: isize,
    strides: &[isize],
) -> Result<Array> {
    device.linear(shape, offset, strides)
}

/// The distinct axes that `axes` names, counted from 0, in the order given.
pub fn resolve_axes(axes: &crate::layout::Axes, ndim: usize) -> Result<Vec<usize>> {
    Ok(axes.resolve(ndim)?.into_vec())
}

/// Stands for what an array has now. It is never equal to that of an array with other elements.
#[derive(PartialEq)]
pub struct Version(IndexCheck);

impl Version {
    /// `None` if another library can change the elements.
    pub fn of(array: &Array) -> Option<Self> {
        let view = (array.dtype(), array.layout().squeezed());
        array.device().lock().index_check(array.cell(), view, 0).map(Self)
    }
}
