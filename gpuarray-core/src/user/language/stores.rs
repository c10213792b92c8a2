//! Translates stores at computed indices.
//!
//! A program only gives results. So it is told a *turn*, counts an element's stores to an output as
//! they happen, and gives the position and value of the one with that number.

use super::arithmetic::{convert, promote};
use super::syntax::{Expression, Form};
use super::{Fault, Lowering, Need, Parsed, fault};
use crate::dtype::DType;
use crate::error::{Error, ErrorKind};
use crate::expr::{BinaryOp, Formula, Reg};

/// The most stores that an element's loops may make to one output. It is computed again for each.
pub(in crate::user) const MOST_TURNS: usize = 1024;

/// An output that is stored to at computed indices.
#[derive(Debug)]
pub(in crate::user) struct Scattered {
    pub parameter: usize,
    /// Each assignment in the text, as its i64 subscripts.
    pub sites: Vec<Vec<Reg>>,
    /// If one of them is in a loop, the error for more than `MOST_TURNS` stores.
    pub excess: Option<Error>,
    /// This turn's position in C order, or -1; its value; and the count of stores so far.
    pub(super) state: [Reg; 3],
}

impl<'b> Lowering<'b> {
    /// The parameters that the text has been found to store to. That changes what `out[i]` means
    /// all through it, so it must be translated again, after a `scatter` of each.
    pub fn scattered_parameters(&self) -> Vec<usize> {
        self.scattered.iter().map(|output| output.parameter).collect()
    }

    /// Makes every assignment to `parameter` a store.
    pub fn scatter(&mut self, parameter: usize) {
        let (none, value) =
            (self.always.constant(-1, DType::I64), self.zero(self.bindings[parameter].dtype));
        let state = [none, value, self.zero(DType::U32)].map(|part| part.reg);
        self.scattered.push(Scattered { parameter, sites: Vec::new(), excess: None, state });
    }

    fn scattered_as(&self, place: usize) -> Option<usize> {
        self.scattered.iter().position(|output| output.parameter == place)
    }

    /// What stores carry through a loop, and give as the program's results.
    pub(super) fn store_state(&self) -> impl Iterator<Item = Reg> {
        self.scattered.iter().flat_map(|output| output.state)
    }

    pub(super) fn restore_stores(&mut self, state: &[Reg]) {
        let own = self.scattered.iter_mut().flat_map(|output| &mut output.state);
        own.zip(state).for_each(|(own, &reg)| *own = reg);
    }

    /// The present element of what is bound at `place`, which a scattered output does not have.
    pub(super) fn element(&mut self, place: usize, at: usize) -> Parsed<Formula<'b>> {
        let binding = self.bindings[place];
        if binding.parameter.is_none() && self.scattered_as(place).is_some() {
            fault!(at, "`{}` is stored to at computed indices, so it cannot be read", binding.name);
        }
        Ok(self.value(place))
    }

    /// Translates `assignment` if it is a store, and gives its value.
    pub(super) fn store(&mut self, assignment: &Expression<'b>) -> Parsed<Option<Formula<'b>>> {
        let (at, target) = (assignment.at, &assignment.operands[0]);
        let whole = if let Form::Member(_) = target.form { &target.operands[0] } else { target };
        let (array, subscripts) = match whole.form {
            Form::Subscript => (&whole.operands[0], &whole.operands[1..]),
            _ => (whole, &[][..]),
        };
        let Ok(parameter) = self.array(array) else { return Ok(None) };
        let (binding, known) = (self.bindings[parameter], self.scattered_as(parameter));
        let is_own = subscripts.len() < 2 && subscripts.iter().all(|j| self.is_built_in(j, "i"));
        let name = binding.name;
        if is_own && known.is_none() {
            return Ok(None);
        } else if !binding.is_writable {
            fault!(array.at, "`{name}` can only be read");
        } else if subscripts.is_empty() {
            fault!(array.at, "`{name}` is stored to at computed indices, so it needs one here too");
        } else if assignment.form != Form::Assign(None) || whole.form != target.form {
            fault!(
                at,
                "a store at a computed index takes a whole element, by a plain `=`; to sum at repeated indices, use an array's `at(..).add`, or `add.at` in Python"
            );
        }
        let number = known.unwrap_or_else(|| {
            self.scatter(parameter);
            self.scattered.len() - 1
        });
        let value = convert(self.expression(&assignment.operands[1])?, binding.dtype, at)?;
        let (indices, position) = self.locate(parameter, array.at, subscripts)?;

        let [old_position, old_value, count] =
            self.scattered[number].state.map(|reg| value.with_reg(reg));
        let is_wanted =
            self.active & count.cast(DType::I64).equals(self.need(Need::Turn, DType::I64));
        let state = [
            is_wanted.select(position, old_position),
            is_wanted.select(value, old_value),
            count.binary(BinaryOp::Minimum, u32::MAX - 1) + self.active.cast(DType::U32),
        ];
        let excess = self.is_in_loop.then(|| {
            let message = format!("an element stores to `{name}` over {MOST_TURNS} times");
            Fault { at: array.at, message }.in_text(self.text, ErrorKind::Value)
        });
        let output = &mut self.scattered[number];
        output.state = state.map(|part| part.reg);
        output.sites.push(indices);
        output.excess = output.excess.take().or(excess);
        Ok(Some(value))
    }

    /// The values of a store's `subscripts`, which are checked, and their position in C order.
    fn locate(
        &mut self,
        parameter: usize,
        at: usize,
        subscripts: &[Expression<'b>],
    ) -> Parsed<(Vec<Reg>, Formula<'b>)> {
        let (mut indices, mut position, mut is_inside) =
            (Vec::new(), self.zero(DType::I64), self.always);
        for (axis, subscript) in subscripts.iter().enumerate() {
            let index = self.index(subscript)?;
            let need = match subscripts.len() {
                1 => Need::SizeOf(parameter),
                _ => Need::ExtentOf { parameter, axis: axis as isize },
            };
            let extent = self.need(need, DType::I64);
            is_inside = is_inside & index.binary(BinaryOp::GreaterEqual, 0) & index.lt(extent);
            position = if axis == 0 { index } else { position * extent + index };
            indices.push(index.reg);
        }
        let message = format!("this store is outside `{}`", self.bindings[parameter].name);
        self.check(is_inside, ErrorKind::Index, Fault { at, message });
        Ok((indices, position))
    }

    /// A subscript's value, as i64.
    pub(super) fn index(&mut self, subscript: &Expression<'b>) -> Parsed<Formula<'b>> {
        Ok(self.integer(subscript)?.cast(DType::I64))
    }

    /// The same in its own type.
    pub(super) fn integer(&mut self, subscript: &Expression<'b>) -> Parsed<Formula<'b>> {
        let index = promote(self.expression(subscript)?, subscript.at)?;
        if !index.dtype().is_integer() {
            fault!(subscript.at, "an index must be an integer, not {}", index.dtype().c_name());
        }
        Ok(index)
    }
}
