//! How much of a line must end up sorted.

use std::ops::Range;

use gpuarray_core::internal::Needed;

/// The places that must get their sorted items. The other items need only lie on the right side of each.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    /// They rise. `None` is all.
    places: Option<&'a [usize]>,
    /// The place of the first item in hand.
    start: usize,
}

impl<'a> Wanted<'a> {
    pub const ALL: Self = Self { places: None, start: 0 };

    pub fn of(needed: &'a Needed) -> Self {
        match needed {
            Needed::All => Self::ALL,
            Needed::Places(places) | Needed::Partition(places) => Self::at(places),
        }
    }

    pub fn at(places: &'a [usize]) -> Self {
        Self { places: Some(places), start: 0 }
    }

    /// Those within some of the items in hand.
    pub fn within(self, items: Range<usize>) -> Self {
        let before = |places: &[usize], end| places.partition_point(|&it| it < self.start + end);
        let places = self.places.map(|all| &all[before(all, items.start)..before(all, items.end)]);
        Self { places, start: self.start + items.start }
    }

    /// The first place and the last, among the items in hand, unless all or none are wanted.
    pub fn ends(self) -> Option<[usize; 2]> {
        let places = self.places?;
        Some([places.first()?, places.last()?].map(|place| place - self.start))
    }

    pub fn is_all(self) -> bool {
        self.places.is_none()
    }

    pub fn is_none(self) -> bool {
        self.places.is_some_and(<[_]>::is_empty)
    }
}
