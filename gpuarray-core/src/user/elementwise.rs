//! Users' elementwise kernels.

use std::cell::RefCell;

use super::language::Lowered;
use super::routine::{Routine, declare};
use super::signature::{Slot, check_parameters};
use super::stores::Written;
use super::{Arguments, Computation, Inputs, Parameter};
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::{Dims, Layout};

/// Statements in [C](crate::kernel#the-language), with any preamble, and how they see 16-bit floats.
/// Any `&str` converts to it.
#[derive(Clone, Copy, Debug)]
pub struct Code<'a> {
    pub(super) text: &'a str,
    pub(super) preamble: &'a str,
    pub(super) converts_f16: bool,
}

impl<'a> Code<'a> {
    /// Statements in which f16 and bf16 parameters are `float` variables, converted as they are
    /// loaded and stored. Otherwise they can only be copied or cast.
    pub fn convert_f16(text: &'a str) -> Self {
        Self { text, preamble: "", converts_f16: true }
    }

    /// The same after `preamble`, whose [functions](crate::kernel#your-own-functions) and
    /// constants it can use.
    ///
    /// ```
    /// use gpuarray::DType::F32;
    /// use gpuarray::kernel::{Code, Elementwise, Parameter};
    /// let preamble = "float mix(float a, float b, float t) { return a + (b - a) * t; }";
    /// let code = Code::from("x = mix(10, 20, x)").with_preamble(preamble);
    /// let kernel = Elementwise::new([Parameter::in_out("x", F32)], code)?;
    /// let x = gpuarray::device("cpu")?.from_slice(&[0.0f32, 0.5])?;
    /// assert_eq!(kernel.apply(&x)?[0].to_vec::<f32>()?, [10.0, 15.0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[must_use]
    pub fn with_preamble(self, preamble: &'a str) -> Self {
        Self { preamble, ..self }
    }
}

impl<'a, S: AsRef<str> + ?Sized> From<&'a S> for Code<'a> {
    fn from(text: &'a S) -> Self {
        Self { text: text.as_ref(), preamble: "", converts_f16: false }
    }
}

/// Statements that run once for each element, on any backend, fused with the operations around.
///
/// Each parameter is a variable that holds its element. An output starts as 0.
///
/// ```
/// use gpuarray::DType::F32;
/// use gpuarray::kernel::{Elementwise, Parameter};
/// let leaky = Elementwise::new(
///     [Parameter::output("y", F32), Parameter::input("x", F32), Parameter::scalar("slope", F32)],
///     "y = x > 0 ? x : slope * x",
/// )?;
/// let x = gpuarray::device("cpu")?.from_slice(&[-2.0f32, 3.0])?;
/// assert_eq!(leaky.apply((&x, 0.25))?[0].to_vec::<f32>()?, [-0.5, 3.0]);
/// leaky.call((&x, &x, 0))?;
/// assert_eq!(x.to_vec::<f32>()?, [0.0, 3.0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Elementwise(Computation);

impl Elementwise {
    /// Checks and translates `code`. No device compiles anything until a result is needed.
    ///
    /// # Errors
    /// [`ErrorKind::Compile`](crate::ErrorKind::Compile), with the line and column of a mistake.
    pub fn new<'a>(
        parameters: impl IntoIterator<Item = Parameter>,
        code: impl Into<Code<'a>>,
    ) -> Result<Self> {
        let parameters: Vec<_> = parameters.into_iter().collect();
        if !parameters.iter().any(|parameter| parameter.role.is_written()) {
            bail!(Value, "elementwise kernel: no parameter is written");
        }
        translate("elementwise kernel", parameters, code.into()).map(Self)
    }

    /// The parameters, in the order of a call's arguments.
    pub fn parameters(&self) -> &[Parameter] {
        self.0.parameters()
    }

    /// Writes into the given outputs, which have one shape. The inputs broadcast to it, and are
    /// read as they were before the call. An output that is stored to at computed indices has any
    /// shape, and keeps the elements that are not stored.
    ///
    /// # Errors
    /// If an argument does not fit its parameter, an index is out of range, or a loop is too long.
    /// Nothing is then written.
    pub fn call<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<()> {
        self.0.call(arguments)
    }

    /// Takes only the arguments that are read, and gives a new array for each that is written.
    ///
    /// # Errors
    /// As for [`call`](Self::call), or if the results have no shape from an input, a type or
    /// [`Arguments::with_shape`].
    pub fn apply<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<Vec<Array>> {
        self.0.apply(arguments)
    }
}

impl From<Elementwise> for Computation {
    fn from(kernel: Elementwise) -> Self {
        kernel.0
    }
}

pub(super) fn translate(
    name: &'static str,
    parameters: Vec<Parameter>,
    code: Code,
) -> Result<Computation> {
    check_parameters(&parameters).during(name)?;
    let (mut lowered, found) = lower(&parameters, code, &[]).during(name)?;
    if !found.is_empty() {
        (lowered, _) = lower(&parameters, code, &found).during(name)?;
    }
    let routine = Routine::new(&parameters, lowered);
    Ok(Computation::storing(name, parameters, move |inputs| run(&routine, inputs)))
}

/// Translates `code`, in which the parameters `scattered` are known to be stored to at computed
/// indices. It also gives all that are.
fn lower(
    parameters: &[Parameter],
    code: Code,
    scattered: &[usize],
) -> Result<(Lowered, Vec<usize>)> {
    let builder = RefCell::default();
    let mut lowering = declare(&builder, parameters, code.converts_f16);
    scattered.iter().for_each(|&k| lowering.scatter(k));
    lowering.include(code.preamble)?;
    lowering.run(code.text)?;
    let scattered = lowering.scattered_parameters();
    let is_whole = |k: &usize| parameters[*k].role.is_written() && !scattered.contains(k);
    let results: Vec<_> =
        (0..parameters.len()).filter(is_whole).map(|k| lowering.value(k)).collect();
    Ok((lowering.finish(&results), scattered))
}

fn run(routine: &Routine, inputs: &Inputs) -> Result<Vec<Written>> {
    let parameters = inputs.parameters;
    let written = (0..parameters.len()).filter(|&k| parameters[k].role.is_written());
    if written.clone().next().is_none() {
        return Ok(Vec::new());
    }
    let is_whole = |k| routine.scattered_as(k).is_none();
    let (shape, layouts) = result_layouts(inputs, is_whole, |shape| routine.layout(inputs, shape))?;
    let prepared = routine.prepare(inputs, &shape)?;
    let mut whole = prepared.results(&layouts)?.into_iter();
    let result = |k| match routine.scattered_as(k) {
        Some(number) => prepared.stores(number),
        None => Ok(Written::Whole(whole.next().expect("each other output has a result"))),
    };
    written.map(result).collect()
}

/// The elements' shape, and the dtype and layout for each written parameter that `is_whole`.
/// `broadcast` gives the layout that suits the inputs, over those outputs' shape if that is known.
pub(super) fn result_layouts(
    &Inputs { parameters, slots, .. }: &Inputs,
    is_whole: impl Fn(usize) -> bool,
    broadcast: impl FnOnce(Option<&[usize]>) -> Result<Layout>,
) -> Result<(Dims, Vec<(DType, Layout)>)> {
    let written = (0..parameters.len()).filter(|&k| parameters[k].role.is_written() && is_whole(k));
    let written = written.map(|k| (&parameters[k], &slots[k]));
    let given = written.clone().find_map(|(_, slot)| slot.target).map(Array::shape);
    let declared = written.clone().find_map(|(parameter, _)| parameter.array_type.shape());
    let layout = broadcast(given.or(declared.as_deref()))?;
    let result = |(parameter, slot): (&Parameter, &Slot)| {
        // A target of another shape is refused once the results are checked.
        let target = slot.target.filter(|target| target.shape() == &layout.shape[..]);
        let strides = target.map_or(&layout.strides[..], Array::strides);
        (parameter.dtype(), Layout::dense_like(&layout.shape, &[strides]))
    };
    let layouts = written.map(result).collect();
    Ok((layout.shape, layouts))
}
