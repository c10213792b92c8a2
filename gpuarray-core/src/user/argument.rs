//! One argument of a call.

use std::sync::{Mutex, PoisonError};

use crate::array::Operand;
use crate::device::Device;
use crate::ops::random::Generator;

/// An array, a scalar or a `&mut` [`Generator`]. Any of those converts to it.
#[derive(Debug)]
pub struct KernelArgument<'a>(pub(super) Given<'a>);

#[derive(Debug)]
pub(super) enum Given<'a> {
    Operand(Operand<'a>),
    Generator(&'a mut Generator, Streams),
}

impl<'a, T: Into<Operand<'a>>> From<T> for KernelArgument<'a> {
    fn from(operand: T) -> Self {
        Self(Given::Operand(operand.into()))
    }
}

impl<'a> From<&'a mut Generator> for KernelArgument<'a> {
    fn from(generator: &'a mut Generator) -> Self {
        let streams = Streams(Mutex::new(generator.clone().draw_stream()));
        Self(Given::Generator(generator, streams))
    }
}

impl KernelArgument<'_> {
    /// Moves a generator past the draw that a call has used.
    pub(super) fn advance(&mut self) {
        if let Given::Generator(generator, _) = &mut self.0 {
            generator.draw_stream();
        }
    }
}

/// What a call makes of one draw from a generator: a stream for each of its parts that asks.
#[derive(Debug)]
pub(super) struct Streams(Mutex<Generator>);

impl Streams {
    pub fn device(&self) -> Device {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).device()
    }

    pub fn take(&self) -> Generator {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).draw_stream()
    }
}
