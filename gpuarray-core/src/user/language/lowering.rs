//! The state of a tree's translation into a program.
//!
//! A program has no branches. Both sides of each are computed, and an assignment takes effect
//! only where `active` holds.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::arrays::View;
use super::folding::Known;
use super::helpers::Frame;
use super::syntax::{Definitions, Function};
use super::{Fault, Parsed, Scattered, Text, fault, parser};
use crate::dtype::DType;
use crate::error::{Error, ErrorKind, Result, bail};
use crate::expr::{Builder, Formula, Instr, Program, Reg};

/// How deep statements and operators may nest, counted through calls. It bounds the stack.
const DEEPEST_IN_CALLS: usize = 256;

/// What one of the program's arguments stands for. Axes are as the user wrote them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::user) enum Need {
    /// A parameter's element, or its value if it is a scalar.
    Element(usize),
    /// The element's position in C order.
    FlatIndex,
    /// The key for this call's draws from a parameter that is a generator.
    Key(usize),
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

/// The sorts of thing that have names.
#[derive(Clone, Copy)]
pub(in crate::user) enum Kind {
    /// One of the kernel's arrays or scalars.
    Parameter,
    /// It was declared where this was `active`.
    Variable(Reg),
    /// A local array, with the number of its view.
    Array(usize),
    /// An input that was passed to a function, which can only subscript it.
    Source,
    /// Its number among the parameters, and the cell that counts the element's draws.
    Generator { number: usize, count: usize },
}

/// What a name stands for.
#[derive(Clone, Copy)]
pub(in crate::user) struct Binding<'b> {
    pub name: &'b str,
    pub kind: Kind,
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
    /// A value that can only be read.
    pub fn constant(name: &'b str, value: Formula<'b>) -> Self {
        Self { value: Some(value), ..Self::of_kind(name, value.dtype(), Kind::Parameter, false) }
    }

    pub(super) fn of_kind(name: &'b str, dtype: DType, kind: Kind, is_writable: bool) -> Self {
        Self { name, kind, dtype, value: None, parameter: None, is_array: false, is_writable }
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
    pub(super) text: Text<'b>,
    /// Whether the text may use the element's coordinates.
    pub(super) has_element: bool,
    /// The names in scope, innermost last.
    pub(super) bindings: Vec<Binding<'b>>,
    /// The first of those that the present function sees, and the places of the others that it does.
    pub(super) visible: usize,
    pub(super) constants: Vec<usize>,
    pub(super) functions: FxHashMap<&'b str, Rc<Function<'b>>>,
    pub(super) frame: Option<Frame<'b>>,
    /// The values that have no names: arrays' elements, functions' results and counts of draws.
    pub(super) cells: Vec<Formula<'b>>,
    pub(super) views: Vec<View<'b>>,
    pub(super) known: Known,
    /// The length of the functions and unrolled loops so far, each as often as it was translated.
    pub(super) tokens: usize,
    depth: usize,
    /// Where the present statement runs.
    pub(super) active: Formula<'b>,
    pub(super) returned: Formula<'b>,
    /// Where the innermost loop's present round has met `continue`.
    pub(super) continued: Option<Formula<'b>>,
    /// Whether any loop that is not unrolled is around the present statement.
    pub(super) is_in_loop: bool,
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
            text: Text::default(),
            has_element,
            bindings: Vec::new(),
            visible: 0,
            constants: Vec::new(),
            functions: FxHashMap::default(),
            frame: None,
            cells: Vec::new(),
            views: Vec::new(),
            known: Known::default(),
            tokens: 0,
            depth: 0,
            active: always,
            returned: always.constant(false, DType::Bool),
            continued: None,
            is_in_loop: false,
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

    /// A variable that is declared at the present statement.
    pub(super) fn variable(
        &self,
        name: &'b str,
        value: Formula<'b>,
        is_writable: bool,
    ) -> Binding<'b> {
        let kind = Kind::Variable(self.active.reg);
        Binding { kind, is_writable, ..Binding::constant(name, value) }
    }

    pub(super) fn new_cell(&mut self, value: Formula<'b>) -> usize {
        self.cells.push(value);
        self.cells.len() - 1
    }

    /// What to [`leave`](Self::leave) with, to forget all that is declared from here on.
    pub(super) fn scope(&self) -> [usize; 3] {
        [self.bindings.len(), self.cells.len(), self.views.len()]
    }

    pub(super) fn leave(&mut self, [bindings, cells, views]: [usize; 3]) {
        self.bindings.truncate(bindings);
        self.cells.truncate(cells);
        self.views.truncate(views);
    }

    /// Goes one level into the tree. The parser has limited the depth of all but calls.
    pub(super) fn descend(&mut self, at: usize) -> Parsed<()> {
        self.depth += 1;
        if self.depth > DEEPEST_IN_CALLS && self.frame.is_some() {
            fault!(at, "with the calls around it, this is more than {DEEPEST_IN_CALLS} deep");
        }
        Ok(())
    }

    pub(super) fn ascend<T>(&mut self, result: T) -> T {
        self.depth -= 1;
        result
    }

    /// Defines the functions and constants in `text`, for all that is translated afterwards.
    pub fn include(&mut self, text: &'b str) -> Result<()> {
        self.text.preamble = text;
        let defined = parser::preamble(text).and_then(|definitions| self.define(definitions));
        defined.map_err(|fault| fault.in_text(self.text, ErrorKind::Compile))
    }

    /// Runs the statements in `text`.
    pub fn run(&mut self, text: &'b str) -> Result<()> {
        self.translate(text, parser::statements(text), |this, statements| this.block(&statements))
    }

    /// The value of the expression in `text`, converted to `dtype` as by an assignment.
    pub fn evaluate(&mut self, text: &'b str, dtype: DType) -> Result<Formula<'b>> {
        self.translate(text, parser::expression(text), |this, expression| {
            super::arithmetic::convert(this.expression(&expression)?, dtype, expression.at)
        })
    }

    /// Has `lower` translate a tree. What its text defines is forgotten afterwards.
    fn translate<Tree, T>(
        &mut self,
        text: &'b str,
        parsed: Parsed<(Definitions<'b>, Tree)>,
        lower: impl FnOnce(&mut Self, Tree) -> Parsed<T>,
    ) -> Result<T> {
        self.text.code = text;
        let (scope, outer) = (self.scope(), (self.functions.clone(), self.constants.clone()));
        let result = parsed.and_then(|(definitions, tree)| {
            self.define(definitions).and_then(|()| lower(self, tree))
        });
        (self.functions, self.constants) = outer;
        self.leave(scope);
        result.map_err(|fault| fault.in_text(self.text, ErrorKind::Compile))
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
        // The proofs at a call know neither what is reached nor the values of floats.
        let is_settled = self.is_unreached() || self.known_truth(holds) == Some(true);
        let holds = if is_settled { self.always } else { holds };
        self.checks.push(Check { holds: holds.reg, failure: fault.in_text(self.text, kind) });
        let number = self.always.constant(self.checks.len(), DType::U32);
        let fails = self.both(self.active, !holds);
        self.failed_check = self.choose(fails, number, self.failed_check);
    }

    /// The program for a place where no check can be run, so that each must hold for any values.
    pub fn finish_proven(self, results: &[Formula<'b>]) -> Result<Program> {
        let Lowered { program, checks, .. } = self.finish(results);
        let intervals = program.intervals(|_| None);
        if let Some(open) = checks.iter().find(|check| intervals[check.holds.index()] != (1, 1)) {
            let remedy = "nothing is checked here, so limit indices and bounds with `clamp`";
            bail!(Compile, "{remedy}; this could fail: {}", open.failure);
        }
        Ok(program.simplified(0..results.len()))
    }

    pub fn finish(self, results: &[Formula<'b>]) -> Lowered {
        let results = results.iter().map(|value| value.reg).chain(self.store_state());
        let results = results.chain([self.failed_check.reg]).collect();
        let (program, _) = self.always.builder.take().finish(results);
        let Self { needs, sources, checks, scattered, .. } = self;
        Lowered { program, needs, sources, checks, scattered }
    }
}
