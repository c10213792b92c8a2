//! Collects consecutive small tasks for as long as one launch can run them.
//!
//! That holds while they are all independent, so that they can spread over the device, or all
//! tiny, so that one group of threads can take them in turn.

use std::mem;

use super::hazards::Accesses;
use super::{Batch, Capacity, Variant};
use crate::task::Task;

/// The most elements of a map that one group gets through in less time than a launch takes.
const TINY_ELEMENTS: usize = 2048;
/// More tiny steps than this run in order, since testing every pair would cost more than it saves.
const MOST_TESTED: usize = 16;
/// These bound the time that the kernel takes to compile.
const MOST_VARIANTS: usize = 8;
const MOST_COST: usize = 1280;

/// A [`Batch`] under construction.
#[derive(Debug)]
pub(crate) struct BatchBuilder {
    capacity: Capacity,
    steps: Vec<Task>,
    words: usize,
    variants: Vec<Variant>,
    are_independent: bool,
    are_tiny: bool,
    /// Of all the steps, as long as they are independent.
    accesses: Accesses,
    /// The variants of the last batch that was taken.
    earlier: Vec<Variant>,
}

impl BatchBuilder {
    /// For a device with this [`max_argument_bytes`](crate::DeviceInfo::max_argument_bytes).
    pub fn new(max_argument_bytes: usize) -> Self {
        Self {
            capacity: Capacity::new(max_argument_bytes),
            steps: Vec::new(),
            words: 0,
            variants: Vec::new(),
            are_independent: true,
            are_tiny: true,
            accesses: Accesses::default(),
            earlier: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Appends a copy of `task`, whose buffer `n` is the batch's `buffers[n]`, or else changes
    /// nothing and gives false. Even an empty builder refuses a task that is not small, or that has
    /// more operands than a launch has room for.
    pub fn try_push(&mut self, task: &Task, buffers: &[usize]) -> bool {
        if !Batch::has_small_shape(task) || self.len() == Batch::MOST_STEPS {
            return false;
        }
        let words = self.words + Capacity::words_for(task);
        if words > self.capacity.words || buffers.iter().any(|&n| n >= self.capacity.buffers) {
            return false;
        }
        let is_new = !self.variants.iter().any(|variant| variant.runs(task));
        let new = is_new.then(|| Variant::of(task));
        if is_new && !(Batch::is_small(task) && are_affordable(self.variants.iter().chain(&new))) {
            return false;
        }
        let are_tiny = self.are_tiny && is_tiny(task);
        let are_independent = self.are_independent
            && !(are_tiny && self.len() >= MOST_TESTED)
            && self.accesses.try_add(task, buffers);
        if !are_tiny && !are_independent {
            return false;
        }
        (self.words, self.are_tiny, self.are_independent) = (words, are_tiny, are_independent);
        self.variants.extend(new);
        self.steps.push(task.clone());
        renumber(self.steps.last_mut().expect("just pushed"), buffers);
        true
    }

    /// Forgets the steps.
    pub fn clear(&mut self) {
        (self.words, self.are_tiny, self.are_independent) = (0, true, true);
        self.steps.clear();
        self.variants.clear();
        self.accesses.clear();
    }

    /// The steps, of which there must be some, as one task. If the next batch shares a variant with
    /// this one, its kernel keeps them all, so a loop that branches soon settles on one kernel.
    pub fn take(&mut self) -> Task {
        let mut variants = mem::take(&mut self.variants);
        if self.len() > 1 {
            let absent = || self.earlier.iter().filter(|variant| !variants.contains(variant));
            if absent().count() < self.earlier.len()
                && are_affordable(variants.iter().chain(absent()))
            {
                variants.extend(Vec::from_iter(absent().cloned()));
            }
            self.earlier.clone_from(&variants);
        }
        // A task is large, and the next batch is likely to be as long.
        let next = Vec::with_capacity(self.len());
        let batch =
            Batch::of_steps(mem::replace(&mut self.steps, next), !self.are_independent, variants);
        self.clear();
        batch
    }
}

/// A small reduction takes one group in either kind of batch.
fn is_tiny(step: &Task) -> bool {
    !matches!(step, Task::Map(map) if map.shape.iter().product::<usize>() > TINY_ELEMENTS)
}

fn are_affordable<'a>(variants: impl Iterator<Item = &'a Variant> + Clone) -> bool {
    variants.clone().count() <= MOST_VARIANTS
        && variants.map(Variant::cost).sum::<usize>() <= MOST_COST
}

fn renumber(step: &mut Task, buffers: &[usize]) {
    for stage in step.stages_mut() {
        let operands = stage.inputs.iter_mut().chain(&mut stage.outputs);
        let strided = operands.filter_map(|operand| operand.buffer.as_mut());
        for number in strided.chain(&mut stage.gathered).chain(&mut stage.scattered) {
            *number = buffers[*number];
        }
    }
}
