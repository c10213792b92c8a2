//! The elements that a mask chooses, before anything has asked how many there are.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::array::Array;
use crate::error::Result;

/// A flat array whose length is not yet known. Later writes to what it was made of leave it alone.
pub(crate) struct Uncounted(Mutex<State>);

enum State {
    /// Deferred copies of the values and the mask.
    Parts([Array; 2]),
    Counted(Array),
}

impl Uncounted {
    /// The `values` where `mask`, which is bool and has their shape, is true, in C order.
    pub fn new(values: &Array, mask: &Array) -> Result<Self> {
        mask.check_on(values.device())?;
        Ok(Self(Mutex::new(State::Parts([values.cast(values.dtype())?, mask.cast(mask.dtype())?]))))
    }

    /// The values and the mask as they were, unless they have been counted.
    pub fn parts(&self) -> Option<[Array; 2]> {
        match &*self.state() {
            State::Parts(parts) => Some(parts.each_ref().map(Array::view)),
            State::Counted(_) => None,
        }
    }

    /// The chosen elements. Every call gives a view of the same storage.
    pub fn counted(&self) -> Result<Array> {
        // The lock is not held through the wait, so two threads may both count. The first one wins.
        let packed = self.parts().map(|[values, mask]| values.compress(&mask)).transpose()?;
        let mut state = self.state();
        if let State::Counted(earlier) = &*state {
            return Ok(earlier.view());
        }
        let packed = packed.expect("it had its parts before too");
        let parts = std::mem::replace(&mut *state, State::Counted(packed.view()));
        // Dropping an array can run another library's code, which must not find this locked.
        drop((state, parts));
        Ok(packed)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Array {
    /// Whether the two certainly have the same shape, dtype and elements. It computes nothing.
    pub(crate) fn has_same_elements_as(&self, other: &Array) -> bool {
        (self.device(), self.dtype(), self.shape())
            == (other.device(), other.dtype(), other.shape())
            && {
                let engine = self.device().lock();
                let input = |a: &Array| engine.input(a.cell(), a.dtype(), a.layout().squeezed());
                engine.are_equal(&input(self), &input(other))
            }
    }
}
