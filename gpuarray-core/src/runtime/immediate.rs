//! Hands a backend the operations that it runs at the call.

use std::sync::Arc;

use smallvec::SmallVec;

use super::pool::Pool;
use super::{BufferId, Runtime};
use crate::backend::{Backend, Line, Source};
use crate::dtype::Constant;
use crate::expr::{Fold, Program};

/// What [`Immediate::prepare`](crate::backend::Immediate::prepare) takes.
pub(crate) type Definition = (Arc<Program>, Option<Fold>);

/// A prepared function, applied to so many elements.
pub(crate) struct Application {
    pub function: usize,
    pub length: usize,
    pub sources: SmallVec<[Source<BufferId>; 3]>,
}

impl<B: Backend> Runtime<B> {
    /// Gives the one element, or else writes the results to `target`.
    pub(super) fn apply_immediately(
        &mut self,
        application: &Application,
        target: Option<Line<BufferId>>,
    ) -> Option<Constant> {
        let Application { function, length, ref sources } = *application;
        let backend = self.backend.immediate().expect("it has prepared the function");
        let mut native = SmallVec::<[_; 3]>::new();
        for source in sources {
            native.push(match *source {
                Source::Scalar(value) => Source::Scalar(value),
                Source::Stored(line) => Source::Stored(within(&self.pool, line)),
            });
        }
        match target {
            Some(target) => backend.apply(function, length, &native, within(&self.pool, target)),
            None => return Some(backend.result(function, length, &native)),
        }
        None
    }
}

fn within<Buffer>(pool: &Pool<Buffer>, line: Line<BufferId>) -> Line<&Buffer> {
    Line { buffer: pool.get(line.buffer), offset: line.offset, stride: line.stride }
}
