//! Evaluates a spline at any coordinates. Both steps are formulas, so they fuse.

use gpuarray_core::internal::BinaryOp::{FMax, FMin, Maximum, Minimum, Remainder};
use gpuarray_core::internal::UnaryOp::{Abs, Floor, IsFinite, IsNan, Trunc};
use gpuarray_core::internal::{Formula, Function, Scope, positions, repeat_while};
use gpuarray_core::{Array, DType, Kind, Operand, Result};

use super::spline::weights;
use crate::ndimage::Mode;
use crate::ndimage::cache::cached;
use crate::ndimage::grid::{dense_strides, position_dtype};
use crate::ndimage::mode::is_inside;

/// From this extent, one turn brings any neighbour of a folded coordinate inside.
const LONG_AXIS: usize = 6;
/// Axes that would take a formula over this many loads become loops.
const MOST_UNROLLED: usize = 64;

/// A spline, and the dtype of its values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Sampler {
    pub order: usize,
    pub mode: Mode,
    /// A float, or anything for order 0.
    pub dtype: DType,
}

/// Where coordinates fall on one axis of the source.
pub(super) struct Location {
    pub axis: usize,
    first_neighbour: Array,
    fraction: Array,
    /// Where the result is the constant, whatever the other axes say.
    pub is_outside: Array,
}

impl Sampler {
    fn float(self) -> DType {
        if self.dtype.kind() == Kind::Float { self.dtype } else { DType::F32 }
    }

    /// Finds f32 or f64 `coordinates` along an axis of the `source`.
    pub fn locate(self, source: &Array, axis: usize, coordinates: &Array) -> Result<Location> {
        let extent = source.shape()[axis];
        let (given, index) = (coordinates.dtype(), position_dtype(extent));
        let function = cached((self, given, index), move || {
            Function::new(&[given, given], &[], |scope| {
                let (at, is_outside) = folded(self.mode, scope.arguments[0], scope.arguments[1]);
                // The knots of an even order lie between the elements.
                let at = if self.order.is_multiple_of(2) { at + 0.5 } else { at };
                let knot = at.unary(Floor);
                vec![knot.cast(index) - self.order / 2, (at - knot).cast(self.float()), is_outside]
            })
        });
        let arguments = [coordinates.into(), (extent as f64).into()];
        let results = function.apply((source.device(), coordinates.shape()), &arguments, &[])?;
        let [first_neighbour, fraction, is_outside] = [0, 1, 2].map(|k| results[k].view());
        Ok(Location { axis, first_neighbour, fraction, is_outside })
    }

    /// The values at `locations`, which broadcast to `shape`. An axis of the `source` that has
    /// none is the same axis of the result.
    pub fn sample(
        self,
        source: &Array,
        locations: &[&Location],
        shape: &[usize],
        cval: Operand,
    ) -> Result<Array> {
        let (device, extents) = (source.device(), source.shape());
        let mut strides = dense_strides(extents);
        let mut per_axis: Vec<Operand> = Vec::new();
        for &Location { axis, first_neighbour, fraction, .. } in locations {
            let stride = std::mem::take(&mut strides[*axis]);
            per_axis.extend([first_neighbour.into(), fraction.into()]);
            per_axis.extend([extents[*axis].into(), stride.into()]);
        }
        let start = match locations.len() == source.ndim() {
            true => 0.into(),
            false => positions(device, shape, 0, &strides)?.into(),
        };
        let key = Key {
            sampler: self,
            source: source.dtype(),
            index: position_dtype(source.size()),
            axes: locations.len(),
            has_short_axis: locations.iter().any(|it| extents[it.axis] < LONG_AXIS),
        };
        let arguments = Vec::from_iter([start, cval].into_iter().chain(per_axis));
        let function = cached(key, move || key.function());
        Ok(function.apply((device, shape), &arguments, &[source])?.remove(0))
    }
}

/// A coordinate near the axis that stands for `at`, and whether there is none.
///
/// Which of two equivalent coordinates it is decides how order 0 rounds halves, so that is SciPy's.
fn folded<'b>(mode: Mode, at: Formula<'b>, extent: Formula<'b>) -> (Formula<'b>, Formula<'b>) {
    let (last, is_before) = (extent - 1, at.lt(0));
    let phase = |at: Formula<'b>, period: Formula<'b>| at - period * (at / period).unary(Floor);
    let folded = match mode {
        Mode::Constant | Mode::Nearest | Mode::GridConstant => at,
        Mode::Mirror => {
            let period = (last + last).binary(FMax, 1);
            let phase = phase(at.unary(Abs), period);
            phase.lt(is_before.select(last, extent)).select(phase, period - phase)
        }
        Mode::Reflect => {
            let period = extent + extent;
            let phase = phase(at.unary(Abs), period);
            let before = phase.gt(extent).select(period - phase, phase - 1);
            is_before.select(before, phase.lt(extent).select(phase, period - phase - 1))
        }
        Mode::Wrap => {
            let period = last.binary(FMax, 1);
            let turns = (at / period).unary(Trunc) - is_before.cast(at.dtype());
            (is_before | at.gt(last)).select(at - period * turns, at)
        }
        Mode::GridWrap => phase(at, extent),
    };
    let (is_outside, reach) = match mode {
        Mode::Constant => (is_before | at.gt(last) | at.unary(IsNan), 1.0),
        // There all neighbours are beyond the edge, and none has a weight of 0.
        Mode::Nearest | Mode::GridConstant => (at.unary(IsNan), 8.25),
        _ => (!at.unary(IsFinite), 1.0),
    };
    (folded.binary(FMax, -reach).binary(FMin, last + reach), is_outside)
}

/// All that the formula of [`Sampler::sample`] depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    sampler: Sampler,
    source: DType,
    index: DType,
    axes: usize,
    has_short_axis: bool,
}

/// An element along one axis that counts towards a sample.
#[derive(Clone, Copy)]
struct Neighbour<'b> {
    offset: Formula<'b>,
    weight: Formula<'b>,
    is_inside: Formula<'b>,
}

impl Key {
    fn function(self) -> Function {
        let Sampler { order, dtype, .. } = self.sampler;
        let per_axis = [self.index, self.sampler.float(), self.index, self.index];
        let arguments = [vec![self.index, dtype], per_axis.repeat(self.axes)].concat();
        Function::new(&arguments, &[self.source], |scope| {
            let neighbours = |axis: &[_]| {
                let [first, fraction, extent, stride]: [Formula; 4] = axis.try_into().unwrap();
                let neighbour = |(k, weight): (usize, _)| Neighbour {
                    offset: self.element(first + k, extent) * stride,
                    weight,
                    is_inside: is_inside(first + k, extent),
                };
                weights(order, fraction).into_iter().enumerate().map(neighbour).collect()
            };
            let axes: Vec<Vec<_>> = scope.arguments[2..].chunks(4).map(neighbours).collect();
            vec![self.add_terms(scope, &axes, &[], scope.constant(0, dtype))]
        })
    }

    /// The element that stands for the neighbour at `position`.
    fn element<'b>(self, position: Formula<'b>, extent: Formula<'b>) -> Formula<'b> {
        let last = extent - 1;
        let within = |period: Formula<'b>| match self.has_short_axis {
            true => position.binary(Remainder, period.binary(Maximum, 1)),
            false => position,
        };
        match self.sampler.mode {
            Mode::Nearest | Mode::GridConstant => position.binary(Minimum, last).binary(Maximum, 0),
            Mode::GridWrap => {
                let at = within(extent);
                at.lt(0).select(at + extent, at.gt(last).select(at - extent, at))
            }
            Mode::Reflect => {
                let at = within(extent + extent);
                at.binary(Maximum, !at).binary(Minimum, extent + last - at)
            }
            Mode::Mirror | Mode::Constant | Mode::Wrap => {
                let at = within(last + last);
                at.unary(Abs).binary(Minimum, last + last - at)
            }
        }
    }

    /// `total` plus a term for each way to add a neighbour from each of `axes` to those `chosen`.
    /// The order of operations is SciPy's, so that linear samples round to the same integers.
    fn add_terms<'b>(
        self,
        scope: &Scope<'b>,
        axes: &[Vec<Neighbour<'b>>],
        chosen: &[Neighbour<'b>],
        total: Formula<'b>,
    ) -> Formula<'b> {
        let Sampler { order, mode, dtype } = self.sampler;
        let Some((axis, inner)) = axes.split_first() else {
            let offset = chosen.iter().fold(scope.arguments[0], |sum, it| sum + it.offset);
            let mut value = scope.load(0, offset).cast(dtype);
            let is_inside = chosen.iter().map(|it| it.is_inside).reduce(|a, b| a & b);
            if let (Mode::GridConstant, Some(is_inside)) = (mode, is_inside) {
                value = is_inside.select(value, scope.arguments[1]);
            }
            return match order {
                0 => value,
                _ => total + chosen.iter().fold(value, |product, it| product * it.weight),
            };
        };
        let add = |total, next| self.add_terms(scope, inner, &[chosen, &[next]].concat(), total);
        if axis.len().saturating_pow(axes.len() as u32) <= MOST_UNROLLED {
            return axis.iter().copied().fold(total, add);
        }
        let step = |[k, total]: [Formula<'b>; 2]| {
            let pick = |part: fn(&Neighbour<'b>) -> Formula<'b>| {
                let later = axis.iter().enumerate().skip(1);
                later.fold(part(&axis[0]), |rest, (j, it)| k.equals(j).select(part(it), rest))
            };
            let (offset, weight) = (pick(|it| it.offset), pick(|it| it.weight));
            [k + 1, add(total, Neighbour { offset, weight, is_inside: pick(|it| it.is_inside) })]
        };
        repeat_while([scope.constant(0, DType::I32), total], |[k, _]| k.lt(axis.len()), step)[1]
    }
}
