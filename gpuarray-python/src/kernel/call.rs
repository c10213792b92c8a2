//! A call's arguments, among which generators are lent without being locked.

use gpuarray::Result;
use gpuarray::kernel::{Arguments, KernelArgument};
use pyo3::prelude::*;

use crate::convert::{Ints, Term, extracted};
use crate::device::Place;
use crate::functions::random::{Generator, Loan, Stream};

pub enum Given {
    Term(Term),
    Generator(Stream),
}

extracted!(Given, |object| match object.cast::<Generator>() {
    Ok(generator) => Ok(Self::Generator(generator.get().0.clone())),
    Err(_) => object.extract().map(Self::Term),
});

/// A call's arguments, and any shape and device that it was given.
#[derive(FromPyObject)]
pub struct Call(Vec<Given>, Option<Ints>, Option<Place>);

impl Call {
    /// Runs `work` on the arguments. The GIL must have been released.
    pub fn run<T>(self, work: impl FnOnce(Arguments) -> Result<T>) -> Result<T> {
        let lend = |given: &Given| match given {
            Given::Generator(stream) => Some(stream.lend()),
            Given::Term(_) => None,
        };
        let mut loans: Vec<Loan> = self.0.iter().filter_map(lend).collect();
        let mut copies = loans.iter_mut().map(|loan| &mut loan.copy);
        let arguments = self.0.into_iter().map(|given| match given {
            Given::Term(term) => KernelArgument::from(term),
            Given::Generator(_) => copies.next().expect("each was lent").into(),
        });
        let placed =
            self.2.into_iter().fold(arguments.collect(), |all: Arguments, on| all.on(on.0));
        let result = self.1.into_iter().try_fold(placed, Arguments::with_shape).and_then(work);
        if result.is_err() {
            loans.into_iter().rev().for_each(Loan::cancel);
        }
        result
    }
}
