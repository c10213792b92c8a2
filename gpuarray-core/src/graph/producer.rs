//! Deferred work that has a template of its own, such as a scan or a matrix product.
//!
//! Its pending elementwise inputs become its load stages, and its elementwise consumer becomes
//! its store stage.

use std::any::Any;

use smallvec::SmallVec;

use super::Description;
use crate::expr::{Builder, Regs};
use crate::layout::Dims;
use crate::task::{Stage, StageBuilder, Task};

pub(crate) trait Producer: Any + Send + Sync {
    /// Hashes into `description` all that tells it from others of its type, so that its plans can
    /// be kept. `None` means that it cannot.
    fn describe(&self, _description: &mut Description) -> Option<()> {
        None
    }

    /// Declares the arguments that the template hands to its store stage, and gives the results
    /// that are made of them.
    fn results(&self, store: &mut Builder) -> Regs;

    /// The task, which must run `store` once for each element of the results' shape. No output
    /// shares a buffer with an input.
    fn task(&self, loads: Loads, store: Stage) -> Task;
}

/// A stage that computes some inputs. Its operands have a stride for each axis of their shape.
pub(crate) struct Load {
    pub stage: StageBuilder,
    /// Each input's element.
    pub values: Regs,
}

pub(crate) type Loads = SmallVec<[Load; 2]>;

/// What may become part of a producer's stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fusing {
    /// Nothing, as a library needs: each stage has one operand, unless its input is empty.
    Plain,
    /// Any consumer, and inputs that cost little to compute again for each use.
    Cheap,
    /// Any consumer and any inputs.
    Full,
}

/// A producer, with what the scheduler must know of it.
pub(crate) struct Producing<P: ?Sized = dyn Producer> {
    /// For each load stage, its shape and how many of the inputs it computes.
    pub loads: SmallVec<[(Dims, usize); 2]>,
    /// The results' shape.
    pub shape: Dims,
    pub fusing: Fusing,
    pub producer: P,
}
