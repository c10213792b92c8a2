//! Translates expressions: names, subscripts and assignments.

use super::arithmetic::{balance, convert, infix, prefix, truth};
use super::syntax::{Expression, Form};
use super::{Fault, Lowering, Need, Parsed, fault, functions, names};
use crate::dtype::{Constant, DType};
use crate::error::ErrorKind;
use crate::expr::{BinaryOp, Formula, Instr, UnaryOp};

impl<'b> Lowering<'b> {
    pub(super) fn expression(&mut self, expression: &Expression<'b>) -> Parsed<Formula<'b>> {
        let Expression { at, form, ref operands, .. } = *expression;
        self.check_size(at)?;
        match form {
            Form::Literal(value) => Ok(self.literal(value)),
            Form::Name(name) => self.named(name, at),
            Form::Infix(operator @ ("&&" | "||")) => self.logical(operator, operands),
            Form::Conditional => self.conditional(operands, at),
            Form::Assign(_) | Form::AssignAfter(_) => self.assignment(expression),
            Form::Subscript => self.subscript(&operands[0], &operands[1..]),
            Form::Member(member) => self.member(&operands[0], member, at),
            _ => {
                let values = operands.iter().map(|operand| self.expression(operand));
                let values = values.collect::<Parsed<Vec<_>>>()?;
                match form {
                    Form::Prefix(operator) => prefix(operator, values[0], at),
                    Form::Infix(operator) => infix(operator, values[0], values[1], at),
                    Form::Cast(dtype) => Ok(values[0].cast(dtype)),
                    Form::Call(name) => functions::call(name, &values, at),
                    _ => Ok(values[values.len() - 1]),
                }
            }
        }
    }

    fn literal(&self, value: Constant) -> Formula<'b> {
        self.always.with(|builder| builder.push(Instr::Constant(value), value.dtype))
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.bindings.iter().rposition(|binding| binding.name == name)
    }

    /// Whether `expression` is the built-in `name`, which a user's own name hides.
    pub(super) fn is_built_in(&self, expression: &Expression, name: &str) -> bool {
        expression.name() == Some(name) && self.has_element && self.find(name).is_none()
    }

    fn named(&mut self, name: &str, at: usize) -> Parsed<Formula<'b>> {
        match (self.find(name), names::constant(name), name) {
            (Some(place), ..) => self.element(place, at),
            (_, Some(value), _) => Ok(self.literal(value)),
            (.., "i") if self.has_element => Ok(self.need(Need::FlatIndex, DType::I64)),
            (.., "coords" | "shape") => fault!(at, "`{name}` needs an axis, as in `{name}[0]`"),
            _ => fault!(at, "`{name}` is not declared"),
        }
    }

    /// Where the variable that `target` names is bound. `x[i]` is another way to write `x`.
    pub(super) fn place(&self, target: &Expression<'b>) -> Parsed<usize> {
        match (target.form, &target.operands[..]) {
            (Form::Name(name), _) => match self.find(name) {
                Some(place) => Ok(place),
                None => fault!(target.at, "`{name}` is not a declared variable"),
            },
            (Form::Subscript, [array, index]) if self.is_built_in(index, "i") => self.array(array),
            (Form::Subscript, _) => fault!(target.at, "this is not an array parameter"),
            _ => fault!(target.at, "this cannot be assigned to"),
        }
    }

    pub(super) fn array(&self, array: &Expression) -> Parsed<usize> {
        match array.name().and_then(|name| self.find(name)) {
            Some(place) if self.bindings[place].is_array => Ok(place),
            _ => fault!(array.at, "this is not an array parameter"),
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

    fn assignment(&mut self, assignment: &Expression<'b>) -> Parsed<Formula<'b>> {
        if let Some(stored) = self.store(assignment)? {
            return Ok(stored);
        }
        let (at, target) = (assignment.at, &assignment.operands[0]);
        let (whole, part) = match target.form {
            Form::Member(member) => (&target.operands[0], Some(part_named(member, target.at)?)),
            _ => (target, None),
        };
        let place = self.place(whole)?;
        let binding = self.bindings[place];
        if !binding.is_writable {
            fault!(target.at, "`{}` can only be read", binding.name);
        }
        let value = self.expression(&assignment.operands[1])?;
        let (old_whole, old) = (self.value(place), self.expression(target)?);
        let value = match assignment.form {
            Form::Assign(Some(operator)) | Form::AssignAfter(operator) => {
                infix(operator, old, value, at)?
            }
            _ => value,
        };
        let new = convert(value, old.dtype(), at)?;
        let new_whole = match part {
            None => new,
            Some(UnaryOp::Real) => new.complex(old_whole.unary(UnaryOp::Imag)),
            Some(_) => old_whole.unary(UnaryOp::Real).complex(new),
        };
        self.bindings[place].value = Some(self.active.select(new_whole, old_whole));
        Ok(if matches!(assignment.form, Form::AssignAfter(_)) { old } else { new })
    }

    fn member(&mut self, whole: &Expression<'b>, member: &str, at: usize) -> Parsed<Formula<'b>> {
        if let Some(place) = whole.name().and_then(|name| self.find(&format!("{name}.{member}"))) {
            return Ok(self.value(place));
        }
        let (value, part) = (self.expression(whole)?, part_named(member, at)?);
        if !value.dtype().is_complex() {
            fault!(at, "{} has no member `{member}`", value.dtype().c_name());
        }
        Ok(value.unary(part))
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
            Form::Member("shape") => {
                Need::ExtentOf { parameter: self.array(&of.operands[0])?, axis: axis()? }
            }
            _ if indices.len() == 1 && self.is_built_in(&indices[0], "i") => {
                return self.element(self.array(of)?, of.at);
            }
            _ => return self.gather(of, indices),
        };
        Ok(self.need(need, DType::I64))
    }

    fn readable(&self, array: &Expression) -> Parsed<(usize, DType)> {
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

fn part_named(member: &str, at: usize) -> Parsed<UnaryOp> {
    match member {
        "x" | "real" => Ok(UnaryOp::Real),
        "y" | "imag" => Ok(UnaryOp::Imag),
        _ => fault!(at, "there is no member `{member}`; a complex number has `x` and `y`"),
    }
}
