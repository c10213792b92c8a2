//! A user's text once translated: how it gets its arguments, and how its checks are settled.

use std::cell::RefCell;
use std::sync::Arc;

use smallvec::SmallVec;

use super::language::{Binding, Kind, Lowered, Lowering, MOST_TURNS, Need, Scattered};
use super::signature::Slot;
use super::stores::{Written, are_distinct};
use super::{Inputs, Parameter, Role};
use crate::array::{Arg, Array};
use crate::dtype::{Constant, DType};
use crate::error::{Result, bail};
use crate::expr::{Builder, Congruence, Interval, Program};
use crate::layout::{Dims, Layout, Order, Tuple, broadcast_shapes, checked_size, resolve_axis};

pub(super) struct Routine {
    parameters: Vec<Parameter>,
    lowered: Lowered,
    /// What `lowered` computes, and apart from that which of its checks fails.
    function: Arc<Program>,
    checker: Arc<Program>,
    /// For each scattered output, a turn's position and value, and the count of its stores.
    scatterers: Vec<[Arc<Program>; 2]>,
}

/// A translation in which each of `parameters` is bound, in order.
pub(super) fn declare<'b>(
    builder: &'b RefCell<Builder>,
    parameters: &'b [Parameter],
    converts_f16: bool,
) -> Lowering<'b> {
    let mut lowering = Lowering::new(builder, true);
    for (number, parameter) in parameters.iter().enumerate() {
        let (role, stored) = (parameter.role, parameter.dtype());
        if role == Role::Generator {
            lowering.bind_generator(&parameter.name, number);
            continue;
        }
        let dtype = if converts_f16 { stored.widened() } else { stored };
        lowering.bind(Binding {
            name: &parameter.name,
            kind: Kind::Parameter,
            dtype,
            value: (!role.is_read()).then(|| lowering.zero(dtype)),
            parameter: role.is_read().then_some((number, stored)),
            is_array: role != Role::Scalar,
            is_writable: role.is_written(),
        });
    }
    lowering
}

impl Routine {
    pub fn new(parameters: &[Parameter], lowered: Lowered) -> Self {
        let last = lowered.program.results.len() - 1;
        let count = last - 3 * lowered.scattered.len();
        let part = |results| Arc::new(lowered.program.simplified(results));
        let [function, checker] = [0..count, last..last + 1].map(part);
        let scatterers = (count..last).step_by(3).map(|k| [k..k + 2, k + 2..k + 3].map(part));
        let scatterers = scatterers.collect();
        Self { parameters: parameters.to_vec(), lowered, function, checker, scatterers }
    }

    /// The number of parameter `k` among those that are stored to at computed indices.
    pub fn scattered_as(&self, k: usize) -> Option<usize> {
        self.lowered.scattered.iter().position(|output| output.parameter == k)
    }

    /// The arrays that broadcast to the routine's shape: all inputs but those only subscripted.
    fn broadcast<'a>(&self, slots: &[Slot<'a>]) -> impl Iterator<Item = (usize, &'a Array)> {
        let Lowered { needs, sources, .. } = &self.lowered;
        let arrays = slots.iter().enumerate().filter_map(|(k, slot)| Some((k, slot.array()?)));
        arrays.filter(|&(k, _)| {
            let is_loaded = sources.iter().any(|source| source.0 == k);
            needs.contains(&Need::Element(k)) || !is_loaded && self.scattered_as(k).is_none()
        })
    }

    /// The dense layout for a result, over `shape` or else the shape of the broadcast inputs.
    pub fn layout(&self, inputs: &Inputs, shape: Option<&[usize]>) -> Result<Layout> {
        broadcast_layout(inputs, &self.broadcast(inputs.slots).collect::<Vec<_>>(), shape)
    }

    /// Gathers the arguments for a call over `shape`, and makes sure that no check can fail.
    pub fn prepare<'a>(&'a self, inputs: &'a Inputs, shape: &'a [usize]) -> Result<Prepared<'a>> {
        let Lowered { program, needs, sources, checks, scattered } = &self.lowered;
        for &Scattered { parameter, ref sites, .. } in scattered {
            let own = shape_of(parameter, inputs, shape);
            sites.iter().try_for_each(|site| self.check_subscripts(parameter, site.len(), &own))?;
        }
        let sources = sources.iter().map(|&(k, count)| self.source(inputs.slots, k, count));
        let sources: Vec<Array> = sources.collect::<Result<_>>()?;
        let supplies = needs.iter().map(|&need| supply(need, inputs, shape, &sources));
        let supplies: Vec<Supply> = supplies.collect::<Result<_>>()?;
        let intervals = match checks.is_empty() || shape.contains(&0) {
            true => Vec::new(),
            false => program.intervals(|slot| supplies[slot].interval()),
        };
        // The ranges of the coordinates and scalars may settle every check, so that none need run.
        let is_proven = intervals.is_empty()
            || checks.iter().all(|check| intervals[check.holds.index()] == (1, 1));
        let prepared = Prepared { routine: self, inputs, shape, sources, supplies, intervals };
        if !is_proven && let Some(number) = prepared.greatest(&self.checker)?.checked_sub(1) {
            return Err(checks[number].failure.repeated());
        }
        Ok(prepared)
    }

    /// The array of parameter `k`, with an axis for each subscript.
    fn source(&self, slots: &[Slot], k: usize, subscripts: usize) -> Result<Array> {
        let array = slots[k].array().expect("only arrays that are read have subscripts");
        self.check_subscripts(k, subscripts, array.shape())?;
        if subscripts == 1 { array.reshape(-1) } else { Ok(array.view()) }
    }

    fn check_subscripts(&self, k: usize, subscripts: usize, shape: &[usize]) -> Result<()> {
        if subscripts != 1 && subscripts != shape.len() {
            let (name, shape) = (&self.parameters[k].name, Tuple(shape));
            bail!(Index, "`{name}` has {subscripts} subscripts, but its shape is {shape}");
        }
        Ok(())
    }
}

/// A routine with the arguments of one call, which has passed its checks.
pub(super) struct Prepared<'a> {
    routine: &'a Routine,
    inputs: &'a Inputs<'a>,
    shape: &'a [usize],
    sources: Vec<Array>,
    supplies: Vec<Supply<'a>>,
    /// Of the program's nodes, if it has checks and elements.
    intervals: Vec<Interval>,
}

impl Prepared<'_> {
    /// The deferred results that have an element for each of the call's.
    pub fn results(&self, layouts: &[(DType, Layout)]) -> Result<Vec<Array>> {
        match layouts {
            [] => Ok(Vec::new()),
            _ => self.apply(&self.routine.function, &self.supplies, layouts),
        }
    }

    /// The deferred stores to the scattered output with this `number`.
    pub fn stores(&self, number: usize) -> Result<Written> {
        let Lowered { program, needs, scattered, .. } = &self.routine.lowered;
        let Scattered { parameter: k, ref sites, ref excess, .. } = scattered[number];
        let [storer, counter] = &self.routine.scatterers[number];
        let (device, slot) = (self.inputs.device, self.inputs.slots[k]);
        let (dtype, has_elements) = (self.routine.parameters[k].dtype(), !self.shape.contains(&0));
        let (turns, is_distinct) = match excess {
            _ if !has_elements => (1, true),
            Some(excess) => match self.greatest(counter)? {
                turns if turns > MOST_TURNS => return Err(excess.repeated()),
                turns => (turns, false),
            },
            None => {
                let congruences =
                    program.congruences(&self.intervals, |slot| self.congruence(needs[slot]));
                (sites.len(), are_distinct(sites, self.shape, &self.intervals, &congruences))
            }
        };
        let (mut shape, mut supplies) = (Dims::from(self.shape), &self.supplies);
        let by_turn: Vec<Supply>;
        if turns > 1 {
            // The turns are one more axis, the innermost, so C order is the order of the stores.
            shape.push(turns);
            let widen = |(&need, supply): (&Need, &Supply)| match (need, supply.argument()) {
                (Need::Turn, _) => device.flat_positions(&[turns]).map(Supply::Made),
                (_, Arg::Array(array)) => array.expand_dims(-1).map(Supply::Made),
                (_, Arg::Scalar(value)) => Ok(Supply::Given(Arg::Scalar(value))),
            };
            by_turn = needs.iter().zip(supplies).map(widen).collect::<Result<_>>()?;
            supplies = &by_turn;
        }
        checked_size(&shape, DType::I64)?;
        let layouts = [DType::I64, dtype].map(|it| (it, Layout::contiguous(&shape, Order::C)));
        let stores = self.apply(storer, supplies, &layouts)?.try_into().expect("there are two");
        let old = match slot.array().or(slot.given) {
            Some(old) => (old.view(), slot.target.is_some_and(|target| std::ptr::eq(target, old))),
            None => (device.zeros(&shape_of(k, self.inputs, self.shape)[..], dtype)?, false),
        };
        Written::stores(old, stores, is_distinct)
    }

    fn congruence(&self, need: Need) -> Option<Congruence> {
        let ndim = self.shape.len();
        Some(match need {
            Need::FlatIndex => {
                let strides = Layout::contiguous(self.shape, Order::C).strides;
                Congruence::linear(strides.iter().map(|&stride| stride as i128))
            }
            Need::Coordinate(axis) => {
                let axis = resolve_axis(axis, ndim).ok()?;
                Congruence::linear((0..ndim).map(|other| (other == axis).into()))
            }
            _ => return None,
        })
    }

    /// The greatest of the elements' results from `program`, which takes a pass and a wait.
    fn greatest(&self, program: &Arc<Program>) -> Result<usize> {
        let layouts = [(DType::U32, Layout::contiguous(self.shape, Order::C))];
        Ok(self.apply(program, &self.supplies, &layouts)?[0].max(..)?.item::<u32>()? as usize)
    }

    fn apply(
        &self,
        program: &Arc<Program>,
        supplies: &[Supply],
        layouts: &[(DType, Layout)],
    ) -> Result<Vec<Array>> {
        let arguments: Vec<Arg> = supplies.iter().map(Supply::argument).collect();
        let sources: Vec<&Array> = self.sources.iter().collect();
        Ok(self.inputs.device.apply(program, &arguments, &sources, layouts)?.into_vec())
    }
}

/// The shape of array parameter `k`, in a call over `shape`.
fn shape_of(k: usize, inputs: &Inputs, shape: &[usize]) -> Vec<usize> {
    let given = inputs.slots[k].array().or(inputs.slots[k].given).map(|it| it.shape().to_vec());
    given.or_else(|| inputs.parameters[k].array_type.shape()).unwrap_or_else(|| shape.to_vec())
}

/// The dense layout for a result, over the call's shape, or else `shape`, or else the shape to which
/// `arrays` broadcast. Each comes with the number of its parameter.
pub(super) fn broadcast_layout(
    &Inputs { parameters, guide, .. }: &Inputs,
    arrays: &[(usize, &Array)],
    shape: Option<&[usize]>,
) -> Result<Layout> {
    let shape = match guide.is_binding {
        true => guide.shape.or(shape),
        false => shape.or(guide.shape.filter(|_| arrays.is_empty())),
    };
    let mut shapes = arrays.iter().copied().map(|(_, array)| array.shape());
    let shape = match (shape, shapes.next()) {
        (Some(shape), _) => shape.into(),
        (_, Some(first)) => shapes.try_fold(Dims::from(first), |a, b| broadcast_shapes(&a, b))?,
        _ => bail!(
            Shape,
            "the kernel has no shape to run over, since an input that is only subscripted gives \
             none, nor does a scalar; pass one with `Arguments::with_shape`, or `shape=` in Python, \
             or call the kernel with an output"
        ),
    };
    // Each result's own dtype is checked as it is made.
    checked_size(&shape, DType::Bool)?;
    let stretch = |(k, array): (usize, &Array)| {
        let name = &parameters[k].name;
        array.layout().broadcast_to(&shape).map_err(|e| e.during(format_args!("`{name}`")))
    };
    let layouts: SmallVec<[_; 4]> = arrays.iter().copied().map(stretch).collect::<Result<_>>()?;
    let strides: SmallVec<[_; 4]> = layouts.iter().map(|layout| &layout.strides[..]).collect();
    Ok(Layout::dense_like(&shape, &strides))
}

/// One of a program's arguments.
enum Supply<'a> {
    Given(Arg<'a>),
    Made(Array),
    /// Positions from 0 to just below the number.
    Counting(Array, usize),
}

impl Supply<'_> {
    fn argument(&self) -> Arg<'_> {
        match self {
            Self::Given(argument) => *argument,
            Self::Made(array) | Self::Counting(array, _) => Arg::Array(array),
        }
    }

    fn interval(&self) -> Option<Interval> {
        match self {
            Self::Given(Arg::Scalar(value)) => value.integer().map(|value| (value, value)),
            Self::Given(Arg::Array(_)) | Self::Made(_) => None,
            Self::Counting(_, count) => Some((0, *count as i128 - 1)),
        }
    }
}

fn supply<'a>(
    need: Need,
    inputs: &Inputs<'a>,
    shape: &[usize],
    sources: &[Array],
) -> Result<Supply<'a>> {
    let &Inputs { device, slots, .. } = inputs;
    let extent = |shape: &[usize], axis| resolve_axis(axis, shape.len()).map(|k| shape[k] as isize);
    let number = match need {
        Need::Element(k) => return Ok(Supply::Given(slots[k].value.expect("it is read"))),
        Need::Key(k) => {
            let [key, ..] = slots[k].streams.expect("it is a generator").take().state().words();
            return Ok(Supply::Given(Arg::Scalar(Constant::cast(key, DType::U64))));
        }
        Need::FlatIndex => {
            return Ok(Supply::Counting(device.flat_positions(shape)?, shape.iter().product()));
        }
        Need::Coordinate(axis) => {
            let axis = resolve_axis(axis, shape.len()).map_err(|error| error.during("`coords`"))?;
            return Ok(Supply::Counting(device.coordinates(shape, axis)?, shape[axis]));
        }
        Need::Extent(axis) => extent(shape, axis).map_err(|error| error.during("`shape`"))?,
        Need::ExtentOf { parameter, axis } => extent(&shape_of(parameter, inputs, shape), axis)
            .map_err(|error| error.during("`.shape`"))?,
        Need::SizeOf(k) => shape_of(k, inputs, shape).iter().product::<usize>() as isize,
        Need::Turn => 0,
        Need::SourceExtent { source, axis } => sources[source].shape()[axis] as isize,
        Need::SourceStride { source, axis } => sources[source].strides()[axis],
    };
    Ok(Supply::Given(Arg::Scalar(Constant::cast(number, DType::I64))))
}
