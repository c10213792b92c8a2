//! Per-element code to connect to a computation, and Reikna's ready-made kinds of it.

use super::elementwise::translate;
use super::signature::{Slot, find, scalar_of};
use super::{ArrayType, Code, Computation, Inputs, Parameter, Role};
use crate::array::Arg;
use crate::dtype::{DType, Scalar};
use crate::error::{During, Result, bail};

/// An [`Elementwise`](super::Elementwise) kernel that is made to be
/// [connected](Computation::connect), and then becomes part of a computation's loads or stores.
///
/// The ready-made ones have the parameters `output`, `input` and `param`, in that order, unless
/// they say otherwise. They compute with C's conversions, and keep the array's dtype.
///
/// ```
/// use gpuarray::DType::F32;
/// use gpuarray::kernel::{Computation, Parameter, Transformation};
/// let relu = Transformation::new(
///     [Parameter::output("y", F32), Parameter::input("product", F32)],
///     "y = fmax(product, 0)",
/// )?;
/// let layer = Computation::matmul(F32, F32)?.connect("output", &relu, "product", &[])?;
/// let a = gpuarray::device("cpu")?.from_slice(&[1.0f32, -1.0, 0.0, 2.0])?.reshape((2, 2))?;
/// assert_eq!(layer.apply((&a, &a))?[0].to_vec::<f32>()?, [1.0, 0.0, 0.0, 4.0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Transformation(pub(super) Computation);

impl Transformation {
    /// Checks and translates `code`. The parameters are inputs, outputs, scalars and generators.
    ///
    /// # Errors
    /// [`ErrorKind::Compile`](crate::ErrorKind::Compile), with the line and column of a mistake.
    pub fn new<'a>(
        parameters: impl IntoIterator<Item = Parameter>,
        code: impl Into<Code<'a>>,
    ) -> Result<Self> {
        let parameters: Vec<_> = parameters.into_iter().collect();
        if let Some(both) = parameters.iter().find(|parameter| parameter.role == Role::InOut) {
            bail!(Value, "transformation: `{}` must be an input or an output, not both", both.name);
        }
        translate("transformation", parameters, code.into()).map(Self)
    }

    /// The parameters, any array among which can be the connector.
    pub fn parameters(&self) -> &[Parameter] {
        self.0.parameters()
    }

    /// The same with `value` in the place of the scalar parameter `name`.
    ///
    /// # Errors
    /// Unless `name` is a scalar whose dtype holds `value`.
    pub fn with_constant(&self, name: &str, value: impl Into<Scalar>) -> Result<Self> {
        let (inner, mut parameters) = (self.0.clone(), self.parameters().to_vec());
        let at = find(&parameters, name).during("with_constant")?;
        let Parameter { role: Role::Scalar, array_type, .. } = parameters.remove(at) else {
            bail!(Value, "with_constant: `{name}` is not a scalar")
        };
        let value = scalar_of(value.into(), array_type.dtype).during("with_constant")?;
        Ok(Self(Computation::storing(inner.name, parameters, move |inputs| {
            let (mut parameters, mut slots) = (inputs.parameters.to_vec(), inputs.slots.to_vec());
            parameters.insert(at, inner.parameters[at].clone());
            slots.insert(at, Slot { value: Some(Arg::Scalar(value)), ..Slot::default() });
            (inner.function)(&Inputs { parameters: &parameters, slots: &slots, ..*inputs })
        })))
    }

    /// An `output` of `dtype` that is `value`, an expression of `input` and `param`.
    fn formula(input: ArrayType, dtype: DType, param: DType, value: &str) -> Result<Self> {
        let output = Parameter::output("output", input.with_dtype(dtype));
        let parameters =
            [output, Parameter::input("input", input), Parameter::scalar("param", param)];
        Self::new(parameters, Code::convert_f16(&format!("output = {value}")))
    }

    fn arithmetic(array_type: ArrayType, operator: char, param: DType) -> Result<Self> {
        let dtype = array_type.dtype;
        Self::formula(array_type, dtype, param, &format!("input {operator} param"))
    }

    /// The constant is weak, as beside any array.
    fn with_number(array_type: ArrayType, operator: char, value: Scalar) -> Result<Self> {
        let param = value.promote(array_type.dtype).widened();
        Self::arithmetic(array_type, operator, param)?.with_constant("param", value)
    }

    /// `output = input`.
    pub fn copy(array_type: impl Into<ArrayType>) -> Result<Self> {
        let array_type = array_type.into();
        Self::copy_broadcasted(array_type.clone(), array_type)
    }

    /// `output = input`, where the input broadcasts to the output's shape.
    pub fn copy_broadcasted(
        output: impl Into<ArrayType>,
        input: impl Into<ArrayType>,
    ) -> Result<Self> {
        let parameters = [Parameter::output("output", output), Parameter::input("input", input)];
        Self::new(parameters, "output = input")
    }

    /// `output = input`, as `astype` converts it. Complex to real is refused.
    pub fn cast(input: impl Into<ArrayType>, dtype: DType) -> Result<Self> {
        let input = input.into();
        if input.dtype.is_complex() && !dtype.is_complex() {
            bail!(DType, "cast: {dtype} cannot hold {}; use `split_complex`", input.dtype);
        }
        let output = Parameter::output("output", input.with_dtype(dtype));
        let code = format!("output = ({})input", dtype.c_name());
        Self::new([output, Parameter::input("input", input)], &code)
    }

    /// `output = input + param`.
    pub fn add_param(array_type: impl Into<ArrayType>, param: DType) -> Result<Self> {
        Self::arithmetic(array_type.into(), '+', param)
    }

    /// `output = input * param`.
    pub fn mul_param(array_type: impl Into<ArrayType>, param: DType) -> Result<Self> {
        Self::arithmetic(array_type.into(), '*', param)
    }

    /// `output = input / param`.
    pub fn div_param(array_type: impl Into<ArrayType>, param: DType) -> Result<Self> {
        Self::arithmetic(array_type.into(), '/', param)
    }

    /// `output = input + value`.
    pub fn add_const(array_type: impl Into<ArrayType>, value: impl Into<Scalar>) -> Result<Self> {
        Self::with_number(array_type.into(), '+', value.into())
    }

    /// `output = input * value`.
    pub fn mul_const(array_type: impl Into<ArrayType>, value: impl Into<Scalar>) -> Result<Self> {
        Self::with_number(array_type.into(), '*', value.into())
    }

    /// `output = input / value`.
    pub fn div_const(array_type: impl Into<ArrayType>, value: impl Into<Scalar>) -> Result<Self> {
        Self::with_number(array_type.into(), '/', value.into())
    }

    /// `output = |input|` to the power `param`, for floating-point input. The output is real.
    pub fn norm_param(input: impl Into<ArrayType>) -> Result<Self> {
        let input = input.into();
        let real = input.dtype.real_for()?;
        let power = "param == 2 ? norm(input) : pow(abs(input), param)";
        Self::formula(input, real, real.widened(), power)
    }

    /// [`norm_param`](Self::norm_param) with a fixed `order`.
    pub fn norm_const(input: impl Into<ArrayType>, order: f64) -> Result<Self> {
        Self::norm_param(input)?.with_constant("param", order)
    }

    /// The outputs `real` and `imag` of the complex `input`.
    pub fn split_complex(input: impl Into<ArrayType>) -> Result<Self> {
        let input = input.into();
        let parts = ["real", "imag"].map(|name| Parameter::output(name, part_of(&input)));
        let parameters = parts.into_iter().chain([Parameter::input("input", input)]);
        Self::new(parameters, "real = input.x; imag = input.y")
    }

    /// The complex `output` of the inputs `real` and `imag`.
    pub fn combine_complex(output: impl Into<ArrayType>) -> Result<Self> {
        let output = output.into();
        let parts = ["real", "imag"].map(|name| Parameter::input(name, part_of(&output)));
        let parameters = [Parameter::output("output", output)].into_iter().chain(parts);
        Self::new(parameters, "output = complex(real, imag)")
    }

    /// Only an `input`, so that an output connected to it is not stored.
    pub fn ignore(input: impl Into<ArrayType>) -> Result<Self> {
        Self::new([Parameter::input("input", input)], "")
    }

    /// `output = param`, with no input. It or what it feeds must have a fixed shape.
    pub fn broadcast_param(output: impl Into<ArrayType>) -> Result<Self> {
        let output = Parameter::output("output", output);
        let param = Parameter::scalar("param", output.dtype());
        Self::new([output, param], "output = param")
    }

    /// [`broadcast_param`](Self::broadcast_param) with a fixed `value`.
    pub fn broadcast_const(output: impl Into<ArrayType>, value: impl Into<Scalar>) -> Result<Self> {
        Self::broadcast_param(output)?.with_constant("param", value)
    }
}

fn part_of(complex: &ArrayType) -> ArrayType {
    complex.with_dtype(complex.dtype.real_part())
}

/// The transformation by itself, as Reikna's `PureParallel.from_trf`.
impl From<Transformation> for Computation {
    fn from(transformation: Transformation) -> Self {
        transformation.0
    }
}
