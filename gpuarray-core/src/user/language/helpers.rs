//! Users' functions. A program has no calls, so each is translated again wherever it is called.

use std::mem::replace;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::arithmetic::convert;
use super::syntax::{Declaration, Definitions, Expression, Form, Formal, Function, Statement};
use super::{Binding, Kind, Lowering, Parsed, fault};
use crate::dtype::DType;
use crate::expr::Formula;

/// The longest chain of functions that call one another.
const DEEPEST_CALLS: usize = 32;

/// A call that is being translated.
#[derive(Clone, Copy)]
pub(super) struct Frame<'b> {
    pub at: usize,
    name: &'b str,
    /// The cell for what it returns, unless it is `void`.
    pub result: Option<usize>,
    /// Where it was called.
    active: Formula<'b>,
}

impl<'b> Lowering<'b> {
    /// Adds to the functions, and to the constants that those see.
    pub(super) fn define(&mut self, definitions: Definitions<'b>) -> Parsed<()> {
        let names: Vec<_> = definitions.functions.iter().map(|function| function.name).collect();
        for function in definitions.functions {
            let (at, name) = (function.at, function.name);
            check_function(&function)?;
            if self.functions.insert(name, Rc::new(function)).is_some() {
                fault!(at, "the function `{name}` is already defined");
            }
        }
        let mut heights = FxHashMap::default();
        for name in names {
            self.height(&self.functions[name], &mut Vec::new(), &mut heights)?;
        }
        let start = self.bindings.len();
        let outer = (replace(&mut self.visible, start), replace(&mut self.has_element, false));
        for constant in &definitions.constants {
            self.statement(constant, 0)?;
            self.constants.push(self.bindings.len() - 1);
        }
        (self.visible, self.has_element) = outer;
        Ok(())
    }

    /// The longest chain of calls that starts at `function`, which its `callers` lead to.
    fn height(
        &self,
        function: &Function<'b>,
        callers: &mut Vec<&'b str>,
        heights: &mut FxHashMap<&'b str, usize>,
    ) -> Parsed<usize> {
        if let Some(&height) = heights.get(function.name) {
            return Ok(height);
        }
        let (mut calls, mut height) = (Vec::new(), 1);
        function.walk(&mut |part| {
            if let Form::Call(name) = part.form {
                calls.extend(self.functions.get(name).map(|callee| (callee, part.at)));
            }
        });
        callers.push(function.name);
        for (callee, at) in calls {
            if let Some(start) = callers.iter().position(|&caller| caller == callee.name) {
                let (name, cycle) = (callee.name, callers[start..].join(" -> "));
                fault!(at, "recursion is not allowed: {cycle} -> {name}; write a `for` loop");
            }
            let has_room = callers.len() < DEEPEST_CALLS;
            let below = if has_room { self.height(callee, callers, heights)? } else { 1 };
            if callers.len() + below > DEEPEST_CALLS {
                fault!(at, "functions call one another more than {DEEPEST_CALLS} deep");
            }
            height = height.max(below + 1);
        }
        callers.pop();
        heights.insert(function.name, height);
        Ok(height)
    }

    /// Translates a call, and gives its value unless the function is `void`.
    pub(super) fn inline(
        &mut self,
        function: &Function<'b>,
        arguments: &[Expression<'b>],
        at: usize,
    ) -> Parsed<Option<Formula<'b>>> {
        let Function { name, dtype, ref formals, ref body, tokens, .. } = *function;
        if arguments.len() != formals.len() {
            fault!(at, "`{name}` takes {} arguments, not {}", formals.len(), arguments.len());
        }
        self.tokens += tokens;
        self.check_size(at)?;
        let scope = self.scope();
        let passed = formals.iter().zip(arguments).map(|(formal, given)| self.pass(formal, given));
        let passed = passed.collect::<Parsed<Vec<_>>>()?;

        let result = dtype.map(|dtype| self.new_cell(self.zero(dtype)));
        let (frame, nowhere) =
            (Frame { at, name, result, active: self.active }, self.zero(DType::Bool));
        let outer = (
            self.frame.replace(frame),
            replace(&mut self.visible, self.bindings.len()),
            replace(&mut self.has_element, false),
            replace(&mut self.returned, nowhere),
            self.continued.take(),
        );
        for ((binding, formal), argument) in passed.into_iter().zip(formals).zip(arguments) {
            if let (Kind::Array(view), Formal::Typed(declared)) = (binding.kind, formal) {
                self.check_extents(view, declared, argument.at)?;
            }
            self.bind(binding);
        }
        self.block(body)?;
        (self.frame, self.visible, self.has_element, self.returned, self.continued) = outer;
        self.active = frame.active;
        let value = result.map(|cell| self.cells[cell]);
        self.leave(scope);
        Ok(value)
    }

    /// What a parameter stands for. Numbers are copied, and arrays and generators are shared.
    fn pass(&mut self, formal: &Formal<'b>, argument: &Expression<'b>) -> Parsed<Binding<'b>> {
        let &Declaration { name, dtype, is_const, ref extents, .. } = match formal {
            Formal::Typed(declared) => declared,
            &Formal::Generator(name) => match self.generator(argument) {
                Some(generator) => return Ok(Binding { name, ..generator }),
                None => fault!(argument.at, "this must be a generator"),
            },
        };
        if extents.is_empty() {
            let value = convert(self.expression(argument)?, dtype, argument.at)?;
            return Ok(self.variable(name, value, !is_const));
        }
        let array = match (self.part_of_local_array(argument)?, self.array(argument)) {
            (Some(array), _) => array,
            (_, Ok(place)) => {
                self.readable(argument)?;
                Binding { kind: Kind::Source, is_writable: false, ..self.bindings[place] }
            }
            _ => fault!(argument.at, "this must be an array"),
        };
        if array.dtype != dtype {
            let (wanted, given) = (dtype.c_name(), array.dtype.c_name());
            fault!(argument.at, "this must be an array of {wanted}, not of {given}");
        }
        Ok(Binding { name, is_writable: array.is_writable && !is_const, ..array })
    }

    /// Notes the `value` of a `return` statement.
    pub(super) fn give(&mut self, value: Option<&Expression<'b>>, at: usize) -> Parsed<()> {
        match (self.frame, value) {
            (Some(Frame { result: Some(cell), active, .. }), Some(value)) => {
                let value = convert(self.expression(value)?, self.cells[cell].dtype(), value.at)?;
                self.cells[cell] = self.masked(active.reg, value, self.cells[cell]);
                Ok(())
            }
            (Some(Frame { result: Some(_), name, .. }), None) => {
                fault!(at, "`{name}` must return a value")
            }
            (Some(Frame { name, .. }), Some(_)) => {
                fault!(at, "`{name}` is `void`, so it returns no value")
            }
            (None, Some(_)) => fault!(at, "a kernel returns no value; assign it to an output"),
            (_, None) => Ok(()),
        }
    }
}

fn check_function(function: &Function) -> Parsed<()> {
    let Function { at, name, .. } = *function;
    let mut names: Vec<_> = function.formals.iter().map(Formal::name).collect();
    names.sort_unstable();
    if let Some(twice) = names.windows(2).find(|pair| pair[0] == pair[1] && !pair[0].is_empty()) {
        fault!(at, "`{name}` has two parameters named `{}`", twice[0]);
    } else if function.dtype.is_some() && !function.body.iter().any(Statement::has_return) {
        fault!(at, "`{name}` must return a value");
    }
    Ok(())
}
