//! Where a matrix's entries are.
//!
//! Invariant: a pattern's indices are in range, and nothing outside this module's parent has a view
//! of them. They never change, so matrices share patterns, and what is found from one is kept.

use std::sync::{Mutex, OnceLock, PoisonError};

use gpuarray_core::internal::Version;
use gpuarray_core::{Array, Result, Side, checked as f};

use super::segments::Segments;
use super::vectors::{cast, gather, iota, neighbours, wide};

/// Fewer values than this stay in a cache, where they are quick to gather.
const MANY_ENTRIES: usize = 1 << 16;

/// The indices along the major axis, which for CSR is that of the rows.
pub enum Major {
    Compressed(Segments),
    Listed(Array),
}

pub struct Pattern {
    /// Those of the major and the minor axis.
    pub extents: [usize; 2],
    pub major: Major,
    pub minor: Array,
    /// Whether the entries rise strictly, by major and then by minor index.
    pub is_canonical: OnceLock<bool>,
    sorted: [OnceLock<Sorted>; 2],
}

/// What a stable sort along one axis gives.
struct Sorted {
    segments: Segments,
    others: Array,
    order: Order,
}

struct Order {
    /// Where each entry is stored.
    places: Array,
    /// The values that were read last, and their arranged copy once they have been read twice.
    last: Mutex<Option<(Version, Option<Array>)>>,
}

/// The entries, grouped by their index along one axis.
pub struct Lines<'a> {
    pub segments: &'a Segments,
    /// Their indices along the other axis.
    pub others: &'a Array,
    /// `None` if they are stored in this order.
    order: Option<&'a Order>,
}

impl Lines<'_> {
    /// A value for each stored entry, in the order of these lines.
    pub fn arranged(&self, values: &Array) -> Result<Array> {
        self.order.map_or_else(|| Ok(values.view()), |order| gather(values, &order.places))
    }

    /// Where the entries at these `places` of the lines are stored.
    pub fn stored(&self, places: &Array) -> Result<Array> {
        self.order.map_or_else(|| Ok(places.view()), |order| gather(&order.places, places))
    }

    /// As [`arranged`](Self::arranged), only to be read. A solver's loop uses the same values again and again, and gathering
    /// them costs more than a product, so those are kept.
    pub fn arranged_to_read(&self, values: &Array) -> Result<Array> {
        let Some(order) = self.order else { return Ok(values.view()) };
        let version = (values.size() >= MANY_ENTRIES).then(|| Version::of(values));
        let Some(version) = version.flatten() else { return self.arranged(values) };
        let last = || order.last.lock().unwrap_or_else(PoisonError::into_inner);
        let before = last().take().filter(|before| before.0 == version);
        let kept = match before {
            Some((_, Some(kept))) => Some(kept),
            // Another thread may have written them meanwhile.
            Some(_) => Some(self.arranged(values)?)
                .filter(|_| Version::of(values).as_ref() == Some(&version)),
            None => None,
        };
        kept.iter().try_for_each(Array::eval)?;
        let arranged = kept.as_ref().map_or_else(|| self.arranged(values), |kept| Ok(kept.view()));
        *last() = Some((version, kept));
        arranged
    }
}

impl Pattern {
    pub fn new(extents: [usize; 2], major: Major, minor: Array, canonical: Option<bool>) -> Self {
        let is_canonical = canonical.map_or_else(OnceLock::new, OnceLock::from);
        Self { extents, major, minor, is_canonical, sorted: Default::default() }
    }

    /// Each entry's index along the major axis, 0, or the minor one, 1.
    pub fn indices(&self, axis: usize) -> Result<Array> {
        match (axis, &self.major) {
            (0, Major::Compressed(segments)) => cast(&segments.owners()?, self.minor.dtype()),
            (0, Major::Listed(indices)) => Ok(indices.view()),
            _ => Ok(self.minor.view()),
        }
    }

    /// The first call for an axis that is not compressed sorts. None waits.
    pub fn lines(&self, axis: usize) -> Result<Lines<'_>> {
        if let (0, Major::Compressed(segments)) = (axis, &self.major) {
            return Ok(Lines { segments, others: &self.minor, order: None });
        }
        let sorted = match self.sorted[axis].get() {
            Some(sorted) => sorted,
            None => self.sort(axis).map(|sorted| self.sorted[axis].get_or_init(|| sorted))?,
        };
        Ok(Lines { segments: &sorted.segments, others: &sorted.others, order: Some(&sorted.order) })
    }

    fn sort(&self, axis: usize) -> Result<Sorted> {
        let (keys, count) = (self.indices(axis)?, self.minor.size());
        let order = cast(&keys.argsort(0)?, keys.dtype())?;
        let pointers = pointers(&gather(&keys, &order)?, self.extents[axis])?;
        let others = gather(&self.indices(1 - axis)?, &order)?;
        gpuarray_core::eval(&[&order, &pointers, &others])?;
        let order = Order { places: order, last: Mutex::default() };
        Ok(Sorted { segments: Segments::new(pointers, count), others, order })
    }
}

/// Where each of `extent` lines starts among sorted indices, and where the last ends.
pub fn pointers(sorted: &Array, extent: usize) -> Result<Array> {
    cast(&sorted.searchsorted(iota(sorted.device(), extent + 1)?, Side::Left)?, sorted.dtype())
}

/// Whether pairs of indices rise, strictly or not. This waits.
pub fn rises(major: &Array, minor: &Array, is_strict: bool) -> Result<bool> {
    if major.size() < 2 {
        return Ok(true);
    }
    let ([line, next_line], [place, next]) = (neighbours(major)?, neighbours(&wide(minor)?)?);
    let within = f::less_equal(f::add(place, i64::from(is_strict))?, next)?;
    f::select(&f::equal(&line, &next_line)?, within, f::less(&line, &next_line)?)?.all(..)?.item()
}
