//! One step of a schedule: its tasks, its buffers, and what it does to the graph.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use smallvec::{SmallVec, smallvec};

use super::Reason;
use super::fusion::Kernel;
use crate::dtype::Constant;
use crate::graph::{Graph, ValueId};
use crate::runtime::Prepared;
use crate::task::{Batch, Task};

/// One of a launch's buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binding {
    Of(ValueId),
    New { bytes: usize },
}

impl Binding {
    pub fn value(&self) -> Option<ValueId> {
        match *self {
            Self::Of(id) => Some(id),
            Self::New { .. } => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Effects {
    pub bindings: SmallVec<[Binding; 8]>,
    /// The values that are computed, in order, each with its buffer's place in `bindings`. One that
    /// has none is an immediate write. Whatever had that buffer before has donated it.
    pub stored: SmallVec<[(ValueId, Option<usize>); 2]>,
    /// The values that are computed and left pending, each with whether that was only a sample.
    pub passed_over: SmallVec<[(ValueId, bool); 4]>,
}

/// Tasks with what the runtime has worked out for them, which launches of one plan share.
pub(crate) struct Work {
    pub tasks: SmallVec<[(Task, Prepared); 1]>,
    /// The offset that the operands of each binding of a slice now count from.
    origins: SmallVec<[Option<usize>; 8]>,
}

/// What differs between launches of one plan.
#[derive(Default)]
pub(super) struct Arguments {
    pub scalars: Vec<Constant>,
    /// The place of each binding of a slice, with the slice's offset.
    pub origins: SmallVec<[(usize, usize); 4]>,
}

/// A kernel, as users are told of it.
pub(crate) struct Part {
    /// All that it computes, ending with the value that it was planned for.
    pub fused: Vec<ValueId>,
    pub reason: Reason,
}

pub(crate) struct Launch {
    pub(super) work: Option<Arc<Mutex<Work>>>,
    pub(super) arguments: Arguments,
    pub effects: Effects,
    /// Whether its kernels may still have to be compiled. No other launch then has its work.
    pub is_new: bool,
    pub(super) size: Size,
    pub parts: Vec<Part>,
}

/// Whether a launch can be a step of a batch.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Size {
    Small,
    SmallReduction,
    Large,
}

impl Launch {
    /// Gives `id` a buffer as it is, with no task.
    pub(super) fn naming(binding: Binding, id: ValueId) -> Self {
        let (bindings, stored) = (smallvec![binding], smallvec![(id, Some(0))]);
        let effects = Effects { bindings, stored, ..Effects::default() };
        let (arguments, size) = (Arguments::default(), Size::Small);
        Self { work: None, arguments, effects, is_new: false, size, parts: Vec::new() }
    }

    pub fn of(kernel: Kernel, is_detailed: bool) -> Self {
        let Kernel { tasks, effects, origins, fused } = kernel;
        let size = match &tasks[..] {
            [task @ Task::Map(_)] if Batch::is_small(task) => Size::Small,
            [task] if Batch::is_small(task) => Size::SmallReduction,
            _ => Size::Large,
        };
        let tasks = tasks.into_iter().map(|task| (task, Prepared::default())).collect();
        Self {
            work: Some(Arc::new(Mutex::new(Work { tasks, origins }))),
            arguments: Arguments::default(),
            effects,
            is_new: true,
            size,
            parts: Vec::from_iter(is_detailed.then_some(Part { fused, reason: Reason::Requested })),
        }
    }

    /// Whether it may join a batch. A reduction's own template is better, but for a run of writes.
    pub(super) fn can_share(&self, graph: &Graph, serves_write: bool) -> bool {
        // Two imports can be the same memory, which a batch would not see.
        let is_shared = |it: &Binding| it.value().is_some_and(|id| graph[id].is_shared());
        (self.size == Size::Small || self.size == Size::SmallReduction && serves_write)
            && !(graph.has_shared && self.effects.bindings.iter().any(is_shared))
    }

    /// Its tasks, if it has any, with this launch's scalars and offsets.
    pub fn work(&self) -> Option<MutexGuard<'_, Work>> {
        let mut guard = self.work.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
        let (Work { tasks, origins }, scalars) = (&mut *guard, &self.arguments.scalars);
        for &(place, new) in &self.arguments.origins {
            let old = origins[place].replace(new).expect("it is a slice's");
            for (task, prepared) in tasks.iter_mut().filter(|_| old != new) {
                task.shift(place, new.wrapping_sub(old) as isize);
                prepared.forget_launches();
            }
        }
        for (task, prepared) in tasks.iter_mut().filter(|_| !scalars.is_empty()) {
            task.set_scalars(scalars);
            prepared.set_scalars(scalars);
        }
        Some(guard)
    }
}
