//! Elementwise kernels in unrestricted C.

use std::sync::Arc;

use super::check_device;
use crate::array::{Arg, Array, Parts, run_task};
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::kernels::{Variable, elementwise_text};
use crate::task::{RawMap, StageBuilder, Task};
use crate::user::elementwise::result_layouts;
use crate::user::routine::broadcast_layout;
use crate::user::signature::check_parameters;
use crate::user::{Arguments, Code, Computation, Inputs, Parameter};

const NAME: &str = "raw elementwise kernel";

/// An [`Elementwise`](crate::kernel::Elementwise) kernel whose code is any CLUDA, after a preamble
/// of macros and `WITHIN_KERNEL` functions. It needs a CUDA or OpenCL device.
///
/// Each parameter is a variable that holds its element. An output starts as 0, and `return;` stores
/// the outputs as they are. It runs at the call, with its deferred inputs fused into it.
///
/// ```no_run
/// use gpuarray::DType::U32;
/// use gpuarray::kernel::{Parameter, RawElementwise};
/// let gcd = RawElementwise::new(
///     [Parameter::output("c", U32), Parameter::input("a", U32), Parameter::input("b", U32)],
///     "WITHIN_KERNEL ga_uint gcd(ga_uint a, ga_uint b) {
///        while (b) { ga_uint rest = a % b; a = b; b = rest; }
///        return a;
///      }",
///     "c = gcd(a, b)",
/// )?;
/// let gpu = gpuarray::default_device()?;
/// let (a, b) = (gpu.from_slice(&[12u32, 35])?, gpu.from_slice(&[42u32])?);
/// // SAFETY: the code ends for every input, and touches only its variables.
/// assert_eq!(unsafe { gcd.apply((&a, &b)) }?[0].to_vec::<u32>()?, [6, 7]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RawElementwise(Computation);

impl RawElementwise {
    /// Checks the parameters. The text is compiled by the first call that has elements, and the
    /// compiler's messages name its parts `preamble` and `code`.
    ///
    /// # Errors
    /// If no parameter is written, or a name is repeated, starts with `ga_`, or is no identifier.
    pub fn new<'a>(
        parameters: impl IntoIterator<Item = Parameter>,
        preamble: &str,
        code: impl Into<Code<'a>>,
    ) -> Result<Self> {
        let (parameters, code): (Vec<_>, Code) = (parameters.into_iter().collect(), code.into());
        check_parameters(&parameters).and(super::check_no_generator(&parameters)).during(NAME)?;
        if !parameters.iter().any(|parameter| parameter.role.is_written()) {
            bail!(Value, "{NAME}: no parameter is written");
        }
        if let Some(name) = parameters.iter().map(Parameter::name).find(|n| n.starts_with("ga_")) {
            bail!(Value, "{NAME}: `{name}` starts with `ga_`, which CLUDA keeps for itself");
        }
        let seen = |dtype: DType| if code.converts_f16 { dtype.widened() } else { dtype };
        let variables = parameters.iter().map(|parameter| Variable {
            name: &parameter.name,
            dtype: seen(parameter.dtype()),
            is_read: parameter.role.is_read(),
            is_written: parameter.role.is_written(),
        });
        let variables: Vec<_> = variables.collect();
        let preamble = match code.preamble {
            "" => preamble.to_owned(),
            more => format!("{preamble}\n{more}"),
        };
        let text: Arc<str> = elementwise_text(&variables, &preamble, code.text).into();
        let dtypes: Vec<_> = variables.iter().map(|variable| variable.dtype).collect();
        Ok(Self(Computation::of(NAME, parameters, move |inputs| run(&text, &dtypes, inputs))))
    }

    /// The parameters, in the order of a call's arguments.
    pub fn parameters(&self) -> &[Parameter] {
        self.0.parameters()
    }

    /// Writes into the given outputs, which have one shape. The inputs broadcast to it, and are
    /// read as they were before the call.
    ///
    /// # Errors
    /// If an argument does not fit its parameter, the text does not compile, or the device is the
    /// CPU. Nothing is then written.
    ///
    /// # Safety
    /// For these arguments the code must end, do nothing that C leaves undefined, touch no memory
    /// but its own variables, and wait at no barrier.
    pub unsafe fn call<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<()> {
        self.0.call(arguments)
    }

    /// Takes only the arguments that are read, and gives a new array for each that is written.
    ///
    /// # Safety
    /// As for [`call`](Self::call).
    pub unsafe fn apply<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<Vec<Array>> {
        self.0.apply(arguments)
    }
}

/// Computes into new arrays, which therefore overlap no input. `dtypes` are the variables'.
fn run(text: &Arc<str>, dtypes: &[DType], inputs: &Inputs) -> Result<Vec<Array>> {
    let &Inputs { parameters, slots, device, .. } = inputs;
    check_device(device, parameters)?;
    let arrays = slots.iter().enumerate().filter_map(|(k, slot)| Some((k, slot.array()?)));
    let arrays: Vec<_> = arrays.collect();
    let layouts =
        result_layouts(inputs, |_| true, |shape| broadcast_layout(inputs, &arrays, shape))?.1;
    let results = layouts.into_iter().map(|(dtype, layout)| device.allocate(layout, dtype));
    let results: Vec<Array> = results.collect::<Result<_>>()?;
    let shape = results[0].shape();

    let loaded = arrays.iter().map(|(_, array)| array.broadcast_to(shape));
    let mut loaded: Vec<Array> = loaded.collect::<Result<_>>()?;
    if loaded.is_empty() {
        // A task takes its shape from an input.
        loaded.push(device.filled_with(0.into(), DType::Bool)?.broadcast_to(shape)?);
    }
    let build = |Parts { mut load, values, targets }: Parts| {
        let (mut values, mut read) = (values.into_iter(), Vec::new());
        for (slot, &dtype) in slots.iter().zip(dtypes) {
            let value = match slot.value {
                Some(Arg::Scalar(number)) => load.expr.scalar(number),
                Some(Arg::Array(_)) => values.next().expect("each array is an input"),
                None => continue,
            };
            read.push(load.expr.cast(value, dtype));
        }
        // The stand-in, if there is one: C has no empty struct.
        read.extend(values);
        let written = parameters.iter().zip(dtypes).filter(|(p, _)| p.role.is_written());
        let mut store = StageBuilder::default();
        let computed = store.expr.arguments(written.map(|(_, &dtype)| dtype));
        targets.into_iter().zip(computed).for_each(|(target, value)| store.write(target, value));
        Task::RawMap(RawMap::new(shape, load.finish(read), store.finish(Vec::new()), text.clone()))
    };
    run_task(&Vec::from_iter(&loaded), &Vec::from_iter(&results), build)?;
    Ok(results)
}
