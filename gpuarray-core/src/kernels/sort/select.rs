//! Plans the search for a few ranks of long lines: a radix select, from the key's highest byte.

use crate::dtype::DType;
use crate::expr::{Builder, Reg};
use crate::kernels::addressing::{NARROW_LIMIT, Space};
use crate::kernels::launch::{Access, Launch, Template, template};
use crate::kernels::{Limits, Plan};
use crate::task::{Needed, Sort, Stage, StageBuilder};

static SELECT: Template = template!("sort_select", "sort/select.c");

const DIGITS: usize = 256;
const THREADS: usize = 256;
const RANKS: [&str; 8] = ["rank0", "rank1", "rank2", "rank3", "rank4", "rank5", "rank6", "rank7"];
/// A group takes at least so many elements. Fewer would cost less than its histograms do.
const SHORTEST_STRETCH: usize = 1 << 13;
/// One group takes a line up to this length sooner than several can, with a launch for each byte.
const LONGEST_ALONE: usize = 1 << 15;
const GROUPS_PER_UNIT: usize = 4;
/// A group has room to set aside one in so many of its keys.
const SHARE_KEPT: usize = 8;

/// The places that are needed, if the template can find them.
pub(super) fn places<'t>(task: &'t Sort, limits: &Limits) -> Option<&'t [usize]> {
    let Needed::Places(places) = &task.needed else { return None };
    let suits = (1..=RANKS.len()).contains(&places.len())
        && !task.dtype().is_complex()
        && task.lines.length() < NARROW_LIMIT
        && limits.group_size >= RANKS.len()
        && limits.local_memory >= (RANKS.len() + 1) * DIGITS * size_of::<u32>();
    suits.then_some(places)
}

pub(super) fn plan(task: &Sort, places: &[usize], limits: &Limits, plan: &mut Plan) {
    let (lines, length, dtype) = (task.lines.count(), task.lines.length(), task.dtype());
    let (bytes, key) = (dtype.itemsize(), DType::unsigned_of_size(dtype.itemsize()));
    let ranks = places.len().next_power_of_two().max(4);
    let wanted = limits.compute_units * GROUPS_PER_UNIT / lines;
    let wanted =
        if length <= LONGEST_ALONE { 1 } else { wanted.clamp(1, length / SHORTEST_STRETCH) };
    let span = length.div_ceil(wanted).next_multiple_of(THREADS);
    let (stretches, room) = (length.div_ceil(span), span / SHARE_KEPT);
    let (groups, is_alone) = (lines * stretches, stretches == 1);

    let kept = plan.temporary(groups * room * bytes);
    let shared = (!is_alone).then(|| {
        [
            ("histograms", DType::U32, plan.zeros(lines * bytes * ranks * DIGITS, DType::U32)),
            ("cuts", DType::U64, plan.temporary(lines * bytes * ranks * 2 * size_of::<u64>())),
            ("kept_counts", DType::U32, plan.temporary(groups * size_of::<u32>())),
        ]
    });
    let to_key = pure(dtype, Builder::exact_key);
    let from_key = pure(key, |expr, key| expr.element_of_key(key, dtype));
    let (along, none) = (Space::new(&task.lines.shape, &[task.lines.axis()]), Space::new(&[], &[]));
    let stages = [
        ("read", &task.lines.load, along.clone(), Access::default()),
        ("write", &task.lines.store, along, Access::default()),
        ("encode", &to_key, none.clone(), Access::default()),
        ("decode", &from_key, none, Access::default()),
    ];
    for step in 0..=if is_alone { 0 } else { bytes } {
        let mut launch = Launch::new(&SELECT, limits.threads(THREADS), groups, &stages);
        launch.typedef("sort_key", key);
        launch.define("KEY_BYTES", bytes);
        launch.define("RANKS", ranks);
        launch.define("IS_ALONE", is_alone.into());
        launch.scratch("all_kept", key, kept);
        for &(name, dtype, buffer) in shared.iter().flatten() {
            launch.scratch(name, dtype, buffer);
        }
        for (k, name) in RANKS.into_iter().enumerate() {
            launch.number(name, places[k.min(places.len() - 1)]);
        }
        launch.divisor("stretches", stretches);
        for (name, number) in [
            ("needed", places.len()),
            ("length", length),
            ("span", span),
            ("room", room),
            ("step", step),
        ] {
            launch.number(name, number);
        }
        plan.launches.push(launch);
    }
}

/// A stage with one argument, one result and no operand.
fn pure(dtype: DType, function: impl FnOnce(&mut Builder, Reg) -> Reg) -> Stage {
    let mut stage = StageBuilder::default();
    let argument = stage.expr.arguments([dtype].into_iter())[0];
    let result = function(&mut stage.expr, argument);
    stage.finish(vec![result])
}
