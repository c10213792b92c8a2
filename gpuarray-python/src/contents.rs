//! What an `Array` object holds: an array, or a selection or an element that becomes one when it must. A
//! change of its shape, size or flags puts another array in its place.
//!
//! Invariant: each lock here is taken only with the GIL, and nothing waits or is dropped under
//! it. So none can deadlock, and a fork finds them free.

use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use gpuarray::{Array, DType, Device};
use gpuarray_core::internal::{Constant, Selected, element_array};
use pyo3::prelude::*;

use crate::{released, released_if_waiting};

pub enum Contents {
    Array(Array),
    /// Boxed, so that an ordinary array is no larger for it.
    Selection(Box<Selection>),
    Element(Element),
}

/// A scalar whose `value` is known. Once it has been made an array, that has the say.
pub struct Element {
    pub device: Device,
    pub value: Constant,
    made: OnceLock<Box<Array>>,
}

impl Element {
    #[inline]
    pub fn new(device: Device, value: Constant) -> Self {
        Self { device, value, made: OnceLock::new() }
    }

    #[inline]
    pub fn made(&self) -> Option<&Array> {
        self.made.get().map(AsRef::as_ref)
    }

    pub fn array(&self, py: Python) -> PyResult<&Array> {
        if let Some(array) = self.made() {
            return Ok(array);
        }
        let array = Box::new(released_if_waiting(py, || element_array(self.device, self.value))?);
        Ok(self.made.get_or_init(|| array))
    }
}

/// `a[mask]`, or a result of arithmetic on it. Exactly one of `selected` and `counted` is set.
pub struct Selection {
    pub dtype: DType,
    pub device: Device,
    pub ndim: usize,
    selected: Mutex<Option<Selected>>,
    counted: OnceLock<Array>,
}

impl Selection {
    pub fn new(selected: Selected) -> Self {
        let (dtype, device, ndim) = (selected.dtype(), selected.device(), selected.ndim());
        Self { dtype, device, ndim, selected: Mutex::new(Some(selected)), counted: OnceLock::new() }
    }

    pub fn is_counted(&self) -> bool {
        self.counted.get().is_some()
    }

    pub fn counted(&self) -> Option<&Array> {
        self.counted.get()
    }

    /// Its present contents, unless it has been counted.
    pub fn selected(&self) -> Option<Selected> {
        self.lock().clone()
    }

    /// The array that it is from now on. After a failure it is as it was.
    pub fn array(&self, py: Python) -> PyResult<&Array> {
        loop {
            if let Some(array) = self.counted.get() {
                return Ok(array);
            }
            let Some(old) = self.selected() else { continue };
            let array = released(py, || old.count())?;
            if let Some(mut selected) = self.lock_if_still(&old) {
                self.counted.get_or_init(|| array);
                *selected = None;
            }
        }
    }

    /// Puts `new` in place of `old`. False if another thread has counted or updated it meanwhile.
    pub fn replace(&self, old: &Selected, new: Selected) -> bool {
        self.lock_if_still(old).map(|mut selected| *selected = Some(new)).is_some()
    }

    /// The caller's `old` outlives the lock, so overwriting its clone drops no array.
    fn lock_if_still(&self, old: &Selected) -> Option<MutexGuard<'_, Option<Selected>>> {
        Some(self.lock()).filter(|selected| selected.as_ref().is_some_and(|now| now.is(old)))
    }

    fn lock(&self) -> MutexGuard<'_, Option<Selected>> {
        self.selected.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The arrays that have taken the place of an object's contents. All are kept while it lives, since
/// a call in another thread may still be using any of them.
pub struct Replacements {
    /// Points into `all`.
    current: AtomicPtr<Array>,
    all: Mutex<Vec<Arc<Array>>>,
}

impl Replacements {
    /// An array that is like one of the last so many is not kept, so a loop that goes back and
    /// forth between a few shapes takes no memory.
    const COMPARED: usize = 16;

    pub fn new(array: Array) -> Self {
        let array = Arc::new(array);
        Self { current: Arc::as_ptr(&array).cast_mut().into(), all: vec![array].into() }
    }

    #[inline]
    pub fn current(&self) -> &Array {
        // SAFETY: `all` keeps it alive, and loses nothing until `self` is dropped.
        unsafe { &*self.current.load(Ordering::Acquire) }
    }

    pub fn set(&self, array: &Array) {
        let mut all = self.lock();
        let known = all.iter().rev().take(Self::COMPARED).find(|old| is_same_view(old, array));
        let current = known.map(Arc::as_ptr).unwrap_or_else(|| {
            let new = Arc::new(array.view());
            let address = Arc::as_ptr(&new);
            all.push(new);
            address
        });
        self.current.store(current.cast_mut(), Ordering::Release);
    }

    pub fn for_each(&self, visit: impl Fn(&Array)) {
        self.lock().iter().for_each(|array| visit(array));
    }

    /// A view of the latest one that could be written.
    pub fn last_writable(&self) -> Option<Array> {
        self.lock().iter().rfind(|array| array.flags().is_writable()).map(|array| array.view())
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Arc<Array>>> {
        self.all.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_same_view(a: &Array, b: &Array) -> bool {
    let [x, y] = [a, b].map(|x| (x.shape(), x.strides(), x.byte_offset(), x.dtype(), x.flags()));
    x == y && a.may_share_memory(b)
}
