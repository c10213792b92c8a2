//! Translates statements.

use super::arithmetic::{convert, truth};
use super::syntax::Statement;
use super::{Binding, Lowering, Parsed, fault};
use crate::dtype::DType;
use crate::expr::Formula;

impl<'b> Lowering<'b> {
    pub(super) fn block(&mut self, statements: &[Statement<'b>]) -> Parsed<()> {
        let outer = self.bindings.len();
        statements.iter().try_for_each(|statement| self.statement(statement, outer))?;
        self.bindings.truncate(outer);
        Ok(())
    }

    /// The block's own names start at `outer`.
    fn statement(&mut self, statement: &Statement<'b>, outer: usize) -> Parsed<()> {
        match *statement {
            Statement::Expression(ref expression) => self.expression(expression).map(drop),
            Statement::Declare { at, name, dtype, is_const, ref value } => {
                // Hiding an output would lose every assignment to it.
                let is_parameter = |binding: &Binding| binding.is_array && binding.name == name;
                if self.bindings[outer..].iter().any(|binding| binding.name == name)
                    || self.bindings.iter().any(is_parameter)
                {
                    fault!(at, "`{name}` is already declared");
                }
                let value = match value {
                    Some(value) => convert(self.expression(value)?, dtype, value.at)?,
                    None => self.zero(dtype),
                };
                self.bind(Binding::local(name, value, !is_const));
                self.check_size(at)
            }
            Statement::Block(ref statements) => self.block(statements),
            Statement::If(ref test, [ref then, ref otherwise]) => {
                let test = truth(self.expression(test)?, test.at)?;
                self.branch(test, |this| this.block(then), |this| this.block(otherwise)).map(drop)
            }
            Statement::For { ref test, ref step, ref body } => self.for_loop(test, step, body),
            Statement::Jump(at, word) => {
                match (word, self.continued) {
                    ("return", _) => self.returned = self.returned | self.active,
                    (_, None) => fault!(at, "`{word}` is outside any loop"),
                    ("continue", Some(earlier)) => self.continued = Some(earlier | self.active),
                    _ => {}
                }
                self.active = self.zero(DType::Bool);
                self.check_size(at)
            }
        }
    }

    /// Translates `then` for where `test` holds, and `otherwise` for the rest.
    pub(super) fn branch<T>(
        &mut self,
        test: Formula<'b>,
        then: impl FnOnce(&mut Self) -> Parsed<T>,
        otherwise: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<(T, T)> {
        let before = self.active;
        let entered = [before & test, before & !test];
        self.active = entered[0];
        let first = then(self)?;
        let after_first = std::mem::replace(&mut self.active, entered[1]);
        let second = otherwise(self)?;
        let has_jumped = [after_first.reg, self.active.reg] != entered.map(|side| side.reg);
        self.active = if has_jumped { after_first | self.active } else { before };
        Ok((first, second))
    }
}
