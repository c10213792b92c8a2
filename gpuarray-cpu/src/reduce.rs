//! The reduction task. Tiles are joined as a binary tree whose shape depends only on the task's,
//! so a result has the same bits on any number of threads.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use gpuarray_core::DType;
use gpuarray_core::internal::{Dims, Fold, FoldKind, Reduce, Stage};

use crate::folds::{Joiner, absorbing};
use crate::machine::{Machine, Results, Scratch};
use crate::memory::Memory;
use crate::partials::{Folder, Partials, identities};
use crate::team::Team;
use crate::tile::{LANES, Tile, innermost_first, tile_limits};

/// The most tiles that are joined one after another, as a leaf of the tree.
const LEAF: usize = 16;
/// So many elements take about as long as it does to start on a task.
const GLANCE: usize = 4 * LANES;

pub(crate) fn run(task: &Reduce, buffers: &[&Memory], team: Team) {
    reduce(task, buffers, team, true);
}

/// Finishes `task` if its first few elements settle it, and says whether they did. That takes a
/// fraction of the time that the workers need to wake.
pub(crate) fn settle_at_a_glance(task: &Reduce, buffers: &[&Memory]) -> bool {
    if !can_stop(task) {
        return false;
    }
    let (mut start, mut room) = (task.clone(), GLANCE);
    for extent in start.shape.iter_mut().rev() {
        *extent = room.min(*extent);
        room /= (*extent).max(1);
    }
    reduce(&start, buffers, Team::ALONE, false)
}

/// Whether it is `any` or `all` of a whole array, and has nothing else to do.
fn can_stop(task: &Reduce) -> bool {
    matches!(task.fold.kinds[..], [FoldKind::Binary(_)])
        && task.fold.dtypes().eq([DType::Bool])
        && task.kept == 0
        && task.load.outputs.is_empty()
}

/// Says whether some element settled the result. Unless the task `is_whole`, only such a one is stored.
fn reduce(task: &Reduce, buffers: &[&Memory], team: Team, is_whole: bool) -> bool {
    let (rank, folder) = (task.shape.len(), Folder::new(&task.fold));
    let inner = innermost_first(&task.shape, task.load.operands()).first().copied();
    let by_rows = folder.is_native() && inner.is_some_and(|axis| axis >= task.kept);
    let (mut shape, turned) = (task.shape.clone(), rank - task.kept);
    let (load, kept, reduced): (&Stage, _, _) = if by_rows {
        (&task.load, 0..task.kept, task.kept..rank)
    } else {
        shape.rotate_right(turned);
        (&with_axes_turned(&task.load, turned), turned..rank, 0..turned)
    };
    let size: usize = shape.iter().product();
    let (shorter, joiner) = (size >= LANES).then(|| absorbing(&task.fold, load)).flatten().unzip();
    let machine = match &shorter {
        Some(shorter) => Machine::for_stage(shorter, &shape, buffers),
        None => Machine::for_results(load, &shape, buffers, &|part| folder.reads(part)),
    };
    let is_decided = (can_stop(task) && folder.is_native()).then(AtomicBool::default);
    let limits = tile_limits(&shape, load.operands(), machine.lanes());
    let depth = match by_rows {
        true => Tile::whole(&shape).pieces(&limits, reduced.clone()).min(LEAF),
        false => task.length().div_ceil(LEAF).min(limits[reduced.clone()].iter().product()),
    };
    let store = Machine::for_stage(&task.store, task.kept_shape(), buffers);
    let (fold, load, depth) = (&task.fold, machine, depth.max(1));
    let reducer = Reducer {
        team,
        limits,
        kept,
        reduced,
        by_rows,
        depth,
        fold,
        folder,
        joiner,
        is_decided,
        is_whole,
        load,
        store,
    };
    let each = |region: &Tile, scratch: &mut Scratch| reducer.finish(region, scratch);
    team.for_each_tile((&shape, &reducer.limits, reducer.kept.clone()), each);
    reducer.is_decided()
}

/// The stage with its last `count` axes first.
pub(crate) fn with_axes_turned(stage: &Stage, count: usize) -> Stage {
    let mut stage = stage.clone();
    stage.operands_mut().for_each(|operand| operand.strides.rotate_right(count));
    stage
}

struct Reducer<'a> {
    team: Team<'a>,
    limits: Dims,
    kept: Range<usize>,
    reduced: Range<usize>,
    /// Whether the reduced axes are last, so that a tile has a row for each output. If not they are
    /// first, and it has a column for each.
    by_rows: bool,
    /// How many accumulators each output has until the tree's root.
    depth: usize,
    fold: &'a Fold,
    folder: Folder<'a>,
    /// Takes the place of the folder for what is loaded, if the stage stops short.
    joiner: Option<Box<dyn Joiner>>,
    /// For `any` or `all` of a whole array, whether some element has settled it.
    is_decided: Option<AtomicBool>,
    is_whole: bool,
    load: Machine<'a>,
    store: Machine<'a>,
}

impl Reducer<'_> {
    /// Reduces and stores the outputs of `region`, which spans the reduced axes.
    fn finish(&self, region: &Tile, scratch: &mut Scratch) {
        let kept = region.along(self.kept.clone());
        let outputs = kept.size();
        let mut totals = self.fold_region(region, outputs, scratch);
        self.folder.join_rows(&mut totals, self.depth, outputs, &mut scratch.combine);
        if self.is_whole || self.is_decided() {
            self.store.run(&kept, |part| totals[part].bytes(), &mut scratch.store);
        }
    }

    fn is_decided(&self) -> bool {
        self.is_decided.as_ref().is_some_and(|it| it.load(Relaxed))
    }

    /// `depth` rows of accumulators, with one in each for each of the `outputs`.
    fn fold_region(&self, region: &Tile, outputs: usize, scratch: &mut Scratch) -> Partials {
        let (limits, lanes) = (&self.limits, self.depth * outputs);
        let is_decided = self.is_decided();
        if !is_decided
            && region.pieces(limits, self.reduced.clone()) > LEAF
            && let Some((first, second)) = region.split(limits, self.reduced.clone())
        {
            let (mut first, second) = self.team.fork(
                region.size(),
                scratch,
                |scratch| self.fold_region(&first, outputs, scratch),
                |scratch| self.fold_region(&second, outputs, scratch),
            );
            self.folder.join(&mut first, &second, lanes, &mut scratch.combine);
            return first;
        }
        let (mut totals, mut done) = (identities(self.fold, lanes), 0);
        if is_decided || region.size() == 0 {
            return totals;
        }
        region.for_each_piece(limits, self.reduced.clone(), |tile| {
            let (lifted, size) = (self.load.run(tile, |_| &[], &mut scratch.load), tile.size());
            if self.by_rows {
                match &self.joiner {
                    Some(joiner) => joiner.fold_rows(&mut totals, done, &lifted, size / outputs),
                    None => self.folder.fold_rows(&mut totals, done, &lifted, size / outputs),
                }
                done += outputs;
                return;
            }
            for some in (0..size).step_by(lanes).map(|first| first..size.min(first + lanes)) {
                let Some(joiner) = &self.joiner else {
                    self.folder.absorb(&mut totals, &lifted, some, &mut scratch.combine);
                    continue;
                };
                let each = lifted[0].len() / size;
                let parts = lifted.iter().map(|all| &all[some.start * each..some.end * each]);
                joiner.absorb(&mut totals, &parts.collect::<Results>());
            }
        });
        if let Some(is_decided) = &self.is_decided {
            let identity = self.fold.identity[0].bytes()[0];
            is_decided
                .fetch_or(totals[0].bytes()[..lanes].iter().any(|&it| it != identity), Relaxed);
        }
        totals
    }
}
