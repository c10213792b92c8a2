//! The words that tell `batch.c` what to do.
//!
//! The first has the number of steps, and in bit 16 whether they are ordered. A header for each
//! step follows:
//!
//! | From bit | Field |
//! |---|---|
//! | 0 | the variant |
//! | 8 | where the step's other words start |
//! | 18 | whether it reduces |
//! | 19 | how many outputs it has |
//! | 39 | a map's groups, or the logarithm of a reduction's threads for each output |
//! | 48 | its first group |
//!
//! A reduction's other words start with its length, and from bit 16 where its store stage starts.
//! A stage has the words of `Addressing::general`, the buffers of its gathers and scatters, and
//! its scalars. An operand's buffer is the low byte of the word that has its offset.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::BATCH;
use crate::kernels::addressing::{Space, divisor_words};
use crate::kernels::floor_power_of_two;
use crate::kernels::launch::Launch;
use crate::task::{Batch, Capacity, Stage, Task, Variant};

/// With this many for each of the most steps, a header can still number the groups.
const MOST_GROUPS: usize = 256;

/// The steps of one launch.
pub(super) struct Table<'a> {
    capacity: Capacity,
    is_ordered: bool,
    steps: Vec<&'a Task>,
    /// For each step, its place in `variants`.
    kinds: Vec<usize>,
    variants: Vec<Variant>,
    /// The task's number for each of the kernel's buffers.
    buffers: SmallVec<[usize; 32]>,
    words: usize,
    wide: bool,
}

impl<'a> Table<'a> {
    pub fn new(batch: &Batch, capacity: Capacity) -> Self {
        Self {
            capacity,
            is_ordered: batch.is_ordered,
            steps: Vec::with_capacity(batch.steps.len()),
            kinds: Vec::with_capacity(batch.steps.len()),
            variants: batch.variants.clone(),
            buffers: SmallVec::new(),
            words: 0,
            wide: false,
        }
    }

    pub fn steps(&self) -> &[&'a Task] {
        &self.steps
    }

    /// Adds `step`, unless it should have a launch of its own or there is no room for it.
    pub fn try_add(&mut self, step: &'a Task) -> bool {
        let words = self.words + Capacity::words_for(step);
        let has_room = words <= self.capacity.words && self.steps.len() < Batch::MOST_STEPS;
        if !has_room || !Batch::has_small_shape(step) {
            return false;
        }
        let kind = self.variants.iter().position(|variant| variant.runs(step));
        // A loop may run for long, and this kernel is never launched in slices.
        if kind.is_none() && step.has_loop() {
            return false;
        }
        let (count, stages) = (self.buffers.len(), step.stages());
        for (stage, _) in &stages {
            let strided = stage.operands().filter_map(|operand| operand.buffer);
            for buffer in strided.chain(stage.gathered.iter().chain(&stage.scattered).copied()) {
                if !self.buffers.contains(&buffer) {
                    self.buffers.push(buffer);
                }
            }
        }
        if self.buffers.len() > self.capacity.buffers {
            self.buffers.truncate(count);
            return false;
        }
        self.wide |= stages.iter().any(|(s, shape)| Space::new(shape, &[]).needs_wide_indices(s));
        self.kinds.push(kind.unwrap_or(self.variants.len()));
        self.variants.extend(kind.is_none().then(|| Variant::of(step)));
        self.steps.push(step);
        self.words = words;
        true
    }

    pub fn launch(self, threads: usize) -> Launch {
        // This hash has no seed, so every process puts the variants in the same order.
        let mut order = Vec::from_iter(0..self.variants.len());
        order.sort_by_cached_key(|&kind| FxBuildHasher.hash_one(&self.variants[kind]));

        let mut launch = Launch::new(&BATCH, threads, 0, &[]);
        launch.words.reserve(1 + self.capacity.words);
        launch.words.push((self.steps.len() | usize::from(self.is_ordered) << 16) as u64);
        launch.words.resize(1 + self.steps.len(), 0);
        for (number, (step, kind)) in self.steps.iter().zip(&self.kinds).enumerate() {
            let (at, first_group) = (launch.words.len(), launch.groups);
            let (outputs, spread, groups) = self.write_step(step, threads, &mut launch);
            let variant = order.iter().position(|other| other == kind).expect("all are in order");
            let reduces = usize::from(matches!(step, Task::Reduce(_)));
            let fields = [
                (variant, 0),
                (at, 8),
                (reduces, 18),
                (outputs, 19),
                (spread, 39),
                (first_group, 48),
            ];
            launch.words[1 + number] = fields.iter().map(|&(n, bit)| (n as u64) << bit).sum();
            launch.groups += if self.is_ordered { 0 } else { groups };
        }
        assert_eq!(launch.words.len(), 1 + self.words);
        launch.groups = launch.groups.max(1);
        launch.words.resize(1 + self.capacity.words, 0);
        launch.buffers.extend_from_slice(&self.buffers);
        launch.buffers.resize(self.capacity.buffers, self.buffers[0]);

        launch.key.wide = self.wide;
        launch.key.stage_words = launch.words.len();
        launch.key.variants = order.iter().map(|&kind| self.variants[kind].clone()).collect();
        launch.define("BUFFERS", self.capacity.buffers);
        launch.define("REDUCES", self.variants.iter().any(|kind| kind.totals.is_some()).into());
        launch
    }

    /// Gives the header's counts of outputs and of groups or threads, and the groups that it takes.
    fn write_step(
        &self,
        step: &Task,
        threads: usize,
        launch: &mut Launch,
    ) -> (usize, usize, usize) {
        match step {
            Task::Map(task) => {
                let count: usize = task.shape.iter().product();
                let most = if self.is_ordered { 1 } else { MOST_GROUPS };
                let groups = count.div_ceil(threads).min(most);
                self.write_stage(&task.stage, &[&task.shape], launch);
                (count, groups, groups)
            }
            Task::Reduce(task) => {
                let (kept, reduced) = task.shape.split_at(task.kept);
                let (outputs, length) = (kept.iter().product::<usize>(), task.length());
                let lanes = floor_power_of_two((length / 2).min(threads / outputs));
                let at = launch.words.len();
                launch.words.push(length as u64);
                self.write_stage(&task.load, &[kept, reduced], launch);
                launch.words[at] |= (launch.words.len() as u64) << 16;
                self.write_stage(&task.store, &[kept], launch);
                (outputs, lanes.ilog2() as usize, 1)
            }
            _ => unreachable!("a step is a map or a reduction"),
        }
    }

    /// `parts` has the extents that each of the kernel's indices counts through.
    fn write_stage(&self, stage: &Stage, parts: &[&[usize]], launch: &mut Launch) {
        let place = |buffer| self.buffers.iter().position(|&b| b == buffer).expect("added") as u64;
        let words = &mut launch.words;
        for operand in stage.operands() {
            let offset = operand.offset as u64;
            words.push(operand.buffer.map_or(offset, |buffer| offset << 8 | place(buffer)));
            let mut strides = operand.strides.iter().map(|&stride| stride as u64);
            for part in parts {
                words.extend(strides.by_ref().take(part.len()).chain(part.is_empty().then_some(0)));
            }
        }
        for &extent in parts.iter().flat_map(|part| part.iter().skip(1)) {
            words.extend(divisor_words(extent, self.wide));
        }
        words.extend(stage.gathered.iter().chain(&stage.scattered).map(|&buffer| place(buffer)));
        launch.scalars(&stage.scalars);
    }
}
