//! Elementwise calls whose operands may be uncounted selections. Where the core cannot do without
//! their length, they are counted and the call is an ordinary one.

use gpuarray::{Array, DType, Device, Operand};
use gpuarray_core::internal::{Argument, BinaryOp, Operation, Selected, in_place};
use pyo3::prelude::*;
use smallvec::SmallVec;

use crate::array::PyArray;
use crate::contents::Selection;
use crate::convert::{Returned, Term};
use crate::released_if_waiting;

/// The selection that `object` is, until that has been counted.
#[inline]
pub fn uncounted<'a>(object: &'a Bound<PyAny>) -> Option<&'a Selection> {
    // A selection is never of a subclass, and this test is the quicker.
    object.cast_exact::<PyArray>().ok()?.get().uncounted()
}

#[inline]
pub fn is_uncounted(object: &Bound<PyAny>) -> bool {
    uncounted(object).is_some()
}

/// An operand that has been converted, but not counted.
enum Given<'a> {
    Array(&'a PyArray),
    Converted(Term),
}

impl<'a> Given<'a> {
    fn new(object: &'a Bound<PyAny>, near: Option<(Device, DType)>) -> PyResult<Self> {
        match object.cast::<PyArray>() {
            Ok(array) => Ok(Self::Array(array.get())),
            Err(_) => Term::near(object, near).map(Self::Converted),
        }
    }

    fn argument(&self, py: Python) -> PyResult<Argument<'_>> {
        if let Self::Array(array) = self
            && let Some(selected) = array.uncounted().and_then(Selection::selected)
        {
            return Ok(Argument::Selected(selected));
        }
        self.counted(py).map(Argument::Other)
    }

    fn counted(&self, py: Python) -> PyResult<Operand<'_>> {
        Ok(match self {
            Self::Array(array) => array.array(py)?.into(),
            Self::Converted(Term::Array(array)) => array.into(),
            Self::Converted(Term::Scalar(scalar)) => (*scalar).into(),
        })
    }
}

/// What [`apply`] gives.
pub enum Applied {
    Selected(Selected),
    Array(Array),
}

impl Returned for Applied {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        match self {
            Self::Selected(selected) => selected.into_python(py),
            Self::Array(array) => array.into_python(py),
        }
    }
}

/// `operation` of the `objects`. Of two operands, one that is on the host joins the other.
pub fn apply<const N: usize>(
    operation: Operation,
    objects: [&Bound<PyAny>; N],
) -> PyResult<Applied> {
    let py = objects[0].py();
    let other = objects.into_iter().find_map(uncounted).filter(|_| N == 2);
    let near = other.map(|other| (other.device, other.dtype));
    let given = objects.into_iter().map(|object| Given::new(object, near));
    let given: SmallVec<[_; 3]> = given.collect::<PyResult<_>>()?;
    let arguments = given.iter().map(|each| each.argument(py));
    let arguments: SmallVec<[_; 3]> = arguments.collect::<PyResult<_>>()?;
    if let Some(result) = released_if_waiting(py, || Selected::apply(operation, &arguments))? {
        return Ok(Applied::Selected(result));
    }
    drop(arguments);
    let operands: SmallVec<[_; 3]> =
        given.iter().map(|each| each.counted(py)).collect::<PyResult<_>>()?;
    released_if_waiting(py, || operation.of(&operands)).map(Applied::Array)
}

/// `target op= value`.
pub fn update(op: BinaryOp, target: &Selection, value: &Bound<PyAny>) -> PyResult<()> {
    let py = value.py();
    let value = Given::new(value, Some((target.device, target.dtype)))?;
    // If another thread gets in between, this starts again, so that no update is lost.
    while let Some(old) = target.selected() {
        let arguments = [Argument::Selected(old.clone()), value.argument(py)?];
        let updated = || Selected::apply(Operation::Update(op), &arguments);
        let Some(new) = released_if_waiting(py, updated)? else { break };
        if target.replace(&old, new) {
            return Ok(());
        }
    }
    let (target, value) = (target.array(py)?, value.counted(py)?);
    released_if_waiting(py, || in_place(op, target, value))
}
