//! One named parameter of a kernel or computation.

use super::ArrayType;
use crate::dtype::{DType, Scalar};

/// What a kernel does with a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// An array that it reads.
    Input,
    /// An array that it writes.
    Output,
    /// An array that it reads and writes.
    InOut,
    /// A number, which can change from call to call without a compile.
    Scalar,
    /// A [`Generator`](crate::random::Generator) that it draws from.
    Generator,
}

impl Role {
    pub(crate) fn is_read(self) -> bool {
        self != Self::Output
    }

    pub(crate) fn is_written(self) -> bool {
        matches!(self, Self::Output | Self::InOut)
    }
}

/// A name, a role and a type.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub(super) name: String,
    pub(super) role: Role,
    pub(super) array_type: ArrayType,
    pub(super) default: Option<Scalar>,
}

impl Parameter {
    fn new(name: impl Into<String>, role: Role, array_type: impl Into<ArrayType>) -> Self {
        Self { name: name.into(), role, array_type: array_type.into(), default: None }
    }

    /// An array that is read.
    pub fn input(name: impl Into<String>, array_type: impl Into<ArrayType>) -> Self {
        Self::new(name, Role::Input, array_type)
    }

    /// An array that is written.
    pub fn output(name: impl Into<String>, array_type: impl Into<ArrayType>) -> Self {
        Self::new(name, Role::Output, array_type)
    }

    /// An array that is read and written.
    pub fn in_out(name: impl Into<String>, array_type: impl Into<ArrayType>) -> Self {
        Self::new(name, Role::InOut, array_type)
    }

    /// A number.
    pub fn scalar(name: impl Into<String>, dtype: DType) -> Self {
        Self::new(name, Role::Scalar, dtype)
    }

    /// A number that a call may leave out, if it leaves out all later parameters too.
    pub fn scalar_or(name: impl Into<String>, dtype: DType, default: impl Into<Scalar>) -> Self {
        Self { default: Some(default.into()), ..Self::scalar(name, dtype) }
    }

    /// A [`Generator`](crate::random::Generator) for [random draws](crate::kernel#random-draws).
    /// A call takes it as `&mut`, and moves it on unless the call fails.
    ///
    /// ```
    /// use gpuarray::kernel::{Elementwise, Parameter};
    /// use gpuarray::{DType::F32, random::Generator};
    /// let parameters = [Parameter::in_out("x", F32), Parameter::generator("rng")];
    /// let dropout = Elementwise::new(parameters, "x = uniform(rng) < 0.25f ? 0 : x / 0.75f")?;
    /// let cpu = gpuarray::device("cpu")?;
    /// let (x, mut rng) = (cpu.ones(10_000, F32)?, Generator::new(cpu, 7));
    /// dropout.call((&x, &mut rng))?;
    /// assert!((x.mean(..)?.item::<f32>()? - 1.0).abs() < 0.03);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn generator(name: impl Into<String>) -> Self {
        Self::new(name, Role::Generator, DType::U64)
    }

    /// The name by which code and connections refer to it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is read, written, both, a number or a generator.
    pub fn role(&self) -> Role {
        self.role
    }

    /// The dtype of its elements, or of the number. A generator has u64.
    pub fn dtype(&self) -> DType {
        self.array_type.dtype
    }

    /// What its array must be. For a number this has only the dtype.
    pub fn array_type(&self) -> &ArrayType {
        &self.array_type
    }

    /// The number that a call may leave out.
    pub fn default_value(&self) -> Option<Scalar> {
        self.default
    }
}
