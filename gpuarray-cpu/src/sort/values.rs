//! Sorts real values by their keys alone, in the output itself where that is possible.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, cast_slice};
use gpuarray_core::internal::{Instr, Needed, Sort};
use gpuarray_core::{Kind, Result};
use num_traits::AsPrimitive;

use super::code::Code;
use super::wanted::Wanted;
use super::{Word, counting, first, for_each_piece, for_each_region, piece, quicksort};
use crate::machine::{Machine, Registers};
use crate::memory::{Memory, Port};
use crate::simd::{for_lanes, vectorised};
use crate::team::Team;
use crate::tile::{LANES, Spacing, Tile, blocks};

pub(super) fn run(task: &Sort, buffers: &[&Memory], team: Team) -> Result<()> {
    match task.dtype().itemsize() {
        1 => run_as::<u8, u32>(task, buffers, team),
        2 => run_as::<u16, u32>(task, buffers, team),
        4 => run_as::<u32, u32>(task, buffers, team),
        _ => run_as::<u64, u64>(task, buffers, team),
    }
}

/// An element is a word of type `W`, and its key one of type `K`.
fn run_as<W, K>(task: &Sort, buffers: &[&Memory], team: Team) -> Result<()>
where
    W: Pod + AsPrimitive<K>,
    K: Word + AsPrimitive<W>,
{
    let lines = &task.lines;
    let values = Values {
        task,
        code: Code::<K>::of::<W>(task),
        load: Machine::for_stage(&lines.load, &lines.shape, buffers),
        store: Machine::for_stage(&lines.store, &lines.shape, buffers),
        target: target(task, buffers).filter(|_| size_of::<W>() == size_of::<K>()),
    };
    for_each_region(task, team, |region, scratch| values.sort::<W>(region, scratch))
}

/// The task's one output, if that takes the values as they are and lies apart from all that is read.
fn target<'a>(task: &'a Sort, buffers: &[&'a Memory]) -> Option<Port<'a>> {
    let (load, store) = (&task.lines.load, &task.lines.store);
    let ([output], [stored]) = (&store.outputs[..], &store.program.stores[..]) else { return None };
    let mut read = load.operands().filter_map(|it| it.buffer).chain(load.gathered.iter().copied());
    let memory = buffers[output.buffer?];
    let is_plain = store.program.nodes[stored.index()].instr == Instr::Argument(0);
    let is_free = is_plain && !read.any(|buffer| buffers[buffer].overlaps(memory));
    Port::new(output, &task.lines.shape, buffers).filter(|_| is_free)
}

struct Values<'a, K> {
    task: &'a Sort,
    code: Code<K>,
    load: Machine<'a>,
    store: Machine<'a>,
    /// The output, if keys may be sorted there.
    target: Option<Port<'a>>,
}

impl<K: Word> Values<'_, K> {
    /// Sorts and stores `region`, whose elements are words of type `W`.
    fn sort<W>(&self, region: &Tile, scratch: &mut Vec<K>) -> Result<()>
    where
        W: Pod + AsPrimitive<K>,
        K: AsPrimitive<W>,
    {
        let wanted = Wanted::of(&self.task.needed);
        let (words, is_stored) = match self.target.as_ref().map(|port| port.locate(region)) {
            Some((first, Spacing::Dense)) => {
                // SAFETY: the port has found these elements in bounds. They are this region's alone,
                // and `target` has found that nothing reads them.
                (unsafe { std::slice::from_raw_parts_mut(first.cast::<K>(), region.size()) }, true)
            }
            _ => (first(scratch, region.size())?, false),
        };
        let has_ties = self.load_keys::<W>(region, words);
        for line in words.chunks_mut(self.task.lines.length()) {
            if !(wanted.is_all() && counting::sort(line)) {
                quicksort::sort(line, wanted);
            }
        }
        if has_ties && wanted.is_all() {
            self.restore_ties::<W>(region, words);
        }
        let is_sparse = matches!(self.task.needed, Needed::Places(_));
        for_each_piece(region, words.chunks_mut(LANES), &|tile, start, words, scratch| {
            if is_sparse && wanted.within(start..start + words.len()).is_none() {
                return;
            }
            vectorised!({
                let code = self.code;
                for_lanes!(at in words => { words[at] = code.bits_of(words[at]); });
            });
            if !is_stored {
                let mut elements = [W::zeroed(); LANES];
                for_lanes!(at in elements; words => { elements[at] = words[at].as_(); });
                let elements = cast_slice(&elements[..words.len()]);
                self.store.run(tile, |_| elements, &mut scratch.store);
            }
        });
        Ok(())
    }

    /// Says whether there is a float that is zero or NaN.
    fn load_keys<W: Pod + AsPrimitive<K>>(&self, region: &Tile, keys: &mut [K]) -> bool {
        let has_ties = AtomicBool::new(false);
        for_each_piece(region, keys.chunks_mut(LANES), &|tile, _, keys, scratch| {
            let loaded: &[W] = cast_slice(self.load.run(tile, |_| &[], &mut scratch.load)[0]);
            // Local copies stay in registers, which lets the loops be vectorised.
            let ties = vectorised!({
                let (code, mut ties) = (self.code, K::zero());
                for_lanes!(at in keys; loaded => {
                    let bits = loaded[at].as_();
                    keys[at] = code.key_of(bits);
                    ties = ties | if code.is_tie(bits) { K::one() } else { K::zero() };
                });
                ties
            });
            if !ties.is_zero() && !has_ties.load(Relaxed) {
                has_ties.store(true, Relaxed);
            }
        });
        has_ties.into_inner() && self.task.dtype().kind() == Kind::Float
    }

    /// The sort is stable. So where a line's zeros or NaNs differ, a second pass gives them the order in
    /// which they came.
    fn restore_ties<W: Pod + AsPrimitive<K>>(&self, region: &Tile, sorted: &mut [K]) {
        let length = self.task.lines.length();
        let mut runs: Vec<_> =
            sorted.chunks(length).map(|line| self.code.runs_of_ties(line)).collect();
        let is_uniform = |run: &[K]| run.first() == run.last();
        let mut lines = sorted.chunks(length).zip(&runs);
        if lines.all(|(line, runs)| runs.iter().all(|run| is_uniform(&line[run.clone()]))) {
            return;
        }
        let mut registers = Registers::default();
        for columns in blocks(length, LANES) {
            let tile = piece(region, columns.clone());
            let loaded: &[W] = cast_slice(self.load.run(&tile, |_| &[], &mut registers)[0]);
            let lines = sorted.chunks_mut(length).zip(&mut runs).zip(loaded.chunks(columns.len()));
            vectorised!(for ((line, runs), mut rest) in lines {
                let code = self.code;
                while let Some(at) = position(rest, |it| code.is_tie(it.as_())) {
                    let bits: K = rest[at].as_();
                    if let Some(place) = runs[usize::from(code.is_nan(bits))].next() {
                        line[place] = code.key_of(bits);
                    }
                    rest = &rest[at + 1..];
                }
            });
        }
    }
}

/// The first of `words` that `is_sought`. It skips a run of others at a time, which can be vectorised.
#[inline(always)]
fn position<T: Copy>(words: &[T], is_sought: impl Fn(T) -> bool) -> Option<usize> {
    const RUN: usize = 32;
    let mut start = 0;
    if !is_sought(*words.first()?) {
        for run in words.as_chunks::<RUN>().0 {
            let mut found = 0_u32;
            for_lanes!(at in ; run => { found |= u32::from(is_sought(run[at])) << at; });
            if found != 0 {
                return Some(start + found.trailing_zeros() as usize);
            }
            start += RUN;
        }
    }
    Some(start + words[start..].iter().position(|&word| is_sought(word))?)
}
