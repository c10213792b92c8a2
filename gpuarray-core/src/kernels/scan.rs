//! Plans the scan template.

use super::addressing::Space;
use super::launch::{Access, Launch, Template, template};
use super::unrolling::{RUN_COST, affordable_run};
use super::{Limits, Plan, state_bytes};
use crate::dtype::DType;
use crate::task::{Lines, Operand, Scan, Stage};

static SCAN: Template = template!("scan", "scan_lanes.c", "look_back.c", "scan.c");

const THREADS: usize = 256;
/// How many threads should share a compute unit, which limits their registers.
const RESIDENT_THREADS: usize = 1024;
/// How many bytes of loads a thread has in flight.
const IN_FLIGHT: usize = 64;
/// The same when looking back, where large tiles make up for the wait.
const IN_FLIGHT_LOOKING_BACK: usize = 176;
/// How many columns a group takes while it has rows to spare.
const COLUMNS: usize = 128;
/// From this many columns and rows on, a large group gets a tile that is both wide and tall.
const BROAD: usize = 64;
const BROAD_THREADS: usize = 1024;
const BROAD_UNROLL: usize = 7;
/// Columns up to this length get a kernel that unrolls no further.
const SHORT_COLUMN: usize = 5;
/// More launches cost more than a walk over this many tiles.
const FEW_TILES: usize = 4;
/// With this many groups for each compute unit, little of the device is idle at the end.
const MANY_GROUPS: usize = 16;
/// Each tile posts in a cache line of its own, of so many 64-bit words.
const SLOT_WORDS: usize = 16;
/// Up to this cost of a join, which a complex sum has, one thread can join a line's stretches.
const CHEAP_JOIN: usize = 5;

pub(super) fn plan(task: &Scan, limits: &Limits, plan: &mut Plan) {
    let along_rows = runs_along_rows(&task.lines);
    let mut tiling = Tiling::new(task, along_rows, limits, IN_FLIGHT);
    let (length, units) = (task.lines.length(), limits.compute_units);
    let tiles = length.div_ceil(tiling.height());
    let may_look_back = limits.groups_may_wait
        && limits.has_warps
        && along_rows
        && tiling.threads >= 32
        && state_bytes(&task.fold) <= 4 * SLOT_WORDS;
    // Three passes move half as much again, which pays if a third of the device would be idle.
    let leaves_idle = 3 * tiling.bands * tiling.threads < 2 * units * RESIDENT_THREADS;
    if tiles > FEW_TILES && may_look_back && tiling.bands < MANY_GROUPS * units {
        let large = Tiling::new(task, along_rows, limits, IN_FLIGHT_LOOKING_BACK);
        let fills_device = tiling.bands * (length / large.height()) >= units;
        look_back(task, if fills_device { large } else { tiling }, plan);
    } else if tiles > FEW_TILES && leaves_idle {
        let splits = (2 * MANY_GROUPS * units).div_ceil(tiling.bands);
        tiling.span = tiles.div_ceil(splits) * tiling.height();
        in_three_passes(task, &tiling, limits, plan);
    } else {
        plan.launches.push(tiling.launch(task, Pass::Whole));
    }
}

/// One pass in which each group takes a tile, and waits for the totals of those before it.
fn look_back(task: &Scan, mut tiling: Tiling, plan: &mut Plan) {
    tiling.span = tiling.height();
    // The first slot counts the groups that have started.
    let words = (1 + tiling.bands * tiling.splits(task)) * SLOT_WORDS;
    let posts = plan.zeros(words, DType::U64);
    plan.launches.push(tiling.launch(task, Pass::LookingBack { posts }));
}

/// Totals each stretch, scans those totals in place, and scans each stretch on from its own.
fn in_three_passes(task: &Scan, tiling: &Tiling, limits: &Limits, plan: &mut Plan) {
    let shape = [task.lines.count(), tiling.splits(task)];
    // A sum must take its stretches in turn, as `Scan` says.
    let in_turn = task.fold.combine.cost() <= CHEAP_JOIN;
    let along_rows = !in_turn && (tiling.along_rows || shape[0] == 1);
    let strides = if along_rows { [shape[1] as isize, 1] } else { [1, shape[0] as isize] };
    let (save, reload) = plan.partials(&task.fold, shape[0] * shape[1], &strides);

    plan.launches.push(tiling.launch(task, Pass::Totals(&save)));
    let lines = Lines { shape: shape[..].into(), load: reload.clone(), store: save };
    let of_totals = Scan { lines, fold: task.fold.clone(), stepping: None, exclusive: true };
    let walk = Tiling::new(&of_totals, along_rows, limits, IN_FLIGHT);
    plan.launches.push(walk.launch(&of_totals, if in_turn { Pass::InTurn } else { Pass::Whole }));
    plan.launches.push(tiling.launch(task, Pass::Carried(&reload)));
}

/// Whether neighbours in memory belong to one line, in the operand that moves the most bytes.
fn runs_along_rows(lines: &Lines) -> bool {
    let operands = lines.store.operands().chain(lines.load.operands());
    let inner_axis = operands.max_by_key(|o| o.traffic(&lines.shape)).and_then(Operand::inner_axis);
    lines.count() == 1 || lines.length() > 1 && inner_axis.is_none_or(|axis| axis == lines.axis())
}

/// Whether each line goes on where the last left off, in every operand.
fn abut(lines: &Lines) -> bool {
    let mut strides = lines.load.operands().chain(lines.store.operands()).map(|o| &o.strides);
    lines.axis() == 1 && strides.all(|s| s[0] == s[1] * lines.length() as isize)
}

#[derive(Clone, Copy)]
enum Pass<'a> {
    Whole,
    /// The same, with one thread joining all of a line's elements.
    InTurn,
    LookingBack {
        posts: usize,
    },
    /// Hands only each stretch's total to this stage.
    Totals(&'a Stage),
    /// Starts each stretch from this stage's result.
    Carried(&'a Stage),
}

/// How `scan.c` shares out the elements; that file explains the names.
struct Tiling {
    along_rows: bool,
    threads: usize,
    unroll: usize,
    lanes: usize,
    width: usize,
    /// How many sets of `width` lines there are.
    bands: usize,
    /// The length of a stretch.
    span: usize,
}

impl Tiling {
    fn new(task: &Scan, along_rows: bool, limits: &Limits, in_flight: usize) -> Self {
        let Scan { lines, fold, .. } = task;
        let (count, length) = (lines.count(), lines.length());
        // Beside its part of the tile, a thread needs room for an accumulator and a little more.
        let element = state_bytes(task.element_fold());
        let beside = state_bytes(fold) + element;
        let neighbours = if along_rows { 1 } else { lines.shape[lines.axis() - 1] };
        let wanted = if neighbours.min(length) >= BROAD { BROAD_THREADS } else { THREADS };
        let threads = limits.threads(wanted.min(limits.local_memory / (beside + 3 * element)));
        let mut unroll = affordable_run(&[&lines.load, &lines.store], in_flight)
            .min(RUN_COST / task.element_fold().combine.cost().max(1))
            .min((limits.local_memory / threads).saturating_sub(beside) / element);
        if !along_rows && length <= SHORT_COLUMN {
            unroll = unroll.min(SHORT_COLUMN);
        } else if threads > THREADS {
            unroll = unroll.min(BROAD_UNROLL);
        }
        let unroll = unroll.saturating_sub(1) | 1;

        let (lanes, width) = if along_rows {
            (threads, (threads * unroll / length).clamp(1, count))
        } else {
            let neighbours = if neighbours < 2 * COLUMNS { neighbours } else { COLUMNS };
            let width = neighbours.max(threads / length.div_ceil(unroll)).min(count).min(threads);
            (threads / width, width)
        };
        let bands = count.div_ceil(width);
        Self { along_rows, threads, unroll, lanes, width, bands, span: length }
    }

    /// How many elements of a line a tile has room for.
    fn height(&self) -> usize {
        self.lanes * self.unroll
    }

    fn splits(&self, task: &Scan) -> usize {
        task.lines.length().div_ceil(self.span)
    }

    fn launch(&self, task: &Scan, pass: Pass) -> Launch {
        let (lines, splits) = (&task.lines, self.splits(task));
        let stretches = [lines.count(), splits];
        let per_element = |name, stage| {
            (name, stage, Space::new(&lines.shape, &[lines.axis()]), Access::default())
        };
        let per_stretch =
            |name, stage| (name, stage, Space::new(&stretches, &[1]), Access::default());
        let mut stages = vec![per_element("read", &lines.load)];
        match pass {
            Pass::Totals(save) => stages.push(per_stretch("write", save)),
            _ => stages.push(per_element("write", &lines.store)),
        }
        if let Pass::Carried(reload) = pass {
            stages.push(per_stretch("carry", reload));
        }
        let mut launch = Launch::new(&SCAN, self.threads, self.bands * splits, &stages);
        launch.key.fold = Some(task.fold.clone());
        launch.key.stepping = task.stepping.clone();
        if let Pass::LookingBack { posts } = pass {
            launch.scratch("posts", DType::U64, posts);
            launch.define("SLOT_WORDS", SLOT_WORDS);
        }
        let only_totals = matches!(pass, Pass::Totals(_));
        launch.define("LOOKS_BACK", matches!(pass, Pass::LookingBack { .. }).into());
        launch.define("IS_CARRIED", matches!(pass, Pass::Carried(_)).into());
        launch.define("IN_TURN", matches!(pass, Pass::InTurn).into());
        launch.define("STEPS", task.stepping.is_some().into());
        launch.define("ONLY_TOTALS", only_totals.into());
        launch.define("EXCLUSIVE", (task.exclusive && !only_totals).into());
        launch.define("ALONG_ROWS", self.along_rows.into());
        let end_to_end = self.along_rows && self.width > 1;
        launch.define("END_TO_END", end_to_end.into());
        launch.define("ABUT", (end_to_end && abut(lines)).into());
        launch.define("UNROLL", self.unroll);
        launch.define("SHARING", (RESIDENT_THREADS / self.threads.max(THREADS)).max(1));
        launch.number("lines", lines.count());
        launch.number("lanes", self.lanes);
        launch.number("span", self.span);
        launch.divisor("length", lines.length());
        launch.divisor("width", self.width);
        launch.divisor("bands", self.bands);
        launch.divisor("splits", splits);
        launch
    }
}
