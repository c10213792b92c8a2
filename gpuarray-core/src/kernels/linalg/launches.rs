//! The launches of the templates in `c/linalg/`.

use std::ops::Range;

use super::teams::{Residence, Teams, is_chunked, tiling};
use crate::dtype::DType;
use crate::kernels::addressing::Space;
use crate::kernels::launch::{Access, Launch, Template, template};
use crate::kernels::unrolling::affordable_unroll;
use crate::kernels::{Limits, Plan};
use crate::task::{Linalg, Routine, Stack, Stage};

macro_rules! team_template {
    ($name:literal, $($file:literal),+) => {
        template!($name, "linalg/numbers.c", "linalg/team.c", "linalg/moves.c", $($file),+)
    };
}

static LU: Template = team_template!("lu", "linalg/elimination.c", "linalg/lu.c");
static SOLVE: Template = team_template!("solve", "linalg/elimination.c", "linalg/solve.c");
static TRIANGULAR: Template =
    team_template!("solve_triangular", "linalg/elimination.c", "linalg/triangular.c");
static CHOLESKY: Template = team_template!("cholesky", "linalg/elimination.c", "linalg/cholesky.c");
static QR: Template = team_template!("qr", "linalg/householder.c", "linalg/qr.c");
static FORM_Q: Template = team_template!("form_q", "linalg/householder.c", "linalg/form_q.c");
static EIGH: Template = team_template!("eigh", "linalg/jacobi.c", "linalg/eigh.c");
static SVD: Template =
    team_template!("svd", "linalg/householder.c", "linalg/jacobi.c", "linalg/svd.c");
static TRIDIAGONAL_COLUMN: Template = team_template!(
    "tridiagonal_column",
    "linalg/householder.c",
    "linalg/tridiagonal.c",
    "linalg/tridiagonal_column.c"
);
static TRIDIAGONAL_REST: Template =
    team_template!("tridiagonal_rest", "linalg/tridiagonal.c", "linalg/tridiagonal_rest.c");
static EXCHANGE_ROWS: Template = template!("exchange_rows", "linalg/exchange_rows.c");

/// For each slot, the names of its two stages, and for matrices those of the stages' divisors.
const STAGES: [[&str; 2]; 4] =
    [["a_in", "a_out"], ["b_in", "b_out"], ["vector_in", "vector_out"], ["", "status_out"]];
const DIVISORS: [[[&str; 2]; 2]; 2] = [
    [["a_in_size", "a_in_width"], ["a_out_size", "a_out_width"]],
    [["b_in_size", "b_in_width"], ["b_out_size", "b_out_width"]],
];
/// The most loads that a thread has in flight.
const UNROLL: usize = 8;

/// One launch that does all of `task`. To reside in global memory, it must work in place.
pub(super) fn resident(task: &Linalg, teams: &Teams) -> Launch {
    panel(task, teams, 0)
}

/// The same, where pivots count the `first_row` rows above the matrix too.
pub(super) fn panel(task: &Linalg, teams: &Teams, first_row: usize) -> Launch {
    let ([_, columns, right], routine) = (task.extents(), task.routine);
    let template = match routine {
        Routine::Lu => &LU,
        Routine::Solve => &SOLVE,
        Routine::Triangular { .. } => &TRIANGULAR,
        Routine::Cholesky => &CHOLESKY,
        Routine::Qr => &QR,
        Routine::FormQ => &FORM_Q,
        Routine::Tridiagonal => unreachable!("it takes many launches"),
        Routine::Eigh => &EIGH,
        Routine::Svd => &SVD,
    };
    let chunks = if is_chunked(routine) { right.div_ceil(teams.chunk) } else { 1 };
    let b = task.slots[1].as_ref().filter(|_| teams.residence == Residence::Global);
    let mut launch = start(template, task, (teams, chunks), b.map(|b| b.stack()).as_ref());
    let vector = task.slots[2].as_ref();
    match routine {
        Routine::Lu => launch.number("first_row", first_row),
        Routine::FormQ => launch.number("reflectors", vector.map_or(columns, |it| it.extents()[0])),
        Routine::Eigh | Routine::Svd => launch.define("HAS_VECTORS", (right > 0).into()),
        Routine::Triangular { is_upper, is_unit } => {
            launch.define("IS_UPPER", is_upper.into());
            launch.define("IS_UNIT", is_unit.into());
        }
        _ => {}
    }
    if is_chunked(routine) {
        launch.define("IS_CHUNKED", (chunks > 1).into());
    }
    launch
}

/// What every team's template needs. `b` is for teams that reside in global memory.
fn start(
    template: &'static Template,
    task: &Linalg,
    (teams, chunks): (&Teams, usize),
    b: Option<&Stack>,
) -> Launch {
    let (m, [rows, columns, all_right]) = (task.batch_shape().len(), task.extents());
    let (right, items) = (all_right.min(teams.chunk), task.count() * chunks);
    let first_moved = if teams.residence == Residence::Global { 2 } else { 0 };
    let mut stages: Vec<(_, &Stage, _, _)> = Vec::new();
    for (slot, names) in task.slots.iter().zip(STAGES).skip(first_moved) {
        let both = slot.iter().flat_map(|it| [(&it.load, &it.shape), (&it.store, &it.kept)]);
        for ((stage, shape), name) in both.zip(names) {
            stages.extend(
                stage
                    .iter()
                    .map(|it| (name, it, Space::new(shape, &[m, m + 1]), Access::default())),
            );
        }
    }
    let ([row_lanes, column_lanes], dtype) = (teams.lanes, task.a().dtype);
    let groups = items.div_ceil(teams.threads / (row_lanes * column_lanes));
    let mut launch = Launch::new(template, teams.threads, groups, &stages);
    launch.typedef("ga_number", dtype);
    launch.typedef("ga_real", dtype.real_part());
    launch.define("IS_COMPLEX", dtype.is_complex().into());
    launch.define("REAL_BYTES", dtype.real_part().itemsize());
    launch.define("RESIDENCE", teams.residence as usize);
    launch.define("ROW_LANES", row_lanes);
    launch.define("COLUMN_LANES", column_lanes);
    launch.define("CAPACITY", teams.capacity);
    launch.define("NOTES", teams.notes);
    if teams.residence == Residence::Registers {
        launch.define("ROWS", rows);
        launch.define("COLUMNS", columns);
        launch.define("RIGHT", right);
        launch.define("KEPT_COLUMNS", task.a().kept[m + 1]);
    }
    for (name, value) in [("items", items), ("rows", rows), ("columns", columns), ("right", right)]
    {
        launch.number(name, value);
    }
    launch.number("diagonal", rows.min(columns));
    launch.divisor("chunks", chunks);
    if teams.residence == Residence::Global {
        let a = task.a().stack();
        let b = b.unwrap_or(&a);
        launch.scratch("all_a", dtype, buffer_of(&a));
        launch.scratch("all_b", dtype, buffer_of(b));
        launch.number("a_offset", a.offset_of(0));
        launch.number("a_step", matrix_step(&a));
        launch.number("b_step", matrix_step(b));
        launch.number("pitch", a.steps()[1] as usize);
        return launch;
    }

    let loads = task.slots.iter().flatten().flat_map(|slot| &slot.load);
    launch.define("UNROLL", loads.fold(UNROLL, |most, load| affordable_unroll(load, most)));
    let (pitch, room) = tiling(teams.residence, [rows, columns, right]);
    launch.number("pitch", pitch);
    launch.number("room", room);
    launch.number("b_start", pitch * columns);
    launch.number("all_right", all_right);
    launch.number("skew", task.a().keeps_diagonal.into());
    let of_a = [[rows, columns], [task.a().kept[m], task.a().kept[m + 1]]];
    for (names, extents) in DIVISORS.into_iter().zip([of_a, [[rows, right]; 2]]) {
        for ([size, width], [rows, columns]) in names.into_iter().zip(extents) {
            launch.divisor(size, rows * columns);
            launch.divisor(width, columns);
        }
    }
    launch
}

fn buffer_of(stack: &Stack) -> usize {
    stack.operand.buffer.expect("a stack is in a buffer")
}

/// The step from one matrix to the next, for part of a dense stack.
fn matrix_step(stack: &Stack) -> usize {
    stack.offset_of(1) - stack.offset_of(0)
}

/// Exchanges the rows of the dense `stack` by the run `steps` of the dense `pivots`. It passes over
/// the columns of those numbers if it `is_factored`, since the panel has exchanged its own.
pub(super) fn exchange_rows(
    (stack, is_factored): (&Stack, bool),
    (pivots, steps): (&Stack, Range<usize>),
    limits: &Limits,
) -> Option<Launch> {
    let ([rows, columns], threads) = (stack.extents(), limits.threads(64));
    let skipped = if is_factored { steps.len() } else { 0 };
    let items = stack.shape.iter().rev().skip(2).product::<usize>() * (columns - skipped);
    let mut launch = Launch::new(&EXCHANGE_ROWS, threads, items.div_ceil(threads), &[]);
    launch.typedef("ga_number", stack.operand.dtype);
    launch.scratch("all_a", stack.operand.dtype, buffer_of(stack));
    launch.scratch("pivots", DType::I32, buffer_of(pivots));
    launch.number("items", items);
    launch.number("rows", rows);
    launch.number("columns", columns - skipped);
    launch.number("a_step", matrix_step(stack));
    launch.number("first", steps.start);
    launch.number("end", steps.end);
    launch.number("skipped", skipped);
    (items > 0).then_some(launch)
}

/// Two launches for each column.
pub(super) fn tridiagonal(task: &Linalg, plan: &mut Plan) {
    let (n, mut shape) = (task.extents()[0], task.a().shape.clone());
    *shape.last_mut().expect("it has columns") = 4;
    let vectors = Stack::dense(task.a().dtype, &shape, |bytes| plan.temporary(bytes));
    let of_column = Teams::in_global(task, &plan.limits);
    let threads = of_column.threads.min(256);
    let of_rest = Teams { threads, lanes: [threads, 1], ..of_column };
    for column in 0..n {
        let steps =
            [(&TRIDIAGONAL_COLUMN, &of_column, 1), (&TRIDIAGONAL_REST, &of_rest, n - column - 1)];
        for (template, teams, chunks) in steps.into_iter().filter(|step| step.2 > 0) {
            let mut launch = start(template, task, (teams, chunks), Some(&vectors));
            launch.number("column", column);
            plan.launches.push(launch);
        }
    }
}
