//! Translates expressions: names, calls and subscripts.

use super::arithmetic::{balance, infix, prefix, truth};
use super::syntax::{Expression, Form};
use super::{Fault, Kind, Lowering, Need, Parsed, fault, functions, names};
use crate::dtype::{Constant, DType};
use crate::error::ErrorKind;
use crate::expr::{BinaryOp, Formula, Instr, UnaryOp};

impl<'b> Lowering<'b> {
    pub(super) fn expression(&mut self, expression: &Expression<'b>) -> Parsed<Formula<'b>> {
        let Expression { at, form, ref operands, .. } = *expression;
        self.check_size(at)?;
        self.descend(at)?;
        let value = match form {
            Form::Literal(value) => Ok(self.literal(value)),
            Form::Name(_) | Form::Subscript if self.local_array(expression).is_some() => {
                self.local_element(expression).map(|element| self.read(&element))
            }
            Form::Name(name) => self.named(name, at),
            Form::Infix(operator @ ("&&" | "||")) => self.logical(operator, operands),
            Form::Infix(_) | Form::Prefix(_) | Form::Cast(_) => self.operation(expression),
            Form::Conditional => self.conditional(operands, at),
            Form::Assign(_) | Form::AssignAfter(_) => self.assignment(expression),
            Form::Subscript => self.subscript(&operands[0], &operands[1..]),
            Form::Member(member) => self.member(&operands[0], member, at),
            Form::Call(name) => self.call(name, operands, at),
            Form::Comma => self.sequence(operands),
            Form::List => fault!(at, "this list has more braces than its array has axes"),
        };
        self.ascend(value)
    }

    /// Translates an expression whose value is not used, and so need not exist.
    pub(super) fn effect(&mut self, expression: &Expression<'b>) -> Parsed<()> {
        let Expression { at, form, ref operands, .. } = *expression;
        match form {
            Form::Comma => {
                self.descend(at)?;
                let result = operands.iter().try_for_each(|operand| self.effect(operand));
                self.ascend(result)
            }
            Form::Call(name) if self.functions.contains_key(name) => {
                self.inline(&self.functions[name].clone(), operands, at).map(drop)
            }
            _ => self.expression(expression).map(drop),
        }
    }

    fn sequence(&mut self, operands: &[Expression<'b>]) -> Parsed<Formula<'b>> {
        let (last, earlier) = operands.split_last().expect("a comma has two sides");
        earlier.iter().try_for_each(|operand| self.effect(operand))?;
        self.expression(last)
    }

    fn operation(&mut self, operation: &Expression<'b>) -> Parsed<Formula<'b>> {
        let (at, first) = (operation.at, self.expression(&operation.operands[0])?);
        match operation.form {
            Form::Prefix(operator) => prefix(operator, first, at),
            Form::Infix(operator) => {
                infix(operator, first, self.expression(&operation.operands[1])?, at)
            }
            Form::Cast(dtype) => Ok(first.cast(dtype)),
            _ => unreachable!("it is an operator or a cast"),
        }
    }

    /// A user's function hides any other of its name.
    fn call(&mut self, name: &str, arguments: &[Expression<'b>], at: usize) -> Parsed<Formula<'b>> {
        if let Some(function) = self.functions.get(name).cloned() {
            let Some(value) = self.inline(&function, arguments, at)? else {
                fault!(at, "`{name}` is `void`, so it has no value")
            };
            return Ok(value);
        } else if let Some(value) = self.draw(name, arguments, at)? {
            return Ok(value);
        }
        let further = functions::further_results(name);
        let (given, targets) = arguments.split_at(arguments.len().saturating_sub(further));
        if targets.len() < further || targets.iter().any(|it| it.form != Form::Prefix("&")) {
            fault!(at, "`{name}` has a second result, so its last argument must be `&variable`");
        }
        let mut values = Vec::new();
        for argument in given {
            values.push(self.expression(argument)?);
        }
        let results = functions::call(name, &values, at)?;
        for (target, &result) in targets.iter().zip(&results[1..]) {
            self.assign(&target.operands[0], Form::Assign(None), result, target.at)?;
        }
        Ok(results[0])
    }

    fn literal(&self, value: Constant) -> Formula<'b> {
        self.always.with(|builder| builder.push(Instr::Constant(value), value.dtype))
    }

    /// Where the name that is in sight was bound.
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        let mut places = self.constants.iter().copied().chain(self.visible..self.bindings.len());
        places.rfind(|&place| self.bindings[place].name == name)
    }

    /// Ends the message about a `name` that is not in sight.
    pub(super) fn hint(&self, name: &str) -> &'static str {
        let is_outside = self.bindings.iter().any(|binding| binding.name == name);
        match self.visible > 0 && (is_outside || ["i", "coords", "shape"].contains(&name)) {
            true => " here; functions see only their arguments and the constants among them",
            false if name.eq_ignore_ascii_case("pi") => "; use `M_PI`, or `M_PI_F` for a float",
            false => "",
        }
    }

    /// Whether `expression` is the built-in `name`, which a user's own name hides.
    pub(super) fn is_built_in(&self, expression: &Expression, name: &str) -> bool {
        expression.name() == Some(name) && self.has_element && self.find(name).is_none()
    }

    fn named(&mut self, name: &str, at: usize) -> Parsed<Formula<'b>> {
        match (self.find(name), names::constant(name), name) {
            (Some(place), ..) => match self.bindings[place].kind {
                Kind::Source => fault!(at, "`{name}` is an array, and needs subscripts"),
                Kind::Generator { .. } => {
                    fault!(at, "`{name}` is a generator; draw from it, as in `uniform({name})`")
                }
                _ => self.element(place, at),
            },
            (_, Some(value), _) => Ok(self.literal(value)),
            (.., "i") if self.has_element => Ok(self.need(Need::FlatIndex, DType::I64)),
            (.., "coords" | "shape") if self.visible == 0 => {
                fault!(at, "`{name}` needs an axis, as in `{name}[0]`")
            }
            _ => fault!(at, "`{name}` is not declared{}", self.hint(name)),
        }
    }

    pub(super) fn array(&self, array: &Expression) -> Parsed<usize> {
        match array.name().and_then(|name| self.find(name)) {
            Some(place) if self.bindings[place].is_array => Ok(place),
            None if array.name().is_some() => {
                let name = array.name().unwrap_or_default();
                fault!(array.at, "`{name}` is not an array that is declared{}", self.hint(name))
            }
            _ => fault!(array.at, "this is not an array"),
        }
    }

    fn logical(&mut self, operator: &str, operands: &[Expression<'b>]) -> Parsed<Formula<'b>> {
        let left = truth(self.expression(&operands[0])?, operands[0].at)?;
        let undecided = if operator == "&&" { left } else { !left };
        let right = |this: &mut Self| truth(this.expression(&operands[1])?, operands[1].at);
        let (right, _) = self.branch(undecided, right, |_| Ok(left))?;
        Ok(if operator == "&&" { left & right } else { left | right })
    }

    fn conditional(&mut self, operands: &[Expression<'b>], at: usize) -> Parsed<Formula<'b>> {
        let test = truth(self.expression(&operands[0])?, operands[0].at)?;
        let side = |k: usize| move |this: &mut Self| this.expression(&operands[k]);
        let (a, b) = self.branch(test, side(1), side(2))?;
        let [a, b] = if a.dtype() == b.dtype() { [a, b] } else { balance([a, b], at)? };
        Ok(test.select(a, b))
    }

    fn member(&mut self, whole: &Expression<'b>, member: &str, at: usize) -> Parsed<Formula<'b>> {
        if let Some(place) = whole.name().and_then(|name| self.find(&format!("{name}.{member}"))) {
            return Ok(self.value(place));
        }
        let value = self.expression(whole)?;
        Ok(value.unary(part_named(value.dtype(), member, at)?))
    }

    fn subscript(
        &mut self,
        of: &Expression<'b>,
        indices: &[Expression<'b>],
    ) -> Parsed<Formula<'b>> {
        let axis = || match (indices.len(), indices[0].integer()) {
            (1, Some(axis)) => Ok(axis as isize),
            _ => fault!(indices[0].at, "an axis must be one plain number"),
        };
        let need = match of.form {
            _ if self.is_built_in(of, "coords") => Need::Coordinate(axis()?),
            _ if self.is_built_in(of, "shape") => Need::Extent(axis()?),
            Form::Member("shape") => return self.extent_of(&of.operands[0], axis()?),
            _ if indices.len() == 1 && self.is_built_in(&indices[0], "i") => {
                return self.element(self.array(of)?, of.at);
            }
            _ => return self.gather(of, indices),
        };
        Ok(self.need(need, DType::I64))
    }

    fn extent_of(&mut self, array: &Expression<'b>, axis: isize) -> Parsed<Formula<'b>> {
        let Some((_, view)) = self.local_array(array).filter(|_| array.name().is_some()) else {
            let place = self.array(array)?;
            let parameter = self.bindings[place].parameter.map_or(place, |(number, _)| number);
            return Ok(self.need(Need::ExtentOf { parameter, axis }, DType::I64));
        };
        let extents = &self.views[view].extents;
        let Ok(axis) = crate::layout::resolve_axis(axis, extents.len()) else {
            fault!(array.at, "this array has no axis {axis}")
        };
        Ok(self.always.constant(extents[axis], DType::I64))
    }

    pub(super) fn readable(&self, array: &Expression) -> Parsed<(usize, DType)> {
        let binding = self.bindings[self.array(array)?];
        let Some(parameter) = binding.parameter else {
            fault!(array.at, "`{}` can only be written", binding.name)
        };
        Ok(parameter)
    }

    /// Loads from a computed place, or from the array's first element if that is out of range.
    fn gather(
        &mut self,
        array: &Expression<'b>,
        indices: &[Expression<'b>],
    ) -> Parsed<Formula<'b>> {
        let ((parameter, stored), binding) =
            (self.readable(array)?, self.bindings[self.array(array)?]);
        let wanted = (parameter, indices.len());
        let source =
            self.sources.iter().position(|&source| source == wanted).unwrap_or_else(|| {
                self.sources.push(wanted);
                self.sources.len() - 1
            });
        let (mut offset, mut is_inside) = (self.zero(DType::I64), self.always);
        for (axis, expression) in indices.iter().enumerate() {
            let index = self.index(expression)?;
            let extent = self.need(Need::SourceExtent { source, axis }, DType::I64);
            is_inside = is_inside & index.binary(BinaryOp::GreaterEqual, 0) & index.lt(extent);
            offset = offset + index * self.need(Need::SourceStride { source, axis }, DType::I64);
        }
        let message = format!("this load is outside `{}`", binding.name);
        self.check(is_inside, ErrorKind::Index, Fault { at: array.at, message });
        let offset = is_inside.select(offset, 0);
        let element =
            offset.with(|builder| builder.push(Instr::Gather(source, offset.reg), stored));
        Ok(element.cast(binding.dtype))
    }
}

/// What takes `member` from a value of `dtype`.
pub(super) fn part_named(dtype: DType, member: &str, at: usize) -> Parsed<UnaryOp> {
    match member {
        _ if !dtype.is_complex() => fault!(at, "{} has no member `{member}`", dtype.c_name()),
        "x" | "real" => Ok(UnaryOp::Real),
        "y" | "imag" => Ok(UnaryOp::Imag),
        _ => fault!(at, "there is no member `{member}`; a complex number has `x` and `y`"),
    }
}
