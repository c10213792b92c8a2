//! Plans the elementwise template for narrow elements whose rows are not aligned alike, as in a
//! stencil or a crop of an image.

use super::Limits;
use super::addressing::{NARROW_LIMIT, Space};
use super::launch::{Access, Launch, Template, template};
use super::map::input_bits;
use crate::task::{Map, Operand};

static UNALIGNED: Template = template!("map_unaligned", "map_unaligned.c");

/// A row leaves out three packs or a little more, which must be a small part of it.
const FEWEST_PACKS: usize = 24;

/// `None` if the task does not suit it. Every operand moves by 0 or 1 along a row.
pub(super) fn plan(task: &Map, (pack, unroll): (usize, usize), limits: &Limits) -> Option<Launch> {
    let (&width, outer) = task.shape.split_last()?;
    let (inner, rows) = (outer.len(), outer.iter().product::<usize>());
    let first = task.stage.outputs.first()?;
    let is_aligned_alike = |output: &Operand| {
        let mut steps =
            output.strides.iter().zip(&first.strides).chain([(&output.offset, &first.offset)]);
        output.strides[inner] == 1 && steps.all(|(a, b)| a.abs_diff(*b).is_multiple_of(pack))
    };
    let packs = (width / pack).checked_sub(3).filter(|&packs| packs >= FEWEST_PACKS)?;
    // One index counts the threads, and it is narrow if the rows and the columns each are.
    if rows * width >= NARROW_LIMIT || !task.stage.outputs.iter().all(is_aligned_alike) {
        return None;
    }
    let (threads, rest) = (limits.threads(256), width - packs * pack);
    // What is updated in place must load only its own word.
    let unaligned = Some(input_bits(&task.stage, |input| !task.stage.outputs.contains(input)));
    let access = Access { pack, unaligned, ..Access::default() };
    let stage = ("main", &task.stage, Space::new(&task.shape, &[inner]), access);
    let tiles = (rows * packs).div_ceil(threads * unroll);
    let groups = tiles + (rows * rest).div_ceil(threads);
    let mut launch = Launch::new(&UNALIGNED, threads, groups, &[stage]);
    launch.define("PACK", pack);
    launch.define("UNROLL", unroll);
    launch.number("tiles", tiles);
    launch.number("rows", rows);
    launch.divisor("packs", packs);
    launch.divisor("rest", rest);
    launch.sweep(&task.stage, &task.shape);
    Some(launch)
}
