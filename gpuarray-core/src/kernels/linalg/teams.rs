//! Chooses where a matrix resides, and how many threads work on it. `c/linalg/team.c` has the terms.

use crate::dtype::DType;
use crate::kernels::{Limits, floor_power_of_two};
use crate::task::{Linalg, Routine};

/// The most rows and columns that one thread keeps in registers, and columns that local memory takes.
const IN_REGISTERS: usize = 4;
const IN_LOCAL: usize = 64;
/// The most columns of `b` that one team solves for in local memory.
const CHUNK: usize = 32;
/// Small groups have cheap barriers.
const LEAST_THREADS: usize = 64;
const MOST_LOCAL_LANES: usize = 256;
/// A team has a lane for so many bytes: enough to fill a compute unit that holds all the matrices
/// that it can, or more where there are too few matrices for that.
const BYTES_PER_LANE: usize = 256;
const BYTES_PER_LANE_OF_FEW: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Residence {
    Registers = 1,
    Local,
    Global,
}

#[derive(Clone, Copy)]
pub(super) struct Teams {
    pub residence: Residence,
    pub threads: usize,
    /// The lanes along the rows and along the columns.
    pub lanes: [usize; 2],
    /// The most columns of `b` that a team takes.
    pub chunk: usize,
    /// The elements of local memory for a group's matrices, and for each team's notes.
    pub capacity: usize,
    pub notes: usize,
}

/// Whether each column of the routine's `b` is a problem of its own.
pub(super) fn is_chunked(routine: Routine) -> bool {
    matches!(routine, Routine::Solve | Routine::Triangular { .. })
}

/// The pitch of a team's columns in local memory, and the elements that it takes. Both are odd, so
/// that neighbouring threads use different banks.
pub(super) fn tiling(residence: Residence, [rows, columns, right]: [usize; 3]) -> (usize, usize) {
    let pitch = if residence == Residence::Registers { rows } else { rows | 1 };
    (pitch, (pitch * (columns + right)) | 1)
}

impl Teams {
    /// Teams that keep their matrices in registers or local memory, if those fit.
    pub fn on_chip(task: &Linalg, limits: &Limits) -> Option<Self> {
        let (routine, dtype, extents @ [rows, columns, right]) =
            (task.routine, task.a().dtype, task.extents());
        if routine == Routine::Tridiagonal || columns > IN_LOCAL {
            return None;
        }
        if rows.max(columns) > IN_REGISTERS {
            let chunk = if is_chunked(routine) { right.min(CHUNK) } else { right };
            let items = task.count() * right.div_ceil(chunk.max(1)).max(1);
            let are_few = items <= 4 * limits.compute_units;
            return Self::in_local((routine, dtype), [rows, columns, chunk], are_few, limits);
        }
        let (residence, chunk) = (Residence::Registers, extents[2].min(IN_REGISTERS));
        let (_, room) = tiling(residence, [rows, columns, chunk]);
        let threads =
            limits.threads(LEAST_THREADS.min(limits.local_memory / (room * dtype.itemsize())));
        Some(Self { residence, threads, lanes: [1, 1], chunk, capacity: threads * room, notes: 0 })
    }

    /// Teams for any matrices of up to these rows, columns and columns of `b`.
    pub fn in_local(
        (routine, dtype): (Routine, DType),
        extents @ [rows, columns, chunk]: [usize; 3],
        are_few: bool,
        limits: &Limits,
    ) -> Option<Self> {
        let (residence, size) = (Residence::Local, dtype.itemsize());
        let (_, room) = tiling(residence, extents);
        let wanted = room * size / if are_few { BYTES_PER_LANE_OF_FEW } else { BYTES_PER_LANE };
        let all = limits.threads(wanted.max(columns.next_power_of_two()).min(MOST_LOCAL_LANES));
        let (lanes, notes) = (grid(routine, [rows, columns], all), notes(routine, columns));
        // There are four size classes for each doubling, so that a nearby size compiles nothing.
        let rounded = room.next_multiple_of(floor_power_of_two(room / 4));
        let fitting = |threads: usize| {
            let teams = threads / all;
            let most = (limits.local_memory / size).checked_sub(2 * threads + teams * notes)?;
            let capacity = most.min(teams * rounded);
            (teams * room <= capacity).then_some(Self {
                residence,
                threads,
                lanes,
                chunk,
                capacity,
                notes,
            })
        };
        fitting(limits.threads(LEAST_THREADS).max(all)).or_else(|| fitting(all))
    }

    /// A group for each matrix, which it leaves in global memory.
    pub fn in_global(task: &Linalg, limits: &Limits) -> Self {
        let (routine, [rows, columns, chunk]) = (task.routine, task.extents());
        let is_jacobi = matches!(routine, Routine::Eigh | Routine::Svd);
        let is_large = rows > if is_jacobi { 96 } else { 512 };
        let notes = notes(routine, if is_jacobi { columns } else { IN_LOCAL });
        let room = (limits.local_memory / task.a().dtype.itemsize()).saturating_sub(notes) / 2;
        let threads = limits.threads(room.min(if is_large { 1024 } else { 256 }));
        let row_lanes = threads.min(match routine {
            Routine::Lu | Routine::Tridiagonal if is_large => threads,
            Routine::Lu => 64,
            Routine::Qr | Routine::FormQ if is_large => 64,
            Routine::Svd => 16,
            _ => 32,
        });
        let lanes = [row_lanes, threads / row_lanes];
        Self { residence: Residence::Global, threads, lanes, chunk, capacity: 0, notes }
    }
}

/// How many numbers a team notes: tau, the values or the rotations.
fn notes(routine: Routine, columns: usize) -> usize {
    match routine {
        Routine::Qr | Routine::FormQ | Routine::Eigh | Routine::Svd => columns.next_power_of_two(),
        _ => 0,
    }
}

/// Shares `all` lanes between rows and columns. Lanes that share a sum must join it, which is slow.
fn grid(routine: Routine, [rows, columns]: [usize; 2], all: usize) -> [usize; 2] {
    let at_most = |wanted: usize| wanted.next_power_of_two().min(all);
    let row_lanes = match routine {
        Routine::Qr | Routine::FormQ if rows > 2 * columns => all / at_most(columns.min(8)),
        Routine::Qr | Routine::FormQ => all / at_most(columns),
        Routine::Svd => all / at_most(columns.div_ceil(2)),
        Routine::Eigh => at_most(columns.div_ceil(2)),
        _ => at_most(rows),
    };
    [row_lanes, all / row_lanes]
}
