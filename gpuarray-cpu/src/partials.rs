//! Joins lanes of accumulators, by a fold's own loops if it has them and else by its program.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use gpuarray_core::internal::Fold;
use smallvec::SmallVec;

use crate::folds::NativeFold;
use crate::lanes::Lanes;
use crate::machine::{Machine, Registers, Results};
use crate::memory::with_size;
use crate::tile::Tile;

/// Accumulators, with lanes for each of their parts.
pub(crate) type Partials = SmallVec<[Lanes; 4]>;

/// `count` accumulators of no elements.
pub(crate) fn identities(fold: &Fold, count: usize) -> Partials {
    fold.identity.iter().map(|&part| Lanes::filled(part, count)).collect()
}

pub(crate) struct Folder<'a> {
    fold: &'a Fold,
    native: Option<NativeFold>,
    combine: Machine<'a>,
}

impl<'a> Folder<'a> {
    pub fn new(fold: &'a Fold) -> Self {
        Self { fold, native: NativeFold::new(fold), combine: Machine::pure(&fold.combine) }
    }

    pub fn is_native(&self) -> bool {
        self.native.is_some()
    }

    /// Whether this result of a load stage is a part of the accumulator that is needed.
    pub fn reads(&self, part: usize) -> bool {
        part < self.fold.identity.len()
            && self.native.as_ref().is_none_or(|native| native.reads(part))
    }

    /// Sets the lanes of `totals`, from `first` on, to the totals of `lifted` in rows of `length`.
    /// The fold must be native.
    pub fn fold_rows(&self, totals: &mut [Lanes], first: usize, lifted: &[&[u8]], length: usize) {
        self.native.as_ref().expect("it is native").fold_rows(totals, first, lifted, length);
    }

    /// Sets `totals` to the total of each of the `rows` of `length` in `lifted`, for any fold.
    pub fn total_rows(
        &self,
        totals: &mut Partials,
        lifted: &[&[u8]],
        [rows, length]: [usize; 2],
        registers: &mut Registers,
    ) {
        totals.resize_with(lifted.len(), Lanes::default);
        for (part, (total, lifted)) in totals.iter_mut().zip(lifted).enumerate() {
            if self.is_native() {
                total.resized(self.bytes(part, &(0..rows)).end);
                continue;
            }
            with_size!(lifted.len() / (rows * length), T => {
                let columns = cast_slice_mut::<u8, T>(total.resized(lifted.len()));
                transpose::transpose(cast_slice(lifted), columns, length, rows);
            });
        }
        match &self.native {
            Some(native) => native.fold_rows(totals, 0, lifted, length),
            None => self.join_rows(totals, length, rows, registers),
        }
    }

    /// Joins these `lanes` of what a load stage has `lifted` into the first lanes of `totals`.
    pub fn absorb(
        &self,
        totals: &mut [Lanes],
        lifted: &[&[u8]],
        lanes: Range<usize>,
        registers: &mut Registers,
    ) {
        let some = |part: usize| lifted[part].get(self.bytes(part, &lanes)).unwrap_or_default();
        match &self.native {
            Some(native) => {
                native.absorb(totals, &(0..lifted.len()).map(some).collect::<Results>())
            }
            None => {
                let joined = self.combine(totals, some, lanes.len(), registers);
                write(totals, &joined);
            }
        }
    }

    /// Joins the first `count` lanes of `other` into those of `totals`.
    pub fn join(
        &self,
        totals: &mut [Lanes],
        other: &[Lanes],
        count: usize,
        registers: &mut Registers,
    ) {
        let some = |part: usize| &other[part].bytes()[self.bytes(part, &(0..count))];
        let parts: Results = (0..other.len()).map(some).collect();
        if !self.native.as_ref().is_some_and(|native| native.join(totals, &parts)) {
            let joined = self.combine(totals, |part| parts[part], count, registers);
            write(totals, &joined);
        }
    }

    /// Joins `rows` of `width` accumulators, as a tree, into the first of them.
    pub fn join_rows(
        &self,
        totals: &mut [Lanes],
        mut rows: usize,
        width: usize,
        registers: &mut Registers,
    ) {
        while rows > 1 {
            let leaving = rows.div_ceil(2) * width..rows * width;
            let other = |part: usize| &totals[part].bytes()[self.bytes(part, &leaving)];
            let joined = self.combine(totals, other, leaving.len(), registers);
            write(totals, &joined);
            rows = rows.div_ceil(2);
        }
    }

    fn bytes(&self, part: usize, lanes: &Range<usize>) -> Range<usize> {
        let size = self.fold.identity[part].dtype.itemsize();
        lanes.start * size..lanes.end * size
    }

    fn combine<'r, 'b>(
        &'r self,
        a: &'b [Lanes],
        b: impl Fn(usize) -> &'b [u8],
        count: usize,
        registers: &'r mut Registers,
    ) -> Results<'r> {
        let argument = |slot: usize| a.get(slot).map_or_else(|| b(slot - a.len()), Lanes::bytes);
        self.combine.run(&Tile::whole(&[count]), argument, registers)
    }
}

fn write(totals: &mut [Lanes], parts: &[&[u8]]) {
    for (total, part) in totals.iter_mut().zip(parts) {
        total.resized(part.len()).copy_from_slice(part);
    }
}
