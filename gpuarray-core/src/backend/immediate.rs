//! Work on a few elements that a backend does at the call, with no task.

use std::sync::Arc;

use crate::dtype::{Constant, DType};
use crate::expr::{Fold, Program};

/// Evenly spaced elements of a buffer. Offset and stride count elements.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Line<Buffer> {
    pub buffer: Buffer,
    pub offset: usize,
    pub stride: isize,
}

/// Where an argument's elements come from.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Source<Buffer> {
    Scalar(Constant),
    Stored(Line<Buffer>),
}

/// A backend whose buffers the calling thread can work on in less time than a launch takes.
pub trait Immediate<Buffer> {
    /// The element at `offset`, which counts elements.
    fn read(&self, buffer: &Buffer, offset: usize, dtype: DType) -> Constant;

    /// Overwrites such an element.
    fn write(&self, buffer: &Buffer, offset: usize, element: Constant);

    /// Prepares a function with one result, no loop and no scalars, and gives it a number. With a
    /// `fold` of one part, its results are totalled. `None` leaves such work to tasks.
    fn prepare(&mut self, function: Arc<Program>, fold: Option<Fold>) -> Option<usize>;

    /// Writes a function's results for `length` elements to `target`, which may overlap the sources.
    fn apply(
        &mut self,
        function: usize,
        length: usize,
        sources: &[Source<&Buffer>],
        target: Line<&Buffer>,
    );

    /// A function's total over `length` elements, or its one result if it has no fold.
    fn result(&mut self, function: usize, length: usize, sources: &[Source<&Buffer>]) -> Constant;
}
