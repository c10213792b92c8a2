//! A function of arrays with a typed signature.

use std::fmt;
use std::sync::Arc;

use super::signature::{Guide, Slot, bind, check_parameters, find};
use super::stores::{Written, write_all};
use super::{Arguments, Parameter};
use crate::array::{Arg, Array};
use crate::device::Device;
use crate::dtype::Scalar;
use crate::error::{During, Result, bail, error};
use crate::layout::Tuple;
use crate::ops::random::Generator;

/// Makes a deferred result for each written parameter, from the arguments.
type Run = dyn Fn(&Inputs) -> Result<Vec<Written>> + Send + Sync;

/// An operation with named, typed parameters, to which [`Transformation`](super::Transformation)s
/// can be [connected](Self::connect).
///
/// It is ordinary deferred array code, so all its parts fuse where they can, and calls with new
/// arrays and scalars compile nothing more.
#[derive(Clone)]
pub struct Computation {
    pub(super) name: &'static str,
    pub(super) parameters: Arc<[Parameter]>,
    pub(super) function: Arc<Run>,
}

/// The arguments that a [`Computation::new`] reads, by name.
pub struct Inputs<'a> {
    pub(super) parameters: &'a [Parameter],
    pub(super) slots: &'a [Slot<'a>],
    pub(super) device: Device,
    pub(super) guide: Guide<'a>,
}

impl<'a> Inputs<'a> {
    /// The array for an input, which has passed its type's check.
    ///
    /// # Errors
    /// Unless `name` is an array that is read.
    pub fn array(&self, name: &str) -> Result<&'a Array> {
        let array = self.slots[find(self.parameters, name)?].array();
        array.ok_or_else(|| error!(Value, "`{name}` is not an array that is read"))
    }

    /// The number for a scalar, rounded to its dtype.
    ///
    /// # Errors
    /// Unless `name` is a scalar.
    pub fn scalar(&self, name: &str) -> Result<Scalar> {
        match self.slots[find(self.parameters, name)?].value {
            Some(Arg::Scalar(value)) => Ok(value.scalar()),
            _ => bail!(Value, "`{name}` is not a scalar"),
        }
    }

    /// A stream to draw from, for a generator. Each that is asked for is independent of the rest.
    ///
    /// # Errors
    /// Unless `name` is a generator.
    pub fn generator(&self, name: &str) -> Result<Generator> {
        match self.slots[find(self.parameters, name)?].streams {
            Some(streams) => Ok(streams.take()),
            None => bail!(Value, "`{name}` is not a generator"),
        }
    }

    /// The device of the call.
    pub fn device(&self) -> Device {
        self.device
    }

    /// The shape that the call was [given](Arguments::with_shape), if any.
    pub fn shape(&self) -> Option<&'a [usize]> {
        self.guide.shape
    }
}

impl fmt::Debug for Inputs<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Inputs").field(&self.parameters).finish()
    }
}

impl Computation {
    /// A composition of your own. `function` gives an array for each written parameter, in order,
    /// and may use any operation or other computation.
    ///
    /// ```
    /// use gpuarray::DType::F64;
    /// use gpuarray::kernel::{Computation, Parameter};
    /// let centre = Computation::new(
    ///     [Parameter::output("centred", F64), Parameter::input("x", F64)],
    ///     |inputs| Ok(vec![inputs.array("x")? - inputs.array("x")?.mean(..)?]),
    /// )?;
    /// let x = gpuarray::device("cpu")?.from_slice(&[1.0, 5.0])?;
    /// assert_eq!(centre.apply(&x)?[0].to_vec::<f64>()?, [-2.0, 2.0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn new(
        parameters: impl IntoIterator<Item = Parameter>,
        function: impl Fn(&Inputs) -> Result<Vec<Array>> + Send + Sync + 'static,
    ) -> Result<Self> {
        let parameters: Vec<_> = parameters.into_iter().collect();
        check_parameters(&parameters).during("computation")?;
        Ok(Self::of("computation", parameters, move |inputs| {
            // A result that is a view of an input would change as the outputs are written.
            function(inputs)?.iter().map(|result| result.cast(result.dtype())).collect()
        }))
    }

    pub(super) fn of(
        name: &'static str,
        parameters: Vec<Parameter>,
        function: impl Fn(&Inputs) -> Result<Vec<Array>> + Send + Sync + 'static,
    ) -> Self {
        Self::storing(name, parameters, move |inputs| {
            Ok(function(inputs)?.into_iter().map(Written::Whole).collect())
        })
    }

    pub(super) fn storing(
        name: &'static str,
        parameters: Vec<Parameter>,
        function: impl Fn(&Inputs) -> Result<Vec<Written>> + Send + Sync + 'static,
    ) -> Self {
        Self { name, parameters: parameters.into(), function: Arc::new(function) }
    }

    /// The signature, in the order of a call's arguments.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// Writes the results into the given outputs. The inputs are read as they were before the
    /// call, so they may be outputs too.
    ///
    /// # Errors
    /// If an argument does not fit its parameter, or a result its output. Nothing is then written.
    pub fn call<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<()> {
        let call = |arguments: &Arguments| {
            let (device, slots) = bind(&self.parameters, arguments, true)?;
            let targets = slots.iter().filter_map(|slot| slot.target);
            let results = self.run(device, &slots, arguments.guide())?;
            write_all(targets.zip(results).collect())
        };
        arguments.into().used_for(call).during(self.name)
    }

    /// Takes only the arguments that are read, and gives a new array for each that is written.
    ///
    /// # Errors
    /// As for [`call`](Self::call).
    pub fn apply<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<Vec<Array>> {
        let apply = |arguments: &Arguments| {
            let (device, slots) = bind(&self.parameters, arguments, false)?;
            let results = self.run(device, &slots, arguments.guide())?;
            results.into_iter().map(Written::into_array).collect()
        };
        arguments.into().used_for(apply).during(self.name)
    }

    /// The results, checked against their parameters and targets.
    pub(super) fn run(&self, device: Device, slots: &[Slot], guide: Guide) -> Result<Vec<Written>> {
        let written = self.parameters.iter().zip(slots).filter(|(p, _)| p.role.is_written());
        let results =
            (self.function)(&Inputs { parameters: &self.parameters, slots, device, guide })?;
        let count = written.clone().count();
        if results.len() != count {
            bail!(Value, "expected {count} results, but the function gave {}", results.len());
        }
        for ((Parameter { name, array_type, .. }, slot), result) in
            written.zip(results.iter().map(Written::outline))
        {
            let checked = array_type.check(result).and_then(|()| result.check_on(device));
            checked.map_err(|error| error.during(format_args!("the result for `{name}`")))?;
            if let Some(target) = slot.target.filter(|target| target.shape() != result.shape()) {
                let (given, needed) = (Tuple(target.shape()), Tuple(result.shape()));
                bail!(Shape, "`{name}` has the shape {given}, but its result has {needed}");
            }
        }
        Ok(results)
    }
}

impl fmt::Debug for Computation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Computation").field(&self.parameters).finish()
    }
}
