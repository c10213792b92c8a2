//! Matches a call's arguments to parameters.

use super::argument::{Given, KernelArgument, Streams};
use super::language::check_name;
use super::{Parameter, Role};
use crate::array::{Arg, Array, Operand, Term};
use crate::device::Device;
use crate::dtype::{Constant, DType, Kind, Scalar};
use crate::error::{During, Result, bail, error};
use crate::layout::{Dims, Shape};
use crate::ops::random::Generator;

/// The most parameters that a kernel may have. Each takes room among a launch's arguments.
const MOST_PARAMETERS: usize = 32;

/// A call's arguments in order: one array, a tuple such as `(&out, &x, 0.5, &mut rng)`, a `Vec` of
/// [`Operand`]s, or what is collected from [`KernelArgument`]s.
#[derive(Debug)]
pub struct Arguments<'a> {
    pub(super) operands: Vec<KernelArgument<'a>>,
    shape: Option<Dims>,
    device: Option<Device>,
}

// A generator's state is one counter, which no panic can leave half changed.
impl std::panic::UnwindSafe for Arguments<'_> {}

impl Arguments<'_> {
    /// The same for a kernel that runs over `shape`, to which its inputs broadcast. A kernel needs
    /// this if all its inputs are subscripted, or it has none, unless an output tells it.
    ///
    /// A connected transformation takes the shape only if nothing else gives it one.
    ///
    /// ```
    /// use gpuarray::DType::I32;
    /// use gpuarray::kernel::{Arguments, Elementwise, Parameter};
    /// let parameters = [Parameter::output("y", I32), Parameter::input("x", I32)];
    /// let pairs = Elementwise::new(parameters, "y = x[2 * i] + x[2 * i + 1]")?;
    /// let x = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 4])?;
    /// assert_eq!(pairs.apply(Arguments::from(&x).with_shape(2)?)?[0].to_vec::<i32>()?, [3, 7]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    ///
    /// # Errors
    /// If no array could have `shape`.
    pub fn with_shape(self, shape: impl Into<Shape>) -> Result<Self> {
        Ok(Self { shape: Some(shape.into().resolve(DType::Bool).during("with_shape")?), ..self })
    }

    /// The same for a call on `device`, which one without arrays needs.
    #[must_use]
    pub fn on(self, device: Device) -> Self {
        Self { device: Some(device), ..self }
    }

    /// Makes a call with them. The generators move on only if it succeeds.
    pub(super) fn used_for<T>(mut self, call: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let result = call(&self)?;
        self.operands.iter_mut().for_each(KernelArgument::advance);
        Ok(result)
    }

    pub(super) fn guide(&self) -> Guide<'_> {
        Guide { shape: self.shape.as_deref(), is_binding: true }
    }
}

/// The shape that a call asks a kernel to run over.
#[derive(Clone, Copy)]
pub(super) struct Guide<'a> {
    pub shape: Option<&'a [usize]>,
    /// Otherwise it counts only if no array or type gives one.
    pub is_binding: bool,
}

impl<'a> From<Vec<Operand<'a>>> for Arguments<'a> {
    fn from(operands: Vec<Operand<'a>>) -> Self {
        operands.into_iter().map(KernelArgument::from).collect()
    }
}

impl<'a> FromIterator<KernelArgument<'a>> for Arguments<'a> {
    fn from_iter<I: IntoIterator<Item = KernelArgument<'a>>>(arguments: I) -> Self {
        Self { operands: arguments.into_iter().collect(), shape: None, device: None }
    }
}

impl<'a> From<&'a mut Generator> for Arguments<'a> {
    fn from(generator: &'a mut Generator) -> Self {
        Self::from((generator,))
    }
}

impl<'a> From<&'a Array> for Arguments<'a> {
    fn from(array: &'a Array) -> Self {
        Self::from(vec![array.into()])
    }
}

macro_rules! from_tuples {
    ($($first:ident $($rest:ident)*)?) => {
        impl<'a, $($first: Into<KernelArgument<'a>>, $($rest: Into<KernelArgument<'a>>),*)?>
            From<($($first, $($rest),*)?)> for Arguments<'a>
        {
            #[allow(non_snake_case)]
            fn from(($($first, $($rest),*)?): ($($first, $($rest),*)?)) -> Self {
                let operands = vec![$($first.into(), $($rest.into()),*)?];
                Self { operands, shape: None, device: None }
            }
        }
        $(from_tuples!($($rest)*);)?
    };
}
from_tuples!(A B C D E F G H I J K L);

/// What a call has for one parameter.
#[derive(Clone, Copy, Default)]
pub(super) struct Slot<'a> {
    /// What is read.
    pub value: Option<Arg<'a>>,
    /// Where its result will go.
    pub target: Option<&'a Array>,
    /// The array that was given, even to a part of a computation that does not read it.
    pub given: Option<&'a Array>,
    /// What a generator gives the call.
    pub streams: Option<&'a Streams>,
}

impl<'a> Slot<'a> {
    pub fn array(self) -> Option<&'a Array> {
        if let Some(Arg::Array(array)) = self.value { Some(array) } else { None }
    }
}

pub(super) fn check_parameters(parameters: &[Parameter]) -> Result<()> {
    if parameters.len() > MOST_PARAMETERS {
        bail!(
            Value,
            "there are {} parameters, and the limit is {MOST_PARAMETERS}",
            parameters.len()
        );
    }
    check_names(parameters.iter().map(Parameter::name))?;
    for parameter in parameters {
        parameter.default.map(|value| scalar_of(value, parameter.dtype())).transpose()?;
    }
    Ok(())
}

pub(super) fn check_names<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Result<()> {
    for (number, name) in names.clone().enumerate() {
        check_name(name)?;
        if names.clone().take(number).any(|earlier| earlier == name) {
            bail!(Value, "the name `{name}` is given twice");
        }
    }
    Ok(())
}

pub(super) fn find(parameters: &[Parameter], name: &str) -> Result<usize> {
    let found = parameters.iter().position(|parameter| parameter.name == name);
    found.ok_or_else(|| error!(Value, "there is no `{name}` among ({})", listed(parameters.iter())))
}

fn listed<'a>(parameters: impl Iterator<Item = &'a Parameter>) -> String {
    parameters.map(Parameter::name).collect::<Vec<_>>().join(", ")
}

/// Checks `arguments` against the parameters: all of them if the call `writes`, else those read.
pub(super) fn bind<'a>(
    parameters: &[Parameter],
    arguments: &'a Arguments,
    writes: bool,
) -> Result<(Device, Vec<Slot<'a>>)> {
    let is_given = |parameter: &&Parameter| writes || parameter.role.is_read();
    let miscounted = || {
        let (names, count) = (listed(parameters.iter().filter(is_given)), arguments.operands.len());
        error!(Value, "expected the arguments ({names}), but got {count}")
    };
    let (mut terms, mut slots) = (arguments.operands.iter(), Vec::new());
    for parameter in parameters {
        slots.push(match is_given(&parameter) {
            true => {
                let slot = match (terms.next(), parameter.default) {
                    (Some(KernelArgument(Given::Operand(given))), _) => {
                        slot(parameter, given.term(), writes)
                    }
                    (Some(KernelArgument(Given::Generator(_, streams))), _) => {
                        drawing_slot(parameter, streams)
                    }
                    (None, Some(default)) => slot(parameter, Term::Scalar(default), writes),
                    (None, None) => return Err(miscounted()),
                };
                slot.map_err(|error| error.during(format_args!("`{}`", parameter.name)))?
            }
            false => Slot::default(),
        });
    }
    if terms.next().is_some() {
        return Err(miscounted());
    }
    let mut arrays = slots.iter().filter_map(|slot| slot.array().or(slot.target));
    let declared = || parameters.iter().find_map(|parameter| parameter.array_type.device);
    let device = arguments.device.or_else(|| arrays.next().map(Array::device)).or_else(declared);
    let mut drawing = slots.iter().filter_map(|slot| slot.streams).map(Streams::device);
    let device = device.or_else(|| drawing.next());
    let device = device.ok_or_else(|| {
        error!(Value, "no argument or type says which device; give one with `Arguments::on`")
    })?;
    arrays.try_for_each(|array| array.check_on(device))?;
    if let Some(other) = drawing.find(|&other| other != device) {
        bail!(Device, "the generator is on {other}, and the call on {device}; use its `to_device`");
    }
    Ok((device, slots))
}

fn drawing_slot<'a>(parameter: &Parameter, streams: &'a Streams) -> Result<Slot<'a>> {
    match parameter.role {
        Role::Generator => Ok(Slot { streams: Some(streams), ..Slot::default() }),
        Role::Scalar => bail!(DType, "expected a number, but got a generator"),
        _ => bail!(DType, "expected an array, but got a generator"),
    }
}

fn slot<'a>(parameter: &Parameter, term: Term<'a>, writes: bool) -> Result<Slot<'a>> {
    match (term, parameter.role) {
        (_, Role::Generator) => bail!(DType, "expected a generator, as in `&mut rng`"),
        (Term::Scalar(value), Role::Scalar) => Ok(Slot {
            value: Some(Arg::Scalar(scalar_of(value, parameter.dtype())?)),
            ..Slot::default()
        }),
        (Term::Scalar(value), _) => bail!(DType, "expected an array, but got the number {value}"),
        (Term::Array(array), Role::Scalar) => bail!(DType, "expected a number, but got {array:?}"),
        (Term::Array(array), role) => {
            parameter.array_type.check(array)?;
            let target = (writes && role.is_written()).then_some(array);
            target.map(Array::check_writable).transpose()?;
            Ok(Slot {
                value: role.is_read().then_some(Arg::Array(array)),
                target,
                given: Some(array),
                streams: None,
            })
        }
    }
}

/// `value` as a scalar argument of `dtype`, which must not cut off a fraction.
pub(super) fn scalar_of(value: Scalar, dtype: DType) -> Result<Constant> {
    if value.default_dtype().kind() >= Kind::Float && !dtype.is_inexact() {
        bail!(DType, "expected {dtype}, but got {value}");
    }
    value.to_constant(dtype)
}
