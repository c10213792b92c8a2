//! Arrays and numbers.

use std::ops::Deref;

use gpuarray::{Array, Complex, DType, Device, Kind, Operand, Order, Scalar};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt, PyTuple};
use smallvec::SmallVec;

use super::dtypes::of_real_scalar;
use super::{extracted, host_module};
use crate::array::{PyArray, ScalarArray};
use crate::device::PyDevice;
use crate::released_if_waiting;

/// An array, or anything that `asarray` puts on the default device.
pub struct ArrayLike(pub Array);

extracted!(ArrayLike, |object| Self::on(&object, None));

impl ArrayLike {
    /// The same, where what is not yet on a device goes to `device`.
    pub fn on(object: &Bound<PyAny>, device: Option<Device>) -> PyResult<Self> {
        if let Ok(array) = object.cast::<PyArray>() {
            return Ok(Self(PyArray::to_view(array)?.view()));
        }
        if let (Some(device), Some(dtype)) = (device, of_real_scalar(object)) {
            let number = match dtype.kind() {
                Kind::Float => Scalar::Float(object.extract()?),
                _ => Scalar::Int(object.extract()?),
            };
            let filled = || device.full((), number, device.info().inferred(dtype));
            return released_if_waiting(object.py(), filled).map(Self);
        }
        let (py, device) = (object.py(), device.map(PyDevice));
        let array = host_module(py)?.call_method1(intern!(py, "as_operand"), (object, device))?;
        Ok(Self(array.cast::<PyArray>()?.get().array(py)?.view()))
    }
}

impl Deref for ArrayLike {
    type Target = Array;

    fn deref(&self) -> &Array {
        &self.0
    }
}

impl std::borrow::Borrow<Array> for ArrayLike {
    fn borrow(&self) -> &Array {
        &self.0
    }
}

/// What [`ArrayLike`] takes, for a result that may be a view. A scalar is copied, so that no write
/// to the view changes it.
pub struct Viewed(pub Array);

extracted!(Viewed, |object| {
    let array = ArrayLike::on(&object, None)?.0;
    match object.is_instance_of::<ScalarArray>() {
        true => released_if_waiting(object.py(), || array.try_copy(Order::C)).map(Self),
        false => Ok(Self(array)),
    }
});

impl Deref for Viewed {
    type Target = Array;

    fn deref(&self) -> &Array {
        &self.0
    }
}

/// Whether it is an array or one of Python's or NumPy's own numbers, and so has no say in an operation.
#[inline]
pub fn is_plain(object: &Bound<PyAny>) -> bool {
    object.is_exact_instance_of::<PyFloat>()
        || object.is_instance_of::<PyArray>()
        || object.is_exact_instance_of::<PyInt>()
        || object.is_instance_of::<PyBool>()
        || object.is_exact_instance_of::<PyComplex>()
        || of_real_scalar(object).is_some()
}

/// A tuple of what [`ArrayLike`] takes.
pub struct Arrays(pub SmallVec<[ArrayLike; 2]>);

extracted!(Arrays, |object| {
    let mut arrays = SmallVec::new();
    for item in object.cast::<PyTuple>()?.iter_borrowed() {
        arrays.push(item.extract()?);
    }
    Ok(Self(arrays))
});

/// A number of any type, NumPy's included.
pub struct Number(pub Scalar);

extracted!(Number, |object| match python_number(&object)? {
    Some(number) => Ok(Self(number)),
    None => host_module(object.py())?.call_method1("as_number", (object,))?.extract(),
});

/// Only Python's own numbers are weak. Their subclasses, such as NumPy's `float64`, are not.
fn python_number(object: &Bound<PyAny>) -> PyResult<Option<Scalar>> {
    Ok(Some(if object.is_exact_instance_of::<PyFloat>() {
        Scalar::Float(object.extract()?)
    } else if object.is_instance_of::<PyBool>() {
        Scalar::Bool(object.extract()?)
    } else if object.is_exact_instance_of::<PyInt>() {
        Scalar::Int(object.extract::<i64>().map(i128::from).or_else(|_| object.extract())?)
    } else if object.is_exact_instance_of::<PyComplex>() {
        Scalar::Complex(object.extract::<Complex<f64>>()?)
    } else {
        return Ok(None);
    }))
}

/// An array or a weak number.
pub enum Term {
    Array(Array),
    Scalar(Scalar),
}

extracted!(Term, |object| Self::beside(&object, None));

impl Term {
    /// The operand that `object` is beside `other`, whose device it takes if it has none.
    pub fn beside(object: &Bound<PyAny>, other: Option<&Array>) -> PyResult<Self> {
        Self::near(object, other.map(|other| (other.device(), other.dtype())))
    }

    /// The same, from the other's device and dtype alone.
    pub fn near(object: &Bound<PyAny>, other: Option<(Device, DType)>) -> PyResult<Self> {
        match python_number(object) {
            Ok(Some(number)) => Ok(Self::Scalar(number)),
            Ok(None) => Ok(Self::Array(ArrayLike::on(object, other.map(|(device, _)| device))?.0)),
            // An integer too long for any integer dtype can still meet a float.
            Err(_) if other.is_some_and(|(_, dtype)| dtype.real_for().is_ok()) => {
                Ok(Self::Scalar(Scalar::Float(object.extract()?)))
            }
            Err(error) => Err(error),
        }
    }
}

/// [`Term::beside`], which only borrows an array.
#[inline]
pub fn operand<'a>(object: &'a Bound<PyAny>, other: Option<&Array>) -> PyResult<Operand<'a>> {
    if let Ok(float) = object.cast_exact::<PyFloat>() {
        Ok(float.value().into())
    } else if let Ok(array) = object.cast::<PyArray>() {
        Ok(array.get().array(object.py())?.into())
    } else {
        Term::beside(object, other).map(Into::into)
    }
}

impl From<Term> for Operand<'_> {
    fn from(term: Term) -> Self {
        match term {
            Term::Array(array) => array.into(),
            Term::Scalar(scalar) => scalar.into(),
        }
    }
}
