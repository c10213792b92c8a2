//! A backend's own ways to run whole tasks, and the rules for what they take.
//!
//! A library fuses nothing, so the core asks it when an operation is called, and then gives it plain
//! operands. Its answers must not depend on timing, since a library and a template round differently.

use crate::dtype::DType;
use crate::error::Result;
use crate::task::{FftKind, Routine, Task};

/// A matrix product that a library is offered.
#[derive(Clone, Copy, Debug)]
pub struct ProductOffer {
    /// Of both factors and the result.
    pub dtype: DType,
    /// A stack times one matrix counts as one product.
    pub rows: usize,
    /// Counted as the rows are.
    pub columns: usize,
    /// Whether it would leave most of a tile idle. A template is made for such products.
    pub is_thin: bool,
}

/// A Fourier transform that a library is offered. Its result is dense, with its axes in `order`.
#[derive(Clone, Copy, Debug)]
pub struct TransformOffer<'a> {
    /// One to real numbers has a single axis, if the library has any transforms.
    pub kind: FftKind,
    /// The complex dtype in which it computes.
    pub dtype: DType,
    /// The shape of the signal.
    pub signal: &'a [usize],
    /// Those that are transformed. A real transform halves the last.
    pub axes: &'a [usize],
    /// All axes, from outermost in memory to innermost.
    pub order: &'a [usize],
    /// Whether the input is dense in that order too.
    pub is_dense: bool,
    /// The byte of its buffer at which the input starts.
    pub byte_offset: usize,
    /// Whether the template's butterflies alone can transform the last of the `axes`.
    pub is_smooth: bool,
}

/// A factorisation of each matrix of a stack, which a library is offered.
#[derive(Clone, Copy, Debug)]
pub struct RoutineOffer {
    /// What is to be done.
    pub routine: Routine,
    /// The dtype in which it would compute.
    pub dtype: DType,
    /// How many matrices there are.
    pub count: usize,
    /// The rows and columns of each.
    pub extents: [usize; 2],
    /// Whether the templates do well by giving each matrix to a group of threads.
    pub suits_groups: bool,
}

/// What runs tasks without the templates: a vendor's libraries, or all of the CPU backend.
#[allow(unsafe_code, reason = "declares the call that runs a task")]
pub trait Libraries<Buffer> {
    /// Whether it wants this product.
    fn takes_product(&mut self, product: &ProductOffer) -> bool;

    /// Whether it reads a stack of matrices with these strides. If not, it gets a copy in C order.
    fn reads_matrices(&mut self, extents: [usize; 2], strides: &[isize]) -> bool;

    /// Whether it takes any transforms at all.
    fn has_transforms(&mut self) -> bool;

    /// Whether it wants this transform.
    fn takes_transform(&mut self, transform: &TransformOffer) -> bool;

    /// Whether it wants this factorisation. It must then run an `Eigh` or an `Svd` itself, since the
    /// templates would take far too long over a large one.
    fn takes_routine(&mut self, routine: &RoutineOffer) -> bool;

    /// The name of what [`run`](Self::run) means to give `task` to, if anything.
    fn name_for(&mut self, task: &Task) -> Option<&'static str>;

    /// Runs a whole task. `None` leaves it to the templates.
    ///
    /// # Safety
    /// `task` keeps the invariants stated on its type, for these `buffers`. If it is marked as one
    /// for a library, these rules have accepted it.
    unsafe fn run(&mut self, task: &Task, buffers: &[&Buffer]) -> Option<Result<()>>;
}

/// The rules of a backend's [`Libraries`], for callers that do not know its type of buffer.
pub(crate) enum Question<'a> {
    TakesProduct(ProductOffer),
    ReadsMatrices([usize; 2], &'a [isize]),
    HasTransforms,
    TakesTransform(TransformOffer<'a>),
    TakesRoutine(RoutineOffer),
}

impl Question<'_> {
    pub fn put_to<Buffer>(&self, libraries: &mut dyn Libraries<Buffer>) -> bool {
        match self {
            Self::TakesProduct(product) => libraries.takes_product(product),
            Self::ReadsMatrices(extents, strides) => libraries.reads_matrices(*extents, strides),
            Self::HasTransforms => libraries.has_transforms(),
            Self::TakesTransform(transform) => libraries.takes_transform(transform),
            Self::TakesRoutine(routine) => libraries.takes_routine(routine),
        }
    }
}
