//! The state of a tree's translation into a program.
//!
//! A program has no branches. Both sides of each are computed, and an assignment takes effect
//! only where `active` holds.

use std::cell::RefCell;
use std::sync::Arc;

use super::{Fault, Parsed, Scattered, fault, parser};
use crate::dtype::DType;
use crate::error::{Error, ErrorKind, Result};
use crate::expr::{Builder, Formula, Instr, Program, Reg};

const MOST_NODES: usize = 1 << 14;

/// What one of the program's arguments stands for. Axes are as the user wrote them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::user) enum Need {
    /// A parameter's element, or its value if it is a scalar.
    Element(usize),
    /// The element's position in C order.
    FlatIndex,
    Coordinate(isize),
    Extent(isize),
    ExtentOf {
        parameter: usize,
        axis: isize,
    },
    SizeOf(usize),
    /// Which of the element's stores to an output is wanted.
    Turn,
    /// The extent and the stride along an axis of one of the `sources`.
    SourceExtent {
        source: usize,
        axis: usize,
    },
    SourceStride {
        source: usize,
        axis: usize,
    },
}

/// A condition that must hold wherever the program reaches it.
#[derive(Debug)]
pub(in crate::user) struct Check {
    pub holds: Reg,
    pub failure: Error,
}

/// What a name stands for.
#[derive(Clone, Copy)]
pub(in crate::user) struct Binding<'b> {
    pub name: &'b str,
    pub dtype: DType,
    /// `None` for a parameter's element that has not been assigned to.
    pub value: Option<Formula<'b>>,
    /// Its number among the parameters, if it can be read as one, and its dtype in memory.
    pub parameter: Option<(usize, DType)>,
    /// Whether it may have subscripts.
    pub is_array: bool,
    pub is_writable: bool,
}

impl<'b> Binding<'b> {
    pub fn local(name: &'b str, value: Formula<'b>, is_writable: bool) -> Self {
        let dtype = value.dtype();
        Self { name, dtype, value: Some(value), parameter: None, is_array: false, is_writable }
    }
}

/// A translated text.
#[derive(Debug)]
pub(in crate::user) struct Lowered {
    /// Its last result is 0, or the number from 1 of a check that failed.
    pub program: Arc<Program>,
    pub needs: Vec<Need>,
    /// What it gathers from: a parameter, and how many subscripts that has.
    pub sources: Vec<(usize, usize)>,
    pub checks: Vec<Check>,
    /// Each has three results, just before the last.
    pub scattered: Vec<Scattered>,
}

pub(in crate::user) struct Lowering<'b> {
    /// The constant `true`, from which other values are made.
    pub(super) always: Formula<'b>,
    pub(super) text: &'b str,
    /// Whether the text may use the element's coordinates.
    pub(super) has_element: bool,
    /// The names in scope, innermost last.
    pub(super) bindings: Vec<Binding<'b>>,
    /// Where the present statement runs.
    pub(super) active: Formula<'b>,
    pub(super) returned: Formula<'b>,
    /// Where the innermost loop's present round has met `continue`.
    pub(super) continued: Option<Formula<'b>>,
    /// The product of the rounds of the loops around the present statement.
    pub(super) rounds: Formula<'b>,
    pub(super) failed_check: Formula<'b>,
    pub(super) scattered: Vec<Scattered>,
    needs: Vec<Need>,
    pub(super) sources: Vec<(usize, usize)>,
    checks: Vec<Check>,
}

impl<'b> Lowering<'b> {
    pub fn new(builder: &'b RefCell<Builder>, has_element: bool) -> Self {
        let reg = builder.borrow_mut().constant(true, DType::Bool);
        let always = Formula { builder, reg };
        Self {
            always,
            text: "",
            has_element,
            bindings: Vec::new(),
            active: always,
            returned: always.constant(false, DType::Bool),
            continued: None,
            rounds: always.constant(1, DType::U64),
            failed_check: always.constant(0, DType::U32),
            scattered: Vec::new(),
            needs: Vec::new(),
            sources: Vec::new(),
            checks: Vec::new(),
        }
    }

    /// Brings a name into scope, over any earlier one like it.
    pub fn bind(&mut self, binding: Binding<'b>) {
        self.bindings.push(binding);
    }

    pub fn zero(&self, dtype: DType) -> Formula<'b> {
        self.always.constant(0, dtype)
    }

    /// Runs the statements in `text`.
    pub fn run(&mut self, text: &'b str) -> Result<()> {
        self.text = text;
        let ran = parser::statements(text).and_then(|statements| self.block(&statements));
        ran.map_err(|fault| fault.in_text(text, ErrorKind::Compile))
    }

    /// The value of the expression in `text`, converted to `dtype` as by an assignment.
    pub fn evaluate(&mut self, text: &'b str, dtype: DType) -> Result<Formula<'b>> {
        self.text = text;
        let value = parser::expression(text).and_then(|expression| {
            super::arithmetic::convert(self.expression(&expression)?, dtype, expression.at)
        });
        value.map_err(|fault| fault.in_text(text, ErrorKind::Compile))
    }

    /// The present value of the name that was bound at `place`.
    pub fn value(&mut self, place: usize) -> Formula<'b> {
        let Binding { value, parameter, dtype, .. } = self.bindings[place];
        value.unwrap_or_else(|| {
            let (number, stored) = parameter.expect("only a parameter starts without a value");
            self.need(Need::Element(number), stored).cast(dtype)
        })
    }

    /// The program's argument for `need`. Each use has a node of its own, since one within a
    /// loop cannot be read after it.
    pub fn need(&mut self, need: Need, dtype: DType) -> Formula<'b> {
        match self.needs.iter().position(|&known| known == need) {
            Some(slot) => self.always.with(|builder| builder.push(Instr::Argument(slot), dtype)),
            None => {
                self.needs.push(need);
                self.always.with(|builder| builder.arguments([dtype].into_iter())[0])
            }
        }
    }

    /// Makes it an error for the program to get here where `holds` is false.
    pub(super) fn check(&mut self, holds: Formula<'b>, kind: ErrorKind, fault: Fault) {
        self.checks.push(Check { holds: holds.reg, failure: fault.in_text(self.text, kind) });
        let number = self.always.constant(self.checks.len(), DType::U32);
        self.failed_check = (self.active & !holds).select(number, self.failed_check);
    }

    pub(super) fn check_size(&self, at: usize) -> Parsed<()> {
        if self.always.builder.borrow().len() > MOST_NODES {
            fault!(at, "the kernel has more than {MOST_NODES} steps; split it");
        }
        Ok(())
    }

    pub fn finish(self, results: &[Formula<'b>]) -> Lowered {
        let results = results.iter().map(|value| value.reg).chain(self.store_state());
        let results = results.chain([self.failed_check.reg]).collect();
        let (program, _) = self.always.builder.take().finish(results);
        let Self { needs, sources, checks, scattered, .. } = self;
        Lowered { program, needs, sources, checks, scattered }
    }
}
