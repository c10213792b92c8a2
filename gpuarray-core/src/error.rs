//! The one error type. Each message names the operation, the offending values and any remedy.

use std::fmt;

/// The result of a fallible gpuarray call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong, for callers that handle some failures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Shapes that do not fit together, or a shape that no array can have.
    Shape,
    /// An axis that the array does not have.
    Axis,
    /// An index out of range, or a malformed index expression.
    Index,
    /// An unknown dtype, or one that the operation does not take.
    DType,
    /// An integer scalar that does not fit the array's dtype.
    Overflow,
    /// Any other invalid argument.
    Value,
    /// A write to a read-only view.
    ReadOnly,
    /// A device that cannot be opened, or arrays on different devices.
    Device,
    /// Something that this device cannot do, such as f64 arithmetic.
    Unsupported,
    /// The device or the host is out of memory. Every array keeps its contents.
    OutOfMemory,
    /// A kernel did not compile.
    Compile,
    /// The driver reported a failure.
    Driver,
    /// A file could not be read or written.
    Io,
    /// A file's contents are not valid.
    Format,
    /// A matrix that should be square, regular or positive definite and is not, or whose eigenvalues
    /// cannot be found.
    LinAlg,
    /// The caller stopped the call, which only the Python module does.
    #[doc(hidden)]
    Interrupted,
}

/// A failed gpuarray call.
#[derive(thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Details>);

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct Details {
    kind: ErrorKind,
    message: String,
    source: Option<std::io::Error>,
}

impl Error {
    /// Makes an error, as a backend does to report a failure.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), source: None }))
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub(crate) fn io(source: std::io::Error) -> Self {
        let message = source.to_string();
        Self(Box::new(Details { kind: ErrorKind::Io, message, source: Some(source) }))
    }

    /// The same kind and message, for a failure that is reported more than once.
    pub(crate) fn repeated(&self) -> Self {
        Self::new(self.kind(), self.to_string())
    }

    /// Puts the operation's name in front of the message.
    #[cold]
    pub(crate) fn during(mut self, operation: impl fmt::Display) -> Self {
        self.0.message = format!("{operation}: {}", self.0.message);
        self
    }
}

/// Shows the message, since this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} ({:?})", self.kind())
    }
}

/// Lets lower layers fail without knowing which operation called them.
pub trait During {
    /// Puts the name of `operation` at the head of an error.
    fn during(self, operation: &str) -> Self;
}

impl<T> During for Result<T> {
    #[inline]
    fn during(self, operation: &str) -> Self {
        self.map_err(|error| error.during(operation))
    }
}

/// The value of an operator, or a panic at the user's line.
#[track_caller]
pub(crate) fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($message)+))
    };
}

macro_rules! bail {
    ($($error:tt)+) => { return Err($crate::error::error!($($error)+)) };
}

pub(crate) use {bail, error};
