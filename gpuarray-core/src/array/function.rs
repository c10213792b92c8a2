//! Applies a whole program to each element, as one deferred operation.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Arg, Array};
use crate::device::Device;
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::Program;
use crate::graph::{Input, Inputs, Op};
use crate::layout::{Layout, checked_size};

impl Device {
    /// The results of `function`, each cast to a dtype in a dense layout. Those have one shape, to
    /// which `arguments` must broadcast. Nothing checks what it gathers from `sources`.
    pub(crate) fn apply(
        self,
        function: &Arc<Program>,
        arguments: &[Arg],
        sources: &[&Array],
        results: &[(DType, Layout)],
    ) -> Result<SmallVec<[Array; 1]>> {
        let shape = &results[0].1.shape;
        function.nodes.iter().try_for_each(|node| self.info().check_dtype(node.dtype))?;
        for &(dtype, _) in results {
            self.info().check_dtype(dtype)?;
            checked_size(shape, dtype)?;
        }
        let mut engine = self.lock_to_add()?;
        let view = |array: &Array, layout: &Layout| {
            array.check_on(self)?;
            Ok(engine.input(array.cell(), array.dtype, layout.squeezed()))
        };
        let arguments = arguments.iter().map(|argument| match *argument {
            Arg::Array(array) => view(array, &array.layout.broadcast_to(shape)?),
            Arg::Scalar(value) => Ok(Input::Scalar(value)),
        });
        let sources = sources.iter().map(|array| view(array, &array.layout).map(Input::gathered));
        let inputs: Inputs = arguments.chain(sources).collect::<Result<_>>()?;
        let squeezed = results.iter().map(|(dtype, layout)| (*dtype, layout.squeezed()));
        let cells = engine.defer_all(Op::Call(function.clone()), inputs, squeezed);
        let array = |(cell, (dtype, layout)): (_, &(_, Layout))| {
            Array::new(self, cell, layout.clone(), *dtype)
        };
        Ok(cells.into_iter().zip(results).map(array).collect())
    }
}
