//! Where a value lies in the space that a stage runs over.

use smallvec::{SmallVec, smallvec};

use crate::graph::Reducing;
use crate::layout::{AxisSet, Layout};
use crate::task::Operand;

/// What stands for one axis of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    /// This axis of the stage.
    Axis(u8),
    /// This one coordinate, of an axis that is unrolled.
    At(u8),
}

/// A place for each axis of a value. The stage's axes always keep their order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Frame(Option<Places>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Places {
    places: SmallVec<[Place; 8]>,
    stage_rank: usize,
}

impl Frame {
    /// The value has the stage's shape.
    pub const WHOLE: Self = Self(None);

    fn new(places: SmallVec<[Place; 8]>, stage_rank: usize) -> Self {
        let is_whole = places.iter().copied().eq((0..stage_rank as u8).map(Place::Axis));
        Self((!is_whole).then_some(Places { places, stage_rank }))
    }

    /// For a reduction's results, in a stage that runs over its input.
    pub fn of_totals(reducing: &Reducing) -> Self {
        let rank = reducing.shape.len();
        let kept = (0..rank).filter(|&axis| !reducing.axes.contains(axis));
        Self::new(kept.map(|axis| Place::Axis(axis as u8)).collect(), rank)
    }

    /// For the slice at `index` along `axis` of a value, in a stage that runs over its other axes.
    pub fn of_slice(rank: usize, axis: usize, index: usize) -> Self {
        let mut places: SmallVec<_> = (0..rank as u8 - 1).map(Place::Axis).collect();
        places.insert(axis, Place::At(index as u8));
        Self::new(places, rank - 1)
    }

    pub fn is_whole(&self) -> bool {
        self.0.is_none()
    }

    fn places(&self, rank: usize) -> Places {
        let whole =
            || Places { places: (0..rank as u8).map(Place::Axis).collect(), stage_rank: rank };
        self.0.clone().unwrap_or_else(whole)
    }

    /// The frame of a value that is broadcast as `layout` into this one, and the axes of the stage
    /// along which it repeats.
    pub fn before_broadcast(&self, layout: &Layout) -> (Self, AxisSet) {
        let Places { places, stage_rank } = self.places(layout.ndim());
        let axes = places.into_iter().zip(&layout.strides);
        let repeating = axes.clone().filter_map(|axis| match axis {
            (Place::Axis(axis), 0) => Some(axis.into()),
            _ => None,
        });
        let repeating = repeating.collect();
        let own = axes.filter(|(_, stride)| **stride != 0).map(|(place, _)| place);
        (Self::new(own.collect(), stage_rank), repeating)
    }

    /// The frame of the elements at `position` in a reduction whose results are in this one.
    pub fn before_reduction(&self, reducing: &Reducing, mut position: usize) -> Self {
        let kept = reducing.shape.len() - reducing.reduced_axes().count();
        let Places { mut places, stage_rank } = self.places(kept);
        let mut inner = reducing.length();
        for axis in reducing.reduced_axes() {
            inner /= reducing.shape[axis];
            places.insert(axis, Place::At((position / inner) as u8));
            position %= inner;
        }
        Self::new(places, stage_rank)
    }

    /// The operand as the stage sees it, where it had a stride for each axis of the value.
    pub fn project(&self, mut operand: Operand) -> Operand {
        let Some(Places { places, stage_rank }) = &self.0 else { return operand };
        let strides = std::mem::replace(&mut operand.strides, smallvec![0; *stage_rank]);
        for (place, stride) in places.iter().zip(strides) {
            match *place {
                Place::Axis(axis) => operand.strides[usize::from(axis)] = stride,
                Place::At(index) => operand.offset += isize::from(index) * stride,
            }
        }
        operand
    }
}
