//! The arguments of a cosine or sine transform, and its scaling.

use std::f64::consts::SQRT_2;

use gpuarray_core::fft::Norm;
use gpuarray_core::internal::resolve_axes;
use gpuarray_core::{Array, Axes, Order, Result, checked, stack};

use super::cosines::{alternated, cosine, first_sine};
use crate::lines::{Lines, along, is_complex};

/// The symmetry that a cosine or sine transform assumes at the two ends of a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// About a sample at each end. It is its own inverse, but for a factor.
    I,
    /// About points between samples. This is "the" DCT.
    #[default]
    II,
    /// The inverse of type II, but for a factor.
    III,
    /// About points between samples, even at one end and odd at the other. It is its own inverse.
    IV,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wave {
    Cosine,
    Sine,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Forward,
    Inverse,
}

/// The type, axes, lengths and scaling of a cosine or sine transform. The default is type II along
/// the last axis, with the inverse scaled.
#[derive(Clone, Debug)]
pub struct Basis {
    kind: Type,
    axes: Axes,
    lengths: Option<Vec<usize>>,
    norm: Norm,
    orthogonalize: Option<bool>,
}

impl Default for Basis {
    fn default() -> Self {
        Self::new(Type::default())
    }
}

impl Basis {
    /// A transform of this type along the last axis.
    pub fn new(kind: Type) -> Self {
        Self { kind, axes: (-1).into(), lengths: None, norm: Norm::default(), orthogonalize: None }
    }

    /// One axis (`0`), several (`[0, 2]`) or all (`..`).
    #[must_use]
    pub fn axes(self, axes: impl Into<Axes>) -> Self {
        Self { axes: axes.into(), ..self }
    }

    /// The length along each of the axes, to which the input is cut or padded with zeros.
    #[must_use]
    pub fn lengths(self, lengths: &[usize]) -> Self {
        Self { lengths: Some(lengths.into()), ..self }
    }

    /// Which direction is scaled.
    #[must_use]
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }

    /// Whether to weigh the ends so that the matrix is orthogonal. The default is to do so with
    /// [`Norm::Ortho`].
    #[must_use]
    pub fn orthogonalize(self, orthogonalize: bool) -> Self {
        Self { orthogonalize: Some(orthogonalize), ..self }
    }

    pub(super) fn transform(&self, x: &Array, wave: Wave, direction: Direction) -> Result<Array> {
        let axes = resolve_axes(&self.axes, x.ndim())?;
        let extents = || axes.iter().map(|&axis| x.shape()[axis]).collect();
        let lengths: Vec<_> = self.lengths.clone().unwrap_or_else(extents);
        if lengths.len() != axes.len() {
            bail!(Shape, "the lengths {lengths:?} do not pair with axes {axes:?}");
        }
        let least = if (wave, self.kind) == (Wave::Cosine, Type::I) { 2 } else { 1 };
        if lengths.iter().any(|&length| length < least) {
            bail!(Value, "the lengths {lengths:?} along axes {axes:?} must be at least {least}");
        }
        if axes.is_empty() {
            return checked::astype(x, x.floating_dtype());
        }
        let mut y = x.floating()?;
        if is_complex(x.dtype()) {
            y = stack(&[y.real(), y.imag()], 0)?;
        }
        for (&axis, &length) in axes.iter().zip(&lengths) {
            let from_end = axis as isize - x.ndim() as isize;
            y = along(&y, from_end, |y| self.of_lines(&y.resized(length)?, wave, direction))?;
        }
        if is_complex(x.dtype()) {
            let pairs = y.moveaxis(0, -1)?.contiguous(Order::C);
            y = pairs.reinterpret(x.dtype())?.squeeze(-1)?;
        }
        Ok(y)
    }

    fn of_lines(&self, x: &Array, wave: Wave, direction: Direction) -> Result<Array> {
        let kind = match (self.kind, direction) {
            (Type::II, Direction::Inverse) => Type::III,
            (Type::III, Direction::Inverse) => Type::II,
            (kind, _) => kind,
        };
        let period = 2.0
            * match (wave, kind) {
                (Wave::Cosine, Type::I) => x.length() - 1,
                (Wave::Sine, Type::I) => x.length() + 1,
                _ => x.length(),
            } as f64;
        let factor = match (self.norm, direction) {
            (Norm::Ortho, _) => period.sqrt().recip(),
            (Norm::Backward, Direction::Inverse) | (Norm::Forward, Direction::Forward) => {
                period.recip()
            }
            _ => 1.0,
        };
        let y = match (wave, kind) {
            (Wave::Cosine, _) => self.weighed_cosine(x, kind)?,
            (_, Type::I) => first_sine(x)?,
            (_, Type::II) => self.weighed_cosine(&alternated(x)?, kind)?.flip(-1)?,
            _ => alternated(&self.weighed_cosine(&x.flip(-1)?, kind)?)?,
        };
        Ok(y * factor)
    }

    fn weighed_cosine(&self, x: &Array, kind: Type) -> Result<Array> {
        if !self.orthogonalize.unwrap_or(self.norm == Norm::Ortho) {
            return cosine(x, kind);
        }
        let place = x.counting(x.length())?;
        let is_end =
            if kind == Type::I { place.eq(0) | place.eq(x.length() - 1) } else { place.eq(0) };
        let y = match kind {
            Type::I | Type::III => cosine(&is_end.select(x * SQRT_2, x), kind)?,
            _ => cosine(x, kind)?,
        };
        Ok(if matches!(kind, Type::I | Type::II) { is_end.select(&y / SQRT_2, &y) } else { y })
    }
}
