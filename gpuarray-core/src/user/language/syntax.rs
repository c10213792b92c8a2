//! The tree that the parser makes. Operators stay as their text.

use crate::dtype::{Constant, DType};

#[derive(Debug)]
pub(super) struct Expression<'s> {
    pub at: usize,
    pub form: Form<'s>,
    pub operands: Vec<Expression<'s>>,
    /// The longest chain of operands below it, which bounds every recursion over the tree.
    pub height: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form<'s> {
    Literal(Constant),
    Name(&'s str),
    Prefix(&'s str),
    Infix(&'s str),
    /// `=`, or a compound assignment with its operator. `++x` is `x += 1`.
    Assign(Option<&'s str>),
    /// `x++` or `x--`: the same as `Assign`, giving the old value.
    AssignAfter(&'s str),
    Conditional,
    Comma,
    Cast(DType),
    Call(&'s str),
    /// An array, and then one index for each pair of brackets.
    Subscript,
    Member(&'s str),
}

#[derive(Debug)]
pub(super) enum Statement<'s> {
    Expression(Expression<'s>),
    Declare {
        at: usize,
        name: &'s str,
        dtype: DType,
        is_const: bool,
        value: Option<Expression<'s>>,
    },
    Block(Vec<Statement<'s>>),
    If(Expression<'s>, [Vec<Statement<'s>>; 2]),
    /// Its first clause stands before it, in a block around both.
    For {
        test: Expression<'s>,
        step: Expression<'s>,
        body: Vec<Statement<'s>>,
    },
    /// `return`, `break` or `continue`.
    Jump(usize, &'s str),
}

impl<'s> Expression<'s> {
    pub fn name(&self) -> Option<&'s str> {
        if let Form::Name(name) = self.form { Some(name) } else { None }
    }

    /// The variable that it assigns to, if it is an assignment.
    pub fn assigned(&self) -> Option<&'s str> {
        if !matches!(self.form, Form::Assign(_) | Form::AssignAfter(_)) {
            return None;
        }
        std::iter::successors(self.operands.first(), |part| part.operands.first()).last()?.name()
    }

    /// The value of an integer literal, which may have a minus sign.
    pub fn integer(&self) -> Option<i64> {
        match self.form {
            Form::Literal(value) => value.integer()?.try_into().ok(),
            Form::Prefix("-") => self.operands[0].integer()?.checked_neg(),
            _ => None,
        }
    }

    /// Calls `each` on it and on all below it.
    pub fn walk(&self, each: &mut impl FnMut(&Self)) {
        each(self);
        self.operands.iter().for_each(|operand| operand.walk(each));
    }
}

impl<'s> Statement<'s> {
    /// Calls `each` on every expression within it.
    pub fn walk(&self, each: &mut impl FnMut(&Expression<'s>)) {
        let (expressions, blocks): ([_; 2], &[_]) = match self {
            Self::Expression(value) => ([Some(value), None], &[]),
            Self::Declare { value, .. } => ([value.as_ref(), None], &[]),
            Self::Block(block) => ([None; 2], std::slice::from_ref(block)),
            Self::If(test, branches) => ([Some(test), None], branches),
            Self::For { test, step, body } => {
                ([Some(test), Some(step)], std::slice::from_ref(body))
            }
            Self::Jump(..) => ([None; 2], &[]),
        };
        expressions.into_iter().flatten().for_each(|expression| expression.walk(each));
        blocks.iter().flatten().for_each(|statement| statement.walk(each));
    }
}
