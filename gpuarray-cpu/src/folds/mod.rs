//! Loops for the well-known folds, which are many times faster than their combining programs.

mod absorbed;
mod binary;
mod extreme;
mod moments;
mod product;

pub(crate) use absorbed::{absorbing, sum_of_bytes};
use binary::binary;
use bytemuck::{Pod, pod_read_unaligned};
use extreme::Extreme;
use gpuarray_core::internal::{BinaryOp, Constant, Fold, FoldKind};
use gpuarray_core::{Complex, DType, Kind};
use moments::{Moments, PIVOT};
use product::Product;
use smallvec::SmallVec;

use crate::lanes::Lanes;
use crate::simd::for_lanes;

/// How many totals a row has under way at once, and how many elements each takes in turn.
const WIDTH: usize = 16;
const DEPTH: usize = 16;
/// For a shorter row, joining so many totals would take most of the time.
const SHORT_ROW: usize = 64;

/// Joins one run of an accumulator's parts. `lifted` has the lanes of each part.
pub(crate) trait Joiner: Send + Sync {
    /// Joins each lifted accumulator into the same lane of `totals`.
    fn absorb(&self, totals: &mut [Lanes], lifted: &[&[u8]]);

    /// Sets the lanes of `totals`, from `first` on, to the totals of rows of `length`.
    fn fold_rows(&self, totals: &mut [Lanes], first: usize, lifted: &[&[u8]], length: usize);

    /// Joins whole accumulators into the first of `totals`, unless the fold's program is as fast.
    fn join(&self, _totals: &mut [Lanes], _others: &[&[u8]]) -> bool {
        false
    }
}

/// A fold that can also give running totals.
pub(crate) trait Running: Send + Sync {
    /// `rows` starts with a row of `width` totals, and gets one more for each row of `lifted`.
    /// Unless `wants_all`, only the last need be there.
    fn scan(&self, rows: &mut [u8], lifted: &[u8], width: usize, wants_all: bool);
}

trait RunningJoiner: Joiner + Running {}
impl<T: Joiner + Running> RunningJoiner for T {}

pub(crate) fn running(fold: &Fold) -> Option<Box<dyn Running>> {
    let (&[FoldKind::Binary(op)], &[identity]) = (&fold.kinds[..], &fold.identity[..]) else {
        return None;
    };
    let of_floats = if op == BinaryOp::Multiply { product(identity.dtype) } else { None };
    Some(of_floats.or_else(|| binary(op, identity))?)
}

/// Whether arithmetic in `dtype` rounds.
pub(crate) fn is_float(dtype: DType) -> bool {
    matches!(dtype.kind(), Kind::Float | Kind::Complex)
}

fn product(dtype: DType) -> Option<Box<dyn RunningJoiner>> {
    Some(match dtype {
        DType::F32 => Box::new(Product(1.0_f32)),
        DType::F64 => Box::new(Product(1.0_f64)),
        DType::ComplexF32 => Box::new(Product(Complex::<f32>::ONE)),
        DType::ComplexF64 => Box::new(Product(Complex::<f64>::ONE)),
        _ => return None,
    })
}

/// A fold whose every part has a loop.
pub(crate) struct NativeFold(SmallVec<[(FoldKind, Box<dyn Joiner>); 2]>);

impl NativeFold {
    pub fn new(fold: &Fold) -> Option<Self> {
        let (mut runs, mut rest) = (SmallVec::new(), &fold.identity[..]);
        for &kind in &fold.kinds {
            runs.push((kind, joiner(kind, rest.split_off(..kind.parts())?)?));
        }
        rest.is_empty().then_some(Self(runs))
    }

    /// Whether the loops read this part of a lifted accumulator.
    pub fn reads(&self, part: usize) -> bool {
        let is_read = |kind: FoldKind| {
            (0..kind.parts()).map(move |part| match kind {
                FoldKind::Moments => part == PIVOT,
                FoldKind::ScaledProduct => part == 0,
                _ => true,
            })
        };
        self.0.iter().flat_map(|run| is_read(run.0)).nth(part) == Some(true)
    }

    fn runs(&self) -> impl Iterator<Item = (&dyn Joiner, std::ops::Range<usize>)> {
        self.0.iter().scan(0, |end, (kind, joiner)| {
            *end += kind.parts();
            Some((&**joiner, *end - kind.parts()..*end))
        })
    }

    /// Joins each lifted accumulator into the same lane of `totals`.
    pub fn absorb(&self, totals: &mut [Lanes], lifted: &[&[u8]]) {
        for (joiner, parts) in self.runs() {
            joiner.absorb(&mut totals[parts.clone()], &lifted[parts]);
        }
    }

    /// Joins whole accumulators into the first of `totals`, if a loop does so.
    pub fn join(&self, totals: &mut [Lanes], others: &[&[u8]]) -> bool {
        matches!(&self.0[..], [(_, only)] if only.join(totals, others))
    }

    /// Sets the lanes of `totals`, from `first` on, to the totals of rows of `length`.
    pub fn fold_rows(&self, totals: &mut [Lanes], first: usize, lifted: &[&[u8]], length: usize) {
        for (joiner, parts) in self.runs() {
            joiner.fold_rows(&mut totals[parts.clone()], first, &lifted[parts], length);
        }
    }
}

fn joiner(kind: FoldKind, identity: &[Constant]) -> Option<Box<dyn Joiner>> {
    fn extreme<T: Pod + PartialOrd + Send + Sync>(
        greatest: bool,
        worst: Constant,
    ) -> Box<dyn Joiner> {
        let worst = pod_read_unaligned::<T>(worst.bytes());
        if greatest {
            Box::new(Extreme::<T, true>(worst))
        } else {
            Box::new(Extreme::<T, false>(worst))
        }
    }
    let first = identity[0];
    Some(match kind {
        FoldKind::Binary(op) => binary(op, first)?,
        FoldKind::FirstExtreme { greatest } => match (first.dtype, identity[1].dtype) {
            (DType::F32, DType::I32) => extreme::<f32>(greatest, first),
            (DType::F64, DType::I32) => extreme::<f64>(greatest, first),
            (DType::I32, DType::I32) => extreme::<i32>(greatest, first),
            (DType::I64, DType::I32) => extreme::<i64>(greatest, first),
            _ => return None,
        },
        FoldKind::ScaledProduct => product(first.dtype)?,
        FoldKind::Moments => match identity[PIVOT].dtype {
            DType::F32 => Box::new(Moments(0.0_f32)),
            DType::F64 => Box::new(Moments(0.0_f64)),
            _ => return None,
        },
    })
}

/// The total of `lift` over `row`. Elements are joined in short blocks, and those in many lanes, so
/// a sum is about as accurate as a tree's.
#[inline(always)]
pub(crate) fn total<T: Copy>(
    row: &[T],
    identity: T,
    lift: impl Fn(T) -> T,
    join: impl Fn(T, T) -> T,
) -> T {
    total_of_pairs(
        [row, row],
        identity,
        #[inline(always)]
        |x, _| lift(x),
        join,
    )
}

/// The same over two rows of one length.
#[inline(always)]
fn total_of_pairs<T: Copy>(
    [a, b]: [&[T]; 2],
    identity: T,
    lift: impl Fn(T, T) -> T,
    join: impl Fn(T, T) -> T,
) -> T {
    if (WIDTH..SHORT_ROW).contains(&a.len()) {
        let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
        let mut totals = [identity; 4];
        for (a, b) in a.iter().zip(b) {
            totals = std::array::from_fn(|lane| join(totals[lane], lift(a[lane], b[lane])));
        }
        let mut total = join(join(totals[0], totals[2]), join(totals[1], totals[3]));
        for (&a, &b) in a_rest.iter().zip(b_rest).take(3) {
            total = join(total, lift(a, b));
        }
        return total;
    }
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<WIDTH>(), b.as_chunks::<WIDTH>());
    let mut of_rest = identity;
    for_lanes!(at in ; a_rest, b_rest => { of_rest = join(of_rest, lift(a_rest[at], b_rest[at])); });
    if a.is_empty() {
        return of_rest;
    }
    let mut totals = [identity; WIDTH];
    for (a, b) in a.chunks(DEPTH).zip(b.chunks(DEPTH)) {
        let mut block = [identity; WIDTH];
        for (a, b) in a.iter().zip(b) {
            for_lanes!(lane in block; a, b => { block[lane] = join(block[lane], lift(a[lane], b[lane])); });
        }
        for lane in 0..WIDTH {
            totals[lane] = join(totals[lane], block[lane]);
        }
    }
    // Left in sight, the joins below would make the compiler use narrow vectors above.
    let totals = std::hint::black_box(totals);
    let mut quarter = [identity; WIDTH / 4];
    for (lane, total) in quarter.iter_mut().enumerate() {
        let part = |number: usize| totals[lane + number * WIDTH / 4];
        *total = join(join(part(0), part(2)), join(part(1), part(3)));
    }
    join(join(join(quarter[0], quarter[2]), join(quarter[1], quarter[3])), of_rest)
}

/// Fills each row of `out` with the row above it, joined with that row of `lifted`.
#[inline(always)]
fn scan_wide_rows<'r, T: Copy>(
    mut above: &'r [T],
    lifted: &[T],
    out: &'r mut [T],
    join: impl Fn(T, T) -> T,
) {
    let width = above.len();
    for (row, lifted) in out.chunks_exact_mut(width).zip(lifted.chunks_exact(width)) {
        for (total, (&before, &x)) in row.iter_mut().zip(above.iter().zip(lifted)) {
            *total = join(before, x);
        }
        above = row;
    }
}
