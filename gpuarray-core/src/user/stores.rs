//! What a computation writes to its outputs: whole arrays, or stores at computed positions.

use crate::array::{Array, assign_all};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Congruence, Interval, Reg};
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::offsets::Offsets;

/// The deferred result for a written parameter.
#[allow(clippy::large_enum_variant, reason = "a call has a few, for a moment")]
pub(super) enum Written {
    Whole(Array),
    Stores(Stores),
}

/// Changes to some elements of an array.
pub(super) struct Stores {
    old: Array,
    /// Whether `old` is the call's own output.
    is_in_place: bool,
    /// Where `is_made`, no two `positions` are equal. They count in C order.
    is_made: Array,
    positions: Array,
    values: Array,
}

impl Written {
    /// The `values` stored over `old` at those of the i64 `positions` that are not -1. Of two with
    /// one position, the later in C order is kept.
    pub fn stores(
        (old, is_in_place): (Array, bool),
        [positions, values]: [Array; 2],
        are_distinct: bool,
    ) -> Result<Self> {
        let [is_made, positions, values] = match are_distinct || positions.size() < 2 {
            true => [f::greater_equal(&positions, 0)?, positions, values],
            false => last_of_each(&positions, &values, old.size())?,
        };
        Ok(Self::Stores(Stores { old, is_in_place, is_made, positions, values }))
    }

    /// An array with the result's dtype, shape and device.
    pub fn outline(&self) -> &Array {
        match self {
            Self::Whole(array) | Self::Stores(Stores { old: array, .. }) => array,
        }
    }

    pub fn into_array(self) -> Result<Array> {
        match self {
            Self::Whole(array) => Ok(array),
            Self::Stores(stores) => {
                let copy = stores.old.cast(stores.old.dtype())?;
                stores.put(&copy, &offsets_in(&copy, &stores.positions)?)?;
                Ok(copy)
            }
        }
    }
}

impl Stores {
    fn put(&self, target: &Array, offsets: &Offsets) -> Result<()> {
        match target.size() {
            0 => Ok(()),
            _ => target.scatter_where(&self.is_made, offsets, &self.values),
        }
    }
}

/// Writes each result to its target, the whole ones first.
pub(super) fn write_all(writes: Vec<(&Array, Written)>) -> Result<()> {
    let (targets, mut whole, mut scattered) =
        (Vec::from_iter(writes.iter().map(|write| write.0)), Vec::new(), Vec::new());
    for (target, written) in writes {
        match written {
            Written::Stores(stores) if stores.is_in_place => {
                scattered.push((offsets_in(target, &stores.positions)?, stores));
            }
            other => whole.push((target, other.into_array()?)),
        }
    }
    if scattered.is_empty() {
        return assign_all(whole);
    }
    let device = targets[0].device();
    let is_deferred = |target: &&Array| device.lock().may_defer_write(target.cell(), &[]);
    if targets.len() > 1 && !targets.iter().all(is_deferred) {
        // What needs memory comes before the first write.
        for (offsets, Stores { is_made, values, .. }) in &scattered {
            [offsets.array(), is_made, values].into_iter().try_for_each(Array::eval)?;
        }
    }
    device.indivisibly(|| {
        assign_all(whole)?;
        scattered.into_iter().try_for_each(|(offsets, stores)| stores.put(&stores.old, &offsets))
    })
}

/// Where in `array` the elements are that have these `positions` in C order.
fn offsets_in(array: &Array, positions: &Array) -> Result<Offsets> {
    // Innermost first, and merged where they can be, since each but the last costs a division.
    let mut axes: Vec<(usize, isize)> = Vec::new();
    for (extent, stride) in array.layout().axes().rev().filter(|&(extent, _)| extent > 1) {
        match axes.last_mut() {
            Some((inner, step)) if step.checked_mul(*inner as isize) == Some(stride) => {
                *inner *= extent;
            }
            _ => axes.push((extent, stride)),
        }
    }
    let (outermost, stride) = axes.pop().unwrap_or((1, 0));
    let (mut rest, mut terms) = (positions.view(), Vec::new());
    for (extent, stride) in axes {
        let quotient = f::floor_divide(&rest, extent)?;
        let coordinate = f::subtract(rest, f::multiply(&quotient, extent)?)?;
        terms.push(Offsets::clamped(&coordinate, extent)?.times(stride)?);
        rest = quotient;
    }
    terms.iter().try_fold(Offsets::clamped(&rest, outermost)?.times(stride)?, |a, b| a.plus(b))
}

/// The stores in the order of their positions, with a mark on the last that each position gets.
/// The sort is stable, so that is the same one on every run.
fn last_of_each(positions: &Array, values: &Array, size: usize) -> Result<[Array; 3]> {
    let dtype = if i32::try_from(size).is_ok() { DType::I32 } else { DType::I64 };
    let (keys, order) = positions.reshape(-1)?.cast(dtype)?.sort_with_indices(0, false)?;
    let next = keys.device().linear(keys.shape(), 1, &[1])?;
    let differs = f::not_equal(&keys, keys.gather_clamped(&next)?)?;
    let is_last = f::logical_or(differs, f::equal(next, keys.size())?)?;
    let is_made = f::logical_and(is_last, f::greater_equal(&keys, 0)?)?;
    Ok([is_made, keys.cast(DType::I64)?, values.reshape(-1)?.gather_clamped(&order)?])
}

/// Whether no two stores can meet, where each element of `shape` makes each of `sites` at most
/// once. A site is a list of subscripts.
pub(super) fn are_distinct(
    sites: &[Vec<Reg>],
    shape: &[usize],
    intervals: &[Interval],
    congruences: &[Congruence],
) -> bool {
    let is_injective = |site: &[Reg]| {
        let told = site.iter().flat_map(|index| congruences[index.index()].determines(shape));
        let told: Vec<_> = told.collect();
        (0..shape.len()).all(|axis| shape[axis] == 1 || told.contains(&axis))
    };
    let differ = |(a, b): (&Reg, &Reg)| {
        let (a, b) = (a.index(), b.index());
        let is_below = |a: usize, b: usize| intervals[a].1 < intervals[b].0;
        is_below(a, b) || is_below(b, a) || congruences[a].avoids(&congruences[b])
    };
    let are_apart = |a: &[Reg], b: &[Reg]| a.len() == b.len() && a.iter().zip(b).any(differ);
    sites.iter().enumerate().all(|(k, site)| {
        is_injective(site) && sites[..k].iter().all(|earlier| are_apart(earlier, site))
    })
}
