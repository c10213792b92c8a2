//! Which element of a value each point of a kernel's domain stands for.
//!
//! Slices, steps, flips, transposes, broadcasts and diagonals are all affine, so their maps compose
//! into ordinary strided operands. What is not affine, such as a wrapped coordinate, is computed by
//! the program and counts as one more axis of the domain.

use smallvec::SmallVec;

use crate::expr::Reg;
use crate::layout::ShortSort;
use crate::layout::{Dims, Layout, Strides, may_repeat};

/// The least and the greatest of some integers.
pub(super) type Span = (isize, isize);
pub(super) type Spans = SmallVec<[Span; 4]>;

pub(super) fn intersection(a: Span, b: Span) -> Span {
    (a.0.max(b.0), a.1.min(b.1))
}

/// The points at which a stage runs.
#[derive(Default)]
pub(super) struct Domain {
    pub shape: Dims,
    /// For each axis of the shape, where only a piece of it is being planned.
    pub piece: Option<Spans>,
    /// The further axes: each is a register with a number from 0 to just under the extent.
    pub computed: Vec<(Reg, usize)>,
}

impl Domain {
    pub fn new(shape: &[usize]) -> Self {
        Self { shape: Dims::from_slice(shape), piece: None, computed: Vec::new() }
    }

    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn spans(&self) -> Spans {
        (0..self.shape.len()).map(|axis| self.span(axis, &[])).collect()
    }

    /// The coordinates along `axis`, within the `guards`.
    pub fn span(&self, axis: usize, guards: &[Guard]) -> Span {
        let all = match (axis.checked_sub(self.shape.len()), &self.piece) {
            (Some(further), _) => (0, self.computed[further].1 as isize - 1),
            (None, Some(piece)) => piece[axis],
            (None, None) => (0, self.shape[axis] as isize - 1),
        };
        let own = guards.iter().filter(|guard| guard.0 == axis);
        own.fold(all, |span, guard| intersection(span, guard.1))
    }

    /// Adds an axis, and gives its coordinate.
    pub fn add_axis(&mut self, coordinate: Reg, extent: usize) -> Affine {
        self.computed.push((coordinate, extent));
        let mut strides = Strides::from_elem(0, self.shape.len() + self.computed.len() - 1);
        strides.push(1);
        Affine { offset: 0, strides }
    }
}

/// An axis of the domain, and the span outside which the element is discarded.
pub(super) type Guard = (usize, Span);
pub(super) type Guards = SmallVec<[Guard; 2]>;

/// `offset + coordinates · strides`, with no trailing stride of 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Affine {
    pub offset: isize,
    strides: Strides,
}

impl Affine {
    pub fn new(offset: isize, strides: &[isize]) -> Self {
        let length = strides.iter().rposition(|&stride| stride != 0).map_or(0, |last| last + 1);
        Self { offset, strides: Strides::from_slice(&strides[..length]) }
    }

    /// Each axis along which it moves, with its stride.
    pub fn terms(&self) -> impl Iterator<Item = (usize, isize)> + Clone {
        self.strides.iter().copied().enumerate().filter(|&(_, stride)| stride != 0)
    }

    /// Its strides along the first `rank` axes.
    pub fn strides(&self, rank: usize) -> Strides {
        (0..rank).map(|axis| self.strides.get(axis).copied().unwrap_or(0)).collect()
    }

    pub fn is_computed(&self, domain: &Domain) -> bool {
        self.strides.len() > domain.shape.len()
    }

    /// `self + other * times`.
    pub fn plus(&self, other: &Self, times: isize) -> Self {
        let mut strides = self.strides(self.strides.len().max(other.strides.len()));
        for (axis, stride) in other.terms() {
            strides[axis] = strides[axis].wrapping_add(stride.wrapping_mul(times));
        }
        Self::new(self.offset.wrapping_add(other.offset.wrapping_mul(times)), &strides)
    }

    pub fn span(&self, domain: &Domain, guards: &[Guard]) -> Span {
        let wide = self.offset as i128;
        let (low, high) = self.terms().fold((wide, wide), |(low, high), (axis, stride)| {
            let (first, last) = domain.span(axis, guards);
            let [a, b] = [first, last].map(|end| end as i128 * stride as i128);
            (low + a.min(b), high + a.max(b))
        });
        let narrow = |n: i128| n.clamp(isize::MIN as i128, isize::MAX as i128) as isize;
        (narrow(low), narrow(high))
    }

    /// Whether it takes each of `size` offsets once, as the `axes` of the domain are gone through.
    pub fn covers(&self, size: usize, domain: &Domain, axes: impl Iterator<Item = usize>) -> bool {
        let strides = self.strides(domain.shape.len());
        let taken = Layout::from_axes(axes.map(|axis| (domain.shape[axis], strides[axis])), 0);
        let moves_elsewhere = self.terms().count() > taken.ndim() || self.is_computed(domain);
        let whole = Domain::new(&domain.shape);
        taken.size() == size
            && !moves_elsewhere
            && !may_repeat(&taken)
            && self.span(&whole, &[]) == (0, size as isize - 1)
    }
}

/// A map that is not the identity.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Mapped {
    /// A dense layout of the value's shape.
    pub space: Layout,
    /// The element's offset in that layout, which is valid within the guards.
    pub offset: Affine,
    pub guards: Guards,
}

/// `None` where the value has the domain's shape, and each point is its own element.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct IndexMap(pub Option<Box<Mapped>>);

impl IndexMap {
    pub const IDENTITY: Self = Self(None);

    pub fn new(space: &Layout, offset: Affine, guards: &[Guard], domain: &Domain) -> Self {
        if space.shape == domain.shape && offset == Affine::new(0, &space.strides) {
            return Self::IDENTITY;
        }
        // A map that is valid everywhere can serve the readers that have no guard too.
        let is_guarded =
            !guards.is_empty() && !offset.covers(space.size(), domain, 0..domain.shape.len());
        let guards = if is_guarded { guards.into() } else { Guards::new() };
        Self(Some(Box::new(Mapped { space: space.clone(), offset, guards })))
    }

    pub fn is_identity(&self) -> bool {
        self.0.is_none()
    }

    pub fn guards(&self) -> &[Guard] {
        self.0.as_ref().map_or(&[], |mapped| &mapped.guards)
    }

    /// Whether going through these `axes` of the domain meets each element just once.
    pub fn covers_along(&self, domain: &Domain, axes: impl Iterator<Item = usize> + Clone) -> bool {
        match &self.0 {
            None => axes.count() == domain.shape.len(),
            Some(it) => it.guards.is_empty() && it.offset.covers(it.space.size(), domain, axes),
        }
    }

    pub fn covers(&self, domain: &Domain) -> bool {
        self.is_identity() || self.covers_along(domain, 0..domain.shape.len())
    }

    /// `offset + coordinates · strides` of the value's coordinates, in terms of the domain's.
    /// `None` if that is not affine, as when a flattened index runs over the ends of rows with gaps.
    pub fn locate(&self, offset: isize, strides: &[isize], domain: &Domain) -> Option<Affine> {
        let Some(mapped) = &self.0 else { return Some(Affine::new(offset, strides)) };
        let (runs, origin) = (runs(&mapped.space, strides), Affine::new(offset, &[]));
        match runs[..] {
            [] => Some(origin),
            [only] => Some(origin.plus(&mapped.offset, only.stride)),
            _ => mapped.locate_in(&runs, offset, domain),
        }
    }
}

/// Neighbouring axes of a dense layout, through which an operand steps evenly.
#[derive(Clone, Copy)]
struct Run {
    extent: isize,
    /// In the dense layout.
    pitch: isize,
    stride: isize,
}

fn runs(space: &Layout, strides: &[isize]) -> SmallVec<[Run; 4]> {
    let axes = space.axes().zip(strides).filter(|((extent, _), _)| *extent > 1);
    let run = |((extent, pitch), &stride)| Run { extent: extent as isize, pitch, stride };
    let mut runs: SmallVec<[Run; 4]> = axes.map(run).collect();
    runs.sort_short_by_key(|run| run.pitch);
    runs.dedup_by(|outer, inner| {
        let continues = inner.stride.checked_mul(inner.extent) == Some(outer.stride);
        inner.extent *= if continues { outer.extent } else { 1 };
        continues
    });
    runs
}

impl Mapped {
    /// Each run's coordinate is affine if the steps from the first point never carry into another.
    fn locate_in(&self, runs: &[Run], offset: isize, domain: &Domain) -> Option<Affine> {
        let span = |axis| domain.span(axis, &self.guards);
        let step =
            |at: isize, (axis, by): (usize, isize)| at.wrapping_add(span(axis).0.wrapping_mul(by));
        let corner = self.offset.terms().fold(self.offset.offset, step);
        runs.iter().try_fold(Affine::new(offset, &[]), |located, run| {
            let at = |offset: isize| offset / run.pitch % run.extent;
            let (mut start, mut steps) = (at(corner), self.offset.strides.clone());
            for (axis, stride) in self.offset.terms() {
                let (first, last) = span(axis);
                steps[axis] = if first < last { at(corner + stride) - at(corner) } else { 0 };
                start = start.wrapping_sub(first.wrapping_mul(steps[axis]));
            }
            let coordinate = Affine::new(start, &steps);
            let (low, high) = coordinate.span(domain, &self.guards);
            (0 <= low && high < run.extent).then(|| located.plus(&coordinate, run.stride))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::Order;

    /// Locates `operand`, over a 4 x 6 value, for a reader that sees the value as `view`.
    fn locate(view: Layout, operand: &[isize]) -> Option<Affine> {
        let (space, domain) = (Layout::contiguous(&[4, 6], Order::C), Domain::new(&view.shape));
        let offset = Affine::new(view.offset as isize, &view.strides);
        IndexMap::new(&space, offset, &[], &domain).locate(100, operand, &domain)
    }

    #[test]
    fn slices_flips_and_diagonals_compose_with_any_operand() {
        let flipped_columns = Layout::from_axes([(4, -6), (2, 2)], 19);
        assert_eq!(locate(flipped_columns, &[1, 10]), Some(Affine::new(113, &[-1, 20])));
        let antidiagonal = Layout::from_axes([(4, 5)], 5);
        assert_eq!(locate(antidiagonal, &[1, 10]), Some(Affine::new(150, &[-9])));
    }

    #[test]
    fn merged_axes_compose_only_with_an_operand_that_has_no_gap_between_them() {
        let every_other = || Layout::from_axes([(12, 2)], 0);
        assert_eq!(locate(every_other(), &[18, 3]), Some(Affine::new(100, &[6])));
        assert_eq!(locate(every_other(), &[7, 1]), None);
    }
}
