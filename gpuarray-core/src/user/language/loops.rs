//! Translates `for` loops, whose rounds are counted before they start, so that none can hang.

use rustc_hash::FxHashSet;

use super::arithmetic::{balance, truth};
use super::syntax::{Expression, Form, Formal, Loop, Statement};
use super::{Fault, Kind, Lowering, Parsed, fault};
use crate::dtype::DType;
use crate::error::ErrorKind;
use crate::expr::{BinaryOp, Formula, Reg};

/// The most rounds that an element may take in a loop, times those of the loops around it.
const MOST_ROUNDS: u64 = 1 << 24;

/// How a loop's counter moves to its bound.
pub(super) struct Count<'e, 's> {
    pub counter: &'e Expression<'s>,
    bound: &'e Expression<'s>,
    pub step: i64,
    includes_bound: bool,
}

/// A name that something may change, and where in the text.
type Change<'s> = (&'s str, usize);

/// The bindings and cells that a loop may change.
#[derive(Default)]
struct Carried {
    places: Vec<usize>,
    cells: Vec<usize>,
}

impl<'b> Lowering<'b> {
    pub(super) fn for_loop(&mut self, each: &Loop<'b>) -> Parsed<()> {
        let (mut changes, mut in_test) = (Vec::new(), Vec::new());
        each.walk(&mut |part| self.note_changes(part, &mut changes));
        each.test.walk(&mut |part| self.note_changes(part, &mut in_test));
        let count = recognise(&each.test, &each.step, &changes)?;
        if let Some(&(_, at)) = in_test.first() {
            fault!(at, "a loop's test must not assign or draw; use `break`");
        }
        let (rounds, range) = self.count_rounds(&count)?;
        let (outer_active, outer) = (self.active, (self.continued, self.rounds, self.is_in_loop));
        let capped = rounds.binary(BinaryOp::Minimum, MOST_ROUNDS + 1);
        let is_bounded = (self.rounds * capped).lt(MOST_ROUNDS + 1);
        if self.known_truth(is_bounded) != Some(true) {
            let message =
                format!("the loops around and at this bound take over {MOST_ROUNDS} rounds");
            self.check(is_bounded, ErrorKind::Value, Fault { at: count.bound.at, message });
        }
        self.rounds = (self.rounds * capped).binary(BinaryOp::Minimum, MOST_ROUNDS);

        let returns = each.body.iter().any(Statement::has_return);
        if let Some(done) = self.unroll(each, &count, capped)? {
            (self.active, self.is_in_loop) = (self.both(self.active, is_bounded), true);
            let carried = self.carried(&changes, returns);
            let left = capped.cast(DType::U32) - done;
            self.repeat(each, self.place(count.counter)?, left, range, &carried)?;
        }
        self.active = if returns { self.both(outer_active, !self.returned) } else { outer_active };
        (self.continued, self.rounds, self.is_in_loop) = outer;
        Ok(())
    }

    /// Makes a loop of the program, in which the counter stays from `least` to `greatest`.
    fn repeat(
        &mut self,
        each: &Loop<'b>,
        counter: usize,
        rounds: Formula<'b>,
        [least, greatest]: [Formula<'b>; 2],
        carried: &Carried,
    ) -> Parsed<()> {
        let first = self.state(self.zero(DType::U32), carried);
        let builder = self.always.builder;
        let variables = builder.borrow_mut().start_loop(&first);
        let round = self.restore(&variables, carried);
        self.active = self.active & round.lt(rounds);
        let goes_on = self.active & truth(self.expression(&each.test)?, each.test.at)?;
        builder.borrow_mut().leave_unless(goes_on.reg);

        // This changes no value, but shows the range of the counter to the checks that use it.
        let within = self.value(counter).cast(least.dtype()).binary(BinaryOp::Maximum, least);
        let within = within.binary(BinaryOp::Minimum, greatest);
        self.bindings[counter].value = Some(within.cast(self.bindings[counter].dtype));
        self.round(each, goes_on)?;
        let next = self.state(round + 1, carried);
        builder.borrow_mut().end_loop(goes_on.reg, &variables, &next);
        self.restore(&variables, carried);
        Ok(())
    }

    /// Translates the body and the step, for where the loop `goes_on`.
    pub(super) fn round(&mut self, each: &Loop<'b>, goes_on: Formula<'b>) -> Parsed<()> {
        (self.active, self.continued) = (goes_on, Some(self.zero(DType::Bool)));
        self.block(&each.body)?;
        if let Some(continued) = self.continued {
            self.active = self.either(self.active, continued);
        }
        self.effect(&each.step)
    }

    /// Notes what `expression` itself assigns to, draws from, or lets a function write to.
    fn note_changes(&self, expression: &Expression<'b>, changes: &mut Vec<Change<'b>>) {
        changes.extend(expression.assigned().map(|name| (name, expression.at)));
        let Form::Call(name) = expression.form else { return };
        let formals = self.functions.get(name).map_or(&[][..], |function| &function.formals);
        for (k, argument) in expression.operands.iter().enumerate() {
            let is_shared = match formals.get(k) {
                Some(Formal::Typed(formal)) => !formal.extents.is_empty() && !formal.is_const,
                _ => self.generator(argument).is_some(),
            };
            let name = argument.root().filter(|_| is_shared && self.array(argument).is_err());
            changes.extend(name.map(|name| (name, argument.at)));
        }
    }

    fn carried(&self, changes: &[Change], returns: bool) -> Carried {
        let names: FxHashSet<&str> = changes.iter().map(|&(name, _)| name).collect();
        let mut carried = Carried::default();
        for (place, binding) in self.bindings.iter().enumerate().skip(self.visible) {
            match binding.kind {
                _ if !names.contains(binding.name) => {}
                Kind::Generator { count, .. } => carried.cells.push(count),
                _ if !binding.is_writable => {}
                Kind::Array(view) => carried.cells.extend(self.views[view].cells.clone()),
                _ => carried.places.push(place),
            }
        }
        carried.cells.extend(self.frame.and_then(|frame| frame.result).filter(|_| returns));
        // A function can have two names for one array.
        carried.cells.sort_unstable();
        carried.cells.dedup();
        carried
    }

    /// All that passes from one round to the next.
    fn state(&mut self, round: Formula<'b>, carried: &Carried) -> Vec<Reg> {
        let mut values = vec![round, self.active, self.returned, self.failed_check];
        values.extend(carried.places.iter().map(|&place| self.value(place)));
        values.extend(carried.cells.iter().map(|&cell| self.cells[cell]));
        values.iter().map(|value| value.reg).chain(self.store_state()).collect()
    }

    /// The inverse of `state`, which gives the round.
    fn restore(&mut self, state: &[Reg], Carried { places, cells }: &Carried) -> Formula<'b> {
        let builder = self.always.builder;
        let value = |k: usize| Formula { builder, reg: state[k] };
        [self.active, self.returned, self.failed_check] = [1, 2, 3].map(value);
        for (k, &place) in places.iter().enumerate() {
            self.bindings[place].value = Some(value(4 + k));
        }
        for (k, &cell) in cells.iter().enumerate() {
            self.cells[cell] = value(4 + places.len() + k);
        }
        self.restore_stores(&state[4 + places.len() + cells.len()..]);
        value(0)
    }

    /// The u64 number of rounds, and the least and greatest values of the counter in them.
    fn count_rounds(&mut self, count: &Count<'_, 'b>) -> Parsed<(Formula<'b>, [Formula<'b>; 2])> {
        let Count { counter, bound, step, includes_bound } = *count;
        let [start, end] = balance([self.expression(counter)?, self.expression(bound)?], bound.at)?;
        if !start.dtype().is_integer() {
            fault!(bound.at, "a loop's counter and bound must be integers");
        }
        let (low, high) = if step > 0 { (start, end) } else { (end, start) };
        let span = high.binary(BinaryOp::Maximum, low).cast(DType::I64) - low.cast(DType::I64);
        let (span, stride) = (span.cast(DType::U64), step.unsigned_abs());
        let whole = span.binary(BinaryOp::FloorDivide, stride);
        let has_last = match includes_bound {
            true => !high.lt(low),
            false => span.binary(BinaryOp::Remainder, stride).gt(0),
        };
        let rounds = whole.binary(BinaryOp::Minimum, MOST_ROUNDS + 1) + has_last.cast(DType::U64);
        let short = i32::from(!includes_bound);
        Ok((rounds, if step > 0 { [low, high - short] } else { [low + short, high] }))
    }
}

/// Notes the names whose values `expression` uses. An array's shape never changes.
fn note_values<'s>(expression: &Expression<'s>, names: &mut FxHashSet<&'s str>) {
    names.extend(expression.name());
    if expression.form != Form::Member("shape") {
        expression.operands.iter().for_each(|operand| note_values(operand, names));
    }
}

/// Finds the counter, among a test and a step that may each have more to them.
fn recognise<'e, 's>(
    test: &'e Expression<'s>,
    step: &'e Expression<'s>,
    assignments: &[Change],
) -> Parsed<Count<'e, 's>> {
    let mut comparison = test;
    while comparison.form == Form::Infix("&&") {
        comparison = &comparison.operands[0];
    }
    let (Form::Infix(operator @ ("<" | "<=" | ">" | ">=")), [counter, bound]) =
        (comparison.form, &comparison.operands[..])
    else {
        fault!(comparison.at, "a loop's test must start with its counter and bound, as in `j < n`")
    };
    let Some(name) = counter.name() else {
        fault!(counter.at, "a loop's counter must be a variable")
    };
    let steps =
        if step.form == Form::Comma { &step.operands[..] } else { std::slice::from_ref(step) };
    let by = |step: &Expression| match step.form {
        _ if step.assigned() != Some(name) => None,
        Form::Assign(Some("+")) | Form::AssignAfter("+") => step.operands[1].integer(),
        Form::Assign(Some("-")) | Form::AssignAfter("-") => {
            step.operands[1].integer()?.checked_neg()
        }
        _ => None,
    };
    let toward = if operator.starts_with('<') { 1 } else { -1 };
    let Some(by) = steps.iter().find_map(by).filter(|by| by.signum() == toward) else {
        fault!(
            step.at,
            "a loop must step `{name}` toward its bound by a literal, as in `{name} += 2`"
        )
    };
    let mut fixed = FxHashSet::default();
    note_values(bound, &mut fixed);
    let again = assignments.iter().filter(|(assigned, _)| *assigned == name).skip(1);
    let moved = assignments.iter().filter(|(assigned, _)| fixed.contains(assigned));
    if let Some(&(name, at)) = again.chain(moved).next() {
        fault!(at, "`{name}` counts or bounds a loop, which must not change it; use `break`");
    }
    Ok(Count { counter, bound, step: by, includes_bound: operator.ends_with('=') })
}
