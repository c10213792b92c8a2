//! The `Array` class: what must be quick. `gpuarray._array.methods` adds the rest.

mod base;
mod element;

use std::sync::OnceLock;

use gpuarray::{Array, Complex, DType, Kind, Operand, Order, Scalar};
use gpuarray_core::internal::{BinaryOp, Operation, Selected, UnaryOp, binary, in_place, unary};
use gpuarray_core::with_element;
use pyo3::basic::CompareOp;
use pyo3::exceptions::{PyAttributeError, PyTypeError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use self::base::Family;
use crate::contents::{Contents, Replacements, Selection};
use crate::convert::{ArrayLike, Ints, Kept, Returned, Term, is_plain, operand, warn_of_cast};
use crate::device::PyDevice;
use crate::imports::Import;
use crate::index::Key;
use crate::{released, released_if_waiting, selections};

/// An n-dimensional array on a device, with NumPy's semantics.
///
/// Make one with `asarray`, `zeros` and the like. Operations are checked at the call and computed
/// later, fused into few kernels; that changes no result.
///
/// `Array(shape, dtype=float, buffer=None, offset=0, strides=None, order=None, *, device=None)` is
/// NumPy's `ndarray`: elements that are not set, or a view of `buffer`, which is an array, its
/// `data`, or memory on the host.
#[pyclass(name = "Array", module = "gpuarray", frozen, subclass, weakref)]
pub struct PyArray {
    contents: Contents,
    /// Boxed, since few arrays have any.
    replacements: OnceLock<Box<Replacements>>,
    family: Family,
}

/// A 0-d array where NumPy gives a scalar. As for a scalar, `+=` makes a new one.
#[pyclass(module = "gpuarray", frozen, extends = PyArray)]
pub struct ScalarArray;

type Answer<'py> = PyResult<Bound<'py, PyAny>>;

static CONSTRUCTION: Import = Import::new("gpuarray._array.construction");
static OPERATORS: Import = Import::new("gpuarray._array.operators");

impl From<Array> for PyArray {
    #[inline]
    fn from(array: Array) -> Self {
        Self::holding(Family::of(&array), Contents::Array(array))
    }
}

impl From<Selected> for PyArray {
    fn from(selected: Selected) -> Self {
        Self::holding(Family::default(), Contents::Selection(Box::new(Selection::new(selected))))
    }
}

impl PyArray {
    #[inline]
    fn holding(family: Family, contents: Contents) -> Self {
        Self { contents, replacements: OnceLock::new(), family }
    }

    /// The array. If it is a selection, this counts it.
    #[inline]
    pub fn array(&self, py: Python) -> PyResult<&Array> {
        match self.replacements.get() {
            Some(replacements) => Ok(replacements.current()),
            None => self.original(py),
        }
    }

    #[inline]
    fn original(&self, py: Python) -> PyResult<&Array> {
        match &self.contents {
            Contents::Array(array) => Ok(array),
            Contents::Selection(selection) => selection.array(py),
            Contents::Element(element) => element.array(py),
        }
    }

    /// Makes this object stand for `array`, which has its dtype and device, from now on.
    fn replace(&self, py: Python, array: &Array) -> PyResult<()> {
        self.original(py)?;
        self.replacements.get_or_init(|| Box::new(Replacements::new(array.view()))).set(array);
        Ok(())
    }

    /// The selection that it is, until that has been counted.
    #[inline]
    pub fn uncounted(&self) -> Option<&Selection> {
        match &self.contents {
            Contents::Selection(selection) if !selection.is_counted() => Some(selection),
            _ => None,
        }
    }

    #[inline]
    pub fn element_type(&self) -> DType {
        match &self.contents {
            Contents::Array(array) => array.dtype(),
            Contents::Selection(selection) => selection.dtype,
            Contents::Element(element) => element.value.dtype,
        }
    }

    pub fn unary<'py>(this: &Bound<'py, Self>, op: UnaryOp) -> Answer<'py> {
        let py = this.py();
        if this.get().uncounted().is_some() {
            return selections::apply(Operation::Unary(op), [this.as_any()])?.into_python(py);
        }
        let array = this.get().array(py)?;
        released_if_waiting(py, || unary(op, array))?.into_python(py)
    }

    fn binary<'py>(
        this: &Bound<'py, Self>,
        op: BinaryOp,
        other: &Bound<'py, PyAny>,
        is_reflected: bool,
    ) -> Answer<'py> {
        let py = other.py();
        if let Some(result) = this.get().binary_element(op, other, is_reflected) {
            return result;
        }
        if !is_plain(other) {
            let arguments = (op.name(), this, other, is_reflected);
            return OPERATORS.get(py)?.call_method1(intern!(py, "operate"), arguments);
        }
        if this.get().uncounted().is_some() || selections::is_uncounted(other) {
            let objects =
                if is_reflected { [other, this.as_any()] } else { [this.as_any(), other] };
            return selections::apply(Operation::Binary(op), objects)?.into_python(py);
        }
        let array = this.get().array(py)?;
        let other = operand(other, Some(array))?;
        let work =
            || if is_reflected { binary(op, other, array) } else { binary(op, array, other) };
        released_if_waiting(py, work)?.into_python(py)
    }

    fn update<'py>(this: &Bound<'py, Self>, op: BinaryOp, other: &Bound<PyAny>) -> Answer<'py> {
        let py = this.py();
        if !is_plain(other) {
            let arguments = (op.name(), this, other.as_unbound());
            let theirs = OPERATORS.get(py)?.call_method1(intern!(py, "updated"), arguments)?;
            if !theirs.is(py.NotImplemented()) {
                return Ok(theirs);
            }
        }
        if let Some(selection) = this.get().uncounted() {
            return selections::update(op, selection, other).map(|()| this.clone().into_any());
        }
        let array = this.get().array(py)?;
        let value = operand(other, Some(array))?;
        released_if_waiting(py, || in_place(op, array, value)).map(|()| this.clone().into_any())
    }

    pub fn scalar(&self, py: Python) -> PyResult<Scalar> {
        if let Some((_, element)) = self.element() {
            return Ok(element.scalar());
        }
        let array = self.array(py)?;
        released(py, || with_element!(array.dtype(), T => array.item::<T>().map(Into::into)))
    }
}

/// The class's methods, with three for each operator. PyO3's in-place operators can return only
/// `self`, so `gpuarray._array.protocols` gives ours their special names.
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
        #[new]
        #[pyo3(signature = (*args, **kwargs))]
        fn new(args: &Bound<PyTuple>, kwargs: Option<&Bound<PyDict>>) -> PyResult<Self> {
            let made = CONSTRUCTION.get(args.py())?.call_method("ndarray", args, kwargs)?;
            Ok(made.cast::<Self>()?.get().array(args.py())?.view().into())
        }

        fn _replace(&self, py: Python, array: ArrayLike) -> PyResult<()> {
            let old = self.array(py)?;
            if (old.dtype(), old.device()) != (array.dtype(), array.device()) {
                return Err(PyTypeError::new_err("an array cannot change its dtype or device"));
            }
            self.replace(py, &array)
        }

        /// A view of what it was when it could last be written, or else at first.
        fn _unlocked(&self, py: Python) -> PyResult<Self> {
            let latest = self.replacements.get().and_then(|all| all.last_writable());
            Ok(latest.unwrap_or(self.original(py)?.view()).into())
        }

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

        fn __neg__<'py>(this: &Bound<'py, Self>) -> Answer<'py> {
            Self::unary(this, UnaryOp::Negative)
        }

        fn __pos__<'py>(this: &Bound<'py, Self>) -> Answer<'py> {
            Self::unary(this, UnaryOp::Positive)
        }

        fn __abs__<'py>(this: &Bound<'py, Self>) -> Answer<'py> {
            Self::unary(this, UnaryOp::Abs)
        }

        fn __invert__<'py>(this: &Bound<'py, Self>) -> Answer<'py> {
            Self::unary(this, UnaryOp::BitwiseInvert)
        }

        fn __getitem__<'py>(this: &Bound<'py, Self>, key: &Bound<'py, PyAny>) -> Answer<'py> {
            let (py, array) = (this.py(), Self::to_view(this)?);
            if let Some(element) = element::read(array, key) {
                return element;
            }
            let key: Key = key.extract()?;
            if key.has_mask && let Some(selected) = key.run(py, || Selected::new(array, &key.items))? {
                return selected.into_python(py);
            }
            let part = key.run(py, || array.index(&key.items))?;
            let is_array = part.ndim() > 0 || key.has_ellipsis;
            if is_array && (array.ndim() > 0 || !this.is_instance_of::<ScalarArray>()) {
                return Kept(part).into_python(py);
            }
            // A scalar keeps its value when the array that it came from, or went into, changes.
            let copy = released_if_waiting(py, || part.try_copy(Order::C))?;
            if is_array { Kept(copy).into_python(py) } else { copy.into_python(py) }
        }

        fn __setitem__(&self, key: &Bound<PyAny>, value: &Bound<PyAny>) -> PyResult<()> {
            let (py, target) = (value.py(), self.array(value.py())?);
            if element::write(target, key, value).is_some() {
                return Ok(());
            }
            let key: Key = key.extract()?;
            let value = match value.cast::<Self>().map(Bound::get) {
                Ok(value) => {
                    warn_of_cast(py, value, target)?;
                    if let Some(selected) = value.uncounted().and_then(Selection::selected)
                        && key.run(py, || selected.write_to(target, &key.items))?
                    {
                        return Ok(());
                    }
                    Operand::from(value.array(py)?)
                }
                // NumPy stores None as NaN, and Matplotlib relies on that.
                Err(_) if value.is_none() && target.dtype().kind() == Kind::Float => f64::NAN.into(),
                Err(_) if value.is_none() && target.dtype().kind() == Kind::Complex => {
                    Complex::new(f64::NAN, f64::NAN).into()
                }
                Err(_) => {
                    let term = Term::beside(value, Some(target))?;
                    warn_of_cast(py, &term, target).map(|()| term.into())?
                }
            };
            key.run(py, || target.at(&key.items).set(value))
        }

        fn __len__(&self, py: Python) -> PyResult<usize> {
            self.array(py)?.shape().first().copied().ok_or_else(|| PyTypeError::new_err("len() of a 0-d array"))
        }

        fn __bool__(&self, py: Python) -> PyResult<bool> {
            if let Some(Scalar::Bool(is_true)) = self.element().map(|(_, element)| element.scalar()) {
                return Ok(is_true);
            }
            let array = self.array(py)?;
            released(py, || array.is_true())
        }

        /// The array that owns the memory, if this is a view of it, and else None.
        #[getter]
        fn base(&self, py: Python) -> PyResult<Option<Py<Self>>> {
            Ok(self.owner(py)?.map(|owner| owner.clone_ref(py)))
        }

        /// Whether the user has no other array over its storage.
        fn _is_alone(&self, py: Python) -> PyResult<bool> {
            self.is_alone(py)
        }

        /// The type of the elements.
        #[getter]
        fn dtype<'py>(&self, py: Python<'py>) -> Answer<'py> {
            self.element_type().into_python(py)
        }

        /// The device that holds the elements.
        #[getter]
        fn device(&self) -> PyDevice {
            PyDevice(match &self.contents {
                Contents::Array(array) => array.device(),
                Contents::Selection(selection) => selection.device,
                Contents::Element(element) => element.device,
            })
        }

        /// The extent of each axis. Assigning to it reshapes the array, if that needs no copy.
        #[getter]
        fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
            PyTuple::new(py, self.array(py)?.shape())
        }

        #[setter]
        fn set_shape(this: &Bound<Self>, shape: Ints) -> PyResult<()> {
            if this.is_instance_of::<ScalarArray>() {
                return Err(PyAttributeError::new_err("the shape of a scalar cannot be changed"));
            }
            let (py, array) = (this.py(), this.get().array(this.py())?);
            let reshaped = released_if_waiting(py, || array.reshape(shape))?;
            if array.size() > 0 && !reshaped.may_share_memory(array) {
                let message = "incompatible shape for the array's strides; `reshape` makes a copy";
                return Err(PyAttributeError::new_err(message));
            }
            this.get().replace(py, &reshaped)
        }

        /// The step along each axis, in bytes.
        #[getter]
        fn strides<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
            let itemsize = self.element_type().itemsize() as isize;
            PyTuple::new(py, self.array(py)?.strides().iter().map(|stride| stride * itemsize))
        }

        /// The number of axes.
        #[getter]
        fn ndim(&self, py: Python) -> PyResult<usize> {
            match self.uncounted() {
                Some(selection) => Ok(selection.ndim),
                None if self.element().is_some() => Ok(0),
                None => self.array(py).map(Array::ndim),
            }
        }

        /// The number of elements.
        #[getter]
        fn size(&self, py: Python) -> PyResult<usize> {
            Ok(self.array(py)?.size())
        }
    }
}

fn refuse_modulus(modulus: Option<&Bound<PyAny>>) -> PyResult<()> {
    modulus.map_or(Ok(()), |_| Err(PyTypeError::new_err("pow() of an array takes no modulus")))
}
