//! Deferred work with templates of its own, such as a scan, a sort or a matrix product.
//!
//! Its pending elementwise inputs become its prologues. Where the template allows, its elementwise
//! consumer becomes its epilogue.

use std::any::Any;
use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

use crate::dtype::DType;
use crate::expr::{Builder, Regs};
use crate::layout::{Dims, Layout};
use crate::task::{Operand, Stage, StageBuilder, Task};

/// Its hash must cover all that its tasks depend on, since that keys their plans.
pub(crate) trait Primitive: Describe + Send + Sync {
    fn name(&self) -> &'static str;

    /// For one that takes an epilogue: declares the arguments that the template hands to it, and
    /// gives the results that are made of them.
    fn results(&self, _epilogue: &mut Builder) -> Regs {
        unreachable!("{} takes no epilogue", self.name())
    }

    /// Whether it has a base, and only replaces elements of that by those of its last input.
    fn only_replaces(&self) -> bool {
        false
    }

    /// Adds its tasks. No result shares a buffer with an input, but for a base. That may be
    /// written only by the last launch, so that a failure leaves it whole.
    fn expand(&self, into: &mut Expansion);
}

/// [`Hash`], for a trait object.
pub(crate) trait Describe {
    fn describe(&self, state: &mut dyn Hasher);
}

impl<T: Any + Hash> Describe for T {
    fn describe(&self, mut state: &mut dyn Hasher) {
        (self.type_id(), self).hash(&mut state);
    }
}

/// A stage that computes some inputs. Its operands have a stride for each axis of their shape.
pub(crate) struct Prologue {
    pub stage: StageBuilder,
    /// Each input's element.
    pub values: Regs,
}

/// What a primitive makes its tasks of, and those tasks.
#[derive(Default)]
pub(crate) struct Expansion {
    pub prologues: SmallVec<[Prologue; 2]>,
    /// The inputs that it takes as buffers.
    pub sources: SmallVec<[Operand; 1]>,
    /// To be run once for each element of the results' shape, if it takes an epilogue.
    pub epilogue: Option<Stage>,
    /// Otherwise where each result goes, unless nothing needs that one.
    pub results: SmallVec<[Option<Operand>; 2]>,
    pub tasks: SmallVec<[Task; 1]>,
    /// The size of each buffer of workspace, and the number of the first.
    pub workspace: (Vec<usize>, usize),
}

impl Expansion {
    /// The next prologue.
    pub fn prologue(&mut self) -> Prologue {
        self.prologues.remove(0)
    }

    pub fn epilogue(&mut self) -> Stage {
        self.epilogue.take().expect("it takes an epilogue")
    }

    /// Where the result of a primitive with just one goes.
    pub fn result(&self) -> Operand {
        self.results[0].clone().expect("it is the one that is needed")
    }

    /// The number of a buffer from the pool, which lasts until its tasks have been launched.
    pub fn workspace(&mut self, bytes: usize) -> usize {
        let (sizes, first) = &mut self.workspace;
        sizes.push(bytes);
        *first + sizes.len() - 1
    }
}

/// What may become part of a primitive's kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fusing {
    /// Nothing, as a library needs: each stage has one operand, unless its input is empty.
    Plain,
    /// Any consumer, and inputs that cost little to compute again for each use.
    Cheap,
    /// Any consumer and any inputs.
    Full,
    /// Any inputs. It takes no epilogue, so its results may differ in shape.
    Inputs,
    /// The same, with its inputs materialised.
    Nothing,
}

impl Fusing {
    /// Whether its results are stored by a stage, if only by one that does nothing else.
    pub fn has_epilogue(self) -> bool {
        matches!(self, Self::Plain | Self::Cheap | Self::Full)
    }

    pub fn takes_inputs(self) -> bool {
        !matches!(self, Self::Plain | Self::Nothing)
    }

    pub fn takes_consumer(self) -> bool {
        matches!(self, Self::Cheap | Self::Full)
    }
}

/// A primitive, with what the scheduler must know of this use of it.
///
/// Its inputs are its base if it has one, then those of its prologues, then its sources.
pub(crate) struct Applied<P: ?Sized = dyn Primitive> {
    /// For each prologue, its shape and how many of the inputs it computes.
    pub prologues: SmallVec<[(Dims, usize); 2]>,
    /// The view of each result that its tasks write, with axes of length 1 kept.
    pub results: SmallVec<[(DType, Layout); 1]>,
    pub fusing: Fusing,
    /// Whether its one result starts as its first input, whose buffer may be donated to it.
    pub has_base: bool,
    pub primitive: P,
}

impl Applied {
    pub(super) fn describe(&self, state: &mut impl Hasher) {
        (&self.prologues, self.fusing, self.has_base).hash(state);
        for (dtype, layout) in &self.results {
            (dtype, &layout.shape, &layout.strides, layout.offset).hash(state);
        }
        self.primitive.describe(state);
    }
}
