//! Users' reductions and scans.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use super::language::{Binding, Lowering, Need};
use super::routine::{Routine, declare};
use super::signature::{Guide, Slot, bind, check_names, check_parameters};
use super::{Arguments, Inputs, Parameter};
use crate::array::Array;
use crate::device::Device;
use crate::dtype::{Constant, DType};
use crate::error::{During, Error, Result, bail};
use crate::expr::{Fold, Instr};
use crate::layout::Axes;
use crate::ops::reductions::reduce::fold_axes;
use crate::ops::reductions::scan::{Along, scan};

/// The most accumulators that a reduction may have. They must fit a group's local memory.
const MOST_ACCUMULATORS: usize = 8;

/// One of the values that a [`Reduction`] carries, and gives as a result.
#[derive(Clone, Debug)]
pub struct Accumulator {
    name: String,
    dtype: DType,
    map: String,
    combine: String,
    neutral: String,
}

impl Accumulator {
    /// - `map` is an expression of the parameters, which makes an accumulator of an element.
    /// - `combine` joins `a` and `b`. It finds any accumulator `name` as `a.name` and `b.name`.
    /// - `neutral` is the constant that changes nothing when combined, on either side.
    ///
    /// f16 and bf16, here and in the parameters, are computed as `float`.
    pub fn new(name: &str, dtype: DType, map: &str, combine: &str, neutral: &str) -> Self {
        let [name, map, combine, neutral] = [name, map, combine, neutral].map(String::from);
        Self { name, dtype, map, combine, neutral }
    }

    fn blame(&self, part: &str) -> impl Fn(Error) -> Error {
        move |error| error.during(format_args!("the {part} of `{}`", self.name))
    }

    fn identity(&self, preamble: &str) -> Result<Constant> {
        let builder = RefCell::default();
        let mut lowering = Lowering::new(&builder, false);
        lowering.include(preamble)?;
        let value = lowering.evaluate(&self.neutral, self.dtype.widened())?;
        let program = lowering.finish_proven(&[value])?;
        match program.nodes[program.results[0].index()].instr {
            Instr::Constant(value) => Ok(value),
            _ => bail!(Compile, "`{}` is not a constant", self.neutral),
        }
    }
}

/// Folds elements with an associative operator of your own, on any backend.
///
/// ```
/// use gpuarray::DType::F32;
/// use gpuarray::kernel::{Accumulator, Parameter, Reduction};
/// let range = Reduction::new(
///     [Parameter::input("x", F32)],
///     [
///         Accumulator::new("low", F32, "x", "fmin(a, b)", "INFINITY"),
///         Accumulator::new("high", F32, "x", "fmax(a, b)", "-INFINITY"),
///     ],
/// )?;
/// let x = gpuarray::device("cpu")?.from_slice(&[3.0f32, -1.0, 7.0])?;
/// let ends = range.reduce(&x, ..)?;
/// assert_eq!((ends[0].item::<f32>()?, ends[1].item::<f32>()?), (-1.0, 7.0));
/// assert_eq!(range.scan(&x, 0)?[1].to_vec::<f32>()?, [3.0, 3.0, 7.0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[derive(Clone)]
pub struct Reduction(Arc<Translated>);

struct Translated {
    parameters: Vec<Parameter>,
    /// An output for each accumulator.
    outputs: Vec<Parameter>,
    map: Routine,
    fold: Fold,
}

impl Reduction {
    /// Checks and translates the expressions. The parameters are inputs, scalars and generators.
    ///
    /// # Errors
    /// [`ErrorKind::Compile`](crate::ErrorKind::Compile), with the line and column of a mistake.
    pub fn new(
        parameters: impl IntoIterator<Item = Parameter>,
        accumulators: impl IntoIterator<Item = Accumulator>,
    ) -> Result<Self> {
        Self::with_preamble(parameters, "", accumulators)
    }

    /// The same with [functions](crate::kernel#your-own-functions) and constants that all the
    /// expressions can use.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn with_preamble(
        parameters: impl IntoIterator<Item = Parameter>,
        preamble: &str,
        accumulators: impl IntoIterator<Item = Accumulator>,
    ) -> Result<Self> {
        let (parameters, all): (_, Vec<_>) =
            (parameters.into_iter().collect(), accumulators.into_iter().collect());
        translate(parameters, preamble, &all)
            .map(|parts| Self(Arc::new(parts)))
            .during("reduction kernel")
    }

    /// The parameters, in the order of a call's arguments.
    pub fn parameters(&self) -> &[Parameter] {
        &self.0.parameters
    }

    /// Each accumulator's totals over `axes` of the broadcast inputs, all from one pass. The
    /// operator must also commute.
    ///
    /// # Errors
    /// If an argument does not fit its parameter, the inputs do not broadcast, a load is out of
    /// range, or an axis is out of range or repeated.
    pub fn reduce<'a>(
        &self,
        arguments: impl Into<Arguments<'a>>,
        axes: impl Into<Axes>,
    ) -> Result<Vec<Array>> {
        (arguments.into())
            .used_for(|arguments| self.fold_axes(&self.lift_all(arguments)?, &axes.into()))
            .during("reduction kernel")
    }

    /// Each accumulator's running totals along an axis. `a` always holds the earlier elements.
    ///
    /// # Errors
    /// As for [`reduce`](Self::reduce).
    pub fn scan<'a>(
        &self,
        arguments: impl Into<Arguments<'a>>,
        axis: impl Into<Along>,
    ) -> Result<Vec<Array>> {
        (arguments.into())
            .used_for(|arguments| self.fold_along(&self.lift_all(arguments)?, axis.into()))
            .during("scan kernel")
    }

    pub(super) fn outputs(&self) -> &[Parameter] {
        &self.0.outputs
    }

    fn lift_all(&self, arguments: &Arguments) -> Result<Vec<Array>> {
        let (device, slots) = bind(self.parameters(), arguments, false)?;
        self.lift(device, &slots, arguments.guide())
    }

    /// Each element's accumulators, which will fuse into the fold.
    pub(super) fn lift(&self, device: Device, slots: &[Slot], guide: Guide) -> Result<Vec<Array>> {
        let Translated { map, fold, parameters, .. } = &*self.0;
        fold.combine.nodes.iter().try_for_each(|node| device.info().check_dtype(node.dtype))?;
        let inputs = Inputs { parameters, slots, device, guide };
        let layout = map.layout(&inputs, None)?;
        let results: Vec<_> = fold.dtypes().map(|dtype| (dtype, layout.clone())).collect();
        map.prepare(&inputs, &layout.shape)?.results(&results)
    }

    pub(super) fn fold_axes(&self, lifted: &[Array], axes: &Axes) -> Result<Vec<Array>> {
        fold_axes(&lifted.iter().collect::<Vec<_>>(), axes, &self.0.fold, &self.dtypes())
    }

    pub(super) fn fold_along(&self, lifted: &[Array], along: Along) -> Result<Vec<Array>> {
        let (parts, fold) = (lifted.iter().collect::<Vec<_>>(), self.0.fold.clone());
        scan(&parts, along, fold, &self.dtypes(), |_, parts| parts.into(), |_, state| state.into())
    }

    fn dtypes(&self) -> Vec<DType> {
        self.outputs().iter().map(Parameter::dtype).collect()
    }
}

impl fmt::Debug for Reduction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reduction").field(&self.parameters()).field(&self.outputs()).finish()
    }
}

fn translate(
    parameters: Vec<Parameter>,
    preamble: &str,
    accumulators: &[Accumulator],
) -> Result<Translated> {
    check_parameters(&parameters)?;
    if !(1..=MOST_ACCUMULATORS).contains(&accumulators.len()) {
        let count = accumulators.len();
        bail!(Value, "there are {count} accumulators, but must be 1 to {MOST_ACCUMULATORS}");
    } else if let Some(written) = parameters.iter().find(|parameter| parameter.role.is_written()) {
        bail!(Value, "`{}` is written, but only the accumulators are outputs", written.name);
    }
    check_names(accumulators.iter().map(|accumulator| &accumulator.name[..]))?;
    let builder = RefCell::default();
    let (mut lowering, mut lifted) = (declare(&builder, &parameters, true), Vec::new());
    lowering.include(preamble)?;
    for each in accumulators {
        lifted.push(lowering.evaluate(&each.map, each.dtype.widened()).map_err(each.blame("map"))?);
    }
    let map = Routine::new(&parameters, lowering.finish(&lifted));
    let outputs = accumulators.iter().map(|each| Parameter::output(&each.name, each.dtype));
    Ok(Translated {
        outputs: outputs.collect(),
        map,
        fold: fold_of(preamble, accumulators)?,
        parameters,
    })
}

fn fold_of(preamble: &str, accumulators: &[Accumulator]) -> Result<Fold> {
    let on_side =
        |side| accumulators.iter().map(move |each| (format!("{side}.{}", each.name), each));
    let members: Vec<_> = on_side("a").chain(on_side("b")).collect();
    let builder = RefCell::default();
    let (mut lowering, mut joined) = (Lowering::new(&builder, false), Vec::new());
    for (k, (name, each)) in members.iter().enumerate() {
        let value = lowering.need(Need::Element(k), each.dtype.widened());
        lowering.bind(Binding::constant(name, value));
    }
    lowering.include(preamble)?;
    for (k, each) in accumulators.iter().enumerate() {
        for (side, place) in [("a", k), ("b", accumulators.len() + k)] {
            let own = lowering.value(place);
            lowering.bind(Binding::constant(side, own));
        }
        let value = lowering.evaluate(&each.combine, each.dtype.widened());
        joined.push(value.map_err(each.blame("combine"))?);
    }
    let combine = Arc::new(lowering.finish_proven(&joined).during("the combine")?);
    let identity =
        accumulators.iter().map(|each| each.identity(preamble).map_err(each.blame("neutral")));
    Ok(Fold { identity: identity.collect::<Result<_>>()?, combine, kinds: Vec::new() })
}
