//! The scan task. How elements are grouped depends only on the task's shape, so a result has the
//! same bits on any number of threads.

use gpuarray_core::Result;
use gpuarray_core::internal::{Dims, Scan, Stepping, check_room};
use smallvec::SmallVec;

use crate::folds::{Running, is_float, running};
use crate::lanes::Lanes;
use crate::machine::{Machine, Registers, Scratch};
use crate::memory::Memory;
use crate::partials::{Folder, Partials, identities};
use crate::reduce::with_axes_turned;
use crate::team::{GRAIN, Team};
use crate::threads;
use crate::tile::{LANES, Tile, tile_limits};

/// With fewer tiles than this across the lines, threads also share out their length.
const FEW_BANDS: usize = 4;
/// Dense lines of this length are scanned one at a time, rather than turned to lie side by side.
const LONG_LINE: usize = 128;

pub(crate) fn run(task: &Scan, buffers: &[&Memory], team: Team) -> Result<()> {
    // With the scanned axis first, a tile's lanes are rows of accumulators, one for each line.
    let [load, store] = [&task.lines.load, &task.lines.store].map(|s| with_axes_turned(s, 1));
    let mut shape = task.lines.shape.clone();
    shape.rotate_right(1);
    let (running, operands) =
        (running(task.element_fold()), store.operands().chain(load.operands()));
    let mut limits =
        tile_limits(&shape, operands.clone(), if running.is_some() { 2 * LANES } else { LANES });
    if limits[0] >= LONG_LINE && operands.clone().all(|operand| operand.strides[0].abs() <= 1) {
        limits[1..].fill(1);
    }
    let scanner = Scanner {
        task,
        limits,
        running,
        load: Machine::for_stage(&load, &shape, buffers),
        combine: Machine::pure(&task.element_fold().combine),
        store: Machine::for_stage(&store, &shape, buffers),
    };
    let bands: usize =
        shape.iter().zip(&scanner.limits).skip(1).map(|(n, l)| n.div_ceil(*l)).product();
    let each = |band: &Tile, scratch: &mut Scratch| {
        if bands < FEW_BANDS && band.size() > 2 * GRAIN {
            return scanner.scan_in_stretches(band, scratch);
        }
        scanner.walk(band, &mut scanner.identities(band), Output::Totals, scratch);
        Ok(())
    };
    team.try_for_each_tile((&shape, &scanner.limits, 1..shape.len()), each)
}

struct Scanner<'a> {
    task: &'a Scan,
    limits: Dims,
    running: Option<Box<dyn Running>>,
    load: Machine<'a>,
    combine: Machine<'a>,
    store: Machine<'a>,
}

/// Rows of accumulators, with a register for each of their parts.
#[derive(Clone)]
struct Rows {
    parts: SmallVec<[(Lanes, usize); 2]>,
    width: usize,
}

impl Rows {
    /// The bytes of one part, from the start of `row` on.
    fn part_from(&self, part: usize, row: usize) -> &[u8] {
        let (lanes, itemsize) = &self.parts[part];
        &lanes.bytes()[row * self.width * itemsize..]
    }

    fn row(&self, row: usize) -> impl Iterator<Item = &[u8]> {
        let parts = self.parts.iter().enumerate();
        parts.map(move |(part, (_, itemsize))| &self.part_from(part, row)[..self.width * itemsize])
    }

    /// Overwrites each part from the start of `row`, growing if need be.
    fn write<'a>(&mut self, row: usize, parts: impl Iterator<Item = &'a [u8]>) {
        for ((lanes, itemsize), bytes) in self.parts.iter_mut().zip(parts) {
            let start = row * self.width * *itemsize;
            lanes.resized(start + bytes.len())[start..].copy_from_slice(bytes);
        }
    }

    /// Makes `count` rows of the first.
    fn repeat_top(&mut self, count: usize) {
        for (lanes, itemsize) in &mut self.parts {
            let bytes = self.width * *itemsize;
            let (top, others) = lanes.resized(count * bytes).split_at_mut(bytes);
            others.chunks_exact_mut(bytes).for_each(|row| row.copy_from_slice(top));
        }
    }

    fn move_to_top(&mut self, row: usize) {
        for (lanes, itemsize) in &mut self.parts {
            let bytes = self.width * *itemsize;
            lanes.resized((row + 1) * bytes).copy_within(row * bytes.., 0);
        }
    }
}

/// What a walk stores.
#[derive(Clone, Copy)]
enum Output<'a> {
    Nothing,
    Totals,
    /// The totals, each joined to this prefix. It has the rows of a tile, or else just one lane.
    After(&'a Rows),
}

impl Scanner<'_> {
    /// One row, with the total of no elements for each line of `region`.
    fn identities(&self, region: &Tile) -> Rows {
        let identity = &self.task.element_fold().identity;
        let width = region.size() / region.extents[0];
        let parts =
            identity.iter().map(|&part| (Lanes::filled(part, width), part.dtype.itemsize()));
        Rows { parts: parts.collect(), width }
    }

    /// Totals each stretch of `band`, and then scans each from the total of those before it.
    fn scan_in_stretches(&self, band: &Tile, scratch: &mut Scratch) -> Result<()> {
        let none = self.identities(band);
        let span = (GRAIN / none.width).next_multiple_of(self.limits[0]);
        let row_bytes: usize = self.task.fold.dtypes().map(|d| none.width * d.itemsize()).sum();
        let each = 2 * row_bytes + size_of::<(Tile, Rows, Partials)>();
        check_room(band.extents[0].div_ceil(span) * each)?;
        let stretches: Vec<_> = cut(band, span).collect();
        let starts = match &self.task.stepping {
            Some(stepping) => self.resumed_starts(&stretches, stepping, scratch),
            None => self.starts(&stretches, scratch),
        };
        let finish = |scratch: &mut Scratch, (stretch, mut start): (&Tile, Rows)| {
            if self.task.stepping.is_some() || !self.task.fold.dtypes().any(is_float) {
                return self.walk(stretch, &mut start, Output::Totals, scratch);
            }
            // A total that rounds is joined from the inside out, as `Scan` asks.
            if start.width > 1 {
                start.repeat_top(self.limits[0]);
            }
            self.walk(stretch, &mut none.clone(), Output::After(&start), scratch);
        };
        threads::for_each(stretches.iter().zip(starts), finish);
        Ok(())
    }

    /// For each stretch, a row with the totals of all before it.
    fn starts(&self, stretches: &[Tile], scratch: &mut Scratch) -> Vec<Rows> {
        let mut carried = self.identities(&stretches[0]);
        let total = |scratch: &mut Scratch, stretch| {
            let (mut rows, mut total) = (carried.clone(), carried.clone());
            self.walk(stretch, &mut rows, Output::Nothing, scratch);
            total.write(0, rows.row(0));
            total
        };
        let mut starts = threads::map(stretches.iter(), total);
        for start in &mut starts {
            carried.write(1, start.row(0));
            start.write(0, carried.row(0));
            self.scan_rows(&mut carried, 2, &mut scratch.combine);
            carried.move_to_top(1);
        }
        starts
    }

    /// The same where only the scan's own accumulator can hold a stretch's total. It must commute.
    fn resumed_starts(
        &self,
        stretches: &[Tile],
        stepping: &Stepping,
        scratch: &mut Scratch,
    ) -> Vec<Rows> {
        let (fold, none) = (&self.task.fold, self.identities(&stretches[0]));
        let (folder, width) = (Folder::new(fold), none.width);
        let total = |scratch: &mut Scratch, stretch: &Tile| {
            let depth =
                if width == 1 { stretch.pieces(&self.limits, 0..1) } else { self.limits[0] };
            let mut totals = identities(fold, depth * width);
            for (number, tile) in cut(stretch, self.limits[0]).enumerate() {
                let mut lifted = self.load.run(&tile, |_| &[], &mut scratch.load);
                lifted.resize(fold.identity.len(), &[]);
                match width {
                    1 => folder.fold_rows(&mut totals, number, &lifted, tile.size()),
                    _ => folder.absorb(&mut totals, &lifted, 0..tile.size(), &mut scratch.combine),
                }
            }
            folder.join_rows(&mut totals, depth, width, &mut scratch.combine);
            let mut total = identities(fold, width);
            folder.join(&mut total, &totals, width, &mut scratch.combine);
            total
        };
        let totals = threads::map(stretches.iter(), total);
        let (resume, mut carried) = (Machine::pure(&stepping.resume), identities(fold, width));
        let start = |total: Partials| {
            let (mut start, argument) = (none.clone(), |part: usize| carried[part].bytes());
            start.write(
                0,
                resume.run(&Tile::whole(&[width]), argument, &mut scratch.store).into_iter(),
            );
            folder.join(&mut carried, &total, width, &mut scratch.combine);
            start
        };
        totals.into_iter().map(start).collect()
    }

    /// Scans `region` on from the top row of `rows`, and leaves its last totals there.
    fn walk(&self, region: &Tile, rows: &mut Rows, output: Output, scratch: &mut Scratch) {
        for tile in cut(region, self.limits[0]) {
            let lifted = self.load.run(&tile, |_| &[], &mut scratch.load);
            if let (Some(running), [(lanes, itemsize)]) = (&self.running, &mut rows.parts[..]) {
                let (bytes, stores) =
                    (rows.width * *itemsize + lifted[0].len(), !matches!(output, Output::Nothing));
                running.scan(lanes.resized(bytes), lifted[0], rows.width, stores);
            } else {
                rows.write(1, lifted.into_iter());
                self.scan_rows(rows, tile.extents[0] + 1, &mut scratch.combine);
            }
            let totals = |part| rows.part_from(part, usize::from(!self.task.exclusive));
            match output {
                Output::Nothing => {}
                Output::Totals => drop(self.store.run(&tile, totals, &mut scratch.store)),
                Output::After(prefix) => {
                    let argument = |slot: usize| match slot.checked_sub(rows.parts.len()) {
                        Some(part) => totals(part),
                        None if rows.width == 1 => prefix.row(0).nth(slot).expect("it is a part"),
                        None => prefix.part_from(slot, 0),
                    };
                    let lanes = Tile::whole(&[tile.size()]);
                    let joined = self.combine.run(&lanes, argument, &mut scratch.combine);
                    self.store.run(&tile, |part| joined[part], &mut scratch.store);
                }
            }
            rows.move_to_top(tile.extents[0]);
        }
    }

    /// Each step doubles how far back the totals reach, in one loop over whole rows.
    fn scan_rows(&self, rows: &mut Rows, count: usize, registers: &mut Registers) {
        for reach in (0..count.next_power_of_two().ilog2()).map(|step| 1 << step) {
            let (lanes, parts) = ((count - reach) * rows.width, rows.parts.len());
            let argument = |slot| rows.part_from(slot % parts, slot / parts * reach);
            let joined = self.combine.run(&Tile::whole(&[lanes]), argument, registers);
            rows.write(reach, joined.into_iter());
        }
    }
}

/// The pieces of `region` with at most `length` along its first axis, in order.
fn cut(region: &Tile, length: usize) -> impl Iterator<Item = Tile> {
    (0..region.extents[0]).step_by(length).map(move |skipped| {
        let mut piece = region.clone();
        piece.start[0] += skipped;
        piece.extents[0] = length.min(region.extents[0] - skipped);
        piece
    })
}
