//! Attaches a transformation to a computation.

use super::signature::{Guide, Slot, check_parameters, find};
use super::stores::Written;
use super::{Computation, Inputs, Parameter, Role, Transformation};
use crate::array::Arg;
use crate::error::{During, Result, bail, error};
use crate::layout::ShortSort;

impl Computation {
    /// A computation in which the transformation's `connector` takes the place of `parameter`: an
    /// output connector feeds an input, and an input connector consumes an output.
    ///
    /// The transformation's other parameters replace `parameter` in the signature, in their order,
    /// renamed by the pairs `(new name, its name)`. Renaming one to a name that is already in the
    /// signature shares that argument, which keeps its place. A read-and-written parameter stays
    /// until both its sides are connected.
    ///
    /// ```
    /// use gpuarray::DType::F32;
    /// use gpuarray::kernel::{ArrayType, Computation, Transformation};
    /// let matrix = ArrayType::new(F32, 2)?;
    /// let scaled = Computation::transpose(matrix.clone(), [1, 0])?.connect(
    ///     "input",
    ///     &Transformation::mul_param(matrix, F32)?,
    ///     "output",
    ///     &[("x", "input"), ("factor", "param")],
    /// )?;
    /// let names: Vec<_> = scaled.parameters().iter().map(|p| p.name()).collect();
    /// assert_eq!(names, ["output", "x", "factor"]);
    /// let x = gpuarray::device("cpu")?.arange(0, 4, 1, F32)?.reshape((2, 2))?;
    /// assert_eq!(scaled.apply((&x, 10))?[0].to_vec::<f32>()?, [0.0, 20.0, 10.0, 30.0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a name is unknown, the directions or types do not match, or two outputs share a name.
    pub fn connect(
        &self,
        parameter: &str,
        transformation: &Transformation,
        connector: &str,
        names: &[(&str, &str)],
    ) -> Result<Self> {
        let (parameters, joint) =
            Joint::new([self, &transformation.0], [parameter, connector], names)
                .during("connect")?;
        Ok(Self::storing("computation", parameters, move |inputs| joint.run(inputs)))
    }
}

/// Two computations, of which the first writes what the second reads.
struct Joint {
    sides: [Side; 2],
}

struct Side {
    computation: Computation,
    /// The parameter that is joined.
    joined: usize,
    /// For each parameter, its place in the joint signature.
    places: Vec<Option<usize>>,
    is_transformation: bool,
}

impl Joint {
    fn new(
        [base, extra]: [&Computation; 2],
        [parameter, connector]: [&str; 2],
        names: &[(&str, &str)],
    ) -> Result<(Vec<Parameter>, Self)> {
        let (at, plug) = (find(&base.parameters, parameter)?, find(&extra.parameters, connector)?);
        let (own, other) = (&base.parameters[at], &extra.parameters[plug]);
        let rest = match (own.role, other.role) {
            (Role::Input, Role::Output) | (Role::Output, Role::Input) => None,
            (Role::InOut, role @ (Role::Input | Role::Output)) => Some(role),
            (a, b) => bail!(Value, "`{parameter}` is {a:?}, so `{connector}` cannot be {b:?}"),
        };
        let common = common_type(own, other)?;
        let mut parameters = base.parameters.to_vec();
        match rest {
            Some(role) => parameters[at].role = role,
            None => drop(parameters.remove(at)),
        }
        let new_names = new_names(extra, plug, names)?;
        let mut next = at + usize::from(rest.is_some());
        for (added, name) in extra.parameters.iter().zip(&new_names) {
            let Some(name) = name else { continue };
            let added = Parameter { name: name.clone(), ..added.clone() };
            match parameters.iter_mut().find(|existing| existing.name == *name) {
                Some(existing) if names.iter().any(|pair| pair.0 == name) => {
                    share(existing, &added)?
                }
                Some(_) => {
                    bail!(Value, "both have a `{name}`; rename it, if only to itself to share it")
                }
                None => {
                    parameters.insert(next, added);
                    next += 1;
                }
            }
        }
        check_parameters(&parameters)?;

        let side = |computation: &Computation, joined: usize, names: Vec<Option<String>>| {
            // Whichever side fixes the shape of what they hand over, both then know it.
            let mut narrowed = computation.parameters.to_vec();
            narrowed[joined].array_type = common.clone();
            let places = names.iter().map(|name| find(&parameters, name.as_ref()?).ok()).collect();
            Side {
                computation: Computation { parameters: narrowed.into(), ..computation.clone() },
                joined,
                places,
                is_transformation: false,
            }
        };
        let kept =
            |(k, p): (usize, &Parameter)| (k != at || rest.is_some()).then(|| p.name.clone());
        let base_names = base.parameters.iter().enumerate().map(kept).collect();
        let mut sides = [side(base, at, base_names), side(extra, plug, new_names)];
        sides[1].is_transformation = true;
        if other.role == Role::Output {
            sides.reverse();
        }
        Ok((parameters, Self { sides }))
    }

    fn run(&self, inputs: &Inputs) -> Result<Vec<Written>> {
        let ([writer, reader], slots) = (&self.sides, inputs.slots);
        let mut own = writer.slots(slots);
        own[writer.joined] = Slot { value: own[writer.joined].value, ..Slot::default() };
        let mut results = writer.run(inputs, &own)?;
        let position = results.iter().position(|&(k, _)| k == writer.joined);
        let (_, handed_over) = results.remove(position.expect("the joined parameter is written"));
        let handed_over = handed_over.into_array()?;
        let mut results: Vec<_> = results.into_iter().map(|(k, r)| (writer.places[k], r)).collect();

        let mut own = reader.slots(slots);
        own[reader.joined].value = Some(Arg::Array(&handed_over));
        results.extend(reader.run(inputs, &own)?.into_iter().map(|(k, r)| (reader.places[k], r)));
        results.sort_short_by_key(|&(place, _)| place);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}

impl Side {
    fn slots<'a>(&self, joint: &[Slot<'a>]) -> Vec<Slot<'a>> {
        let slot = |(place, parameter): (&Option<usize>, &Parameter)| {
            let Slot { value, target, given, streams } =
                place.map_or_else(Slot::default, |place| joint[place]);
            let role = parameter.role;
            Slot {
                value: value.filter(|_| role.is_read()),
                target: target.filter(|_| role.is_written()),
                given,
                streams,
            }
        };
        self.places.iter().zip(self.computation.parameters()).map(slot).collect()
    }

    /// Each result, with the number of its parameter.
    fn run(&self, joint: &Inputs, slots: &[Slot]) -> Result<Vec<(usize, Written)>> {
        let is_binding = joint.guide.is_binding && !self.is_transformation;
        let guide = Guide { is_binding, ..joint.guide };
        let parameters = self.computation.parameters();
        let written = (0..parameters.len()).filter(|&k| parameters[k].role.is_written());
        Ok(written.zip(self.computation.run(joint.device, slots, guide)?).collect())
    }
}

/// The name in the joint signature of each of the transformation's parameters but `plug`.
fn new_names(
    extra: &Computation,
    plug: usize,
    names: &[(&str, &str)],
) -> Result<Vec<Option<String>>> {
    let mut all: Vec<_> = extra.parameters.iter().map(|p| Some(p.name.clone())).collect();
    for (number, &(new, old)) in names.iter().enumerate() {
        let k = find(&extra.parameters, old)?;
        if k == plug || names[..number].iter().any(|earlier| earlier.1 == old) {
            bail!(Value, "`{old}` is the connector, or is renamed twice");
        }
        all[k] = Some(new.into());
    }
    all[plug] = None;
    Ok(all)
}

fn common_type(a: &Parameter, b: &Parameter) -> Result<super::ArrayType> {
    a.array_type.meet(&b.array_type).ok_or_else(|| {
        error!(DType, "`{}` is {}, but `{}` is {}", a.name, a.array_type, b.name, b.array_type)
    })
}

/// Lets `existing` stand for `added` too.
fn share(existing: &mut Parameter, added: &Parameter) -> Result<()> {
    let (a, b) = (existing.role, added.role);
    let are_arrays = [a, b].iter().all(|role| !matches!(role, Role::Scalar | Role::Generator));
    if a.is_written() && b.is_written() || a != b && !are_arrays {
        bail!(Value, "`{}` cannot be both {a:?} and {b:?}", existing.name);
    }
    existing.array_type = common_type(existing, added)?;
    existing.role = if a == b { a } else { Role::InOut };
    Ok(())
}
