//! Plans the sort of long lines: one stable pass for each byte of the key, lowest first. Where
//! keys have 4 or 8 bytes, the passes for bytes that do not vary return at once.
//!
//! The passes move the elements themselves and compute keys afresh, since a key does not tell
//! which zero or which NaN it came from.

use super::start;
use crate::dtype::DType;
use crate::kernels::launch::{Launch, Template, template};
use crate::kernels::{Limits, Plan, floor_power_of_two};
use crate::layout::{Layout, Order};
use crate::task::{Operand, Sort, Stage, StageBuilder};

static COUNT: Template = template!("sort_count", "sort/key.c", "sort/count.c");
static OFFSETS: Template = template!("sort_offsets", "sort/offsets.c");
static PASS: Template = template!("sort_pass", "sort/key.c", "sort/radix.c", "sort/pass.c");
static CHAINED_PASS: Template =
    template!("sort_chained", "sort/key.c", "sort/radix.c", "sort/chained.c");

const DIGITS: usize = 256;
const THREADS: usize = 256;
/// `pass.c` lays out its counters in rows of 32.
const FEWEST_THREADS: usize = 32;
/// A status word keeps two bits for its state.
const LONGEST_CHAINED: usize = (1 << 30) - 1;
/// Local memory that `chained.c` needs beside its tile.
const CHAINED_OVERHEAD: usize = 10 << 10;
/// The most elements that a thread takes in `chained.c`, and in `pass.c`.
const CHAINED_RUN: usize = 32;
const PASS_RUN: usize = 15;
const SHORT_RUNS: [usize; 4] = [8, 12, 18, 24];
/// What a tile costs beside its elements, as so many more on each thread.
const TILE_COST: usize = 8;
/// Groups for each compute unit, where each walks along a stretch of a line.
const GROUPS_PER_UNIT: usize = 8;
/// A stretch's counts take 32 bits.
const LONGEST_STRETCH: usize = 1 << 30;

pub(super) fn plan(task: &Sort, limits: &Limits, plan: &mut Plan) {
    let radix = Radix::new(task, limits, plan);
    let has_room = limits.group_size >= DIGITS && limits.local_memory >= 2 * CHAINED_OVERHEAD;
    let may_chain = limits.has_warps && limits.groups_may_wait && has_room;
    if may_chain && task.lines.length() <= LONGEST_CHAINED {
        radix.plan_chained(plan);
    } else {
        radix.plan_counted(plan);
    }
}

struct Radix<'a> {
    task: &'a Sort,
    limits: &'a Limits,
    /// The dtype of a place in a line.
    place: DType,
    /// The stages that write and read each of the buffers between passes, which take turns.
    spares: Vec<(Stage, Stage)>,
}

impl<'a> Radix<'a> {
    fn new(task: &'a Sort, limits: &'a Limits, plan: &mut Plan) -> Self {
        let place = if task.lines.length() < 1 << 31 { DType::U32 } else { DType::U64 };
        let layout = Layout::contiguous(&task.lines.shape, Order::C);
        let mut temporary = |dtype: DType| Operand {
            buffer: Some(plan.temporary(layout.size() * dtype.itemsize())),
            dtype,
            offset: 0,
            strides: layout.strides.clone(),
        };
        let spare = |_| {
            let operands =
                [Some(temporary(task.dtype())), task.stores_indices.then(|| temporary(place))];
            let mut read = StageBuilder::default();
            let results = operands.iter().flatten().map(|o| read.read(o.clone())).collect();
            (Sort::storing(task.dtype(), operands), read.finish(results))
        };
        let spares = (1..task.dtype().itemsize()).take(2).map(spare).collect();
        Self { task, limits, place, spares }
    }

    fn passes(&self) -> usize {
        self.task.dtype().itemsize()
    }

    /// The bytes that move with each element.
    fn element_bytes(&self) -> usize {
        self.passes() + if self.task.stores_indices { self.place.itemsize() } else { 0 }
    }

    fn source(&self, pass: usize) -> &Stage {
        if pass == 0 { &self.task.lines.load } else { &self.spares[(pass - 1) % 2].1 }
    }

    fn target(&self, pass: usize) -> &Stage {
        if pass + 1 == self.passes() { &self.task.lines.store } else { &self.spares[pass % 2].0 }
    }

    /// One count of every byte, then a launch for each pass, whose tiles tell the later ones how
    /// many of each digit came before.
    fn plan_chained(&self, plan: &mut Plan) {
        let (lines, length) = (self.task.lines.count(), self.task.lines.length());
        let room = self.limits.local_memory - CHAINED_OVERHEAD;
        let most = (room / (DIGITS * self.element_bytes())).min(CHAINED_RUN);
        // Shorter tiles spread few elements over more groups, and can waste less of a short line.
        let cost = |&run: &usize| length.div_ceil(run * DIGITS) * (run + TILE_COST);
        let run = match lines * length < self.limits.compute_units * most * DIGITS {
            true => most.min(SHORT_RUNS[0]),
            false => SHORT_RUNS
                .into_iter()
                .filter(|&run| run < most)
                .chain([most])
                .min_by_key(cost)
                .unwrap_or(most),
        };
        let tiles = length.div_ceil(run * DIGITS);

        let totals = DIGITS + lines * self.passes() * DIGITS;
        let statuses = lines * tiles * DIGITS;
        let board = plan.zeros(totals + statuses + self.passes(), DType::U32);
        let span = self.span(run * DIGITS);
        plan.launches.push(self.skipping(self.count(0, span, true, (board, DType::U32)), board));
        for pass in 0..self.passes() {
            let mut launch = self.pass(&CHAINED_PASS, (DIGITS, lines * tiles), run, pass);
            launch.scratch("board", DType::U32, board);
            launch.divisor("tiles", tiles);
            launch.number("first_status", totals);
            launch.number("first_ticket", totals + statuses);
            plan.launches.push(self.skipping(launch, board));
        }
    }

    /// Three launches for each pass: count each stretch's digits, add up the counts, and move.
    fn plan_counted(&self, plan: &mut Plan) {
        let lines = self.task.lines.count();
        let (threads, run) = self.counted_tile();
        let span = self.span(threads * run);
        let stretches = self.task.lines.length().div_ceil(span);
        let row_bytes = lines * DIGITS * self.place.itemsize();
        let (counts, totals) = (plan.temporary(stretches * row_bytes), plan.temporary(row_bytes));
        let varies = if self.skips() { plan.zeros(2 * self.passes(), DType::U32) } else { totals };
        for pass in 0..self.passes() {
            let count = self.count(pass, span, false, (counts, self.place));
            plan.launches.push(self.skipping(count, varies));
            let moves = self.pass(&PASS, (threads, lines * stretches), run, pass);
            let moves = self.skipping(moves, varies);
            for mut launch in [self.offsets(stretches), moves] {
                launch.scratch("counts", self.place, counts);
                launch.scratch("totals", self.place, totals);
                launch.divisor("stretches", stretches);
                launch.number("span", span);
                plan.launches.push(launch);
            }
        }
    }

    /// Whether a pass is left out if its byte never varies.
    fn skips(&self) -> bool {
        matches!(self.passes(), 4 | 8)
    }

    /// Gives `launch` the buffer that tells which bytes vary. Unless it skips, any will do.
    fn skipping(&self, mut launch: Launch, varies: usize) -> Launch {
        launch.define("SKIPS", self.skips().into());
        launch.scratch("varies", DType::U32, varies);
        launch
    }

    /// The threads of `pass.c`, and the odd number of elements that each takes.
    fn counted_tile(&self) -> (usize, usize) {
        let place = self.place.itemsize();
        let room = self.limits.local_memory.saturating_sub(DIGITS * (place + 4) + 256);
        // A thread has 33 bytes of counters and a padded sum, and an element has a 4-byte tag.
        let (per_thread, per_element) = (34 + place, self.element_bytes() + 4);
        let threads = self.limits.threads(THREADS.min(room / (per_thread + 3 * per_element)));
        let threads = threads.max(FEWEST_THREADS);
        let run = ((room / threads).saturating_sub(per_thread) / per_element).clamp(1, PASS_RUN);
        (threads, (run - 1) | 1)
    }

    /// The length of a stretch, in whole tiles, that keeps every compute unit busy.
    fn span(&self, tile: usize) -> usize {
        let stretches =
            (self.limits.compute_units * GROUPS_PER_UNIT / self.task.lines.count()).max(1);
        self.task.lines.length().div_ceil(stretches).min(LONGEST_STRETCH).next_multiple_of(tile)
    }

    fn count(&self, pass: usize, span: usize, all_bytes: bool, counts: (usize, DType)) -> Launch {
        let stretches = self.task.lines.length().div_ceil(span);
        let size = (self.limits.threads(THREADS), self.task.lines.count() * stretches);
        let mut launch = start(&COUNT, size, self.task, &[("read", self.source(pass))]);
        launch.define("ALL_BYTES", all_bytes.into());
        launch.scratch("counts", counts.1, counts.0);
        launch.divisor("stretches", stretches);
        launch.number("span", span);
        launch.number("pass", pass);
        launch
    }

    fn offsets(&self, stretches: usize) -> Launch {
        let threads = self.limits.threads(THREADS);
        let width = threads / floor_power_of_two((stretches / 8).min(threads / 4));
        let mut launch =
            Launch::new(&OFFSETS, threads, self.task.lines.count() * DIGITS / width, &[]);
        launch.typedef("sort_place", self.place);
        launch.divisor("width", width);
        launch.number("share", stretches.div_ceil(threads / width));
        launch
    }

    fn pass(
        &self,
        template: &'static Template,
        size: (usize, usize),
        run: usize,
        pass: usize,
    ) -> Launch {
        let stages = [("read", self.source(pass)), ("write", self.target(pass))];
        let mut launch = start(template, size, self.task, &stages);
        launch.typedef("sort_place", self.place);
        launch.define("RUN", run);
        launch.define("INDICES", self.task.stores_indices.into());
        launch.define("READS_INDICES", (self.task.stores_indices && pass > 0).into());
        launch.number("pass", pass);
        launch
    }
}
