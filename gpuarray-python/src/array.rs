//! The `Array` class: what must be quick. `gpuarray._methods` adds the rest.

use gpuarray::{Array, Operand, Order, Scalar};
use gpuarray_core::internal::{BinaryOp, UnaryOp, binary, in_place, unary};
use gpuarray_core::with_element;
use pyo3::basic::CompareOp;
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use crate::convert::{Kept, Returned, Term, is_plain, operand, warn_of_cast};
use crate::device::PyDevice;
use crate::index::Key;
use crate::{released, released_if_waiting};

/// An n-dimensional array on a device, with NumPy's semantics.
///
/// Make one with `asarray`, `zeros` and the like. Operations are checked at the call and computed
/// later, fused into few kernels; that changes no result.
#[pyclass(name = "Array", module = "gpuarray", frozen, subclass, weakref)]
pub struct PyArray(pub Array);

/// A 0-d array where NumPy gives a scalar. As for a scalar, `+=` makes a new one.
#[pyclass(module = "gpuarray", frozen, extends = PyArray)]
pub struct ScalarArray;

type Answer<'py> = PyResult<Bound<'py, PyAny>>;

fn operators_module(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    Ok(MODULE.get_or_try_init(py, || py.import("gpuarray._operators").map(Bound::unbind))?.bind(py))
}

impl PyArray {
    fn unary<'py>(&self, py: Python<'py>, op: UnaryOp) -> Answer<'py> {
        released_if_waiting(py, || unary(op, &self.0))?.into_python(py)
    }

    fn binary<'py>(
        this: &Bound<'py, Self>,
        op: BinaryOp,
        other: &Bound<'py, PyAny>,
        is_reflected: bool,
    ) -> Answer<'py> {
        let (py, array) = (other.py(), &this.get().0);
        if !is_plain(other) {
            let arguments = (op.name(), this, other, is_reflected);
            return operators_module(py)?.call_method1(intern!(py, "operate"), arguments);
        }
        let other = operand(other, Some(array))?;
        let work =
            || if is_reflected { binary(op, other, array) } else { binary(op, array, other) };
        released_if_waiting(py, work)?.into_python(py)
    }

    fn update<'py>(this: &Bound<'py, Self>, op: BinaryOp, other: &Bound<PyAny>) -> Answer<'py> {
        let (py, array) = (this.py(), &this.get().0);
        if !is_plain(other) {
            let arguments = (op.name(), this, other.as_unbound());
            let theirs = operators_module(py)?.call_method1(intern!(py, "updated"), arguments)?;
            if !theirs.is(py.NotImplemented()) {
                return Ok(theirs);
            }
        }
        let value = operand(other, Some(array))?;
        released_if_waiting(py, || in_place(op, array, value)).map(|()| this.clone().into_any())
    }

    pub fn scalar(&self, py: Python) -> PyResult<Scalar> {
        released(py, || with_element!(self.0.dtype(), T => self.0.item::<T>().map(Into::into)))
    }
}

/// The class's methods, with three for each operator. PyO3's in-place operators can return only
/// `self`, so `gpuarray._protocols` gives ours their special names.
macro_rules! methods {
    ($($op:ident $plain:ident $reflected:ident $in_place:ident;)* {$($rest:tt)*}) => {
        #[pymethods]
        impl PyArray {
            $(
                fn $plain<'py>(this: &Bound<'py, Self>, other: &Bound<'py, PyAny>) -> Answer<'py> {
                    Self::binary(this, BinaryOp::$op, other, false)
                }

                fn $reflected<'py>(this: &Bound<'py, Self>, other: &Bound<'py, PyAny>) -> Answer<'py> {
                    Self::binary(this, BinaryOp::$op, other, true)
                }

                fn $in_place<'py>(this: &Bound<'py, Self>, other: &Bound<PyAny>) -> Answer<'py> {
                    Self::update(this, BinaryOp::$op, other)
                }
            )*
            $($rest)*
        }
    };
}

methods! {
    Add __add__ __radd__ _iadd;
    Subtract __sub__ __rsub__ _isub;
    Multiply __mul__ __rmul__ _imul;
    Divide __truediv__ __rtruediv__ _itruediv;
    FloorDivide __floordiv__ __rfloordiv__ _ifloordiv;
    Remainder __mod__ __rmod__ _imod;
    BitwiseAnd __and__ __rand__ _iand;
    BitwiseOr __or__ __ror__ _ior;
    BitwiseXor __xor__ __rxor__ _ixor;
    BitwiseLeftShift __lshift__ __rlshift__ _ilshift;
    BitwiseRightShift __rshift__ __rrshift__ _irshift;
    {
        fn __pow__<'py>(this: &Bound<'py, Self>, other: &Bound<'py, PyAny>, modulus: Option<&Bound<PyAny>>) -> Answer<'py> {
            refuse_modulus(modulus).and_then(|()| Self::binary(this, BinaryOp::Pow, other, false))
        }

        fn __rpow__<'py>(this: &Bound<'py, Self>, other: &Bound<'py, PyAny>, modulus: Option<&Bound<PyAny>>) -> Answer<'py> {
            refuse_modulus(modulus).and_then(|()| Self::binary(this, BinaryOp::Pow, other, true))
        }

        fn _ipow<'py>(this: &Bound<'py, Self>, other: &Bound<PyAny>) -> Answer<'py> {
            Self::update(this, BinaryOp::Pow, other)
        }

        fn __richcmp__<'py>(this: &Bound<'py, Self>, other: &Bound<'py, PyAny>, comparison: CompareOp) -> Answer<'py> {
            let op = match comparison {
                CompareOp::Lt => BinaryOp::Less,
                CompareOp::Le => BinaryOp::LessEqual,
                CompareOp::Eq => BinaryOp::Equal,
                CompareOp::Ne => BinaryOp::NotEqual,
                CompareOp::Gt => BinaryOp::Greater,
                CompareOp::Ge => BinaryOp::GreaterEqual,
            };
            Self::binary(this, op, other, false)
        }

        fn __neg__<'py>(&self, py: Python<'py>) -> Answer<'py> {
            self.unary(py, UnaryOp::Negative)
        }

        fn __pos__<'py>(&self, py: Python<'py>) -> Answer<'py> {
            self.unary(py, UnaryOp::Positive)
        }

        fn __abs__<'py>(&self, py: Python<'py>) -> Answer<'py> {
            self.unary(py, UnaryOp::Abs)
        }

        fn __invert__<'py>(&self, py: Python<'py>) -> Answer<'py> {
            self.unary(py, UnaryOp::BitwiseInvert)
        }

        fn __getitem__<'py>(this: &Bound<'py, Self>, key: Key) -> Answer<'py> {
            let (py, array) = (this.py(), &this.get().0);
            let part = key.run(py, || array.index(&key.items))?;
            let is_array = part.ndim() > 0 || key.has_ellipsis;
            if is_array && (array.ndim() > 0 || !this.is_instance_of::<ScalarArray>()) {
                return Kept(part).into_python(py);
            }
            // A scalar keeps its value when the array that it came from, or went into, changes.
            let copy = released_if_waiting(py, || part.try_copy(Order::C))?;
            if is_array { Kept(copy).into_python(py) } else { copy.into_python(py) }
        }

        fn __setitem__(&self, key: Key, value: &Bound<PyAny>) -> PyResult<()> {
            let py = value.py();
            let value = match value.cast::<Self>() {
                Ok(array) => warn_of_cast(py, array, &self.0).map(|()| Operand::from(&array.get().0))?,
                Err(_) => {
                    let term = Term::beside(value, Some(&self.0))?;
                    warn_of_cast(py, &term, &self.0).map(|()| term.into())?
                }
            };
            key.run(py, || self.0.at(&key.items).set(value))
        }

        fn __len__(&self) -> PyResult<usize> {
            self.0.shape().first().copied().ok_or_else(|| PyTypeError::new_err("len() of a 0-d array"))
        }

        fn __bool__(&self, py: Python) -> PyResult<bool> {
            released(py, || self.0.is_true())
        }

        /// The type of the elements.
        #[getter]
        fn dtype<'py>(&self, py: Python<'py>) -> Answer<'py> {
            self.0.dtype().into_python(py)
        }

        /// The device that holds the elements.
        #[getter]
        fn device(&self) -> PyDevice {
            PyDevice(self.0.device())
        }

        /// The extent of each axis.
        #[getter]
        fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
            PyTuple::new(py, self.0.shape())
        }

        /// The step along each axis, in bytes.
        #[getter]
        fn strides<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
            let itemsize = self.0.dtype().itemsize() as isize;
            PyTuple::new(py, self.0.strides().iter().map(|stride| stride * itemsize))
        }

        /// The number of axes.
        #[getter]
        fn ndim(&self) -> usize {
            self.0.ndim()
        }

        /// The number of elements.
        #[getter]
        fn size(&self) -> usize {
            self.0.size()
        }
    }
}

fn refuse_modulus(modulus: Option<&Bound<PyAny>>) -> PyResult<()> {
    modulus.map_or(Ok(()), |_| Err(PyTypeError::new_err("pow() of an array takes no modulus")))
}
