//! Inlines through a window: a roll, a pad, or a write that is a select.
//!
//! A window is affine between its seams. Where the domain lies between two, nothing is left of it
//! but an offset. Otherwise the program works out each coordinate, or tests it against the ends.

use num_integer::Integer;

use super::Fusion;
use super::inline::space_of;
use crate::dtype::DType;
use crate::expr::{BinaryOp, Reg};
use crate::graph::{Input, Window};
use crate::layout::{Boundary, Dims, Stretch, Strides};
use crate::schedule::Reason;
use crate::schedule::index_map::{Affine, Guard, Guards, IndexMap, Span, intersection};

impl<'g> Fusion<'g> {
    /// The element of `source`, as `dtype`, or else of the `fill` around it.
    pub(super) fn window(
        &mut self,
        window: &Window,
        (source, dtype): (&'g Input, DType),
        fill: Option<&'g Input>,
        map: &IndexMap,
    ) -> Result<Reg, Reason> {
        let space = space_of(&window.axes.iter().map(|axis| axis.1).collect::<Dims>());
        let (mut offset, mut guards) = (Affine::default(), Guards::from_slice(map.guards()));
        let (mut tests, before) = (Vec::new(), self.stage.cost());
        for (axis, &(start, extent)) in window.axes.iter().enumerate() {
            if extent == 1 && fill.is_none() {
                continue;
            }
            let unit: Strides = (0..space.ndim()).map(|other| (other == axis).into()).collect();
            let coordinate = self.locate(map, -start, &unit);
            let stretch = self.only_stretch(&coordinate, extent, window.boundary, &guards);
            let position = match (stretch, fill) {
                (Some(Stretch { slope: 0, .. }), Some(fill)) => return Ok(self.input(fill, map)),
                (Some(it), _) => Affine::new(it.offset, &[]).plus(&coordinate, it.slope),
                (None, _) if !self.affords_seams() => return Err(Reason::Seams),
                (None, None) => self.fold_back(&coordinate, extent, window.boundary),
                (None, Some(fill)) => {
                    tests.push((coordinate.clone(), extent));
                    match self.guard_for(&coordinate, (0, extent as isize - 1), &guards) {
                        Some((_, (first, last))) if first > last => {
                            return Ok(self.input(fill, map));
                        }
                        Some(guard) => {
                            guards.push(guard);
                            coordinate
                        }
                        None => self.fold_back(&coordinate, extent, Boundary::Edge),
                    }
                }
            };
            offset = offset.plus(&position, space.strides[axis]);
        }
        let inside = self.all_inside(&tests);
        self.size.of_seams += self.stage.cost() - before;
        let element = self.input(source, &IndexMap::new(&space, offset, &guards, &self.domain));
        let element = self.stage.expr.cast(element, dtype);
        let (Some(fill), Some(inside)) = (fill, inside) else {
            return Ok(element);
        };
        let fill = self.input(fill, map);
        Ok(self.stage.expr.select(inside, element, fill))
    }

    /// Whether a seam may stay in this stage. A device that interprets needs it to be split off.
    fn affords_seams(&mut self) -> bool {
        let target = self.attempt.target;
        self.has_seams = true;
        target.compiles || self.can_split() || self.domain.size() < target.splits_from()
    }

    /// The stretch that has every value of `coordinate`, if there is one. A piece shrinks to fit.
    fn only_stretch(
        &mut self,
        coordinate: &Affine,
        extent: usize,
        boundary: Boundary,
        guards: &[Guard],
    ) -> Option<Stretch> {
        let around = |at| Stretch::around(at, extent as isize, boundary);
        let (low, high) = coordinate.span(&self.domain, guards);
        if high <= around(low).span.1 {
            return Some(around(low));
        }
        self.domain.piece.as_ref()?;
        let (axis, stride) = coordinate.terms().next()?;
        let (first, last) = self.domain.span(axis, guards);
        let fitted = [first, first.midpoint(last), last].into_iter().filter_map(|at| {
            let stretch = around(coordinate.offset + at * stride);
            Some((stretch, self.guard_for(coordinate, stretch.span, guards)?.1))
        });
        let (stretch, span) = fitted.max_by_key(|(_, (first, last))| last - first)?;
        self.domain.piece.as_mut()?[axis] = span;
        Some(stretch)
    }

    /// Where `coordinate` lies within `span`, if it moves along just one of the domain's own axes.
    fn guard_for(&self, coordinate: &Affine, span: Span, guards: &[Guard]) -> Option<Guard> {
        let (axis, stride) = coordinate.terms().next()?;
        if coordinate.terms().count() > 1 || coordinate.is_computed(&self.domain) {
            return None;
        }
        let (low, high) = intersection(span, coordinate.span(&self.domain, guards));
        let (from, to) = if stride > 0 { (low, high) } else { (high, low) };
        let (from, to) = (from - coordinate.offset, to - coordinate.offset);
        Some((axis, (Integer::div_ceil(&from, &stride), Integer::div_floor(&to, &stride))))
    }

    /// The position in an array of `extent` that `coordinate` stands for, as a computed axis.
    fn fold_back(&mut self, coordinate: &Affine, extent: usize, boundary: Boundary) -> Affine {
        let (n, again) = (extent as isize, isize::from(boundary == Boundary::Symmetric));
        let position = match boundary {
            Boundary::Fill | Boundary::Edge => self.within(coordinate, extent),
            Boundary::Wrap => self.phase(coordinate, n),
            Boundary::Reflect | Boundary::Symmetric => {
                let period = 2 * (n - 1 + again);
                let phase = self.phase(coordinate, period);
                let back = self.with_number(BinaryOp::Subtract, phase, period - again);
                let back = self.stage.expr.unary(crate::expr::UnaryOp::Negative, back);
                self.stage.expr.binary(BinaryOp::Minimum, phase, back)
            }
        };
        self.domain.add_axis(position, extent)
    }

    /// `coordinate` modulo `period`. Only one that goes round more than once needs a division.
    fn phase(&mut self, coordinate: &Affine, period: isize) -> Reg {
        let (low, high) = coordinate.span(&self.domain, &[]);
        let turns = Affine::new(low.div_euclid(period), &[]);
        let phase = self.narrowest(&coordinate.plus(&turns, -period), period as usize);
        if high.div_euclid(period) - turns.offset > 1 {
            return self.divide(phase, period as usize).1;
        }
        // As an unsigned number, one that has gone below zero is the greater.
        let back = self.with_number(BinaryOp::Subtract, phase, period);
        let [a, b] = [phase, back].map(|reg| self.unsigned(reg));
        let least = self.stage.expr.binary(BinaryOp::Minimum, a, b);
        self.stage.expr.cast(least, self.stage.expr.dtype(phase))
    }

    /// Whether each coordinate is from 0 to just under its extent, unless there are none.
    fn all_inside(&mut self, tests: &[(Affine, usize)]) -> Option<Reg> {
        tests.iter().fold(None, |all, (coordinate, extent)| {
            let coordinate = self.narrowest(coordinate, *extent);
            let coordinate = self.unsigned(coordinate);
            let inside = self.with_number(BinaryOp::Less, coordinate, *extent as isize);
            Some(
                all.map_or(inside, |all| self.stage.expr.binary(BinaryOp::BitwiseAnd, all, inside)),
            )
        })
    }

    fn unsigned(&mut self, reg: Reg) -> Reg {
        let size = self.stage.expr.dtype(reg).itemsize();
        self.stage.expr.cast(reg, DType::unsigned_of_size(size))
    }
}
