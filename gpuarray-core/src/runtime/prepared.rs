//! What is worked out for a task on its first run, and kept for the next.

use smallvec::SmallVec;

use super::loaded::KernelId;
use crate::dtype::Constant;
use crate::kernels::Plan;

/// Belongs to one task, of which only the scalars and offsets may change between runs.
#[derive(Default)]
pub(crate) struct Prepared {
    /// `None` until the templates have run the task.
    pub(super) plan: Option<Plan>,
    /// For each of the plan's launches.
    pub(super) kernels: SmallVec<[KernelId; 2]>,
    pub(super) bytes_moved: Option<u64>,
    pub(super) estimate: Option<Estimate>,
}

/// How long a task is expected to take.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    /// It can be out by a factor of ten or more.
    pub seconds: f64,
    pub length: Length,
}

/// How long a task may take, beside how soon an interrupt should stop it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Length {
    /// It can just as well finish.
    Brief,
    /// It should stop, if that costs nothing.
    Medium,
    Long,
}

impl Prepared {
    /// Follows [`Task::shift`](crate::task::Task::shift), which can change a kernel's alignment.
    pub fn forget_launches(&mut self) {
        self.plan = None;
    }

    /// Follows [`Task::set_scalars`](crate::task::Task::set_scalars).
    pub fn set_scalars(&mut self, numbered: &[Constant]) {
        let launches = self.plan.iter_mut().flat_map(|plan| &mut plan.launches);
        launches.for_each(|launch| launch.set_scalars(numbered));
    }
}
