//! Parses declarations: of variables, of arrays and of functions.

use super::names::is_in_type;
use super::parser::{Parser, node};
use super::syntax::{Declaration, Definitions, Expression, Form, Formal, Function, Statement};
use super::{Parsed, fault};
use crate::dtype::DType;

const MOST_AXES: usize = 8;

/// They change nothing. Only `static` is a keyword, so the others may also name variables.
const QUALIFIERS: &[&str] = &["static", "inline", "WITHIN_KERNEL", "__device__"];

impl<'s> Parser<'s> {
    /// The texts of the tokens from here on.
    fn ahead(&self) -> impl Iterator<Item = &'s str> + Clone {
        self.tokens[self.next..].iter().map(|token| token.text)
    }

    /// The words before the name that is being declared.
    fn specifiers(&self) -> impl Iterator<Item = &'s str> + Clone {
        let is_type = |word: &&str| is_in_type(word) || ["void", "static"].contains(word);
        let qualifiers = self.ahead().take_while(|word| QUALIFIERS.contains(word)).count();
        self.ahead().take(qualifiers + self.ahead().skip(qualifiers).take_while(is_type).count())
    }

    pub fn is_at_function(&self) -> bool {
        let count = self.specifiers().count();
        self.specifiers().any(|word| !QUALIFIERS.contains(&word))
            && self.ahead().nth(count + 1) == Some("(")
    }

    /// The functions and constants that a text starts with. If statements follow, the constants
    /// after the last function are left to be among those.
    pub fn definitions(&mut self, has_statements: bool) -> Parsed<Definitions<'s>> {
        let (mut found, mut end) = (Definitions::default(), (self.next, 0));
        loop {
            if self.is_at_function() {
                found.functions.extend(self.function()?);
                end = (self.next, found.constants.len());
            } else if self.specifiers().any(|word| word == "const") {
                found.constants.extend(self.simple_statement()?);
            } else if !self.take(";") {
                break;
            }
        }
        if has_statements {
            self.next = end.0;
            found.constants.truncate(end.1);
        }
        Ok(found)
    }

    /// A prototype gives nothing, since functions may come in any order.
    fn function(&mut self) -> Parsed<Option<Function<'s>>> {
        let start = self.next;
        while QUALIFIERS.contains(&self.peek().text) {
            self.advance();
        }
        let dtype = if self.take("void") { None } else { Some(self.type_name()?.0) };
        let name = self.identifier()?;
        self.expect("(")?;
        let mut formals = Vec::new();
        if !self.take("void") && self.peek().text != ")" {
            while formals.is_empty() || self.take(",") {
                formals.push(self.formal()?);
            }
        }
        self.expect(")")?;
        if self.take(";") {
            return Ok(None);
        }
        self.expect("{")?;
        let body = self.statements_until("}")?;
        let (at, name, tokens) = (name.at, name.text, self.next - start);
        Ok(Some(Function { at, name, dtype, formals, body, tokens }))
    }

    fn formal(&mut self) -> Parsed<Formal<'s>> {
        if self.take("ga_generator") {
            return Ok(Formal::Generator(self.name_if_any()?));
        } else if !is_in_type(self.peek().text) {
            return self.unexpected("a parameter's type");
        }
        let (dtype, is_const) = self.type_name()?;
        let (at, name, extents) = (self.peek().at, self.name_if_any()?, self.extents()?);
        Ok(Formal::Typed(Declaration { at, name, dtype, is_const, extents, value: None }))
    }

    fn name_if_any(&mut self) -> Parsed<&'s str> {
        Ok(if self.peek().is_word() { self.identifier()?.text } else { "" })
    }

    /// A statement for each name that one type is followed by.
    pub fn declarations(&mut self) -> Parsed<Vec<Statement<'s>>> {
        let (at, is_static) = (self.peek().at, self.take("static"));
        let (dtype, is_const) = self.type_name()?;
        if is_static && !is_const {
            fault!(at, "elements share no variables, so what is `static` must be `const`");
        }
        let mut statements = Vec::new();
        while statements.is_empty() || self.take(",") {
            statements.push(Statement::Declare(self.declaration(dtype, is_const)?));
        }
        Ok(statements)
    }

    fn declaration(&mut self, dtype: DType, is_const: bool) -> Parsed<Box<Declaration<'s>>> {
        let (name, extents) = (self.identifier()?, self.extents()?);
        let initialiser = if extents.is_empty() { Self::assignment } else { Self::initialiser };
        let value = self.take("=").then(|| initialiser(self)).transpose()?;
        Ok(Box::new(Declaration { at: name.at, name: name.text, dtype, is_const, extents, value }))
    }

    fn extents(&mut self) -> Parsed<Vec<Option<Expression<'s>>>> {
        let mut extents = Vec::new();
        while self.take("[") {
            if extents.len() == MOST_AXES {
                fault!(self.peek().at, "an array that is declared may have {MOST_AXES} axes");
            }
            extents.push((self.peek().text != "]").then(|| self.assignment()).transpose()?);
            self.expect("]")?;
        }
        Ok(extents)
    }

    fn initialiser(&mut self) -> Parsed<Expression<'s>> {
        let at = self.peek().at;
        self.expect("{")?;
        let mut items = Vec::new();
        while (items.is_empty() || self.take(",")) && self.peek().text != "}" {
            let is_list = self.peek().text == "{";
            items.push(if is_list { self.nested(Self::initialiser) } else { self.assignment() }?);
        }
        self.expect("}").and_then(|()| node(at, Form::List, items))
    }
}
