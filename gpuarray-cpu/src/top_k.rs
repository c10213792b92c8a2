//! The top-k task. Each line keeps the elements that beat its k-th best so far, and thins them
//! out whenever they have doubled.

use std::cmp::Reverse;

use bytemuck::{Pod, cast_slice};
use gpuarray_core::internal::{Dims, TopK, reserve};
use gpuarray_core::{DType, Result};

use crate::cancel::compare;
use crate::machine::{Machine, Registers};
use crate::memory::Memory;
use crate::team::{GRAIN, Team};
use crate::tile::{LANES, Tile, tile_limits, whole_rows};

pub(crate) fn run(task: &TopK, buffers: &[&Memory], team: Team) -> Result<()> {
    let lines = &task.lines;
    let selector = Selector {
        task,
        limits: tile_limits(&lines.shape, lines.load.operands(), LANES),
        team,
        load: Machine::for_stage(&lines.load, &lines.shape, buffers),
        store: Machine::for_stage(&lines.store, &task.winners_shape, buffers),
    };
    let cuts = (&lines.shape[..], &selector.limits[..], 0..lines.axis());
    match task.key_dtype() {
        DType::U32 => team.try_for_each_tile(cuts, |lines, s| selector.finish::<u32>(lines, s)),
        _ => team.try_for_each_tile(cuts, |lines, s| selector.finish::<u64>(lines, s)),
    }
}

/// The better of two is the lesser.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate<K> {
    key: Reverse<K>,
    position: usize,
    payload: K,
}

/// The elements of one line that may still win.
#[derive(Clone, Default)]
struct Shortlist<K> {
    candidates: Vec<Candidate<K>>,
    /// A key that k earlier elements reach, so that a later one must exceed it.
    bar: Option<K>,
}

impl<K: Pod + Ord> Shortlist<K> {
    fn offer(&mut self, keys: &[K], payloads: &[K], first: usize, k: usize) -> Result<()> {
        let most = 2 * k + 32;
        let room = keys.len().min(most - self.candidates.len());
        reserve(&mut self.candidates, room)?;
        for (position, (&key, &payload)) in (first..).zip(keys.iter().zip(payloads)) {
            if Some(key) > self.bar {
                self.candidates.push(Candidate { key: Reverse(key), position, payload });
                if self.candidates.len() >= most {
                    self.thin(k);
                }
            }
        }
        Ok(())
    }

    fn thin(&mut self, k: usize) {
        if self.candidates.len() > k {
            let (_, last, _) = match k > GRAIN {
                true => self.candidates.select_nth_unstable_by(k - 1, compare),
                false => self.candidates.select_nth_unstable(k - 1),
            };
            self.bar = Some(last.key.0);
            self.candidates.truncate(k);
        }
    }
}

struct Selector<'a> {
    task: &'a TopK,
    team: Team<'a>,
    limits: Dims,
    load: Machine<'a>,
    store: Machine<'a>,
}

#[derive(Default)]
struct Scratch {
    load: Registers,
    store: Registers,
}

impl Selector<'_> {
    /// Finds and stores the winners of `region`, which spans its lines.
    fn finish<K: Pod + Ord + Default + Send>(
        &self,
        region: &Tile,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let (axis, mut lists) = (self.task.lines.axis(), self.shortlists::<K>(region, scratch)?);
        for list in &mut lists {
            list.thin(self.task.k());
            match self.task.is_ranked() {
                true => list.candidates.sort_unstable(),
                false => list.candidates.sort_unstable_by(|a, b| compare(&a.position, &b.position)),
            }
        }
        let mut places = region.clone();
        places.extents[axis] = self.task.k();
        let mut limits = whole_rows(&places.extents, axis);
        limits[axis] = limits[axis].min(LANES);
        let mut winners = lists.iter().flat_map(|list| &list.candidates);
        places.for_each_piece(&limits, 0..axis + 1, |tile| {
            let (payloads, positions): (Vec<K>, Vec<i64>) = winners
                .by_ref()
                .take(tile.size())
                .map(|won| (won.payload, won.position as i64))
                .unzip();
            let arguments = [cast_slice(&payloads), cast_slice(&positions)];
            self.store.run(tile, |slot| arguments[slot], &mut scratch.store);
        });
        Ok(())
    }

    fn shortlists<K: Pod + Ord + Default + Send>(
        &self,
        region: &Tile,
        scratch: &mut Scratch,
    ) -> Result<Vec<Shortlist<K>>> {
        let (axis, k) = (self.task.lines.axis(), self.task.k());
        let (start, length) = (region.start[axis], region.extents[axis]);
        // A part has to be much longer than k before its bar turns most elements away.
        if region.size() > 4 * GRAIN
            && length > 256 * k
            && let Some((first, second)) = region.split(&self.limits, axis..axis + 1)
        {
            let (lists, later) = self.team.fork(
                region.size(),
                scratch,
                |scratch| self.shortlists(&first, scratch),
                |scratch| self.shortlists(&second, scratch),
            );
            let mut lists = lists?;
            for (list, later) in lists.iter_mut().zip(later?) {
                reserve(&mut list.candidates, later.candidates.len())?;
                list.candidates.extend(later.candidates);
                list.thin(k);
            }
            return Ok(lists);
        }
        let mut lists = vec![Shortlist::default(); region.size() / length];
        let mut tile = region.clone();
        for first in (start..start + length).step_by(self.limits[axis]) {
            let width = self.limits[axis].min(start + length - first);
            (tile.start[axis], tile.extents[axis]) = (first, width);
            let mut results = self.load.run(&tile, |_| &[], &mut scratch.load).into_iter();
            let [keys, payloads] = std::array::from_fn(|_| {
                cast_slice::<u8, K>(results.next().unwrap_or_default()).chunks(width)
            });
            for (list, (keys, payloads)) in lists.iter_mut().zip(keys.zip(payloads)) {
                list.offer(keys, payloads, first, k)?;
            }
        }
        Ok(lists)
    }
}
