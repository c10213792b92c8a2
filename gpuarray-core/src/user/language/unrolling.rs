//! Writes out the rounds of short loops, so that the indices of local arrays become constants.

use super::arithmetic::truth;
use super::arrays::MOST_ELEMENTS;
use super::folding::LIMITS;
use super::loops::Count;
use super::syntax::{Form, Loop};
use super::{Lowering, Parsed};
use crate::dtype::{DType, Scalar};
use crate::expr::Formula;

/// The most rounds that are unrolled on the chance that this makes an index constant.
const FEW_ROUNDS: usize = 16;
/// Unrolling stops before a kernel takes this part of any limit on its size.
const SHARE: usize = 4;

impl<'b> Lowering<'b> {
    /// Translates as many of the loop's first rounds as it pays to, one by one. Unless that is
    /// all of them, it gives their number.
    pub(super) fn unroll(
        &mut self,
        each: &Loop<'b>,
        count: &Count<'_, 'b>,
        rounds: Formula<'b>,
    ) -> Parsed<Option<usize>> {
        let counter = self.place(count.counter)?;
        let mut value = self.value(counter);
        let (Some(start), Some(rounds)) = (self.known_integer(value), self.known_integer(rounds))
        else {
            return Ok(Some(0));
        };
        let (rounds, mut size) = (rounds as usize, self.size());
        if self.most_unrolled(each, count).is_none_or(|most| rounds > most) || !fits(size, size, 0)
        {
            return Ok(Some(0));
        } else if rounds == 0 {
            // The body is translated all the same, for its mistakes.
            self.active = self.zero(DType::Bool);
        }
        for round in 0..rounds.max(1) {
            let before = std::mem::replace(&mut size, self.size());
            if !fits(before, size, rounds - round) {
                return Ok(Some(round));
            }
            self.tokens += each.tokens;
            // An element that has left the loop keeps the counter that it left with.
            let constant = Scalar::Int(start + round as i128 * i128::from(count.step));
            self.bindings[counter].value = Some(value.constant(constant, value.dtype()));
            let holds = truth(self.expression(&each.test)?, each.test.at)?;
            let goes_on = self.both(self.active, holds);
            self.round(each, goes_on)?;
            let stepped = self.value(counter);
            value = self.choose(goes_on, stepped, value);
            self.bindings[counter].value = Some(value);
            if self.is_unreached() {
                break;
            }
        }
        Ok(None)
    }

    /// The most rounds that are worth unrolling, if the loop may index a local array at all.
    fn most_unrolled(&self, each: &Loop<'b>, count: &Count) -> Option<usize> {
        let mut most = None;
        each.walk(&mut |part| match part.form {
            Form::Call(name) if self.functions.contains_key(name) => {
                most = most.max(Some(FEW_ROUNDS));
            }
            Form::Subscript => {
                let array = &part.operands[0];
                let is_built_in = ["coords", "shape"].iter().any(|n| self.is_built_in(array, n));
                if array.name().is_some() && !is_built_in && self.array(array).is_err() {
                    let mut uses_counter = false;
                    part.walk(&mut |within| uses_counter |= within.form == count.counter.form);
                    most = most.max(Some(if uses_counter { MOST_ELEMENTS } else { FEW_ROUNDS }));
                }
            }
            _ => {}
        });
        most
    }
}

/// Whether there is room for more `rounds`, if each grows the kernel as the last did.
fn fits(before: [usize; 3], now: [usize; 3], rounds: usize) -> bool {
    (0..3).all(|k| now[k] + (now[k] - before[k]) * rounds <= LIMITS[k] / SHARE)
}
