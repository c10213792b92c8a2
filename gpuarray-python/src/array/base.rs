//! NumPy's `base`. The first object from which a view could be made owns its storage, and each later
//! object over that storage keeps the owner alive.
//!
//! Invariant: a storage's tag is 0 or the address of its owner, which clears it when it is dropped.
//! Tags and counts are touched only with the GIL.

use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gpuarray::Array;
use pyo3::ffi;
use pyo3::prelude::*;

use super::PyArray;
use crate::contents::Contents;

/// How an object is related to the others over its storage.
#[derive(Default)]
pub struct Family {
    base: Option<Py<PyArray>>,
    /// Its own address, once it is an owner.
    address: AtomicUsize,
    /// How many objects have it as their `base`.
    views: AtomicUsize,
}

impl Family {
    /// That of a new object for `array`.
    #[inline]
    pub fn of(array: &Array) -> Self {
        let is_owned = array.tag().load(Relaxed) != 0;
        let base = if is_owned { Python::attach(|py| join(py, array)) } else { None };
        Self { base, ..Self::default() }
    }
}

/// The owner of `array`'s storage, which now has one more view.
fn join(py: Python, array: &Array) -> Option<Py<PyArray>> {
    let object = ptr::with_exposed_provenance_mut::<ffi::PyObject>(array.tag().load(Relaxed));
    // SAFETY: by the invariant it is an `Array` object whose memory has not been freed. One with no
    // references is about to be, and must get no new one.
    let owner = unsafe {
        if object.is_null() || ffi::Py_REFCNT(object) == 0 {
            return None;
        }
        Bound::from_borrowed_ptr(py, object).cast_into_unchecked::<PyArray>()
    };
    owner.get().family.views.fetch_add(1, Relaxed);
    Some(owner.unbind())
}

impl PyArray {
    /// The array, for work whose result may be a view of it.
    #[inline]
    pub fn to_view<'a>(this: &'a Bound<Self>) -> PyResult<&'a Array> {
        let array = this.get().array(this.py())?;
        if array.tag().load(Relaxed) == 0 {
            let address = this.as_ptr().expose_provenance();
            this.get().family.address.store(address, Relaxed);
            array.tag().store(address, Relaxed);
        }
        Ok(array)
    }

    /// Its base, unless a resize has given either of them other storage.
    pub(super) fn owner(&self, py: Python) -> PyResult<Option<&Py<Self>>> {
        let Some(base) = &self.family.base else { return Ok(None) };
        Ok(ptr::eq(base.get().array(py)?.tag(), self.array(py)?.tag()).then_some(base))
    }

    pub(super) fn is_alone(&self, py: Python) -> PyResult<bool> {
        Ok(match self.owner(py)? {
            // SAFETY: this object keeps its base alive.
            Some(base) => (unsafe { ffi::Py_REFCNT(base.as_ptr()) }) == 1,
            None => self.family.views.load(Relaxed) == 0,
        })
    }
}

impl Drop for PyArray {
    #[inline]
    fn drop(&mut self) {
        if let Some(base) = &self.family.base {
            base.get().family.views.fetch_sub(1, Relaxed);
        }
        let address = *self.family.address.get_mut();
        if address == 0 {
            return;
        }
        let disown = |array: &Array| {
            if array.tag().load(Relaxed) == address {
                array.tag().store(0, Relaxed);
            }
        };
        match &self.contents {
            Contents::Array(array) => disown(array),
            Contents::Selection(selection) => selection.counted().into_iter().for_each(disown),
            Contents::Element(element) => element.made().into_iter().for_each(disown),
        }
        if let Some(replacements) = self.replacements.get() {
            replacements.for_each(disown);
        }
    }
}
