//! Lets a second runtime have a backend for a while.

use std::ops::{Deref, DerefMut};
use std::sync::mpsc::{self, Sender};

/// A backend that is there except within [`lend`](Self::lend).
pub(super) struct Lendable<B> {
    backend: Option<B>,
    /// Where a borrowed one goes when it is dropped.
    lender: Option<Sender<B>>,
}

impl<B> Lendable<B> {
    pub fn new(backend: B) -> Self {
        Self { backend: Some(backend), lender: None }
    }

    /// `borrower` must drop what it is given, and must not panic.
    pub fn lend<T>(&mut self, borrower: impl FnOnce(Self) -> T) -> T {
        let (lender, returned) = mpsc::channel();
        let result = borrower(Self { backend: self.backend.take(), lender: Some(lender) });
        self.backend = returned.try_recv().ok();
        result
    }
}

impl<B> Drop for Lendable<B> {
    fn drop(&mut self) {
        if let Some((lender, backend)) = self.lender.take().zip(self.backend.take()) {
            let _ = lender.send(backend);
        }
    }
}

impl<B> Deref for Lendable<B> {
    type Target = B;

    #[inline]
    fn deref(&self) -> &B {
        self.backend.as_ref().expect("a borrower gives it back")
    }
}

impl<B> DerefMut for Lendable<B> {
    #[inline]
    fn deref_mut(&mut self) -> &mut B {
        self.backend.as_mut().expect("a borrower gives it back")
    }
}
