//! Turns tokens into a tree, by recursive descent.

use super::lexer::{Token, tokens};
use super::names::{dtype_of, is_in_type, is_reserved};
use super::syntax::{Definitions, Expression, Form, Loop, Statement};
use super::{Fault, PREAMBLE, Parsed, fault};
use crate::dtype::{Constant, DType};
use crate::layout::MAX_AXES;

/// The deepest that statements, brackets or a chain of operators may nest.
const DEEPEST: usize = 128;

/// The infix operators, from the loosest binding to the tightest.
const LEVELS: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub(super) fn statements(text: &str) -> Parsed<(Definitions<'_>, Vec<Statement<'_>>)> {
    let mut parser = Parser { tokens: tokens(text)?, next: 0, depth: 0 };
    Ok((parser.definitions(true)?, parser.statements_until("")?))
}

pub(super) fn expression(text: &str) -> Parsed<(Definitions<'_>, Expression<'_>)> {
    let mut parser = Parser { tokens: tokens(text)?, next: 0, depth: 0 };
    let parsed = (parser.definitions(false)?, parser.expression()?);
    parser.take(";");
    parser.expect("").map(|()| parsed)
}

pub(super) fn preamble(text: &str) -> Parsed<Definitions<'_>> {
    let mut tokens = tokens(text).map_err(|fault| Fault { at: fault.at + PREAMBLE, ..fault })?;
    tokens.iter_mut().for_each(|token| token.at += PREAMBLE);
    let mut parser = Parser { tokens, next: 0, depth: 0 };
    let definitions = parser.definitions(false)?;
    if parser.take("") { Ok(definitions) } else { parser.unexpected("a function or a `const`") }
}

pub(super) struct Parser<'s> {
    pub tokens: Vec<Token<'s>>,
    pub next: usize,
    depth: usize,
}

pub(super) fn node<'s>(
    at: usize,
    form: Form<'s>,
    operands: Vec<Expression<'s>>,
) -> Parsed<Expression<'s>> {
    let height = operands.iter().map(|operand| operand.height + 1).max().unwrap_or(0);
    if height > DEEPEST {
        fault!(at, "this expression is more than {DEEPEST} operators deep; name a part of it");
    }
    Ok(Expression { at, form, operands, height })
}

fn quoted(token: &str) -> String {
    if token.is_empty() { "the end of the text".into() } else { format!("`{token}`") }
}

impl<'s> Parser<'s> {
    pub fn peek(&self) -> Token<'s> {
        self.tokens[self.next]
    }

    pub fn advance(&mut self) -> Token<'s> {
        let token = self.peek();
        self.next += usize::from(!token.text.is_empty());
        token
    }

    pub fn take(&mut self, text: &str) -> bool {
        self.peek().text == text && (self.advance(), true).1
    }

    pub fn unexpected<T>(&self, wanted: &str) -> Parsed<T> {
        fault!(self.peek().at, "expected {wanted}, but found {}", quoted(self.peek().text))
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.take(text) { Ok(()) } else { self.unexpected(&quoted(text)) }
    }

    /// The text's last statement needs no semicolon.
    fn end_statement(&mut self) -> Parsed<()> {
        if self.peek().text.is_empty() { Ok(()) } else { self.expect(";") }
    }

    pub fn identifier(&mut self) -> Parsed<Token<'s>> {
        let is_free = self.peek().is_word() && !is_reserved(self.peek().text);
        if is_free { Ok(self.advance()) } else { self.unexpected("a name") }
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == DEEPEST {
            fault!(self.peek().at, "this is nested more than {DEEPEST} deep");
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    pub fn statements_until(&mut self, end: &str) -> Parsed<Vec<Statement<'s>>> {
        let mut statements = Vec::new();
        while !self.take(end) {
            if self.peek().text.is_empty() {
                return self.unexpected(&quoted(end));
            }
            statements.extend(self.statement()?);
        }
        Ok(statements)
    }

    fn statement(&mut self) -> Parsed<Vec<Statement<'s>>> {
        let Token { at, text, .. } = self.peek();
        let statement = match text {
            "{" | "if" | "for" => self.nested(|parser| match parser.advance().text {
                "{" => parser.statements_until("}").map(Statement::Block),
                "if" => parser.branches(),
                _ => parser.for_loop(),
            })?,
            "return" | "break" | "continue" => {
                self.advance();
                let has_value = text == "return" && !["", ";", "}"].contains(&self.peek().text);
                let value = has_value.then(|| self.expression()).transpose()?;
                self.end_statement().map(|()| Statement::Jump(at, text, value))?
            }
            "while" | "do" => {
                fault!(at, "a `{text}` loop has no bound; write `for` with a `break`")
            }
            _ => return self.simple_statement(),
        };
        Ok(vec![statement])
    }

    pub fn simple_statement(&mut self) -> Parsed<Vec<Statement<'s>>> {
        let mut statements = Vec::new();
        if self.is_at_function() {
            fault!(self.peek().at, "only functions and constants may come before a function");
        } else if is_in_type(self.peek().text) || self.peek().text == "static" {
            statements = self.declarations()?;
        } else if self.peek().text != ";" {
            statements.push(Statement::Expression(self.expression()?));
        }
        self.end_statement().map(|()| statements)
    }

    fn branches(&mut self) -> Parsed<Statement<'s>> {
        self.expect("(")?;
        let test = self.expression()?;
        self.expect(")")?;
        let then = self.statement()?;
        let otherwise = if self.take("else") { self.statement()? } else { Vec::new() };
        Ok(Statement::If(test, [then, otherwise]))
    }

    fn for_loop(&mut self) -> Parsed<Statement<'s>> {
        self.expect("(")?;
        let mut block = self.simple_statement()?;
        let start = self.next;
        let mut clause = |end| {
            if self.peek().text == end {
                fault!(self.peek().at, "a loop needs a bound and a step, as in `j < n; j++`");
            }
            self.expression().and_then(|clause| self.expect(end).map(|()| clause))
        };
        let (test, step) = (clause(";")?, clause(")")?);
        let body = self.statement()?;
        block.push(Statement::For(Box::new(Loop { test, step, body, tokens: self.next - start })));
        Ok(Statement::Block(block))
    }

    pub fn type_name(&mut self) -> Parsed<(DType, bool)> {
        let (at, mut words, mut is_const) = (self.peek().at, Vec::new(), false);
        while is_in_type(self.peek().text) {
            match self.advance().text {
                "const" => is_const = true,
                word => words.push(word),
            }
        }
        let Some(dtype) = dtype_of(&words) else { fault!(at, "`{}` is no type", words.join(" ")) };
        if self.peek().text == "*" {
            fault!(self.peek().at, "expression kernels have no pointers; an array is `float a[]`");
        }
        Ok((dtype, is_const))
    }

    fn expression(&mut self) -> Parsed<Expression<'s>> {
        let (at, mut operands) = (self.peek().at, self.list()?);
        if operands.len() == 1 { Ok(operands.remove(0)) } else { node(at, Form::Comma, operands) }
    }

    fn list(&mut self) -> Parsed<Vec<Expression<'s>>> {
        let mut list = vec![self.assignment()?];
        while self.take(",") {
            list.push(self.assignment()?);
        }
        Ok(list)
    }

    pub fn assignment(&mut self) -> Parsed<Expression<'s>> {
        self.nested(|parser| {
            let left = parser.infix(0)?;
            let Token { at, text, .. } = parser.peek();
            if parser.take("?") {
                let then = parser.expression()?;
                parser.expect(":")?;
                return node(at, Form::Conditional, vec![left, then, parser.assignment()?]);
            }
            // The comparisons that end in `=` are already part of `left`.
            let Some(operator) = text.strip_suffix('=') else { return Ok(left) };
            parser.advance();
            let form = Form::Assign(Some(operator).filter(|operator| !operator.is_empty()));
            node(at, form, vec![left, parser.assignment()?])
        })
    }

    fn infix(&mut self, loosest: usize) -> Parsed<Expression<'s>> {
        let mut left = self.prefix()?;
        loop {
            let Token { at, text, .. } = self.peek();
            let level = LEVELS.iter().position(|level| level.contains(&text));
            let Some(level) = level.filter(|&level| level >= loosest) else { return Ok(left) };
            self.advance();
            let right = self.nested(|parser| parser.infix(level + 1))?;
            left = node(at, Form::Infix(text), vec![left, right])?;
        }
    }

    fn prefix(&mut self) -> Parsed<Expression<'s>> {
        let Token { at, text, .. } = self.peek();
        let is_cast = text == "(" && is_in_type(self.tokens[self.next + 1].text);
        if !is_cast && !["-", "+", "!", "~", "&", "++", "--"].contains(&text) {
            return self.postfix();
        }
        self.advance();
        let form = match text {
            "(" => {
                self.type_name().and_then(|(to, _)| self.expect(")").map(|()| Form::Cast(to)))?
            }
            "++" | "--" => Form::Assign(Some(&text[1..])),
            _ => Form::Prefix(text),
        };
        let mut operands = vec![self.nested(Self::prefix)?];
        operands.extend(matches!(form, Form::Assign(_)).then(|| one(at)));
        node(at, form, operands)
    }

    fn postfix(&mut self) -> Parsed<Expression<'s>> {
        let mut value = self.primary()?;
        loop {
            let Token { at, text, .. } = self.peek();
            value = if self.take("[") {
                let (at, is_chained) = (value.at, value.form == Form::Subscript);
                let mut operands = if is_chained { value.operands } else { vec![value] };
                if operands.len() > MAX_AXES {
                    fault!(at, "this has more than {MAX_AXES} subscripts, which no array takes");
                }
                operands.push(self.assignment()?);
                if self.take(",") {
                    fault!(at, "each index has its own brackets, as in `x[j][k]`");
                }
                self.expect("]")?;
                node(at, Form::Subscript, operands)?
            } else if self.take(".") {
                node(at, Form::Member(self.identifier()?.text), vec![value])?
            } else if self.take("++") || self.take("--") {
                node(at, Form::AssignAfter(&text[1..]), vec![value, one(at)])?
            } else {
                return Ok(value);
            };
        }
    }

    fn primary(&mut self) -> Parsed<Expression<'s>> {
        let token @ Token { at, text, number } = self.peek();
        if self.take("(") {
            return self.expression().and_then(|inner| self.expect(")").map(|()| inner));
        } else if number.is_none() && (!token.is_word() || is_reserved(text)) {
            return self.unexpected("a value");
        }
        self.advance();
        match number {
            Some(value) => node(at, Form::Literal(value), Vec::new()),
            None if !self.take("(") => node(at, Form::Name(text), Vec::new()),
            None => {
                let arguments = if self.peek().text == ")" { Vec::new() } else { self.list()? };
                self.expect(")").and_then(|()| node(at, Form::Call(text), arguments))
            }
        }
    }
}

fn one(at: usize) -> Expression<'static> {
    let form = Form::Literal(Constant::cast(1, DType::I32));
    Expression { at, form, operands: Vec::new(), height: 0 }
}
