//! Where the samples of a function lie.

use crate::array::{Array, Operand};
use crate::dtype::Scalar;

/// Where the samples lie along an axis, for [`Array::gradient`] and [`Array::trapezoid`].
///
/// A number converts to a `Step`, and a reference to an array to `Coordinates`.
#[derive(Debug)]
#[non_exhaustive]
pub enum Spacing<'a> {
    /// The distance between neighbours, as a number or a 0-d array.
    Step(Operand<'a>),
    /// The position of each sample.
    Coordinates(&'a Array),
}

impl<S: Into<Scalar>> From<S> for Spacing<'_> {
    fn from(step: S) -> Self {
        Self::Step(step.into().into())
    }
}

impl<'a> From<&'a Array> for Spacing<'a> {
    fn from(coordinates: &'a Array) -> Self {
        Self::Coordinates(coordinates)
    }
}
