//! Shares a task among threads, if it is large enough to repay waking them.

use std::ops::Range;
use std::sync::OnceLock;

use gpuarray_core::Result;
use gpuarray_core::internal::{Routine, Stage, Task};
use rayon::ThreadPool;

use crate::threads::{self, install, join};
use crate::tile::Tile;

/// The most work that stays on the calling thread, in vector instructions for one element. It
/// takes about 100 µs, a few times as long as waking the workers.
const UNSHARED_WORK: usize = 1 << 21;
/// The work for each element of a task that does more than run its stages.
const TEMPLATE_WORK: usize = 32;
/// The same for one that finds a spectrum.
const ITERATION_WORK: usize = 512;
/// A task with a template is shared if it has more elements than this.
pub(crate) const GRAIN: usize = UNSHARED_WORK / TEMPLATE_WORK;

/// The threads that run a task.
#[derive(Clone, Copy)]
pub(crate) struct Team<'a> {
    pub pool: Option<&'a ThreadPool>,
    /// No more elements than this are split between threads.
    grain: usize,
}

impl<'a> Team<'a> {
    /// The calling thread.
    pub const ALONE: Self = Self { pool: None, grain: usize::MAX };

    /// How many elements make a thread's share of `task`, if it is worth sharing.
    pub fn grain_for(task: &Task) -> Option<usize> {
        let least = match task {
            Task::Map(_) | Task::Reduce(_) => 1,
            Task::Rows(_) => TEMPLATE_WORK / 2,
            Task::Correlation(task) => task.taps().div_ceil(4).min(UNSHARED_WORK / 4096),
            Task::Segments(task) => {
                TEMPLATE_WORK.saturating_mul(task.width().div_ceil(4)).min(UNSHARED_WORK / 4096)
            }
            Task::Linalg(task) => {
                let each =
                    task.multiplications() as usize / task.a().shape.iter().product::<usize>();
                let iterates = matches!(task.routine, Routine::Eigh | Routine::Svd);
                if iterates { ITERATION_WORK } else { each.clamp(TEMPLATE_WORK, ITERATION_WORK) }
            }
            _ => TEMPLATE_WORK,
        };
        let grain = |(stage, shape): (&Stage, &[usize])| {
            let bytes: usize = stage.operands().map(|operand| operand.dtype.itemsize()).sum();
            let unshared = UNSHARED_WORK / least.max(stage.program.cost() + bytes / 2);
            (shape.iter().product::<usize>() > unshared).then_some(unshared / 4)
        };
        task.stages().into_iter().filter_map(grain).min()
    }

    /// The same threads, with shares of at least `grain` elements.
    pub fn coarsened(self, grain: usize) -> Self {
        Self { grain: self.grain.max(grain), ..self }
    }

    pub fn new(pool: &'a ThreadPool, grain: usize) -> Self {
        Self { pool: Some(pool), grain }
    }

    /// Runs `first` and `second`, on two threads if there are enough `elements`. Each gets scratch
    /// space, of which the second thread needs its own.
    pub fn fork<S: Default + Send, R: Send>(
        self,
        elements: usize,
        scratch: &mut S,
        first: impl FnOnce(&mut S) -> R + Send,
        second: impl FnOnce(&mut S) -> R + Send,
    ) -> (R, R) {
        match self.pool.filter(|_| elements > self.grain) {
            Some(pool) => join(pool, || first(scratch), || second(&mut S::default())),
            None => (first(scratch), second(scratch)),
        }
    }

    /// Calls `each` on the `items`, which the threads take in order.
    pub fn for_each<T, S: Default>(
        self,
        items: impl Iterator<Item = T> + Send,
        each: impl Fn(&mut S, T) + Send + Sync,
    ) {
        match self.pool {
            Some(pool) => install(pool, || threads::for_each(items, each)),
            None => {
                let mut scratch = S::default();
                items.for_each(|item| each(&mut scratch, item));
            }
        }
    }

    /// Calls `each` on the pieces of `shape`, cut along `axes` to fit `limits`.
    pub fn for_each_tile<S: Default>(
        self,
        (shape, limits, axes): (&[usize], &[usize], Range<usize>),
        each: impl Fn(&Tile, &mut S) + Sync,
    ) {
        self.for_each_share((shape, limits, axes.clone()), |share| {
            let mut scratch = S::default();
            share.for_each_piece(limits, axes.clone(), |tile| each(tile, &mut scratch));
        });
    }

    /// Calls `each` on regions that are made of such pieces, and that are each one thread's work.
    pub fn for_each_share(
        self,
        (shape, limits, axes): (&[usize], &[usize], Range<usize>),
        each: impl Fn(&Tile) + Sync,
    ) {
        self.visit(&Tile::whole(shape), (limits, &axes), &each);
    }

    /// As `for_each_tile`, until a piece fails.
    pub fn try_for_each_tile<S: Default>(
        self,
        cuts: (&[usize], &[usize], Range<usize>),
        each: impl Fn(&Tile, &mut S) -> Result<()> + Sync,
    ) -> Result<()> {
        let failure = OnceLock::new();
        self.for_each_tile(cuts, |tile, scratch| {
            if failure.get().is_none()
                && let Err(error) = each(tile, scratch)
            {
                let _ = failure.set(error);
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    fn visit(
        self,
        region: &Tile,
        (limits, axes): (&[usize], &Range<usize>),
        each: &(dyn Fn(&Tile) + Sync),
    ) {
        let visit = |half: &Tile| self.visit(half, (limits, axes), each);
        let halves = (region.size() > self.grain).then(|| region.split(limits, axes.clone()));
        if let (Some(pool), Some((first, second))) = (self.pool, &halves.flatten()) {
            join(pool, || visit(first), || visit(second));
        } else {
            let work = || each(region);
            // A piece may share out its own work.
            self.pool.map_or_else(work, |pool| install(pool, work));
        }
    }
}
