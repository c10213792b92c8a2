//! Translates `for` loops, whose rounds are counted before they start, so that none can hang.

use rustc_hash::FxHashSet;

use super::arithmetic::{balance, truth};
use super::syntax::{Expression, Form, Statement};
use super::{Fault, Lowering, Parsed, fault};
use crate::dtype::DType;
use crate::error::ErrorKind;
use crate::expr::{BinaryOp, Formula, Reg};

/// The most rounds that an element may take in a loop, times those of the loops around it.
const MOST_ROUNDS: u64 = 1 << 24;

/// How a loop's counter moves to its bound.
struct Count<'e, 's> {
    counter: &'e Expression<'s>,
    bound: &'e Expression<'s>,
    step: i64,
    includes_bound: bool,
}

impl<'b> Lowering<'b> {
    pub(super) fn for_loop(
        &mut self,
        test: &Expression<'b>,
        step: &Expression<'b>,
        body: &[Statement<'b>],
    ) -> Parsed<()> {
        let mut assignments = Vec::new();
        let mut note = |e: &Expression<'b>| assignments.extend(e.assigned().map(|n| (n, e.at)));
        step.walk(&mut note);
        test.walk(&mut note);
        body.iter().for_each(|statement| statement.walk(&mut note));
        let count = recognise(test, step, &assignments)?;
        let (rounds, [least, greatest]) = self.count_rounds(&count)?;
        let (outer_active, outer_continued, outer_rounds) =
            (self.active, self.continued, self.rounds);
        let capped = rounds.binary(BinaryOp::Minimum, MOST_ROUNDS + 1);
        let is_bounded = (outer_rounds * capped).lt(MOST_ROUNDS + 1);
        let message = format!("the loops around and at this bound take over {MOST_ROUNDS} rounds");
        self.check(is_bounded, ErrorKind::Value, Fault { at: count.bound.at, message });
        self.rounds = (outer_rounds * capped).binary(BinaryOp::Minimum, MOST_ROUNDS);
        self.active = self.active & is_bounded;

        let assigned: FxHashSet<&str> = assignments.iter().map(|&(name, _)| name).collect();
        let places = (0..self.bindings.len()).filter(|&k| assigned.contains(self.bindings[k].name));
        let places: Vec<_> = places.collect();
        let first = self.state(self.zero(DType::U32), &places);
        let builder = self.always.builder;
        let variables = builder.borrow_mut().start_loop(&first);
        let round = self.restore(&variables, &places);
        self.active = self.active & round.lt(capped.cast(DType::U32));
        let goes_on = self.active & truth(self.expression(test)?, test.at)?;
        builder.borrow_mut().leave_unless(goes_on.reg);

        (self.active, self.continued) = (goes_on, Some(self.zero(DType::Bool)));
        // This changes no value, but shows the range of the counter to the checks that use it.
        let counter = self.place(count.counter)?;
        let within = self.value(counter).cast(least.dtype()).binary(BinaryOp::Maximum, least);
        let within = within.binary(BinaryOp::Minimum, greatest);
        self.bindings[counter].value = Some(within.cast(self.bindings[counter].dtype));
        self.block(body)?;
        self.active = self.continued.map_or(self.active, |continued| self.active | continued);
        self.expression(step)?;
        let next = self.state(round + 1, &places);
        builder.borrow_mut().end_loop(goes_on.reg, &variables, &next);

        self.restore(&variables, &places);
        self.active = outer_active & !self.returned;
        (self.continued, self.rounds) = (outer_continued, outer_rounds);
        Ok(())
    }

    /// All that passes from one round to the next.
    fn state(&mut self, round: Formula<'b>, places: &[usize]) -> Vec<Reg> {
        let own = [round, self.active, self.returned, self.failed_check];
        let own = own.into_iter().chain(places.iter().map(|&k| self.value(k)));
        let own: Vec<_> = own.map(|v| v.reg).collect();
        own.into_iter().chain(self.store_state()).collect()
    }

    /// The inverse of `state`, which gives the round.
    fn restore(&mut self, state: &[Reg], places: &[usize]) -> Formula<'b> {
        let builder = self.always.builder;
        let value = |k: usize| Formula { builder, reg: state[k] };
        [self.active, self.returned, self.failed_check] = [1, 2, 3].map(value);
        for (k, &place) in places.iter().enumerate() {
            self.bindings[place].value = Some(value(4 + k));
        }
        self.restore_stores(&state[4 + places.len()..]);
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

/// Finds the counter, among a test and a step that may each have more to them.
fn recognise<'e, 's>(
    test: &'e Expression<'s>,
    step: &'e Expression<'s>,
    assignments: &[(&str, usize)],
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
            "a loop must step `{name}` toward its bound by a number, as in `{name} += 2`"
        )
    };
    let mut fixed = FxHashSet::default();
    bound.walk(&mut |part| fixed.extend(part.name()));
    let again = assignments.iter().filter(|(assigned, _)| *assigned == name).skip(1);
    let moved = assignments.iter().filter(|(assigned, _)| fixed.contains(assigned));
    if let Some(&(name, at)) = again.chain(moved).next() {
        fault!(at, "`{name}` counts or bounds a loop, which must not change it; use `break`");
    }
    let mut in_test = None;
    test.walk(&mut |part| in_test = in_test.or(part.assigned().map(|_| part.at)));
    if let Some(at) = in_test {
        fault!(at, "a loop's test must not assign");
    }
    Ok(Count { counter, bound, step: by, includes_bound: operator.ends_with('=') })
}
