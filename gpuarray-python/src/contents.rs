//! What an `Array` object holds: an array, or a selection that becomes one when it is counted.
//!
//! Invariant: a selection's lock is taken only with the GIL, and nothing waits or is dropped under
//! it. So it cannot deadlock, and a fork finds it free.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use gpuarray::{Array, DType, Device};
use gpuarray_core::internal::Selected;
use pyo3::prelude::*;

use crate::released;

pub enum Contents {
    Array(Array),
    /// Boxed, so that an ordinary array is no larger for it.
    Selection(Box<Selection>),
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
