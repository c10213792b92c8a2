//! Plans the template that packs chosen elements together.

use super::Limits;
use super::addressing::Space;
use super::launch::{Access, Launch, Template};
use super::scan::{affordable_run, knob};
use crate::dtype::DType;
use crate::expr::{Reducer, Reduction};
use crate::task::Compact;

static COMPACT: Template = Template {
    name: "compact",
    text: concat!(include_str!("c/scan_lanes.c"), include_str!("c/compact.c")),
};

const THREADS: usize = 256;
/// How many bytes of loads a thread has in flight.
const IN_FLIGHT: usize = 64;

pub(super) fn plan(task: &Compact, limits: &Limits) -> Launch {
    let (threads, groups) =
        (limits.threads(knob("CT", THREADS)), task.size().div_ceil(Compact::CHUNK));
    let read = ("read", &task.load, Space::new(&task.shape, &[]), Access::default());
    let mut launch = Launch::new(&COMPACT, threads, groups, &[read]);
    let counting = Reduction { reducer: Reducer::Sum, dtype: DType::I32, length: Compact::CHUNK };
    launch.key.fold = Some(counting.fold());
    // The template takes its flags four to a word.
    let unroll =
        super::floor_power_of_two(affordable_run(&[&task.load], knob("CB", IN_FLIGHT))).max(4);
    launch.define("UNROLL", unroll);
    launch.define("CHUNK", Compact::CHUNK);
    launch.define("PLACES", task.packed.is_some().into());
    launch.scratch("counts", DType::I64, task.counts);
    if let Some(packed) = task.packed {
        let program = &task.load.program;
        launch.scratch("packed", program.dtype(program.results[1]), packed);
    }
    launch.number("size", task.size());
    launch
}
