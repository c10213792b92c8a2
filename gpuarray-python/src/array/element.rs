//! Scalars whose values are known on the host, so that a loop over the elements of an array on the
//! CPU makes no arrays. Wherever these give `None`, the ordinary way gives the answer.

use gpuarray::{Array, DType, Device, Scalar};
use gpuarray_core::internal::{
    BinaryOp, Constant, binary_element, read_element, weak_element, write_element,
};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyTuple};
use smallvec::SmallVec;

use super::base::Family;
use super::{Answer, PyArray, ScalarArray};
use crate::contents::{Contents, Element};

impl PyArray {
    /// Its device and value, if it has no axes and needs no computing.
    #[inline]
    pub(super) fn element(&self) -> Option<(Device, Constant)> {
        let array = match (self.replacements.get(), &self.contents) {
            (None, Contents::Array(array)) => array,
            (None, Contents::Element(element)) => match element.made() {
                None => return Some((element.device, element.value)),
                Some(array) => array,
            },
            _ => return None,
        };
        Some((array.device(), read_element(array, &[])?))
    }

    #[inline]
    pub(super) fn binary_element<'py>(
        &self,
        op: BinaryOp,
        other: &Bound<'py, PyAny>,
        is_reflected: bool,
    ) -> Option<Answer<'py>> {
        let (device, own) = self.element()?;
        let theirs = element_beside(other, device, own.dtype)?;
        let (a, b) = if is_reflected { (theirs, own) } else { (own, theirs) };
        Some(scalar(other.py(), device, binary_element(op, a, b)?))
    }
}

#[inline]
pub(super) fn read<'py>(array: &Array, key: &Bound<'py, PyAny>) -> Option<Answer<'py>> {
    Some(scalar(key.py(), array.device(), read_element(array, &position(key)?)?))
}

#[inline]
pub(super) fn write(array: &Array, key: &Bound<PyAny>, value: &Bound<PyAny>) -> Option<()> {
    write_element(array, &position(key)?, element_beside(value, array.device(), array.dtype())?)
}

#[inline]
fn scalar(py: Python<'_>, device: Device, value: Constant) -> Answer<'_> {
    let array = PyArray::holding(Family::default(), Contents::Element(Element::new(device, value)));
    Ok(Bound::new(py, PyClassInitializer::from(array).add_subclass(ScalarArray))?.into_any())
}

/// The operand that `object` is beside an element of `dtype`.
#[inline]
fn element_beside(object: &Bound<PyAny>, device: Device, dtype: DType) -> Option<Constant> {
    if let Ok(float) = object.cast_exact::<PyFloat>() {
        weak_element(Scalar::Float(float.value()), dtype)
    } else if object.is_exact_instance_of::<PyInt>() {
        weak_element(object.extract::<i64>().ok()?.into(), dtype)
    } else {
        let (its_device, element) = object.cast::<PyArray>().ok()?.get().element()?;
        (its_device == device).then_some(element)
    }
}

/// The integers that `key` is made of, if there is one at least.
#[inline]
fn position(key: &Bound<PyAny>) -> Option<SmallVec<[isize; 4]>> {
    let mut position = SmallVec::new();
    match key.cast_exact::<PyTuple>() {
        Ok(tuple) => {
            for item in tuple.iter_borrowed() {
                position.push(integer(&item)?);
            }
        }
        Err(_) => position.push(integer(key)?),
    }
    (!position.is_empty()).then_some(position)
}

#[inline]
fn integer(item: &Bound<PyAny>) -> Option<isize> {
    if item.is_exact_instance_of::<PyInt>() {
        return item.extract().ok();
    }
    match item.cast_exact::<ScalarArray>().ok()?.as_super().get().element()?.1.scalar() {
        Scalar::Int(number) => number.try_into().ok(),
        _ => None,
    }
}
