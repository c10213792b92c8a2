//! The elements that index arrays pick, as offsets from an array's first, and the check of them.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::array::{Array, Entry, Parts, run_task};
use crate::device::Device;
use crate::dtype::{Constant, DType, Scalar};
use crate::engine::IndexCheck;
use crate::error::{Result, bail};
use crate::index::{Bounds, HostIndices, check_rank, common_shape};
use crate::layout::{Dims, Layout, checked_size};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::runtime::{host, interrupts};
use crate::task::{Map, Task};
use crate::with_element;

/// The host goes through so many indices between two chances to be interrupted.
const POLLED_EVERY: usize = 1 << 22;
/// From so many on, a pass over them costs more than a launch or a compile.
pub(super) const MANY_INDICES: usize = 1 << 20;

/// One index array.
#[derive(Clone)]
pub(super) enum Pick {
    /// i64 offsets that are known to be valid.
    Offsets { offsets: Array, are_distinct: bool },
    /// Indices on the device, still to be checked.
    Device(Array, Bounds),
    /// Indices on the host, still to be checked.
    Host(HostIndices, Bounds),
}

impl Pick {
    /// The array `entry`, where it indexes `array` from `axis` on.
    pub fn new(array: &Array, entry: Entry, axis: usize) -> Result<Self> {
        let (device, strides) = (array.device(), &array.strides()[axis..]);
        let distinct = |offsets| Self::Offsets { offsets, are_distinct: true };
        Ok(match entry {
            Entry::Device(mask) if mask.dtype() == DType::Bool => {
                distinct(device.linear(mask.shape(), 0, &strides[..mask.ndim()])?.compress(&mask)?)
            }
            Entry::Device(indices) => {
                check_indices(array, &indices)?;
                Self::Device(indices.view(), Bounds::new(array.layout(), axis))
            }
            Entry::Mask(shape, mask) => {
                let offset = |mut flat: usize| {
                    shape.iter().zip(strides).rev().fold(0, |offset, (&extent, &stride)| {
                        let at = flat % extent;
                        flat /= extent;
                        offset + at as i64 * stride as i64
                    })
                };
                let chosen = (0..mask.len()).filter(|&flat| mask[flat]);
                let count = chosen.clone().count();
                distinct(upload_offsets(device, &[count], chosen.map(|flat| Ok(offset(flat))))?)
            }
            Entry::Integers(indices) => Self::Host(indices, Bounds::new(array.layout(), axis)),
            Entry::Basic(item) => unreachable!("{item:?} is no array"),
        })
    }

    fn shape(&self) -> &[usize] {
        match self {
            Self::Offsets { offsets: array, .. } | Self::Device(array, _) => array.shape(),
            Self::Host(indices, _) => &indices.shape,
        }
    }

    /// Whether it is known, without asking the device, that no element is picked twice.
    fn is_distinct(&self) -> bool {
        match self {
            Self::Offsets { are_distinct, .. } => *are_distinct,
            Self::Device(indices, _) => indices.size() <= 1,
            Self::Host(indices, bounds) => {
                let mut positions = Vec::new();
                let count = indices.iter().len();
                if count > POLLED_EVERY || host::reserve(&mut positions, count).is_err() {
                    return false;
                }
                positions.extend(indices.iter().filter_map(|index| bounds.resolve(index).ok()));
                positions.sort_unstable();
                positions.windows(2).all(|pair| pair[0] != pair[1])
            }
        }
    }
}

/// The array of the `offsets`, which fill `shape`.
pub(super) fn upload_offsets(
    device: Device,
    shape: &[usize],
    offsets: impl Iterator<Item = Result<i64>>,
) -> Result<Array> {
    let mut listed = Vec::new();
    host::reserve(&mut listed, shape.iter().product())?;
    for offset in offsets {
        listed.push(offset?);
        if listed.len() % POLLED_EVERY == 0 {
            interrupts::pause()?;
        }
    }
    device.from_slice(&listed)?.reshape(shape)
}

pub(super) fn check_indices(array: &Array, indices: &Array) -> Result<()> {
    if !indices.dtype().is_integer() {
        bail!(
            Index,
            "an array of {} cannot give positions; `astype` it to integers",
            indices.dtype()
        );
    }
    indices.check_on(array.device())
}

/// Each element of `rest` for each place that the picks name together.
pub(super) struct Selection {
    pub array: Array,
    /// The axes that are taken whole, from the element at offset 0 of the picks.
    pub rest: Layout,
    /// Where the picks' axes stand among those.
    pub place: usize,
    /// The picks' common shape.
    pub picked: Dims,
    picks: Vec<Pick>,
}

impl Selection {
    pub fn new(array: Array, rest: Layout, place: usize, picks: Vec<Pick>) -> Result<Self> {
        let picked = common_shape(picks.iter().map(Pick::shape))?;
        check_rank(rest.ndim() + picked.len())?;
        let selection = Self { array, rest, place, picked, picks };
        checked_size(&selection.shape(), DType::I64)?;
        Ok(selection)
    }

    /// The result's shape.
    pub fn shape(&self) -> Dims {
        let mut shape = self.rest.shape.clone();
        shape.insert_from_slice(self.place, &self.picked);
        shape
    }

    pub fn is_distinct(&self) -> bool {
        let size = |shape: &[usize]| shape.iter().product::<usize>();
        self.picks.iter().any(|pick| size(pick.shape()) == size(&self.picked) && pick.is_distinct())
    }

    pub fn read(&self) -> Result<Array> {
        let gather = |offsets: &Array| self.array.gather_unchecked(&self.spread(offsets)?);
        // With an element for each index, reading the indices twice would cost as much again. An
        // array that is still to be computed is better left so, until all that reads it is known.
        let gathers_too = self.rest.size() == 1 && !self.array.needs_computing();
        match self.offsets()? {
            (offsets, Some(check)) if gathers_too => self.checked(
                gather(&offsets)?,
                PendingCheck { any_bad: self.pad(&check.any_bad), ..check },
            ),
            (offsets, Some(check)) => gather(&self.checked(offsets, check)?),
            (offsets, None) => gather(&offsets),
        }
    }

    /// The offsets that the picks add up to, once they have been checked.
    pub fn checked_offsets(&self) -> Result<Array> {
        match self.offsets()? {
            (offsets, Some(check)) => self.checked(offsets, check),
            (offsets, None) => Ok(offsets),
        }
    }

    /// An array of the picks' shape, with axes of length 1 added to line it up with the result.
    fn pad(&self, picked: &Array) -> Array {
        let unit = |count| std::iter::repeat_n((1, 0), count);
        let axes = unit(self.place)
            .chain(picked.layout().axes())
            .chain(unit(self.rest.ndim() - self.place));
        picked.with_axes(axes)
    }

    /// The offset of every element of the result, from the picks' `offsets`.
    pub fn spread(&self, offsets: &Array) -> Result<Array> {
        let mut strides = self.rest.strides.clone();
        strides.insert_many(self.place, self.picked.iter().map(|_| 0));
        let first = self.rest.offset.wrapping_sub(self.array.layout().offset) as isize;
        f::add(self.array.device().linear(&self.shape(), first, &strides)?, self.pad(offsets))
    }

    /// The picks' offsets, and where a device index is out of range. Such an index counts as 0.
    fn offsets(&self) -> Result<(Array, Option<PendingCheck>)> {
        let device = self.array.device();
        let (mut total, mut any_bad) = (device.zeros(&self.picked[..], DType::I64)?, None);
        if total.size() == 0 {
            // Nothing is picked, but NumPy checks a 0-d array as it checks an integer.
            for pick in self.picks.iter().filter(|pick| pick.shape().is_empty()) {
                let alone = Self::new(self.array.view(), self.rest.clone(), 0, vec![pick.clone()])?;
                drop(alone.checked_offsets()?);
            }
            return Ok((total, None));
        }
        let mut open = Vec::new();
        for pick in &self.picks {
            let offsets = match pick {
                Pick::Offsets { offsets, .. } => offsets.view(),
                Pick::Host(indices, bounds) => {
                    let stride = self.array.strides()[bounds.axis] as i64;
                    let offset = |index| Ok(bounds.resolve(index)? as i64 * stride);
                    upload_offsets(device, &indices.shape, indices.iter().map(offset))?
                }
                Pick::Device(indices, bounds) => {
                    // What has passed must be what is read, whatever other threads write.
                    let ((has_passed, check), found) = device.indivisibly(|| {
                        let spread = indices.broadcast_to(&self.picked[..]);
                        (recall(indices, *bounds), spread.and_then(|all| positions(&all, *bounds)))
                    });
                    let (positions, bad) = found?;
                    let is_trusted = has_passed && total.size() >= MANY_INDICES;
                    let positions =
                        if is_trusted { positions } else { select(&bad, 0, positions)? };
                    let offsets = f::multiply(positions, self.array.strides()[bounds.axis])?;
                    if !has_passed {
                        open.push(check);
                    }
                    any_bad = Some(match any_bad {
                        Some(earlier) => f::logical_or(earlier, bad)?,
                        None => bad,
                    });
                    offsets
                }
            };
            total = if self.picks.len() == 1 { offsets } else { f::add(total, offsets)? };
        }
        Ok((total, any_bad.map(|any_bad| PendingCheck { any_bad, open })))
    }

    /// Computes `value`, unless `any_bad`, of the same shape, is true anywhere. One kernel does both.
    fn checked(&self, value: Array, PendingCheck { any_bad, open }: PendingCheck) -> Result<Array> {
        // For few indices, running the same kernel again costs less than compiling another.
        if open.is_empty() && value.size() >= MANY_INDICES {
            return Ok(value);
        }
        // A mark that is new each time spares clearing the flag. Should the flag's old contents
        // happen to match, that only costs a second look.
        static MARKS: AtomicU64 = AtomicU64::new(0x9e37_79b9_7f4a_7c15);
        let mark = MARKS.fetch_add(1, Ordering::Relaxed);
        let (stored, flag) = (value.empty_like()?, self.array.device().empty((), DType::U64)?);
        run_task(&[&value, &any_bad], &[&stored, &flag], |parts| {
            let Parts { mut load, values, targets } = parts;
            load.write(targets[0].clone(), values[0]);
            let first = load.expr.constant(0, DType::I64);
            let mark = load.expr.scalar(Constant::cast(mark, DType::U64));
            load.scatter(&targets[1], values[1], first, mark);
            Task::Map(Map::new(value.shape(), load.finish(Vec::new())))
        })?;
        if open.is_empty() || flag.item::<u64>()? != mark || !any_bad.any(..)?.item::<bool>()? {
            let mut engine = self.array.device().lock();
            open.into_iter().flatten().for_each(|check| engine.record_passed(check));
            return Ok(stored);
        }
        for pick in &self.picks {
            let Pick::Device(indices, bounds) = pick else { continue };
            let bad = positions(indices, *bounds)?.1;
            if bad.any(..)?.item()? {
                let first = indices.reshape(-1)?.gather_along(&bad.argmax(..)?)?;
                let index: Scalar = with_element!(first.dtype(), T => first.item::<T>()?.into());
                return Err(bounds.out_of_range(index));
            }
        }
        bail!(Index, "an index array was out of range, and has been overwritten since")
    }
}

/// What is left to learn of the indices on the device.
struct PendingCheck {
    /// Where one of them is out of range.
    any_bad: Array,
    /// An entry for each array that has not passed before, with its check if that can be kept.
    open: Vec<Option<IndexCheck>>,
}

/// Whether these very `indices` need no check or have passed it before, and that check.
fn recall(indices: &Array, bounds: Bounds) -> (bool, Option<IndexCheck>) {
    let mut engine = indices.device().lock();
    let view = (indices.dtype(), indices.layout().squeezed());
    if engine.is_surely_within(indices.cell(), view.clone(), bounds.extent) {
        return (true, None);
    }
    let check = engine.index_check(indices.cell(), view, bounds.extent);
    (check.as_ref().is_some_and(|check| engine.has_passed(check)), check)
}

/// The i64 positions that `indices` stand for, and where they are out of range.
fn positions(indices: &Array, bounds: Bounds) -> Result<(Array, Array)> {
    let (signed, extent) = (indices.cast(DType::I64)?, bounds.extent);
    let positions = match indices.dtype() {
        // What the cast has made negative is far beyond the end.
        DType::U64 => signed,
        _ => select(&f::less(&signed, 0)?, f::add(&signed, extent)?, &signed)?,
    };
    let bad = f::greater_equal(positions.cast(DType::U64)?, extent)?;
    Ok((positions, bad))
}

impl Array {
    /// The rows at `positions`, which are i64, valid and not negative.
    pub(super) fn gather_along(&self, positions: &Array) -> Result<Array> {
        let offsets = f::multiply(positions, self.strides()[0])?;
        let rest = self.layout().permuted(1..self.ndim());
        Selection::new(self.view(), rest, 0, vec![Pick::Offsets { offsets, are_distinct: false }])?
            .read()
    }
}
