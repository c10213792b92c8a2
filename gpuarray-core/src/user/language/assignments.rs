//! Translates assignments to variables, to the elements of local arrays, and to their parts.

use super::arithmetic::{convert, infix};
use super::expressions::part_named;
use super::syntax::{Expression, Form};
use super::{Kind, Lowering, Parsed, fault};
use crate::expr::{Formula, UnaryOp};

impl<'b> Lowering<'b> {
    /// Where the variable that `target` names is bound. `x[i]` is another way to write `x`.
    pub(super) fn place(&self, target: &Expression<'b>) -> Parsed<usize> {
        match (target.form, &target.operands[..]) {
            (Form::Name(name), _) => match self.find(name) {
                Some(place) => Ok(place),
                None => fault!(target.at, "`{name}` is not a declared variable{}", self.hint(name)),
            },
            (Form::Subscript, [array, index]) if self.is_built_in(index, "i") => self.array(array),
            (Form::Subscript, [array, ..]) => {
                self.array(array)?;
                fault!(target.at, "a store at a computed index takes a plain `=`")
            }
            _ => fault!(target.at, "this cannot be assigned to"),
        }
    }

    pub(super) fn assignment(&mut self, assignment: &Expression<'b>) -> Parsed<Formula<'b>> {
        if let Some(stored) = self.store(assignment)? {
            return Ok(stored);
        }
        let value = self.expression(&assignment.operands[1])?;
        self.assign(&assignment.operands[0], assignment.form, value, assignment.at)
    }

    /// Gives `target` the `value`, in the way that the assignment's `form` says.
    pub(super) fn assign(
        &mut self,
        target: &Expression<'b>,
        form: Form,
        value: Formula<'b>,
        at: usize,
    ) -> Parsed<Formula<'b>> {
        let (whole, part) = match target.form {
            Form::Member(member) => (&target.operands[0], Some(member)),
            _ => (target, None),
        };
        let binding = match self.local_array(whole) {
            Some((array, _)) => array,
            None => self.bindings[self.place(whole)?],
        };
        if !binding.is_writable {
            fault!(target.at, "`{}` can only be read", binding.name);
        }
        let part = part.map(|member| part_named(binding.dtype, member, target.at)).transpose()?;
        if let Kind::Array(_) = binding.kind {
            let element = self.local_element(whole)?;
            let is_replaced = form == Form::Assign(None) && part.is_none();
            let old = if is_replaced { self.zero(binding.dtype) } else { self.read(&element) };
            let (new, result) = updated(old, part, form, value, at)?;
            self.write(&element, new);
            return Ok(result);
        }
        let place = self.place(whole)?;
        let old = self.own_element(place, whole.at)?;
        let (new, result) = updated(old, part, form, value, at)?;
        let declared =
            if let Kind::Variable(active) = binding.kind { active } else { self.always.reg };
        self.bindings[place].value = Some(self.masked(declared, new, old));
        Ok(result)
    }

    /// As `element`, for an assignment that is not a store.
    fn own_element(&mut self, place: usize, at: usize) -> Parsed<Formula<'b>> {
        if self.scattered_parameters().contains(&place) {
            fault!(at, "a store at a computed index takes a plain `=`");
        }
        Ok(self.value(place))
    }
}

/// What `whole` becomes by an assignment to it or to a `part`, and the assignment's own value.
fn updated<'b>(
    whole: Formula<'b>,
    part: Option<UnaryOp>,
    form: Form,
    value: Formula<'b>,
    at: usize,
) -> Parsed<(Formula<'b>, Formula<'b>)> {
    let old = part.map_or(whole, |part| whole.unary(part));
    let value = match form {
        Form::Assign(Some(operator)) | Form::AssignAfter(operator) => {
            infix(operator, old, value, at)?
        }
        _ => value,
    };
    let new = convert(value, old.dtype(), at)?;
    let new_whole = match part {
        None => new,
        Some(UnaryOp::Real) => new.complex(whole.unary(UnaryOp::Imag)),
        Some(_) => whole.unary(UnaryOp::Real).complex(new),
    };
    Ok((new_whole, if matches!(form, Form::AssignAfter(_)) { old } else { new }))
}
