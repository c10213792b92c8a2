//! Translates statements.

use super::arithmetic::{convert, truth};
use super::syntax::{Declaration, Expression, Statement};
use super::{Binding, Kind, Lowering, Parsed, fault};
use crate::dtype::DType;
use crate::expr::Formula;

impl<'b> Lowering<'b> {
    pub(super) fn block(&mut self, statements: &[Statement<'b>]) -> Parsed<()> {
        let (scope, outer) = (self.scope(), self.bindings.len());
        statements.iter().try_for_each(|statement| self.statement(statement, outer))?;
        self.leave(scope);
        Ok(())
    }

    /// The block's own names start at `outer`.
    pub(super) fn statement(&mut self, statement: &Statement<'b>, outer: usize) -> Parsed<()> {
        self.descend(self.frame.map_or(0, |frame| frame.at))?;
        let result = match *statement {
            Statement::Expression(ref expression) => self.effect(expression),
            Statement::Declare(ref declaration) => self.declare(declaration, outer),
            Statement::Block(ref statements) => self.block(statements),
            Statement::If(ref test, [ref then, ref otherwise]) => {
                let test = truth(self.expression(test)?, test.at)?;
                self.branch(test, |this| this.block(then), |this| this.block(otherwise)).map(drop)
            }
            Statement::For(ref each) => self.for_loop(each),
            Statement::Jump(at, word, ref value) => self.jump(word, value.as_ref(), at),
        };
        self.ascend(result)
    }

    fn declare(&mut self, declaration: &Declaration<'b>, outer: usize) -> Parsed<()> {
        let Declaration { at, name, dtype, is_const, ref extents, ref value } = *declaration;
        // Hiding an output would lose every assignment to it.
        let is_parameter = |binding: &Binding| {
            binding.is_array && binding.name == name && matches!(binding.kind, Kind::Parameter)
        };
        if self.bindings[outer..].iter().any(|binding| binding.name == name)
            || self.frame.is_none() && self.bindings.iter().any(is_parameter)
        {
            fault!(at, "`{name}` is already declared");
        }
        let binding = match value {
            _ if !extents.is_empty() => self.declare_array(declaration)?,
            Some(value) => {
                let value = convert(self.expression(value)?, dtype, value.at)?;
                self.variable(name, value, !is_const)
            }
            None => self.variable(name, self.zero(dtype), !is_const),
        };
        self.bind(binding);
        self.check_size(at)
    }

    fn jump(&mut self, word: &str, value: Option<&Expression<'b>>, at: usize) -> Parsed<()> {
        match (word, self.continued) {
            ("return", _) => {
                self.give(value, at)?;
                self.returned = self.either(self.returned, self.active);
            }
            (_, None) => fault!(at, "`{word}` is outside any loop"),
            ("continue", Some(earlier)) => self.continued = Some(self.either(earlier, self.active)),
            _ => {}
        }
        self.active = self.zero(DType::Bool);
        self.check_size(at)
    }

    /// Translates `then` for where `test` holds, and `otherwise` for the rest.
    pub(super) fn branch<T>(
        &mut self,
        test: Formula<'b>,
        then: impl FnOnce(&mut Self) -> Parsed<T>,
        otherwise: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<(T, T)> {
        let before = self.active;
        let entered = [self.both(before, test), self.both(before, !test)];
        self.active = entered[0];
        let first = then(self)?;
        let after_first = std::mem::replace(&mut self.active, entered[1]);
        let second = otherwise(self)?;
        let has_jumped = [after_first.reg, self.active.reg] != entered.map(|side| side.reg);
        self.active = if has_jumped { self.either(after_first, self.active) } else { before };
        Ok((first, second))
    }
}
