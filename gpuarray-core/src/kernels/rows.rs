//! Plans the template that keeps rows in registers, and strings its steps together.

use std::sync::Arc;

use super::addressing::Space;
use super::launch::{Access, Launch, Template, template};
use super::{Limits, floor_power_of_two, state_bytes};
use crate::expr::Fold;
use crate::task::{Earlier, Rows};

static ROWS: Template = template!("rows", "rows/kernel.c");

const THREADS: usize = 256;
const MOST_THREADS: usize = 1024;
/// The registers, in bytes, that a thread should give to its elements while the row leaves a choice.
const CARRIED_BYTES: usize = 64;
/// Likewise for its share of the row's instructions, all of which are compiled.
const UNROLLED_COST: usize = 1024;
/// How many elements a thread loads at once after the first pass, when it already holds others.
const LATER_BATCH: usize = 8;

macro_rules! numbered {
    ($name:literal) => { numbered!($name: 0 1 2 3 4 5 6 7 8) };
    ($name:literal: $($number:literal)*) => { [$(concat!($name, $number)),*] };
}
const ELEMENTS: [&str; Rows::MOST_PASSES + 1] = numbered!("elements");
const TOTALS: [&str; Rows::MOST_PASSES + 1] = numbered!("totals");

pub(super) fn plan(task: &Rows, limits: &Limits) -> Launch {
    let (rows, length) = (task.kept_shape().iter().product::<usize>(), task.length());
    let padded = length.next_power_of_two();
    let wanted = match padded {
        ..=32 => 4,
        33..=256 => 8,
        _ => 16,
    };
    let affordable =
        (CARRIED_BYTES / task.carried_bytes().max(1)).min(UNROLLED_COST / task.cost().max(1));
    let local_bytes: usize = task.passes.iter().map(|pass| state_bytes(&pass.fold)).sum();
    let most_threads = limits.threads(MOST_THREADS.min(limits.local_memory / local_bytes));
    // Two groups on a multiprocessor overlap one's loads with the other's arithmetic.
    let most_lanes = if padded < Rows::LONGEST / 2 && affordable >= 16 { 512 } else { 1024 };
    let lanes = (padded / floor_power_of_two(wanted.min(affordable)))
        .clamp(1, most_lanes.min(most_threads));
    let threads = lanes.max(THREADS.min(most_threads));
    // A check on each element costs as much as its arithmetic, so only the last quarter has one.
    let quarter = (padded / lanes).div_ceil(4);
    let unroll = length.div_ceil(lanes * quarter) * quarter;
    let certain = if lanes * quarter == 1 { unroll } else { unroll - quarter };
    let is_light = unroll * task.carried_bytes() <= 2 * CARRIED_BYTES;

    let (all, kept) =
        (Space::new(&task.shape, &[task.kept]), Space::new(task.kept_shape(), &[task.kept]));
    let elements = task.element_steps().zip(ELEMENTS).map(|(step, name)| (name, step, &all));
    let totals = task.passes.iter().zip(TOTALS).map(|(pass, name)| (name, &pass.totals, &kept));
    let stages: Vec<_> = elements
        .chain(totals)
        .map(|(name, step, space)| (name, &step.stage, space.clone(), Access::default()))
        .collect();
    let mut launch = Launch::new(&ROWS, threads, rows.div_ceil(threads / lanes), &stages);
    launch.key.wiring = Some(Arc::new(Wiring {
        folds: task.passes.iter().map(|pass| pass.fold.clone()).collect(),
        elements: task.element_steps().map(|step| step.takes.clone()).collect(),
        totals: task.passes.iter().map(|pass| pass.totals.takes.clone()).collect(),
    }));
    launch.define("LANES", lanes);
    launch.define("UNROLL", unroll);
    launch.define("CERTAIN", certain);
    launch.define("GROUPS", if is_light { MOST_THREADS / threads.max(THREADS) } else { 1 });
    launch.define("LATER_BATCH", LATER_BATCH.min(unroll));
    launch.number("rows", rows);
    launch.number("length", length);
    launch.sweep(&task.passes[0].elements.stage, &task.shape);
    launch
}

/// Each pass's fold, and what each step takes from those before it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Wiring {
    pub folds: Vec<Fold>,
    elements: Vec<Vec<Earlier>>,
    totals: Vec<Vec<Earlier>>,
}

impl Wiring {
    /// The kernel, with a copy of the steps' text for each pass.
    pub fn kernel(&self) -> String {
        let mut steps = String::new();
        for (pass, takes) in self.elements.iter().enumerate() {
            let (name, state) = (ELEMENTS[pass], format!("state{pass}"));
            let parts = 0..self.folds.get(pass).map_or(0, |fold| fold.identity.len());
            let mut fold = String::new();
            if !parts.is_empty() {
                steps += &format!("\n  ga_state{pass} {state} = ga_identity{pass}();");
                let own: Vec<_> = parts.clone().map(|k| format!("{name}[u].result.v{k}")).collect();
                fold = format!(
                    "ga_state{pass} own = {{{}}}; {state} = ga_combine{pass}({state}, own);",
                    own.join(", ")
                );
            }
            steps += &include_str!("c/rows/elements.c")
                .replace("$name", name)
                .replace("$batch", if pass == 0 { "UNROLL" } else { "LATER_BATCH" })
                .replace("$take", &assignments(&format!("{name}[u]"), takes.iter().map(result)))
                .replace("$fold", &fold);
            if let Some(takes) = self.totals.get(pass) {
                let arguments =
                    parts.map(|k| format!("{state}.v{k}")).chain(takes.iter().map(result));
                steps += &include_str!("c/rows/totals.c")
                    .replace("$name", TOTALS[pass])
                    .replace("$pass", &pass.to_string())
                    .replace("$take", &assignments(TOTALS[pass], arguments));
            }
        }
        ROWS.text.replace("$steps", &steps)
    }
}

fn result(&Earlier { pass, is_per_row, result }: &Earlier) -> String {
    match is_per_row {
        true => format!("{}.result.v{result}", TOTALS[pass]),
        false => format!("{}[u].result.v{result}", ELEMENTS[pass]),
    }
}

fn assignments(element: &str, arguments: impl Iterator<Item = String>) -> String {
    let assign = |(slot, value)| format!("{element}.argument.v{slot} = {value}; ");
    arguments.enumerate().map(assign).collect()
}
