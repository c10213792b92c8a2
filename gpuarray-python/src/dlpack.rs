//! DLPack's capsules. `gpuarray._interop.sharing` negotiates the device, the stream and any copy.

use std::ffi::{CStr, c_void};
use std::ptr::{self, NonNull};

use gpuarray::{Array, DType, Kind};
use pyo3::exceptions::PyBufferError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::array::PyArray;
use crate::convert::ArrayLike;
use crate::device::Place;
use crate::interop::Foreign;
use crate::released;

const VERSION: [u32; 2] = [1, 0];
const READ_ONLY: u64 = 1;
const IS_COPIED: u64 = 2;

/// `DLTensor`.
#[repr(C)]
struct Tensor {
    data: *mut c_void,
    /// Its type and its number.
    device: [i32; 2],
    ndim: i32,
    dtype: DataType,
    shape: *const i64,
    /// In elements. Null means C order.
    strides: *const i64,
    byte_offset: u64,
}

/// `DLDataType`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
struct DataType {
    code: u8,
    bits: u8,
    lanes: u16,
}

impl DataType {
    fn of(dtype: DType) -> Self {
        let code = match dtype.kind() {
            Kind::Signed => 0,
            Kind::Unsigned => 1,
            Kind::Float if dtype == DType::BF16 => 4,
            Kind::Float => 2,
            Kind::Complex => 5,
            Kind::Bool => 6,
            other => unreachable!("no dtype is of the kind {other:?}"),
        };
        Self { code, bits: 8 * dtype.itemsize() as u8, lanes: 1 }
    }
}

type Deleter<M> = Option<unsafe extern "C" fn(*mut M)>;

/// `DLManagedTensor`.
#[repr(C)]
struct Legacy {
    tensor: Tensor,
    context: *mut c_void,
    deleter: Deleter<Self>,
}

/// `DLManagedTensorVersioned`.
#[repr(C)]
struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: Deleter<Self>,
    flags: u64,
    tensor: Tensor,
}

/// What a capsule holds.
trait Managed: Sized + 'static {
    const NAME: &CStr;
    /// The capsule's name once a consumer has taken on the duty to delete it.
    const USED_NAME: &CStr;

    /// One that is the first field of a boxed [`Export`].
    fn exported(tensor: Tensor, flags: u64) -> Self;
    fn deleter(&self) -> Deleter<Self>;
    /// The tensor, and whether it may be written.
    fn contents(&self) -> PyResult<(&Tensor, bool)>;
}

impl Managed for Legacy {
    const NAME: &CStr = c"dltensor";
    const USED_NAME: &CStr = c"used_dltensor";

    fn exported(tensor: Tensor, _: u64) -> Self {
        Self { tensor, context: ptr::null_mut(), deleter: Some(delete_export::<Self>) }
    }

    fn deleter(&self) -> Deleter<Self> {
        self.deleter
    }

    /// It cannot say whether it is immutable, so it is taken to be, as NumPy takes it.
    fn contents(&self) -> PyResult<(&Tensor, bool)> {
        Ok((&self.tensor, false))
    }
}

impl Managed for Versioned {
    const NAME: &CStr = c"dltensor_versioned";
    const USED_NAME: &CStr = c"used_dltensor_versioned";

    fn exported(tensor: Tensor, flags: u64) -> Self {
        let (context, deleter) = (ptr::null_mut(), Some(delete_export::<Self> as _));
        Self { version: VERSION, context, deleter, flags, tensor }
    }

    fn deleter(&self) -> Deleter<Self> {
        self.deleter
    }

    fn contents(&self) -> PyResult<(&Tensor, bool)> {
        match self.version {
            [major, _] if major == VERSION[0] => Ok((&self.tensor, self.flags & READ_ONLY == 0)),
            [major, minor] => Err(refused(format!("DLPack {major}.{minor} is not supported"))),
        }
    }
}

fn refused(message: String) -> PyErr {
    PyBufferError::new_err(message)
}

/// A tensor of ours, with all that it points to.
#[repr(C)]
struct Export<M> {
    managed: M,
    _shape: Vec<i64>,
    _strides: Vec<i64>,
    _array: Array,
}

/// Needs no GIL, so a consumer may call it from any thread.
unsafe extern "C" fn delete_export<M>(managed: *mut M) {
    // SAFETY: `export` leaked this box, which starts with `managed`, and it is deleted once.
    drop(unsafe { Box::from_raw(managed.cast::<Export<M>>()) });
}

unsafe extern "C" fn delete_unless_used<M: Managed>(capsule: *mut ffi::PyObject) {
    // SAFETY: Python passes a live capsule. If it has its first name, no one has taken the tensor.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, M::NAME.as_ptr()) != 0 {
            delete_export::<M>(ffi::PyCapsule_GetPointer(capsule, M::NAME.as_ptr()).cast());
        }
    }
}

fn export<M: Managed>(
    py: Python<'_>,
    array: Array,
    device: [i32; 2],
    flags: u64,
) -> PyResult<Bound<'_, PyCapsule>> {
    let address = released(py, || Ok(array.data_ptr()?.expose_provenance()))?;
    let shape: Vec<_> = array.shape().iter().map(|&extent| extent as i64).collect();
    let strides: Vec<_> = array.strides().iter().map(|&stride| stride as i64).collect();
    let tensor = Tensor {
        data: ptr::with_exposed_provenance_mut(address),
        device,
        ndim: array.ndim() as i32,
        dtype: DataType::of(array.dtype()),
        shape: shape.as_ptr(),
        strides: strides.as_ptr(),
        byte_offset: 0,
    };
    let managed = M::exported(tensor, flags);
    let export = Export { managed, _shape: shape, _strides: strides, _array: array };
    let pointer = NonNull::from(Box::leak(Box::new(export))).cast();
    // SAFETY: the pointer is what the name says, and is valid until the deleter runs.
    unsafe {
        PyCapsule::new_with_pointer_and_destructor(
            py,
            pointer,
            M::NAME,
            Some(delete_unless_used::<M>),
        )
    }
}

/// Someone else's tensor, which dropping this deletes.
struct Import<M: Managed>(NonNull<M>);

// SAFETY: DLPack lets a deleter be called from any thread, with or without the GIL.
unsafe impl<M: Managed> Send for Import<M> {}

impl<M: Managed> Drop for Import<M> {
    fn drop(&mut self) {
        // SAFETY: the tensor is alive until its deleter is called, which is once.
        unsafe { self.0.as_ref().deleter().into_iter().for_each(|delete| delete(self.0.as_ptr())) }
    }
}

fn import<M: Managed>(capsule: &Bound<PyCapsule>, device: Place) -> PyResult<PyArray> {
    let (py, managed) = (capsule.py(), capsule.pointer_checked(Some(M::NAME))?.cast::<M>());
    // SAFETY: a capsule of this name holds a live tensor of this type.
    let (tensor, is_writable) = unsafe { managed.as_ref() }.contents()?;
    let dtype = DType::ALL.iter().find(|&&dtype| DataType::of(dtype) == tensor.dtype);
    let dtype =
        *dtype.ok_or_else(|| refused(format!("gpuarray lacks DLPack's {:?}", tensor.dtype)))?;
    let axes = 0..tensor.ndim.max(0) as usize;
    // SAFETY: the shape has `ndim` numbers, and so do the strides unless they are null.
    let read = |numbers: *const i64| axes.clone().map(move |axis| unsafe { *numbers.add(axis) });
    let foreign = Foreign {
        address: tensor.data.expose_provenance().wrapping_add(tensor.byte_offset as usize),
        shape: read(tensor.shape).map(|extent| extent as usize).collect(),
        strides: (!tensor.strides.is_null())
            .then(|| read(tensor.strides).map(|s| s as isize).collect()),
        dtype,
        is_writable,
    };
    // SAFETY: the capsule is alive, and the name is static.
    if unsafe { ffi::PyCapsule_SetName(capsule.as_ptr(), M::USED_NAME.as_ptr()) } != 0 {
        return Err(PyErr::fetch(py));
    }
    // SAFETY: the producer keeps the elements valid until the tensor is deleted.
    unsafe { foreign.into_array(py, device.0, Import(managed)) }
}

/// A capsule that shares the array's memory. A legacy one cannot say that it is read-only.
#[pyfunction]
fn to_capsule(
    py: Python<'_>,
    array: ArrayLike,
    device: [i32; 2],
    is_versioned: bool,
    is_copied: bool,
) -> PyResult<Bound<'_, PyCapsule>> {
    let flags =
        READ_ONLY * u64::from(!array.flags().is_writable()) + IS_COPIED * u64::from(is_copied);
    match is_versioned {
        true => export::<Versioned>(py, array.0, device, flags),
        false => export::<Legacy>(py, array.0, device, flags),
    }
}

/// Consumes a capsule whose memory is on `device`.
#[pyfunction]
fn from_capsule(capsule: &Bound<PyCapsule>, device: Place) -> PyResult<PyArray> {
    if capsule.is_valid_checked(Some(Versioned::NAME)) {
        import::<Versioned>(capsule, device)
    } else if capsule.is_valid_checked(Some(Legacy::NAME)) {
        import::<Legacy>(capsule, device)
    } else {
        Err(refused("the capsule is not DLPack's, or has been consumed already".into()))
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(to_capsule, module)?)?;
    module.add_function(wrap_pyfunction!(from_capsule, module)?)
}
