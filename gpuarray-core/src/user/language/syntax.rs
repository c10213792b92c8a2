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
    /// An initialiser in braces.
    List,
}

#[derive(Debug)]
pub(super) enum Statement<'s> {
    Expression(Expression<'s>),
    Declare(Box<Declaration<'s>>),
    Block(Vec<Statement<'s>>),
    If(Expression<'s>, [Vec<Statement<'s>>; 2]),
    /// Its first clause stands before it, in a block around both.
    For(Box<Loop<'s>>),
    /// `return` with any value, `break` or `continue`.
    Jump(usize, &'s str, Option<Expression<'s>>),
}

#[derive(Debug)]
pub(super) struct Declaration<'s> {
    pub at: usize,
    pub name: &'s str,
    pub dtype: DType,
    pub is_const: bool,
    /// What stands in each pair of brackets, if it is an array.
    pub extents: Vec<Option<Expression<'s>>>,
    pub value: Option<Expression<'s>>,
}

#[derive(Debug)]
pub(super) struct Loop<'s> {
    pub test: Expression<'s>,
    pub step: Expression<'s>,
    pub body: Vec<Statement<'s>>,
    /// Its length.
    pub tokens: usize,
}

/// A function's parameter.
pub(super) enum Formal<'s> {
    Typed(Declaration<'s>),
    Generator(&'s str),
}

pub(super) struct Function<'s> {
    pub at: usize,
    pub name: &'s str,
    /// `None` for `void`.
    pub dtype: Option<DType>,
    pub formals: Vec<Formal<'s>>,
    pub body: Vec<Statement<'s>>,
    /// Its length.
    pub tokens: usize,
}

/// What a preamble holds, and any text may start with.
#[derive(Default)]
pub(super) struct Definitions<'s> {
    pub functions: Vec<Function<'s>>,
    pub constants: Vec<Statement<'s>>,
}

/// What is called on each expression in a tree.
type Visit<'v, 's> = dyn FnMut(&Expression<'s>) + 'v;

impl<'s> Expression<'s> {
    pub fn name(&self) -> Option<&'s str> {
        if let Form::Name(name) = self.form { Some(name) } else { None }
    }

    /// The variable that it assigns to, if it is an assignment or the `&` of a further result.
    pub fn assigned(&self) -> Option<&'s str> {
        let assigns =
            matches!(self.form, Form::Assign(_) | Form::AssignAfter(_) | Form::Prefix("&"));
        self.operands.first().filter(|_| assigns)?.root()
    }

    /// The name that it starts with, such as `a` for `a[j].x`.
    pub fn root(&self) -> Option<&'s str> {
        std::iter::successors(Some(self), |part| part.operands.first()).last()?.name()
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
    pub fn walk(&self, each: &mut Visit<'_, 's>) {
        each(self);
        self.operands.iter().for_each(|operand| operand.walk(each));
    }
}

impl<'s> Statement<'s> {
    /// Calls `each` on every expression within it.
    pub fn walk(&self, each: &mut Visit<'_, 's>) {
        match self {
            Self::Expression(value) | Self::Jump(.., Some(value)) => value.walk(each),
            Self::Declare(declaration) => declaration.walk(each),
            Self::Block(block) => block.iter().for_each(|statement| statement.walk(each)),
            Self::If(test, branches) => {
                test.walk(each);
                branches.iter().flatten().for_each(|statement| statement.walk(each));
            }
            Self::For(inner) => inner.walk(each),
            Self::Jump(..) => {}
        }
    }

    pub fn has_return(&self) -> bool {
        match self {
            Self::Jump(_, word, _) => *word == "return",
            Self::Block(block) => block.iter().any(Self::has_return),
            Self::If(_, branches) => branches.iter().flatten().any(Self::has_return),
            Self::For(inner) => inner.body.iter().any(Self::has_return),
            Self::Expression(_) | Self::Declare(_) => false,
        }
    }
}

impl<'s> Declaration<'s> {
    fn walk(&self, each: &mut Visit<'_, 's>) {
        self.extents.iter().chain([&self.value]).flatten().for_each(|part| part.walk(each));
    }
}

impl<'s> Loop<'s> {
    pub fn walk(&self, each: &mut Visit<'_, 's>) {
        self.step.walk(each);
        self.test.walk(each);
        self.body.iter().for_each(|statement| statement.walk(each));
    }
}

impl<'s> Formal<'s> {
    pub fn name(&self) -> &'s str {
        match *self {
            Self::Typed(Declaration { name, .. }) | Self::Generator(name) => name,
        }
    }
}

impl<'s> Function<'s> {
    pub fn walk(&self, each: &mut Visit<'_, 's>) {
        for formal in &self.formals {
            if let Formal::Typed(declaration) = formal {
                declaration.walk(each);
            }
        }
        self.body.iter().for_each(|statement| statement.walk(each));
    }
}
