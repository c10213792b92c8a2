//! The reduction task. Tiles are joined as a binary tree whose shape depends only on the task's,
//! so a result has the same bits on any number of threads.

use gpuarray_core::internal::{Dims, Fold, Reduce};
use rayon::ThreadPool;
use smallvec::SmallVec;

use crate::machine::{Lanes, Machine, Scratch};
use crate::memory::Memory;
use crate::tile::{Tile, for_each_tile, fork, tile_limits};

pub(crate) fn run(task: &Reduce, buffers: &[&Memory], workers: Option<&ThreadPool>) {
    // With the reduced axes first, a tile's lanes are rows of accumulators, one for each output.
    let reduced = task.shape.len() - task.kept;
    let (mut shape, mut load) = (task.shape.clone(), task.load.clone());
    shape.rotate_right(reduced);
    for operand in load.inputs.iter_mut().chain(&mut load.outputs) {
        operand.strides.rotate_right(reduced);
    }
    let reducer = Reducer {
        limits: tile_limits(&shape, load.operands()),
        reduced,
        fold: &task.fold,
        load: Machine::for_stage(&load, &shape, buffers),
        combine: Machine::pure(&task.fold.combine),
        store: Machine::for_stage(&task.store, task.kept_shape(), buffers),
    };
    let each = |region: &Tile, scratch: &mut Scratch| reducer.finish(region, scratch);
    for_each_tile(workers, (&shape, &reducer.limits, reduced..shape.len()), each);
}

struct Reducer<'a> {
    limits: Dims,
    /// How many of the leading axes are reduced.
    reduced: usize,
    fold: &'a Fold,
    load: Machine<'a>,
    combine: Machine<'a>,
    store: Machine<'a>,
}

/// `count` accumulators, with a register for each of their parts.
struct Partials {
    parts: SmallVec<[Lanes; 2]>,
    count: usize,
}

impl Reducer<'_> {
    /// Reduces and stores the outputs of `region`, which spans the reduced axes.
    fn finish(&self, region: &Tile, scratch: &mut Scratch) {
        let kept = Tile {
            start: region.start[self.reduced..].into(),
            extents: region.extents[self.reduced..].into(),
        };
        let outputs = kept.size();
        let identities = self.fold.identity.iter().map(|&part| Lanes::filled(part, outputs));
        let mut totals = Partials { parts: identities.collect(), count: outputs };
        if region.size() > 0 {
            let mut rows = self.fold_region(region, scratch);
            while rows.count > outputs {
                let staying = (rows.count / outputs).div_ceil(2) * outputs;
                self.combine(&rows, &rows, staying, scratch);
                let leaving = std::mem::replace(&mut rows.count, staying) - staying;
                self.write_back(&mut rows, leaving, scratch);
            }
            self.absorb(&mut totals, &rows, scratch);
        }
        self.store.run(&kept, |part| totals.parts[part].bytes(), &mut scratch.store);
    }

    fn fold_region(&self, region: &Tile, scratch: &mut Scratch) -> Partials {
        let Some((first, second)) = region.split(&self.limits, 0..self.reduced) else {
            self.load.run(region, |_| &[], &mut scratch.load);
            let parts = self.load.results(region.size(), &scratch.load).map(Lanes::copied);
            return Partials { parts: parts.collect(), count: region.size() };
        };
        let (mut first, second) = fork(
            region.size(),
            scratch,
            |scratch| self.fold_region(&first, scratch),
            |scratch| self.fold_region(&second, scratch),
        );
        self.absorb(&mut first, &second, scratch);
        first
    }

    /// Joins each accumulator of `other` into the same lane of `into`, which has at least as many.
    fn absorb(&self, into: &mut Partials, other: &Partials, scratch: &mut Scratch) {
        self.combine(into, other, 0, scratch);
        self.write_back(into, other.count, scratch);
    }

    /// Joins the lanes of `b` from `skipped` on with the first of `a`, leaving them in `scratch`.
    fn combine(&self, a: &Partials, b: &Partials, skipped: usize, scratch: &mut Scratch) {
        let parts = a.parts.len();
        let argument = |slot: usize| match slot.checked_sub(parts) {
            None => a.parts[slot].bytes(),
            Some(part) => {
                &b.parts[part].bytes()[skipped * self.fold.identity[part].dtype.itemsize()..]
            }
        };
        self.combine.run(&Tile::whole(&[b.count - skipped]), argument, &mut scratch.combine);
    }

    fn write_back(&self, into: &mut Partials, count: usize, scratch: &Scratch) {
        for (part, joined) in
            into.parts.iter_mut().zip(self.combine.results(count, &scratch.combine))
        {
            part.resized(joined.len()).copy_from_slice(joined);
        }
    }
}
