//! Loops for the well-known folds, which are many times faster than their combining programs.

use std::ops::{Add, BitAnd, BitOr, Mul, Neg};

use bytemuck::{Pod, cast_slice, cast_slice_mut, pod_read_unaligned};
use gpuarray_core::internal::{BinaryOp, Constant, Fold, FoldKind};
use gpuarray_core::{Complex, DType};
use num_traits::Float;
use smallvec::SmallVec;

use crate::lanes::Lanes;
use crate::math::Real;
use crate::simd::vectorised;

/// How many totals a row has under way at once, and how many elements each takes in turn.
const WIDTH: usize = 16;
const DEPTH: usize = 16;

/// Joins one run of an accumulator's parts. `lifted` has the lanes of each part.
trait Joiner: Send + Sync {
    /// Joins each lifted accumulator into the same lane of `totals`.
    fn absorb(&self, totals: &mut [Lanes], lifted: &[&[u8]]);

    /// Sets the lanes of `totals`, from `first` on, to the totals of rows of `length`.
    fn fold_rows(&self, totals: &mut [Lanes], first: usize, lifted: &[&[u8]], length: usize);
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
            (0..kind.parts()).map(move |part| kind != FoldKind::Moments || part == PIVOT)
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
fn total<T: Copy>(row: &[T], identity: T, lift: impl Fn(T) -> T, join: impl Fn(T, T) -> T) -> T {
    let (groups, rest) = row.as_chunks::<WIDTH>();
    let mut of_rest = identity;
    for &x in rest {
        of_rest = join(of_rest, lift(x));
    }
    if groups.is_empty() {
        return of_rest;
    }
    let mut totals = [identity; WIDTH];
    for groups in groups.chunks(DEPTH) {
        let mut block = [identity; WIDTH];
        for group in groups {
            for lane in 0..WIDTH {
                block[lane] = join(block[lane], lift(group[lane]));
            }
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

/// A fold of one part.
struct Binary<T, F, M> {
    identity: T,
    /// Joins mirrored elements into a mirrored total.
    mirrored: F,
    /// Its own inverse. It lets a maximum be found as a minimum, which is cheaper for floats.
    mirror: M,
}

/// A fold that can also give running totals.
pub(crate) trait Running: Send + Sync {
    /// `rows` starts with a row of `width` totals, and gets one more for each row of `lifted`.
    /// Unless `wants_all`, only the last need be right.
    fn scan(&self, rows: &mut [u8], lifted: &[u8], width: usize, wants_all: bool);
}

trait BinaryJoiner: Joiner + Running {}
impl<T: Joiner + Running> BinaryJoiner for T {}

pub(crate) fn running(fold: &Fold) -> Option<Box<dyn Running>> {
    let (&[FoldKind::Binary(op)], &[identity]) = (&fold.kinds[..], &fold.identity[..]) else {
        return None;
    };
    Some(binary(op, identity)?)
}

fn binary(op: BinaryOp, identity: Constant) -> Option<Box<dyn BinaryJoiner>> {
    macro_rules! joins {
        ($T:ty: $($($Op:ident)|+ => $join:expr $(; mirrored by $mirror:expr)?),*) => {{
            let identity = pod_read_unaligned::<$T>(identity.bytes());
            match op {
                $($(BinaryOp::$Op)|+ => {
                    let mirror = |x: $T| { $(let x = $mirror(x);)? x };
                    Some(Box::new(Binary { identity, mirrored: $join, mirror }))
                })*
                _ => None,
            }
        }};
    }
    match identity.dtype {
        DType::Bool => {
            joins!(u8: Add | Maximum => BitOr::bitor, Multiply | Minimum => BitAnd::bitand)
        }
        DType::U8 => joins!(u8: Maximum => Ord::max, Minimum => Ord::min),
        DType::I32 => {
            joins!(i32: Add => i32::wrapping_add, Maximum => Ord::max, Minimum => Ord::min)
        }
        DType::I64 | DType::U64 if op == BinaryOp::Add => joins!(u64: Add => u64::wrapping_add),
        DType::I64 => joins!(i64: Maximum => Ord::max, Minimum => Ord::min),
        DType::F32 => {
            joins!(f32: Add => Add::add, Multiply => Mul::mul, Minimum => Real::least,
                Maximum => Real::least; mirrored by Neg::neg)
        }
        DType::F64 => {
            joins!(f64: Add => Add::add, Multiply => Mul::mul, Minimum => Real::least,
                Maximum => Real::least; mirrored by Neg::neg)
        }
        DType::ComplexF32 => joins!(Complex<f32>: Add => Add::add),
        DType::ComplexF64 => joins!(Complex<f64>: Add => Add::add),
        _ => None,
    }
}

impl<T: Pod + Send + Sync, F: Fn(T, T) -> T + Send + Sync, M: Fn(T) -> T + Send + Sync> Joiner
    for Binary<T, F, M>
{
    fn absorb(&self, totals: &mut [Lanes], lifted: &[&[u8]]) {
        let (totals, lifted) = (totals[0].elements(), cast_slice::<u8, T>(lifted[0]));
        vectorised!(for (total, &x) in totals.iter_mut().zip(lifted) {
            *total = self.join(*total, x);
        });
    }

    fn fold_rows(&self, totals: &mut [Lanes], first: usize, lifted: &[&[u8]], length: usize) {
        self.totals(&mut totals[0].elements()[first..], cast_slice(lifted[0]), length);
    }
}

impl<T: Pod, F: Fn(T, T) -> T, M: Fn(T) -> T> Binary<T, F, M> {
    #[inline(always)]
    fn join(&self, a: T, b: T) -> T {
        (self.mirror)((self.mirrored)((self.mirror)(a), (self.mirror)(b)))
    }

    fn totals(&self, totals: &mut [T], lifted: &[T], length: usize) {
        let (mirror, identity) = (&self.mirror, (self.mirror)(self.identity));
        vectorised!(for (out, row) in totals.iter_mut().zip(lifted.chunks_exact(length)) {
            *out = mirror(total(row, identity, mirror, &self.mirrored));
        });
    }

    /// Scans every `step`th element. Short blocks are scanned apart, which is both more accurate
    /// and faster than one chain of joins.
    #[inline(always)]
    fn scan_line(&self, before: T, lifted: &[T], out: &mut [T], step: usize) {
        let (join, mut earlier) = (|a, b| self.join(a, b), self.identity);
        for (lifted, out) in lifted.chunks(DEPTH * step).zip(out.chunks_mut(DEPTH * step)) {
            let mut local = self.identity;
            for at in (0..lifted.len().min(out.len())).step_by(step) {
                local = join(local, lifted[at]);
                out[at] = join(before, join(earlier, local));
            }
            earlier = join(earlier, local);
        }
    }
}

impl<T: Pod + Send + Sync, F: Fn(T, T) -> T + Send + Sync, M: Fn(T) -> T + Send + Sync> Running
    for Binary<T, F, M>
{
    fn scan(&self, rows: &mut [u8], lifted: &[u8], width: usize, wants_all: bool) {
        let lifted = cast_slice::<u8, T>(lifted);
        let (mut above, out) = cast_slice_mut::<u8, T>(rows).split_at_mut(width);
        if width == 1 && !wants_all {
            let last = &mut out[lifted.len() - 1..];
            self.totals(last, lifted, lifted.len());
            last[0] = self.join(above[0], last[0]);
        } else if width == 1 {
            self.scan_line(above[0], lifted, out, 1);
        } else if width < WIDTH {
            for (column, &before) in above.iter().enumerate() {
                self.scan_line(before, &lifted[column..], &mut out[column..], width);
            }
        } else {
            for (row, lifted) in out.chunks_exact_mut(width).zip(lifted.chunks_exact(width)) {
                for (total, (&before, &x)) in row.iter_mut().zip(above.iter().zip(lifted)) {
                    *total = self.join(before, x);
                }
                above = row;
            }
        }
    }
}

/// The first NaN or else the first extreme, with its position. It holds the worst value.
struct Extreme<T, const GREATEST: bool>(T);

#[inline(always)]
fn is_nan<T: PartialOrd>(x: T) -> bool {
    x.ne(&x)
}

impl<T: Pod + PartialOrd, const GREATEST: bool> Extreme<T, GREATEST> {
    #[inline(always)]
    fn beats(a: T, b: T) -> bool {
        if GREATEST { a > b } else { a < b }
    }
}

impl<T: Pod + PartialOrd + Send + Sync, const GREATEST: bool> Joiner for Extreme<T, GREATEST> {
    fn absorb(&self, totals: &mut [Lanes], lifted: &[&[u8]]) {
        let [bests, places] = totals else { unreachable!("an extreme has two parts") };
        let totals = bests.elements::<T>().iter_mut().zip(places.elements::<i32>());
        let lifted = cast_slice::<u8, T>(lifted[0]).iter().zip(cast_slice::<u8, i32>(lifted[1]));
        vectorised!(for ((best, place), (&x, &position)) in totals.zip(lifted) {
            let holds = |a: T, b: T| Self::beats(a, b) | (a == b) | is_nan(a);
            let wins = holds(x, *best) & (!holds(*best, x) | (position < *place));
            // Written as plain choices, these become branches around the stores.
            *best = if Self::beats(x, *best) | is_nan(x) { x } else { *best };
            *place ^= (*place ^ position) & -i32::from(wins);
        });
    }

    fn fold_rows(&self, totals: &mut [Lanes], first: usize, lifted: &[&[u8]], length: usize) {
        let [bests, places] = totals else { unreachable!("an extreme has two parts") };
        let totals = bests.elements()[first..].iter_mut().zip(&mut places.elements()[first..]);
        let rows = cast_slice::<u8, T>(lifted[0]).chunks_exact(length);
        let rows = rows.zip(cast_slice::<u8, i32>(lifted[1]).chunks_exact(length));
        let better = |a: T, b: T| if Self::beats(b, a) { b } else { a };
        vectorised!(for ((best, place), row) in totals.zip(rows) {
            // NaNs are passed over at first, and then given places before all others.
            let found = total(row.0, self.0, |x| x, better);
            let rank = |x: T, position: i32| {
                let if_beaten = if Self::beats(found, x) { i32::MAX } else { 0 };
                position | if_beaten | if is_nan(x) { i32::MIN } else { 0 }
            };
            let mut least = i32::MAX;
            for (&x, &position) in row.0.iter().zip(row.1) {
                least = least.min(rank(x, position));
            }
            let nan = if least < 0 { row.0.iter().copied().find(|&x| is_nan(x)) } else { None };
            (*best, *place) = (nan.unwrap_or(found), least & i32::MAX);
        });
    }
}

/// The part of [`FoldKind::Moments`] that holds a lifted element.
const PIVOT: usize = 1;

/// The accumulator of a variance. It holds zero.
struct Moments<T>(T);

/// The lanes of the four parts, from `first` on.
fn moments<T: Pod>(totals: &mut [Lanes], first: usize) -> [&mut [T]; 4] {
    let parts: &mut [Lanes; 4] = totals.try_into().expect("moments have four parts");
    parts.each_mut().map(|part| &mut part.elements()[first..])
}

impl<T: Pod + Float + Send + Sync> Joiner for Moments<T> {
    /// Welford's update, of the offset from the pivot.
    fn absorb(&self, totals: &mut [Lanes], lifted: &[&[u8]]) {
        let [counts, pivots, offsets, squares] = moments::<T>(totals, 0);
        let totals = counts.iter_mut().zip(pivots).zip(offsets.iter_mut().zip(squares));
        let lifted = cast_slice::<u8, T>(lifted[PIVOT]);
        vectorised!(for (((count, pivot), (offset, squares)), &x) in totals.zip(lifted) {
            let (before, first) = (*count, if count.is_zero() { x } else { *pivot });
            let gap = x - first - *offset;
            let shift = gap / (before + T::one());
            // An infinite element gives NaN, but squares that have overflowed stay infinite.
            let (within, between) = (*squares + x * T::zero(), gap * shift * before);
            let joined = within + if within == T::infinity() { T::zero() } else { between };
            (*count, *pivot, *offset, *squares) =
                (before + T::one(), first, *offset + shift, joined);
        });
    }

    /// Two passes over each row, which is in the cache.
    fn fold_rows(&self, totals: &mut [Lanes], first: usize, lifted: &[&[u8]], length: usize) {
        let [counts, pivots, offsets, squares] = moments::<T>(totals, first);
        let rows = cast_slice::<u8, T>(lifted[PIVOT]).chunks_exact(length);
        let count = T::from(length).expect("any length is near a float");
        vectorised!(for (lane, row) in rows.enumerate() {
            let pivot = row[0];
            let offset = total(row, self.0, |x| x - pivot, Add::add) / count;
            let square = |x: T| (x - pivot - offset) * (x - pivot - offset);
            let sum = total(row, self.0, square, Add::add);
            let has_overflowed = sum.is_nan() && row.iter().all(|x| x.is_finite());
            (counts[lane], pivots[lane], offsets[lane]) = (count, pivot, offset);
            squares[lane] = if has_overflowed { T::infinity() } else { sum };
        });
    }
}
